"""Holds a stream up, so that a test can see what waits for it."""

import contextlib

import pyopencl as cl
import pytest


@contextlib.contextmanager
def stalling(stream):
    """Gives the stream, and the function that lets it run."""
    if stream.device.backend == "vulkan":
        pytest.skip("Vulkan's streams share one queue")
    gate = (cuda_gate if stream.device.backend == "cuda" else opencl_gate)(
        stream._queue, stream.device
    )
    next(gate)

    def release():
        next(gate, None)

    try:
        yield stream, release
    finally:
        release()


def opencl_gate(queue, device):
    event = cl.UserEvent(queue.context)
    cl.enqueue_barrier(queue, [event])
    yield
    event.set_status(cl.command_execution_status.COMPLETE)


# A stream may read its flag after the test has ended, so none is freed.
flags = []


def cuda_gate(queue, device):
    from cuda.bindings import driver

    flags.append(flag := device.driver_api.pinned(queue, 4))
    flag[:] = 0
    device.driver_api.call(driver.cuStreamWaitValue32, queue.handle, flag.ctypes.data, 1, 0)
    yield
    flag[0] = 1
