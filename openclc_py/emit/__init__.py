"""Prints the outputs. Templates lay out text and decide nothing."""

from openclc_py.dependencies import require_compiler

require_compiler()
