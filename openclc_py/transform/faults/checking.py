"""`--check`: the variants of a kernel that test its accesses as they run."""

from collections.abc import Iterator

from pycparser import c_ast

from openclc_py.parser.nodes import Node, Verbatim, parameters_of, walk
from openclc_py.runtime.table import MAILBOX, Param
from openclc_py.transform.entry import Entry
from openclc_py.transform.faults.bounded_pointers import ARRAYS, FAULT, Known
from openclc_py.transform.faults.checked_functions import POST, FunctionPrinter, Helpers
from openclc_py.transform.faults.index_arithmetic import index_arithmetic
from openclc_py.transform.faults.sites import Sites, place_of
from openclc_py.transform.faults.sure_values import Arguments
from openclc_py.transform.pointers import Flow, Flows
from openclc_py.transform.searches import functions_from

_UNREPRESENTABLE = "it is not checked here, since it has assembly, typeof, C++ or the like"
_POINTERS = ("global", "constant", "local")


class Checker:
    """For one form of a kernel: as written, or in lockstep."""

    def __init__(
        self,
        kernel: Node,
        params: tuple[Param, ...],
        sites: Sites,
        flows: Flows,
        *,
        has_volatile: bool,
    ) -> None:
        self.kernel = kernel
        self.flows = flows
        self.arrays = {
            i: p for i, p in enumerate(params) if p.kind in _POINTERS and p.name != MAILBOX
        }
        typer = flows.typer
        declared = (typer.symbols.get(each) for each in kernel.body if isinstance(each, c_ast.Decl))
        own = [symbol for symbol in declared if symbol and symbol.typed.space == "local"]
        local_arrays = {symbol: len(params) + index for index, symbol in enumerate(own)}
        spaces = {position: param.kind for position, param in self.arrays.items()}
        spaces |= dict.fromkeys(local_arrays.values(), "local")
        self.known = Known(typer, sites, Arguments.of(kernel, params, typer), spaces, local_arrays)
        self.functions = [*functions_from(kernel, typer)]
        self.has_volatile = has_volatile

    def entry(self, base: Entry, *, trusts_reach: bool = False) -> Entry:
        """One that `trusts_reach` is for launches whose indices provably keep to their arrays."""
        if any(isinstance(node, Verbatim) for node in walk(self.kernel)):
            site = self.known.sites.number(_UNREPRESENTABLE, *place_of(self.kernel.decl))
            return base._replace(body=[Verbatim(f"oclc_unchecked({MAILBOX}, {site});"), *base.body])
        proven = {p: each.reach for p, each in self.arrays.items() if trusts_reach and each.reach}
        printer = self._printer(set(proven))
        body = printer.body([*self._start(printer, set(proven))])
        if printer.can_fail or printer.helpers.can_fail:
            base = base._replace(body=[Verbatim(f"{body}{POST};")], helpers=printer.helpers.texts)
        ends = [(end, p) for p, param in self.arrays.items() for end in _ends_told_of(param)]
        guards = [*base.guards, *["has_offset == 0"] * trusts_reach]
        for position, (holds, first, end) in proven.items():
            guards += holds, f"0 - before({position}) <= {first}", f"{end} <= after({position})"
        return base._replace(
            rewrites=(*base.rewrites, "checked", *["proven"] * trusts_reach),
            hidden=(*base.hidden, *((f"{end}{p}", f"{end}({p})") for end, p in ends)),
            guards=tuple(dict.fromkeys(guards)),
        )

    def _printer(self, proven: set[int]) -> FunctionPrinter:
        typer, flow, own = self.known.typer, Flow(self.kernel, self.flows), set(walk(self.kernel))
        symbols = {each for position, each in enumerate(flow.parameters) if position in proven}

        def is_proven(pointer: Node) -> bool:
            return pointer in own and set() < flow.of_pointer(pointer) <= symbols

        may_overflow = index_arithmetic(self.functions, typer, is_proven)
        prefix = f"oclc_{self.kernel.decl.name}_{self.known.sites.first}_{int(bool(proven))}"
        helpers = Helpers(self.known, may_overflow, prefix, has_volatile=self.has_volatile)
        printer = FunctionPrinter(helpers, self.kernel, is_kernel=True)
        printer.is_proven = is_proven
        return printer

    def _start(self, printer: FunctionPrinter, proven: set[int]) -> Iterator[str]:
        yield f"oclc_fault oclc_own_fault = oclc_no_fault({MAILBOX});"
        yield f"private oclc_fault *{FAULT} = &oclc_own_fault;"
        yield f"oclc_bounds {ARRAYS}[{max(self.known.spaces, default=0) + 1}];"
        for index in self.known.local_arrays.values():
            yield f"{ARRAYS}[{index}] = oclc_bounds_of(0, 0, 0, 0, 0);"
        declared = dict(enumerate(parameters_of(self.kernel)))
        for position, param in self.arrays.items():
            bounds = self._bounds(position, param)
            yield f"{ARRAYS}[{position}] = {'oclc_proven' * (position in proven)}({bounds});"
            if beside := printer.bounds_beside(declared.get(position)):
                yield f"{beside} = {ARRAYS}[{position}];"

    def _bounds(self, position: int, param: Param) -> str:
        ends = {"before": "0", "after": f"sizeof *{param.name}"}
        ends |= {end: f"oclc_launch.{end}{position}" for end in _ends_told_of(param)}
        name, unit = param.name, param.size
        if param.is_implied:
            name, unit = "__shared__" if param.kind == "local" else "__device__", 0
        listed = f"{', '.join(ends.values())}, {self.known.sites.number(name)}, {unit}"
        return f"oclc_bounds_of(oclc_address({param.name}), {listed})"


def _ends_told_of(param: Param) -> tuple[str, ...]:
    """By the launch. A CUDA file's variables have a size that their type tells."""
    if param.kind == "local":
        return ("after",)
    return () if param.is_implied else ("before", "after")
