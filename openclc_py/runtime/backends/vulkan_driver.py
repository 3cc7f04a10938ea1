"""Calls Vulkan's loader through the `vulkan` package."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import vulkan as vk

from openclc_py.errors import DeviceError

__all__ = ["ffi", "lib", "vk"]

ffi: Any = vk.ffi
lib: Any = vk.lib
"""Its functions cost a tenth of the package's own, which convert each argument."""
OLDEST_VULKAN = vk.VK_MAKE_VERSION(1, 2, 0)


@cache
def instance() -> Any:
    application = vk.VkApplicationInfo(pEngineName="openclc", apiVersion=OLDEST_VULKAN)
    return vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)


def check(status: int) -> None:
    if status < 0:
        raise _error(vk.exception_codes.get(status, vk.VkError))


@contextmanager
def reporting() -> Iterator[None]:
    try:
        yield
    except (vk.VkError, vk.VkException) as error:
        raise _error(type(error)) from None


def _error(kind: type) -> DeviceError:
    return DeviceError(f"the Vulkan driver reports {kind.__name__.removeprefix('VkError')}")


def chain(*names: str) -> list[Any]:
    """Empty structs of `VkPhysicalDevice...`, each of which leads to the next."""
    made = [getattr(vk, f"VkPhysicalDevice{name}")() for name in names]
    for first, second in zip(made, made[1:], strict=False):  # noqa: RUF007
        first.pNext = ffi.addressof(second)
    return made
