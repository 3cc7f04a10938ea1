"""When a launch gains from another block, and which. Both are expressions of the launch.

A GPU runs at most 32 blocks on a compute unit, so blocks of 32 leave half of it idle, and it
starts only so many blocks a second. The new block is a multiple of the user's, grown along its
last axis, so the work-items that share a warp stay together.

Given no block, a driver picks one that divides the grid, which for a prime size is 1.
"""

_BLOCK = "block_x * block_y * block_z"
_ITEMS = "size_x * size_y * size_z"

# Fewer, larger blocks must still reach every compute unit.
_IS_SMALL_FOR_GPU = f"{_BLOCK} <= 64 and {_ITEMS} >= units * (256 if {_BLOCK} < 32 else 1024)"
_IS_RAGGED = f"size_x % 16 > 0 and {_ITEMS} >= 4096"
BLOCK_IS_POOR = f"(gpu and {_IS_SMALL_FOR_GPU}) if has_block else (gpu or {_IS_RAGGED})"

_TARGET = f"(256 if {_ITEMS} >= units * 256 else 64)"
_ROW = f"(32 if gpu and size_y * size_z >= 8 else {_TARGET})"
BETTER_BLOCK = (
    f"min(size_x, max(1, {_ROW} // block_x) * block_x) if block_y * block_z == 1 else block_x",
    f"min(size_y, {_TARGET} // (new_x * block_y) * block_y) if block_z == 1 else block_y",
    f"min(size_z, min(64, {_TARGET} // (new_x * new_y)) // block_z * block_z)",
)
