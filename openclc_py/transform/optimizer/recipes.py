"""What a cost model proposes: a rewrite with its sizes, and the launches that should get it."""

from typing import NamedTuple

from openclc_py.transform.optimizer.regroup import Layout
from openclc_py.transform.optimizer.tiles import Tiling


class Counting(NamedTuple):
    block: int
    groups: str


class Recipe(NamedTuple):
    shape: Layout | Tiling | Counting
    wanted: tuple[str, ...] | None
    """Launch expressions that must all hold. With `None`, only `openclc tune` tries it."""


def when(is_wanted: object, *guards: str | None) -> tuple[str, ...] | None:
    return tuple(filter(None, guards)) if is_wanted else None
