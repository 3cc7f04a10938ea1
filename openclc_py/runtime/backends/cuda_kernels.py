"""The CUDA back end: loading PTX and launching its kernels."""

import ctypes
import struct
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from openclc_py.errors import DeviceError
from openclc_py.runtime import lifetime, profile, ranking, table
from openclc_py.runtime.backends.cuda_devices import capability_of
from openclc_py.runtime.backends.cuda_driver import Owned, Queue, cu, status_name
from openclc_py.runtime.backends.interface import Enqueue, Refused, Signature, Span, defined
from openclc_py.runtime.backends.packing import in_parts, packing_for
from openclc_py.runtime.geometry import Geometry, pack_words
from openclc_py.runtime.properties import KernelLimits

if TYPE_CHECKING:
    from openclc_py.runtime.backends.cuda import Backend

_MOST_BLOCKS = 1 << 31, 65535, 65535
_UNASKED_LOCAL_BYTES = 48 << 10
_BINDER = """
def bind(kernel, parts):
    def enqueue(queue, {names}):
        {first}
        for shape, tail in parts:
            pack(buffer, 0, shape, local_bytes, queue.int_ptr, attributes, {values})
            if launch(config, handle, None, extra):
                kernel.in_context(config, handle, None, extra)
    return enqueue
"""
_CONFIG = "=24sI4xQ16s"
"""A `CUlaunchConfig`, which the arguments follow in the same buffer."""
_pack_shape = struct.Struct("=6I").pack
# The bindings take twice as long to convert a launch's arguments.
_launch = ctypes.CDLL("libcuda.so.1").cuLaunchKernelEx
_address = ctypes.c_void_p.from_param
_ATTRIBUTES = cu.CUfunction_attribute
_MAY_OVERLAP = (ctypes.c_int64 * 9)(
    cu.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 1
)
"""A `CUlaunchAttribute`."""


class BuiltProgram:
    form = "ptx"

    def __init__(
        self, backend: "Backend", program: table.Program, kernels: dict[str, table.Kernel]
    ) -> None:
        self.backend = backend
        ptx, capability = program.ptx, capability_of(backend.device)
        if not program.sources and not ptx:
            raise DeviceError(f"{backend.properties.name} cannot build it: it takes no SPIR-V")
        if not ptx:
            # A module that was built without the `cuda` extra needs the compiler now.
            late = import_module("openclc_py.builds.late_ptx")
            ptx = late.ptx_for(program, kernels, capability)
        ptx = ptx.replace(table.CUDA_ONLY.encode(), b"")
        mark = table.OVERLAP_ONLY.encode()
        self.can_overlap = capability >= ranking.OLDEST_OVERLAP and mark in ptx
        ptx = ptx.replace(mark, b"") if self.can_overlap else ptx
        log, option = bytearray(4096), cu.CUjit_option
        options = [option.CU_JIT_ERROR_LOG_BUFFER, option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]
        status, handle = backend.context.attempt(
            cu.cuModuleLoadDataEx, ptx + b"\0", 2, options, [log, len(log)]
        )
        if status:
            cause = "\n".join([status_name(status), log.rstrip(b"\0").decode(errors="replace")])
            raise DeviceError(f"{backend.properties.name} cannot build it: {cause}".rstrip())
        self.module = Owned(backend.context, handle, _unload)
        lifetime.driver_objects.add(self.module)
        self.constants = None
        if b" oclc_constants[" in ptx:
            self.constants = backend.call(cu.cuModuleGetGlobal, handle, b"oclc_constants")

    def kernel(self, described: table.Kernel, variant: table.Variant) -> "BuiltKernel":
        return BuiltKernel(self, described, variant)


def _unload(module: Any) -> None:
    cu.cuCtxSynchronize()
    cu.cuModuleUnload(module)


class BuiltKernel:
    def __init__(
        self, program: BuiltProgram, described: table.Kernel, variant: table.Variant
    ) -> None:
        self.program = program
        self.backend = backend = program.backend
        self.handle = backend.call(
            cu.cuModuleGetFunction, program.module.handle, variant.entry.encode()
        )
        threads, shared, private = (
            backend.call(
                cu.cuFuncGetAttribute,
                getattr(_ATTRIBUTES, f"CU_FUNC_ATTRIBUTE_{name}"),
                self.handle,
            )
            for name in ("MAX_THREADS_PER_BLOCK", "SHARED_SIZE_BYTES", "LOCAL_SIZE_BYTES")
        )
        self.limits = KernelLimits(threads, 32, shared, private)
        self.allowed_local_bytes = _UNASKED_LOCAL_BYTES - shared
        self._bind = self._binder(Signature(described, variant), len(variant.hidden))

    def bind(self, geometry: Geometry, hidden: tuple[int, ...]) -> Enqueue:
        parts, *block = in_parts(geometry, pack_words[len(hidden)](*hidden), _MOST_BLOCKS)
        return self._bind(self, [(_pack_shape(x, y, z, *block), tail) for x, y, z, tail in parts])

    def bind_timed(self, geometry: Geometry, hidden: tuple[int, ...]) -> Callable[..., Span]:
        backend, enqueue = self.backend, self.bind(geometry, hidden)

        def timed(queue: Queue, *arguments: Any) -> Span:
            before = backend.mark(queue, is_timed=True)
            enqueue(queue, *arguments)
            after = backend.mark(queue, is_timed=True)
            return partial(profile.times_between, backend, before, after)

        return timed

    def in_context(self, *arguments: Any) -> None:
        """The default stream needs this thread to be in the context."""
        if status := self.backend.context.attempt(_launch, *arguments):
            raise Refused(status_name(cu.CUresult(status)))

    def allow(self, local_bytes: int) -> None:
        most = _ATTRIBUTES.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        self.backend.call(cu.cuFuncSetAttribute, self.handle, most, local_bytes)
        self.allowed_local_bytes = local_bytes

    def copy_constants(self, queue: Queue, source: int) -> None:
        assert self.program.constants
        address, size = self.program.constants
        self.backend.call(cu.cuMemcpyAsync, address, source, size, queue.handle)

    def _binder(self, signature: Signature, hidden_count: int) -> Callable[..., Enqueue]:
        layout, values, lines, addresses = packing_for(signature, hidden_count)
        kinds = [param.kind for param in signature.params.values()]
        if "local" in kinds:
            lines.append("local_bytes > kernel.allowed_local_bytes and kernel.allow(local_bytes)")
        for position in (
            p for p, kind in enumerate(kinds) if kind == "constant" and self.program.constants
        ):
            lines.append(f"kernel.copy_constants(queue, {addresses[position]})")
        source = _BINDER.format(names=signature.names, first="; ".join(lines), values=values)
        whole = struct.Struct(_CONFIG + layout.format[1:])
        self._buffer = buffer = ctypes.create_string_buffer(whole.size)
        self._size = ctypes.c_size_t(layout.size)
        places = ctypes.addressof(buffer) + whole.size - layout.size, ctypes.addressof(self._size)
        self._options = (ctypes.c_void_p * 5)(1, places[0], 2, places[1], None)
        scope = {"pack": whole.pack_into, "buffer": buffer, "launch": _launch}
        scope |= {"config": ctypes.byref(buffer), "extra": ctypes.byref(self._options)}
        scope["handle"] = _address(int(self.handle))
        scope["attributes"] = struct.pack(
            "QQ", ctypes.addressof(_MAY_OVERLAP), self.program.can_overlap
        )
        return defined(source, "bind", scope)
