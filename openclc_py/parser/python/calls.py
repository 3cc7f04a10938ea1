"""Lowers calls: of Python's built-in functions, of `math` and NumPy, and of the intrinsics."""

import ast
import inspect
import math
import operator
from collections.abc import Callable, Hashable
from functools import partial, reduce
from types import FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

from openclc_py import intrinsics
from openclc_py.parser import vocabulary
from openclc_py.parser.python import code, prelude
from openclc_py.parser.python.c_helpers import call_c_helper
from openclc_py.parser.python.code import Const, Expr, Op
from openclc_py.parser.python.device_calls import DeviceCalls
from openclc_py.parser.python.expressions import Expressions
from openclc_py.parser.python.printing import lower_print
from openclc_py.parser.python.scalars import BOOL, FLOAT, FLOAT32, INT, WEAK, Scalar, is_supported
from openclc_py.parser.python.values import Complex, Group, Known, Number, Value, View, described
from openclc_py.runtime.helpers import Helper

if TYPE_CHECKING:
    from openclc_py.parser.python.lowering import Lowering

_TESTS = ("isnan", "isinf", "isfinite", "signbit")
_ROUNDINGS = ("floor", "ceil", "trunc")
_C_NAMES = {"gamma": "tgamma", "power": "pow"}
_C_NAMES |= {f"arc{name[1:]}": name for name in vocabulary.FLOAT_FUNCTIONS if name[0] == "a"}
_NOT_AS_IN_C = ("round", "remainder")
"""NumPy's, that is."""
_CALLABLE = "it can call functions that are written in Python, and those of math"
_ALLOCATORS = (np.empty, np.zeros, np.ones, np.full, np.array, np.empty_like, np.zeros_like, list)


def _c_name(function: Any) -> str:
    name = str(getattr(function, "__name__", ""))
    is_numpys = isinstance(function, np.ufunc) and getattr(np, name, None) is function
    if not ((is_numpys and name not in _NOT_AS_IN_C) or getattr(math, name, None) is function):
        return ""
    name = _C_NAMES.get(name, name)
    return name * (name in (*vocabulary.UNARY_MATHS, *vocabulary.BINARY_MATHS, *_TESTS, "fma"))


class Calls:
    def __init__(self, lowering: "Lowering") -> None:
        self.lowering = lowering
        self.builder, self.arithmetic = lowering.builder, lowering.arithmetic
        self.handlers: dict[Any, Callable[..., Value]] = {
            len: self._length,
            abs: self._absolute,
            np.absolute: self._absolute,
            math.frexp: self._fraction_and_exponent,
            np.finfo: partial(self._described, np.finfo),
            np.iinfo: partial(self._described, np.iinfo),
            min: partial(self._extreme, "min"),
            max: partial(self._extreme, "max"),
            round: self._rounded,
            complex: self._complex,
            math.ldexp: self._scaled,
            intrinsics.fma: self._fused,
            **DeviceCalls(lowering.arrays).handlers(),
        }

    def lowered(self, node: ast.Call, frame: Expressions) -> Value:
        if isinstance(node.func, ast.Attribute) and node.func.attr == "conjugate" and not node.args:
            number = self.arithmetic.number(frame.value(node.func.value))
            if not isinstance(number, Complex):
                return number
            return Complex(
                number.real, self.arithmetic.real(self.arithmetic.unary("-", number.imag))
            )
        callee, name = frame.value(node.func), ast.unparse(node.func)
        if not isinstance(callee, Known) or not callable(callee.object):
            raise self.builder.refuse(f"{described(callee)} cannot be called")
        function = callee.object
        if not isinstance(function, Hashable):
            raise self.builder.refuse(f"a kernel cannot call {name}() here; {_CALLABLE}")
        if function is print:
            return lower_print(node, frame)
        if any(function is each for each in _ALLOCATORS):
            advice = "use oc.private_array or oc.local_array, or pass an array"
            raise self.builder.refuse(f"a kernel cannot allocate with {name}(); {advice}")
        arguments, keywords = self._arguments(node, frame)
        if isinstance(function, np.ufunc) or function is np.clip:
            arguments = self._as_numpys(arguments)
        if function in (pow, np.power) and len(arguments) == 2:
            return frame.binary("**", *arguments)
        if function is math.log and len(arguments) == 2:
            function = prelude.logarithm
        if handler := self._handler(function):
            try:
                inspect.signature(handler).bind(*arguments, **keywords)
            except TypeError as error:
                raise self.builder.refuse(f"in a kernel, {name}(): {error}") from None
            return handler(*arguments, **keywords)
        function = prelude.STAND_INS.get(function, function)
        function = getattr(function, "python_function", function)
        if not isinstance(function, FunctionType) or str(function.__module__).startswith("numpy"):
            advice = _CALLABLE
            if function in (range, enumerate, zip, reversed):
                advice = "it can only be looped over with for"
            raise self.builder.refuse(f"a kernel cannot call {name}() here; {advice}")
        return self.lowering.inline(function, arguments, keywords)

    def _arguments(
        self, node: ast.Call, frame: Expressions
    ) -> tuple[list[Value], dict[str, Value]]:
        nodes = [each.value if isinstance(each, ast.Starred) else each for each in node.args]
        values = frame.values(*nodes, *(each.value for each in node.keywords))
        arguments: list[Value] = []
        for given, value in zip(node.args, values, strict=False):
            if isinstance(given, ast.Starred) and not isinstance(value, Group):
                raise self.builder.refuse(f"* unpacks a tuple, not {described(value)}")
            arguments += (
                value.items
                if isinstance(given, ast.Starred) and isinstance(value, Group)
                else [value]
            )
        if not all(each.arg for each in node.keywords):
            raise self.builder.refuse("a kernel has no **; name each argument")
        return arguments, {
            str(k.arg): v for k, v in zip(node.keywords, values[len(nodes) :], strict=True)
        }

    def _as_numpys(self, arguments: list[Value]) -> list[Value]:
        """NumPy's functions give one of its own numbers, even for Python's."""
        numbers = [*map(self.arithmetic.number, arguments)]
        if not all(each.type.is_weak for each in numbers):
            return arguments
        return [self.arithmetic.as_type(each, Scalar(each.type.dtype)) for each in numbers]

    def _described(self, describe: Any, dtype: Value, /) -> Value:
        try:
            return Known(describe(dtype.object if isinstance(dtype, Known) else dtype.type.dtype))  # type: ignore[union-attr]
        except (AttributeError, TypeError, ValueError):
            raise self.builder.refuse(
                f"{describe.__name__}() takes a dtype of its own kind"
            ) from None

    def _fraction_and_exponent(self, x: Value, /) -> Value:
        value = self.builder.simple(self._as_reals(self.arithmetic.real(x))[0])
        is_plain = code.both(Op("isfinite", (value,), BOOL), self.arithmetic.truth(value))
        below = self.arithmetic.cast(Op("ilogb", (value,), Scalar(np.dtype(np.int32))), INT)
        power = self.builder.simple(
            code.select(is_plain, self.arithmetic.exact("+", below, code.ONE), code.ZERO),
            "exponent",
        )
        return Group((self._scaled(value, self.arithmetic.unary("-", power)), power))

    def _handler(self, function: Any) -> Callable[..., Value] | None:
        if isinstance(function, Helper):
            return partial(call_c_helper, self.lowering, function)
        if function in self.handlers:
            return self.handlers[function]
        if function in np.sctypeDict.values():
            return partial(self._converted, Scalar(np.dtype(function)))
        if function in (bool, int, float):
            return partial(self._converted, self.builder.supported(WEAK[function]))
        if (
            isinstance(function, type)
            and issubclass(function, tuple)
            and hasattr(function, "_fields")
        ):
            return partial(self._named_tuple, function)
        return partial(self._maths, function, name) if (name := _c_name(function)) else None

    def _converted(self, scalar: Scalar, value: Value, /) -> Value:
        if not is_supported(scalar.dtype) or self.builder.supported(scalar) != scalar:
            raise self.builder.refuse(f"this device or kernel has no {scalar}; use np.float32")
        if scalar.kind == "b":
            return self.arithmetic.cast(self.arithmetic.truth(value), scalar)
        if (
            isinstance(value, Known)
            and str(value.object).lower().lstrip("+-") in ("inf", "infinity", "nan")
            and scalar.kind == "f"
        ):
            return Const(float(value.object), scalar)
        number = self.arithmetic.number(value)
        if scalar == INT:
            return self._whole("", int, self.arithmetic.real(number))
        if (
            isinstance(number, Const)
            and number.type == INT
            and scalar.is_integer
            and not INT.limits[0] <= number.value < 1 << 64
        ):
            raise self.builder.refuse(f"{number.value} is out of range for {scalar}")
        return self.arithmetic.as_type(number, scalar, wraps=True)

    def _complex(self, real: Value = code.ZERO, imag: Value | None = None) -> Value:
        if imag is None and isinstance(real, Complex):
            return real
        parts = [self.arithmetic.real(each) for each in (real, imag or code.ZERO)]
        return Complex(*self._as_reals(*parts))

    def _named_tuple(self, kind: Any, /, *arguments: Value, **keywords: Value) -> Value:
        try:
            made = kind(*arguments, **keywords)
        except TypeError as error:
            raise self.builder.refuse(str(error)) from None
        items = (each if isinstance(each, Value) else self.builder.constant(each) for each in made)
        return Group(tuple(items), kind._fields)

    def _length(self, value: Value, /) -> Value:
        if isinstance(value, Group):
            return Const(len(value.items), INT)
        if isinstance(value, View) and value.shape:
            return value.shape[0]
        raise self.builder.refuse(f"{described(value)} has no len()")

    def _absolute(self, value: Value, /) -> Value:
        number = self.arithmetic.number(value)
        if constant := self.arithmetic.folded(abs, number):
            return constant
        if isinstance(number, Complex):
            return Op("hypot", (number.real, number.imag), number.type.part)
        number = self.arithmetic.cast(number, self.arithmetic.result_type("abs", abs, number))
        kind = number.type.kind
        return (
            number if kind in "bu" else Op("fabs" if kind == "f" else "abs", (number,), number.type)
        )

    def _extreme(self, name: str, first: Value, /, *others: Value) -> Value:
        items = first.items if isinstance(first, Group) and not others else (first, *others)
        if not items or not (others or isinstance(first, Group)):
            raise self.builder.refuse(f"{name}() takes numbers or a tuple; loop over an array")
        return reduce(partial(self.arithmetic.extreme, name), map(self.arithmetic.real, items))

    def _rounded(self, number: Value, ndigits: Value | None = None) -> Value:
        arithmetic, value = self.arithmetic, self.arithmetic.real(number)
        if ndigits is None:
            return self._whole("rint", round, value)
        if value.type.kind != "f":
            raise self.builder.refuse("round() takes digits only with a float; use // and *")
        # As NumPy does it.
        power = arithmetic.binary("**", Const(10.0, value.type), arithmetic.index(ndigits))
        scale = self.builder.simple(power, "scale")
        return arithmetic.binary(
            "/", Op("rint", (arithmetic.binary("*", value, scale),), value.type), scale
        )

    def _whole(self, name: str, function: Any, value: Expr) -> Number:
        rounded = Op(name, (value,), value.type) if name and value.type.kind == "f" else value
        return self.arithmetic.folded(function, value) or self.arithmetic.whole(rounded)

    def _as_reals(self, *values: Expr) -> list[Expr]:
        """As `math` takes them, but float32 stays float32, as in NumPy's functions."""
        is_single = any(each.type == FLOAT32 for each in values)
        is_single &= all(each.type == FLOAT32 or each.type.is_weak for each in values)
        scalar = FLOAT32 if is_single else self.builder.supported(FLOAT)
        return [self.arithmetic.cast(each, scalar) for each in values]

    def _maths(self, function: Any, name: str, /, *arguments: Value) -> Value:
        arithmetic, is_numpys = self.arithmetic, isinstance(function, np.ufunc)
        count = 3 if name == "fma" else 2 if name in vocabulary.BINARY_MATHS else 1
        if name == "hypot" and len(arguments) > 2 and not is_numpys:
            return reduce(partial(self._maths, function, name), arguments)
        if len(arguments) != count:
            raise self.builder.refuse(f"{function.__name__}() takes {count} numbers here")
        if is_numpys and isinstance(arguments[0], Complex) and name in prelude.OF_COMPLEX:
            return self.lowering.inline(prelude.OF_COMPLEX[name], [*arguments], {})
        given = [*map(arithmetic.real, arguments)]
        if name in _ROUNDINGS and not is_numpys:
            return self._whole(name, function, *given)
        if constant := arithmetic.folded(function, *given):
            return constant
        operands, result = self._as_reals(*given), BOOL
        if is_numpys:
            result = arithmetic.result_type(function.__name__, function, *given)
            if result.is_integer:
                if name in _ROUNDINGS:
                    return arithmetic.cast(given[0], result)
                raise self.builder.refuse(f"{function.__name__}() takes floats in a kernel")
            operands = (
                operands if name in _TESTS else [arithmetic.cast(each, result) for each in given]
            )
        return Op(
            name, tuple(operands), result if is_numpys or name in _TESTS else operands[0].type
        )

    def _scaled(self, x: Value, i: Value, /) -> Value:
        (value,), extreme = self._as_reals(self.arithmetic.real(x)), self.arithmetic.extreme
        power = extreme(
            "max", extreme("min", self.arithmetic.index(i), Const(9999, INT)), Const(-9999, INT)
        )
        return Op(
            "ldexp", (value, self.arithmetic.cast(power, Scalar(np.dtype(np.int32)))), value.type
        )

    def _fused(self, a: Value, b: Value, c: Value) -> Value:
        given = [self.arithmetic.real(each) for each in (a, b, c)]
        result = self.arithmetic.result_type("fma", _real_sum, *given)
        return Op("fma", tuple(self.arithmetic.cast(each, result) for each in given), result)


def _real_sum(*numbers: Any) -> Any:
    return reduce(operator.add, numbers) + 0.0
