"""Each program in cuda/ prints what its nvcc build printed on an H100, which is in its .out file."""

import shutil
import sys

import pytest
from helpers import TESTS, need, openclc, run, write

import openclc_py as oc

pytestmark = pytest.mark.device
PROGRAMS = sorted((TESTS / "cuda").glob("*.cu"))


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_program(path):
    if "cudaMallocManaged" in path.read_text() and oc.device().platform == "NVIDIA CUDA":
        pytest.skip("NVIDIA's OpenCL has no managed memory")
    assert openclc(path, "-o", "program").stderr == ""
    assert run("./program").stdout == path.with_suffix(".out").read_text()


def test_a_makefile_for_nvcc():
    need(shutil.which("make"), "make")
    write("kernels.cuh", """
        __global__ void put(int *x);
        template <class T> __global__ void add(T *x, T by);
        __device__ inline int twice(int x) { return 2 * x; }
        static __global__ void own(int *x) { *x = twice(*x) + OWN; }
        extern "C" int read_back(const int *x);""")  # fmt: skip
    write("kernels.cu", """
        #define OWN 1
        #include "kernels.cuh"
        __global__ void put(int *x) { *x = __CUDA_ARCH_OR_0; }
        template <class T> __global__ void add(T *x, T by) { *x += by; }
        template __global__ void add<int>(int *, int);
        void launch_own(int *x) { own<<<1, 1>>>(x); }""".replace("__CUDA_ARCH_OR_0", "VALUE"))  # fmt: skip
    write("main.cu", """
        #define OWN 100
        #include "kernels.cuh"
        #include <iostream>
        void launch_own(int *x);
        int main() {
            int *x;
            cudaMalloc(&x, 4);
            put<<<1, 1>>>(x), add<<<1, 1>>>(x, 2), launch_own(x), own<<<1, 1>>>(x);
            std::cout << read_back(x);
        }""")  # fmt: skip
    write("host.c", """
        #include <cuda_runtime.h>
        int read_back(const int *x) { int v; return cudaMemcpy(&v, x, 4, cudaMemcpyDeviceToHost) ? -1 : v; }""")  # fmt: skip
    flags = "-O3 -std=c++14 -arch=sm_75 -gencode arch=compute_80,code=sm_80 -Xcompiler -Wall,-fPIC -lineinfo"
    flags += (
        " -use_fast_math -Xptxas -v --ptxas-options=-v -m64 -I/usr/local/cuda/include -DVALUE=5"
    )
    rules = [
        "app: main.o kernels.o host.o\n\t$(NVCC) $^ -o $@ -L/usr/local/cuda/lib64 -lcudart -lm",
        *(f"%.o: %.{suffix}\n\t$(NVCC) {flags} -c $< -o $@" for suffix in ("cu", "c")),
    ]
    write("Makefile", "\n".join(rules).encode())
    assert run("make", f"NVCC={sys.executable} -m openclc_py").stderr == ""
    assert run("./app").stdout == "130"


def test_failures_are_returned_and_a_launch_is_printed_too():
    write("app.cu", """\
        #include <cstdio>
        __global__ void k(int *x) { *x = 1; }
        __global__ void __launch_bounds__(64) small() {}
        __device__ int variable[2];
        #define SHOW(call) (call, printf("%d ", cudaGetLastError()))
        int main() {
            int host = 0, *x;
            cudaMalloc(&x, 4);
            SHOW((k<<<1, 1>>>(&host)));
            SHOW((k<<<0, 1>>>(x)));
            SHOW((small<<<1, 65>>>()));
            SHOW(cudaMalloc(&x, 1ull << 50));
            SHOW(cudaMemcpy(&host, &host, 4, cudaMemcpyHostToDevice));
            SHOW(cudaMemcpyToSymbol(host, &host, 4));
            SHOW(cudaMemcpyToSymbol(variable, &host, 4, 8));
            SHOW(cudaSetDevice(99));
            SHOW(cudaFree(&host));
            SHOW(cudaDeviceSynchronize());
        }""")  # fmt: skip
    result = openclc("run", "app.cu")
    assert result.stdout == "1 9 9 2 1 13 1 101 1 0 "
    assert result.stderr.splitlines() == [
        "app.cu:9: error: kernel k: argument x is a host pointer; device memory comes from cudaMalloc",
        "app.cu:10: error: kernel k: the grid's size along x is 0",
        "app.cu:11: error: kernel small: a block of 65 x 1 x 1 is too large: the kernel's limit is 64 work-items",
    ]


def test_inline_ptx_stops_only_its_own_kernel():
    write("app.cu", """\
        #include <cstdio>
        __global__ void special(int *x) { asm("mov.u32 %0, 7;" : "=r"(*x)); }
        __global__ void plain(int *x) { *x += 1; }
        int main() {
            int host, *x;
            cudaMalloc(&x, 4), cudaMemset(x, 0, 4);
            special<<<1, 1>>>(x);
            plain<<<1, 1>>>(x);
            cudaMemcpy(&host, x, 4, cudaMemcpyDeviceToHost);
            printf("%d %d", host, cudaGetLastError());
        }""")  # fmt: skip
    result = openclc("run", "app.cu")
    if oc.device().is_nvidia:
        assert result.stdout == "8 0"
    else:
        assert result.stdout == "1 801"
        assert "app.cu:7: error: kernel special: it has inline PTX (app.cu:2)" in result.stderr


def test_two_devices():
    need(any("Portable" in each.platform for each in oc.devices()), "PoCL")
    write("app.cu", """
        #include <cstdio>
        __device__ int calls = 10;
        __global__ void k(int *x) { *x += ++calls; }
        int main() {
            int count, *x[2], host;
            cudaStream_t stream;
            cudaGetDeviceCount(&count);
            for (int d : { 0, 1 }) cudaSetDevice(d), cudaMalloc(&x[d], 4), cudaMemset(x[d], 0, 4);
            cudaStreamCreate(&stream);
            k<<<1, 1, 0, stream>>>(x[1]), k<<<1, 1, 0, stream>>>(x[1]);
            cudaSetDevice(0);
            while (cudaStreamQuery(stream) == cudaErrorNotReady);
            cudaMemcpy(x[0], x[1], 4, cudaMemcpyDefault);
            k<<<1, 1>>>(x[0]), k<<<1, 1>>>(x[1]);
            cudaMemcpy(&host, x[0], 4, cudaMemcpyDeviceToHost);
            printf("%d %d", count, host);
        }""".replace("#include <cstdio>", "#include <cstdio>\n#include <initializer_list>"))  # fmt: skip
    driver = "pthread" if any("pthread" in each.name for each in oc.devices()) else "cpu"
    result = openclc(
        "run", "app.cu", env={"OPENCLC_DEVICE": "pocl", "POCL_DEVICES": f"{driver} {driver}"}
    )
    assert result.stdout == "2 34"
    assert "argument x is on device 1, and the launch is on device 0" in result.stderr


def test_faults_that_do_no_harm_under_nvcc():
    """Memory that is never set, a row past each end, and a host function with no `return`."""
    need(oc.device().kind == "cpu", "a CPU")
    write("app.cu", """
        __global__ void k(float *x, int n, float *sum) {
            for (int i = -256; i < n + 256; i++) *sum += x[i], x[i] = 1;
        }
        int run(int n) {
            float *x, *sum, found;
            cudaMalloc(&x, 4 * n), cudaMalloc(&sum, 4);
            k<<<1, 1>>>(x, n, sum);
            cudaMemcpy(&found, sum, 4, cudaMemcpyDeviceToHost);
            cudaFree(x), cudaFree(sum), printf("%g", found);
        }
        int main() { for (int i = 0; i < 8; i++) run(i % 2 ? 1000 : 1 << 20); }""")  # fmt: skip
    assert openclc("run", "-w", "-std=c++03", "app.cu").stdout == "0" * 8


def test_nvccs_other_outputs():
    need(shutil.which("c++"), "a C++ compiler")
    write("k.cu", """
        __global__ void k(int n) { printf("%d", n); }
        void launch(int n) { k<<<1, 1>>>(n), cudaDeviceSynchronize(); }""")  # fmt: skip
    write("out/main.cpp", "void launch(int); int main(int count, char **) { launch(count); }")
    openclc("-dc", "k.cu", "-odir", "out")
    openclc("-lib", "out/k.o", "-o", "libk.a")
    openclc("-dlink", "out/k.o")
    run("c++", "out/main.cpp", "libk.a", "a_dlink.o", "-ldl", "-lpthread", "-o", "linked")
    assert run("./linked").stdout == "1"
    assert openclc("out/main.cpp", "libk.a", "a_dlink.o", "-run", "-run-args", "-a,b").stdout == "3"
    assert openclc("-M", "k.cu", "-odir", "out").stdout.startswith("out/k.o: \\\n  k.cu")


def test_launches_with_spaces_and_a_header_that_only_the_device_reads():
    write("launch.cuh", "void launch(int *x) { k<char> << <1, 1 >> > (x + 1); }")
    write("app.cu", """
        #include <cstdio>
        #ifdef __CUDA_ARCH__
        #include "value.h"
        #else
        #define VALUE 0
        #endif
        template <class T> __global__ void k(int *x) { *x = VALUE * sizeof(T) + "<< <>> >()"[2]; }
        #include "launch.cuh"
        int main() {
            int *x, found[2];
            cudaMalloc(&x, 8), k<int> << <1, 1>>>(x), launch(x);
            cudaMemcpy(found, x, 8, cudaMemcpyDeviceToHost);
            printf("%d %d", found[0] - ' ', found[1] - ' ');
        }""")  # fmt: skip
    for value in 1, 2:
        write("value.h", f"#define VALUE {value}")
        assert openclc("run", "-O0", "app.cu").stdout == f"{4 * value} {value}"
