"""Subscripts, slices and fields of arrays, with Python's negative indices and its bounds."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

from openclc_py.parser import vocabulary
from openclc_py.parser.python import code
from openclc_py.parser.python.arithmetic import Arithmetic, type_for
from openclc_py.parser.python.builder import Unreachable
from openclc_py.parser.python.code import ONE, ZERO, Const, Expr, Load, Place, Pointer, Store, Var
from openclc_py.parser.python.scalars import INT, Scalar
from openclc_py.parser.python.values import Complex, Group, Number, Record, Value, View, described
from openclc_py.parser.python.variables import UNNAMED
from openclc_py.runtime.dtypes import DType

_MOST_CHOICES = 8
"""A longer tuple of constants becomes a table."""


class Slice(NamedTuple):
    start: Expr | None
    stop: Expr | None
    step: int


class Element(NamedTuple):
    """What a subscript or a field leads to, before it is read or written."""

    place: Place
    dtype: DType


class Arrays:
    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self.builder = arithmetic.builder
        self.exact = arithmetic.exact

    def contiguous(self, place: Place, dtype: DType, shape: Sequence[Expr]) -> View:
        strides = [self.size(shape[axis + 1 :]) for axis in range(len(shape))]
        return View(place, dtype, ZERO, tuple(shape), tuple(strides))

    def size(self, shape: Sequence[Expr]) -> Expr:
        return reduce(lambda a, b: self.exact("*", a, b), shape, ONE)

    def allocated(self, space: str, shape: Sequence[int], dtype: DType, values: Any = ()) -> View:
        variable = Var(UNNAMED, Pointer(space, dtype), is_input=True)
        self.builder.emit(code.Allocate(variable, max(math.prod(shape), 1), tuple(values)))
        return self.contiguous(Place(variable), dtype, [Const(each, INT) for each in shape])

    def position(self, index: Expr, length: Expr, name: str, use: str) -> Expr:
        """Counted from the start. `name` and `use` are for the message."""
        compare, index = self.arithmetic.compare, self.builder.frozen(index, (), "index")
        if sum(1 for _ in code.walk(index)) > 12:
            index = self.builder.temporary(index, "index")
        if self.builder.is_checked:
            lowest = self.arithmetic.real(self.arithmetic.unary("-", length))
            tests = compare(">=", index, lowest), compare("<", index, length)
            texts = code.text(f"IndexError: out-of-bounds {use} of"), code.text(name)
            failure = vocabulary.BAD_INDEX, *texts, index, length
            self.builder.require([*map(code.usually, tests)], *failure)
        is_forward = code.usually(compare(">=", index, ZERO))
        return code.select(is_forward, index, self.exact("+", index, length))

    def subscript(
        self, view: View, indices: Sequence[Expr | Slice], names: Sequence[str], use: str
    ) -> View | Element:
        """`names` has what each index is applied to."""
        if len(indices) > len(view.shape):
            raise self.builder.refuse(f"{len(indices)} indices are too many for {described(view)}")
        start, shape, strides = view.start, [], []
        for index, length, stride, name in zip(
            indices, view.shape, view.strides, names, strict=False
        ):
            if isinstance(index, Slice):
                first, count = self._sliced(index, length)
                shape.append(count)
                strides.append(self.exact("*", stride, Const(index.step, INT)))
            else:
                first = self.position(index, length, name, use)
            start = self.exact("+", start, self.exact("*", first, stride))
        shape += view.shape[len(indices) :]
        strides += view.strides[len(indices) :]
        if not shape:
            return Element(view.place.then(start, *view.members), view.dtype)
        return replace(view, start=start, shape=tuple(shape), strides=tuple(strides))

    def item(self, view: View, index: Expr) -> Value:
        """Along the first axis, for an index that is known to be within it."""
        start = self.exact("+", view.start, self.exact("*", index, view.strides[0]))
        if len(view.shape) > 1:
            return replace(view, start=start, shape=view.shape[1:], strides=view.strides[1:])
        return self.read(Element(view.place.then(start, *view.members), view.dtype))

    def _sliced(self, given: Slice, length: Expr) -> tuple[Expr, Expr]:
        """Its first index and its length."""
        if given == (None, None, 1):
            return ZERO, length
        extreme, simple = self.arithmetic.extreme, self.builder.simple
        is_up = given.step > 0
        ends = (ZERO, length) if is_up else (Const(-1, INT), self.exact("-", length, ONE))

        def clamped(bound: Expr | None, default: Expr) -> Expr:
            if bound is None:
                return default
            bound = simple(bound, "bound")
            is_forward = self.arithmetic.compare(">=", bound, ZERO)
            backward = extreme("max", self.exact("+", bound, length), ends[0])
            return simple(
                code.select(is_forward, extreme("min", bound, ends[1]), backward), "bound"
            )

        start, stop = clamped(given.start, ends[not is_up]), clamped(given.stop, ends[is_up])
        return start, simple(self.count(start, stop, Const(given.step, INT)), "length")

    def count(self, start: Expr, stop: Expr, step: Expr) -> Expr:
        """`len(range(start, stop, step))`."""
        arithmetic = self.arithmetic
        if isinstance(step, Const) and step.value == 1:
            return arithmetic.extreme("max", self.exact("-", stop, start), ZERO)
        if isinstance(step, Const) and step.value:
            high, low = (stop, start) if step.value > 0 else (start, stop)
            size = abs(step.value)
            span = self.exact("+", self.exact("-", high, low), Const(size - 1, INT))
            return arithmetic.binary("//", arithmetic.extreme("max", span, ZERO), Const(size, INT))
        steps = arithmetic.binary("//", self.exact("-", start, stop), step)
        return arithmetic.extreme("max", self.exact("-", ZERO, steps), ZERO)

    def field(self, owner: View | Record, name: str) -> View | Element:
        if name not in (names := owner.dtype.names or ()):
            has = f"; it has {', '.join(names)}" * bool(names)
            raise self.builder.refuse(f"{described(owner)} has no field '{name}'{has}")
        dtype = owner.dtype[name]
        if isinstance(owner, View):
            if dtype.shape:
                raise self.builder.refuse(f"take one record first, as in a[i].{name}")
            return replace(owner, dtype=dtype, members=(*owner.members, name))
        if not dtype.shape:
            return Element(owner.place.then(name), dtype)
        shape = [Const(each, INT) for each in dtype.shape]
        return self.contiguous(owner.place.then(name), dtype.base, shape)

    def read(self, found: View | Element) -> Value:
        if isinstance(found, View):
            return found
        place, dtype = found
        if dtype.names:
            return Record(place, dtype)
        if dtype.kind == "c":
            place = self.builder.simple(Record(place, dtype), "index").place
            return Complex(*(Load(place.then(p), Scalar(dtype).part) for p in ("real", "imag")))
        return Load(place, Scalar(dtype))

    def write(self, found: View | Element, value: Value) -> None:
        if isinstance(found, View):
            raise self.builder.refuse("a kernel assigns one element at a time; write a loop")
        place, dtype = found
        if not isinstance(place.root.type, Pointer) or place.root.type.space == "constant":
            raise self.builder.refuse("this is passed by value; pass an array of one element")
        self.builder.effects += 1
        if isinstance(value, Record) and value.dtype == dtype:
            self.builder.emit(Store(place, Load(value.place, dtype)))
        elif dtype.names:
            if not isinstance(value, Group) or len(value.items) != len(dtype.names):
                wanted = f"one of its own dtype, or a tuple of {len(dtype.names)}"
                raise self.builder.refuse(f"a record takes {wanted}, not {described(value)}")
            items = self.builder.frozen(value, ()).items
            for name, item in zip(dtype.names, items, strict=True):
                self.write(self.field(Record(place, dtype), name), item)
        elif isinstance(number := self._stored(value, dtype), Complex):
            number = self.builder.frozen(number, ())
            self.builder.emit(Store(place.then("real"), number.real))
            self.builder.emit(Store(place.then("imag"), number.imag))
        else:
            self.builder.emit(Store(place, number))

    def _stored(self, value: Value, dtype: DType) -> Number:
        if dtype.kind == "b":
            return self.arithmetic.truth(self.arithmetic.number(value))
        number = self.arithmetic.number(value)
        if (
            isinstance(number, Expr)
            and dtype.kind == "i"
            and number.type.is_integer
            and INT.holds(number.type)
        ):
            # NumPy takes any integer as Python's here, unless the array is unsigned.
            number = (
                number if Scalar(dtype).holds(number.type) else self.arithmetic.cast(number, INT)
            )
        return self.arithmetic.as_type(number, Scalar(dtype))

    def choice(self, items: Sequence[Value], index: Expr) -> Value:
        """Of a tuple's items, by an index that is within it."""
        if isinstance(index, Const) and 0 <= index.value < len(items):
            return items[int(index.value)]
        if not items:
            raise Unreachable
        groups = [each for each in items if isinstance(each, Group)]
        index = self.builder.simple(index, "index")
        if len(groups) == len(items) and len({len(each.items) for each in groups}) == 1:
            columns = zip(*(each.items for each in groups), strict=True)
            return Group(tuple(self.choice(each, index) for each in columns), groups[0].names)
        numbers = [each for each in items if isinstance(each, Number)]
        if len(numbers) < len(items) or type_for(numbers) is None:
            raise self.builder.refuse(
                "a tuple takes a computed index only if it has numbers of one type; name each item"
            )
        numbers = self.arithmetic.alike(*numbers)
        if pairs := [each for each in numbers if isinstance(each, Complex)]:
            parts = [each.real for each in pairs], [each.imag for each in pairs]
            return Complex(*(self.arithmetic.real(self.choice(each, index)) for each in parts))
        if len(items) > _MOST_CHOICES and all(isinstance(each, Const) for each in numbers):
            scalar = numbers[0].type
            table = self.allocated("constant", [len(items)], scalar.dtype, numbers)
            return Load(table.place.then(index), scalar)
        result = numbers[-1]
        for position in reversed(range(len(numbers) - 1)):
            is_this = self.arithmetic.compare("==", index, Const(position, INT))
            result = self.arithmetic.chosen(is_this, numbers[position], result)
            result = result if (position + 1) % _MOST_CHOICES else self.builder.simple(result)
        return result
