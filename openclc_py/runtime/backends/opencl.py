"""The OpenCL back end: memory, queues and events. Handles are pyopencl's objects."""

import ctypes
from collections.abc import Sequence
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl import _cl

from openclc_py.errors import DeviceError
from openclc_py.runtime import table
from openclc_py.runtime.backends import intel_cpu
from openclc_py.runtime.backends.interface import Bytes, Command, enqueue_all
from openclc_py.runtime.backends.opencl_calls import C_API, nanoseconds, status_name
from openclc_py.runtime.backends.opencl_programs import BuiltProgram
from openclc_py.runtime.memory import ALIGNMENT, reserve_addresses
from openclc_py.runtime.properties import Properties

_READ_WRITE = cl.mem_flags.READ_WRITE
_STATUS = cl.event_info.COMMAND_EXECUTION_STATUS
_CHANNELS = {1: cl.channel_order.R, 2: cl.channel_order.RG, 4: cl.channel_order.RGBA}


class Backend:
    DriverError: type[Exception] = cl.Error
    default_queue = None
    times_any_queue = False
    launches_per_batch = 2048

    def __init__(self, device: Any, properties: Properties, context: Any = None) -> None:
        self.device = device
        self.properties = properties
        intel_cpu.may_have_started |= context is not None
        with intel_cpu.loops_kept_whole(properties):
            self.context = context or cl.Context([device])
        # Not every driver keeps a sampler alive for the launches that use it.
        self._samplers: list[Any] = []
        self.sampler = cache(self._sampler)

    def build(
        self, program: table.Program, kernels: dict[str, table.Kernel], *, use_cache: bool = True
    ) -> BuiltProgram:
        return BuiltProgram(self, program, next(iter(kernels)), use_cache)

    def batch(self, commands: Sequence[Command]) -> Command:
        """Command buffers are no faster, where a driver has them at all."""
        return partial(enqueue_all, commands)

    def new_queue(self, *, is_timed: bool = False) -> Any:
        properties: Any = cl.command_queue_properties.PROFILING_ENABLE if is_timed else 0
        return cl.CommandQueue(self.context, self.device, properties)

    @cached_property
    def _own_queue(self) -> Any:
        return self.new_queue()

    def allocate(self, size: int) -> tuple[Any, int]:
        buffer = cl.Buffer(self.context, _READ_WRITE, size)
        if self.properties.kind == "gpu" and size >= 1 << 20:
            # A GPU's driver finds the memory only at its first use, where a failure would mislead.
            undefined = cl.mem_migration_flags.CONTENT_UNDEFINED
            cl.enqueue_migrate_mem_objects(self._own_queue, [buffer], undefined).wait()
        return buffer, reserve_addresses(size)

    def wrap_host(self, memory: Any) -> Any:
        return cl.Buffer(self.context, _READ_WRITE | cl.mem_flags.USE_HOST_PTR, hostbuf=memory)

    @cached_property
    def works_in_host_memory(self) -> bool:
        """Whether a wrapped host array is used in place, which OpenCL does not promise."""
        if self.properties.kind != "cpu":
            return False
        raw = np.zeros(8192 + ALIGNMENT, np.uint8)
        memory = raw[-raw.ctypes.data % 4096 + ALIGNMENT :][:3]
        self.fill(self._own_queue, self.wrap_host(memory), 0, 3, b"\x01").wait()
        return bool(memory.all())

    def pinned(self, queue: Any, size: int) -> Bytes:
        buffer = cl.Buffer(self.context, _READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, size)
        access: Any = cl.map_flags.READ | cl.map_flags.WRITE
        mapped: Bytes = cl.enqueue_map_buffer(queue, buffer, access, 0, (size,), np.dtype("u1"))[0]
        return mapped

    def write(self, queue: Any, buffer: Any, offset: int, host: Any, blocks: bool = True) -> Any:
        return _cl._enqueue_write_buffer(queue, buffer, host, offset, None, blocks)

    def send(self, queue: Any, buffer: Any, offset: int, host: Any) -> Any:
        event = _cl._enqueue_write_buffer(queue, buffer, host.tobytes(), offset, None, False)
        queue.flush()
        return event

    def read(self, queue: Any, buffer: Any, offset: int, host: Any, blocks: bool = True) -> Any:
        return _cl._enqueue_read_buffer(queue, buffer, host, offset, None, blocks)

    def copy(self, queue: Any, to: Any, to_offset: int, source: Any, offset: int, size: int) -> Any:
        return _cl._enqueue_copy_buffer(queue, source, to, size, offset, to_offset)

    def fill(self, queue: Any, buffer: Any, offset: int, size: int, pattern: bytes) -> Any:
        return _cl._enqueue_fill_buffer(queue, buffer, pattern, offset, size)

    def mark(self, queue: Any, *, is_timed: bool = False) -> Any:
        """Flushed, so that the event comes about with no further call."""
        marker = _cl._enqueue_marker_with_wait_list(queue)
        queue.flush()
        return marker

    def wait_on(self, queue: Any, event: Any) -> Any:
        return _cl._enqueue_barrier_with_wait_list(queue, [event])

    def flush(self, queue: Any) -> None:
        queue.flush()

    def is_done(self, event: Any) -> bool:
        status: int = event.get_info(_STATUS)
        if status < 0:
            cause = status_name(status)
            raise DeviceError(f"{self.properties.name} failed while it ran a command: {cause}")
        return status == 0

    def block_until(self, event: Any) -> None:
        """Not through pyopencl, whose C++ aborts if Python shuts down meanwhile."""
        C_API.clWaitForEvents(1, ctypes.byref(ctypes.c_void_p(event.int_ptr)))

    def is_idle(self, queue: Any) -> None:
        return None

    def seconds_between(self, start: Any, end: Any) -> float:
        return (nanoseconds(end)[1] - nanoseconds(start)[1]) / 1e9

    def time_of(self, event: Any) -> int:
        return nanoseconds(event)[1]

    def image(self, size: tuple[int, ...], channels: int, channel_type: str) -> Any:
        layout = cl.ImageFormat(_CHANNELS[channels], getattr(cl.channel_type, channel_type))
        shape: Any = _cl.ImageDescriptor()
        shape.image_type = getattr(cl.mem_object_type, f"IMAGE{len(size)}D")
        shape.shape, shape.pitches = size, (0, 0)
        shape.array_size = shape.num_mip_levels = shape.num_samples = 0
        shape.buffer = None
        return cl.Image(self.context, _READ_WRITE, layout, desc=shape)

    def write_image(self, queue: Any, image: Any, size: tuple[int, ...], host: Any) -> Any:
        return _cl._enqueue_write_image(queue, image, (0,), size, host)

    def read_image(self, queue: Any, image: Any, size: tuple[int, ...], host: Any) -> Any:
        return _cl._enqueue_read_image(queue, image, (0,), size, host)

    def _sampler(self, normalized: bool, addressing: str, filtering: str) -> bytes:
        modes = (
            getattr(cl.addressing_mode, addressing.upper()),
            getattr(cl.filter_mode, filtering.upper()),
        )
        self._samplers.append(cl.Sampler(self.context, normalized, *modes))
        return int(self._samplers[-1].int_ptr).to_bytes(8, "little")
