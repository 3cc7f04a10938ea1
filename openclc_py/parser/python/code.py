"""A kernel with its helpers inlined and its types settled. Each operation is one that C has."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from openclc_py.diagnostics import Location
from openclc_py.parser.python.scalars import BOOL, INT, Scalar
from openclc_py.runtime.dtypes import DType


class Pointer(NamedTuple):
    space: str
    dtype: DType


class Slot(NamedTuple):
    """A part of a Python variable, in one call of its function."""

    frame: object
    name: str
    path: tuple[object, ...] = ()


@dataclass(eq=False)
class Const:
    value: Any
    type: Any


@dataclass(eq=False)
class Var:
    name: str
    """A wish, which the printer makes unique."""
    type: Any
    """A `Scalar`, a `Pointer`, or that of a record."""
    slot: Slot | None = None
    """The only one that may change it. Without, it keeps its first value."""
    is_input: bool = False
    """Whether the whole kernel can see it."""
    merged_into: "Var | None" = None

    @property
    def storage(self) -> "Var":
        return self.merged_into.storage if self.merged_into else self


@dataclass(eq=False)
class Op:
    """A C operator, one of the names below, or else a function. Operands have the right types."""

    name: str
    operands: tuple["Expr", ...]
    type: Any
    cannot_wrap: bool = False

    @cached_property
    def depth(self) -> int:
        return 1 + max((each.depth for each in self.operands if isinstance(each, Op)), default=0)


CAST, SELECT, NEGATE = "(cast)", "?:", "(-)"
USUALLY = "(usually)"
"""Around a comparison that is dropped if the launch proves it."""
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
QUERIES = [
    f"get_{name}"
    for name in ("global_id", "global_size", "local_id", "local_size", "group_id", "num_groups")
]


@dataclass(frozen=True)
class Place:
    root: "Expr"
    steps: tuple["Expr | str", ...] = ()
    """Subscripts, and the names of members."""

    def then(self, *steps: "Expr | str") -> "Place":
        return Place(self.root, (*self.steps, *steps))


@dataclass(eq=False)
class Load:
    place: Place
    type: Any


@dataclass(eq=False)
class Address:
    place: Place
    type: Any


Expr = Const | Var | Op | Load | Address
TRUE: Expr = Const(True, BOOL)
FALSE: Expr = Const(False, BOOL)
ZERO: Expr = Const(0, INT)
ONE: Expr = Const(1, INT)


@dataclass(eq=False)
class Statement:
    at: Location = field(init=False)


Block = list[Statement]


@dataclass(eq=False)
class Assign(Statement):
    variable: Var
    value: Expr | None
    """Without one, it is only declared."""


@dataclass(eq=False)
class Store(Statement):
    place: Place
    value: Expr


@dataclass(eq=False)
class Evaluate(Statement):
    value: Expr


@dataclass(eq=False)
class Allocate(Statement):
    """An array that lasts as long as the kernel."""

    variable: Var
    length: int
    values: tuple[Const, ...] = ()


@dataclass(eq=False)
class If(Statement):
    condition: Expr
    then: Block
    otherwise: Block


class Counter(NamedTuple):
    variable: Var
    start: Expr
    stop: Expr
    step: Expr


@dataclass(eq=False)
class Loop(Statement):
    condition: Expr
    body: Block
    counter: Counter | None


@dataclass(eq=False)
class Jump(Statement):
    word: str
    """`break`, `continue` or `return`."""
    copies: Block = field(default_factory=list)
    """Into the variables that the code after the jump reads."""


def text(value: str) -> Const:
    return Const(value, str)


def operands_of(node: Expr) -> tuple[Expr, ...]:
    if isinstance(node, Load | Address):
        return node.place.root, *(each for each in node.place.steps if not isinstance(each, str))
    return node.operands if isinstance(node, Op) else ()


def walk(node: Expr) -> Iterator[Expr]:
    yield node
    for operand in operands_of(node):
        yield from walk(operand)


def statements_in(block: Block) -> Iterator[Statement]:
    for statement in block:
        yield statement
        match statement:
            case If(_, then, otherwise):
                yield from statements_in(then + otherwise)
            case Loop(_, inner, _) | Jump(_, inner):
                yield from statements_in(inner)


def is_integer(node: Expr) -> bool:
    return isinstance(node.type, Scalar) and node.type.is_integer


def is_real(node: Expr) -> bool:
    return isinstance(node.type, Scalar) and node.type.kind == "f"


def negated(condition: Expr) -> Expr:
    if isinstance(condition, Const):
        return FALSE if condition.value else TRUE
    if isinstance(condition, Op) and condition.name == "!":
        return condition.operands[0]
    return Op("!", (condition,), BOOL)


def both(first: Expr, second: Expr) -> Expr:
    for one, other in ((first, second), (second, first)):
        if isinstance(one, Const):
            return other if one.value else FALSE
    return Op("&&", (first, second), BOOL)


def either(first: Expr, second: Expr) -> Expr:
    for one, other in ((first, second), (second, first)):
        if isinstance(one, Const):
            return TRUE if one.value else other
    return Op("||", (first, second), BOOL)


def usually(condition: Expr) -> Expr:
    return condition if isinstance(condition, Const) else Op(USUALLY, (condition,), BOOL)


def select(condition: Expr, first: Expr, second: Expr) -> Expr:
    if isinstance(condition, Const):
        return first if condition.value else second
    return Op(SELECT, (condition, first, second), first.type)
