"""Refuses a launch that is sure to go past one of its arrays."""

import math
from collections.abc import Callable
from typing import Any

from openclc_py.errors import LaunchError
from openclc_py.runtime.backends.interface import defined
from openclc_py.runtime.faults import beyond
from openclc_py.runtime.shapes import Config
from openclc_py.runtime.steps import Step, evaluate, with_members
from openclc_py.runtime.table import FACTS, VALUE_QUERY, Kernel

_LEAST = """
def least(step, key, {arguments}):
    {facts}, = step.facts
    {bytes}
    if len(known := step.least_bytes) >= 1024:
        known.clear()
    sizes = known[key] = ({sizes},)
    return sizes
"""


def least_sizes(kernel: Kernel) -> Callable[..., Any] | None:
    """Gives a function for the bytes with which each array surely passes, written out for speed.

    No size makes up for a byte before an array's start, so there it tests the condition at once.
    """
    if not kernel.demands:
        return None
    names = {each.byte: f"b{index}" for index, each in enumerate(kernel.demands)}
    ends: dict[int, list[str]] = {each.position: [] for each in sorted(kernel.demands)}
    inputs = kernel.demand_inputs
    given = ", ".join(f"{position}: a{position}" for position in inputs)
    for index, (position, byte, *_) in enumerate(kernel.demands):
        below = f"below(step, {index}, {{{given}}})"
        ends[position].append(f"({names[byte]} + 1 if {names[byte]} >= 0 else {below})")
    assignments = "; ".join(f"{name} = {byte}" for byte, name in names.items())
    source = _LEAST.format(
        arguments=", ".join(f"a{position}" for position in inputs),
        facts=", ".join(FACTS),
        bytes=VALUE_QUERY.sub(r"a\1", with_members(assignments, "a{}")),
        sizes=", ".join(f"max({', '.join(e)})" if len(e) > 1 else e[0] for e in ends.values()),
    )

    def size_below(step: Step, index: int, given: dict[int, Any]) -> float:
        return math.inf if evaluate(kernel.demands[index].condition, step, given) else 0

    return defined(source, "least", {"below": size_below})


def refuse(kernel: Kernel, config: Config, step: Step, given: dict[int, Any]) -> None:
    """Unless no condition holds. They take ids to start at zero."""
    for demand in () if config.offset else kernel.demands:
        byte, size = evaluate(demand.byte, step, given), given[demand.position]._bytes
        if not 0 <= byte < size and evaluate(demand.condition, step, given):
            param, place = kernel.params[demand.position], f"{demand.file}:{demand.line}"
            access = beyond(param.name, byte // (param.size or 1), size // (param.size or 1))
            raise LaunchError(f"kernel {kernel.name}: {place} would access {access}")
