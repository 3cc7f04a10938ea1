"""Refuses a launch that is sure to go past one of its arrays."""

import math
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

from openclc_py.errors import LaunchError
from openclc_py.runtime.faults import beyond
from openclc_py.runtime.shapes import Config
from openclc_py.runtime.steps import Step
from openclc_py.runtime.table import FACTS, VALUE_QUERY, Kernel

_MOST_REMEMBERED = 256
Given = dict[int, Any]
"""The arguments, by their positions."""


class Demands:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        positions = sorted({demand.position for demand in kernel.demands})
        self.count = len(positions)
        self.places = [positions.index(demand.position) for demand in kernel.demands]

    @cached_property
    def _bytes(self) -> Callable[..., tuple[int, ...]]:
        return _function("".join(f"{demand.byte}, " for demand in self.kernel.demands))

    def find_least(self, step: Step, key: object, given: Given) -> list[float]:
        """The bytes with which each array surely passes. A smaller one may pass too."""
        least: list[float] = [0] * self.count
        for index, byte in enumerate(self._bytes(given, *step.facts)):
            if byte >= least[self.places[index]]:
                least[self.places[index]] = byte + 1
            elif byte < 0 and _function(self.kernel.demands[index].condition)(given, *step.facts):
                least[self.places[index]] = math.inf
        if len(step.least_bytes) >= _MOST_REMEMBERED:
            step.least_bytes = {}
        step.least_bytes[key] = least
        return least

    def refuse(self, config: Config, step: Step, given: Given) -> None:
        """Unless no condition holds. They take ids to start at zero."""
        kernel = self.kernel
        for demand, byte in zip(kernel.demands, self._bytes(given, *step.facts), strict=True):
            size, param = given[demand.position]._bytes, kernel.params[demand.position]
            if not (0 <= byte < size or config.offset) and _function(demand.condition)(
                given, *step.facts
            ):
                access = beyond(param.name, byte // (param.size or 1), size // (param.size or 1))
                place = f"{demand.file}:{demand.line}"
                raise LaunchError(f"kernel {kernel.name}: {place} would access {access}")


@lru_cache(4096)
def _function(expression: str) -> Callable[..., Any]:
    body = VALUE_QUERY.sub(r"int(given[\1])", expression)
    function: Callable[..., Any] = eval(f"lambda given, {', '.join(FACTS)}: ({body})")
    return function
