"""A launch as the driver gets it."""

from collections.abc import Callable
from struct import Struct
from typing import NamedTuple


class Geometry(NamedTuple):
    size: tuple[int, ...]
    block: tuple[int, ...] | None
    offset: tuple[int, ...] | None


class _WordPackers(dict[int, Callable[..., bytes]]):
    def __missing__(self, count: int) -> Callable[..., bytes]:
        return self.setdefault(count, Struct(f"={count}Q").pack)


pack_words = _WordPackers()
"""By their count, the function that packs 64-bit words."""
