"""The cost of a launch from Python, with three arrays and a scalar that change every time."""

import itertools
from importlib.util import find_spec

import numpy as np
import pyopencl as cl
from common import medians, seconds

import openclc_py as oc
from openclc_py.runtime.discovery import under_opencl

SOURCE = """kernel void add(global const float *a, global const float *b, global float *c, int n)
{ int i = get_global_id(0); if (i < n) c[i] = a[i] + b[i]; }"""
CUDA_SOURCE = """extern "C" __global__ void add(const float *a, const float *b, float *c, int n)
{ int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) c[i] = a[i] + b[i]; }"""
ITEMS, LAUNCHES = 256, 500

add = oc.compile(SOURCE).add
context = cl.Context([under_opencl(oc.device()).handle])
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()
plain, typed, preset = (cl.Kernel(program, "add") for _ in range(3))
typed.set_scalar_arg_dtypes([None, None, None, np.int32])


def rotations(arrays):
    triples = itertools.cycle(itertools.permutations(arrays, 3))
    return [(*next(triples), i % ITEMS) for i in range(LAUNCHES)]


ours = rotations([oc.zeros(ITEMS, np.float32) for _ in range(4)])
whole = oc.zeros(5 * ITEMS, np.float32)
slices = rotations([whole[i * ITEMS :][:ITEMS] for i in range(4)])
theirs = rotations([cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * ITEMS) for _ in range(4)])
preset.set_args(*theirs[0][:3], np.int32(ITEMS))
with oc.Graph() as graph:
    for arguments in ours:
        add[1, ITEMS](*arguments)
sizes = itertools.count(1)


def bare_enqueue():
    for _ in theirs:
        cl.enqueue_nd_range_kernel(queue, preset, (ITEMS,), (ITEMS,))


def pyopencl_call():
    for a, b, c, n in theirs:
        plain(queue, (ITEMS,), (ITEMS,), a, b, c, np.int32(n))


def pyopencl_with_dtypes():
    for a, b, c, n in theirs:
        typed(queue, (ITEMS,), (ITEMS,), a, b, c, n)


def brackets():
    for a, b, c, n in ours:
        add[1, ITEMS](a, b, c, n)


def brackets_on_slices():
    for a, b, c, n in slices:
        add[1, ITEMS](a, b, c, n)


def brackets_with_a_new_shape():
    # The bytes of local memory change, so that the work stays the same.
    for a, b, c, n in ours:
        add[1, ITEMS, next(sizes)](a, b, c, n)


def over():
    for a, b, c, n in ours:
        add.over(ITEMS)(a, b, c, n)


def clcall():
    for a, b, c, n in ours:
        oc.clcall(add, a, b, c, n, grid=1, block=ITEMS)


def graph_replay():
    graph.replay()


def cupy_raw_kernel():
    for a, b, c, n in cupys:
        raw((1,), (ITEMS,), (a, b, c, np.int32(n)))


def cupy_with_plain_integers():
    for a, b, c, n in cupys:
        raw((1,), (ITEMS,), (a, b, c, n))


def brackets_on_cupy_arrays():
    for a, b, c, n in cupys:
        add[1, ITEMS](a, b, c, n)


def graph_replay_until_done():
    graph.replay()
    oc.synchronize()


def timed(loop):
    def measure():
        queue.finish()
        oc.synchronize()
        return seconds(loop) / LAUNCHES * 1e6

    return measure


loops = [bare_enqueue, pyopencl_call, pyopencl_with_dtypes, brackets, brackets_on_slices]
loops += [brackets_with_a_new_shape, over, clcall, graph_replay, graph_replay_until_done]
if oc.device().backend == "cuda" and find_spec("cupy"):
    import cupy

    raw = cupy.RawKernel(CUDA_SOURCE, "add")
    cupys = rotations([cupy.zeros(ITEMS, np.float32) for _ in range(4)])
    loops += [cupy_raw_kernel, cupy_with_plain_integers, brackets_on_cupy_arrays]
print(f"{oc.device()}, microseconds a launch")
for name, cost in medians({loop.__name__: timed(loop) for loop in loops}, 61).items():
    print(f"  {name.replace('_', ' '):26} {cost:6.2f}")
