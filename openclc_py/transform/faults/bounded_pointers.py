"""Prints pointer expressions so that each also says where it may go.

    float *row = a + i * n;         float *row = (oclc_b1 = oclc_b0, a) + i * n;

A pointer variable has bounds beside it. One that comes from memory or from an integer is looked
up among the kernel's arrays.
"""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

from pycparser import c_ast

from openclc_py.emit.printer import Printer
from openclc_py.parser.nodes import STEPS, Node
from openclc_py.parser.typer import Symbol, Typer
from openclc_py.parser.types import Number, Pointer, Record, Type
from openclc_py.transform.faults.sites import Sites, place_of
from openclc_py.transform.faults.sure_values import Arguments, addressed_in
from openclc_py.transform.optimizer.facts import text_of
from openclc_py.transform.pointers import is_pointer_variable
from openclc_py.transform.syntax import is_lvalue

FAULT, ARRAYS = "oclc_f", "oclc_arrays"
_LOST = "it is not checked where a pointer from here leads outside its arguments"


class Known(NamedTuple):
    """What all the functions of one kernel share."""

    typer: Typer
    sites: Sites
    arguments: Arguments
    spaces: Mapping[int, str]
    """Of each array that can be looked up. A parameter's place in `ARRAYS` is its position."""
    local_arrays: Mapping[Symbol, int]


class PointerPrinter(Printer):
    """For one function. A subclass prints its calls and its accesses."""

    def __init__(self, known: Known, function: Node) -> None:
        super().__init__()
        self.known = known
        self.typer = known.typer
        self.variables: list[str] = []
        """The bounds that the function must declare."""
        self.users_call: Node = None
        """In a library's function, which is copied for each call, the call that faults are at."""
        self.can_fail = False
        self._addressed = set(addressed_in(function.body, self.typer))
        self._beside: dict[Symbol, str] = {}
        self._numbers = itertools.count(1)

    def call(self, node: Node, into: str) -> str | None:
        """Nothing if the function that it calls gives no bounds."""
        raise NotImplementedError

    def site(self, text: str, node: Node) -> int:
        self.can_fail = True
        return self.known.sites.number(text, *place_of(self.users_call or node))

    def fresh(self) -> str:
        return f"oclc_t{next(self._numbers)}"

    def new_bounds(self) -> str:
        self.variables.append(f"oclc_b{len(self.variables)}")
        return self.variables[-1]

    def bounds_beside(self, node: Node) -> str:
        """Of the pointer variable that a name or a declaration stands for, if it has any."""
        symbol = self.typer.symbols.get(node)
        if not symbol or not is_pointer_variable(symbol) or symbol in self._addressed:
            return ""
        if symbol.kind == "function" or symbol.typed.space != "private" or symbol.node.storage:
            return ""
        if symbol not in self._beside:
            self._beside[symbol] = self.new_bounds()
        return self._beside[symbol]

    def operand(self, node: Node) -> str:
        return f"({self._visit_expr(node)})"

    def type_for(self, node: Node) -> str:
        own = self.typer.type_of(node)
        return own.name if isinstance(own, Number) else f"OCLC_VALUE({plain(node)})"

    def pointer(self, node: Node, into: str) -> str:
        """Once it is evaluated, `into` has its bounds. For a null pointer, any will do."""
        own = self.typer.type_of(node)
        if not isinstance(own, Pointer):
            return self.operand(node)
        if own.is_array:
            return self._decayed(node, into)
        match node:
            case c_ast.ID() if beside := self.bounds_beside(node):
                return f"({into} = {beside}, {node.name})"
            case c_ast.UnaryOp(op="&"):
                return f"(&{self._place(node.expr, into)})"
            case c_ast.UnaryOp() if node.op in STEPS and (beside := self.bounds_beside(node.expr)):
                return f"({into} = {beside}, {self.visit(node)})"
            case c_ast.Assignment() if self.bounds_beside(node.lvalue):
                return f"({self.visit(node)}, {self.pointer(node.lvalue, into)})"
            case c_ast.Cast() if self._is_pointer_or_null(node.expr):
                return f"(({text_of(node.to_type)}){self.pointer(node.expr, into)})"
            case c_ast.BinaryOp():
                return (
                    f"({self.pointer(node.left, into)} {node.op} {self.pointer(node.right, into)})"
                )
            case c_ast.TernaryOp():
                first, second = self.pointer(node.iftrue, into), self.pointer(node.iffalse, into)
                return f"({self.operand(node.cond)} ? {first} : {second})"
            case c_ast.ExprList():
                parts = [*map(self.operand, node.exprs[:-1]), self.pointer(node.exprs[-1], into)]
                return f"({', '.join(parts)})"
            case c_ast.FuncCall() if text := self.call(node, into):
                return text
        if (position := self.known.arguments.inner_pointer(node, self.typer)) is not None:
            return f"({into} = {ARRAYS}[{position}], {plain(node)})"
        return self._looked_up(node, own, into)

    def is_sized(self, node: Node) -> bool:
        """Whether it is an array whose type tells its length."""
        is_object = is_lvalue(node) or isinstance(node, c_ast.CompoundLiteral)
        if not is_object or not getattr(self.typer.type_of(node), "is_array", False):
            return False
        record = self.typer.type_of(node.name) if isinstance(node, c_ast.StructRef) else None
        record = getattr(record, "target", record)
        return not isinstance(record, Record) or node.field.name != record.open_end

    def array_number(self, node: Node) -> int:
        return self.known.sites.number(_name_of(node))

    def _is_pointer_or_null(self, node: Node) -> bool:
        return isinstance(self.typer.type_of(node), Pointer) or plain(node) == "(0)"

    def _place(self, lvalue: Node, into: str) -> str:
        """An object, which is found and not read."""
        match lvalue:
            case c_ast.StructRef(type="."):
                return f"{self._place(lvalue.name, into)}.{lvalue.field.name}"
            case c_ast.StructRef():
                return f"{self.pointer(lvalue.name, into)}->{lvalue.field.name}"
            case c_ast.ArrayRef():
                return f"{self.pointer(lvalue.name, into)}[{self.pointer(lvalue.subscript, into)}]"
            case c_ast.UnaryOp(op="*"):
                return f"(*{self.pointer(lvalue.expr, into)})"
            case c_ast.ID() if symbol := self.typer.symbols.get(lvalue):
                if symbol in self.known.local_arrays:
                    into = f"{into} = {ARRAYS}[{self.known.local_arrays[symbol]}]"
                bounds = self._bounds_of(f"&{lvalue.name}", lvalue)
                return f"(*({into} = {bounds}, &{lvalue.name}))"
        # It has no name to find it by again, and a block around it would end its life.
        return f"(*({into} = oclc_anywhere({self._lost(lvalue)}), &{self.operand(lvalue)}))"

    def _decayed(self, array: Node, into: str) -> str:
        if isinstance(array, c_ast.Constant):
            text, new = array.value, "{}"
        elif isinstance(array, c_ast.StructRef) and self.is_sized(array):
            text, new = self._place(array, into), f"oclc_narrowed({into}, {{}})"
        elif is_lvalue(array) or isinstance(array, c_ast.CompoundLiteral):
            return f"({self._place(array, into)} + 0)"
        else:
            own = self.typer.type_of(array)
            assert isinstance(own, Pointer)
            return self._looked_up(array, own, into)
        name = self.fresh()
        return self._kept(array, name, text, f"{into} = {new.format(self._bounds_of(name, array))}")

    def _kept(self, node: Node, name: str, value: str, then: str) -> str:
        return f"({{ {self.type_for(node)} {name} = {value}; {then}; {name}; }})"

    def _bounds_of(self, address: str, whole: Node) -> str:
        unit = f"sizeof({plain(whole)}{'[0]' * _rank(self.typer.type_of(whole))})"
        size, number = f"sizeof{plain(whole)}", self.array_number(whole)
        return f"oclc_bounds_of(oclc_address({address}), 0, {size}, {number}, {unit})"

    def _lost(self, node: Node) -> int:
        is_temporary = isinstance(node, c_ast.CompoundLiteral) and not _rank(
            self.typer.type_of(node)
        )
        return 0 if is_temporary else self.site(_LOST, node)

    def _looked_up(self, node: Node, own: Pointer, into: str) -> str:
        name = self.fresh()
        address, found = f"oclc_address({name})", "oclc_bounds_of(0, 0, 0, 0, 0)"
        for index, space in self.known.spaces.items():
            if own.space in (space, "generic"):
                found = f"oclc_widened({found}, {ARRAYS}[{index}], {address})"
        null = self.known.sites.number("NULL")
        found = f"oclc_found({found}, {address}, {null}, {self._lost(node)})"
        return self._kept(node, name, self.operand(node), f"{into} = {found}")


def plain(node: Node) -> str:
    """With no checks, for where it is not evaluated."""
    text = text_of(node)
    return f"(({text}))" if isinstance(node, c_ast.Compound) else f"({text})"


def _rank(array: Type) -> int:
    return 1 + _rank(array.target) if isinstance(array, Pointer) and array.is_array else 0


def _name_of(node: Node) -> str:
    if isinstance(node, c_ast.ArrayRef):
        return f"{_name_of(node.name)}[...]"
    if isinstance(node, c_ast.StructRef):
        owner = _name_of(node.name)
        return (
            node.field.name if owner.startswith("oclc_") else f"{owner}{node.type}{node.field.name}"
        )
    return str(node.name) if isinstance(node, c_ast.ID) else "(...)"
