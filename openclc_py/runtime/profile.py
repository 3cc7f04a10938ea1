"""`OPENCLC_PROFILE=file`: a Chrome trace with an event for each launch, in device time."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from openclc_py.errors import DeviceError, Error
from openclc_py.runtime.properties import Geometry

_MOST_PENDING = 4096
_END = "\n]}\n"


class _Trace:
    def __init__(self, path: str) -> None:
        try:
            self.file = open(path, "w", encoding="utf-8")  # noqa: SIM115
        except OSError as error:
            raise Error(f"cannot write OPENCLC_PROFILE={path}: {error.strerror}") from None
        self.file.write('{"traceEvents": [')
        self.pending: list[tuple[_TracedKernel, int, Geometry, Callable[[], Any]]] = []
        self.start: int | None = None
        self.write()

    def write(self) -> None:
        """Leaves a whole document, and the position where the next event overwrites its end."""
        import json

        for kernel, queue, geometry, span in self.pending:
            # An adopted queue may keep no times.
            with suppress(DeviceError):
                start, end = span()
                comma, self.start = ("", start) if self.start is None else (",", self.start)
                shape = {"size": geometry.size, "block": geometry.block or ()}
                details = {name: [*sizes, 1, 1, 1][:3] for name, sizes in shape.items()}
                entry = {
                    "name": kernel.name,
                    "cat": "kernel",
                    "ph": "X",
                    "pid": os.getpid(),
                    "tid": queue,
                }
                entry |= {"ts": (start - self.start) / 1000, "dur": (end - start) / 1000}
                entry["args"] = {
                    "variant": kernel.variant,
                    "form": kernel.built.program.form,
                    **details,
                }
                self.file.write(f"{comma}\n{json.dumps(entry)}")
        self.pending.clear()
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

        def enqueue(queue: Any, *arguments: Any) -> None:
            span = timed(queue, *arguments)
            with _lock:
                self.trace.pending.append((self, hash(queue) & 0x7FFFFFFF, geometry, span))
                if len(self.trace.pending) >= _MOST_PENDING:
                    self.trace.write()

        return enqueue


def is_wanted() -> bool:
    return _trace is not None


def traced(built: Any, name: str, variant: str) -> Any:
    """`built` itself, unless a trace is wanted."""
    global _trace
    if not (path := os.environ.get("OPENCLC_PROFILE")):
        return built
    with _lock:
        _trace = _trace or _Trace(path)
        return _TracedKernel(_trace, built, name, variant)


def write() -> None:
    with _lock:
        if _trace:
            _trace.write()
