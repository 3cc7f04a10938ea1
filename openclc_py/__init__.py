"""Compiles GPU kernels, and launches them from Python. Usually imported as `oc`."""

from importlib import import_module
from typing import TYPE_CHECKING

from openclc_py.errors import CompileError, DeviceError, Error, KernelError, LaunchError
from openclc_py.version import VERSION as __version__

if TYPE_CHECKING:
    from openclc_py.import_hook import install_import_hook
    from openclc_py.intrinsics import (
        atomic_add,
        atomic_and,
        atomic_compare_exchange,
        atomic_exchange,
        atomic_max,
        atomic_min,
        atomic_or,
        atomic_sub,
        atomic_xor,
        barrier,
        fence,
        fma,
        global_id,
        global_size,
        group_id,
        local_array,
        local_id,
        local_size,
        num_groups,
        private_array,
    )
    from openclc_py.loading import compile, load
    from openclc_py.notebook import load_ipython_extension
    from openclc_py.python_kernels import kernel
    from openclc_py.runtime.arrays import Array, array, asarray, empty, zeros
    from openclc_py.runtime.clcall import clcall
    from openclc_py.runtime.devices import Device
    from openclc_py.runtime.discovery import device, devices
    from openclc_py.runtime.graphs import Graph
    from openclc_py.runtime.images import Image, Sampler
    from openclc_py.runtime.kernels import Kernel
    from openclc_py.runtime.streams import Event, Stream, current_stream, synchronize
    from openclc_py.runtime.values import Local
else:
    # The command line shares this package, and must not pay for NumPy.
    _HOMES = {
        "import_hook": ("install_import_hook",),
        "loading": ("compile", "load"),
        "notebook": ("load_ipython_extension",),
        "python_kernels": ("kernel",),
        "runtime.arrays": ("Array", "array", "asarray", "empty", "zeros"),
        "runtime.clcall": ("clcall",),
        "runtime.devices": ("Device",),
        "runtime.discovery": ("device", "devices"),
        "runtime.graphs": ("Graph",),
        "runtime.images": ("Image", "Sampler"),
        "runtime.kernels": ("Kernel",),
        "runtime.streams": ("Event", "Stream", "current_stream", "synchronize"),
        "runtime.values": ("Local",),
    }

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = next((each for each, names in _HOMES.items() if name in names), "intrinsics")
        globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Array", "CompileError", "Device", "DeviceError", "Error", "Event", "Graph", "Image", "Kernel",
    "KernelError", "LaunchError", "Local", "Sampler", "Stream", "__version__", "array", "asarray",
    "atomic_add", "atomic_and", "atomic_compare_exchange", "atomic_exchange", "atomic_max",
    "atomic_min", "atomic_or", "atomic_sub", "atomic_xor", "barrier", "clcall", "compile",
    "current_stream", "device", "devices", "empty", "fence", "fma", "global_id", "global_size",
    "group_id", "install_import_hook", "kernel", "load", "load_ipython_extension", "local_array",
    "local_id", "local_size", "num_groups", "private_array", "synchronize", "zeros",
]  # fmt: skip
