"""Every variant of some random kernels agrees with -O0. support/differential.py runs more."""

import re
import shutil
import sys

import pytest
from differential import compare_seed
from helpers import TESTS, need, run


@pytest.mark.device
@pytest.mark.parametrize("seed", [3, 5, 6, 15, 22, 28, 40, 41, 45, 1324, 1645])
def test_random_kernel(seed):
    assert compare_seed(seed)


@pytest.mark.parametrize("seed", [3, 28])
def test_no_variant_has_a_race_or_a_stray_access(seed):
    need(shutil.which("oclgrind"), "Oclgrind")
    script = sys.executable, TESTS / "support" / "differential.py", seed, seed + 1
    simulator = "oclgrind", "--data-races", "--local-mem-size", 48 << 10
    result = run(*simulator, *script, env={"OPENCLC_CPU_DRIVER": "", "OPENCLC_DEVICE": "oclgrind"})
    assert re.sub(r"\d+ warnings? generated.\n", "", result.stderr) == ""
    assert "'item'" in result.stdout
