// nvcc needs --expt-relaxed-constexpr for this file.
// The corners of C++ that the lowering must get right. Each function runs on both sides.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <limits>

#define BOTH __host__ __device__

enum class Mode : unsigned char { off, on = 200 };
struct Pair { int a = 1, b = 2; };
struct Nested { Pair pairs[2]; float weight; bool flag; };
union Bits { float real; uint32_t whole; };
struct Mixed { union { int i; char bytes[4]; }; struct { short low, high; } half; };
#pragma pack(push, 1)
struct Packed { char tag; int value; };
#pragma pack(pop)
struct alignas(16) Wide { char c; alignas(8) short s; };

class Counter {
    int step, values[3] = { 5, 6 };
    int &total;

public:
    static constexpr int limit = 9;
    BOTH Counter(int &sum, int by) : step(by), total(sum) {}
    BOTH explicit Counter(int &sum) : Counter(sum, 2) {}
    BOTH Counter &operator++() { return total += step, *this; }
    BOTH int &operator[](int i) { return values[i]; }
    BOTH operator bool() const { return total < limit; }
    BOTH static int twice(int x) { return 2 * x; }
};

struct Complex {
    float re, im;
    BOTH Complex(float r = 0, float i = 0) : re(r), im(i) {}
    BOTH friend Complex operator*(const Complex &a, Complex b)
    {
        return { a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re };
    }
};

template <class T, int N> struct Small {
    T items[N];
    BOTH T sum() const { T s{}; for (int i = 0; i < N; ++i) s += items[i]; return s; }
};

template <int N> BOTH int factorial() { return N * factorial<N - 1>(); }
template <> BOTH int factorial<0>() { return 1; }
BOTH constexpr int log2_of(int n) { return n > 1 ? 1 + log2_of(n / 2) : 0; }
template <class T> BOTH void exchange(T &a, T &b) { T t = a; a = b; b = t; }
template <class... T> BOTH int total(T... values) { return (values + ...); }
BOTH int &larger(int &a, int &b) { return a > b ? a : b; }
BOTH int first_of(const int (&row)[2]) { return row[0]; }
BOTH void advance(const int *&p, int by = 1) { p += by; }
BOTH int which(int) { return 1; }
BOTH int which(unsigned) { return 2; }
BOTH int which(double) { return 3; }
BOTH int which(const char *text) { return text[1]; }

BOTH void compute(long long *out, const int *in)
{
    int x = in[0], y = in[1], sum = 0;
    int local = x, half = y, kernel = 3, global = 4, exp = 1, uint2 = 5;
    *out++ = local + half + kernel + global + (int)std::exp(float(exp)) + uint2;

    Nested n = { { { x }, {} }, 1.5f, x > 0 }, elided = { 1, 2, 3, 4, 0.5f, true }, zeros{};
    *out++ = n.pairs[0].a + 10 * n.pairs[0].b + 100 * n.pairs[1].a + n.flag + elided.pairs[1].b;
    Pair plain, many[3];
    *out++ = plain.b + many[2].a + zeros.pairs[1].b + Pair().a + (int)zeros.weight;

    Counter counter(sum);
    while (counter) ++counter;
    counter[2] += Counter::limit;
    *out++ = sum + counter[0] + counter[2] + Counter::twice(y);

    Complex z(x, y), roots[2] = { { 1, 2 }, Complex(3) }, unset[2];
    z = z * z * 2.0f * roots[0];
    *out++ = (long long)(z.re + z.im + roots[1].re + unset[1].im);

    Small<short, 3> small = { { 1, (short)x, 3 } };
    *out++ = small.sum() + factorial<5>() + log2_of(1024) + total(x, y, 1);

    exchange(x, y);
    larger(x, y) += 100;
    (x < y ? x : y) = -1;
    ++(sum = 5);
    *out++ = x * 1000 + y * 10 + sum;
    *out++ = std::min(in[0], sum) + std::max(in[1], 2) + std::abs(-in[0]) + abs(x - 500);

    Bits bits;
    bits.real = in[0];
    float real = in[1];
    Mixed mixed;
    mixed.i = 0x01020304, mixed.half.low = mixed.bytes[1];
    *out++ = bits.whole + reinterpret_cast<unsigned &>(real) + mixed.half.low;
    Packed packed[2] = { { 1, x }, { 2, y } };
    *out++ = packed[1].value + ((char *)packed)[5] + sizeof(Wide) + offsetof(Wide, s);

    bool flag = in[1] - 7, other = 0.5;
    flag |= 256;
    other += 1;
    Mode mode = flag ? Mode::on : Mode::off;
    *out++ = flag + other + static_cast<int>(mode) + which(1u) + which('a') + which(1.f);
    *out++ = which("xy") + std::numeric_limits<int>::min() + (1ll << 40) + (char)200;

    static const int table[2][2] = { { 1, 2 }, { 3, 4 } };
    const int *p = in, *none = nullptr;
    advance(p);
    *out++ = first_of(table[in[0] & 1]) + *p + (none == NULL) + (p - in) + 1[in];

    int i = 0;
    for (;; i++) if (i > 2) break;
    for (sum = 0;;) { if (++sum == 3) break; }
    for (int a = 0, *b = &i; a < 2; a++) ++*b;
    if (int left = i - 2; left > 0) sum += left;
    if (int zero = i - i) sum = zero;
    switch (i) { case log2_of(32): sum *= 2; [[fallthrough]]; default: sum++; }
    *out++ = i + 10 * sum;
    *out++ = llround(pow(2.0f, in[0]) + pow(1.5, 2) * 4 + sqrt(in[1] + 9) + erf(0.0));
}

__global__ void kernel(long long *out, const int *in) { compute(out, in); }

template <class T> struct Dynamic {
    __device__ operator T *() { extern __shared__ int raw[]; return (T *)raw; }
};

namespace outer { namespace {
template <class T, bool Reverse, unsigned Shift = 1> __global__ void turn(T *x, int, bool on)
{
    T *shared = Dynamic<T>();
    shared[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    const T *maybe = on ? shared : nullptr;
    if (maybe) x[threadIdx.x] = shared[Reverse ? blockDim.x - 1 - threadIdx.x : threadIdx.x] + Shift;
}
} }

__global__ void fill(int *x) { *x = 1; }
__global__ void fill(long long *x) { *x = 2; }
__device__ int next_ticket() { static int issued = 40; return atomicAdd(&issued, 1); }
__global__ void ticket(long long *x) { *x = next_ticket() + lround(100 * erfinv(erf(0.25))); }

int main()
{
    const int in[2] = { 3, 7 }, count = 15;
    long long expected[count], got[count], *out;
    int *device_in, wrong = 0;
    cudaMalloc(&out, sizeof got), cudaMalloc(&device_in, sizeof in);
    cudaMemcpy(device_in, in, sizeof in, cudaMemcpyHostToDevice);
    kernel<<<1, 1>>>(out, device_in);
    cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
    compute(expected, in);
    for (int i = 0; i < count; i++) printf("%lld ", got[i]), wrong += got[i] != expected[i];

    void (*chosen[])(long long *) = { fill, ticket };
    chosen[0]<<<1, 1>>>(out);
    if (wrong >= 0) (*chosen[1])<<<1, 1>>>(out + 1); else fill<<<1, 1>>>(device_in);
    ::ticket << <1, 1 >> > (out + 2);
    outer::turn<long long, (2 > 1)><<<1, 3, 3 * sizeof *out>>>(out, 0, true);
    cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
    wrong += got[0] != 67 || got[1] != 66 || got[2] != 3;
    printf("\n%lld %lld %lld\n%s\n", got[0], got[1], got[2], wrong ? "WRONG" : "ok");
    return wrong != 0;
}
