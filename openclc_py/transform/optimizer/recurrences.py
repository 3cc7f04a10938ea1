"""Hands a value to the next trip of a loop in a variable, where it went through memory.

    for (k = 1; ...)                        float previous = loop runs ? x[0] : 0;
        x[k] += x[k - 1];                   for (k = 1; ...) { x[k] += previous; previous = x[k]; }

Each trip then touches one element of its own, which can be staged.
"""

from pycparser import c_ast

from openclc_py.parser.nodes import Node, declaration
from openclc_py.parser.types import Number
from openclc_py.transform.optimizer.effects import Access, surely_evaluated
from openclc_py.transform.optimizer.facts import CountedLoop
from openclc_py.transform.optimizer.item import Item
from openclc_py.transform.optimizer.notes import note_at
from openclc_py.transform.optimizer.registers import on_first_trip, or_zero
from openclc_py.transform.optimizer.spelling import as_written
from openclc_py.transform.optimizer.structure import home_of, items_of
from openclc_py.transform.optimizer.workshop import copied, replace


def carry_recurrences(item: Item) -> Item:
    while _find(item):
        item = item.copy()
        found = _find(item)
        assert found
        item = _carried(item, *found)
    return item


def _find(item: Item) -> tuple[CountedLoop, Access, list[Access]] | None:
    """A loop, a store in it, and the loads of what that stored on the trip before."""
    for loop in item.facts.loops.values():
        statements = items_of(loop.node.stmt)
        for count, statement in enumerate(statements, 1):
            stores = item.facts.effects(statement).stores
            if isinstance(statement, c_ast.Assignment) and len(stores) == 1 and not loop.has_jumps:
                loads = _previous(item, loop, stores[0], statements[:count])
                if loads and stores[0].node is statement.lvalue:
                    return loop, stores[0], loads
    return None


def _previous(item: Item, loop: CountedLoop, store: Access, ahead: list[Node]) -> list[Access]:
    facts, places = item.facts, item.places
    inside, number = facts.effects(loop.node.stmt), facts.typer.type_of(store.node)
    others = [each for each in inside.stores if each is not store]
    if not isinstance(number, Number) or number.element == "half":
        return []
    if places.separation_of_all([store], others) is None or not _is_steady(item, loop, store):
        return []
    index = places.of(store).index
    # An atom that hides the counter would not move by a fixed amount.
    hidden = (
        facts.effects(facts.atoms[a]).reads for a in index.atoms - {loop.name} if a in facts.atoms
    )
    slope = index.coefficient(loop.name)
    if any(loop.name in reads for reads in hidden) or loop.name in slope.atoms or not slope.terms:
        return []
    loads = [
        each
        for each in facts.effects(*ahead).accesses
        if places.distance(store.node, each.node) == slope * loop.step
        and _is_steady(item, loop, each)
    ]
    sure = {node for statement in ahead for node in surely_evaluated(statement)}
    return loads if any(each.node in sure for each in loads) else []


def _is_steady(item: Item, loop: CountedLoop, access: Access) -> bool:
    """Whether its address changes only with the counter."""
    facts = item.facts
    own, inside = facts.effects(access.node), facts.effects(loop.node.stmt)
    changing = inside.writes | inside.declares | facts.whole.escapes
    return own.is_pure and len(own.accesses) == 1 and not own.reads & changing


def _carried(item: Item, loop: CountedLoop, store: Access, loads: list[Access]) -> Item:
    facts = item.facts
    number, name = facts.typer.type_of(store.node), facts.workshop.fresh("previous")
    assert isinstance(number, Number)
    others = [each for each in facts.effects(loop.node.stmt).stores if each is not store]
    apart = item.places.separation_of_all([store], others) or frozenset()
    note = note_at(loads[0].node, f"{as_written(loads[0].node)} is kept from the trip before")
    runs, first = (on_first_trip(loop, node) for node in (loop.node.cond, loads[0].node))
    replace(loop.node.stmt, {each.node: c_ast.ID(name, each.node.coord) for each in loads})
    loop.node.stmt.block_items.append(c_ast.Assignment("=", c_ast.ID(name), copied(store.node)))
    home = home_of(loop.node, facts.body)
    variable = declaration(number.name, name, or_zero(runs, first, number))
    home.block_items.insert(home.block_items.index(loop.node), variable)
    return item.changed(notes=(note,), apart=apart)
