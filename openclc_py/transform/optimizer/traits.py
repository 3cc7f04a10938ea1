"""The measures of a work-item's code that the cost model goes by. None bears on results."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from openclc_py.parser.nodes import LOOPS, Node, arguments_of, called_name
from openclc_py.parser.types import Number
from openclc_py.parser.vocabulary import REPORT
from openclc_py.transform.optimizer.effects import Access
from openclc_py.transform.optimizer.facts import query
from openclc_py.transform.optimizer.item import Item
from openclc_py.transform.optimizer.notes import Obstacle
from openclc_py.transform.optimizer.places import Stride
from openclc_py.transform.optimizer.polynomials import Poly
from openclc_py.transform.optimizer.ranges import Ranges
from openclc_py.transform.optimizer.signed_indices import unsigned_elements
from openclc_py.transform.optimizer.structure import blocks_in, items_of, statements_in
from openclc_py.transform.optimizer.tallies import find_tallies

_USUAL_TRIPS = 16


class Traits:
    def __init__(self, item: Item, *, narrows_global_id: bool = False) -> None:
        self.narrows_global_id = narrows_global_id
        """Whether the user's kernel cuts a global id of 64 bits down to 32."""
        self.item = item
        self.facts = item.facts
        self.loops = [each for each in statements_in(item.facts.body) if isinstance(each, LOOPS)]
        self.weighted = [*self._weighted(item.facts.body, 1)]
        """Each access, with a guess at how often it happens."""

    @property
    def items(self) -> str:
        return self.item.total

    @cached_property
    def order(self) -> tuple[int, ...]:
        """The axes, first the one along which memory is most nearly contiguous."""
        first = min(self.item.axes, key=self._scatter, default=None)
        return tuple(sorted(self.item.axes, key=lambda axis: axis != first))

    @cached_property
    def store_order(self) -> tuple[int, ...]:
        """The same for stores alone."""

        def scatter(axis: int) -> int:
            stores = self.facts.whole.stores
            return sum(self.item.places.stride(each, axis) == Stride.FAR for each in stores)

        return tuple(sorted(self.order, key=scatter))

    @property
    def is_scattered(self) -> bool:
        """Whether no order of the axes makes every access contiguous."""
        return bool(self.order and self._scatter(self.order[0]))

    @cached_property
    def has_unsigned_steps(self) -> bool:
        """Whether neighbouring work-items reach neighbouring elements by an unsigned index."""
        elements, stride = unsigned_elements(self.facts), self.item.places.stride
        own = (access for access, _ in self.weighted if access.node in elements)
        return any(stride(access, self.order[0]) == Stride.NEAR for access in own)

    @cached_property
    def widest(self) -> int:
        """The bytes of the largest number that it loads or stores."""
        numbers = (self.facts.typer.type_of(access.node) for access, _ in self.weighted)
        return max((each.size for each in numbers if isinstance(each, Number)), default=4)

    @property
    def only_tallies(self) -> bool:
        """Whether every atomic could count in local memory."""
        stores = (each.node for each in self.facts.whole.stores)
        calls = (each for each in stores if called_name(each) not in ("", REPORT))
        return find_tallies(self.item)[0].keys() >= {*calls}

    @property
    def has_few_bins(self) -> bool:
        """Whether the counters may fit local memory: none is in a row of a larger table."""
        pointers = (arguments_of(call)[0] for call in find_tallies(self.item)[0])
        terms = (
            term for each in pointers for term in self.item.places.pointed_to(each).index.terms
        )
        return all(len(atoms) == 0 or (len(atoms) == 1 and abs(n) <= 16) for atoms, n in terms)

    def walks_rows(self, loop: Node) -> bool:
        """Whether a loop goes along memory while neighbouring work-items lie far apart."""
        return self._walks(loop, Stride.NEAR, Stride.FAR)

    def walks_columns(self, loop: Node) -> bool:
        return self._walks(loop, Stride.FAR, Stride.NEAR)

    def _walks(self, loop: Node, by_trip: Stride, by_item: Stride) -> bool:
        counted, stride = self.facts.loops.get(loop), self.item.places.stride
        if not counted or not self.order:
            return False
        return any(
            stride(access, counted.name) == by_trip
            for access in self.facts.effects(loop).accesses
            if stride(access, self.order[0]) == by_item
        )

    def streams(self, loop: Node) -> bool:
        """Whether each trip of a loop loads what no neighbour has brought into a cache."""
        counted, stride = self.facts.loops[loop], self.item.places.stride
        sources: list[int | str] = [counted.name, *self.order[:1]]
        is_alone = not self.item.dependence.of(loop) & set(self.order)
        return any(
            is_alone or any(stride(access, each) == Stride.FAR for each in sources)
            for access in self.facts.effects(loop).accesses
            if counted.name in self.item.dependence.of(access.node)
        )

    def are_loops_uniform(self, axis: int) -> bool:
        return not any(axis in self.item.dependence.of_control(loop) for loop in self.loops)

    def shares_loads_along(self, axis: int) -> bool:
        """Whether a loop loads what is the same along this axis, though not along every one."""
        accesses = self.facts.effects(*self.loops).accesses
        sources = (self.item.dependence.of(each.node) & set(self.order) for each in accesses)
        return any(each and axis not in each for each in sources)

    @property
    def is_elementwise(self) -> bool:
        """Whether each access is to the work-item's own element of a flat array."""
        own = [Poly.of(query("global_id", axis)) for axis in self.order]
        places = (self.item.places.of(access) for access, _ in self.weighted)
        return not self.loops and all([each.index] == own and not each.fields for each in places)

    @property
    def slides(self) -> bool:
        """Whether it reads a window of an array, most of which its neighbour reads too."""
        near: Counter[str] = Counter()
        for access, weight in self.weighted:
            strides = {self.item.places.stride(access, name) for name in self.facts.counters}
            is_along = weight == 1 or Stride.NEAR in strides
            place = self.item.places.of(access)
            is_along &= not place.fields and query("global_id", self.order[0]) in place.index.atoms
            if is_along and self.item.places.stride(access, self.order[0]) == Stride.NEAR:
                near[place.base] += weight
        return self.widest <= 4 and not self.is_scattered and max(near.values(), default=0) >= 8

    @property
    def has_long_loop(self) -> bool:
        """Whether one may have many trips."""
        counted = filter(None, map(self.facts.loops.get, self.loops))
        return any(not self.facts.is_short(loop, 2 * _USUAL_TRIPS) for loop in counted)

    def has_trips(self, loop: Node, fewest: int) -> str:
        """A launch expression for whether some work-item has that many, if the launch tells."""
        counted, ranges = self.facts.loops[loop], Ranges(self.item)
        try:
            step = ranges.value(counted.step if counted.is_upward else -counted.step)
            return f"{ranges.trips(counted)} >= {step * Poly.of(fewest)}"
        except Obstacle:
            return ""

    def _scatter(self, axis: int) -> int:
        stride = self.item.places.stride
        far = (each for each in self.weighted if stride(each[0], axis) == Stride.FAR)
        return sum(weight * (1 + access.is_store) for access, weight in far)

    def _weighted(self, body: Node, weight: int) -> Iterator[tuple[Access, int]]:
        for statement in items_of(body):
            inner = blocks_in(statement)
            header = [each for each in statement if each not in inner] if inner else [statement]
            accesses = self.facts.effects(*header).accesses
            yield from ((each, weight) for each in accesses if called_name(each.node) != REPORT)
            for each in inner:
                yield from self._weighted(each, weight * _USUAL_TRIPS ** (statement in self.loops))
