"""Lets a kernel run with a better block than the one that it was launched with.

                                        if (get_global_id(0) >= size_x || ...) return;
    out[get_global_id(0)] =             out[get_global_id(0)] =
        get_group_id(0);                    (size_t)((uint)get_global_id(0) / (uint)block_x);

The grid is rounded up to the new block, and the surplus work-items return at once. Every id
function still gives what the user's launch implies.
"""

from collections.abc import Mapping

from openclc_py.parser.nodes import Node
from openclc_py.parser.typer import Typer
from openclc_py.transform.optimizer.design import Design
from openclc_py.transform.optimizer.item import AXES
from openclc_py.transform.optimizer.notes import Note
from openclc_py.transform.optimizer.spelling import Speller

# The new block is a multiple of the user's, grown along its last axis, so the work-items that share
# a warp stay together.
_TARGET = "(256 if size_x * size_y * size_z >= units * 256 else 64)"
_ROW = f"(32 if gpu and size_y * size_z >= 8 else {_TARGET})"
_BETTER_BLOCK = (
    f"min(size_x, max(1, {_ROW} // block_x) * block_x) if block_y * block_z == 1 else block_x",
    f"min(size_y, {_TARGET} // (new_x * block_y) * block_y) if block_z == 1 else block_y",
    f"min(size_z, min(64, {_TARGET} // (new_x * new_y)) // block_z * block_z)",
)
CAN_GROW = "block_x * block_y * block_z <= 64"


def reblock(body: Node, typer: Typer, hints: Mapping[str, str]) -> Design:
    speller = Speller(typer, hints, id_of="get_global_id({})".format)
    tests = (f"get_global_id({i}) >= oclc_launch.size_{name}" for i, name in enumerate(AXES))
    # A `constant` variable must stay in the kernel's outermost block.
    without_braces = speller.visit(body).strip()[1:-1]
    lines = [f"if ({' || '.join(tests)}) return;", without_braces]
    note = Note("a small or a missing block is replaced by a larger one", None)
    return Design("reblocked", lines, (), _BETTER_BLOCK, (note,), (CAN_GROW,))
