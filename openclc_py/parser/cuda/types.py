"""Spells C++'s types in OpenCL C. A reference is a pointer, and a class a struct of its data."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from clang.cindex import CursorKind, TypeKind

from openclc_py.parser.cuda.members import (
    is_base,
    is_empty,
    is_lambda,
    members_of,
    name_of,
    offset_of,
)
from openclc_py.parser.cuda.spaces import Inference, Space, Spaces
from openclc_py.parser.cursors import ARRAYS, SCALARS, ClangType, Cursor, identity
from openclc_py.parser.opencl_names import identifier, member_name, unused

BOOL = "oclc_bool"
"""OpenCL's own `bool` cannot be an argument, and has no fixed size."""
REFERENCES = (TypeKind.LVALUEREFERENCE, TypeKind.RVALUEREFERENCE)
_POINTERS = (TypeKind.POINTER, *REFERENCES)
_POINTER_SIZE = 8
_VECTOR = re.compile(r"(?:u?(?:char|short|int|long|longlong)|float|double)[1-4]")
# As under nvcc, `long` and `wchar_t` have the host's sizes.
_ON_WINDOWS = {("long", 4): "int", ("ulong", 4): "uint", ("int", 2): "ushort"}
_SUFFIXES = {"uint": "u", "long": "L", "ulong": "UL", "float": "f"}


class Unsupported(Exception):
    """The first argument names what device code cannot have, and any second says what to do."""


ONE_FILE = "files are not linked on the device, so #include the .cu files in one, and build that"


class _Record(NamedTuple):
    name: str
    definition: str


def canonical(clang_type: ClangType) -> ClangType:
    """An enum is its integer type."""
    clang_type = clang_type.get_canonical()
    if clang_type.kind == TypeKind.ENUM:
        return clang_type.get_declaration().enum_type.get_canonical()
    return clang_type


def element_of(clang_type: ClangType) -> ClangType:
    """What an array holds, past all its dimensions. Any other type is its own."""
    clang_type = canonical(clang_type)
    return element_of(clang_type.element_type) if clang_type.kind in ARRAYS else clang_type


def scalar_name(clang_type: ClangType) -> str:
    """Nothing, unless it is a number or `void`."""
    clang_type = canonical(clang_type)
    name = SCALARS.get(clang_type.kind, "")
    return _ON_WINDOWS.get((name, clang_type.get_size()), name) if name else ""


def is_pointer(clang_type: ClangType) -> bool:
    return canonical(clang_type).kind in (TypeKind.POINTER, TypeKind.NULLPTR)


def is_record(clang_type: ClangType) -> bool:
    return bool(canonical(clang_type).kind == TypeKind.RECORD)


def is_same_record(first: ClangType, second: ClangType) -> bool:
    if not is_record(first) or not is_record(second):
        return False
    return len({identity(canonical(each).get_declaration()) for each in (first, second)}) == 1


def depth_of(clang_type: ClangType) -> int:
    """How many pointers lead to something that is none."""
    inner = element_of(clang_type)
    if inner.kind == TypeKind.NULLPTR:
        return 1
    return 1 + depth_of(inner.get_pointee()) if inner.kind in _POINTERS else 0


def holds_pointer(clang_type: ClangType) -> bool:
    inner = element_of(clang_type)
    if inner.kind == TypeKind.RECORD:
        return any(holds_pointer(member.type) for member in members_of(inner))
    return inner.kind in _POINTERS


def class_name(declaration: Cursor) -> str:
    if is_lambda(declaration):
        return "Lambda"
    name = re.sub(r"\(lambda at .*?\)", "Lambda", declaration.displayname)
    return "Unnamed" if declaration.is_anonymous() else identifier(name)


def literal(value: float, clang_type: ClangType) -> str:
    """Safe to stand beside any operator."""
    name = scalar_name(clang_type)
    if name not in ("float", "double"):
        value = int(value)
        is_lowest = value in (-(1 << 31), -(1 << 63))
        text = f"{value + is_lowest}{_SUFFIXES.get(name, '')}{' - 1' * is_lowest}"
    elif math.isfinite(value):
        text = f"{float(value)!r}{_SUFFIXES.get(name, '')}"
        if name == "float":
            text = f"{float(f'{value:.9g}')!r}f"
    else:
        text = f"{'-' * (value < 0)}({name}){'NAN' if math.isnan(value) else 'INFINITY'}"
    return text if text[0].isdigit() else f"({text})"


class Types:
    def __init__(self, inference: Inference) -> None:
        self.inference = inference
        self.records: dict[int, _Record] = {}
        """Each comes after those that it contains."""
        self._tags: dict[int, str] = {}
        self._taken: set[str] = set()
        self._member_spaces: dict[int, Spaces] = {}
        self._pointed_to: list[ClangType] = []
        self._depth = 0

    def new_spaces(self, clang_type: ClangType, name: str = "") -> Spaces:
        return tuple(self.inference.new(name) for _ in range(depth_of(clang_type)))

    def member_spaces(self, member: Cursor) -> Spaces:
        if is_base(member):
            return ()
        key = identity(member)
        if key not in self._member_spaces:
            count = depth_of(member.type)
            self._member_spaces[key] = tuple(
                self.inference.new(is_common=True) for _ in range(count)
            )
        return self._member_spaces[key]

    def spaces_within(self, clang_type: ClangType, seen: set[int]) -> Iterator[Space]:
        """Those of every member that can be reached from an object of this type."""
        inner = element_of(clang_type)
        if inner.kind in _POINTERS:
            yield from self.spaces_within(inner.get_pointee(), seen)
        elif inner.kind == TypeKind.RECORD and identity(inner.get_declaration()) not in seen:
            seen.add(identity(inner.get_declaration()))
            for member in members_of(inner):
                yield from self.member_spaces(member)
                yield from self.spaces_within(member.type, seen)

    def declare(
        self, clang_type: ClangType, name: str, spaces: Spaces, home: Space | str = ""
    ) -> str:
        """`home` is where the object itself is. Its own `const` is dropped."""
        return self._declarator(clang_type, name, spaces, f"{home}", is_target=False).strip()

    def pointer_to(self, clang_type: ClangType, name: str, spaces: Spaces) -> str:
        """`spaces` starts with that of the object."""
        text = self._declarator(clang_type, f"*{name}", spaces[1:], f"{spaces[0]}", is_target=True)
        return text.strip()

    def _declarator(
        self, clang_type: ClangType, inner: str, spaces: Spaces, prefix: str, *, is_target: bool
    ) -> str:
        qualified, clang_type = clang_type.get_canonical(), canonical(clang_type)
        prefix += "const " * (is_target and qualified.is_const_qualified())
        prefix += "volatile " * qualified.is_volatile_qualified()
        kind = clang_type.kind
        if kind in ARRAYS:
            inner = f"({inner})" if inner.startswith("*") else inner
            inner += f"[{clang_type.element_count if kind == TypeKind.CONSTANTARRAY else ''}]"
            element = clang_type.element_type
            return self._declarator(element, inner, spaces, prefix, is_target=is_target)
        if kind in _POINTERS:
            return self.pointer_to(clang_type.get_pointee(), prefix + inner, spaces)
        if kind == TypeKind.NULLPTR:
            return f"{spaces[0]}void *{prefix}{inner}"
        return f"{prefix}{self._base_name(clang_type, is_target)} {inner}"

    def _base_name(self, clang_type: ClangType, is_target: bool) -> str:
        if clang_type.kind in SCALARS:
            return BOOL if clang_type.kind == TypeKind.BOOL else scalar_name(clang_type)
        if clang_type.kind in (TypeKind.FUNCTIONPROTO, TypeKind.MEMBERPOINTER):
            raise Unsupported("a pointer to a function or member")
        if clang_type.kind != TypeKind.RECORD:
            raise Unsupported(f"the type '{clang_type.spelling}'")
        declaration = clang_type.get_declaration()
        key = identity(declaration)
        if key not in self._tags:
            name = class_name(declaration)
            is_vector = declaration.location.is_in_system_header and _VECTOR.fullmatch(name)
            name = unused(f"cuda_{name}" if is_vector else member_name(name), self._taken)
            keyword = "union" if declaration.kind == CursorKind.UNION_DECL else "struct"
            self._tags[key] = f"{keyword} {name}"
        # A struct can point to one that contains it, so a target waits for its turn.
        if is_target and self._depth:
            self._pointed_to.append(clang_type)
        elif key not in self.records and clang_type.get_size() > 0:
            self._define(clang_type, key)
        return self._tags[key]

    def _define(self, record: ClangType, key: int) -> None:
        self._depth += 1
        try:
            body = self._body(record)
        finally:
            self._depth -= 1
        self.records[key] = _Record(self._tags[key], f"{self._tags[key]} {body};")
        while self._pointed_to and not self._depth:
            self._base_name(self._pointed_to.pop(), is_target=False)

    def _body(self, record: ClangType) -> str:
        """Members get attributes only where they would otherwise lie elsewhere."""
        if any(method.is_virtual_method() for method in record.get_methods()):
            raise Unsupported(f"a class with virtual functions ('{record.spelling}')")
        if any(base.is_virtual_base() for base in record.get_bases()):
            raise Unsupported(f"virtual inheritance ('{record.spelling}')")
        members, end, widest, has_bases = [], 0, 1, bool(list(record.get_bases()))
        is_union = record.get_declaration().kind == CursorKind.UNION_DECL
        for member in members_of(record):
            if is_base(member) and is_empty(member.type):
                self._body(canonical(member.type))
                continue
            if member.is_bitfield():
                raise Unsupported(f"a bit-field ('{member.spelling}')")
            offset, member_type = offset_of(member, record), canonical(member.type)
            size, alignment = max(member_type.get_size(), 0), member_type.get_align()
            if member_type.kind in REFERENCES:
                size = alignment = _POINTER_SIZE
            if offset < end and not is_union:
                raise Unsupported(f"a member in the padding of a base class ('{member.spelling}')")
            if name := name_of(member):
                text = self.declare(member.type, name, self.member_spaces(member))
            else:
                keyword = member_type.get_declaration().kind == CursorKind.UNION_DECL
                text = f"{'union' if keyword else 'struct'} {self._body(member_type)}"
            natural = 0 if is_union else -(-end // alignment) * alignment
            if offset > natural and has_bases:
                # Two empty bases of one class cannot have one address.
                members.append(f"char oclc_padding{end}[{offset - end}];")
                natural = offset
            if offset != natural or alignment > record.get_align():
                alignment = min(offset & -offset or record.get_align(), record.get_align())
                text += f" __attribute__((packed, aligned({alignment})))"
            members.append(f"{text};")
            end, widest = offset + size, max(widest, alignment)
        body = f"{{ {' '.join(members) or 'char unused;'} }}"
        # Vectors are how CUDA code moves any type in wide loads.
        attributes = f" __attribute__((aligned({record.get_align()}), may_alias))"
        return body + attributes if record.get_align() > widest else body
