"""The OpenCL back end: building programs."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

import pyopencl as cl
from pyopencl import _cl

from openclc_py.errors import DeviceError
from openclc_py.runtime import cache
from openclc_py.runtime.backends import intel_cpu
from openclc_py.runtime.backends.opencl_calls import create_kernel
from openclc_py.runtime.backends.opencl_kernels import BuiltKernel
from openclc_py.runtime.table import (
    NO_OPTIMIZATION_OPTION,
    POCL_WITHOUT_ASM,
    Kernel,
    Program,
    Variant,
)
from openclc_py.version import VERSION

if TYPE_CHECKING:
    from openclc_py.runtime.backends.opencl import Backend


class BuiltProgram:
    """Built from the first form that the driver accepts and that really has `entry`."""

    def __init__(self, backend: "Backend", program: Program, entry: str, use_cache: bool) -> None:
        self.backend = backend
        device = backend.properties
        # PoCL has a cache of its own, and asking it for a binary makes it compile a second time.
        self.uses_cache = use_cache and not device.is_pocl
        if prefix := intel_cpu.source_prefix(device, program.sources):
            program = program._replace(sources=(prefix, *program.sources), spirv=b"")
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

    def kernel(self, described: Kernel, variant: Variant) -> BuiltKernel:
        return BuiltKernel(self, described, variant)

    def _forms(self, program: Program) -> Iterator[tuple[str, Callable[[], Any], str]]:
        context, device = self.backend.context, self.backend.device
        if self.uses_cache and (binary := cache.read("binaries", self.key)):
            yield "binary", partial(_cl._Program, context, [device], [binary]), ""
        if program.ptx and self.backend.properties.is_nvidia:
            yield "ptx", partial(_cl._Program, context, [device], [program.ptx]), ""
        workaround = program.pocl_options if self.backend.properties.is_pocl else ""
        if workaround and self.backend.properties.driver.startswith(POCL_WITHOUT_ASM):
            workaround = NO_OPTIMIZATION_OPTION
        version = f"{program.spirv[6]}.{program.spirv[5]}" if program.spirv else ""
        if version in self.backend.properties.spirv_versions and not (
            workaround and program.sources
        ):
            yield (
                "spirv",
                partial(_cl._create_program_with_il, context, program.spirv),
                f"{program.options} {workaround}",
            )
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
        if self.form not in ("binary", "ptx") and self.uses_cache:
            devices = self.handle.get_info(cl.program_info.DEVICES)
            binaries = self.handle.get_info(cl.program_info.BINARIES)
            cache.write("binaries", self.key, binaries[devices.index(self.backend.device)])
