"""Counts a loop's trips before it runs, so that a group can take them in chunks."""

from collections.abc import Iterator

from openclc_py.parser.types import Number
from openclc_py.transform.optimizer.facts import CountedLoop
from openclc_py.transform.optimizer.item import Item
from openclc_py.transform.optimizer.lanes import ACTIVE
from openclc_py.transform.optimizer.spelling import Speller, id_name

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
"""One work-item may store an element that another has fetched."""


class Trips:
    """Of a loop that is the same for the whole group."""

    def __init__(self, item: Item, loop: CountedLoop, speller: Speller) -> None:
        counter = item.facts.typer.symbols[loop.counter].typed.type
        assert isinstance(counter, Number)
        self.facts = item.facts
        self.loop = loop
        self.speller = speller
        self.type = counter.name
        self.unsigned = "ulong" if "long" in loop.compared_as.element else "uint"
        self.first, self.step, self.count = (
            f"oclc_{role}_{loop.name}" for role in ("first", "step", "count")
        )
        self.most = self.count
        """Of any work-item in the group."""

    def declarations(self) -> Iterator[str]:
        """For the kernel's outermost block."""
        yield from ()

    def counted(self) -> Iterator[str]:
        """Every work-item needs the count, also one that owns nothing."""
        definitions = self.facts.definitions_of(self.loop.counter.init, self.loop.end) or ()
        return self._counted_in(["{", *self.speller.statements(*definitions)])

    def counter(self, trip: str) -> str:
        return self._counter(self.first, self.step, trip)

    def has(self, trip: str) -> str:
        """Whether the owner of `oclc_row` has it."""
        return f"{trip} < {self.count}"

    def as_owner(self, axis: int | None, trip: str) -> Iterator[str]:
        """Declares the id and the counter of `oclc_row`. A missing trip repeats another."""
        if axis is not None:
            yield f"int {id_name(axis)} = {id_name(axis)}_ids[oclc_row];"
        yield self.counter(f"{self.has(trip)} ? {trip} : {self.count} - 1")

    def _counter(self, first: str, step: str, trip: str) -> str:
        sign, size = "+" if self.loop.is_upward else "-", abs(self.loop.step.constant or 0)
        return f"{self.type} {self.loop.name} = {first} {sign} ({trip}) * {size or step};"

    def _counted_in(self, opening: list[str]) -> Iterator[str]:
        loop, unsigned, speller = self.loop, self.unsigned, self.speller
        yield f"{self.type} {self.first} = 0;"
        yield f"{unsigned} {self.count} = 0, {self.step} = {abs(loop.step.constant or 0)};"
        yield from (*opening, *speller.statements(loop.counter), f"{self.first} = {loop.name};")
        yield f"if {speller.value(loop.node.cond)} {{"
        if loop.step.constant is None:
            yield from speller.statements(loop.node.next)
            yield f"{self.step} = {self._distance(loop.name)};"
        end = f"({loop.compared_as.name}){speller.value(loop.end)}"
        span = self._distance(end) + " - 1" * (len(loop.comparison) == 1)
        yield from (f"{self.count} = ({span}) / {self.step} + 1;", "}", "}")

    def _distance(self, value: str) -> str:
        """From the first, in the loop's direction."""
        ends = f"({self.unsigned}){value}", f"({self.unsigned}){self.first}"
        return " - ".join(ends if self.loop.is_upward else ends[::-1])


class RaggedTrips(Trips):
    """Of a loop whose bounds each owner works out for itself, and tells the group."""

    def __init__(
        self, item: Item, loop: CountedLoop, speller: Speller, axis: int, rows: int
    ) -> None:
        super().__init__(item, loop, speller)
        self.axis = axis
        self.rows = rows
        self.most, self.busy_row = f"{self.count}_most", f"{self.count}_row"

    def declarations(self) -> Iterator[str]:
        yield f"local {self.type} {self.first}_of[{self.rows}];"
        yield f"local {self.unsigned} {self.step}_of[{self.rows}];"
        yield f"local uint {self.count}_of[{self.rows}], {self.most}, {self.busy_row};"

    def counted(self) -> Iterator[str]:
        yield f"if (oclc_thread == 0) {self.most} = {self.busy_row} = 0;"
        yield from self._counted_in([f"if ({ACTIVE}) {{"])
        yield f"if (oclc_thread < {self.rows}) {{"
        yield from (f"{n}_of[oclc_thread] = {n};" for n in (self.first, self.step, self.count))
        yield from ("}", BARRIER, f"if ({self.count}) {{")
        yield f"atomic_max(&{self.most}, (uint){self.count});"
        yield from (f"atomic_max(&{self.busy_row}, oclc_thread);", "}", BARRIER)

    def has(self, trip: str) -> str:
        return f"{trip} < {self.count}_of[oclc_row]"

    def as_owner(self, axis: int | None, trip: str) -> Iterator[str]:
        yield f"bool oclc_has = {self.has(trip)};"
        yield f"uint oclc_owner = oclc_has ? oclc_row : {self.busy_row};"
        yield f"int {id_name(self.axis)} = {id_name(self.axis)}_ids[oclc_owner];"
        first, step = (f"{name}_of[oclc_owner]" for name in (self.first, self.step))
        yield self._counter(first, step, f"oclc_has ? {trip} : 0")
