"""`--check` finds each planted fault at its line, and leaves the access out."""

import re
from functools import cache

import numpy as np
import pytest
from helpers import TESTS

import openclc_py as oc

pytestmark = pytest.mark.device
FILES = [TESTS / "faults" / name for name in ("planted.cl", "planted.cu")]
PLANTED = [(p, name) for p in FILES for name in re.findall(r"(?m)^KERNEL\((\w+)", p.read_text())]
module_of = cache(lambda path: oc.load(path, check=True))


@pytest.mark.parametrize("path, name", PLANTED, ids=[name for _, name in PLANTED])
def test_fault_is_found(path, name):
    if name == "while_others_wait" and oc.device().backend == "vulkan":
        pytest.skip("a subgroup's work-items need not run while one of them waits")
    before = np.full(64, -7, np.int32)
    before[32:40] = range(8)
    whole = oc.array(before)
    with pytest.raises(oc.KernelError) as raised:
        getattr(module_of(path), name)[1, 8, 32](whole[16:24], whole[32:40], 8)
        oc.synchronize()
    error = raised.value
    assert (error.kernel, error.filename) == (name, str(path))
    expected = path.read_text().split("\n")[error.lineno - 1].partition("  // ")[2]
    assert expected and expected in str(error)
    assert error.work_item[0] < 8 and error.work_item[1:] == (0, 0)
    indices = re.findall(r"\[(-?\d+)\]", expected)
    assert error.index == (int(indices[0]) if indices else None)
    outside = np.r_[:16, 24:32, 40:64]
    assert (whole.get()[outside] == -7).all()
    if "overflow" in expected:
        assert (whole.get() == before).all()
