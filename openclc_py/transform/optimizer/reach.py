"""The bytes that a launch can touch through each pointer, to tell parts of a buffer apart."""

from contextlib import suppress
from functools import reduce

from openclc_py.runtime.table import Param
from openclc_py.transform.optimizer.item import Item
from openclc_py.transform.optimizer.notes import Obstacle
from openclc_py.transform.optimizer.polynomials import ONE, Poly
from openclc_py.transform.optimizer.ranges import Ranges
from openclc_py.transform.pointers import ANYWHERE

_MOST_INDICES = 12


def with_reach(params: tuple[Param, ...], item: Item, wanted: set[int]) -> tuple[Param, ...]:
    """`wanted` has the positions that some guard asks about."""
    described = list(params)
    for name, position in item.facts.positions.items():
        if position in wanted and params[position].size:
            with suppress(Obstacle):
                reach = _reach(item, name, params[position].size)
                described[position] = params[position]._replace(reach=reach)
    return tuple(described)


def _reach(item: Item, name: str, element_bytes: int) -> tuple[str, ...]:
    guarded = set(item.facts.effects(*item.core).accesses)
    inside, anywhere = Ranges(item), Ranges(item, is_guarded=False)
    lows, highs = [], []
    for access in item.facts.whole.accesses:
        if not any(origin is ANYWHERE or origin.name == name for origin in access.origins):
            continue
        place, ranges = item.places.of(access), inside if access in guarded else anywhere
        if place.base != name or not place.is_flat:
            raise Obstacle("the index is not known")
        for offset in place.offsets:
            ranges.require_exact(offset)
        low, high = ranges.bounds(place.index)
        lows.append(low)
        highs.append(high + ONE)
    conditions = [*item.conditions, *inside.conditions, *anywhere.conditions]
    first, end = _extreme("min", lows), _extreme("max", highs)
    holds = " and ".join(dict.fromkeys(conditions)) or "1"
    return holds, f"{first} * {element_bytes}", f"{end} * {element_bytes}"


def _extreme(function: str, polys: list[Poly]) -> str:
    kept: list[Poly] = []
    for poly in polys:
        rival = next((each for each in kept if (each - poly).constant is not None), None)
        if rival is None:
            kept.append(poly)
        elif (((poly - rival).constant or 0) > 0) == (function == "max"):
            kept[kept.index(rival)] = poly
    if not 0 < len(kept) <= _MOST_INDICES:
        raise Obstacle("it has no index, or too many")
    return reduce(lambda first, second: f"{function}({first}, {second})", map(str, kept))
