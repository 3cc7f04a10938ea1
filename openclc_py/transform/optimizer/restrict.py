"""Promises the driver that arguments do not overlap, for launches in which they do not.

    kernel void k(global float *c, global const float *a)
    kernel void k(global float *restrict c, global const float *restrict a)     if apart(0, 1)

The driver can then keep `c[i] += ...` in a register, and move loads ahead of stores. Only the group
of arguments that can gain gets the promise, so `c[i] = a[i] + b[i]` may run in place.
"""

from collections.abc import Iterator, Mapping

from openclc_py.parser.nodes import clone
from openclc_py.parser.typer import Symbol
from openclc_py.transform.accesses import Access, Region, accesses_in
from openclc_py.transform.entry import Entry
from openclc_py.transform.features import Features
from openclc_py.transform.optimizer.notes import Obstacle
from openclc_py.transform.optimizer.places import Pairs
from openclc_py.transform.pointers import ANYWHERE


class NoAlias:
    def __init__(self, events: Region, positions: Mapping[Symbol, int], features: Features) -> None:
        """`positions` has the pointer parameters, apart from `local` ones."""
        # `restrict` also promises that no other work-item changes the memory meanwhile.
        if features.has_barrier:
            raise Obstacle(f"it {features.cooperation}")
        if features.has_atomics or features.relies_on_ordering:
            raise Obstacle("it has atomics, volatile, a fence or assembly")
        self.positions = positions
        self.accesses = [each for each in accesses_in(events) if each.space != "local"]
        for access in self.accesses:
            if ANYWHERE in access.origins:
                raise Obstacle("this pointer may come from anywhere", access.node)
        self.gaining = [*self._gaining(events)]
        self.frees_stores = any(access.is_store for access in _in_loops(events))

    def applied_to(self, entry: Entry, *, orders_stores: bool = False) -> Entry | None:
        """`orders_stores` also frees a store from an earlier one, which only PoCL needs."""
        group = self._among([a for a in self.gaining if orders_stores or not a.is_store])
        accessed = self._among(self.accesses)
        written = self._among([each for each in self.accesses if each.is_store])
        pairs: Pairs = frozenset(
            (min(a, b), max(a, b)) for a in group for b in accessed if a != b and {a, b} & written
        )
        if not pairs:
            return None
        head = with_restrict(entry, group).head
        rewrites = ("restrict", *entry.rewrites)
        return entry._replace(head=head, rewrites=rewrites, apart=entry.apart | pairs)

    def _among(self, accesses: list[Access]) -> set[int]:
        return {self.positions[o] for each in accesses for o in each.origins if o in self.positions}

    def _gaining(self, events: Region) -> Iterator[Access]:
        """Those in a loop, or after a store to another argument."""
        repeated = {id(each) for each in _in_loops(events)}
        stored: set[Symbol] = set()
        for access in self.accesses:
            if id(access) in repeated or stored - access.origins:
                yield access
            stored |= access.origins if access.is_store else set()


def with_restrict(entry: Entry, group: set[int], *, is_wanted: bool = True) -> Entry:
    head = clone(entry.head)
    for position in group:
        pointer = head.type.args.params[position].type
        pointer.quals = [*(w for w in pointer.quals if w != "restrict"), *["restrict"] * is_wanted]
    return entry._replace(head=head)


def _in_loops(region: Region) -> Iterator[Access]:
    for event in region.events:
        if isinstance(event, Region):
            yield from accesses_in(event) if event.repeats else _in_loops(event)
