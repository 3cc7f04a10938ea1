"""Works out constant expressions, with C's conversions and rounding."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from pycparser import c_ast

from openclc_py.parser import cursors, types
from openclc_py.parser.built_in_types import integer_value
from openclc_py.parser.nodes import Node, called_name
from openclc_py.parser.settled.syntax import MEASURES, RANGE
from openclc_py.parser.settled.typer import WholeTyper
from openclc_py.parser.typer import Symbol
from openclc_py.parser.types import Number

Constant = int | float
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_UNARY: dict[str, Callable[[Any], Any]] = {
    "+": operator.pos,
    "-": operator.neg,
    "~": operator.invert,
    "!": operator.not_,
}
_SPECIAL = {
    f"__builtin_{name}{suffix}": value
    for name, value in (("inf", math.inf), ("huge_val", math.inf), ("nan", math.nan))
    for suffix in ("", "f")
}


class Constants:
    def __init__(self, typer: WholeTyper) -> None:
        self.typer = typer
        self._known: dict[Node, Constant | None] = {}

    def of(self, node: Node) -> Constant | None:
        """Of a scalar expression that has no effect, if it is known."""
        if node not in self._known:
            # A variable's initialiser may name that variable.
            self._known[node] = None
            own = self.typer.type_of(node)
            if isinstance(own, Number) and own.count == 1:
                self._known[node] = _converted(self._worked_out(node), own)
        return self._known[node]

    def as_number(self, node: Node, target: Number) -> Constant | None:
        return _converted(self.of(node), target)

    def _worked_out(self, node: Node) -> Constant | None:
        match node:
            case c_ast.Constant():
                whole = integer_value(node.value)
                return self._from_clang(node) if whole is None else whole
            case c_ast.ID():
                symbol = self.typer.symbols.get(node)
                if symbol and symbol.kind != "enumerator":
                    return self._held(symbol)
                return self._from_clang(node)
            case c_ast.UnaryOp() if node.op in MEASURES:
                return self._from_clang(node)
            case c_ast.UnaryOp() if node.op in _UNARY:
                value = self.of(node.expr)
                return None if value is None else _UNARY[node.op](value)
            case c_ast.BinaryOp():
                return self._binary(node)
            case c_ast.TernaryOp():
                value = self.of(node.cond)
                return None if value is None else self.of(node.iftrue if value else node.iffalse)
            case c_ast.Cast():
                return self.of(node.expr)
            case c_ast.FuncCall() if called_name(node) == "__builtin_offsetof":
                return self._from_clang(node)
            case c_ast.FuncCall():
                return _SPECIAL.get(called_name(node))
        return None

    def _from_clang(self, node: Node) -> Constant | None:
        return cursors.evaluate(self.typer.source.cursor_at(node))

    def _held(self, symbol: Symbol) -> Constant | None:
        is_fixed = symbol.kind == "variable" and not symbol.typed.is_volatile
        is_fixed = is_fixed and (symbol.typed.space == "constant" or "const" in symbol.node.quals)
        return self.of(symbol.node.init) if is_fixed and symbol.node.init else None

    def _binary(self, node: Node) -> Constant | None:
        sign, left = node.op, self.of(node.left)
        if left is not None and sign in ("&&", "||") and bool(left) == (sign == "||"):
            return bool(left)
        if left is None or (right := self.of(node.right)) is None:
            return None
        if sign in ("&&", "||", RANGE):
            return None if sign == RANGE else bool(right)
        first, second = map(self.typer.type_of, node)
        working: Any = types.common(first, first if sign in ("<<", ">>") else second)
        a: Any = _converted(left, working)
        b: Any = _converted(right, working)
        if sign in ("<<", ">>"):
            b %= 8 * working.size
        if sign == "/" and working.is_real:
            with np.errstate(all="ignore"):
                return float(np.divide(a, b))
        if sign in ("/", "%"):
            quotient = b and abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
            return None if not b else quotient if sign == "/" else a - quotient * b
        result: Constant = _OPERATIONS[sign](a, b)
        return result


def _converted(value: Constant | None, target: Number) -> Constant | None:
    """Nothing where C leaves the result undefined."""
    if value is None or target.element == "bool":
        return value if value is None else int(bool(value))
    bits = 8 * target.size
    if target.is_real:
        # An integer that went by way of a double would be rounded twice.
        with np.errstate(over="ignore"):
            return float(np.array(value).astype(f"float{bits}"))
    lowest = 0 if target.element[0] == "u" else -(1 << bits - 1)
    if isinstance(value, float) and not lowest - 1 < value < lowest + (1 << bits):
        return None
    return (int(value) - lowest) % (1 << bits) + lowest
