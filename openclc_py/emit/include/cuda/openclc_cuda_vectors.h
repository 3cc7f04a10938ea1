/* CUDA's vector types, which are plain structs. One of three has no padding. */
#pragma GCC system_header

#define OCLC_BOTH static __inline__ __host__ __device__
#define OCLC_VECTORS(name, T)                                                                      \
    typedef struct name##1 { T x; } name##1;                                                       \
    typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } name##2;                           \
    typedef struct name##3 { T x, y, z; } name##3;                                                 \
    typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; } name##4; \
    OCLC_BOTH name##1 make_##name##1(T x) { name##1 v = { x }; return v; }                         \
    OCLC_BOTH name##2 make_##name##2(T x, T y) { name##2 v = { x, y }; return v; }                 \
    OCLC_BOTH name##3 make_##name##3(T x, T y, T z) { name##3 v = { x, y, z }; return v; }         \
    OCLC_BOTH name##4 make_##name##4(T x, T y, T z, T w) { name##4 v = { x, y, z, w }; return v; }

OCLC_VECTORS(char, signed char)
OCLC_VECTORS(uchar, unsigned char)
OCLC_VECTORS(short, short)
OCLC_VECTORS(ushort, unsigned short)
OCLC_VECTORS(int, int)
OCLC_VECTORS(uint, unsigned int)
OCLC_VECTORS(long, long)
OCLC_VECTORS(ulong, unsigned long)
OCLC_VECTORS(longlong, long long)
OCLC_VECTORS(ulonglong, unsigned long long)
OCLC_VECTORS(float, float)
OCLC_VECTORS(double, double)
#undef OCLC_VECTORS
#undef OCLC_BOTH

typedef struct dim3 {
    unsigned int x, y, z;
#ifdef __cplusplus
    __host__ __device__ constexpr dim3(unsigned int nx = 1, unsigned int ny = 1, unsigned int nz = 1)
        : x(nx), y(ny), z(nz) {}
    __host__ __device__ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    __host__ __device__ constexpr operator uint3() const { return uint3{ x, y, z }; }
#endif
} dim3;
