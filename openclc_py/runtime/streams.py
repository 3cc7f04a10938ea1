"""Streams, the ordering of memory between them, and events.

A launch asks for no event. Memory remembers only the stream that used it last, and when another
takes it over, that one waits for all that the first has been given so far.
"""

import os
import time
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from openclc_py.errors import DeviceError
from openclc_py.runtime import faults, lifetime, profile
from openclc_py.runtime.waiting import SPINNING_SECONDS, wait_for

if TYPE_CHECKING:
    from openclc_py.runtime.devices import Device
    from openclc_py.runtime.memory import Allocation

chosen_stream: ContextVar["Stream | None"] = ContextVar("chosen_stream", default=None)
"""Set by the innermost `with` block of this thread or task."""
_outer_streams: ContextVar[tuple["Stream | None", ...]] = ContextVar("outer_streams", default=())

_MOST_IN_FLIGHT = 256
_LAP = 2048
"""The host stays within two laps of this many commands, since a driver would queue any number."""


class Stream:
    """Runs its commands in order. In a `with` block it is the current one.

    Give it a `pyopencl.CommandQueue` to adopt that queue.
    """

    is_recording = False
    mailbox: "Allocation | None" = None
    unread: tuple["Allocation", ...] = ()
    """The mailboxes that its kernels may have written: its own, and those of graphs."""
    left_in_lap = _LAP
    _lap_end: Any = None

    def __init__(self, queue: Any = None, *, device: "Device | int | str | None" = None) -> None:
        from openclc_py.runtime import discovery

        if queue is not None and not hasattr(queue, "finish"):
            raise TypeError(f"expected a pyopencl queue or device=..., not {queue!r}")
        self._start(
            discovery.device(device) if queue is None else discovery.device_of_queue(queue), queue
        )

    @classmethod
    def on(cls, device: "Device", queue: Any = None, *, is_default: bool = False) -> "Stream":
        stream = cls.__new__(cls)
        stream._start(device, queue)
        stream._queue = (is_default and device.driver_api.default_queue) or stream._queue
        return stream

    def _start(self, device: "Device", queue: Any) -> None:
        self.device = device
        self.is_shared = queue is not None
        """Whether another library may enqueue here too."""
        self._is_settled = self.is_shared or bool(os.environ.get(profile.VARIABLE))
        self._queue = queue or device.driver_api.new_queue(is_timed=self._is_settled)
        self._is_settled |= device.driver_api.times_any_queue
        self.end: Any = None
        """What comes after its latest command: `None` if all is done, else an event or `True`."""
        self.in_flight: list[object] = []
        """Whatever holds host memory that commands may still use."""
        device.add_stream(self)

    @property
    def queue(self) -> Any:
        """The `pyopencl.CommandQueue`."""
        self.device.require_opencl("a pyopencl queue")
        self._start_timing()
        self.is_shared = True
        return self._queue

    @property
    def is_busy(self) -> bool:
        """Whether it may have work, or a fault to raise."""
        return bool(self.end or self.is_shared or self.unread)

    def __enter__(self) -> Self:
        stream = self if self.is_recording else recorder_or(self)
        _outer_streams.set((*_outer_streams.get(), chosen_stream.get()))
        chosen_stream.set(stream)
        return self

    def __exit__(self, *exception: object) -> None:
        *others, outer = _outer_streams.get()
        _outer_streams.set(tuple(others))
        chosen_stream.set(outer)

    def __del__(self) -> None:
        # `synchronize` must still cover a dropped stream, and releasing its queue could wait.
        if getattr(self, "end", None) or self.unread:
            self.device.dropped_streams.append(self)

    def synchronize(self) -> None:
        """Wait until everything enqueued so far is done, and raise any fault of its kernels.

        Ctrl-C interrupts the wait.
        """
        if not self._is_soon_idle():
            self._wait()
        if profile.HAS_COPIES:
            with self.device.lock:
                profile.write(self._queue)
        if self.unread:
            self._read_mailboxes()

    def _read_mailboxes(self) -> None:
        with self.device.lock:
            # Another thread may have launched meanwhile.
            if self.end:
                self._wait()
            while self.unread:
                mailbox, self.unread = self.unread[0], self.unread[1:]
                faults.read_mailbox(mailbox, self._queue)

    def _wait(self) -> None:
        with self.device.lock:
            event = self.end_event()
            held, count = self.in_flight, len(self.in_flight)
        if event is not None:
            wait_for(self.device, event)
            with self.device.lock:
                self.end = None if self.end is event else self.end
                if count and self.in_flight is held:
                    self.in_flight = held[count:]

    def _is_soon_idle(self) -> bool:
        """Where a queue can be asked, that costs less than an event."""
        api, deadline = self.device.driver_api, time.perf_counter() + SPINNING_SECONDS["gpu"]
        while True:
            with self.device.lock:
                if is_idle := api.is_idle(self._queue):
                    self.end = None
            if is_idle is not False or time.perf_counter() > deadline:
                return bool(is_idle)

    def record(self) -> "Event":
        """An event that is done when everything enqueued so far is."""
        return Event().record(self)

    def wait(self, event: "Event") -> None:
        """Make later commands wait for `event`. The host does not wait."""
        if not isinstance(event, Event):
            raise TypeError(f"expected an oc.Event, not {type(event).__name__}")
        recorder_or(self).refuse_if_recording("a wait")
        if event.stream and event.stream.device is self.device:
            self.submit((), self.device.driver_api.wait_on, event.handle)
        else:
            event.wait()

    def end_event(self) -> Any:
        """An event that follows every command so far, or `None` if all are known to be done."""
        if self.end is True or self.is_shared:
            self.end = self.device.driver_api.mark(self._queue)
        return self.end

    def timed_marker(self) -> Any:
        with self.device.lock:
            self._start_timing()
            self.end = self.device.driver_api.mark(self._queue, is_timed=True)
            return self.end

    def submit(
        self, memories: Iterable["Allocation"], command: Callable[..., Any], *arguments: Any
    ) -> None:
        """Enqueue `command(queue, *arguments)`, after the last use of each of `memories`."""
        self.left_in_lap -= 1
        if self.left_in_lap < 0:
            self.end_lap()
        with self.device.lock:
            for memory in memories:
                if memory.stream is not self:
                    self.take_over(memory)
            self.end = True
            command(self._queue, *arguments)
            for memory in memories:
                for home in memory.homes:
                    home._follow(self)

    def end_lap(self) -> None:
        """Wait for the lap before this one."""
        self.left_in_lap = _LAP
        if self.is_recording:
            return
        with self.device.lock:
            earlier, self._lap_end = self._lap_end, self.end_event()
        if earlier is not None:
            wait_for(self.device, earlier)

    def transfer(self, memory: "Allocation", command: Callable[..., Any], *arguments: Any) -> None:
        """Run a command that blocks, once it would not have to wait: the driver ignores Ctrl-C."""
        if memory.stream is not self:
            with self.device.lock:
                self.check_device(memory)
                last_users = memory.last_users
            for last_user in last_users:
                if last_user and last_user is not self:
                    last_user.synchronize()
        if self.is_busy:
            self.synchronize()
        command(self._queue, *arguments)

    def send(self, memory: "Allocation", offset: int, data: Any) -> None:
        """Enqueue a write of a small host array, which is free to change once this returns."""
        if len(self.in_flight) >= _MOST_IN_FLIGHT:
            self.synchronize()
        with self.device.lock:
            if memory.stream is self:
                self.end = True
                self._write(self._queue, memory.handle, offset, data)
            else:
                self.submit((memory,), self._write, memory.handle, offset, data)

    def _write(self, queue: Any, handle: Any, offset: int, data: Any) -> None:
        send = self.device.driver_api.send
        if profile.HAS_COPIES:
            send = profile.traced_copy(send, self.device, "to", data.nbytes)
        if event := send(queue, handle, offset, data):
            self.end = event
            self.in_flight.append(event)

    def take_over(self, memory: "Allocation") -> None:
        """Order what follows here after the last use of `memory`."""
        self.check_device(memory)
        for earlier in memory.last_users:
            self._follow(earlier)
        memory.stream = self if memory.homes in ((), (self,)) else None
        if memory.is_mailbox:
            # In a cycle with its stream, the collector could free it before it is read.
            memory.stream = None
            self.unread += (memory,) * (memory not in self.unread)

    def share(self, memory: "Allocation") -> None:
        """From now on, another library may use `memory` on this stream's queue."""
        self.take_over(memory)
        if self not in memory.homes:
            memory.homes += (self,)

    def _follow(self, earlier: "Stream | None") -> None:
        api = self.device.driver_api
        event = earlier.end_event() if earlier and earlier is not self else None
        if event is not None and not api.is_done(event):
            api.wait_on(self._queue, event)
            self.end = True

    def refuse_if_recording(self, what: str) -> None:
        """Only a graph's recorder does."""

    def check_device(self, memory: "Allocation") -> None:
        if memory.device is not self.device:
            raise DeviceError(f"an array on {memory.device} cannot be used on {self.device}")

    def _start_timing(self) -> None:
        """Keeping times slows every launch, so a stream moves to such a queue only once it must."""
        api = self.device.driver_api
        with self.device.lock:
            if not self._is_settled:
                timed = api.new_queue(is_timed=True)
                api.wait_on(timed, api.mark(self._queue))
                # Releasing a queue waits for its commands.
                self._untimed_queue, self._queue = self._queue, timed
                self._is_settled = self.end = True


class Event:
    """A point in a stream, to wait for or to time."""

    def __init__(self) -> None:
        self.stream: Stream | None = None
        self.handle: Any = None

    def record(self, stream: Stream | None = None) -> Self:
        stream = recorder_or(stream or current_stream())
        stream.refuse_if_recording("an event")
        self.stream, self.handle = stream, stream.timed_marker()
        return self

    @property
    def is_done(self) -> bool:
        lifetime.refuse_after_fork()
        return self.stream is None or self.stream.device.driver_api.is_done(self.handle)

    def wait(self) -> None:
        if self.stream:
            wait_for(self.stream.device, self.handle)
            # Later work could still be writing to the mailbox.
            if self.stream.unread and self.stream.end is self.handle:
                self.stream.synchronize()

    def seconds_until(self, later: "Event") -> float:
        """The device's time from this event to a later one. Waits for both."""
        if self.stream is None or later.stream is None:
            raise ValueError("an event must be recorded before it can be timed")
        if self.stream.device is not later.stream.device:
            raise ValueError("the events are on different devices, whose clocks do not agree")
        self.wait()
        later.wait()
        return self.stream.device.driver_api.seconds_between(self.handle, later.handle)


def current_stream() -> Stream:
    lifetime.refuse_after_fork()
    return chosen_stream.get() or _default_stream()


@cache
def _default_stream() -> Stream:
    from openclc_py.runtime.discovery import device

    return device().default_stream


def stream_for(device: "Device") -> Stream:
    """Where to copy or fill an array: the current stream, if that is on the array's device."""
    stream = chosen_stream.get()
    if stream is None:
        return device.default_stream
    return stream if stream.device is device else recorder_or(device.default_stream)


def recorder_or(stream: Stream) -> Stream:
    """In a graph's `with` block, the work of every stream is recorded."""
    chosen = chosen_stream.get()
    if not (chosen and chosen.is_recording):
        return stream
    if stream.device is not chosen.device:
        raise DeviceError(f"a graph on {chosen.device} cannot record work on {stream.device}")
    return chosen


def synchronize() -> None:
    """Wait for every stream of the device in the current `with` block, or of every device."""
    if chosen := chosen_stream.get():
        chosen.refuse_if_recording("a wait")
    for device in [chosen.device] if chosen else lifetime.opened_devices():
        device.synchronize()
