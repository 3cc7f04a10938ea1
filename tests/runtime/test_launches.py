"""Launch shapes, local memory, images, and what a launch refuses."""

import numpy as np
import pytest
from helpers import python

import openclc_py as oc
from openclc_py.runtime.launcher import Launcher
from openclc_py.runtime.shapes import Config

pytestmark = pytest.mark.device

SOURCE = """
kernel void count(global int *total) { atomic_inc(total); }
kernel void where(global long *out)
{ out[get_global_id(0) - get_global_offset(0)] = get_global_id(0) * 1000 + get_global_id(1); }
kernel void reverse(global int *x, local int *t)
{ t[get_local_id(0)] = x[get_global_id(0)]; barrier(CLK_LOCAL_MEM_FENCE);
  x[get_global_id(0)] = t[get_local_size(0) - 1 - get_local_id(0)]; }
kernel void two(local int *a, global int *x, local int *b)
{ local int own[100]; *a = 1; *b = 20; own[*x] = 300; barrier(CLK_LOCAL_MEM_FENCE); *x = *a + *b + own[0]; }
kernel __attribute__((reqd_work_group_size(8, 2, 1))) void fixed(void) {}
kernel void shift(read_only image2d_t in, sampler_t sampler, write_only image2d_t out)
{ int2 at = (int2)(get_global_id(0), get_global_id(1)); write_imagef(out, at, read_imagef(in, sampler, at - (int2)(1, 0))); }
kernel void voxel(read_only image3d_t in, global uint *out) { *out = read_imageui(in, (int4)(4, 2, 1, 0)).x; }
"""


@pytest.fixture(scope="module")
def mod():
    return oc.compile(SOURCE)


@pytest.mark.parametrize(
    ("launch", "items"),
    [
        (lambda k, x: k.over(100003)(x), 100003),
        (lambda k, x: k.over(101, 7, np.int64(11))(x), 7777),
        (lambda k, x: k.over((5, 3))(x), 15),
        (lambda k, x: k[(3, 2), 4](x), 24),
        (lambda k, x: k[[3, 0], np.array([2, 0]), 0, None](x), 6),
        (lambda k, x: oc.clcall(k, x, global_size=37), 37),
        (lambda k, x: oc.clcall(k, x, global_size=(8, 6), local_size=(4, 2)), 48),
        (lambda k, x: oc.clcall(k, x, grid=3, block=5, stream=oc.Stream()), 15),
    ],
)
def test_work_item_count(mod, launch, items):
    total = oc.zeros(1, np.int32)
    launch(mod.count, total)
    assert total.get()[0] == items


def test_global_offset(mod):
    out = np.zeros(5003, np.int64)
    oc.clcall(mod.where, out, global_size=len(out), global_offset=(10, 7))
    assert (out == np.arange(10, 5013) * 1000 + 7).all()


def test_local_memory(mod):
    x = np.arange(6, dtype=np.int32)
    mod.reverse[2, 3, 12](x)
    assert x.tolist() == [2, 1, 0, 5, 4, 3]
    mod.two[1, 1](oc.Local(4), x[2:], oc.Local(4))
    assert x[2] == 321
    limits = mod.two.limits()
    assert limits.local_bytes >= 400 and limits.max_block >= limits.block_multiple >= 1


@pytest.mark.parametrize(
    ("launch", "error", "message"),
    [
        (
            lambda m, x: m.count[1, 1 << 20](x),
            oc.LaunchError,
            "kernel count: a block of 1048576 x 1 x 1 is too large: the limit",
        ),
        (lambda m, x: m.count[-1, 1](x), oc.LaunchError, "grid is negative"),
        (lambda m, x: m.count.over(1, 1, 1, 1)(x), oc.LaunchError, "1 to 3 dimensions"),
        (lambda m, x: m.count.over(2**40, 2**40)(x), oc.LaunchError, r"more than 2\^63"),
        (lambda m, x: m.count[2.5, 1](x), TypeError, "grid must be integers"),
        (lambda m, x: m.count[4](x), TypeError, r"count\[grid, block\]"),
        (lambda m, x: m.count[1, 1, 0, "stream"](x), TypeError, "expected an oc.Stream"),
        (
            lambda m, x: m.reverse.over(4)(x),
            oc.LaunchError,
            "needs an explicit block.*calls get_local_id",
        ),
        (lambda m, x: m.reverse[1, 1](x), oc.LaunchError, "local t needs its size"),
        (
            lambda m, x: m.reverse[1, 1, 1 << 30](x),
            oc.LaunchError,
            "bytes of local memory, and the limit",
        ),
        (lambda m, x: m.two[1, 1](4, x, 4), TypeError, "'a' of two: expected an oc.Local"),
        (lambda m, x: m.fixed[1, 8](), oc.LaunchError, "requires 8 x 2 x 1"),
        (
            lambda m, x: oc.clcall(m.count, x, global_size=10, local_size=4),
            oc.LaunchError,
            "not a multiple",
        ),
        (lambda m, x: oc.clcall(m.count, x), TypeError, "either global_size or grid"),
        (lambda m, x: oc.empty(1 << 50), oc.DeviceError, "out of memory"),
    ],
)
def test_refusal(mod, launch, error, message):
    x = oc.zeros(1, np.int32)
    with pytest.raises(error, match=message):
        launch(mod, x)
    assert x.get()[0] == 0


@pytest.mark.not_on_vulkan("it has no images")
def test_images(mod):
    pixels = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
    source, target = oc.Image(pixels, normalized=True), oc.Image(np.zeros((2, 3, 4), np.float32))
    mod.shift.over(3, 2)(source, oc.Sampler(addressing="clamp_to_edge"), target)
    np.testing.assert_allclose(target.get(), pixels[:, [0, 0, 1]] / 255, rtol=1e-6)
    out = np.zeros(1, np.uint32)
    mod.voxel.over(1)(oc.Image(np.arange(30, dtype=np.uint16).reshape(2, 3, 5)), out)
    assert out[0] == 29
    with pytest.raises(TypeError, match="'in' of voxel: expected an image3d_t, not an image2d_t"):
        mod.voxel.over(1)(source, out)
    with pytest.raises(ValueError, match="1, 2 or 4 channels"):
        oc.Image(np.zeros((2, 2, 3), np.uint8))


def test_a_variant_that_cannot_be_built_is_passed_over_by_every_shape(mod, monkeypatch):
    compiled = mod.where._start()
    last, built = compiled.kernel.variants[-1], compiled.programs.built
    broken = last._replace(name="broken", guards=("offset(0) == 0",))

    def refuse_broken(variant, device):
        if variant is broken:
            raise oc.DeviceError("it does not build")
        return built(variant, device)

    monkeypatch.setattr(compiled.programs, "built", refuse_broken)
    launcher = Launcher(compiled.kernel._replace(variants=(broken, last)), {}, compiled.programs)
    two, three = (launcher.bind(Config(launcher.kernel, size)) for size in (2, 3))
    two(oc.zeros(3, np.int64)[1:])
    three(oc.zeros(3, np.int64))
    two(out := oc.zeros(2, np.int64))
    assert out.get().tolist() == [0, 1000]


def test_many_shapes_take_no_more_memory(mod):
    total = oc.zeros(1, np.int32)
    for size in range(1, 3001):
        mod.count[0, size](total)
    assert len(mod.count._with_block) <= 1024


@pytest.mark.opencl
@pytest.mark.parametrize(
    "loop", ["for (; k < n; k++) S", "while (k < n) { S k++; }", "do S while (++k < n);"]
)
def test_a_sum_keeps_its_order_though_pyopencl_started_the_driver(loop):
    source = f"""kernel void k(global const float *x, global float *rest, int n)
        {{ float s = 0; size_t k = 0; {loop.replace("S", "s -= x[k];")} *rest = s; }}"""
    script = f"""
        import os, numpy as np
        from openclc_py.runtime import installation
        os.environ["OCL_ICD_FILENAMES"] = installation.cpu_driver()
        import pyopencl as cl, openclc_py as oc
        contexts = [cl.Context(platform.get_devices()[:1]) for platform in cl.get_platforms()]
        x, rest = np.float32(1) / np.arange(1, 65, dtype=np.float32), np.zeros(1, np.float32)
        oc.compile({source!r}).k[1, 1](x, rest, len(x))
        print(rest[0] == np.subtract.accumulate([np.float32(0), *x])[-1])
    """
    assert python(script).stdout == "True\n"
