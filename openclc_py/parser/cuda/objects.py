"""Lowers the making of structs and arrays: braced lists, constructors and default values."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from clang.cindex import CursorKind

from openclc_py.parser.cuda import initialisers
from openclc_py.parser.cuda.initialisers import Part, constructors_of, needs_construction
from openclc_py.parser.cuda.members import is_base, is_empty, members_of, name_of
from openclc_py.parser.cuda.model import This, Value
from openclc_py.parser.cuda.spaces import Spaces, unite
from openclc_py.parser.cuda.types import (
    REFERENCES,
    Unsupported,
    canonical,
    element_of,
    is_record,
    is_same_record,
    scalar_name,
)
from openclc_py.parser.cursors import ARRAYS, ClangType, Cursor, initialiser_of, operands_of

if TYPE_CHECKING:
    from openclc_py.parser.cuda.expressions import Expressions

_MOST_CONSTRUCTED = 1024


class Objects:
    def __init__(self, expressions: "Expressions") -> None:
        self.expressions = expressions
        self.scope = expressions.scope
        self.types = expressions.types

    def initial(self, value: "Cursor | list[Part]", declared: ClangType, spaces: Spaces) -> str:
        """What follows `=` in a declaration."""
        declared = canonical(declared)
        if isinstance(value, list):
            return self._braced(value, spaces)
        if declared.kind in REFERENCES:
            lowered = self.expressions.address(value)
        elif value.kind == CursorKind.INIT_LIST_EXPR and self._is_filled(declared, value):
            return self._braced(initialisers.parts_of(declared, value), spaces)
        elif value.kind == CursorKind.INIT_LIST_EXPR:
            lowered = self.from_list(value, declared)
        elif is_record(declared) and not is_same_record(declared, value.type):
            lowered = self._constructed_from([value], declared)
        else:
            lowered = self.expressions.converted(value, declared)
        unite(spaces, lowered.spaces)
        return lowered.text

    def from_list(self, braced: Cursor, declared: ClangType) -> Value:
        items, declared = operands_of(braced), canonical(declared)
        if self._is_filled(declared, braced):
            spaces = self.types.new_spaces(declared)
            text = self._braced(initialisers.parts_of(declared, braced), spaces)
            text = text if text[0] == "{" else f"{{ {text} }}"
            return Value(f"(({self.types.declare(declared, '', spaces)}){text})", spaces)
        if is_record(declared) and not (
            len(items) == 1 and is_same_record(declared, items[0].type)
        ):
            return self._constructed_from(items, declared)
        return self.expressions.converted(items[0], declared) if items else self.zero(declared)

    def zero(self, declared: ClangType) -> Value:
        """As `T()` gives it."""
        spaces = self.types.new_spaces(declared)
        if not is_record(declared):
            return Value(f"(({self.types.declare(declared, '', spaces)})0)", spaces)
        empty = Value(f"(({self.types.declare(declared, '', ())}){{ 0 }})")
        if not needs_construction(declared):
            return empty
        made = self.scope.temporary(declared)
        steps = [f"{made.text} = {empty.text}", *self.default_steps(made, declared)]
        return _after(steps, made)

    def construction(self, call: Cursor) -> Value:
        constructor, arguments = call.referenced, list(call.get_arguments())
        refuse_destructor(call.type)
        if not constructor.is_default_method():
            return self._constructed(constructor, arguments, call.type)
        if not arguments:
            return self.zero(call.type)
        refuse_own_copying(call.type)
        copied = self.expressions.value(arguments[0])
        return copied._replace(home=None)

    def steps(self, place: Value, declared: ClangType, value: Cursor) -> Iterator[str]:
        """The expressions that initialise an object where it is."""
        declared = canonical(declared)
        callee = value.referenced if value and value.kind == CursorKind.CALL_EXPR else None
        is_construction = callee is not None and callee.kind == CursorKind.CONSTRUCTOR
        arguments = list(value.get_arguments()) if is_construction else []
        if value is None or (is_construction and declared.kind in ARRAYS):
            yield from self.default_steps(place, declared)
        elif callee and is_construction and not callee.is_default_method():
            this = self.expressions.address_of(place, declared)
            yield self.expressions.calls.of_function(callee, arguments, this).text
        elif declared.kind in ARRAYS:
            is_list = value.kind == CursorKind.INIT_LIST_EXPR
            given = initialisers.parts_of(declared, value) if is_list else value
            yield from self._element_steps(place, declared, given)
        else:
            yield f"{place.text} = {self._as_expression(value, declared, place.spaces)}"

    def member_steps(self, owner: Value, member: Cursor, value: Cursor) -> Iterator[str]:
        place = self.expressions.member(owner, member)
        if is_base(member) and is_empty(member.type):
            # It shares its byte with a member, so it is constructed and never assigned.
            callee = value.referenced if value and value.kind == CursorKind.CALL_EXPR else None
            value = value if callee and not callee.is_default_method() else None
        return self.steps(place, member.type, value)

    def default_steps(self, place: Value, declared: ClangType) -> Iterator[str]:
        declared = canonical(declared)
        if not needs_construction(declared):
            return
        if declared.kind in ARRAYS:
            for element in _elements(place, declared):
                yield from self.default_steps(element, declared.element_type)
        elif own := [each for each in constructors_of(declared) if each.is_default_constructor()]:
            this = self.expressions.address_of(place, declared)
            yield self.expressions.calls.of_function(own[0], [], this).text
        else:
            with self.scope.within(This(self.expressions.address_of(place, declared), declared)):
                for member in members_of(declared):
                    yield from self.member_steps(place, member, initialiser_of(member))

    def _element_steps(
        self, place: Value, array: ClangType, given: "Cursor | list[Part] | None"
    ) -> Iterator[str]:
        element_type = canonical(array.element_type)
        parts = given if isinstance(given, list) else []
        if initialisers.is_text(first := parts[0].value if parts else given, element_type):
            codes = initialisers.bytes_in(first).ljust(array.element_count, b"\0")
            for element, code in zip(_elements(place, array), codes, strict=True):
                yield f"{element.text} = ({scalar_name(element_type)}){code}"
            return
        for index, element in enumerate(_elements(place, array)):
            value = parts[index].value if index < len(parts) else None
            if element_type.kind in ARRAYS:
                yield from self._element_steps(element, element_type, value)
            elif value is None:
                yield f"{element.text} = {self.zero(element_type).text}"
            else:
                yield f"{element.text} = {self._as_expression(value, element_type, place.spaces)}"

    def _as_expression(
        self, value: "Cursor | list[Part]", declared: ClangType, spaces: Spaces
    ) -> str:
        text = self.initial(value, declared, spaces)
        return f"({self.types.declare(declared, '', spaces)}){text}" if text[0] == "{" else text

    def _is_filled(self, declared: ClangType, braced: Cursor) -> bool:
        """Whether a list gives members, and is not one value in braces or a constructor's."""
        items = operands_of(braced)
        is_copy = len(items) == 1 and is_same_record(declared, items[0].type)
        return initialisers.is_aggregate(declared) and not is_copy

    def _braced(self, parts: list[Part], spaces: Spaces) -> str:
        if (
            parts
            and parts[0].member is None
            and initialisers.is_text(parts[0].value, parts[0].type)
        ):
            # As in `char s[] = { "ab" }`.
            return self.expressions.value(parts[0].value).text
        items = []
        for part in parts:
            value, label, own, this = part.value, "", spaces, self.scope.this
            if part.member is not None and is_base(part.member) and is_empty(part.type):
                continue
            if part.member is not None:
                own = self.types.member_spaces(part.member)
                if value is None:
                    value, this = initialiser_of(part.member), None
                # The struct may have padding as a member, and a union takes any one.
                label = f".{name} = " if (name := name_of(part.member)) else ""
            if value is None and initialisers.is_aggregate(part.type):
                value = initialisers.parts_of(part.type, None)
            if value is None:
                items.append(label + (self.zero(part.type).text if is_record(part.type) else "0"))
            else:
                with self.scope.within(this):
                    items.append(label + self.initial(value, part.type, own))
        return f"{{ {', '.join(items) or 0} }}"

    def _constructed_from(self, items: list[Cursor], declared: ClangType) -> Value:
        """Inside braces, libclang does not show which constructor was chosen."""
        if not items:
            return self.zero(declared)
        candidates = [
            each
            for each in constructors_of(declared)
            if _takes(each, len(items)) and not each.is_copy_constructor()
        ]
        if len(candidates) != 1:
            raise Unsupported("a choice of constructor inside braces, without the type's name,")
        return self._constructed(candidates[0], items, declared)

    def _constructed(
        self, constructor: Cursor, arguments: Sequence[Cursor], declared: ClangType
    ) -> Value:
        made = self.scope.temporary(declared)
        this = self.expressions.address_of(made, declared)
        return _after([self.expressions.calls.of_function(constructor, arguments, this).text], made)


def refuse_destructor(declared: ClangType) -> None:
    record = element_of(declared)
    if not is_record(record):
        return
    for method in record.get_methods():
        definition = method.get_definition() if method.kind == CursorKind.DESTRUCTOR else None
        for body in definition.get_children() if definition else ():
            if body.kind == CursorKind.COMPOUND_STMT and list(body.get_children()):
                raise Unsupported(f"a destructor ('{method.spelling}')")
    for member in members_of(record):
        refuse_destructor(member.type)


def refuse_own_copying(declared: ClangType) -> None:
    """A struct is copied as bytes, which would pass over what its members' classes define."""
    for member in members_of(declared):
        if is_record(record := element_of(member.type)):
            for method in record.get_methods():
                is_copying = (
                    method.is_copy_constructor() or method.is_copy_assignment_operator_method()
                )
                if is_copying and not method.is_default_method():
                    raise Unsupported(
                        f"a member that defines its own copying ('{member.spelling}')"
                    )
            refuse_own_copying(record)


def _takes(function: Cursor, count: int) -> bool:
    parameters = list(function.get_arguments())
    return count <= len(parameters) and all(map(initialiser_of, parameters[count:]))


def _elements(place: Value, array: ClangType) -> Iterator[Value]:
    if array.element_count > _MOST_CONSTRUCTED:
        raise Unsupported(f"constructing an array of more than {_MOST_CONSTRUCTED} elements")
    return (place._replace(text=f"{place.tight}[{index}]") for index in range(array.element_count))


def _after(steps: list[str], result: Value) -> Value:
    return Value(f"({', '.join([*steps, result.text])})")
