"""Gives Python's variables C variables, and finds their types where paths meet.

    t = 0                       float t = 0.0f;
    for v in x: t += v / 2      for (...) t = t + x[i] / 2.0f;

An assignment keeps the type of its value. Only where paths meet are types made one.
"""

from collections.abc import Container, Sequence
from typing import NamedTuple

from openclc_py.parser.python import code
from openclc_py.parser.python.arithmetic import Arithmetic, type_for
from openclc_py.parser.python.code import FALSE, TRUE, Assign, Block, Const, Expr, Slot, Var
from openclc_py.parser.python.scalars import Scalar
from openclc_py.parser.python.values import (
    UNBOUND,
    Complex,
    Group,
    Maybe,
    Number,
    Path,
    Unusable,
    Value,
    View,
    described,
    leaves_of,
    mapped,
)

UNNAMED = "an_array"
"""An array takes the name of the first variable that holds it."""
Bindings = dict[str, Value]


class Edge(NamedTuple):
    """A way to a place where paths meet."""

    bindings: Bindings
    copies: Block


class Variables:
    """Those of one call of a function."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self.builder = arithmetic.builder
        self.bindings: Bindings = {}

    def bind(self, name: str, value: Value) -> None:
        old, leaves = leaves_of(self.bindings.get(name, UNBOUND)), [*leaves_of(value).values()]
        if any(self._is_own(n, name) for leaf in leaves[1:] for n in code.walk(leaf)):
            value = self.builder.frozen(value, {name}, name)

        def held(path: Path, leaf: Expr) -> Expr:
            if isinstance(leaf, Var) and leaf.name == UNNAMED:
                leaf.name = name
            if isinstance(leaf, Const) or (isinstance(leaf, Var) and not self._is_own(leaf)):
                return leaf
            variable = self._variable(name, path, leaf.type, old.get(path))
            self.builder.emit(Assign(variable, leaf))
            return variable

        self.bindings[name] = mapped(value, held)

    def _is_own(self, node: Expr | None, name: str = "") -> bool:
        slot = node.slot if isinstance(node, Var) else None
        return slot is not None and slot.frame is self and name in ("", slot.name)

    def _variable(self, name: str, path: Path, wanted: object, old: Expr | None) -> Var:
        slot = Slot(self, name, path)
        if isinstance(old, Var) and old.slot == slot and old.type == wanted:
            return old
        return Var("_".join(map(str, (name.strip("<>"), *path))), wanted, slot)

    def unknown(self, name: str, value: Value) -> Value:
        """With a variable for each constant integer."""

        def held(path: Path, leaf: Expr) -> Expr:
            is_known = isinstance(leaf, Const) and code.is_integer(leaf)
            return self._variable(name, path, leaf.type, None) if is_known else leaf

        result: Value = mapped(value, held)
        return result

    def merged(self, name: str, values: Sequence[Value], before: Value, *, is_sure: bool) -> Value:
        """`before` is what it was ahead of the paths. If it `is_sure`, it is not read unbound."""
        form = _form_of(values, is_sure=is_sure)
        given, old = [*map(_leaves_and_flag, values)], leaves_of(before)
        clashes: list[str] = []

        def held(path: Path, example: Expr) -> Expr:
            leaves = [each[path] for each in given if path in each]
            scalar = example.type
            if isinstance(scalar, Scalar):
                # The two parts of a complex number have one type.
                whole = path[:-1] if path[-1:] == ("imag",) else path
                parts = [each[p] for each in given for p in (whole, (*whole, "imag")) if p in each]
                if (scalar := type_for(parts)) is None:
                    clashes.extend(dict.fromkeys(str(each.type) for each in parts))
                    return example
                scalar = self.builder.supported(scalar)
            is_everywhere = len(leaves) == len(values) or getattr(example, "is_input", False)
            if (
                is_everywhere
                and all(_are_same(each, example) for each in leaves)
                and scalar == example.type
            ):
                return example
            return self._variable(name, path, scalar, old.get(path))

        result: Value = mapped(form, held)
        return Unusable(" and ".join(clashes)) if clashes else result

    def copy(self, target: Value, source: Value) -> None:
        """Into the variables of a merged value."""
        given = _leaves_and_flag(source)
        for path, variable in leaves_of(target).items():
            if not isinstance(variable, Var) or not self._is_own(variable):
                continue
            leaf = given.get(path) or Const(0, variable.type)
            if isinstance(leaf, Var) and leaf.slot == variable.slot and leaf.type == variable.type:
                if leaf.storage is not variable.storage:
                    leaf.storage.merged_into = variable
            elif isinstance(variable.type, Scalar):
                self.builder.emit(Assign(variable, self.arithmetic.converted(leaf, variable.type)))
            else:
                self.builder.emit(Assign(variable, leaf))

    def join(self, before: Bindings, edges: Sequence[Edge], live: Container[str] | None) -> None:
        """For the branches of a statement that is about to be emitted."""
        self.bindings = {}
        for name in dict.fromkeys(name for edge in edges for name in edge.bindings):
            values = [edge.bindings.get(name, UNBOUND) for edge in edges]
            if all(each is values[0] for each in values):
                self.bindings[name] = values[0]
            elif live is None or name in live:
                old = before.get(name, UNBOUND)
                result = self.bindings[name] = self.merged(
                    name, values, old, is_sure=name[0] == "<"
                )
                for leaf in leaves_of(result).values():
                    if isinstance(leaf, Var) and self._is_own(leaf):
                        self.builder.emit(Assign(leaf, None))
                for edge, value in zip(edges, values, strict=True):
                    with self.builder.within(edge.copies):
                        self.copy(result, value)


def may_be_unbound(value: Value) -> bool:
    return value is UNBOUND or isinstance(value, Maybe)


def are_alike(first: Value, second: Value) -> bool:
    ones, others = leaves_of(first), leaves_of(second)
    is_shaped_alike = _skeleton(first) == _skeleton(second)
    return is_shaped_alike and all(_are_same(ones[path], others[path]) for path in ones)


def _leaves_and_flag(value: Value) -> dict[Path, Expr]:
    is_bound = FALSE if value is UNBOUND else TRUE
    return leaves_of(value if isinstance(value, Maybe) else Maybe(is_bound, value))


def _are_same(first: Expr, second: Expr) -> bool:
    if isinstance(first, Const) and isinstance(second, Const):
        return (repr(first.value), first.type) == (repr(second.value), second.type)
    return first is second


def _skeleton(value: Value) -> object:
    return mapped(value, lambda _, leaf: None if isinstance(leaf.type, Scalar) else leaf.type)


def _form_of(values: Sequence[Value], *, is_sure: bool) -> Value:
    """A value that has every part that any of them has."""
    bound = [v.value if isinstance(v, Maybe) else v for v in values if v is not UNBOUND]
    if not bound:
        return UNBOUND
    form = _widest(bound)
    is_unsure = not is_sure and any(map(may_be_unbound, values))
    if is_unsure and not isinstance(form, Unusable):
        return Maybe(next((v.is_bound for v in values if isinstance(v, Maybe)), FALSE), form)
    return form


def _widest(values: Sequence[Value]) -> Value:
    first = values[0]
    if unusable := next((each for each in values if isinstance(each, Unusable)), None):
        return unusable
    if all(isinstance(each, Number) for each in values):
        return next((each for each in values if isinstance(each, Complex)), first)
    groups = [each for each in values if isinstance(each, Group)]
    if len(groups) == len(values) and len({len(each.items) for each in groups}) == 1:
        items = [*map(_widest, zip(*(each.items for each in groups), strict=True))]
        clash = next((each for each in items if isinstance(each, Unusable)), None)
        return clash or Group(tuple(items), groups[0].names)
    other = next((each for each in values if _skeleton(each) != _skeleton(first)), None)
    if other is None:
        return first
    both = dict.fromkeys(map(described, (first, other)))
    kind = "arrays" if isinstance(first, View) else "things"
    return Unusable(" and ".join(both) if len(both) > 1 else f"two different {kind}")
