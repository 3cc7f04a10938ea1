"""Tells the driver that rows start at multiples of 16 bytes, for launches in which they do.

It may then merge the loads and stores of neighbouring lanes, or of an unrolled loop's trips, into
wide ones.
"""

from openclc_py.parser.nodes import Verbatim, clone
from openclc_py.parser.types import Number
from openclc_py.transform.entry import Entry
from openclc_py.transform.optimizer.facts import WORDS
from openclc_py.transform.optimizer.item import Item
from openclc_py.transform.optimizer.notes import Note

_WIDEST = 16
NOTE = Note("where rows are aligned, neighbouring loads and stores merge into wide ones", None)


def widened(entry: Entry, item: Item, run: int) -> Entry:
    """`run` is how many neighbouring elements a work-item takes."""
    facts = item.facts
    alignments: dict[str, int] = {}
    multiples: dict[str, int] = {}
    for access in facts.whole.accesses:
        place, number = item.places.of(access), facts.typer.type_of(access.node)
        if (
            place.base in facts.positions
            and place.base.isidentifier()
            and isinstance(number, Number)
        ):
            alignments[place.base] = min(_WIDEST, run * number.size)
            elements = max(1, alignments[place.base] // number.size)
            factors = (atom for term, _ in place.index.terms if len(term) > 1 for atom in term)
            for name in (each for each in factors if facts.param_types.get(each) in WORDS):
                multiples[name] = max(elements, multiples.get(name, 1))
    head, guards = clone(entry.head), []
    prologue = [clone(node) for node in entry.prologue]
    for name, alignment in alignments.items():
        position = facts.positions[name]
        variable = next((node for node in prologue if node.name == name), None)
        if variable and not isinstance(variable, Verbatim):
            attribute = f"__attribute__((align_value({alignment})))"
            head.type.args.params[position].type.quals.append(attribute)
            offset = f"oclc_launch.{name}_offset"
            variable.init.name = variable.init.name.replace(offset, f"({offset} & -{alignment}L)")
            guards.append(f"offset({position}) % {alignment} == 0")
    shadows = []
    for name, multiple in multiples.items():
        kind = facts.param_types[name]
        assert isinstance(kind, Number)
        shadows.append(f"{kind.name} oclc_whole_{name} = {name} & -({kind.name}){multiple};")
        shadows.append(f"{{ {kind.name} {name} = oclc_whole_{name};")
        guards.append(f"argument({facts.positions[name]}) % {multiple} == 0")
    body = [*map(Verbatim, shadows), *entry.body, Verbatim("}" * len(multiples))]
    return entry._replace(
        head=head,
        prologue=prologue,
        body=body,
        rewrites=(*entry.rewrites, "wide"),
        guards=(*entry.guards, *guards),
    )
