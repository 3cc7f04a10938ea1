"""Five jobs through each interface and beside plain pyopencl.

Times are the least of several, in microseconds, and each lasts until the device is done. The
copies and the launch on NumPy arrays are of the first job. All interfaces must agree on each result.
"""

import math
import os
import re
import sys
import tempfile
from functools import reduce
from pathlib import Path

from common import HERE, OPENCLC, output_of, seconds

SIZES = 1000, 3_000_000
STEPS = "allocate", "upload", "download", "NumPy arguments"
OPENCL, PYTHON = ((HERE / f"interface_jobs.{end}").read_text() for end in ("cl", "py"))
JOBS = re.findall(r"kernel void (\w+)", OPENCL)
CUDA_SPELLINGS = {
    "kernel void": "__global__ void",
    "global ": "",
    "local ": "__shared__ ",
    "get_global_id(0)": "blockIdx.x * blockDim.x + threadIdx.x",
    "get_local_id(0)": "threadIdx.x",
    "barrier(CLK_LOCAL_MEM_FENCE)": "__syncthreads()",
}
CUDA = reduce(lambda text, pair: text.replace(*pair), CUDA_SPELLINGS.items(), OPENCL)
C_CALLS = """#include <openclc_rt.h>
#define ALLOCATE(p) p = (float *)oclcMalloc(bytes)
#define CALL(name) oclc##name
"""
CUDA_CALLS = "#define ALLOCATE(p) cudaMalloc(&p, bytes)\n#define CALL(name) cuda##name\n"
C_HOST = r"""
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
static double now(void) { struct timespec t; timespec_get(&t, TIME_UTC); return t.tv_sec % 1000 * 1e6 + t.tv_nsec / 1e3; }
#define TIME(...) { double best = 1e9; \
    for (int round = 0; round < rounds; round++) { \
        double start = now(); __VA_ARGS__; CALL(DeviceSynchronize)(); best = fmin(best, now() - start); } \
    printf("%f\n", best); }
#define DOWNLOAD CALL(Memcpy)(result, y, bytes, CALL(MemcpyDeviceToHost))
#define JOB(kernel) { TIME(kernel<<<(n + 127) / 128, 128>>>(x, y, n)) double sum = 0; DOWNLOAD; \
    for (int i = 0; i < n; i++) sum += result[i]; \
    printf("%f\n", sum); }
int main(int argc, char **argv)
{
    int n = atoi(argv[1]), rounds = atoi(argv[2]);
    size_t bytes = n * sizeof(float);
    float *host = (float *)malloc(bytes), *result = (float *)malloc(bytes), *x, *y, *spare;
    for (int i = 0; i < n; i++) host[i] = i % 1009;
    ALLOCATE(x); ALLOCATE(y); CALL(Memset)(y, 1, bytes);
    TIME(ALLOCATE(spare); CALL(Free)(spare)) TIME(CALL(Memcpy)(x, host, bytes, CALL(MemcpyHostToDevice))) TIME(DOWNLOAD)
    puts("NaN");
    JOBS
}
""".replace("JOBS", " ".join(f"JOB({job})" for job in JOBS))
OURS = """
allocate, wait = lambda: oc.empty(n, np.float32), oc.synchronize
def launch(kernel, x, y): kernel[-(-n // 128), 128](x, y, n)
def download(y): y.get(out=result)
def on_numpy(): launch(jobs[0], host, result)
"""
PYOPENCL = f"""
import warnings; warnings.simplefilter("ignore")
import pyopencl.array
from openclc_py.runtime.discovery import under_opencl
queue = pyopencl.CommandQueue(context := pyopencl.Context([under_opencl(oc.device()).handle]))
globals().update((k.function_name, k) for k in pyopencl.Program(context, {OPENCL!r}).build().all_kernels())
allocate, wait = lambda: pyopencl.array.empty(queue, n, np.float32), queue.finish
def download(y): y.get(ary=result)
def launch(kernel, x, y): kernel(queue, (-(-n // 128) * 128,), (128,), x.data, y.data, np.int32(n))
def on_numpy(): launch(jobs[0], pyopencl.array.to_device(queue, host), y := allocate()); download(y)
"""
PYTHON_HEAD = (
    "import sys, time, numpy as np, openclc_py as oc\nn, rounds = map(int, sys.argv[1:])\n"
)
PYTHON_HOST = f"""
host, result, x, y = (np.arange(n) % 1009).astype(np.float32), np.zeros(n, np.float32), allocate(), allocate()
jobs = {", ".join(JOBS)}
y.set(host)
def print_time(action):
    times = []
    for _ in range(rounds):
        start = time.perf_counter(); action(); wait(); times.append(time.perf_counter() - start)
    print(1e6 * min(times))
for action in allocate, lambda: x.set(host), lambda: download(y), on_numpy: print_time(action)
for job in jobs:
    print_time(lambda: launch(job, x, y)); download(y); print(result.sum(dtype=float))
"""
PROGRAMS = {
    "pyopencl": ("plain.py", PYTHON_HEAD + PYOPENCL + PYTHON_HOST),
    "C": ("app.cl", C_CALLS + OPENCL + C_HOST),
    "C++": ("app.clpp", C_CALLS + OPENCL + C_HOST),
    "CUDA": ("app.cu", CUDA_CALLS + CUDA + C_HOST),
    ".pycl": ("app.pycl", PYTHON_HEAD + OPENCL + OURS + PYTHON_HOST),
    "module": ("user.py", PYTHON_HEAD + "from made import *" + OURS + PYTHON_HOST),
    "@oc.kernel": ("decorated.py", PYTHON_HEAD + PYTHON + OURS + PYTHON_HOST),
}
first_sums = {}


def run(name, size, rounds, **variables):
    file, _ = PROGRAMS[name]
    start = [sys.executable, file] if file.endswith(".py") else [*OPENCLC, "run", file, "--"]
    printed = output_of(*start, size, rounds, env=os.environ | variables)
    numbers = [*map(float, printed.split())]
    times, sums = numbers[len(STEPS) :: 2], numbers[len(STEPS) + 1 :: 2]
    for job, found, wanted in zip(JOBS, sums, first_sums.setdefault(size, sums), strict=True):
        assert math.isclose(found, wanted, rel_tol=1e-4), f"{job} differs under {name}"
    return numbers[: len(STEPS)] + times


def print_table(title, columns, row_of):
    print(f"{title:24}", *(f"{column:>15}" for column in columns))
    for name in PROGRAMS:
        print(f"{name:24}", *(f"{time:15.1f}" for time in row_of(name)), flush=True)


def least_of_runs(name, size, **variables):
    runs = (run(name, size, 300 if size < 10**5 else 15, **variables) for _ in range(3))
    return map(min, zip(*runs, strict=True))


def whole_process(name):
    with tempfile.TemporaryDirectory() as cache:
        empty = dict.fromkeys(("OPENCLC_CACHE_DIR", "XDG_CACHE_HOME", "CUDA_CACHE_PATH"), cache)
        cold, *warm = (1e3 * seconds(lambda: run(name, SIZES[0], 1, **empty)) for _ in range(5))
    return cold, min(warm)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for file, text in (*PROGRAMS.values(), ("made.cl", OPENCL)):
        Path(file).write_text(text)
    output_of(*OPENCLC, "made.cl", "-o", "made.py")
    for size in SIZES:
        print_table(
            f"{size} floats", [*STEPS, *JOBS], lambda name, size=size: least_of_runs(name, size)
        )
    print_table("The whole process, ms", ("empty caches", "warm"), whole_process)
