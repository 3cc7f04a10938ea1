"""Python's and NumPy's operations on numbers, in terms of C's."""

import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from openclc_py.parser.python import code
from openclc_py.parser.python.builder import Builder
from openclc_py.parser.python.code import CAST, ONE, ZERO, Const, Expr, Op, select, usually
from openclc_py.parser.python.scalars import BOOL, INT, UINT64, Scalar, common_type, result_of
from openclc_py.parser.python.values import Complex, Group, Known, Number, Value, View, described

OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "//": operator.floordiv, "%": operator.mod, "**": operator.pow, "<<": operator.lshift,
    ">>": operator.rshift, "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq,
    "!=": operator.ne,
}  # fmt: skip
_UNARY: dict[str, Callable[..., Any]] = {"+": operator.pos, "-": operator.neg, "~": operator.invert}
_ON_BOOLS = {"+": "|", "*": "&"}
_MOST_FACTORS = 4
_LARGEST_FOLDED_COUNT = 4096


def python_value(number: Number) -> Any:
    """Of a constant, and else `None`."""
    if isinstance(number, Complex):
        real, imag = map(python_value, (number.real, number.imag))
        return None if real is None or imag is None else number.type.make(complex(real, imag))
    return number.type.make(number.value) if isinstance(number, Const) else None


def type_for(numbers: Sequence[Number]) -> Scalar | None:
    """That of a variable which may hold any of them."""
    known = [each for each in numbers if isinstance(each, Const) and each.type == INT]
    others = (each.type for each in numbers if each not in known)
    return common_type(others, (each.value for each in known))


class Arithmetic:
    def __init__(self, builder: Builder) -> None:
        self.builder = builder

    def number(self, value: Value) -> Number:
        if isinstance(value, Number):
            return value
        advice = "; work on one element at a time" * isinstance(value, View | Group)
        raise self.builder.refuse(f"a number is needed here, not {described(value)}{advice}")

    def real(self, value: Value) -> Expr:
        if isinstance(number := self.number(value), Complex):
            raise self.builder.refuse("a real number is needed here; use .real, .imag or abs()")
        return number

    def index(self, value: Value) -> Expr:
        """As a Python integer."""
        number = self.real(value)
        if not (number.type.is_integer or number.type == BOOL):
            raise self.builder.refuse(
                f"an integer is needed here, not {number.type}; divide with // or use int()"
            )
        if number.type.dtype == UINT64.dtype:
            number = self.extreme("min", number, Const(INT.limits[1], INT))
        return self.representable(self.cast(number, INT))

    def result_type(self, name: str, operation: Callable[..., Any], *operands: Number) -> Scalar:
        if (result := result_of(operation, *(each.type for each in operands))) is None:
            listed = " and ".join(str(each.type) for each in operands)
            raise self.builder.refuse(f"{name} is not defined for {listed}; convert with int()")
        return self.builder.supported(result)

    def folded(self, operation: Callable[..., Any], *operands: Number) -> Number | None:
        """What would raise is left for the kernel, which may never get there."""
        values = [*map(python_value, operands)]
        if any(each is None for each in values):
            return None
        try:
            with warnings.catch_warnings(action="ignore"):
                result = operation(*values)
        except (ArithmeticError, ValueError):
            return None
        return None if isinstance(result, np.float16) else self.builder.constant(result)

    def cast(self, value: Expr, scalar: Scalar) -> Expr:
        """An integer wraps, and a real number saturates."""
        if value.type == scalar:
            return value
        if not isinstance(value, Const) or (value.type.kind == "f" and scalar.is_integer):
            return Op(CAST, (self.representable(value),), scalar)
        if scalar.is_integer:
            low, high = scalar.limits
            return Const((value.value - low) % (high - low + 1) + low, scalar)
        try:
            with warnings.catch_warnings(action="ignore"):
                made = scalar.make(value.value)
        except OverflowError:
            raise self.builder.refuse(f"this integer is too large for {scalar}") from None
        return Const(made if scalar.is_weak else made.item(), scalar)

    def whole(self, value: Expr) -> Expr:
        """`int(value)`."""
        if value.type.kind != "f" or not self.builder.is_checked:
            return self.cast(value, INT)
        value = self.builder.simple(value)
        is_small = self.compare("<", Op("fabs", (value,), value.type), Const(2.0**63, value.type))
        self.builder.check(
            [is_small], "OverflowError: cannot convert NaN, infinity or 2**63 to int"
        )
        return Op(CAST, (value,), INT, cannot_wrap=True)

    def representable(self, value: Expr) -> Expr:
        low, high = INT.limits
        if isinstance(value, Const) and value.type == INT and not low <= value.value <= high:
            raise self.builder.refuse(
                "Python's integers have 64 bits in a kernel; for more, write np.uint64(...)"
            )
        return value

    def converted(self, value: Expr, scalar: Scalar) -> Expr:
        """As NumPy takes in a number: one of Python's integers must fit."""
        if value.type == INT and scalar.is_integer and not scalar.holds(INT):
            low, high = scalar.limits
            if isinstance(value, Const) and not low <= value.value <= high:
                raise self.builder.refuse(
                    f"{value.value} is out of range for {scalar}; convert the other with int()"
                )
            value = self.builder.frozen(value, ())
            tests = (
                self.compare(">=", value, Const(low, INT)),
                self.compare("<=", value, Const(high, INT)),
            )
            self.builder.check(tests, f"OverflowError: an integer does not fit {scalar}")
        return self.representable(self.cast(value, scalar))

    def as_type(self, value: Number, scalar: Scalar, *, wraps: bool = False) -> Number:
        if scalar.kind != "c":
            real = self.real(value)
            return self.cast(real, scalar) if wraps else self.converted(real, scalar)
        parts = (value.real, value.imag) if isinstance(value, Complex) else (value, ZERO)
        return Complex(*(self.cast(each, scalar.part) for each in parts))

    def truth(self, value: Value) -> Expr:
        match value:
            case Group(items):
                return Const(bool(items), BOOL)
            case Known(thing):
                return Const(bool(thing), BOOL)
            case Complex(real, imag):
                return code.either(self.truth(real), self.truth(imag))
        number = self.real(value)
        return number if number.type.kind == "b" else self.compare("!=", number, ZERO)

    def unary(self, name: str, value: Number) -> Number:
        result = self.result_type(f"unary {name}", _UNARY[name], value)
        if constant := self.folded(_UNARY[name], value):
            return constant
        if isinstance(value, Complex):
            return Complex(*(self.real(self.unary(name, p)) for p in (value.real, value.imag)))
        value = self.cast(value, result)
        if name == "+":
            return value
        name = "!" if result.kind == "b" else code.NEGATE if name == "-" else name
        return Op(name, (value,), result)

    def binary(self, name: str, left: Expr, right: Expr) -> Expr:
        result = self.result_type(name, OPERATIONS[name], left, right)
        count = right.value if isinstance(right, Const) and name in ("**", "<<") else 0
        if count < _LARGEST_FOLDED_COUNT and (
            constant := self.folded(OPERATIONS[name], left, right)
        ):
            return self.real(constant)
        if (
            name == "%"
            and result.is_integer
            and isinstance(right, Const)
            and right.value == 1 << 64
        ):
            raise self.builder.refuse(
                "2**64 fits no integer; keep the value as np.uint64, which wraps there by itself,"
                " and leave out the % 2**64"
            )
        if name == "**" and result == INT and count < 0:
            result = self.result_type("/", operator.truediv, left, right)
        left, right = self.converted(left, result), self.converted(right, result)
        if name == "**":
            return self._power(left, right)
        if name in ("<<", ">>"):
            return self._shifted(name, left, right)
        if name in ("//", "%") and result.is_integer:
            right = self.builder.frozen(right, (), "divisor")
            self.builder.check(
                [self.compare("!=", right, ZERO)],
                "ZeroDivisionError: integer division or modulo by zero",
            )
        return Op(_ON_BOOLS.get(name, name) if result.kind == "b" else name, (left, right), result)

    def exact(self, name: str, left: Expr, right: Expr) -> Expr:
        """For the integers of an array's layout."""
        neutral = int(name == "*")
        for one, other in ((right, left), (left, right))[: 1 if name == "-" else 2]:
            if isinstance(one, Const) and one.value == neutral:
                return other
        if isinstance(left, Const) and isinstance(right, Const):
            return Const(OPERATIONS[name](left.value, right.value), INT)
        return Op(name, (left, right), INT, cannot_wrap=True)

    def _power(self, base: Expr, exponent: Expr) -> Expr:
        scalar, known = base.type, exponent.value if isinstance(exponent, Const) else None
        if known == 0.5:
            return Op("sqrt", (base,), scalar)
        if known is not None and known in range(
            -_MOST_FACTORS * (scalar.kind == "f"), _MOST_FACTORS + 1
        ):
            one, base = self.cast(ONE, scalar), self.builder.simple(base, "base")
            product = base if known else one
            for _ in range(1, abs(int(known))):
                product = Op("*", (product, base), scalar)
            return product if known >= 0 else Op("/", (one, product), scalar)
        if scalar.kind == "f":
            return Op("pow", (base, exponent), scalar)
        exponent = self.builder.frozen(exponent, (), "exponent")
        error = "ValueError: an integer to a negative power; make either of them a float"
        self.builder.check([self.compare(">=", exponent, ZERO)], error)
        return Op("**", (base, exponent), scalar)

    def _shifted(self, name: str, value: Expr, count: Expr) -> Expr:
        """As in NumPy, a count that is too large or negative shifts every bit out."""
        scalar, count = value.type, self.builder.simple(count, "count")
        is_within = code.both(
            usually(self.compare(">=", count, ZERO)),
            usually(self.compare("<", count, Const(scalar.bits, INT))),
        )
        if name == ">>" and scalar.kind == "i":
            return Op(
                name, (value, select(is_within, count, Const(scalar.bits - 1, scalar))), scalar
            )
        return select(is_within, Op(name, (value, count), scalar), Const(0, scalar))

    def compare(self, name: str, left: Expr, right: Expr) -> Expr:
        result, operation = self.result_type(name, OPERATIONS[name], left, right), OPERATIONS[name]
        if constant := self.folded(operation, left, right):
            return self.real(constant)
        if "f" in (left.type.kind, right.type.kind):
            common = self.result_type(name, operator.add, left, right)
            return Op(name, (self.cast(left, common), self.cast(right, common)), result)
        for own, other, sides in ((left, right, slice(None)), (right, left, slice(None, None, -1))):
            if isinstance(own, Const):
                low, high = other.type.limits
                at_ends = {operation(*(own.value, end)[sides]) for end in (low, high)}
                if len(at_ends) == 1 and (name not in ("==", "!=") or not low <= own.value <= high):
                    return Const(at_ends.pop(), result)
        if common_integer := type_for([left, right]):
            return Op(
                name, (self.cast(left, common_integer), self.cast(right, common_integer)), result
            )
        # One is a uint64, and the other may be negative.
        is_left = left.type.kind == "i"
        signed = self.builder.simple(left if is_left else right)
        left, right = (signed, right) if is_left else (left, signed)
        unsigned = Op(name, (self.cast(left, UINT64), self.cast(right, UINT64)), result)
        if_negative = operation(-1, 0) if is_left else operation(0, -1)
        return select(self.compare("<", signed, ZERO), Const(if_negative, result), unsigned)

    def alike(self, *numbers: Number) -> list[Number]:
        if (common := type_for(numbers)) is None:
            listed = " and ".join(str(each.type) for each in numbers)
            raise self.builder.refuse(f"no type holds both {listed}; convert one of them")
        return [self.as_type(each, self.builder.supported(common)) for each in numbers]

    def chosen(self, condition: Expr, first: Number, second: Number) -> Number:
        first, second = self.alike(first, second)
        if isinstance(first, Complex) and isinstance(second, Complex):
            condition = self.builder.simple(condition, "condition")
            pairs = (first.real, second.real), (first.imag, second.imag)
            return Complex(*(select(condition, *pair) for pair in pairs))
        return select(condition, self.real(first), self.real(second))

    def extreme(self, name: str, first: Expr, second: Expr) -> Expr:
        """Python's `min` or `max`, which keep the first where a NaN leaves no order."""
        if constant := self.folded(min if name == "min" else max, first, second):
            return self.real(constant)
        if type_for([first, second]) is None:
            # One is a uint64. The lesser fits a signed type, and the greater an unsigned one.
            first, second = self.builder.simple(first), self.builder.simple(second)
            arms = (self.cast(each, INT if name == "min" else UINT64) for each in (second, first))
            return select(self.compare("<" if name == "min" else ">", second, first), *arms)
        first, second = map(self.real, self.alike(first, second))
        if first.type.is_integer:
            return Op(name, (first, second), first.type)
        first, second = self.builder.simple(first), self.builder.simple(second)
        return select(self.compare("<" if name == "min" else ">", second, first), second, first)
