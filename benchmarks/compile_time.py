"""Time from source to executable: a vector add beside nvcc, and files of many kernels."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from common import HERE, medians, output_of, seconds

EXAMPLE = HERE.parent / "examples" / "vec_add.cl"
COMMAND = Path(sys.executable).with_name("openclc")
CUDA = """#include <stdio.h>
__global__ void add(const float *a, const float *b, float *sum) { int i = threadIdx.x; sum[i] = a[i] + b[i]; }
int main() { float *x; cudaMalloc(&x, 4000); add<<<1, 1000>>>(x, x, x); printf("%d", cudaDeviceSynchronize()); }
"""


def many_kernels(count):
    kernel = "kernel void k{0}(global const float *x, global float *y, int n)\n"
    kernel += "{{ int i = get_global_id(0); if (i < n) y[i] += {0} * x[i]; }}\n"
    launches = "".join(f"void run{i}(float *x) {{ k{i}<<<1>>>(x, x, 1); }}\n" for i in range(count))
    return "".join(map(kernel.format, range(count))) + launches + "int main(void) { return 0; }\n"


def timed(*command, **options):
    return lambda: seconds(lambda: output_of(*command, **options))


def cold():
    with tempfile.TemporaryDirectory() as cache:
        return timed(COMMAND, EXAMPLE, "-o", "a", env=os.environ | {"OPENCLC_CACHE_DIR": cache})()


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    Path("add.cu").write_text(CUDA)
    rivals = {"openclc": timed(COMMAND, EXAMPLE, "-o", "a"), "openclc, empty cache": cold}
    rivals["openclc, to Python"] = timed(COMMAND, EXAMPLE, "-o", "a.py")
    if shutil.which("nvcc"):
        rivals["nvcc -O3"] = timed("nvcc", "-O3", "add.cu", "-o", "b")
    for name, time in medians(rivals, 11).items():
        print(f"vector add, {name:22} {time * 1e3:6.0f} ms")
    for count in (100, 1000):
        Path("many.cl").write_text(many_kernels(count))
        time = timed(COMMAND, "many.cl", "-o", "a")()
        print(f"{count:5} kernels {time:6.2f} s, {time / count * 1e3:.1f} ms each")
