"""Images and samplers."""

from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from openclc_py.errors import DeviceError
from openclc_py.runtime.devices import Device
from openclc_py.runtime.discovery import under_opencl
from openclc_py.runtime.memory import Allocation
from openclc_py.runtime.streams import current_stream, stream_for

_CHANNEL_TYPES = {
    **{f"int{bits}": f"SIGNED_INT{bits}" for bits in (8, 16, 32)},
    **{f"uint{bits}": f"UNSIGNED_INT{bits}" for bits in (8, 16, 32)},
    "float16": "HALF_FLOAT",
    "float32": "FLOAT",
}
_NORMALIZED_TYPES = {
    "uint8": "UNORM_INT8",
    "uint16": "UNORM_INT16",
    "int8": "SNORM_INT8",
    "int16": "SNORM_INT16",
}
_ADDRESSING = ("none", "clamp", "clamp_to_edge", "repeat", "mirrored_repeat")


class Image:
    """A copy of `pixels` on the current device, for an `image1d_t`, `image2d_t` or `image3d_t`.

    Axes run as in NumPy: depth, height, width, and last the channels if there are 2 or 4. By
    default, a third or fourth axis of at most 4 holds the channels. With `normalized`, kernels
    see 8- and 16-bit integers as floats from 0 to 1. Images are always OpenCL's, even on a GPU
    that CUDA drives.
    """

    def __init__(
        self, pixels: ArrayLike, *, channels: int | None = None, normalized: bool = False
    ) -> None:
        host = np.asarray(pixels)
        self.shape, self.dtype = host.shape, host.dtype.newbyteorder("=")
        if channels is None:
            has_channel_axis = host.ndim >= 3 and host.shape[-1] <= 4
            channels = host.shape[-1] if has_channel_axis else 1
        else:
            has_channel_axis = channels > 1
        extent = host.shape[:-1] if has_channel_axis else host.shape
        channel_types = _NORMALIZED_TYPES if normalized else _CHANNEL_TYPES
        if self.dtype.name not in channel_types:
            raise TypeError(
                f"pixels are {self.dtype}, and must be one of {', '.join(channel_types)}"
            )
        if (
            channels not in (1, 2, 4)
            or not 1 <= len(extent) <= 3
            or (channels > 1 and host.shape[-1] != channels)
        ):
            raise ValueError(
                f"an image has 1 to 3 axes of 1, 2 or 4 channels, and not the shape {host.shape}"
            )
        self._size = extent[::-1]
        device = under_opencl(current_stream().device)
        self._api = cast(Any, device.driver_api)
        try:
            handle = self._api.image(self._size, channels, channel_types[self.dtype.name])
        except self._api.DriverError as error:
            raise DeviceError(
                f"{device.name} cannot make an image of {host.shape} {self.dtype}: {error}"
            ) from None
        self._memory = Allocation(device, handle, 0)
        self.set(host)

    @property
    def device(self) -> Device:
        return self._memory.device

    @property
    def type(self) -> str:
        return f"image{len(self._size)}d_t"

    def set(self, pixels: ArrayLike) -> None:
        host = np.asarray(pixels)
        if (host.shape, host.dtype.newbyteorder("=")) != (self.shape, self.dtype):
            raise ValueError(
                f"pixels are {host.shape} of {host.dtype}, not {self.shape} of {self.dtype}"
            )
        self._transfer(self._api.write_image, np.asarray(host, self.dtype, order="C"))

    def get(self) -> NDArray[Any]:
        pixels = np.empty(self.shape, self.dtype)
        self._transfer(self._api.read_image, pixels)
        return pixels

    def _transfer(self, command: Any, host: NDArray[Any]) -> None:
        stream_for(self.device).transfer(
            self._memory, command, self._memory.handle, self._size, host
        )


class Sampler:
    """The argument for a `sampler_t`, on any device."""

    def __init__(
        self,
        *,
        normalized: bool = False,
        addressing: str = "clamp_to_edge",
        filter: str = "nearest",
    ) -> None:
        if addressing not in _ADDRESSING or filter not in ("nearest", "linear"):
            raise ValueError(
                f"addressing is one of {', '.join(_ADDRESSING)}, and filter is nearest or linear"
            )
        if "repeat" in addressing and not normalized:
            raise ValueError("repeating needs normalized coordinates")
        self.settings = bool(normalized), addressing, filter
