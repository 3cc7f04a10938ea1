"""Tells kinds of expression apart, and makes the simplest nodes."""

from pycparser import c_ast

from openclc_py.diagnostics import Location
from openclc_py.parser.nodes import STEPS, Node, first_coord


def is_unary(node: Node, *operators: str) -> bool:
    return isinstance(node, c_ast.UnaryOp) and node.op in operators


def is_lvalue(node: Node) -> bool:
    return is_unary(node, "*") or isinstance(node, c_ast.ID | c_ast.ArrayRef | c_ast.StructRef)


def is_dereference(node: Node) -> bool:
    """`*p`, `p->x` or `p[i]`."""
    is_arrow = isinstance(node, c_ast.StructRef) and node.type == "->"
    return is_arrow or is_unary(node, "*") or isinstance(node, c_ast.ArrayRef)


def target_of(node: Node) -> Node:
    """The lvalue of an assignment, an increment or a decrement. Nothing for any other node."""
    if isinstance(node, c_ast.Assignment):
        return node.lvalue
    return node.expr if is_unary(node, *STEPS) else None


def integer(value: int) -> Node:
    return c_ast.Constant("int", str(value))


def location_of(node: Node) -> Location | None:
    place = first_coord(node)
    return Location(place.file, place.line, place.column or 1) if place else None
