"""Copies between NumPy's memory and a device's.

A GPU copies ordinary host memory through one small pinned buffer, with one thread. Large copies
here go through several, each filled by a thread while the device empties another.
"""

import os
import threading
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from openclc_py.runtime import profile
from openclc_py.runtime.memory import Allocation
from openclc_py.runtime.streams import Stream

if TYPE_CHECKING:
    from openclc_py.runtime.devices import Device

_PIECE = 4 << 20
_STAGED_FROM = 32 << 20
"""Less may fit the processor's cache, from which the driver's one thread is faster."""
SENT_UP_TO = 64 << 10
"""So small an upload is copied aside and left to the stream, so that the host need not wait."""
_MOST_THREADS = 12


def upload(stream: Stream, memory: Allocation, offset: int, host: NDArray[Any]) -> None:
    """`host` is contiguous, and free to change once this returns."""
    if 0 < host.nbytes <= SENT_UP_TO:
        stream.send(memory, offset, host)
    else:
        _transfer(stream, memory, offset, host, is_upload=True)


def download(stream: Stream, memory: Allocation, offset: int, host: NDArray[Any]) -> None:
    _transfer(stream, memory, offset, host, is_upload=False)


def _as_bytes(host: NDArray[Any]) -> NDArray[np.uint8]:
    """An `np.matrix` would keep its two dimensions."""
    return np.asarray(host).reshape(-1).view(np.uint8)


def _transfer(
    stream: Stream, memory: Allocation, offset: int, host: NDArray[Any], is_upload: bool
) -> None:
    device, size = memory.device, host.nbytes
    if size >= _STAGED_FROM and device.has_own_memory and device.kind != "cpu":
        made = device.made_for(_Staging)
        staging = made.get(_Staging) or made.setdefault(_Staging, _Staging(device))
        command: Any = partial(staging.copy, is_upload=is_upload)
        host = _as_bytes(host)
    elif size:
        command = device.driver_api.write if is_upload else device.driver_api.read
        # A struct's dtype, with its padding or its unions, cannot always be exported as a buffer.
        host = _as_bytes(host) if host.dtype.kind in "VMm" else host
    else:
        return
    if profile.HAS_COPIES:
        command = profile.traced_copy(command, device, "to" if is_upload else "from", size)
    stream.transfer(memory, command, memory.handle, offset, host)


class _Lane:
    """One thread's queue, and the two pinned buffers that it takes turns with."""

    def __init__(self, device: "Device") -> None:
        self.api = device.driver_api
        self.queue = self.api.new_queue()
        pinned = self.api.pinned(self.queue, 2 * _PIECE)
        self.buffers = [pinned[:_PIECE], pinned[_PIECE:]]

    def upload(self, handle: Any, offset: int, host: NDArray[np.uint8], starts: Any) -> None:
        events: list[Any] = []
        for turn, start in enumerate(starts):
            piece = host[start : start + _PIECE]
            buffer = self.buffers[turn % 2][: len(piece)]
            if len(events) == 2:
                events.pop(0).wait()
            buffer[:] = piece
            events.append(self.api.write(self.queue, handle, offset + start, buffer, False))
            self.api.flush(self.queue)
        for event in events:
            event.wait()

    def download(self, handle: Any, offset: int, host: NDArray[np.uint8], starts: Any) -> None:
        arriving: list[tuple[Any, NDArray[np.uint8], NDArray[np.uint8]]] = []

        def deliver() -> None:
            event, buffer, piece = arriving.pop(0)
            event.wait()
            piece[:] = buffer

        for turn, start in enumerate(starts):
            piece = host[start : start + _PIECE]
            buffer = self.buffers[turn % 2][: len(piece)]
            arriving.append(
                (self.api.read(self.queue, handle, offset + start, buffer, False), buffer, piece)
            )
            self.api.flush(self.queue)
            if len(arriving) == 2:
                deliver()
        while arriving:
            deliver()


class _Staging:
    def __init__(self, device: "Device") -> None:
        self.lanes = [_Lane(device) for _ in range(min(_MOST_THREADS, os.cpu_count() or 1))]
        self.lock = threading.Lock()

    @cached_property
    def threads(self) -> Any:
        from concurrent.futures import ThreadPoolExecutor

        return ThreadPoolExecutor(len(self.lanes), "openclc-copy")

    def copy(
        self, queue: Any, handle: Any, offset: int, host: NDArray[np.uint8], is_upload: bool
    ) -> None:
        starts = iter(range(0, len(host), _PIECE))
        work, futures = _Lane.upload if is_upload else _Lane.download, []
        with self.lock:
            try:
                # Once the main thread has ended, Python lets a pool take no more work.
                with suppress(RuntimeError):
                    for lane in self.lanes:
                        futures.append(
                            self.threads.submit(work, lane, handle, offset, host, starts)
                        )
                if not futures:
                    work(self.lanes[0], handle, offset, host, starts)
                for future in futures:
                    future.result()
            finally:
                # After Ctrl-C or a failure, no thread may start another piece.
                for _ in starts:
                    pass
                for future in futures:
                    future.exception()
