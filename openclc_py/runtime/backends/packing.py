"""A launch as one block of bytes, as PTX and Vulkan's shaders take it."""

import struct
from typing import NamedTuple

from openclc_py.runtime.backends.interface import Signature
from openclc_py.runtime.geometry import Geometry

Part = tuple[int, int, int, bytes]
"""Its groups along each axis, and the bytes that follow the arguments."""
_pack_grid = struct.Struct("=10I").pack


class Packing(NamedTuple):
    layout: struct.Struct
    values: str
    """Python for what `layout` packs, of which the last is a part's `tail`."""
    lines: list[str]
    """They turn the size of each `local` argument into its offset, and sum up `local_bytes`."""
    addresses: dict[int, str]


def packing_for(signature: Signature, hidden_count: int) -> Packing:
    """Pointers get their offsets here, and the kernel gets zeros in their place."""
    offsets = {text: name for name, text in signature.words.items()}
    codes, values, lines, end = "=", [], ["local_bytes = 0"], 0
    for position, (name, param) in enumerate(signature.params.items()):
        size, alignment = (param.size, param.alignment) if param.kind == "value" else (8, 8)
        codes += f"{-end % alignment}x{f'{size}s' if param.kind == 'value' else 'Q'}"
        end += -end % alignment + size
        if param.kind == "local":
            lines.append(f"{name}, local_bytes = (at := -(-local_bytes // 128) * 128), at + {name}")
        elif param.kind != "value":
            offset = offsets.pop(f"offset({position})", None)
            name = f"{name}.address + {offset}" if offset else f"{name}.address"
        values.append(name)
    zeros, fixed = len(signature.words) - len(offsets), hidden_count - len(signature.words)
    layout = struct.Struct(f"{codes}{-end % 8 + 8 * zeros}x{len(offsets)}Q{8 * fixed + 40}s")
    return Packing(
        layout, ", ".join([*values, *offsets.values(), "tail"]), lines, dict(enumerate(values))
    )


def in_parts(
    geometry: Geometry, hidden: bytes, most: tuple[int, int, int]
) -> tuple[list[Part], int, int, int]:
    """Also gives the block. `most` has the groups that a part can have.

    emit/libraries/ptx.cl.in describes the ten words that tell a kernel of its part.
    """
    size, block, offset = geometry
    sx, sy, sz, *_ = *size, 1, 1
    bx, by, bz, *_ = *(block or _dividing_block(size)), 1, 1
    ox, oy, oz, *_ = *(offset or ()), 0, 0, 0
    (mx, my, mz), gx, gy, gz = most, sx // bx, sy // by, sz // bz
    parts = [
        (
            min(gx - x, mx),
            min(gy - y, my),
            min(gz - z, mz),
            hidden
            + _pack_grid(x, y, z, ox + x * bx, oy + y * by, oz + z * bz, gx, gy, gz, len(size)),
        )
        for z in range(0, gz, mz)
        for y in range(0, gy, my)
        for x in range(0, gx, mx)
    ]
    return parts, bx, by, bz


def _dividing_block(size: tuple[int, ...]) -> tuple[int, ...]:
    block, room = [], 256
    for length, most in zip(size, (256, 256, 64), strict=False):
        block.append(next(side for side in range(min(room, most), 0, -1) if length % side == 0))
        room //= block[-1]
    return tuple(block)
