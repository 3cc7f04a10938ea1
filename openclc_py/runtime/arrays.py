"""Arrays that stay on the device."""

import math
import operator
from collections.abc import Callable, Sequence
from types import EllipsisType
from typing import TYPE_CHECKING, Annotated, Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from openclc_py.runtime import profile, transfers
from openclc_py.runtime.dtypes import DType
from openclc_py.runtime.memory import ALIGNMENT, Allocation
from openclc_py.runtime.streams import current_stream, stream_for

if TYPE_CHECKING:
    from openclc_py.runtime.devices import Device

Shape = SupportsIndex | Sequence[SupportsIndex]
Index = SupportsIndex | slice | EllipsisType | tuple[SupportsIndex | slice | EllipsisType, ...]

_WIDEST_PATTERN = 128
_DLPACK_CUDA = (2, 13)
"""The device's own memory, and managed memory."""
_tags: dict[tuple[DType, int, int, int], object] = {}


def _on_the_host(compare: Callable[[Any, Any], Any]) -> Callable[["Array", object], Any]:
    """Python's own `==` would make `flag[0] == 0` false, whatever the value."""
    return lambda array, other: compare(array.get(), other)


class Array:
    """A contiguous array on a device, in C order. Make one with `array`, `empty` or `zeros`."""

    __slots__ = (
        "__weakref__",
        "_bytes",
        "_dtype",
        "_end",
        "_memory",
        "_offset",
        "_shape",
        "_start",
        "_tag",
    )

    def __init__(
        self, memory: Allocation, offset: int, shape: tuple[int, ...], dtype: DType
    ) -> None:
        self._memory = memory
        self._offset = offset
        self._shape = shape
        self._dtype = dtype
        self._start = memory.address + offset
        self._bytes = math.prod(shape) * dtype.itemsize
        self._end = self._start + self._bytes
        # All that decides whether a parameter takes this array, for a launch to check at once.
        width = min(shape[-1], 17) if shape else 0
        traits = dtype, len(shape), width, min(offset & -offset, ALIGNMENT)
        self._tag = _tags.get(traits) or _tags.setdefault(traits, object())

    def __class_getitem__(cls, kind: Any) -> Any:
        """`Array[np.float32, 2]` annotates a Python kernel's parameter. The default is 1-D."""
        dtype, ndim = kind if isinstance(kind, tuple) else (kind, 1)
        return Annotated[cls, np.dtype(dtype), operator.index(ndim)]

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        return self._bytes

    @property
    def device(self) -> "Device":
        return self._memory.device

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("an array with no dimensions has no length")
        return self._shape[0]

    def __bool__(self) -> bool:
        return bool(self.get())

    def __int__(self) -> int:
        return int(self.get().item())

    def __float__(self) -> float:
        return float(self.get().item())

    __eq__ = _on_the_host(operator.eq)
    __ne__ = _on_the_host(operator.ne)
    __lt__ = _on_the_host(operator.lt)
    __le__ = _on_the_host(operator.le)
    __gt__ = _on_the_host(operator.gt)
    __ge__ = _on_the_host(operator.ge)

    def __str__(self) -> str:
        return str(self.get())

    def __format__(self, spec: str) -> str:
        return format(self.get(), spec)

    def __repr__(self) -> str:
        return f"<Array {self._shape} of {self._dtype} on {self.device.name}>"

    def __reduce__(self) -> tuple[object, ...]:
        return array, (self.get(),)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a device array cannot be read without a copy")
        return np.asarray(self.get(), dtype)

    def __getitem__(self, index: Index) -> "Array":
        """A view of the same memory. It must be contiguous."""
        indices: list[Any] = [*index] if isinstance(index, tuple) else [index]
        if gaps := [place for place, each in enumerate(indices) if each is ...]:
            indices[gaps[0] : gaps[0] + 1] = [slice(None)] * (self.ndim - len(indices) + 1)
        if len(indices) > len(self._shape):
            raise IndexError(
                f"{len(indices)} indices for an array of {len(self._shape)} dimensions"
            )
        first, shape, is_spread = 0, [], False
        for each, length in zip(indices, self._shape, strict=False):
            if isinstance(each, slice):
                chosen = range(length)[each]
                shape.append(len(chosen))
            else:
                if not -length <= operator.index(each) < length:
                    raise IndexError(f"index {each} is out of range for an axis of {length}")
                start = operator.index(each) % length
                chosen = range(start, start + 1)
            if (len(chosen) > 1 and chosen.step != 1) or (is_spread and 0 < len(chosen) < length):
                raise IndexError("a device array's slices must be contiguous")
            is_spread |= len(chosen) > 1
            first = first * length + (chosen.start if chosen else 0)
        rest = self._shape[len(indices) :]
        offset = self._offset + first * math.prod(rest) * self._dtype.itemsize
        return Array(self._memory, offset, (*shape, *rest), self._dtype)

    def __setitem__(self, index: Index, values: Any) -> None:
        view = self[index]
        is_record = self._dtype.names and isinstance(values, tuple)
        if isinstance(values, Array) or (not is_record and np.ndim(values)):
            view.set(values)
        else:
            view.fill(values)

    def reshape(self, *shape: Shape) -> "Array":
        """A view of the same memory."""
        lengths: Any = shape[0] if len(shape) == 1 else shape
        stand_in = np.broadcast_to(False, self.size).reshape(lengths)
        return Array(self._memory, self._offset, stand_in.shape, self._dtype)

    def view(self, dtype: DTypeLike) -> "Array":
        """The same bytes as another type. A launch never does this by itself."""
        shape, dtype = _layout(self._shape, dtype, allow_subarray=False)
        if dtype.itemsize != self._dtype.itemsize:
            row_bytes = math.prod(shape[-1:]) * self._dtype.itemsize
            if row_bytes % dtype.itemsize:
                raise ValueError(f"rows of {row_bytes} bytes do not divide into {dtype}")
            shape = (*shape[:-1], row_bytes // dtype.itemsize)
        return Array(self._memory, self._offset, shape, dtype)

    def get(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The values, once all earlier work on this array is done."""
        if out is None:
            out = np.empty(self._shape, self._dtype)
        elif (out.shape, out.dtype) != (self._shape, self._dtype):
            raise ValueError(
                f"out is {out.shape} of {out.dtype}, not {self._shape} of {self._dtype}"
            )
        elif not (out.flags.c_contiguous and out.flags.writeable):
            out[...] = self.get()
            return out
        memory = self._memory
        transfers.download(stream_for(memory.device), memory, self._offset, out)
        return out

    def set(self, values: "ArrayLike | Array") -> None:
        """Copy in values of the same shape. An array must have the same dtype too."""
        if not isinstance(values, (np.ndarray, Array)):
            values = asarray(values) if _is_foreign(values) else _exactly(values, self._dtype)
        if values.dtype != self._dtype and values.dtype.newbyteorder("=") != self._dtype:
            raise TypeError(f"cannot set an array of {self._dtype} from one of {values.dtype}")
        if values.shape != self._shape:
            raise ValueError(
                f"cannot set an array of shape {self._shape} from one of {values.shape}"
            )
        memory = self._memory
        if isinstance(values, Array) and values.device is memory.device:
            self._copy_from(values)
        else:
            host = np.asarray(values, self._dtype, order="C")
            transfers.upload(stream_for(memory.device), memory, self._offset, host)

    def copy(self) -> "Array":
        twin = allocate(self._shape, self._dtype, self.device)
        twin._copy_from(self)
        return twin

    def fill(self, value: Any) -> None:
        element = np.zeros((), self._dtype)
        element[...] = value if self._dtype.names else _exactly(value, self._dtype)
        self._fill_bytes(element.tobytes())

    def to_pyopencl(self) -> Any:
        """A `pyopencl.array.Array` on the same memory, with the current stream's queue."""
        from openclc_py.runtime.interop import to_pyopencl

        return to_pyopencl(self)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self.device.backend != "cuda":
            raise AttributeError(f"an array on {self.device} is not in CUDA's memory")
        from openclc_py.runtime.cuda_interop import array_interface

        return array_interface(self)

    def __dlpack_device__(self) -> tuple[int, int]:
        if self.device.backend != "cuda":
            raise BufferError(f"an array on {self.device} is not in CUDA's memory; get() copies it")
        return _DLPACK_CUDA[0], self.device.handle

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        from openclc_py.runtime.cuda_interop import dlpack_capsule

        if self.__dlpack_device__() != (dl_device or self.__dlpack_device__()):
            raise BufferError("a device array is shared where it is; get() copies it to the host")
        return dlpack_capsule(self.copy() if copy else self, stream)

    def _copy_from(self, source: "Array") -> None:
        if source._start < self._end and self._start < source._end:
            source = source.copy()
        to, memory = self._memory, source._memory
        if self.nbytes:
            places = to.handle, self._offset, memory.handle, source._offset, self.nbytes
            command = to.device.driver_api.copy
            if profile.HAS_COPIES:
                command = profile.traced_copy(command, to.device, "within", self.nbytes)
            stream_for(to.device).submit((to, memory), command, *places)

    def _fill_bytes(self, pattern: bytes) -> None:
        memory, size = self._memory, self.nbytes
        if not size:
            return
        if len(set(pattern)) == 1:
            pattern = pattern[:1]
        # Drivers take only these widths, and are faster with the wider ones.
        widths = (w for w in (16, 8, 4, 2, 1, 32, 64, _WIDEST_PATTERN) if w % len(pattern) == 0)
        if width := next((w for w in widths if self._offset % w == 0 and size % w == 0), 0):
            arguments = memory.handle, self._offset, size, pattern * (width // len(pattern))
            stream_for(memory.device).submit((memory,), memory.device.driver_api.fill, *arguments)
            return
        whole = Array(memory, self._offset, (size,), np.dtype(np.uint8))
        for done, byte in enumerate(pattern, 1):
            whole[done - 1 : done]._fill_bytes(bytes([byte]))
        while done < size:
            more = min(done, size - done)
            whole[done : done + more]._copy_from(whole[:more])
            done += more


def empty(shape: Shape, dtype: DTypeLike = np.float64) -> Array:
    """A new array on the current device, with any values."""
    return allocate(*_layout(shape, dtype), current_stream().device)


def zeros(shape: Shape, dtype: DTypeLike = np.float64) -> Array:
    made = empty(shape, dtype)
    made._fill_bytes(b"\0")
    return made


def array(values: Any, dtype: DTypeLike | None = None) -> Array:
    """A new array on the current device, with a copy of `values`."""
    if _is_foreign(values):
        values = asarray(values)
    if not isinstance(values, Array) or (dtype is not None and values.dtype != dtype):
        values = np.asarray(values, dtype)
    made = empty(values.shape, values.dtype)
    made.set(values)
    return made


def asarray(values: Any) -> Array:
    """`values` on a device: with no copy, if it is pyopencl's, CuPy's or PyTorch's."""
    if is_pyopencl_array(values):
        from openclc_py.runtime.interop import from_pyopencl

        return from_pyopencl(values)
    if is_cuda_array(values):
        from openclc_py.runtime.cuda_interop import from_cuda

        return from_cuda(values)[0]
    return values if isinstance(values, Array) else array(values)


def is_pyopencl_array(value: object) -> bool:
    return hasattr(value, "base_data") and hasattr(value, "add_event")


def is_cuda_array(value: Any) -> bool:
    if isinstance(value, Array | np.ndarray):
        return False
    if hasattr(value, "__dlpack_device__"):
        return value.__dlpack_device__()[0] in _DLPACK_CUDA
    return hasattr(value, "__cuda_array_interface__")


def _is_foreign(value: object) -> bool:
    return is_pyopencl_array(value) or is_cuda_array(value)


def allocate(shape: tuple[int, ...], dtype: DType, device: "Device") -> Array:
    return Array(device.pool.allocate(math.prod(shape) * dtype.itemsize), 0, shape, dtype)


def _exactly(values: Any, dtype: DType) -> NDArray[Any]:
    """NumPy alone would truncate a float, wrap one of its own integers, and read None as NaN."""
    if dtype.kind not in "iufc":
        return np.asarray(values, dtype)
    given = np.asarray(values)
    if dtype.kind in "iu":
        if given.dtype.kind in "biu":
            return np.asarray(given.tolist(), dtype).reshape(given.shape)
        # Integers of 64 bits, mixed with others, come as floats or objects.
        given = np.asarray(values, object)
        if all(hasattr(each, "__index__") for each in given.flat):
            return np.array([*map(operator.index, given.flat)], dtype).reshape(given.shape)
        raise TypeError(f"cannot set an array of {dtype} from numbers that are not integers")
    if not np.can_cast(given.dtype, dtype, "same_kind"):
        raise TypeError(f"cannot set an array of {dtype} from values of {given.dtype}")
    return given.astype(dtype)


def _layout(
    shape: Shape, dtype: DTypeLike, allow_subarray: bool = True
) -> tuple[tuple[int, ...], DType]:
    given: Any = shape.tolist() if isinstance(shape, np.ndarray) else shape
    lengths = tuple(map(operator.index, given if isinstance(given, Sequence) else (given,)))
    element = np.dtype(dtype)
    if min(lengths, default=0) < 0:
        raise ValueError(f"a shape cannot be negative, and this is {lengths}")
    if element.hasobject or not element.itemsize or (element.shape and not allow_subarray):
        raise TypeError(f"a device array cannot hold {element}")
    base = element.base
    return lengths + element.shape, base if base.isnative else base.newbyteorder("=")
