"""The ways to ask for `--check`, what it says of code that it cannot follow, and Oclgrind."""

import re
import shutil
import sys

import numpy as np
import pytest
from helpers import ROOT, TESTS, need, openclc, python, run, write
from random_faults import try_assertion, try_checks, try_loops

import openclc_py as oc

EXAMPLES = sorted(
    path for kind in ("cl", "clpp", "cu", "pycl") for path in ROOT.glob(f"examples/*.{kind}")
)
GATHER = "kernel void gather(global int *x, global int *at) { x[get_global_id(0)] = x[at[0]]; }\n"
HOST = """\
#include <openclc_rt.h>
int main(void)
{
    int at = AT, *x = oclcMalloc(40), *d = oclcMalloc(4);
    oclcMemcpy(d, &at, 4, oclcMemcpyHostToDevice);
    gather<<<1>>>(x + 2, d);
    oclcDeviceSynchronize();
}
"""
SCRIPT = "import numpy as np\ngather<<<1>>>(np.zeros(3, np.int32), np.int32([3]))\n"


@pytest.mark.device
def test_a_c_host_is_bound_by_the_allocation():
    write("app.cl", GATHER + HOST)
    assert openclc("run", "--check", "-DAT=-2", "app.cl").stderr == ""
    assert openclc("run", "--check", "-DAT=8", "app.cl", status=1).stderr == (
        "app.cl:1: error: kernel gather: work-item (0, 0, 0):"
        " out-of-bounds read of x[8], and x has 8 elements\n"
    )


@pytest.mark.parametrize("flags, env", [(["--check"], {}), ([], {"OPENCLC_CHECK": "1"})])
def test_a_script_is_checked(flags, env):
    write("app.pycl", GATHER + SCRIPT)
    printed = run(
        sys.executable, "-m", "openclc_py", "run", *flags, "app.pycl", env=env, status=1
    ).stderr
    assert re.search(r"KernelError: \S*app.pycl:1: .* x\[3\], and x has 3 elements\n$", printed)


def test_what_was_compiled_without_it_says_so():
    write("kernels.cl", GATHER)
    write("app.cl", GATHER + HOST)
    openclc("kernels.cl", "-o", "kernels.py")
    openclc("-c", "-DAT=0", "app.cl")
    script = "import kernels, numpy as np; kernels.gather.over(1)(*np.zeros((2, 1), np.int32))"
    for result in (python(script, env={"OPENCLC_CHECK": "1"}), openclc("run", "--check", "app.o")):
        assert "kernel gather: it is not checked; compile it" in result.stderr
    assert "not checked" in openclc("--check", "kernels.cl", "-o", "k.spv").stderr
    with pytest.raises(oc.CompileError, match="only a source can be checked"):
        oc.load("k.spv", check=True)


@pytest.mark.device
@pytest.mark.parametrize(
    "body, cause",
    [
        ("__typeof__(x) same = x; same[0] = 1;", "since it has assembly, typeof"),
        ("x[0] = twice(1);", "since twice is overloaded"),
        (
            "int own[2] = { 0 }, *all[] = { own, own }; x[0] = all[x[0]][1];",
            "leads outside its arguments",
        ),
    ],
)
def test_code_that_cannot_be_checked_says_so(body, cause):
    helper = "__attribute__((overloadable)) int twice(int a) { return 2 * a; }\n"
    module = oc.compile(f"{helper}kernel void k(global int *x) {{ {body} }}", check=True)
    with pytest.warns(RuntimeWarning, match=f"kernel k: it is not checked .*{cause}") as warned:
        module.k.over(1)(np.zeros(1, np.int32))
    assert warned[0].lineno == 2


@pytest.mark.device
def test_unusual_code_gives_the_same_result_when_checked():
    source = """
        typedef struct { const int c; int m[2][3]; } Table;
        typedef struct { int count; int items[1]; } List;
        typedef global int *Pointer;
        constant int WIDTH = 2;
        Table make(int c) { Table made = { c, { { 1, 2, 3 }, { 4, 5, 6 } } }; return made; }
        void advance(Pointer *p) { ++*p; }
        int first(Pointer p) { for (;;) if (*p++ >= 0) return p[-1]; }
        kernel void inner(global int *y) { assert(y); }
        kernel void k(global int *x, global int *y, int n)
        {
            int i = get_global_id(0), a[4] = { 0 }, b[sizeof a / sizeof *a] = { 1 };
            const int length = 8 / WIDTH;
            int c[length], j = 0;
            local int tile[8];
            event_t events[1];
            events[0] = async_work_group_copy(tile, y, 8, 0);
            wait_group_events(1, events);
            switch (i) { case sizeof a / sizeof a[0]: j += 2; default: j *= 3; }
            Pointer p = { 0 }, q = y;
            p = p ? p : y;
            advance(&q);
            c[i & 3] = make(i).m[1][i % 3] + i[y] + q[i % 7] + first(p + i) + tile[7 - i];
            for (int s = 0; s < n; s = n) x[i] = c[i & 3] + b[s] + j + ((global List *)y)->items[i % 7];
            x[i] += ({ int t = y[i]; t * 2; }) + ((int[]){ 5, 6 })[i & 1];
        }
        kernel void outer(global int *y) { inner(y); y[1] = 7; }"""
    found = []
    for options in ({"optimize": False}, {}, {"check": True}):
        module, x = oc.compile(source, **options), np.zeros(8, np.int32)
        module.k[1, 8](x, np.arange(8, dtype=np.int32), 8)
        found.append(x.tolist())
        if "check" not in options:
            module.outer.over(1)(x)
            assert x[1] == 7
    assert found[0] == found[1] == found[2] and all(found[0])


def test_no_random_loop_is_refused_wrongly():
    assert try_loops(0)["refused"] > 20


@pytest.mark.device
@pytest.mark.parametrize("seed", [3, 6, 15])
def test_random_kernels(seed):
    assert try_checks(seed)["correct"] == 3
    assert try_assertion(seed)


@pytest.mark.parametrize(
    "path",
    [*EXAMPLES, TESTS / "cuda" / "language_corners.cu"],
    ids=lambda path: path.name,
)
def test_no_false_alarm(path):
    assert "error" not in openclc("run", "--check", path).stderr


RACY = """\
import numpy as np
kernel void turn(global int *x)
{
    local int tile[8];
    tile[get_local_id(0)] = x[get_local_id(0)];
    WAIT;
    x[get_local_id(0)] = tile[7 - get_local_id(0)];
}
turn<<<1, 8>>>(np.arange(8, dtype=np.int32))
"""


def test_races_are_reported_at_their_lines():
    need(shutil.which("oclgrind"), "Oclgrind")
    write("app.pycl", RACY)
    write("app.cl", GATHER.replace("x[get_global_id(0)] =", "*x +=") + HOST.replace("<1>", "<4>"))
    printed = openclc("run", "--check=races", "-DWAIT=", "app.pycl", status=1).stderr
    found = re.findall(r"app.pycl:(\d+):5: (\w+): (.*)", printed)
    assert sorted(line for line, _, _ in found) == ["5", "7"]
    assert re.fullmatch(
        r"kernel turn: work-item \(.*\): read-write race in local memory", found[0][2]
    )
    assert openclc("run", "--check=races", "-DWAIT=barrier(1)", "app.pycl").stderr == ""
    printed = openclc("run", "--check=races", "-DAT=1", "app.cl", status=1).stderr
    assert re.match(r"app.cl:1:1: error: kernel gather: .* race in global memory", printed)


def test_without_oclgrind_it_says_how_to_get_it():
    write("app.pycl", RACY)
    result = openclc("run", "--check=races", "app.pycl", env={"PATH": "/nowhere"}, status=1)
    assert "apt-get install oclgrind" in result.stderr
    assert "openclc run --check=races" in openclc("--check=races", "app.pycl", status=1).stderr
