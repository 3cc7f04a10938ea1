"""Lists the devices, best first, and takes the first that works. c/devices.c is its twin."""

import gc
import os
import re
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from itertools import groupby
from typing import Any

from openclc_py.errors import DeviceError
from openclc_py.runtime import cache as disk_cache
from openclc_py.runtime import installation, lifetime, ranking, table
from openclc_py.runtime.backends import opencl_loader
from openclc_py.runtime.backends.interface import Backend, Refused
from openclc_py.runtime.memory import Allocation, Pool
from openclc_py.runtime.properties import Geometry, Properties
from openclc_py.runtime.streams import Stream, chosen_stream

_KINDS = ("cpu", "gpu", "accelerator")
_BACKENDS = ("cuda", "opencl", "vulkan")
_OUT_OF_ORDER = 1
_discovery = threading.RLock()


class Device(Properties):
    """A device, with its properties as attributes. In a `with` block it is the current one."""

    driver_api: Backend
    default_stream: Stream

    def __init__(self, handle: Any, properties: Properties) -> None:
        super().__init__(**vars(properties))
        self.handle = handle
        self.lock: Any = threading.RLock()
        """Held from ordering a command's memory until that command is enqueued."""
        self.pool = Pool(self)
        self._streams: list[weakref.ref[Stream]] = []
        self.dropped_streams: list[Stream] = []
        """Those that may still have work."""
        self._made: weakref.WeakKeyDictionary[object, dict[Any, Any]] = weakref.WeakKeyDictionary()
        self.is_adopted = False
        """Whether its context is one that pyopencl code made."""
        self.is_open = False
        self.awaited: Any = None
        """The event of a long wait, which stays here if that wait is given up."""

    def __repr__(self) -> str:
        context = " in a pyopencl context of its own" * self.is_adopted
        return f"<Device {self.name} ({self.kind}, {self.platform}){context}>"

    def __enter__(self) -> "Device":
        self.open().default_stream.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self.default_stream.__exit__()

    def open(self, queue: Any = None) -> "Device":
        """Start the driver on this device: in a context of its own, or in that of `queue`."""
        lifetime.refuse_after_fork()
        with _discovery:
            if not self.is_open:
                backend = import_module(f"openclc_py.runtime.backends.{self.backend}").Backend
                try:
                    self.driver_api = backend(self.handle, self, queue and queue.context)
                    self.default_stream = Stream.on(self, queue, is_default=True)
                except backend.DriverError as error:
                    raise DeviceError(f"{self.name} does not start: {error}") from None
                self.is_open, self.is_adopted = True, queue is not None
                lifetime.note_opened(self)
        return self

    def made_for(self, owner: object) -> dict[Any, Any]:
        """Where `owner` keeps what it makes on this device, until either of the two is dropped."""
        return self._made.setdefault(owner, {})

    def synchronize(self) -> None:
        """Wait for every stream of this device."""
        lifetime.refuse_after_fork()
        for reference in self._streams:
            if (stream := reference()) and stream.is_busy:
                stream.synchronize()
        for stream in self.dropped_streams[:]:
            stream.synchronize()

    @property
    def streams(self) -> list[Stream]:
        return [stream for reference in self._streams if (stream := reference())]

    def add_stream(self, stream: Stream) -> None:
        with self.lock:
            self._streams = [*map(weakref.ref, self.streams), weakref.ref(stream)]
            for dropped in self.dropped_streams[:]:
                if (event := dropped.end_event()) is None or self.driver_api.is_done(event):
                    for mailbox in dropped.unread:
                        dropped.device.default_stream.take_over(mailbox)
                    self.dropped_streams.remove(dropped)

    def problem(self, *, trust_record: bool = True) -> str:
        """Why no kernel runs here, or nothing. A listed device is not yet a working one."""
        parts = zip((self.name, self.driver, self.version), (60, 60, 70), strict=True)
        name = re.sub(
            rb"\W", b"_", b" ".join(text.encode()[:most] for text, most in parts)
        ).decode()
        try:
            self.open()
            if not trust_record or not os.path.exists(disk_cache.path_of("working", name)):
                self._run_probe()
                disk_cache.write("working", name, b"")
        except DeviceError as error:
            with suppress(OSError):
                os.unlink(disk_cache.path_of("working", name))
            return str(error)
        return ""

    def require_opencl(self, what: str) -> None:
        if self.backend != "opencl":
            raise DeviceError(
                f"{what} needs OpenCL, and this is on {self.platform}; make it in"
                ' `with oc.device("opencl"):`, or set OPENCLC_DEVICE=opencl'
            )

    def _run_probe(self) -> None:
        api, answer = self.driver_api, bytearray(4)
        variant = table.Variant("probe", "probe", 0)
        kernel = table.Kernel("probe", (table.Param("answer", "global", "int"),), (variant,))
        source = ranking.VULKAN_PROBE_SOURCE if self.backend == "vulkan" else ranking.PROBE_SOURCE
        ptx = ranking.PROBE_PTX if self.backend == "cuda" else b""
        program = table.Program((source,), "", ptx=ptx)
        built = api.build(program, {variant.entry: kernel}, use_cache=False)
        try:
            queue, memory = api.new_queue(), Allocation(self, *api.allocate(len(answer)))
            built.kernel(kernel, variant).bind(Geometry((1,), (1,), None), ())(queue, memory)
            api.read(queue, memory.handle, 0, answer)
        except (api.DriverError, Refused) as error:
            raise DeviceError(f"a test kernel does not run: {error}") from None
        if memoryview(answer).cast("i")[0] != ranking.PROBE_ANSWER:
            raise DeviceError("a test kernel gave a wrong result")


def devices() -> list[Device]:
    """Every device, best first, and then Vulkan's, which executables do not see.

    `OPENCLC_DEVICE` can be a position in this list.
    """
    lifetime.refuse_after_fork()
    with _discovery:
        return [*_cuda_devices(), *_opencl_devices(), *_vulkan_devices()]


def device(wish: "int | str | Device | None" = None) -> Device:
    """The current device, or the best working one that `wish` names as `OPENCLC_DEVICE` would."""
    lifetime.refuse_after_fork()
    if isinstance(wish, Device):
        return wish.open()
    if wish is None and (stream := chosen_stream.get()):
        return stream.device
    with _discovery:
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
    with _discovery:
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
    with _discovery:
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
            if is_trusted or not (problem := candidate.problem()):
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
