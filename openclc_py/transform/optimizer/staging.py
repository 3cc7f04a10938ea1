"""Runs long loops in chunks, whose terms the whole group brings into local memory.

With two axes, each term serves a whole row or column of the tile. With one, a group may have
helpers besides its owners, so that a small grid still keeps many loads in flight. Only what the
kernel itself would load is loaded: a row that no one owns repeats one that is owned.
"""

import math
from collections.abc import Iterator

from pycparser import c_ast

from openclc_py.parser.nodes import Node
from openclc_py.transform.optimizer.chunks import Chunks
from openclc_py.transform.optimizer.design import Design, grid_conditions, padded, shape_name, tiles
from openclc_py.transform.optimizer.item import Guard, Item
from openclc_py.transform.optimizer.lanes import ACTIVE, Lanes
from openclc_py.transform.optimizer.notes import note_at
from openclc_py.transform.optimizer.regroup import refuse_returns
from openclc_py.transform.optimizer.spelling import Speller, as_written, extent_name, id_name
from openclc_py.transform.optimizer.staged_loops import StagedLoops
from openclc_py.transform.optimizer.structure import items_of
from openclc_py.transform.optimizer.tiles import Tiles, Tiling
from openclc_py.transform.optimizer.trips import BARRIER, RaggedTrips, Trips

_FEWEST_RAGGED_TRIPS = 12


def stage(item: Item, staged: StagedLoops, tiling: Tiling) -> Design:
    refuse_returns(item)
    stager = _Stager(item, staged, tiling)
    lines = [*stager.declarations(), *stager.owners(), *stager.statements(item.core)]
    first, *others = tiling.axes
    size = [
        tiles(item.extents[first] if item.axes else "1", tiling.width(first), tiling.threads),
        *(tiles(item.extents[axis], tiling.width(axis)) for axis in others),
        *(item.extents[axis] for axis in item.axes if axis not in tiling.axes),
    ]
    shape = shape_name(map(tiling.width, tiling.axes))
    notes = (
        note_at(
            term.node, f"{as_written(term.node)} goes through local memory, in tiles of {shape}"
        )
        for terms in staged.terms.values()
        for term in terms.distinct
    )
    conditions = (*grid_conditions(item), *staged.conditions)
    name = f"staged{shape}x{tiling.chunk}+block{tiling.threads}"
    block = padded([tiling.threads])
    return Design(name, lines, padded(size), block, tuple(notes), conditions, staged.apart)


class _Stager:
    def __init__(self, item: Item, staged: StagedLoops, tiling: Tiling) -> None:
        self.item = item
        self.facts = item.facts
        self.staged = staged
        self.tiling = tiling
        self.lanes = Lanes(item, dict(zip(tiling.axes, tiling.lanes, strict=True)))
        plain, rows = Speller(item.facts.typer, item.facts.workshop.hints), tiling.owners[0]
        self.trips = {
            node: RaggedTrips(item, item.facts.loops[node], plain, tiling.axes[0], rows)
            if node in staged.ragged
            else Trips(item, item.facts.loops[node], plain)
            for node in (*staged.outer, *staged.terms)
        }
        self.tiles = {
            loop: Tiles(terms, tiling, f"loop{index}")
            for index, (loop, terms) in enumerate(staged.terms.items())
        }

    def declarations(self) -> Iterator[str]:
        tiling = self.tiling
        members = " ".join(each.member() for each in self.tiles.values())
        yield f"local union {{ {members} }} oclc_tiles;"
        yield from (line for trips in self.trips.values() for line in trips.declarations())
        yield "uint oclc_thread = get_local_id(0);"
        untiled = [axis for axis in self.item.axes if axis not in tiling.axes]
        for position, axis in enumerate(untiled, len(tiling.axes)):
            yield f"int {id_name(axis)} = get_group_id({position});"
        for position, axis in enumerate(tiling.axes):
            name, owner = id_name(axis), f"oclc_thread / {math.prod(tiling.owners[:position])}"
            yield f"local int {name}_ids[{tiling.width(axis)}], {name}_owned;"
            yield f"int {name}_start = (int)get_group_id({position}) * {tiling.width(axis)};"
            yield f"int {name}_owner = {owner} % {tiling.owners[position]};"
            for lane in self.lanes.each(frozenset({axis}), {}):
                row = tiling.row(axis, lane)
                yield f"int {self.lanes.id_of(axis, lane)} = {name}_start + {row};"

    def owners(self) -> Iterator[str]:
        """Works out which lanes are active, and tells the group which rows they own."""
        lanes, tiling = self.lanes, self.tiling
        yield f"{'ulong' if len(lanes.all) > 32 else 'uint'} {ACTIVE} ="
        yield f"oclc_thread < {math.prod(tiling.owners)} ? {lanes.bits({})} : 0;"
        for axis in tiling.axes:
            for lane in lanes.each(frozenset({axis}), {}):
                extent = f"(int){extent_name(axis)}" if self.item.axes else 1
                yield f"if ({lanes.id_of(axis, lane)} >= {extent}) {ACTIVE} &= ~{lanes.bits(lane)};"
        for step in self.item.steps:
            yield from self.guard(step) if isinstance(step, Guard) else self.masked(step)
        for axis in tiling.axes:
            yield f"{self.each_row(axis)} {id_name(axis)}_ids[oclc_row] = -1;"
            yield f"if (oclc_thread == 0) {id_name(axis)}_owned = -1;"
        yield BARRIER
        for axis in tiling.axes:
            name = id_name(axis)
            yield f"int {name}_last = -1;"
            for lane in lanes.each(frozenset({axis}), {}):
                row, own = f"{name}_ids[{tiling.row(axis, lane)}]", lanes.id_of(axis, lane)
                yield f"if ({ACTIVE} & {lanes.bits(lane)}) {row} = {name}_last = {own};"
            yield f"if ({ACTIVE}) atomic_max(&{name}_owned, {name}_last);"
        yield BARRIER
        yield f"if ({id_name(tiling.axes[0])}_owned < 0) return;"
        for axis in tiling.axes:
            row = f"{id_name(axis)}_ids[oclc_row]"
            yield f"{self.each_row(axis)} if ({row} < 0) {row} = {id_name(axis)}_owned;"

    def each_row(self, axis: int) -> str:
        width, threads = self.tiling.width(axis), self.tiling.threads
        return f"for (uint oclc_row = oclc_thread; oclc_row < {width}; oclc_row += {threads})"

    def guard(self, step: Guard) -> Iterator[str]:
        for lane in self.lanes.each(self.item.dependence.of(step.condition), {}):
            bits, test = self.lanes.bits(lane), self.lanes.speller(lane).value(step.condition)
            yield f"if (({ACTIVE} & {bits}) && !{test}) {{"
            yield from self.lanes.fused(step.otherwise, lane, is_masked=True)
            yield from (f"{ACTIVE} &= ~{bits};", "}")

    def masked(self, statement: Node) -> Iterator[str]:
        lines = self.lanes.fused([statement], {}, is_masked=True)
        has_accesses = self.facts.effects(statement).accesses
        if isinstance(statement, c_ast.Decl) or not self.lanes.counts or not has_accesses:
            yield from lines
            return
        yield f"if ({ACTIVE} == {self.lanes.bits({})}) {{"
        yield from self.lanes.fused([statement], {}, is_masked=False)
        yield from ("} else {", *lines, "}")

    def statements(self, statements: list[Node]) -> Iterator[str]:
        for statement in statements:
            if (trips := self.trips.get(statement)) is None:
                yield from self.masked(statement)
                continue
            yield from ("{", BARRIER, *trips.counted())
            if statement in self.staged.outer:
                trip = f"oclc_trip_{trips.loop.name}"
                yield f"for ({trips.unsigned} {trip} = 0; {trip} < {trips.count}; {trip}++) {{"
                yield from (trips.counter(trip), *self.statements(items_of(statement.stmt)))
            elif isinstance(trips, RaggedTrips):
                # The launch could not tell that the rows are too short to gain.
                yield from (
                    f"if ({trips.most} < {_FEWEST_RAGGED_TRIPS}) {{",
                    *self.masked(statement),
                )
                yield from ("} else {", *Chunks(trips, self.tiles[statement], self.lanes).lines())
            else:
                yield from ("{", *Chunks(trips, self.tiles[statement], self.lanes).lines())
            yield from ("}", BARRIER, "}")
