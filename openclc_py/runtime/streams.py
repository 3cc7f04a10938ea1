"""Streams, the ordering of memory between them, and events."""

import time
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, Self

from openclc_py.errors import DeviceError
from openclc_py.runtime import lifetime

if TYPE_CHECKING:
    from openclc_py.runtime.devices import Device
    from openclc_py.runtime.memory import Allocation

chosen_stream: ContextVar["Stream | None"] = ContextVar("chosen_stream", default=None)
"""Set by the innermost `with` block of this thread or task."""
_outer_streams: ContextVar[tuple["Stream | None", ...]] = ContextVar("outer_streams", default=())

_SPINNING_SECONDS = 100e-6
_LONGEST_NAP_SECONDS = 0.002


class Stream:
    """Runs its commands in order. In a `with` block it is the current one.

    Give it a `pyopencl.CommandQueue` to adopt that queue.
    """

    def __init__(self, queue: Any = None, *, device: "Device | int | str | None" = None) -> None:
        from openclc_py.runtime import devices

        self._start(devices.device(device) if queue is None else devices.device_of_queue(queue), queue)

    @classmethod
    def on(cls, device: "Device", queue: Any = None) -> "Stream":
        stream = cls.__new__(cls)
        stream._start(device, queue)
        return stream

    def _start(self, device: "Device", queue: Any) -> None:
        if queue is not None and queue.properties & 1:
            raise ValueError("a stream runs commands in order, and this queue does not")
        self.device = device
        self.is_shared = queue is not None
        """Whether pyopencl code may enqueue here too."""
        self._queue = device.driver_api.new_queue() if queue is None else queue
        self.last: Any = None
        """The event of the latest command."""
        self.in_flight: list[object] = []
        """Host memory that commands use, where the wait for them was interrupted."""
        device.add_stream(self)

    @property
    def queue(self) -> Any:
        """The `pyopencl.CommandQueue`."""
        self.is_shared = True
        return self._queue

    def __enter__(self) -> Self:
        _outer_streams.set((*_outer_streams.get(), chosen_stream.get()))
        chosen_stream.set(self)
        return self

    def __exit__(self, *exception: object) -> None:
        *others, outer = _outer_streams.get()
        _outer_streams.set(tuple(others))
        chosen_stream.set(outer)

    def __del__(self) -> None:
        if getattr(self, "last", None):
            self.device.unfinished.append((self._queue, self.last))

    def synchronize(self) -> None:
        """Wait until everything enqueued so far is done. Ctrl-C interrupts the wait."""
        lifetime.refuse_after_fork()
        finished = len(self.in_flight)
        event = self.mark() if self.is_shared else self.last
        if event is not None:
            wait_for(self.device, self._queue, event)
        del self.in_flight[:finished]

    def mark(self) -> Any:
        with self.device.lock:
            self.last = marker = self.device.driver_api.mark(self._queue)
        self.device.driver_api.flush(self._queue)
        return marker

    def record(self) -> "Event":
        """An event that is done when everything enqueued so far is."""
        return Event().record(self)

    def wait(self, event: "Event") -> None:
        """Make later commands wait for `event`. The host does not wait."""
        if event.stream is None:
            return
        if event.stream.device is not self.device:
            event.wait()
            return
        self.submit((), self.device.driver_api.wait_on, event.handle)

    def submit(self, memories: Iterable["Allocation"], command: Callable[..., Any], *arguments: Any) -> None:
        """Enqueue `command(queue, *arguments)`, after the last use of each of `memories`."""
        with self.device.lock:
            for memory in memories:
                self._follow(memory)
            self.last = event = command(self._queue, *arguments)
            for memory in memories:
                memory.stream, memory.event = self, event
                if memory.home and memory.home is not self:
                    memory.home.take_back(memory)

    def launch(self, memories: Iterable["Allocation"], kernel: Any, *arguments: Any) -> None:
        self.submit(memories, kernel.enqueue, *arguments)

    def transfer(self, memory: "Allocation", command: Callable[..., Any], *arguments: Any) -> None:
        """Run a command that blocks, once it would not have to wait: the driver ignores Ctrl-C."""
        with self.device.lock:
            self._follow(memory)
        self.synchronize()
        command(self._queue, *arguments)

    def take_back(self, memory: "Allocation") -> None:
        """Order this queue after another's use of memory that pyopencl code works on here."""
        self._follow(memory)
        memory.stream, memory.event = self, self.last

    def refuse_if_recording(self, what: str) -> None:
        """Only a graph's recorder does."""

    def check_device(self, memory: "Allocation") -> None:
        if memory.device is not self.device:
            raise DeviceError(f"an array on {memory.device} cannot be used on {self.device}")

    def _follow(self, memory: "Allocation") -> None:
        earlier, api = memory.stream, self.device.driver_api
        self.check_device(memory)
        if earlier is None or earlier is self:
            return
        event = api.mark(earlier._queue) if memory.home else memory.event
        if event is not None and not api.is_done(event):
            api.flush(earlier._queue)
            self.last = api.wait_on(self._queue, event)


class Event:
    """A point in a stream, to wait for or to time."""

    def __init__(self) -> None:
        self.stream: Stream | None = None
        self.handle: Any = None

    def record(self, stream: Stream | None = None) -> Self:
        stream = stream or current_stream()
        self.stream, self.handle = stream, stream.mark()
        return self

    @property
    def is_done(self) -> bool:
        lifetime.refuse_after_fork()
        return self.stream is None or self.stream.device.driver_api.is_done(self.handle)

    def wait(self) -> None:
        if self.stream:
            wait_for(self.stream.device, self.stream._queue, self.handle)

    def seconds_until(self, later: "Event") -> float:
        """The device's time from this event to a later one. Waits for both."""
        if self.stream is None or later.stream is None:
            raise ValueError("an event must be recorded before it can be timed")
        if self.stream.device is not later.stream.device:
            raise ValueError("the events are on different devices, whose clocks do not agree")
        self.wait()
        later.wait()
        api = self.stream.device.driver_api
        return (api.nanoseconds(later.handle)[1] - api.nanoseconds(self.handle)[1]) / 1e9


def wait_for(device: "Device", queue: Any, event: Any) -> None:
    """Polls, since Python cannot handle Ctrl-C while it is inside the driver."""
    lifetime.refuse_after_fork()
    is_done = device.driver_api.is_done
    if is_done(event):
        return
    device.driver_api.flush(queue)
    started, device.was_interrupted = time.perf_counter(), True
    while not is_done(event):
        waited = time.perf_counter() - started
        if waited > _SPINNING_SECONDS:
            time.sleep(min(waited / 50, _LONGEST_NAP_SECONDS))
    device.was_interrupted = False


def current_stream() -> Stream:
    from openclc_py.runtime.devices import device

    return chosen_stream.get() or device().default_stream


def stream_for(device: "Device") -> Stream:
    """Where to copy or fill an array: the current stream, if that is on the array's device."""
    stream = chosen_stream.get()
    return stream if stream and stream.device is device else device.default_stream


def synchronize() -> None:
    """Wait for every stream of the device in the current `with` block, or of every device."""
    lifetime.refuse_after_fork()
    chosen = chosen_stream.get()
    if chosen:
        chosen.synchronize()
    for device in [chosen.device] if chosen else [*lifetime.opened_devices]:
        device.synchronize()
