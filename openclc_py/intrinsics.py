"""What an `@oc.kernel` function can call. The compiler knows these, and Python cannot run them."""

from typing import Any, NoReturn

from numpy.typing import DTypeLike

Index = int | tuple[int, ...]


def _outside_a_kernel() -> NoReturn:
    raise RuntimeError("only an @oc.kernel function, or a helper that it calls, can use this")


def global_id(axis: int) -> int:
    """This work-item's place in the whole launch."""
    _outside_a_kernel()


def global_size(axis: int) -> int:
    _outside_a_kernel()


def local_id(axis: int) -> int:
    """This work-item's place in its block."""
    _outside_a_kernel()


def local_size(axis: int) -> int:
    _outside_a_kernel()


def group_id(axis: int) -> int:
    """Its block's place in the grid."""
    _outside_a_kernel()


def num_groups(axis: int) -> int:
    _outside_a_kernel()


def barrier() -> None:
    """Waits for the whole block, whose writes are then visible."""
    _outside_a_kernel()


def fence() -> None:
    """Others see this work-item's earlier writes before its later ones."""
    _outside_a_kernel()


def local_array(shape: Index, dtype: DTypeLike) -> Any:
    """An array that the block shares, with any values. Its shape must be constant."""
    _outside_a_kernel()


def private_array(shape: Index, dtype: DTypeLike) -> Any:
    """An array of this work-item's own, with any values. Its shape must be constant."""
    _outside_a_kernel()


def fma(a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""
    _outside_a_kernel()


def atomic_add(array: Any, index: Index, value: Any) -> Any:
    """`array[index] += value` in one step. Like every atomic, it gives the old value."""
    _outside_a_kernel()


def atomic_sub(array: Any, index: Index, value: Any) -> Any:
    _outside_a_kernel()


def atomic_min(array: Any, index: Index, value: Any) -> Any:
    _outside_a_kernel()


def atomic_max(array: Any, index: Index, value: Any) -> Any:
    _outside_a_kernel()


def atomic_and(array: Any, index: Index, value: Any) -> Any:
    _outside_a_kernel()


def atomic_or(array: Any, index: Index, value: Any) -> Any:
    _outside_a_kernel()


def atomic_xor(array: Any, index: Index, value: Any) -> Any:
    _outside_a_kernel()


def atomic_exchange(array: Any, index: Index, value: Any) -> Any:
    _outside_a_kernel()


def atomic_compare_exchange(array: Any, index: Index, expected: Any, value: Any) -> Any:
    """Stores `value` if the element is `expected`."""
    _outside_a_kernel()
