"""On which axes and loop counters each value depends. One with no axis is uniform."""

from collections import defaultdict

from pycparser import c_ast

from openclc_py.parser.nodes import LOOPS, Node
from openclc_py.transform.optimizer.facts import Facts
from openclc_py.transform.optimizer.structure import blocks_in, items_of

Sources = frozenset[int | str]
"""Axes, and the names of counters."""
_EVERY_AXIS: Sources = frozenset({0, 1, 2})


class Dependence:
    """With no race, two work-items that read one address get one value, so loads add nothing."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.variables: dict[str, Sources] = defaultdict(frozenset)
        self.variables.update(dict.fromkeys(facts.whole.escapes, _EVERY_AXIS))
        self.variables.update({name: frozenset({name}) for name in facts.counters})
        self._controls: dict[Node, Sources] = defaultdict(frozenset)
        self._depths: dict[str, int] = {}
        self._is_settled = False
        while not self._is_settled:
            self._is_settled = True
            self._visit(facts.body, [])

    def of(self, *nodes: Node) -> Sources:
        effects = self.facts.effects(*nodes)
        if effects.counts or effects.is_indirect:
            return _EVERY_AXIS.union(*(self.variables[name] for name in effects.reads))
        names = effects.reads | effects.writes | effects.declares
        return frozenset().union(effects.axes, *(self.variables[name] for name in names))

    def of_control(self, statement: Node) -> Sources:
        """What decides which way a branch goes, or how often a loop runs."""
        return self._controls[statement]

    def _visit(self, body: Node, outer: list[Node]) -> None:
        for statement in items_of(body):
            if not blocks_in(statement):
                self._spread([statement], outer, self.of(statement))
                if self.facts.effects(statement).jumps:
                    self._jump(outer, self.of(statement))
                continue
            header = [each for each in statement if each not in blocks_in(statement)]
            self._widen(self._controls, statement, self.of(*header))
            self._spread(header, outer, self._controls[statement])
            for inner in blocks_in(statement):
                self._visit(inner, [*outer, statement])

    def _spread(self, nodes: list[Node], outer: list[Node], sources: Sources) -> None:
        """A condition matters only to the variables that are declared outside it."""
        effects = self.facts.effects(*nodes)
        self._depths.update(dict.fromkeys(effects.declares, len(outer)))
        for name in effects.writes | effects.declares:
            conditions = (self._controls[each] for each in outer[self._depths[name] :])
            self._widen(self.variables, name, sources.union(*conditions))

    def _jump(self, outer: list[Node], sources: Sources) -> None:
        for statement in reversed(outer):
            if isinstance(statement, LOOPS):
                self._widen(self._controls, statement, sources)
                return
            sources |= self._controls[statement]

    def _widen(self, known: dict[Node, Sources], key: str | c_ast.Node, more: Sources) -> None:
        if not more <= known[key]:
            known[key] |= more
            self._is_settled = False
