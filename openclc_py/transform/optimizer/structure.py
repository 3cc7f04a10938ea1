"""Gives every branch and loop a flat block, and turns early exits into branches.

    if (i >= n) return;                 if (!(i >= n)) {
    x[i] = 0;                               x[i] = 0; }

Names must be unique, since blocks are merged. An exit that no branch can stand for stays.
"""

import re
from collections.abc import Iterator

from pycparser import c_ast

from openclc_py.parser.nodes import LOOPS, Node, walk
from openclc_py.transform.jumps import block, negated
from openclc_py.transform.optimizer.notes import Obstacle

_PLAIN_HINT = re.compile(r"(?:no)?unroll[ (\d)]*")


def structured(body: Node, hints: dict[str, str]) -> Node:
    """`hints` gets each `#pragma unroll`, under its loop's position."""
    return block(*_without_exits(_flat(body, hints), c_ast.Return))


def refuse_unstructured(body: Node) -> None:
    for node in walk(body):
        if isinstance(node, c_ast.Goto | c_ast.Label):
            raise Obstacle("it has a goto", node)
        if isinstance(node, c_ast.Pragma) and "unroll" not in str(node.string):
            raise Obstacle("it has a pragma", node)
        if isinstance(node, c_ast.AttributedStatement | c_ast.AttributedType):
            raise Obstacle("it has an attribute", node)
        defines_type = isinstance(node, c_ast.Struct | c_ast.Union | c_ast.Enum) and [*node]
        if defines_type or isinstance(node, c_ast.Typedef | c_ast.FuncDecl):
            raise Obstacle("it declares a type or a function", node)
        if outlives_work_item(node):
            raise Obstacle(f"{node.name} outlives a work-item", node)


def items_of(statement: Node) -> list[Node]:
    return list(statement.block_items or ()) if statement else []


def blocks_in(statement: Node) -> list[Node]:
    """Those directly below it. A `switch` counts as a simple statement."""
    if isinstance(statement, c_ast.If):
        return [each for each in (statement.iftrue, statement.iffalse) if each]
    return [statement.stmt] if isinstance(statement, LOOPS) else []


def statements_in(body: Node) -> Iterator[Node]:
    """At every depth, outer ones first."""
    for statement in items_of(body):
        yield statement
        for inner in blocks_in(statement):
            yield from statements_in(inner)


def bodies_in(body: Node) -> list[Node]:
    """It, and every block in it."""
    return [body, *(inner for each in statements_in(body) for inner in blocks_in(each))]


def home_of(statement: Node, body: Node) -> Node:
    """The block that it is directly in."""
    return next(each for each in bodies_in(body) if statement in items_of(each))


def outlives_work_item(node: Node) -> bool:
    return isinstance(node, c_ast.Decl) and bool(node.storage or _is_table(node))


def _is_table(node: Node) -> bool:
    declarator = node.type
    while isinstance(declarator, c_ast.ArrayDecl):
        declarator = declarator.type
    return "constant" in getattr(declarator, "quals", ())


def _flat(node: Node, hints: dict[str, str]) -> list[Node]:
    if isinstance(node, c_ast.Compound):
        items = items_of(node)
        for pragma, loop in zip(items, items[1:], strict=False):  # noqa: RUF007
            # A name in it would not follow its variable.
            if isinstance(pragma, c_ast.Pragma) and _PLAIN_HINT.fullmatch(str(pragma.string)):
                hints[str(loop.coord)] = pragma.string
        return [each for item in items for each in _flat(item, hints)]
    if node is None or isinstance(node, c_ast.Pragma | c_ast.EmptyStatement):
        return []
    if isinstance(node, c_ast.If):
        return [_branch(node, _flat(node.iftrue, hints), _flat(node.iffalse, hints))]
    if not isinstance(node, LOOPS):
        return [node]
    node.stmt = block(*_without_exits(_flat(node.stmt, hints), c_ast.Continue))
    if isinstance(node, c_ast.For) and len(getattr(node.init, "decls", ())) > 1:
        declared, node.init = node.init.decls, None
        return [*declared, node]
    return [node]


def _branch(old: Node, first: list[Node], second: list[Node]) -> Node:
    condition = old.cond
    if second and not first:
        condition, first, second = negated(condition), second, first
    return c_ast.If(condition, block(*first), block(*second) if second else None, coord=old.coord)


def _without_exits(items: list[Node], kind: type) -> list[Node]:
    """After `items` comes whatever a statement of this kind jumps to."""
    for index, item in enumerate(items):
        before, rest = items[:index], items[index + 1 :]
        if isinstance(item, kind) and not getattr(item, "expr", None):
            return before
        if not isinstance(item, c_ast.If):
            continue
        first, second = items_of(item.iftrue), items_of(item.iffalse)
        if _always_exits(first, kind):
            second += rest
        elif _always_exits(second, kind):
            first += rest
        elif rest:
            continue
        return [*before, _branch(item, _without_exits(first, kind), _without_exits(second, kind))]
    return items


def _always_exits(items: list[Node], kind: type) -> bool:
    return any(
        isinstance(item, kind)
        or (
            isinstance(item, c_ast.If)
            and all(_always_exits(items_of(each), kind) for each in (item.iftrue, item.iffalse))
        )
        for item in items
    )
