"""A CUDA file's `__constant__` and `__device__` variables."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openclc_py.runtime import transfers
from openclc_py.runtime.arrays import Array, allocate
from openclc_py.runtime.devices import Device
from openclc_py.runtime.discovery import device
from openclc_py.runtime.dtypes import DType
from openclc_py.runtime.table import Storage


class Variable:
    """Each device has its own, and `get` and `set` are of the current device's."""

    def __init__(
        self, find: Callable[[str, Device], Array], storage: str, dtype: DType, offset: int
    ) -> None:
        self._storage_on = partial(find, storage)
        self._dtype = dtype
        self._offset = offset

    def on(self, wish: Device | int | str | None = None) -> Array:
        """The variable as an array, on the current device or the given one."""
        memory = self._storage_on(device(wish))._memory
        return Array(memory, self._offset, self._dtype.shape, self._dtype.base)

    def get(self) -> NDArray[Any]:
        return self.on().get()

    def set(self, values: ArrayLike | Array) -> None:
        self.on().set(values)


def make_storage(storage: Storage, on: Device) -> Array:
    """At once, even while a graph is being recorded."""
    made = allocate((storage.size,), np.dtype(np.uint8), on)
    memory, stream = made._memory, on.default_stream
    stream.submit((memory,), on.driver_api.fill, memory.handle, 0, storage.size, b"\0")
    transfers.upload(stream, memory, 0, np.frombuffer(storage.initial, np.uint8))
    return made
