"""How a group's work-items, and the terms of a staged loop, lie in a tile of local memory."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from openclc_py.transform.optimizer.lanes import Lane
from openclc_py.transform.optimizer.notes import Obstacle
from openclc_py.transform.optimizer.spelling import id_name
from openclc_py.transform.optimizer.terms import Term, Terms

_MOST_BYTES = 44 << 10
_MOST_FETCHED_BYTES = 160
"""By one work-item in one turn. They wait in registers."""
_WIDEST_ACCESS = 16
_ALIGNED = f"__attribute__((aligned({_WIDEST_ACCESS})))"
_WARP = 32


class Tiling(NamedTuple):
    """All its numbers are powers of two."""

    axes: tuple[int, ...]
    owners: tuple[int, ...]
    """The work-items along each axis that do the user's work."""
    lanes: tuple[int, ...]
    chunk: int
    """The trips in a turn, if they fit."""
    unrolled: int
    helpers: int = 0
    """The work-items that only fetch. With none, the owners do."""

    @property
    def first_helper(self) -> int:
        return max(_WARP, math.prod(self.owners)) if self.helpers else 0

    @property
    def fetchers(self) -> int:
        return self.helpers or math.prod(self.owners)

    @property
    def threads(self) -> int:
        return self.first_helper + self.fetchers

    def width(self, axis: int | None) -> int:
        if axis is None:
            return 1
        return self.owners[self.axes.index(axis)] * self.lanes[self.axes.index(axis)]

    def row(self, axis: int, lane: Lane) -> str:
        """Lanes come in runs of four, which one wide load serves."""
        position = self.axes.index(axis)
        run = min(4, self.lanes[position])
        whole, part = divmod(lane.get(axis, 0), run)
        return f"({id_name(axis)}_owner * {run} + {whole * run * self.owners[position] + part})"


class Tiles:
    """Two buffers for each term of one loop."""

    def __init__(self, terms: Terms, tiling: Tiling, name: str) -> None:
        self.terms = terms
        self.tiling = tiling
        self.name = name
        self.numbers = {term: index for index, term in enumerate(terms.distinct)}
        self.chunk = tiling.chunk
        while not self._fits():
            self.chunk //= 2
            if self.chunk < 2:
                raise Obstacle("the loop has too many terms for local memory", terms.loop.node)

    def member(self) -> str:
        arrays = (
            f"{term.number.name} term{number}[2][{self._length(term)}] {_ALIGNED};"
            for term, number in self.numbers.items()
        )
        return f"struct {{ {' '.join(arrays)} }} {self.name};"

    def element(self, term: Term, side: str, row: str = "oclc_row") -> str:
        major, minor = (row, "oclc_column") if self._has_rows(term) else ("oclc_column", row)
        index = f"{major} * {self._pitch(term)} + {minor}"
        return f"oclc_tiles.{self.name}.term{self.numbers[term]}[{side}][{index}]"

    def registers(self, term: Term) -> str:
        start = " = {}" * bool(term.conditions)
        return f"{term.number.name} oclc_fetched{self.numbers[term]}[{self._slots(term)}]{start};"

    def register(self, term: Term) -> str:
        return f"oclc_fetched{self.numbers[term]}[oclc_slot]"

    def each_slot(self, term: Term, lines: list[str]) -> Iterator[str]:
        """Runs `lines` for each `oclc_row` and `oclc_column` that this work-item fetches."""
        width, fetchers = self.tiling.width(term.axis), self.tiling.fetchers
        fast, slow = ("column", "row") if term.walks_row else ("row", "column")
        length, own = (
            self.chunk if term.walks_row else width,
            f"(oclc_thread - {self.tiling.first_helper})",
        )
        yield f"if ({own} < {width * self.chunk}) {{"
        yield "#pragma unroll"
        yield f"for (uint oclc_slot = 0; oclc_slot < {self._slots(term)}; oclc_slot++) {{"
        yield f"uint oclc_{fast} = {own} % {length} + oclc_slot * {fetchers} % {length};"
        yield f"uint oclc_{slow} = {own} / {length} + oclc_slot * {fetchers} / {length};"
        yield from (*lines, "}", "}")

    def _has_rows(self, term: Term) -> bool:
        """Whether one owner's trips lie side by side."""
        return term.axis is None or (term.walks_row and len(self.tiling.axes) == 1)

    def _pitch(self, term: Term) -> int:
        """Padded, so that going across does not stay in one bank."""
        padding = max(1, _WIDEST_ACCESS // term.number.size) * term.walks_row
        return (self.chunk if self._has_rows(term) else self.tiling.width(term.axis)) + padding

    def _length(self, term: Term) -> int:
        lines = self.tiling.width(term.axis) if self._has_rows(term) else self.chunk
        return lines * self._pitch(term)

    def _slots(self, term: Term) -> int:
        return max(1, self.tiling.width(term.axis) * self.chunk // self.tiling.fetchers)

    def _fits(self) -> bool:
        local = sum(2 * self._length(term) * term.number.size for term in self.numbers)
        fetched = sum(self._slots(term) * max(4, term.number.size) for term in self.numbers)
        return local <= _MOST_BYTES and fetched <= _MOST_FETCHED_BYTES
