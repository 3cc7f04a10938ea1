"""Pairs what an initialiser lists with the parts of its object. libclang shows it as written."""

from collections.abc import Iterator
from typing import NamedTuple

from clang.cindex import CursorKind

from openclc_py.emit.shaders.syntax import Node, Type, Unsupported
from openclc_py.parser import cursors


class Part(NamedTuple):
    offset: int
    type: Type
    value: Node


def parts_of(whole: Type, initialiser: Node, offset: int = 0) -> Iterator[Part]:
    """What it leaves out is zero."""
    if initialiser.kind != CursorKind.INIT_LIST_EXPR or whole.kind == "vector":
        yield Part(offset, whole, initialiser)
        return
    if whole.is_scalar:
        yield from (
            part for item in initialiser.operands[:1] for part in parts_of(whole, item, offset)
        )
        return
    if whole.kind == "array" and any(_takes_whole(whole, x) for x in initialiser.operands[:1]):
        yield Part(offset, whole, initialiser.operands[0])
        return
    path = [0]
    for item in initialiser.operands:
        if item.kind == CursorKind.UNEXPOSED_EXPR and item.type.kind == "void":
            *designators, item = item.children
            path = _designated(whole, designators, item)
        if not path:
            return
        own, start = _at(whole, path)
        while item.kind != CursorKind.INIT_LIST_EXPR and not _takes_whole(own, item):
            path.append(0)
            own, start = _at(whole, path)
        yield from parts_of(own, item, offset + start)
        path = _next(whole, path)


def _takes_whole(own: Type, item: Node) -> bool:
    if own.kind == "array":
        return item.kind == CursorKind.STRING_LITERAL and own.target.kind == "number"
    if own.kind == "vector":
        return item.type.kind == "vector"
    return own.is_scalar or item.type == own


def _designated(whole: Type, designators: list[Node], value: Node) -> list[int]:
    path: list[int] = []
    for each in designators:
        if each.kind == CursorKind.MEMBER_REF:
            name = each.cursor.spelling
            path += _at(whole, path)[0].path_to(name) if name.isidentifier() else []
        elif b"..." in each.tree.text[each.span[1] : value.span[0]]:
            raise Unsupported("a range in an initialiser")
        else:
            path.append(int(cursors.evaluate(each.cursor) or 0))
    return path


def _at(whole: Type, path: list[int]) -> tuple[Type, int]:
    offset = 0
    for index in path:
        if whole.kind in ("array", "vector"):
            whole = whole.target
            offset += index * whole.size
        else:
            _, whole, start = whole.members[index]
            offset += start
    return whole, offset


def _next(whole: Type, path: list[int]) -> list[int]:
    while path:
        *path, index = path
        outer = _at(whole, path)[0]
        if index + 1 < (len(outer.members) if outer.kind == "struct" else outer.count):
            return [*path, index + 1]
    return []
