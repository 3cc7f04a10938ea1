"""Collects the statements that a kernel's expressions need."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import reduce
from typing import Any, NoReturn

import numpy as np

from openclc_py.diagnostics import Diagnostic, Location, Refusal
from openclc_py.parser import vocabulary
from openclc_py.parser.python import code
from openclc_py.parser.python.code import Assign, Block, Const, Expr, If, Load, Op, Statement, Var
from openclc_py.parser.python.scalars import Scalar, type_of_number
from openclc_py.parser.python.values import Complex, Number, Value, mapped

_SINGLE = {"d": np.dtype(np.float32), "D": np.dtype(np.complex64)}


class Unreachable(Exception):
    """Control never gets past what was emitted last."""


class Builder:
    def __init__(self, at: Location, *, is_checked: bool, has_double: bool) -> None:
        self.is_checked = is_checked
        self.has_double = has_double
        self.block: Block = []
        self.at = at
        self.quote: str | None = None
        self.notes: list[Diagnostic] = []
        """The calls that have led here."""
        self.effects = 0
        """Counts what may change the value of an expression that has not been emitted yet."""

    def refuse(self, message: str) -> Refusal:
        return Refusal(Diagnostic(message, self.at, quote=self.quote), *self.notes[::-1])

    def emit(self, statement: Statement) -> None:
        statement.at = self.at
        self.block.append(statement)

    @contextmanager
    def within(self, block: Block) -> Iterator[Block]:
        outer, self.block = self.block, block
        try:
            yield block
        finally:
            self.block = outer

    def supported(self, scalar: Scalar) -> Scalar:
        dtype = scalar.dtype
        return scalar._replace(dtype=dtype if self.has_double else _SINGLE.get(dtype.char, dtype))

    def constant(self, number: Any) -> Number:
        scalar = type_of_number(number)
        assert scalar
        value, scalar = number.item() if not scalar.is_weak else number, self.supported(scalar)
        if scalar.kind == "c":
            return Complex(Const(value.real, scalar.part), Const(value.imag, scalar.part))
        return Const(int(value) if scalar.is_integer else value, scalar)

    def temporary(self, value: Expr, name: str = "value") -> Var:
        self.emit(Assign(variable := Var(name, value.type), value))
        return variable

    def simple[V: Value](self, value: V, name: str = "value") -> V:
        """In a form that costs nothing to repeat."""
        return self._spilled(value, lambda leaf: not isinstance(leaf, Const | Var), name)

    def frozen[V: Value](
        self,
        value: V,
        changing: Container[str] | None,
        name: str = "value",
        *,
        may_store: bool = True,
    ) -> V:
        """In a form that no store changes, nor an assignment to those variables, or to any."""

        def may_change(node: Expr) -> bool:
            slot = node.slot if isinstance(node, Var) else None
            is_assigned = slot is not None and (changing is None or slot.name in changing)
            return is_assigned or (may_store and isinstance(node, Load))

        return self._spilled(value, lambda leaf: any(map(may_change, code.walk(leaf))), name)

    def _spilled[V: Value](self, value: V, is_wanted: Callable[[Expr], bool], name: str) -> V:
        result: V = mapped(
            value, lambda _, leaf: self.temporary(leaf, name) if is_wanted(leaf) else leaf
        )
        return result

    def in_order(self, *steps: Callable[[], Any]) -> list[Any]:
        """Their values, each as it was before the later ones ran."""
        results = [(step(), len(self.block), self.effects) for step in steps]
        values = []
        for value, position, effects in reversed(results):
            with self.within([]) as copies:
                values.append(value if effects == self.effects else self.frozen(value, None))
            self.block[position:position] = copies
        return values[::-1]

    def effect(self, call: Op, name: str = "value") -> Value | None:
        """Emits a call that must happen once, and gives any result."""
        self.effects += 1
        if call.type is None:
            self.emit(code.Evaluate(call))
            return None
        return self.temporary(call, name)

    def fail(self, function: str, *arguments: Expr) -> NoReturn:
        self.emit(code.Evaluate(Op(function, arguments, None)))
        self.emit(code.Jump("return"))
        raise Unreachable

    def require(self, conditions: Sequence[Expr], function: str, *arguments: Expr) -> None:
        """A constant is no error yet, since a condition may guard it at run time."""
        holds = reduce(code.both, conditions)
        if isinstance(holds, Const) and holds.value:
            return
        with self.within([]) as failure, suppress(Unreachable):
            self.fail(function, *arguments)
        self.emit(If(code.negated(holds), failure, []))

    def check(self, conditions: Sequence[Expr], error: str) -> None:
        """What Python would raise, unless checks are off."""
        if self.is_checked:
            self.require([*map(code.usually, conditions)], vocabulary.RAISE, code.text(error))
