"""Tries a kernel on a device."""

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from openclc_py.errors import DeviceError
from openclc_py.runtime import cache as disk_cache
from openclc_py.runtime import probe_kernel, table
from openclc_py.runtime.backends.interface import Refused
from openclc_py.runtime.geometry import Geometry
from openclc_py.runtime.memory import Allocation

if TYPE_CHECKING:
    from openclc_py.runtime.devices import Device


def problem_of(device: "Device", *, trust_record: bool = True) -> str:
    """Why no kernel runs here, or nothing. A listed device is not yet a working one."""
    parts = zip((device.name, device.driver, device.version), (60, 60, 70), strict=True)
    name = re.sub(rb"\W", b"_", b" ".join(text.encode()[:most] for text, most in parts)).decode()
    try:
        device.open()
        if not trust_record or not os.path.exists(disk_cache.path_of("working", name)):
            _run(device)
            disk_cache.write("working", name, b"")
    except DeviceError as error:
        with suppress(OSError):
            os.unlink(disk_cache.path_of("working", name))
        return str(error)
    return ""


def _run(device: "Device") -> None:
    api, answer = device.driver_api, bytearray(4)
    variant = table.Variant("probe", "probe", 0)
    kernel = table.Kernel("probe", (table.Param("answer", "global", "int"),), (variant,))
    source = probe_kernel.VULKAN_SOURCE if device.backend == "vulkan" else probe_kernel.SOURCE
    ptx = probe_kernel.PTX if device.backend == "cuda" else b""
    program = table.Program((source,), "", ptx=ptx)
    built = api.build(program, {variant.entry: kernel}, use_cache=False)
    try:
        queue, memory = api.new_queue(), Allocation(device, *api.allocate(len(answer)))
        built.kernel(kernel, variant).bind(Geometry((1,), (1,), None), ())(queue, memory)
        api.read(queue, memory.handle, 0, answer)
    except (api.DriverError, Refused) as error:
        raise DeviceError(f"a test kernel does not run: {error}") from None
    if memoryview(answer).cast("i")[0] != probe_kernel.ANSWER:
        raise DeviceError("a test kernel gave a wrong result")
