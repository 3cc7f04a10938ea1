"""Which rewrites a CPU gains from, and on which launches. Earlier recipes win."""

from collections.abc import Iterator

from openclc_py.transform.entry import ON_GPU, ON_POCL
from openclc_py.transform.optimizer.effects import FUNCTION_COST
from openclc_py.transform.optimizer.gpu_model import Stageable
from openclc_py.transform.optimizer.item import Guard
from openclc_py.transform.optimizer.recipes import Counting, Recipe, when
from openclc_py.transform.optimizer.regroup import Layout
from openclc_py.transform.optimizer.traits import Traits

_ITEMS = "size_x * size_y * size_z"
# Given no block, a driver picks one that divides the grid, which for a prime size is 1. PoCL makes
# one block of a small grid, and compiles the kernel anew for each.
BLOCK_IS_POOR = (
    f"has_block == 0 and (size_x % 16 > 0 if {_ITEMS} >= 4096 else pocl and {_ITEMS} > 64)"
)
OFF_POCL = "pocl == 0"
_MANY = 16384
"""Fewer work-items take less time than it takes to wake the cores."""


def likes_restrict(frees_stores: bool) -> str:
    """It lets a CPU's driver gather and mask, which can make a kernel three times slower."""
    return f"{ON_GPU} or {ON_POCL}" if frees_stores else ON_GPU


def spreading_pays(before: Traits, after: Traits) -> tuple[str, ...] | None:
    """A loop that goes along a row is already what a CPU is best at."""
    is_row = len(before.loops) == 1 and before.walks_rows(before.loops[0])
    # Every trip would load again what turns a work-item away.
    tests = (each.condition for each in before.item.steps if isinstance(each, Guard))
    is_wanted = not is_row and not before.facts.effects(*tests).accesses
    return when(is_wanted, f"{after.items} >= 8 * {before.items} and {after.items} >= {_MANY}")


def recipes(traits: Traits, stageable: Stageable, *, is_reshaped: bool) -> Iterator[Recipe]:
    if traits.facts.whole.counts:
        yield Recipe(
            Counting(1, "units * 4"),
            when(traits.has_few_bins, f"{traits.items} >= units * {_MANY}"),
        )
    if len(traits.order) == 1:
        yield from _lines(traits, is_reshaped)
    elif traits.order:
        yield from _planes(traits, is_reshaped)


def _lines(traits: Traits, is_reshaped: bool) -> Iterator[Recipe]:
    order, whole = traits.order, traits.facts.whole
    is_light = whole.cost <= 100 and not whole.counts
    is_uniform = is_light and traits.are_loops_uniform(order[0])
    rows = [loop for loop in traits.loops if traits.walks_rows(loop)]
    has_enough = f"{traits.items} >= units * 64"
    # Blocks too small for a vector keep Intel's driver from gathering across rows, and each core
    # then has several sums in flight.
    lengths = [traits.has_trips(loop, 32) for loop in rows]
    is_cheap = rows and is_light and traits.facts.effects(*rows).cost < FUNCTION_COST
    is_sparse = not any(lengths) and not is_uniform
    wanted = when(
        is_cheap and (is_uniform or is_sparse), has_enough, *lengths, OFF_POCL * is_sparse
    )
    yield Recipe(
        Layout(order, (4,), (8,), hints_width=True), wanted if traits.has_long_loop else None
    )
    # PoCL vectorises the neighbouring lanes of one work-item, and not work-items that have loops.
    is_long = traits.has_long_loop and is_uniform and not rows
    is_plain = traits.is_elementwise and traits.widest >= 4 and is_light
    many = has_enough if is_long else f"{traits.items} >= {_MANY}"
    yield Recipe(
        Layout(order, (8,), (16 if whole.cost <= 24 else 8,)),
        when(is_long or is_plain, ON_POCL, many),
    )
    goes_down = is_long and any(map(traits.walks_columns, traits.loops))
    yield Recipe(
        Layout(order, (256,), (1,), hints_width=True),
        when(goes_down, OFF_POCL, f"{traits.items} >= units * 256"),
    )
    yield Recipe(Layout(order, (16,), (8,), is_spaced=True), None)
    # That driver gathers what a kernel indexes with `int i = get_global_id(0)`, or unsigned.
    has_accumulator = is_long and bool(traits.item.apart)
    gathers = (traits.narrows_global_id or traits.has_unsigned_steps) and not rows
    is_wanted = is_reshaped or has_accumulator or gathers
    gains_much = has_accumulator or traits.has_unsigned_steps
    many = f"{traits.items} >= {'units * 1024' if gains_much else _MANY}"
    yield Recipe(Layout(order, (256,), (1,)), when(is_wanted, OFF_POCL * (not is_reshaped), many))


def _planes(traits: Traits, is_reshaped: bool) -> Iterator[Recipe]:
    order, extents, whole = traits.order, traits.item.extents, traits.facts.whole
    last, single = (1,) * (len(order) - 2), (1,) * len(order)
    is_light = whole.cost <= 100 and not whole.counts
    fills = f"{extents[order[0]]} >= 32 and {extents[order[-1]]} >= 32"
    many = f"{traits.items} >= {1024 if traits.has_long_loop else _MANY}"
    shares = traits.are_loops_uniform(order[-1]) if traits.loops else traits.is_scattered
    yield Recipe(Layout(order, (2, 8, *last), (16, *last, 4)), None)
    # Intel's driver vectorises across work-items itself, so there lanes must save loads.
    only_pocl = ON_POCL * bool(traits.loops and not traits.shares_loads_along(order[-1]))
    # Eight sums of doubles overflow AVX2's registers, and pay only where they save cache misses.
    counted = [loop for loop in traits.loops if loop in traits.facts.loops and traits.widest > 4]
    lengths = [traits.has_trips(loop, 160) for loop in counted]
    is_long = " or ".join([ON_POCL, *lengths]) if lengths and all(lengths) else ""
    yield Recipe(
        Layout(order, (32, 4, *last), (1, *last, 8)),
        when(is_light and shares and not (only_pocl and last), only_pocl, many, fills, is_long),
    )
    yield Recipe(Layout(order, (128, 2, *last), (1, *last, 4)), None)
    # Long rows suit the prefetcher.
    is_needed = is_reshaped or order[0] != traits.item.axes[0]
    is_narrow = "block_x < 64" * (not traits.narrows_global_id and not traits.has_unsigned_steps)
    gains = () if is_needed else (OFF_POCL, is_narrow, f"{extents[order[0]]} >= 64")
    wanted = when(
        is_needed or traits.narrows_global_id or not traits.has_long_loop, *gains, many, fills
    )
    yield Recipe(Layout(order, (256, 4, *last), single, fits_rows=True), wanted)
    yield Recipe(Layout(order, (32, 16, *last), single), None)
