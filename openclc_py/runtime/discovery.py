"""Lists the devices, best first, and takes the first that works. c/devices.c is its twin."""

import gc
import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby
from typing import Any

from openclc_py.errors import DeviceError
from openclc_py.runtime import installation, lifetime, ranking
from openclc_py.runtime.backends import opencl_loader
from openclc_py.runtime.devices import Device, opening
from openclc_py.runtime.probe import problem_of
from openclc_py.runtime.streams import chosen_stream

_KINDS = ("cpu", "gpu", "accelerator")
_BACKENDS = ("cuda", "opencl", "vulkan")
_OUT_OF_ORDER = 1


def devices() -> list[Device]:
    """Every device, best first, and then Vulkan's, which executables do not see.

    `OPENCLC_DEVICE` can be a position in this list.
    """
    lifetime.refuse_after_fork()
    with opening:
        return [*_cuda_devices(), *_opencl_devices(), *_vulkan_devices()]


def device(wish: "int | str | Device | None" = None) -> Device:
    """The current device, or the best working one that `wish` names as `OPENCLC_DEVICE` would."""
    lifetime.refuse_after_fork()
    if isinstance(wish, Device):
        return wish.open()
    if wish is None and (stream := chosen_stream.get()):
        return stream.device
    with opening:
        return _default() if wish is None else _choose(str(wish), repr(wish))


def matching(wish: str, *, with_vulkan: bool = True) -> Iterator[Device]:
    """In the order to try them. A back end is started only if the caller gets as far as that."""
    wish = wish.lower()
    if re.fullmatch("[0-9]{1,2}", wish):
        yield from devices()[int(wish) :][:1]
        return
    turns = [("cuda", ""), ("opencl", ""), ("vulkan", "")]
    if not wish:
        # Any way to a GPU beats a CPU.
        turns[1:1] = [("opencl", "gpu"), ("vulkan", "gpu")]
    listers: dict[str, Callable[[], list[Device]]] = {
        "cuda": cuda_devices,
        "opencl": _opencl_devices,
        "vulkan": _vulkan_devices,
    }
    seen: set[Device] = set()
    for backend, kind in turns:
        is_ruled_out = (wish in _BACKENDS and wish != backend) or (wish, backend) == ("cpu", "cuda")
        if is_ruled_out or (backend == "vulkan" and not with_vulkan):
            continue
        listed = _from_own_turn(listers[backend]())
        for each in (each for each in listed if kind in ("", each.kind) and each not in seen):
            seen.add(each)
            if wish in _KINDS or wish in _BACKENDS:
                yield from [each] * (wish in (each.kind, each.backend))
            elif wish in f"{each.name}\n{each.platform}\n{each.version}".lower():
                yield each


def _from_own_turn(ranked: list[Device]) -> Iterator[Device]:
    """Each local rank starts at another device of the same model."""
    for _, group in groupby(ranked, lambda each: (each.name, each.compute_units, each.version)):
        equals = list(group)
        own = ranking.local_rank() % len(equals)
        yield from equals[own:] + equals[:own]


def under_opencl(given: Device) -> Device:
    """The same hardware."""
    if given.backend == "opencl":
        return given
    ours, twins = (
        [each for each in listed() if each.name == given.name and each.is_nvidia >= given.is_nvidia]
        for listed in (
            cuda_devices if given.backend == "cuda" else _vulkan_devices,
            _opencl_devices,
        )
    )
    if len(twins) <= ours.index(given):
        raise DeviceError(f"this needs OpenCL, and no OpenCL driver offers {given.name}")
    return twins[ours.index(given)].open()


def device_of_queue(queue: Any) -> Device:
    """A pyopencl context that is not ours counts as a device of its own."""
    from openclc_py.runtime.backends.opencl_devices import describe

    if queue.properties & _OUT_OF_ORDER:
        raise ValueError("a stream runs commands in order, and this queue does not")
    with opening:
        place = queue.context, queue.device
        if known := [
            d for d in lifetime.opened_devices() if (d.driver_api.context, d.handle) == place
        ]:
            return known[0]
        if any(each.is_adopted for each in lifetime.opened_devices()):
            # A dropped context holds much device memory, and only the collector frees it.
            gc.collect()
        lifetime.note_driver_use()
        return Device(queue.device, describe(queue.device)).open(queue)


def cuda_devices() -> list[Device]:
    with opening:
        return _cuda_devices()


@cache
def _cuda_devices() -> list[Device]:
    # The bindings take long to import, so they wait until there is a driver for them.
    if not installation.has_cuda_extra() or not installation.has_library("libcuda.so.1"):
        return []
    lifetime.note_driver_use()
    from openclc_py.runtime.backends.cuda_devices import list_devices

    return _ranked([Device(*each) for each in list_devices()])


@cache
def _opencl_devices() -> list[Device]:
    lifetime.note_driver_use()
    opencl_loader.platforms()
    from openclc_py.runtime.backends.opencl_devices import list_devices

    found: list[Device] = []
    for drivers_devices in list_devices():
        # A driver can be listed twice.
        earlier = {(each.name, each.version) for each in found}
        found += [Device(h, p) for h, p in drivers_devices if (p.name, p.version) not in earlier]
    return _ranked(found)


@cache
def _vulkan_devices() -> list[Device]:
    if not installation.has_vulkan_extra() or not installation.has_library("libvulkan.so.1"):
        return []
    lifetime.note_driver_use()
    from openclc_py.runtime.backends.vulkan_devices import list_devices

    return _ranked([Device(*each) for each in list_devices()])


def _ranked(found: list[Device]) -> list[Device]:
    return sorted(
        sorted(found, key=lambda each: each.version, reverse=True),
        key=lambda d: (
            -ranking.score(d.kind, d.platform, d.has_own_memory),
            -d.compute_units,
            d.name,
        ),
    )


@cache
def _default() -> Device:
    wish = os.environ.get("OPENCLC_DEVICE", "")
    return _choose(wish, f"OPENCLC_DEVICE={wish}")


@cache
def _choose(wish: str, as_given: str) -> Device:
    problems = {}
    for candidate in matching(wish):
        try:
            # With no other left to take, the program's own first kernel is test enough.
            has_rival = candidate.kind == "gpu" and installation.has_vulkan_extra()
            is_trusted = candidate.backend == "cuda" or (
                not has_rival and [candidate] == [*matching(wish, with_vulkan=False)][-1:]
            )
            if is_trusted or not (problem := problem_of(candidate)):
                return candidate.open()
        except DeviceError as error:
            problem = str(error)
        problems[candidate] = f": {problem}"
    if not (listed := devices()):
        raise DeviceError("no device: no OpenCL driver offers one; see `openclc devices`")
    notes = problems or dict.fromkeys(listed, "")
    listing = "".join(f"\n  {listed.index(d)}: {d.name} ({d.kind}){n}" for d, n in notes.items())
    if not problems:
        raise DeviceError(f"no device matches {as_given}; there are:{listing}")
    raise DeviceError(f"no device works:{listing}")
