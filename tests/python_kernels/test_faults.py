"""What Python would raise is raised at the Python line, and a launch drops what it rules out."""

import inspect
import math

import numpy as np
import pytest
from cpython import assert_as_in_cpython, module_of

import openclc_py as oc

pytestmark = pytest.mark.device


def line_of(error):
    with open(error.filename) as file:
        return file.readlines()[error.lineno - 1].strip()


def element(table, row, column):
    return table[row, column]


def test_an_index_out_of_bounds():
    @oc.kernel
    def gather(out, table, at):
        i = oc.global_id(0)
        out[i] = element(table, -1, at[i])

    out, table = np.zeros(3), np.arange(10.0).reshape(2, 5)
    for bad in (5, -6, 1 << 32):
        with pytest.raises(oc.KernelError) as caught:
            gather.over(3)(out, table, np.array([0, bad, -5]))
        error = caught.value
        assert (error.kernel, error.index, error.work_item) == ("gather", bad, (1, 0, 0))
        assert line_of(error) == "return table[row, column]"
        assert f"read of table[row][{bad}], and table[row] has 5 elements" in str(error)
    whole = oc.zeros(4)
    gather.over(4)(whole[:3], table, np.array([4, -5, 1, 1]))
    with pytest.raises(oc.KernelError, match=r"write of out\[3\]"):
        whole.get()
    assert whole.get().tolist() == [9, 5, 6, 0]


def test_other_errors():
    @oc.kernel
    def k(out, which, zero):
        assert which != 1, "100% one"
        if which == 2:
            raise ValueError('say "two"\n')
        if which == 3:
            out[0] = 1 // zero
        if which == 4:
            out[0] = 300 + zero
        if which > 5:
            late = 1
        if which > 4:
            out[0] = late
        out[0] = abs(int(np.float32(1) / (which - 6)))
        for j in range(0, 1, 7 - which):
            out[j] += 2 ** (6 - which)

    for which, message in enumerate(
        [
            "assertion `which != 1` failed: 100% one",
            'ValueError: say "two"\n',
            "ZeroDivisionError",
            "OverflowError: an integer does not fit uint8",
            "UnboundLocalError: 'late'",
            "cannot convert NaN, infinity",
        ],
        1,
    ):
        with pytest.raises(oc.KernelError, match=message) as caught:
            k.over(1)(np.zeros(1, np.uint8), which, 0)
        lines, first = inspect.getsourcelines(k.python_function)
        assert caught.value.lineno - first == (2, 4, 6, 8, 12, 13)[which - 1], lines
    with pytest.raises(oc.KernelError, match="step of range"):
        k.over(1)(np.zeros(1, np.uint8), 7, 0)


def test_a_launch_drops_the_checks_that_it_rules_out():
    def smooth(u, v):
        i = oc.global_id(0)
        if i + 1 < len(u) and u[i] > 0:
            v[i] = u[i - 1] + u[i + 1]

    checked, unchecked = oc.kernel(smooth), oc.kernel(check=False)(smooth)
    u = np.ones(100, np.float32)
    assert checked[1, 128].source(u, u).count("oclc_bad_index") == 0
    assert checked[1, 128].source(u, u[:98]).count("oclc_bad_index") == 1
    assert unchecked[1, 128].source(u, u[:98]).count("oclc_bad_index") == 0
    assert "long" not in checked[1, 128].source(u, u)
    # What one launch has proved is not taken for the next.
    checked[1, 128](u, v := np.zeros(100, np.float32))
    assert v.sum() == 198
    with pytest.raises(oc.KernelError):
        checked[1, 128](u, v[:98])
    with pytest.raises(oc.KernelError):
        oc.clcall(checked, u[:60], v[:50], global_size=10, global_offset=45)


def test_a_loop_says_nothing_of_its_bound_once_it_has_ended():
    @oc.kernel
    def k(out, x):
        i, total = oc.global_id(0), 0
        for j in range(i):
            total += x[j]
        for _ in range(3, i, -1):
            total += 1
        out[i] = total + x[i] + x[i - 1] + (i - 1) // 4 + i * 2**30

    assert_as_in_cpython(k, 4, np.zeros(4, np.int64), np.arange(4))
    with pytest.raises(oc.KernelError, match=r"x\[4\]"):
        k.over(5)(np.zeros(5, np.int64), np.arange(4))


def test_an_integer_in_an_array_proves_nothing():
    @oc.kernel
    def k(out, n: int):
        out[n] = 1

    k.over(1)(np.zeros(4), np.array(1))
    with pytest.raises(oc.KernelError):
        k.over(1)(np.zeros(4), np.array(5))


def test_an_integer_that_keeps_changing_is_checked_each_time():
    @oc.kernel
    def put(x, at, value):
        x[at] = value

    x, wanted = oc.zeros(100, np.int64), np.zeros(100, np.int64)
    for kind in (int, np.int64):
        for step, at in enumerate([*range(100), *range(-1, -101, -1), 70, 71, 72]):
            put.over(1)(x, kind(at), value := kind((-3) ** (step % 39)))
            wanted[at] = value
        assert (x.get() == wanted).all()
        for at in (100, 127, -101, 1 << 40):
            with pytest.raises(oc.KernelError):
                put.over(1)(x, kind(at), kind(1))
                oc.synchronize()


def test_an_index_that_is_rounded_from_a_real_number_is_proved():
    @oc.kernel
    def resample(x, y):
        i = oc.global_id(0)
        place = np.float32(i) * 0.75
        y[i] = x[int(place) + 1] + x[math.floor(abs(place - 40) / 2)]

    x, y = np.arange(76, dtype=np.float32), np.zeros(100, np.float32)
    proved = resample.over(100).source(x, y)
    assert "oclc_" not in proved and "long" not in proved
    assert_as_in_cpython(resample, 100, x, y)
    with pytest.raises(oc.KernelError, match=r"\(99, 0, 0\): .* x\[75\]"):
        resample.over(100)(x[:75], y)


@pytest.mark.parametrize(
    "lines",
    [
        "p = np.float32(i + 16777216) - 16777216",
        "p = 1 / (i - 1.25)",
        "p = np.float32(i) * 1e30 * 1e30 * 0",
        "p = 1.0 if i else x[0]",
        "p = 1 / (abs(i - 1.5) - 0.25) if i < 3 else 0.0",
        "p = 0.0\n    for _ in range(i + 2): x[int(p)] = 0; p += 1",
    ],
)
def test_a_real_number_that_may_leave_the_array_keeps_its_check(lines):
    head = "import numpy as np, openclc_py as oc\n@oc.kernel\ndef k(x):\n    i = oc.global_id(0)"
    k = module_of(f"{head}\n    {lines}\n    x[int(p)] = 1\n").k
    assert k.over(4).source(np.zeros(4)).count("oclc_bad_index") == lines.count("x[int") + 1
