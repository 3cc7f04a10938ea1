"""Follows a kernel's statements, to find the accesses that a launch must make.

The optimizer asks which accesses may happen, and widens what it does not know. This narrows: it
keeps one condition that is enough to reach a statement, and gives up on whatever it cannot follow.
"""

import itertools
from collections.abc import Iterator, Mapping

from pycparser import c_ast

from openclc_py.parser.nodes import LOOPS, STEPS, Node, parameters_of
from openclc_py.parser.typer import Symbol, Typer
from openclc_py.parser.types import Record
from openclc_py.runtime.table import Struct
from openclc_py.transform.faults.exits import Exit, Exits
from openclc_py.transform.faults.sure_values import Arguments, Evaluator, addressed_in, changed_in
from openclc_py.transform.faults.symbolic import Integer, Members, Needs, Truth, Value
from openclc_py.transform.optimizer.polynomials import ZERO, Poly

_MOST_STATEMENTS = 2000
"""Helpers are followed call by call, which could take exponential time."""
_BEFORE = "$before"


class Walker(Evaluator):
    def __init__(self, typer: Typer, arguments: Arguments, structs: Mapping[str, Struct]) -> None:
        super().__init__(typer, arguments, structs)
        self.exits = Exits(typer)
        self.budget = _MOST_STATEMENTS
        self.loop_numbers = itertools.count()
        self.functions: list[Node] = []
        self.returned: tuple[Value, Needs] | None = None
        """The latest `return` that was reached in this function, and what is enough for that."""

    def enter(self, function: Node, arguments: list[Value]) -> Value:
        if self.path is None or function in self.functions:
            self.path = None
            return None
        self.untracked.update(addressed_in(function.body, self.typer))
        changed = changed_in(function.body, self.typer)
        self.untracked.update(each for each in changed if isinstance(each.typed.type, Record))
        for parameter, argument in zip(parameters_of(function), arguments, strict=False):
            self.assign(self.typer.symbols[parameter], argument)
        before, outer, self.returned = self.path, self.returned, None
        self.functions.append(function)
        self.run(function.body)
        self.functions.pop()
        result, way_out = self.returned or (None, None)
        self.returned = outer
        if Exit.HALT not in self.exits.of(function.body):
            self.path = before
        elif self.path is None:
            self.path = way_out
        if result is None or way_out is None or isinstance(result, Truth | Members):
            return result if way_out == before else None
        return result._replace(needs=result.needs | way_out)

    def run(self, node: Node) -> Value:
        self.budget -= 1
        if self.budget < 0:
            self.path = None
        if node is None or self.path is None:
            return None
        match node:
            case c_ast.Compound() | c_ast.DeclList() | c_ast.Label():
                for item in node:
                    self.run(item)
            case c_ast.Decl():
                self.assign(self.typer.symbols.get(node), node.init and self.value(node.init))
            case c_ast.If():
                self.branch(self.truth(node.cond), node.iftrue, node.iffalse)
            case c_ast.Return():
                result = node.expr and self.value(node.expr)
                self.returned = self.returned if self.path is None else (result, self.path)
                self.path = None
            case _ if isinstance(node, LOOPS):
                self._loop(node)
            case _:
                return self.value(node)
        return None

    def skip(self, node: Node) -> None:
        self._forget(node)
        if self.exits.of(node):
            self.path = None

    def branch(self, truth: Truth, first: Node, second: Node) -> tuple[Value, Value]:
        before, variables = self.path, self.variables
        results, ends = [], []
        for needs, side in zip(truth, (first, second), strict=True):
            self.variables = dict(variables)
            self.path = None if before is None or needs is None else before | needs
            results.append(self.run(side))
            ends.append((self.path, self.variables))
        if self.exits.of(first) or self.exits.of(second):
            ends.sort(key=lambda end: end[0] is None)
            self.path, self.variables = ends[0]
        else:
            self.path, self.variables = before, variables
            self._forget(first, second)
        return results[0], results[1]

    def _forget(self, *nodes: Node) -> None:
        for node in filter(None, nodes):
            for symbol in changed_in(node, self.typer):
                self.variables.pop(symbol, None)

    def _loop(self, loop: Node) -> None:
        self.run(getattr(loop, "init", None))
        if (before := self.path) is None:
            return
        variables, trip = dict(self.variables), f"$trip{next(self.loop_numbers):04}"
        if isinstance(loop, c_ast.DoWhile):
            self.run(loop.stmt)
        else:
            if steps := self._steps_of(loop):
                self._start_trip(loop, steps, trip)
            self._meet_condition(loop.cond, trip)
            self.run(loop.stmt)
        self.variables = variables
        self._forget(loop.cond, loop.stmt, getattr(loop, "next", None))
        self.path = None if self.exits.of(loop) else before

    def _steps_of(self, loop: Node) -> list[Node]:
        """What ends each trip, if every trip gets there. Otherwise only the first is sure."""
        exits, items = self.exits.of(loop.stmt), getattr(loop.stmt, "block_items", None) or []
        if getattr(loop, "next", None):
            is_regular = not (exits & ~Exit.CONTINUE or self.exits.of(loop.next))
            return getattr(loop.next, "exprs", [loop.next]) if is_regular else []
        return [] if exits else [each for each in items[-1:] if _is_change(each)]

    def _start_trip(self, loop: Node, steps: list[Node], trip: str) -> None:
        """Gives each counter its value on that trip, and forgets all else that the loop changes."""
        parts = [*filter(None, (loop.cond, loop.stmt, getattr(loop, "next", None)))]
        changes = [symbol for part in parts for symbol in changed_in(part, self.typer)]
        starts = dict(self.variables)
        self._forget(*parts)
        self.variables = self.variables | dict(self._counters(steps, starts, changes, trip))

    def _counters(
        self, steps: list[Node], starts: dict[Symbol, Value], changes: list[Symbol], trip: str
    ) -> Iterator[tuple[Symbol, Integer]]:
        for step in filter(_is_change, steps):
            symbol = self.typer.symbols.get(getattr(step, "lvalue", None) or step.expr)
            start = symbol and starts.get(symbol)
            if not symbol or not isinstance(start, Integer) or changes.count(symbol) > 1:
                continue
            state = self.path, self.variables
            self.path = None
            self.variables = self.variables | {symbol: Integer(Poly.of(_BEFORE), start.type)}
            self.value(step)
            after = self.variables.get(symbol)
            self.path, self.variables = state
            if not isinstance(after, Integer):
                continue
            stride = after.poly - Poly.of(_BEFORE)
            value = start.poly + stride * Poly.of(trip)
            needs = frozenset(each.substituted(_BEFORE, value) for each in after.needs)
            every = _on_all_trips(needs, trip)
            if every is not None and _BEFORE not in "".join(map(str, (stride, *every))):
                yield symbol, Integer(value, start.type, start.needs | every)

    def _meet_condition(self, condition: Node, trip: str) -> None:
        # What the condition itself accesses is sure only once the earlier trips are.
        count = len(self.found)
        needs = self.truth(condition).if_true
        del self.found[count:]
        needs = None if needs is None else _on_all_trips(needs, trip)
        is_sure = needs is not None and self.path is not None and not self.exits.of(condition)
        self.path = (self.path or frozenset()) | (needs or frozenset()) if is_sure else None


def _is_change(node: Node) -> bool:
    return isinstance(node, c_ast.Assignment) or getattr(node, "op", "") in STEPS


def _on_all_trips(needs: Needs, trip: str) -> Needs | None:
    """A linear need that is met on the first trip and on this one is met on all between."""
    for need in needs:
        if trip in f"{need.coefficient(trip)}{need.substituted(trip, ZERO)}":
            return None
    return needs | {need.substituted(trip, ZERO) for need in needs}
