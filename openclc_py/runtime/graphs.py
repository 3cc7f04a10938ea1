"""Records launches once, checked and converted, to replay them at the least cost."""

import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NoReturn, Self

from openclc_py.errors import DeviceError, Error
from openclc_py.runtime import lifetime, profile
from openclc_py.runtime.backends.interface import Command, enqueue_all
from openclc_py.runtime.memory import Allocation
from openclc_py.runtime.streams import Stream, current_stream, recorder_or, stream_for


class _Recorder(Stream):
    """A stream that keeps its commands and runs none."""

    is_recording = True

    def __init__(self, stream: Stream) -> None:
        self.device = stream.device
        self.commands: list[Command] = []
        self.memories: set[Allocation] = set()
        lifetime.driver_objects.add(self)

    def submit(
        self, memories: Iterable[Allocation], command: Callable[..., Any], *arguments: Any
    ) -> None:
        for memory in memories:
            self.check_device(memory)
        self.memories.update(memories)
        self.commands.append(lambda queue: command(queue, *arguments))

    def refuse_if_recording(self, what: str) -> NoReturn:
        raise Error(f"{what} cannot be recorded in a graph, where nothing runs until replay()")

    def transfer(self, *arguments: Any) -> NoReturn:
        self.refuse_if_recording("a copy to or from the host")

    def send(self, *arguments: Any) -> NoReturn:
        self.transfer()

    def synchronize(self) -> NoReturn:
        self.refuse_if_recording("a wait")

    def _start_timing(self) -> NoReturn:
        self.refuse_if_recording("work on a pyopencl queue")

    def take_over(self, memory: Allocation) -> NoReturn:
        self.refuse_if_recording("sharing with another library")


class Graph:
    """In its `with` block, launches, fills and device copies are recorded, and do not run.

    The graph keeps its arrays alive. A replay sees what is in them at that time, and the values
    that the other arguments had when they were recorded.
    """

    def __init__(self) -> None:
        self._recorder: _Recorder | None = None
        self._is_complete = False
        self._batches: dict[int, Command] = {}

    def __enter__(self) -> Self:
        if self._recorder:
            raise Error("a graph is recorded once")
        self._recorder = _Recorder(current_stream()).__enter__()
        return self

    def __exit__(self, exception_type: object, *exception: object) -> None:
        assert self._recorder
        self._recorder.__exit__()
        self._is_complete = exception_type is None

    def __len__(self) -> int:
        return len(self._recorder.commands) if self._recorder else 0

    def replay(self, times: int = 1, *, stream: Stream | None = None) -> None:
        """Enqueue all that was recorded, `times` over."""
        if not self._recorder or not self._is_complete:
            raise Error("a graph can be replayed only after its `with` block has ended well")
        if (remaining := operator.index(times)) < 0:
            raise ValueError(f"a graph cannot be replayed {times} times")
        commands, memories, device = (
            self._recorder.commands,
            self._recorder.memories,
            self._recorder.device,
        )
        stream = recorder_or(stream) if stream else stream_for(device)
        if stream.device is not device:
            raise DeviceError(f"a graph recorded on {device} cannot be replayed on {stream.device}")
        if not commands:
            return
        # Between batches, other threads get the device's lock.
        most = max(device.driver_api.launches_per_batch // len(commands), 1)
        for count, repeats in ((most, remaining // most), (1, remaining % most)):
            for _ in range(repeats):
                stream.left_in_lap -= count * len(commands)
                stream.submit(memories, self._batch(count, stream))

    def _batch(self, count: int, stream: Stream) -> Command:
        assert self._recorder
        commands, device = self._recorder.commands, self._recorder.device
        # A driver's graph can neither be timed launch by launch, nor go inside another.
        if stream.is_recording or profile.is_wanted():
            return partial(enqueue_all, commands * count)
        if count not in self._batches:
            with device.lock:
                self._batches[count] = device.driver_api.batch(commands * count)
        return self._batches[count]
