"""Lowers a call of one of a `.pycl` file's C functions."""

from typing import TYPE_CHECKING

from openclc_py.parser.python.code import Address, Const, Expr, Op, Pointer
from openclc_py.parser.python.scalars import Scalar
from openclc_py.parser.python.values import NONE, Record, Value, View, described
from openclc_py.runtime import dtypes, table
from openclc_py.runtime.helpers import Helper

if TYPE_CHECKING:
    from openclc_py.parser.python.lowering import Lowering


def call_c_helper(lowering: "Lowering", helper: Helper, /, *arguments: Value) -> Value:
    builder, (name, result, params, sources) = lowering.builder, helper.described
    if len(arguments) != len(params):
        raise builder.refuse(f"{name}() takes {len(params)} arguments, not {len(arguments)}")
    by_value = [result, *(param.type for param in params if param.kind == "value")]
    if odd := {*by_value} - {*dtypes.SCALARS, "void"} | {"half", "pointer"} & {*by_value}:
        raise builder.refuse(
            f"{name}() takes or gives a {min(odd)}; a Python kernel passes numbers and arrays"
        )
    operands = [_passed(lowering, helper, *pair) for pair in zip(params, arguments, strict=True)]
    lowering.c_sources.update({(id(helper.structs), order): text for order, text in sources})
    scalar = None if result == "void" else Scalar(dtypes.SCALARS[result])
    return builder.effect(Op(name, tuple(operands), scalar), f"{name}_result") or NONE


def _passed(lowering: "Lowering", helper: Helper, param: table.Param, value: Value) -> Expr:
    arithmetic, label = lowering.arithmetic, f"'{param.name}' of {helper.described.name}()"
    if param.kind == "value":
        scalar = Scalar(dtypes.SCALARS[param.type])
        number = (
            arithmetic.index(value)
            if scalar.is_integer and getattr(value, "type", scalar).kind == "f"
            else value
        )
        return arithmetic.converted(arithmetic.real(number), scalar)
    if isinstance(value, View | Record):
        space = getattr(value.place.root.type, "space", "")
        fits = param.type == "void" or dtypes.has_layout(
            value.dtype, dtypes.dtype_of(param.type, helper.structs)
        )
        if fits and space == param.kind and isinstance(value, Record):
            return Address(value.place, Pointer(space, value.dtype))
        if fits and space == param.kind and isinstance(value, View):
            last = value.strides[-1] if value.strides else Const(1, None)
            if not value.members and isinstance(last, Const) and last.value == 1:
                return Address(value.place.then(value.start), Pointer(space, value.dtype))
    wanted = f"a contiguous {param.kind} array of {param.type}"
    raise lowering.builder.refuse(f"{label} takes {wanted}, not {described(value)}")
