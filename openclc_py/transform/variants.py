"""Takes each kernel through the analyses and rewrites, and orders the variants that result."""

import re
from typing import NamedTuple

from pycparser import c_ast

from openclc_py.model import Signature
from openclc_py.options import Options
from openclc_py.parser.chunks import Kind
from openclc_py.parser.device_side import Declaration, DeviceSide
from openclc_py.parser.nodes import Node, Verbatim, call, clone, parameters_of, walk
from openclc_py.parser.typer import Typer
from openclc_py.parser.types import Pointer
from openclc_py.runtime.table import NO_OPTIMIZATION_OPTION, Kernel, Param
from openclc_py.transform import access_order
from openclc_py.transform.accesses import AccessAnalysis, Region, accesses_in
from openclc_py.transform.constant_memory import move_constant_parameters
from openclc_py.transform.contraction import fuse_multiply_adds
from openclc_py.transform.entry import Entry, make_entry
from openclc_py.transform.features import Features
from openclc_py.transform.lockstep import MOST_WORK_ITEMS, in_lockstep
from openclc_py.transform.loop_counters import counts_in_divergent_loop
from openclc_py.transform.meeting_points import refuse_at
from openclc_py.transform.pointers import ANYWHERE, Flows
from openclc_py.transform.reblock import reblock
from openclc_py.transform.restrict import add_restrict

CONTRACTION_PRAGMA = re.compile(r"\s*#\s*pragma\s+OPENCL\s+FP_CONTRACT\s+(\w+)")
ON_NVIDIA, ELSEWHERE = "nvidia", "nvidia == 0"
_MEETING = re.compile(
    r"\b(?:__(?:sync|shfl|ballot|any|all|activemask)|barrier\b|volatile\b(?! *\())"
)


class Plan(NamedTuple):
    """One kernel, ready to print."""

    kernel: Kernel
    shared: list[Declaration]
    copies: list[Node]
    """Helpers that were rewritten for this kernel alone."""
    entries: list[Entry]
    """Best first. The last that a device can run is the kernel as written, or in lockstep."""


def plan_kernels(
    side: DeviceSide, signatures: dict[str, Signature], options: Options, *, is_cuda: bool
) -> list[Plan]:
    typer = Typer(generic_pointers=options.driver_cl_std != "CL1.2")
    for declaration in side.declarations:
        for node in declaration.nodes:
            typer.add(node)
    if options.fuses:
        _settle_contraction(side, typer)
    planner = _Planner(side, typer, options, is_cuda)
    plans = [
        planner.plan(declaration, signatures[declaration.chunk.declares[0]].kernel)
        for declaration in side.declarations
        if declaration.defines_kernel
    ]
    planner.mark_stores(plans)
    return plans


def _settle_contraction(side: DeviceSide, typer: Typer) -> None:
    is_allowed = True
    for declaration in side.declarations:
        pragmas = (t.text for t in declaration.chunk.tokens if t.kind == "pragma")
        settings = [match[1] for text in pragmas if (match := CONTRACTION_PRAGMA.match(text))]
        if declaration.chunk.kind is Kind.PRAGMA and settings:
            is_allowed = settings != ["OFF"]
        elif is_allowed and not settings:
            for node in declaration.nodes:
                if isinstance(node, c_ast.FuncDef):
                    fuse_multiply_adds(node, typer)


class _Planner:
    def __init__(self, side: DeviceSide, typer: Typer, options: Options, is_cuda: bool) -> None:
        self.is_cuda = is_cuda
        self.side = side
        self.typer = typer
        self.options = options
        self.flows = Flows(typer)
        self.analysis = AccessAnalysis(self.flows)
        self.stores_to_mark: set[Node] = set()

    def plan(self, declaration: Declaration, kernel: Kernel) -> Plan:
        shared = self.side.reached_from([declaration])
        features = Features.of([*shared, declaration])
        *copies, function = move_constant_parameters(
            declaration.nodes[0], kernel.params, self.flows
        )
        events = self.analysis.of_kernel(function)
        params, accessed = self.describe_params(kernel.params, function, events)
        entries = [make_entry(function, params, is_cpp=self.options.has_cpp_kernels)]
        if self.options.level != "0" and events is not None:
            written = [position for position in accessed if params[position].written]
            if restricted := add_restrict(entries[0], features, accessed, written):
                entries.insert(0, restricted)
            if not kernel.required_block:
                helpers = Features.of(shared)
                entries[:0] = filter(None, [reblock(e, features, helpers) for e in entries])
        reached = [*(node for each in shared for node in each.nodes), *copies]
        portable = self.lockstep(function, reached, params, features)
        if portable or features.inline_ptx:
            entries = [each._replace(guards=(ON_NVIDIA, *each.guards)) for each in entries]
        elif features.has_barrier and self.has_counter_at_risk(function, reached):
            entries = [each._replace(pocl_options=NO_OPTIMIZATION_OPTION) for each in entries]
        else:
            entries = self.keep_order(entries, features, events)
        if portable:
            declaration.portable = [*copies, clone(portable)]
            kernel = kernel._replace(max_block=kernel.max_block or MOST_WORK_ITEMS)
            # Where a work-item waits is just such a counter as PoCL gets wrong.
            entries.append(
                make_entry(portable, params, is_cpp=False)._replace(
                    rewrites=("lockstep",), guards=(ELSEWHERE,), pocl_options=NO_OPTIMIZATION_OPTION
                )
            )
        kernel = kernel._replace(
            needs_nvidia=features.inline_ptx,
            params=params,
            needs_block=features.group_dependence,
            needs_double=features.names_double,
            prints="printf" in features.built_ins,
        )
        return Plan(kernel, shared, copies, entries)

    def lockstep(
        self, function: Node, reached: list[Node], params: tuple[Param, ...], features: Features
    ) -> Node:
        """The kernel for devices that have no warps, if they need another."""
        may_rely_on_warps = features.has_barrier or "volatile" in features.words
        if features.inline_ptx or not (
            features.has_collectives or (self.is_cuda and may_rely_on_warps)
        ):
            return None
        for node in (node for root in (*reached, function) for node in walk(root)):
            if isinstance(node, Verbatim) and _MEETING.search(node.name):
                raise refuse_at(function, "code that the optimizer cannot represent")
        return in_lockstep(function, reached, [param.written for param in params], self.flows)

    def has_counter_at_risk(self, kernel: Node, reached: list[Node]) -> bool:
        return any(
            counts_in_divergent_loop(function, self.typer, is_kernel=function is kernel)
            for function in (kernel, *reached)
            if isinstance(function, c_ast.FuncDef)
        )

    def describe_params(
        self, params: tuple[Param, ...], function: Node, events: Region | None
    ) -> tuple[tuple[Param, ...], list[int]]:
        """The parameters with what is known of them, and which pointers are known to be used."""
        accesses = [
            access for access in accesses_in(events or Region([])) if access.space != "local"
        ]
        used = {origin for access in accesses for origin in access.origins}
        stored = {origin for access in accesses if access.is_store for origin in access.origins}
        described, accessed = [], []
        for position, (param, node) in enumerate(
            zip(params, parameters_of(function), strict=False)
        ):
            symbol = self.typer.symbols[node]
            if param.kind in ("global", "constant"):
                is_known = events is not None and ANYWHERE not in stored
                param = param._replace(written=symbol in stored or (param.written and not is_known))
                if isinstance(symbol.typed.type, Pointer):
                    param = param._replace(kind=symbol.typed.type.space)
                if symbol in used and ANYWHERE not in used:
                    accessed.append(position)
            described.append(param)
        return (*described, *params[len(described) :]), accessed

    def keep_order(
        self, entries: list[Entry], features: Features, events: Region | None
    ) -> list[Entry]:
        if events is None:
            at_risk = {False: {None}}
        else:
            at_risk = {
                is_apart: access_order.stores_at_risk(events, arguments_are_apart=is_apart)
                for is_apart in {"restrict" in entry.rewrites for entry in entries}
            }
        ordered = []
        for entry in entries:
            if stores := at_risk["restrict" in entry.rewrites]:
                entry = entry._replace(pocl_options=access_order.MARK_OPTION)
                if not features.has_barrier:
                    entry = entry._replace(body=[call(access_order.MARK), *entry.body])
                elif events is None:
                    entry = entry._replace(pocl_options=NO_OPTIMIZATION_OPTION)
                else:
                    self.stores_to_mark |= stores
            ordered.append(entry)
        return ordered

    def mark_stores(self, plans: list[Plan]) -> None:
        """Last of all, since the analyses do not know the mark and kernels share helpers."""
        if not self.stores_to_mark:
            return
        helpers = {node for plan in plans for each in plan.shared for node in each.nodes}
        for function in [*helpers, *(copy for plan in plans for copy in plan.copies)]:
            access_order.mark_stores(function, self.stores_to_mark)
        for entry in (entry for plan in plans for entry in plan.entries):
            access_order.mark_stores(c_ast.Compound(entry.body), self.stores_to_mark)
