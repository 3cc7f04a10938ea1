"""A Vulkan device's buffers."""

import sys
from functools import partial
from typing import Any

from openclc_py.errors import DeviceError
from openclc_py.runtime.backends.vulkan_commands import Commands
from openclc_py.runtime.backends.vulkan_driver import check, ffi, lib, reporting, vk
from openclc_py.runtime.lifetime import hide_from_collector

ON_DEVICE = (vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,)
_VISIBLE = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
ON_HOST = (_VISIBLE | vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT, _VISIBLE)
_USES = vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
_USES |= vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
_USES |= lib.VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT


class Buffer:
    """It is given back once it has been dropped, and the commands so far have run."""

    def __init__(
        self, commands: Commands, kinds: list[int], size: int, wishes: tuple[int, ...]
    ) -> None:
        """`kinds` has the flags of each type of memory, and `wishes` those that would do."""
        device, self.commands, self.size = commands.device, commands, size
        self.handle: Any = ffi.NULL
        self._memory: Any = ffi.NULL
        hide_from_collector(self)
        with reporting():
            self.handle = vk.vkCreateBuffer(
                device, vk.VkBufferCreateInfo(size=size, usage=_USES), None
            )
            needs = vk.vkGetBufferMemoryRequirements(device, self.handle)
            usable = [index for index in range(len(kinds)) if needs.memoryTypeBits >> index & 1]
            fitting = [index for wish in wishes for index in usable if kinds[index] & wish == wish]
            if not fitting:
                raise DeviceError("the Vulkan driver has no memory for buffers")
            addressed = vk.VkMemoryAllocateFlagsInfo(
                flags=lib.VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT
            )
            wanted = vk.VkMemoryAllocateInfo(
                pNext=addressed, allocationSize=needs.size, memoryTypeIndex=fitting[0]
            )
            self._memory = vk.vkAllocateMemory(device, wanted, None)
            vk.vkBindBufferMemory(device, self.handle, self._memory, 0)
        asked = vk.VkBufferDeviceAddressInfo(buffer=self.handle)
        self.int_ptr = int(lib.vkGetBufferDeviceAddress(device, ffi.addressof(asked)))
        self.host_address = 0
        if wishes == ON_HOST:
            mapped = ffi.new("void **")
            check(lib.vkMapMemory(device, self._memory, 0, size, 0, mapped))
            self.host_address = int(ffi.cast("uintptr_t", mapped[0]))

    def __del__(self) -> None:
        if not sys.is_finalizing():
            self.commands.afterwards(
                partial(_free, self.commands.device, self.handle, self._memory)
            )


def _free(device: Any, buffer: Any, memory: Any) -> None:
    lib.vkDestroyBuffer(device, buffer, ffi.NULL)
    lib.vkFreeMemory(device, memory, ffi.NULL)
