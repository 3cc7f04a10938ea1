"""Pairs what an initialiser lists with the parts of its object."""

from collections.abc import Iterator
from typing import NamedTuple

from pycparser import c_ast

from openclc_py.parser.nodes import Node
from openclc_py.parser.settled.layouts import Layout, Layouts
from openclc_py.parser.settled.unsupported import Unsupported


class Part(NamedTuple):
    offset: int
    type: Layout
    value: Node


def parts_of(layouts: Layouts, whole: Layout, initialiser: Node, offset: int = 0) -> Iterator[Part]:
    """What it leaves out is zero."""
    if not isinstance(initialiser, c_ast.InitList) or whole.kind == "vector":
        yield Part(offset, whole, initialiser)
        return
    first = initialiser.exprs[:1]
    if whole.is_scalar or (first and whole.kind == "array" and _fills(layouts, whole, first[0])):
        yield from (part for item in first for part in parts_of(layouts, whole, item, offset))
        return
    path = [0]
    for item in initialiser.exprs:
        if isinstance(item, c_ast.NamedInitializer):
            path, item = _designated(layouts, whole, item.name), item.expr
        if not path:
            return
        own, start = whole.part_at(path)
        while not isinstance(item, c_ast.InitList) and not _fills(layouts, own, item):
            path.append(0)
            own, start = whole.part_at(path)
        yield from parts_of(layouts, own, item, offset + start)
        path = _next(whole, path)


def _fills(layouts: Layouts, own: Layout, item: Node) -> bool:
    """Whether it is for the whole, and not for its first part with the braces left out."""
    if own.kind == "array":
        return getattr(item, "type", "") == "string" and own.target.kind == "number"
    return bool(own.element) or layouts.typer.type_of(item) is own.type


def _designated(layouts: Layouts, whole: Layout, designators: list[Node]) -> list[int]:
    path: list[int] = []
    for each in designators:
        if isinstance(each, c_ast.ID):
            path += whole.part_at(path).type.type.path_to(each.name)
        elif (index := layouts.constants.of(each.expr)) is not None:
            path.append(int(index))
        else:
            raise Unsupported("a range in an initialiser")
    return path


def _next(whole: Layout, path: list[int]) -> list[int]:
    while path:
        *path, index = path
        outer = whole.part_at(path).type
        if index + 1 < (len(outer.members) if outer.kind == "struct" else outer.count):
            return [*path, index + 1]
    return []
