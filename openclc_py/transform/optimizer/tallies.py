"""Finds integer atomics that only count, and refuses those on which a work-item could wait."""

import re

from openclc_py.parser import vocabulary
from openclc_py.parser.nodes import Node, arguments_of, called_name, walk
from openclc_py.parser.types import Pointer
from openclc_py.transform.optimizer.facts import WORDS
from openclc_py.transform.optimizer.item import Item
from openclc_py.transform.optimizer.notes import Obstacle
from openclc_py.transform.optimizer.places import Pairs
from openclc_py.transform.optimizer.structure import statements_in

_SUM = re.compile(r"atom(?:ic)?_(?:add|sub|inc|dec)|atomic(?:Add|Sub)")


def refuse_waiting(item: Item) -> None:
    """For a kernel that has atomics. One of its work-items may then not stand for several."""
    statements = set(statements_in(item.facts.body))
    for node in filter(called_name, walk(item.facts.body)):
        if vocabulary.ATOMIC.fullmatch(called_name(node)):
            if node not in statements:
                raise Obstacle("it uses the result of an atomic", node)
        elif item.facts.effects_of_call(node).counts:
            raise Obstacle(f"{called_name(node)} may have an atomic", node)


def find_tallies(item: Item) -> tuple[dict[Node, str], Pairs]:
    """The calls whose order cannot show, each with the parameter that it adds to."""
    facts, tallies, apart = item.facts, {}, set[tuple[int, int]]()
    statements = set(statements_in(facts.body))
    for name, pointer in facts.param_types.items():
        if not isinstance(pointer, Pointer) or pointer.target not in WORDS:
            continue
        own = [each for each in facts.whole.accesses if name in {o.name for o in each.origins}]
        others = [each for each in facts.whole.accesses if each not in own]
        pairs = item.places.separation_of_all(own, others)
        if pairs is not None and all(
            len(each.origins) == 1
            and each.node in statements
            and _SUM.fullmatch(called_name(each.node))
            and facts.typer.type_of(arguments_of(each.node)[0]) == pointer
            and facts.effects(each.node.args).is_pure
            for each in own
        ):
            tallies.update({each.node: name for each in own})
            apart |= pairs
    return tallies, frozenset(apart)
