"""The less common parts of the language of CUDA's device code."""

import pytest
from cuda_bodies import results_of
from helpers import openclc, write

import openclc_py as oc

pytestmark = pytest.mark.device


def test_a_function_as_a_templates_argument():
    head = """
    __device__ int twice(int v) { return 2 * v; }
    __device__ int next(int v) { return v + 1; }
    template <int (*f)(int)> __device__ int again(int v) { return f((*f)(v)); }"""
    assert results_of("x[t] = again<twice>(t) + again<&next>(t) + (next)(t);", 2, head) == [3, 9]


def test_a_pragma_before_no_loop():
    assert results_of("\n#pragma unroll\nif (t) x[t] = 7;", 2) == [0, 7]


def test_range_based_loops():
    head = """
    struct Span { double *p; __device__ double *begin() { return p; } __device__ double *end() { return p + 2; } };
    __constant__ int weights[2] = { 10, 20 };"""
    body = """if (t) return;
    int rows[2][2] = { { 1, 2 }, { 3, 4 } };
    for (auto &row : rows) for (float each : row) { if (each == 2) continue; x[0] += each / 2; }
    for (const int &each : weights) x[1] += each;
    for (double &each : Span{ x + 2 }) each = 7;
    for (int i = 0;; i++) if (x[4]++ > 1) break;"""
    assert results_of(body, 5, head) == [4, 30, 7, 7, 3]


def test_base_classes():
    head = """
    struct Tag { __device__ int seven() const { return 7; } };
    struct First { int a = 1; };
    struct Second { int b; __device__ Second(int v) : b(v) {} };
    struct Both : Tag, First, Second { int a; __device__ Both(int v) : Tag(), Second(v), a(5) {} };
    template <class T> struct Doubles { __device__ int twice() { return 2 * static_cast<T *>(this)->v; } };
    struct Four : First, Doubles<Four> { int v = 4; };
    struct Tagged : Tag { int v; };
    struct Apart : Tag { Tagged inner; }; // Its two Tags need two addresses.
    __constant__ Apart apart = { {}, { {}, 6 } };
    __device__ int b_of(const Second &second) { return second.b; }"""
    body = """if (t) return;
    Both both(3), *none = nullptr;
    Second *second = &both, *no_second = none;
    First sliced = both;
    Apart own = { {}, { {}, 8 } };
    (Tag &)own.inner = Tag();
    x[0] = both.seven(), x[1] = sliced.a, x[2] = b_of(both), x[3] = static_cast<Both *>(second)->a;
    x[4] = !no_second, x[5] = Four().twice(), x[6] = apart.inner.v, x[7] = own.inner.v;"""
    assert results_of(body, 8, head) == [7, 1, 3, 5, 1, 8, 6, 8]


def test_lambdas():
    head = """
    template <class F> __device__ int sum(F f) { int s = 0; for (int i = 0; i < 3; i++) s += f(i); return s; }
    struct Five { int m = 5; __device__ int plus(int n) { return [=] { return m + n; }(); } };
    __device__ int first(int v, ...) { return v; }"""
    body = """
    __shared__ int s[5];
    int a = 2;
    s[t] = t, [] { __syncthreads(); }();
    auto by_reference = [&](int v) { int r = 0; for (; r < v;) r++; return r * a + s[4]; };
    auto by_value = [a, next = a + 1](auto v) mutable { return v + ++a + next; };
    for (a = 100; !t; t++) {
        x[0] = sum(by_reference), x[1] = by_value(1), x[2] = by_value(0.5), x[3] = Five().plus(1);
        x[4] += [&] { return [=] { return first(a, x[0]++); }(); }();
    }"""
    assert results_of(body, 5, head) == [313, 7, 7.5, 6, 100]


def test_managed_variables():
    if oc.device().platform == "NVIDIA CUDA":
        pytest.skip("NVIDIA's OpenCL has no managed memory")
    write("app.cu", """
        __managed__ int total = 5, copy;
        namespace data { __device__ __managed__ float values[4] = { 1, 2 }; }
        __device__ int plain = 10;
        __global__ void k(int *to) { data::values[1] *= 2, *to = total += plain; }
        int main() {
            int read;
            total++, data::values[1]++;
            k<<<1, 1>>>(&copy), cudaDeviceSynchronize();
            cudaMemcpyFromSymbol(&read, total, 4);
            printf("%d %d %d %g %zu", total, copy, read, data::values[1], sizeof data::values);
        }""")  # fmt: skip
    assert openclc("run", "app.cu").stdout == "16 16 16 6 16"


def test_parameters_that_are_declared_as_arrays():
    head = """
    struct Pair { int a, b; __device__ int sum() const { return a + b; } };
    typedef int Row[2];
    __device__ int at(const int *p) { return *p; }
    __device__ void fill(double out[8], Row row, int rows[][2], Pair pairs[]) {
        auto same = row;
        int *next = row + 1;
        *out++ = at(row), out[0] = *next + same[0], out += 1;
        out[0] = at(rows[1]) + at(*rows), out[1] = pairs->b + pairs->sum();
        out[2] = at(*row ? row : next), out[3] = *(char *)row + at(*&row), out[4] = sizeof row;
        out[5] = [&] { return at(row); }();
    }"""
    body = """__shared__ int s[2][2]; Pair pair = { 5, 6 };
    if (!t) s[0][0] = 1, s[0][1] = 2, s[1][0] = 3, fill(x, s[0], s, &pair);"""
    assert results_of(body, 8, head) == [1, 3, 4, 17, 1, 2, 8, 1]


def test_what_research_codes_borrow_from_gnu_and_nvcc():
    write("app.cu", """
        #define LARGER(a, b) ({ __typeof(a) first = (a), second = (b); first > second ? first : second; })
        namespace steps { __device__ int twice(int v) { return 2 * v; } }
        static __device__ int next(int v) { return v + 1; }
        template <class T, int (*step)(int), int times> __global__ void apply(T v) {
            for (int i = ({ int n = 0; for (; n < 5;) n++; n - 5; }); i < times; i++) v = step(v);
            printf("%d ", LARGER(v++, 3));
        }
        static __global__ void last();
        extern "C" __global__ void last() { printf("end"); }
        int main() {
            apply<int, steps::twice, 2><<<1, 1>>>(5), cudaDeviceSynchronize();
            apply<int, next, 2><<<1, 1>>>(5), cudaDeviceSynchronize();
            last<<<1, 1>>>(), cudaDeviceSynchronize();
        }""")  # fmt: skip
    assert openclc("run", "app.cu").stdout == "20 7 end"
