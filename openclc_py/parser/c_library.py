"""Device definitions for the names of the C library and of CUDA's maths, taken where used."""

from openclc_py.parser.vocabulary import BINARY_MATHS, UNARY_MATHS

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long"}

_ROUNDINGS = {"rn": "rte", "rz": "rtz", "ru": "rtp", "rd": "rtn"}
_CUDA_TYPES = {name: name for name in ("float", "double", "int", "uint")}
_CUDA_TYPES |= {"ll": "long", "ull": "ulong"}
_REALS = {"f": "float", "": "double"}

# Each is a function's head, and the value that it returns.
_CUDA = {
    **{
        f"float __{f}f(float x)": f"oclc_quick_{f}(x)"
        for f in ("cos", "sin", "tan", "exp", "exp10", "log", "log2", "log10")
    },
    "float __powf(float x, float y)": "oclc_quick_powr(x, y)",
    "float __fdividef(float x, float y)": "oclc_quick_divide(x, y)",
    "float fdividef(float x, float y)": "x / y",
    "float __saturatef(float x)": "fmin(fmax(x, 0.0f), 1.0f)",
    **{
        f"{real} __{real[0]}{name}_rn({real} x, {real} y)": f"x {operator} y"
        for real in _REALS.values()
        for name, operator in {"add": "+", "sub": "-", "mul": "*", "div": "/"}.items()
    },
    **{
        f"{real} {head.format(real=real, f=f, r=real[0])}": value.format(f=f)
        for f, real in _REALS.items()
        for head, value in {
            "__{r}rcp_rn({real} x)": "1 / x",
            "__{r}sqrt_rn({real} x)": "sqrt(x)",
            "__fma{f}_rn({real} x, {real} y, {real} z)": "fma(x, y, z)",
            "rcbrt{f}({real} x)": "1 / cbrt(x)",
            "rhypot{f}({real} x, {real} y)": "1 / hypot(x, y)",
            "norm3d{f}({real} x, {real} y, {real} z)": "hypot(hypot(x, y), z)",
            "rnorm3d{f}({real} x, {real} y, {real} z)": "1 / hypot(hypot(x, y), z)",
            "normcdf{f}({real} x)": "erfc(-0.70710678118654752{f} * x) / 2",
        }.items()
    },
    "float __frsqrt_rn(float x)": "rsqrt(x)",
    "float sinpif(float x)": "sinpi(x)",
    "float cospif(float x)": "cospi(x)",
    **{
        f"{to} __{source}2{target}_{mode}({given} x)": (
            f"convert_{to}{'_sat' * (to not in _REALS.values())}_{rounding}(x)"
        )
        for source, given in _CUDA_TYPES.items()
        for target, to in _CUDA_TYPES.items()
        if {given, to} & {"float", "double"} and given != to
        for mode, rounding in _ROUNDINGS.items()
    },
    "int __float_as_int(float x)": "as_int(x)",
    "uint __float_as_uint(float x)": "as_uint(x)",
    "float __int_as_float(int x)": "as_float(x)",
    "float __uint_as_float(uint x)": "as_float(x)",
    "long __double_as_longlong(double x)": "as_long(x)",
    "double __longlong_as_double(long x)": "as_double(x)",
    "int __double2hiint(double x)": "as_long(x) >> 32",
    "int __double2loint(double x)": "as_long(x)",
    "double __hiloint2double(int high, int low)": "as_double(upsample(high, (uint)low))",
    "int __popc(uint x)": "popcount(x)",
    "int __popcll(ulong x)": "popcount(x)",
    "int __clz(int x)": "clz(x)",
    "int __clzll(long x)": "clz(x)",
    "int __ffs(int x)": "32 - clz((uint)x & -(uint)x)",
    "int __ffsll(long x)": "64 - clz((ulong)x & -(ulong)x)",
    "uint __brev(uint x)": "oclc_reversed(x)",
    "ulong __brevll(ulong x)": "upsample(oclc_reversed((uint)x), oclc_reversed((uint)(x >> 32)))",
    "int __mulhi(int x, int y)": "mul_hi(x, y)",
    "uint __umulhi(uint x, uint y)": "mul_hi(x, y)",
    "long __mul64hi(long x, long y)": "mul_hi(x, y)",
    "ulong __umul64hi(ulong x, ulong y)": "mul_hi(x, y)",
    "int __mul24(int x, int y)": "(uint)((x << 8) >> 8) * (uint)((y << 8) >> 8)",
    "uint __umul24(uint x, uint y)": "(x & 0xFFFFFF) * (y & 0xFFFFFF)",
    "int __hadd(int x, int y)": "hadd(x, y)",
    "int __rhadd(int x, int y)": "rhadd(x, y)",
    "uint __uhadd(uint x, uint y)": "hadd(x, y)",
    "uint __urhadd(uint x, uint y)": "rhadd(x, y)",
    "uint __sad(int x, int y, uint z)": "abs_diff(x, y) + z",
    "uint __usad(uint x, uint y, uint z)": "abs_diff(x, y) + z",
    "uint __funnelshift_l(uint low, uint high, uint by)": "upsample(high, low) << (by & 31) >> 32",
    "uint __funnelshift_r(uint low, uint high, uint by)": "upsample(high, low) >> (by & 31)",
    "uint __byte_perm(uint x, uint y, uint order)": " | ".join(
        f"(uint)(uchar)(upsample(y, x) >> 8 * (order >> {4 * i} & 7)) << {8 * i}" for i in range(4)
    ),
}

DEFINITIONS = {
    **{
        head.partition("(")[0].split()[1]: f"static {head} {{ return {value}; }}"
        for head, value in _CUDA.items()
    },
    "__sincosf": (
        "static void __sincosf(float x, float *s, float *c)"
        " { *s = oclc_quick_sin(x); *c = oclc_quick_cos(x); }"
    ),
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
