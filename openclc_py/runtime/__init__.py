"""Launches kernels. It imports no part of the compiler, so generated modules start fast."""
