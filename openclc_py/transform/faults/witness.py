"""Picks the work-item and the trips at which an access goes furthest.

    if (i < n) x[i] = 0;        $global0 = min(size_x - 1, argument(1) - 1)

The pick is only a guess. What keeps a correct launch from being refused is that all the access's
needs are then tested at that pick.
"""

import re
from typing import NamedTuple

from openclc_py.transform.faults.sure_values import SureAccess
from openclc_py.transform.faults.symbolic import count_of, divisor, id_atom, is_never_negative
from openclc_py.transform.optimizer.polynomials import ONE, ZERO, Poly

_VARIABLE = re.compile(r"\$[a-z]+\d+")
_LONGEST_PICK = 400


class Witness(NamedTuple):
    byte: Poly
    """From the parameter's start."""
    needs: list[Poly]


def furthest(access: SureAccess, *, is_upper: bool) -> Witness | None:
    byte = access.address.offset + Poly.of((access.size - 1) * is_upper)
    polys = [byte, *sorted(access.address.needs, key=str)]
    for axis in range(3):
        polys = _with_ranges(polys, axis)
    names = sorted({*_VARIABLE.findall("".join(map(str, polys)))})
    polys += map(Poly.of, names)
    # The longest strides go first, and the others fill in what they leave.
    for name in sorted(names, key=lambda each: (not _strides_over_grid(each, polys), each)):
        pick = _limit(name, polys[1:], is_last=_goes_last(name, polys, is_upper=is_upper))
        if len(str(pick)) > _LONGEST_PICK:
            return None
        polys = [_substituted(each, name, pick) for each in polys]
    needs = [each for each in dict.fromkeys(polys[1:]) if not _is_met(each)]
    is_possible = all(each.constant is None for each in needs)
    return Witness(polys[0], needs) if is_possible and polys[0].is_modest else None


def is_range_of_type(need: Poly) -> bool:
    """Whether it only says that nothing wraps."""
    return any(not atoms and abs(factor) >= 1 << 30 for atoms, factor in need.terms)


def _is_met(need: Poly) -> bool:
    """An empty launch never gets this far."""
    is_count = any(
        need + ONE == count_of(k, a) for k in ("global", "local", "group") for a in range(3)
    )
    is_plain = all(" " not in atom for atom in need.atoms)
    return is_count or (is_plain and is_never_negative(need))


def _with_ranges(polys: list[Poly], axis: int) -> list[Poly]:
    text = "".join(map(str, polys))
    kinds = [kind for kind in ("global", "group", "local") if f"${kind}{axis}" in text]
    if kinds[:1] == ["global"] and kinds[1:]:
        whole = id_atom("group", axis) * count_of("local", axis) + id_atom("local", axis)
        polys = [_substituted(each, f"$global{axis}", whole) for each in polys]
        kinds = ["group", "local"]
    return [*polys, *(count_of(kind, axis) - ONE - id_atom(kind, axis) for kind in kinds)]


def _strides_over_grid(name: str, polys: list[Poly]) -> bool:
    slopes = "".join(str(each.coefficient(name)) for each in polys)
    return "trip" in name and ("size_" in slopes or "block_" in slopes)


def _goes_last(name: str, polys: list[Poly], *, is_upper: bool) -> bool:
    byte, *needs = polys
    if name in str(byte):
        slope = byte.coefficient(name)
        return is_upper != bool(slope.terms and all(factor < 0 for _, factor in slope.terms))
    # It may let a variable of the index go further, as in `k < i`.
    wanted = {*_VARIABLE.findall(str(byte))}
    return is_upper and any(
        n.atoms & wanted and (n.coefficient(name).constant or 0) > 0 for n in needs
    )


def _limit(name: str, needs: list[Poly], *, is_last: bool) -> Poly:
    """The last or the first value that the needs allow, while every other variable is 0."""
    limits: list[Poly] = []
    for need in needs:
        for other in need.atoms - {name}:
            need = need.substituted(other, ZERO) if _VARIABLE.fullmatch(other) else need
        slope, rest = need.coefficient(name), need.substituted(name, ZERO)
        if {factor < 0 for _, factor in slope.terms} != {is_last} or is_range_of_type(rest):
            continue
        if "$" not in f"{slope}{rest}":
            limit = _quotient(rest, -slope) if is_last else _quotient(slope - ONE - rest, slope)
            limits = _tightest([*limits, limit], is_least=is_last)
    pick, *others = limits or [ZERO]
    for rival in others:
        pick = Poly.of(f"{'min' if is_last else 'max'}({pick}, {rival})")
    return pick


def _quotient(dividend: Poly, by: Poly) -> Poly:
    if by == ONE:
        return dividend
    if dividend.constant is not None and by.constant:
        return Poly.of(dividend.constant // by.constant)
    return Poly.of(f"({dividend} // {divisor(by)})")


def _tightest(limits: list[Poly], *, is_least: bool) -> list[Poly]:
    """Of two that are a constant apart, one will do."""
    *kept, new = limits
    for index, old in enumerate(kept):
        if (gap := (new - old).constant) is not None:
            kept[index] = new if (gap < 0) == is_least else old
            return kept
    return limits


def _substituted(poly: Poly, name: str, value: Poly) -> Poly:
    def atom_for(atom: str) -> Poly:
        return value if atom == name else Poly.of(atom.replace(name, str(value)))

    return poly.mapped(atom_for) if name in str(poly) else poly
