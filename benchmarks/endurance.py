"""Whether memory stays flat over a million launches and 100,000 allocations, from Python.

Each row has the resident MiB after each fifth of its work. Only NumPy arguments wait for the device.
"""

import argparse
import os
import random
from pathlib import Path

import numpy as np
from common import seconds

import openclc_py as oc

SOURCE = """kernel void add(global int *x, int by, int n)
{ int i = get_global_id(0); if (i < n) x[i] += by; }
kernel void asserting(global int *x) { assert(x[0] != -1); }
kernel void slow(global volatile int *x) { for (int i = 0; i < 20000; i++) x[0] = i; }"""
module, x, small = oc.compile(SOURCE), oc.zeros(4096, np.int32), np.zeros(64, np.int32)


@oc.kernel
def add(x, by):
    x[oc.global_id(0)] += by


def launches(step):
    module.add[1, 64](x, step, step % 64)


def launches_that_outrun_the_device(_):
    module.slow.over(1)(x)


def python_kernel_launches(step):
    add.over(64)(x, step)


def launches_that_assert(_):
    module.asserting.over(1)(x)


def allocations(_):
    array = oc.zeros(random.randrange(1, 50_000), np.int32)
    module.add[1, 1](array, 1, 1)


def launches_of_new_shapes(step):
    module.add.over(step % 4000 + 1)(x, 1, 64)


def numpy_arguments(_):
    module.add[1, 64](small, 1, 64)


def streams_and_events(_):
    with oc.Stream() as stream:
        module.add[1, 64](x, 1, 64)
        stream.record()


def resident_mib():
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def endure(action, count):
    sizes, fifth = [], count // 5

    def run():
        for step in range(count):
            action(step)
            if (step + 1) % fifth == 0:
                sizes.append(resident_mib())
        oc.synchronize()

    cost = 1e6 * seconds(run) / count
    name = action.__name__.replace("_", " ")
    print(f"{name:32}{count:9} {cost:7.1f} us ", *(f"{size:7.1f}" for size in sizes), flush=True)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("launches", nargs="?", type=int, default=1_000_000)
most = parser.parse_args().launches
print(oc.device())
for action in (
    launches,
    launches_that_outrun_the_device,
    python_kernel_launches,
    launches_that_assert,
):
    endure(action, most)
for action in (allocations, launches_of_new_shapes, numpy_arguments, streams_and_events):
    endure(action, most // 10)
