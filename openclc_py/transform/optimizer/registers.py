"""Keeps in a variable what a loop would load or store again and again.

c[i] = 0;                               float held = 0;
for (...) c[i] += a[k] * s[j];          float scale = loop runs ? s[j] : 0;
                                        for (...) held += a[k] * scale;
                                        c[i] = held;
"""

from collections.abc import Iterator

from pycparser import c_ast

from openclc_py.parser.nodes import LOOPS, Node, declaration, type_name, walk
from openclc_py.parser.types import Number
from openclc_py.transform.jumps import block
from openclc_py.transform.optimizer.effects import Access, surely_evaluated
from openclc_py.transform.optimizer.facts import CountedLoop
from openclc_py.transform.optimizer.item import Item
from openclc_py.transform.optimizer.notes import Note, note_at
from openclc_py.transform.optimizer.places import Pairs
from openclc_py.transform.optimizer.spelling import as_written
from openclc_py.transform.optimizer.structure import blocks_in, items_of
from openclc_py.transform.optimizer.workshop import converted_as, copied, replace
from openclc_py.transform.syntax import integer, is_lvalue

_MOST_HELD = 16


def hold_in_registers(item: Item) -> Item:
    if not any(isinstance(node, LOOPS) for node in walk(item.facts.body)):
        return item
    held = item.copy()
    for count in range(_MOST_HELD):
        if not (change := _Holder(held).hold_one(held.facts.body)):
            return held if count else item
        held = held.changed(notes=(change[0],), apart=change[1])
    return held


class _Holder:
    def __init__(self, item: Item) -> None:
        self.item = item
        self.facts = item.facts

    def hold_one(self, body: Node) -> tuple[Note, Pairs] | None:
        for index, statement in enumerate(items_of(body)):
            if isinstance(statement, LOOPS) and not self.facts.effects(statement).jumps:
                for access in self.facts.effects(statement).accesses:
                    if change := self.hold(access, body, index):
                        return change
            for inner in blocks_in(statement):
                if change := self.hold_one(inner):
                    return change
        return None

    def hold(self, access: Access, body: Node, index: int) -> tuple[Note, Pairs] | None:
        items, lvalue = items_of(body), access.node
        number = self.facts.typer.type_of(lvalue)
        if not is_lvalue(lvalue) or not isinstance(number, Number) or number.element == "half":
            return None
        if (
            isinstance(lvalue, c_ast.ID)
            or (pairs := self.isolation(lvalue, [items[index]])) is None
        ):
            return None
        start, runs, is_owned = index, [], False
        # A store ahead of the loop shows that the address is valid, and this work-item's own.
        for earlier in range(index - 1, -1, -1):
            if self.surely_stores(items[earlier], lvalue):
                wider = self.isolation(lvalue, items[earlier : index + 1])
                start, pairs = (index, pairs) if wider is None else (earlier, wider)
                both = self.facts.effects(lvalue, items[earlier].lvalue)
                changing = (
                    self.facts.effects(*items[earlier:index]).writes | self.facts.whole.escapes
                )
                is_owned = wider is not None or not (
                    len(both.accesses) > 2 or both.reads & changing
                )
                break
        region = items[start : index + 1]
        same = self.same_as(lvalue, region)
        is_stored = any(each.is_store for each in same)
        if not is_owned:
            wanted = {each.node for each in same if each.is_store == is_stored}
            if (found := next(self.surely_reached(items[index], wanted, []), None)) is None:
                return None
            runs = found
        name, value = self.facts.workshop.fresh("held"), copied(lvalue)
        last: Node = c_ast.Assignment("=", copied(lvalue), c_ast.ID(name), lvalue.coord)
        if runs:
            value = or_zero(_all_run(runs), value, number)
            last = c_ast.If(_all_run(runs), block(last), None)
        what = f"{as_written(lvalue)} is {'kept in a register' if is_stored else 'loaded once'}"
        note = note_at(lvalue, f"{what} for the whole loop")
        variables = {each.node: c_ast.ID(name, lvalue.coord) for each in same}
        region = [replace(statement, variables) for statement in region]
        first = declaration(number.name, name, value)
        body.block_items[start : index + 1] = [first, *region, *[last] * is_stored]
        return note, pairs

    def same_as(self, lvalue: Node, region: list[Node]) -> list[Access]:
        accesses = self.facts.effects(*region).accesses
        return [each for each in accesses if self.item.places.are_same(lvalue, each.node)]

    def isolation(self, lvalue: Node, region: list[Node]) -> Pairs | None:
        """What it takes for the object to stay where it is, and be reached in no other way."""
        inside = self.facts.effects(*region)
        if inside.jumps or (settled := self.invariance([lvalue], region, but=lvalue)) is None:
            return None
        same = self.same_as(lvalue, region)
        others = [each for each in inside.accesses if each not in same]
        pairs = self.item.places.separation_of_all(same, others, at_once=True)
        return None if pairs is None else pairs | settled

    def invariance(self, nodes: list[Node], region: list[Node], but: Node = None) -> Pairs | None:
        own, inside = self.facts.effects(*nodes), self.facts.effects(*region)
        changing = inside.writes | inside.declares | self.facts.whole.escapes
        if not own.is_pure or own.reads & changing:
            return None
        loads = [each for each in own.accesses if each.node is not but]
        return self.item.places.separation_of_all(loads, inside.stores)

    def surely_stores(self, statement: Node, lvalue: Node) -> bool:
        is_assignment = isinstance(statement, c_ast.Assignment)
        return is_assignment and self.item.places.are_same(statement.lvalue, lvalue)

    def surely_reached(
        self, statement: Node, wanted: set[Node], outer: list[CountedLoop]
    ) -> Iterator[list[CountedLoop]]:
        """The loops that must each have a trip, for one of `wanted` to be evaluated."""
        loop = self.facts.loops.get(statement)
        if loop and not loop.has_jumps:
            whole = (outer or [loop])[0].node
            if self.invariance([loop.counter.init, loop.end], [whole]) == frozenset():
                for inner in items_of(statement.stmt):
                    yield from self.surely_reached(inner, wanted, [*outer, loop])
        elif wanted.intersection(surely_evaluated(statement)):
            yield outer


def or_zero(condition: Node, value: Node, number: Number) -> Node:
    """`value`, which is evaluated only if the condition holds."""
    return c_ast.TernaryOp(condition, value, c_ast.Cast(type_name(number.name), integer(0)))


def on_first_trip(loop: CountedLoop, node: Node) -> Node:
    """A copy, with the counter's start in place of the counter."""
    twin, start = copied(node), converted_as(loop.counter, loop.counter.init)
    members = {each.field for each in walk(twin) if isinstance(each, c_ast.StructRef)}
    uses = [n for n in walk(twin) if isinstance(n, c_ast.ID) and n.name == loop.name]
    return replace(twin, {use: copied(start) for use in uses if use not in members})


def _all_run(loops: list[CountedLoop]) -> Node:
    *outer, loop = loops
    test = on_first_trip(loop, loop.node.cond)
    return c_ast.BinaryOp("&&", _all_run(outer), test) if outer else test
