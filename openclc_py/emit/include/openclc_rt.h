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
/* Waits for everything on every stream. */
int oclcDeviceSynchronize(void);
/* The message of this thread's latest failure, or "". */
const char *oclcLastError(void);

/* Memory. A device pointer allows arithmetic, but only a kernel can dereference it. */

#define MEM_FAILURE ((void *)0)

typedef enum {
    oclcMemcpyDeviceToHost,
    oclcMemcpyHostToDevice,
    oclcMemcpyDeviceToDevice
} OclcMemcpyDirection;

/* Each gives MEM_FAILURE on failure. */
void *oclcMalloc(size_t size);
void *oclcMallocHost(size_t size);
int oclcFree(void *memory);
int oclcFreeHost(void *memory);
/* Returns with the host memory safe to use. */
int oclcMemcpy(void *dst, const void *src, size_t size, OclcMemcpyDirection direction);
/* Returns at once if the host memory is from oclcMallocHost, and else as oclcMemcpy does. */
int oclcMemcpyAsync(void *dst, const void *src, size_t size, OclcMemcpyDirection direction,
                    oclcStream stream);
int oclcMemset(void *dst, int byte, size_t size);
int oclcMemsetAsync(void *dst, int byte, size_t size, oclcStream stream);

/* Streams and events. Stream 0 is the default: it waits for the others, and they wait for it. */

typedef struct oclc_event *oclcEvent;

int oclcStreamCreate(oclcStream *stream);
int oclcStreamDestroy(oclcStream stream);
int oclcStreamSynchronize(oclcStream stream);
int oclcStreamWaitEvent(oclcStream stream, oclcEvent event);
int oclcEventCreate(oclcEvent *event);
int oclcEventDestroy(oclcEvent event);
int oclcEventRecord(oclcEvent event, oclcStream stream);
int oclcEventSynchronize(oclcEvent event);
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

/* The rest serves the macros. */

int oclc_check_status(const char *file, int line, int status);
void oclc_called_from(const char *file, int line);
void oclc_return_failures(void);

#ifdef __cplusplus
}
#endif

#ifdef OCLC_SILENT_FAIL
__attribute__((constructor(101))) static void oclc_silent_fail(void) { oclc_return_failures(); }
#endif

#ifndef OCLC_LIBRARY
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
#define oclcFree(...) OCLC_HERE(oclcFree)(__VA_ARGS__)
#define oclcFreeHost(...) OCLC_HERE(oclcFreeHost)(__VA_ARGS__)
#define oclcMemcpy(...) OCLC_HERE(oclcMemcpy)(__VA_ARGS__)
#define oclcMemcpyAsync(...) OCLC_HERE(oclcMemcpyAsync)(__VA_ARGS__)
#define oclcMemset(...) OCLC_HERE(oclcMemset)(__VA_ARGS__)
#define oclcMemsetAsync(...) OCLC_HERE(oclcMemsetAsync)(__VA_ARGS__)
#define oclcImageCreate(...) OCLC_HERE(oclcImageCreate)(__VA_ARGS__)
#endif

#endif
