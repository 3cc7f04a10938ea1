"""NumPy's dtypes for the device's types."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from openclc_py.runtime.table import Struct

DType = np.dtype[Any]

SCALARS: dict[str, DType] = {
    name: np.dtype(code)
    for name, code in {
        "bool": "?", "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4",
        "uint": "u4", "long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8",
        "pointer": "u8",
    }.items()
}  # fmt: skip
_VECTOR = re.compile(rf"({'|'.join(SCALARS)})(\d+)")


def vector_parts(type_name: str) -> tuple[str, int] | None:
    match = _VECTOR.fullmatch(type_name)
    return (match[1], int(match[2])) if match else None


def dtype_of(type_name: str, structs: Mapping[str, Struct]) -> DType:
    """A vector is a subarray. As a member, a `float3` has three elements and then padding."""
    if type_name not in structs:
        element, count = vector_parts(type_name) or (type_name, 0)
        return np.dtype((SCALARS[element], (count,))) if count else SCALARS[element]
    fields = structs[type_name].fields
    formats = []
    for field in fields:
        member = dtype_of(field.type, structs)
        if field.shape and member.shape == (3,):
            # In an array, the padding after each vector is its fourth element.
            member = np.dtype((member.base, (4,)))
        shape = field.shape + member.shape
        formats.append((member.base, shape) if shape else member)
    layout: Any = {
        "names": [field.name for field in fields],
        "formats": formats,
        "offsets": [field.offset for field in fields],
        "itemsize": structs[type_name].size,
    }
    return np.dtype(layout)  # type: ignore[no-any-return]


def has_layout(given: DType, wanted: DType) -> bool:
    """Whether `given` holds the same values in the same bytes, however it spells its vectors."""
    if wanted.names is None:
        return _as_subarray(given) == _as_subarray(wanted) if wanted.shape else given == wanted
    if given.fields is None or wanted.fields is None or given.itemsize != wanted.itemsize:
        return False
    return given.names == wanted.names and all(
        given.fields[name][1] == wanted.fields[name][1]
        and _member_has_layout(given.fields[name][0], wanted.fields[name][0])
        for name in wanted.names
    )


def _member_has_layout(given: DType, wanted: DType) -> bool:
    if wanted.base.names is not None:
        return given.shape == wanted.shape and has_layout(given.base, wanted.base)
    return has_layout(given, wanted)


def _as_subarray(vector: DType) -> tuple[DType, tuple[int, ...]]:
    """The element type and padded shape of a subarray, or of one of pyopencl's vector dtypes."""
    base, shape = vector.base, vector.shape
    names = base.names or ()
    is_vector = names[:1] in (("x",), ("s0",)) and all(base[name] == base[0] for name in names)
    if is_vector and base.itemsize == base[0].itemsize * len(names):
        base, shape = base[0], (*shape, len(names))
    return base, (*shape[:-1], 4) if shape[-1:] == (3,) else shape


def describe(dtype: DType) -> str:
    return (
        f"a struct of {', '.join(dtype.names)} ({dtype.itemsize} bytes)"
        if dtype.names
        else str(dtype)
    )
