"""CUDA kernels from Python, CUDA's built-ins in OpenCL C, and warps on any device."""

import os
import sys

import numpy as np
import pytest
import warp_programs
from helpers import openclc, python, run, write

import openclc_py as oc

pytestmark = pytest.mark.device
MODULE = """
#define SIDE 4
constexpr float HALF = 0.5f;
enum Colour { red, green };
struct Body { float3 position; bool is_fixed; double mass; };
struct Span { const float *values; int count; };
__constant__ float weights[2] = { 1, 10 };
__device__ int launches;

__global__ void kernel(float3 *out, const Body *bodies, const bool *chosen, float2 shift, bool twice) {
    extern __shared__ float room[];
    int i = threadIdx.x;
    room[i] = bodies[i].mass * weights[chosen[i]];
    __syncthreads();
    out[i] = make_float3(room[1 - i], bodies[i].position.z + shift.y, twice + bodies[i].is_fixed);
    if (!i) launches++;
}
template <class T, int N> __global__ void first(T *out, Span span) { *out = span.values[0] * N + span.count; }
template __global__ void first<double, 2>(double *, Span);
int main() { first<int, 3><<<1, 1>>>(nullptr, {}); }
"""


def test_a_module_from_a_cuda_file():
    mod = oc.load(write("k.cu", MODULE))
    assert (mod.SIDE, mod.HALF, mod.green, mod.float3.itemsize, mod.Body.itemsize) == (
        4,
        0.5,
        1,
        12,
        24,
    )
    bodies, out = (
        np.array([((1, 2, 3), 1, 5), ((4, 5, 6), 0, 7)], mod.Body),
        np.zeros((2, 3), np.float32),
    )
    arguments = out, bodies, np.array([False, True]), (0, 0.5), True
    mod.kernel[1, 2, 8](*arguments)
    assert out.tolist() == [[70, 3.5, 2], [5, 6.5, 1]]
    mod.weights.set([2, 3])
    mod.kernel[1, 2, 8](*arguments)
    assert out[:, 0].tolist() == [21, 10] and mod.launches.get() == 2
    for kernel, dtype, expected in (
        (mod.first_double_2, float, 47),
        (mod.first_int_3, np.int32, 68),
    ):
        kernel[1, 1](result := np.zeros(1, dtype), (out[:, 0].copy(), 5))
        assert result[0] == expected


def test_a_generated_module_and_the_import_hook():
    openclc(write("source/k.cu", MODULE), "-o", "k.py")
    assert (
        python("import k; print(k.weights.get(), k.kernel)").stdout == "[ 1. 10.] <Kernel kernel>\n"
    )
    script = (
        "import openclc_py as oc; oc.install_import_hook(); from source import k; print(k.SIDE)"
    )
    assert run(sys.executable, "-c", script).stdout == "4\n"


def test_a_graph_sees_the_variables_as_they_are_at_its_replay():
    mod = oc.compile(
        "__constant__ int by = 1; __global__ void k(int *x) { *x += by; }", language="cuda"
    )
    x = oc.zeros(1, np.int32)
    with oc.Graph() as graph:
        mod.k[1, 1](x)
    graph.replay(2)
    mod.by.set(100)
    graph.replay(200)
    assert x.get()[0] == 20002


@pytest.mark.parametrize("keyword", ["asm", "__asm__ volatile"])
def test_inline_ptx_in_opencl(keyword):
    module = oc.compile(f"""
    kernel void special(global int *x) {{ {keyword}("mov.u32 %0, 7;" : "=r"(*x)); }}
    kernel void plain(global int *x) {{ *x += 1; }}""")
    module.plain[1, 1](x := np.zeros(1, np.int32))
    assert x[0] == 1
    if oc.device().is_nvidia:
        module.special[1, 1](x)
        assert x[0] == 7
    else:
        with pytest.raises(oc.LaunchError, match=r"special: it has inline PTX \(<string>:2\)"):
            module.special[1, 1](x)


def test_cudas_built_ins_in_opencl():
    source = """
    int lane(void) { return threadIdx.x % warpSize; }
    kernel void k(global const float *x, global float *total, global uint *bits) {
        __shared__ float sums[2];
        float v = __ldg(x + blockIdx.x * blockDim.x + threadIdx.x);
        for (int by = 16; by; by /= 2) v += __shfl_down_sync(~0u, v, by);
        if (!lane()) sums[threadIdx.x / 32] = v;
        __syncthreads();
        if (threadIdx.x < 32) {
            uint votes = __ballot_sync(~0u, lane() < 3);
            if (!lane()) atomicAdd(total, sums[0] + sums[1]), atomicOr(bits, __brev(votes) | __popc(gridDim.x));
        }
    }
    kernel void own(global int *x) { int blockDim = 5; *x = blockDim; }"""
    mod, total, bits = oc.compile(source), np.zeros(1, np.float32), np.zeros(1, np.uint32)
    mod.k[3, 64](np.arange(192, dtype=np.float32), total, bits)
    mod.own.over(1)(x := np.zeros(1, np.int32))
    assert (total[0], bits[0], x[0]) == (191 * 96, 0xE0000002, 5)


def test_division_and_roots_are_exact():
    source = "__global__ void k(float *x, float *y) { int i = threadIdx.x; float a = x[i]; x[i] /= y[i]; y[i] = sqrtf(a); }"
    x, y = np.random.default_rng(0).random((2, 1024), np.float32) + 0.01
    expected = [x / y, np.sqrt(x)]
    oc.compile(source, language="cuda").k[1, 1024](x, y)
    assert np.array_equal([x, y], expected)


@pytest.mark.parametrize("real", ["float", "double"])
def test_atomic_add_gives_each_thread_its_own_old_value(real):
    source = f"__global__ void k({real} *sum, {real} *old) {{ old[blockIdx.x * 64 + threadIdx.x] = atomicAdd(sum, 1); }}"
    total, old = np.zeros(1, real[0]), np.zeros(64 * 500, real[0])
    oc.compile(source, language="cuda").k[500, 64](total, old)
    assert np.array_equal(np.sort(old), np.arange(total[0]))


def test_a_value_from_shared_memory_outlasts_the_next_store():
    """PoCL 7 would load it again."""
    source = """__global__ void k(int *x) {
        __shared__ int s[2];
        int t = threadIdx.x, sum = 0;
        s[t] = t + 1, __syncthreads(), sum += s[1 - t], __syncthreads();
        s[t] = t + 10, __syncthreads(), sum += s[1 - t] * 3, __syncthreads();
        x[t] = sum;
    }"""
    oc.compile(source, language="cuda").k[1, 2](x := np.zeros(2, np.int32))
    assert x.tolist() == [35, 31]


@pytest.mark.not_on_vulkan("a subgroup's work-items need not run while one of them waits")
def test_a_lock_around_volatile_memory_does_not_hang():
    source = """__global__ void k(int *lock, volatile int *count) {
        while (atomicCAS(lock, 0, 1));
        *count = *count + 1;
        __threadfence();
        atomicExch(lock, 0);
    }"""
    state = np.zeros(2, np.int32)
    oc.compile(source, language="cuda").k[2, 8](state[:1], state[1:])
    assert state.tolist() == [0, 16]


@pytest.mark.parametrize("language", ["cuda", "opencl"])
def test_a_count_from_a_divergent_loop_survives_a_barrier(language):
    """PoCL 3 would give every work-item the same."""
    head = (
        "__global__ void k(unsigned *x)" if language == "cuda" else "kernel void k(global uint *x)"
    )
    body = "unsigned v = x[threadIdx.x], steps = 0; while (v % 7) { v = (v * 3 + 1) >> 1; steps++; } __syncthreads(); x[threadIdx.x] = steps;"

    def steps(v):
        return 1 + steps((v * 3 + 1) % 2**32 >> 1) if v % 7 else 0

    oc.compile(f"{head} {{ {body} }}", language=language).k[1, 16](
        x := np.arange(16, dtype=np.uint32)
    )
    assert x.tolist() == [*map(steps, range(16))]


@pytest.mark.parametrize("first", range(0, int(os.environ.get("OPENCLC_FUZZ_ROUNDS", 24)), 12))
def test_random_kernels_that_count_on_warps(first):
    kernels = [warp_programs.Kernel(seed) for seed in range(first, first + 12)]
    mod = oc.compile(
        warp_programs.PRELUDE + "\n".join(each.cuda for each in kernels), language="cuda"
    )
    for kernel in kernels:
        getattr(mod, kernel.name)[2, 96](out := np.zeros(192, np.uint32), 3)
        assert out.tolist() == kernel.expected(2, 96, 3), kernel.cuda
