"""Keeps each variant of a kernel from the faults of PoCL's compiler."""

from collections.abc import Mapping
from functools import cache

from pycparser import c_ast

from openclc_py.parser.nodes import Node, call
from openclc_py.parser.typer import Symbol, Typer
from openclc_py.runtime.table import NO_OPTIMIZATION_OPTION
from openclc_py.transform import access_order
from openclc_py.transform.accesses import Region
from openclc_py.transform.entry import Entry
from openclc_py.transform.features import Features
from openclc_py.transform.loop_counters import counts_in_divergent_loop
from openclc_py.transform.pointers import ANYWHERE


def unoptimized(entry: Entry) -> Entry:
    return entry._replace(pocl_options=NO_OPTIMIZATION_OPTION)


def has_counter_at_risk(kernel: Node, reached: list[Node], typer: Typer) -> bool:
    return any(
        counts_in_divergent_loop(function, typer, is_kernel=function is kernel)
        for function in (kernel, *reached)
        if isinstance(function, c_ast.FuncDef)
    )


class OrderKeeper:
    """For all the kernels of a file."""

    def __init__(self) -> None:
        self.stores_to_mark: set[Node] = set()

    def keep_order(
        self,
        entries: list[Entry],
        features: Features,
        events: Region | None,
        pointers: Mapping[Symbol, int],
    ) -> list[Entry]:
        symbols = {position: symbol for symbol, position in pointers.items()}

        @cache
        def at_risk(pairs: frozenset[tuple[int, int]], has_lanes: bool) -> set[Node]:
            if events is None:
                return {None}
            apart = {frozenset(symbols.get(end, ANYWHERE) for end in pair) for pair in pairs}
            return access_order.stores_at_risk(events, apart, has_lanes=has_lanes)

        ordered = []
        for entry in entries:
            if stores := at_risk(entry.apart, entry.has_lanes):
                entry = entry._replace(pocl_options=access_order.MARK_OPTION)
                if not features.has_barrier:
                    entry = entry._replace(body=[call(access_order.MARK), *entry.body])
                elif events is None:
                    entry = unoptimized(entry)
                else:
                    self.stores_to_mark |= stores
            ordered.append(entry)
        return ordered

    def mark_stores(self, helpers: set[Node], entries: list[Entry]) -> None:
        """Last of all, since the analyses do not know the mark and kernels share helpers."""
        bodies = (c_ast.Compound(entry.body) for entry in entries)
        for function in (*helpers, *bodies) if self.stores_to_mark else ():
            access_order.mark_stores(function, self.stores_to_mark)
