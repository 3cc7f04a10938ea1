"""Kernels as Python objects, and what a generated module needs to declare them.

`kernel[grid, block](...)`, `kernel.over(n)(...)` and `clcall(kernel, ...)` differ only in how they
spell a `Config`. All go through the kernel's `Launcher`.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, update_wrapper
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    NoReturn,
    ParamSpec,
    Protocol,
    SupportsIndex,
    TypeAlias,
)

import numpy as np
from numpy.typing import NDArray

from openclc_py.errors import Error, LaunchError
from openclc_py.runtime import dtypes, table
from openclc_py.runtime.arrays import Array
from openclc_py.runtime.devices import Device, device
from openclc_py.runtime.dtypes import DType
from openclc_py.runtime.helpers import Helper
from openclc_py.runtime.images import Image, Sampler
from openclc_py.runtime.properties import KernelLimits
from openclc_py.runtime.shapes import Config, extent_of, spelled
from openclc_py.runtime.streams import Stream
from openclc_py.runtime.values import Local
from openclc_py.runtime.variables import Variable

if TYPE_CHECKING:
    import pyopencl.array

    from openclc_py.runtime.launcher import Launcher, Programs

__all__ = [
    "DType",
    "Image",
    "Integer",
    "Kernel",
    "Local",
    "Module",
    "Pointer",
    "Real",
    "Record",
    "Sampler",
    "Variable",
    "Vector",
    "clcall",
    "namespace",
    "table",
]


class _HasDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


# What a stub's parameters take.
Pointer: TypeAlias = "Array | NDArray[Any] | pyopencl.array.Array | _HasDLPack | None"
Integer: TypeAlias = SupportsIndex
Real: TypeAlias = float | np.floating[Any] | np.integer[Any]
Vector: TypeAlias = Sequence[Real] | NDArray[Any] | np.void
Record: TypeAlias = object
Size: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

namespace = globals
"""For generated code, where a kernel may be named `globals`."""

P = ParamSpec("P")
_MOST_REMEMBERED_CONFIGS = 1024
_first_use = threading.RLock()


class Binder(Protocol):
    """A `Launcher`, or what picks one by the types of the arguments."""

    kernel: table.Kernel

    def bind(self, config: Config) -> Callable[..., None]: ...
    def limits(self, device: Device) -> KernelLimits: ...


class Kernel(Generic[P]):
    """A compiled kernel. Launches return at once, unless they must wait to use a NumPy array."""

    def __init__(self, name: str, make_launcher: Callable[[], Binder]) -> None:
        self.name = name
        self._make_launcher = make_launcher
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
            raise TypeError(f"{self.name} is a kernel: launch it as {self.name}[grid, block](...)")

    def limits(self, on: Device | int | str | None = None) -> KernelLimits:
        """Those of the kernel as written, on the current device or the given one."""
        return self._start().limits(device(on))

    def _start(self) -> Binder:
        with _first_use:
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


def clcall(
    kernel: Kernel[...],
    *arguments: object,
    global_size: Size | None = None,
    local_size: Size | None = None,
    grid: Size | None = None,
    block: Size | None = None,
    global_offset: Size | None = None,
    local_bytes: int = 0,
    stream: Stream | None = None,
) -> None:
    """Launch in OpenCL's terms (`global_size`, `local_size`) or in CUDA's (`grid`, `block`)."""
    key = global_size, local_size, grid, block, global_offset, local_bytes, stream
    try:
        bound = kernel._with_block[key]
    except (KeyError, TypeError, AttributeError):
        bound = None
    if bound is None:
        if not isinstance(kernel, Kernel):
            raise TypeError(f"clcall takes a kernel first, not {type(kernel).__name__}")
        if (global_size is None) == (grid is None) or (
            block is not None and local_size is not None
        ):
            raise TypeError(
                "clcall takes either global_size or grid, and either local_size or block"
            )
        block = local_size if block is None else block
        if block is None and grid is not None:
            raise TypeError("clcall needs a block with a grid")
        if grid is None:
            grid = global_size if block is None else _blocks_in(kernel, global_size, block)
        bound = kernel._bind(
            kernel._with_block, key, grid, block, local_bytes, stream, global_offset
        )
    bound(*arguments)


def _blocks_in(kernel: Kernel[...], global_size: Any, block: Any) -> tuple[int, ...]:
    described = kernel._start().kernel
    size, sides = (
        extent_of(described, "global size", global_size),
        extent_of(described, "block", block),
    )
    count = max(len(size), len(sides))
    pairs = list(zip((*size, 1, 1)[:count], (*sides, 1, 1), strict=False))
    if all(size) and any(not side or length % side for length, side in pairs):
        problem = f"the global size {spelled(size)} is not a multiple of the block {spelled(sides)}"
        raise LaunchError(f"kernel {kernel.name}: {problem}")
    return tuple(length // (side or 1) for length, side in pairs)


class Module:
    """A generated module's types and kernel table. The table is read at the first launch."""

    def __init__(
        self, format: int, read_table: Callable[[], table.Table], *structs: table.Struct
    ) -> None:
        if format > table.FORMAT:
            raise Error(f"this module has format {format}, which needs a newer openclc-py")
        self._read_table = read_table
        self._structs = {struct.name: struct for struct in structs}
        self._kernels: dict[str, table.Kernel] = {}
        self._programs: Programs | None = None

    def dtype(self, struct: str) -> DType:
        return dtypes.dtype_of(struct, self._structs)

    def kernel(self, name: str) -> Callable[[Callable[P, None]], Kernel[P]]:
        """Decorates a stub, which gives the kernel its signature and its documentation."""

        def declare(stub: Callable[P, None]) -> Kernel[P]:
            made: Any = Kernel(name, partial(self.make_launcher, name))
            update_wrapper(made, stub)
            return made  # type: ignore[no-any-return]

        return declare

    def helper(self, *described: Any) -> Helper:
        return Helper(table.Helper(*described), self._structs)

    def variable(self, storage: str, name: str) -> Variable:
        fields: Any = self.dtype(storage).fields
        return Variable(lambda on: self._read().storage(storage, on), *fields[name])

    def make_launcher(self, name: str) -> "Launcher":
        from openclc_py.runtime.launcher import Launcher

        programs = self._read()
        return Launcher(self._kernels[name], self._structs, programs)

    def _read(self) -> "Programs":
        from openclc_py.runtime.launcher import Programs

        with _first_use:
            if self._programs is None:
                whole = self._read_table()
                self._kernels = {kernel.name: kernel for kernel in whole.kernels}
                self._programs = Programs(whole)
        return self._programs
