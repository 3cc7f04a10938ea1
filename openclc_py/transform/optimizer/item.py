"""What one work-item does, in the form that the rewrites work on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from pycparser import c_ast

from openclc_py.parser.nodes import LOOPS, Node, walk
from openclc_py.transform.jumps import negated
from openclc_py.transform.optimizer.dependence import Dependence
from openclc_py.transform.optimizer.facts import Facts
from openclc_py.transform.optimizer.notes import Note
from openclc_py.transform.optimizer.places import Pairs, Places
from openclc_py.transform.optimizer.structure import items_of
from openclc_py.transform.optimizer.workshop import copied

AXES = "xyz"
INT_LIMIT = (1 << 31) - (1 << 20)
"""With room to round a grid up."""
LAUNCHED = {axis: f"size_{name}" for axis, name in enumerate(AXES)}


class Guard(NamedTuple):
    condition: Node
    otherwise: list[Node]


@dataclass(frozen=True)
class Item:
    facts: Facts
    extents: dict[int, str]
    """How far each axis goes, as a launch expression. `get_global_id` gives the place along it."""
    conditions: tuple[str, ...] = ()
    """Those on the launch under which it does what the kernel does."""
    apart: Pairs = frozenset()
    rewrites: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()

    def copy(self) -> "Item":
        """One whose tree may be changed."""
        return replace(self, facts=Facts(copied(self.facts.function), self.facts.workshop))

    def changed(
        self,
        rewrite: str = "",
        notes: tuple[Note, ...] = (),
        conditions: tuple[str, ...] = (),
        apart: Pairs = frozenset(),
        extents: dict[int, str] | None = None,
    ) -> "Item":
        """After its tree was."""
        return Item(
            Facts(self.facts.function, self.facts.workshop),
            self.extents | (extents or {}),
            (*self.conditions, *conditions),
            self.apart | apart,
            (*self.rewrites, *filter(None, [rewrite])),
            (*self.notes, *notes),
        )

    @cached_property
    def dependence(self) -> Dependence:
        return Dependence(self.facts)

    @cached_property
    def places(self) -> Places:
        return Places(self.facts, self.dependence)

    @property
    def axes(self) -> list[int]:
        """Those that it asks about. Along any other, all work-items do the same."""
        return sorted(self.facts.whole.axes)

    @property
    def total(self) -> str:
        """How many work-items differ, as a launch expression."""
        return " * ".join(self.extents[axis] for axis in self.axes) or "1"

    @property
    def steps(self) -> list[Node | Guard]:
        """The declarations and tests that lead to its main work. They have no effect."""
        return self._parts[0]

    @property
    def core(self) -> list[Node]:
        return self._parts[1]

    @cached_property
    def _parts(self) -> tuple[list[Node | Guard], list[Node]]:
        steps: list[Node | Guard] = []
        core = items_of(self.facts.body)
        while core and isinstance(last := core[-1], c_ast.If):
            are_declarations = all(isinstance(each, c_ast.Decl) for each in core[:-1])
            if not are_declarations or not self.facts.effects(*core[:-1], last.cond).is_pure:
                break
            main, other, condition = last.iftrue, last.iffalse, last.cond
            if other and self._weight(other) > self._weight(main):
                main, other, condition = other, main, negated(condition)
            steps += [*core[:-1], Guard(condition, items_of(other))]
            core = items_of(main)
        return steps, core

    def _weight(self, branch: Node) -> tuple[bool, int]:
        has_loop = any(isinstance(node, LOOPS) for node in walk(branch))
        return has_loop, self.facts.effects(branch).cost
