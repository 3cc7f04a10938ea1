"""What a back end tells of a device, and of a kernel on it."""

from dataclasses import dataclass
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
