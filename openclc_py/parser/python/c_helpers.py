"""Lowers a call of one of a `.pycl` file's C functions."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from openclc_py.parser.chunks import Kind, cut_into_chunks
from openclc_py.parser.python.code import Address, Const, Expr, Op, Pointer
from openclc_py.parser.python.scalars import Scalar
from openclc_py.parser.python.values import NONE, Record, Value, View, described
from openclc_py.parser.tokens import Preprocessed, Token, spell_in_place
from openclc_py.parser.vocabulary import is_built_in_function
from openclc_py.runtime import dtypes, table
from openclc_py.runtime.helpers import Helper

if TYPE_CHECKING:
    from openclc_py.parser.python.lowering import Lowering

_Sources = tuple[tuple[int, str], ...]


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
    name, sources = _apart_from_built_ins(name, sources)
    lowering.c_sources.update({(id(helper.structs), order): text for order, text in sources})
    scalar = None if result == "void" else Scalar(dtypes.SCALARS[result])
    call = Op(name, tuple(operands), scalar)
    return builder.effect(call, f"{helper.described.name}_result") or NONE


@lru_cache
def _apart_from_built_ins(name: str, sources: _Sources) -> tuple[str, _Sources]:
    """The user's own `floor` must not stand in for Python's, nor be proved to act like it."""
    tokens = {order: Preprocessed(text).tokens for order, text in sources}
    chunks = (chunk for each in tokens.values() for chunk in cut_into_chunks(each))
    own = (c for c in chunks if c.kind is Kind.FUNCTION and "overloadable" not in c.words)
    new = {n: f"oclc_{n}" for each in own for n in each.declares if is_built_in_function(n)}

    def renamed(old: list[Token]) -> Iterator[Token]:
        for token, after in zip(old, [*old[1:], old[-1]], strict=True):
            yield token.respelled(new.get(token.text, token.text)) if after.text == "(" else token

    respelled = ((order, spell_in_place(renamed(each))) for order, each in tokens.items() if each)
    return new.get(name, name), tuple(respelled)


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
