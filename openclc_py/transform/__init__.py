"""Analyses and rewrites of the device tree, from the kernels as written to their variants."""

from openclc_py.dependencies import require_compiler

require_compiler()
