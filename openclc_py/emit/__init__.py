"""Prints the outputs. Templates lay out text and decide nothing."""
