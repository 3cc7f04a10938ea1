"""Gives a kernel other axes, another block, and several of the user's work-items for each one.

    int y0 = get_global_id(1) * 2, y1 = y0 + 1;
    if (y1 < size_y && guard(y0) && guard(y1)) { ...both, fused... return; }
    for (each of the two) if (y < size_y) { ...one, as written... }

The guards have no effect, so the loop that serves the ragged edges can start from the top.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from pycparser import c_ast

from openclc_py.parser.nodes import LOOPS, walk
from openclc_py.transform.optimizer.design import Design, grid_conditions, padded, shape_name, tiles
from openclc_py.transform.optimizer.item import AXES, Guard, Item
from openclc_py.transform.optimizer.lanes import Lanes
from openclc_py.transform.optimizer.merged_tests import can_merge_tests, under_merged_tests
from openclc_py.transform.optimizer.notes import Note, Obstacle
from openclc_py.transform.optimizer.spelling import Speller, extent_name, id_name
from openclc_py.transform.optimizer.structure import items_of


class Layout(NamedTuple):
    """Each has an entry for every axis of the new launch."""

    order: tuple[int, ...]
    """The user's axis that it runs along."""
    block: tuple[int, ...]
    lanes: tuple[int, ...]
    is_spaced: bool = False
    """Whether the lanes along the first are a block apart, so that their accesses coalesce."""
    unrolled: int = 0
    """How far to unroll each innermost loop that the user has said nothing about."""
    is_wide: bool = False
    hints_width: bool = False
    fits_rows: bool = False
    """Whether the block narrows to a short row, where its spare work-items would cost time."""

    def spacing(self, position: int) -> int:
        return self.block[0] if self.is_spaced and position == 0 else 1


def refuse_returns(item: Item) -> None:
    for node in walk(item.facts.body):
        if isinstance(node, c_ast.Return):
            raise Obstacle("it returns from within a loop or a nested branch", node)


def regroup(item: Item, layout: Layout, *, merges_tests: bool) -> Design:
    hints = _unrolling(item, layout.unrolled) | item.facts.workshop.hints
    lanes = Lanes(item, dict(zip(layout.order, layout.lanes, strict=True)))
    speller = Speller(item.facts.typer, hints)
    whole = speller.statements(*items_of(item.facts.body))
    bounds = {axis: f"{id_name(axis)} < (int){extent_name(axis)}" for axis in layout.order}
    is_inside = " && ".join(bounds.values()) or "1"
    lines = [*_ids(layout, lanes)]
    if lanes.counts:
        refuse_returns(item)
        lines += _all_together(item, layout, lanes)
        lines += _one_by_one(layout, lanes, [f"if ({is_inside}) {{", *whole, "}"])
    elif merges_tests and can_merge_tests(item):
        lines += under_merged_tests(item, speller, bounds)
    else:
        lines += [f"if (!({is_inside})) return;", *whole]
    size = (
        tiles(item.extents[axis], count * layout.spacing(position), layout.spacing(position))
        for position, (axis, count) in enumerate(zip(layout.order, layout.lanes, strict=True))
    )
    name, notes = _described(item, layout)
    block = padded(layout.block)
    if layout.fits_rows:
        block = (_fitted(item.extents[layout.order[0]], layout.block[0]), *block[1:])
    return Design(name, lines, padded(size), block, notes, grid_conditions(item))


def _fitted(extent: str, widest: int) -> str:
    """PoCL would compile the kernel anew for each width."""
    return f"{widest} if pocl else min({widest}, max(16, {tiles(extent, 16, 16)}))"


def _unrolling(item: Item, factor: int) -> dict[str, str]:
    """One with a known count is the driver's to unroll whole."""
    facts = item.facts
    return {
        str(node.coord): f"unroll {factor}"
        for node, loop in facts.loops.items()
        if factor
        and facts.span(loop).atoms
        and not any(isinstance(each, LOOPS) for each in walk(node.stmt))
    }


def _ids(layout: Layout, lanes: Lanes) -> Iterator[str]:
    for position, (axis, count) in enumerate(zip(layout.order, layout.lanes, strict=True)):
        spacing, first = layout.spacing(position), lanes.id_of(axis, {axis: 0})
        # Intel's CPU driver sees that neighbours are adjacent in this form, and not in others.
        start = f"(uint)get_group_id({position}) * (uint)get_local_size({position})"
        own, times = f"(uint)get_local_id({position})", f" * {count}" * (count > 1)
        place = f"{start}{times} + {own})" if spacing > 1 else f"{start} + {own}){times}"
        yield f"int {first} = (int)({place};"
        for lane in range(1, count):
            yield f"int {lanes.id_of(axis, {axis: lane})} = {first} + {lane * spacing};"


def _all_together(item: Item, layout: Layout, lanes: Lanes) -> Iterator[str]:
    last = lanes.all[-1]
    tests = (f"{lanes.id_of(axis, last)} < (int){extent_name(axis)}" for axis in layout.order)
    yield f"if ({' && '.join(tests)}) {{"
    for step in item.steps:
        if isinstance(step, Guard):
            each = lanes.each(item.dependence.of(step.condition), {})
            tests = (f"!!{lanes.speller(lane).value(step.condition)}" for lane in each)
            yield f"if ({' & '.join(tests)}) {{"
        else:
            yield from lanes.fused([step], {}, is_masked=False)
    yield from lanes.fused(item.core, {}, is_masked=False)
    yield "return;"
    yield from "}" * (1 + sum(isinstance(step, Guard) for step in item.steps))


def _one_by_one(layout: Layout, lanes: Lanes, work: list[str]) -> Iterator[str]:
    yield "#pragma unroll 1"
    yield f"for (int oclc_lane = 0; oclc_lane < {len(lanes.all)}; oclc_lane++) {{"
    for position, (axis, count) in enumerate(zip(layout.order, layout.lanes, strict=True)):
        if count > 1:
            place = f"oclc_lane / {math.prod(layout.lanes[:position])} % {count}"
            yield f"int {id_name(axis)} = {id_name(axis)}0 + {place} * {layout.spacing(position)};"
    yield from (*work, "}")


def _described(item: Item, layout: Layout) -> tuple[str, tuple[Note, ...]]:
    name, messages = f"block{shape_name(layout.block)}", []
    if (count := math.prod(layout.lanes)) > 1:
        name += f"+items{shape_name(layout.lanes)}{'s' * layout.is_spaced}"
        messages.append(f"each work-item does the work of {count}, and shares what is uniform")
    if layout.unrolled:
        name += f"+unrolled{layout.unrolled}"
        messages.append(f"inner loops are unrolled {layout.unrolled} times, so their loads overlap")
    if layout.order[:1] != tuple(item.axes[:1]):
        name = f"swapped+{name}"
        axis = AXES[layout.order[0]]
        messages.append(f"neighbouring work-items run along {axis}, where memory is contiguous")
    messages.append(f"the block is {'at most ' * layout.fits_rows}{shape_name(layout.block)}")
    return name, tuple(Note(message, None) for message in messages)
