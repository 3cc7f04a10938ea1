/* CUDA's built-in functions, for clang. One with no body is called by its own name in OpenCL C, or
   by the name that OCLC_AS gives. parser/c_library.py has those with one signature. */
#pragma GCC system_header

#define OCLC_AS(name) __device__ __attribute__((annotate(#name)))

#define OCLC_UNARY(f) __device__ double f(double); __device__ float f(float);
#define OCLC_BINARY(f) __device__ double f(double, double); __device__ float f(float, float);
OCLC_UNARY(acos) OCLC_UNARY(acosh) OCLC_UNARY(asin) OCLC_UNARY(asinh) OCLC_UNARY(atan)
OCLC_UNARY(atanh) OCLC_UNARY(cbrt) OCLC_UNARY(ceil) OCLC_UNARY(cos) OCLC_UNARY(cosh)
OCLC_UNARY(cospi) OCLC_UNARY(erf) OCLC_UNARY(erfc) OCLC_UNARY(exp) OCLC_UNARY(exp2)
OCLC_UNARY(exp10) OCLC_UNARY(expm1) OCLC_UNARY(fabs) OCLC_UNARY(floor) OCLC_UNARY(lgamma)
OCLC_UNARY(log) OCLC_UNARY(log2) OCLC_UNARY(log10) OCLC_UNARY(log1p) OCLC_UNARY(logb)
OCLC_UNARY(rint) OCLC_UNARY(round) OCLC_UNARY(rsqrt) OCLC_UNARY(sin) OCLC_UNARY(sinh)
OCLC_UNARY(sinpi) OCLC_UNARY(sqrt) OCLC_UNARY(tan) OCLC_UNARY(tanh) OCLC_UNARY(tgamma)
OCLC_UNARY(trunc)
OCLC_BINARY(atan2) OCLC_BINARY(copysign) OCLC_BINARY(fdim) OCLC_BINARY(fmax) OCLC_BINARY(fmin)
OCLC_BINARY(fmod) OCLC_BINARY(hypot) OCLC_BINARY(nextafter) OCLC_BINARY(pow) OCLC_BINARY(remainder)

#define OCLC_REALS(T)                                                                              \
    __device__ T fma(T, T, T);                                                                     \
    __device__ T ldexp(T, int);                                                                    \
    __device__ int ilogb(T);                                                                       \
    __device__ bool isnan(T);                                                                      \
    __device__ bool isinf(T);                                                                      \
    __device__ bool isfinite(T);                                                                   \
    __device__ bool signbit(T);                                                                    \
    OCLC_AS(fabs) T abs(T);                                                                        \
    OCLC_AS(sincos) T oclc_sincos(T, T *);                                                         \
    OCLC_AS(frexp) T frexp(T, int *);                                                              \
    OCLC_AS(modf) T modf(T, T *);                                                                  \
    OCLC_AS(remquo) T remquo(T, T, int *);                                                         \
    __device__ inline void sincos(T x, T *s, T *c) { *s = oclc_sincos(x, c); }                     \
    __device__ inline void sincospi(T x, T *s, T *c) { *s = sinpi(x), *c = cospi(x); }             \
    /* Multiplying is faster than the general power, and nvcc does so too. */                      \
    __device__ inline T pow(T x, int n)                                                            \
    {                                                                                              \
        T product = 1;                                                                             \
        for (unsigned left = n < 0 ? 0u - n : n; left; left >>= 1, x *= x)                         \
            if (left & 1) product *= x;                                                            \
        return n < 0 ? 1 / product : product;                                                      \
    }
OCLC_REALS(float)
OCLC_REALS(double)

OCLC_AS(frexp) float frexpf(float, int *);
OCLC_AS(modf) float modff(float, float *);
OCLC_AS(remquo) float remquof(float, float, int *);
__device__ inline void sincosf(float x, float *s, float *c) { sincos(x, s, c); }
__device__ inline void sincospif(float x, float *s, float *c) { sincospi(x, s, c); }
__device__ inline void __sincosf(float x, float *s, float *c) { *s = __sinf(x), *c = __cosf(x); }
__device__ inline float nanf(const char *) { return __builtin_nanf(""); }
__device__ inline double nan(const char *) { return __builtin_nan(""); }
__device__ inline float __tanhf(float x) { return tanh(x); }
__device__ inline int abs(int x) { return x < 0 ? -x : x; }
__device__ inline long abs(long x) { return x < 0 ? -x : x; }
__device__ inline long long abs(long long x) { return x < 0 ? -x : x; }

#define OCLC_NORMS(T, f)                                                                           \
    __device__ inline T norm4d##f(T x, T y, T z, T w) { return hypot(hypot(x, y), hypot(z, w)); }  \
    __device__ inline T rnorm4d##f(T x, T y, T z, T w) { return 1 / norm4d##f(x, y, z, w); }
OCLC_NORMS(float, f)
OCLC_NORMS(double, )

/* Older spellings. As templates, they give way to a program's own. */
template <class = void> __device__ float saturate(float x) { return __saturatef(x); }
template <class = void> __device__ float int_as_float(int x) { return __int_as_float(x); }
template <class = void> __device__ int float_as_int(float x) { return __float_as_int(x); }
template <class = void> __device__ int mul24(int x, int y) { return __mul24(x, y); }
template <class = void> __device__ unsigned umul24(unsigned x, unsigned y) { return __umul24(x, y); }

#define OCLC_CLASSES(T, f)                                                                         \
    __device__ inline int __isnan##f(T x) { return isnan(x); }                                     \
    __device__ inline int __isinf##f(T x) { return isinf(x); }                                     \
    __device__ inline int __finite##f(T x) { return isfinite(x); }
OCLC_CLASSES(float, f)
OCLC_CLASSES(double, )

#define OCLC_DOT(T, Byte)                                                                          \
    __device__ inline T __dp4a(T x, T y, T sum)                                                    \
    {                                                                                              \
        for (int by = 0; by < 32; by += 8) sum += (unsigned)((Byte)(x >> by) * (Byte)(y >> by));   \
        return sum;                                                                                \
    }
OCLC_DOT(int, signed char)
OCLC_DOT(unsigned, unsigned char)

__device__ void __syncthreads();
__device__ int __syncthreads_count(int);
__device__ int __syncthreads_and(int);
__device__ int __syncthreads_or(int);
__device__ void __threadfence();
__device__ void __threadfence_block();
__device__ void __threadfence_system();
__device__ void __syncwarp(unsigned mask = ~0u);
__device__ unsigned __activemask();
__device__ unsigned __ballot_sync(unsigned mask, int vote);
__device__ int __any_sync(unsigned mask, int vote);
__device__ int __all_sync(unsigned mask, int vote);
__device__ unsigned __ballot(int vote);
__device__ int __any(int vote);
__device__ int __all(int vote);

#define OCLC_SHUFFLE(T, way, Lane)                                                                 \
    __device__ T __shfl##way##_sync(unsigned mask, T value, Lane lane, int width = 32);            \
    __device__ T __shfl##way(T value, Lane lane, int width = 32);
#define OCLC_SHUFFLES(T)                                                                           \
    OCLC_SHUFFLE(T, , int) OCLC_SHUFFLE(T, _xor, int)                                              \
    OCLC_SHUFFLE(T, _up, unsigned) OCLC_SHUFFLE(T, _down, unsigned)
OCLC_SHUFFLES(int) OCLC_SHUFFLES(unsigned) OCLC_SHUFFLES(long) OCLC_SHUFFLES(unsigned long)
OCLC_SHUFFLES(long long) OCLC_SHUFFLES(unsigned long long) OCLC_SHUFFLES(float) OCLC_SHUFFLES(double)

/* Each lane visits the others in turn. The ballot leaves out those that have exited. */
#define OCLC_OVER_LANES(Result, name, T, first, step)                                              \
    __device__ inline Result name(unsigned mask, T value)                                          \
    {                                                                                              \
        Result all = first;                                                                        \
        mask = __ballot_sync(mask, 1);                                                             \
        for (unsigned left = mask; left; left &= left - 1) {                                       \
            T other = __shfl_sync(mask, value, __ffs(left) - 1);                                   \
            all = step;                                                                            \
        }                                                                                          \
        return all;                                                                                \
    }
#define OCLC_MATCH(T, same) OCLC_OVER_LANES(unsigned, __match_any_sync, T, 0, same ? all | (left & -left) : all)
OCLC_MATCH(int, other == value) OCLC_MATCH(unsigned, other == value)
OCLC_MATCH(long, other == value) OCLC_MATCH(unsigned long, other == value)
OCLC_MATCH(long long, other == value) OCLC_MATCH(unsigned long long, other == value)
OCLC_MATCH(float, __float_as_int(other) == __float_as_int(value))
OCLC_MATCH(double, __double_as_longlong(other) == __double_as_longlong(value))
#define OCLC_REDUCTIONS(T)                                                                         \
    OCLC_OVER_LANES(T, __reduce_add_sync, T, 0, (unsigned)all + other)                             \
    OCLC_OVER_LANES(T, __reduce_min_sync, T, value, other < all ? other : all)                     \
    OCLC_OVER_LANES(T, __reduce_max_sync, T, value, other > all ? other : all)
OCLC_REDUCTIONS(int) OCLC_REDUCTIONS(unsigned)
OCLC_OVER_LANES(unsigned, __reduce_and_sync, unsigned, value, all & other)
OCLC_OVER_LANES(unsigned, __reduce_or_sync, unsigned, value, all | other)
OCLC_OVER_LANES(unsigned, __reduce_xor_sync, unsigned, 0, all ^ other)

/* As templates, they give way to a program's own atomicAdd for doubles. */
#define OCLC_ATOMIC(name, ...)                                                                     \
    template <class = void> OCLC_AS(name) __VA_ARGS__;
#define OCLC_SCOPES(name, T, ...)                                                                  \
    OCLC_ATOMIC(name, T name(T *, __VA_ARGS__))                                                    \
    OCLC_ATOMIC(name, T name##_block(T *, __VA_ARGS__))                                            \
    OCLC_ATOMIC(name, T name##_system(T *, __VA_ARGS__))
#define OCLC_ATOMICS(T)                                                                            \
    OCLC_SCOPES(atomicAdd, T, T) OCLC_SCOPES(atomicSub, T, T) OCLC_SCOPES(atomicExch, T, T)        \
    OCLC_SCOPES(atomicMin, T, T) OCLC_SCOPES(atomicMax, T, T) OCLC_SCOPES(atomicAnd, T, T)         \
    OCLC_SCOPES(atomicOr, T, T) OCLC_SCOPES(atomicXor, T, T) OCLC_SCOPES(atomicCAS, T, T, T)
OCLC_ATOMICS(int) OCLC_ATOMICS(unsigned) OCLC_ATOMICS(long long) OCLC_ATOMICS(unsigned long long)
OCLC_SCOPES(atomicAdd, float, float) OCLC_SCOPES(atomicAdd, double, double)
OCLC_SCOPES(atomicExch, float, float)
OCLC_SCOPES(atomicInc, unsigned, unsigned) OCLC_SCOPES(atomicDec, unsigned, unsigned)

/* Hints, for the caches and the scheduler. */
#define OCLC_LOAD(name) template <class T> __device__ T name(const T *p) { return *p; }
#define OCLC_STORE(name) template <class T, class V> __device__ void name(T *p, V value) { *p = value; }
OCLC_LOAD(__ldg) OCLC_LOAD(__ldca) OCLC_LOAD(__ldcs) OCLC_LOAD(__ldlu)
OCLC_STORE(__stwb) OCLC_STORE(__stcg) OCLC_STORE(__stcs) OCLC_STORE(__stwt)
__device__ inline void __nanosleep(unsigned) {}
/* Programs count on these two to see what another block has written. */
template <class T> __device__ T __ldcg(const T *p) { return __threadfence(), *p; }
template <class T> __device__ T __ldcv(const T *p) { return __ldcg(p); }

__device__ inline __SIZE_TYPE__ __cvta_generic_to_shared(const void *p) { return (__SIZE_TYPE__)p; }

extern "C" {
__device__ int printf(const char *, ...);
__device__ void __assert_fail(const char *, const char *, unsigned, const char *);
}

__device__ inline void *memcpy(void *to, const void *from, __SIZE_TYPE__ size)
{
    for (__SIZE_TYPE__ i = 0; i < size; i++) ((char *)to)[i] = ((const char *)from)[i];
    return to;
}

__device__ inline void *memset(void *to, int byte, __SIZE_TYPE__ size)
{
    for (__SIZE_TYPE__ i = 0; i < size; i++) ((char *)to)[i] = (char)byte;
    return to;
}
