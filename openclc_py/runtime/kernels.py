"""Kernels as Python objects.

`kernel[grid, block](...)`, `kernel.over(n)(...)` and `clcall(kernel, ...)` differ only in how they
spell a `Config`. All go through the kernel's `Launcher`.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import (
    TYPE_CHECKING,
    Any,
    NoReturn,
    Protocol,
    SupportsIndex,
)

from openclc_py.runtime import table
from openclc_py.runtime.devices import Device
from openclc_py.runtime.discovery import device
from openclc_py.runtime.properties import KernelLimits
from openclc_py.runtime.shapes import Config
from openclc_py.runtime.streams import Stream

type Size = SupportsIndex | Sequence[SupportsIndex]
_MOST_REMEMBERED_CONFIGS = 1024
first_use = threading.RLock()


class Binder(Protocol):
    """A `Launcher`, or what picks one by the types of the arguments."""

    kernel: table.Kernel

    def bind(self, config: Config) -> Callable[..., None]: ...
    def limits(self, device: Device) -> KernelLimits: ...


class Kernel[**P]:
    """A compiled kernel. Launches return at once, unless they must wait to use a NumPy array."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._launcher: Binder | None = None
        self._with_block: dict[Any, Any] = {}
        self._without_block: dict[Any, Any] = {}

    def __repr__(self) -> str:
        return f"<Kernel {self.name}>"

    def __getitem__(
        self,
        config: tuple[Size, Size]
        | tuple[Size, Size, SupportsIndex]
        | tuple[Size, Size, SupportsIndex, Stream | None],
    ) -> Callable[P, None]:
        """`kernel[grid, block]`, then optionally local bytes and a stream, as in CUDA."""
        try:
            return self._with_block[config]  # type: ignore[no-any-return]
        except (KeyError, TypeError):
            pass
        if not isinstance(config, tuple) or not 2 <= len(config) <= 4 or config[1] is None:
            raise TypeError(
                f"launch as {self.name}[grid, block](...), or as {self.name}.over(n)(...)"
            )
        return self._bind(self._with_block, config, *config)

    def over(self, *size: Size) -> Callable[P, None]:
        """Run exactly this many work-items, in up to three dimensions, with any block."""
        try:
            return self._without_block[size]  # type: ignore[no-any-return]
        except (KeyError, TypeError):
            pass
        return self._bind(self._without_block, size, size[0] if len(size) == 1 else size)

    if not TYPE_CHECKING:

        def __call__(self, *arguments: object, **keywords: object) -> NoReturn:
            ways = f"{self.name}[grid, block](...), or as {self.name}.over(n)(...)"
            raise TypeError(f"{self.name} is a kernel: launch it as {ways}")

    def limits(self, on: Device | int | str | None = None) -> KernelLimits:
        """Those of the kernel as written, on the current device or the given one."""
        return self._start().limits(device(on))

    def _make_launcher(self) -> Binder:
        raise NotImplementedError

    def _start(self) -> Binder:
        with first_use:
            self._launcher = self._launcher or self._make_launcher()
        return self._launcher

    def _bind(self, remembered: dict[Any, Any], key: Any, *settings: Any) -> Callable[P, None]:
        launcher = self._launcher or self._start()
        bound = launcher.bind(Config(launcher.kernel, *settings))
        if len(remembered) >= _MOST_REMEMBERED_CONFIGS:
            remembered.clear()
        # A list or an array is no key, and is read anew at each launch.
        with suppress(TypeError):
            remembered[key] = bound
        return bound
