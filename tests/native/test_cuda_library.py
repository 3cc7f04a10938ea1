"""The less common parts of CUDA's headers. The expected values follow from its documentation."""

import numpy as np
import pytest
from cuda_bodies import results_of
from helpers import openclc, write

import openclc_py as oc

pytestmark = pytest.mark.device


def test_values():
    expected = {
        "__stcs(x, 4), __nanosleep(1), __ldcg(x) + __ldcs(x)": 8,
        "__dp4a(0x01FF0203 + t, 0x02020202, 100)": 110,
        "__dp4a(0x01FF0203u + t, 0x02020202u, 100u)": 622,
        "__isnanf(NAN + t) + __finitef(t) + __isinf(1.0 / t)": 3,
        "norm4df(1, 1, 1, 1 + t)": 2,
        "saturate(3 + t) + mul24(3, 4 + t) + llmax(t, 1ll << 40)": 13 + 2**40,
        'isnan(nanf("") + t) + isnan(nan("") + t)': 2,
        "cuCabsf(cuCmulf(make_cuComplex(3 + t, 4), cuConjf(make_cuComplex(0, 2))))": 10,
        "cuCimag(cuCdiv(make_cuDoubleComplex(-5e200, 1e201), make_cuDoubleComplex(3e200, 4e200)))": 2,
    }
    stores = "".join(f"x[{i}] = ({text});" for i, text in enumerate(expected))
    found = results_of(f"if (!t) {{ {stores} }}", len(expected), "#include <cuComplex.h>")
    assert found == pytest.approx([*expected.values()], rel=1e-6)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x[t] = __reduce_add_sync(~0u, t);", [496] * 32 + [284] * 8),
        ("if (t < 4) x[t] = __reduce_min_sync(15, -t);", [-3] * 4 + [0] * 36),
        ("x[t] = __match_any_sync(~0u, t % 2);", [0x55555555, 0xAAAAAAAA] * 16 + [0x55, 0xAA] * 4),
    ],
)
def test_reductions_and_matches_within_a_warp(body, expected):
    assert results_of(body, 40) == expected


def test_memory_in_three_dimensions():
    write("app.cu", """
        #include <device_atomic_functions.h>
        __global__ void k(cudaPitchedPtr p) {
            char *slice = (char *)p.ptr + threadIdx.z * p.pitch * p.ysize;
            ((int *)(slice + threadIdx.y * p.pitch))[threadIdx.x] += 100;
        }
        int main() {
            int host[2][2][2] = { 1, 2, 3, 4, 5, 6, 7, 8 };
            cudaExtent extent = make_cudaExtent(8, 2, 2);
            cudaMemcpy3DParms in = { 0 }, out = { 0 };
            cudaMalloc3D(&in.dstPtr, extent), cudaMemset3D(in.dstPtr, 0, extent);
            out.dstPtr = in.srcPtr = make_cudaPitchedPtr(host, 8, 2, 2), out.srcPtr = in.dstPtr;
            in.srcPos = make_cudaPos(4, 0, 0), in.extent = make_cudaExtent(4, 2, 2), out.extent = extent;
            in.kind = cudaMemcpyHostToDevice, out.kind = cudaMemcpyDeviceToHost;
            cudaMemcpy3D(&in), k<<<1, dim3(2, 2, 2)>>>(in.dstPtr), cudaMemcpy3D(&out);
            for (int i = 0; i < 8; i++) printf("%d ", host[i / 4][i / 2 % 2][i % 2]);
            return cudaGetLastError();
        }""")  # fmt: skip
    assert openclc("run", "app.cu").stdout == "102 100 104 100 106 100 108 100 "


def test_cudas_own_maths_on_both_sides():
    write("app.cu", """
        __host__ __device__ void show(float x) {
            printf("%.4f %.4f %.4f ", erfinv(x), erfcinvf(x / 2), normcdfinv(x + 0.475));
            printf("%.4f %.4f %.4f\\n", sinpif(x + 101), cospi(x / 1.5), rcbrtf(16 * x));
        }
        __global__ void k(float x) { show(x); }
        int main() { k<<<1, 1>>>(0.5f), cudaDeviceSynchronize(), show(0.5f); }""")  # fmt: skip
    assert openclc("run", "app.cu").stdout == "0.4769 0.8134 1.9600 -1.0000 0.5000 0.5000\n" * 2


GROUPS = "#include <cooperative_groups/reduce.h>\nusing namespace cooperative_groups;"


def test_cooperative_groups():
    head = """
    __device__ int sum(thread_group g, int *s, int v) {
        for (int half = g.size() / 2; half; half /= 2) {
            s[g.thread_rank()] = v, g.sync();
            if (g.thread_rank() < half) v += s[g.thread_rank() + half];
            sync(g);
        }
        return g.thread_rank() ? 0 : v;
    }
    __global__ void k(long long (*x)[64]) {
        __shared__ int s[64];
        thread_block block = this_thread_block();
        thread_block_tile<8> tile = tiled_partition<8>(block);
        int t = this_grid().thread_rank();
        x[0][t] = sum(block, s, t);
        x[1][t] = sum(tiled_partition(block, 16), s + t / 16 * 16, t);
        x[2][t] = reduce(tile, t, greater<int>()) + 100 * tile.meta_group_rank();
        x[3][t] = exclusive_scan(tile, 2) + 100 * tile.ballot(t % 8 == 1);
        x[4][t] = tile.shfl_down(make_int3(0, 0, t), 1).z;
        x[5][t] = reduce(labeled_partition(tile, t % 2), t, plus<int>());
        if (t % 4 == 1) {
            coalesced_group some = coalesced_threads();
            x[6][t] = some.shfl(t, 2) + 100 * some.thread_rank() + 1000 * some.ballot(t % 32 == 5);
        }
    }"""
    found, t = np.zeros((7, 64), np.int64), np.arange(64)
    oc.compile(GROUPS + head, language="cuda").k[1, (16, 4)](found)
    expected = [
        (t == 0) * 2016,
        (t % 16 == 0) * (16 * t + 120),
        (t | 7) + 100 * (t // 8),
        t % 8 * 2 + 200,
        np.minimum(t + 1, t | 7),
        4 * (t // 8 * 8 + t % 2) + 12,
        (t % 4 == 1) * (t // 32 * 32 + 9 + 100 * (t % 32 // 4) + 2000),
    ]
    np.testing.assert_array_equal(found, expected)


def test_calls_that_take_a_kernel_or_any_pointer():
    write("app.cu", """
        #include <math_constants.h>
        #include <nvToolsExt.h>
        __device__ int *scratch() { __shared__ int s[10]; return s; }
        template <class T, int N = 32> __global__ void __launch_bounds__(2u * N) put(T &x, T value, char more) {
            x = (*scratch() = value) + more;
        }
        int main() {
            int *x, value = 3 * CUDART_SQRT_TWO_F;
            char more = 1;
            void *arguments[] = { &x, &value, &more };
            cudaFuncAttributes kernel;
            cudaPointerAttributes device, host;
            size_t limit;
            nvtxRangePushA("all"), cudaMalloc(&x, 4);
            cudaLaunchKernel((void *)put<int>, 1, 1, arguments, 0, 0);
            cudaMemcpy(&value, x, 4, cudaMemcpyDeviceToHost);
            put<<<1, 1>>>(*x, value, 2);
            cudaMemcpy(&value, x, 4, cudaMemcpyDeviceToHost);
            cudaFuncGetAttributes(&kernel, put<int>);
            cudaPointerGetAttributes(&device, x), cudaPointerGetAttributes(&host, &value);
            cudaDeviceSetLimit(cudaLimitStackSize, 4096), cudaDeviceGetLimit(&limit, cudaLimitStackSize);
            printf("%d %zu %d %d %d %zu ", value, kernel.sharedSizeBytes, kernel.maxThreadsPerBlock, device.type, host.type, limit);
            printf("%d", cudaLaunchKernel(put<int>, 1, 65, arguments));
        }""")  # fmt: skip
    result = openclc("run", "app.cu", "-lnvToolsExt")
    assert result.stdout == "7 40 64 2 0 4096 9"
    assert result.stderr.startswith("app.cu:24: error: kernel put_int_32: a block of 65")
