"""Which rewrites a GPU gains from, and on which launches. Earlier recipes win."""

from collections.abc import Callable, Iterator
from itertools import combinations

from openclc_py.transform.optimizer.recipes import Counting, Recipe, when
from openclc_py.transform.optimizer.regroup import Layout
from openclc_py.transform.optimizer.staged_loops import StagedLoops
from openclc_py.transform.optimizer.tiles import Tiling
from openclc_py.transform.optimizer.traits import Traits

Stageable = Callable[[tuple[int, ...]], StagedLoops | None]
_BLOCK = "block_x * block_y * block_z"
_ITEMS = "size_x * size_y * size_z"

# A compute unit runs at most 32 blocks, so blocks of 32 leave half of it idle, and a GPU starts
# only so many blocks a second. Fewer, larger blocks must still reach every unit.
BLOCK_IS_POOR = f"{_ITEMS} >= units * (256 if {_BLOCK} < 32 else 1024) or has_block == 0"


def spreading_pays(before: Traits, after: Traits) -> tuple[str, ...] | None:
    """When the user's grid leaves the device idle, or each work-item walks a row."""
    is_small = None if before.walks_rows(before.loops[0]) else f"{before.items} < units * 1024"
    return when(True, is_small, f"{after.items} >= 8 * {before.items}")


def recipes(traits: Traits, stageable: Stageable, *, is_reshaped: bool) -> Iterator[Recipe]:
    """`is_reshaped` says that the user's own launch does not fit the work-item's axes."""
    if traits.facts.whole.counts:
        is_many = None if traits.loops else f"{traits.items} >= units * 1024"
        yield Recipe(Counting(256, "units * 4"), when(True, is_many))
        yield Recipe(Counting(256, "units * 8"), None)
        yield Recipe(Counting(1024, "units * 2"), None)
    if traits.loops and traits.order:
        tiled = next(filter(None, map(stageable, combinations(traits.store_order, 2))), None)
        if tiled:
            yield from _tiles(traits, tiled)
        elif rows := stageable(traits.order[:1]):
            yield from _rows(traits, rows)
    yield from _layouts(traits, is_reshaped)


def _is_long(traits: Traits, staged: StagedLoops, trips: int) -> str | None:
    counts = [*map(traits.trips, staged.terms)]
    return None if None in counts else " or ".join(dict.fromkeys(f"{n} >= {trips}" for n in counts))


def _tiles(traits: Traits, staged: StagedLoops) -> Iterator[Recipe]:
    is_long = _is_long(traits, staged, 16)
    is_light = traits.facts.whole.cost <= 60
    for owners, lanes, chunk, unrolled, fewest, is_wanted in (
        ((16, 16), (8, 8), 8, 8, "units * 32768", is_light and traits.widest <= 4),
        ((16, 16), (8, 8), 16, 4, "", False),
        ((16, 8), (8, 8), 8, 8, "", False),
        ((8, 16), (8, 4), 16, 8, "", False),
        ((16, 16), (8, 4), 16, 8, "", False),
        ((16, 16), (4, 4), 16, 16, "units * 4096", traits.facts.whole.cost <= 200),
        ((16, 8), (4, 4), 16, 16, "", False),
        ((8, 8), (4, 4), 16, 16, "", False),
        ((16, 16), (2, 2), 32, 16, "1024", True),
        ((16, 16), (1, 1), 64, 16, "", False),
    ):
        tiling = Tiling(staged.axes, owners, lanes, chunk, unrolled)
        sides = (f"{traits.item.extents[a]} >= {tiling.width(a) // 2}" for a in staged.axes)
        yield Recipe(tiling, when(is_wanted, f"{traits.items} >= {fewest}", *sides, is_long))


def _rows(traits: Traits, staged: StagedLoops) -> Iterator[Recipe]:
    walks_rows = any(map(traits.walks_rows, staged.terms))
    few = f"{traits.items} <= units * 128", _is_long(traits, staged, 128)
    many = f"{traits.item.extents[staged.axes[0]]} >= 64", _is_long(traits, staged, 32)
    for owners, helpers, chunk, wanted in (
        (4, 128, 512, None),
        (8, 128, 256, None),
        (8, 256, 512, None),
        (16, 128, 256, None),
        (16, 256, 256, when(True, *few)),
        (32, 256, 128, None),
        (32, 128, 64, None),
        (64, 256, 64, None),
        (64, 0, 32, None),
        (128, 0, 32, when(walks_rows, *many)),
        (128, 0, 16, None),
    ):
        yield Recipe(Tiling(staged.axes, (owners,), (1,), chunk, 16, helpers), wanted)


def _layouts(traits: Traits, is_reshaped: bool) -> Iterator[Recipe]:
    order, extents = traits.order, traits.item.extents
    if not order:
        return
    is_swapped = order[0] != traits.item.axes[0]
    fills = f"{traits.items} >= units * 4096"
    is_light = bool(traits.facts.whole.accesses) and traits.facts.whole.cost <= 100
    coarsens = is_light and not traits.loops
    if len(order) == 1:
        yield Recipe(Layout(order, (256,), (4,), True), when(coarsens, fills))
        for block, lanes, is_spaced in ((256, 2, True), (128, 8, True), (128, 4, False)):
            yield Recipe(Layout(order, (block,), (lanes,), is_spaced), None)
        yield Recipe(Layout(order, (256,), (1,)), when(is_reshaped))
        is_sparse = f"{traits.items} < units * block_x and block_x > 32"
        yield Recipe(Layout(order, (32,), (1,)), when(traits.loops, is_sparse))
        yield Recipe(Layout(order, (128,), (1,)), None)
        return
    last = (1,) * (len(order) - 2)
    is_wide = f"{extents[order[0]]} >= 32", f"{extents[order[-1]]} >= 16"
    yield Recipe(Layout(order, (32, 8, *last), (1, *last, 4)), when(coarsens, fills, *is_wide))
    for block, across, down, is_spaced in (
        ((32, 4), 1, 8, False), ((64, 4), 1, 2, False), ((128, 2), 1, 4, False),
        ((64, 2), 1, 4, False), ((8, 32), 1, 4, False), ((32, 8), 4, 1, True),
        ((32, 4), 2, 4, True), ((32, 4), 4, 2, False), ((32, 4), 4, 4, False),
    ):  # fmt: skip
        yield Recipe(Layout(order, (*block, *last), (across, *last, down), is_spaced), None)
    single = (1,) * len(order)
    yield Recipe(Layout(order, (32, 8, *last), single), when(is_swapped or is_reshaped, is_wide[0]))
    yield Recipe(Layout(order, (128, 2, *last), single), None)
    yield Recipe(Layout(order, (32, 2, *last), single), None)
