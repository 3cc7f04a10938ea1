"""The types of numbers. NumPy itself is asked what an operation makes of them."""

import warnings
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from openclc_py.runtime.dtypes import DType

_PYTHONS = {"b": bool, "i": int, "f": float, "c": complex}


class Scalar(NamedTuple):
    dtype: DType
    is_weak: bool = False
    """Whether it is Python's own, which takes on the type of a NumPy number that it meets."""

    def __str__(self) -> str:
        return _PYTHONS[self.kind].__name__ if self.is_weak else self.dtype.name

    @property
    def kind(self) -> str:
        return self.dtype.kind

    @property
    def is_integer(self) -> bool:
        return self.kind in "iu"

    @property
    def bits(self) -> int:
        return 8 * self.dtype.itemsize

    @property
    def limits(self) -> tuple[int, int]:
        """Of an integer or a bool."""
        if self.kind == "i":
            return -(1 << self.bits - 1), (1 << self.bits - 1) - 1
        return 0, 1 if self.kind == "b" else (1 << self.bits) - 1

    @property
    def part(self) -> "Scalar":
        """Of a complex number."""
        return Scalar(np.dtype(f"f{self.dtype.itemsize // 2}"), self.is_weak)

    @property
    def paired(self) -> "Scalar":
        return Scalar(np.dtype(f"c{self.dtype.itemsize * 2}"), self.is_weak)

    def holds(self, other: "Scalar") -> bool:
        return self.limits[0] <= other.limits[0] and other.limits[1] <= self.limits[1]

    def make(self, number: Any) -> Any:
        return _PYTHONS[self.kind](number) if self.is_weak else self.dtype.type(number)


BOOL, INT, FLOAT, COMPLEX = (Scalar(np.dtype(each), True) for each in _PYTHONS.values())
UINT64, FLOAT32 = Scalar(np.dtype(np.uint64)), Scalar(np.dtype(np.float32))
WEAK: dict[object, Scalar] = {bool: BOOL, int: INT, float: FLOAT, complex: COMPLEX}


def is_supported(dtype: DType) -> bool:
    return dtype.char in "?bBhHiIlLqQfdFD"


def type_of_number(value: object) -> Scalar | None:
    if isinstance(value, np.generic):
        return Scalar(value.dtype) if is_supported(value.dtype) else None
    return next((WEAK[each] for each in type(value).__mro__ if each in WEAK), None)


@cache
def result_of(operation: Callable[..., Any], *operands: Scalar) -> Scalar | None:
    """Nothing, if Python or NumPy would raise a `TypeError`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            result = operation(*(each.make(1) for each in operands))
    except TypeError:
        return None
    # NumPy's functions of 8-bit integers give float16.
    return FLOAT32 if isinstance(result, np.float16) else type_of_number(result)


def common_type(types: Iterable[Scalar], numbers: Iterable[int]) -> Scalar | None:
    """For a variable that may hold values of these types, or these integers of Python's."""
    listed, known = [*dict.fromkeys(types)], [*numbers]
    if len(everything := {*listed, *[INT] * bool(known)}) == 1:
        return everything.pop()
    if all(each.kind == "b" for each in everything):
        return BOOL
    samples = [each.make(1) for each in everything]
    result = Scalar(np.result_type(*samples), all(each.is_weak for each in everything))
    if any(each.kind in "fc" for each in listed):
        return result
    if not result.is_integer:
        return None
    low, high = result.limits
    if all(map(result.holds, listed)) and all(low <= number <= high for number in known):
        return result
    return INT if all(map(INT.holds, listed)) else None
