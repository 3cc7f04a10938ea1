"""Compiles GPU kernels, and launches them from Python. Usually imported as `oc`."""

from importlib import import_module
from typing import TYPE_CHECKING

from openclc_py.errors import CompileError, DeviceError, Error, KernelError, LaunchError
from openclc_py.version import VERSION as __version__

if TYPE_CHECKING:
    from openclc_py.import_hook import install_import_hook
    from openclc_py.loading import compile, load
    from openclc_py.notebook import load_ipython_extension
    from openclc_py.runtime.arrays import Array, array, asarray, empty, zeros
    from openclc_py.runtime.clcall import Kernel, clcall
    from openclc_py.runtime.devices import Device, device, devices
    from openclc_py.runtime.graphs import Graph
    from openclc_py.runtime.images import Image, Sampler
    from openclc_py.runtime.streams import Event, Stream, current_stream, synchronize
    from openclc_py.runtime.values import Local
else:
    # The command line shares this package, and must not pay for NumPy.
    _HOMES = {
        "import_hook": ("install_import_hook",),
        "loading": ("compile", "load"),
        "notebook": ("load_ipython_extension",),
        "runtime.arrays": ("Array", "array", "asarray", "empty", "zeros"),
        "runtime.clcall": ("Kernel", "clcall"),
        "runtime.devices": ("Device", "device", "devices"),
        "runtime.graphs": ("Graph",),
        "runtime.images": ("Image", "Sampler"),
        "runtime.streams": ("Event", "Stream", "current_stream", "synchronize"),
        "runtime.values": ("Local",),
    }

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Array", "CompileError", "Device", "DeviceError", "Error", "Event", "Graph", "Image", "Kernel",
    "KernelError", "LaunchError", "Local", "Sampler", "Stream", "__version__", "array", "asarray",
    "clcall", "compile", "current_stream", "device", "devices", "empty", "install_import_hook",
    "load", "load_ipython_extension", "synchronize", "zeros",
]  # fmt: skip
