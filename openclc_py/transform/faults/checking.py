"""`--check`: the variants of a kernel that test its accesses as they run."""

from pycparser import c_ast

from openclc_py.parser.nodes import Node, Verbatim, called_name, parameters_of, walk
from openclc_py.parser.typer import Typer
from openclc_py.reachability import reachable
from openclc_py.runtime.table import MAILBOX, Param
from openclc_py.transform.entry import Entry
from openclc_py.transform.faults.bounded_pointers import ARRAYS, FAULT, Known
from openclc_py.transform.faults.checked_functions import POST, FunctionPrinter, Helpers
from openclc_py.transform.faults.index_arithmetic import index_arithmetic
from openclc_py.transform.faults.sites import Sites, place_of
from openclc_py.transform.faults.sure_values import Arguments
from openclc_py.transform.pointers import Flow, Flows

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
        self.functions = [*reachable([kernel], lambda function: _callees(function, typer))]
        self.has_volatile = has_volatile

    def entry(self, base: Entry, *, trusts_reach: bool = False) -> Entry:
        """One that `trusts_reach` is for launches whose indices provably keep to their arrays."""
        typer, name = self.known.typer, (*base.rewrites, "checked", *["proven"] * trusts_reach)
        if any(isinstance(node, Verbatim) for node in walk(self.kernel)):
            site = self.known.sites.number(_UNREPRESENTABLE, *place_of(self.kernel.decl))
            return base._replace(body=[Verbatim(f"oclc_unchecked({MAILBOX}, {site});"), *base.body])
        proven = {p for p, param in self.arrays.items() if trusts_reach and param.reach}
        declared = dict(enumerate(parameters_of(self.kernel)))
        symbols = {typer.symbols[declared[p]] for p in proven if p in declared}
        flow, own = Flow(self.kernel, self.flows), set(walk(self.kernel))

        def is_proven(pointer: Node) -> bool:
            return pointer in own and set() < flow.of_pointer(pointer) <= symbols

        may_overflow = index_arithmetic(self.functions, typer, is_proven)
        prefix = f"oclc_{self.kernel.decl.name}_{self.known.sites.first}_{int(trusts_reach)}"
        helpers = Helpers(self.known, may_overflow, prefix, has_volatile=self.has_volatile)
        printer = FunctionPrinter(helpers, self.kernel, is_kernel=True)
        printer.is_proven = is_proven
        hidden, guards = dict(base.hidden), list(base.guards)
        count = max(self.known.spaces, default=0) + 1
        start = [
            f"oclc_fault oclc_own_fault = oclc_no_fault({MAILBOX});",
            f"private oclc_fault *{FAULT} = &oclc_own_fault;",
            f"oclc_bounds {ARRAYS}[{count}];",
            *(
                f"{ARRAYS}[{i}] = oclc_bounds_of(0, 0, 0, 0, 0);"
                for i in self.known.local_arrays.values()
            ),
        ]
        for position, param in self.arrays.items():
            bounds = self._bounds(position, param, hidden)
            if position in proven:
                holds, first, end = param.reach
                guards += [
                    "has_offset == 0",
                    holds,
                    f"0 - before({position}) <= {first}",
                    f"{end} <= after({position})",
                ]
                bounds = f"oclc_proven({bounds})"
            beside = printer.bounds_beside(declared.get(position))
            start.append(f"{f'{beside} = ' * bool(beside)}{ARRAYS}[{position}] = {bounds};")
        body = f"{printer.body(start)}{POST};"
        if printer.can_fail or helpers.can_fail:
            base = base._replace(body=[Verbatim(body)], helpers=tuple(helpers.texts))
        return base._replace(
            rewrites=name,
            hidden=tuple(hidden.items()),
            guards=tuple(dict.fromkeys(guards)),
        )

    def _bounds(self, position: int, param: Param, hidden: dict[str, str]) -> str:
        """Adds what the launch must tell to `hidden`."""
        ends, name, unit = ["0", f"sizeof *{param.name}"], param.name, param.size
        if param.is_implied:
            name, unit = "__shared__" if param.kind == "local" else "__device__", 0
        for index, end in enumerate(("before", "after")):
            if (param.kind == "local" and index) or (
                param.kind != "local" and not param.is_implied
            ):
                hidden[f"{end}{position}"] = f"{end}({position})"
                ends[index] = f"oclc_launch.{end}{position}"
        number = self.known.sites.number(name)
        return f"oclc_bounds_of(oclc_address({param.name}), {', '.join(ends)}, {number}, {unit})"


def _callees(function: Node, typer: Typer) -> list[Node]:
    calls = filter(called_name, walk(function.body))
    return [*filter(None, map(typer.definition_called_by, calls))]
