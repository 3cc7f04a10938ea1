"""Every variant of some random kernels agrees with -O0. support/differential.py runs more."""

import re
import shutil
import sys

import pytest
from differential import compare_seed
from helpers import TESTS, need, run


@pytest.mark.device
@pytest.mark.parametrize("seed", [3, 5, 6, 15, 28, 40, 41, 45, 1324, 1645])
def test_random_kernel(seed):
    assert compare_seed(seed)


def test_no_variant_has_a_race_or_a_stray_access():
    assert "'item'" in simulated("differential.py", 3, 4)


def test_a_staged_store_is_fenced_from_its_fetch():
    """The tiles are full. A ragged one also fetches an element that it never uses, at any time."""
    script = """
import numpy as np, differential
from random_kernels import Launch, View
source = "kernel void k(global uint *x, int n) { for (int i = get_global_id(0); i < n; i += get_global_size(0)) x[i] += 2 * i; }"
launch = Launch((64,), (64,), None, [np.ones(8192, np.uint32)], [View(0, 0, 8192), 8192])
print(differential.compare(source, [launch], lambda offer: "staged32x64" in offer.entry.name))"""
    assert "staged" in simulated("-c", script)


def simulated(*arguments):
    """What Python prints under Oclgrind, which must find nothing."""
    need(shutil.which("oclgrind"), "Oclgrind")
    simulator = "oclgrind", "--data-races", "--local-mem-size", 48 << 10
    environment = {"OPENCLC_CPU_DRIVER": "", "OPENCLC_DEVICE": "oclgrind"}
    result = run(*simulator, sys.executable, *arguments, env=environment, cwd=TESTS / "support")
    assert re.sub(r"\d+ warnings? generated.\n", "", result.stderr) == ""
    return result.stdout
