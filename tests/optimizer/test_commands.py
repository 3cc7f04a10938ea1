"""`openclc tune`, the file that it saves, and `--explain`."""

import json
import re
import sys
from pathlib import Path

import pytest
from helpers import launches_in, openclc, run, write

import openclc_py as oc
from openclc_py.commands.conditions import conditions_of
from openclc_py.runtime.table import Param
from openclc_py.transform.entry import Entry

KERNEL = """\
kernel void rows(global const float *a, global float *sums, int n)
{
    int i = get_global_id(0);
    for (int k = 0; k < n; k++)
        sums[i] += a[i * n + k];
}
"""
C_HOST = """\
#include <openclc_rt.h>
int main(int count, char **arguments)
{
    float *a = oclcMalloc(1 << 22), *sums = oclcMalloc(1 << 12);
    oclcMemset(a, 0, 1 << 22);
    for (int i = 0; i < 3; i++) rows<<<1024, 1>>>(a, sums, 1024);
    return count - 1;
}
"""
SCRIPT = """\
import openclc_py as oc
oc.load("app.cl").rows[1024, 1](oc.zeros(1 << 20, "f4"), oc.zeros(1024, "f4"), 1024)
"""
# As the first release wrote it. Every later one must read it.
FORMAT_1 = """{"format": 1, "choices": [{"kernel": "rows", "fingerprint": "2b3ab0c797084675",
  "variant": "block256", "device": "any", "is_gpu": %s, "is_nvidia": %s, "units": %d,
  "fewest_items": 512, "most_items": 2048}]}"""


def variants_run(*command):
    result = run(sys.executable, *command, env={"OPENCLC_PROFILE": "trace.json"})
    return {event["args"]["variant"] for event in launches_in("trace.json")}, result.stderr


def save_choice():
    device = oc.device()
    where = json.dumps(device.kind == "gpu"), json.dumps(device.is_nvidia), device.compute_units
    text = FORMAT_1 % where
    write(
        "app.cl.tune", text.replace("block256", "restrict+block256") if where[0] == "true" else text
    )


def test_tuning_prints_a_table_and_saves_a_file():
    write("app.cl", KERNEL + C_HOST)
    result = openclc("tune", "app.cl", timeout=300)
    row = re.search(r"rows +([\d.]+) ms +([\d.]+) ms +([\d.]+) ms +(\S+)", result.stdout)
    assert 0 < float(row[3]) <= float(row[2])
    assert "100%" in result.stderr
    saved = json.loads(Path("app.cl.tune").read_text())["choices"]
    assert [each["variant"] for each in saved] == [row[4]] * ("the default" not in result.stdout)
    assert variants_run("-m", "openclc_py", "run", "app.cl") == ({row[4]}, "")


def test_a_python_script_can_be_the_program():
    write("app.cl", KERNEL)
    save_choice()
    earlier = Path("app.cl.tune").read_text().replace('"rows"', '"not_run"')
    write("app.cl.tune", earlier.replace('"any"', json.dumps(oc.device().name)))
    command, copies = ["tune", write("app.py", SCRIPT), "app.cl"], {"OPENCLC_PROFILE_COPIES": "1"}
    assert "rows " in openclc(*command, env=copies, timeout=300).stdout
    assert json.loads(Path("app.cl.tune").read_text())["choices"][-1]["kernel"] == "not_run"


def test_a_program_that_fails_is_not_tuned():
    write("app.cl", KERNEL.replace("int i", "barrier(0); int i") + C_HOST)
    assert "ended with status 1" in openclc("tune", "app.cl", "--", "x", status=1).stderr
    assert not Path("app.cl.tune").exists()


@pytest.mark.device
@pytest.mark.parametrize("command", [("-m", "openclc_py", "run", "app.cl"), ("app.py",)])
def test_both_hosts_follow_a_saved_choice_until_it_is_stale(command):
    write("app.cl", KERNEL + C_HOST)
    write("app.py", SCRIPT)
    default, _ = variants_run(*command)
    save_choice()
    (tuned,), printed = variants_run(*command)
    assert (tuned.removeprefix("restrict+"), printed) == ("block256", "")
    assert {tuned} != default
    write("app.cl", KERNEL.replace("+=", "-=") + C_HOST)
    variants, printed = variants_run(*command)
    assert variants == default
    assert "ignoring rows in" in printed


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": 2}', '{"format": 1, "choices": [{}]}', FORMAT_1 % ("1", "0", 2)]
)
def test_a_file_that_cannot_be_read_is_ignored_with_a_notice(text):
    write("k.cl.tune", text)
    assert "ignoring k.cl.tune" in openclc(write("k.cl", KERNEL), "--emit", "opencl").stderr


def test_explanations_point_at_the_users_lines():
    waits = "kernel void waits(global int *x)\n{\n    x[0] =\n        atomic_inc(x + 1);\n}\n"
    printed = openclc(write("k.cl", KERNEL + waits), write("host.c", ""), "--explain").stdout
    for expected in (
        "k.cl:1: kernel rows",
        "on a GPU, if size_x <= units * 48; n >= 64; a is apart from sums",
        "reblocked, on any device, if block size <= 64; a larger block should pay\n",
        "k.cl:5: sums[i] is kept in a register for the whole loop",
        "k.cl:5: a[i * n + k] goes through local memory",
        "no spreading of a loop: k.cl:5: sums[i] may be one element on two trips",
        "no merging of work-items: k.cl:10: it uses the result of an atomic",
    ):
        assert expected in printed
    assert sorted(path.name for path in Path().iterdir()) == ["host.c", "k.cl"]


def test_guards_are_put_into_words():
    params = tuple(Param(name, "global", "float") for name in ("in", "by", "out", "n"))
    guards = (
        *("pocl == 0", "size_x >= 64", "size_x >= 32 and size_x * size_y * size_z >= 2 * 512"),
        *("0 <= argument(3)", "max(1, argument(3)) >= 16", "size_y < 2146435072", "8 >= 4"),
        *("offset(0) % 16 == 0", "offset(2) % 16 == 0"),
    )
    entry = Entry(None, [], [], guards=guards, apart={(0, 2), (1, 2)})
    assert conditions_of(entry, params) == [
        *("the driver is not PoCL", "size_x >= 64", "work-items >= 1024", "n >= 16"),
        *("in and out are aligned to 16 bytes", "out is apart from in and by"),
    ]
    assert conditions_of(entry._replace(guards=("48 >= 64",)), params) is None
