"""Types as they are laid out in memory."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from pycparser import c_ast

from openclc_py.parser import types
from openclc_py.parser.nodes import Node
from openclc_py.parser.settled.constants import Constants
from openclc_py.parser.settled.typer import WholeTyper
from openclc_py.parser.settled.unsupported import Unsupported
from openclc_py.parser.tokens import bytes_of
from openclc_py.parser.types import Number, Opaque, Pointer, Record

_POINTER_BYTES = 8


class Member(NamedTuple):
    type: "Layout"
    offset: int


@dataclass(frozen=True)
class Layout:
    kind: str
    """`void`, `number`, `pointer`, `vector`, `array`, `struct` or `union`."""
    size: int = 0
    alignment: int = 1
    element: str = ""
    count: int = 1
    type: Any = field(default=None, compare=False)
    """The typer's."""
    layouts: Any = field(default=None, compare=False)

    @staticmethod
    def of_number(element: str, count: int = 1) -> "Layout":
        number = Number(element, count)
        kind = "vector" if count > 1 else "number"
        return Layout(kind, number.size, number.size, element, count, number)

    @property
    def is_scalar(self) -> bool:
        return self.kind in ("number", "pointer")

    @cached_property
    def target(self) -> "Layout":
        """Of a pointer, an array or a vector."""
        if self.kind == "vector":
            return Layout.of_number(self.element)
        found: Layout = self.layouts.of(self.type.target)
        return found

    @cached_property
    def members(self) -> list[Member]:
        fields = self.layouts.stated(self.type).get_fields()
        return [
            Member(self.layouts.of(typed.type), each.get_field_offsetof() // 8)
            for (_, typed), each in zip(self.type.members, fields, strict=True)
        ]

    def part_at(self, path: list[int]) -> Member:
        """By its position at each level."""
        whole, offset = self, 0
        for index in path:
            if whole.kind in ("array", "vector"):
                whole, start = whole.target, index * whole.target.size
            else:
                whole, start = whole.members[index]
            offset += start
        return Member(whole, offset)


class Layouts:
    def __init__(self, typer: WholeTyper) -> None:
        self.typer = typer
        self.constants = Constants(typer)
        self._records: dict[Record, Layout] = {}

    def of(self, own: types.Type) -> Layout:
        match own:
            case Number():
                return Layout.of_number(own.element, own.count)
            case Pointer(is_array=False):
                return Layout("pointer", _POINTER_BYTES, _POINTER_BYTES, "ulong", 1, own, self)
            case Pointer():
                element = self.of(own.target)
                count = self._length(own)
                return Layout(
                    "array", count * element.size, element.alignment, "", count, own, self
                )
            case Record():
                return self._records.get(own) or self._record(own)
            case Opaque("void"):
                return Layout("void", 1)
            case Opaque("event_t"):
                return Layout.of_number("ulong")
        raise Unsupported(f"the type {own.name}" if own != types.UNKNOWN else "this type", own.name)

    def of_node(self, expression: Node) -> Layout:
        return self.of(self.typer.type_of(expression))

    def text_of(self, literal: Node) -> bytes:
        """Of a string, without its last zero."""
        return bytes_of(self.typer.source.cursor_at(literal).spelling.removeprefix("u8"))

    def stated(self, record: Record) -> Any:
        """As clang has it, after any attribute or `#pragma pack`."""
        return self.typer.source.cursor_at(record.definition).type

    def _record(self, record: Record) -> Layout:
        if record.definition is None:
            return Layout("void", 1)
        stated = self.stated(record)
        kind = "union" if isinstance(record.definition, c_ast.Union) else "struct"
        own = Layout(kind, stated.get_size(), stated.get_align(), "", 1, record, self)
        return self._records.setdefault(record, own)

    def _length(self, array: Pointer) -> int:
        length = 0 if array.extent is None else self.constants.of(array.extent)
        if length is None:
            raise Unsupported("an array of this length")
        return int(length)
