"""The OpenCL back end: enqueueing kernels."""

import ctypes
from typing import Any

import pyopencl as cl

from openclc_py.errors import DeviceError
from openclc_py.runtime.backends.opencl import C_API, status_name
from openclc_py.runtime.backends.opencl_programs import BuiltProgram, create_kernel
from openclc_py.runtime.properties import Geometry, KernelLimits, pack_words

# pyopencl always asks for an event, which is a third of a launch's cost on a GPU. On a CPU,
# that event costs less than a call through ctypes.
_enqueue_with_pyopencl = cl.enqueue_nd_range_kernel
_enqueue = C_API.clEnqueueNDRangeKernel
_as_argument = ctypes.c_void_p.from_param


class Refused(Exception):
    """The driver did not take a launch. The message is its status."""


class BuiltKernel:
    """Holds its arguments between calls, so callers take the device's lock.

    `handles` and `values` alternate between a position and what goes there.
    """

    def __init__(self, program: BuiltProgram, entry: str, param_count: int) -> None:
        self.program = program
        self.entry = entry
        self.param_count = param_count
        self.handle = create_kernel(program.handle, entry)
        self.set_handles = self.handle._set_arg_multi
        self.set_values = self.handle._set_arg_buf_multi
        self.hidden: tuple[int, ...] = ()
        self.address = _as_argument(self.handle.int_ptr)
        self.is_on_cpu = program.backend.properties.kind == "cpu"
        self.queue: Any = None
        self.queue_address: Any = None
        asked = (
            "WORK_GROUP_SIZE",
            "PREFERRED_WORK_GROUP_SIZE_MULTIPLE",
            "LOCAL_MEM_SIZE",
            "PRIVATE_MEM_SIZE",
        )
        queries = (getattr(cl.kernel_work_group_info, name) for name in asked)
        device = program.backend.device
        self.limits = KernelLimits(*(self.handle.get_work_group_info(q, device) for q in queries))

    def enqueue(
        self,
        queue: Any,
        geometry: Geometry,
        handles: tuple[Any, ...],
        values: tuple[Any, ...],
        hidden: tuple[int, ...],
        event: Any = None,
    ) -> None:
        self.set_handles(handles)
        self.set_values(values)
        if hidden != self.hidden:
            self.set_values((self.param_count, pack_words[len(hidden)](*hidden)))
            self.hidden = hidden
        if self.is_on_cpu and event is None:
            try:
                _enqueue_with_pyopencl(
                    queue, self.handle, geometry.size, geometry.block, geometry.offset
                )
            except cl.Error as error:
                raise Refused(status_name(error.code)) from None
            return
        if queue is not self.queue:
            self.queue, self.queue_address = queue, _as_argument(queue.int_ptr)
        count, offset, size, block = geometry.packed
        if status := _enqueue(
            self.queue_address, self.address, count, offset, size, block, 0, None, event
        ):
            raise Refused(status_name(status))

    def enqueue_with_event(self, queue: Any, *arguments: Any) -> Any:
        geometry, handles, values, hidden = arguments
        event = ctypes.c_void_p()
        self.enqueue(queue, geometry, handles, values, hidden, ctypes.byref(event))
        return cl.Event.from_int_ptr(event.value or 0, retain=False)

    def frozen(
        self,
        geometry: Geometry,
        handles: tuple[Any, ...],
        values: tuple[Any, ...],
        hidden: tuple[int, ...],
    ) -> "FrozenLaunch":
        twin = create_kernel(self.program.handle, self.entry)
        twin._set_arg_multi(handles)
        twin._set_arg_buf_multi(
            values + (self.param_count, pack_words[len(hidden)](*hidden)) * bool(hidden)
        )
        return FrozenLaunch(twin, geometry)


class FrozenLaunch:
    """A launch with its arguments set once, to be enqueued many times."""

    def __init__(self, kernel: Any, geometry: Geometry) -> None:
        self.kernel = kernel
        self.arguments = _as_argument(kernel.int_ptr), *geometry.packed, 0, None, None

    def __call__(self, queue: Any) -> None:
        if status := _enqueue(_as_argument(queue.int_ptr), *self.arguments):
            raise DeviceError(f"the driver refused a launch: {status_name(status)}")
