"""What one shape of launch makes of each variant, on one device."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from openclc_py.runtime.backends.interface import Enqueue
from openclc_py.runtime.devices import Device
from openclc_py.runtime.geometry import Geometry
from openclc_py.runtime.shapes import Config
from openclc_py.runtime.table import FACTS, MEMBER_QUERY, VALUE_QUERY, Kernel

Facts = tuple[int, ...]
Option = tuple[tuple[int, ...], tuple[int, ...], tuple[int, ...]]
"""A variant's own size and block, if it has them, and its hidden values."""
_MOST_SHAPES = 256


def facts_of(config: Config, device: Device) -> Facts:
    traits = device.kind == "gpu", device.is_nvidia, device.is_pocl, device.compute_units
    return (
        *config.size,
        *(config.block or (1, 1, 1)),
        config.block is not None,
        *traits,
        bool(config.offset),
    )


class Step:
    __slots__ = (
        "device",
        "enqueue",
        "facts",
        "geometry",
        "hidden",
        "index",
        "kernel",
        "least_bytes",
    )

    def __init__(
        self, index: int, device: Device, config: Config, facts: Facts, option: Option
    ) -> None:
        own_size, own_block, self.hidden = option
        size, block = own_size or config.size[: config.dimensions], own_block or config.block
        if own_block:
            size = tuple([-(-a // b) * b for a, b in zip(size, own_block, strict=False)])
        self.geometry = Geometry(size, block and block[: len(size)], config.offset)
        self.index = index
        self.device = device
        self.facts = facts
        self.kernel: Any = None
        self.enqueue: Enqueue | None = None
        self.least_bytes: dict[object, tuple[float, ...]] = {}

    @property
    def fits_device(self) -> bool:
        """NVIDIA's drivers have 31 bits for each of these, and OpenCL's would drop the rest."""
        size, block, offset = self.geometry
        counts = size[0] // (block or (1,))[0], *size[1:], *(offset or ())
        return not (self.device.is_nvidia and max(counts) >> 31)


class LateStep:
    """For a variant whose launch also depends on integer arguments."""

    def __init__(
        self,
        index: int,
        device: Device,
        config: Config,
        facts: Facts,
        option: Callable[..., Option],
    ) -> None:
        self.facts = facts
        self._make = partial(Step, index, device, config, facts)
        self._option = option
        self._steps: dict[object, Step] = {}

    def shaped_by(self, values: tuple[tuple[int, int], ...]) -> Step:
        """`values` has the position and the value of each."""
        if not (step := self._steps.get(values)):
            if len(self._steps) >= _MOST_SHAPES:
                self._steps = {}
            step = self._steps[values] = self._make(self._option(dict(values).get))
        return step


Plan = list[Step | LateStep | None]


def are_parts_apart(
    kernel: Kernel, config: Config, step: Step, first: int, second: int, given: dict[int, Any]
) -> bool:
    """Whether the launch keeps to separate parts of two arrays that overlap."""

    def ends(position: int) -> tuple[int, int]:
        array, reach = given[position], kernel.params[position].reach
        if config.offset or not reach or not evaluate(reach[0], step, given):
            return array._start, array._end
        start, end = (array._start + evaluate(each, step, given) for each in reach[1:])
        return max(start, array._start), min(end, array._end)

    (first_start, first_end), (second_start, second_end) = ends(first), ends(second)
    return first_end <= second_start or second_end <= first_start


def evaluate(expression: str, step: Step, given: dict[int, Any]) -> int:
    """`given` has the arguments by their positions, and a struct as its bytes."""
    return _compiled(expression)(given, *step.facts)


def with_members(expression: str, argument: str) -> str:
    """In plain Python. `argument` spells a struct's bytes, with `{}` for its position."""

    def read(query: re.Match[str]) -> str:
        start, size, is_signed = int(query[3]), 4 if "int" in query[1] else 8, "u" not in query[1]
        member = f"{argument.format(query[2])}[{start}:{start + size}]"
        return f"int.from_bytes({member}, 'little', signed={is_signed})"

    return MEMBER_QUERY.sub(read, expression)


@lru_cache(4096)
def _compiled(expression: str) -> Callable[..., int]:
    body = VALUE_QUERY.sub(r"int(given[\1])", with_members(expression, "given[{}]"))
    function: Callable[..., int] = eval(f"lambda given, {', '.join(FACTS)}: {body}")
    return function
