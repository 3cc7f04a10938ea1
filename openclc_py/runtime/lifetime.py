"""What must happen when the process forks or ends, once a driver has been used."""

import atexit
import ctypes
import os
import sys
import weakref
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, NoReturn

from openclc_py.errors import DeviceError, KernelError

if TYPE_CHECKING:
    from openclc_py.runtime.devices import Device

_opened: list[weakref.ref["Device"]] = []
driver_objects: weakref.WeakSet[object] = weakref.WeakSet()
"""What holds a handle, other than through a device. Releasing one can wait for the device."""
_is_forked = False
_c_library = ctypes.CDLL(None)
"""Opened early: after a fork that caught a driver loading a kernel, `dlopen` ends the process."""
hide_from_collector = ctypes.PYFUNCTYPE(None, ctypes.py_object)(
    ("PyObject_GC_UnTrack", ctypes.pythonapi)
)
"""For what releases a handle. In a dropped cycle, the collector would finalize it though its array
or stream then hands it on, to the pool or to the device."""


class _ForkedLock:
    def __enter__(self) -> NoReturn:
        raise _fork_error()

    def __exit__(self, *exception: object) -> None: ...


def note_opened(device: "Device") -> None:
    global _opened
    _opened = [*map(weakref.ref, opened_devices()), weakref.ref(device)]


def opened_devices() -> list["Device"]:
    return [device for reference in _opened if (device := reference())]


def refuse_after_fork() -> None:
    if _is_forked:
        raise _fork_error()


@cache
def note_driver_use() -> None:
    os.register_at_fork(after_in_child=_after_fork)
    atexit.register(_at_exit)


def _fork_error() -> DeviceError:
    return DeviceError(
        "a device cannot be used after fork, since the driver's threads stay with the parent;"
        ' start the process with multiprocessing.get_context("spawn")'
    )


def _after_fork() -> None:
    global _is_forked
    _is_forked = True
    for device in opened_devices():
        device.lock = _ForkedLock()
    _leak_handles()


def _at_exit() -> None:
    """Kernels in flight have output to print, and would crash a driver that is shutting down."""
    from openclc_py.runtime import profile

    was_interrupted = getattr(sys, "last_type", None) is KeyboardInterrupt
    if _is_forked or was_interrupted or any(map(_has_given_up_work, opened_devices())):
        _abandon_drivers()
        return
    try:
        for device in opened_devices():
            with suppress(DeviceError):
                _finish(device)
    except KeyboardInterrupt:
        import signal

        # Python would ignore it here, and report success.
        sys.stdout.flush()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    profile.write()


def _has_given_up_work(device: "Device") -> bool:
    """Whether it still runs what Ctrl-C has ended the wait for."""
    try:
        return (event := device.awaited) is not None and not device.driver_api.is_done(event)
    except DeviceError:
        return True


def _finish(device: "Device") -> None:
    """A fault that nothing has waited for still fails the program."""
    while True:
        try:
            return device.synchronize()
        except KernelError as error:
            print(f"openclc_py.KernelError: {error}", file=sys.stderr)
            # Python has no way left to change its status, but C's handlers run after Python's.
            _c_library.fflush(None)
            _c_library["__cxa_atexit"](_c_library._exit, ctypes.c_void_p(1), None)


def _abandon_drivers() -> None:
    """A CPU driver's exit handler would wait for kernels that may never end."""
    _leak_handles()
    if hasattr(_c_library, "on_exit"):
        _c_library.fflush(None)
        # Handlers run last to first, and this kind is given the exit status.
        _c_library.on_exit(_c_library._exit, None)


def _leak_handles() -> None:
    held = [*driver_objects, *((device, *device.streams) for device in opened_devices())]
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(held))
