"""Prints expressions as Slang. Every load and every effect becomes a statement of its own."""

import re
from typing import Any

from pycparser import c_ast

from openclc_py.emit.printer import Printer
from openclc_py.emit.shaders import scalars
from openclc_py.emit.shaders.memory import Address
from openclc_py.emit.shaders.objects import ObjectPrinter
from openclc_py.emit.shaders.places import Place, Stored, Value, declared
from openclc_py.emit.shaders.scalars import COMPARISONS, Flag, Known, converted, literal
from openclc_py.emit.shaders.unseen import unseen
from openclc_py.parser import types, vocabulary
from openclc_py.parser.nodes import STEPS, Node, Verbatim, arguments_of, called_name
from openclc_py.parser.settled.initialisers import parts_of
from openclc_py.parser.settled.layouts import Layout
from openclc_py.parser.settled.typer import CLEAR, EXPECT, REINTERPRET, SPACE_CASTS
from openclc_py.parser.settled.unsupported import Unsupported

_LONGEST = 400
"""Slang is slow to check an expression that nests deeply."""
_OBJECTS = c_ast.ID | c_ast.Constant | c_ast.ArrayRef | c_ast.StructRef
_INT, _ADDRESS = Layout.of_number("int"), Layout.of_number("ulong")


class ExpressionPrinter(ObjectPrinter):
    """Each `visit_` of an expression gives a `Value`."""

    def value(self, node: Node) -> Value:
        if isinstance(node, Verbatim):
            is_assembly = vocabulary.ASSEMBLY_WORDS & {*re.findall(r"\w+", node.name)}
            raise Unsupported("assembly" if is_assembly else "this extension of C", "__asm__")
        if self.typer.type_of(node) is types.UNKNOWN:
            text = Printer().visit(node)
            raise Unsupported(f"the expression {text[:40]}", text.partition("(")[0])
        element = self.program.allowed(self.type_of(node).element)
        if (constant := self.layouts.constants.of(node)) is not None:
            return literal(constant, element)
        result: Any = self._loaded(node) if isinstance(node, _OBJECTS) else self.visit(node)
        is_long = isinstance(result, str) and len(result) > _LONGEST
        return self.writer.temporary(result, element) if is_long else result

    def value_as(self, node: Node, target: Layout) -> Value:
        """As an assignment converts it."""
        if isinstance(node, c_ast.InitList):
            return self._vector_of(node.exprs, target)
        if target.kind == "number":
            self.program.allowed(target.element)
            constant = self.layouts.constants.as_number(node, target.type)
            if constant is not None:
                return literal(constant, target.element)
        return self.cast(self.value(node), self.type_of(node), target)

    def test(self, node: Node) -> str:
        return scalars.test(self.places.text(self.value(node)), self.type_of(node).element)

    def lanes(self, value: Value, source: Layout, target: Layout) -> list[str]:
        """As many as `target` has, of its element."""
        if isinstance(value, list):
            return [converted(each, source.element, target.element) for each in value]
        lane = converted(self.places.text(value), source.element, target.element)
        if target.count == 1:
            return [lane]
        if source.element == "bool":
            lane = scalars.narrowed(f"(-{lane})", target.element)
        return [self.writer.simple(lane, target.element)] * target.count

    def cast(self, value: Value, source: Layout, target: Layout) -> Value:
        if target.kind == "void":
            return None
        if target.kind == "pointer" and isinstance(value, Address):
            is_same = source.type.target == target.type.target
            return value if is_same else self.memory.realigned(value, target.target.alignment)
        if not target.element:
            return value
        lanes = self.lanes(value, source, target)
        return lanes if target.kind == "vector" else self.places.from_text(lanes[0], target)

    def initialise(self, place: Place, initialiser: Node) -> None:
        parts = [*parts_of(self.layouts, place.type, initialiser)]
        if not isinstance(place, Stored):
            values = [self.value_as(each.value, each.type) for each in parts]
            self.places.store(place, values[0] if values else literal(0, place.type.element))
            return
        has_gaps = sum(part.type.size for part in parts) != place.type.size
        if has_gaps or any(part.type.kind == "array" for part in parts):
            self.memory.clear(place.address, place.type.size)
        for offset, own, item in parts:
            if own.kind == "array":
                own = min(own, self.layouts.of_node(item), key=lambda each: each.size)
            self.places.store(Stored(place.address.moved(offset), own), self.value_as(item, own))

    def _loaded(self, node: Node) -> Value:
        return self.places.load(self.place(node))

    def visit_CompoundLiteral(self, node: Node) -> Any:
        own = self.type_of(node)
        return self.value_as(node.init, own) if own.kind == "vector" else self._loaded(node)

    def visit_VectorLiteral(self, node: Node) -> Any:
        items, own = node.init.exprs, self.type_of(node)
        return self._vector_of(items, own) if items[1:] else self._spread(items[0], own)

    def visit_Cast(self, node: Node) -> Any:
        own = self.type_of(node)
        if own.kind == "vector" and isinstance(node.expr, c_ast.ExprList):
            # The parser knows a vector literal by its type's name, which `typeof` hides.
            return self._vector_of(node.expr.exprs, own)
        return self.value_as(node.expr, own)

    def _vector_of(self, items: list[Node], own: Layout) -> Value:
        lanes: list[str] = []
        for item in items:
            value = self.value_as(item, Layout.of_number(own.element, self.type_of(item).count))
            lanes += value if isinstance(value, list) else [self.places.text(value)]
        return [*lanes, *[literal(0, own.element)] * own.count][: own.count]

    def visit_ExprList(self, node: Node) -> Any:
        return [self.value(each) for each in node.exprs][-1]

    def visit_UnaryOp(self, node: Node) -> Any:
        operator, inner, own = node.op, node.expr, self.type_of(node)
        if operator == "&":
            return self.stored(inner).address
        if operator == "*":
            return self._loaded(node)
        if operator in STEPS:
            old = self.places.load(place := self.place(inner))
            old = self.places.kept(old, own) if operator[0] == "p" else old
            new = self._updated(operator[-1], old, own, literal(1, "int"), _INT)
            new = self.places.store(place, new)
            return old if operator[0] == "p" else new
        if operator == "!":
            given = self.type_of(inner)
            zero = literal(0, given.element), Layout.of_number(given.element)
            return self._binary("==", self.value(inner), given, *zero, own)
        value = self.value_as(inner, own)
        if operator == "+":
            return value
        lanes = self.lanes(value, own, own)
        lanes = [scalars.narrowed(f"({operator}{each})", own.element) for each in lanes]
        return lanes if own.kind == "vector" else lanes[0]

    def visit_BinaryOp(self, node: Node) -> Any:
        operator, own = node.op, self.type_of(node)
        if operator in ("&&", "||") and own.kind != "vector":
            first = self.test(node.left)
            with self.writer.apart() as lines:
                second = self.test(node.right)
            if not lines:
                return Flag.of(f"({first} {operator} {second})")
            name = self.writer.named(first, "bool")
            self.writer.enclose(
                f"if ({'!' * (operator == '||')}{name})", [*lines, f"{name} = {second};"]
            )
            return Flag.of(name)
        left, right = _operand_types(operator, *map(self.type_of, node))
        values = self.value_as(node.left, left), self.value_as(node.right, right)
        return self._binary(operator, values[0], left, values[1], right, own)

    def visit_Assignment(self, node: Node) -> Any:
        own, operator = self.type_of(node.lvalue), node.op[:-1]
        if not operator:
            value = self.value_as(node.rvalue, own)
            return self.places.store(self.place(node.lvalue), value)
        _, other = _operand_types(operator, own, self.type_of(node.rvalue))
        change, place = self.value_as(node.rvalue, other), self.place(node.lvalue)
        new = self._updated(operator, self.places.load(place), own, change, other)
        return self.places.store(place, new)

    def _updated(
        self, operator: str, old: Value, own: Layout, change: Value, other: Layout
    ) -> Value:
        working, _ = _operand_types(operator, own, other)
        new = self._binary(operator, self.cast(old, own, working), working, change, other, working)
        return self.cast(new, working, own)

    def _binary(
        self, operator: str, left: Value, first: Layout, right: Value, second: Layout, own: Layout
    ) -> Value:
        if own.kind == "pointer":
            address, index, kind = (
                (left, right, second) if first.kind == "pointer" else (right, left, first)
            )
            assert isinstance(address, Address)
            step = own.target.size * (-1 if operator == "-" else 1)
            return address.indexed(self.places.text(index), kind.element, step)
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
            is_exact = self.program.is_exact or self.program.target.is_cpu
            lanes = [
                scalars.operation(operator, a, b, working.element, is_exact=is_exact)
                for a, b in pairs
            ]
        if own.kind != "vector":
            return lanes[0]
        is_mask = operator in (*COMPARISONS, "&&", "||")
        return [converted(f"(-{each})", "int", own.element) for each in lanes] if is_mask else lanes

    def visit_TernaryOp(self, node: Node) -> Any:
        own, condition = self.type_of(node), self.type_of(node.cond)
        arms = node.iftrue, node.iffalse
        if condition.kind == "vector":
            signed = Layout.of_number(condition.element.removeprefix("u"), own.count)
            masks = self.lanes(self.value(node.cond), condition, signed)
            first, second = (self.lanes(self._spread(each, own), own, own) for each in arms)
            return [
                f"({mask} < 0 ? {a} : {b})" for mask, a, b in zip(masks, first, second, strict=True)
            ]
        test, blocks, values = self.test(node.cond), [], []
        for arm in arms:
            with self.writer.apart() as lines:
                values.append(self._spread(arm, own))
            blocks.append(lines)
        if own.element in ("int", "long"):
            # NVIDIA's driver refuses `a < b ? -1 : a > b`, if it sees the -1.
            values = [unseen(v) if isinstance(v, Known) and v.value == -1 else v for v in values]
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

    def _spread(self, node: Node, own: Layout) -> Value:
        """A scalar gets a vector's element type first, so that `true` fills it with 1, not -1."""
        if own.kind != "vector":
            return self.value_as(node, own)
        alike = Layout.of_number(own.element, self.type_of(node).count)
        return self.cast(self.value_as(node, alike), alike, own)

    def visit_FuncCall(self, node: Node) -> Any:
        arguments, own = arguments_of(node), self.type_of(node)
        if not (callee := self.typer.callees.get(node)):
            return self._clangs_own(called_name(node), arguments, own)
        name = self.program.function(callee)
        wanted = [self.layouts.of(each) for _, each in callee.parameters]
        listed = ", ".join(
            self.places.passed(self.value_as(argument, kind), kind)
            for argument, kind in zip(arguments, wanted, strict=True)
        )
        if own.kind == "void":
            self.writer.emit(f"{name}({listed});")
            return None
        result = self.writer.named(f"{name}({listed})", declared(own))
        if own.is_scalar:
            return self.places.from_text(result, own)
        return self.places.load(Stored(Address((result,), 4), own))

    def _clangs_own(self, name: str, arguments: list[Node], own: Layout) -> Value:
        if name == EXPECT:
            return self.value_as(arguments[0], own)
        if name == REINTERPRET:
            value, element = self.value(arguments[0]), self.type_of(arguments[0]).element
            lanes = value if isinstance(value, list) else [self.places.text(value)]
            words = self.memory.packed(lanes, element, own.size)
            words = [self.writer.simple(each, "uint") for each in words]
            lanes = self.memory.lanes(words, own.element, own.count)
            return lanes if own.kind == "vector" else lanes[0]
        if name in SPACE_CASTS:
            return self.memory.if_in_space(self.address_in(arguments[0]), own)
        if name == CLEAR:
            byte, size = map(self.layouts.constants.of, arguments[1:])
            if byte == 0 and size is not None:
                self.memory.clear(address := self.address_in(arguments[0]), int(size))
                return address
        raise Unsupported(name, name)


def _operand_types(operator: str, left: Layout, right: Layout) -> tuple[Layout, Layout]:
    """After the usual conversions. Beside a vector, a scalar has its element's type."""
    if "pointer" in (left.kind, right.kind):
        if operator in COMPARISONS:
            return _ADDRESS, _ADDRESS
        return left, right
    common: Any = types.common(left.type, left.type if operator in ("<<", ">>") else right.type)
    first, second = (Layout.of_number(common.element, each.count) for each in (left, right))
    return first, second
