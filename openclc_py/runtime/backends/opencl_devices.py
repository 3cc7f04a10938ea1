"""Finds OpenCL's devices."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyopencl as cl

from openclc_py.runtime.backends.opencl_loader import platforms
from openclc_py.runtime.properties import Properties


def list_devices() -> Iterator[list[tuple[Any, Properties]]]:
    """For each driver, its devices' handles and properties."""
    for platform in platforms():
        with suppress(cl.Error):
            yield [(device, describe(device)) for device in platform.get_devices()]


def describe(device: Any) -> Properties:
    def optional(name: str) -> Any:
        try:
            return getattr(device, name)
        except cl.Error:
            return None

    kinds = {"cpu": cl.device_type.CPU, "gpu": cl.device_type.GPU}
    return Properties(
        name=device.name,
        kind=next((kind for kind, bit in kinds.items() if device.type & bit), "accelerator"),
        backend="opencl",
        platform=device.platform.name,
        version=device.platform.version,
        driver=device.driver_version,
        compute_units=device.max_compute_units,
        memory=device.global_mem_size,
        has_own_memory=not optional("host_unified_memory"),
        max_allocation=device.max_mem_alloc_size,
        local_memory=device.local_mem_size,
        constant_memory=device.max_constant_buffer_size,
        max_block=device.max_work_group_size,
        max_block_sizes=tuple(device.max_work_item_sizes),
        has_double=bool(optional("double_fp_config")),
        has_images=bool(device.image_support),
        is_nvidia=device.platform.name == "NVIDIA CUDA",
        spirv_versions=tuple(
            sorted(v.removeprefix("SPIR-V_") for v in (optional("il_version") or "").split())
        ),
    )


def driver_problems() -> Iterator[tuple[str, str]]:
    """Each installed driver that offers no device, and why. The loader passes them over."""
    for platform in platforms():
        try:
            if not platform.get_devices():
                yield platform.name, "it found no device"
        except cl.Error as error:
            yield platform.name, f"it found no device ({error})"
    vendors = Path(os.environ.get("OCL_ICD_VENDORS") or "/etc/OpenCL/vendors")
    for entry in sorted(vendors.glob("*.icd")) if vendors.is_dir() else ():
        try:
            ctypes.CDLL(os.fsdecode(entry.read_bytes()).strip())
        except OSError as error:
            yield str(entry), f"its library does not load: {error}"
