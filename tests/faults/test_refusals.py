"""A launch that must go past an argument is refused, and no other is."""

import re
from functools import cache

import numpy as np
import pytest
from helpers import openclc, write

import openclc_py as oc

# The body, then n, and the fewest elements of `x` with which 4 blocks of 8 work-items are right.
EXACT = [
    ("x[i] = 1;", 0, 32),
    ("if (i < n) x[i] = 1;", 27, 27),
    ("if (i >= n) return; x[2 * i + 1] += 1;", 20, 40),
    ("if (i <= n) x[i] = 1;", 20, 21),
    ("if (i > 0 && i < n - 1) y[i] = x[i - 1] + x[i + 1];", 30, 30),
    ("if (i == 0 || i >= n) return; y[i] = x[n - i];", 9, 9),
    ("for (int k = i; k < n; k += get_global_size(0)) x[k] = 1;", 101, 101),
    ("while (i < n) { x[i] = 1; i += get_num_groups(0) * get_local_size(0); }", 77, 77),
    ("for (int k = 0; k < n; k++) y[i] += x[i * n + k];", 5, 160),
    ("for (int k = n - 1; k >= 0; k -= 2) y[i] += x[k];", 12, 12),
    ("for (int k = 0; k < i; k++) y[i] += x[k];", 0, 31),
    ("x[get_group_id(0) * get_local_size(0) + get_local_id(0)] = 1;", 0, 32),
    ("barrier(CLK_LOCAL_MEM_FENCE); if (get_local_id(0) == 0) x[get_group_id(0)] = 1;", 0, 4),
    ("put(x + n, i);", 3, 35),
    ("global int *p = &x[i]; p += n; *p = 1;", 3, 35),
    ("vstore4((int4)1, i, x);", 0, 128),
    ("((global int2 *)x)[i] = 1;", 0, 64),
    ("atomic_inc(x + i / 4);", 0, 8),
    ("bool is_in = i < n; y[i] = is_in ? x[i] : 0;", 7, 7),
    ("assert(n > 0); x[i] = 1;", 1, 32),
]
# Each is right with n = 4, an `x` of 4 elements, and zeros in `y`.
CORRECT = [
    "if (y[i]) x[i] = 1;",
    "x[y[i] * i] = 1;",
    "if (i >= n) i = 0; y[0] = x[i];",
    "y[i] = x[min(i, n - 1)] + x[i % n] + x[i & 3] + x[i < n ? i : 0];",
    "y[i] = i < n && x[i];",
    "y[i] = i >= n || x[i];",
    "if (n == 0) x[100] = 1;",
    "for (int k = 0; k < 100; k++) { if (k == n) break; y[i] += x[k]; }",
    "for (int k = 0; k < 100; k++) { if (k >= n) return; y[i] += x[k]; }",
    "for (int k = 0; k < 100; k++) { y[i] += x[k]; k += 100; }",
    "for (int k = 0; k != n; k++) y[i] += x[k];",
    "for (int k = 0; (k - 4) * (k - 9) > 0 && k < 50; k++) y[i] += x[k];",
    "int m = 100; for (int k = 0; k < m; k++) { y[i] += x[k]; m = n; }",
    "int k = 0; while (k < 100) { if (k == 3) { k = 100; continue; } y[i] += x[k]; k++; }",
    "if (i >= n) goto end; x[i] = 1; end:;",
    "switch (i) { case 0: break; default: return; } x[i] = 1;",
    "do { if (i >= n) break; x[i] = 1; } while (0);",
    "clear(&i); y[0] = x[i];",
    "y[i] = x[within(i, n)];",
    "y[i] = (&x[i] - x) + sizeof x[i] + vec_step(x[i]); prefetch(x + i, 1);",
    "global int *p = x; if (n) p = y; p[i] = 1;",
    "y[i] = x[(uchar)(i * 256)] + x[(uint)i * 0x80000000u * 2];",
    "if ((uint)(i - 28) < 4) x[i - 28] = 1;",
    "if (i - 32u < (uint)n) x[i] = 1;",
    "ulong back = -(ulong)n; if (i == n) x[i + back] = 1;",
    "if ((i - 35) / 8 > 0 || (i - 35) % 8 > 0) x[i] = 1;",
    "if (i < n * 0.5f) x[i] = 1;",
    "for (int s = 1; s < n; s *= 2) y[i] += x[s];",
    "for (int s = n; s > 0; s >>= 1) y[i] += x[s - 1];",
    "int k = 0; while (k < 3) { y[i] += x[k]; k = (k + 1) % n; }",
    "int at = 0; for (int k = 0; k < 1; at = n, k++) y[i] = x[at];",
    "y[i] = ((global Pair *)(x - 1))->b;",
    "typedef int __attribute__((mode(QI))) byte; byte low = i * 256; y[i] = x[low];",
]
HELPERS = """
typedef struct { int a, b; } Pair;
void put(global int *p, int i) { p[i] = 1; }
void clear(int *i) { *i = 0; }
int within(int i, int n) { if (i >= n) return 0; return i; }
"""


@cache
def kernels():
    bodies = [*(body for body, _, _ in EXACT), *CORRECT]
    head = "kernel void k{}(global int *x, global int *y, int n) {{ int i = get_global_id(0); "
    texts = [head.format(number) + body + " }\n" for number, body in enumerate(bodies)]
    module = oc.compile(HELPERS + "".join(texts), optimize=False)
    return {body: getattr(module, f"k{number}") for number, body in enumerate(bodies)}


def launch(body, length, n):
    kernels()[body][4, 8](oc.zeros(length, np.int32), oc.zeros(32, np.int32), n)
    oc.synchronize()


@pytest.mark.parametrize("body, n, length", EXACT)
def test_one_element_too_few_is_refused(body, n, length):
    launch(body, length, n)
    expected = rf"<string>:\d+ would access x\[{length - 1}\], and x has {length - 1} elements"
    with pytest.raises(oc.LaunchError, match=expected):
        launch(body, length - 1, n)


@pytest.mark.parametrize("body", CORRECT)
def test_a_correct_launch_is_not_refused(body):
    launch(body, 4, 4)


def test_slices_numpy_arrays_structs_and_two_axes():
    module = oc.compile("""
        typedef struct { global float *values; } View;
        kernel void shift(global float *x, int by) { x[(int)get_global_id(0) + by] = 1; }
        kernel void rows(View view, int width)
        { view.values[get_global_id(1) * width + get_global_id(0)] = 1; }""")
    x = np.zeros(20, np.float32)
    with pytest.raises(
        oc.LaunchError, match=re.escape("kernel shift: <string>:3 would access x[-1]")
    ):
        module.shift.over(4)(x[4:], -1)
    with pytest.raises(oc.LaunchError, match=re.escape("x[4], and x has 4 elements")):
        module.shift.over(4)(oc.array(x)[:4], np.True_)
    with pytest.raises(oc.LaunchError, match="x has 0 elements"):
        module.shift.over(1)(None, 0)
    with pytest.raises(oc.LaunchError, match=re.escape("view.values[20], and view.values has 20")):
        module.rows.over(3, 4)((x,), 6)
    assert not x.any()
    oc.clcall(module.shift, x, -2, global_size=4, global_offset=2)
    assert x.tolist() == [1] * 4 + [0] * 16


GRID = """
typedef struct { float dt; int nx; struct { ulong skip; } more; union { int n; int all[1]; } u; } Grid;
int at(Grid g, int x, int y) { return y * g.nx + x; }
int narrow(Grid g) { g.nx = 0; return g.nx; }
void clear(Grid *g) { g->nx = 0; }
kernel void fill(global int *a, Grid g)
{ Grid own = g; a[at(own, get_global_id(0), get_global_id(1)) + g.more.skip] = 1; }
kernel void changed(global int *a, Grid g)
{
    Grid first = g, second = g, third = g;
    first.nx = 0; clear(&second); third.u.all[0] = 0;
    a[first.nx] = a[second.nx] + a[narrow(g)] + a[third.u.n];
}
"""


def test_the_integers_in_a_struct_count_from_python():
    module, a = oc.compile(GRID), oc.zeros(13, np.int32)
    module.fill.over(4, 3)(a, (0.5, 4, (1,), {"n": 0}))
    for nx, skip, index in (4, 2, 13), (5, 0, 13), (4, 7, 18):
        with pytest.raises(oc.LaunchError, match=re.escape(f"a[{index}], and a has 13")):
            module.fill.over(4, 3)(a, (0.5, nx, (skip,), {"n": 0}))
    module.changed.over(1)(a, (0.5, 99, (0,), {"n": 99}))
    assert a.get().tolist() == [0] + [1] * 12


def test_the_integers_in_a_struct_count_from_c():
    host = """
    #include <openclc_rt.h>
    int main(void)
    {
        int *a = (int *)oclcMalloc(13 * sizeof *a);
        for (Grid g = { 0.5f, 4, { 0 }, { 0 } };; g.more.skip++) fill<<<(dim3){ 4, 3, 1 }>>>(a, g);
    }
    """
    errors = openclc("run", write("app.cl", GRID + host), status=1).stderr
    assert "app.cl:7 would access a[13], and a has 13 elements" in errors


def test_a_native_host_is_bound_by_the_allocation():
    write(
        "app.cu",
        """\
        #include <cstdio>
        __global__ void fill(int *x, int from, int n)
        {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n) x[from + i] = 1;
        }
        int main()
        {
            int *x, launches[][3] = { { 0, 0, 100 }, { 0, 0, 101 }, { 0, 0, 101 }, { 10, -10, 100 },
                                      { 10, -11, 5 }, { 10, 0, 91 }, { 0, 500, 0 } };
            cudaMalloc(&x, 100 * sizeof *x);
            for (auto each : launches) {
                fill<<<4, 32>>>(x + each[0], each[1], each[2]);
                printf("%d ", cudaGetLastError());
            }
        }
        """,
    )
    result = openclc("run", "app.cu")
    assert result.stdout == "0 700 700 0 700 700 0 "
    assert result.stderr.splitlines() == [
        f"app.cu:13: error: kernel fill: app.cu:5 would access x[{index}], and x has {length} elements"
        for index, length in ((100, 100), (100, 100), (-11, 90), (90, 90))
    ]
