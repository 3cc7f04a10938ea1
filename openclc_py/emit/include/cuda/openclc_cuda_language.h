/* What both sides of a .cu file have besides the API. */
#pragma GCC system_header

#ifdef __CUDA__
extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = 0);
extern "C" int __cudaPushCallConfiguration(dim3, dim3, size_t = 0, cudaStream_t = 0);
#define OCLC_ON_DEVICE(name) __attribute__((annotate(#name)))
#else
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
#define OCLC_ON_DEVICE(name)
template <class = void> double rsqrt(double x) { return 1 / sqrt(x); }
template <class = void> float rsqrtf(float x) { return 1 / sqrtf(x); }
template <class = void> double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }
template <class = void> float normcdff(float x) { return (float)normcdf(x); }
template <class = void> double rcbrt(double x) { return 1 / cbrt(x); }
template <class = void> float rcbrtf(float x) { return 1 / cbrtf(x); }
/* The angle is reduced first, which is exact, so that whole turns add no error. */
template <class = void> double sinpi(double x)
{
    x = remainder(x, 2.0);
    return sin(M_PI * (fabs(x) > 0.5 ? copysign(1.0, x) - x : x));
}
template <class = void> double cospi(double x) { return sinpi(0.5 - fabs(remainder(x, 2.0))); }
template <class = void> float sinpif(float x) { return (float)sinpi((double)x); }
template <class = void> float cospif(float x) { return (float)cospi((double)x); }
#endif
constexpr int warpSize = 32;

/* Halley's method, from Winitzki's approximation. `tail` is 1 - |x|, with all of its digits. */
template <class T> __host__ __device__ T oclc_inverse_erf(T x, T tail)
{
    T logarithm = tail < T(0.5) ? log(tail * (2 - tail)) : log1p(-x * x);
    T middle = T(4.3307467507998726) + logarithm / 2;
    T y = sqrt(-logarithm / T(0.147) / (sqrt(middle * middle - logarithm / T(0.147)) + middle));
    if (middle < 0) y = sqrt(sqrt(middle * middle - logarithm / T(0.147)) - middle);
    for (int step = 0; step < 4 && tail > 0; step++) {
        T error = tail < T(0.5) ? tail - erfc(y) : erf(y) - fabs(x);
        y -= error / (T(1.1283791670955126) * exp(-y * y) + y * error);
    }
    return copysign(tail == 0 ? 1 / tail : y, x);
}
#define OCLC_INVERSES(T, f)                                                                        \
    template <class = void> __host__ __device__ T erfinv##f(T x) { return oclc_inverse_erf<T>(x, 1 - fabs(x)); } \
    template <class = void> __host__ __device__ T erfcinv##f(T x) { return oclc_inverse_erf<T>(1 - x, x < 1 ? x : 2 - x); } \
    template <class = void> __host__ __device__ T normcdfinv##f(T x) { return T(-1.4142135623730951) * erfcinv##f<>(2 * x); }
OCLC_INVERSES(float, f)
OCLC_INVERSES(double, )

/* As templates, they give way to a program's own. */
#define OCLC_EXTREMES(T, prefix, lesser, greater)                                                  \
    template <class = void> __host__ __device__ OCLC_ON_DEVICE(prefix##min) T min(T a, T b) { return lesser; } \
    template <class = void> __host__ __device__ OCLC_ON_DEVICE(prefix##max) T max(T a, T b) { return greater; }
#define OCLC_MIXED(T, Other)                                                                       \
    template <class = void> __host__ __device__ T min(T a, Other b) { return min(a, (T)b); }       \
    template <class = void> __host__ __device__ T min(Other a, T b) { return min((T)a, b); }       \
    template <class = void> __host__ __device__ T max(T a, Other b) { return max(a, (T)b); }       \
    template <class = void> __host__ __device__ T max(Other a, T b) { return max((T)a, b); }
#define OCLC_INTEGERS(T)                                                                           \
    OCLC_EXTREMES(T, , b < a ? b : a, b > a ? b : a)                                               \
    OCLC_EXTREMES(unsigned T, , b < a ? b : a, b > a ? b : a)                                      \
    OCLC_MIXED(unsigned T, T)
OCLC_INTEGERS(int)
OCLC_INTEGERS(long)
OCLC_INTEGERS(long long)
OCLC_EXTREMES(float, f, fminf(a, b), fmaxf(a, b))
OCLC_EXTREMES(double, f, fmin(a, b), fmax(a, b))
OCLC_MIXED(double, float)
#define OCLC_NAMED_EXTREMES(T, prefix)                                                             \
    template <class = void> __host__ __device__ T prefix##min(T a, T b) { return min(a, b); }      \
    template <class = void> __host__ __device__ T prefix##max(T a, T b) { return max(a, b); }
OCLC_NAMED_EXTREMES(unsigned, u)
OCLC_NAMED_EXTREMES(long long, ll)
OCLC_NAMED_EXTREMES(unsigned long long, ull)
