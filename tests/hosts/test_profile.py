"""`openclc run --profile`."""

import re
import sys
from pathlib import Path

import pytest
from helpers import HELLO, launches_in, openclc, run, write

IN_C = """
    #include <openclc_rt.h>
    kernel void step(global int *x) { x[get_global_id(0)]++; }
    int main(void)
    {
        static int host[4096];
        int *x = oclcMalloc(sizeof host), *y = oclcMalloc(sizeof host);
        oclcMemcpy(x, host, sizeof host, oclcMemcpyHostToDevice);
        for (int i = 0; i < 3; i++) step<<<4096>>>(x);
        oclcMemcpy(y, x, 8192, oclcMemcpyDeviceToDevice);
        oclcMemcpy(host, y, 4096, oclcMemcpyDeviceToHost);
        return host[5];
    }
"""
IN_PYTHON = """
    import numpy as np, openclc_py as oc
    kernel void step(global int *x) { x[get_global_id(0)]++; }

    def main():
        x = oc.array(np.zeros(4096, np.int32))
        for _ in range(3):
            step<<<4096>>>(x)
        return int(x[:2048].copy()[:1024].get()[5])
"""
ONCE = "    raise SystemExit(main())"
IN_WORKERS = """
    if __name__ == "__main__":
        import multiprocessing
        main()
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(main)
"""
ROW = re.compile(r"(?m)^(\w[\w ]*?) +(\d+) +([\d.]+) ms +([\d.]+)%  (.*)$")


@pytest.mark.device
@pytest.mark.parametrize(("name", "text"), [("app.cl", IN_C), ("app.pycl", IN_PYTHON + ONCE)])
def test_the_table_sums_up_the_trace(name, text):
    printed = openclc("run", "--profile", write(name, text), status=3).stderr
    rows = {name: cells for name, *cells in ROW.findall(printed)}
    events = launches_in("app.trace.json")
    assert [(each["name"], each["args"].get("bytes")) for each in events] == [
        ("copy to device", 16384),
        *[("step", None)] * 3,
        ("copy within device", 8192),
        ("copy from device", 4096),
    ]
    assert [each["ts"] for each in events] == sorted(each["ts"] for each in events)
    assert all(each["ph"] == "X" and 0 <= each["dur"] < 5e6 for each in events)
    calls, time, _, variant = rows.pop("step")
    assert (calls, variant) == ("3", events[1]["args"]["variant"])
    assert float(time) == pytest.approx(sum(each["dur"] for each in events[1:4]) / 1e3, abs=1e-3)
    assert [(calls, rate[-4:]) for calls, _, _, rate in rows.values()] == [("1", "GB/s")] * 3


def test_workers_are_included():
    printed = openclc("run", "--profile", write("app.pycl", IN_PYTHON + IN_WORKERS)).stderr
    assert re.search(r"step +6 ", printed) and re.search(r"copy from device +2 ", printed)
    assert len({each["pid"] for each in launches_in("app.trace.json")}) == 2


def test_each_rank_has_a_trace():
    for rank in "01":
        openclc("run", "--profile", write("app.cl", HELLO), env={"SLURM_LOCALID": rank})
    assert sorted(each.name[-13:] for each in Path().glob("app.*.json")) == [
        ".0.trace.json",
        ".1.trace.json",
    ]


def test_a_program_that_does_not_compile_or_does_nothing():
    result = openclc("run", "--profile", write("bad.cl", "kernel void k() { x; }"), status=1)
    assert "bad.cl:1:" in result.stderr and "Open" not in result.stderr
    assert "copied nothing" in openclc("run", "--profile", write("idle.pycl", "pass")).stderr
    assert not [*Path().glob("*.json")]


def test_a_file_named_like_one_of_pythons_modules_is_not_imported():
    write("argparse.py", "raise SystemExit(5)")
    command = [sys.executable, "-P", "-m", "openclc_py", "run", "--profile"]
    assert "copied nothing" in run(*command, write("idle.pycl", "pass")).stderr
