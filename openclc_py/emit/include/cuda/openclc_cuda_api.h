/* CUDA's runtime API, for C and C++. */
#pragma GCC system_header

#ifdef __cplusplus
#define OCLC_OR(value) = value
#else
#define OCLC_OR(value)
#endif
#define OCLC_API static __inline__ cudaError_t
/* Gives the failure that the library has noted. */
#define OCLC_CALL(call) (oclc_called_as(__func__), (call) ? (cudaError_t)*oclc_cuda_error() : cudaSuccess)
#define OCLC_FAIL(error) ((cudaError_t)(*oclc_cuda_error() = error))

#define OCLC_ERRORS(X)                                                                             \
    X(cudaSuccess, 0, "no error")                                                                  \
    X(cudaErrorInvalidValue, 1, "invalid argument")                                                \
    X(cudaErrorMemoryAllocation, 2, "out of memory")                                               \
    X(cudaErrorInitializationError, 3, "initialization error")                                     \
    X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")                          \
    X(cudaErrorInvalidPitchValue, 12, "invalid pitch argument")                                    \
    X(cudaErrorInvalidSymbol, 13, "invalid device symbol")                                         \
    X(cudaErrorInvalidDevicePointer, 17, "invalid device pointer")                                 \
    X(cudaErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")                    \
    X(cudaErrorInsufficientDriver, 35, "the driver is too old")                                    \
    X(cudaErrorMissingConfiguration, 52, "__global__ function call is not configured")             \
    X(cudaErrorInvalidDeviceFunction, 98, "invalid device function")                               \
    X(cudaErrorNoDevice, 100, "no CUDA-capable device is detected")                                \
    X(cudaErrorInvalidDevice, 101, "invalid device ordinal")                                       \
    X(cudaErrorPeerAccessUnsupported, 217, "peer access is not supported between these two devices") \
    X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle")                              \
    X(cudaErrorNotReady, 600, "device not ready")                                                  \
    X(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered")                    \
    X(cudaErrorLaunchOutOfResources, 701, "too many resources requested for launch")               \
    X(cudaErrorLaunchTimeout, 702, "the launch timed out and was terminated")                      \
    X(cudaErrorPeerAccessAlreadyEnabled, 704, "peer access is already enabled")                    \
    X(cudaErrorPeerAccessNotEnabled, 705, "peer access has not been enabled")                      \
    X(cudaErrorAssert, 710, "device-side assert triggered")                                        \
    X(cudaErrorMisalignedAddress, 716, "misaligned address")                                       \
    X(cudaErrorLaunchFailure, 719, "unspecified launch failure")                                   \
    X(cudaErrorNotSupported, 801, "operation not supported")                                       \
    X(cudaErrorUnknown, 999, "unknown error")

#define OCLC_ENUMERATOR(name, number, text) name = number,
typedef enum cudaError { OCLC_ERRORS(OCLC_ENUMERATOR) } cudaError_t;

#define OCLC_NAME(name, number, text) error == name ? #name:
#define OCLC_TEXT(name, number, text) error == name ? text:
static __inline__ const char *cudaGetErrorName(cudaError_t error)
{
    return OCLC_ERRORS(OCLC_NAME) "unrecognized error code";
}
static __inline__ const char *cudaGetErrorString(cudaError_t error)
{
    return OCLC_ERRORS(OCLC_TEXT) "unrecognized error code";
}

OCLC_API cudaPeekAtLastError(void) { return (cudaError_t)*oclc_cuda_error(); }
OCLC_API cudaGetLastError(void)
{
    cudaError_t error = cudaPeekAtLastError();
    *oclc_cuda_error() = cudaSuccess;
    return error;
}

/* Devices */

typedef struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem, sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
    size_t totalConstMem, memPitch, textureAlignment;
    int regsPerBlock, regsPerMultiprocessor, warpSize, maxThreadsPerBlock, maxThreadsDim[3];
    int maxGridSize[3], maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
    int major, minor, multiProcessorCount, clockRate, integrated, canMapHostMemory, managedMemory;
    int concurrentManagedAccess, unifiedAddressing, deviceOverlap, asyncEngineCount;
    int concurrentKernels;
    /* These are 0. */
    int memoryClockRate, memoryBusWidth, l2CacheSize, ECCEnabled, computeMode, tccDriver;
    int kernelExecTimeoutEnabled, cooperativeLaunch, pciBusID, pciDeviceID, pciDomainID;
    int computePreemptionSupported, cooperativeMultiDeviceLaunch, streamPrioritiesSupported;
    int globalL1CacheSupported, localL1CacheSupported, isMultiGpuBoard, multiGpuBoardGroupID;
    int pageableMemoryAccess, memoryPoolsSupported, persistingL2CacheMaxSize, hostNativeAtomicSupported;
    int maxTexture1D, maxTexture1DLinear, maxTexture2D[2], maxTexture3D[3];
    int maxTexture1DLayered[2], maxTexture2DLayered[3], maxSurface1D, maxSurface2D[2], maxSurface3D[3];
    size_t surfaceAlignment, texturePitchAlignment, reservedSharedMemPerBlock;
} cudaDeviceProp;

#define OCLC_ATTRIBUTES(X)                                                                         \
    X(MaxThreadsPerBlock, maxThreadsPerBlock) X(MaxBlockDimX, maxThreadsDim[0])                    \
    X(MaxBlockDimY, maxThreadsDim[1]) X(MaxBlockDimZ, maxThreadsDim[2])                            \
    X(MaxGridDimX, maxGridSize[0]) X(MaxGridDimY, maxGridSize[1]) X(MaxGridDimZ, maxGridSize[2])   \
    X(MaxSharedMemoryPerBlock, sharedMemPerBlock) X(TotalConstantMemory, totalConstMem)            \
    X(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin) X(WarpSize, warpSize)                  \
    X(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor) X(ClockRate, clockRate)        \
    X(MaxRegistersPerBlock, regsPerBlock) X(MultiProcessorCount, multiProcessorCount)              \
    X(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor) X(Integrated, integrated)          \
    X(ComputeCapabilityMajor, major) X(ComputeCapabilityMinor, minor) X(ComputeMode, computeMode)  \
    X(ManagedMemory, managedMemory) X(ConcurrentManagedAccess, concurrentManagedAccess)            \
    X(CanMapHostMemory, canMapHostMemory) X(MemoryClockRate, memoryClockRate)                      \
    X(GlobalMemoryBusWidth, memoryBusWidth) X(L2CacheSize, l2CacheSize)                            \
    X(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor) X(MaxPitch, memPitch)                \
    X(MaxRegistersPerMultiprocessor, regsPerMultiprocessor) X(GpuOverlap, deviceOverlap)           \
    X(ConcurrentKernels, concurrentKernels) X(AsyncEngineCount, asyncEngineCount)                  \
    X(UnifiedAddressing, unifiedAddressing) X(CooperativeLaunch, cooperativeLaunch)                \
    X(KernelExecTimeout, kernelExecTimeoutEnabled) X(EccEnabled, ECCEnabled)                       \
    X(PageableMemoryAccess, pageableMemoryAccess) X(MemoryPoolsSupported, memoryPoolsSupported) \
    X(HostNativeAtomicSupported, hostNativeAtomicSupported)
#define OCLC_ATTRIBUTE(name, member) cudaDevAttr##name,
typedef enum cudaDeviceAttr { OCLC_ATTRIBUTES(OCLC_ATTRIBUTE) } cudaDeviceAttr;

enum { cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited };
enum { cudaDeviceScheduleAuto, cudaDeviceScheduleSpin, cudaDeviceScheduleYield };
enum { cudaDeviceScheduleBlockingSync = 4, cudaDeviceBlockingSync = 4, cudaDeviceMapHost = 8 };
enum { cudaCpuDeviceId = -1 };

OCLC_API cudaGetDeviceCount(int *count) { return OCLC_CALL(!(*count = oclcDeviceCount())); }
OCLC_API cudaSetDevice(int device) { return OCLC_CALL(oclcSetDevice(device)); }
OCLC_API cudaGetDevice(int *device) { return OCLC_CALL(oclcInit() || (*device = oclcGetDevice()) < 0); }
OCLC_API cudaChooseDevice(int *device, const cudaDeviceProp *wish) { return *device = 0, OCLC_CALL(oclcInit()); }
OCLC_API cudaDeviceSynchronize(void) { return OCLC_CALL(oclcDeviceSynchronize()); }
OCLC_API cudaThreadSynchronize(void) { return OCLC_CALL(oclcDeviceSynchronize()); }
OCLC_API cudaDeviceReset(void) { return OCLC_CALL(oclcDeviceSynchronize()); }
OCLC_API cudaThreadExit(void) { return OCLC_CALL(oclcDeviceSynchronize()); }
OCLC_API cudaRuntimeGetVersion(int *version) { return *version = CUDART_VERSION, cudaSuccess; }
OCLC_API cudaDriverGetVersion(int *version) { return *version = CUDART_VERSION, cudaSuccess; }
OCLC_API cudaDeviceCanAccessPeer(int *can, int device, int peer) { return *can = 0, cudaSuccess; }
OCLC_API cudaDeviceEnablePeerAccess(int peer, unsigned flags) { return OCLC_FAIL(cudaErrorPeerAccessUnsupported); }
OCLC_API cudaDeviceDisablePeerAccess(int peer) { return OCLC_FAIL(cudaErrorPeerAccessNotEnabled); }
typedef enum cudaDeviceP2PAttr {
    cudaDevP2PAttrPerformanceRank = 1, cudaDevP2PAttrAccessSupported, cudaDevP2PAttrNativeAtomicSupported
} cudaDeviceP2PAttr;
OCLC_API cudaDeviceGetP2PAttribute(int *value, cudaDeviceP2PAttr which, int from, int to) { return *value = 0, cudaSuccess; }
OCLC_API cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    if (least) *least = 0;
    if (greatest) *greatest = 0;
    return cudaSuccess;
}

OCLC_API cudaGetDeviceProperties(cudaDeviceProp *p, int device)
{
    OclcDeviceProperties own;
    if (!p) return OCLC_FAIL(cudaErrorInvalidValue);
    if (OCLC_CALL(oclcDeviceProperties(&own, device))) return cudaPeekAtLastError();
    memset(p, 0, sizeof *p);
    strncat(p->name, own.name, sizeof p->name - 1);
    p->totalGlobalMem = own.memory;
    p->sharedMemPerBlockOptin = p->sharedMemPerMultiprocessor = own.local_memory;
    p->sharedMemPerBlock = own.local_memory < 49152 ? own.local_memory : 49152;
    p->totalConstMem = own.constant_memory < 65536 ? own.constant_memory : 65536;
    p->memPitch = p->maxGridSize[0] = INT_MAX;
    p->maxGridSize[1] = p->maxGridSize[2] = 65535;
    p->maxThreadsPerBlock = own.max_block < 1024 ? (int)own.max_block : 1024;
    p->maxThreadsDim[0] = p->maxThreadsDim[1] = p->maxThreadsPerBlock;
    p->maxThreadsDim[2] = 64;
    p->textureAlignment = 512;
    p->regsPerBlock = p->regsPerMultiprocessor = 65536;
    p->warpSize = p->maxBlocksPerMultiProcessor = 32;
    p->maxThreadsPerMultiProcessor = 2048;
    p->major = own.capability / 10;
    p->minor = own.capability % 10;
    p->multiProcessorCount = own.compute_units;
    p->clockRate = own.megahertz * 1000;
    p->integrated = !own.has_own_memory;
    p->canMapHostMemory = p->managedMemory = p->concurrentManagedAccess = own.has_managed_memory;
    p->unifiedAddressing = p->deviceOverlap = p->asyncEngineCount = p->concurrentKernels = 1;
    return cudaSuccess;
}

#define OCLC_VALUE_OF(name, member) which == cudaDevAttr##name ? (int)p.member:
OCLC_API cudaDeviceGetAttribute(int *value, cudaDeviceAttr which, int device)
{
    cudaDeviceProp p;
    cudaError_t error = cudaGetDeviceProperties(&p, device);
    if (!error) *value = OCLC_ATTRIBUTES(OCLC_VALUE_OF) 0;
    return error;
}

/* Streams and events */

typedef oclcStream cudaStream_t;
typedef oclcEvent cudaEvent_t;
typedef void (*cudaHostFn_t)(void *data);
typedef void (*cudaStreamCallback_t)(cudaStream_t stream, cudaError_t status, void *data);
enum { cudaStreamDefault, cudaStreamNonBlocking };
enum { cudaEventDefault, cudaEventBlockingSync, cudaEventDisableTiming };
#define cudaStreamLegacy ((cudaStream_t)0)
#define cudaStreamPerThread ((cudaStream_t)0)

OCLC_API cudaStreamCreate(cudaStream_t *stream) { return OCLC_CALL(oclcStreamCreate(stream)); }
OCLC_API cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) { return cudaStreamCreate(stream); }
OCLC_API cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) { return cudaStreamCreate(stream); }
OCLC_API cudaStreamDestroy(cudaStream_t stream) { return OCLC_CALL(oclcStreamDestroy(stream)); }
OCLC_API cudaStreamSynchronize(cudaStream_t stream) { return OCLC_CALL(oclcStreamSynchronize(stream)); }
OCLC_API cudaEventCreate(cudaEvent_t *event) { return OCLC_CALL(oclcEventCreate(event)); }
OCLC_API cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) { return cudaEventCreate(event); }
OCLC_API cudaEventDestroy(cudaEvent_t event) { return OCLC_CALL(oclcEventDestroy(event)); }
OCLC_API cudaEventSynchronize(cudaEvent_t event) { return OCLC_CALL(oclcEventSynchronize(event)); }

OCLC_API cudaEventRecord(cudaEvent_t event, cudaStream_t stream OCLC_OR(0))
{
    return OCLC_CALL(oclcEventRecord(event, stream));
}

OCLC_API cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags OCLC_OR(0))
{
    return OCLC_CALL(oclcStreamWaitEvent(stream, event));
}

OCLC_API cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t stop)
{
    return OCLC_CALL(oclcEventElapsedTime(milliseconds, start, stop));
}

OCLC_API cudaStreamQuery(cudaStream_t stream)
{
    int is_done = 1;
    cudaError_t error = OCLC_CALL(oclcStreamQuery(stream, &is_done));
    return error || is_done ? error : cudaErrorNotReady;
}

OCLC_API cudaEventQuery(cudaEvent_t event)
{
    int is_done = 1;
    cudaError_t error = OCLC_CALL(oclcEventQuery(event, &is_done));
    return error || is_done ? error : cudaErrorNotReady;
}

/* These two wait for the stream, and then call the function themselves. */
OCLC_API cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data)
{
    cudaError_t error = cudaStreamSynchronize(stream);
    if (!error) function(data);
    return error;
}

OCLC_API cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void *data, unsigned flags)
{
    function(stream, cudaStreamSynchronize(stream), data);
    return cudaSuccess;
}

/* Memory */

typedef enum cudaMemcpyKind {
    cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault
} cudaMemcpyKind;
enum { cudaHostAllocDefault, cudaHostAllocPortable, cudaHostAllocMapped, cudaHostAllocWriteCombined = 4 };
enum { cudaHostRegisterDefault, cudaHostRegisterPortable, cudaHostRegisterMapped, cudaHostRegisterReadOnly = 8 };
enum { cudaMemAttachGlobal = 1, cudaMemAttachHost, cudaMemAttachSingle = 4 };

static __inline__ OclcMemcpyDirection oclc_direction(cudaMemcpyKind kind)
{
    return kind == cudaMemcpyHostToHost     ? oclcMemcpyHostToHost
           : kind == cudaMemcpyDeviceToHost ? oclcMemcpyDeviceToHost
           : kind == cudaMemcpyDeviceToDevice ? oclcMemcpyDeviceToDevice
                                              : (OclcMemcpyDirection)kind;
}

#define OCLC_ALLOCATE(function)                                                                    \
    return !memory ? OCLC_FAIL(cudaErrorInvalidValue)                                              \
           : !size ? (*memory = 0, OCLC_CALL(oclcInit()))                                          \
                   : OCLC_CALL(!(*memory = function(size)))
OCLC_API cudaMalloc(void **memory, size_t size) { OCLC_ALLOCATE(oclcMalloc); }
OCLC_API cudaMallocHost(void **memory, size_t size) { OCLC_ALLOCATE(oclcMallocHost); }
OCLC_API cudaHostAlloc(void **memory, size_t size, unsigned flags) { OCLC_ALLOCATE(oclcMallocHost); }
OCLC_API cudaMallocManaged(void **memory, size_t size, unsigned flags OCLC_OR(1)) { OCLC_ALLOCATE(oclcMallocManaged); }
OCLC_API cudaMallocAsync(void **memory, size_t size, cudaStream_t stream) { OCLC_ALLOCATE(oclcMalloc); }
OCLC_API cudaFree(void *memory) { return OCLC_CALL(oclcFree(memory)); }
OCLC_API cudaFreeAsync(void *memory, cudaStream_t stream) { return OCLC_CALL(oclcFree(memory)); }
OCLC_API cudaFreeHost(void *memory) { return OCLC_CALL(oclcFreeHost(memory)); }
OCLC_API cudaHostGetDevicePointer(void **memory, void *host, unsigned flags) { return *memory = host, cudaSuccess; }

typedef enum cudaMemoryType {
    cudaMemoryTypeUnregistered, cudaMemoryTypeHost, cudaMemoryTypeDevice, cudaMemoryTypeManaged
} cudaMemoryType;
typedef struct cudaPointerAttributes {
    cudaMemoryType type;
    int device;
    void *devicePointer, *hostPointer;
} cudaPointerAttributes;

OCLC_API cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *memory)
{
    int type;
    cudaError_t error = OCLC_CALL(oclc_describe_pointer(memory, &type, &attributes->device));
    attributes->type = (cudaMemoryType)type;
    attributes->devicePointer = type == cudaMemoryTypeUnregistered ? 0 : (void *)memory;
    attributes->hostPointer = type == cudaMemoryTypeDevice ? 0 : (void *)memory;
    return error;
}

OCLC_API cudaMallocPitch(void **memory, size_t *pitch, size_t width, size_t height)
{
    *pitch = (width + 511) / 512 * 512;
    return cudaMalloc(memory, *pitch * height);
}

OCLC_API cudaMemGetInfo(size_t *free_bytes, size_t *total)
{
    OclcDeviceProperties own;
    if (OCLC_CALL(oclcDeviceProperties(&own, oclcGetDevice()))) return cudaPeekAtLastError();
    *free_bytes = own.free_memory;
    *total = own.memory;
    return cudaSuccess;
}

OCLC_API cudaMemcpy(void *dst, const void *src, size_t size, cudaMemcpyKind kind)
{
    return OCLC_CALL(oclcMemcpy(dst, src, size, oclc_direction(kind)));
}

OCLC_API cudaMemcpyAsync(void *dst, const void *src, size_t size, cudaMemcpyKind kind,
                         cudaStream_t stream OCLC_OR(0))
{
    return OCLC_CALL(oclcMemcpyAsync(dst, src, size, oclc_direction(kind), stream));
}

OCLC_API cudaMemcpyPeer(void *dst, int dst_device, const void *src, int src_device, size_t size)
{
    return OCLC_CALL(oclcMemcpy(dst, src, size, oclcMemcpyDeviceToDevice));
}

OCLC_API cudaMemcpyPeerAsync(void *dst, int dst_device, const void *src, int src_device, size_t size,
                             cudaStream_t stream OCLC_OR(0))
{
    return cudaMemcpyAsync(dst, src, size, cudaMemcpyDeviceToDevice, stream);
}

OCLC_API cudaMemcpy2D(void *dst, size_t dst_pitch, const void *src, size_t src_pitch, size_t width,
                      size_t height, cudaMemcpyKind kind)
{
    return OCLC_CALL(oclcMemcpy2D(dst, dst_pitch, src, src_pitch, width, height, oclc_direction(kind)));
}

OCLC_API cudaMemcpy2DAsync(void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                           size_t width, size_t height, cudaMemcpyKind kind,
                           cudaStream_t stream OCLC_OR(0))
{
    return OCLC_CALL(
        oclcMemcpy2DAsync(dst, dst_pitch, src, src_pitch, width, height, oclc_direction(kind), stream));
}

OCLC_API cudaMemset(void *dst, int byte, size_t size) { return OCLC_CALL(oclcMemset(dst, byte, size)); }

OCLC_API cudaMemsetAsync(void *dst, int byte, size_t size, cudaStream_t stream OCLC_OR(0))
{
    return OCLC_CALL(oclcMemsetAsync(dst, byte, size, stream));
}

OCLC_API cudaMemset2DAsync(void *dst, size_t pitch, int byte, size_t width, size_t height,
                           cudaStream_t stream OCLC_OR(0))
{
    cudaError_t error = cudaSuccess;
    size_t row;
    if (pitch == width) return cudaMemsetAsync(dst, byte, width * height, stream);
    for (row = 0; row < height && !error; row++)
        error = cudaMemsetAsync((char *)dst + row * pitch, byte, width, stream);
    return error;
}

OCLC_API cudaMemset2D(void *dst, size_t pitch, int byte, size_t width, size_t height)
{
    cudaError_t error = cudaMemset2DAsync(dst, pitch, byte, width, height, 0);
    return error ? error : cudaStreamSynchronize(0);
}

OCLC_API cudaMemPrefetchAsync(const void *memory, size_t size, int device, cudaStream_t stream OCLC_OR(0))
{
    return OCLC_CALL(oclcPrefetch(memory, size, device == cudaCpuDeviceId, stream));
}

/* Memory in three dimensions. Widths and positions along x are in bytes. */

typedef struct cudaExtent { size_t width, height, depth; } cudaExtent;
typedef struct cudaPos { size_t x, y, z; } cudaPos;
typedef struct cudaPitchedPtr { void *ptr; size_t pitch, xsize, ysize; } cudaPitchedPtr;
typedef struct cudaMemcpy3DParms {
    struct oclc_no_array *srcArray;
    cudaPos srcPos;
    cudaPitchedPtr srcPtr;
    struct oclc_no_array *dstArray;
    cudaPos dstPos;
    cudaPitchedPtr dstPtr;
    cudaExtent extent;
    cudaMemcpyKind kind;
} cudaMemcpy3DParms;

#define OCLC_MAKE(T, ...) { T made = { __VA_ARGS__ }; return made; }
static __inline__ cudaExtent make_cudaExtent(size_t w, size_t h, size_t d) OCLC_MAKE(cudaExtent, w, h, d)
static __inline__ cudaPos make_cudaPos(size_t x, size_t y, size_t z) OCLC_MAKE(cudaPos, x, y, z)
static __inline__ cudaPitchedPtr make_cudaPitchedPtr(void *memory, size_t pitch, size_t w, size_t h)
    OCLC_MAKE(cudaPitchedPtr, memory, pitch, w, h)

static __inline__ char *oclc_slice(cudaPitchedPtr memory, cudaPos start, size_t z)
{
    return (char *)memory.ptr + ((start.z + z) * memory.ysize + start.y) * memory.pitch + start.x;
}

OCLC_API cudaMalloc3D(cudaPitchedPtr *memory, cudaExtent extent)
{
    memory->xsize = extent.width;
    memory->ysize = extent.height;
    return cudaMallocPitch(&memory->ptr, &memory->pitch, extent.width, extent.height * extent.depth);
}

OCLC_API cudaMemcpy3DAsync(const cudaMemcpy3DParms *p, cudaStream_t stream OCLC_OR(0))
{
    cudaError_t error = cudaSuccess;
    size_t z;
    for (z = 0; z < p->extent.depth && !error; z++)
        error = cudaMemcpy2DAsync(oclc_slice(p->dstPtr, p->dstPos, z), p->dstPtr.pitch,
                                  oclc_slice(p->srcPtr, p->srcPos, z), p->srcPtr.pitch,
                                  p->extent.width, p->extent.height, p->kind, stream);
    return error;
}

OCLC_API cudaMemcpy3D(const cudaMemcpy3DParms *p)
{
    cudaError_t error = cudaMemcpy3DAsync(p, 0);
    return error ? error : cudaStreamSynchronize(0);
}

OCLC_API cudaMemset3D(cudaPitchedPtr memory, int byte, cudaExtent extent)
{
    cudaError_t error = cudaSuccess;
    size_t z;
    for (z = 0; z < extent.depth && !error; z++)
        error = cudaMemset2D(oclc_slice(memory, make_cudaPos(0, 0, 0), z), memory.pitch, byte,
                             extent.width, extent.height);
    return error;
}

/* `__constant__` and `__device__` variables */

OCLC_API oclc_part_of_symbol(const void *symbol, size_t offset, size_t size, void **address)
{
    size_t whole;
    if (OCLC_CALL(oclc_find_symbol(symbol, address, &whole))) return cudaPeekAtLastError();
    if (offset > whole || size > whole - offset) return OCLC_FAIL(cudaErrorInvalidValue);
    *address = (char *)*address + offset;
    return cudaSuccess;
}

OCLC_API cudaGetSymbolAddress(void **address, const void *symbol) { return oclc_part_of_symbol(symbol, 0, 0, address); }

OCLC_API cudaGetSymbolSize(size_t *size, const void *symbol)
{
    void *address;
    return OCLC_CALL(oclc_find_symbol(symbol, &address, size));
}

#define OCLC_WITH_SYMBOL(copy)                                                                     \
    void *address;                                                                                 \
    cudaError_t error = oclc_part_of_symbol(symbol, offset, size, &address);                       \
    return error ? error : copy

OCLC_API cudaMemcpyToSymbol(const void *symbol, const void *src, size_t size, size_t offset OCLC_OR(0),
                            cudaMemcpyKind kind OCLC_OR(cudaMemcpyHostToDevice))
{
    OCLC_WITH_SYMBOL(cudaMemcpy(address, src, size, kind));
}

OCLC_API cudaMemcpyFromSymbol(void *dst, const void *symbol, size_t size, size_t offset OCLC_OR(0),
                              cudaMemcpyKind kind OCLC_OR(cudaMemcpyDeviceToHost))
{
    OCLC_WITH_SYMBOL(cudaMemcpy(dst, address, size, kind));
}

OCLC_API cudaMemcpyToSymbolAsync(const void *symbol, const void *src, size_t size, size_t offset,
                                 cudaMemcpyKind kind, cudaStream_t stream OCLC_OR(0))
{
    OCLC_WITH_SYMBOL(cudaMemcpyAsync(address, src, size, kind, stream));
}

OCLC_API cudaMemcpyFromSymbolAsync(void *dst, const void *symbol, size_t size, size_t offset,
                                   cudaMemcpyKind kind, cudaStream_t stream OCLC_OR(0))
{
    OCLC_WITH_SYMBOL(cudaMemcpyAsync(dst, address, size, kind, stream));
}

/* Hints, which change no result, and are passed over. */

typedef enum cudaFuncCache {
    cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual
} cudaFuncCache;
typedef enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout
} cudaFuncAttribute;
typedef enum cudaSharedMemConfig {
    cudaSharedMemBankSizeDefault, cudaSharedMemBankSizeFourByte, cudaSharedMemBankSizeEightByte
} cudaSharedMemConfig;
typedef enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize } cudaLimit;
typedef enum cudaMemoryAdvise {
    cudaMemAdviseSetReadMostly = 1, cudaMemAdviseUnsetReadMostly, cudaMemAdviseSetPreferredLocation,
    cudaMemAdviseUnsetPreferredLocation, cudaMemAdviseSetAccessedBy, cudaMemAdviseUnsetAccessedBy
} cudaMemoryAdvise;
enum { cudaSharedmemCarveoutDefault = -1, cudaSharedmemCarveoutMaxL1, cudaSharedmemCarveoutMaxShared = 100 };

OCLC_API cudaSetDeviceFlags(unsigned flags) { return cudaSuccess; }
OCLC_API cudaDeviceSetCacheConfig(cudaFuncCache wish) { return cudaSuccess; }
OCLC_API cudaThreadSetCacheConfig(cudaFuncCache wish) { return cudaSuccess; }
OCLC_API cudaDeviceSetSharedMemConfig(cudaSharedMemConfig wish) { return cudaSuccess; }
OCLC_API cudaMemAdvise(const void *memory, size_t size, cudaMemoryAdvise advice, int device) { return cudaSuccess; }
OCLC_API cudaStreamAttachMemAsync(cudaStream_t stream, void *memory, size_t size OCLC_OR(0), unsigned flags OCLC_OR(4)) { return cudaSuccess; }
OCLC_API cudaHostRegister(void *memory, size_t size, unsigned flags) { return cudaSuccess; }
OCLC_API cudaHostUnregister(void *memory) { return cudaSuccess; }
OCLC_API cudaProfilerStart(void) { return cudaSuccess; }
OCLC_API cudaProfilerStop(void) { return cudaSuccess; }

/* Limits bind nothing here, and are only kept for the program to read. */
__attribute__((weak)) size_t oclc_cuda_limits[3] = { 1 << 10, 1 << 20, 8 << 20 };
#define OCLC_LIMITS(scope)                                                                         \
    OCLC_API cuda##scope##SetLimit(cudaLimit limit, size_t value)                                  \
    {                                                                                              \
        return (unsigned)limit < 3 ? (oclc_cuda_limits[limit] = value, cudaSuccess) : OCLC_FAIL(cudaErrorInvalidValue); \
    }                                                                                              \
    OCLC_API cuda##scope##GetLimit(size_t *value, cudaLimit limit)                                 \
    {                                                                                              \
        return (unsigned)limit < 3 ? (*value = oclc_cuda_limits[limit], cudaSuccess) : OCLC_FAIL(cudaErrorInvalidValue); \
    }
OCLC_LIMITS(Device)
OCLC_LIMITS(Thread)

#ifdef __cplusplus
extern "C++" {
#define OCLC_ADDRESS ((const void *)__builtin_addressof(symbol))
template <class T> OCLC_API cudaMalloc(T **memory, size_t size) { return cudaMalloc((void **)memory, size); }
template <class T> OCLC_API cudaMallocHost(T **memory, size_t size, unsigned flags = 0) { return cudaMallocHost((void **)memory, size); }
template <class T> OCLC_API cudaHostAlloc(T **memory, size_t size, unsigned flags) { return cudaMallocHost((void **)memory, size); }
template <class T> OCLC_API cudaMallocManaged(T **memory, size_t size, unsigned flags = 1) { return cudaMallocManaged((void **)memory, size); }
template <class T> OCLC_API cudaMallocAsync(T **memory, size_t size, cudaStream_t stream) { return cudaMalloc((void **)memory, size); }
template <class T> OCLC_API cudaHostGetDevicePointer(T **memory, void *host, unsigned flags) { return *memory = (T *)host, cudaSuccess; }
template <class T> OCLC_API cudaGetSymbolAddress(void **address, const T &symbol) { return cudaGetSymbolAddress(address, OCLC_ADDRESS); }
template <class T> OCLC_API cudaGetSymbolSize(size_t *size, const T &symbol) { return cudaGetSymbolSize(size, OCLC_ADDRESS); }
template <class T> OCLC_API cudaFuncSetCacheConfig(T kernel, cudaFuncCache wish) { return cudaSuccess; }
template <class T> OCLC_API cudaFuncSetSharedMemConfig(T kernel, cudaSharedMemConfig wish) { return cudaSuccess; }
template <class T> OCLC_API cudaFuncSetAttribute(T kernel, cudaFuncAttribute attribute, int value) { return cudaSuccess; }
OCLC_API cudaEventCreate(cudaEvent_t *event, unsigned flags) { return cudaEventCreate(event); }

template <class T> OCLC_API cudaMallocPitch(T **memory, size_t *pitch, size_t width, size_t height)
{
    return cudaMallocPitch((void **)memory, pitch, width, height);
}

template <class T>
OCLC_API cudaMemcpyToSymbol(const T &symbol, const void *src, size_t size, size_t offset = 0,
                            cudaMemcpyKind kind = cudaMemcpyHostToDevice)
{
    return cudaMemcpyToSymbol(OCLC_ADDRESS, src, size, offset, kind);
}

template <class T>
OCLC_API cudaMemcpyFromSymbol(void *dst, const T &symbol, size_t size, size_t offset = 0,
                              cudaMemcpyKind kind = cudaMemcpyDeviceToHost)
{
    return cudaMemcpyFromSymbol(dst, OCLC_ADDRESS, size, offset, kind);
}

template <class T>
OCLC_API cudaMemcpyToSymbolAsync(const T &symbol, const void *src, size_t size, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0)
{
    return cudaMemcpyToSymbolAsync(OCLC_ADDRESS, src, size, offset, kind, stream);
}

template <class T>
OCLC_API cudaMemcpyFromSymbolAsync(void *dst, const T &symbol, size_t size, size_t offset = 0,
                                   cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0)
{
    return cudaMemcpyFromSymbolAsync(dst, OCLC_ADDRESS, size, offset, kind, stream);
}

/* An estimate that knows nothing of the kernel: blocks of 256, which any kernel can have. */
template <class T>
OCLC_API cudaOccupancyMaxPotentialBlockSize(int *grid, int *block, T kernel, size_t bytes = 0, int most = 0)
{
    cudaError_t error = cudaDeviceGetAttribute(grid, cudaDevAttrMultiProcessorCount, oclcGetDevice());
    *block = most > 0 && most < 256 ? most : 256;
    *grid *= 8;
    return error;
}

template <class T>
OCLC_API cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, T kernel, int block, size_t bytes)
{
    if (block < 1) return OCLC_FAIL(cudaErrorInvalidValue);
    *blocks = block < 64 ? 32 : 2048 / block;
    return cudaSuccess;
}
}
#endif
