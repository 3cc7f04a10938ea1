"""Lowers the expressions of one call of a function."""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial, reduce
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from openclc_py.parser import vocabulary
from openclc_py.parser.python import code, prelude
from openclc_py.parser.python.arithmetic import OPERATIONS, type_for
from openclc_py.parser.python.arrays import Element, Slice
from openclc_py.parser.python.builder import Unreachable
from openclc_py.parser.python.code import Block, Const, Expr, If
from openclc_py.parser.python.control import assigned_in
from openclc_py.parser.python.functions import MISSING, Definition
from openclc_py.parser.python.scalars import BOOL, INT, type_of_number
from openclc_py.parser.python.values import (
    UNBOUND,
    Complex,
    Group,
    Known,
    Maybe,
    Number,
    Record,
    Unusable,
    Value,
    View,
    described,
    is_none,
)
from openclc_py.parser.python.variables import Edge, Variables

if TYPE_CHECKING:
    from openclc_py.parser.python.lowering import Lowering

OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Pow: "**", ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|",
    ast.BitXor: "^", ast.MatMult: "@", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Eq: "==", ast.NotEq: "!=", ast.UAdd: "+", ast.USub: "-", ast.Invert: "~",
}  # fmt: skip
_LOOP_INSTEAD = "a kernel has no comprehensions; write a for loop"
_UNSUPPORTED: dict[type, str] = {
    ast.List: "a kernel has no lists; use a tuple, or oc.private_array(shape, dtype)",
    ast.Dict: "a kernel has no dicts; use variables, a tuple, or an array of records",
    ast.Set: "a kernel has no sets; use a tuple",
    ast.Lambda: "a kernel has no lambdas; call a function that is defined outside it",
    ast.JoinedStr: "a kernel has no strings, except in print()",
    ast.Starred: "a kernel can unpack with * only in a call; name each item",
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp), _LOOP_INSTEAD),
}
_Description = np.dtype | np.finfo | np.iinfo
_FIXED_MODULES = ("math", "cmath", "numpy", "openclc_py")
_DEEPEST = 24
_CHOICE = "<choice>"


class Expressions:
    def __init__(self, lowering: "Lowering", definition: Definition) -> None:
        self.lowering = lowering
        self.definition = definition
        self.builder, self.arithmetic, self.arrays = (
            lowering.builder,
            lowering.arithmetic,
            lowering.arrays,
        )
        self.variables = Variables(self.arithmetic)
        function = definition.function
        self.own_names = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
        self.is_hidden = function.__globals__ is vars(prelude)

    @contextmanager
    def at(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        builder = self.builder
        outer = builder.at, builder.quote
        if not self.is_hidden:
            builder.at, builder.quote = self.definition.location(node), self.definition.quote(node)
        try:
            yield
        finally:
            builder.at, builder.quote = outer

    def value(self, node: ast.expr) -> Value:
        with self.at(node):
            if method := getattr(self, f"_{type(node).__name__}", None):
                result: Value = method(node)
                # C's compilers limit how deeply an expression nests.
                is_deep = isinstance(result, code.Op) and result.depth > _DEEPEST
                return self.builder.simple(result) if is_deep else result
            advice = "a kernel cannot do this; keep to numbers, tuples and arrays"
            raise self.builder.refuse(_UNSUPPORTED.get(type(node), advice))

    def values(self, *nodes: ast.expr) -> list[Value]:
        return self.builder.in_order(*(partial(self.value, node) for node in nodes))

    def condition(self, node: ast.expr) -> Expr:
        """Where only its truth counts, `a and b` needs no type for both."""
        if isinstance(node, ast.BoolOp):
            steps = [partial(self.condition, each) for each in node.values]
            return self._short_circuit(steps, is_and=isinstance(node.op, ast.And))
        value = self.value(node)
        with self.at(node):
            return self.arithmetic.truth(value)

    def captured(self, thing: Any, name: str) -> Value:
        if type_of_number(thing):
            return self.builder.constant(thing)
        if isinstance(thing, tuple):
            items = tuple(self.captured(each, f"an item of {name}") for each in thing)
            return Group(items, getattr(thing, "_fields", ()))
        if thing is None or callable(thing) or isinstance(thing, ModuleType | str | _Description):
            return Known(thing)
        is_array = hasattr(thing, "shape") or isinstance(thing, list)
        advice = (
            "an array as an argument, or make it a tuple"
            if is_array
            else "its numbers as arguments"
        )
        raise self.builder.refuse(
            f"{name} is a {type(thing).__name__}, which a kernel cannot capture; pass {advice}"
        )

    def usable(self, value: Value, name: str) -> Value:
        unbound = code.text(f"UnboundLocalError: {name} has no value yet")
        if value is UNBOUND:
            self.builder.fail(vocabulary.RAISE, unbound)
        if isinstance(value, Unusable):
            raise self.builder.refuse(
                f"{name} can be {value.reason} here; give it one type on every path"
            )
        if isinstance(value, Maybe) and self.builder.is_checked:
            self.builder.require([code.usually(value.is_bound)], vocabulary.RAISE, unbound)
        return value.value if isinstance(value, Maybe) else value

    def _Constant(self, node: ast.Constant) -> Value:
        return self.captured(node.value, "this")

    def _Name(self, node: ast.Name) -> Value:
        if node.id in self.own_names or node.id[0] == "<":
            return self.usable(self.variables.bindings.get(node.id, UNBOUND), f"'{node.id}'")
        thing = self.lowering.captures_of(self).name(self.definition.function, node.id)
        if thing is MISSING:
            raise self.builder.refuse(f"name '{node.id}' is not defined")
        return self.captured(thing, f"'{node.id}'")

    def _NamedExpr(self, node: ast.NamedExpr) -> Value:
        self.variables.bind(node.target.id, self.value(node.value))
        self.builder.effects += 1
        return self.variables.bindings[node.target.id]

    def _Tuple(self, node: ast.Tuple) -> Value:
        return Group(tuple(self.values(*node.elts)))

    def _UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return self.arithmetic.cast(code.negated(self.condition(node.operand)), BOOL)
        operand = self.arithmetic.number(self.value(node.operand))
        return self.arithmetic.unary(OPERATORS[type(node.op)], operand)

    def _BinOp(self, node: ast.BinOp) -> Value:
        return self.binary(OPERATORS[type(node.op)], *self.values(node.left, node.right))

    def binary(self, name: str, first: Value, second: Value) -> Value:
        if name == "+" and isinstance(first, Group) and isinstance(second, Group):
            return Group(first.items + second.items)
        if name == "@":
            raise self.builder.refuse("a kernel has no @; add the products up in a loop")
        arithmetic = self.arithmetic
        left, right = arithmetic.number(first), arithmetic.number(second)
        if not isinstance(left, Complex) and not isinstance(right, Complex):
            return arithmetic.binary(name, left, right)
        result = arithmetic.result_type(name, OPERATIONS[name], left, right)
        if constant := arithmetic.folded(OPERATIONS[name], left, right):
            return constant
        left, function = arithmetic.as_type(left, result), prelude.COMPLEX_OPERATORS[name]
        if name == "**" and isinstance(right, Const) and right.value == 2:
            left = right = self.builder.simple(left)
            function = prelude.complex_multiply
        elif name == "**" and right.type.is_integer:
            function = prelude.complex_whole_power
        else:
            right = arithmetic.as_type(right, result)
        parts = self.lowering.inline(function, [left, right], {})
        assert isinstance(parts, Group)
        return Complex(*(arithmetic.cast(arithmetic.real(p), result.part) for p in parts.items))

    def _Compare(self, node: ast.Compare) -> Value:
        operands = [partial(self.value, each) for each in (node.left, *node.comparators)]

        def compared(index: int) -> Expr:
            left, right = self.builder.in_order(*operands[index : index + 2])
            if index + 1 < len(node.ops):
                return chained(index, left, right)
            return self._compare(node.ops[index], left, right)

        def chained(index: int, left: Value, right: Value) -> Expr:
            later = node.comparators[index + 1 :]
            may_change = any(
                isinstance(n, ast.Call | ast.NamedExpr) for each in later for n in ast.walk(each)
            )
            middle = self.builder.frozen(right, assigned_in(*later)) if may_change else right
            operands[index + 1] = partial(lambda: middle)
            first = self._compare(node.ops[index], left, middle)
            return self._short_circuit([lambda: first, partial(compared, index + 1)], is_and=True)

        return compared(0)

    def _compare(self, operator: ast.cmpop, left: Value, right: Value) -> Expr:
        if isinstance(operator, ast.NotIn | ast.IsNot):
            opposite = ast.In() if isinstance(operator, ast.NotIn) else ast.Is()
            return code.negated(self._compare(opposite, left, right))
        if isinstance(operator, ast.In):
            if not isinstance(right, Group):
                raise self.builder.refuse("'in' takes a tuple here; search an array with a loop")
            left = self.builder.simple(left)
            found = reduce(
                code.either,
                (self._compare(ast.Eq(), left, each) for each in right.items),
                code.FALSE,
            )
            return self.arithmetic.cast(found, BOOL)
        if isinstance(operator, ast.Is) and (is_none(left) or is_none(right)):
            return Const(is_none(left) and is_none(right), BOOL)
        name = "==" if isinstance(operator, ast.Is) else OPERATORS[type(operator)]
        if name in ("==", "!=") and (isinstance(left, Known) or isinstance(right, Known)):
            return Const(bool(left == right) == (name == "=="), BOOL)
        is_of_bools = all(getattr(each, "type", None) == BOOL for each in (left, right))
        if isinstance(operator, ast.Is) and not is_of_bools:
            raise self.builder.refuse("'is' only tests for None here; compare numbers with ==")
        if name in ("==", "!=") and (parts := self._parts_to_compare(left, right)) is not None:
            equal = reduce(code.both, (self._compare(ast.Eq(), *pair) for pair in parts), code.TRUE)
            return equal if name == "==" else code.negated(equal)
        return self.arithmetic.compare(
            name, self.arithmetic.real(left), self.arithmetic.real(right)
        )

    def _parts_to_compare(self, left: Value, right: Value) -> list[tuple[Value, Value]] | None:
        if isinstance(left, Group) and isinstance(right, Group):
            is_as_long = len(left.items) == len(right.items)
            return (
                [*zip(left.items, right.items, strict=True)]
                if is_as_long
                else [(code.TRUE, code.FALSE)]
            )
        if isinstance(left, Complex) or isinstance(right, Complex):
            return [
                (self.attribute(left, part), self.attribute(right, part))
                for part in ("real", "imag")
            ]
        return None

    def _short_circuit(self, steps: Sequence[Callable[[], Expr]], *, is_and: bool) -> Expr:
        first = steps[0]()
        if len(steps) == 1:
            return first
        rest = partial(self._short_circuit, steps[1:], is_and=is_and)
        settled = partial(Const, not is_and, first.type)
        return self.arithmetic.real(
            self.choose(first, *((rest, settled) if is_and else (settled, rest)))
        )

    def _BoolOp(self, node: ast.BoolOp, index: int = 0) -> Value:
        first = self.value(node.values[index])
        if index + 1 == len(node.values):
            return first
        is_and, rest = isinstance(node.op, ast.And), partial(self._BoolOp, node, index + 1)
        if isinstance(first, Expr) and first.type.kind == "b":
            kept: Value = Const(not is_and, first.type)
        else:
            kept = first = self.builder.simple(first)
        arms = (rest, lambda: kept) if is_and else (lambda: kept, rest)
        return self.choose(self.arithmetic.truth(first), *arms)

    def _IfExp(self, node: ast.IfExp) -> Value:
        arms = (partial(self.value, each) for each in (node.body, node.orelse))
        return self.choose(self.condition(node.test), *arms)

    def choose(
        self, condition: Expr, first: Callable[[], Value], second: Callable[[], Value]
    ) -> Value:
        """Only the chosen one runs."""
        if isinstance(condition, Const):
            return first() if condition.value else second()

        def noting(arm: Callable[[], Value]) -> None:
            self.variables.bindings[_CHOICE] = arm()

        before, effects = self.variables.bindings, self.builder.effects
        blocks, edges = self._both_ways(partial(noting, first), partial(noting, second))
        numbers = [n for each in edges if isinstance(n := each.bindings[_CHOICE], Number)]
        if effects == self.builder.effects and len(numbers) == 2 and type_for(numbers):
            # The arms' checks go first, and a launch that proves them leaves only the expression.
            for statement in (each for block in blocks for each in block):
                if isinstance(statement, code.Assign):
                    self.builder.emit(code.Assign(statement.variable, None))
            if any(blocks):
                self.builder.emit(If(condition, *blocks))
            self.variables.bindings = before
            return self.arithmetic.chosen(condition, *numbers)
        self._emit_branches(condition, blocks, edges, before, None)
        return self.usable(self.variables.bindings.pop(_CHOICE), "this")

    def branch(
        self,
        condition: Expr,
        first: Callable[[], None],
        second: Callable[[], None],
        live: frozenset[str],
    ) -> None:
        if isinstance(condition, Const):
            return first() if condition.value else second()
        before = self.variables.bindings
        return self._emit_branches(condition, *self._both_ways(first, second), before, live)

    def _both_ways(self, *arms: Callable[[], None]) -> tuple[list[Block], list[Edge]]:
        """An arm that never reaches its end has no edge."""
        before, blocks, edges = self.variables.bindings, [], []
        for arm in arms:
            self.variables.bindings = dict(before)
            with self.builder.within([]) as block, suppress(Unreachable):
                blocks.append(block)
                arm()
                edges.append(Edge(self.variables.bindings, block))
        return blocks, edges

    def _emit_branches(
        self,
        condition: Expr,
        blocks: list[Block],
        edges: list[Edge],
        before: dict[str, Value],
        live: frozenset[str] | None,
    ) -> None:
        if len(edges) == 1:
            # What follows sees the variables of the arm that goes on.
            ((self.variables.bindings, going_on),) = edges
            is_first = going_on is blocks[0]
            self.builder.emit(
                If(code.negated(condition) if is_first else condition, blocks[is_first], [])
            )
            self.builder.block += going_on
            return
        self.variables.join(before, edges, live)
        self.builder.emit(If(condition, *blocks))
        if not edges:
            raise Unreachable

    def _Call(self, node: ast.Call) -> Value:
        return self.lowering.calls.lowered(node, self)

    def _Attribute(self, node: ast.Attribute) -> Value:
        return self.attribute(self.value(node.value), node.attr)

    def attribute(self, owner: Value, name: str) -> Value:
        match owner, name:
            case Known(thing), _ if isinstance(thing, ModuleType | type | _Description):
                is_fixed = isinstance(thing, _Description) or thing.__name__ in _FIXED_MODULES
                found = (
                    getattr(thing, name, MISSING)
                    if is_fixed
                    else self.lowering.captures.attribute(thing, name)
                )
                if found is not MISSING:
                    return self.captured(found, f"'{name}'")
            case View(), "shape":
                return Group(owner.shape)
            case View(), "size":
                return self.arrays.size(owner.shape)
            case View(), "ndim":
                return Const(len(owner.shape), INT)
            case View(), "dtype":
                return Known(owner.dtype)
            case View(), "T":
                return replace(owner, shape=owner.shape[::-1], strides=owner.strides[::-1])
            case ((View() | Record()) as holder, _) if holder.dtype.names:
                return self.arrays.read(self.arrays.field(holder, name))
            case Group(items, names), _ if name in names:
                return items[names.index(name)]
            case Complex(real, imag), "real" | "imag":
                return real if name == "real" else imag
            case _, "real" | "imag" if isinstance(owner, Expr):
                return owner if name == "real" else self.arithmetic.cast(code.ZERO, owner.type)
        what = getattr(owner.object, "__name__", None) if isinstance(owner, Known) else None
        advice = "; loop over its elements" * isinstance(owner, View)
        advice += "; numba's grid(1) is oc.global_id(0)" * (name == "grid")
        raise self.builder.refuse(f"{what or described(owner)} has no '{name}' in a kernel{advice}")

    def _Subscript(self, node: ast.Subscript) -> Value:
        found = self.located(node, "read")
        return self.arrays.read(found) if isinstance(found, Element) else found

    def located(self, node: ast.Subscript, use: str) -> Value | Element:
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        owner, *indices = self.values(node.value, *parts)
        name = ast.unparse(node.value)
        if isinstance(owner, Group) and len(parts) == 1:
            return self._of_tuple(owner, indices[0], name, is_slice=isinstance(parts[0], ast.Slice))
        if not isinstance(owner, View | Record):
            raise self.builder.refuse(f"{described(owner)} cannot be indexed like this")
        match indices:
            case [Known(str() as field)]:
                return self.arrays.field(owner, field)
            case [Group(items)] if not isinstance(parts[0], ast.Slice):
                indices, parts = [*items], []
        if isinstance(owner, Record):
            raise self.builder.refuse("a record takes the name of a field, as in r['x'] or r.x")
        slices = [isinstance(each, ast.Slice) for each in parts] or [False] * len(indices)
        chosen = [
            self._slice(i) if s else self.arithmetic.index(i)
            for i, s in zip(indices, slices, strict=True)
        ]
        spelled = [*map(ast.unparse, parts)] or [":"] * len(indices)
        # A message says that `a[i]` is too short for `j`.
        names = [
            name + "".join(f"[{'0' if each == ':' else each}]" for each in spelled[:axis])
            for axis in range(len(spelled))
        ]
        return self.arrays.subscript(owner, chosen, names, use)

    def _Slice(self, node: ast.Slice) -> Value:
        missing = ast.copy_location(ast.Constant(None), node)
        return Group(
            tuple(self.values(*(each or missing for each in (node.lower, node.upper, node.step))))
        )

    def _slice(self, value: Value) -> Slice:
        assert isinstance(value, Group)
        start, stop, step = (
            None if is_none(each) else self.arithmetic.index(each) for each in value.items
        )
        if step is not None and not (isinstance(step, Const) and step.value):
            raise self.builder.refuse("a slice needs a constant step that is not 0; use range()")
        return Slice(start, stop, step.value if isinstance(step, Const) else 1)

    def _of_tuple(self, owner: Group, index: Value, name: str, *, is_slice: bool) -> Value:
        if is_slice:
            *bounds, step = self._slice(index)
            if not all(each is None or isinstance(each, Const) for each in bounds):
                raise self.builder.refuse("a slice of a tuple needs constant bounds; use range()")
            start, stop = (getattr(each, "value", None) for each in bounds)
            return Group(owner.items[start:stop:step])
        position, count = self.arithmetic.index(index), len(owner.items)
        if isinstance(position, Const) and not -count <= position.value < count:
            raise self.builder.refuse(f"{name} has {count} items, and so no item {position.value}")
        return self.arrays.choice(
            owner.items, self.arrays.position(position, Const(count, INT), name, "read")
        )
