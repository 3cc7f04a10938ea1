"""The CUDA back end: memory, streams, events and graphs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from openclc_py.errors import DeviceError
from openclc_py.runtime import lifetime, table
from openclc_py.runtime.backends.cuda_driver import (
    Context,
    Event,
    Owned,
    Queue,
    checked,
    cu,
    status_name,
)
from openclc_py.runtime.backends.cuda_kernels import BuiltProgram
from openclc_py.runtime.backends.cuda_small_copies import PINNED_BYTES, SMALL_BYTES, SmallCopies
from openclc_py.runtime.backends.interface import (
    LEGACY_STREAM,
    Bytes,
    Command,
    bytes_at,
    enqueue_all,
)
from openclc_py.runtime.properties import Properties

_NOT_READY = cu.CUresult.CUDA_ERROR_NOT_READY
_NON_BLOCKING, _UNTIMED, _PORTABLE = 1, 2, 1
_upload, _query = cu.cuMemcpyHtoDAsync, cu.cuStreamQuery
_QUERIES = range(32)
_FILLS = {1: cu.cuMemsetD8Async, 2: cu.cuMemsetD16Async, 4: cu.cuMemsetD32Async}


class Backend:
    DriverError: type[Exception] = DeviceError
    times_any_queue = True
    works_in_host_memory = False
    launches_per_batch = 128

    def __init__(self, device: int, properties: Properties, context: None = None) -> None:
        self.device = device
        self.properties = properties
        self.context = Context(device)
        self.call = self.context.call
        self.default_queue = self.adopt(LEGACY_STREAM)

    def build(
        self, program: table.Program, kernels: dict[str, table.Kernel], *, use_cache: bool = True
    ) -> BuiltProgram:
        return BuiltProgram(self, program, kernels)

    def batch(self, commands: Sequence[Command]) -> Command:
        # The collector may free memory meanwhile, which only this mode allows.
        queue, mode = self.new_queue(), cu.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
        self.call(cu.cuStreamBeginCapture, queue.handle, mode)
        try:
            enqueue_all(commands, queue)
        finally:
            graph = self._own(self.call(cu.cuStreamEndCapture, queue.handle), cu.cuGraphDestroy)
        ready = self._own(self.call(cu.cuGraphInstantiate, graph.handle, 0), cu.cuGraphExecDestroy)
        return lambda queue: self.call(cu.cuGraphLaunch, ready.handle, queue.handle)

    def adopt(self, stream: int | None, owner: object = None) -> Queue:
        queue = Queue(self.context, cu.CUstream(stream or LEGACY_STREAM), None)
        queue.owner = owner
        return queue

    def new_queue(self, *, is_timed: bool = False) -> Queue:
        return Queue(self.context, self.call(cu.cuStreamCreate, _NON_BLOCKING), cu.cuStreamDestroy)

    def flush(self, queue: Queue) -> None:
        """The driver holds nothing back."""

    def mark(self, queue: Queue, *, is_timed: bool = False) -> Event:
        handle = self.call(cu.cuEventCreate, 0 if is_timed else _UNTIMED)
        event = Event(self.context, handle, cu.cuEventDestroy)
        self.call(cu.cuEventRecord, handle, queue.handle)
        return event

    def wait_on(self, queue: Queue, event: Event) -> None:
        self.call(cu.cuStreamWaitEvent, queue.handle, event.handle, 0)

    def is_done(self, event: Event) -> bool:
        return self._is_ready(*cu.cuEventQuery(event.handle))

    def is_idle(self, queue: Queue) -> bool:
        if status := self.context.attempt(_query_briefly, queue.handle):
            return self._is_ready(status)
        if queue is self.default_queue and "_small" in vars(self):
            self._small.used = 0
        return True

    def block_until(self, event: Event) -> None:
        cu.cuEventSynchronize(event.handle)

    def seconds_between(self, start: Event, end: Event) -> float:
        return float(self.call(cu.cuEventElapsedTime, start.handle, end.handle)) / 1e3

    def time_of(self, event: Event) -> int:
        return round(self.seconds_between(self.first_event, event) * 1e9)

    @cached_property
    def first_event(self) -> Event:
        """A profile's times count from it."""
        event = self.mark(self.new_queue(), is_timed=True)
        event.wait()
        return event

    def allocate(self, size: int) -> tuple[Owned, int]:
        buffer = Owned(self.context, self.call(cu.cuMemAlloc, size), cu.cuMemFree)
        return buffer, buffer.int_ptr

    def pinned(self, queue: Queue, size: int) -> Bytes:
        block = self._own(self.call(cu.cuMemHostAlloc, size, _PORTABLE), cu.cuMemFreeHost)
        return bytes_at(block.int_ptr, size, block)

    def write(self, queue: Queue, buffer: Any, offset: int, host: Any, blocks: bool = True) -> Any:
        # The bindings would take an array with no dimensions for an address.
        size = (host := memoryview(host)).nbytes
        self.call(cu.cuMemcpyHtoDAsync, buffer.int_ptr + offset, host, size, queue.handle)
        return self.call(cu.cuStreamSynchronize, queue.handle) if blocks else self.mark(queue)

    def read(self, queue: Queue, buffer: Any, offset: int, host: Any, blocks: bool = True) -> Any:
        size = (host := memoryview(host)).nbytes
        if blocks and size <= SMALL_BYTES and self._small.read(queue, buffer, offset, host):
            return None
        self.call(cu.cuMemcpyDtoHAsync, host, buffer.int_ptr + offset, size, queue.handle)
        return self.call(cu.cuStreamSynchronize, queue.handle) if blocks else self.mark(queue)

    def send(self, queue: Queue, buffer: Any, offset: int, host: Any) -> None:
        """The driver copies memory that is not pinned before it returns."""
        source = host.tobytes() if queue is not self.default_queue else self._small.aside(host)
        place = buffer.int_ptr + offset
        if status := self.context.attempt(_upload, place, source, host.nbytes, queue.handle)[0]:
            checked(status)

    @cached_property
    def _small(self) -> SmallCopies:
        return SmallCopies(self.context, self.pinned(self.default_queue, PINNED_BYTES))

    def copy(
        self, queue: Queue, to: Any, to_offset: int, source: Any, offset: int, size: int
    ) -> None:
        places = to.int_ptr + to_offset, source.int_ptr + offset
        self.call(cu.cuMemcpyAsync, *places, size, queue.handle)

    def fill(self, queue: Queue, buffer: Any, offset: int, size: int, pattern: bytes) -> None:
        while len(pattern) > 4 and pattern[: len(pattern) // 2] * 2 == pattern:
            pattern = pattern[: len(pattern) // 2]
        start, count = buffer.int_ptr + offset, size // len(pattern)
        if function := _FILLS.get(len(pattern)):
            self.call(function, start, int.from_bytes(pattern, "little"), count, queue.handle)
            return
        for index, word in enumerate(memoryview(pattern).cast("I")):
            column = start + 4 * index, len(pattern), word, 1, count
            self.call(cu.cuMemsetD2D32Async, *column, queue.handle)

    def _own(self, handle: Any, release: Any) -> Owned:
        lifetime.driver_objects.add(owned := Owned(self.context, handle, release))
        return owned

    def _is_ready(self, status: Any) -> bool:
        if status and status != _NOT_READY:
            cause = status_name(status)
            raise DeviceError(f"{self.properties.name} failed while it ran a command: {cause}")
        return not status


def _query_briefly(stream: Any) -> Any:
    """For about as long as a small copy takes."""
    for _ in _QUERIES:
        if (status := _query(stream)[0]) != _NOT_READY:
            break
    return status


def device_of_address(address: int) -> int:
    ordinal = cu.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
    return int(checked(*cu.cuPointerGetAttribute(ordinal, address)))
