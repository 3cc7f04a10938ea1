"""The OpenCL back end: memory, queues and events. Handles are pyopencl's objects.

A method that enqueues takes the queue first, and returns an event.
"""

import ctypes
from functools import cache, cached_property
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl import _cl

from openclc_py.errors import DeviceError
from openclc_py.runtime.properties import Properties

Bytes = NDArray[np.uint8]
DriverError = cl.Error
HOST_ALIGNMENT = 128
C_API = ctypes.CDLL(_cl.__file__)
"""The OpenCL library that pyopencl is linked to."""

_READ_WRITE = cl.mem_flags.READ_WRITE
_STATUS = cl.event_info.COMMAND_EXECUTION_STATUS
_CHANNELS = {1: cl.channel_order.R, 2: cl.channel_order.RG, 4: cl.channel_order.RGBA}


def status_name(status: int) -> str:
    codes: Any = cl.status_code
    return str(codes.to_string(status, "status %d"))


class Backend:
    def __init__(self, device: Any, properties: Properties, context: Any = None) -> None:
        self.device = device
        self.properties = properties
        self.context = context or cl.Context([device])
        # Not every driver keeps a sampler alive for the launches that use it.
        self.sampler = cache(self._sampler)

    def new_queue(self, *, is_timed: bool = False) -> Any:
        properties: Any = cl.command_queue_properties.PROFILING_ENABLE if is_timed else 0
        return cl.CommandQueue(self.context, self.device, properties)

    def is_in_order(self, queue: Any) -> bool:
        return not queue.properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE

    @cached_property
    def _own_queue(self) -> Any:
        return self.new_queue()

    def allocate(self, size: int) -> Any:
        buffer = cl.Buffer(self.context, _READ_WRITE, size)
        if self.properties.kind == "gpu" and size >= 1 << 20:
            # A GPU's driver finds the memory only at its first use, where a failure would mislead.
            undefined = cl.mem_migration_flags.CONTENT_UNDEFINED
            cl.enqueue_migrate_mem_objects(self._own_queue, [buffer], undefined).wait()
        return buffer

    def wrap_host(self, memory: Any) -> Any:
        return cl.Buffer(self.context, _READ_WRITE | cl.mem_flags.USE_HOST_PTR, hostbuf=memory)

    @cached_property
    def works_in_host_memory(self) -> bool:
        """Whether a wrapped host array is used in place, which OpenCL does not promise."""
        if self.properties.kind != "cpu":
            return False
        raw = np.zeros(8192 + HOST_ALIGNMENT, np.uint8)
        memory = raw[-raw.ctypes.data % 4096 + HOST_ALIGNMENT :][:3]
        self.fill(self._own_queue, self.wrap_host(memory), 0, 3, b"\x01").wait()
        return bool(memory.all())

    def pinned(self, queue: Any, size: int) -> Bytes:
        buffer = cl.Buffer(self.context, _READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, size)
        access: Any = cl.map_flags.READ | cl.map_flags.WRITE
        mapped: Bytes = cl.enqueue_map_buffer(queue, buffer, access, 0, (size,), np.dtype("u1"))[0]
        return mapped

    def write(self, queue: Any, buffer: Any, offset: int, host: Any, blocks: bool = True) -> Any:
        return _cl._enqueue_write_buffer(queue, buffer, host, offset, None, blocks)

    def read(self, queue: Any, buffer: Any, offset: int, host: Any, blocks: bool = True) -> Any:
        return _cl._enqueue_read_buffer(queue, buffer, host, offset, None, blocks)

    def copy(self, queue: Any, to: Any, to_offset: int, source: Any, offset: int, size: int) -> Any:
        return _cl._enqueue_copy_buffer(queue, source, to, size, offset, to_offset)

    def fill(self, queue: Any, buffer: Any, offset: int, size: int, pattern: bytes) -> Any:
        return _cl._enqueue_fill_buffer(queue, buffer, pattern, offset, size)

    def mark(self, queue: Any) -> Any:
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

    def nanoseconds(self, event: Any) -> tuple[int, int]:
        """When a command started and ended, on the device's clock."""
        try:
            return event.profile.start, event.profile.end
        except cl.Error:
            raise DeviceError("timing needs a queue that was made with PROFILING_ENABLE") from None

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

    def _sampler(self, normalized: bool, addressing: str, filtering: str) -> Any:
        modes = (
            getattr(cl.addressing_mode, addressing.upper()),
            getattr(cl.filter_mode, filtering.upper()),
        )
        return cl.Sampler(self.context, normalized, *modes)

    def local(self, size: int) -> Any:
        return cl.LocalMemory(size)
