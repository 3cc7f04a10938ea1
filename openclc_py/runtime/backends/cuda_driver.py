"""Calls CUDA's driver through cuda-bindings, and owns its handles."""

from collections.abc import Callable
from typing import Any

from cuda.bindings import driver as cu

from openclc_py.errors import DeviceError
from openclc_py.runtime.lifetime import hide_from_collector

__all__ = ["cu"]


def status_name(status: Any) -> str:
    return str(status.name).removeprefix("CUDA_ERROR_")


def checked(status: Any, *results: Any) -> Any:
    if status:
        raise DeviceError(f"the CUDA driver reports {status_name(status)}")
    return results[0] if len(results) == 1 else results


class Context:
    """A device's primary context, which PyTorch and CuPy use too."""

    def __init__(self, device: int) -> None:
        self.handle = checked(*cu.cuDevicePrimaryCtxRetain(device))
        self._address = int(self.handle)

    def attempt(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Calls in this context, and leaves another library's current one as it is."""
        current = int(cu.cuCtxGetCurrent()[1] or 0)
        if current == self._address:
            return function(*arguments)
        cu.cuCtxSetCurrent(self.handle)
        try:
            return function(*arguments)
        finally:
            if current:
                cu.cuCtxSetCurrent(current)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return checked(*self.attempt(function, *arguments))


class Owned:
    """A handle that is given back when this is dropped."""

    __slots__ = ("__weakref__", "context", "handle", "int_ptr", "release")

    def __init__(self, context: Context, handle: Any, release: Callable[[Any], Any] | None) -> None:
        self.context = context
        self.handle = handle
        self.int_ptr = int(handle)
        self.release = release
        hide_from_collector(self)

    def __del__(self) -> None:
        # At exit, this module may have been emptied already.
        if self.release and cu:
            self.context.attempt(self.release, self.handle)


class Queue(Owned):
    __slots__ = ("owner",)
    owner: object
    """Of another library's stream, which it keeps alive."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Queue) and other.int_ptr == self.int_ptr

    def __hash__(self) -> int:
        return self.int_ptr


class Event(Owned):
    __slots__ = ()

    def wait(self) -> None:
        checked(*cu.cuEventSynchronize(self.handle))
