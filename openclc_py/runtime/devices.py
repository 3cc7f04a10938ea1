"""Lists the devices, best first, and takes the first that works. c/devices.c is its twin."""

import gc
import os
import re
import threading
import weakref
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from openclc_py.errors import DeviceError
from openclc_py.runtime import cache as disk_cache
from openclc_py.runtime import lifetime, ranking
from openclc_py.runtime.backends import opencl_loader
from openclc_py.runtime.memory import Pool
from openclc_py.runtime.properties import Geometry, Properties
from openclc_py.runtime.streams import Stream, chosen_stream
from openclc_py.runtime.table import Program

if TYPE_CHECKING:
    from openclc_py.runtime.backends.opencl import Backend

_KINDS = ("cpu", "gpu", "accelerator")
_discovery = threading.RLock()


class Device(Properties):
    """A device, with its properties as attributes. In a `with` block it is the current one."""

    driver_api: "Backend"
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
        self.was_interrupted = False
        """Whether the latest wait was given up."""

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
                from openclc_py.runtime.backends.opencl import Backend, DriverError

                try:
                    self.driver_api = Backend(self.handle, self, queue and queue.context)
                    self.default_stream = Stream.on(self, queue)
                except DriverError as error:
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
            if (stream := reference()) and (stream.end or stream.is_shared):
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

    def _run_probe(self) -> None:
        from openclc_py.runtime.backends.opencl import DriverError
        from openclc_py.runtime.backends.opencl_kernels import BuiltKernel, Refused
        from openclc_py.runtime.backends.opencl_programs import BuiltProgram

        api, answer = self.driver_api, bytearray(4)
        program = BuiltProgram(api, Program((ranking.PROBE_SOURCE,), ""), "probe", use_cache=False)
        try:
            queue, buffer = api.new_queue(), api.allocate(len(answer))
            BuiltKernel(program, "probe", 1).enqueue(
                queue, Geometry((1,), (1,)), (0, buffer), (), ()
            )
            api.read(queue, buffer, 0, answer)
        except (DriverError, Refused) as error:
            raise DeviceError(f"a test kernel does not run: {error}") from None
        if memoryview(answer).cast("i")[0] != ranking.PROBE_ANSWER:
            raise DeviceError("a test kernel gave a wrong result")


def devices() -> list[Device]:
    """Every device, best first. `OPENCLC_DEVICE` can be a position in this list."""
    lifetime.refuse_after_fork()
    with _discovery:
        return list(_listed())


def device(wish: "int | str | Device | None" = None) -> Device:
    """The current device, or the best working one that `wish` names as `OPENCLC_DEVICE` would."""
    lifetime.refuse_after_fork()
    if isinstance(wish, Device):
        return wish.open()
    if wish is None and (stream := chosen_stream.get()):
        return stream.device
    with _discovery:
        return _default() if wish is None else _choose(str(wish), repr(wish))


def matching(wish: str) -> list[Device]:
    wish, listed = wish.lower(), devices()
    if re.fullmatch("[0-9]{1,2}", wish):
        return listed[int(wish) :][:1]
    if wish in _KINDS:
        return [each for each in listed if each.kind == wish]
    return [
        each
        for each in listed
        if wish == each.backend or wish in f"{each.name}\n{each.platform}\n{each.version}".lower()
    ]


def device_of_queue(queue: Any) -> Device:
    """A pyopencl context that is not ours counts as a device of its own."""
    from openclc_py.runtime.backends.opencl_devices import describe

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


@cache
def _listed() -> list[Device]:
    lifetime.note_driver_use()
    opencl_loader.platforms()
    from openclc_py.runtime.backends.opencl_devices import list_devices

    found: list[Device] = []
    for drivers_devices in list_devices():
        # A driver can be listed twice.
        earlier = {(each.name, each.version) for each in found}
        found += [Device(h, p) for h, p in drivers_devices if (p.name, p.version) not in earlier]
    found.sort(key=lambda each: each.version, reverse=True)
    return sorted(
        found,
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
    listed, candidates = devices(), matching(wish)

    def listing(notes: dict[Device, str]) -> str:
        return "".join(
            f"\n  {listed.index(d)}: {d.name} ({d.kind}){note}" for d, note in notes.items()
        )

    if not listed:
        raise DeviceError("no device: no OpenCL driver offers one; see `openclc devices`")
    if not candidates:
        raise DeviceError(
            f"no device matches {as_given}; there are:{listing(dict.fromkeys(listed, ''))}"
        )
    problems = {}
    for candidate in candidates:
        try:
            # With no other left to take, the program's own first kernel is test enough.
            if candidate is candidates[-1] or not (problem := candidate.problem()):
                return candidate.open()
        except DeviceError as error:
            problem = str(error)
        problems[candidate] = f": {problem}"
    raise DeviceError(f"no device works:{listing(problems)}")
