"""C's types and names for NumPy's and Python's."""

import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from openclc_py.parser import c_library, vocabulary
from openclc_py.parser.opencl_names import unused, variable_name
from openclc_py.parser.python.scalars import Scalar, is_supported
from openclc_py.runtime.dtypes import COMPLEX, SCALARS, DType
from openclc_py.runtime.table import Field, Struct

_NAMES = {dtype: name for name, dtype in reversed(SCALARS.items())}
_RESERVED = (
    (vocabulary.C_TYPE_WORDS | vocabulary.C_QUALIFIERS | vocabulary.C_STATEMENT_WORDS)
    | (vocabulary.TAG_WORDS | vocabulary.ATTRIBUTE_WORDS | vocabulary.ASSEMBLY_WORDS)
    | {*vocabulary.CUDA_IDS, *c_library.DEFINITIONS, *COMPLEX}
    | vocabulary.words("warpSize main linux unix dim3 namespace using template operator alignof")
)
_MAY_BE_MACRO = re.compile(r"[A-Z]\w*_\w*[A-Z]\w*|NULL|NAN|INFINITY|MAXFLOAT|cl_\w+")


def unsupported_part(dtype: DType, *, has_double: bool) -> str:
    """Why a kernel cannot have this type, if it cannot."""
    if dtype.names:
        spans = sorted((offset, offset + part.itemsize) for part, offset, *_ in _fields(dtype))
        if any(end > start for (_, end), (start, _) in zip(spans, spans[1:], strict=False)):  # noqa: RUF007
            return "a kernel has no dtype whose fields overlap; use a view for each"
        problems = (unsupported_part(dtype[n].base, has_double=has_double) for n in dtype.names)
        return next(filter(None, problems), "")
    if not is_supported(dtype):
        return f"a kernel has no {dtype}; use a dtype such as np.float32 or np.int32"
    return f"this device has no {dtype}; use np.float32" * (dtype.char in "dD" and not has_double)


def _fields(dtype: DType) -> list[tuple[DType, int]]:
    fields: Any = dtype.fields
    return [fields[name][:2] for name in dtype.names or ()]


def identifier(name: str) -> str:
    name = re.sub(r"[^0-9A-Za-z_]", lambda match: f"u{ord(match[0]):04x}", name)
    name = f"v{name}" if re.match(r"_|\d|oclc|OCLC|$", name) else name
    is_taken = name in _RESERVED or vocabulary.is_built_in(name) or _MAY_BE_MACRO.fullmatch(name)
    return f"{name}_" if is_taken else variable_name(name)


class Types:
    """Those of one file."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = set(taken)
        self.structs: dict[str, Struct] = {}
        self.definitions: list[str] = []
        self._records: dict[DType, str] = {}
        self._alignments: dict[DType, int] = {}

    def name_of(self, dtype: DType) -> str:
        """As the kernel table has it."""
        if dtype in _NAMES:
            return _NAMES[dtype]
        if dtype not in self._records:
            self._define(dtype)
        return self._records[dtype]

    def in_memory(self, dtype: DType) -> str:
        return "uchar" if dtype.kind == "b" else self.name_of(dtype)

    def alignment(self, dtype: DType) -> int:
        self.name_of(dtype)
        return self._alignments.get(dtype, dtype.itemsize)

    def member(self, dtype: DType, name: str) -> str:
        taken: set[str] = set()
        return {each: unused(identifier(each), taken) for each in dtype.names or [name]}[name]

    def _define(self, dtype: DType) -> None:
        layout = dtype
        if dtype.kind == "c":
            layout = np.dtype([(name, Scalar(dtype).part.dtype) for name in ("real", "imag")])
        parts = dict(zip(layout.names or (), _fields(layout), strict=True))
        alignment = max(self.alignment(part.base) for part, _ in parts.values())
        is_natural = not layout.itemsize % alignment and not any(
            offset % self.alignment(part.base) for part, offset in parts.values()
        )
        lines, end = [], 0
        for name, (part, offset) in sorted(parts.items(), key=lambda item: item[1][1]):
            lines += [f"char oclc_gap{end}[{offset - end}];"] * (offset > end)
            length = f"[{math.prod(part.shape)}]" * bool(part.shape)
            lines.append(f"{self.in_memory(part.base)} {self.member(layout, name)}{length};")
            end = offset + part.itemsize
        lines += [f"char oclc_gap{end}[{layout.itemsize - end}];"] * (layout.itemsize > end)
        attribute = "" if is_natural else "__attribute__((packed)) "
        own = self._records[dtype] = (
            dtype.name if dtype.kind == "c" else unused("record", self.taken)
        )
        self._alignments[dtype] = alignment if is_natural else 1
        self.definitions.append(f"typedef struct {attribute}{{ {' '.join(lines)} }} {own};")
        fields = (
            Field(n, self.name_of(p.base), offset, p.shape) for n, (p, offset) in parts.items()
        )
        self.structs[own] = Struct(own, dtype.itemsize, tuple(fields))
