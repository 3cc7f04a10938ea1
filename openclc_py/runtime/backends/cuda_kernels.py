"""The CUDA back end: loading PTX and launching its kernels."""

import ctypes
import itertools
import struct
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from openclc_py.errors import DeviceError
from openclc_py.runtime import lifetime, table
from openclc_py.runtime.backends.cuda_devices import capability_of
from openclc_py.runtime.backends.cuda_driver import Owned, Queue, cu, status_name
from openclc_py.runtime.backends.interface import Arguments, Command, Refused
from openclc_py.runtime.properties import Geometry, KernelLimits

if TYPE_CHECKING:
    from openclc_py.runtime.backends.cuda import Backend

_MOST_BLOCKS = 65535
"""Along y and z."""
_UNASKED_LOCAL_BYTES = 48 << 10
_pack_grid = struct.Struct("=10I").pack
_launch = cu.cuLaunchKernel
_ATTRIBUTES = cu.CUfunction_attribute


class CudaGeometry(Geometry):
    """A grid that is too tall or deep runs in parts. emit/libraries/ptx.cl.in has their words."""

    __slots__ = ("parts",)

    def __init__(
        self, size: tuple[int, ...], block: tuple[int, ...] | None, offset: tuple[int, ...] | None
    ) -> None:
        super().__init__(size, block, offset)
        sx, sy, sz, *_ = *size, 1, 1
        bx, by, bz, *_ = *(block or _dividing_block(size)), 1, 1
        ox, oy, oz, *_ = *(offset or ()), 0, 0, 0
        gx, gy, gz = sx // bx, sy // by, sz // bz
        self.parts = [
            (
                (gx, min(gy - y, _MOST_BLOCKS), min(gz - z, _MOST_BLOCKS), bx, by, bz),
                _pack_grid(0, y, z, ox, oy + y * by, oz + z * bz, gx, gy, gz, len(size)),
            )
            for z in range(0, gz, _MOST_BLOCKS)
            for y in range(0, gy, _MOST_BLOCKS)
        ]


def _dividing_block(size: tuple[int, ...]) -> tuple[int, ...]:
    block, room = [], 256
    for length, most in zip(size, (256, 256, 64), strict=False):
        block.append(next(side for side in range(min(room, most), 0, -1) if length % side == 0))
        room //= block[-1]
    return tuple(block)


class BuiltProgram:
    form = "ptx"

    def __init__(
        self, backend: "Backend", program: table.Program, kernels: dict[str, table.Kernel]
    ) -> None:
        self.backend = backend
        ptx = program.ptx
        if not program.sources and not ptx:
            raise DeviceError(f"{backend.properties.name} cannot build it: it takes no SPIR-V")
        if not ptx:
            # The one use of the compiler, for a module that was built without the `cuda` extra.
            late = import_module("openclc_py.builds.late_ptx")
            ptx = late.ptx_for(program, kernels, capability_of(backend.device))
        ptx = ptx.replace(table.CUDA_ONLY.encode(), b"")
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
        is_plain = not self.constants and all(param.kind != "local" for param in described.params)
        return (BuiltKernel if is_plain else _KernelWithMemory)(self, described, variant)


def _unload(module: Any) -> None:
    cu.cuCtxSynchronize()
    cu.cuModuleUnload(module)


class BuiltKernel:
    def __init__(
        self, program: BuiltProgram, described: table.Kernel, variant: table.Variant
    ) -> None:
        self.program = program
        self.backend = backend = program.backend
        self.params = described.params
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
        layout = _layout(described.params, len(variant.hidden))
        self.pack = layout.pack_into
        self.buffer = ctypes.create_string_buffer(layout.size)
        self.size = ctypes.c_size_t(layout.size)
        places = ctypes.addressof(self.buffer), ctypes.addressof(self.size)
        self.options = (ctypes.c_void_p * 5)(1, places[0], 2, places[1], None)
        self.extra = ctypes.addressof(self.options)

    def enqueue(
        self,
        queue: Queue,
        geometry: Any,
        arguments: Arguments,
        hidden: tuple[int, ...],
        local_bytes: int = 0,
    ) -> None:
        for (gx, gy, gz, bx, by, bz), grid in geometry.parts:
            self.pack(self.buffer, 0, *arguments[1::2], *hidden, grid)
            if _launch(
                self.handle, gx, gy, gz, bx, by, bz, local_bytes, queue.handle, 0, self.extra
            )[0]:
                # The default stream needs this thread to be in the context.
                again = (
                    self.handle,
                    gx,
                    gy,
                    gz,
                    bx,
                    by,
                    bz,
                    local_bytes,
                    queue.handle,
                    0,
                    self.extra,
                )
                if status := self.backend.context.attempt(_launch, *again)[0]:
                    raise Refused(status_name(status))

    def enqueue_timed(self, queue: Queue, *launch: Any) -> Callable[[], tuple[int, int]]:
        backend = self.backend
        first, before = backend.first_event, backend.mark(queue, is_timed=True)
        self.enqueue(queue, *launch)
        after = backend.mark(queue, is_timed=True)

        def span() -> tuple[int, int]:
            after.wait()
            start = round(backend.seconds_between(first, before) * 1e9)
            return start, start + round(backend.seconds_between(before, after) * 1e9)

        return span

    def frozen(self, geometry: Geometry, arguments: Arguments, hidden: tuple[int, ...]) -> Command:
        def launch(queue: Queue) -> None:
            try:
                self.enqueue(queue, geometry, arguments, hidden)
            except Refused as error:
                raise DeviceError(f"the driver refused a launch: {error}") from None

        return launch


class _KernelWithMemory(BuiltKernel):
    """One that takes local memory from its launch, or has `__constant__` variables."""

    allowed_local_bytes = 0

    def enqueue(
        self,
        queue: Queue,
        geometry: Any,
        arguments: Arguments,
        hidden: tuple[int, ...],
        local_bytes: int = 0,
    ) -> None:
        call, passed = self.backend.call, list(arguments)
        for index, param in zip(itertools.count(1, 2), self.params, strict=False):
            if param.kind == "local":
                start = -(-local_bytes // 128) * 128
                local_bytes, passed[index] = start + passed[index], start.to_bytes(8, "little")
            elif param.kind == "constant" and self.program.constants:
                (address, size), source = (
                    self.program.constants,
                    int.from_bytes(passed[index], "little"),
                )
                call(cu.cuMemcpyAsync, address, source, size, queue.handle)
        if local_bytes > max(
            self.allowed_local_bytes, _UNASKED_LOCAL_BYTES - self.limits.local_bytes
        ):
            most = _ATTRIBUTES.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            call(cu.cuFuncSetAttribute, self.handle, most, local_bytes)
            self.allowed_local_bytes = local_bytes
        super().enqueue(queue, geometry, tuple(passed), hidden, local_bytes)


def _layout(params: tuple[table.Param, ...], hidden_count: int) -> struct.Struct:
    codes, end = "=", 0
    for param in params:
        size, alignment = (param.size, param.alignment) if param.kind == "value" else (8, 8)
        codes += f"{-end % alignment}x{size}s"
        end += -end % alignment + size
    return struct.Struct(f"{codes}{-end % 8}x{hidden_count}Q40s")
