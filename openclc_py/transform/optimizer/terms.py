"""Finds the values in a loop that any work-item of a group could fetch for their owner.

    for (k...) sum += exp(-a[i * n + k]) * x[k];

Both factors are such terms: they follow from `i`, `k` and memory that stays as it is. Only the sum
has to be done in order.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pycparser import c_ast

from openclc_py.parser.nodes import LOOPS, Node
from openclc_py.parser.types import Number
from openclc_py.transform.jumps import negated
from openclc_py.transform.optimizer.effects import FUNCTION_COST, Access, surely_evaluated
from openclc_py.transform.optimizer.facts import CountedLoop, text_of
from openclc_py.transform.optimizer.item import Item
from openclc_py.transform.optimizer.notes import Obstacle
from openclc_py.transform.optimizer.places import Pairs, Stride
from openclc_py.transform.optimizer.ranges import Ranges
from openclc_py.transform.optimizer.structure import blocks_in, items_of
from openclc_py.transform.syntax import is_lvalue, is_unary, target_of

Conditions = tuple[Node, ...]


@dataclass(eq=False)
class Term:
    node: Node
    number: Number
    conditions: Conditions
    axis: int | None
    """The one tiled axis that it depends on, if any."""
    walks_row: bool
    """Whether neighbours in memory are those of the next trip, and not of the next work-item."""
    is_loaded: bool = True
    is_stored: bool = False


@dataclass
class Terms:
    """Those of one loop."""

    loop: CountedLoop
    at: dict[Node, Term] = field(default_factory=dict)
    conditions: dict[Node, Conditions] = field(default_factory=dict)
    """Under which each declaration in the loop is reached."""
    unneeded: set[Node] = field(default_factory=set)
    """The declarations that only serve terms."""
    apart: Pairs = frozenset()
    launch_conditions: tuple[str, ...] = ()

    @property
    def distinct(self) -> list[Term]:
        return [*dict.fromkeys(self.at.values())]


def recomputable(item: Item, nodes: list[Node], loop: Node, but: Node = None) -> Pairs | None:
    """What it takes for them to have the same value at any time during a loop, on any work-item."""
    facts = item.facts
    if (definitions := facts.definitions_of(*nodes)) is None:
        return None
    inside = facts.effects(loop)
    top = next(i for i, each in enumerate(item.core) if _holds(each, loop))
    earlier = [each for each in definitions if each.name not in inside.declares]
    later = [each for each in definitions if each.name in inside.declares]
    loads = [each for each in facts.effects(*nodes, *later).accesses if each.node is not but]
    during = item.places.separation_of_all(loads, inside.stores)
    since = item.places.separation_of_all(
        [*facts.effects(*earlier).accesses], facts.effects(*item.core[: top + 1]).stores
    )
    return None if during is None or since is None else during | since


def _holds(statement: Node, loop: Node) -> bool:
    inner = (each for body in blocks_in(statement) for each in items_of(body))
    return statement is loop or any(_holds(each, loop) for each in inner)


def find_terms(item: Item, loop: CountedLoop, axes: tuple[int, ...]) -> Terms:
    """With two axes they are loads alone, which many lanes then share."""
    finder = _Finder(item, loop, axes)
    if len(axes) == 1:
        finder.find_stored()
    finder.search(loop.node.stmt, ())
    return finder.terms


class _Finder:
    def __init__(self, item: Item, loop: CountedLoop, axes: tuple[int, ...]) -> None:
        self.item = item
        self.facts = item.facts
        self.loop = loop
        self.axes = axes
        self.terms = Terms(loop)
        self.inside = self.facts.effects(loop.node.stmt)
        self.needed: set[str] = set()
        """The variables that the owner reads, in what has been searched."""
        self.known: dict[tuple[str, Conditions], Term] = {}

    def find_stored(self) -> None:
        """Elements that one trip stores and no other touches."""
        for statement in items_of(self.loop.node.stmt):
            if not isinstance(statement, c_ast.Assignment) or statement.lvalue in self.terms.at:
                continue
            lvalue, are_same = statement.lvalue, self.item.places.are_same
            same = [each for each in self.inside.accesses if are_same(lvalue, each.node)]
            others = [each for each in self.inside.accesses if each not in same]
            alone = self.item.places.separation_of_all(same, others)
            settled = recomputable(self.item, [lvalue], self.loop.node, but=lvalue)
            term = self.term(lvalue, ()) if same and settled is not None else None
            if alone is None or settled is None or term is None or term.axis is None:
                continue
            ranges = Ranges(self.item)
            try:
                ranges.require_distinct(self.item.places.of(same[0]).index, self.loop)
            except Obstacle:
                continue
            term.is_stored, term.is_loaded = True, not all(each.is_store for each in same)
            self.terms.at.update({each.node: term for each in same})
            self.terms.apart |= alone | settled
            self.terms.launch_conditions += tuple(ranges.conditions)

    def search(self, body: Node, conditions: Conditions) -> None:
        """Backwards, to know which declarations the owner needs."""
        for statement in reversed(items_of(body)):
            if isinstance(statement, c_ast.If):
                if recomputable(self.item, [statement.cond], self.loop.node) is not None:
                    self.search(statement.iftrue, (*conditions, statement.cond))
                    self.search(statement.iffalse, (*conditions, negated(statement.cond)))
                else:
                    self.leave(*blocks_in(statement))
                self.pick(statement.cond, conditions)
            elif isinstance(statement, LOOPS | c_ast.Switch):
                self.leave(statement)
            elif not isinstance(statement, c_ast.Decl):
                self.pick(statement, conditions)
            else:
                self.leave(statement.type)
                if statement.init:
                    self.declaration(statement, conditions)

    def declaration(self, node: Node, conditions: Conditions) -> None:
        self.terms.conditions[node] = conditions
        is_fixed = node.name not in self.facts.changing and self.facts.effects(node).is_pure
        if is_fixed and node.name not in self.needed:
            self.terms.unneeded.add(node)
        elif not (len(self.axes) == 1 and self.take(node.init, conditions)):
            self.pick(node.init, conditions)

    def pick(self, node: Node, conditions: Conditions) -> None:
        if node in self.terms.at or (self.is_candidate(node) and self.take(node, conditions)):
            return
        if isinstance(node, c_ast.ID) or is_unary(node, "&"):
            self.leave(node)
            return
        sure = set(surely_evaluated(node))
        for part in node:
            is_object = part is target_of(node) or getattr(node, "type", "") == "."
            if part in sure and not is_object and not isinstance(part, c_ast.Typename):
                self.pick(part, conditions)
            else:
                self.leave(part)

    def leave(self, *nodes: Node) -> None:
        """To the owner."""
        for node in nodes:
            if node not in self.terms.at:
                effects = self.facts.effects(node)
                self.needed |= effects.reads | effects.writes

    def is_candidate(self, node: Node) -> bool:
        if node not in self.facts.typer.typed:
            return False
        effects = self.facts.effects(node)
        if len(self.axes) > 1:
            return any(access.node is node for access in effects.accesses)
        is_member = isinstance(node, c_ast.StructRef)
        return is_member or bool(effects.accesses) or effects.cost >= FUNCTION_COST

    def take(self, node: Node, conditions: Conditions) -> bool:
        pairs = recomputable(self.item, [node, *conditions], self.loop.node)
        term = None if pairs is None else self.term(node, conditions)
        if pairs is None or term is None:
            return False
        self.terms.at[node] = self.known.setdefault((text_of(node), conditions), term)
        self.terms.apart |= pairs
        return True

    def term(self, node: Node, conditions: Conditions) -> Term | None:
        number, sources = self.facts.typer.type_of(node), self.item.dependence.of(node, *conditions)
        axes = [axis for axis in self.axes if axis in sources]
        if not isinstance(number, Number) or number.element == "half" or len(axes) > 1:
            return None
        work = [node, *self.inner_definitions(node)]
        moving = [*self.moving_accesses(work)]
        is_costly = self.facts.effects(*work).cost >= FUNCTION_COST and not is_lvalue(node)
        if self.loop.name not in sources or not (moving or is_costly):
            return None
        is_column = any(self.item.places.stride(a, x) == Stride.NEAR for a in moving for x in axes)
        return Term(node, number, conditions, axes[0] if axes else None, not is_column)

    def inner_definitions(self, node: Node) -> list[Node]:
        definitions = self.facts.definitions_of(node) or ()
        return [each for each in definitions if each.name in self.inside.declares]

    def moving_accesses(self, nodes: list[Node]) -> Iterator[Access]:
        accesses = self.facts.effects(*nodes).accesses
        return (each for each in accesses if self.loop.name in self.item.dependence.of(each.node))
