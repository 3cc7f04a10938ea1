/* The part of OpenCL's ABI that this library calls, so that building it needs no headers. */
#ifndef OCLC_OPENCL_H
#define OCLC_OPENCL_H

#include "openclc_rt.h"

typedef struct _cl_platform_id *cl_platform_id;
typedef struct _cl_program *cl_program;
typedef struct _cl_kernel *cl_kernel;
typedef struct _cl_event *cl_event;
typedef struct _cl_sampler *cl_sampler;

typedef struct {
    uint32_t order, channel_type;
} cl_image_format;

typedef struct {
    uint32_t type;
    size_t width, height, depth, array_size, row_pitch, slice_pitch;
    uint32_t mip_levels, samples;
    cl_mem buffer;
} cl_image_desc;

enum {
    CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    CL_OUT_OF_HOST_MEMORY = -6,

    CL_PLATFORM_VERSION = 0x0901,
    CL_PLATFORM_NAME = 0x0902,

    CL_DEVICE_TYPE_CPU = 2,
    CL_DEVICE_TYPE_GPU = 4,
    CL_DEVICE_TYPE = 0x1000,
    CL_DEVICE_MAX_COMPUTE_UNITS = 0x1002,
    CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
    CL_DEVICE_MAX_WORK_ITEM_SIZES = 0x1005,
    CL_DEVICE_MAX_CLOCK_FREQUENCY = 0x100C,
    CL_DEVICE_MAX_MEM_ALLOC_SIZE = 0x1010,
    CL_DEVICE_GLOBAL_MEM_SIZE = 0x101F,
    CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE = 0x1020,
    CL_DEVICE_LOCAL_MEM_SIZE = 0x1023,
    CL_DEVICE_NAME = 0x102B,
    CL_DRIVER_VERSION = 0x102D,
    CL_DEVICE_DOUBLE_FP_CONFIG = 0x1032,
    CL_DEVICE_HOST_UNIFIED_MEMORY = 0x1035,
    CL_DEVICE_SVM_CAPABILITIES = 0x1053,
    CL_DEVICE_SVM_FINE_GRAIN_BUFFER = 2,
    CL_DEVICE_IL_VERSION = 0x105B,
    CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV = 0x4000,
    CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV = 0x4001,

    CL_QUEUE_PROFILING_ENABLE = 2,
    CL_MEM_READ_WRITE = 1,
    CL_MEM_USE_HOST_PTR = 8,
    CL_MEM_ALLOC_HOST_PTR = 16,
    CL_MEM_SVM_FINE_GRAIN_BUFFER = 1024,
    CL_MAP_READ_WRITE = 3,
    CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED = 2,
    CL_R = 0x10B0,
    CL_RG = 0x10B2,
    CL_RGBA = 0x10B5,
    CL_MEM_OBJECT_IMAGE2D = 0x10F1,
    CL_MEM_OBJECT_IMAGE3D = 0x10F2,
    CL_MEM_OBJECT_IMAGE1D = 0x10F4,
    CL_MEM_TYPE = 0x1100,
    CL_IMAGE_WIDTH = 0x1114,

    CL_PROGRAM_BINARY_SIZES = 0x1165,
    CL_PROGRAM_BINARIES = 0x1166,
    CL_PROGRAM_BUILD_LOG = 0x1183,
    CL_KERNEL_WORK_GROUP_SIZE = 0x11B0,
    CL_KERNEL_LOCAL_MEM_SIZE = 0x11B2,
    CL_KERNEL_EXEC_INFO_SVM_PTRS = 0x11B6,
    CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3,
    CL_PROFILING_COMMAND_START = 0x1282,
    CL_PROFILING_COMMAND_END = 0x1283
};

#define OCLC_QUERY uint32_t, size_t, void *, size_t *
#define OCLC_RECTANGLE \
    const size_t *, const size_t *, const size_t *, size_t, size_t, size_t, size_t
#define OCLC_ORDER uint32_t, const cl_event *, cl_event *

/* Each function's result, its name less "cl", and its parameters. */
#define OCLC_OPENCL_FUNCTIONS(X)                                                                   \
    X(int, GetPlatformIDs, uint32_t, cl_platform_id *, uint32_t *)                                 \
    X(int, GetPlatformInfo, cl_platform_id, OCLC_QUERY)                                            \
    X(int, GetDeviceIDs, cl_platform_id, uint64_t, uint32_t, cl_device_id *, uint32_t *)           \
    X(int, GetDeviceInfo, cl_device_id, OCLC_QUERY)                                                \
    X(cl_context, CreateContext, void *, uint32_t, const cl_device_id *, void *, void *, int *)    \
    X(int, ReleaseContext, cl_context)                                                             \
    X(cl_command_queue, CreateCommandQueue, cl_context, cl_device_id, uint64_t, int *)             \
    X(int, ReleaseCommandQueue, cl_command_queue)                                                  \
    X(int, Flush, cl_command_queue)                                                                \
    X(int, Finish, cl_command_queue)                                                               \
    X(cl_mem, CreateBuffer, cl_context, uint64_t, size_t, void *, int *)                           \
    X(cl_mem, CreateImage, cl_context, uint64_t, const cl_image_format *, const cl_image_desc *,   \
      void *, int *)                                                                               \
    X(int, GetMemObjectInfo, cl_mem, OCLC_QUERY)                                                   \
    X(int, GetImageInfo, cl_mem, OCLC_QUERY)                                                       \
    X(int, ReleaseMemObject, cl_mem)                                                               \
    X(cl_sampler, CreateSampler, cl_context, uint32_t, uint32_t, uint32_t, int *)                  \
    X(int, ReleaseSampler, cl_sampler)                                                             \
    X(cl_program, CreateProgramWithSource, cl_context, uint32_t, const char **, void *, int *)     \
    X(cl_program, CreateProgramWithIL, cl_context, const void *, size_t, int *)                    \
    X(int, BuildProgram, cl_program, uint32_t, const cl_device_id *, const char *, void *, void *) \
    X(int, GetProgramBuildInfo, cl_program, cl_device_id, OCLC_QUERY)                              \
    X(int, GetProgramInfo, cl_program, OCLC_QUERY)                                                 \
    X(int, ReleaseProgram, cl_program)                                                             \
    X(cl_kernel, CreateKernel, cl_program, const char *, int *)                                    \
    X(int, GetKernelWorkGroupInfo, cl_kernel, cl_device_id, OCLC_QUERY)                            \
    X(int, SetKernelArg, cl_kernel, uint32_t, size_t, const void *)                                \
    X(int, ReleaseKernel, cl_kernel)                                                               \
    X(int, WaitForEvents, uint32_t, const cl_event *)                                              \
    X(int, GetEventProfilingInfo, cl_event, OCLC_QUERY)                                            \
    X(int, GetEventInfo, cl_event, OCLC_QUERY)                                                     \
    X(void *, SVMAlloc, cl_context, uint64_t, size_t, uint32_t)                                    \
    X(void, SVMFree, cl_context, void *)                                                           \
    X(int, SetKernelExecInfo, cl_kernel, uint32_t, size_t, const void *)                           \
    X(cl_program, CreateProgramWithBinary, cl_context, uint32_t, const cl_device_id *,             \
      const size_t *, const char *const *, int *, int *)                                           \
    X(int, EnqueueReadBufferRect, cl_command_queue, cl_mem, uint32_t, OCLC_RECTANGLE, void *,      \
      OCLC_ORDER)                                                                                  \
    X(int, EnqueueWriteBufferRect, cl_command_queue, cl_mem, uint32_t, OCLC_RECTANGLE,             \
      const void *, OCLC_ORDER)                                                                    \
    X(int, EnqueueCopyBufferRect, cl_command_queue, cl_mem, cl_mem, OCLC_RECTANGLE, OCLC_ORDER)    \
    X(int, ReleaseEvent, cl_event)                                                                 \
    X(int, EnqueueNDRangeKernel, cl_command_queue, cl_kernel, uint32_t, const size_t *,            \
      const size_t *, const size_t *, OCLC_ORDER)                                                  \
    X(int, EnqueueReadBuffer, cl_command_queue, cl_mem, uint32_t, size_t, size_t, void *,          \
      OCLC_ORDER)                                                                                  \
    X(int, EnqueueWriteBuffer, cl_command_queue, cl_mem, uint32_t, size_t, size_t, const void *,   \
      OCLC_ORDER)                                                                                  \
    X(int, EnqueueCopyBuffer, cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t,            \
      OCLC_ORDER)                                                                                  \
    X(int, EnqueueFillBuffer, cl_command_queue, cl_mem, const void *, size_t, size_t, size_t,      \
      OCLC_ORDER)                                                                                  \
    X(int, EnqueueReadImage, cl_command_queue, cl_mem, uint32_t, const size_t *, const size_t *,   \
      size_t, size_t, void *, OCLC_ORDER)                                                          \
    X(int, EnqueueWriteImage, cl_command_queue, cl_mem, uint32_t, const size_t *, const size_t *,  \
      size_t, size_t, const void *, OCLC_ORDER)                                                    \
    X(void *, EnqueueMapBuffer, cl_command_queue, cl_mem, uint32_t, uint64_t, size_t, size_t,      \
      OCLC_ORDER, int *)                                                                           \
    X(int, EnqueueUnmapMemObject, cl_command_queue, cl_mem, void *, OCLC_ORDER)                    \
    X(int, EnqueueMigrateMemObjects, cl_command_queue, uint32_t, const cl_mem *, uint64_t,         \
      OCLC_ORDER)                                                                                  \
    X(int, EnqueueMarkerWithWaitList, cl_command_queue, OCLC_ORDER)                                \
    X(int, EnqueueBarrierWithWaitList, cl_command_queue, OCLC_ORDER)

#define OCLC_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
typedef struct {
    OCLC_OPENCL_FUNCTIONS(OCLC_MEMBER)
} oclc_opencl;

#endif
