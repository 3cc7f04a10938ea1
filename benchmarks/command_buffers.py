"""Whether a driver's command buffers replay launches faster than enqueueing them one by one."""

import ctypes
from ctypes import byref, c_void_p

import pyopencl as cl
from common import medians, seconds

import openclc_py as oc
from openclc_py.runtime.backends.opencl import C_API

LAUNCHES = 2000
SIMULTANEOUS_USE = (ctypes.c_uint64 * 3)(0x1293, 1, 0)

device = oc.device().handle
if "cl_khr_command_buffer" not in device.extensions.split():
    raise SystemExit(f"{oc.device()} has no command buffers")
context = cl.Context([device])
queue, data = cl.CommandQueue(context), cl.Buffer(context, cl.mem_flags.READ_WRITE, 1024)
kernel = cl.Program(context, "kernel void k(global int *x) { x[get_global_id(0)]++; }").build().k
kernel.set_args(data)
raw_queue, raw_kernel, size = (
    c_void_p(queue.int_ptr),
    c_void_p(kernel.int_ptr),
    byref(ctypes.c_size_t(256)),
)


def extension(name, result=ctypes.c_int):
    find = C_API.clGetExtensionFunctionAddressForPlatform
    find.restype = c_void_p
    function = ctypes.CFUNCTYPE(result)(find(c_void_p(device.platform.int_ptr), name.encode()))
    function.argtypes = None
    return function


def recorded(length):
    create = extension("clCreateCommandBufferKHR", c_void_p)
    # Before version 1.0 of the extension, a buffer that is still running needs a flag to be reused.
    buffer = c_void_p(
        create(1, byref(raw_queue), SIMULTANEOUS_USE, None)
        or create(1, byref(raw_queue), None, None)
    )
    point, record = ctypes.c_uint32(), extension("clCommandNDRangeKernelKHR")
    for index in range(length):
        after = (1, byref(point)) if index else (0, None)
        assert not record(
            buffer, None, None, raw_kernel, 1, None, size, size, *after, byref(point), None
        )
    assert not extension("clFinalizeCommandBufferKHR")(buffer)
    return buffer


def timed(count, function, *arguments):
    def run():
        assert not any(function(*arguments) for _ in range(count))
        queue.finish()

    return lambda: seconds(run) / LAUNCHES * 1e6


rivals = {
    "one by one": timed(
        LAUNCHES,
        C_API.clEnqueueNDRangeKernel,
        raw_queue,
        raw_kernel,
        1,
        None,
        size,
        size,
        0,
        None,
        None,
    )
}
for length in (2, 20, 200):
    replay = extension("clEnqueueCommandBufferKHR")
    rivals[f"buffers of {length}"] = timed(
        LAUNCHES // length, replay, 0, None, recorded(length), 0, None, None
    )
print(f"{oc.device()}, microseconds a launch until done")
for name, cost in medians(rivals, 31).items():
    print(f"  {name:16} {cost:5.2f}")
