"""Turns a kernel's faults into errors: refused launches, assertions, and `--check`."""
