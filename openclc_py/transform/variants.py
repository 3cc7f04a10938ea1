"""Takes each kernel through the analyses and rewrites, and orders the variants that result."""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from pycparser import c_ast

from openclc_py.diagnostics import Refusal
from openclc_py.model import Interface
from openclc_py.options import ACCESSES, NO_VARIANT, UNTUNED, Options
from openclc_py.parser.chunks import Kind
from openclc_py.parser.device_side import Declaration, DeviceSide
from openclc_py.parser.nodes import Node, Verbatim, clone, parameters_of, rename, walk
from openclc_py.parser.typer import Typer
from openclc_py.parser.types import VOID, Pointer
from openclc_py.parser.vocabulary import FAILURES, GROUP_FUNCTION
from openclc_py.runtime.cache import digest
from openclc_py.runtime.table import Kernel, Param, Struct
from openclc_py.transform.accesses import AccessAnalysis, Region, accesses_in
from openclc_py.transform.constant_memory import move_constant_parameters
from openclc_py.transform.contraction import fuse_multiply_adds
from openclc_py.transform.entry import ELSEWHERE, ON_NVIDIA, Entry, make_entry
from openclc_py.transform.faults.sites import MAILBOX_PARAM, Sites
from openclc_py.transform.features import Features, landmarks_in
from openclc_py.transform.jumps import refuse_at
from openclc_py.transform.lockstep import MOST_WORK_ITEMS, in_lockstep
from openclc_py.transform.optimizer.choosing import choose
from openclc_py.transform.optimizer.notes import Note
from openclc_py.transform.optimizer.offers import Offer, Optimizer, Subject
from openclc_py.transform.optimizer.reach import with_reach
from openclc_py.transform.pocl_faults import OrderKeeper, has_counter_at_risk, unoptimized
from openclc_py.transform.pointers import ANYWHERE, Flows
from openclc_py.tuning import Choice

if TYPE_CHECKING:
    from openclc_py.transform.faults.checking import Checker

CONTRACTION_PRAGMA = re.compile(r"\s*#\s*pragma\s+OPENCL\s+FP_CONTRACT\s+(\w+)")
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
    fingerprint: str
    offers: list[Offer]
    """Those among the entries that the optimizer made."""
    obstacles: dict[str, Note]


@dataclass
class _Draft:
    """One kernel, as far as it has been rewritten."""

    function: Node
    shared: list[Declaration]
    copies: list[Node]
    features: Features
    params: tuple[Param, ...]
    events: Region | None
    numbers: Iterator[int]
    """For the names that rewrites make up."""

    @property
    def reached(self) -> list[Node]:
        return [*(node for each in self.shared for node in each.nodes), *self.copies]


def plan_kernels(
    side: DeviceSide,
    interface: Interface,
    options: Options,
    tuned: list[Choice],
    *,
    is_cuda: bool,
) -> list[Plan]:
    typer = Typer(generic_pointers=options.driver_cl_std != "CL1.2")
    for declaration in side.declarations:
        for node in declaration.nodes:
            if isinstance(node, c_ast.FuncDef):
                _name_parameters(node, typer)
            typer.add(node)
    if options.fuses:
        _settle_contraction(side, typer)
    planner = _Planner(side, typer, interface.structs, options, tuned, is_cuda)
    plans = [
        planner.plan(declaration, interface.signatures[declaration.chunk.declares[0]].kernel)
        for declaration in side.declarations
        if declaration.defines_kernel
    ]
    helpers = {node for plan in plans for each in plan.shared for node in each.nodes}
    helpers.update(copy for plan in plans for copy in plan.copies)
    planner.order.mark_stores(helpers, [entry for plan in plans for entry in plan.entries])
    return plans


def _name_parameters(function: Node, typer: Typer) -> None:
    """Analyses pair arguments with named parameters, so one with no name would shift the rest."""
    params = getattr(function.decl.type.args, "params", [])
    for position, param in enumerate(params):
        if not isinstance(param, c_ast.Typename):
            continue
        typer.add(param)
        if typer.type_of(param) != VOID:
            params[position] = c_ast.Decl(None, param.quals, [], [], [], param.type, None, None)
            rename(params[position], f"oclc_unnamed{position}")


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
    def __init__(
        self,
        side: DeviceSide,
        typer: Typer,
        structs: dict[str, Struct],
        options: Options,
        tuned: list[Choice],
        is_cuda: bool,
    ) -> None:
        self.structs = structs
        self.tuned = tuned
        self.is_cuda = is_cuda
        self.side = side
        self.typer = typer
        self.options = options
        self.flows = Flows(typer)
        self.analysis = AccessAnalysis(self.flows)
        self.order = OrderKeeper()

    def plan(self, declaration: Declaration, kernel: Kernel) -> Plan:
        shared = self.side.reached_from([declaration])
        features = Features.of([*shared, declaration])
        *copies, function = move_constant_parameters(
            declaration.nodes[0], kernel.params, self.flows
        )
        events = self.analysis.of_kernel(function)
        params = self.describe_params(kernel.params, function, events)
        tokens = [token for each in (*shared, declaration) for token in each.chunk.tokens]
        fingerprint = digest([token.text for token in tokens])[:16]
        draft = _Draft(function, shared, copies, features, params, events, itertools.count(1))
        is_checked = self.options.check == ACCESSES
        asserts = bool(FAILURES & features.built_ins) and not self.options.is_exported
        places = [token.location for token in tokens if is_checked or asserts]
        sites = Sites(digest(kernel.name, fingerprint, is_checked, places))
        # A check finds all that these would, and tells the work-item too.
        if not (is_checked or self.options.tests_its_indices):
            from openclc_py.transform.faults.demands import demands_of

            kernel = kernel._replace(demands=demands_of(function, params, self.typer, self.structs))
        if asserts or is_checked:
            draft.params += (MAILBOX_PARAM,)
        portable = self.settle_assertions(draft, sites) if asserts else self.lockstep(draft)

        subject = self.subject(draft, kernel)
        offers: list[Offer] = []
        obstacles: dict[str, Note] = {}
        if is_checked:
            entries = self.checked(draft, subject, sites)
        else:
            if self.options.level != "0" and not self.options.check:
                offers, obstacles = self.optimized(draft, subject, fingerprint)
            entries = [*(offer.entry for offer in offers), subject.as_written]
        if portable or features.inline_ptx:
            entries = [each._replace(guards=(ON_NVIDIA, *each.guards)) for each in entries]
        elif features.has_barrier and has_counter_at_risk(
            draft.function, draft.reached, self.typer
        ):
            entries = [*map(unoptimized, entries)]
        else:
            known = None if is_checked else draft.events
            entries = self.order.keep_order(entries, features, known, subject.pointers)
        if portable:
            declaration.portable = [*copies, clone(portable)]
            kernel = kernel._replace(max_block=kernel.max_block or MOST_WORK_ITEMS)
            entry = make_entry(portable, draft.params, is_cpp=False)._replace(
                rewrites=("lockstep",), guards=(ELSEWHERE,)
            )
            entry = self.checker(draft, portable, sites).entry(entry) if is_checked else entry
            # Where a work-item waits is just such a counter as PoCL gets wrong.
            entries.append(unoptimized(entry))
        kernel = kernel._replace(
            needs_nvidia=features.inline_ptx,
            params=draft.params,
            needs_block=features.group_dependence,
            needs_double=features.names_double,
            prints="printf" in features.built_ins,
            sites=sites.all,
            first_site=sites.first if sites.all else 0,
            is_checked=is_checked,
            landmarks=landmarks_in(declaration, shared),
        )
        return Plan(kernel, shared, draft.copies, entries, fingerprint, offers, obstacles)

    def subject(self, draft: _Draft, kernel: Kernel) -> Subject:
        written = make_entry(draft.function, draft.params, is_cpp=self.options.has_cpp_kernels)
        pointers = {
            self.typer.symbols[node]: position
            for position, node in enumerate(parameters_of(draft.function))
            if draft.params[position].kind in ("global", "constant")
        }
        described = draft.function, draft.params, written, draft.features, draft.events
        return Subject(*described, pointers, bool(kernel.required_block))

    def optimized(
        self, draft: _Draft, subject: Subject, fingerprint: str
    ) -> tuple[list[Offer], dict[str, Note]]:
        tuned = [each for each in self.tuned if each.fingerprint == fingerprint]
        is_thorough = bool(tuned) or self.options.trial not in ("", UNTUNED, NO_VARIANT)
        optimizer = Optimizer(subject, self.flows, is_thorough=is_thorough)
        offers = choose([*optimizer.offers()], self.options, tuned)
        if optimizer.item:
            asked_about = {end for each in offers for pair in each.entry.apart for end in pair}
            draft.params = with_reach(draft.params, optimizer.item, asked_about)
        return offers, optimizer.obstacles

    def checked(self, draft: _Draft, subject: Subject, sites: Sites) -> list[Entry]:
        if item := Optimizer(subject, self.flows, is_thorough=False).item:
            draft.params = with_reach(draft.params, item, {*subject.pointers.values()})
        checker, base = self.checker(draft, draft.function, sites), subject.as_written
        if any(param.reach for param in draft.params):
            return [checker.entry(base, trusts_reach=True), checker.entry(base)]
        return [checker.entry(base)]

    def checker(self, draft: _Draft, function: Node, sites: Sites) -> "Checker":
        from openclc_py.transform.faults.checking import Checker

        has_volatile = draft.features.relies_on_ordering
        return Checker(function, draft.params, sites, self.flows, has_volatile=has_volatile)

    def settle_assertions(self, draft: _Draft, sites: Sites) -> Node:
        """Changes the draft, and gives the kernel in lockstep if some devices need that."""
        from openclc_py.transform.faults import assertions

        original, features = draft.function, draft.features
        # Lockstep knows barriers, and none of the other functions that a whole group must call.
        if not any(map(GROUP_FUNCTION.fullmatch, features.built_ins)) and (
            stopping := assertions.stopping_at_assertions(
                original, draft.reached, sites, self.typer, draft.numbers
            )
        ):
            with suppress(Refusal):
                draft.function, draft.events = stopping, self.analysis.of_kernel(stopping)
                return self.lockstep(draft, leaves_early=True)
        *copies, draft.function = assertions.reporting_assertions(original, draft.reached, sites)
        draft.copies, draft.events = [*draft.copies, *copies], None
        for node in (*copies, draft.function):
            self.typer.add(node)
        return self.lockstep(draft)

    def lockstep(self, draft: _Draft, *, leaves_early: bool = False) -> Node:
        """The kernel for devices that have no warps, if they need another."""
        features, function = draft.features, draft.function
        may_rely_on_warps = self.is_cuda and (features.has_barrier or "volatile" in features.words)
        is_wanted = (
            features.has_collectives or may_rely_on_warps or (leaves_early and features.has_barrier)
        )
        if features.inline_ptx or not is_wanted:
            return None
        for node in (node for root in (*draft.reached, function) for node in walk(root)):
            if isinstance(node, Verbatim) and _MEETING.search(node.name):
                raise refuse_at(function, "code that the optimizer cannot represent")
        written = [param.written for param in draft.params]
        return in_lockstep(function, draft.reached, written, self.flows, draft.numbers)

    def describe_params(
        self, params: tuple[Param, ...], function: Node, events: Region | None
    ) -> tuple[Param, ...]:
        """With what is known of them."""
        accesses = [
            access for access in accesses_in(events or Region([])) if access.space != "local"
        ]
        stored = {origin for access in accesses if access.is_store for origin in access.origins}
        described = []
        for param, node in zip(params, parameters_of(function), strict=False):
            symbol = self.typer.symbols[node]
            if param.kind in ("global", "constant"):
                is_known = events is not None and ANYWHERE not in stored
                param = param._replace(written=symbol in stored or (param.written and not is_known))
                if isinstance(symbol.typed.type, Pointer):
                    param = param._replace(kind=symbol.typed.type.space)
            described.append(param)
        return (*described, *params[len(described) :])
