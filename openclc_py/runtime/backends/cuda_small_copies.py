"""Small copies through one pinned block, which is quicker than the driver's own way round."""

import threading
from typing import Any

from openclc_py.runtime.backends.cuda_driver import Context, Queue, checked, cu
from openclc_py.runtime.backends.interface import Bytes

SMALL_BYTES = 256 << 10
PINNED_BYTES = 4 * SMALL_BYTES
_WORTH_PINNING = 4 << 10
"""Less travels within the driver's command."""
_download, _wait = cu.cuMemcpyDtoHAsync, cu.cuStreamSynchronize


class SmallCopies:
    """The block's first part serves downloads, and the rest the default stream's uploads."""

    def __init__(self, context: Context, pinned: Bytes) -> None:
        self.context = context
        self.address = pinned.ctypes.data
        self.block = pinned.data
        self.is_reading = threading.Lock()
        self.used = 0
        """By uploads since that stream was last idle. The device's lock guards it."""

    def aside(self, host: Any) -> bytes | int:
        """A copy, or the address of one."""
        start, size = SMALL_BYTES + self.used, host.nbytes
        if size < _WORTH_PINNING or start + size > PINNED_BYTES or host.dtype.kind in "VMm":
            return host.tobytes()  # type: ignore[no-any-return]
        self.block[start : start + size] = host.data.cast("B")
        self.used += -(-size // 256) * 256
        return self.address + start

    def read(self, queue: Queue, buffer: Any, offset: int, host: memoryview) -> bool:
        """False if another thread has the block."""
        if not self.is_reading.acquire(blocking=False):
            return False
        try:
            checked(self.context.attempt(self._fetch, buffer.int_ptr + offset, host.nbytes, queue))
            host.cast("B")[:] = self.block[: host.nbytes]
        finally:
            self.is_reading.release()
        return True

    def _fetch(self, source: int, size: int, queue: Queue) -> Any:
        return _download(self.address, source, size, queue.handle)[0] or _wait(queue.handle)[0]
