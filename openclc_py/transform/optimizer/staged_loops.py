"""Picks the loops that a whole group can run together, and says why the others cannot be."""

from openclc_py.parser.nodes import LOOPS, Node, walk
from openclc_py.parser.types import INT, LONG
from openclc_py.transform.optimizer.facts import CountedLoop, query
from openclc_py.transform.optimizer.item import Item
from openclc_py.transform.optimizer.notes import Obstacle
from openclc_py.transform.optimizer.places import Pairs
from openclc_py.transform.optimizer.spelling import as_written
from openclc_py.transform.optimizer.structure import items_of
from openclc_py.transform.optimizer.terms import Terms, find_terms, recomputable

_FEWEST_TRIPS = 16
_SIZES = {
    query(name, axis) for name in ("global_size", "local_size", "num_groups") for axis in range(3)
}


class StagedLoops:
    def __init__(self, item: Item, axes: tuple[int, ...]) -> None:
        self.item = item
        self.axes = axes
        self.terms: dict[Node, Terms] = {}
        self.outer: list[Node] = []
        """The loops that have staged ones in them."""
        self.ragged: set[Node] = set()
        """The staged loops whose bounds differ between work-items."""
        self.apart: Pairs = frozenset()
        self.conditions: tuple[str, ...] = ()
        self._obstacle = Obstacle("it has no loop that all its work-items run")
        if not self._search(item.core):
            raise self._obstacle

    def _search(self, statements: list[Node]) -> bool:
        count = len(self.terms)
        for statement in (each for each in statements if isinstance(each, LOOPS)):
            try:
                self._add(statement)
            except Obstacle as obstacle:
                self._obstacle = obstacle
        return len(self.terms) > count

    def _add(self, node: Node) -> None:
        loop = self.item.facts.loops.get(node)
        if loop is None or not self._is_countable(loop):
            raise Obstacle("the loop's trips cannot be counted ahead", node)
        if loop.has_jumps:
            raise Obstacle("the loop may be left early", node)
        pairs = recomputable(self.item, [loop.counter.init, loop.end], node)
        is_uniform = not self.item.dependence.of_control(node) & set(self.axes)
        if pairs is not None and is_uniform and loop.step.constant:
            if self._search(items_of(node.stmt)):
                self.outer.append(node)
            else:
                self._stage(loop)
            self.apart |= pairs
        elif len(self.axes) == 1 and not is_uniform:
            self._stage(loop)
            self.ragged.add(node)
        else:
            raise Obstacle("the loop's bounds or its step may differ between work-items", node)

    def _stage(self, loop: CountedLoop) -> None:
        terms = self.terms[loop.node] = self._terms_of(loop)
        self.apart |= terms.apart
        self.conditions += terms.launch_conditions

    def _is_countable(self, loop: CountedLoop) -> bool:
        """An unsigned counter could step over zero, or backwards by an unknown step."""
        counter = self.item.facts.typer.symbols[loop.counter].typed.type
        is_signed = {counter, loop.compared_as} <= {INT, LONG}
        is_forward = loop.is_upward and loop.step.atoms <= _SIZES
        return is_signed or is_forward or (loop.step.constant, loop.comparison) == (-1, ">")

    def _terms_of(self, loop: CountedLoop) -> Terms:
        facts = self.item.facts
        if facts.is_short(loop, _FEWEST_TRIPS):
            raise Obstacle("the loop is short", loop.node)
        terms = find_terms(self.item, loop, self.axes)
        covered = {part for node in (*terms.at, *terms.unneeded) for part in walk(node)}
        left = [each for each in facts.effects(loop.node.stmt).accesses if each.node not in covered]
        is_spanned = {term.axis for term in terms.distinct} >= set(self.axes)
        is_spanned |= len(self.axes) == 1 and bool(terms.at) and not left
        if left and (len(self.axes) > 1 or not is_spanned):
            what = as_written(left[0].node)
            raise Obstacle(f"{what} cannot be fetched ahead by another work-item", left[0].node)
        if not is_spanned:
            raise Obstacle("the loop loads nothing for work-items to share", loop.node)
        return terms
