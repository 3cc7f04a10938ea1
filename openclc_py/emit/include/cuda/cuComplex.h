/* CUDA's complex numbers, for C and C++. */
#ifndef CU_COMPLEX_H_
#define CU_COMPLEX_H_
#pragma GCC system_header

#include <math.h>
#include "cuda_runtime.h"

#define OCLC_BOTH static __inline__ __host__ __device__
#define OCLC_COMPLEX(C, T, f)                                                                      \
    typedef T##2 C;                                                                                \
    OCLC_BOTH C make_##C(T real, T imaginary) { C z = { real, imaginary }; return z; }             \
    OCLC_BOTH T cuCreal##f(C z) { return z.x; }                                                    \
    OCLC_BOTH T cuCimag##f(C z) { return z.y; }                                                    \
    OCLC_BOTH T cuCabs##f(C z) { return hypot##f(z.x, z.y); }                                      \
    OCLC_BOTH C cuConj##f(C z) { return make_##C(z.x, -z.y); }                                     \
    OCLC_BOTH C cuCadd##f(C a, C b) { return make_##C(a.x + b.x, a.y + b.y); }                     \
    OCLC_BOTH C cuCsub##f(C a, C b) { return make_##C(a.x - b.x, a.y - b.y); }                     \
    OCLC_BOTH C cuCmul##f(C a, C b) { return make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); } \
    OCLC_BOTH C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }                 \
    /* Scaled, so that the divisor's square does not overflow. */                                  \
    OCLC_BOTH C cuCdiv##f(C a, C b)                                                                \
    {                                                                                              \
        T scale = fabs##f(b.x) + fabs##f(b.y), x = b.x / scale, y = b.y / scale;                   \
        C z = cuCmul##f(make_##C(a.x / scale, a.y / scale), make_##C(x, -y));                      \
        return make_##C(z.x / (x * x + y * y), z.y / (x * x + y * y));                             \
    }
OCLC_COMPLEX(cuFloatComplex, float, f)
OCLC_COMPLEX(cuDoubleComplex, double, )

typedef cuFloatComplex cuComplex;
OCLC_BOTH cuComplex make_cuComplex(float real, float imaginary) { return make_cuFloatComplex(real, imaginary); }
OCLC_BOTH cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return make_cuDoubleComplex(z.x, z.y); }
OCLC_BOTH cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) { return make_cuFloatComplex((float)z.x, (float)z.y); }
#undef OCLC_COMPLEX
#undef OCLC_BOTH

#endif
