"""Turns what kernels have left in a mailbox into errors. c/faults.c is its twin."""

import struct
import warnings
from typing import TYPE_CHECKING, Any

from openclc_py.errors import KernelError
from openclc_py.runtime.memory import Allocation, aligned_bytes
from openclc_py.runtime.table import RACES, Kernel, Site, check_wish

if TYPE_CHECKING:
    from openclc_py.runtime.devices import Device
    from openclc_py.runtime.streams import Stream

_RECORD = struct.Struct("=2I3Q2q32I")
"""emit/libraries/faults.cl.in names the members."""
_EMPTY = bytes(_RECORD.size)
_senders: dict[int, tuple[str, tuple[Site, ...]]] = {}
"""By their first site. A fault can outlive the module of its kernel."""
_warned: dict[Any, Any] = {}


def note_sender(kernel: Kernel) -> None:
    if kernel.sites:
        _senders[kernel.first_site] = kernel.name, kernel.sites
    if not kernel.is_checked and check_wish() not in ("", RACES):
        advice = "it is not checked; compile it from its source with --check"
        warnings.warn(f"kernel {kernel.name}: {advice}", RuntimeWarning, stacklevel=1)


def open_mailbox(stream: "Stream") -> Allocation:
    """At once, even while a graph is being recorded."""
    device = stream.device
    mailbox = _new_mailbox(device)
    first = device.default_stream.on(device) if stream.is_recording else stream
    with device.lock:
        first.submit((mailbox,), device.driver_api.fill, mailbox.handle, 0, _RECORD.size, b"\0")
        # A stream that replays a graph must wait for that.
        mailbox.is_mailbox, mailbox.stream = True, first if stream.is_recording else None
        stream.mailbox = stream.mailbox or mailbox
    return stream.mailbox


def _new_mailbox(device: "Device") -> Allocation:
    """One in the host's memory is read with no command, which would double a short wait."""
    api: Any = device.driver_api
    if not api.works_in_host_memory:
        return device.pool.allocate(_RECORD.size)
    record = aligned_bytes(_RECORD.size)
    return Allocation(device, api.wrap_host(record), record.ctypes.data)


def read_mailbox(mailbox: Allocation, queue: object) -> None:
    """Once the queue is idle. Empties it, and raises what it held."""
    api, record = mailbox.device.driver_api, bytearray(_RECORD.size)
    if api.works_in_host_memory:
        record[:] = mailbox.handle.hostbuf.data
    else:
        api.read(queue, mailbox.handle, 0, record)
    if record == _EMPTY:
        return
    api.write(queue, mailbox.handle, 0, _EMPTY)
    site, array, x, y, z, index, length, *unchecked = _RECORD.unpack(record)
    for number in filter(None, unchecked):
        name, (text, file, line) = _described(number)
        warnings.warn_explicit(
            f"kernel {name}: {text}", RuntimeWarning, file, line, registry=_warned
        )
    if site:
        name, (text, file, line) = _described(site)
        access = f" {beyond(_described(array)[1].text, index, length)}" if array else ""
        error = KernelError(f"{file}:{line}: kernel {name}: work-item {x, y, z}: {text}{access}")
        error.kernel, error.filename, error.lineno, error.work_item = name, file, line, (x, y, z)
        error.index = index if array else None
        raise error


def _described(number: int) -> tuple[str, Site]:
    for first, (name, sites) in [*_senders.items()]:
        if 0 <= number - first < len(sites):
            return name, sites[number - first]
    return "?", Site("a stray write has reached the mailbox", "?")


def beyond(name: str, index: int, length: int) -> str:
    return f"{name}[{index}], and {name} has {length} element{'s' * (length != 1)}"
