"""The OpenCL back end: enqueueing kernels."""

import ctypes
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pyopencl as cl

from openclc_py.runtime import table
from openclc_py.runtime.backends.interface import Enqueue, Refused, Signature, Span, defined
from openclc_py.runtime.backends.opencl_calls import C_API, create_kernel, nanoseconds, status_name
from openclc_py.runtime.geometry import Geometry, pack_words
from openclc_py.runtime.properties import KernelLimits

if TYPE_CHECKING:
    from openclc_py.runtime.backends.opencl_programs import BuiltProgram

_LIMITS = (
    "WORK_GROUP_SIZE",
    "PREFERRED_WORK_GROUP_SIZE_MULTIPLE",
    "LOCAL_MEM_SIZE",
    "PRIVATE_MEM_SIZE",
)
_BINDER = """
def bind(kernel, handle, set_bytes, size, block, offset, tail):
    def enqueue(queue, {names}):
        {local_memory}
        hidden = ({words}tail)
        if hidden == kernel.hidden:
            set_bytes(({pairs}))
        else:
            set_bytes(({pairs}{count}, pack({words}) + tail))
            kernel.hidden = hidden
        {enqueue}
    return enqueue
"""
_WITH_EVENT = """try:
            return with_event(queue, handle, size, block, offset)
        except Error as error:
            raise Refused(status_name(error.code)) from None"""
# An event is a third of a launch's cost on a GPU, and on a CPU less than a call through ctypes.
_WITHOUT_EVENT = """if queue is not kernel.queue:
            kernel.queue, kernel.queue_address = queue, address_of(queue.int_ptr)
        if status := without_event(
            kernel.queue_address, kernel.address, len(size) // 8, offset, size, block, 0, None, None
        ):
            raise Refused(status_name(status))"""
_SCOPE = {
    "with_event": cl.enqueue_nd_range_kernel,
    "without_event": C_API.clEnqueueNDRangeKernel,
    "address_of": ctypes.c_void_p.from_param,
    "Error": cl.Error,
    "LocalMemory": cl.LocalMemory,
    "Refused": Refused,
    "status_name": status_name,
}


class BuiltKernel:
    def __init__(
        self, program: "BuiltProgram", kernel: table.Kernel, variant: table.Variant
    ) -> None:
        self.program = program
        self.signature = Signature(kernel, variant)
        self.handle = create_kernel(program.handle, variant.entry)
        self.address = ctypes.c_void_p.from_param(self.handle.int_ptr)
        self.hidden: object = None if variant.hidden else b""
        """What the hidden parameter was last made of."""
        self.queue: Any = None
        self._binders: dict[str, Callable[..., Enqueue]] = {}
        queries = (getattr(cl.kernel_work_group_info, name) for name in _LIMITS)
        device = program.backend.device
        self.limits = KernelLimits(*(self.handle.get_work_group_info(q, device) for q in queries))

    def bind(self, geometry: Geometry, hidden: tuple[int, ...]) -> Enqueue:
        if self.program.backend.properties.kind == "cpu":
            return self._bound(_WITH_EVENT, geometry, hidden)
        pack = pack_words[len(geometry.size)]
        return self._bound(_WITHOUT_EVENT, [each and pack(*each) for each in geometry], hidden)

    def bind_timed(self, geometry: Geometry, hidden: tuple[int, ...]) -> Callable[..., Span]:
        enqueue = self._bound(_WITH_EVENT, geometry, hidden)

        def timed(*arguments: Any) -> Span:
            event = enqueue(*arguments)
            return lambda: event.wait() or nanoseconds(event)

        return timed

    def _bound(self, way: str, geometry: Any, hidden: tuple[int, ...]) -> Enqueue:
        binder = self._binders.get(way) or self._binders.setdefault(way, self._binder(way))
        tail = pack_words[len(hidden)](*hidden)
        return binder(self, self.handle, self.handle._set_arg_buf_multi, *geometry, tail)

    def _binder(self, way: str) -> Callable[..., Enqueue]:
        pairs, local_memory = "", ""
        for position, (name, param) in enumerate(self.signature.params.items()):
            if param.kind == "local":
                local_memory += f"handle._set_arg_multi(({position}, LocalMemory({name} or 1))); "
            else:
                pairs += f"{position}, {name}{'.raw' * (param.kind not in ('value', 'sampler'))}, "
        words = self.signature.words
        source = _BINDER.format(
            names=self.signature.names,
            local_memory=local_memory,
            words="".join(f"{name}, " for name in words),
            pairs=pairs,
            count=len(self.signature.params),
            enqueue=way,
        )
        return defined(source, "bind", _SCOPE | {"pack": pack_words[len(words)]})
