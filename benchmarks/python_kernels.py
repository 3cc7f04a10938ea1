"""`@oc.kernel` beside the same kernels in OpenCL C and under numba: numba-cuda, or `prange` on a CPU.

numba gets the same text, with its own spelling of each intrinsic, and the same grid and block.
Its constants and arguments are made `float32` where ours become that, or it would compute in double.
"""

import argparse
import importlib.util
import inspect
import json
import os
import re
import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import ordinary_kernels
from common import CACHE_VARIABLES, HERE, medians, output_of, seconds

import openclc_py as oc

IS_GPU = oc.device().kind == "gpu"
CUDA_SPELLINGS = {
    "oc.global_id(0), oc.global_id(1)": "cuda.grid(2)",
    "oc.global_id(0)": "cuda.grid(1)",
    "oc.local_id(0)": "cuda.threadIdx.x",
    "oc.group_id(0)": "cuda.blockIdx.x",
    "oc.local_array": "cuda.shared.array",
    "oc.barrier": "cuda.syncthreads",
    "oc.atomic_add": "cuda.atomic.add",
}
PARALLEL = """
@numba.njit(inline="always")
{item}
@numba.njit(parallel=True)
def {name}(size0, size1, {names}):
    for id{outer} in numba.prange(size{outer}):
        for id{inner} in range(size{inner}):
            {name}_item(id0, id1, {names})
"""


def cases(side):
    """The work-items and the arguments of each kernel, for images of about that side."""
    rng, line, small, bodies = np.random.default_rng(0), side * side * 2, side // 2, side * 4

    def reals(*shape):
        return rng.random(shape, np.float32)

    def empty(*shape, dtype=np.float32):
        return np.zeros(shape, dtype)

    image = reals(side, side)
    return {
        "saxpy": ((line,), (2.5, reals(line), reals(line), empty(line))),
        "matmul": ((small, small), (reals(small, small), reals(small, small), empty(small, small))),
        "matvec": ((side,), (image, reals(side), empty(side))),
        "transpose": ((side, side), (image, empty(side, side))),
        "heat": ((side, side), (image, empty(side, side), 0.2)),
        "blur": ((side, side), (image, empty(side, side), 3)),
        "histogram": ((line,), (reals(line), empty(256, dtype=np.int32))),
        "nbody": ((bodies,), (reals(bodies, 3), empty(bodies, 3))),
        "mandelbrot": ((side, side), (empty(side, side, dtype=np.int32), 100)),
        "block_sums": ((line,), (reals(line), empty(-(-line // 256)))),
    }


def shape_of(size):
    block = (256,) if len(size) == 1 else (16, 16)
    return tuple(-(-n // b) for n, b in zip(size, block, strict=True)), block


def numba_module(folder):
    np.row_stack = np.vstack  # numba still refers to this name, which NumPy has removed.
    text = f"import math, numba, numpy as np\n{'from numba import cuda' * IS_GPU}\n"
    samples = cases(2)
    for name, function in inspect.getmembers(ordinary_kernels, inspect.isfunction):
        source = inspect.getsource(function)
        if any(getattr(each, "dtype", None) == np.float32 for each in samples[name][1]):
            source = re.sub(r"\d+\.\d+", r"np.float32(\g<0>)", source)
        if IS_GPU:
            for ours, theirs in CUDA_SPELLINGS.items():
                source = source.replace(ours, theirs)
            text += f"@cuda.jit\n{source}"
        elif "oc." not in (item := re.sub(r"oc\.global_id\((\d)\)", r"id\1", source)):
            item, outer = item.replace(f"{name}(", f"{name}_item(id0, id1, ", 1), int("id1" in item)
            names = ", ".join(inspect.signature(function).parameters)
            text += PARALLEL.format(item=item, name=name, names=names, outer=outer, inner=1 - outer)
    (path := Path(folder, "under_numba.py")).write_text(text)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def prepared(rival, module, name, size, arguments):
    """A function that launches it, one that waits, and one that reads its arrays."""
    arrays = [each for each in arguments if isinstance(each, np.ndarray)]
    if rival != "numba":
        upload, wait, read = oc.array, oc.synchronize, np.asarray
    elif IS_GPU:
        upload, wait, read = (
            module.cuda.to_device,
            module.cuda.synchronize,
            lambda x: x.copy_to_host(),
        )
    else:
        upload, wait, read = np.copy, int, np.copy
    own = [upload(each) if isinstance(each, np.ndarray) else each for each in arguments]
    own = [np.float32(each) if rival == "numba" and type(each) is float else each for each in own]
    kernel, (grid, block) = getattr(module, name), shape_of(size)
    kernel = oc.kernel(kernel) if rival == "Python" else kernel
    given = (*own, *arrays[0].shape * (rival == "OpenCL C"))

    def launch():
        kernel[grid, block](*given) if IS_GPU or rival != "numba" else kernel(
            *(*size, 1)[:2], *given
        )

    wait()
    return launch, wait, lambda: [read(each) for each in own if not np.isscalar(each)]


def timed(launch, wait, count, *, until_done=True):
    def run():
        for _ in range(count):
            launch()
        if until_done:
            wait()

    return lambda: wait() or seconds(run) / count


def kernel_times(modules, side):
    print(f"Side {side}: ms as a Python kernel, and the others' time relative to that")
    ratios = {rival: [] for rival in modules}
    for name, case in cases(side).items():
        own = {r: prepared(r, m, name, *case) for r, m in modules.items() if hasattr(m, name)}
        results = [launch() or read() for launch, _, read in own.values()]
        for result in results[1:]:
            for found, wanted in zip(result, results[0], strict=True):
                assert np.isclose(found, wanted, 1e-3, 1e-3 * abs(wanted).mean()).mean() > 0.999, (
                    name
                )
        counts = {r: min(200, 1 + int(0.03 / timed(*own[r][:2], 1)())) for r in own}
        times = medians({rival: timed(*own[rival][:2], counts[rival]) for rival in own}, 5)
        for rival in own:
            ratios[rival].append(times[rival] / times["Python"])
        cells = (f"{rival} {ratios[rival][-1]:6.2f}x" for rival in [*own][1:])
        print(f"  {name:12} {1e3 * times['Python']:9.4f}", *cells, sep="   ", flush=True)
    means = (f"{r} {statistics.geometric_mean(ratios[r]):6.2f}x" for r in [*modules][1:])
    print(f"  {'geometric mean':22}", *means, sep="   ")


def launch_costs(modules):
    size, arguments = cases(16)["saxpy"]
    own = {
        rival: prepared(rival, module, "saxpy", size, arguments)
        for rival, module in modules.items()
    }
    costs = medians({r: timed(*own[r][:2], 500, until_done=False) for r in own}, 21)
    print(
        "A launch, microseconds:",
        *(f"{r} {1e6 * cost:.2f}" for r, cost in costs.items()),
        sep="   ",
    )


def first_calls(side):
    """Each row is a new process, which calls the ten in turn."""
    print("First calls, ms: the process's first kernel, and the geometric mean of the others")
    rows = {"numba": [], "Python": [], "Python, cached": []}
    for _ in range(3):
        with tempfile.TemporaryDirectory() as cache:
            empty = dict.fromkeys(CACHE_VARIABLES, cache)
            for row, runs in rows.items():
                command = sys.executable, __file__, side, "--first", row.partition(",")[0]
                runs.append(json.loads(output_of(*command, env=os.environ | empty)))
    for row, runs in rows.items():
        first, *others = (1e3 * statistics.median(each) for each in zip(*runs, strict=True))
        listed = " ".join(f"{each:.0f}" for each in others)
        print(f"  {row:16} {first:6.0f} {statistics.geometric_mean(others):6.0f}   ({listed})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sides", nargs="*", type=int, default=[4096, 1500] if IS_GPU else [1024])
    parser.add_argument("--first", help="print one rival's first calls, and nothing else")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if rival := given.first:
            module = numba_module(folder) if rival == "numba" else ordinary_kernels
            known = [(n, case) for n, case in cases(given.sides[0]).items() if hasattr(module, n)]
            print([timed(*prepared(rival, module, n, *case)[:2], 1)() for n, case in known])
            return
        modules = {"Python": ordinary_kernels, "OpenCL C": oc.load(HERE / "ordinary_kernels.cl")}
        modules["numba"] = numba_module(folder)
        print(oc.device())
        for side in given.sides:
            kernel_times(modules, side)
        launch_costs(modules)
        first_calls(given.sides[-1])


if __name__ == "__main__":
    main()
