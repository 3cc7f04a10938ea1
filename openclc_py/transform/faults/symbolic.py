"""C's integers, pointers and conditions, as polynomials over a launch and its work-items.

An atom is a launch expression, or starts with `$` and takes every value from 0 up: `$global0`,
`$group0`, `$local0`, or the trip of a loop. A value holds where none of its `needs` is negative.
"""

from typing import NamedTuple

from openclc_py.parser import types
from openclc_py.parser.types import Number, Type
from openclc_py.runtime.table import Struct
from openclc_py.transform.optimizer.facts import WORDS
from openclc_py.transform.optimizer.item import AXES
from openclc_py.transform.optimizer.polynomials import ONE, ZERO, Poly

Needs = frozenset[Poly]
ALWAYS: Needs = frozenset()
_SMALL = 1 << 31
_WIDEST = 1 << 62
_LONGEST_ATOM = 200


class Integer(NamedTuple):
    """Its value modulo 2^32 or 2^64, whichever its type has."""

    poly: Poly
    type: Number
    needs: Needs = ALWAYS
    is_exact: bool = False
    """Whether `poly` is known to be in the type's range."""


class Address(NamedTuple):
    position: int
    """Of the parameter that it comes from."""
    offset: Poly = ZERO
    """In bytes."""
    needs: Needs = ALWAYS


class Truth(NamedTuple):
    """What is enough for each outcome, if anything is known to be."""

    if_true: Needs | None = None
    if_false: Needs | None = None


class Members(NamedTuple):
    """A struct that is an argument, or is in one."""

    position: int
    offset: int
    layout: Struct


Value = Integer | Address | Truth | Members | None


def id_atom(kind: str, axis: int) -> Poly:
    return Poly.of(f"${kind}{axis}")


def count_of(kind: str, axis: int) -> Poly:
    """How many `global`, `local` or `group` ids there are."""
    counts = {"global": "size_@", "local": "block_@", "group": "(size_@ // block_@)"}
    return Poly.of(counts[kind].replace("@", AXES[axis]))


def query(function: str, axis: int) -> Integer | None:
    """What a function such as `get_local_id` gives, in a launch with no global offset."""
    kind, _, what = function.removeprefix("get_").replace("num_groups", "group_size").partition("_")
    if kind not in ("global", "local", "group") or what not in ("id", "size"):
        return None
    poly = id_atom(kind, axis) if what == "id" else count_of(kind, axis)
    if kind == "global":
        return Integer(poly, types.ULONG, is_exact=True)
    few_groups = frozenset({Poly.of(_SMALL - 1) - count_of(kind, axis)})
    return Integer(poly, types.ULONG, few_groups if kind == "group" else ALWAYS, is_exact=True)


def exact(value: Integer) -> Integer:
    if value.is_exact:
        return value
    is_signed = value.type in (types.INT, types.LONG)
    end = _WIDEST if value.type.size == 8 else _SMALL * (2 - is_signed)
    limits = Poly.of(end - 1) - value.poly, value.poly + Poly.of(end * is_signed)
    return value._replace(needs=value.needs | at_least_zero(*limits), is_exact=True)


def converted(value: Value, to: Type) -> Value:
    if isinstance(value, Members):
        return value if isinstance(to, types.Record) and not to.is_union else None
    if isinstance(value, Truth) or to == Number("bool"):
        return truth_of(value) if isinstance(to, Number) and to.count == 1 else None
    if isinstance(value, Address):
        return value if isinstance(to, types.Pointer) else None
    if value is None or not isinstance(to, Number) or to not in WORDS:
        return None
    if to == value.type:
        return value
    if to.size > value.type.size:
        value = exact(value)
    is_widened = to == types.LONG and value.type.size == 4
    stays = is_widened or (to == types.ULONG and value.type == types.UINT) or _is_small(value.poly)
    return value._replace(type=to, is_exact=value.is_exact and stays)


def truth_of(value: Value) -> Truth:
    if isinstance(value, Integer):
        return compared("!=", value, Integer(ZERO, types.INT, is_exact=True))
    return value if isinstance(value, Truth) else Truth()


def compared(operator: str, left: Value, right: Value) -> Truth:
    if not (pair := _in_common_type(left, right)):
        return Truth()
    first, second = map(exact, pair)
    needs, gap = first.needs | second.needs, first.poly - second.poly
    above, below = gap - ONE, -gap - ONE
    # Of the two ways to differ, it takes the one that ids and counts usually have.
    differs = below if second.poly.constant is None else above
    outcomes = {
        "<": ([below], [gap]),
        "<=": ([-gap], [above]),
        ">": ([above], [-gap]),
        ">=": ([gap], [below]),
        "==": ([gap, -gap], [differs]),
        "!=": ([differs], [gap, -gap]),
    }
    return Truth(*(needs | at_least_zero(*each) for each in outcomes[operator]))


def calculated(operator: str, left: Value, right: Value) -> Integer | None:
    """`operator` may also be `min` or `max`."""
    if operator in ("<<", ">>"):
        count = right.poly.constant if isinstance(right, Integer) and not right.needs else None
        if count is None or not 0 <= count < 31:
            return None
        operator = "*" if operator == "<<" else "/"
        right = Integer(Poly.of(1 << count), types.INT, is_exact=True)
    if not (pair := _in_common_type(left, right)):
        return None
    if operator in ("/", "%", "min", "max"):
        return _derived(operator, *map(exact, pair))
    first, second = pair
    if operator not in ("+", "-", "*"):
        return None
    other = -second.poly if operator == "-" else second.poly
    poly = first.poly * other if operator == "*" else _with_global_ids(first.poly + other)
    is_exact = _is_small(poly) and not poly.atoms
    return (
        Integer(poly, first.type, first.needs | second.needs, is_exact) if poly.is_modest else None
    )


def moved(address: Value, elements: Value, element_bytes: int | None) -> Address | None:
    if not (isinstance(address, Address) and isinstance(elements, Integer) and element_bytes):
        return None
    # An address wraps as a 64-bit integer does.
    wide = converted(elements, types.LONG)
    assert isinstance(wide, Integer)
    wide = exact(wide)
    offset = _with_global_ids(address.offset + wide.poly * Poly.of(element_bytes))
    needs = address.needs | wide.needs
    return Address(address.position, offset, needs) if offset.is_modest else None


def at_least_zero(*polys: Poly) -> Needs:
    """Without those that never are negative."""
    return frozenset(each for each in polys if not is_never_negative(each))


def is_never_negative(poly: Poly) -> bool:
    has_sign = any("argument" in atom or "-" in atom for atom in poly.atoms)
    return not has_sign and all(factor > 0 for _, factor in poly.terms)


def _is_small(poly: Poly) -> bool:
    """Whether every integer type holds it."""
    if poly.constant is not None:
        return 0 <= poly.constant < _SMALL
    return any(
        poly in (id_atom(kind, axis), count_of(kind, axis))
        for kind in ("local", "group")
        for axis in range(3)
    )


def _in_common_type(left: Value, right: Value) -> tuple[Integer, Integer] | None:
    if not isinstance(left, Integer) or not isinstance(right, Integer):
        return None
    common = types.common(left.type, right.type)
    first, second = converted(left, common), converted(right, common)
    assert isinstance(first, Integer) and isinstance(second, Integer)
    return first, second


def _derived(operator: str, first: Integer, second: Integer) -> Integer | None:
    needs, (a, b) = first.needs | second.needs, (first.poly.constant, second.poly.constant)
    if operator in ("min", "max"):
        poly = Poly.of(f"{operator}({first.poly}, {second.poly})")
    elif a is not None and b is not None and a >= 0 and b > 0:
        poly = Poly.of(a // b if operator == "/" else a % b)
    else:
        # The languages round a negative quotient differently.
        needs |= at_least_zero(first.poly, second.poly - ONE)
        poly = Poly.of(f"({first.poly} {operator.replace('/', '//')} {divisor(second.poly)})")
    return (
        Integer(poly, first.type, needs, is_exact=True) if len(str(poly)) < _LONGEST_ATOM else None
    )


def divisor(poly: Poly) -> str:
    """It is evaluated before the needs that rule a zero out."""
    is_positive = poly.terms and is_never_negative(poly) and "$" not in str(poly)
    return str(poly) if is_positive and poly.constant else f"max({poly}, 1)"


def _with_global_ids(poly: Poly) -> Poly:
    """CUDA's `blockIdx.x * blockDim.x + threadIdx.x` as one atom."""
    for axis in range(3):
        group, local = f"$group{axis}", f"$local{axis}"
        first = id_atom("group", axis) * count_of("local", axis)
        if {group, local} <= poly.atoms:
            joined = poly.substituted(local, id_atom("global", axis) - first)
            poly = poly if group in joined.atoms else joined
    return poly
