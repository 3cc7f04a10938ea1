"""The Vulkan back end: memory, streams and events."""

import ctypes
import weakref
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from openclc_py.errors import DeviceError
from openclc_py.runtime import table
from openclc_py.runtime.backends.interface import Bytes, Command, bytes_at, enqueue_all
from openclc_py.runtime.backends.vulkan_commands import Commands, Event
from openclc_py.runtime.backends.vulkan_devices import features_of, properties_of
from openclc_py.runtime.backends.vulkan_driver import ffi, lib, reporting, vk
from openclc_py.runtime.backends.vulkan_kernels import Bindings, BuiltProgram
from openclc_py.runtime.backends.vulkan_memory import ON_DEVICE, ON_HOST, Buffer
from openclc_py.runtime.properties import Properties

_SMALL_STAGE, _LARGE_STAGE = 64 << 10, 4 << 20
_NVIDIA = 0x10DE


class Backend:
    DriverError: type[Exception] = DeviceError
    default_queue = None
    times_any_queue = True
    works_in_host_memory = False
    launches_per_batch = 64

    def __init__(self, device: Any, properties: Properties, context: None = None) -> None:
        self.properties = properties
        self._described = properties_of(device, "SubgroupProperties", "FloatControlsProperties")
        floats = self._described[2]
        self.subnormal_widths = tuple(
            bits for bits in (32, 64) if getattr(floats, f"shaderDenormPreserveFloat{bits}")
        )
        self.is_nvidia = self._described[0].properties.vendorID == _NVIDIA
        self.limits, self.subgroup = (
            self._described[0].properties.limits,
            self._described[1].subgroupSize,
        )
        families = vk.vkGetPhysicalDeviceQueueFamilyProperties(device)
        family = next(
            i for i, each in enumerate(families) if each.queueFlags & vk.VK_QUEUE_COMPUTE_BIT
        )
        queues = vk.VkDeviceQueueCreateInfo(
            queueFamilyIndex=family, queueCount=1, pQueuePriorities=[1.0]
        )
        features, _ = features_of(device)
        with reporting():
            self.context = vk.vkCreateDevice(
                device, vk.VkDeviceCreateInfo(pNext=features[0], pQueueCreateInfos=[queues]), None
            )
            self.commands = Commands(self.context, family)
        memory = vk.vkGetPhysicalDeviceMemoryProperties(device)
        self._kinds = [memory.memoryTypes[i].propertyFlags for i in range(memory.memoryTypeCount)]
        self._stages: dict[int, list[Buffer]] = defaultdict(list)
        self._pinned: weakref.WeakSet[Buffer] = weakref.WeakSet()

    @cached_property
    def bindings(self) -> Bindings:
        return Bindings(self)

    def build(
        self, program: table.Program, kernels: dict[str, table.Kernel], *, use_cache: bool = True
    ) -> BuiltProgram:
        return BuiltProgram(self, program)

    def batch(self, commands: Sequence[Command]) -> Command:
        return partial(enqueue_all, commands)

    def new_queue(self, *, is_timed: bool = False) -> object:
        """Streams share the device's one queue."""
        return object()

    def flush(self, queue: object) -> None:
        self.commands.flush()

    def mark(self, queue: object, *, is_timed: bool = False) -> Event:
        event = Event(self.commands, is_timed=is_timed)
        self.commands.flush()
        return event

    def wait_on(self, queue: object, event: Event) -> None:
        """All commands run in order."""

    def is_done(self, event: Event) -> bool:
        return self.commands.is_done(event.number)

    def is_idle(self, queue: object) -> None:
        return None

    def block_until(self, event: Event) -> None:
        try:
            event.wait()
        except DeviceError:
            # `is_done` reports it, on the waiting thread.
            return

    def seconds_between(self, start: Event, end: Event) -> float:
        return float((end.ticks - start.ticks) * self.limits.timestampPeriod / 1e9)

    def time_of(self, event: Event) -> int:
        return int(event.ticks * self.limits.timestampPeriod)

    def allocate(self, size: int) -> tuple[Buffer, int]:
        self.commands.flush()
        self.commands.tidy()
        buffer = Buffer(self.commands, self._kinds, size, ON_DEVICE)
        return buffer, buffer.int_ptr

    def pinned(self, queue: object, size: int) -> Bytes:
        self._pinned.add(buffer := Buffer(self.commands, self._kinds, size, ON_HOST))
        return bytes_at(buffer.host_address, size, buffer)

    def copy(
        self, queue: object, to: Buffer, to_offset: int, source: Buffer, offset: int, size: int
    ) -> None:
        region = ffi.new("VkBufferCopy *", (offset, to_offset, size))
        with self.commands.lock:
            lib.vkCmdCopyBuffer(self.commands.next(), source.handle, to.handle, 1, region)
            self.commands.recorded()

    def fill(self, queue: object, buffer: Buffer, offset: int, size: int, pattern: bytes) -> None:
        word = (pattern * 4)[:4]
        if not (offset % 4 or size % 4) and (word * len(pattern)).startswith(pattern):
            with self.commands.lock:
                lib.vkCmdFillBuffer(
                    self.commands.next(),
                    buffer.handle,
                    offset,
                    size,
                    int.from_bytes(word, "little"),
                )
                return self.commands.recorded()
        done = min(size, _SMALL_STAGE)
        self.send(queue, buffer, offset, pattern * (done // len(pattern)))
        while done < size:
            self.copy(queue, buffer, offset + done, buffer, offset, min(done, size - done))
            done *= 2
        return None

    def send(self, queue: object, buffer: Buffer, offset: int, host: Any) -> Event:
        data = ffi.from_buffer(host)
        stage = self._stage(len(data))
        ctypes.memmove(stage.host_address, int(ffi.cast("uintptr_t", data)), len(data))
        self.copy(queue, buffer, offset, stage, 0, len(data))
        self.commands.afterwards(partial(self._stages[stage.size].append, stage))
        return Event(self.commands)

    def write(
        self, queue: object, buffer: Buffer, offset: int, host: Any, blocks: bool = True
    ) -> Event:
        data = np.frombuffer(ffi.buffer(ffi.from_buffer(host)), np.uint8)
        if place := self._in_pinned(data):
            self.copy(queue, buffer, offset, *place, len(data))
        else:
            sent = [Event(self.commands)]
            for start in range(0, len(data), _LARGE_STAGE):
                # One is filled while the device empties another.
                sent = [
                    sent[-1],
                    self.send(queue, buffer, offset + start, data[start:][:_LARGE_STAGE]),
                ]
                sent[0].wait()
        return self._ending(blocks)

    def read(
        self, queue: object, buffer: Buffer, offset: int, host: Any, blocks: bool = True
    ) -> Event:
        data = np.frombuffer(ffi.buffer(ffi.from_buffer(host)), np.uint8)
        if place := self._in_pinned(data):
            self.copy(queue, *place, buffer, offset, len(data))
            return self._ending(blocks)
        stage = self._stage(len(data))
        for start in range(0, len(data), stage.size):
            size = min(stage.size, len(data) - start)
            self.copy(queue, stage, 0, buffer, offset + start, size)
            self._ending(True)
            ctypes.memmove(data.ctypes.data + start, stage.host_address, size)
        self._stages[stage.size].append(stage)
        return Event(self.commands)

    def _ending(self, blocks: bool) -> Event:
        event = Event(self.commands)
        if blocks:
            event.wait()
        return event

    def _stage(self, size: int) -> Buffer:
        size = _SMALL_STAGE if size <= _SMALL_STAGE else _LARGE_STAGE
        with self.commands.lock:
            self.commands.tidy()
            spare = self._stages[size]
            return spare.pop() if spare else Buffer(self.commands, self._kinds, size, ON_HOST)

    def _in_pinned(self, data: Bytes) -> tuple[Buffer, int] | None:
        places = ((each, data.ctypes.data - each.host_address) for each in self._pinned)
        return next(((each, start) for each, start in places if 0 <= start < each.size), None)
