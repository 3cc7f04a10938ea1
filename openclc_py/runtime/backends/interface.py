"""What the runtime asks of a driver.

Queues, buffers and events are the back end's own objects. A buffer has an `int_ptr`, which is what
a kernel gets. A method that enqueues takes the queue first.
"""

from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from openclc_py.errors import DeviceError
from openclc_py.runtime import table
from openclc_py.runtime.geometry import Geometry
from openclc_py.runtime.properties import KernelLimits, Properties

LEGACY_STREAM = 1
"""CUDA's default stream, which PyTorch and CuPy use too."""
Bytes = NDArray[np.uint8]
Command = Callable[[Any], Any]
"""Enqueues something on the queue that it is given."""
Enqueue = Callable[..., Any]
"""Takes a queue, and then what `Signature` lists. Callers hold the device's lock."""
Span = Callable[[], tuple[int, int]]
"""Waits for a launch, and gives its start and end in nanoseconds."""


def bytes_at(address: int, size: int, owner: object = None) -> Bytes:
    """A view of the host's memory, which keeps `owner` alive."""
    described = {"version": 3, "shape": (size,), "typestr": "|u1", "data": (address, False)}
    return np.asarray(SimpleNamespace(__array_interface__=described, owner=owner))


class Refused(DeviceError):
    """The driver did not take a launch. The message is its status."""


class Signature:
    """Names for what changes from launch to launch, so that a back end can write its code out.

    Each parameter takes an `Allocation`, a number of `local` bytes, or else its own bytes. The
    hidden values that depend on the arguments follow.
    """

    def __init__(self, kernel: table.Kernel, variant: table.Variant) -> None:
        self.params = {f"a{position}": param for position, param in enumerate(kernel.params)}
        changing = filter(table.ARGUMENT_QUERY.search, variant.hidden)
        self.words = {f"h{position}": text for position, text in enumerate(changing)}
        self.names = ", ".join([*self.params, *self.words])


class Kernel(Protocol):
    limits: KernelLimits

    def bind(self, geometry: Geometry, hidden: tuple[int, ...]) -> Enqueue:
        """`hidden` has the values that follow from the launch's shape."""

    def bind_timed(self, geometry: Geometry, hidden: tuple[int, ...]) -> Callable[..., Span]: ...


class Program(Protocol):
    form: str

    def kernel(self, described: table.Kernel, variant: table.Variant) -> Kernel: ...


class Backend(Protocol):
    properties: Properties
    context: Any
    DriverError: type[Exception]
    default_queue: Any
    """`None` if any new queue will do."""
    times_any_queue: bool
    launches_per_batch: int
    """How many a graph's replay should enqueue at once."""

    @property
    def works_in_host_memory(self) -> bool: ...

    def build(
        self, program: table.Program, kernels: dict[str, table.Kernel], *, use_cache: bool = True
    ) -> Program:
        """`kernels` has the kernel of each entry point."""

    def batch(self, commands: Sequence[Command]) -> Command: ...

    def new_queue(self, *, is_timed: bool = False) -> Any: ...
    def flush(self, queue: Any) -> None: ...
    def mark(self, queue: Any, *, is_timed: bool = False) -> Any: ...
    def wait_on(self, queue: Any, event: Any) -> Any: ...
    def is_done(self, event: Any) -> bool: ...
    def block_until(self, event: Any) -> None: ...
    def seconds_between(self, start: Any, end: Any) -> float: ...

    def time_of(self, event: Any) -> int:
        """Of a timed event that is done, on the clock of a `Span`."""

    def is_idle(self, queue: Any) -> bool | None:
        """`None` if only an event can tell."""

    def allocate(self, size: int) -> tuple[Any, int]:
        """A buffer, and an address for it that overlaps no other's."""

    def pinned(self, queue: Any, size: int) -> Bytes: ...
    def copy(
        self, queue: Any, to: Any, to_offset: int, source: Any, offset: int, size: int
    ) -> Any: ...
    def fill(self, queue: Any, buffer: Any, offset: int, size: int, pattern: bytes) -> Any: ...

    def write(self, queue: Any, buffer: Any, offset: int, host: Any, blocks: bool = True) -> Any:
        """Unless it `blocks`, it gives an event with a `wait()`. So does `read`."""

    def read(self, queue: Any, buffer: Any, offset: int, host: Any, blocks: bool = True) -> Any: ...

    def send(self, queue: Any, buffer: Any, offset: int, host: Any) -> Any:
        """Writes a copy of a small array, and does not wait. An event may keep the copy."""


def defined(source: str, name: str, scope: dict[str, Any]) -> Callable[..., Enqueue]:
    exec(compile(source, "<enqueue>", "exec"), scope)
    function: Callable[..., Enqueue] = scope[name]
    return function


def enqueue_all(commands: Sequence[Command], queue: Any) -> None:
    for command in commands:
        command(queue)
