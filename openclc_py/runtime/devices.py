"""A device, with its streams and whatever has been made on it."""

import threading
import weakref
from importlib import import_module
from typing import Any

from openclc_py.errors import DeviceError
from openclc_py.runtime import lifetime
from openclc_py.runtime.backends.interface import Backend
from openclc_py.runtime.memory import Pool
from openclc_py.runtime.properties import Properties
from openclc_py.runtime.streams import Stream

opening = threading.RLock()
"""Held while devices are listed or started."""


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
        with opening:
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

    def require_opencl(self, what: str) -> None:
        if self.backend != "opencl":
            raise DeviceError(
                f"{what} needs OpenCL, and this is on {self.platform}; make it in"
                ' `with oc.device("opencl"):`, or set OPENCLC_DEVICE=opencl'
            )
