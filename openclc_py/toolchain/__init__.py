"""Runs clang, the SPIR-V validator and the host compiler."""
