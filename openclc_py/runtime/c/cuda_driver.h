/* The part of the CUDA driver's ABI that this library calls, so that building it needs no toolkit.
   Every handle is a pointer, and so is a device address. */
#ifndef OCLC_CUDA_DRIVER_H
#define OCLC_CUDA_DRIVER_H

#include <stddef.h>

enum {
    CU_NOT_READY = 600,

    CU_DEVICE_MAX_THREADS = 1,
    CU_DEVICE_MAX_BLOCK_X = 2,
    CU_DEVICE_CONSTANT_MEMORY = 9,
    CU_DEVICE_KILOHERTZ = 13,
    CU_DEVICE_MULTIPROCESSORS = 16,
    CU_DEVICE_INTEGRATED = 18,
    CU_DEVICE_MAJOR = 75,
    CU_DEVICE_MINOR = 76,
    CU_DEVICE_MANAGED_MEMORY = 83,
    CU_DEVICE_CONCURRENT_MANAGED_ACCESS = 89,
    CU_DEVICE_MAX_SHARED_MEMORY = 97,

    CU_FUNCTION_MAX_THREADS = 0,
    CU_FUNCTION_SHARED_BYTES = 1,
    CU_FUNCTION_MAX_DYNAMIC_SHARED_BYTES = 8,

    CU_MEMORY_HOST = 1,
    CU_MEMORY_UNIFIED = 4,
    CU_ATTACH_GLOBAL = 1,
    CU_PORTABLE_AND_MAPPED = 3,
    CU_STREAM_NON_BLOCKING = 1,
    CU_EVENT_UNTIMED = 2,
    CU_JIT_ERROR_LOG = 5,
    CU_JIT_ERROR_LOG_SIZE = 6,
    CU_LAUNCH_MAY_OVERLAP = 6, /* CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION */
    CU_MOST_BLOCKS = 65535 /* Along y and z. */
};

typedef struct {
    size_t x, y;
    int memory_type;
    void *host, *device, *array;
    size_t pitch;
} cu_rows;

typedef struct {
    cu_rows from, to;
    size_t width, height;
} cu_rectangle;

typedef struct {
    int id, padding, value[16];
} cu_launch_attribute;

typedef struct {
    unsigned grid[3], block[3], local_bytes;
    void *stream;
    const cu_launch_attribute *attributes;
    unsigned attribute_count;
} cu_launch_config;

/* Each function's name less "cu", and its parameters. */
#define OCLC_CUDA_FUNCTIONS(X)                                                                    \
    X(Init, unsigned)                                                                             \
    X(GetErrorString, int, const char **)                                                         \
    X(DriverGetVersion, int *)                                                                    \
    X(DeviceGetCount, int *)                                                                      \
    X(DeviceGet, int *, int)                                                                      \
    X(DeviceGetName, char *, int, int)                                                            \
    X(DeviceGetAttribute, int *, int, int)                                                        \
    X(DeviceTotalMem_v2, size_t *, int)                                                           \
    X(DevicePrimaryCtxRetain, void **, int)                                                       \
    X(CtxSetCurrent, void *)                                                                      \
    X(MemAlloc_v2, void **, size_t)                                                               \
    X(MemAllocManaged, void **, size_t, unsigned)                                                 \
    X(MemHostAlloc, void **, size_t, unsigned)                                                    \
    X(MemFree_v2, void *)                                                                         \
    X(MemFreeHost, void *)                                                                        \
    X(MemcpyAsync, void *, void *, size_t, void *)                                                \
    X(Memcpy2DAsync_v2, const cu_rectangle *, void *)                                             \
    X(MemsetD8Async, void *, unsigned char, size_t, void *)                                       \
    X(MemPrefetchAsync, void *, size_t, int, void *)                                              \
    X(StreamCreate, void **, unsigned)                                                            \
    X(StreamDestroy_v2, void *)                                                                   \
    X(StreamSynchronize, void *)                                                                  \
    X(StreamWaitEvent, void *, void *, unsigned)                                                  \
    X(EventCreate, void **, unsigned)                                                             \
    X(EventRecord, void *, void *)                                                                \
    X(EventQuery, void *)                                                                         \
    X(EventSynchronize, void *)                                                                   \
    X(EventElapsedTime, float *, void *, void *)                                                  \
    X(EventDestroy_v2, void *)                                                                    \
    X(ModuleLoadDataEx, void **, const void *, unsigned, int *, void **)                          \
    X(ModuleGetFunction, void **, void *, const char *)                                           \
    X(ModuleGetGlobal_v2, void **, size_t *, void *, const char *)                                \
    X(FuncGetAttribute, int *, int, void *)                                                       \
    X(FuncSetAttribute, void *, int, int)                                                         \
    X(LaunchKernelEx, const cu_launch_config *, void *, const void **, void **)

#define OCLC_CUDA_MEMBER(name, ...) int (*name)(__VA_ARGS__);
typedef struct {
    OCLC_CUDA_FUNCTIONS(OCLC_CUDA_MEMBER)
} oclc_cuda;

#endif
