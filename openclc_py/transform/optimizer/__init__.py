"""Makes faster variants of a kernel. docs/architecture.md lists the stages."""
