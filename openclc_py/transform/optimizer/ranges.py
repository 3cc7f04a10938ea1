"""The least and the greatest value of an index, as expressions of the launch.

    if (i < n) for (int k = 0; k < m; k++) a[i * m + k]         0 to min(size_x, n) * m - 1

Every answer holds only under the `conditions` that were gathered for it.
"""

from collections.abc import Iterator
from functools import cache

from pycparser import c_ast

from openclc_py.parser import types
from openclc_py.parser.nodes import Node
from openclc_py.transform.optimizer.facts import WORDS, CountedLoop, query, text_of
from openclc_py.transform.optimizer.item import AXES, INT_LIMIT, Guard, Item
from openclc_py.transform.optimizer.notes import Obstacle
from openclc_py.transform.optimizer.polynomials import ONE, ZERO, Poly

_NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


class Ranges:
    def __init__(self, item: Item, *, is_guarded: bool = True) -> None:
        """Unless `is_guarded`, it also covers the work-items that the kernel's guards turn away."""
        self.item = item
        self.facts = item.facts
        self.conditions: dict[str, None] = {}
        self._of_counter = cache(self._limit_of_counter)
        self.tests = [
            test
            for step in item.steps
            if is_guarded and isinstance(step, Guard)
            for test in _comparisons(step.condition, is_true=True)
        ]

    def value(self, poly: Poly) -> Poly:
        """Of a uniform integer. Its arguments must not be negative."""
        return poly.mapped(lambda atom: Poly.of(self._uniform(atom)))

    def bounds(self, poly: Poly) -> tuple[Poly, Poly]:
        return self._extreme(poly, is_upper=False), self._extreme(poly, is_upper=True)

    def require(self, low: Poly, high: Poly) -> None:
        """That `low <= high`."""
        gap = high - low
        if not gap.is_modest or (gap.constant or 0) < 0:
            raise Obstacle("an index leaves its range")
        if gap.constant is None:
            self.conditions[f"{low} <= {high}"] = None

    def require_exact(self, node: Node) -> None:
        """That no part of an integer wraps, so that it equals its polynomial."""
        # Sorted, so that every build gives the conditions in one order.
        for part in (node, *sorted(self.facts.narrow_parts(node), key=text_of)):
            low, high = self.bounds(self.facts.poly(part))
            is_signed = self.facts.typer.type_of(part) in (types.INT, types.LONG)
            if any(factor < 0 for _, factor in low.terms):
                self.require(Poly.of(-INT_LIMIT * is_signed), low)
            self.require(high, Poly.of(INT_LIMIT))

    def require_distinct(self, index: Poly, loop: CountedLoop) -> None:
        """That it has another value on every trip."""
        others = (self.facts.atoms.get(atom) for atom in sorted(index.atoms - {loop.name}))
        inside = self.facts.effects(loop.node)
        for node in filter(None, others):
            own = self.facts.effects(node)
            if own.reads & (inside.writes | inside.declares) or not own.is_pure:
                raise Obstacle("two trips of the loop may reach one element", node)
        slope = index.coefficient(loop.name)
        slope = self.value(slope if all(factor > 0 for _, factor in slope.terms) else -slope)
        self.require(ONE, slope)
        low, high = self.bounds(Poly.of(loop.name))
        self.require(slope * (high - low), Poly.of(INT_LIMIT))

    def trips(self, loop: CountedLoop) -> Poly:
        """At most, and times the step."""
        span = self.facts.span(loop)
        span = (span if loop.is_upward else -span) + Poly.of(len(loop.comparison) - 1)
        return self._extreme(span, is_upper=True)

    def _uniform(self, atom: str) -> str:
        if self.facts.param_types.get(atom) in WORDS:
            value = f"argument({self.facts.positions[atom]})"
            self.conditions[f"0 <= {value}"] = None
            return value
        for axis, name in enumerate(AXES):
            sizes = {"global_size": "size_@", "local_size": "block_@"}
            for function, size in (sizes | {"num_groups": "(size_@ // block_@)"}).items():
                if atom == query(function, axis):
                    return size.replace("@", name)
        raise Obstacle(f"the launch does not tell the value of {atom}", self.facts.atoms.get(atom))

    def _extreme(self, poly: Poly, *, is_upper: bool) -> Poly:
        # An inner counter's bounds may have an outer one, so it goes first.
        for name, loop in reversed(self.facts.counters.items()):
            if name in poly.atoms:
                is_last = self._rises(poly, name) == is_upper
                poly = poly.substituted(name, self._of_counter(loop, is_upper=is_last))
        result = ZERO
        for monomial, factor in poly.terms:
            term = Poly.of(factor)
            for atom in monomial:
                term *= self._of_atom(atom, is_upper=is_upper == (factor > 0))
            result += term
        if not result.is_modest:
            raise Obstacle("an index is too large to bound")
        return result

    def _rises(self, poly: Poly, counter: str) -> bool:
        slope = poly.coefficient(counter)
        signs = {factor > 0 for _, factor in slope.terms}
        if len(signs) > 1 or slope.atoms & self.facts.counters.keys():
            raise Obstacle("an index is not monotonic", self.facts.counters[counter].node)
        for atom in sorted(slope.atoms):
            self._of_atom(atom, is_upper=False)
        return signs.pop()

    def _limit_of_counter(self, loop: CountedLoop, *, is_upper: bool) -> Poly:
        start, end = loop.counter.init, loop.end
        self.require_exact(start)
        self.require_exact(end)
        is_signed = self.facts.typer.symbols[loop.counter].typed.type in (types.INT, types.LONG)
        if not is_signed or loop.compared_as in (types.UINT, types.ULONG):
            for each in (start, end):
                self.require(ZERO, self.bounds(self.facts.poly(each))[0])
        if not loop.is_upward and (loop.step != -ONE or not is_signed):
            raise Obstacle("a counter may wrap", loop.node)
        if loop.step.constant is None:
            self.require(self.value(loop.step), Poly.of(INT_LIMIT))
        if is_upper != loop.is_upward:
            return self.facts.poly(start)
        inward = {"<": -ONE, ">": ONE}.get(loop.comparison, ZERO)
        return self.facts.poly(end) + inward

    def _of_atom(self, atom: str, *, is_upper: bool) -> Poly:
        """None of these is negative."""
        for axis, name in enumerate(AXES):
            counts = {"local_id": f"block_{name}", "group_id": f"(size_{name} // block_{name})"}
            for function, count in counts.items():
                if atom == query(function, axis):
                    return Poly.of(count) - ONE if is_upper else ZERO
            if atom == query("global_id", axis):
                return self._of_id(atom, self.item.extents[axis], is_upper=is_upper)
        return Poly.of(self._uniform(atom))

    def _of_id(self, atom: str, extent: str, *, is_upper: bool) -> Poly:
        limit = extent if is_upper else "0"
        for left, operator, right in self.tests:
            gap = self.facts.poly(left) - self.facts.poly(right)
            slope = gap.coefficient(atom).constant
            rest = gap.substituted(atom, ZERO)
            if slope not in (1, -1) or operator in ("==", "!=") or not self._is_known(rest):
                continue
            if is_upper != ((operator[0] == "<") == (slope == 1)):
                continue
            unguarded = Ranges(self.item, is_guarded=False)
            for side in (left, right):
                unguarded.require_exact(side)
                if types.common(*map(self.facts.typer.type_of, (left, right))) in WORDS[1::2]:
                    unguarded.require(ZERO, unguarded.bounds(self.facts.poly(side))[0])
            self.conditions |= unguarded.conditions
            edge = self.value(rest if slope < 0 else -rest)
            edge += Poly.of(int((len(operator) == 2) == is_upper))
            is_plain = limit == "0" and (edge.constant or 0) > 0
            limit = str(edge) if is_plain else f"{'min' if is_upper else 'max'}({limit}, {edge})"
        return Poly.of(int(limit) if limit.isdigit() else limit) - (ONE if is_upper else ZERO)

    def _is_known(self, poly: Poly) -> bool:
        return all(self.facts.param_types.get(atom) in WORDS for atom in poly.atoms)


def _comparisons(node: Node, *, is_true: bool) -> Iterator[tuple[Node, str, Node]]:
    """Those that must hold, if the condition has this value. Reals give no polynomial."""
    if isinstance(node, c_ast.UnaryOp) and node.op == "!":
        yield from _comparisons(node.expr, is_true=not is_true)
    elif isinstance(node, c_ast.BinaryOp) and node.op == ("&&" if is_true else "||"):
        yield from _comparisons(node.left, is_true=is_true)
        yield from _comparisons(node.right, is_true=is_true)
    elif isinstance(node, c_ast.BinaryOp) and node.op in _NEGATED:
        yield node.left, node.op if is_true else _NEGATED[node.op], node.right
