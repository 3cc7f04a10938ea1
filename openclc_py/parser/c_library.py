"""Device definitions for the C library's names, so that one helper can serve both sides."""

from openclc_py.parser.vocabulary import BINARY_MATHS, UNARY_MATHS

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long"}

DEFINITIONS = {
    **{f"int{bits}_t": f"typedef {name} int{bits}_t;" for bits, name in _INTEGERS.items()},
    **{f"uint{bits}_t": f"typedef u{name} uint{bits}_t;" for bits, name in _INTEGERS.items()},
    **{
        f"{u}int_{kind}{bits}_t": f"typedef {u}{'long' if kind == 'fast' and bits > 8 else name} "
        f"{u}int_{kind}{bits}_t;"
        for bits, name in _INTEGERS.items()
        for u in ("", "u")
        for kind in ("least", "fast")
    },
    "ssize_t": "typedef long ssize_t;",
    **{f"{f}f": f"static float {f}f(float x) {{ return {f}(x); }}" for f in UNARY_MATHS},
    **{
        f"{f}f": f"static float {f}f(float x, float y) {{ return {f}(x, y); }}"
        for f in BINARY_MATHS
    },
    "fmaf": "static float fmaf(float x, float y, float z) { return fma(x, y, z); }",
    "nearbyintf": "static float nearbyintf(float x) { return rint(x); }",
    "nearbyint": "static double nearbyint(double x) { return rint(x); }",
    "ldexpf": "static float ldexpf(float x, int n) { return ldexp(x, n); }",
    "scalbnf": "static float scalbnf(float x, int n) { return ldexp(x, n); }",
    "scalbn": "static double scalbn(double x, int n) { return ldexp(x, n); }",
    "ilogbf": "static int ilogbf(float x) { return ilogb(x); }",
    "frexpf": "static float frexpf(float x, int *exponent) { return frexp(x, exponent); }",
    "modff": "static float modff(float x, float *whole) { return modf(x, whole); }",
    "remquof": "static float remquof(float x, float y, int *q) { return remquo(x, y, q); }",
    "sincosf": "static void sincosf(float x, float *s, float *c) { *s = sincos(x, c); }",
    **{
        f"{long}{f}{suffix}": f"static long {long}{f}{suffix}({real} x) {{ return {f}(x); }}"
        for long in ("l", "ll")
        for f in ("round", "rint")
        for suffix, real in (("f", "float"), ("", "double"))
    },
    **{f: f"static long {f}(long x) {{ return abs(x); }}" for f in ("labs", "llabs")},
    **{
        f"make_{element}{size}": (
            f"static {element}{size} make_{element}{size}"
            f"({', '.join(f'{element} {part}' for part in 'xyzw'[:size])})"
            f" {{ return ({element}{size})({', '.join('xyzw'[:size])}); }}"
        )
        for name in _INTEGERS.values()
        for element in (name, f"u{name}", "float", "double")
        for size in (2, 3, 4)
    },
}
