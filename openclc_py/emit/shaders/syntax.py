"""clang's tree, in which overloads, conversions and layouts are settled."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from clang.cindex import CursorKind, TypeKind

from openclc_py.diagnostics import Location
from openclc_py.parser import cursors
from openclc_py.parser.cursors import ARRAYS, SCALARS, ClangType, Cursor
from openclc_py.parser.types import Number

_SPACES = {1: "global", 2: "local", 3: "constant", 4: "private", 5: "generic"}
_LITERALS = (
    CursorKind.INTEGER_LITERAL,
    CursorKind.FLOATING_LITERAL,
    CursorKind.CHARACTER_LITERAL,
    CursorKind.CXX_BOOL_LITERAL_EXPR,
    CursorKind.CXX_UNARY_EXPR,
)
_FOLDED = (
    CursorKind.UNEXPOSED_EXPR,
    CursorKind.PAREN_EXPR,
    CursorKind.UNARY_OPERATOR,
    CursorKind.BINARY_OPERATOR,
    CursorKind.CONDITIONAL_OPERATOR,
    CursorKind.CSTYLE_CAST_EXPR,
)
_CONSTANT_CALL = re.compile(r"__builtin_(?:inf|huge_val|nan)f?")


class Unsupported(Exception):
    """A target cannot express something. `words` are how the source may spell that."""

    def __init__(self, construct: str, word: str = "") -> None:
        super().__init__(construct)
        self.words = [word] * bool(word)
        self.location: Location | None = None

    def message(self, target: str) -> str:
        return f"{target.capitalize()} cannot express {self}"


class Member(NamedTuple):
    name: str
    type: "Type"
    offset: int


@dataclass(frozen=True)
class Type:
    kind: str
    """`void`, `number`, `pointer`, `vector`, `array`, `struct` or `union`."""
    size: int = 0
    alignment: int = 1
    element: str = ""
    count: int = 1
    space: str = field(default="private", compare=False)
    is_volatile: bool = field(default=False, compare=False)
    original: ClangType = field(default=None, compare=False)

    @staticmethod
    def of_number(element: str) -> "Type":
        size = Number(element).size
        return Type("number", size, size, element)

    @property
    def is_scalar(self) -> bool:
        return self.kind in ("number", "pointer")

    @cached_property
    def target(self) -> "Type":
        """Of a pointer, an array or a vector."""
        if self.kind == "vector":
            return Type.of_number(self.element)
        return type_of(
            self.original.get_pointee() if self.kind == "pointer" else self.original.element_type
        )

    @cached_property
    def members(self) -> list[Member]:
        """One without a name has the name ''."""
        return [
            Member(
                each.spelling * each.spelling.isidentifier(),
                type_of(each.type),
                each.get_field_offsetof() // 8,
            )
            for each in self.original.get_fields()
        ]

    def path_to(self, name: str) -> list[int]:
        """The positions that lead to a member, through any that have no name."""
        for index, member in enumerate(self.members):
            if member.name == name:
                return [index]
            if not member.name and (inner := member.type.path_to(name)):
                return [index, *inner]
        return []


def type_of(given: ClangType) -> Type:
    canonical = given.get_canonical()
    kind, size, alignment = canonical.kind, max(canonical.get_size(), 0), max(given.get_align(), 1)
    described = (
        _SPACES.get(canonical.get_address_space(), "private"),
        canonical.is_volatile_qualified(),
        canonical,
    )
    if kind == TypeKind.ENUM:
        kind = canonical.get_declaration().enum_type.get_canonical().kind
    if kind == TypeKind.VOID:
        return Type("void", 1, 1, "", 1, *described)
    if kind in SCALARS:
        return Type("number", size, alignment, SCALARS[kind], 1, *described)
    if kind == TypeKind.POINTER:
        return Type("pointer", size, alignment, "ulong", 1, *described)
    if kind in (TypeKind.EXTVECTOR, TypeKind.VECTOR):
        element = SCALARS[canonical.element_type.get_canonical().kind]
        return Type("vector", size, alignment, element, canonical.element_count, *described)
    if kind in ARRAYS:
        return Type("array", size, alignment, "", max(canonical.get_array_size(), 0), *described)
    if kind == TypeKind.RECORD:
        is_union = canonical.get_declaration().kind == CursorKind.UNION_DECL
        return Type("union" if is_union else "struct", size, alignment, "", 1, *described)
    name = re.sub(r"__\w+ |const |volatile ", "", canonical.spelling)
    if name == "event_t":
        return Type.of_number("ulong")
    raise Unsupported(f"the type {name}", name)


class Tree:
    """One preprocessed file."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.types: dict[object, Type] = {}

    def type_for(self, given: ClangType) -> Type:
        key = given.data[0]
        return self.types.get(key) or self.types.setdefault(key, type_of(given))


class Node:
    """A cursor that remembers what libclang has said of it."""

    def __init__(self, cursor: Cursor, tree: Tree) -> None:
        self.cursor = cursor
        self.tree = tree
        self.kind = cursor.kind

    @cached_property
    def children(self) -> list["Node"]:
        return [Node(each, self.tree) for each in self.cursor.get_children()]

    @cached_property
    def operands(self) -> list["Node"]:
        return [each for each in self.children if each.kind.is_expression()]

    @cached_property
    def type(self) -> Type:
        return self.tree.type_for(cursors.type_of(self.cursor))

    @cached_property
    def declaration(self) -> Cursor:
        return self.cursor.referenced

    @cached_property
    def span(self) -> tuple[int, int]:
        extent = self.cursor.extent
        return extent.start.offset, extent.end.offset

    @property
    def text(self) -> str:
        return self.tree.text[slice(*self.span)].decode(errors="replace")

    @property
    def reinterprets(self) -> bool:
        """Whether it is `as_type(x)`, which libclang shows as it does a conversion."""
        is_possible = self.kind == CursorKind.UNEXPOSED_EXPR and self.type != self.operands[-1].type
        return (
            is_possible
            and self.text.startswith("__builtin_astype")
            and self.span != self.operands[-1].span
        )

    @property
    def location(self) -> Location:
        return cursors.presumed_location(self.cursor.location)

    @cached_property
    def is_constant(self) -> bool:
        """Whether it is made of literals. libclang would also evaluate what has effects."""
        if self.kind == CursorKind.DECL_REF_EXPR:
            return bool(self.declaration.kind == CursorKind.ENUM_CONSTANT_DECL)
        if self.kind == CursorKind.CALL_EXPR:
            return bool(_CONSTANT_CALL.fullmatch(self.cursor.spelling))
        if (
            self.kind == CursorKind.UNEXPOSED_EXPR
            and self.children
            and self.children[0].kind == CursorKind.TYPE_REF
        ):
            return self.text.startswith("__builtin_offsetof")
        return self.kind in _LITERALS or (
            self.kind in _FOLDED and all(each.is_constant for each in self.operands)
        )

    @cached_property
    def constant(self) -> int | float | None:
        return (
            cursors.evaluate(self.cursor)
            if self.is_constant and self.type.kind == "number"
            else None
        )
