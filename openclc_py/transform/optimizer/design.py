"""The body and the launch that a rewrite gives a kernel, and the entry point that has them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from openclc_py.parser.nodes import Verbatim
from openclc_py.transform.entry import Entry
from openclc_py.transform.optimizer.item import AXES, INT_LIMIT, LAUNCHED, Item
from openclc_py.transform.optimizer.notes import Note
from openclc_py.transform.optimizer.places import Pairs
from openclc_py.transform.optimizer.spelling import indented

_HIDDEN = re.compile(r"oclc_launch\.(size|block|groups|extent)_([xyz])\b")


class Design(NamedTuple):
    rewrite: str
    lines: list[str]
    size: tuple[str, ...]
    block: tuple[str, ...]
    notes: tuple[Note, ...]
    conditions: tuple[str, ...] = ()
    apart: Pairs = frozenset()


def entry_for(base: Entry, design: Design, item: Item | None) -> Entry:
    text, extents = indented(design.lines), item.extents if item else LAUNCHED
    hidden = {}
    conditions = [*(item.conditions if item else ()), *design.conditions]
    for kind, axis in _HIDDEN.findall(text):
        derived = {"groups": f"size_{axis} // block_{axis}", "extent": extents[AXES.index(axis)]}
        hidden[f"{kind}_{axis}"] = derived.get(kind, f"{kind}_{axis}")
        conditions += [f"size_{axis} < {INT_LIMIT}"] * (kind == "block")
    return base._replace(
        body=[Verbatim(text)],
        rewrites=(*base.rewrites, *(item.rewrites if item else ()), design.rewrite),
        hidden=base.hidden + tuple(sorted(hidden.items())),
        guards=tuple(dict.fromkeys(conditions)),
        apart=base.apart | design.apart | (item.apart if item else frozenset()),
        size=design.size,
        block=design.block,
    )


def grid_conditions(item: Item) -> tuple[str, ...]:
    """For a launch that counts in `int`, and runs one work-item for all that would do the same."""
    unused = [axis for axis in item.extents if axis not in item.axes and item.facts.whole.counts]
    return (
        *(f"{item.extents[axis]} < {INT_LIMIT}" for axis in item.axes),
        *(f"{item.extents[axis]} == 1" for axis in unused),
    )


def tiles(extent: str, width: int, each: int = 1) -> str:
    """The work-items of a launch that has `each` for every `width` of the extent."""
    count = f"({extent} + {width - 1}) // {width}" if width > 1 else extent
    return f"{count} * {each}" if each > 1 else count


def padded(sizes: Iterable[object]) -> tuple[str, ...]:
    return (*map(str, sizes), "1", "1", "1")[:3]


def shape_name(sizes: Iterable[int]) -> str:
    return "x".join(map(str, sizes))
