"""The bytes of its arguments that a launch is sure to touch, as the kernel table has them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from openclc_py.parser.nodes import Node, parameters_of
from openclc_py.parser.typer import Typer
from openclc_py.parser.types import BUILT_IN, Number, Type
from openclc_py.runtime.table import Demand, Param, Struct
from openclc_py.transform.faults.sites import place_of
from openclc_py.transform.faults.sure_paths import Walker
from openclc_py.transform.faults.sure_values import Arguments, SureAccess
from openclc_py.transform.faults.symbolic import Address, Integer, Members, Value, is_never_negative
from openclc_py.transform.faults.witness import furthest, is_range_of_type
from openclc_py.transform.optimizer.facts import WORDS
from openclc_py.transform.optimizer.polynomials import Poly

_MOST_PER_END = 2
"""Every launch tests each of them."""
_LONGEST_CONDITION = 6000


def demands_of(
    kernel: Node, params: tuple[Param, ...], typer: Typer, structs: Mapping[str, Struct]
) -> tuple[Demand, ...]:
    walker = Walker(typer, Arguments.of(kernel, params, typer), structs)
    declared = (typer.symbols[each].typed.type for each in parameters_of(kernel))
    described = zip(range(len(params)), params, declared, strict=False)
    walker.enter(kernel, [_value(*each, structs) for each in described])
    by_param: dict[int, list[SureAccess]] = defaultdict(list)
    for access in walker.found:
        by_param[access.address.position].append(access)
    return tuple(
        dict.fromkeys(
            demand
            for is_upper in (True, False)
            for _, accesses in sorted(by_param.items())
            for demand in _demands(accesses, is_upper=is_upper)
        )
    )


def _value(position: int, param: Param, declared: Type, structs: Mapping[str, Struct]) -> Value:
    if param.kind == "value" and param.type in structs:
        return Members(position, 0, structs[param.type])
    if param.kind in ("global", "constant") and not param.is_implied:
        return Address(position)
    if isinstance(declared, Number) and declared in WORDS and BUILT_IN.get(param.type) == declared:
        return Integer(Poly.of(f"argument({position})"), declared, is_exact=True)
    return None


def _demands(accesses: list[SureAccess], *, is_upper: bool) -> Iterator[Demand]:
    count = 0
    for access in _outermost(accesses, is_upper=is_upper):
        witness = furthest(access, is_upper=is_upper)
        if not witness or (not is_upper and is_never_negative(witness.byte)):
            continue
        condition = " and ".join(f"0 <= {need}" for need in witness.needs) or "1"
        if len(condition) <= _LONGEST_CONDITION:
            position = access.address.position
            yield Demand(position, str(witness.byte), condition, *place_of(access.node))
            if (count := count + 1) == _MOST_PER_END:
                return


def _outermost(accesses: list[SureAccess], *, is_upper: bool) -> list[SureAccess]:
    """Of `x[i]`, `x[i + 1]` and `x[i + n]`, those that no other seems to pass."""

    def passes(first: SureAccess, second: SureAccess) -> bool:
        gap = first.address.offset - second.address.offset
        gap = gap + Poly.of(first.size - second.size) if is_upper else -gap
        is_as_sure = _tests(first) <= _tests(second)
        return is_as_sure and "$" not in str(gap) and all(factor > 0 for _, factor in gap.terms)

    kept: list[SureAccess] = []
    for access in accesses[:64]:
        if not any(passes(other, access) for other in kept):
            kept = [*(other for other in kept if not passes(access, other)), access]
    return sorted(kept, key=lambda each: len(_tests(each)))


def _tests(access: SureAccess) -> set[Poly]:
    return {need for need in access.address.needs if not is_range_of_type(need)}
