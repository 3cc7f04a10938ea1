"""Finds the signed sums and products that an index is made of, through variables and helpers."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from pycparser import c_ast

from openclc_py.parser import types
from openclc_py.parser.nodes import Node, arguments_of, parameters_of, walk
from openclc_py.parser.typer import Symbol, Typer
from openclc_py.parser.types import Pointer
from openclc_py.reachability import reachable
from openclc_py.transform.faults.built_in_accesses import accesses_of_call

OPERATIONS = {"+": "sum", "-": "difference", "*": "product"}


def index_arithmetic(
    functions: list[Node], typer: Typer, is_proven: Callable[[Node], bool]
) -> set[Node]:
    """Remainders and masks end an index, so a hash may wrap. `is_proven` judges a pointer."""
    nodes = [node for function in functions for node in walk(function.body)]
    definitions: dict[Symbol | None, list[Node]] = defaultdict(list)
    for node in nodes:
        if isinstance(node, c_ast.Decl) and node.init:
            definitions[typer.symbols.get(node)].append(node.init)
        elif isinstance(node, c_ast.Assignment):
            definitions[typer.symbols.get(node.lvalue)].append(node)
        elif isinstance(node, c_ast.FuncCall) and (callee := typer.definition_called_by(node)):
            for parameter, argument in zip(parameters_of(callee), arguments_of(node), strict=False):
                definitions[typer.symbols[parameter]].append(argument)
    definitions[None] = []

    def parts_of(node: Node) -> list[Node]:
        match node:
            case c_ast.ID():
                return definitions[typer.symbols.get(node)]
            case c_ast.BinaryOp(op="+" | "-" | "*" | "/") | c_ast.UnaryOp(op="+" | "-"):
                return [*node]
            case c_ast.Assignment(op="=" | "+=" | "-=" | "*="):
                return [node.rvalue]
            case c_ast.Cast() | c_ast.UnaryOp(op="++" | "--" | "p++" | "p--"):
                return [node.expr]
            case c_ast.TernaryOp():
                return [node.iftrue, node.iffalse]
            case c_ast.FuncCall() if callee := typer.definition_called_by(node):
                return [each.expr for each in walk(callee.body) if isinstance(each, c_ast.Return)]
        return []

    indices = (
        index for node in nodes for base, index in _indices(node, typer) if not is_proven(base)
    )
    return {each for each in reachable(indices, parts_of) if _may_overflow(each, typer)}


def _indices(node: Node, typer: Typer) -> Iterator[tuple[Node, Node]]:
    if isinstance(node, c_ast.FuncCall) and node.name not in typer.symbols:
        arguments = arguments_of(node)
        for access in accesses_of_call(node, typer):
            if access.offset is not None:
                yield arguments[access.pointer], arguments[access.offset]
    elif isinstance(node, c_ast.ArrayRef) or getattr(node, "op", "") in ("+", "-", "+=", "-="):
        pointers = [each for each in node if isinstance(typer.type_of(each), Pointer)]
        yield from ((base, each) for base in pointers for each in node if each not in pointers)


def _may_overflow(node: Node, typer: Typer) -> bool:
    own = typer.type_of(node)
    if own not in (types.INT, types.LONG):
        return False
    if isinstance(node, c_ast.Assignment):
        is_plain = isinstance(node.lvalue, c_ast.ID) and node.op[:-1] in OPERATIONS
        return is_plain and types.common(own, typer.type_of(node.rvalue)) == own
    is_number = not any(isinstance(typer.type_of(each), Pointer) for each in node)
    return isinstance(node, c_ast.BinaryOp) and node.op in OPERATIONS and is_number
