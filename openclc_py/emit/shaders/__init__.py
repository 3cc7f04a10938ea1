"""Translates OpenCL C to Slang, for Vulkan and Metal.

Slang is not C, so it gets only what the two agree on: scalars of 32 and 64 bits, arrays of words,
and plain loops. Every conversion, layout and pointer is spelled out.
"""
