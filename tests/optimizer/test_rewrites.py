"""Each rewrite applies where it should, and gives the bits of -O0. Near misses are turned down."""

import numpy as np
import pytest
from differential import compare, suits_device, unit_of
from random_kernels import Launch, View

import openclc_py as oc
from openclc_py.options import EVERY_VARIANT

N, M = 37, 150
HEAD = """
float at(global const float *row, int k) { return row[k]; }
void add_to(global float *sum, float x) { *sum += x; }
kernel void k(global const float *a, global const int *ends, global float *c, global int *counts, int n, int m)
{
    int i = get_global_id(0), j = get_global_id(1);
"""
ROW, PLANE, FLAT = (41,), (41, 39), (N * N + 5,)
SUM = "float s = 0; for (int k = 0; k < m; k++)"
# A rewrite, the work-items, and a kernel that it applies to.
CASES = [
    ("swapped", PLANE, "if (i < n && j < n) c[i * n + j] = a[i * n + j] + 1;"),
    ("items", PLANE, "if (i < 1 || j < 1 || i >= n || j >= n) return; c[j * n + i] = a[j * n + i - 1] - a[j * n + i - n];"),
    ("wide", (1000,), "if (i < 999) c[i] = 2 * a[i];"),
    ("unrolled", ROW, f"{SUM} s += a[k * n + i % n]; c[i] = s;"),
    ("staged", PLANE, "if (i < n && j < n) for (int k = 0; k < m; k++) c[j * n + i] += a[j * m + k] * a[k * n + i];"),
    ("staged", PLANE, f"if (i >= n || j > i) return; {SUM} s += at(a + i * m, k) * at(a + j * m, k); c[j * n + i] = s;"),
    ("staged", ROW, f"if (i < n) {{ {SUM} if (k != i) s += 1 / (2 + a[k] - a[i]); c[i] = s; }} else c[i] = -1;"),
    ("staged", ROW, f"if (i >= n) return; a += i * m; {SUM} {{ s += a[k]; c[i * m + k] = s; }}"),
    ("staged", ROW, "if (i < n) for (int k = 1; k < m; k++) c[i * m + k] -= c[i * m + k - 1] * a[k];"),
    ("staged", ROW, "if (i >= n) return; c[i] = 0; for (int k = ends[i]; k < ends[i + 1]; k++) add_to(c + i, a[k]);"),
    ("staged", ROW, "float s = 0; for (int k = i; k < n * m; k += get_global_size(0)) s += a[k]; c[i] = s;"),
    ("staged", (1,), "float s = 0; for (long k = n * m - 1; k >= 0; k -= 3) s += a[k]; *c = s;"),
    ("spread", ROW, "for (int k = i; k < n * m; k += get_global_size(0)) c[k] += a[k];"),
    ("spread", ROW, f"if (i >= n) return; c[i * n + i] = 1; for (int q = i + 1; q < n; q++) {{ {SUM} s += a[k * n + i] * a[k * n + q]; c[i * n + q] = c[q * n + i] = s; }}"),
    ("unflattened", FLAT, f"if (i >= n * n) return; int y = i / n, x = i - y * n; {SUM} s += a[y * m + k] * a[k * n + x]; c[i] = s;"),
    ("vector", ROW, f"if (i < n) {{ {SUM} s += a[k * n + i]; c[i] = s; }}"),
    ("privatised", (N * M,), "atomic_add(counts + 40 + (int)(a[i] * 30), i); atomic_dec(counts + i);"),
]  # fmt: skip
NEAR_MISSES = [
    ("spread", "for (int k = 0; k < m; k++) c[i * m + k] = c[i * m + k + 1];"),
    ("spread", "for (int k = 0; k < m; k++) c[i * m + k / 2] = k;"),
    ("spread", "for (int k = 0; k < m; k++) c[i * m + ends[k]] = k;"),
    ("spread", "float first = c[i * m]; for (int k = 0; k < m; k++) c[i * m + k] /= first;"),
    ("spread", "int t = 0; for (int k = 0; k < m; k++) c[i * m + k] = t++;"),
    ("spread", "for (int k = 0; k < m; k++) { if (a[k] < 0) break; c[i * m + k] = 1; }"),
    ("staged", f"{SUM} {{ if (s > 3) break; s += a[i * m + k]; }} c[i] = s;"),
    ("staged", f"{SUM} if (s < 3) s += a[i * m + k]; c[i] = s;"),
    ("staged", f"{SUM} {{ s += c[i * m + k]; c[i * m + ends[0]] = s; }}"),
    ("staged", f"{SUM} s += _Generic(i, int: 1, default: a[i * m + k]); c[i] = s;"),
    ("privatised", "atomic_inc(counts + ends[i]); c[i] = counts[n];"),
    ("privatised", "atomic_max(counts + ends[i], i);"),
]


def variants_of(body):
    return [
        each.name
        for each in unit_of(f"{HEAD}{body} }}", trial=EVERY_VARIANT).table.kernels[0].variants
    ]


@pytest.mark.device
@pytest.mark.parametrize(("rewrite", "size", "body"), CASES, ids=[case[0] for case in CASES])
def test_rewrite(rewrite, size, body):
    random = np.random.default_rng(1)
    a, c = random.uniform(-1, 1, (2, N * M)).astype(np.float32)
    ends = np.cumsum(random.integers(0, M, N + 1), dtype=np.int32)
    buffers = [a, ends, c, np.zeros(N * M, np.int32)]
    views = [View(index, 0, len(each)) for index, each in enumerate(buffers)]
    taken = compare(
        f"{HEAD}{body} }}", [Launch(size, None, None, buffers, [*views, N, M])], suits_device
    )
    is_for_gpus = rewrite in ("staged", "wide", "unrolled")
    assert any(rewrite in name for name in taken) or (is_for_gpus and oc.device().is_pocl)


@pytest.mark.parametrize(("rewrite", "body"), NEAR_MISSES)
def test_near_miss(rewrite, body):
    assert [name for name in variants_of(body) if rewrite in name] == []


@pytest.mark.device
@pytest.mark.parametrize(("stride", "is_spread"), [(1, True), (0, False)])
def test_a_guard_looks_at_the_arguments(stride, is_spread):
    source = """kernel void k(global float *c, int stride)
        { for (int k = 0; k < 99; k++) c[get_global_id(0) * 99 + k * stride] += k; }"""
    launch = Launch((5,), None, None, [np.ones(500, np.float32)], [View(0, 0, 500), stride])
    assert any("spread" in name for name in compare(source, [launch], suits_device)) == is_spread


@pytest.mark.device
def test_work_items_that_would_all_do_the_same_become_one():
    source = "kernel void k(global int *c) { c[get_global_id(0)] = get_local_size(1); }"
    launch = Launch((64, 6), (8, 3), None, [np.zeros(64, np.int32)], [View(0, 0, 64)])
    assert "block256" in compare(source, [launch], suits_device)


def test_long_chains_compile_in_good_time():
    steps = "".join(f"long v{k + 1} = v{k} + v{k} + i; if (v{k} == n) return;" for k in range(150))
    assert "as-written" in variants_of(f"long v0 = i; {steps} {SUM} s += a[v150 + k]; c[i] = s;")


@pytest.mark.device
@pytest.mark.parametrize(
    ("index", "is_signed"),
    [("u + 1", True), ("(size_t)u", True), ("u + 7 + (uint)-7", True), ("i + 1", False)],
)
def test_unsigned_indices_become_signed_on_a_cpu(index, is_signed):
    source = f"{HEAD} uint u = i; c[i] = a[{index}]; }}"
    table = unit_of(source, trial=EVERY_VARIANT).table
    variant = next(
        each for each in table.kernels[0].variants if each.name == "block4+items8+vector16"
    )
    assert ("a[(int)" in "".join(table.programs[variant.program].sources)) == is_signed
    assert any("after(0)" in guard for guard in variant.guards) == is_signed
    buffers = [np.arange(50, dtype=kind) for kind in ("f4", "i4", "f4", "i4")]
    views = [View(position, 0, 50) for position in range(4)]
    launches = [Launch(ROW, None, None, buffers, [*views, N, M])]
    assert compare(source, launches, lambda offer: offer.entry.name == variant.name)
