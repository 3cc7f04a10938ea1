"""Turns Python values into the bytes of a kernel's by-value parameters, or says why it cannot."""

import operator
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from openclc_py.runtime import dtypes
from openclc_py.runtime.table import Struct

Packer = Callable[[Any], bytes]
Pointers = dict[int, Any]
"""The arrays that were found in a struct, by their offset in it."""


class Local:
    """The argument for one of a kernel's several `local` pointers: its size in bytes."""

    __slots__ = ("bytes",)

    def __init__(self, bytes: int) -> None:
        self.bytes = operator.index(bytes)
        if self.bytes < 0:
            raise ValueError(f"the size of local memory is negative ({bytes})")


class Packed(bytes):
    """A value that has been converted already."""


def make_packer(type_name: str, size: int, structs: Mapping[str, Struct], label: str) -> Packer:
    """`label` names the parameter in a message."""
    if " or " in type_name:
        # SPIR-V's integers have no sign.
        signed, unsigned = (
            make_packer(name, size, structs, label) for name in type_name.split(" or ")
        )

        def pack_either(value: Any) -> bytes:
            with suppress(OverflowError):
                return signed(value)
            return unsigned(value)

        return pack_either
    if type_name in dtypes.SCALARS:
        return _scalar_packer(type_name, label)
    return lambda value: pack(value, type_name, size, structs, label, {})


def pack(
    value: Any,
    type_name: str,
    size: int,
    structs: Mapping[str, Struct],
    label: str,
    pointers: Pointers,
) -> bytes:
    if type(value) is Packed:
        return value
    writer = _Writer(size, structs, pointers)
    writer.write(value, type_name, 0, label)
    return bytes(writer.data)


def plain_packer(type_name: str) -> Packer | None:
    """For an `int` or a `float`, whichever the type is like. Its errors name no parameter."""
    dtype = dtypes.SCALARS.get(type_name)
    code = "" if dtype is None else dtype.char.replace("l", "q").replace("L", "Q")
    return struct.Struct(f"={code}").pack if code else None


def _scalar_packer(type_name: str, label: str) -> Packer:
    to_bytes = plain_packer(type_name)
    assert to_bytes
    is_real = dtypes.SCALARS[type_name].kind == "f"
    usual = float if is_real else int

    def pack_scalar(value: Any) -> bytes:
        if type(value) is not usual:
            value = _number(value, is_real, type_name, label)
        try:
            return to_bytes(value)
        except (struct.error, OverflowError):
            is_huge = isinstance(value, int) and value.bit_length() >= 200
            shown = "a huge integer" if is_huge else value
            raise OverflowError(f"{label}: {shown} is out of range for {type_name}") from None

    return pack_scalar


def _number(value: Any, is_real: bool, type_name: str, label: str) -> Any:
    if (
        isinstance(value, np.generic | np.ndarray)
        and value.ndim == 0
        and value.dtype.kind in "biuf"
    ):
        value = value.item()
    if isinstance(value, int):
        return int(value)
    if is_real and isinstance(value, Real):
        return value
    if not isinstance(value, np.ndarray) and hasattr(value, "__index__"):
        return operator.index(value)
    needed = "a real number" if is_real else "an integer"
    raise TypeError(f"{label}: {type_name} takes {needed}, not {type(value).__name__}")


class _Writer:
    def __init__(self, size: int, structs: Mapping[str, Struct], pointers: Pointers) -> None:
        self.data = bytearray(size)
        self.structs = structs
        self.pointers = pointers

    def write(self, value: Any, type_name: str, offset: int, label: str) -> None:
        if type_name in self.structs:
            self.write_struct(value, self.structs[type_name], offset, label)
        elif vector := dtypes.vector_parts(type_name):
            element, count = vector
            if isinstance(value, np.void | np.ndarray) and value.dtype.names and value.size == 1:
                value = value.item()
                value = value[:3] if count == 3 and len(value) == 4 else value
            self.write_array(value, element, (count,), offset, label)
        elif type_name == "pointer":
            self.pointers[offset] = value
        else:
            self.put(offset, _scalar_packer(type_name, label)(value))

    def put(self, offset: int, data: bytes) -> None:
        self.data[offset : offset + len(data)] = data

    def size_of(self, type_name: str) -> int:
        dtype = dtypes.dtype_of(type_name, self.structs)
        return dtype.itemsize // 3 * 4 if dtype.shape == (3,) else dtype.itemsize

    def write_array(
        self, value: Any, element: str, shape: tuple[int, ...], offset: int, label: str
    ) -> None:
        if not shape:
            self.write(value, element, offset, label)
            return
        if not isinstance(value, tuple | list) and np.ndim(value) == 0:
            raise TypeError(f"{label}: expected {shape[0]} values, not one {type(value).__name__}")
        if len(value) != shape[0]:
            raise ValueError(f"{label}: expected {shape[0]} values, not {len(value)}")
        is_padded = isinstance(value, np.ndarray) and value.shape == (*shape, 4)
        if is_padded and dtypes.dtype_of(element, self.structs).shape == (3,):
            # A struct's dtype shows the padding after each vector as a fourth element.
            value = value[..., :3]
        stride = self.size_of(element) * int(np.prod(shape[1:]))
        for index, item in enumerate(value):
            self.write_array(item, element, shape[1:], offset + index * stride, f"{label}[{index}]")

    def write_struct(self, value: Any, layout: Struct, offset: int, label: str) -> None:
        names = [field.name for field in layout.fields]
        if isinstance(value, np.void | np.ndarray):
            if value.size != 1 or not dtypes.has_layout(
                value.dtype, dtypes.dtype_of(layout.name, self.structs)
            ):
                found = f"{value.size} of {dtypes.describe(value.dtype)}"
                raise TypeError(f"{label}: expected one {layout.name}, not {found}")
            self.put(offset, value.tobytes())
            return
        if isinstance(value, tuple | list) and not hasattr(value, "_asdict"):
            if len(value) != len(names):
                raise ValueError(
                    f"{label}: {layout.name} has {', '.join(names)}, and got {len(value)} values"
                )
            members = dict(zip(names, value, strict=True))
        elif isinstance(value, Mapping):
            members = dict(value)
        elif all(hasattr(value, name) for name in names):
            members = {name: getattr(value, name) for name in names}
        else:
            raise TypeError(
                f"{label}: {layout.name} takes a record, tuple or dict, not {type(value).__name__}"
            )
        # A union's members share their offset, and one of them is enough.
        offsets = {field.offset for field in layout.fields}
        given = [field for field in layout.fields if field.name in members]
        if len(given) != len(members) or (offsets - {field.offset for field in given}):
            has, got = ", ".join(names), ", ".join(map(str, members))
            raise ValueError(f"{label}: {layout.name} has {has}, and got {got}")
        for field in given:
            place = offset + field.offset
            self.write_array(
                members[field.name], field.type, field.shape, place, f"{label}.{field.name}"
            )
