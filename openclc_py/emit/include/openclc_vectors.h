/* OpenCL C's vector types for host code, with the device's size and alignment. */
#ifndef OPENCLC_VECTORS_H
#define OPENCLC_VECTORS_H

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
#if __SIZEOF_LONG__ == 8
typedef long oclc_long;
typedef unsigned long oclc_ulong;
#else
typedef long long oclc_long;
typedef unsigned long long oclc_ulong;
#endif
typedef oclc_ulong ulong;
typedef unsigned short oclc_half;

#define OCLC_VECTOR(name, element, slots, ...) \
    typedef struct __attribute__((aligned(slots * sizeof(element)))) { element __VA_ARGS__; } name;

#define OCLC_VECTORS(name, element)                                                           \
    OCLC_VECTOR(name##2, element, 2, x, y)                                                    \
    OCLC_VECTOR(name##3, element, 4, x, y, z)                                                 \
    OCLC_VECTOR(name##4, element, 4, x, y, z, w)                                              \
    OCLC_VECTOR(name##8, element, 8, s0, s1, s2, s3, s4, s5, s6, s7)                          \
    OCLC_VECTOR(name##16, element, 16, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, sa, sb, sc, sd, \
                se, sf)                                                                       \
    static __inline__ name##2 make_##name##2(element x, element y)                                \
    {                                                                                         \
        name##2 vector = { x, y };                                                            \
        return vector;                                                                        \
    }                                                                                         \
    static __inline__ name##3 make_##name##3(element x, element y, element z)                     \
    {                                                                                         \
        name##3 vector = { x, y, z };                                                         \
        return vector;                                                                        \
    }                                                                                         \
    static __inline__ name##4 make_##name##4(element x, element y, element z, element w)          \
    {                                                                                         \
        name##4 vector = { x, y, z, w };                                                      \
        return vector;                                                                        \
    }

OCLC_VECTORS(char, signed char)
OCLC_VECTORS(uchar, unsigned char)
OCLC_VECTORS(short, short)
OCLC_VECTORS(ushort, unsigned short)
OCLC_VECTORS(int, int)
OCLC_VECTORS(uint, unsigned int)
OCLC_VECTORS(long, oclc_long)
OCLC_VECTORS(ulong, oclc_ulong)
OCLC_VECTORS(half, oclc_half)
OCLC_VECTORS(float, float)
OCLC_VECTORS(double, double)

#undef OCLC_VECTORS
#undef OCLC_VECTOR

#endif
