"""The OpenCL back end: enqueueing kernels."""

import ctypes
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pyopencl as cl

from openclc_py.errors import DeviceError
from openclc_py.runtime import table
from openclc_py.runtime.backends.interface import Arguments, Command, Refused
from openclc_py.runtime.backends.opencl_calls import C_API, create_kernel, nanoseconds, status_name
from openclc_py.runtime.properties import Geometry, KernelLimits, pack_words

if TYPE_CHECKING:
    from openclc_py.runtime.backends.opencl_programs import BuiltProgram

# pyopencl always asks for an event, which is a third of a launch's cost on a GPU. On a CPU,
# that event costs less than a call through ctypes.
_enqueue_with_pyopencl = cl.enqueue_nd_range_kernel
_enqueue = C_API.clEnqueueNDRangeKernel
_as_argument = ctypes.c_void_p.from_param
_LIMITS = (
    "WORK_GROUP_SIZE",
    "PREFERRED_WORK_GROUP_SIZE_MULTIPLE",
    "LOCAL_MEM_SIZE",
    "PRIVATE_MEM_SIZE",
)


class PackedGeometry(Geometry):
    __slots__ = ("packed",)

    def __init__(
        self, size: tuple[int, ...], block: tuple[int, ...] | None, offset: tuple[int, ...] | None
    ) -> None:
        super().__init__(size, block, offset)
        pack = pack_words[len(size)]
        self.packed = len(size), offset and pack(*offset), pack(*size), block and pack(*block)


class BuiltKernel:
    def __init__(self, program: "BuiltProgram", described: table.Kernel, entry: str) -> None:
        self.program = program
        self.described = described
        self.entry = entry
        self.handle = create_kernel(program.handle, entry)
        has_local = any(param.kind == "local" for param in described.params)
        self.set_arguments = self._set_each if has_local else self.handle._set_arg_buf_multi
        self.hidden: tuple[int, ...] = ()
        self.address = _as_argument(self.handle.int_ptr)
        self.is_on_cpu = program.backend.properties.kind == "cpu"
        self.queue: Any = None
        self.queue_address: Any = None
        queries = (getattr(cl.kernel_work_group_info, name) for name in _LIMITS)
        device = program.backend.device
        self.limits = KernelLimits(*(self.handle.get_work_group_info(q, device) for q in queries))

    def enqueue(
        self,
        queue: Any,
        geometry: Any,
        arguments: Arguments,
        hidden: tuple[int, ...],
        event: Any = None,
    ) -> None:
        self.set_arguments(arguments)
        if hidden != self.hidden:
            self._set_hidden(hidden)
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

    def enqueue_timed(self, queue: Any, *launch: Any) -> Callable[[], tuple[int, int]]:
        geometry, arguments, hidden = launch
        handle = ctypes.c_void_p()
        self.enqueue(queue, geometry, arguments, hidden, ctypes.byref(handle))
        event = cl.Event.from_int_ptr(handle.value or 0, retain=False)

        def span() -> tuple[int, int]:
            event.wait()
            return nanoseconds(event)

        return span

    def frozen(self, geometry: Any, arguments: Arguments, hidden: tuple[int, ...]) -> Command:
        twin = BuiltKernel(self.program, self.described, self.entry)
        twin.set_arguments(arguments)
        if hidden:
            twin._set_hidden(hidden)
        rest = *geometry.packed, 0, None, None

        def launch(queue: Any) -> None:
            if status := _enqueue(_as_argument(queue.int_ptr), twin.address, *rest):
                raise DeviceError(f"the driver refused a launch: {status_name(status)}")

        return launch

    def _set_hidden(self, hidden: tuple[int, ...]) -> None:
        self.set_arguments((len(self.described.params), pack_words[len(hidden)](*hidden)))
        self.hidden = hidden

    def _set_each(self, arguments: Arguments) -> None:
        for position, value in zip(arguments[::2], arguments[1::2], strict=True):
            if isinstance(value, int):
                self.handle._set_arg_multi((position, cl.LocalMemory(value or 1)))
            else:
                self.handle._set_arg_buf_multi((position, value))
