"""What a class is made of: its bases and fields, or a lambda's captures."""

from clang.cindex import CursorKind

from openclc_py.parser.cursors import ClangType, Cursor, identity
from openclc_py.parser.opencl_names import identifier, member_name


def members_of(record: ClangType) -> list[Cursor]:
    record = record.get_canonical()
    return [*record.get_bases(), *record.get_fields()]


def is_base(member: Cursor) -> bool:
    return bool(member.kind == CursorKind.CXX_BASE_SPECIFIER)


def is_empty(record: ClangType) -> bool:
    """As a base, such a class takes no room, which C cannot say."""
    return all(is_base(each) and is_empty(each.type) for each in members_of(record))


def is_lambda(declaration: Cursor) -> bool:
    return bool(declaration.spelling.startswith("(lambda at "))


def offset_of(member: Cursor, record: ClangType) -> int:
    owner = record.get_canonical().get_declaration()
    bits = member.get_base_offsetof(owner) if is_base(member) else member.get_field_offsetof()
    return int(bits) // 8


def name_of(member: Cursor) -> str:
    """Nothing for a struct or union that has none, whose members count as its owner's."""
    if is_base(member):
        return f"base_{identifier(member.type.get_canonical().spelling)}"
    if is_lambda(member.semantic_parent):
        return f"captured{member.get_field_offsetof() // 8}"
    return member_name(member.spelling) if member.spelling.isidentifier() else ""


def path_to_base(record: ClangType, base: ClangType) -> list[tuple[Cursor, int]] | None:
    """Each base on the way, with its offset in the one before. `None` if there is no way."""
    if len({identity(each.get_canonical().get_declaration()) for each in (record, base)}) == 1:
        return []
    for each in record.get_canonical().get_bases():
        if (rest := path_to_base(each.type, base)) is not None:
            return [(each, offset_of(each, record)), *rest]
    return None
