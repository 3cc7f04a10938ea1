"""Which rewrites a CPU gains from, and on which launches. Earlier recipes win."""

from collections.abc import Iterator

from openclc_py.transform.optimizer.gpu_model import Stageable
from openclc_py.transform.optimizer.recipes import Counting, Recipe, when
from openclc_py.transform.optimizer.regroup import Layout
from openclc_py.transform.optimizer.traits import Traits

# Given no block, a driver picks one that divides the grid, which for a prime size is 1.
BLOCK_IS_POOR = "has_block == 0 and size_x % 16 > 0 and size_x * size_y * size_z >= 4096"


def spreading_pays(before: Traits, after: Traits) -> tuple[str, ...] | None:
    return when(True, f"{after.items} >= 8 * {before.items}")


def recipes(traits: Traits, stageable: Stageable, *, is_reshaped: bool) -> Iterator[Recipe]:
    order = traits.order
    if traits.facts.whole.counts:
        yield Recipe(Counting(1, "units * 4"), when(True, f"{traits.items} >= 65536"))
    if len(order) == 1:
        for side, lanes, is_spaced in (
            (1024, 1, False), (64, 1, False), (16, 4, True), (64, 4, True), (16, 8, True),
            (1, 4, False), (1, 8, False), (8, 16, False), (1, 32, False),
        ):  # fmt: skip
            yield Recipe(Layout(order, (side,), (lanes,), is_spaced), None)
    elif order:
        last = (1,) * (len(order) - 2)
        for block, across, down, is_spaced in (
            ((256, 4), 1, 1, False), ((32, 16), 1, 1, False), ((128, 2), 1, 4, False),
            ((16, 8), 1, 8, False), ((64, 2), 1, 8, False), ((16, 8), 2, 8, True),
            ((16, 4), 4, 4, True), ((16, 4), 1, 16, False), ((2, 8), 16, 4, False),
            ((4, 8), 4, 4, False),
        ):  # fmt: skip
            yield Recipe(Layout(order, (*block, *last), (across, *last, down), is_spaced), None)
