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
        is_many = f"{traits.items} >= units * {64 if traits.loops else 1024}"
        yield Recipe(
            Counting(1024, "units * 2"), when(traits.only_tallies and traits.has_few_bins, is_many)
        )
        yield Recipe(Counting(256, "units * 4"), None)
    tiled = None
    if traits.loops:
        if tiled := next(filter(None, map(stageable, combinations(traits.store_order, 2))), None):
            yield from _tiles(traits, tiled)
        elif rows := stageable(traits.order[:1] or (0,)):
            yield from _rows(traits, rows)
    if len(traits.order) == 1:
        yield from _lines(traits, is_reshaped)
    elif traits.order:
        yield from _planes(traits, is_reshaped, is_tiled=bool(tiled))


def _is_long(traits: Traits, staged: StagedLoops, trips: int) -> str | None:
    """Nothing, if the launch does not tell."""
    tests = [traits.has_trips(loop, trips) for loop in staged.terms]
    return " or ".join(dict.fromkeys(tests)) if all(tests) else None


def _tiles(traits: Traits, staged: StagedLoops) -> Iterator[Recipe]:
    """A larger tile loads less for each product, and needs a larger grid to fill the device."""
    is_long, cost = _is_long(traits, staged, 16), traits.facts.whole.cost
    for owners, lanes, chunk, unrolled, fewest, is_wanted in (
        ((16, 16), (8, 8), 8, 8, "units * 24576", cost <= 60 and traits.widest <= 4),
        ((8, 16), (8, 4), 16, 8, "units * 6144", cost <= 100),
        ((16, 16), (4, 4), 16, 16, "", False),
        ((8, 8), (4, 4), 16, 16, "units * 1024", cost <= 200),
        ((16, 16), (2, 2), 32, 16, "256", True),
    ):
        tiling = Tiling(staged.axes, owners, lanes, chunk, unrolled)
        sides = (f"{traits.item.extents[a]} >= {tiling.width(a) // 2}" for a in staged.axes)
        yield Recipe(tiling, when(is_wanted, f"{traits.items} >= {fewest}", *sides, is_long))


def _rows(traits: Traits, staged: StagedLoops) -> Iterator[Recipe]:
    """The fewer the rows, the more helpers each needs to keep the device busy."""
    walks_rows = any(map(traits.walks_rows, staged.terms))
    is_costly = any(traits.facts.effects(loop).cost >= 24 for loop in staged.terms)
    items, is_long = traits.items, _is_long(traits, staged, 64)
    # Rows whose lengths are in memory, as in a sparse matrix, are as often too short or uneven.
    is_known = is_long or not staged.ragged
    gains = (
        is_known
        and not traits.facts.whole.counts
        and (is_costly or any(map(traits.streams, staged.terms)))
    )
    some = f"{items} <= units * {512 if is_costly or walks_rows else 256}"
    many = f"{traits.item.extents[staged.axes[0]]} >= 64", _is_long(traits, staged, 24)
    for owners, helpers, chunk, wanted in (
        (16, 256, 256, when(gains, f"{items} <= units * 48", is_long)),
        (32, 128, 64, when(gains and traits.order, some, is_long)),
        (32, 128, 32, None),
        (128, 0, 32, when(walks_rows and is_known, *many)),
    ):
        yield Recipe(Tiling(staged.axes, (owners,), (1,), chunk, 16, helpers), wanted)


def _coarsening(traits: Traits) -> tuple[str, ...] | None:
    """Several items keep more loads in flight, if enough work-items are left to fill the device."""
    whole, axis = traits.facts.whole, traits.order[-1]
    shares = traits.are_loops_uniform(axis) and not any(map(traits.walks_rows, traits.loops))
    # Most of a large stencil's instructions work out addresses, and its lanes share those.
    count = len(whole.accesses)
    is_stencil = whole.cost <= 16 * count and count * traits.widest <= 128 and not traits.loops
    is_light = count and (whole.cost <= 100 or is_stencil) and not whole.counts
    fewest = 6144 if traits.loops or traits.widest == 1 else 12288
    return when(is_light and shares, f"{traits.items} >= units * {fewest}")


def _lines(traits: Traits, is_reshaped: bool) -> Iterator[Recipe]:
    order, coarsening = traits.order, _coarsening(traits)
    wide = Layout(order, (128,), (max(2, 16 // traits.widest),), is_wide=True)
    yield Recipe(wide, coarsening if traits.is_elementwise or traits.slides else None)
    yield Recipe(Layout(order, (256,), (4,), is_spaced=True), coarsening)
    yield Recipe(Layout(order, (128,), (8,), is_spaced=True), None)
    yield Recipe(Layout(order, (256,), (1,)), when(is_reshaped))
    if traits.loops:
        yield from _looping_lines(traits)


def _looping_lines(traits: Traits) -> Iterator[Recipe]:
    order = traits.order
    rows = [loop for loop in traits.loops if traits.walks_rows(loop)]
    is_uniform = traits.are_loops_uniform(order[0])
    only_loads = not traits.facts.effects(*traits.loops).stores
    # A ragged row is often short, and what unrolling leaves over runs one trip at a time.
    best = 4 if rows and not is_uniform else 16 if only_loads and not rows else 0
    leaves_units_idle = f"{traits.items} * 2 < units * block_x and block_x > 32"
    for unrolled in (16, 4, 0):
        wanted = when(unrolled == best and traits.has_long_loop, leaves_units_idle)
        yield Recipe(Layout(order, (32,), (1,), unrolled=unrolled), wanted)
    is_many = f"{traits.items} >= units * 128"
    yield Recipe(Layout(order, (256,), (1,), unrolled=4), when(best == 4, is_many))
    wide = Layout(order, (128,), (1,), unrolled=8, is_wide=True)
    yield Recipe(wide, when(rows and is_uniform and not traits.facts.whole.counts, is_many))


def _planes(traits: Traits, is_reshaped: bool, *, is_tiled: bool) -> Iterator[Recipe]:
    order, extents = traits.order, traits.item.extents
    last, single = (1,) * (len(order) - 2), (1,) * len(order)
    is_wide, is_tall = f"{extents[order[0]]} >= 32", f"{extents[order[-1]]} >= 32"
    coarsening = None if is_tiled else _coarsening(traits)
    wide = Layout(order, (32, 4, *last), (4, *last, 2), is_wide=True)
    is_large = f"{traits.items} >= units * 24576", is_wide, is_tall
    slides = traits.slides and not traits.has_long_loop
    yield Recipe(wide, coarsening and when(slides, *is_large))
    # What is scattered along the first axis is contiguous along the second.
    best = ((32, 4), 8) if traits.widest == 1 else ((32, 8), 4)
    best = ((8, 32), 4) if traits.is_scattered else best
    for block, down in (((32, 8), 4), ((32, 4), 8), ((8, 32), 4), ((64, 4), 2)):
        wanted = coarsening and when((block, down) == best, *coarsening, is_wide, is_tall)
        yield Recipe(Layout(order, (*block, *last), (1, *last, down)), wanted)
    yield Recipe(Layout(order, (32, 4, *last), (2, *last, 4), is_spaced=True), None)
    is_swapped = order[0] != traits.item.axes[0]
    yield Recipe(Layout(order, (32, 8, *last), single), when(is_swapped or is_reshaped, is_wide))
    is_sparse = f"{traits.items} < units * {_BLOCK} and {_BLOCK} > 64"
    yield Recipe(
        Layout(order, (32, 2, *last), single),
        when(traits.has_long_loop and not is_tiled, is_sparse, is_wide),
    )
