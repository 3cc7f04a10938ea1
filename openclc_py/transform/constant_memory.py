"""Moves `constant` pointer parameters to global memory, so that they can be of any size.

    float at(constant float *t, int i);         float at_global0(const global float *t, int i);
    kernel void k(constant float *x) {          kernel void k(const global float *x) {
        ... at(x, 0) + at(table, 0) ...             ... at_global0(x, 0) + at(table, 0) ...

A helper is copied for each set of its parameters that move. A parameter stays where it is if
its pointer is stored in memory, meets a constant table in one variable, or reaches verbatim code.
"""

from pycparser import c_ast

from openclc_py.parser.nodes import (
    Node,
    Verbatim,
    arguments_of,
    clone,
    innermost,
    parameters_of,
    rename,
    walk,
)
from openclc_py.parser.types import Pointer
from openclc_py.runtime.table import Param
from openclc_py.transform.pointers import Flow, Flows, Origins, is_pointer_variable


class _MustStay(Exception):
    pass


def move_constant_parameters(kernel: Node, params: tuple[Param, ...], flows: Flows) -> list[Node]:
    """The helpers' copies, each before its callers, and last the kernel's; or just `kernel`."""
    constant = [i for i, p in enumerate(params) if p.kind == "constant" and not p.is_implied]
    if moved := _attempt(kernel, constant, flows):
        return moved
    movable = [position for position in constant if _attempt(kernel, [position], flows)]
    return _attempt(kernel, movable, flows) or [kernel]


def _attempt(kernel: Node, positions: list[int], flows: Flows) -> list[Node]:
    mover = _Mover(flows)
    try:
        if positions:
            mover.copy(kernel, tuple(positions))
    except (_MustStay, RecursionError):
        return []
    return list(mover.copies.values())


def _is_constant_pointer(value_type: object) -> bool:
    return isinstance(value_type, Pointer) and value_type.space == "constant"


class _Mover:
    def __init__(self, flows: Flows) -> None:
        self.flows = flows
        self.typer = flows.typer
        self.copies: dict[str, Node] = {}

    def copy(self, function: Node, positions: tuple[int, ...]) -> str:
        name = f"oclc_{function.decl.name}_global{'_'.join(map(str, positions))}"
        if name in self.copies:
            return name
        twin = clone(function)
        rename(twin.decl, name)
        self.typer.add(twin)
        flow = Flow(twin, self.flows)
        moved = frozenset(flow.parameters[position] for position in positions)
        # Origins are worked out from the old types, so nothing changes until all is decided.
        declarators = [twin.decl.type] if self.moves(flow.returned, moved) else []
        calls = {}
        for node in [*parameters_of(twin), *walk(twin.body)]:
            if self.holds_moved_pointer(node, flow, moved):
                declarators.append(node.to_type if isinstance(node, c_ast.Cast) else node)
            elif isinstance(node, c_ast.FuncCall):
                calls[node.name] = self.callee_for(node, flow, moved)
        for declarator in declarators:
            self.respell(declarator)
        for callee, new_name in calls.items():
            callee.name = new_name
        self.typer.add(twin)
        self.copies[name] = twin
        return name

    def moves(self, origins: Origins, moved: Origins) -> bool:
        if origins & moved and origins - moved:
            raise _MustStay
        return bool(origins & moved)

    def holds_moved_pointer(self, node: Node, flow: Flow, moved: Origins) -> bool:
        def is_moved(value: Node) -> bool:
            is_constant = _is_constant_pointer(self.typer.type_of(value))
            return is_constant and self.moves(flow.of_pointer(value), moved)

        if isinstance(node, c_ast.Decl) and (symbol := self.typer.symbols.get(node)):
            return is_pointer_variable(symbol) and self.moves(flow.variables[symbol], moved)
        if isinstance(node, c_ast.Assignment):
            is_stored = not isinstance(node.lvalue, c_ast.ID) and is_moved(node.rvalue)
        elif isinstance(node, c_ast.BinaryOp) and node.op not in ("&&", "||"):
            both_point = all(_is_constant_pointer(self.typer.type_of(side)) for side in node)
            is_stored = both_point and is_moved(node.left) != is_moved(node.right)
        else:
            is_list = isinstance(node, c_ast.InitList | c_ast.NamedInitializer)
            is_stored = isinstance(node, Verbatim) or (is_list and any(map(is_moved, node)))
        if is_stored:
            raise _MustStay
        return is_moved(node) and isinstance(node, c_ast.Cast)

    def callee_for(self, function_call: Node, flow: Flow, moved: Origins) -> str:
        positions = tuple(
            position
            for position, argument in enumerate(arguments_of(function_call))
            if _is_constant_pointer(self.typer.type_of(argument))
            and self.moves(flow.of_pointer(argument), moved)
        )
        if positions and (definition := self.typer.definition_called_by(function_call)):
            return self.copy(definition, positions)
        if positions and function_call.name in self.typer.symbols:
            raise _MustStay
        return str(function_call.name.name)

    def respell(self, owner: Node) -> None:
        """Change the address space in `owner.type`, spelling out any typedef that hides it."""
        while not isinstance(owner.type, c_ast.TypeDecl):
            owner = owner.type
        base = owner.type
        if "constant" in base.quals:
            others = [word for word in base.quals if word not in ("constant", "const")]
            base.quals = ["const", "global", *others]
            return
        alias = self.typer.file_scope_symbol(getattr(base.type, "names", [""])[0])
        if alias is None or getattr(innermost(alias.node).type, "decls", None):
            raise _MustStay
        owner.type = clone(alias.node.type)
        innermost(owner).declname = base.declname
        self.respell(owner)
