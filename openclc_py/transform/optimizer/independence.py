"""Proves that the trips of a loop, and the code around it, never meet at an address."""

from openclc_py.transform.optimizer.effects import Access
from openclc_py.transform.optimizer.facts import CountedLoop
from openclc_py.transform.optimizer.item import INT_LIMIT, Item
from openclc_py.transform.optimizer.notes import Obstacle
from openclc_py.transform.optimizer.places import Pairs
from openclc_py.transform.optimizer.polynomials import ONE, ZERO, Poly
from openclc_py.transform.optimizer.ranges import Ranges
from openclc_py.transform.optimizer.spelling import as_written


class Independence:
    def __init__(self, item: Item, loop: CountedLoop, ranges: Ranges) -> None:
        self.item = item
        self.loop = loop
        self.ranges = ranges
        self.apart: Pairs = frozenset()

    def require(self, insides: list[Access], others: list[Access], *, are_inside: bool) -> None:
        """`others` are on another trip if they `are_inside`, and else outside the loop."""
        for inside in insides:
            for other in (each for each in others if each.is_store or inside.is_store):
                if (pairs := self.item.places.separation(inside, other)) is not None:
                    self.apart |= pairs
                elif not self._by_index(inside, other, are_inside):
                    both = " and ".join(dict.fromkeys(as_written(a.node) for a in (inside, other)))
                    raise Obstacle(f"{both} may be one element on two trips", inside.node)

    def _by_index(self, inside: Access, other: Access, are_inside: bool) -> bool:
        first, second = self.item.places.of(inside), self.item.places.of(other)
        if first.base != second.base or not (first.is_flat and second.is_flat):
            return False
        for radix in [None, *self._radices(first.index, second.index)]:
            trial = Ranges(self.item)
            try:
                if radix is None and are_inside and first.index == second.index:
                    trial.require_distinct(first.index, self.loop)
                elif not self._differ(first.index, second.index, radix, trial, are_inside):
                    continue
            except Obstacle:
                continue
            self.ranges.conditions |= trial.conditions
            return True
        return False

    def _radices(self, *indices: Poly) -> list[Poly]:
        """What may be the length of a row."""
        varying = [
            (index, atom)
            for index in indices
            for atom in sorted(index.atoms)
            if self.item.dependence.of(self.item.facts.atoms[atom])
        ]
        slopes = dict.fromkeys(index.coefficient(atom) for index, atom in varying)
        return [s for s in slopes if len(s.terms) == 1 and s.terms[0][1] > 0 and s != ONE]

    def _differ(
        self, first: Poly, second: Poly, radix: Poly | None, ranges: Ranges, are_inside: bool
    ) -> bool:
        """Equal indices have equal rows and equal columns, if each column is within its row."""
        ones, others = (
            index.divided(radix) if radix else (ZERO, index) for index in (first, second)
        )
        row, column = (a - self._on_another_trip(b) for a, b in zip(ones, others, strict=True))
        zeros = [
            each for zero in (row, column, row + column, row - column) for each in (zero, -zero)
        ]
        if not any(self._cannot_be_zero(each, are_inside) for each in zeros):
            return False
        for index, (_, place) in ((first, ones), (second, others)):
            limits = [(index, Poly.of(INT_LIMIT))]
            limits += [(place, ranges.value(radix) - ONE)] if radix else []
            for poly, limit in limits:
                low, high = ranges.bounds(poly)
                ranges.require(ZERO, low)
                ranges.require(high, limit)
        return True

    def _on_another_trip(self, poly: Poly) -> Poly:
        """Every counter may have another value there."""
        for name in poly.atoms & self.item.facts.counters.keys():
            poly = poly.substituted(name, Poly.of(f"{name}'"))
        return poly

    def _cannot_be_zero(self, poly: Poly, are_inside: bool) -> bool:
        facts, loop, counter = self.item.facts, self.loop, Poly.of(self.loop.name)
        if are_inside:
            gap = counter - Poly.of(f"{loop.name}'")
            slope = poly.coefficient(loop.name).constant
            return bool(poly.constant or (slope and poly == gap * Poly.of(slope)))
        to_go = facts.poly(loop.end) - counter - Poly.of(int(loop.comparison == "<"))
        never_negative = (ZERO, counter - facts.poly(loop.counter.init), to_go)
        return any(((poly - each).constant or 0) > 0 for each in never_negative)
