"""What a kernel is specialised for: the kind of each argument, from its value or its annotation."""

import typing
from typing import Any, NamedTuple

import numpy as np

from openclc_py.parser.python.scalars import WEAK, Scalar, type_of_number
from openclc_py.runtime.arguments import as_array
from openclc_py.runtime.arrays import Array
from openclc_py.runtime.dtypes import DType


class ArrayKind(NamedTuple):
    dtype: DType
    ndim: int


class TupleKind(NamedTuple):
    items: tuple["Kind", ...]
    names: tuple[str, ...]


Kind = ArrayKind | TupleKind | Scalar | None
"""A record is a `Scalar` too."""


def kind_of(value: Any, label: str) -> Kind:
    if value is None:
        return None
    if isinstance(value, np.generic):
        return Scalar(_native(value.dtype))
    if scalar := type_of_number(value):
        return scalar
    if isinstance(value, tuple):
        return TupleKind(
            tuple(kind_of(each, label) for each in value), getattr(value, "_fields", ())
        )
    if isinstance(array := as_array(value, label, is_written=False), Array | np.ndarray):
        return ArrayKind(_native(array.dtype), array.ndim)
    advice = "; make it a NumPy array or a tuple" * isinstance(value, list)
    wanted = "an array, a number, a record or a tuple"
    raise TypeError(f"{label}: expected {wanted}, not {type(value).__name__}{advice}")


def annotated_kind(annotation: Any) -> Kind:
    """Nothing, unless it tells the whole kind."""
    match typing.get_args(annotation):
        case (owner, dtype, int() as ndim) if owner is Array:
            return ArrayKind(_native(np.dtype(dtype)), ndim)
    if isinstance(annotation, type) and annotation in WEAK:
        return WEAK[annotation]
    is_numpys = isinstance(annotation, type) and annotation in np.sctypeDict.values()
    return (
        Scalar(_native(np.dtype(annotation)))
        if is_numpys or isinstance(annotation, np.dtype)
        else None
    )


def _native(dtype: DType) -> DType:
    """A record array's dtype has a class of its own."""
    return np.dtype((np.void, dtype)).newbyteorder("=") if dtype.names else dtype.newbyteorder("=")
