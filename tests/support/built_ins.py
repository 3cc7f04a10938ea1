"""Calls of every OpenCL C built-in that computes a value, with the error that each may have."""

import itertools

import numpy as np

from openclc_py.parser import vocabulary

DTYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
    "long": "i8", "ulong": "u8", "float": "f4", "double": "f8",
}  # fmt: skip
REALS = ("float", "double")
INTEGERS = tuple(name for name in DTYPES if name not in REALS)
ROUNDINGS = ("", "_rte", "_rtz", "_rtp", "_rtn")
# The specification's limits in ulps. What is not here is exact.
ULPS = {
    **dict.fromkeys(["cbrt", "rsqrt", "log1p", "degrees", "radians"], 2),
    **dict.fromkeys(["exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "sqrt"], 3),
    **dict.fromkeys(["acos", "acosh", "asin", "asinh", "cos", "cosh", "cospi", "hypot"], 4),
    **dict.fromkeys(["sin", "sinh", "sinpi", "sincos"], 4),
    **dict.fromkeys(["acospi", "asinpi", "atan", "atanh", "atanpi", "tan", "tanh"], 5),
    **dict.fromkeys(["atan2", "atan2pi", "tanpi"], 6),
    **dict.fromkeys(["erf", "erfc", "pow", "pown", "powr", "rootn", "tgamma"], 16),
}
UNARY = sorted(vocabulary.UNARY_MATHS - {"lgamma"} | {"acospi", "asinpi", "atanpi", "cospi", "sinpi", "tanpi", "degrees", "radians", "sign"})  # fmt: skip
BINARY = sorted(vocabulary.BINARY_MATHS | {"atan2pi", "maxmag", "minmag", "powr"})
TESTS = ("isfinite", "isinf", "isnan", "isnormal", "signbit")
LOOSE = 1 << 16
"""For those that the specification bounds only by a formula. They get tame arguments."""


def real_calls(t, n):
    """Each is an expression of `a`, `b`, `c` and the small integers `k`, its type, and its ulps."""
    signed = {"float": "int", "double": "long"}[t]
    truth = signed if n else "int"
    yield from ((f"{f}(a)", t, ULPS.get(f, 0)) for f in UNARY)
    yield from ((f"{f}(a, b)", t, ULPS.get(f, 0)) for f in BINARY)
    yield from ((f"{f}(a, k)", t, ULPS.get(f, 0)) for f in ("ldexp", "pown", "rootn"))
    yield from ((f"{f}(a)", truth, 0) for f in TESTS)
    yield from ((f"{f}(a, b)", truth, 0) for f in sorted(vocabulary.RELATIONS - {*TESTS}))
    for f in ("fract", "modf", "sincos"):
        yield from ((f"{f}(a, &c)", t, ULPS.get(f, 0)), (f"({f}(a, &c), c)", t, ULPS.get(f, 0)))
    yield from (("frexp(a, &k)", t, 0), ("(frexp(p, &k), k)", "int", 0), ("ilogb(p)", "int", 0))
    yield from (("remquo(a, b, &k)", t, 0), ("(remquo(p * 40, q, &k), k & 127)", "int", 0))
    yield from (("fma(a, b, c)", t, 0), ("(lgamma_r(-3 * p, &k), k)", "int", 0))
    yield from (("bitselect(p, q, r)", t, 0), (f"select(a, b, convert_{signed}{n}(k))", t, 0))
    yield from (
        ("min(p, q)", t, 0),
        ("step(p, q)", t, 0),
        ("max(p, q)", t, 0),
        (f"clamp(p, ({t})1, ({t})2)", t, 0),
    )
    yield f"isnan(nan(as_u{signed}{n}(p)))", truth, 0
    loose = ["lgamma(p + 3)", "mad(p, q, r)", "mix(p, q, r / 4)", f"smoothstep(({t})0, ({t})4, p)"]
    if n in ("", "2", "3", "4"):
        loose += ["dot(p, q)", "length(p)", "distance(p, -q)", "normalize(p)"]
        huge = "0x1p100f" if t == "float" else "0x1p900"
        loose += [f"length(p * {huge})", f"length(p / {huge})", f"normalize(p * {huge})"]
        loose += ["fast_length(p)", "fast_distance(p, -q)", "fast_normalize(p)"] * (t == "float")
    loose += ["cross(p, q) + 20"] * (n in ("3", "4"))
    for kind in ("native", "half") if t == "float" else ():
        loose += [f"{kind}_{f}(p / 4)" for f in ("cos", "sin", "tan", "exp", "exp2", "exp10")]
        loose += [f"{kind}_{f}(p + 2)" for f in ("log", "log2", "log10", "recip", "sqrt", "rsqrt")]
        loose += [f"{kind}_divide(p, q)", f"{kind}_powr(p, q)"]
    yield from ((text, t, LOOSE) for text in loose)
    for mode in ROUNDINGS:
        yield f"(vstore_half{n}{mode}(a, 0, (half *)room), as_ushort(room[0]) & 0x7FFF) < 0x7C01 ? room[0] : 0", "int", 0  # fmt: skip
    if n:
        yield f"(vstorea_half{n}(p, 1, (half *)room), convert_{t}{n}(vloada_half{n}(1, (half *)room)))", t, 0  # fmt: skip


def integer_calls(t, n):
    unsigned = "u" + t.removeprefix("u")
    yield from ((f"{f}(a)", t, 0) for f in ("clz", "popcount"))
    yield from (("abs(a)", unsigned, 0), ("abs_diff(a, b)", unsigned, 0))
    for f in ("add_sat", "sub_sat", "hadd", "rhadd", "min", "max", "mul_hi", "rotate"):
        yield f"{f}(a, b)", t, 0
    yield from ((f"{f}(a, b, c)", t, 0) for f in ("mad_hi", "mad_sat", "bitselect", "select"))
    yield "clamp(a, min(b, c), max(b, c))", t, 0
    if t in ("int", "uint"):
        yield from (("mul24(a >> 9, b >> 9)", t, 0), ("mad24(a >> 9, b >> 9, c)", t, 0))
    if "long" not in t:
        yield f"upsample(a, as_{unsigned}{n}(b))", INTEGERS[INTEGERS.index(t) + 2], 0
    if t != unsigned:
        yield from (("any(a)", "int", 0), ("all(a)", "int", 0))
    if n not in ("", "3"):
        yield from ((f"shuffle(a, as_{unsigned}{n}(c))", t, 0), (f"shuffle2(a, b, as_{unsigned}{n}(c))", t, 0))  # fmt: skip


def conversions(t, n):
    for target, mode in itertools.product(DTYPES, ROUNDINGS):
        if target in REALS:
            yield f"convert_{target}{n}{mode}(a)", target, 0
        elif t in REALS or not mode:
            yield f"convert_{target}{n}_sat{mode}(a)", target, 0
            yield f"convert_{target}{n}{mode}({'p' if t in REALS else 'a'})", target, 0


def calls(t, n):
    return [*(real_calls if t in REALS else integer_calls)(t, n), *conversions(t, n)]


def source(t, n):
    """Each call's values go to a row of their own, of 8 bytes an element."""

    def load(row):
        return f"vload{n}(i, x + {row} * count)" if n else f"x[{row} * count + i]"

    lines = []
    for row, (text, result, _) in enumerate(calls(t, n)):
        place = f"(global {result} *)(out + {row} * count)"
        store = f"vstore{n}(value, i, {place})" if n else f"({place})[i] = value"
        lines.append(
            f"{{ {t}{n} c = third; int{n} k = small; {result}{n} value = {text}; {store}; }}"
        )
    return f"""
        kernel void compute(global const {t} *x, global const int *ks, global ulong *out, int count) {{
            size_t i = get_global_id(0);
            {t}{n} a = {load(0)}, b = {load(1)}, third = {load(2)}, p = {load(3)}, q = {load(4)}, r = {load(5)};
            int{n} small = {f"vload{n}(i, ks)" if n else "ks[i]"};
            ushort room[32];
            {chr(10).join(lines)}
        }}"""


def inputs(t, n, count):
    """Three rows of any values, with the awkward ones paired in every way, and three tame rows."""
    random, dtype = np.random.default_rng(0), np.dtype(DTYPES[t])
    if t in REALS:
        limits = np.finfo(dtype)
        awkward = [
            0,
            -0.0,
            1,
            -1,
            0.5,
            -0.5,
            1.5,
            2.5,
            -2,
            3,
            127.5,
            255.5,
            2.0**31,
            -(2.0**63),
            65519.9,
        ]
        awkward += [np.inf, -np.inf, np.nan, limits.max, limits.tiny]
        scale = np.exp2(random.integers(-6, 7, (3, count)) * random.choice([1, 1, 5], (3, count)))
        wild = (random.standard_normal((3, count)) * scale).astype(dtype)
    else:
        limits = np.iinfo(dtype)
        awkward = [0, 1, 2, limits.max, limits.max - 1, limits.min, limits.min + 1, limits.max // 2]
        wild = random.integers(limits.min, limits.max, (3, count), dtype, endpoint=True)
        wild >>= random.integers(0, limits.bits, (3, count)).astype(dtype) * (
            np.arange(count) % 2
        ).astype(dtype)
    pairs = np.array([*itertools.product(awkward, repeat=2)], dtype).T
    wild[:2, : pairs.shape[1]] = pairs
    if n and t in REALS:
        # In PoCL's vectors, one extreme element spoils the others.
        wild = random.uniform(-9, 9, (3, count)).astype(dtype)
    tame = random.uniform(0.3, 3, (3, count)).astype(dtype)
    return np.concatenate([wild, tame]), random.integers(-9, 10, count, np.int32)


def results(kernel, t, n, count=1536):
    out = np.zeros((len(calls(t, n)), count), np.uint64)
    kernel[count // int(n or 1) // 32, 32](*inputs(t, n, count), out, count)
    return [row.view(DTYPES[call[1]])[:count] for row, call in zip(out, calls(t, n), strict=True)]


def differences(t, n, got, expected):
    """Both sides may be off by the specification's limit."""
    x, ks = inputs(t, n, len(got[0]))
    for (text, result, ulps), ours, theirs in zip(calls(t, n), got, expected, strict=True):
        wrong = ours != theirs
        if result in REALS:
            with np.errstate(all="ignore"):
                allowed = (
                    2 * ulps * np.spacing(np.minimum(abs(theirs), np.finfo(ours.dtype).max / 2))
                )
                # Rounding may take the greatest number to infinity.
                most = np.finfo(ours.dtype).max
                wrong &= ~(abs(ours.clip(-most, most) - theirs.clip(-most, most)) < allowed) & ~(
                    np.isnan(ours) & np.isnan(theirs)
                )
        if wrong.any():
            i = wrong.argmax()
            yield f"{t}{n} {text}: {wrong.sum()} like {ours[i]} for {theirs[i]} of {x[:, i].tolist()}, k={ks[i]}"
