"""The OpenCL back end: building programs."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

import pyopencl as cl
from pyopencl import _cl

from openclc_py.errors import DeviceError
from openclc_py.runtime import cache
from openclc_py.runtime.backends.opencl import Backend
from openclc_py.runtime.table import Program
from openclc_py.version import VERSION

_INVOKER = "pyopencl.invoker"
_stand_in_lock = threading.Lock()


class BuiltProgram:
    """Built from the first form that the driver accepts and that really has `entry`."""

    def __init__(
        self, backend: Backend, program: Program, entry: str, use_cache: bool = True
    ) -> None:
        self.backend = backend
        device = backend.properties
        self.is_pocl = device.kind == "cpu" and device.platform == "Portable Computing Language"
        # PoCL has a cache of its own, and asking it for a binary makes it compile a second time.
        self.uses_cache = use_cache and not self.is_pocl
        self.key = cache.digest(VERSION, device.name, device.version, device.driver, *program)
        log = f"it takes SPIR-V versions: {', '.join(device.spirv_versions) or 'none'}"
        for form, create, options in self._forms(program):
            self.form = form
            self.handle: Any = None
            try:
                self.handle = create()
                self.handle._build(options.encode(), [backend.device])
                create_kernel(self.handle, entry)
            except cl.Error as error:
                log = f"{error}\n{self._log()}"
                continue
            self._remember()
            return
        raise DeviceError(f"{device.name} cannot build it: {log}".rstrip())

    def _forms(self, program: Program) -> Iterator[tuple[str, Callable[[], Any], str]]:
        context, device = self.backend.context, self.backend.device
        if self.uses_cache and (binary := cache.read("binaries", self.key)):
            yield "binary", partial(_cl._Program, context, [device], [binary]), ""
        workaround = program.pocl_options if self.is_pocl else ""
        version = f"{program.spirv[6]}.{program.spirv[5]}" if program.spirv else ""
        if version in self.backend.properties.spirv_versions and not (
            workaround and program.sources
        ):
            yield "spirv", partial(_cl._create_program_with_il, context, program.spirv), workaround
        if program.sources:
            source = "".join(program.sources)
            yield (
                "source",
                partial(_cl._Program, context, source),
                f"{program.options} {workaround}",
            )

    def _log(self) -> str:
        with suppress(cl.Error):
            if self.handle:
                return str(
                    self.handle.get_build_info(self.backend.device, cl.program_build_info.LOG)
                )
        return ""

    def _remember(self) -> None:
        if self.form != "binary" and self.uses_cache:
            devices = self.handle.get_info(cl.program_info.DEVICES)
            binaries = self.handle.get_info(cl.program_info.BINARIES)
            cache.write("binaries", self.key, binaries[devices.index(self.backend.device)])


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
