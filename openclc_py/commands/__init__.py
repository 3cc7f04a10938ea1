"""The subcommands of `openclc`."""
