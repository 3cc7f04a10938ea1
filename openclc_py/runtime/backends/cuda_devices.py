"""Finds the devices of CUDA's driver."""

from collections.abc import Iterator
from typing import Any

from openclc_py.runtime import ranking
from openclc_py.runtime.backends.cuda_driver import checked, cu
from openclc_py.runtime.properties import Properties


def list_devices() -> Iterator[tuple[Any, Properties]]:
    try:
        if cu.cuInit(0)[0]:
            return
    except RuntimeError:
        # There is no driver.
        return
    for ordinal in range(checked(*cu.cuDeviceGetCount())):
        if capability_of(ordinal) >= ranking.OLDEST_CUDA:
            yield ordinal, _describe(ordinal)


def capability_of(device: int) -> int:
    return 10 * _ask(device, "COMPUTE_CAPABILITY_MAJOR") + _ask(device, "COMPUTE_CAPABILITY_MINOR")


def _ask(device: int, name: str) -> int:
    attribute = getattr(cu.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
    return int(checked(*cu.cuDeviceGetAttribute(attribute, device)))


def _describe(device: int) -> Properties:
    major, minor = divmod(checked(*cu.cuDriverGetVersion()) // 10, 100)
    memory = checked(*cu.cuDeviceTotalMem(device))
    return Properties(
        name=checked(*cu.cuDeviceGetName(256, device)).partition(b"\0")[0].decode(),
        kind="gpu",
        backend="cuda",
        platform=ranking.CUDA_PLATFORM,
        version=f"CUDA {major}.{minor}",
        driver=f"{major}.{minor}",
        compute_units=_ask(device, "MULTIPROCESSOR_COUNT"),
        memory=memory,
        has_own_memory=not _ask(device, "INTEGRATED"),
        max_allocation=memory,
        local_memory=_ask(device, "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"),
        constant_memory=_ask(device, "TOTAL_CONSTANT_MEMORY"),
        max_block=_ask(device, "MAX_THREADS_PER_BLOCK"),
        max_block_sizes=tuple(_ask(device, f"MAX_BLOCK_DIM_{axis}") for axis in "XYZ"),
        has_double=True,
        has_images=False,
        is_nvidia=True,
        spirv_versions=(),
    )
