"""What stands between `<<<` and `>>>`, checked and in one form."""

import operator
from typing import TYPE_CHECKING, Any

from openclc_py.errors import LaunchError
from openclc_py.runtime.streams import Stream
from openclc_py.runtime.table import Kernel

if TYPE_CHECKING:
    from openclc_py.runtime.devices import Device

Extent = tuple[int, int, int]


class Config:
    __slots__ = ("block", "dimensions", "local_bytes", "offset", "plans", "size", "stream")

    def __init__(
        self,
        kernel: Kernel,
        grid: Any,
        block: Any = None,
        local_bytes: Any = 0,
        stream: Any = None,
        offset: Any = None,
    ) -> None:
        """Without a `block`, `grid` counts work-items."""
        counts = extent_of(kernel, "grid", grid)
        self.dimensions = len(counts)
        self.block: Extent | None = None
        self.offset: tuple[int, ...] | None = None
        if block is None:
            self.size = _padded(counts, 1)
        else:
            sizes = extent_of(kernel, "block", block)
            self.dimensions = max(len(counts), len(sizes))
            (gx, gy, gz), (bx, by, bz) = _padded(counts, 1), _padded(sizes, 1)
            # As in C, a dimension that is zero in both is unused.
            gy, by = (gy, by) if gy or by else (1, 1)
            gz, bz = (gz, bz) if gz or bz else (1, 1)
            self.size, self.block = (gx * bx, gy * by, gz * bz), (bx, by, bz)
        if offset is not None and any(starts := extent_of(kernel, "offset", offset)):
            self.dimensions = max(self.dimensions, len(starts))
            self.offset = _padded(starts, 0)[: self.dimensions]
        (self.local_bytes,) = (
            extent_of(kernel, "local memory", (local_bytes,)) if local_bytes else (0,)
        )
        if stream and not isinstance(stream, Stream):
            raise TypeError(
                f"kernel {kernel.name}: expected an oc.Stream, not {type(stream).__name__}"
            )
        self.stream: Stream | None = stream or None
        self.plans: dict[Device, Any] = {}

    def check(self, kernel: Kernel, device: "Device") -> None:
        if problem := self._problem(kernel, device):
            raise LaunchError(f"kernel {kernel.name}: {problem}")

    def _problem(self, kernel: Kernel, device: "Device") -> str:
        block, (x, y, z) = self.block, self.size
        if x * y * z >= 1 << 63 or max(self.offset or (0,)) >= 1 << 63:
            return "the grid has more than 2^63 work-items"
        if kernel.needs_double and not device.has_double:
            return f"it uses double, which {device.name} does not support"
        if kernel.needs_nvidia and not device.is_nvidia:
            limit = f"which only NVIDIA's GPUs run, and this is {device.name}"
            return f"it has inline PTX ({kernel.needs_nvidia}), {limit}"
        if block is None:
            needed = "it needs an explicit block, as in kernel[grid, block], because it "
            return kernel.needs_block and needed + kernel.needs_block
        if kernel.required_block and block != kernel.required_block:
            required = spelled(kernel.required_block)
            return f"the block is {spelled(block)}, and the kernel requires {required}"
        if block[0] * block[1] * block[2] > device.max_block:
            limit = f"the limit on {device.name} is {device.max_block} work-items"
            return f"a block of {spelled(block)} is too large: {limit}"
        if 0 < kernel.max_block < block[0] * block[1] * block[2]:
            limit = f"the kernel's limit is {kernel.max_block} work-items"
            return f"a block of {spelled(block)} is too large: {limit}"
        for axis, size, most in zip("xyz", block, device.max_block_sizes, strict=False):
            if size > most:
                limit = f"the limit on {device.name} is {most}"
                return f"a block of {size} along {axis} is too large: {limit}"
        return ""


def extent_of(kernel: Kernel, role: str, given: Any) -> tuple[int, ...]:
    if type(given) is int and given >= 0:
        return (given,)
    try:
        sizes = tuple(map(operator.index, given if hasattr(given, "__len__") else (given,)))
    except TypeError:
        raise TypeError(
            f"kernel {kernel.name}: the {role} must be integers, not {given!r}"
        ) from None
    if not 1 <= len(sizes) <= 3:
        raise LaunchError(
            f"kernel {kernel.name}: the {role} has 1 to 3 dimensions, not {len(sizes)}"
        )
    if min(sizes) < 0:
        raise LaunchError(f"kernel {kernel.name}: the size of the {role} is negative ({given!r})")
    return sizes


def spelled(extent: tuple[int, ...]) -> str:
    return " x ".join(map(str, extent))


def _padded(sizes: tuple[int, ...], filler: int) -> Extent:
    x, y, z, *_ = *sizes, filler, filler
    return x, y, z
