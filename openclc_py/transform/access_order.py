"""Keeps PoCL from reordering a work-item's accesses to one address.

    p[2 * i + 1] = 5;
    p[2 * i] = q[2 * i + 1] + 1;        with p == q, PoCL gives 1 and not 6

PoCL marks its loop over work-items as parallel. LLVM's vectoriser then takes no account of
dependences when it merges the strided accesses to one array, which moves loads up and stores
down. An empty `asm` statement in that loop stops it. As that costs speed, only a kernel gets one
in which a store is followed by an access that may be to the same place.
"""

from collections import defaultdict
from collections.abc import Collection

from pycparser import c_ast

from openclc_py.parser.nodes import Node, call, rewrite, shallow_copy
from openclc_py.parser.typer import Symbol
from openclc_py.transform.accesses import Access, Address, Barrier, Jump, Region, accesses_in
from openclc_py.transform.pointers import ANYWHERE

MARK = "oclc_keep_order"
MARK_OPTION = "-DOCLC_KEEP_ORDER"
MARK_DEFINITION = f"""\
#ifdef OCLC_KEEP_ORDER
#define {MARK}() ({{ __asm__ volatile("" ::: "memory"); }})
#else
#define {MARK}() ((void)0)
#endif
"""

Apart = Collection[frozenset[Symbol]]
"""The pairs of parameters that do not overlap."""
_Pending = dict[tuple[Symbol, str, Address | None], frozenset[Node]]


def stores_at_risk(events: Region, apart: Apart, *, has_lanes: bool) -> set[Node]:
    """A work-item that `has_lanes` does the work of several, and so has more addresses to merge."""
    search = _Search(events, apart, has_lanes)
    search.follow(events, {})
    return search.at_risk


def mark_stores(function: Node, stores: set[Node]) -> None:
    """For a kernel with barriers, which PoCL cuts into several loops over work-items."""

    def marked(node: Node) -> Node:
        if node not in stores:
            return node
        # The copy is not in `stores`, so a statement that variants share is marked only once.
        return c_ast.ExprList([call(MARK), shallow_copy(node)])

    rewrite(function, marked)


class _Search:
    def __init__(self, events: Region, apart: Apart, has_lanes: bool) -> None:
        self.apart = apart
        self.at_risk: set[Node] = set()
        self.jumped_over: _Pending = {}
        """Stores from before a jump, which a barrier after that jump does not cover."""
        self.fuel = 1_000_000
        addresses: dict[Symbol, set[Address | None]] = defaultdict(set)
        for access in accesses_in(events):
            for origin in access.origins:
                addresses[origin].add(access.address)
        self.mergeable = {
            origin
            for origin, seen in addresses.items()
            if has_lanes or len(seen) > 1 or None in seen
        }
        self.all_stores = {access.node for access in accesses_in(events) if access.is_store}

    def follow(self, region: Region, before: _Pending) -> _Pending:
        pending = dict(before)
        for event in region.events * (2 if region.repeats else 1):
            self.fuel -= len(pending) + 1
            if self.fuel < 0:
                self.at_risk = self.all_stores
                return {}
            if isinstance(event, Region):
                pending = self.follow(event, pending)
            elif isinstance(event, Access):
                self.check(event, pending)
            elif isinstance(event, Jump):
                self.jumped_over = _merged(self.jumped_over, pending)
            elif isinstance(event, Barrier):
                pending = dict(self.jumped_over)
        return _merged(before, pending)

    def check(self, access: Access, pending: _Pending) -> None:
        for (origin, space, address), stores in pending.items():
            is_same_space = space == access.space or "generic" in (space, access.space)
            if is_same_space and any(
                self.may_be_reordered(origin, address, other, access.address)
                for other in access.origins
            ):
                self.at_risk |= stores
        for origin in access.origins if access.is_store else ():
            key = origin, access.space, access.address
            pending[key] = pending.get(key, frozenset()) | {access.node}

    def may_be_reordered(
        self, first: Symbol, first_at: Address | None, second: Symbol, second_at: Address | None
    ) -> bool:
        if first not in self.mergeable and second not in self.mergeable:
            return False
        if first is second and first is not ANYWHERE:
            return (
                not (first_at and second_at and first_at.base == second_at.base)
                or first_at == second_at
            )
        are_arguments = first.kind == second.kind == "parameter"
        is_local = getattr(first.typed.type, "space", "") == "local"
        return ANYWHERE in (first, second) or (
            are_arguments and frozenset((first, second)) not in self.apart and not is_local
        )


def _merged(first: _Pending, second: _Pending) -> _Pending:
    return {
        key: first.get(key, frozenset()) | second.get(key, frozenset()) for key in first | second
    }
