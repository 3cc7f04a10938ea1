"""A kernel that is made one function, to run in lockstep or to assert, keeps its meaning."""

import numpy as np
import pytest
from differential import unit_of

import openclc_py as oc
from openclc_py.diagnostics import Refusal

HEAD = "kernel void k(global uint *o) { int i = get_global_id(0);"
NAMES = [f"v_{number}" for number in range(1, 20)]


@pytest.mark.device
def test_names_and_jumps():
    source = f"""
    int larger(int v) {{ return max(v, __shfl_xor_sync(~0u, v, 1)); }}
    {HEAD}
        int max = 0, {", ".join(f"{name} = i" for name in NAMES)};
        o[i] = larger({" | ".join(NAMES)});
        retry: if (++max < 3) goto retry;
        if (i) goto retry_out;
        max = 9;
        retry_out: o[32 + i] = max;
        switch ((uint)i - 1) {{ case -1: return; }}
        __attribute__((opencl_unroll_hint)) for (int t = 2; t < 4; t++) if (t == i) return;
        o[64 + i] = __ballot_sync(0xFFFFFFF2, 1);
    }}"""
    oc.compile(source).k[1, 32](out := np.zeros((3, 32), np.uint32))
    assert out[0].tolist() == [i | 1 for i in range(32)]
    assert out[1].tolist() == [9, *[3] * 31]
    assert out[2].tolist() == [0xFFFFFFF2 * (i not in (0, 2, 3)) for i in range(32)]


def test_recursion_that_meets_no_one():
    source = f"int f(int v) {{ return v ? f(v - 1) : 0; }} {HEAD} int x = f(3); o[i] = __any(x); }}"
    assert unit_of(source).table.kernels[0].variants[-1].name == "lockstep"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("o[i] = f(3);", "recursion"),
        ("int x = ({ if (i) return; 1; }); o[i] = __any(x);", "a jump out of a statement"),
        ("switch (i) { case 0: if (*o) { return; case 1:; } } o[i] = __any(1);", "a case inside"),
    ],
)
def test_what_lockstep_cannot_follow_is_refused(body, message):
    with pytest.raises(Refusal, match=message):
        unit_of(f"int f(int v) {{ return v ? f(v - 1) + __any(1) : 0; }} {HEAD} {body} }}")
