"""Prints expressions as OpenCL C, in the simplest form that the launch's claims allow."""

import math
from typing import NamedTuple

import numpy as np

from openclc_py.emit.library import library
from openclc_py.parser.opencl_names import unused
from openclc_py.parser.python import code
from openclc_py.parser.python.c_types import Types, identifier
from openclc_py.parser.python.code import Address, Const, Expr, Load, Op, Place, Pointer, Var
from openclc_py.parser.python.device_calls import OF_REALS
from openclc_py.parser.python.proofs import Claim, Claims
from openclc_py.parser.python.scalars import Scalar
from openclc_py.parser.tokens import c_string

_LEVELS = ("?:", "||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {name: level for level, names in enumerate(_LEVELS) for name in names.split()}
_UNARY, _PRIMARY = len(_LEVELS), len(_LEVELS) + 1
_HELPERS = {"//": "floor_divide", "%": "modulo", "**": "power"}
_SUFFIXES = {"uint": "u", "long": "L", "ulong": "UL"}


class Printed(NamedTuple):
    text: str
    type: str
    precedence: int = _PRIMARY

    def within(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"

    def cast(self, to: str) -> "Printed":
        return self if to == self.type else Printed(f"({to}){self.within(_UNARY)}", to, _UNARY)


class ExpressionPrinter:
    def __init__(self, types: Types, claims: Claims, helpers: dict[str, str]) -> None:
        """`helpers` gets the definition of each function that the text needs."""
        self.types = types
        self.claims = claims
        self.helpers = helpers
        self.taken = set(types.taken)
        self.names: dict[Var, str] = {}

    def name_of(self, variable: Var) -> str:
        if (variable := variable.storage) not in self.names:
            self.names[variable] = unused(identifier(variable.name), self.taken)
        return self.names[variable]

    def type_of(self, node: Expr) -> str:
        node = node.storage if isinstance(node, Var) else node
        if isinstance(node.type, Pointer):
            return f"{node.type.space} {self.types.in_memory(node.type.dtype)} *"
        if isinstance(node.type, Scalar):
            return (
                "int"
                if (node, Claim.NARROW) in self.claims
                else self.types.name_of(node.type.dtype)
            )
        return self.types.name_of(node.type) if isinstance(node.type, np.dtype) else ""

    def settled(self, node: Expr) -> Expr:
        """A condition, without what the launch has proved."""
        if not isinstance(node, Op):
            return node
        if node.name == code.USUALLY:
            return code.TRUE if (node, Claim.HOLDS) in self.claims else node.operands[0]
        if node.name == code.SELECT and isinstance(test := self.settled(node.operands[0]), Const):
            return self.settled(node.operands[1 if test.value else 2])
        combine = {"!": code.negated, "&&": code.both, "||": code.either}.get(node.name)
        return combine(*map(self.settled, node.operands)) if combine else node  # type: ignore[operator]

    def text(self, node: Expr) -> str:
        return self.printed(node).text

    def printed(self, node: Expr) -> Printed:
        match node := self.settled(node):
            case Const():
                return self._constant(node)
            case Var():
                return Printed(self.name_of(node), self.type_of(node))
            case Address():
                return Printed(
                    f"(({node.type.space} void *)&{self.place(node.place)})"
                    if node.type.dtype.names
                    else f"&{self.place(node.place)}",
                    self.type_of(node),
                    _UNARY,
                )
            case Load() if self.type_of(node) == "bool":
                return Printed(f"{self.place(node.place)} != 0", "bool", _PRECEDENCE["!="])
            case Load():
                return Printed(self.place(node.place), self.type_of(node))
        result = self._integer(node) if code.is_integer(node) else None
        return (
            (result or self._other(node)).cast(self.type_of(node))
            if code.is_integer(node) and (node, Claim.NARROW) in self.claims
            else result or self._other(node)
        )

    def place(self, place: Place) -> str:
        text, dtype = (
            self.printed(place.root).within(_PRIMARY),
            getattr(place.root.type, "dtype", place.root.type),
        )
        for step in place.steps:
            if isinstance(step, str):
                text += f".{self.types.member(dtype, step)}"
                dtype = dtype[step].base if dtype.names else dtype
            else:
                text += f"[{self.text(step)}]"
        return text

    def _constant(self, node: Const) -> Printed:
        value, name = node.value, self.type_of(node)
        if isinstance(value, str):
            return Printed(c_string(value), "")
        if isinstance(node.type, Pointer):
            return Printed("0", name)
        if name == "bool":
            return Printed(str(int(value)), name)
        if node.type.kind == "f":
            return _real(float(value), name)
        if abs(value) < 1 << 31 and name not in ("uint", "ulong"):
            return Printed(str(int(value)), "int", _UNARY)
        if value == node.type.limits[0] < 0:
            return Printed(f"({value + 1}{_SUFFIXES.get(name, '')} - 1)", name)
        return Printed(f"{int(value)}{_SUFFIXES[name]}", name, _UNARY)

    def _exact(self, node: Expr) -> Printed:
        """With its full type, as a function's argument must be."""
        printed = self.printed(node)
        return (
            printed.cast(self.types.name_of(node.type.dtype))
            if isinstance(node.type, Scalar)
            else printed
        )

    def _call(self, name: str, node: Op) -> Printed:
        own = self.types.name_of(node.type.dtype) if node.type else ""
        if name.startswith(OF_REALS):
            name += f"_{node.operands[0].type.space}"
        if name in _HELPERS or name.startswith(OF_REALS):
            name = f"{name if name.startswith(OF_REALS) else 'oclc_' + _HELPERS[name]}_{own}"
            self.helpers[name] = library("python").definition_of(name)
        return Printed(
            f"{name}({', '.join(self._exact(each).text for each in node.operands)})", own
        )

    def _other(self, node: Op) -> Printed:
        name, own = node.name, self.type_of(node)
        if name in ("//", "%") or not (
            name in _PRECEDENCE or name in ("!", code.NEGATE, code.CAST)
        ):
            return self._call(name, node)
        operands = [*map(self.printed, node.operands)]
        if name == code.CAST:
            if own == "bool" and operands[0].type != "bool":
                return Printed(
                    f"{operands[0].within(_PRECEDENCE['<'])} != 0", own, _PRECEDENCE["!="]
                )
            return operands[0].cast(own)
        if name == code.SELECT and own == "bool":
            _, first, second = node.operands
            if isinstance(second, Const) and not second.value:
                return _spelled("&&", operands[:2], own)
            if isinstance(first, Const) and first.value:
                return _spelled("||", operands[::2], own)
        return _spelled(name, operands, own)

    def _integer(self, node: Op) -> Printed | None:
        name, own = node.name, self.types.name_of(node.type.dtype)
        is_narrow = (node, Claim.NARROW) in self.claims
        if name in code.QUERIES:
            return Printed(f"{name}({self.text(node.operands[0])})", "size_t").cast(
                self.type_of(node)
            )
        if name in ("//", "%") and (node, Claim.POSITIVE) not in self.claims:
            return None
        if name not in (*_PRECEDENCE, "//", "~", "min", "max", "abs", code.NEGATE, code.CAST):
            return None
        operands = [*map(self.printed, node.operands)]
        is_exact = node.cannot_wrap or (node, Claim.EXACT) in self.claims
        if name == code.CAST:
            if code.is_real(node.operands[0]) and not is_exact:
                return Printed(f"convert_{own}_sat({operands[0].text})", own)
            return operands[0].cast(self.type_of(node))
        numbers = operands[name == code.SELECT :]
        is_short = own == "long" and all(each.type == "int" for each in numbers)
        count = getattr(node.operands[-1], "value", 64)
        may_grow = name in ("+", "-", "*", "<<", "abs", code.NEGATE)
        is_short &= (is_narrow or not may_grow) and (name not in ("<<", ">>") or count < 31)
        working = "int" if is_short or node.type.bits < 32 else own
        if may_grow and not is_exact and name != "abs":
            # C leaves the overflow of a signed integer undefined.
            working = f"u{working.removeprefix('u')}"
        if name in ("min", "max", "abs"):
            listed = ", ".join(each.cast(working).text for each in numbers)
            result = Printed(f"{name}({listed})", f"u{working}" if name == "abs" else working)
        else:
            is_promoted = any(
                each.type == working for each in numbers[: 1 if name in ("<<", ">>") else 2]
            )
            operands[-len(numbers)] = numbers[0] if is_promoted else numbers[0].cast(working)
            if working == "uint":
                operands[-1] = (
                    operands[-1].cast(working) if operands[-1].type == "long" else operands[-1]
                )
            result = _spelled("/" if name == "//" else name, operands, working)
        return result.cast("int" if is_short else own)


def _spelled(name: str, operands: list[Printed], result: str) -> Printed:
    if len(operands) == 1:
        return Printed(
            f"{'-' if name == code.NEGATE else name}{operands[0].within(_PRIMARY)}", result, _UNARY
        )
    level = _PRECEDENCE[name]
    if name == code.SELECT:
        return Printed("{} ? {} : {}".format(*(each.within(1) for each in operands)), result, level)
    # Few readers know where these stand among the others.
    floor = _PRECEDENCE["*"] if name in ("&", "|", "^", "<<", ">>") else level + (name == "||")
    floor += name in code.COMPARISONS
    is_chain = operands[0].precedence == level and name not in code.COMPARISONS
    left = operands[0].within(level if is_chain else floor)
    return Printed(f"{left} {name} {operands[1].within(max(floor, level + 1))}", result, level)


def _real(value: float, name: str) -> Printed:
    with np.errstate(over="ignore"):
        number = np.float32(value) if name == "float" else value
    if math.isfinite(number):
        return Printed(f"{number!s}f" if name == "float" else repr(number), name, _UNARY)
    special = "NAN" if math.isnan(number) else "INFINITY" if number > 0 else "-INFINITY"
    return Printed(special, "float", _UNARY).cast(name)
