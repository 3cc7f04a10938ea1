"""What a Python expression can stand for: a number, or something that is made of numbers."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

from openclc_py.parser.python.code import Expr, Place
from openclc_py.parser.python.scalars import Scalar
from openclc_py.runtime.dtypes import DType

Path = tuple[object, ...]


@dataclass(frozen=True)
class Complex:
    real: Expr
    imag: Expr

    @property
    def type(self) -> Scalar:
        part: Scalar = self.real.type
        return part.paired


@dataclass(frozen=True)
class Group:
    """A tuple."""

    items: tuple["Value", ...]
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Record:
    """As in NumPy, it refers to its array."""

    place: Place
    dtype: DType


@dataclass(frozen=True)
class View:
    """An array. An element is at `place[start + sum(index * stride)]`, and then in `members`."""

    place: Place
    dtype: DType
    start: Expr
    shape: tuple[Expr, ...]
    strides: tuple[Expr, ...]
    members: tuple[str, ...] = ()


@dataclass(frozen=True)
class Known:
    """What exists only while compiling, such as a module, a function or a dtype."""

    object: Any


@dataclass(frozen=True)
class Maybe:
    """A variable that some paths have not assigned to."""

    is_bound: Expr
    value: "Value"


@dataclass(frozen=True)
class Unusable:
    """A variable that paths have given values of no common type. Only reading it is an error."""

    reason: str


UNBOUND = Unusable("")
NONE = Known(None)
Number = Expr | Complex
Value = Number | Group | Record | View | Known | Maybe | Unusable


def mapped(value: Any, change: Callable[[Path, Expr], Any], path: Path = ()) -> Any:
    """With each expression in it changed.

    A number has the path of its real part, and a `Maybe` those of its value.
    """
    if isinstance(value, Expr):
        return change(path, value)
    if isinstance(value, Group):
        return Group(mapped(value.items, change, path), value.names)
    if isinstance(value, tuple):
        return tuple(mapped(each, change, (*path, index)) for index, each in enumerate(value))
    if not isinstance(value, Complex | Record | View | Place | Maybe):
        return value
    parts = {}
    for name in (each.name for each in fields(value)):
        is_main = name in ("real", "value", "place", "root")
        parts[name] = mapped(getattr(value, name), change, path if is_main else (*path, name))
    return replace(value, **parts)


def leaves_of(value: Value) -> dict[Path, Expr]:
    found: dict[Path, Expr] = {}
    mapped(value, found.setdefault)
    return found


def is_none(value: Value) -> bool:
    """`==` will not do, since NumPy's float64 dtype equals `None`."""
    return isinstance(value, Known) and value.object is None


def described(value: Value) -> str:
    match value:
        case Group(items):
            return f"a tuple of {len(items)}"
        case Record():
            return "a record"
        case View(place, dtype, _, shape):
            return f"a {len(shape)}-D {place.root.type.space} array of {dtype}"
        case Known(thing):
            return "None" if thing is None else f"a {type(thing).__name__}"
        case Maybe() | Unusable():
            return "a variable with no one type"
    return str(value.type)
