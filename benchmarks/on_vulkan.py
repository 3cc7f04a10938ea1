"""Vulkan beside OpenCL: whether every kernel here and in examples/ agrees, and the time of ten.

Native hosts stay on OpenCL, so each kernel is launched from Python, on seeded random arguments.
"""

import argparse
import contextlib
import io
import itertools
import statistics
from collections import Counter

import numpy as np
import ordinary_kernels
from common import HERE, medians
from python_kernels import cases, prepared, timed

import openclc_py as oc
from openclc_py.runtime.dtypes import dtype_of

SUFFIXES = {".cl", ".cu", ".clpp", ".pycl"}
SHAPES = (2, 256), (2, 128), (2, 64), ((2, 2), (32, 8)), ((2, 2), (16, 16)), ((2, 2, 2), (8, 4, 4))
SIZES = (32, 32), (32, 1), (3, 3)
"""The first integer argument, and the others."""
ELEMENTS = 1 << 17
LOCAL_BYTES = 4096


def random_array(dtype, count, rng, size):
    """Integers are small, since they may be indices."""
    if dtype.subdtype:
        return random_array(dtype.base, count * dtype.shape[0], rng, size).reshape(count, -1)
    if dtype.names:
        result = np.zeros(count, dtype)
        for name in dtype.names:
            member = result[name]
            member[...] = random_array(member.dtype, member.size, rng, size).reshape(member.shape)
        return result
    if dtype.kind == "f":
        return rng.uniform(0.25, 1, count).astype(dtype)
    return rng.integers(1, size + 1, count).astype(dtype)


def outcome(device, kernel, shape, sizes):
    """The arrays after one launch, and how many of their numbers it changed."""
    launcher, rng, before, arrays = kernel._start(), np.random.default_rng(0), [], []
    params, size = launcher.kernel.params, sizes[0]
    integers = itertools.chain(sizes, itertools.repeat(sizes[1]))

    def argument(param):
        dtype = dtype_of(param.type, launcher.parameters[0].structs)
        if within := [p for p in params if p.within[:1] == (params.index(param),)]:
            pointers = {each.within[1]: argument(each) for each in within}
            return tuple(pointers.get(offset, size) for _, offset, *_ in dtype.fields.values())
        if param.kind == "value":
            return next(integers) if dtype.kind in "iu" else random_array(dtype, 1, rng, size)[0]
        before.append(random_array(dtype, ELEMENTS, rng, size))
        arrays.append(oc.array(before[-1]))
        # A stencil may look back.
        return arrays[-1][ELEMENTS // 4 :]

    with device:
        has_local = any(param.kind == "local" for param in params)
        kernel[*shape, LOCAL_BYTES * has_local](*map(argument, launcher.kernel.passed))
        after = [each.get() for each in arrays]
    pairs = zip(before, after, strict=True)
    return after, sum((old != new).sum() for old, new in pairs)


def agreement(found, wanted):
    if all(a.tobytes() == b.tobytes() for a, b in zip(found, wanted, strict=True)):
        return "same bits"
    return "same but for rounding" if all(map(is_close, found, wanted)) else "different"


def is_close(found, wanted):
    if wanted.dtype.names:
        return all(is_close(found[name], wanted[name]) for name in wanted.dtype.names)
    if wanted.dtype.kind != "f":
        return np.array_equal(found, wanted)
    return np.allclose(found, wanted, 1e-4, 1e-4, equal_nan=True)


def verdict(kernel, checked, opencl, vulkan):
    """Of the launch in bounds that changes most, as one with too many axes would race."""
    changes = {}
    for launch in itertools.product(SHAPES, SIZES):
        with contextlib.suppress(oc.LaunchError, oc.KernelError):
            changes[launch] = outcome(opencl, checked, *launch)[1]
    if not any(changes.values()):
        return "not exercised"
    launch = max(changes, key=changes.get)
    try:
        return agreement(*(outcome(device, kernel, *launch)[0] for device in (vulkan, opencl)))
    except oc.Error:
        return "refused"


def kernels_in(path, **options):
    # Loading a .pycl file runs it.
    with contextlib.redirect_stdout(io.StringIO()):
        members = vars(oc.load(path, **options)).values()
    return [each for each in members if isinstance(each, oc.Kernel)]


def compare_results(opencl, vulkan):
    verdicts = Counter()

    def note(name, found):
        verdicts[found] += 1
        if not found.startswith("same"):
            print(f"  {name}: {found}", flush=True)

    paths = (*HERE.rglob("*"), *(HERE.parent / "examples").rglob("*"))
    for path in sorted(each for each in paths if each.suffix in SUFFIXES):
        with opencl:
            pairs = zip(kernels_in(path), kernels_in(path, check=True), strict=True)
        for kernel, checked in pairs:
            note(f"{path.name} {kernel.name}", verdict(kernel, checked, opencl, vulkan))
    for name, case in cases(64).items():
        results = []
        for device in (vulkan, opencl):
            with device:
                launch, _, read = prepared("Python", ordinary_kernels, name, *case)
                results.append(launch() or read())
        note(f"ordinary_kernels.py {name}", agreement(*results))
    print(f"{verdicts.total()} kernels:", ", ".join(f"{n} {v}" for v, n in verdicts.most_common()))


def timer(device, module, name, case, **how):
    with device:
        launch, wait, _ = prepared("OpenCL C", module, name, *case)
        launch()
        count = how.pop("count", 0) or min(200, 1 + int(0.03 / timed(launch, wait, 1)()))

    def measure():
        with device:
            return timed(launch, wait, count, **how)()

    return measure


def compare_times(devices, side):
    print(f"Side {side}: ms under OpenCL, and Vulkan's time relative to that")
    module, ratios = oc.load(HERE / "ordinary_kernels.cl"), []
    for name, case in cases(side).items():
        opencl, vulkan = medians({d: timer(d, module, name, case) for d in devices}, 5).values()
        ratios.append(vulkan / opencl)
        print(f"  {name:12} {1e3 * opencl:9.4f} {ratios[-1]:6.2f}x", flush=True)
    print(f"  {'geometric mean':22} {statistics.geometric_mean(ratios):6.2f}x")
    for what, until_done in ("A launch", False), ("A launch, until done", True):
        case, how = cases(16)["saxpy"], {"count": 500, "until_done": until_done}
        costs = medians({d.backend: timer(d, module, "saxpy", case, **how) for d in devices}, 21)
        print(
            f"{what}, microseconds:", *(f"{d} {1e6 * t:.2f}" for d, t in costs.items()), sep="   "
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opencl", default="opencl", help="the device to compare with")
    parser.add_argument("--only", choices=["results", "times"])
    given = parser.parse_args()
    devices = oc.device(given.opencl), oc.device("vulkan")
    print(*devices, sep="\n")
    if given.only != "times":
        compare_results(*devices)
    if given.only != "results":
        compare_times(devices, 4096 if devices[1].kind == "gpu" else 1024)


if __name__ == "__main__":
    main()
