"""Device time of the same two kernels: under nvcc, as written, and optimized for both hosts."""

import shutil
import statistics
import tempfile

import numpy as np
from common import HERE, NVCC, OPENCLC, output_of

import openclc_py as oc


def native_times(command, length, side):
    with tempfile.TemporaryDirectory() as folder:
        output_of(*command, "-o", f"{folder}/program")
        lines = output_of(f"{folder}/program", length, side).splitlines()
    return {name: float(milliseconds) for name, milliseconds in map(str.split, lines)}


def python_times(length, side):
    def milliseconds(launch):
        launch()
        start = oc.Event().record()
        launch()
        return 1e3 * start.seconds_until(oc.Event().record())

    module = oc.load(HERE / "kernels.cl")
    x, y = np.random.default_rng(0).random((2, max(length, side * side)), np.float32)
    a, b, c = oc.array(x), oc.array(y), oc.empty(x.shape, np.float32)
    launches = {
        "matmul": lambda: module.matmul[(side // 16, side // 16), (16, 16)](a, b, c, side),
        "add": lambda: module.add[length // 32, 32](a, b, c),
    }
    times = {
        name: statistics.median(milliseconds(f) for _ in range(11)) for name, f in launches.items()
    }
    assert (c.get()[:length] == (x + y)[:length]).all()
    return times


def main():
    is_gpu = oc.device().kind == "gpu"
    print(oc.device())
    for sizes in [(1 << 26, 4096), (1 << 20, 1008)] if is_gpu else [(1 << 24, 512), (1 << 16, 112)]:
        rows = {}
        if is_gpu and shutil.which("nvcc"):
            rows["nvcc -O3"] = native_times([*NVCC, "-w", HERE / "kernels.cu"], *sizes)
        rows["openclc -O0"] = native_times([*OPENCLC, "-O0", HERE / "kernels.cl"], *sizes)
        rows["openclc, C host"] = native_times([*OPENCLC, HERE / "kernels.cl"], *sizes)
        rows["openclc, Python host"] = python_times(*sizes)
        base = next(iter(rows.values()))
        print(f"add of {sizes[0]} floats in blocks of 32, and a product of {sizes[1]} x {sizes[1]}")
        for label, times in rows.items():
            cells = (
                f"{name} {times[name]:8.4f} ms {base[name] / times[name]:5.2f}x" for name in base
            )
            print(f"  {label:22}", *cells, sep="   ")


main()
