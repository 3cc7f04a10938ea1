"""The PTX gives the right values, under both of NVIDIA's drivers and in other programs."""

import os
from pathlib import Path

import built_ins
import numpy as np
import pytest
import random_expressions
from helpers import ADD, TESTS, launches_in, openclc, python, run, write

import openclc_py as oc

pytestmark = pytest.mark.device
BACK_ENDS = pytest.mark.parametrize("back_end", ["cuda", "opencl"])


@pytest.mark.parametrize("n", ["", "3", "8"])
@pytest.mark.parametrize("t", built_ins.DTYPES)
def test_built_ins_agree_with_a_cpu(t, n):
    kernel = oc.compile(built_ins.source(t, n), optimize=False).compute
    got = built_ins.results(kernel, t, n)
    with oc.device("cpu"):
        expected = built_ins.results(kernel, t, n)
    assert list(built_ins.differences(t, n, got, expected)) == []


@pytest.mark.parametrize("seed", [0, 241])
def test_random_expressions_agree_with_a_cpu(seed):
    assert random_expressions.differences(seed, ["cpu", "cuda"]) == []


def test_tables_of_vectors_of_three():
    source = """constant long3 fixed[] = { (long3)(1, 2, 3), (long3)(4, 5, 6) };
        kernel void k(global long *x) { float3 own[] = { (float3)(7), (float3)(10, 20, 30) }; *x = fixed[*x].x + own[*x].y; }"""
    oc.compile(source).k[1, 1](x := np.ones(1, np.int64))
    assert x[0] == 24


@BACK_ENDS
@pytest.mark.parametrize("optimize", [True, False])
def test_ids_in_a_grid_that_runs_in_parts(back_end, optimize):
    source = """kernel void k(global long *out) {
        if (get_global_id(0) != 6 || get_global_id(1) != 200005 || get_global_id(2) != 9) return;
        for (int axis = 0; axis < 4; axis++) {
            *out++ = get_group_id(axis), *out++ = get_num_groups(axis), *out++ = get_global_size(axis);
            *out++ = get_global_offset(axis), *out++ = get_local_id(axis) + get_work_dim();
        }
    }"""
    out, kernel = np.zeros((4, 5), np.int64), oc.compile(source, optimize=optimize).k
    with oc.device(back_end):
        oc.clcall(kernel, out, global_size=(4, 200000, 3), block=(2, 2, 1), global_offset=(5, 6, 7))
    assert out.tolist() == [
        [0, 2, 4, 5, 4],
        [99999, 100000, 200000, 6, 4],
        [2, 3, 3, 7, 3],
        [0, 1, 1, 0, 3],
    ]


@BACK_ENDS
def test_a_native_grid_that_runs_in_parts(back_end):
    write("app.cl", """
        #include <openclc_rt.h>
        #include <stdio.h>
        kernel void k(global long *sum) { atom_add(sum, get_global_id(1) + get_group_id(2)); }
        int main(void) {
            long sum, *d = oclcMalloc(8);
            oclcMemset(d, 0, 8);
            k<<<dim3(1, 70000, 2), 1>>>(d), k<<<dim3(1, 1, 70000), 1>>>(d);
            oclcMemcpy(&sum, d, 8, oclcMemcpyDeviceToHost);
            printf("%ld", sum);
        }""")  # fmt: skip
    result = openclc(
        "run", "-O0", "app.cl", env={"OPENCLC_DEVICE": back_end, "OPENCLC_PROFILE": "t.json"}
    )
    assert int(result.stdout) == 3 * sum(range(70000)) + 70000
    assert {event["args"]["form"] for event in launches_in("t.json")} == {"ptx"}


@BACK_ENDS
def test_local_memory_copies_and_printing(back_end):
    source = r"""kernel void k(global int4 *x, local int4 *first, local char *second) {
        event_t copied = async_work_group_copy(first, x, 2, 0);
        *second = 7;
        wait_group_events(1, &copied);
        if (!get_local_id(0)) printf("%s %v4hld %.1f %ld %v2hhx\n", "is", first[1] + *second, 0.5f, 1L << 40, (uchar2)(255, 16));
    }"""
    script = f"""
        import numpy as np, openclc_py as oc
        oc.compile({source!r}).k[1, 2](np.arange(8, dtype="i4").reshape(2, 4), oc.Local(32), oc.Local(1))
    """
    assert (
        python(script, env={"OPENCLC_DEVICE": back_end}).stdout
        == "is 11,12,13,14 0.5 1099511627776 ff,10\n"
    )


def test_much_local_memory():
    source = "kernel void k(global int *x, local int *t) { t[24999] = 5; barrier(CLK_LOCAL_MEM_FENCE); *x = t[*x]; }"
    oc.compile(source).k[1, 1, 100_000](x := np.array([24999], np.int32))
    assert x[0] == 5


@BACK_ENDS
def test_inline_ptx(back_end):
    source = """__global__ void k(unsigned *x) {
        __shared__ unsigned s;
        unsigned lane;
        asm("mov.u32 %0, %%laneid;" : "=r"(lane));
        if (lane == 3) asm volatile("st.u32 [%0], %1;" :: "l"(&s), "n"(40) : "memory");
        __syncthreads();
        x[threadIdx.x] = lane + s;
    }"""
    with oc.device(back_end):
        oc.compile(source, language="cuda").k[1, 64](x := np.zeros(64, np.uint32))
    assert (x == np.arange(64) % 32 + 40).all()


def test_another_program_loads_a_ptx_file():
    cupy = pytest.importorskip("cupy")
    cuda = "__constant__ int by = 3; __global__ void add(int *a, int *b, int *c) { extern __shared__ int s[]; s[threadIdx.x] = a[threadIdx.x] + b[0]; __syncthreads(); c[threadIdx.x] = s[1 - threadIdx.x] * by; }"
    for name, source, expected in (("k.cl", ADD, [2, 4]), ("k.cu", cuda, [9, 6])):
        openclc(write(name, source), "-o", f"{name}.ptx")
        x, out = cupy.array([1, 2], np.int32), cupy.zeros(2, np.int32)
        cupy.RawModule(path=os.path.abspath(f"{name}.ptx")).get_function("add")(
            (1,), (2,), (x, x, out), shared_mem=8
        )
        assert out.tolist() == expected


def test_a_module_without_ptx_still_runs():
    script = """
        from openclc_py.runtime import installation
        installation.has_cuda_extra = lambda: False
        import sys, openclc_py.cli
        sys.argv[1:] = ["k.cl", "-o", "k.py"]
        openclc_py.cli.main()
    """
    write("k.cl", ADD)
    python(script)
    assert "ptx=" not in Path("k.py").read_text()
    script = "import k, numpy as np; x = np.ones(1, 'i4'); k.add.over(1)(x, x, x); print(x[0])"
    assert python(script).stdout == "2\n"


@pytest.mark.parametrize("path", sorted((TESTS / "cuda").glob("*.cu")), ids=lambda path: path.stem)
def test_cuda_programs_under_opencl(path):
    """NVIDIA's OpenCL has no managed memory."""
    openclc(path, "-o", "program")
    result = run("./program", env={"OPENCLC_DEVICE": "opencl"}, status=None)
    if "cudaMallocManaged" in path.read_text():
        assert "has no memory that the host shares" in result.stderr
    else:
        assert result.stdout == path.with_suffix(".out").read_text()


CHAIN = """__global__ void step(const unsigned *__restrict__ old, unsigned *__restrict__ next, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    next[i] = old[n - 1 - i] + old[0] - old[n - 1] + 1;
}"""


@pytest.mark.parametrize("blocks", [1, 40, 20_000])
def test_a_launch_that_starts_early_sees_all_that_the_last_one_wrote(blocks):
    host = f"""
        int main() {{
            int n = {blocks} * 128, wrong = 0;
            unsigned *x, *y, *found = new unsigned[n];
            cudaMalloc(&x, 4 * n), cudaMalloc(&y, 4 * n), cudaMemset(x, 0, 4 * n);
            for (int i = 0; i < 2000; i++) step<<<n / 128, 128>>>(x, y, n), step<<<n / 128, 128>>>(y, x, n);
            cudaMemcpy(found, x, 4 * n, cudaMemcpyDeviceToHost);
            for (int i = 0; i < n; i++) wrong += found[i] != 4000;
            return wrong != 0;
        }}"""
    openclc("run", write("app.cu", CHAIN + host))
    step, n = oc.compile(CHAIN, language="cuda").step[blocks, 128], blocks * 128
    x, y = oc.zeros(n, np.uint32), oc.zeros(n, np.uint32)
    with oc.Graph() as graph:
        for _ in range(100):
            step(x, y, n), step(y, x, n)
    for _ in range(20):
        graph.replay(), step(x, y, n), step(y, x, n)
    assert (x.get() == 4040).all()


def test_products_of_extended_words():
    source = """kernel void k(global long *p, int a, int b) {
        long wide = a; ulong other = (uint)a;
        if (*p) p[1] = wide * b + *p, p[2] = other * (uint)b, p[3] = wide * (uint)b;
    }"""
    oc.compile(source).k[1, 1](p := np.array([5, 0, 0, 0]), -(2**31), 2**31 - 1)
    product = 2**31 * (2**31 - 1)
    assert p.tolist() == [5, 5 - product, product, -product]


@BACK_ENDS
@pytest.mark.parametrize("t", ["char", "short", "ushort"])
def test_a_short_extreme_is_compared_with_either_operand(back_end, t):
    source = f"""kernel void k(global {t}2 *x) {{
        {t}2 a = x[0], b = x[1], most = max(a, b), least = min(a, b);
        x[2] = most, x[3] = least, x[4] = as_{t}2(most == b), x[5] = as_{t}2(least == a), x[6] = as_{t}2(!max(a, ({t}2)0));
    }}"""
    x = np.zeros((7, 2), built_ins.DTYPES[t])
    x[:2] = [5, 0], [3, 9]
    with oc.device(back_end):
        oc.compile(source).k[1, 1](x)
    assert x[2:].astype("b").tolist() == [[5, 9], [3, 0], [0, -1], [0, -1], [0, -1]]
