"""The one queue of a Vulkan device, on which every stream's commands run in order.

Handing commands to the driver costs several launches, so while the device is busy they gather in
one command buffer. Each such batch has a number, which a semaphore counts up to.
"""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from openclc_py.runtime.backends.vulkan_driver import check, ffi, lib, vk

_MOST_GATHERED = 64
_MOST_IN_FLIGHT = 256
_QUERIES_PER_POOL = 256
_FOR_EVER = (1 << 64) - 1
_STAGES = vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | vk.VK_PIPELINE_STAGE_TRANSFER_BIT
_WRITES = vk.VK_ACCESS_SHADER_WRITE_BIT | vk.VK_ACCESS_TRANSFER_WRITE_BIT
_READS = (
    vk.VK_ACCESS_SHADER_READ_BIT | vk.VK_ACCESS_TRANSFER_READ_BIT | vk.VK_ACCESS_UNIFORM_READ_BIT
)
_NULL = ffi.NULL


class Commands:
    def __init__(self, device: Any, family: int) -> None:
        self.device = device
        self.lock = threading.RLock()
        self.submitted = 0
        self.open: Any = None
        self.pipeline: Any = None
        """The one that the open buffer has bound."""
        self._count = 0
        self._queue = vk.vkGetDeviceQueue(device, family, 0)
        flags = vk.VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT
        self._pool = vk.vkCreateCommandPool(
            device, vk.VkCommandPoolCreateInfo(flags=flags, queueFamilyIndex=family), None
        )
        counting = vk.VkSemaphoreTypeCreateInfo(semaphoreType=vk.VK_SEMAPHORE_TYPE_TIMELINE)
        self._semaphore = vk.vkCreateSemaphore(
            device, vk.VkSemaphoreCreateInfo(pNext=counting), None
        )
        self._spare: list[Any] = []
        self._spare_queries: list[tuple[Any, int]] = []
        self._waiting: deque[tuple[int, Callable[[], object]]] = deque()
        self._done = ffi.new("uint64_t *")
        self._signal, self._buffers = ffi.new("uint64_t[1]"), ffi.new("VkCommandBuffer[1]")
        self._values = vk.VkTimelineSemaphoreSubmitInfo(pSignalSemaphoreValues=self._signal)
        self._structs = (
            vk.VkCommandBufferBeginInfo(flags=vk.VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT),
            vk.VkSubmitInfo(
                pNext=self._values,
                pCommandBuffers=self._buffers,
                pSignalSemaphores=[self._semaphore],
            ),
            vk.VkMemoryBarrier(srcAccessMask=_WRITES, dstAccessMask=_READS | _WRITES),
            vk.VkMemoryBarrier(srcAccessMask=_WRITES, dstAccessMask=vk.VK_ACCESS_HOST_READ_BIT),
        )
        self._begin, self._submit, self._between, self._to_host = map(ffi.addressof, self._structs)

    def next(self) -> Any:
        """The buffer for a command that follows all others. Callers hold the lock."""
        if (buffer := self.open) is None:
            self.open = buffer = self._begun()
        lib.vkCmdPipelineBarrier(buffer, _STAGES, _STAGES, 0, 1, self._between, 0, _NULL, 0, _NULL)
        return buffer

    def recorded(self) -> None:
        self._count += 1
        if self._count >= _MOST_GATHERED or (
            self._count % 8 == 1 and self.done() == self.submitted
        ):
            self.flush()

    @property
    def latest(self) -> int:
        """The number of the batch that has the latest command."""
        return (self.open is not None) + self.submitted

    def flush(self) -> None:
        with self.lock:
            if (buffer := self.open) is None:
                return
            host = vk.VK_PIPELINE_STAGE_HOST_BIT
            lib.vkCmdPipelineBarrier(buffer, _STAGES, host, 0, 1, self._to_host, 0, _NULL, 0, _NULL)
            check(lib.vkEndCommandBuffer(buffer))
            self._signal[0], self._buffers[0] = self.submitted + 1, buffer
            check(lib.vkQueueSubmit(self._queue, 1, self._submit, _NULL))
            self.submitted += 1
            self.open, self.pipeline, self._count = None, None, 0
            self.afterwards(lambda: self._spare.append(buffer))

    def done(self) -> int:
        """The number of the last batch that has run."""
        with self.lock:
            check(lib.vkGetSemaphoreCounterValue(self.device, self._semaphore, self._done))
            return int(self._done[0])

    def is_done(self, number: int) -> bool:
        if number > self.submitted:
            self.flush()
        return self.done() >= number

    def wait(self, number: int) -> None:
        if not self.is_done(number):
            wanted = vk.VkSemaphoreWaitInfo(pSemaphores=[self._semaphore], pValues=[number])
            check(lib.vkWaitSemaphores(self.device, ffi.addressof(wanted), _FOR_EVER))

    def afterwards(self, action: Callable[[], object]) -> None:
        """Once all commands so far have run. The collector calls this, so it takes no lock."""
        self._waiting.append((self.latest, action))

    def tidy(self) -> None:
        with self.lock:
            done = self.done()
            while self._waiting and self._waiting[0][0] <= done:
                self._waiting.popleft()[1]()

    def timestamp(self) -> tuple[Any, int]:
        """Records one. Give it back to `release`."""
        if not self._spare_queries:
            kind = vk.VkQueryPoolCreateInfo(
                queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=_QUERIES_PER_POOL
            )
            pool = vk.vkCreateQueryPool(self.device, kind, None)
            self._spare_queries += [(pool, index) for index in range(_QUERIES_PER_POOL)]
        (pool, index), buffer = self._spare_queries.pop(), self.next()
        lib.vkCmdResetQueryPool(buffer, pool, index, 1)
        lib.vkCmdWriteTimestamp(buffer, vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, index)
        return pool, index

    def release(self, query: tuple[Any, int]) -> None:
        self.afterwards(lambda: self._spare_queries.append(query))

    def _begun(self) -> Any:
        # A host that runs far ahead would fill the memory with commands.
        self.wait(max(self.submitted - _MOST_IN_FLIGHT, 0))
        self.tidy()
        wanted = (
            None
            if self._spare
            else vk.VkCommandBufferAllocateInfo(commandPool=self._pool, commandBufferCount=1)
        )
        buffer = (
            vk.vkAllocateCommandBuffers(self.device, wanted)[0] if wanted else self._spare.pop()
        )
        check(lib.vkBeginCommandBuffer(buffer, self._begin))
        return buffer


class Event:
    def __init__(self, commands: Commands, *, is_timed: bool = False) -> None:
        self.commands = commands
        with commands.lock:
            self.query = commands.timestamp() if is_timed else None
            self.number = commands.latest

    def __del__(self) -> None:
        if self.query:
            self.commands.release(self.query)

    def wait(self) -> None:
        self.commands.wait(self.number)

    @property
    def ticks(self) -> int:
        assert self.query
        self.wait()
        result, flags = (
            ffi.new("uint64_t *"),
            vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT,
        )
        check(lib.vkGetQueryPoolResults(self.commands.device, *self.query, 1, 8, result, 8, flags))
        return int(result[0])
