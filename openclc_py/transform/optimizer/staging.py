"""Runs long loops in chunks, whose terms the whole group brings into local memory.

    for (turn...) {
        fetch the terms of the next chunk, with neighbouring work-items at neighbouring addresses
        owners: run this chunk's trips in order, on the terms in local memory
        put what was fetched into the other buffer
        barrier
    }

With two axes, each term serves a whole row or column of the tile. With one, a group may have
helpers besides its owners, so that a small grid still keeps many loads in flight. Only what the
kernel itself would load is loaded: a row that no one owns repeats one that is owned.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from pycparser import c_ast

from openclc_py.parser.nodes import Node
from openclc_py.parser.types import Number
from openclc_py.transform.optimizer.design import Design, grid_conditions, padded, shape_name, tiles
from openclc_py.transform.optimizer.facts import CountedLoop
from openclc_py.transform.optimizer.item import Guard, Item
from openclc_py.transform.optimizer.lanes import ACTIVE, Lane, Lanes
from openclc_py.transform.optimizer.notes import note_at
from openclc_py.transform.optimizer.regroup import refuse_returns
from openclc_py.transform.optimizer.spelling import Speller, as_written, extent_name, id_name
from openclc_py.transform.optimizer.staged_loops import StagedLoops
from openclc_py.transform.optimizer.structure import items_of
from openclc_py.transform.optimizer.terms import Term, Terms
from openclc_py.transform.optimizer.tiles import Tiles, Tiling

_BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"
_FULL_BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"


class _Trips(NamedTuple):
    """The variables that hold a loop's first value and its number of trips."""

    loop: CountedLoop
    first: str
    count: str
    unsigned: str


def stage(item: Item, staged: StagedLoops, tiling: Tiling) -> Design:
    refuse_returns(item)
    stager = _Stager(item, staged, tiling)
    lines = [*stager.declarations(), *stager.owners(), *stager.statements(item.core)]
    first, *others = tiling.axes
    size = [
        tiles(item.extents[first], tiling.width(first), tiling.threads),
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
        hints = item.facts.workshop.hints
        self.lanes = Lanes(item, dict(zip(tiling.axes, tiling.lanes, strict=True)), hints)
        self.plain = Speller(item.facts.typer, hints)
        self.tiles = {
            loop: Tiles(terms, tiling, f"loop{index}")
            for index, (loop, terms) in enumerate(staged.terms.items())
        }

    def declarations(self) -> Iterator[str]:
        tiling = self.tiling
        members = " ".join(each.member() for each in self.tiles.values())
        yield f"local union {{ {members} }} oclc_tiles;"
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
                is_outside = f"{lanes.id_of(axis, lane)} >= (int){extent_name(axis)}"
                yield f"if ({is_outside}) {ACTIVE} &= ~{lanes.bits(lane)};"
        for step in self.item.steps:
            yield from self.guard(step) if isinstance(step, Guard) else self.masked(step)
        for axis in tiling.axes:
            yield f"{self.each_row(axis)} {id_name(axis)}_ids[oclc_row] = -1;"
            yield f"if (oclc_thread == 0) {id_name(axis)}_owned = -1;"
        yield _BARRIER
        for axis in tiling.axes:
            name = id_name(axis)
            yield f"int {name}_last = -1;"
            for lane in lanes.each(frozenset({axis}), {}):
                yield f"if ({ACTIVE} & {lanes.bits(lane)})"
                yield f"{name}_ids[{tiling.row(axis, lane)}] = {name}_last = {lanes.id_of(axis, lane)};"
            yield f"if ({ACTIVE}) atomic_max(&{name}_owned, {name}_last);"
        yield _BARRIER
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
            if statement not in self.staged.terms and statement not in self.staged.outer:
                yield from self.masked(statement)
                continue
            loop = self.facts.loops[statement]
            unsigned = "ulong" if "long" in loop.compared_as.element else "uint"
            trips = _Trips(loop, f"oclc_first_{loop.name}", f"oclc_count_{loop.name}", unsigned)
            yield from ("{", _FULL_BARRIER, *self.counted(trips))
            if statement in self.staged.outer:
                trip = f"oclc_trip_{loop.name}"
                yield f"for ({unsigned} {trip} = 0; {trip} < {trips.count}; {trip}++) {{"
                yield self.counter(trips, trip)
                yield from (*self.statements(items_of(statement.stmt)), "}")
            else:
                yield from self.in_chunks(trips, self.staged.terms[statement])
            yield from (_FULL_BARRIER, "}")

    def counted(self, trips: _Trips) -> Iterator[str]:
        """Every work-item needs the count, also one that owns nothing."""
        loop, unsigned = trips.loop, trips.unsigned
        yield f"{unsigned} {trips.count} = 0; {self.type_of(loop).name} {trips.first};"
        yield "{"
        definitions = self.facts.definitions_of(loop.counter.init, loop.end) or ()
        yield from self.plain.statements(*definitions, loop.counter)
        ends = f"({unsigned})({loop.compared_as.name}){self.plain.value(loop.end)}", loop.name
        far, near = ends if loop.is_upward else ends[::-1]
        span = f"({unsigned}){far} - ({unsigned}){near}{' - 1' * (len(loop.comparison) == 1)}"
        yield f"{trips.first} = {loop.name};"
        yield f"if {self.plain.value(loop.node.cond)}"
        yield from (f"{trips.count} = ({span}) / {abs(loop.step.constant or 0)} + 1;", "}")

    def type_of(self, loop: CountedLoop) -> Number:
        number = self.facts.typer.symbols[loop.counter].typed.type
        assert isinstance(number, Number)
        return number

    def counter(self, trips: _Trips, trip: str) -> str:
        loop = trips.loop
        step = f"{'+' if loop.is_upward else '-'} ({trip}) * {abs(loop.step.constant or 0)}"
        return f"{self.type_of(loop).name} {loop.name} = {trips.first} {step};"

    def in_chunks(self, trips: _Trips, terms: Terms) -> Iterator[str]:
        tiles, unsigned = self.tiles[trips.loop.node], trips.unsigned
        loaded = [term for term in terms.distinct if term.is_loaded]
        stored = [term for term in terms.distinct if term.is_stored]
        is_helper = f"oclc_thread >= {self.tiling.first_helper}"
        yield f"{unsigned} oclc_turns = {trips.count} / {tiles.chunk} + ({trips.count} % {tiles.chunk} > 0);"
        yield "#pragma unroll 1"
        yield f"for ({unsigned} oclc_turn = 0; oclc_turn <= oclc_turns; oclc_turn++) {{"
        yield f"{unsigned} oclc_next = oclc_turn * {tiles.chunk}, oclc_done = oclc_next - {tiles.chunk};"
        yield "uint oclc_filling = oclc_turn & 1, oclc_ready = oclc_filling ^ 1;"
        yield f"bool oclc_fetches = {is_helper} && oclc_turn < oclc_turns;"
        yield from map(tiles.registers, loaded)
        yield from ("if (oclc_fetches) {", *self.fetch(trips, tiles, loaded), "}")
        yield from (f"if ({ACTIVE} && oclc_turn) {{", *self.consume(trips, tiles), "}")
        yield "if (oclc_fetches) {"
        for term in loaded:
            put = f"{tiles.element(term, 'oclc_filling')} = {tiles.register(term)};"
            yield from tiles.each_slot(term, [put])
        yield from ("}", _BARRIER)
        for term in stored:
            yield from (
                f"if ({is_helper} && oclc_turn) {{",
                *self.put_back(trips, tiles, term),
                "}",
            )
        yield "}"

    def fetch(self, trips: _Trips, tiles: Tiles, loaded: list[Term]) -> Iterator[str]:
        """Terms that lie alike are fetched together, since they often share their work."""
        for kind in dict.fromkeys((term.axis, term.walks_row) for term in loaded):
            alike = [term for term in loaded if (term.axis, term.walks_row) == kind]
            trip = f"oclc_next + oclc_column < {trips.count} ? oclc_next + oclc_column : {trips.count} - 1"
            lines = [*self.as_owner(trips, tiles.terms, alike, trip)]
            for term in alike:
                value = f"{tiles.register(term)} = {self.plain.value(term.node)};"
                lines.append(
                    f"if ({self.holds(term.conditions)}) {value}" if term.conditions else value
                )
            yield from tiles.each_slot(alike[0], lines)

    def put_back(self, trips: _Trips, tiles: Tiles, term: Term) -> Iterator[str]:
        assert term.axis is not None
        name, trip = id_name(term.axis), "oclc_done + oclc_column"
        lines = [
            f"if ({name}_ids[oclc_row] == {name}_start + oclc_row && {trip} < {trips.count}) {{"
        ]
        lines += self.as_owner(trips, tiles.terms, [term], trip)
        lines += [f"{self.plain.visit(term.node)} = {tiles.element(term, 'oclc_ready')};", "}"]
        return tiles.each_slot(term, lines)

    def as_owner(self, trips: _Trips, terms: Terms, wanted: list[Term], trip: str) -> Iterator[str]:
        """Declares anew what the owner of a row has on a trip, as far as `wanted` needs it."""
        if (axis := wanted[0].axis) is not None:
            yield f"int {id_name(axis)} = {id_name(axis)}_ids[oclc_row];"
        yield self.counter(trips, trip)
        nodes = [node for term in wanted for node in (term.node, *term.conditions)]
        for definition in self.facts.definitions_of(*nodes) or ():
            if conditions := terms.conditions.get(definition):
                yield self.lanes.declared_if(self.holds(conditions), definition, self.plain)
            else:
                yield from self.plain.statements(definition)

    def holds(self, conditions: tuple[Node, ...]) -> str:
        return " && ".join(map(self.plain.value, conditions))

    def consume(self, trips: _Trips, tiles: Tiles) -> Iterator[str]:
        def from_tile(node: Node, lane: Lane) -> str | None:
            if node in tiles.terms.unneeded:
                return " "
            term = tiles.terms.at.get(node)
            row = self.tiling.row(term.axis, lane) if term and term.axis is not None else "0"
            return term and tiles.element(term, "oclc_ready", row)

        lanes = Lanes(self.item, self.lanes.counts, self.lanes.hints, instead=from_tile)
        body = [self.counter(trips, "oclc_done + oclc_column")]
        body += lanes.fused(items_of(trips.loop.node.stmt), {}, is_masked=bool(lanes.counts))
        left = f"{trips.count} - oclc_done"
        yield f"if ({left} >= {tiles.chunk}) {{"
        for unrolled, end, last in (
            (self.tiling.unrolled, tiles.chunk, "} else {"),
            (1, left, "}"),
        ):
            yield f"#pragma unroll {min(unrolled, tiles.chunk)}"
            yield f"for (uint oclc_column = 0; oclc_column < {end}; oclc_column++) {{"
            yield from (*body, "}", last)
