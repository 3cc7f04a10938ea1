"""Lets each group count in local memory, and add its totals to the user's counters at the end.

    atomic_inc(&bins[v]);        if (v < 4096) atomic_inc(&own[v]); else atomic_inc(&bins[v]);

Integer sums come out the same in any order. A few groups share all the user's work-items, so that
clearing and adding up cost little.
"""

from collections.abc import Iterator

from openclc_py.parser.nodes import Node, arguments_of, called_name
from openclc_py.transform.optimizer.design import Design, grid_conditions, padded
from openclc_py.transform.optimizer.item import INT_LIMIT, Item
from openclc_py.transform.optimizer.notes import Obstacle, note_at
from openclc_py.transform.optimizer.regroup import refuse_returns
from openclc_py.transform.optimizer.spelling import Speller, extent_name, id_name
from openclc_py.transform.optimizer.structure import items_of
from openclc_py.transform.optimizer.tallies import find_tallies
from openclc_py.transform.optimizer.trips import BARRIER

_BINS = 4096
"""Of all the counters together."""


def privatise(item: Item, block: int, groups: str) -> Design:
    """A group of one work-item needs no atomics, and takes its share in one piece."""
    refuse_returns(item)
    tallies, apart = find_tallies(item)
    if not tallies:
        raise Obstacle("it has no integer counters that atomics only add to")
    typer, facts = item.facts.typer, item.facts
    adders = {name: _adder(call) for call, name in tallies.items()}
    elements = {name: facts.param_types[name].target.name for name in adders}  # type: ignore[union-attr]
    tables = {name: f"oclc_own{facts.positions[name]}" for name in adders}
    bins = _BINS // len(adders)
    plain = Speller(typer, facts.workshop.hints)

    def in_local_memory(call: Node) -> str | None:
        if (name := tallies.get(call)) is None:
            return None
        pointer, *rest = map(plain.value, arguments_of(call))
        amount = f"({elements[name]}){rest[0] if rest else 1}"
        sign = "-" if called_name(call)[-3:].lower() in ("sub", "dec") else "+"
        own = f"{tables[name]}[oclc_bin]"
        add = f"{adders[name]}(&{own}, {sign}{amount})" if block > 1 else f"{own} {sign}= {amount}"
        test = f"ulong oclc_bin = {pointer} - {name};\nif (oclc_bin < {bins})"
        return f"{{\n{test} {add};\nelse {plain.visit(call)};\n}}"

    each_bin = f"for (uint oclc_bin = get_local_id(0); oclc_bin < {bins}; oclc_bin += {block})"
    speller = Speller(typer, facts.workshop.hints, instead=in_local_memory)
    lines = [f"{'local ' * (block > 1)}{elements[n]} {tables[n]}[{bins}];" for n in adders]
    lines += [f"{each_bin} {tables[name]}[oclc_bin] = 0;" for name in adders]
    lines += [*[BARRIER] * (block > 1), *_each_item(item, is_alone=block == 1)]
    lines += [*speller.statements(*items_of(facts.body)), "}", *[BARRIER] * (block > 1)]
    for name, adder in adders.items():
        own = f"{tables[name]}[oclc_bin]"
        lines.append(f"{each_bin} if ({own}) {adder}({name} + oclc_bin, {own});")
    notes = (
        note_at(call, f"each group counts {n} apart, and adds it once")
        for call, n in tallies.items()
    )
    conditions = (*grid_conditions(item), f"{item.total} < {INT_LIMIT}")
    size = padded([f"{groups} * {block}"])
    return Design(f"privatised{block}", lines, size, padded([block]), (*notes,), conditions, apart)


def _adder(call: Node) -> str:
    name = called_name(call)
    return name[:-3] + ("Add" if name[-3].isupper() else "add")


def _each_item(item: Item, *, is_alone: bool) -> Iterator[str]:
    yield f"ulong oclc_total = {' * '.join(map(extent_name, item.axes)) or 1};"
    if is_alone:
        first, end = (f"oclc_total * (get_global_id(0) + {n}) / get_global_size(0)" for n in (0, 1))
        yield f"uint oclc_end = {end};"
        yield f"for (uint oclc_item = {first}; oclc_item < oclc_end; oclc_item++) {{"
    else:
        yield "for (uint oclc_item = get_global_id(0); oclc_item < (uint)oclc_total;"
        yield "oclc_item += get_global_size(0)) {"
    rest = "oclc_item"
    for axis in item.axes:
        extent = f"(uint){extent_name(axis)}"
        yield f"int {id_name(axis)} = {rest}{f' % {extent}' * (axis != item.axes[-1])};"
        rest += f" / {extent}"
