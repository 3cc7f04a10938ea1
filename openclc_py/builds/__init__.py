"""Each kind of build, from input files to bytes. Nothing here writes where the user looks."""

DEVICE_ONLY = ("opencl", "spirv", "ptx", "vulkan", "metal")
"""The kinds of output that have no host code."""
