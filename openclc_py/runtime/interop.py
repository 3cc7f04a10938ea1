"""Shares memory with `pyopencl.array.Array`, both ways.

pyopencl enqueues its own work unseen, so shared memory has homes: the streams of the pyopencl
arrays' queues. A command on another stream is ordered after all that is enqueued there, and
whatever is enqueued there later is ordered after that command.
"""

import threading
import weakref
from typing import Any

import pyopencl as cl
import pyopencl.array

from openclc_py.runtime.arrays import Array
from openclc_py.runtime.discovery import device_of_queue
from openclc_py.runtime.memory import Allocation, reserve_addresses
from openclc_py.runtime.streams import Stream, stream_for

_lock = threading.Lock()
_shared: weakref.WeakValueDictionary[int, Allocation] = weakref.WeakValueDictionary()
"""By OpenCL's handle, so that two views of one buffer are known to overlap."""


def to_pyopencl(array: Array) -> Any:
    memory = array._memory
    memory.device.require_opencl("sharing with pyopencl")
    with _lock, memory.device.lock:
        home = stream_for(memory.device)
        home.share(memory)
        _shared[memory.handle.int_ptr] = memory
    shared: Any = pyopencl.array.Array(
        home.queue, array.shape, array.dtype, data=memory.handle, offset=array._offset
    )
    return shared


def from_pyopencl(foreign: Any) -> Array:
    if not foreign.flags.c_contiguous:
        raise ValueError("a pyopencl array must be contiguous, in C order, to be shared")
    if foreign.queue is None:
        raise ValueError("a pyopencl array needs a queue to be shared; see its with_queue()")
    device, buffer, offset = device_of_queue(foreign.queue), foreign.base_data, foreign.offset
    if buffer is None:
        return Array(device.pool.allocate(0), 0, foreign.shape, foreign.dtype)
    if not isinstance(buffer, cl.MemoryObjectHolder):
        raise ValueError("a pyopencl array must live in a Buffer to be shared, and not in SVM")
    parent: Any = buffer.get_info(cl.mem_info.ASSOCIATED_MEMOBJECT)
    if parent is not None:
        offset += buffer.offset
        buffer = parent
    with _lock, device.lock:
        memory = _shared.get(buffer.int_ptr)
        if memory is None:
            memory = Allocation(device, buffer, reserve_addresses(buffer.size))
            _shared[buffer.int_ptr] = memory
        home = next((s for s in device.streams if s._queue == foreign.queue), None)
        home = home or Stream.on(device, foreign.queue)
        home.share(memory)
        for event in foreign.events:
            if event.command_queue != foreign.queue:
                event.command_queue.flush()
                home.submit((), device.driver_api.wait_on, event)
    return Array(memory, offset, foreign.shape, foreign.dtype)


def note_use(foreign_arrays: list[Any], stream: Stream) -> None:
    """pyopencl waits for an array's events when that array moves to another queue."""
    with stream.device.lock:
        event = stream.end_event()
    for foreign in foreign_arrays if event else ():
        # `add_event` would block once the list is long. This event follows all of those, but
        # the kind that holds host memory must stay.
        foreign.events[:] = [*(e for e in foreign.events if isinstance(e, cl.NannyEvent)), event]
