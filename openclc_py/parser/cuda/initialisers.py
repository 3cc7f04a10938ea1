"""Pairs the items of a braced list with the members that they initialise.

libclang shows a list as it was written, without the braces and conversions that C++ implies.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from clang import cindex
from clang.cindex import CursorKind, TypeKind

from openclc_py.parser.cuda.members import members_of, offset_of
from openclc_py.parser.cuda.types import (
    Unsupported,
    canonical,
    element_of,
    is_record,
    is_same_record,
    scalar_name,
)
from openclc_py.parser.cursors import (
    ARRAYS,
    ClangType,
    Cursor,
    has_constructor_template,
    initialiser_of,
    operands_of,
)
from openclc_py.parser.tokens import bytes_of


class Part(NamedTuple):
    """A member or an element."""

    type: ClangType
    member: Cursor
    offset: int
    value: "Cursor | list[Part] | None"
    """`None` if the list leaves it out."""


def constructors_of(record: ClangType) -> list[Cursor]:
    """Those that the user wrote."""
    methods = canonical(record).get_methods()
    return [m for m in methods if m.kind == CursorKind.CONSTRUCTOR and not m.is_default_method()]


def needs_construction(clang_type: ClangType) -> bool:
    """Whether an object that is given no value still gets one."""
    record = element_of(clang_type)
    if not is_record(record):
        return False
    if own := [each for each in constructors_of(record) if each.is_default_constructor()]:
        definition = own[0].get_definition()
        *others, body = (definition or own[0]).get_children() or [None]
        does_nothing = definition is None or not list(body.get_children())
        if not does_nothing or any(child.kind.is_expression() for child in others):
            return True
    return any(initialiser_of(m) or needs_construction(m.type) for m in members_of(record))


def parts_of(clang_type: ClangType, braced: Cursor) -> list[Part]:
    """An array's list ends with its last item, unless the rest need construction."""
    return list(_match(canonical(clang_type), deque(operands_of(braced) if braced else ())))


def is_aggregate(clang_type: ClangType) -> bool:
    if canonical(clang_type).kind in ARRAYS:
        return True
    return is_record(clang_type) and not (
        constructors_of(clang_type) or has_constructor_template(canonical(clang_type))
    )


def is_text(value: "Cursor | list[Part] | None", element: ClangType) -> bool:
    """Whether it is a string that fills an array of `element`."""
    is_string = isinstance(value, cindex.Cursor) and value.kind == CursorKind.STRING_LITERAL
    return is_string and scalar_name(element) not in ("", "bool")


def bytes_in(string: Cursor) -> bytes:
    literal = string.spelling.removeprefix("u8")
    if not literal.startswith('"'):
        raise Unsupported("a wide string as this initial value")
    return bytes_of(literal)


def _match(aggregate: ClangType, items: deque[Cursor]) -> Iterator[Part]:
    if aggregate.kind in ARRAYS:
        element = canonical(aggregate.element_type)
        are_all_needed = needs_construction(element)
        for index in range(aggregate.element_count):
            if not items and not are_all_needed:
                return
            yield Part(element, None, index * element.get_size(), _take(element, items))
        return
    is_union = aggregate.get_declaration().kind == CursorKind.UNION_DECL
    for member in members_of(aggregate):
        offset, value = offset_of(member, aggregate), None
        designated = _designated(items[0]) if items else ""
        if designated == member.spelling:
            items[0] = operands_of(items[0])[-1]
        if items and designated in ("", member.spelling):
            value = _take(canonical(member.type), items)
        if value is not None or not is_union:
            yield Part(canonical(member.type), member, offset, value)
        if value is not None and is_union:
            return


def _designated(item: Cursor) -> str:
    if item.kind != CursorKind.UNEXPOSED_EXPR or item.type.kind != TypeKind.VOID:
        return ""
    first = next(item.get_children())
    if first.kind != CursorKind.MEMBER_REF:
        raise Unsupported("a designator for an array's element")
    return str(first.spelling)


def _take(wanted: ClangType, items: deque[Cursor]) -> "Cursor | list[Part] | None":
    if not items:
        return None
    item = items[0]
    if is_aggregate(wanted):
        if item.kind == CursorKind.INIT_LIST_EXPR:
            return parts_of(wanted, items.popleft())
        is_whole = wanted.kind in ARRAYS and is_text(item, wanted.element_type)
        if not is_whole and not is_same_record(wanted, item.type):
            return list(_match(wanted, items))
    return items.popleft()
