/* An OpenCL layer that makes the real devices pretend to be others, as $PRETEND says:

   gpu         every device is a discrete GPU with 2 compute units and 64 KiB of constant memory
   last_gpu    only the device that is listed last is
   broken      the device that is listed last fails every build
   no_double   no device has double
   bad_spirv   SPIR-V is accepted, and then has no kernels
   no_variant  a kernel whose name holds "restrict" cannot be made */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch ours;
static const cl_icd_dispatch *real;

static int pretends(const char *what)
{
    const char *found = strstr(getenv("PRETEND"), what);
    return found && (found == getenv("PRETEND") || found[-1] == ' ');
}

static int is_last(cl_device_id device)
{
    cl_platform_id platforms[16], own;
    cl_uint count;
    real->clGetPlatformIDs(16, platforms, &count);
    real->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof own, &own, NULL);
    return own == platforms[count - 1];
}

static cl_int device_info(cl_device_id device, cl_device_info what, size_t size, void *value, size_t *used)
{
    cl_int status = real->clGetDeviceInfo(device, what, size, value, used);
    int is_gpu = pretends("gpu") || (pretends("last_gpu") && is_last(device));
    if (status || !value) return status;
    if (is_gpu && what == CL_DEVICE_TYPE) *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (is_gpu && what == CL_DEVICE_HOST_UNIFIED_MEMORY) *(cl_bool *)value = CL_FALSE;
    if (is_gpu && what == CL_DEVICE_MAX_COMPUTE_UNITS) *(cl_uint *)value = 2;
    if (is_gpu && what == CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE) *(cl_ulong *)value = 65536;
    if (pretends("no_double") && what == CL_DEVICE_DOUBLE_FP_CONFIG) *(cl_device_fp_config *)value = 0;
    return status;
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void (*notify)(cl_program, void *), void *data)
{
    if (pretends("broken") && is_last(devices[0])) return CL_BUILD_PROGRAM_FAILURE;
    return real->clBuildProgram(program, count, devices, options, notify, data);
}

static cl_program from_spirv(cl_context context, const void *spirv, size_t size, cl_int *status)
{
    const char *other = "kernel void other(void) {}";
    if (pretends("bad_spirv")) return real->clCreateProgramWithSource(context, 1, &other, NULL, status);
    return real->clCreateProgramWithIL(context, spirv, size, status);
}

static cl_kernel kernel(cl_program program, const char *name, cl_int *status)
{
    return real->clCreateKernel(program, pretends("no_variant") && strstr(name, "restrict") ? "none" : name, status);
}

cl_int clGetLayerInfo(cl_layer_info what, size_t size, void *value, size_t *used)
{
    if (what != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    if (value) *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    if (used) *used = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count, const cl_icd_dispatch **own)
{
    real = target;
    ours.clGetDeviceInfo = device_info;
    ours.clBuildProgram = build;
    ours.clCreateProgramWithIL = from_spirv;
    ours.clCreateKernel = kernel;
    *own = &ours;
    *own_count = sizeof ours / sizeof(void *);
    return CL_SUCCESS;
}

/* Newer loaders take only a layer that they can also unload. */
cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                                 const cl_icd_dispatch **own, const void *properties)
{
    return clInitLayer(count, target, own_count, own);
}

cl_int clDeinitLayer(void) { return CL_SUCCESS; }
