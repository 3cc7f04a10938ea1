"""The OpenCL back end: building programs and enqueueing their kernels."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from struct import Struct
from typing import Any, Callable

import pyopencl as cl
from pyopencl import _cl

from openclc_py.errors import DeviceError
from openclc_py.runtime import cache
from openclc_py.runtime.backends.opencl import Backend
from openclc_py.runtime.properties import Geometry, KernelLimits
from openclc_py.runtime.table import Program
from openclc_py.version import VERSION

_enqueue = cl.enqueue_nd_range_kernel
_pack_hidden = Struct("=Q").pack


class BuiltProgram:
    """Built from the first form that the driver accepts and that really has `entry`."""

    def __init__(self, backend: Backend, program: Program, entry: str, use_cache: bool = True) -> None:
        self.backend = backend
        device = backend.properties
        self.is_pocl = device.kind == "cpu" and device.platform == "Portable Computing Language"
        # PoCL has a cache of its own, and asking it for a binary makes it compile a second time.
        self.uses_cache = use_cache and not self.is_pocl
        self.key = cache.digest(VERSION, device.name, device.version, device.driver, *program)
        log = f"it takes SPIR-V versions: {', '.join(device.spirv_versions) or 'none'}"
        for self.form, create, options in self._forms(program):
            try:
                self.handle = None
                self.handle = create()
                self.handle._build(options.encode(), [backend.device])
                cl.Kernel(self.handle, entry)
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
        if version in self.backend.properties.spirv_versions and not (workaround and program.sources):
            yield "spirv", partial(_cl._create_program_with_il, context, program.spirv), workaround
        if program.sources:
            source = "".join(program.sources)
            yield "source", partial(_cl._Program, context, source), f"{program.options} {workaround}"

    def _log(self) -> str:
        with suppress(cl.Error):
            if self.handle:
                return str(self.handle.get_build_info(self.backend.device, cl.program_build_info.LOG))
        return ""

    def _remember(self) -> None:
        if self.form != "binary" and self.uses_cache:
            devices = self.handle.get_info(cl.program_info.DEVICES)
            binaries = self.handle.get_info(cl.program_info.BINARIES)
            cache.write("binaries", self.key, binaries[devices.index(self.backend.device)])


class BuiltKernel:
    """Holds its arguments between calls, so callers take the device's lock.

    `handles` and `values` alternate between a position and what goes there.
    """

    def __init__(self, program: BuiltProgram, entry: str, first_hidden: int) -> None:
        self.program = program
        self.entry = entry
        self.first_hidden = first_hidden
        self.handle: Any = cl.Kernel(program.handle, entry)
        self.hidden: tuple[int, ...] = ()
        self.set_handles = self.handle._set_arg_multi
        self.set_values = self.handle._set_arg_buf_multi
        asked = ("WORK_GROUP_SIZE", "PREFERRED_WORK_GROUP_SIZE_MULTIPLE", "LOCAL_MEM_SIZE", "PRIVATE_MEM_SIZE")
        queries = (getattr(cl.kernel_work_group_info, name) for name in asked)
        device = program.backend.device
        self.limits = KernelLimits(*(self.handle.get_work_group_info(q, device) for q in queries))

    def enqueue(
        self,
        queue: Any,
        geometry: Geometry,
        handles: tuple[Any, ...],
        values: tuple[Any, ...],
        hidden: tuple[int, ...],
    ) -> Any:
        self.set_handles(handles)
        self.set_values(values)
        if hidden != self.hidden:
            self._set_hidden(hidden)
        size, block, offset = geometry
        return _enqueue(queue, self.handle, size, block, offset)

    def frozen(
        self, geometry: Geometry, handles: tuple[Any, ...], values: tuple[Any, ...], hidden: tuple[int, ...]
    ) -> Callable[[Any], Any]:
        """The same launch with its arguments set once, to be enqueued many times."""
        twin = BuiltKernel(self.program, self.entry, self.first_hidden)
        twin.set_handles(handles)
        twin.set_values(values)
        twin._set_hidden(hidden)
        kernel, (size, block, offset) = twin.handle, geometry
        return lambda queue: _enqueue(queue, kernel, size, block, offset)

    def _set_hidden(self, hidden: tuple[int, ...]) -> None:
        before, self.hidden = self.hidden, ()
        position = self.first_hidden
        for value, old in zip(hidden, before or [None] * len(hidden), strict=True):
            if value != old:
                self.handle._set_arg_buf(position, _pack_hidden(value))
            position += 1
        self.hidden = hidden
