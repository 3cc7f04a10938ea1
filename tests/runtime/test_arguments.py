"""One clcall converts every argument from the kernel's own signature."""

import dataclasses
import gc

import numpy as np
import pyopencl.cltypes
import pytest

import openclc_py as oc
from openclc_py.runtime.launcher import Launcher
from openclc_py.runtime.shapes import Config

pytestmark = pytest.mark.device

SOURCE = """
#define LIMIT (1 << 4)
#define RATE 0.5f
#define HUGE_ONE 0xFFFFFFFFFFFFFFFFul
#define NOT_A_NUMBER(x) x
#define ALSO_NOT {
enum Colour { RED, BLUE = LIMIT + 1 };
typedef struct { char tag; float3 at; } Point;
struct Shape { Point corners[2]; float3 normals[2]; short grid[2][3]; double area; };
typedef struct { int unused; } Spare;
typedef struct { global const float *from; global float *to[2]; int n; } Job;

kernel void numbers(char a, ushort b, int c, ulong d, float e, double f, global double *out)
{ out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e; out[5] = f; }
kernel void vectors(float3 v, uchar2 w, global float4 *out) { out[1] = (float4)(v, w.y); }
kernel void threes(global float3 *x) { x[1].z = 7; }
kernel void shapes(struct Shape s, global struct Shape *out)
{ out[1] = s; out[0].area = s.corners[1].at.z + s.normals[1].y + s.grid[1][2]; }
kernel void twice(global const float *from, global float *to)
{ size_t i = get_global_id(0); to[i] += from[i]; to[i] += from[i]; }
kernel void copy(global float *from, global float *to) { to[get_global_id(0)] = from[get_global_id(0)]; }
kernel void optional(global const int *maybe, global int *out) { *out = maybe ? *maybe : -1; }
kernel void job(Job j) { int i = get_global_id(0); j.to[0][i] = j.from[i] + j.n; j.to[1][i] += j.to[0][i]; }
kernel void lambda(global int *in, int grid, int self, int _oc_stream) { *in = grid + 10 * self + 100 * _oc_stream; }
kernel void mixed(global float *a, global float4 *b) { a[0] = 5; b[1].x = a[0] + 1; }
kernel void globals(global int *np) { *np = 1; }
"""


@pytest.fixture(scope="module")
def mod():
    return oc.compile(SOURCE)


def floats(*values):
    return np.array(values, np.float32)


def test_constants_and_types(mod):
    assert (mod.LIMIT, mod.RATE, mod.HUGE_ONE, mod.RED, mod.BLUE) == (16, 0.5, 2**64 - 1, 0, 17)
    assert not hasattr(mod, "NOT_A_NUMBER") and not hasattr(mod, "ALSO_NOT")
    assert mod.Point == np.dtype(
        {"names": ["tag", "at"], "formats": ["i1", "(3,)f4"], "offsets": [0, 16], "itemsize": 32}
    )
    assert mod.Shape.itemsize == 128 and mod.Spare.names == ("unused",)


def test_numbers_go_to_the_declared_type(mod):
    out = np.zeros(6)
    mod.numbers.over(1)(-128, np.int64(65535), True, 2**64 - 2048, 3, np.float32(0.1), out)
    assert out.tolist() == [-128, 65535, 1, 2**64 - 2048, 3, float(np.float32(0.1))]


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("a", 128, OverflowError),
        ("b", -1, OverflowError),
        ("c", np.uint32(2**31), OverflowError),
        ("d", 10**5000, OverflowError),
        ("e", 1e39, OverflowError),
        ("f", 10**5000, OverflowError),
        ("c", 1.0, TypeError),
        ("c", np.float32(1), TypeError),
        ("c", np.ones(1, np.int32), TypeError),
        ("e", "1", TypeError),
        ("e", np.complex64(1), TypeError),
        ("f", None, TypeError),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("make", [np.zeros, oc.zeros])
def test_bad_numbers(mod, name, value, error, make):
    with pytest.raises(error, match=f"argument '{name}' of numbers"):
        mod.numbers.over(1)(**dict.fromkeys("abcdef", 1) | {name: value}, out=make(6))


def test_wrong_argument_count(mod):
    with pytest.raises(TypeError, match=r"copy\(\) missing 1 required positional argument: 'to'"):
        mod.copy[1, 1](floats(1))
    with pytest.raises(TypeError, match=r"copy\(\) takes 2 positional arguments but 3"):
        oc.clcall(mod.copy, None, None, None, global_size=1)
    with pytest.raises(TypeError, match="copy is a kernel"):
        mod.copy(None, None)


@pytest.mark.parametrize(
    "vector", [(1, 2, 3), floats(1, 2, 3), pyopencl.cltypes.make_float3(1, 2, 3)]
)
@pytest.mark.parametrize(
    "out", [np.zeros((2, 4), np.float32), np.zeros(2, pyopencl.cltypes.float4)]
)
def test_vectors(mod, vector, out):
    mod.vectors.over(1)(vector, [0, 255], out)
    assert out.view(np.float32).ravel().tolist() == [0, 0, 0, 0, 1, 2, 3, 255]


def test_bad_vectors(mod):
    out = np.zeros((2, 4), np.float32)
    with pytest.raises(ValueError, match="'v' of vectors: expected 3 values, not 4"):
        mod.vectors.over(1)((1, 2, 3, 4), (0, 0), out)
    with pytest.raises(OverflowError, match=r"'w' of vectors\[1\]: 256"):
        mod.vectors.over(1)((1, 2, 3), (0, 256), out)
    with pytest.raises(TypeError, match=r"last axis of 4, not float32 of shape \(2, 3\)"):
        mod.threes.over(1)(np.zeros((2, 3), np.float32))
    with pytest.raises(ValueError, match="multiple of 16 bytes"):
        mod.threes.over(1)(oc.zeros(9, np.float32)[1:].reshape(2, 4))
    misaligned = np.zeros(9, np.float32)[1:].reshape(2, 4)
    mod.threes.over(1)(misaligned)
    assert misaligned[1, 2] == 7


def test_three_packed_numbers_are_no_vector(mod):
    packed = np.zeros(4, [("x", "f4"), ("y", "f4"), ("z", "f4")])
    with pytest.raises(TypeError, match="expected an array of float3"):
        mod.threes.over(1)(packed)
    with pytest.raises(TypeError, match="expected an array of float4"):
        mod.vectors.over(1)((1, 2, 3), (4, 5), packed)


def test_a_records_members_can_be_passed_as_a_dict(mod):
    shape, out = np.zeros((), mod.Shape), np.zeros(2, mod.Shape)
    shape["normals"][1, 1] = 6
    mod.shapes.over(1)({name: shape[name] for name in mod.Shape.names}, out)
    assert out["area"][0] == 6


def test_structs(mod):
    record, out = np.zeros((), mod.Shape), np.zeros(2, mod.Shape)
    record["corners"]["at"][1, 2], record["normals"][1, 1], record["grid"][1, 2] = 1, 20, 300
    point = dataclasses.make_dataclass("Point", ["tag", "at"])
    corners = [{"tag": 0, "at": (0, 0, 0)}, point(0, (0, 0, 1))]
    for value in (
        record,
        record[()],
        (corners, [(0, 0, 0), (0, 20, 0)], [(0, 0, 0), (0, 0, 300)], 0),
    ):
        mod.shapes.over(1)(value, out)
        assert out[0]["area"] == 321 and out[1] == record
    unpadded = np.dtype([("tag", "i1"), ("at", "f4", 3)])
    with pytest.raises(TypeError, match=r"'s' of shapes\.corners\[0\]: expected one Point"):
        mod.shapes.over(1)((np.zeros(2, unpadded), 0, 0, 0), out)
    with pytest.raises(ValueError, match="has corners, normals, grid, area, and got area"):
        mod.shapes.over(1)({"area": 1}, out)
    with pytest.raises(TypeError, match="'out' of shapes: expected an array of struct Shape"):
        mod.shapes.over(1)(record, np.zeros(8, mod.Point))


@pytest.mark.parametrize("place", [np.asarray, oc.array])
@pytest.mark.parametrize("dtype", [np.float64, np.int32, np.complex64])
def test_an_array_is_never_reinterpreted(mod, place, dtype):
    good = place(floats(1))
    mod.copy.over(1)(good, good)
    with pytest.raises(
        TypeError,
        match=rf"'to' of copy: expected an array of float \(float32\), not {np.dtype(dtype)}",
    ):
        mod.copy.over(1)(good, place(np.zeros(1, dtype)))


def test_a_list_is_not_an_array(mod):
    with pytest.raises(
        TypeError, match=r"'from' of copy: expected an oc\.Array or a NumPy array, not list"
    ):
        mod.copy.over(1)([1.0], floats(0))


def test_none_is_a_null_pointer(mod):
    out = np.zeros(1, np.int32)
    mod.optional.over(1)(None, out)
    assert out[0] == -1


VIEWS = {
    "transposed": lambda base: base.T,
    "strided": lambda base: base[::2, 1::3],
    "reversed": lambda base: base[::-1],
    "byte-swapped": lambda base: base.byteswap(inplace=True).view(base.dtype.newbyteorder()),
    "unaligned": lambda base: base.view(np.uint8).ravel()[1:49].view(np.float32),
    "part": lambda base: base[1:3],
}


@pytest.mark.parametrize("view_of", VIEWS.values(), ids=VIEWS)
def test_any_layout_is_passed_in_c_order(mod, view_of):
    base, expected = np.arange(48, dtype=np.float32).reshape(2, 4, 6)
    expected[...] = base
    view, expected_view = view_of(base), view_of(expected)
    out = np.zeros(view.size, np.float32)
    mod.copy.over(view.size)(view, out)
    np.testing.assert_array_equal(out, view.ravel())
    mod.copy.over(3)(floats(-1, -2, -3), view)
    expected_view.flat[:3] = -1, -2, -3
    assert base.tobytes() == expected.tobytes()


@pytest.mark.parametrize("place", [np.asarray, oc.array])
def test_overlapping_arrays_overlap_on_the_device(mod, place):
    x = place(floats(1, 2, 3, 4, 5))
    mod.twice.over(2)(x, x)
    mod.twice.over(2)(x[2:], x[2:4])
    mod.twice.over(1)(x[:4], x[1:])
    assert np.asarray(x).tolist() == [4, 16, 12, 16, 5]


def test_an_array_that_is_misaligned_for_one_of_its_two_parameters(mod):
    x = np.zeros(9, np.float32)[1:].reshape(2, 4)
    mod.mixed.over(1)(x, x)
    assert x[:, 0].tolist() == [5, 6]


def test_strided_arrays_that_overlap(mod):
    x = floats(1, 2, 3, 4)
    mod.copy.over(2)(x[::2], x[1::2])
    same = x[::2]
    mod.twice.over(2)(same, same)
    assert x.tolist() == [4, 1, 12, 3]
    with pytest.raises(ValueError, match=r"'from' of copy: it overlaps argument 'to'"):
        mod.copy.over(2)(x[::-1], x)
    with pytest.raises(ValueError, match="its elements overlap"):
        mod.copy.over(2)(floats(0, 0), np.lib.stride_tricks.as_strided(x, (2,), (0,)))
    assert x.tolist() == [4, 1, 12, 3]


def test_a_read_only_array_is_never_written(mod):
    frozen, out = np.frombuffer(floats(1, 2).tobytes(), np.float32), floats(0, 0)
    mod.copy.over(2)(frozen, out)
    assert out.tolist() == [1, 2]
    with pytest.raises(ValueError, match=r"'to' of copy: .*read-only"):
        mod.copy.over(2)(floats(7, 7), frozen)
    assert frozen.tolist() == [1, 2]


def test_an_input_can_change_as_soon_as_the_launch_returns(mod):
    x, out = np.ones(1 << 20, np.float32), oc.zeros(1 << 20, np.float32)
    mod.copy.over(x.size)(x, out)
    x[:] = 2
    assert (out.get() == 1).all()


def test_empty_arrays_and_launches(mod):
    out = floats(5)
    mod.copy.over(0)(floats(), oc.array(floats()))
    mod.copy[0, 32](floats(1), out)
    mod.copy[(1, 0), 1](floats(1), out)
    assert out[0] == 5


def test_arrays_in_a_struct(mod):
    on_device, on_host = oc.zeros(5, np.float32), floats(10, 20)
    mod.job.over(2)({"from": oc.array(floats(1, 2)), "to": [on_device[3:], on_host], "n": 100})
    gc.collect()
    assert on_device.get().tolist() == [0, 0, 0, 101, 102] and on_host.tolist() == [111, 122]
    with oc.Stream():
        mod.job.over(1)((on_device[3:], (on_device, on_device), 1))
    assert on_device.get()[0] == 204
    with pytest.raises(TypeError, match=r"'j\.to\[1\]' of job: expected an array of float"):
        mod.job.over(1)((on_host, (on_host, np.zeros(1)), 1))
    with pytest.raises(TypeError, match="given as a tuple or dict"):
        mod.job.over(1)(np.zeros((), mod.Job))


def test_names_that_python_has_other_uses_for(mod):
    out = np.zeros(1, np.int32)
    mod.lambda_[1, 1](in_=out, grid=1, self=2, _oc_stream_=3)
    assert out[0] == 321 and getattr(mod, "lambda") is mod.lambda_
    mod.globals[1, 1](out)
    assert out[0] == 1


def test_parameters_named_like_the_functions_in_a_guard():
    source = "kernel void k(global int *x, int min, int max) { *x = min + max; }"
    compiled = oc.compile(source, optimize=False).k._start()
    last = compiled.kernel.variants[-1]
    guarded = last._replace(guards=("min(argument(1), 5) < max(argument(2), 1)",))
    launcher = Launcher(compiled.kernel._replace(variants=(guarded, last)), {}, compiled.programs)
    launcher.bind(Config(launcher.kernel, 1))(x := np.zeros(1, np.int32), 20, 3)
    assert x[0] == 23
