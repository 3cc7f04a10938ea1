"""`OPENCLC_PROFILE=file`: a Chrome trace with an event for each launch, in device time."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from openclc_py.errors import DeviceError, Error
from openclc_py.runtime.geometry import Geometry

if TYPE_CHECKING:
    from openclc_py.runtime.backends.interface import Span
    from openclc_py.runtime.devices import Device

VARIABLE, COPIES_VARIABLE = "OPENCLC_PROFILE", "OPENCLC_PROFILE_COPIES"
HAS_COPIES = bool(os.environ.get(VARIABLE) and os.environ.get(COPIES_VARIABLE))
_MOST_PENDING = 4096
_END = "\n]}\n"


class _Trace:
    def __init__(self, path: str) -> None:
        try:
            self.file = open(own_path(path), "w", encoding="utf-8")  # noqa: SIM115
        except OSError as error:
            raise Error(f"cannot write {VARIABLE}={path}: {error.strerror}") from None
        self.file.write('{"traceEvents": [')
        self.pending: list[tuple[dict[str, Any], int, Span]] = []
        self.start: int | None = None
        self.write()

    def add(self, described: dict[str, Any], queue: Any, span: "Span") -> None:
        with _lock:
            self.pending.append((described, _track_of(queue), span))
            if len(self.pending) >= _MOST_PENDING:
                self.write()

    def write(self, track: int | None = None) -> None:
        """Leaves a whole document, and the position where the next event overwrites its end."""
        import json

        due = [each for each in self.pending if track in (None, each[1])]
        self.pending = [each for each in self.pending if track not in (None, each[1])]
        for described, queue, span in due:
            # An adopted queue may keep no times.
            with suppress(DeviceError):
                start, end = span()
                comma, self.start = ("", start) if self.start is None else (",", self.start)
                entry = described | {"ph": "X", "pid": os.getpid(), "tid": queue}
                entry |= {"ts": (start - self.start) / 1000, "dur": (end - start) / 1000}
                self.file.write(f"{comma}\n{json.dumps(entry)}")
        position = self.file.tell()
        self.file.write(_END)
        self.file.seek(position)


_lock = threading.RLock()
_trace: _Trace | None = None


class _TracedKernel:
    def __init__(self, trace: _Trace, built: Any, name: str, variant: str) -> None:
        self.trace = trace
        self.built = built
        self.name = name
        self.variant = variant
        self.limits = built.limits

    def bind(self, geometry: Geometry, hidden: tuple[int, ...]) -> Callable[..., None]:
        timed = self.built.bind_timed(geometry, hidden)
        shape = {"size": geometry.size, "block": geometry.block or ()}
        details: dict[str, Any] = {"variant": self.variant, "form": self.built.program.form}
        details |= {name: [*sizes, 1, 1, 1][:3] for name, sizes in shape.items()}
        described = {"name": self.name, "cat": "kernel", "args": details}
        return lambda queue, *arguments: self.trace.add(described, queue, timed(queue, *arguments))


def own_path(path: str) -> str:
    return path.replace("%p", str(os.getpid()), 1)


def is_wanted() -> bool:
    return _trace is not None


def traced(built: Any, name: str, variant: str) -> Any:
    """`built` itself, unless a trace is wanted."""
    return _TracedKernel(_started(), built, name, variant) if os.environ.get(VARIABLE) else built


def traced_copy(
    command: Callable[..., Any], device: "Device", direction: str, size: int
) -> Callable[..., Any]:
    """`command` takes a queue first."""
    trace, api = _started(), device.driver_api
    described = {"name": f"copy {direction} device", "cat": "copy", "args": {"bytes": size}}

    def marker(queue: Any) -> Any:
        with device.lock:
            event = api.mark(queue, is_timed=True)
            api.flush(queue)
        return event

    def copy(queue: Any, *arguments: Any) -> Any:
        before, result, after = marker(queue), command(queue, *arguments), marker(queue)
        with device.lock:
            trace.add(described, queue, partial(times_between, api, before, after))
            if direction == "from":
                write(queue)
        return result

    return copy


def times_between(api: Any, before: Any, after: Any) -> tuple[int, int]:
    """What a `Span` gives, from two timed events of the back end `api`."""
    api.block_until(after)
    start = api.time_of(before)
    return start, start + round(api.seconds_between(before, after) * 1e9)


def write(queue: Any = None) -> None:
    """All that is pending, or that of a queue which is done: a pool kills its workers."""
    with _lock:
        if _trace:
            _trace.write(queue and _track_of(queue))


def _track_of(queue: Any) -> int:
    return hash(queue) & 0x7FFFFFFF


def _started() -> _Trace:
    global _trace
    with _lock:
        _trace = _trace or _Trace(os.environ[VARIABLE])
        return _trace
