"""What OpenCL C adds to pycparser's tree, and ways to walk and rewrite that tree."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

from pycparser import c_ast

Node = Any
"""pycparser's nodes have no annotations."""
LOOPS = c_ast.For | c_ast.While | c_ast.DoWhile
STEPS = ("++", "--", "p++", "p--")


class VectorLiteral(c_ast.CompoundLiteral):
    """`(float4)(a, b, c, d)`. Its `init` is an `ExprList`."""

    __slots__ = ()


class StatementExpression(c_ast.Compound):
    """`({ a; b; })`, where a parser tells it from a block."""

    __slots__ = ()


class Verbatim(c_ast.ID):
    """Valid code that the tree cannot represent. Its text, in `name`, is printed unchanged."""

    __slots__ = ()


def walk(root: Node) -> Iterator[Node]:
    """`root` and everything below it, parents first."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed([*node])


def first_coord(root: Node) -> Any:
    """Nodes that a rewrite has made may have no place of their own."""
    return next((node.coord for node in walk(root) if node.coord), None)


def rewrite(node: Node, replacement: Callable[[Node], Node]) -> Node:
    """Give each node to `replacement`, children first, and put what it returns in its place."""
    for place, child in node.children():
        new = rewrite(child, replacement)
        if new is not child:
            set_child(node, place, new)
    return replacement(node)


def clone(node: Node, copies: dict[Node, Node] | None = None) -> Node:
    """A deep copy. Declarators that share a struct's definition go on sharing it."""
    copies = {} if copies is None else copies
    if node not in copies:
        copies[node] = twin = shallow_copy(node)
        for place, child in node.children():
            set_child(twin, place, clone(child, copies))
    return copies[node]


def shallow_copy(node: Node) -> Node:
    twin = object.__new__(type(node))
    # Our subclasses add no slots, and pycparser's last one is for weak references.
    pycparsers_class: Any = type(node).__mro__[-3]
    for slot in pycparsers_class.__slots__[:-1]:
        value = getattr(node, slot)
        setattr(twin, slot, copy.copy(value) if isinstance(value, list) else value)
    return twin


def call(function: str, *arguments: Node) -> Node:
    return c_ast.FuncCall(c_ast.ID(function), c_ast.ExprList([*arguments]) if arguments else None)


def called_name(node: Node) -> str:
    """The function that `node` calls, or nothing if it is not a call."""
    is_call = isinstance(node, c_ast.FuncCall) and isinstance(node.name, c_ast.ID)
    return str(node.name.name) if is_call else ""


def arguments_of(function_call: Node) -> list[Node]:
    return list(function_call.args.exprs) if function_call.args else []


def parameters_of(function: Node) -> list[Node]:
    """The named parameters of a function's definition."""
    declared = function.decl.type.args
    return [param for param in declared.params if param.name] if declared else []


def type_name(name: str) -> Node:
    inner = c_ast.TypeDecl(None, [], None, c_ast.IdentifierType([name]))
    return c_ast.Typename(None, [], None, inner)


def declaration(type_spelling: str, name: str, init: Node = None) -> Node:
    declarator = c_ast.TypeDecl(name, [], None, c_ast.IdentifierType([type_spelling]))
    return c_ast.Decl(name, [], [], [], [], declarator, init, None)


def innermost(declarator: Node) -> Node:
    """The `TypeDecl` that holds a declaration's name and its base type."""
    while not isinstance(declarator, c_ast.TypeDecl):
        declarator = declarator.type
    return declarator


def attribute_text(node: Node) -> str:
    """tree.py keeps an attribute as one of these two, depending on where it stands."""
    return f"{getattr(node, 'attributes', '')}{getattr(node, 'quals', '')}"


def rename(node: Node, name: str) -> None:
    node.name = name
    if isinstance(node, c_ast.Decl):
        innermost(node).declname = name


def set_child(node: Node, place: str, child: Node) -> None:
    attribute, bracket, index = place.partition("[")
    if bracket:
        getattr(node, attribute)[int(index[:-1])] = child
    else:
        setattr(node, attribute, child)
