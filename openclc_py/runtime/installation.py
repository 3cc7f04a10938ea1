"""The OpenCL libraries that came with this Python environment."""

import os
import sys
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
