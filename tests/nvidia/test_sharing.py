"""PyTorch's and CuPy's arrays go in, and ours go out, with no copy and in the right order."""

import contextlib
import gc
import threading
import weakref

import numpy as np
import pytest

import openclc_py as oc

pytestmark = pytest.mark.device
SOURCE = """
kernel void slow_append(global long *x, int digit) {
    volatile uint v = 1;
    for (int i = 0; i < 2000000; i++) v = v * v + 1;
    x[get_global_id(0)] = x[get_global_id(0)] * 10 + digit;
}"""


@pytest.fixture(scope="module")
def append():
    return oc.compile(SOURCE).slow_append


class Torch:
    def __init__(self):
        self.module = torch = pytest.importorskip("torch")
        self.ones = lambda *shape: torch.ones(shape, dtype=torch.int64, device="cuda")
        self.new_stream = lambda: torch.cuda.stream(torch.cuda.Stream())
        self.takers = torch.from_dlpack, lambda x: torch.as_tensor(x, device="cuda")
        self.delay = lambda: torch.cuda._sleep(100_000_000)


class CuPy:
    def __init__(self):
        self.module = cupy = pytest.importorskip("cupy")
        self.ones = lambda *shape: cupy.ones(shape, np.int64)
        self.new_stream = lambda: cupy.cuda.Stream(non_blocking=True)
        self.takers = cupy.from_dlpack, cupy.asarray
        sleep = 'extern "C" __global__ void k() { for (auto t = clock64(); clock64() - t < 100000000;); }'
        self.delay = lambda: cupy.RawKernel(sleep, "k")((1,), (1,), ())


@pytest.fixture(params=[Torch, CuPy])
def library(request):
    return request.param()


@pytest.fixture(params=[(False, False), (True, False), (False, True), (True, True)], ids=str)
def on_streams(request, library, append):
    theirs, ours = request.param
    # Loading a kernel waits for every stream, and would hide a missing order.
    x = library.ones(4)
    x *= 3
    x += 1
    library.delay()
    append.over(2)(x[2:], 0)
    with (
        library.new_stream() if theirs else contextlib.nullcontext(),
        oc.Stream() if ours else contextlib.nullcontext(),
    ):
        yield


def test_theirs_go_in(library, append, on_streams):
    x = library.ones(4)
    library.delay()
    x *= 3
    append.over(2)(x[2:], 4)
    x += 1
    assert x.tolist() == [4, 4, 35, 35]


@pytest.mark.parametrize("way", [0, 1], ids=["dlpack", "interface"])
def test_ours_go_out(library, append, on_streams, way):
    ours = oc.array(np.ones(4, np.int64))
    append.over(4)(ours, 2)
    theirs = library.takers[way](ours[2:])
    library.delay()
    theirs += 1
    append.over(4)(ours, 5)
    assert theirs.tolist() == [135, 135] and ours.get().tolist() == [125, 125, 135, 135]


def test_each_keeps_the_other_alive(library):
    ours = oc.array(np.arange(3))
    memory, theirs = weakref.ref(ours._memory), library.takers[0](ours)
    back = oc.asarray(theirs)
    del ours, theirs
    gc.collect()
    assert back.get().tolist() == [0, 1, 2] and memory()
    del back
    gc.collect()
    assert memory() is None


def test_what_has_dlpack_alone(library, append):
    class Bare:
        __dlpack__, __dlpack_device__ = (x := library.ones(2, 2)).__dlpack__, x.__dlpack_device__

    append.over(4)(Bare(), 1)
    assert Bare.x.tolist() == [[11, 11], [11, 11]]


def test_refusals(library, append):
    with pytest.raises(ValueError, match="'x' of slow_append: a CUDA array must be contiguous"):
        append.over(1)(library.ones(4)[::2], 1)
    with pytest.raises(TypeError, match="expected an array of long"):
        append.over(1)(library.ones(4) / 2, 1)
    with pytest.raises(oc.DeviceError, match="needs OpenCL"):
        oc.zeros(1).to_pyopencl()


def test_a_launch_from_a_new_thread(append):
    x = oc.zeros(1, np.int64)
    append.over(1)(x, 1)
    thread = threading.Thread(target=lambda: (append.over(1)(x, 2), x.set(x.get() + 1)))
    thread.start()
    thread.join()
    assert x.get()[0] == 13
