"""A Python kernel gives what CPython and NumPy give for the same function."""

import cmath
import math
from typing import NamedTuple

import numpy as np
import pytest
from cpython import assert_as_in_cpython
from random_python import check_expressions, check_program

import openclc_py as oc

pytestmark = pytest.mark.device
RNG = np.random.default_rng(0)
STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))
SQUARES = tuple(k * k for k in range(12))


def reals(*shape, dtype=np.float32):
    return RNG.uniform(-2, 2, shape).astype(dtype)


@pytest.mark.parametrize("seed", range(2))
def test_random_expressions(seed):
    check_expressions(seed)


def test_random_programs():
    assert 0 < sum(map(check_program, range(4))) < 8


def test_integers_and_weak_scalars():
    @oc.kernel
    def k(x, small, whole, real):
        i = oc.global_id(0)
        a, t, u, best = i - 3, 0.0, 0, -1
        whole[i, 0], whole[i, 1], whole[i, 2], whole[i, 3] = a // 2, a % -3, -7 // (i + 1), a >> 1
        whole[i, 4] = (i + 1) * 3_000_000_000 + (1 << 40 + i) + 3**i
        whole[i, 5] = (
            (-2 < a <= 1) + 2 * (a in (0, 2)) + 4 * (a and 5) + (i > 0 and small[i - 1] // i)
        )
        for j in range(len(x)):
            t += x[j]
            u += small[j] / 2
            if small[j] > 250:
                best = small[j]
        whole[i, 6], whole[i, 7] = best, small[-1 - i] + 100
        real[i, 0], real[i, 1], real[i, 2], real[i, 3] = t, u, x[-i] * 0.1, a / 7
        real[i, 4], real[i, 5], real[i, 6] = x[i] // 0.3, x[i] % -0.3, 2**-2 + x[i] * x[i] + t

    outputs = np.zeros((7, 8), np.int64), np.zeros((7, 7))
    assert_as_in_cpython(k, 7, reals(7), np.uint8([1, 3, 5, 200, 7, 9, 11]), *outputs)


def first_above(row, limit=0.5):
    for place, value in enumerate(row):
        if value > limit:
            return place, value
    return -1, 0


def sign(v):
    if v < 0:
        return -1
    if v == 0:
        return 0
    return 1


def bump(counts, *places):
    for place in places:
        counts[place] += 1
    return counts[0]


def test_control_flow_and_helpers():
    @oc.kernel
    def k(rows, out):
        i = oc.global_id(0)
        place, value = first_above(rows[i], limit=1.0)
        own, n, a, b = out[i], i + 1, 0, 1
        own[0], own[1] = place * sign(rows[i, 0]), value
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            a, b = b, a + b
            if a % 2:
                continue
            own[2] += a
        for j in range(len(rows[i]) - 1, -1, -2):
            if rows[i, j] > 1:
                break
        else:
            own[3] = 99
        own[4] = j
        own[5] = own[0] + bump(own, 0, 6) + own[0]
        if (half := i / 2) > 1:
            last = half
        if i > 3:
            own[7] = last
            return
        for step in range(3):
            if step:
                own[7] += previous  # noqa: F821
            previous = rows[i, step]  # noqa: F841

    assert_as_in_cpython(k, 8, reals(8, 5), np.zeros((8, 8)))


class Box(NamedTuple):
    low: float
    high: float


def test_arrays_slices_and_tuples():
    @oc.kernel(fuse=False)
    def k(cube, out, box, unused=None):
        x, y = oc.global_id(0), oc.global_id(1)
        depth, height, width = cube.shape
        own, at = out[y, x], (y, x)
        for dx, dy in STEPS:
            own[0] += cube[-1][(y + dy) % height, x + dx - width * (x > 0)]
        for p, q in zip(cube[:, y, x], reversed(cube[::-1, 0, 1]), strict=True):
            own[1] += p * q
        own[2] = sum(cube[0, y, x - 2 : x + 2 : 2]) + len(cube[0, y, x:-1]) + cube[1].T[x, y]
        own[3] = cube[2][at] + SQUARES[x + y] + cube.size + cube.ndim + depth
        own[4] = min(max(cube[0, y, x], box.low), Box(0.0, high=box[1]).high)
        first, second = cube[0], cube[1]
        for _ in range(x):
            first, second = second, first
        own[5] = first[at] if unused is None else unused[0]

    assert_as_in_cpython(k, (5, 4), reals(3, 4, 5), np.zeros((4, 5, 6), np.float32), Box(-0.5, 0.5))


@pytest.mark.parametrize("align", [False, True])
def test_records(align):
    inner = np.dtype([("half", "u1"), ("z", "c8")], align=align)
    body = np.dtype(
        [("alive", "?"), ("at", "f4", (3,)), ("mass", "f8"), ("more", inner)], align=align
    )

    @oc.kernel
    def k(bodies, copies, first):
        i = oc.global_id(0)
        own = bodies[i]
        x, y, z = own["at"]
        own["at"][-1] = x + y * z
        bodies["mass"][i] += first["mass"] + own["alive"]
        own["alive"] = x > 0
        own["more"] = i, own["more"]["z"] * 2j
        copies[-1 - i] = own

    bodies = np.zeros(6, body)
    bodies["at"], bodies["mass"], bodies["alive"] = reals(6, 3), reals(6), reals(6) > 0
    bodies["more"]["z"] = reals(6) + 1j
    assert_as_in_cpython(k, 6, bodies, np.zeros(6, body), bodies.copy()[2])


def test_complex_numbers():
    @oc.kernel
    def k(z, c, out):
        i = oc.global_id(0)
        w = 0
        for _ in range(3):
            w = w * w / 4 + z[i]
        out[i, 0], out[i, 1], out[i, 2] = (
            w,
            (z[i] - c) / z[-i],
            z[i] ** 3 + z[i] ** -2 + z[i] ** 0.5,
        )
        out[i, 3] = (
            cmath.exp(1j * i) + cmath.sqrt(z[i]) + cmath.log(z[i]) + np.sin(z[i]) * cmath.cos(c)
        )
        out[i, 4] = complex(abs(z[i]), cmath.phase(z[i])) - z[i].conjugate() + (z[i] == z[0])

    z = (reals(9) + 1j * reals(9)).astype(np.complex64)
    assert_as_in_cpython(k, 9, z, 1 - 2j, np.zeros((9, 5), np.complex128), tolerance=2e-5)


def test_maths_and_casts():
    @oc.kernel
    def k(x, out):
        i = oc.global_id(0)
        v, own = x[i], out[i]
        own[0] = math.sin(v) + math.exp(v) + math.atan2(v, 2) + math.log(i + 2, 3) + math.erf(v)
        own[1] = math.floor(v) + math.ceil(v) * 10 + round(v) * 100 + int(v) * 1000 + round(v, 1)
        own[2] = (
            math.hypot(v, i, 1) + math.gamma(3 + v) + abs(v) ** 1.7 + math.ldexp(v, i) + math.pi
        )
        own[3] = np.arctan(v) + np.clip(v, -1, 1) + np.floor(v) + math.degrees(v) + np.sqrt(i)
        own[4] = math.gcd(i, 12) + divmod(-i, 4)[1] + math.isnan(v) + math.isclose(v, 0, abs_tol=1)
        own[5] = np.int8(np.int32(i) * 100) + np.float32(0.1) + (v < float("inf")) + x.dtype.type(i)

    assert_as_in_cpython(k, 9, reals(9, dtype=np.float64), np.zeros((9, 6)), tolerance=1e-12)
    assert (
        "double" not in k.source(reals(1), reals(1, 1)).partition("sin(")[2].partition("atan2")[0]
    )


def apply(function, x, *, times=1):
    return function(x) * times


def sign_twice(x):
    return apply(sign, x) + apply(sign, -x, times=3)


def test_hashes_sentinels_and_other_idioms():
    seed, turns = np.uint32(2166136261), tuple(1j**k for k in range(300))

    @oc.kernel
    def k(x, small, out, wide):
        i, h, last = oc.global_id(0), seed, -1
        for j in range(len(x)):
            h = h * 16777619 ^ x[j]
            if j and x[j] != last:
                small[i] = last
            last = x[j]
        out[i, 0], out[i, 1] = h, min(wide[0], i) + (np.uint64(1) << 40)
        out[i, 2], out[i, 3] = np.abs(i + 100) + x[0], apply(sign_twice, i) + turns[i + 250].real
        out[i, 4] = (
            np.sign(i - 1) + np.iinfo(x.dtype).max + sum(math.modf(i * 0.75)) + math.frexp(i)[1]
        )
        out[i, 5] = math.frexp(i)[0] + ((i > 0) is True)

    outputs = np.zeros(3, np.uint8), np.zeros((3, 6))
    assert_as_in_cpython(k, 3, np.uint8([200, 7, 7]), *outputs, np.uint64([2**63 + 1]))


def test_a_dtype_is_not_none():
    def is_given(dtype=None):
        return dtype is not None

    @oc.kernel
    def k(x):
        x[0] = is_given(x.dtype) + 2 * is_given()

    k.over(1)(x := np.zeros(1))
    assert x[0] == 1


def test_unary_operators_on_numpys_bools():
    try:
        same = +np.True_
    except TypeError:
        pytest.skip("this NumPy has no + for a bool")

    @oc.kernel
    def k(x):
        x[0], x[1] = +x[0], ~x[1]

    k.over(1)(x := np.ones(2, bool))
    assert x.tolist() == [same, False]


def test_only_running_sums_are_fused():
    def function(x, out):
        out[0] = x[0] * x[0] + x[1]
        for j in range(1):
            out[1] += x[j] * x[j]

    x = np.float32([1 + 2**-12, -1])
    for fuse, kept in ((True, 2**-24), (False, 0)):
        oc.kernel(fuse=fuse)(function).over(1)(x, out := np.float32([0, -1]))
        assert out.tolist() == [2**-11, 2**-11 + kept]


def test_what_python_would_not_do():
    """The table in docs/python-kernels.md."""

    @oc.kernel(check=False)
    def k(whole, real, zero, most, half):
        whole[0], whole[1], whole[2] = most + 1, 7 // zero + 7 % zero, (-most - 1) // (zero - 1)
        whole[3], whole[4], whole[5] = 1 << zero + 64, -8 >> zero + 99, 1 << zero - 1
        whole[6], whole[7], whole[8] = int(half * 1e300), int(half * math.nan), np.uint8(zero - 1)
        real[0], real[1], real[2] = 1 / zero, math.sqrt(-half), half % zero

    most = 2**63 - 1
    k.over(1)(whole := np.ones(9, np.int64), real := np.zeros(3), 0, most, 0.5)
    assert whole.tolist() == [-most - 1, 0, -most - 1, 0, -1, 0, most, 0, 255]
    np.testing.assert_array_equal(real, [np.inf, np.nan, np.nan])


def test_local_memory_and_barriers():
    @oc.kernel
    def block_sums(x, sums):
        tile, own = oc.local_array(64, x.dtype), oc.private_array((2, 2), np.float32)
        i, t = oc.global_id(0), oc.local_id(0)
        own[t % 2, -1] = x[i] if i < len(x) else 0
        tile[t] = own[t % 2, 1]
        oc.barrier()
        stride = oc.local_size(0) // 2
        while stride:
            if t < stride:
                tile[t] += tile[t + stride]
            oc.barrier()
            stride //= 2
        if t == 0:
            sums[oc.group_id(0)] = tile[0] + oc.num_groups(0)

    x, sums = np.arange(150, dtype=np.float32), np.zeros(3, np.float32)
    block_sums[3, 64](x, sums)
    assert sums.tolist() == [part.sum() + 3 for part in np.split(x, [64, 128])]
    assert "oclc_bad_index" not in block_sums[3, 64].source(x, sums)
    with pytest.raises(oc.KernelError, match=r"tile has 64 elements"):
        block_sums[1, 128](x, sums)


def test_atomics():
    @oc.kernel
    def k(x, whole, real, tickets):
        i = oc.global_id(0)
        tickets[oc.atomic_add(whole, (0, 0), 1)] = 1
        oc.atomic_sub(whole, (0, 1), i)
        oc.atomic_max(whole, (0, -1), i)
        oc.atomic_or(whole[1], 0, 1 << i % 5)
        if oc.atomic_compare_exchange(whole[1], 1, 0, 7) == 0:
            oc.atomic_exchange(whole[1], 2, 9)
        oc.atomic_add(real, 0, x[i])
        oc.atomic_min(real, 1, x[i])
        oc.atomic_max(real, 2, x[i])
        oc.atomic_sub(real, 3, 0.5)

    for integer, number in ((np.int32, np.float32), (np.int64, np.float64)):
        whole, real, tickets = np.zeros((2, 3), integer), np.zeros(4, number), np.zeros(100, bool)
        k.over(100)(np.arange(-40, 60, dtype=number), whole, real, tickets)
        assert whole.tolist() == [[100, -4950, 99], [31, 7, 9]]
        assert (real.tolist(), tickets.all()) == ([950, -40, 59, -50], True)
