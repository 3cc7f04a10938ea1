"""Finds the devices of Vulkan's drivers that have what kernels need."""

import os
from collections.abc import Iterator
from typing import Any

from openclc_py.runtime import ranking
from openclc_py.runtime.backends.vulkan_driver import OLDEST_VULKAN, chain, ffi, instance, lib, vk
from openclc_py.runtime.properties import Properties

_NEEDED = ("shaderInt64", "bufferDeviceAddress", "timelineSemaphore")
_WANTED = (
    *("shaderFloat64", "shaderInt16", "shaderInt8", "storageBuffer16BitAccess"),
    *("storageBuffer8BitAccess", "shaderBufferInt64Atomics", "uniformBufferStandardLayout"),
)
_USUAL_UNITS = 16
"""Only some makers' extensions tell."""


def list_devices() -> Iterator[tuple[Any, Properties]]:
    try:
        found = vk.vkEnumeratePhysicalDevices(instance())
    except vk.VkError:
        # There is no driver.
        return
    for device in found:
        if vk.vkGetPhysicalDeviceProperties(device).apiVersion >= OLDEST_VULKAN:
            _, features = features_of(device)
            if features >= {*_NEEDED}:
                yield device, _describe(device, features)


def features_of(device: Any) -> tuple[list[Any], set[str]]:
    """The structs that turn on those that kernels use, and their names."""
    names = "Features2", "Vulkan11Features", "Vulkan12Features"
    offered, used, found = chain(*names), chain(*names), set()
    lib.vkGetPhysicalDeviceFeatures2(device, ffi.addressof(offered[0]))
    for has, gets in zip(
        [offered[0].features, *offered[1:]], [used[0].features, *used[1:]], strict=True
    ):
        for name in (each for each in (*_NEEDED, *_WANTED) if getattr(has, each, False)):
            setattr(gets, name, True)
            found.add(name)
    return used, found


def properties_of(device: Any, *names: str) -> list[Any]:
    """The first has the `properties`, with their `limits`."""
    asked = chain("Properties2", *names)
    lib.vkGetPhysicalDeviceProperties2(device, ffi.addressof(asked[0]))
    return asked


def _describe(device: Any, features: set[str]) -> Properties:
    general, first, second = properties_of(device, "Vulkan11Properties", "Vulkan12Properties")
    own, memory = general.properties, vk.vkGetPhysicalDeviceMemoryProperties(device)
    heaps = (memory.memoryHeaps[index] for index in range(memory.memoryHeapCount))
    size = max(each.size for each in heaps if each.flags & vk.VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
    is_cpu = own.deviceType == vk.VK_PHYSICAL_DEVICE_TYPE_CPU
    driver, release = (
        ffi.string(each).decode(errors="replace") for each in (second.driverName, second.driverInfo)
    )
    major, minor = vk.VK_VERSION_MAJOR(own.apiVersion), vk.VK_VERSION_MINOR(own.apiVersion)
    return Properties(
        name=ffi.string(own.deviceName).decode(errors="replace"),
        kind="cpu" if is_cpu else "gpu",
        backend="vulkan",
        platform=f"{ranking.VULKAN_PLATFORM}, {driver}",
        version=f"Vulkan {major}.{minor}",
        driver=release,
        compute_units=os.cpu_count() or 1 if is_cpu else _compute_units(device),
        memory=size,
        has_own_memory=own.deviceType == vk.VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
        max_allocation=min(first.maxMemoryAllocationSize, size),
        local_memory=own.limits.maxComputeSharedMemorySize,
        constant_memory=size,
        max_block=own.limits.maxComputeWorkGroupInvocations,
        max_block_sizes=tuple(own.limits.maxComputeWorkGroupSize),
        has_double="shaderFloat64" in features,
        has_images=False,
        is_nvidia=False,
        spirv_versions=(),
    )


def _compute_units(device: Any) -> int:
    extensions = {
        each.extensionName for each in vk.vkEnumerateDeviceExtensionProperties(device, None)
    }
    if "VK_NV_shader_sm_builtins" in extensions:
        return int(properties_of(device, "ShaderSMBuiltinsPropertiesNV")[1].shaderSMCount)
    if "VK_AMD_shader_core_properties2" in extensions:
        return int(properties_of(device, "ShaderCoreProperties2AMD")[1].activeComputeUnitCount)
    return _USUAL_UNITS
