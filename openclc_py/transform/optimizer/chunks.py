"""Prints a staged loop.

for (turn...) {
    fetch the terms of the next chunk, with neighbouring work-items at neighbouring addresses
    owners: run this chunk's trips in order, on the terms in local memory
    put what was fetched into the other buffer
    barrier
    store the terms that this chunk changed
}
"""

from collections.abc import Iterator

from openclc_py.parser.nodes import Node
from openclc_py.transform.optimizer.lanes import ACTIVE, Lane, Lanes
from openclc_py.transform.optimizer.spelling import id_name
from openclc_py.transform.optimizer.structure import items_of
from openclc_py.transform.optimizer.terms import Conditions, Term
from openclc_py.transform.optimizer.tiles import Tiles
from openclc_py.transform.optimizer.trips import BARRIER, Trips


class Chunks:
    def __init__(self, trips: Trips, tiles: Tiles, lanes: Lanes) -> None:
        self.trips = trips
        self.tiles = tiles
        self.lanes = lanes
        self.plain = trips.speller
        self.terms = tiles.terms

    def lines(self) -> Iterator[str]:
        tiles, unsigned, most = self.tiles, self.trips.unsigned, self.trips.most
        loaded = [term for term in self.terms.distinct if term.is_loaded]
        is_helper, chunk = f"oclc_thread >= {tiles.tiling.first_helper}", tiles.chunk
        yield f"{unsigned} oclc_turns = {most} / {chunk} + ({most} % {chunk} > 0);"
        yield "#pragma unroll 1"
        yield f"for ({unsigned} oclc_turn = 0; oclc_turn <= oclc_turns; oclc_turn++) {{"
        yield f"{unsigned} oclc_next = oclc_turn * {chunk}, oclc_done = oclc_next - {chunk};"
        yield "uint oclc_filling = oclc_turn & 1, oclc_ready = oclc_filling ^ 1;"
        yield f"bool oclc_fetches = {is_helper} && oclc_turn < oclc_turns;"
        yield from map(tiles.registers, loaded)
        yield from ("if (oclc_fetches) {", *self._fetch(loaded), "}")
        yield f"if ({ACTIVE} && oclc_turn && oclc_done < {self.trips.count}) {{"
        yield from (*self._consume(), "}", "if (oclc_fetches) {")
        for term in loaded:
            put = f"{tiles.element(term, 'oclc_filling')} = {tiles.register(term)};"
            yield from tiles.each_slot(term, [put])
        yield from ("}", BARRIER)
        for term in (each for each in self.terms.distinct if each.is_stored):
            yield from (f"if ({is_helper} && oclc_turn) {{", *self._store(term), "}")
        yield "}"

    def _fetch(self, loaded: list[Term]) -> Iterator[str]:
        """Terms that lie alike are fetched together, since they often share their work."""
        for kind in dict.fromkeys((term.axis, term.walks_row) for term in loaded):
            alike = [term for term in loaded if (term.axis, term.walks_row) == kind]
            lines = [*self._as_owner(alike, "oclc_next + oclc_column")]
            for term in alike:
                test = f"if ({self._holds(term.conditions)}) " * bool(term.conditions)
                lines.append(f"{test}{self.tiles.register(term)} = {self.plain.value(term.node)};")
            yield from self.tiles.each_slot(alike[0], lines)

    def _store(self, term: Term) -> Iterator[str]:
        assert term.axis is not None
        name, trip = id_name(term.axis), "oclc_done + oclc_column"
        is_owned = f"{name}_ids[oclc_row] == {name}_start + oclc_row"
        lines = [f"if ({is_owned} && {self.trips.has(trip)}) {{", *self._as_owner([term], trip)]
        lines += [f"{self.plain.visit(term.node)} = {self.tiles.element(term, 'oclc_ready')};", "}"]
        return self.tiles.each_slot(term, lines)

    def _as_owner(self, wanted: list[Term], trip: str) -> Iterator[str]:
        """Declares anew what the owner of a row has on a trip, as far as `wanted` needs it."""
        yield from self.trips.as_owner(wanted[0].axis, trip)
        nodes = [node for term in wanted for node in (term.node, *term.conditions)]
        for definition in self.trips.facts.definitions_of(*nodes) or ():
            if conditions := self.terms.conditions.get(definition):
                yield self.lanes.declared_if(self._holds(conditions), definition, self.plain)
            else:
                yield from self.plain.statements(definition)

    def _holds(self, conditions: Conditions) -> str:
        return " && ".join(map(self.plain.value, conditions))

    def _from_tile(self, node: Node, lane: Lane) -> str | None:
        if (term := self.terms.at.get(node)) is None:
            return None
        row = "0" if term.axis is None else self.tiles.tiling.row(term.axis, lane)
        return self.tiles.element(term, "oclc_ready", row)

    def _consume(self) -> Iterator[str]:
        counts, chunk = self.lanes.counts, self.tiles.chunk
        lanes = Lanes(self.lanes.item, counts, self._from_tile, omitted=self.terms.unneeded)
        body = [self.trips.counter("oclc_done + oclc_column")]
        body += lanes.fused(items_of(self.trips.loop.node.stmt), {}, is_masked=bool(counts))
        left, unrolled = f"{self.trips.count} - oclc_done", min(self.tiles.tiling.unrolled, chunk)
        yield f"if ({left} >= {chunk}) {{"
        for factor, end, last in ((unrolled, chunk, "} else {"), (1 if counts else 4, left, "}")):
            yield f"#pragma unroll {factor}"
            yield f"for (uint oclc_column = 0; oclc_column < {end}; oclc_column++) {{"
            yield from (*body, "}", last)
