"""What a back end tells of a device, and of a kernel on it."""

from collections.abc import Callable
from dataclasses import dataclass
from struct import Struct
from typing import NamedTuple


@dataclass(eq=False, repr=False)
class Properties:
    """Sizes are in bytes, and blocks in work-items."""

    name: str
    kind: str
    """`gpu`, `cpu` or `accelerator`."""
    backend: str
    platform: str
    version: str
    driver: str
    compute_units: int
    memory: int
    has_own_memory: bool
    max_allocation: int
    local_memory: int
    constant_memory: int
    max_block: int
    max_block_sizes: tuple[int, ...]
    has_double: bool
    has_images: bool
    is_nvidia: bool
    """Whether it runs PTX, on either back end."""
    spirv_versions: tuple[str, ...]

    @property
    def is_pocl(self) -> bool:
        return self.kind == "cpu" and self.platform == "Portable Computing Language"


class KernelLimits(NamedTuple):
    max_block: int
    block_multiple: int
    """Blocks of a multiple of this size waste no lanes."""
    local_bytes: int
    """Of the `local` variables that it declares."""
    private_bytes: int


class _WordPackers(dict[int, Callable[..., bytes]]):
    def __missing__(self, count: int) -> Callable[..., bytes]:
        return self.setdefault(count, Struct(f"={count}Q").pack)


pack_words = _WordPackers()
"""By their count, the function that packs 64-bit words."""


class Geometry(NamedTuple):
    """A launch as the driver gets it."""

    size: tuple[int, ...]
    block: tuple[int, ...] | None
    offset: tuple[int, ...] | None
