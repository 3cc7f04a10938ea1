"""Copying ordinary NumPy arrays to the device and back, beside pyopencl and, on NVIDIA, CuPy."""

from collections import deque
from functools import partial
from importlib.util import find_spec

import numpy as np
import pyopencl as cl
import pyopencl.array
from common import medians, seconds

import openclc_py as oc
from openclc_py.runtime.discovery import under_opencl

queue = cl.CommandQueue(cl.Context([under_opencl(oc.device()).handle]))
makers = {"openclc": oc.array, "pyopencl": lambda host: cl.array.to_device(queue, host)}
waits = {"openclc": oc.synchronize, "pyopencl": queue.finish}
if "NVIDIA" in oc.device().platform and find_spec("cupy"):
    import cupy

    makers["CuPy"], waits["CuPy"] = cupy.asarray, cupy.cuda.runtime.deviceSynchronize


def measure(size):
    host = np.random.default_rng(0).random(size // 4, np.float32)
    arrays = {name: make(host) for name, make in makers.items()}
    assert (arrays["openclc"].get() == host).all()
    # Each takes the library's name. All but "call" wait until the data has arrived.
    actions = {
        "new": lambda name: (makers[name](host), waits[name]()),
        "set": lambda name: (arrays[name].set(host), waits[name]()),
        "call": lambda name: arrays[name].set(host),
        "get": lambda name: arrays[name].get(),
    }
    # A GPU takes over 100 microseconds to switch between two libraries' contexts.
    repeats = 50 if size <= 4 << 20 else 1

    def time_of(action, name):
        action(name)
        time = seconds(lambda: deque((action(name) for _ in range(repeats)), 0))
        waits[name]()
        return time / repeats

    for label, action in actions.items():
        rivals = {name: partial(time_of, action, name) for name in makers}
        times = medians(rivals, 21 if size <= 4 << 20 else 5)
        cells = [
            f"{name} {time * 1e6:9.1f} us {size / time / 1e9:5.1f} GB/s"
            for name, time in times.items()
        ]
        ours = times.pop("openclc")
        print(
            f"{size >> 10:8} KiB {label:4}", *cells, f"{min(times.values()) / ours:.2f}x", sep="   "
        )


print(oc.device())
for exponent in (10, 16, 20, 22, 24, 26, 28, 30):
    measure(1 << exponent)
