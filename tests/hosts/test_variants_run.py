"""The same launches from C and from Python pick the same variants, and give the bits of -O0."""

import os

import pytest
from helpers import launches_in, openclc, run, write

import openclc_py as oc

pytestmark = pytest.mark.device
TRIPS_POCL = "PoCL can crash on the staged variants, which only a GPU gets"

KERNELS = """
kernel void twice(global const uint *from, global uint *to)
{
    size_t i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
    to[i] += from[i] + 1;
    to[i] += from[i];
}

kernel void ids(global const uint *from, global uint *to)
{
    size_t i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
    to[i] = from[i] + get_local_id(0) + 7 * get_local_id(1) + 31 * get_local_id(2) + 101 * get_group_id(0)
        + 1009 * get_group_id(1) + 5003 * get_group_id(2) + get_local_size(1) * get_num_groups(0);
}

kernel void rounding(global const uint *from, global uint *to)
{
    size_t i = get_global_id(0);
    float x = 1 + from[i] % 1000 / 3000.0f;
    to[i] = as_uint(x * x);
    to[i] = as_uint(as_float(to[i]) - 1.1f) ^ as_uint(x * x - 1.3f);
}

kernel void product(global const uint *from, global uint *to)
{
    int i = get_global_id(1), j = get_global_id(0);
    for (int k = 0; k < 40; k++) to[i * 300 + j] += from[i * 40 + k] * from[k * 300 + j];
}

kernel void strided(global const uint *from, global uint *to, int n)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) to[i] += from[i];
}

kernel void repeated(global const uint *from, global uint *to, int n)
{
    int i = get_global_id(0);
    if (i < n)
        for (int k = 0; k < 3; k++) to[i] += from[i + k];
}

kernel void exchange(global const uint *from, global uint *to)
{
    size_t i = get_global_id(0);
    uint seen = to[i ^ 1];
    barrier(CLK_GLOBAL_MEM_FENCE);
    to[i] = seen + from[i];
    barrier(CLK_GLOBAL_MEM_FENCE);
    seen = to[i ^ 1];
    barrier(CLK_GLOBAL_MEM_FENCE);
    to[i] += 3 * seen;
}
"""
SIZE = 1 << 19
# The kernel, its configuration and arguments, and part of its variant's name on a GPU.
LAUNCHES = [
    ("twice", "64, 256", "a, b", "restrict"),
    ("twice", "64, 256", "b, b", "as-written"),
    ("twice", "16383, 32", "a, b", "restrict+"),
    ("twice", "70001, 7", "b, b", "reblocked"),
    ("twice", "2, 32", "b, a", "restrict"),
    ("twice", "100003", "a, b", "restrict+"),
    ("twice", "dim3(101, 67, 11)", "a, a", "reblocked"),
    ("ids", "dim3(143, 91), dim3(7, 3)", "a, b", "block"),
    ("ids", "dim3(11, 13, 17), dim3(2, 3, 5)", "b, a", "block"),
    ("ids", "dim3(3, 1001), dim3(1, 64)", "b, b", "block"),
    ("rounding", "16001, 32", "a, b", "block"),
    ("exchange", "8192, 32", "b, a", "as-written"),
    ("product", "dim3(299, 211)", "a, b", "staged"),
    ("strided", "2, 64", "a, b, 100000", "spread"),
    ("strided", "2, 64", "a, b, 70001", "spread"),
    # These parts of one buffer touch, and the next two share an element.
    ("repeated", "1, 128", "b, at(b, 102), 100", "restrict"),
    ("repeated", "1, 1", "b, at(b, 2), 1", "as-written"),
]


def c_host(launches):
    return f"""
#include <openclc_rt.h>
#include <stdio.h>
#define at(x, i) (x + i)
static uint host[{SIZE}];
static void show(uint *x)
{{
    unsigned long sum = 0;
    oclcMemcpy(host, x, sizeof host, oclcMemcpyDeviceToHost);
    for (unsigned long i = 0; i < {SIZE}; i++) sum += host[i] * (i + 1);
    printf("%lu\\n", sum);
}}
int main(void)
{{
    uint *a = oclcMalloc(sizeof host), *b = oclcMalloc(sizeof host);
    oclcMemset(a, 1, sizeof host);
    oclcMemset(b, 0, sizeof host);
    {"".join(f"{k}<<<{shape}>>>({given}); show(a); show(b);" for k, shape, given, *_ in launches)}
}}
"""


def python_host(launches):
    return f"""
import numpy as np, openclc_py as oc
def at(x, i): return x[i:]
def dim3(*sizes): return sizes
def show(x): print((x.get() * np.arange(1, {SIZE + 1}, dtype=np.uint64)).sum())
a, b = oc.array(np.full({SIZE}, 0x01010101, np.uint32)), oc.zeros({SIZE}, np.uint32)
{"".join(f"{k}<<<{shape}>>>({given}); show(a); show(b); " for k, shape, given, *_ in launches)}
"""


@pytest.mark.parametrize("as_gpu", [False, True], ids=["real device", "pretended GPU"])
def test_both_hosts(as_gpu, request):
    if as_gpu and oc.device().is_pocl:
        pytest.skip(TRIPS_POCL)
    environment = request.getfixturevalue("layer")("gpu") if as_gpu else {}
    environment |= {"OPENCLC_PROFILE": "trace.json"}
    is_gpu = as_gpu or oc.device().kind == "gpu"
    expected = openclc(
        "run", "-O0", write("app.cl", KERNELS + c_host(LAUNCHES)), env=environment
    ).stdout
    assert {event["args"]["variant"] for event in launches_in("trace.json")} == {"as-written"}
    choices = []
    for program in ("app.cl", write("app.pycl", KERNELS + python_host(LAUNCHES))):
        assert openclc("run", program, env=environment).stdout == expected
        events = launches_in("trace.json")
        assert [event["name"] for event in events] == [each[0] for each in LAUNCHES]
        for event, launch in zip(events, LAUNCHES, strict=True):
            assert launch[-1] in event["args"]["variant"] or not is_gpu, launch
        assert all(event["ph"] == "X" and event["dur"] > 0 for event in events)
        assert events == sorted(events, key=lambda event: event["ts"])
        # What is made for GPUs travels as PTX and as source.
        if not as_gpu and (form := os.environ.get("OPENCLC_TEST_FORM")):
            assert {event["args"]["form"] for event in events} - {"binary"} <= {form}
        choices.append(
            [[event["args"][key] for key in ("variant", "size", "block")] for event in events]
        )
    assert choices[0] == choices[1]


@pytest.mark.parametrize("host", ["cl", "pycl"])
@pytest.mark.parametrize(
    ("pretence", "key", "instead"),
    [("bad_spirv", "form", "source"), ("no_variant", "variant", "as-written")],
)
def test_what_a_driver_rejects_is_replaced_silently(host, pretence, key, instead, layer, tmp_path):
    twice = KERNELS.partition("kernel void ids")[0]
    program = write(f"app.{host}", twice + (c_host if host == "cl" else python_host)(LAUNCHES[:4]))
    environment = layer(f"{pretence} gpu") | {
        "OPENCLC_PROFILE": "trace.json",
        "OPENCLC_CACHE_DIR": str(tmp_path / "cache"),
    }
    if oc.device().is_nvidia:
        pytest.skip("the layer knows nothing of PTX")
    if oc.device().is_pocl:
        pytest.skip(TRIPS_POCL)
    result = openclc("run", program, env=environment)
    assert (result.stdout, result.stderr) == (openclc("run", program).stdout, "")
    assert launches_in("trace.json")[0]["args"][key] == instead


def test_a_long_trace_is_whole():
    write(
        "app.cl",
        "kernel void k(void) {}\nint main(void) { for (int i = 0; i < 10000; i++) k<<<1>>>(); }",
    )
    write("app.pycl", "kernel void k(void) {}\nfor _ in range(10000): k<<<1>>>()")
    openclc("app.cl")
    run("./a.out", env={"OPENCLC_PROFILE": "c.json"})
    openclc("run", "app.pycl", env={"OPENCLC_PROFILE": "python.json"})
    assert len(launches_in("c.json")) == len(launches_in("python.json")) == 10000
