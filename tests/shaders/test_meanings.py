"""A kernel gives on Vulkan what it gives on OpenCL, or an error at its line."""

import re

import built_ins
import numpy as np
import pytest
import random_expressions
from helpers import NO_DRIVERS, TESTS, openclc, python, write

import openclc_py as oc

MEANINGS = TESTS / "shaders" / "meanings.cl"
WORDS = np.random.default_rng(0).integers(0, 1 << 32, 256, np.uint32)


def on(device, kernel, *arguments):
    with oc.device(device):
        kernel[4, 16](WORDS, out := np.zeros((64, 32), np.int64), *arguments)
    return out


@pytest.mark.parametrize("name", re.findall(r"(?m)^KERNEL\((\w+)", MEANINGS.read_text()))
def test_c_keeps_its_meaning(vulkan, name):
    kernel = getattr(oc.load(MEANINGS, optimize=False), name)
    expected = on("opencl", kernel)
    assert expected.any()
    assert np.argwhere(on(vulkan, kernel) != expected).tolist() == []


@pytest.mark.parametrize("seed", range(3))
def test_random_expressions_agree_with_opencl(vulkan, seed, monkeypatch):
    if seed == 0:
        monkeypatch.setattr(vulkan.driver_api, "is_nvidia", True)
    assert random_expressions.differences(seed, ["opencl", vulkan]) == []


def test_arguments_beyond_the_push_constants_and_pointers_into_any_memory(vulkan):
    source = """typedef struct { char c; long many[40]; } Large;
        long sum(const long *p, int n) { return n ? p[0] + p[n] : 0; }
        kernel void k(global const uint *in, global long *out, Large large, local long *first, local char *second) {
            int t = get_local_id(0);
            first[t] = t, second[t] = large.c;
            barrier(CLK_LOCAL_MEM_FENCE);
            long *any = t % 3 ? t % 2 ? (long *)large.many : (long *)first : (long *)in;
            out[get_global_id(0)] = sum(any, t) + second[15 - t];
        }"""
    arguments = oc.compile(source, cl_std="CL2.0").k, (3, [*range(40)]), oc.Local(128), oc.Local(16)
    t, longs = np.arange(64) % 16, WORDS.view(np.int64)
    expected = np.where(t % 3, t, (longs[0] + longs[t]) * (t > 0)) + 3
    assert on(vulkan, *arguments).flat[:64].tolist() == expected.tolist()


@pytest.mark.parametrize("on_vulkan", [True, False])
def test_c11_atomics(vulkan, on_vulkan):
    words, wide, real, seen = np.zeros(5, "i"), np.zeros(1, "l"), np.ones(1, "f"), np.zeros(64, "I")
    with vulkan if on_vulkan else oc.device():
        oc.load(MEANINGS.with_name("atomics.cl"), cl_std="CL2.0").k[4, 16](words, wide, real, seen)
    assert [*words, *wide, *real, *{*seen}] == [192, -54, -2016, 1, 7, -1, 33, 37]


def test_a_generic_pointer_tells_its_space(vulkan):
    source = """kernel void k(global int *x) {
        local int shared;
        int own = 3, t = get_local_id(0), *p = t ? t > 1 ? &own : (int *)&shared : (int *)x + 3;
        shared = 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        x[t] = (to_global(p) ? *to_global(p) : 0) + (to_local(p) ? 10 * *to_local(p) : 0) + (to_private(p) ? 100 * *to_private(p) : 0);
    }"""
    with vulkan:
        oc.compile(source, cl_std="CL2.0").k[1, 3](x := np.ones(4, "i"))
    assert x.tolist() == [1, 20, 300, 1]


@pytest.mark.parametrize(("t", "n"), [("float", ""), ("double", ""), ("char", ""), ("ulong", "3")])
def test_built_ins_agree_with_opencl(vulkan, t, n):
    kernel, results = oc.compile(built_ins.source(t, n), optimize=False).compute, []
    for device in (vulkan, oc.device("opencl")):
        with device:
            own = built_ins.results(kernel, t, n)
        # A Vulkan device may flush subnormal numbers to zero.
        results.append(
            [
                np.where(abs(r) < np.finfo(r.dtype).tiny, 0, r) if r.dtype.kind == "f" else r
                for r in own
            ]
        )
    assert list(built_ins.differences(t, n, *results)) == []


def test_a_built_in_brings_what_its_macros_call(vulkan):
    with vulkan:
        oc.compile("kernel void k(global float *x) { *x = erf(*x); }").k[1, 1](x := np.ones(1, "f"))
    assert x[0] == pytest.approx(0.8427008)


def test_a_loop_loads_nothing_after_its_last_round(vulkan):
    source = """kernel void k(global const float *x, global float *sums, int n) {
        for (uint j = 0; j < n; j++) sums[get_global_id(0)] += x[n - 1 - j];
    }"""
    with vulkan:
        oc.compile(source, optimize=False).k[2, 1](np.ones(5, "f"), sums := np.zeros(2, "f"), 5)
    assert sums.tolist() == [5, 5]


def test_a_grid_that_runs_in_parts(vulkan):
    source = "kernel void k(global long *x) { atom_add(x, get_global_id(0) + get_group_id(0) * get_num_groups(0)); }"
    with vulkan:
        oc.clcall(
            oc.compile(source, optimize=False).k,
            x := np.zeros(1, np.int64),
            grid=70000,
            block=1,
            global_offset=5,
        )
    assert x[0] == sum(range(70000)) * 70001 + 5 * 70000


@pytest.mark.parametrize(
    ("line", "construct"),
    [
        ('printf("%ld", *x);', "printf"),
        ("local long t; atom_add(&t, *x);", "64-bit atomics in this memory"),
        ("*x = _Generic(*x, long: 1);", "the expression _Generic(*x, long: 1)"),
        ('__asm__("");', "assembly"),
        ("if (*x) goto in; if (x[1]) { in: *x = 2; }", "a jump into a block"),
    ],
)
def test_what_vulkan_cannot_express_is_an_error_at_its_line(vulkan, line, construct):
    path = write("k.cl", f"kernel void k(global long *x)\n{{\n    {line}\n}}\n")
    message = re.escape(f"Vulkan cannot express {construct}")
    with vulkan, pytest.raises(oc.DeviceError, match=f"k.cl:3: {message}"):
        oc.load(path).k[1, 1](np.zeros(2, np.int64))
    printed = openclc(path, "--emit", "vulkan", status=1).stderr
    assert re.match(f"k.cl:3:.* error: {message}\n    {re.escape(line)}", printed)


def test_it_is_listed_and_is_taken_when_there_is_no_other_way(vulkan):
    alone = {name: value for name, value in NO_DRIVERS.items() if "VK" not in name}
    alone["OPENCLC_DEVICE"] = ""
    assert (
        re.search(r"\* \d  .*\n +Vulkan", openclc("devices", env=alone).stdout)
        or oc.devices()[0].backend == "cuda"
    )
    script = """
        import openclc_py as oc
        from openclc_py.runtime import discovery
        (gpu, *_) = discovery._vulkan_devices()
        gpu.kind, others = "gpu", [each for each in oc.devices() if each.backend != "vulkan"]
        print(oc.device() is next((each for each in others if each.kind == "gpu"), gpu))
    """
    assert python(script, env={"OPENCLC_DEVICE": ""}).stdout == "True\n"
