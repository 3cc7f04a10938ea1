"""Device memory: who used it last, and the pool that it returns to."""

import gc
import threading
from collections import defaultdict
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from openclc_py.errors import DeviceError
from openclc_py.runtime import lifetime

if TYPE_CHECKING:
    from openclc_py.runtime.devices import Device
    from openclc_py.runtime.streams import Stream

ALIGNMENT = 128
"""That of the widest type, `long16`."""
_SMALLEST = 512
_MOST_SPARE = 4 << 30
_Spare = tuple[Any, int, "Stream | None"]


def aligned_bytes(size: int) -> NDArray[np.uint8]:
    """Of the host's memory, for a CPU's kernels to use in place."""
    raw = np.empty(size + ALIGNMENT, np.uint8)
    return raw[-raw.ctypes.data % ALIGNMENT :][:size]


class OutOfMemory(DeviceError, MemoryError):
    pass


class _Addresses:
    """Numbers every byte of device memory, above the host's, so that overlap is two comparisons."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.next = 1 << 57

    def reserve(self, size: int) -> int:
        with self.lock:
            self.next += size
            return self.next - size


reserve_addresses = _Addresses().reserve


class Allocation:
    __slots__ = (
        "__weakref__",
        "address",
        "device",
        "handle",
        "homes",
        "is_mailbox",
        "pooled_size",
        "raw",
        "stream",
    )

    def __init__(self, device: "Device", handle: Any, address: int, pooled_size: int = 0) -> None:
        self.device = device
        self.handle = handle
        self.raw = handle.int_ptr.to_bytes(8, "little") if handle else bytes(8)
        """What a kernel gets."""
        self.address = address
        self.pooled_size = pooled_size
        self.stream: Stream | None = None
        """The one that used it last, unless another library may have since, on another."""
        self.homes: tuple[Stream, ...] = ()
        """Where another library also uses it, unseen."""
        self.is_mailbox = False
        if not pooled_size:
            lifetime.driver_objects.add(self)

    @property
    def last_users(self) -> "tuple[Stream | None, ...]":
        """The streams whose work the next use must follow."""
        return self.homes or (self.stream,)

    def __del__(self) -> None:
        if self.pooled_size:
            self.device.pool.take_back(self)


class Pool:
    """Keeps dropped memory for reuse, with its last stream, which the next user waits for.

    `take_back` runs at any moment, from the garbage collector, so nothing here takes a lock.
    """

    def __init__(self, device: "Device") -> None:
        self.device = device
        self.spare: dict[int, list[_Spare]] = defaultdict(list)
        self.counts: dict[int, list[None]] = defaultdict(list)
        """An item for each buffer of a size, in use or spare."""

    def allocate(self, size: int) -> Allocation:
        step = max(_SMALLEST, 1 << max(size.bit_length() - 4, 0))
        rounded = max(-(-size // step) * step, _SMALLEST)
        if rounded > self.device.max_allocation:
            rounded = size
        try:
            handle, address, last_stream = self.spare[rounded].pop()
        except IndexError:
            return self._allocate_new(rounded)
        memory = Allocation(self.device, handle, address, rounded)
        memory.stream = last_stream
        return memory

    def take_back(self, memory: Allocation) -> None:
        if memory.homes:
            # The other library may still hold the buffer.
            self.counts[memory.pooled_size].pop()
        else:
            spare = memory.handle, memory.address, memory.stream
            self.spare[memory.pooled_size].append(spare)

    def release_spare(self) -> None:
        for size, spare in [*self.spare.items()]:
            with suppress(IndexError):
                while spare.pop():
                    self.counts[size].pop()

    def _bytes_in(self, lists: "dict[int, list[Any]]") -> int:
        return sum(size * len(items) for size, items in [*lists.items()])

    def _allocate_new(self, size: int) -> Allocation:
        device = self.device
        if self._bytes_in(self.spare) > min(device.memory // 8, _MOST_SPARE):
            self.release_spare()
        found = self._try_buffer(size)
        if found is None and size <= device.memory:
            gc.collect()
            self.release_spare()
            device.synchronize()
            found = self._try_buffer(size)
        if found is None:
            raise OutOfMemory(
                f"out of memory: cannot allocate {size} bytes on {device.name}, which has"
                f" {device.memory}, of which this program holds {self._bytes_in(self.counts)},"
                f" and promises {device.max_allocation} in one allocation"
            )
        self.counts[size].append(None)
        return Allocation(device, *found, size)

    def _try_buffer(self, size: int) -> tuple[Any, int] | None:
        device = self.device
        if size > device.memory - self._bytes_in(self.counts):
            return None
        try:
            with device.lock:
                return device.driver_api.allocate(size)
        except device.driver_api.DriverError:
            return None
