"""The less common parts of CUDA's headers. The expected values follow from its documentation."""

import numpy as np
import pytest
from helpers import openclc, write

import openclc_py as oc

pytestmark = pytest.mark.device


def results_of(body, threads, head=""):
    source = f"{head}\n__global__ void k(double *x) {{ int t = threadIdx.x; {body} }}"
    oc.compile(source, language="cuda").k[1, threads](x := np.zeros(threads))
    return x.tolist()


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


def test_a_function_as_a_templates_argument():
    head = """
    __device__ int twice(int v) { return 2 * v; }
    __device__ int next(int v) { return v + 1; }
    template <int (*f)(int)> __device__ int again(int v) { return f((*f)(v)); }"""
    assert results_of("x[t] = again<twice>(t) + again<&next>(t) + (next)(t);", 2, head) == [3, 9]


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


def test_a_pragma_before_no_loop():
    assert results_of("\n#pragma unroll\nif (t) x[t] = 7;", 2) == [0, 7]
