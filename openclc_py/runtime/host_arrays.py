"""Lends NumPy arrays to one launch, as if the kernel worked on them where they are.

Contiguous arrays that overlap become views of one allocation, so they overlap on the device too.
Any other array is passed as its copy in C order. A CPU works in the host's memory directly.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from openclc_py.runtime import transfers
from openclc_py.runtime.arrays import Array
from openclc_py.runtime.backends.interface import bytes_at
from openclc_py.runtime.memory import ALIGNMENT, Allocation, aligned_bytes
from openclc_py.runtime.streams import Stream


class HostArgument(NamedTuple):
    label: str
    values: NDArray[Any]
    is_written: bool
    alignment: int


class _Span(NamedTuple):
    """A contiguous array that stands for an argument."""

    start: int
    end: int
    position: int
    values: NDArray[Any]


class Loan:
    def __init__(
        self, stream: Stream, arguments: dict[int, HostArgument], *, takes_offsets: bool
    ) -> None:
        self.stream = stream
        self.arguments = arguments
        self.takes_offsets = takes_offsets
        # Small inputs are cheaper to copy than to wait for.
        can_be_sent = not any(
            each.is_written or each.values.nbytes > transfers.SENT_UP_TO
            for each in arguments.values()
        )
        self.is_in_place = (
            takes_offsets and not can_be_sent and stream.device.driver_api.works_in_host_memory
        )
        self.arrays: dict[int, Array] = {}
        self._copies: dict[int, NDArray[Any]] = {}
        self.spans = sorted(self._span(position) for position in arguments)
        if self._copies and len(arguments) > 1:
            # An array that one parameter needs copied is that copy for its others too.
            self.spans = sorted(self._span(position) for position in arguments)
        self._refuse_unclear_overlap()
        group: list[_Span] = []
        for span in self.spans:
            is_apart = not group or span.start >= max(each.end for each in group)
            if group and (is_apart or (not takes_offsets and span.start > group[0].start)):
                self._lend(group)
                group = []
            group.append(span)
        self._lend(group)

    def give_back(self) -> None:
        """Bring what the kernel may have written up to date."""
        if self.is_in_place:
            try:
                self.stream.synchronize()
            except KeyboardInterrupt:
                self.stream.in_flight.append(self.spans)
                raise
        for _, _, position, values in self.spans:
            argument, array = self.arguments[position], self.arrays[position]
            if argument.is_written and not self.is_in_place:
                transfers.download(self.stream, array._memory, array._offset, values)
            if argument.is_written and values is not argument.values:
                argument.values[...] = values

    def _span(self, position: int) -> _Span:
        label, values, is_written, alignment = self.arguments[position]
        if is_written and not values.flags.writeable:
            raise ValueError(f"{label}: the kernel may write this array, and it is read-only")
        is_contiguous = values.flags.c_contiguous
        if is_written and not is_contiguous and _overlaps_itself(values):
            raise ValueError(f"{label}: the kernel may write this array, and its elements overlap")
        start = values.ctypes.data
        # Only where an array is used in place, or with others, does its own address matter.
        is_misaligned = start % alignment and (self.is_in_place or len(self.arguments) > 1)
        needs_copy = not is_contiguous or not values.dtype.isnative or is_misaligned
        if needs_copy and id(values) not in self._copies:
            self._copies[id(values)] = _aligned_copy(values)
        if id(values) in self._copies:
            values = self._copies[id(values)]
            start = values.ctypes.data
        return _Span(start, start + values.nbytes, position, values)

    def _refuse_unclear_overlap(self) -> None:
        for span in self.spans:
            first = self.arguments[span.position]
            if span.values is first.values and self.takes_offsets:
                continue
            for second in self.arguments.values():
                is_relevant = second is not first and (first.is_written or second.is_written)
                if (
                    is_relevant
                    and second.values is not first.values
                    and _share_memory(first.values, second.values)
                ):
                    raise ValueError(
                        f"{first.label}: it overlaps {second.label}, and the kernel may write"
                        " one of them, but it cannot be passed where it lies; pass a copy"
                    )

    def _lend(self, group: list[_Span]) -> None:
        device, start, end = self.stream.device, group[0].start, max(span.end for span in group)
        # Arrays keep their alignment if the allocation starts on the boundary before them.
        is_shifted = self.is_in_place or group[-1].start > start
        base = start - start % ALIGNMENT if is_shifted else start
        if self.is_in_place and end > start:
            api: Any = device.driver_api
            memory = Allocation(device, api.wrap_host(bytes_at(base, end - base)), base)
        else:
            memory = device.pool.allocate(end - base)
            transfers.upload(self.stream, memory, start - base, bytes_at(start, end - start))
        for span in group:
            self.arrays[span.position] = Array(
                memory, span.start - base, span.values.shape, span.values.dtype
            )


def _aligned_copy(values: NDArray[Any]) -> NDArray[Any]:
    native = values.dtype.newbyteorder("=")
    copy: NDArray[Any] = np.ndarray(values.shape, native, aligned_bytes(values.nbytes))
    copy[...] = values
    return copy


def _share_memory(first: NDArray[Any], second: NDArray[Any]) -> bool:
    try:
        return np.shares_memory(first, second, max_work=1_000_000)
    except np.exceptions.TooHardError:
        return True


def _overlaps_itself(values: NDArray[Any]) -> bool:
    reach = values.itemsize
    for stride, length in sorted(zip(map(abs, values.strides), values.shape, strict=True)):
        if length > 1 and stride < reach:
            return True
        reach += stride * (length - 1)
    return False
