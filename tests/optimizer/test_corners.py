"""Rare but valid kernels, each of which an analysis could get wrong."""

import numpy as np
import pytest
from differential import compare, suits_device, unit_of
from random_kernels import Launch, View

import openclc_py as oc


def launch(*scalars):
    length = 8192
    given = np.random.default_rng(1).integers(1, 9, length).astype("i4")
    views = [View(0, 0, length), View(1, 0, length)]
    return [Launch((64,), (16,), None, [np.zeros(length, "i4"), given], [*views, *scalars])]


def kernel(body, before="", params="int n"):
    return f"{before}\nkernel void k(global int *o, global const int *a, {params}) {{\n{body}\n}}\n"


ID = "int i = get_global_id(0); "
IDS = "int tx = get_local_id(0), bx = get_group_id(0); "
CUDA_ID = "int i = get_group_id(0) * get_local_size(0) + get_local_id(0); "
SUM = "s += a[i * n + k]; o[i] = s;"
VOID = "void h(global int *o, int i) { o[i] = 1; } "
CASES = [
    ("id_in_atom_load", kernel(IDS + "o[bx * 16 + tx] = a[a[bx] + bx * 16 + tx];"), launch(40)),
    ("id_in_atom_division", kernel(IDS + "o[tx / 4 * n + bx * 16 + tx] = 1;"), launch(100)),
    ("inlined_argument", kernel(ID + "int x = a[i]; o[i] = f(&x, x);", "int f(int *p, int old) { return (*p += 3) * old; }"), launch(40)),
    ("negative_step", kernel(ID + "int s = 0, d = i & 1 ? 1 : -1; for (uint k = i; k < n; k += d) " + SUM, params="uint n"), launch(64)),
    ("store_in_step", kernel(ID + "int s = 0; for (int k = 0; k < n; o[64 + i * n + k++] += 1) " + SUM), launch(40)),
    ("parameter_size_x", kernel(ID + "int s = 0; for (int k = 0; k < n; k++) s += a[k]; o[i] = s + i / (get_global_size(0) - size_x + 1);", params="int n, int size_x"), launch(4, 60)),
    ("compound_literal", kernel(ID + "private int *t = (private int[2]){0, 0}; t[0] += a[i]; o[i] = t[0];"), launch(40)),
    ("untyped_vector", kernel(ID + "V v = 0; v[1] = i; o[i] = v.y;", "typedef int V __attribute__((ext_vector_type(4)));"), launch(40)),
    ("cast_counter", kernel(ID + "for (int k = -m; (uint)k < n; k++) o[i * 64 + k + 8] = 1;", params="long n, int m"), launch(40, 3)),
    ("guarded_division", kernel(ID + "if (i % 4 != 0 && n / (i % 4) > 15) o[i] = 1;"), launch(40)),
    ("guarded_load", kernel(ID + "if (i >= n || (i != 0 && a[(i >= n) * 900000000 + i] > 4)) return; o[i] = 1;"), launch(40)),
    ("const_typedef", kernel(ID + "int s = 0; for (int k = 0; k < n; k++) { C v = a[i * n + k]; s += v * v; } o[i] = f(s);", "typedef const int C; C f(C x) { if (x > 9) return 1; return x; }"), launch(40)),
    # With no launch, what matters is that it compiles in good time.
    ("squares", kernel(ID + "uint x = a[i];" + " x *= x;" * 26 + " o[i] = x + 1;"), []),
    ("nested_bounds", kernel(ID + "int k0 = n;" + "".join(f" for (int k{j} = k{j - 1} - 1; k{j} < k{j - 1} + 1; k{j}++)" for j in range(1, 13)) + " o[i * n + k12] = a[k12];"), []),
    ("id_chain", kernel("int t = get_local_id(0);" + " t = t + t - t;" * 18 + " o[get_group_id(0) * 16 + t] = 1;"), []),
    ("real_condition", kernel(ID + "float f = a[i] - 3; int c = 0; if (f) c = 1; o[i] = c;"), launch(40)),
    ("constant_dimension", kernel("const int N = 4; " + CUDA_ID + "int t[N]; for (int k = 0; k < 4; k++) t[k] = a[i + k]; o[i] = t[n & 3];"), launch(40)),
    ("constant_dimension_staged", kernel(ID + "int s = 0; for (int k = 0; k < n; k++) { const int N = 2; int t[N]; t[0] = a[i * n + k]; t[1] = s; s += t[s & 1]; } o[i] = s;"), launch(40)),
    ("constant_unroll", kernel("const int U = 4; " + CUDA_ID + "int s = 0;\n#pragma unroll U\nfor (int k = 0; k < n; k++) " + SUM), launch(40)),
    ("array_typedef", kernel(ID + "V v = {a[i], 1, 2}; o[i] = sum(v);", "typedef int V[3]; int sum(V v) { int s = v[0]; s += v[1]; return s; }"), launch(40)),
    ("returned_void", kernel(ID + "g(o, i);", VOID + "void g(global int *o, int i) { return h(o, i); }"), launch(40)),
    ("cast_void", kernel(ID + "(void)h(a, i); o[i] = 1;", "void h(global const int *a, int i) { int x = a[i]; (void)x; }"), launch(40)),
    ("own_address", kernel(ID + "int y = h(&y, i); o[i] = y;", "int h(int *p, int i) { *p = i; *p += 1; return *p; }"), launch(40)),
    ("parameter_barrier", kernel(ID + "int s = 0; for (int k = 0; k < barrier; k++) s += a[i * barrier + k]; o[i] = s;", params="int barrier"), launch(40)),
]  # fmt: skip


@pytest.mark.device
@pytest.mark.parametrize(("name", "source", "launches"), CASES, ids=[case[0] for case in CASES])
def test_corner(name, source, launches):
    assert unit_of(source).table.kernels[0].variants[-1].name == "as-written"
    compare(source, launches, suits_device)


FIND = "int get_slot(int t, int v) { for (; t < 999; t++) if (t >= v) return t; return 0; }"
LOOP = "for (int k = 0; k < n; k++) "
SMALL_CASES = {
    "helper_named_like_a_query": (ID + LOOP + "{ o[get_slot(0, 2 * i)] += a[k]; o[get_slot(0, 2 * i + 1)] -= 1; }", FIND),
    "null_argument": (ID + LOOP + "o[i] += w(0, k) * a[k];", "float w(global const int *p, int k) { return p ? p[k] : 1; }"),
    "id_in_sizeof": (ID + "int s = sizeof a[get_global_id(0)]; o[i] = s;", ""),
}  # fmt: skip


@pytest.mark.device
@pytest.mark.parametrize("name", SMALL_CASES)
def test_corner_in_one_variant(name):
    source = kernel(*SMALL_CASES[name])
    assert compare(source, launch(40), lambda offer: offer.entry.name == "block4+items8+vector16")


@pytest.mark.device
def test_a_table_in_a_kernel_with_a_new_block():
    source = kernel("constant struct S { int v; } s = {1}, t = {2}; " + ID + "o[i] = s.v + t.v;")
    assert "reblocked" in compare(source, launch(40))


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("void f(global int *, global int *q) { *q = 1; } kernel void k(global int *a, global int *b) { f(a, b); }", {}),
        ("kernel void k(global int *, global int *b) { *b = 1; }", {}),
        ("kernel void k(global const int *a, global int *b) { int *p = b; atomic_add(to_global(p), *a); }", {"cl_std": "CL2.0"}),
        ("global int *kept; void keep(global int *p) { kept = p; } kernel void k(global const int *a, global int *b) { keep(b); *kept = *a; }", {"cl_std": "CL2.0"}),
    ],
)  # fmt: skip
def test_which_argument_is_written(source, options):
    params = unit_of(source, **options).table.kernels[0].params
    assert [param.written for param in params] == [False, True]


@pytest.mark.opencl
def test_a_helper_that_takes_an_image():
    kernel = oc.compile(
        "float4 px(read_only image2d_t m, int *p) { int x = *p; x += 1; return read_imagef(m, (int2)(x, 0)); }\nkernel void k(global float4 *o, read_only image2d_t m) { int i = get_global_id(0); float4 v = px(m, &i); o[i] = v; }"
    ).k._start()
    for index in range(len(kernel.kernel.variants)):
        assert kernel.built_kernel(index, oc.device())
