"""`clcall`, and all that a generated module uses of the runtime."""

from collections.abc import Sequence
from typing import (
    TYPE_CHECKING,
    Any,
    Protocol,
    SupportsIndex,
)

import numpy as np
from numpy.typing import NDArray

from openclc_py.errors import LaunchError
from openclc_py.runtime import table
from openclc_py.runtime.arrays import Array
from openclc_py.runtime.dtypes import DType
from openclc_py.runtime.images import Image, Sampler
from openclc_py.runtime.kernels import Kernel, Size
from openclc_py.runtime.modules import Module, pickle_by_value
from openclc_py.runtime.shapes import extent_of, spelled
from openclc_py.runtime.streams import Stream
from openclc_py.runtime.values import Local
from openclc_py.runtime.variables import Variable

if TYPE_CHECKING:
    import pyopencl.array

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
    "pickle_by_value",
    "table",
]


class _HasDLPack(Protocol):
    def __dlpack_device__(self) -> Any: ...


# What a stub's parameters take.
type Pointer = Array | NDArray[Any] | pyopencl.array.Array | _HasDLPack | None
type Integer = SupportsIndex
type Real = float | np.floating[Any] | np.integer[Any]
type Vector = Sequence[Real] | NDArray[Any] | np.void
type Record = object

namespace = globals
"""For generated code, where a kernel may be named `globals`."""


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
