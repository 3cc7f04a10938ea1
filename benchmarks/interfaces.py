"""One job through each interface, beside plain pyopencl: a resampling that nothing was tuned on.

Times are the least of several, in microseconds, and each lasts until the device is done.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from common import OPENCLC, output_of, seconds

SIZES = 1000, 3_000_000
STEPS = "allocate", "upload", "launch", "download", "all three", "NumPy arguments"
BODY = """{
    int i = ID;
    if (i >= n) return;
    float place = i * 0.37f, part = place - (int)place;
    y[i] = (1 - part) * x[(int)place] + part * x[(int)place + 1];
}
"""
OPENCL = "kernel void resample(global const float *x, global float *y, int n)\n"
OPENCL += BODY.replace("ID", "get_global_id(0)")
CUDA = "__global__ void resample(const float *x, float *y, int n)\n"
CUDA += BODY.replace("ID", "blockIdx.x * blockDim.x + threadIdx.x")
PYTHON = """
@oc.kernel
def resample(x, y, n):
    i = oc.global_id(0)
    if i < n:
        place = np.float32(i) * 0.37
        part = place - int(place)
        y[i] = (1 - part) * x[int(place)] + part * x[int(place) + 1]
"""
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
#define UPLOAD CALL(Memcpy)(x, host, bytes, CALL(MemcpyHostToDevice))
#define LAUNCH resample<<<(n + 127) / 128, 128>>>(x, y, n)
#define DOWNLOAD CALL(Memcpy)(result, y, bytes, CALL(MemcpyDeviceToHost))
int main(int argc, char **argv)
{
    int n = atoi(argv[1]), rounds = atoi(argv[2]);
    size_t bytes = n * sizeof(float);
    float *host = (float *)malloc(bytes), *result = (float *)malloc(bytes), *x, *y, *spare;
    for (int i = 0; i < n; i++) host[i] = i;
    ALLOCATE(x); ALLOCATE(y);
    TIME(ALLOCATE(spare); CALL(Free)(spare)) TIME(UPLOAD) TIME(LAUNCH) TIME(DOWNLOAD) TIME(UPLOAD; LAUNCH; DOWNLOAD)
    return fabs(result[100] - 37) > 1e-3;
}
"""
OURS = """
allocate, wait = lambda: oc.empty(n, np.float32), oc.synchronize
def launch(x, y): resample[-(-n // 128), 128](x, y, n)
def on_numpy(): launch(host, result)
"""
PYOPENCL = f"""
import warnings; warnings.simplefilter("ignore")
import pyopencl.array
from openclc_py.runtime.devices import under_opencl
queue = pyopencl.CommandQueue(context := pyopencl.Context([under_opencl(oc.device()).handle]))
resample = pyopencl.Program(context, {OPENCL!r}).build().resample
allocate, wait = lambda: pyopencl.array.empty(queue, n, np.float32), queue.finish
def launch(x, y): resample(queue, (-(-n // 128) * 128,), (128,), x.data, y.data, np.int32(n))
def on_numpy(): launch(pyopencl.array.to_device(queue, host), y := allocate()); y.get(ary=result)
"""
PYTHON_HEAD = (
    "import sys, time, numpy as np, openclc_py as oc\nn, rounds = map(int, sys.argv[1:])\n"
)
PYTHON_HOST = """
host, result, x, y = np.arange(n, dtype=np.float32), np.zeros(n, np.float32), allocate(), allocate()
copies_and_launch = lambda: x.set(host), lambda: launch(x, y), lambda: y.get(None, result) if hasattr(y, "queue") else y.get(out=result)
for action in allocate, *copies_and_launch, lambda: [each() for each in copies_and_launch], on_numpy:
    times = []
    for _ in range(rounds):
        start = time.perf_counter(); action(); wait(); times.append(time.perf_counter() - start)
    print(1e6 * min(times))
assert abs(result[100] - 37) < 1e-3
"""
PROGRAMS = {
    "pyopencl": ("plain.py", PYTHON_HEAD + PYOPENCL + PYTHON_HOST),
    "C": ("app.cl", C_CALLS + OPENCL + C_HOST),
    "C++": ("app.clpp", C_CALLS + OPENCL + C_HOST),
    "CUDA": ("app.cu", CUDA_CALLS + CUDA + C_HOST),
    ".pycl": ("app.pycl", PYTHON_HEAD + OPENCL + OURS + PYTHON_HOST),
    "module": ("user.py", PYTHON_HEAD + "from made import resample" + OURS + PYTHON_HOST),
    "@oc.kernel": ("decorated.py", PYTHON_HEAD + PYTHON + OURS + PYTHON_HOST),
}


def run(name, size, rounds, **variables):
    file, _ = PROGRAMS[name]
    start = [sys.executable, file] if file.endswith(".py") else [*OPENCLC, "run", file, "--"]
    return [*map(json.loads, output_of(*start, size, rounds, env=os.environ | variables).split())]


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
        print_table(f"{size} floats", STEPS, lambda name, size=size: least_of_runs(name, size))
    print_table("The whole process, ms", ("empty caches", "warm"), whole_process)
