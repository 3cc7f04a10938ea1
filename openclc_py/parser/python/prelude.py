"""Functions of Python's that are compiled from Python. An error in one shows at its call."""

import cmath
import math
from typing import Any

import numpy as np


def complex_add(a: Any, b: Any) -> Any:
    return a.real + b.real, a.imag + b.imag


def complex_subtract(a: Any, b: Any) -> Any:
    return a.real - b.real, a.imag - b.imag


def complex_multiply(a: Any, b: Any) -> Any:
    return a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real


def complex_divide(a: Any, b: Any) -> Any:
    """Smith's method, in which no square overflows."""
    if b == 0:
        return a.real / abs(b.real), a.imag / abs(b.real)
    if abs(b.real) >= abs(b.imag):
        ratio = b.imag / b.real
        scale = b.real + b.imag * ratio
        return (a.real + a.imag * ratio) / scale, (a.imag - a.real * ratio) / scale
    ratio = b.real / b.imag
    scale = b.real * ratio + b.imag
    return (a.real * ratio + a.imag) / scale, (a.imag * ratio - a.real) / scale


def complex_power(a: Any, b: Any) -> Any:
    if a == 0:
        return a.real + (b == 0), a.imag
    result = complex_exp(b * complex_log(a))
    return result.real, result.imag


def complex_whole_power(a: Any, n: Any) -> Any:
    result, factor, rest = a * 0 + 1, a, abs(int(n))
    while rest:
        if rest & 1:
            result *= factor
        factor *= factor
        rest >>= 1
    result = result if n >= 0 else 1 / result
    return result.real, result.imag


def rect(r: Any, phi: Any) -> Any:
    return r * math.cos(phi) + 1j * (r * math.sin(phi))


def phase(z: Any) -> Any:
    return math.atan2(z.imag, z.real)


def polar(z: Any) -> Any:
    return abs(z), phase(z)


def complex_exp(z: Any) -> Any:
    z = complex(z)
    return rect(np.exp(z.real), z.imag) if z.imag else complex(np.exp(z.real), z.imag)


def complex_log(z: Any) -> Any:
    return np.log(abs(complex(z))) + 1j * phase(z)


def complex_sqrt(z: Any) -> Any:
    z = complex(z)
    large = np.sqrt(abs(z.real) / 2 + abs(z) / 2)
    small = abs(z.imag) / (2 * large) if large else large
    real, imag = (large, small) if z.real >= 0 else (small, large)
    return real + 1j * math.copysign(imag, z.imag)


def complex_sin(z: Any) -> Any:
    z = complex(z)
    return np.sin(z.real) * np.cosh(z.imag) + 1j * (np.cos(z.real) * np.sinh(z.imag))


def complex_cos(z: Any) -> Any:
    z = complex(z)
    return np.cos(z.real) * np.cosh(z.imag) - 1j * (np.sin(z.real) * np.sinh(z.imag))


def conjugate(z: Any) -> Any:
    return z.conjugate()


def quotient_and_remainder(a: Any, b: Any) -> Any:
    return a // b, a % b


def total(items: Any, start: Any = 0) -> Any:
    for item in items:
        start += item
    return start


def logarithm(x: Any, base: Any) -> Any:
    return math.log(x) / math.log(base)


def degrees(x: Any) -> Any:
    return x * (180 / math.pi)


def radians(x: Any) -> Any:
    return x * (math.pi / 180)


def gcd(a: Any, b: Any) -> Any:
    a, b = abs(int(a)), abs(int(b))
    while b:
        a, b = b, a % b
    return a


def is_close(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    tolerance = max(rel_tol * max(abs(a), abs(b)), abs_tol)
    return bool(a == b or (math.isfinite(a - b) and abs(a - b) <= tolerance))


def fraction_and_whole(x: Any) -> Any:
    whole = np.trunc(math.fabs(x))
    return math.copysign(0.0 if math.isinf(x) else math.fabs(x) - whole, x), math.copysign(whole, x)


def sign(x: Any) -> Any:
    return x**0 if x > 0 else -(x**0) if x < 0 else x


def minimum(a: Any, b: Any) -> Any:
    return a if a != a else min(b, a)


def maximum(a: Any, b: Any) -> Any:
    return a if a != a else max(b, a)


def clip(x: Any, low: Any, high: Any) -> Any:
    return minimum(maximum(x, low), high)


COMPLEX_OPERATORS: dict[str, Any] = {
    "+": complex_add, "-": complex_subtract, "*": complex_multiply, "/": complex_divide,
    "**": complex_power,
}  # fmt: skip
"""Each takes two numbers of one type, and gives the two parts of the result."""
OF_COMPLEX = {
    "exp": complex_exp, "log": complex_log, "sqrt": complex_sqrt, "sin": complex_sin,
    "cos": complex_cos,
}  # fmt: skip
STAND_INS: dict[Any, Any] = {
    divmod: quotient_and_remainder, sum: total, math.degrees: degrees, math.radians: radians,
    math.gcd: gcd, math.isclose: is_close, np.minimum: minimum, np.maximum: maximum, np.clip: clip,
    np.conjugate: conjugate, np.angle: phase, cmath.phase: phase, cmath.polar: polar,
    math.modf: fraction_and_whole, np.sign: sign, cmath.rect: rect,
    **{getattr(cmath, name): each for name, each in OF_COMPLEX.items()},
}  # fmt: skip
