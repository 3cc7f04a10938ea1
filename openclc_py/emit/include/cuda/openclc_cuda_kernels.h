/* What a .cu file's launches and variables turn into, and the calls that take a kernel. */
#pragma GCC system_header

struct oclc_cuda_kernel {
    const oclc_kernel *table;
    size_t shared_bytes;
};

/* It lives until the kernel's function has been called, which is in the same expression. */
struct oclc_cuda_launch {
    oclc_config config;
    oclc_cuda_launch *outer;
    oclc_cuda_kernel *asked; /* If set, the function only says which kernel it is. */

    static oclc_cuda_launch *&innermost()
    {
        static __thread oclc_cuda_launch *launch;
        return launch;
    }

    oclc_cuda_launch(const char *file, int line, dim3 grid, dim3 block, size_t bytes = 0,
                     cudaStream_t stream = 0)
        : config{ file, line, grid, block, (long long)bytes, stream, 1 }, outer(innermost()), asked(0)
    {
        innermost() = this;
    }

    ~oclc_cuda_launch() { innermost() = outer; }

    cudaError_t run(const oclc_kernel *kernel, const void **arguments)
    {
        oclc_called_as("a launch");
        return oclc_launch(kernel, &config, arguments) ? cudaPeekAtLastError() : cudaSuccess;
    }
};

inline void oclc_cuda_run(oclc_cuda_kernel kernel, const void **arguments)
{
    oclc_cuda_launch *launch = oclc_cuda_launch::innermost();
    if (!launch) {
        fprintf(stderr, "openclc: error: kernel %s was called without <<<...>>>\n", kernel.table->name);
        *oclc_cuda_error() = cudaErrorMissingConfiguration;
    } else if (launch->asked) {
        *launch->asked = kernel;
    } else {
        launch->run(kernel.table, arguments);
    }
}

/* A kernel's function takes only the addresses of its parameters, so it can be asked without any. */
inline oclc_cuda_kernel oclc_kernel_behind(const void *function)
{
    oclc_cuda_kernel kernel = {};
    oclc_cuda_launch question(0, 0, 1, 1);
    void (*volatile untyped)() = (void (*)())function;
    question.asked = &kernel;
    if (function) untyped();
    return kernel;
}

template <class T>
OCLC_API cudaLaunchKernel(T *function, dim3 grid, dim3 block, void **arguments, size_t bytes = 0, cudaStream_t stream = 0,
                          const char *file = __builtin_FILE(), int line = __builtin_LINE())
{
    const oclc_kernel *kernel = oclc_kernel_behind((const void *)function).table;
    if (!kernel) return OCLC_FAIL(cudaErrorInvalidDeviceFunction);
    return oclc_cuda_launch(file, line, grid, block, bytes, stream).run(kernel, (const void **)arguments);
}

struct cudaFuncAttributes {
    size_t sharedSizeBytes;
    int maxThreadsPerBlock, maxDynamicSharedSizeBytes, ptxVersion, binaryVersion;
    int numRegs; /* As many as leave room for every thread. */
    /* These are 0. */
    size_t constSizeBytes, localSizeBytes;
    int cacheModeCA, preferredShmemCarveout;
};

template <class T> OCLC_API cudaFuncGetAttributes(cudaFuncAttributes *attributes, T *function)
{
    oclc_cuda_kernel kernel = oclc_kernel_behind((const void *)function);
    cudaDeviceProp device;
    if (!kernel.table) return OCLC_FAIL(cudaErrorInvalidDeviceFunction);
    if (cudaError_t error = cudaGetDeviceProperties(&device, oclcGetDevice())) return error;
    int version = 10 * device.major + device.minor;
    *attributes = { kernel.shared_bytes, min((int)kernel.table->max_block, device.maxThreadsPerBlock),
                    max((int)device.sharedMemPerBlock - (int)kernel.shared_bytes, 0), version, version,
                    device.regsPerMultiprocessor / device.maxThreadsPerMultiProcessor };
    return cudaSuccess;
}

/* The program cannot go on without the variable, and the library has said why there is none. */
template <class T> T &oclc_cuda_managed(T &own)
{
    void *address;
    if (cudaGetSymbolAddress(&address, (const void *)__builtin_addressof(own)) || cudaDeviceSynchronize()) exit(1);
    return *(T *)address;
}

#ifndef __CUDA__
static inline oclc_cuda_kernel oclc_kernel_at(int definition);
static const char oclc_unnamed[4096] __attribute__((aligned(16), unused)) = { 0 };
template <int definition, class... Arguments> struct oclc_instance {};
template <class T> struct oclc_type {};
template <long long value> struct oclc_number {};
template <class T, T value> struct oclc_address {};
#endif
