"""C++ that libclang shows in part, or that C reads otherwise, keeps its meaning in a kernel."""

import numpy as np
import pytest

import openclc_py as oc

pytestmark = pytest.mark.device
PRELUDE = """
typedef unsigned char byte;
enum Level : byte { high = 201 };
enum class Switch : bool { off, on };
struct Inner { int x; };
struct Sum {
    int x, row[2];
    Inner inner;
    static constexpr int limit = 3;
    __device__ static int two() { return 2; }
    __device__ Sum &operator+=(int by) { return *this = Sum{ x + by }; }
    __device__ Sum &operator++() { return x++, *this; }
    __device__ int operator++(int) { return x++; }
};
struct Label { char text[4] = "abc", rows[2][2] = { "d", { "e" } }; };
struct Defaulted { int x; __device__ Defaulted(int a, int b = 2) : x(a + b) {} };
struct First { int first; __device__ int get() { return first; } };
struct Heir : Inner, First {
    int x;
    __device__ int sum() { First::operator=({ 2 }); return first + get() + Inner::x; }
};
template <int N> constexpr int twice = 2 * N;
__constant__ char utf8[] = u8"ab";
__constant__ float huge[] = { 1e40 };
constexpr int second(int, int b) { return b; }
constexpr int factorial(int n) { return n ? n * factorial(n - 1) : 1; }
__device__ void step(int &x) { x++; }
__device__ Sum counted(int &calls) { return calls++, Sum{}; }
"""
# Each sets `r`. `zero` comes from memory.
CASES = {
    "bool ok; if (ok = !zero; ok) r = 1;": 1,
    "int i = zero; if (i++; int j = i) r = j;": 1,
    "if (!zero) a.x == 0; else r = 1;": 0,
    "for (int i = zero +\n a.row[1]; i < 2; i++) r++;": 2,
    "bool seen[2] = {}; seen[zero == 0] |= true; r = seen[1];": 1,
    "(a += 2) += 3; r = a.x;": 5,
    "++++a; a++; r = a.x;": 3,
    "const int &copy = int(a.x); a.x = 5; r = copy + 1;": 1,
    "(a = b).x += 4; r = a.x;": 4,
    "step((a.x++, r)); (a.x++, r) += 2;": 3,
    "step(zero ? a.x : (r = 2));": 3,
    "step((zero ? a : b).inner.x); (zero ? a : b).row[1] = 2; r = b.inner.x + b.row[1];": 3,
    "a.x = counted(r).two(); b.x = counted(r).limit; r += 10 * a.x + 100 * b.x;": 322,
    "Label l; r = l.text[1] + l.text[3] + l.rows[1][0] - l.rows[0][0];": ord("b") + 1,
    'char s[] = { "ab" }, t[] = u8"ab"; r = s[1] + t[1] + utf8[1];': 3 * ord("b"),
    "Heir h{ { 10 }, { 0 }, 100 }; r = h.sum();": 14,
    "r = high + (int)Switch::on + twice<2>;": 206,
    "Defaulted d[] = { { 1 } }; r = d[0].x;": 3,
    "r = isinf(huge[0]);": 1,
    "a.x = __builtin_expect((r++, 1), 1); b.x = second(r++, 2); r += 10 * a.x + 100 * b.x;": 212,
    "r = factorial(second(0, 3));": 6,
}
BOUNDS = """
constexpr int THREADS = 8;
struct Large { enum { THREADS = 4 }; };
struct Small { enum { THREADS = 1 }; };
namespace none { constexpr int THREADS = 0; }
__global__ void __launch_bounds__(THREADS / Large::THREADS) bounded() {}
"""


@pytest.fixture(scope="module")
def module():
    blocks = (
        f"{{ int r = 0; Sum a{{}}, b{{}}; {code} out[{index}] = r; }}\n"
        for index, code in enumerate(CASES)
    )
    kernel = f"__global__ void k(int *out) {{ int zero = *out;\n{''.join(blocks)}}}"
    return oc.compile(PRELUDE + BOUNDS + kernel, language="cuda")


def test_results(module):
    module.k[1, 1](out := np.zeros(len(CASES), np.int32))
    assert dict(zip(CASES, out.tolist(), strict=True)) == CASES


def test_constants_that_share_a_name(module):
    assert (module.THREADS, module.high) == (8, 201)
    with pytest.raises(oc.LaunchError, match="limit is 2 work-items"):
        module.bounded[1, 3]()
