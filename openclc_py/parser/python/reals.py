"""Bounds on real numbers, so that an index which is rounded from one can be proved.

They are finite and rule out NaN, or else they are `ANY`. Each result is widened by what any device
may lose in working it out, so they hold in every rounding mode, fused or not.
"""

import math
import operator
from collections.abc import Callable
from itertools import product

from openclc_py.parser.python import code
from openclc_py.parser.python.intervals import Interval

Bounds = tuple[float, float]
ANY: Bounds = -math.inf, math.inf
RULES: dict[str, Callable[..., float]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    code.NEGATE: operator.neg, code.CAST: float, "fabs": abs, "floor": math.floor,
    "ceil": math.ceil, "trunc": math.trunc, "rint": round,
}  # fmt: skip
"""Each has its extremes at the ends of its operands, unless the last of those passes zero."""
_ERRORS = {32: 2.0**-21, 64: 2.0**-50}
"""Four units in the last place. A division may be off by two and a half."""
_TINY, _HUGE = 2.0**-100, 2.0**100
"""Between these, nothing is flushed to zero or overflows."""


def result(name: str, bits: int, *operands: Bounds) -> Bounds:
    if ANY in operands:
        return ANY
    has_zero = operands[-1][0] <= 0 <= operands[-1][1]
    if name == "/" and has_zero:
        return ANY
    values = [RULES[name](*corner) for corner in product(*operands)]
    return widened(0 if name == "fabs" and has_zero else min(values), max(values), bits)


def widened(low: float, high: float, bits: int) -> Bounds:
    if not -_HUGE < low <= high < _HUGE:
        return ANY
    return -_above(-low, _ERRORS[bits]), _above(high, _ERRORS[bits])


def truncated(a: Bounds, limits: Interval) -> Interval:
    """As an integer, which saturates."""
    low, high = (int(min(max(each, limits[0]), limits[1])) for each in a)
    return low, high


def _above(value: float, error: float) -> float:
    if abs(value) < _TINY:
        return _TINY * (value > 0)
    return value + abs(value) * error
