import copy
import pickle

import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.clrandom
import pytest
from helpers import ADD, python

import openclc_py as oc

pytestmark = [pytest.mark.device, pytest.mark.filterwarnings("ignore::pyopencl.CompilerWarning")]
HOST = np.arange(60, dtype=np.int16).reshape(3, 4, 5)


def test_round_trip():
    x = oc.array(HOST.T)
    assert (x.shape, x.dtype, x.ndim, x.size, x.nbytes, len(x)) == (
        (5, 4, 3),
        np.int16,
        3,
        60,
        120,
        5,
    )
    np.testing.assert_array_equal(np.asarray(x), HOST.T)
    np.testing.assert_array_equal(x.reshape(-1, 6).get(), HOST.T.reshape(-1, 6))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(x)).get(), HOST.T)
    assert oc.array(HOST.astype(">i2")).get().tolist() == HOST.tolist()
    assert oc.array(2.5).get().shape == () and oc.zeros((0, 3)).get().shape == (0, 3)
    assert oc.array([1, 2], np.uint8).view(np.uint16).get()[0] == 0x0201


@pytest.mark.parametrize(
    "index",
    [
        1,
        -1,
        np.s_[1:],
        np.s_[1, 1:3],
        np.s_[2, 3, 4],
        np.s_[1:2, 2:],
        np.s_[1:, :],
        np.s_[5:],
        np.s_[0, 0, 3:],
    ],
    ids=str,
)
def test_a_slice_is_a_view(index):
    x, expected = oc.array(HOST), HOST.copy()
    np.testing.assert_array_equal(x[index].get(), HOST[index])
    x[index] = expected[index] = -7
    np.testing.assert_array_equal(x.get(), expected)


@pytest.mark.parametrize(
    "index", [np.s_[::2], np.s_[::-1], np.s_[:, 1], np.s_[:, :, :2], 3, (0, 0, 0, 0)], ids=str
)
def test_a_slice_must_be_contiguous(index):
    with pytest.raises(IndexError):
        oc.array(HOST)[index]


def test_copies_are_apart():
    x = oc.array(np.arange(6))
    twins = [x.copy(), oc.array(x), copy.deepcopy(x)]
    x[1:] = x[:-1]
    assert x.get().tolist() == [0, 0, 1, 2, 3, 4]
    assert [twin.get().tolist() for twin in twins] == [list(range(6))] * 3


@pytest.mark.parametrize(
    ("dtype", "value"), [("u1", 7), ("f8", 0.1), ("c16", 1 + 2j), ("i4,i4,i4", (1, 2, 3))]
)
def test_fill(dtype, value):
    x, expected = oc.zeros(1001, dtype), np.zeros(1001, dtype)
    x[3:-1].fill(value)
    expected[3:-1] = value
    assert x.get().tobytes() == expected.tobytes()


def test_set_refuses_what_would_lose_data():
    x = oc.array(np.ones(2, np.int8))
    for error, change in [
        (TypeError, lambda: x.set(np.zeros(2))),
        (TypeError, lambda: x.set([0.5, 1.5])),
        (ValueError, lambda: x.set(np.zeros(3, np.int8))),
        (TypeError, lambda: x.fill(0.5)),
        (OverflowError, lambda: x.fill(300)),
        (TypeError, lambda: oc.array([None])),
        (ValueError, lambda: oc.empty(-1)),
    ]:
        with pytest.raises(error):
            change()
    assert x.get().tolist() == [1, 1]


def test_the_pool_reuses_memory():
    handle = oc.empty(123_456)._memory.handle
    assert oc.empty(123_400)._memory.handle is handle


@pytest.mark.not_on_vulkan("the pretended GPU is an OpenCL layer")
def test_large_copies_to_a_gpu_are_staged(layer):
    script = """
        import numpy as np, openclc_py as oc, threading
        host = np.random.default_rng(0).integers(0, 256, 41_000_003, np.uint8)
        x = oc.zeros(host.size + 5, np.uint8)
        x[3:-2].set(host)
        print(x[3:-2].get().tobytes() == host.tobytes(), x[-3:].get()[1:], threading.active_count() > 1)
        print(x[3:-2].reshape(1, -1).get(np.asmatrix(np.zeros_like(host))).tobytes() == host.tobytes())
    """
    assert python(script, env=layer("gpu")).stdout == "True [0 0] True\nTrue\n"


def test_a_large_copy_works_at_exit(layer):
    script = """
        import atexit, numpy as np, openclc_py as oc
        x = oc.zeros(40 << 20, np.uint8)
        x.fill(3)
        atexit.register(lambda: print(x.get().min()))
    """
    assert python(script, env=layer("gpu")).stdout == "3\n"


def test_values_are_never_wrapped_or_guessed():
    with pytest.raises(OverflowError):
        oc.zeros(1, np.uint8).set([np.int64(300)])
    with pytest.raises(TypeError):
        oc.zeros(1).fill(None)
    wide = oc.zeros(np.array([2]), np.uint64)
    wide[...] = [2**64 - 1, 1]
    assert (int(wide[0]), float(wide[-1]), bool(oc.zeros(1))) == (2**64 - 1, 1.0, False)
    records = oc.zeros(2, [("a", "i4"), ("b", "f4")])
    records[1] = (1, 2.5)
    assert records.get().tolist() == [(0, 0), (1, 2.5)]


@pytest.mark.opencl
def test_pyopencl_works_on_our_memory():
    x = oc.array(np.arange(10, dtype=np.int32))
    shared = x[4:].to_pyopencl()
    shared *= 2
    with oc.Stream():
        oc.compile(ADD).add.over(10)(x, x, x)
    assert cl.array.cumsum(x.to_pyopencl()).get().tolist() == [
        0,
        2,
        6,
        12,
        28,
        48,
        72,
        100,
        132,
        168,
    ]
    del x
    assert oc.zeros(10, np.int32).get().sum() == 0 and shared.get()[0] == 16


@pytest.mark.opencl
def test_our_kernels_work_on_pyopencls_memory():
    add = oc.compile(ADD).add
    queue = cl.CommandQueue(context := cl.Context([oc.device().handle]))
    theirs = cl.clrandom.rand(queue, 1000, np.int32, a=0, b=100)
    before, ours = theirs.get(), oc.asarray(theirs[10:])
    add.over(1000)(theirs, theirs, theirs)
    theirs += 1
    assert (ours.get() == 2 * before[10:] + 1).all()
    with oc.Stream(queue) as adopted:
        out = oc.empty(990, np.int32)
        add.over(990)(ours, theirs[10:], out)
    assert adopted.queue.context == context and (out.get() == 4 * before[10:] + 2).all()
    with pytest.raises(ValueError, match=r"'a' of add: .*contiguous"):
        add.over(1)(theirs[::2], theirs, theirs)


@pytest.mark.opencl
def test_two_views_of_one_pyopencl_buffer_are_known_to_overlap():
    twice = oc.compile(
        "kernel void k(global const int *a, global int *b) { *b += *a; *b += *a; }"
    ).k
    whole = cl.array.to_device(oc.current_stream().queue, np.ones(2048, np.int32))
    part = cl.array.Array(whole.queue, 1, np.int32, data=whole.base_data.get_sub_region(4096, 4))
    twice.over(1)(whole[1024:], part)
    assert whole.get()[1024] == 4


@pytest.mark.parametrize("length", [100, 3000, 16384])
def test_small_uploads_each_keep_their_own_values(length):
    host, array = np.empty(length, np.int32), oc.empty((200, length), np.int32)
    for _ in range(2):
        for row in range(len(array)):
            host[:] = row
            array[row].set(host)
        assert all((array[row].get() == row).all() for row in range(len(array)))


def test_comparing_and_printing_read_the_values():
    x = oc.array([0, 3], np.int32)
    assert x[0] == 0 and x[1] != 0 and x[1] > x[0] and 2 < x[1] <= 3 and 3 in x
    assert (x >= 1).tolist() == [False, True] == (np.ones(2) < x).tolist()
    assert (str(x), f"{x[1]:03}") == ("[0 3]", "003")
