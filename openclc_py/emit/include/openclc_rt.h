/* The host API of openclc.

   A call returns 0 on success. On failure it prints the cause and exits with status 1. If any file
   of the program defines OCLC_SILENT_FAIL before it includes this header, the call prints the
   cause and returns non-zero. Every call may be made from any thread. */
#ifndef OPENCLC_RT_H
#define OPENCLC_RT_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "openclc_launch.h"

/* The compiler defines this for a program that calls OpenCL itself. */
#if defined(OCLC_RAW_OPENCL) && __has_include(<CL/opencl.h>)
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/opencl.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Picks the device. Optional: the first call that needs one does the same. */
int oclcInit(void);
const char *oclcDeviceName(void);
/* A program can use the best device, which is number 0, and its equals on the same driver. Each
   thread has a current one. */
int oclcDeviceCount(void);
int oclcGetDevice(void);
int oclcSetDevice(int number);

typedef struct {
    const char *name;
    size_t memory, free_memory, local_memory, constant_memory, max_block;
    int compute_units, megahertz, has_own_memory, has_managed_memory;
    int capability; /* 90 for NVIDIA's 9.0. Other devices run CUDA as 7.0 does. */
} OclcDeviceProperties;

int oclcDeviceProperties(OclcDeviceProperties *properties, int number);
/* Waits for everything on every stream of the current device. */
int oclcDeviceSynchronize(void);
/* The message of this thread's latest failure, or "". */
const char *oclcLastError(void);

/* Memory. A device pointer allows arithmetic, but only a kernel can dereference it. */

#define MEM_FAILURE ((void *)0)

typedef enum {
    oclcMemcpyDeviceToHost,
    oclcMemcpyHostToDevice,
    oclcMemcpyDeviceToDevice,
    oclcMemcpyHostToHost,
    oclcMemcpyDefault /* The pointers tell. */
} OclcMemcpyDirection;

/* Each gives MEM_FAILURE on failure. */
void *oclcMalloc(size_t size);
void *oclcMallocHost(size_t size);
/* Both the host and kernels can use it, on a device that allows that. oclcFree frees it. */
void *oclcMallocManaged(size_t size);
int oclcFree(void *memory);
int oclcFreeHost(void *memory);
/* Returns with the host memory safe to use. */
int oclcMemcpy(void *dst, const void *src, size_t size, OclcMemcpyDirection direction);
/* Returns at once if the host memory is from oclcMallocHost, and else as oclcMemcpy does. */
int oclcMemcpyAsync(void *dst, const void *src, size_t size, OclcMemcpyDirection direction,
                    oclcStream stream);
/* `height` rows of `width` bytes, which start a pitch apart. */
int oclcMemcpy2D(void *dst, size_t dst_pitch, const void *src, size_t src_pitch, size_t width,
                 size_t height, OclcMemcpyDirection direction);
int oclcMemcpy2DAsync(void *dst, size_t dst_pitch, const void *src, size_t src_pitch, size_t width,
                      size_t height, OclcMemcpyDirection direction, oclcStream stream);
/* Moves managed memory ahead of its use. */
int oclcPrefetch(const void *memory, size_t size, int to_host, oclcStream stream);
int oclcMemset(void *dst, int byte, size_t size);
int oclcMemsetAsync(void *dst, int byte, size_t size, oclcStream stream);

/* Streams and events. Stream 0 is the default: it waits for the others, and they wait for it. */

typedef struct oclc_event *oclcEvent;

int oclcStreamCreate(oclcStream *stream);
int oclcStreamDestroy(oclcStream stream);
int oclcStreamSynchronize(oclcStream stream);
int oclcStreamQuery(oclcStream stream, int *is_done);
int oclcStreamWaitEvent(oclcStream stream, oclcEvent event);
int oclcEventCreate(oclcEvent *event);
int oclcEventDestroy(oclcEvent event);
int oclcEventRecord(oclcEvent event, oclcStream stream);
int oclcEventSynchronize(oclcEvent event);
int oclcEventQuery(oclcEvent event, int *is_done);
/* Waits for both events. */
int oclcEventElapsedTime(float *milliseconds, oclcEvent start, oclcEvent stop);

/* Images and samplers. The enumerators have OpenCL's values. */

typedef enum {
    oclcUnorm8 = 0x10D2, oclcUnorm16 = 0x10D3, oclcInt8 = 0x10D7, oclcInt16, oclcInt32, oclcUint8,
    oclcUint16, oclcUint32, oclcHalf, oclcFloat
} OclcChannelType;

typedef enum {
    oclcAddressNone = 0x1130, oclcAddressClampToEdge, oclcAddressClamp, oclcAddressRepeat,
    oclcAddressMirroredRepeat
} OclcAddressing;

typedef enum { oclcFilterNearest = 0x1140, oclcFilterLinear } OclcFilter;

/* A depth of 0 makes a 2-D image, and a height of 0 too a 1-D one. `channels` is 1, 2 or 4. */
int oclcImageCreate(oclcImage *image, size_t width, size_t height, size_t depth, int channels,
                    OclcChannelType type);
int oclcImageDestroy(oclcImage image);
/* Each copies the whole image, whose rows lie one after another in `pixels`. */
int oclcImageWrite(oclcImage image, const void *pixels);
int oclcImageRead(void *pixels, oclcImage image);
int oclcSamplerCreate(oclcSampler *sampler, int normalized, OclcAddressing addressing,
                      OclcFilter filter);
int oclcSamplerDestroy(oclcSampler sampler);

/* OpenCL's own handles, for a program that calls it directly. */

typedef struct _cl_device_id *cl_device_id;
typedef struct _cl_context *cl_context;
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_mem *cl_mem;

cl_device_id oclcDevice(void);
cl_context oclcContext(void);
cl_command_queue oclcQueue(void);
/* The buffer that a device pointer points into. `offset`, if not null, gets how many bytes in. */
cl_mem oclcBuffer(const void *memory, size_t *offset);
const char *opencl_errstr(int status);
/* Exits with status 1, unless OCLC_SILENT_FAIL is defined. */
void oclcCrash(void);

#define CL_CHECK(status) \
    if (oclc_check_status(__FILE__, __LINE__, status)) return 1;

/* The rest serves the macros, and CUDA's API. */

/* CUDA's numbers for the kinds of failure. */
enum {
    OCLC_INVALID_VALUE = 1, OCLC_OUT_OF_MEMORY = 2, OCLC_INVALID_CONFIGURATION = 9,
    OCLC_INVALID_PITCH = 12, OCLC_INVALID_SYMBOL = 13, OCLC_INVALID_DIRECTION = 21,
    OCLC_NO_DEVICE = 100, OCLC_INVALID_DEVICE = 101, OCLC_INVALID_HANDLE = 400,
    OCLC_DEVICE_FAULT = 700, OCLC_OUT_OF_RESOURCES = 701, OCLC_ASSERTION = 710,
    OCLC_NOT_SUPPORTED = 801, OCLC_DRIVER_FAILURE = 999
};

/* The next call fails as CUDA's function of this name does, and sets the thread's error. */
void oclc_called_as(const char *function);
int *oclc_cuda_error(void);
void oclc_use_real_addresses(void);
void oclc_add_symbol(const void *host, oclc_storage *storage, size_t offset, size_t size,
                     int is_managed);
/* In CUDA's numbers, for any pointer. */
int oclc_describe_pointer(const void *pointer, int *type, int *device);
int oclc_find_symbol(const void *host, void **address, size_t *size);
int oclc_check_status(const char *file, int line, int status);
void oclc_called_from(const char *file, int line);
void oclc_return_failures(void);

#ifdef __cplusplus
}
#endif

#ifdef OCLC_SILENT_FAIL
__attribute__((constructor(101))) static void oclc_silent_fail(void) { oclc_return_failures(); }
#endif

#if !defined(OCLC_LIBRARY) && !defined(OCLC_CUDA)
/* So that a failure names the line of the call. */
#ifdef __cplusplus
/* A name comes first, which `::` can stand before. */
extern "C++" template <class F> F *oclc_from(const char *file, int line, F *function)
{
    return oclc_called_from(file, line), function;
}
#define OCLC_HERE(function) oclc_from(__FILE__, __LINE__, function)
#else
#define OCLC_HERE(function) (oclc_called_from(__FILE__, __LINE__), function)
#endif
#define oclcInit() OCLC_HERE(oclcInit)()
#define oclcDeviceSynchronize() OCLC_HERE(oclcDeviceSynchronize)()
#define oclcMalloc(...) OCLC_HERE(oclcMalloc)(__VA_ARGS__)
#define oclcMallocHost(...) OCLC_HERE(oclcMallocHost)(__VA_ARGS__)
#define oclcMallocManaged(...) OCLC_HERE(oclcMallocManaged)(__VA_ARGS__)
#define oclcFree(...) OCLC_HERE(oclcFree)(__VA_ARGS__)
#define oclcFreeHost(...) OCLC_HERE(oclcFreeHost)(__VA_ARGS__)
#define oclcMemcpy(...) OCLC_HERE(oclcMemcpy)(__VA_ARGS__)
#define oclcMemcpyAsync(...) OCLC_HERE(oclcMemcpyAsync)(__VA_ARGS__)
#define oclcMemcpy2D(...) OCLC_HERE(oclcMemcpy2D)(__VA_ARGS__)
#define oclcMemset(...) OCLC_HERE(oclcMemset)(__VA_ARGS__)
#define oclcMemsetAsync(...) OCLC_HERE(oclcMemsetAsync)(__VA_ARGS__)
#define oclcImageCreate(...) OCLC_HERE(oclcImageCreate)(__VA_ARGS__)
#endif

#endif
