"""Annotations and imports that Python has not evaluated by the time a kernel is compiled."""

import sys

import pytest
from helpers import run, write

pytestmark = pytest.mark.device
LAUNCH = """
    for kernel in (pickle.loads(pickle.dumps(scale)), scale):
        kernel.over(2)(x := np.ones(2), 0.1, 1)
        print(x[0])
"""


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_an_annotation_that_only_a_type_checker_knows_is_passed_over():
    script = """
    import pickle
    import numpy as np, openclc_py as oc
    type Single = np.float32

    def twice(v: Unknown) -> Unknown:
        return v + v

    @oc.kernel
    def scale(x: oc.Array[Unknown, 1], by: Single, shift: Unknown):
        x[oc.global_id(0)] *= twice(by) * shift
    """
    assert (
        run(sys.executable, write("app.py", script + LAUNCH)).stdout == 2 * "0.20000000298023224\n"
    )


@pytest.mark.skipif(sys.version_info < (3, 15), reason="there is no lazy import")
@pytest.mark.parametrize("first", ["pickle.loads(pickle.dumps(scale)), scale", "scale, scale"])
def test_a_kernel_uses_what_is_imported_lazily(first):
    write(
        "settings.py",
        "lazy from math import tau\nlazy import math\ndef root(v): return math.sqrt(v)",
    )
    script = """
    import pickle
    import numpy as np, openclc_py as oc
    lazy import settings
    lazy from math import floor

    @oc.kernel
    def scale(x, by, shift):
        x[oc.global_id(0)] = settings.root(16.0) + floor(settings.tau) + shift
    """
    launch = LAUNCH.replace("pickle.loads(pickle.dumps(scale)), scale", first)
    assert run(sys.executable, write("app.py", script + launch)).stdout == 2 * "11.0\n"
