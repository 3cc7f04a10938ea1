"""The libraries that came with this Python environment."""

import os
import sys
from functools import cache
from importlib.util import find_spec


def package_folder(package: str) -> str:
    """Found without importing the package."""
    spec = find_spec(package)
    return next(iter(spec.submodule_search_locations or ()), "") if spec else ""


def loader() -> str:
    """The OpenCL loader in pyopencl's wheel. A machine with no driver has no other."""
    folder = os.path.join(package_folder("pyopencl"), ".libs")
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return next((os.path.join(folder, name) for name in names if name.startswith("libOpenCL")), "")


def cpu_driver() -> str:
    """Where the `cpu` extra puts its driver. Its own `.icd` file names a wrong path."""
    return os.path.join(sys.prefix, "lib", "libintelocl.so")


@cache
def libdevice() -> str:
    """NVIDIA's maths library, from the `cuda` extra; or nothing."""
    spec = find_spec("nvidia")
    for folder in (spec and spec.submodule_search_locations) or ():
        for release in sorted(os.listdir(folder), reverse=True):
            path = os.path.join(folder, release, "nvvm", "libdevice", "libdevice.10.bc")
            if os.path.exists(path):
                return path
    return ""


def has_cuda_extra() -> bool:
    """PyTorch brings cuda-bindings too, which alone could not run a kernel that lacks PTX."""
    return bool(libdevice() and find_spec("cuda") and find_spec("cuda.bindings"))


def has_vulkan_extra() -> bool:
    return bool(find_spec("vulkan") and find_spec("slangpy"))


def has_library(name: str) -> bool:
    import ctypes

    try:
        return bool(ctypes.CDLL(name))
    except OSError:
        return False
