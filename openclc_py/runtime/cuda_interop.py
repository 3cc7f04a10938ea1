"""Shares memory with PyTorch, CuPy and the like, both ways and without a copy.

They enqueue their own work unseen, so shared memory has their streams as homes, as in interop.py.
"""

import ctypes
import sys
from typing import Any

import numpy as np

from openclc_py.errors import DeviceError
from openclc_py.runtime import discovery
from openclc_py.runtime.arrays import Array
from openclc_py.runtime.backends.interface import LEGACY_STREAM
from openclc_py.runtime.memory import ALIGNMENT, Allocation
from openclc_py.runtime.streams import Stream, chosen_stream

_DLPACK_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}
_MOST_VIEWS = 256
_views: dict[object, Array] = {}


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("kind", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Borrowed:
    """A buffer that lives as long as its owner does."""

    def __init__(self, address: int, owner: object) -> None:
        self.int_ptr = address
        self.owner = owner


class _BorrowedStream(Stream):
    def __del__(self) -> None:
        """None of our work is on it, and its handle may not outlast this."""


def from_cuda(foreign: Any) -> tuple[Array, bool]:
    """The array, and whether it is read-only."""
    if not discovery.cuda_devices():
        raise DeviceError("an array in CUDA's memory needs the [cuda] extra of openclc-py")
    from openclc_py.runtime.backends.cuda import device_of_address

    owner = foreign
    if hasattr(type(foreign), "__cuda_array_interface__") or not hasattr(foreign, "__dlpack__"):
        described = foreign.__cuda_array_interface__
    else:
        described = _described(owner := foreign.__dlpack__(stream=LEGACY_STREAM))
    (address, is_read_only), shape = described["data"], tuple(described["shape"])
    fields = described.get("descr") if described["typestr"][1] == "V" else None
    dtype = np.dtype(fields or described["typestr"])
    if described.get("mask") is not None or not _is_contiguous(
        shape, described.get("strides"), dtype.itemsize
    ):
        raise ValueError("a CUDA array must be contiguous, in C order, to be shared")
    ordinal = device_of_address(address) if address else discovery.cuda_devices()[0].handle
    device = next(each for each in discovery.cuda_devices() if each.handle == ordinal).open()
    stream = described.get("stream")
    if (torch := sys.modules.get("torch")) and isinstance(foreign, torch.Tensor):
        stream = torch.cuda.current_stream(ordinal).cuda_stream
    base = address - address % ALIGNMENT
    memory = Allocation(device, _Borrowed(base, owner), base)
    with device.lock:
        _stream_of(device, stream).share(memory)
    return Array(memory, address - base, shape, dtype), is_read_only


def quick_views(arguments: tuple[Any, ...]) -> list[Any] | None:
    """The arguments with PyTorch's and CuPy's arrays as ours, or `None` if there are none.

    These views own nothing, and are kept for the next launch on the same memory.
    """
    views, is_changed = list(arguments), False
    for position, foreign in enumerate(arguments):
        if (key_of := _KEYS.get(type(foreign).__module__)) and (key := key_of(foreign)):
            if (stream := chosen_stream.get()) and stream.is_recording:
                return None
            if key not in _views:
                if len(_views) >= _MOST_VIEWS:
                    _views.clear()
                _views[key] = view = from_cuda(foreign)[0]
                view._memory.handle.owner = None
            views[position], is_changed = _views.get(key, foreign), True
    return views if is_changed else None


def _torch_key(tensor: Any) -> object:
    if not getattr(tensor, "is_cuda", False) or tensor.requires_grad or not tensor.is_contiguous():
        return None
    device = tensor.get_device()
    stream = sys.modules["torch"]._C._cuda_getCurrentRawStream(device)
    return tensor.data_ptr(), device, stream, tensor.shape, tensor.dtype


def _cupy_key(array: Any) -> object:
    if not getattr(array, "_c_contiguous", False):
        return None
    device = (memory := array.data).device_id
    stream = sys.modules["cupy"].cuda.get_current_stream(device)
    return memory.ptr, device, stream.ptr, array.shape, array.dtype


_KEYS = {"torch": _torch_key, "cupy": _cupy_key}


def array_interface(array: Array) -> dict[str, Any]:
    """The interface has no word for the stream that its reader will use, so each may be it."""
    _share(array, [*_current_streams(array.device.handle)])
    described = {"shape": array.shape, "typestr": array.dtype.str, "descr": array.dtype.descr}
    address = array._start if array.size else 0
    return described | {"data": (address, False), "stream": LEGACY_STREAM, "version": 3}


def dlpack_capsule(array: Array, stream: int | None) -> Any:
    """NumPy makes the capsule, of memory that it never reads, and so its deleter is in C."""
    _share(array, [] if stream == -1 else [stream])
    capsule = np.asarray(_Disguise(array)).__dlpack__()
    tensor = _Tensor.from_address(_capsule_pointer(capsule, b"dltensor"))
    tensor.device_type, tensor.device_id = array.__dlpack_device__()
    return capsule


class _Disguise:
    def __init__(self, array: Array) -> None:
        self.array = array
        described = {"shape": array.shape, "typestr": array.dtype.str, "version": 3}
        self.__array_interface__ = described | {"data": (array._start, False)}


def _share(array: Array, streams: list[int | None]) -> None:
    """A stream that may be destroyed at any time is no home, and only waits for the array once."""
    device = array.device
    lasting = [None, 0, LEGACY_STREAM, *_current_streams(device.handle)]
    with device.lock:
        _stream_of(device, LEGACY_STREAM).share(array._memory)
        for handle in streams:
            stream = _stream_of(device, handle)
            (stream.share if handle in lasting else stream.take_over)(array._memory)


def _current_streams(ordinal: int) -> dict[int, object]:
    """By their handles."""
    streams = {}
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        stream = torch.cuda.current_stream(ordinal)
        streams[stream.cuda_stream] = stream
    if cupy := sys.modules.get("cupy"):
        stream = cupy.cuda.get_current_stream(ordinal)
        streams[stream.ptr] = stream
    return streams


def _stream_of(device: Any, handle: int | None) -> Stream:
    stream: Stream = device.default_stream
    if handle not in (None, 0, LEGACY_STREAM):
        queue = device.driver_api.adopt(handle, _current_streams(device.handle).get(handle or 0))
        found = (each for each in device.streams if each._queue == queue)
        stream = next(found, None) or _BorrowedStream.on(device, queue)
    stream.is_shared = True
    return stream


def _described(capsule: Any) -> dict[str, Any]:
    tensor = _Tensor.from_address(_capsule_pointer(capsule, b"dltensor"))
    if tensor.kind not in _DLPACK_KINDS or tensor.lanes != 1:
        raise ValueError("NumPy has no dtype for the elements of this CUDA array")
    size = tensor.bits // 8
    return {
        "data": ((tensor.data or 0) + tensor.byte_offset, False),
        "shape": tensor.shape[: tensor.ndim],
        "strides": [size * step for step in tensor.strides[: tensor.ndim]]
        if tensor.strides
        else None,
        "typestr": f"<{_DLPACK_KINDS[tensor.kind]}{size}",
    }


def _is_contiguous(shape: tuple[int, ...], strides: Any, step: int) -> bool:
    for length, stride in zip(shape[::-1], (strides or ())[::-1], strict=False):
        if length > 1 and stride != step and 0 not in shape:
            return False
        step *= length
    return True
