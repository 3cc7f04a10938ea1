"""What a `for` can go over, each as a counter and the item that it gives."""

import ast
from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

from openclc_py.parser.python import code
from openclc_py.parser.python.code import ONE, ZERO, Const, Counter, Expr, Var
from openclc_py.parser.python.expressions import Expressions
from openclc_py.parser.python.scalars import INT
from openclc_py.parser.python.values import Group, Known, Value, View, described


class _Sequence(NamedTuple):
    length: Expr
    item: Callable[[Expr], Value]


def trips_over(
    node: ast.expr, name: str, changing: frozenset[str], frame: Expressions
) -> tuple[Counter, Expr, Callable[[], Value]]:
    """The counter, the condition, and a function for the item. The loop assigns `changing`."""
    iterables, arithmetic = _Iterables(frame, changing), frame.arithmetic
    item: Callable[[Expr], Value]
    with frame.at(node):
        if iterables.called(node) is range:
            assert isinstance(node, ast.Call)
            (start, stop, step), item = iterables.range(node), lambda counter: counter
        else:
            (stop, item), start, step, name = iterables.sequence(node), ZERO, ONE, "index"
        variable = Var(name, INT)
        is_up = code.usually(arithmetic.compare(">", step, ZERO))
        condition = code.select(is_up, *(arithmetic.compare(way, variable, stop) for way in "<>"))
    return Counter(variable, start, stop, step), condition, partial(item, variable)


class _Iterables:
    def __init__(self, frame: Expressions, changing: frozenset[str]) -> None:
        self.frame = frame
        self.changing = changing
        self.builder, self.arithmetic, self.arrays = frame.builder, frame.arithmetic, frame.arrays

    def called(self, node: ast.expr) -> object:
        is_named = isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
        function = self.frame.value(node.func) if isinstance(node, ast.Call) and is_named else None
        return function.object if isinstance(function, Known) else None

    def integers(self, *nodes: ast.expr) -> list[Expr]:
        values = map(self.arithmetic.index, self.frame.values(*nodes))
        return [self.builder.frozen(each, self.changing, "limit") for each in values]

    def range(self, node: ast.Call) -> tuple[Expr, Expr, Expr]:
        if node.keywords or not 1 <= len(node.args) <= 3:
            raise self.builder.refuse("range() takes 1 to 3 integers")
        given = self.integers(*node.args)
        start, stop, step = [*[ZERO] * (len(given) == 1), *given, ONE][:3]
        is_moving = self.arithmetic.compare("!=", step, ZERO)
        self.builder.check([is_moving], "ValueError: the step of range() must not be zero")
        return start, stop, step

    def sequence(self, node: ast.expr) -> _Sequence:
        function, exact = self.called(node), self.arithmetic.exact
        if not isinstance(node, ast.Call) or function not in (range, reversed, enumerate, zip):
            return self._of_value(self.builder.frozen(self.frame.value(node), self.changing))
        if function is range:
            start, stop, step = self.range(node)
            length = self.builder.simple(self.arrays.count(start, stop, step), "length")
            return _Sequence(length, lambda index: exact("+", start, exact("*", index, step)))
        match node.args, [each.arg for each in node.keywords]:
            case [inner], [] if function is reversed:
                length, item = self.sequence(inner)
                return _Sequence(length, lambda i: item(exact("-", exact("-", length, ONE), i)))
            case ([inner], [] | ["start"]) | ([inner, _], []) if function is enumerate:
                length, item = self.sequence(inner)
                first, *_ = *self.integers(*node.args[1:], *(k.value for k in node.keywords)), ZERO
                return _Sequence(length, lambda i: Group((exact("+", i, first), item(i))))
            case [_, *_], [] | ["strict"] if function is zip:
                return self._zipped(node)
        raise self.builder.refuse(f"{ast.unparse(node.func)}() takes other arguments")

    def _zipped(self, node: ast.Call) -> _Sequence:
        parts = [*map(self.sequence, node.args)]
        lengths = [each.length for each in parts]
        for strict in node.keywords:
            is_lax = code.negated(self.frame.condition(strict.value))
            tests = [
                code.either(is_lax, self.arithmetic.compare("==", each, lengths[0]))
                for each in lengths
            ]
            self.builder.check(tests, "ValueError: the arguments of zip() differ in length")
        length = reduce(partial(self.arithmetic.extreme, "min"), lengths)
        return _Sequence(length, lambda index: Group(tuple(each.item(index) for each in parts)))

    def _of_value(self, value: Value) -> _Sequence:
        if isinstance(value, View) and value.shape:
            return _Sequence(value.shape[0], partial(self.arrays.item, value))
        if isinstance(value, Group):
            return _Sequence(Const(len(value.items), INT), partial(self.arrays.choice, value.items))
        raise self.builder.refuse(
            f"cannot loop over {described(value)}; use range(), an array or a tuple"
        )
