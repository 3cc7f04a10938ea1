/* Read before a file's device side is preprocessed. It stands in for the C library's macros. */

#define NULL 0
#define offsetof(type, member) __builtin_offsetof(type, member)
#ifndef __cplusplus
#define static_assert _Static_assert
#define alignas _Alignas
#define alignof _Alignof
/* NVIDIA's OpenCL has this keyword, and its users write inline PTX with it. */
#define asm __asm__
#endif
/* This file comes before the user's `#define NDEBUG`, so each assertion looks for that itself. */
#define assert(...) OCLC_UNLESS(NDEBUG, ((__VA_ARGS__) ? (void)0 : oclc_assertion_failed(#__VA_ARGS__)))
#define OCLC_UNLESS(name, kept) OCLC_UNLESS_EXPANDED(name, kept)
#define OCLC_UNLESS_EXPANDED(name, kept) OCLC_CHOOSE(OCLC_UNDEFINED_##name, kept, ((void)0), )
#define OCLC_UNDEFINED_NDEBUG ,
#define OCLC_CHOOSE(mark, ...) OCLC_THIRD(mark, __VA_ARGS__)
#define OCLC_THIRD(first, second, third, ...) third
#define kernel_exec(X, typen) \
    kernel __attribute__((work_group_size_hint(X, 1, 1))) __attribute__((vec_type_hint(typen)))
#define __kernel_exec kernel_exec

#define CHAR_BIT 8
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define CHAR_MAX SCHAR_MAX
#define CHAR_MIN SCHAR_MIN
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295U
#define LONG_MAX 9223372036854775807L
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 18446744073709551615UL
#define SIZE_MAX ((size_t)-1)

#define INT8_MAX SCHAR_MAX
#define INT8_MIN SCHAR_MIN
#define UINT8_MAX UCHAR_MAX
#define INT16_MAX SHRT_MAX
#define INT16_MIN SHRT_MIN
#define UINT16_MAX USHRT_MAX
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define UINT32_MAX UINT_MAX
#define INT64_MAX LONG_MAX
#define INT64_MIN LONG_MIN
#define UINT64_MAX ULONG_MAX
#define INT32_C(value) value
#define UINT32_C(value) value##U
#define INT64_C(value) value##L
#define UINT64_C(value) value##UL

#define FLT_RADIX 2
#define FLT_DIG 6
#define FLT_MANT_DIG 24
#define FLT_MAX_EXP 128
#define FLT_MIN_EXP (-125)
#define FLT_MAX_10_EXP 38
#define FLT_MIN_10_EXP (-37)
#define DBL_DIG 15
#define DBL_MANT_DIG 53
#define DBL_MAX_EXP 1024
#define DBL_MIN_EXP (-1021)
#define DBL_MAX_10_EXP 308
#define DBL_MIN_10_EXP (-307)

/* Each driver has its own values for the other built-in macros, so they stay as names. These are
   the ones that programs test with #ifndef. */
#define FLT_MAX FLT_MAX
#define FLT_MIN FLT_MIN
#define FLT_EPSILON FLT_EPSILON
#define DBL_MAX DBL_MAX
#define DBL_MIN DBL_MIN
#define DBL_EPSILON DBL_EPSILON
#define INFINITY INFINITY
#define NAN NAN
#define M_PI M_PI
#define M_PI_F M_PI_F
