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
COMPLEX = ("complex64", "complex128")
"""The structs that a Python kernel has for them."""
_VECTOR = re.compile(rf"({'|'.join(SCALARS)})(\d+)")


def vector_parts(type_name: str) -> tuple[str, int] | None:
    match = _VECTOR.fullmatch(type_name)
    return (match[1], int(match[2])) if match else None


def dtype_of(type_name: str, structs: Mapping[str, Struct]) -> DType:
    """A vector is a subarray. As a member, a `float3` has three elements and then padding."""
    if (
        type_name in COMPLEX
        and type_name in structs
        and structs[type_name].fields[0].name == "real"
    ):
        return np.dtype(type_name)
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
    if wanted.shape:
        # As a member, three numbers are followed by padding, which the offsets account for.
        return given.itemsize != 3 * wanted.base.itemsize and _member_has_layout(given, wanted)
    if wanted.names is None:
        return given == wanted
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
    if not wanted.shape:
        return given == wanted
    (given_base, given_shape), (base, shape) = _as_subarray(given), _as_subarray(wanted)
    return given_base == base and given_shape in (shape, (4,) if shape == (3,) else shape)


def _as_subarray(vector: DType) -> tuple[DType, tuple[int, ...]]:
    """The element type and shape of a subarray, or of one of pyopencl's vector dtypes."""
    base, shape = vector.base, vector.shape
    names = base.names or ()
    fields: Any = base.fields
    if (
        names[:1] in (("x",), ("s0",))
        and base.itemsize == base[0].itemsize * len(names)
        and all(
            fields[name][:2] == (base[0], index * base[0].itemsize)
            for index, name in enumerate(names)
        )
    ):
        return base[0], (*shape, len(names))
    return base, shape


def describe(dtype: DType) -> str:
    fields: Any = dtype.fields
    if not dtype.names:
        return f"{dtype.base}{list(dtype.shape) or ''}"
    members = (f"{describe(dtype[name])} {name} at {fields[name][1]}" for name in dtype.names)
    return f"a struct of {dtype.itemsize} bytes {{{', '.join(members)}}}"
