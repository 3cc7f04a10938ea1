"""Kernels in other processes: pickled for workers that lack their source, and under MPI."""

import copy
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, need, openclc, python, run, write

import openclc_py as oc

SCALE = """
    typedef struct { float by; } Scale;
    enum { TEN = 10 };
    kernel void scale(global float *x, Scale s) { x[get_global_id(0)] *= s.by; }
"""
PROGRAM = """
    import numpy as np
    import openclc_py as oc

    float twice(float x) { return 2 * x; }
    kernel void increment(global float *x) { x[get_global_id(0)] += 1; }

    @oc.kernel
    def double(x):
        x[oc.global_id(0)] = twice(x[oc.global_id(0)])

    def odd(x):
        double<<<len(x)>>>(x)
        increment<<<len(x)>>>(x)
"""
PYTHON = """
    from __future__ import annotations
    import numpy as np
    import openclc_py as oc
    import settings
    from settings import square

    def make(offset):
        @oc.kernel
        def shift(x, by: np.int8 = 1, *, again=2):
            i = oc.global_id(0)
            x[i] = square(x[i]) + settings.cube(settings.BASE) + offset + by + again
        return shift

    shift = make(100)
"""
SETTINGS = """
    import threading
    BASE, POWER, lock = 2, 3, threading.Lock()
    def square(x): return x * x
    def cube(x): return x**POWER
"""
CLIENT = """
    import copy, functools, multiprocessing, shutil, sys
    import numpy as np
    import openclc_py as oc

    def on_a_copy(how, thing, x):
        how(thing, x := x.copy())
        return x

    def scale(kernel, x): kernel.over(len(x))(x, (10,))
    def scale_in(module, x): module.scale.over(len(x))(x, np.array((module.TEN,), module.Scale)[()])
    def odd_in(module, x): module.odd(x)
    def shift(kernel, x): kernel.over(len(x))(x)

    def jobs():
        sys.path.insert(0, "gone")
        oc.install_import_hook()
        import generated, hooked, in_python, program
        loaded = oc.load("gone/hooked.cl")
        found = [
            *((scale, each.scale, x * 10) for each in (generated, loaded)),
            *((scale_in, each, x * 10) for each in (generated, hooked, loaded)),
            *((odd_in, each, 2 * x + 1) for each in (program, oc.load("gone/program.pycl"))),
            # Its helpers' sources are read when it is pickled.
            (shift, copy.copy(in_python.shift), x * x + 111),
        ]
        sys.path.remove("gone")
        shutil.rmtree("gone")
        return [(functools.partial(on_a_copy, how, thing), wanted) for how, thing, wanted in found]

    x = np.arange(8, dtype=np.float32)
"""


def run_client(main):
    for name, text in [
        ("hooked.cl", SCALE),
        ("program.pycl", PROGRAM),
        ("in_python.py", PYTHON),
        ("settings.py", SETTINGS),
    ]:
        write(f"gone/{name}", text)
    openclc("gone/hooked.cl", "-o", "gone/generated.py")
    assert run(sys.executable, write("client.py", CLIENT + main)).stdout == "ok\n"


def test_a_spawn_pool_without_the_sources():
    run_client("""
    if __name__ == "__main__":
        work = jobs()
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            for job, wanted in work:
                assert (pool.apply(job, [x]) == wanted).all(), job
        print("ok")
    """)


def test_a_dask_cluster_without_the_sources():
    run_client("""
    if __name__ == "__main__":
        import dask.array, distributed
        work = jobs()
        options = dict(n_workers=1, threads_per_worker=2, dashboard_address=None, host="127.0.0.1")
        with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster):
            for job, wanted in work:
                found = dask.array.from_array(x, chunks=2).map_blocks(job, meta=x[:0])
                assert (found.compute() == wanted).all(), job
        print("ok")
    """)


def test_a_kernel_that_comes_again_is_not_built_again():
    @oc.kernel
    def clear(x):
        x[0] = 0

    for kernel in (oc.compile(SCALE).scale, clear):
        first, second = (pickle.loads(pickle.dumps(kernel)) for _ in range(2))
        assert first is second is not kernel


def test_a_python_kernel_keeps_its_lines_its_annotations_and_its_captures():
    write("settings.py", SETTINGS)
    write("in_python.py", PYTHON)
    python("""
        import pickle, in_python, settings
        before = pickle.dumps(in_python.shift)
        settings.BASE = 3
        open("kernels", "wb").write(pickle.dumps([before, pickle.dumps(in_python.shift)]))
    """)
    for name in ("settings.py", "in_python.py"):
        Path(name).unlink()
    before, after = map(pickle.loads, pickle.loads(Path("kernels").read_bytes()))
    for kernel, wanted in (before, 111), (after, 130):
        pickle.loads(pickle.dumps(kernel)).over(1)(x := np.zeros(1, np.float32))
        assert x[0] == wanted
    with pytest.raises(OverflowError, match="by"):
        before.over(1)(x, 300)
    with pytest.raises(oc.KernelError) as caught:
        before.over(2)(x)
    again = pickle.loads(pickle.dumps(caught.value))
    assert (Path(again.filename).name, again.lineno, again.index) == ("in_python.py", 12, 1)


@pytest.mark.device
def test_a_copy_has_variables_of_its_own_that_start_as_they_were():
    source = """__constant__ int step = 1; __device__ int total;
        __global__ void add() { total += step; }"""
    module = oc.compile(source, language="cuda")
    assert copy.deepcopy(module).step.get() == 1
    module.step.set(5)
    module.add[1, 1]()
    first, second = (pickle.loads(pickle.dumps(module)) for _ in range(2))
    first.add[1, 1]()
    assert [each.total.get() for each in (module, first, second)] == [5, 10, 5]


def test_a_compile_error_pickles():
    with pytest.raises(oc.CompileError) as caught:
        oc.compile("kernel void k() { nothing; }")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.fixture
def mpi():
    """The folder that has mpicc and mpirun."""
    found = shutil.which("mpirun", path=Path(sys.executable).parent) or shutil.which("mpirun")
    need(found, "MPI")
    return Path(found).parent


def test_a_halo_exchange_in_c(mpi):
    openclc(ROOT / "examples/mpi/halo.cl", "-ccbin", mpi / "mpicc", "-o", "halo")
    assert run(mpi / "mpirun", "-n", 2, "./halo").stdout.startswith("Passed on 2 ranks")


def test_a_halo_exchange_in_python(mpi):
    command = sys.executable, "-m", "openclc_py", "run", ROOT / "examples/mpi/halo.pycl"
    assert run(mpi / "mpirun", "-n", 2, *command).stdout.startswith("Passed on 2 ranks")


def test_ranks_spread_over_the_best_devices(mpi):
    need(any(each.is_pocl for each in oc.devices()), "PoCL")
    source = '#include <openclc_rt.h>\n#include <stdio.h>\nint main(void) { printf("%d\\n", oclcGetDevice()); }'
    openclc(write("number.cl", source), "-o", "number")
    script = (
        "import openclc_py as oc; print([d for d in oc.devices() if d.is_pocl].index(oc.device()))"
    )
    # The third device is of a lesser model.
    pocl = {
        "POCL_DEVICES": "pthread basic pthread",
        "OPENCLC_DEVICE": "pocl",
        "POCL_MAX_PTHREAD_COUNT": "2",
    }
    for command in ["./number"], [sys.executable, "-c", script]:
        printed = run(mpi / "mpirun", "-n", 3, *command, env=pocl).stdout
        assert sorted(printed.replace("\n", "")) == ["0", "0", "1"]
        for ranks, wanted in [
            ({"SLURM_LOCALID": "1"}, "1\n"),
            ({"SLURM_LOCALID": "1", "OMPI_COMM_WORLD_LOCAL_RANK": "2"}, "0\n"),
            ({"SLURM_LOCALID": "-1"}, "0\n"),
        ]:
            assert run(*command, env=pocl | ranks).stdout == wanted
