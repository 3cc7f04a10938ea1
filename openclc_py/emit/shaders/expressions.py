"""Translates expressions. Every load and every effect becomes a statement of its own."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from clang.cindex import CursorKind

from openclc_py.emit.shaders import scalars
from openclc_py.emit.shaders.initialisers import parts_of
from openclc_py.emit.shaders.memory import Address, Memory
from openclc_py.emit.shaders.places import Lanes, Place, Places, Stored, Value, Variable, declared
from openclc_py.emit.shaders.scalars import COMPARISONS, Flag, converted, literal
from openclc_py.emit.shaders.syntax import Node, Type, Unsupported
from openclc_py.emit.shaders.writer import Writer
from openclc_py.parser import cursors, types

if TYPE_CHECKING:
    from openclc_py.emit.shaders.program import Program

_NAMED = (
    CursorKind.DECL_REF_EXPR,
    CursorKind.MEMBER_REF_EXPR,
    CursorKind.ARRAY_SUBSCRIPT_EXPR,
    CursorKind.COMPOUND_LITERAL_EXPR,
    CursorKind.STRING_LITERAL,
)
_LONGEST = 400
"""Slang is slow to check an expression that nests deeply."""


class Expressions:
    def __init__(self, program: "Program", escaped: set[object]) -> None:
        self.program = program
        self.writer = Writer()
        self.memory = Memory(
            self.writer,
            escaped,
            has_constant_arguments=program.has_constant_arguments,
            is_cpu=program.target.is_cpu,
        )
        self.places = Places(self.memory)
        self.variables: dict[object, Place] = {}

    def value(self, node: Node) -> Value:
        if node.constant is not None:
            return literal(node.constant, self.program.allowed(node.type.element))
        self.program.allowed(node.type.element)
        if node.kind in _NAMED and not self._is_vector_literal(node):
            return self.places.load(self.place(node))
        method: Callable[[Node], Value] | None = getattr(self, f"_{node.kind.name.lower()}", None)
        if method is None:
            raise Unsupported(f"the expression {node.text[:40]}")
        result = method(node)
        return (
            self.writer.temporary(result, node.type.element)
            if isinstance(result, str) and len(result) > _LONGEST
            else result
        )

    def test(self, node: Node) -> str:
        return scalars.test(self.places.text(self.value(node)), node.type.element)

    def lanes(self, value: Value, source: Type, target: Type) -> list[str]:
        """As many as `target` has, of its element."""
        if isinstance(value, list):
            return [converted(each, source.element, target.element) for each in value]
        lane = converted(self.places.text(value), source.element, target.element)
        if target.kind == "vector" and source.element == "bool":
            lane = scalars.narrowed(f"(-{lane})", target.element)
        return [
            lane if target.count == 1 else self.writer.simple(lane, target.element)
        ] * target.count

    def cast(self, value: Value, source: Type, target: Type) -> Value:
        if target.kind == "void":
            return None
        if target.kind == "pointer" and isinstance(value, Address):
            return self.memory.realigned(
                value, 1 if source.kind == "array" else target.target.alignment
            )
        if not target.element:
            return value
        lanes = self.lanes(value, source if source.element else Type.of_number("ulong"), target)
        return lanes if target.kind == "vector" else self.places.from_text(lanes[0], target)

    def initialise(self, place: Place, initialiser: Node) -> None:
        parts = [*parts_of(place.type, initialiser)]
        if not isinstance(place, Stored):
            values = [self.cast(self.value(p.value), p.value.type, p.type) for p in parts]
            self.places.store(place, values[0] if values else literal(0, place.type.element))
            return
        if sum(part.type.size for part in parts) != place.type.size or any(
            p.type.kind == "array" for p in parts
        ):
            self.memory.clear(place.address, place.type.size)
        for offset, own, item in parts:
            given = own if own.kind != "array" or own.size <= item.type.size else item.type
            self.places.store(
                Stored(place.address.moved(offset), given),
                self.cast(self.value(item), item.type, given),
            )

    def place(self, node: Node) -> Place:
        """What is no object gets one."""
        own, operands = node.type, node.operands
        if node.kind == CursorKind.PAREN_EXPR:
            return self.place(operands[0])
        if node.kind == CursorKind.DECL_REF_EXPR and node.constant is None:
            found = self.variables.get(cursors.identity(node.declaration))
            return found or self.program.table_of(
                Node(node.declaration.get_definition() or node.declaration, node.tree)
            )
        if node.kind == CursorKind.STRING_LITERAL:
            return self.program.table_of(node)
        if node.kind == CursorKind.MEMBER_REF_EXPR:
            return self._member(node)
        if node.kind == CursorKind.ARRAY_SUBSCRIPT_EXPR:
            return self._element(node)
        if node.kind == CursorKind.UNARY_OPERATOR and cursors.unary_operator(node.cursor) == "*":
            return self._pointed_to(operands[0])
        if self._is_swizzle(node):
            return self._swizzle(node)
        if node.kind == CursorKind.COMPOUND_LITERAL_EXPR:
            made = self.program.allocated(node.span, own, "literal", self.places, is_aggregate=True)
            self.initialise(made, operands[-1])
            return made
        value = self.value(node)
        if not own.element and isinstance(value, Address):
            return Stored(value, own)
        self.places.store(made := self.places.scratch(own), value)
        return made

    def stored(self, node: Node) -> Stored:
        """For what needs an address."""
        place = self.place(node)
        if isinstance(place, Stored):
            return place
        if isinstance(place, Variable):
            self.memory.escaped.add(place.owner)
        self.places.store(copy := self.places.scratch(place.type), self.places.load(place))
        return copy._replace(
            address=Address(copy.address.homes, 4, owner=getattr(place, "owner", None))
        )

    def _pointed_to(self, pointer: Node) -> Stored:
        address, target = self.value(pointer), pointer.type.target
        assert isinstance(address, Address)
        return Stored(address, target, target.is_volatile)

    def _whole(self, node: Node) -> Stored:
        """What stands before a `.` or a `->`."""
        return self._pointed_to(node) if node.type.kind == "pointer" else self.stored(node)

    def _member(self, node: Node) -> Stored:
        whole, name = self._whole(node.operands[0]), node.cursor.spelling
        address, own = whole.address, whole.type
        # libclang leaves a member that has no name out, or shows it as one of its own.
        for index in own.path_to(name) if name.isidentifier() else ():
            _, own, offset = own.members[index]
            address = address.moved(offset)
        return Stored(address, own, whole.is_volatile or own.is_volatile)

    def _element(self, node: Node) -> Stored:
        base, index = node.operands
        base, index = (index, base) if index.type.kind == "pointer" else (base, index)
        whole = self.stored(base) if base.type.kind == "vector" else self._pointed_to(base)
        own = base.type.target
        address = whole.address.indexed(
            self.places.text(self.value(index)), index.type.element, own.size
        )
        return Stored(address, own, whole.is_volatile)

    def _is_swizzle(self, node: Node) -> bool:
        if node.kind != CursorKind.UNEXPOSED_EXPR or len(node.operands) != 1:
            return False
        inner = node.operands[0].type
        is_vector = "vector" in (
            inner.kind,
            inner.kind == "pointer" and node.type.kind != "pointer" and inner.target.kind,
        )
        return is_vector and node.span[1] != node.operands[0].span[1] and not node.reinterprets

    def _swizzle(self, node: Node) -> Place:
        inner = node.operands[0]
        whole = self._pointed_to(inner) if inner.type.kind == "pointer" else self.place(inner)
        lane, count = whole.type.target, whole.type.count + (whole.type.count == 3)
        if isinstance(whole, Stored):
            parts = [
                Stored(whole.address.moved(i * lane.size), lane, whole.is_volatile)
                for i in range(count)
            ]
        else:
            assert isinstance(whole, Lanes)
            parts = [*whole.parts, self.places.scratch(lane)]
        chosen = [parts[index] for index in _lanes_named(re.findall(r"\w+", node.text)[-1], count)]
        return chosen[0] if len(chosen) == 1 else Lanes(chosen, node.type)

    def _is_vector_literal(self, node: Node) -> bool:
        return bool(node.kind == CursorKind.COMPOUND_LITERAL_EXPR and node.type.kind == "vector")

    def _compound_literal_expr(self, node: Node) -> Value:
        return self._init_list_expr(node.operands[-1], node.type)

    def _init_list_expr(self, node: Node, own: Type | None = None) -> Value:
        own, lanes = own or node.type, []
        for item in node.operands:
            wanted = Type(
                "vector" if item.type.count > 1 else "number",
                element=own.element,
                count=item.type.count,
            )
            lanes += self.lanes(self.value(item), item.type, wanted)
        return [*lanes, *[literal(0, own.element)] * own.count][: own.count]

    def _paren_expr(self, node: Node) -> Value:
        return self.value(node.operands[0])

    def _unexposed_expr(self, node: Node) -> Value:
        if len(node.operands) != 1:
            raise Unsupported(f"the expression {node.text[:40]}")
        if self._is_swizzle(node):
            return self.places.load(self._swizzle(node))
        return self._reinterpreted(node) if node.reinterprets else self._cstyle_cast_expr(node)

    def _cstyle_cast_expr(self, node: Node) -> Value:
        inner = node.operands[-1]
        return self.cast(self.value(inner), inner.type, node.type)

    def _reinterpreted(self, node: Node) -> Value:
        inner, own = node.operands[-1], node.type
        value = self.value(inner)
        lanes = value if isinstance(value, list) else [self.places.text(value)]
        words = self.memory.packed(lanes, inner.type.element, own.size)
        words = [self.writer.simple(each, "uint") for each in words]
        lanes = self.memory.lanes(words, own.element, own.count)
        return lanes if own.kind == "vector" else lanes[0]

    def _unary_operator(self, node: Node) -> Value:
        operator, (inner,), own = cursors.unary_operator(node.cursor), node.operands, node.type
        if operator == "&":
            return self.stored(inner).address
        if operator == "*":
            return self.places.load(self._pointed_to(inner))
        if operator[-2:] in ("++", "--"):
            place, one = self.place(inner), Type.of_number("int")
            old = self.places.load(place)
            old = self.places.kept(old, own) if operator[0] == "p" else old
            new = self.places.store(
                place, self._updated(operator[-1], old, own, literal(1, "int"), one)
            )
            return old if operator[0] == "p" else new
        value = self.value(inner)
        if operator in ("", "+"):
            return value
        if operator == "!":
            return self._binary(
                "==",
                value,
                inner.type,
                literal(0, inner.type.element),
                Type.of_number(inner.type.element),
                own,
            )
        lanes = [
            scalars.narrowed(f"({operator}{each})", own.element)
            for each in self.lanes(value, inner.type, own)
        ]
        return lanes if own.kind == "vector" else lanes[0]

    def _binary_operator(self, node: Node) -> Value:
        operator, (left, right) = node.cursor.spelling, node.operands
        if operator == "=":
            value = self.value(right)
            return self.places.store(self.place(left), value)
        if operator == ",":
            self.value(left)
            return self.value(right)
        if operator in ("&&", "||") and node.type.kind != "vector":
            first = self.test(left)
            with self.writer.apart() as lines:
                second = self.test(right)
            if not lines:
                return Flag.of(f"({first} {operator} {second})")
            name = self.writer.named(first, "bool")
            self.writer.enclose(
                f"if ({'!' * (operator == '||')}{name})", [*lines, f"{name} = {second};"]
            )
            return Flag.of(name)
        return self._binary(
            operator, self.value(left), left.type, self.value(right), right.type, node.type
        )

    def _compound_assignment_operator(self, node: Node) -> Value:
        left, right = node.operands
        change, place = self.value(right), self.place(left)
        old = self.places.load(place)
        return self.places.store(
            place, self._updated(node.cursor.spelling[:-1], old, place.type, change, right.type)
        )

    def _updated(self, operator: str, old: Value, own: Type, change: Value, other: Type) -> Value:
        working = own
        if own.kind == "number":
            numbers = [
                types.Number(each.element)
                for each in (own, own if operator in ("<<", ">>") else other)
            ]
            common: Any = types.common(*numbers)
            working = Type.of_number(common.element)
        return self.cast(
            self._binary(operator, self.cast(old, own, working), working, change, other, working),
            working,
            own,
        )

    def _binary(
        self, operator: str, left: Value, first: Type, right: Value, second: Type, result: Type
    ) -> Value:
        if result.kind == "pointer":
            address, index, own = (
                (left, right, second) if first.kind == "pointer" else (right, left, first)
            )
            assert isinstance(address, Address)
            return address.indexed(
                self.places.text(index),
                own.element,
                result.target.size * (-1 if operator == "-" else 1),
            )
        if operator == "-" and first.kind == "pointer":
            distance = f"{self.places.text(left)} - {self.places.text(right)}"
            return f"(int64_t({distance}) / {first.target.size}ll)"
        working = second if second.count > first.count else first
        pairs = zip(
            self.lanes(left, first, working), self.lanes(right, second, working), strict=True
        )
        if operator in ("&&", "||"):
            tests = ([scalars.test(each, working.element) for each in pair] for pair in pairs)
            lanes: list[str] = [Flag.of(f"({a} {operator} {b})") for a, b in tests]
        else:
            is_exact = self.program.is_exact
            lanes = [
                scalars.operation(operator, a, b, working.element, is_exact=is_exact)
                for a, b in pairs
            ]
        if result.kind != "vector":
            return lanes[0]
        is_mask = operator in (*COMPARISONS, "&&", "||")
        return (
            [converted(f"(-{each})", "int", result.element) for each in lanes] if is_mask else lanes
        )

    def _conditional_operator(self, node: Node) -> Value:
        (condition, *arms), own = node.operands, node.type
        if condition.type.kind == "vector":
            signed = Type(
                "vector", element=condition.type.element.removeprefix("u"), count=own.count
            )
            masks = self.lanes(self.value(condition), condition.type, signed)
            first, second = (self.lanes(self.value(each), each.type, own) for each in arms)
            return [
                f"({mask} < 0 ? {a} : {b})" for mask, a, b in zip(masks, first, second, strict=True)
            ]
        test, blocks, values = self.test(condition), [], []
        for arm in arms:
            with self.writer.apart() as lines:
                values.append(self.cast(self.value(arm), arm.type, own))
            blocks.append(lines)
        if own.is_scalar and not any(blocks):
            return self.places.from_text(
                "({} ? {} : {})".format(test, *map(self.places.text, values)), own
            )
        holder = None if own.kind == "void" else self.places.holder(own)
        for head, lines, value in zip((f"if ({test})", "else"), blocks, values, strict=True):
            with self.writer.block(head):
                self.writer.lines += lines
                if holder:
                    self.places.store(holder, value)
        return holder and self.places.load(holder)

    def _call_expr(self, node: Node) -> Value:
        arguments, own = node.operands[1:], node.type
        if node.cursor.spelling == "__builtin_expect":
            return self.value(arguments[0])
        if node.cursor.spelling == "__builtin_memset" and arguments[1].constant == 0:
            address, size = self.value(arguments[0]), arguments[2].constant
            if isinstance(address, Address) and size is not None:
                self.memory.clear(address, int(size))
                return address
        name = self.program.function(node)
        listed = ", ".join(self.places.passed(self.value(each), each.type) for each in arguments)
        if own.kind == "void":
            self.writer.emit(f"{name}({listed});")
            return None
        result = self.writer.named(f"{name}({listed})", declared(own))
        if own.is_scalar:
            return self.places.from_text(result, own)
        return self.places.load(Stored(Address((result,), 4), own))


def _lanes_named(name: str, count: int) -> list[int]:
    halves = {
        "lo": range(count // 2),
        "hi": range(count // 2, count),
        "even": range(0, count, 2),
        "odd": range(1, count, 2),
    }
    if name in halves:
        return [*halves[name]]
    if name[0] in "sS":
        return [int(digit, 16) for digit in name[1:]]
    return ["xyzwrgba".index(letter) % 4 for letter in name]
