"""Calls into OpenCL that pyopencl does not offer as they are needed."""

import ctypes
import sys
import threading
from importlib import import_module
from types import ModuleType
from typing import Any

import pyopencl as cl
from pyopencl import _cl

from openclc_py.errors import DeviceError

C_API = ctypes.CDLL(_cl.__file__)
"""The OpenCL library that pyopencl is linked to."""
_INVOKER = "pyopencl.invoker"
_stand_in_lock = threading.Lock()


def status_name(status: int) -> str:
    codes: Any = cl.status_code
    return str(codes.to_string(status, "status %d"))


def nanoseconds(event: Any) -> tuple[int, int]:
    """When a command started and ended, on the device's clock."""
    try:
        return event.profile.start, event.profile.end
    except cl.Error:
        raise DeviceError("timing needs a queue that was made with PROFILING_ENABLE") from None


def create_kernel(program: Any, entry: str) -> Any:
    """Without pyopencl's own launcher, which takes long to load and needs a writable home."""
    with _stand_in_lock:
        if _INVOKER in sys.modules:
            return cl.Kernel(program, entry)
        sys.modules[_INVOKER] = _InvokerStandIn(_INVOKER)
        try:
            return cl.Kernel(program, entry)
        finally:
            del sys.modules[_INVOKER]


class _InvokerStandIn(ModuleType):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.thread = threading.get_ident()

    def generate_enqueue_and_set_args(self, *arguments: Any, **keywords: Any) -> Any:
        if threading.get_ident() == self.thread:
            return None, None
        # Another thread's kernel came upon this module, and needs the real one.
        with _stand_in_lock:
            return import_module(_INVOKER).generate_enqueue_and_set_args(*arguments, **keywords)
