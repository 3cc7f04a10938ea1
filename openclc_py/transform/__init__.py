"""Analyses and rewrites of the device tree, from the kernels as written to their variants."""
