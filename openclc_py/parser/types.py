"""The types of device code, and C's rules for combining them."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from openclc_py.parser import vocabulary
from openclc_py.parser.nodes import Node


@dataclass(frozen=True)
class Number:
    """A scalar, or with a `count` above 1 a vector."""

    element: str
    count: int = 1

    @property
    def name(self) -> str:
        return f"{self.element}{self.count}" if self.count > 1 else self.element

    @property
    def is_real(self) -> bool:
        return self.element in ("half", "float", "double")

    @property
    def size(self) -> int:
        """In bytes. A vector of three takes the room of four."""
        return _BYTES.get(self.element.removeprefix("u"), 4) * (self.count + (self.count == 3))


@dataclass(frozen=True)
class Pointer:
    target: "Type"
    space: str
    is_array: bool = False
    """An array is typed as the pointer that it decays to."""
    is_volatile: bool = field(default=False, compare=False)
    """Of its target."""
    extent: Node = field(default=None, compare=False)
    """The expression of an array's length."""


@dataclass(eq=False)
class Record:
    is_union: bool
    definition: Node = None
    members: "list[tuple[str, Typed]]" = field(default_factory=list)
    """In order. A struct or a union among them may have no name."""
    open_end: str = ""
    """A last member that is an array of no length, or of 0 or 1, and so may go on."""

    def path_to(self, name: str) -> list[int]:
        """The positions that lead to a member, through any that have no name."""
        for index, (own, typed) in enumerate(self.members):
            if own == name:
                return [index]
            if not own and isinstance(typed.type, Record) and (inner := typed.type.path_to(name)):
                return [index, *inner]
        return []


@dataclass(frozen=True)
class Opaque:
    """`void`, an image, an event, or whatever the typing pass does not know."""

    name: str


Type = Number | Pointer | Record | Opaque


class Typed(NamedTuple):
    type: Type
    space: str = "private"
    """Where the object is, if the expression names one."""
    is_volatile: bool = False


UNKNOWN = Opaque("unknown")
VOID = Opaque("void")
INT, UINT, LONG, ULONG = (Number(name) for name in ("int", "uint", "long", "ulong"))
FLOAT, DOUBLE = Number("float"), Number("double")

_BY_RANK = (
    *("bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"),
    *("half", "float", "double"),
)
_BYTES = {"bool": 1, "char": 1, "short": 2, "half": 2, "long": 8, "double": 8}
_SIGNED_TWIN = {"half": "short", "float": "int", "double": "long"}

BUILT_IN: dict[str, Type] = {
    **{name: Opaque(name) for name in vocabulary.OPAQUE_TYPES},
    **{name: Number(name) for name in _BY_RANK},
    **{
        f"{element}{count}": Number(element, count)
        for element in vocabulary.ELEMENT_TYPES
        for count in vocabulary.VECTOR_SIZES
    },
    **dict.fromkeys(("size_t", "uintptr_t"), ULONG),
    **dict.fromkeys(("ptrdiff_t", "intptr_t"), LONG),
    **dict.fromkeys(("atomic_int", "memory_order", "memory_scope"), INT),
    **dict.fromkeys(("atomic_uint", "cl_mem_fence_flags"), UINT),
    "_Bool": Number("bool"),
    "void": VOID,
}


def from_keywords(names: list[str]) -> Type:
    """The type that words such as `unsigned short int` name."""
    if names.count("long") > 1 or {"long", "double"} <= set(names):
        return UNKNOWN
    base = next((name for name in names if name not in ("signed", "unsigned", "int")), "int")
    return BUILT_IN.get(f"u{base}" if "unsigned" in names else base, UNKNOWN)


def promoted(operand: Type) -> Type:
    is_small = isinstance(operand, Number) and _rank(operand) < _rank(INT) and operand.count == 1
    return INT if is_small else operand


def common(left: Type, right: Type) -> Type:
    """The usual arithmetic conversions. A vector wins over a scalar."""
    if not isinstance(left, Number) or not isinstance(right, Number):
        return UNKNOWN
    if left.count != right.count:
        return left if left.count > 1 else right
    return promoted(wider(left, right))


def wider(left: Number, right: Number) -> Number:
    return max(left, right, key=_rank)


def decayed(value_type: Type) -> Type:
    return replace(value_type, is_array=False) if isinstance(value_type, Pointer) else value_type


def truth(operand: Type) -> Type:
    """What a comparison gives: `int`, or signed integers as wide as a vector's elements."""
    if isinstance(operand, Number) and operand.count > 1:
        element = _SIGNED_TWIN.get(operand.element, operand.element.removeprefix("u"))
        return Number(element, operand.count)
    return UNKNOWN if operand is UNKNOWN else INT


def _rank(number: Number) -> int:
    return _BY_RANK.index(number.element)
