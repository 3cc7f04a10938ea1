"""A whole process that imports a generated module and launches once, beside plain pyopencl."""

import os
import sys
import tempfile
from pathlib import Path

from common import OPENCLC, medians, output_of, seconds

import openclc_py as oc
from openclc_py.runtime.discovery import under_opencl
from openclc_py.runtime.installation import cpu_driver

SOURCE = "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }"
OURS = """
import numpy as np, openclc_py as oc, kernels
x = oc.array(np.ones(256, np.float32))
kernels.twice[1, 256](x)
assert x.get()[0] == 2
"""
THEIRS = f"""
import numpy as np, pyopencl as cl, warnings
warnings.simplefilter("ignore")
platform = next(p for p in cl.get_platforms() if p.name == {under_opencl(oc.device()).platform!r})
context = cl.Context(platform.get_devices()[:1])
queue, x = cl.CommandQueue(context), np.ones(256, np.float32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
cl.Program(context, {SOURCE!r}).build().twice(queue, (256,), (256,), buffer)
cl.enqueue_copy(queue, x, buffer)
assert x[0] == 2
"""

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "kernels.cl").write_text(SOURCE)
    output_of(*OPENCLC, f"{folder}/kernels.cl", "-o", f"{folder}/kernels.py")
    # Both see the same drivers.
    environment = os.environ | (
        {"OCL_ICD_FILENAMES": cpu_driver()} if os.path.exists(cpu_driver()) else {}
    )

    def process(script):
        return lambda: seconds(
            lambda: output_of(sys.executable, "-c", script, cwd=folder, env=environment)
        )

    times = medians({"openclc": process(OURS), "pyopencl": process(THEIRS)}, 31)
print(oc.device(), *(f"{name} {time * 1e3:.0f} ms" for name, time in times.items()), sep="\n  ")
