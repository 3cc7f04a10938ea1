"""Lowers `print` to one call of `printf`, so that the lines of work-items do not mix."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from openclc_py.parser.python import code
from openclc_py.parser.python.code import Const, Expr, Op
from openclc_py.parser.python.expressions import Expressions
from openclc_py.parser.python.scalars import UINT64, Scalar
from openclc_py.parser.python.values import NONE, Complex, Group, Known, Value, described

_FORMAT = re.compile(r"(?P<left><)?>?(?P<flags>[+ ]?0?\d*)(?P<digits>\.\d+)?(?P<kind>[dxXofeEgG]?)")
_INT64 = Scalar(np.dtype(np.int64))
_Piece = tuple[str, list[Expr]]
"""Part of a format, and its arguments."""


def lower_print(node: ast.Call, frame: Expressions) -> Value:
    settings = {"sep": " ", "end": "\n"}
    for keyword in node.keywords:
        value = frame.value(keyword.value)
        if keyword.arg in settings and isinstance(value, Known) and isinstance(value.object, str):
            settings[keyword.arg] = value.object
        elif keyword.arg != "flush":
            raise frame.builder.refuse("in a kernel, print() takes only a constant sep and end")
    fields: list[tuple[ast.expr, str]] = []
    for index, argument in enumerate(node.args):
        fields += [(ast.copy_location(ast.Constant(settings["sep"]), node), "")] * bool(index)
        fields += _fields_in(argument, frame)
    values = frame.values(*(each for each, _ in fields))
    pieces = [_piece(value, spec, frame) for value, (_, spec) in zip(values, fields, strict=True)]
    text, arguments = _joined("", [*pieces, _piece(Known(settings["end"]), "", frame)])
    frame.builder.effect(Op("printf", (code.text(text), *arguments), None))
    return NONE


def _fields_in(node: ast.expr, frame: Expressions) -> Iterator[tuple[ast.expr, str]]:
    for part in node.values if isinstance(node, ast.JoinedStr) else [node]:
        if not isinstance(part, ast.FormattedValue):
            yield part, ""
            continue
        spec = getattr(part.format_spec, "values", [])
        if not all(isinstance(each, ast.Constant) for each in spec):
            raise frame.builder.refuse("in a kernel, a format must be constant, such as .3f")
        yield part.value, "".join(each.value for each in spec)


def _joined(separator: str, pieces: list[_Piece]) -> _Piece:
    return separator.join(text for text, _ in pieces), [a for _, own in pieces for a in own]


def _piece(value: Value, spec: str, frame: Expressions) -> _Piece:
    match value:
        case Known(thing):
            with suppress(ValueError):
                return format(str(thing), spec).replace("%", "%%").replace("\0", ""), []
            raise frame.builder.refuse(f"'{spec}' is no format for text")
        case Group(items):
            text, arguments = _joined(", ", [_piece(each, spec, frame) for each in items])
            return f"({text}{',' * (len(items) == 1)})", arguments
        case Complex(real, imag):
            text, arguments = _joined(
                "", [_piece(real, spec, frame), _piece(imag, f"+{spec.lstrip('+')}", frame)]
            )
            return f"({text}j)", arguments
    if not isinstance(value, Expr):
        raise frame.builder.refuse(f"cannot print {described(value)}; print its elements")
    return _number(value, spec, frame)


def _number(value: Expr, spec: str, frame: Expressions) -> _Piece:
    arithmetic, given = frame.arithmetic, _FORMAT.fullmatch(spec)
    if value.type.kind == "b" and not spec:
        if isinstance(value, Const):
            return str(value.value), []
        return "%s", [code.select(value, code.text("True"), code.text("False"))]
    is_real = value.type.kind == "f" or spec.endswith(tuple("feEgG"))
    if (
        given is None
        or (is_real and spec.endswith(tuple("dxXo")))
        or (given["digits"] and not is_real)
    ):
        raise frame.builder.refuse(
            f"a kernel cannot format {value.type} as '{spec}'; try .3f or 8d"
        )
    start = f"%{'-' * bool(given['left'])}{given['flags']}"
    if is_real:
        value = (
            value
            if value.type.kind == "f"
            else arithmetic.binary("*", value, arithmetic.real(frame.builder.constant(1.0)))
        )
        digits = given["digits"] or (
            "" if given["kind"] else ".7" if value.type.bits == 32 else ".16"
        )
        return f"{start}{digits}{given['kind'] or 'g'}", [value]
    is_unsigned = value.type.dtype == UINT64.dtype
    kind = (given["kind"] or "d").replace("d", "u" if is_unsigned else "d")
    return f"{start}l{kind}", [value if is_unsigned else arithmetic.cast(value, _INT64)]
