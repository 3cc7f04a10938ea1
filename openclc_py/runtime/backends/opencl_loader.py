"""Starts OpenCL's loader, with the CPU driver of this environment among its drivers."""

import ctypes
import os
import sys
import threading
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from openclc_py.runtime import installation
from openclc_py.runtime.backends import intel_cpu

_ALL_DEVICES = ctypes.c_uint64(0xFFFFFFFF)


@cache
def platforms() -> list[Any]:
    """The loader reads its variables at its first call."""
    # PoCL 7 would repeat a load after a barrier, in place of keeping its value.
    os.environ.setdefault("POCL_PREGION_VALUE_REMAT", "0")
    intel_cpu.may_have_started = "pyopencl" in sys.modules
    driver = os.environ.get("OPENCLC_CPU_DRIVER", installation.cpu_driver())
    listed = os.environ.get("OCL_ICD_FILENAMES", "")
    if os.path.exists(driver):
        os.environ["OCL_ICD_FILENAMES"] = f"{driver}:{listed}".removesuffix(":")
    # Drivers take about as long to start as pyopencl does to import, so both happen at once.
    # No extension module loads while a driver does, and so those that pyopencl needs go first.
    for name in ("importlib.metadata", "sqlite3", "siphash24"):
        with suppress(ImportError):
            import_module(name)
    starting = threading.Thread(target=_start_drivers)
    starting.start()
    try:
        import pyopencl as cl
    finally:
        starting.join()
    try:
        return list(cl.get_platforms())
    except cl.Error:
        return []
    finally:
        os.environ.pop("OCL_ICD_FILENAMES", None)
        if listed:
            os.environ["OCL_ICD_FILENAMES"] = listed


def _start_drivers() -> None:
    if not (path := installation.loader()):
        return
    loader, found, count = ctypes.CDLL(path), (ctypes.c_void_p * 16)(), ctypes.c_uint32()
    loader.clGetPlatformIDs(len(found), found, None)
    for platform in filter(None, found):
        loader.clGetDeviceIDs(ctypes.c_void_p(platform), _ALL_DEVICES, 0, None, ctypes.byref(count))
