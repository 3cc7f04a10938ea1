"""Lowers the intrinsics: ids, barriers, local and private arrays, and atomics."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from openclc_py import intrinsics
from openclc_py.parser.python import code
from openclc_py.parser.python.arrays import Arrays, Element
from openclc_py.parser.python.c_types import unsupported_part
from openclc_py.parser.python.code import Address, Const, Op, Pointer
from openclc_py.parser.python.scalars import INT, Scalar
from openclc_py.parser.python.values import NONE, Group, Known, Value, View, described

_ATOMICS = {
    "add": "Add", "sub": "Sub", "min": "Min", "max": "Max", "and": "And", "or": "Or", "xor": "Xor",
    "exchange": "Exch",
}  # fmt: skip
OF_REALS = "oclc_atomic_"
"""Starts the name of one that CUDA lacks."""


class DeviceCalls:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.builder, self.arithmetic = arrays.builder, arrays.arithmetic

    def handlers(self) -> dict[Any, Callable[..., Value]]:
        queries = (name.removeprefix("get_") for name in code.QUERIES)
        return {
            **{getattr(intrinsics, name): partial(self._query, name) for name in queries},
            **{getattr(intrinsics, f"atomic_{n}"): partial(self._update, n) for n in _ATOMICS},
            intrinsics.atomic_compare_exchange: self._compare_exchange,
            intrinsics.barrier: partial(self._order, "__syncthreads"),
            intrinsics.fence: partial(self._order, "__threadfence"),
            intrinsics.local_array: partial(self._array, "local"),
            intrinsics.private_array: partial(self._array, "private"),
        }

    def _query(self, name: str, /, axis: Value) -> Value:
        number = self.arithmetic.index(axis)
        if not isinstance(number, Const) or number.value not in (0, 1, 2):
            raise self.builder.refuse(f"{name}() takes a constant axis: 0, 1 or 2")
        return Op(f"get_{name}", (number,), INT)

    def _order(self, name: str, /) -> Value:
        self.builder.effect(Op(name, (), None))
        return NONE

    def _array(self, space: str, /, shape: Value, dtype: Value) -> Value:
        lengths = map(self.arithmetic.index, shape.items if isinstance(shape, Group) else [shape])
        known = [each.value if isinstance(each, Const) else -1 for each in lengths]
        if min(known, default=0) < 0:
            raise self.builder.refuse(
                f"a {space} array needs a constant shape; use numbers, or a captured constant"
            )
        try:
            element = np.dtype(dtype.object if isinstance(dtype, Known) else "not a dtype")
        except (TypeError, ValueError, SyntaxError):
            raise self.builder.refuse("a dtype is needed here, such as np.float32") from None
        if problem := unsupported_part(element, has_double=self.builder.has_double):
            raise self.builder.refuse(problem)
        return self.arrays.allocated(space, known, element)

    def _update(self, name: str, /, array: Value, index: Value, value: Value) -> Value:
        address, scalar = self._address(array, index)
        operand = self.arithmetic.converted(self.arithmetic.real(value), scalar)
        function = f"atomic{_ATOMICS[name]}"
        if scalar.kind == "f" and name in ("and", "or", "xor"):
            raise self.builder.refuse(f"atomic_{name}() needs an array of integers")
        if scalar.kind == "f" and name == "sub":
            function, operand = "atomicAdd", Op(code.NEGATE, (operand,), scalar)
        elif scalar.kind == "f" and name != "add":
            function = OF_REALS + name
        return self.builder.effect(Op(function, (address, operand), scalar), "old") or NONE

    def _compare_exchange(self, array: Value, index: Value, expected: Value, value: Value) -> Value:
        address, scalar = self._address(array, index)
        if scalar.kind == "f":
            raise self.builder.refuse("atomic_compare_exchange() needs an array of integers")
        operands = (
            self.arithmetic.converted(self.arithmetic.real(v), scalar) for v in (expected, value)
        )
        return self.builder.effect(Op("atomicCAS", (address, *operands), scalar), "old") or NONE

    def _address(self, array: Value, index: Value) -> tuple[Address, Scalar]:
        if not isinstance(array, View):
            raise self.builder.refuse(
                f"an atomic takes an array and an index, not {described(array)}"
            )
        indices = [
            *map(self.arithmetic.index, index.items if isinstance(index, Group) else [index])
        ]
        root = array.place.root
        name = getattr(root, "name", "array")
        found = self.arrays.subscript(
            array, indices, [name + "[0]" * axis for axis in range(len(indices))], "write"
        )
        if not isinstance(found, Element):
            raise self.builder.refuse(
                f"an atomic needs an index for each axis of {described(array)}"
            )
        if found.dtype.kind not in "iuf" or found.dtype.itemsize < 4:
            raise self.builder.refuse(f"there are no atomics for {found.dtype}; use 32 or 64 bits")
        if getattr(root.type, "space", "") not in ("global", "local"):
            raise self.builder.refuse("an atomic needs an argument or a local array; here use +=")
        if root.type.dtype.names and not root.type.dtype.isalignedstruct:
            raise self.builder.refuse("an atomic on a field needs a dtype with align=True")
        return Address(found.place, Pointer(root.type.space, found.dtype)), Scalar(found.dtype)
