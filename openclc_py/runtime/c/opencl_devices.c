/* OpenCL's devices. A listed one is not yet a working one, so a kernel is tried on it. */
#include "internal.h"

#include <ctype.h>

#include "system.h"

enum { MOST_PLATFORMS = 16, MOST_OF_A_PLATFORM = 64 };

#define OCLC_ASK(what, answer) oclc_cl.GetDeviceInfo(id, what, sizeof answer, &answer, NULL)

static void describe(oclc_device_info *device, cl_platform_id platform, cl_device_id id)
{
    uint64_t type = 0, double_support = 0, sharing = 0;
    uint32_t shares_memory = 0, major = 7, minor = 0;
    memset(device, 0, sizeof *device);
    device->id = id;
    oclc_cl.GetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof device->platform, device->platform,
                            NULL);
    oclc_cl.GetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof device->version, device->version,
                            NULL);
    OCLC_ASK(CL_DEVICE_NAME, device->name);
    OCLC_ASK(CL_DRIVER_VERSION, device->driver);
    OCLC_ASK(CL_DEVICE_IL_VERSION, device->spirv_versions);
    OCLC_ASK(CL_DEVICE_MAX_COMPUTE_UNITS, device->units);
    OCLC_ASK(CL_DEVICE_MAX_CLOCK_FREQUENCY, device->megahertz);
    OCLC_ASK(CL_DEVICE_MAX_WORK_GROUP_SIZE, device->max_block);
    OCLC_ASK(CL_DEVICE_MAX_WORK_ITEM_SIZES, device->max_block_sizes);
    OCLC_ASK(CL_DEVICE_GLOBAL_MEM_SIZE, device->memory);
    OCLC_ASK(CL_DEVICE_MAX_MEM_ALLOC_SIZE, device->max_allocation);
    OCLC_ASK(CL_DEVICE_LOCAL_MEM_SIZE, device->local_memory);
    OCLC_ASK(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, device->constant_memory);
    OCLC_ASK(CL_DEVICE_TYPE, type);
    OCLC_ASK(CL_DEVICE_DOUBLE_FP_CONFIG, double_support);
    OCLC_ASK(CL_DEVICE_HOST_UNIFIED_MEMORY, shares_memory);
    /* A loader of OpenCL 1.2, such as Wine's, passes on the answer of a newer driver. */
    if (oclc_cl.SVMAlloc) OCLC_ASK(CL_DEVICE_SVM_CAPABILITIES, sharing);
    if ((device->is_nvidia = !strcmp(device->platform, "NVIDIA CUDA"))) {
        OCLC_ASK(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, major);
        OCLC_ASK(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, minor);
    }
    device->capability = (int)(10 * major + minor);
    device->has_double = double_support != 0;
    device->has_own_memory = !shares_memory;
    device->has_addresses = sharing != 0;
    device->has_managed = (sharing & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0;
    device->is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0;
    device->is_pocl = device->is_cpu && !strcmp(device->platform, "Portable Computing Language");
    device->is_gpu = !device->is_cpu && (type & CL_DEVICE_TYPE_GPU);
}

size_t oclc_list_opencl(oclc_device_info *devices, size_t room)
{
    cl_platform_id platforms[MOST_PLATFORMS];
    uint32_t platform_count = 0;
    size_t count = 0;
    if (oclc_cl.GetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count)) return 0;
    for (uint32_t p = 0; p < platform_count && p < MOST_PLATFORMS; p++) {
        cl_device_id ids[MOST_OF_A_PLATFORM];
        uint32_t id_count = 0;
        size_t earlier = count;
        if (oclc_cl.GetDeviceIDs(platforms[p], 0xFFFFFFFF, MOST_OF_A_PLATFORM, ids, &id_count))
            continue;
        for (uint32_t d = 0; d < id_count && d < MOST_OF_A_PLATFORM && count < room; d++) {
            int is_repeat = 0; /* A driver can be listed twice. */
            describe(&devices[count], platforms[p], ids[d]);
            for (size_t i = 0; i < earlier; i++)
                is_repeat |= !strcmp(devices[i].name, devices[count].name)
                             && !strcmp(devices[i].version, devices[count].version);
            count += !is_repeat;
        }
    }
    return count;
}

/* The same file as in runtime/probe.py. */
static void find_record(const oclc_device_info *device, oclc_path path)
{
    char name[200];
    snprintf(name, sizeof name, "%.60s %.60s %.70s", device->name, device->driver, device->version);
    for (char *c = name; *c; c++) *c = *c > 0 && isalnum((unsigned char)*c) ? *c : '_';
    oclc_cache_path("working", name, path);
}

static void create_record(char *path)
{
    int file;
    oclc_make_folders(path);
    if ((file = open(path, O_WRONLY | O_CREAT, 0600)) >= 0) close(file);
}

static int run_probe(const oclc_device_info *device, cl_program program)
{
    const size_t one = 1;
    int status = 0, answer = 0;
    cl_command_queue queue = oclc_cl.CreateCommandQueue((cl_context)device->context,
                                                        (cl_device_id)device->id, 0, &status);
    cl_kernel kernel = status ? NULL : oclc_cl.CreateKernel(program, "probe", &status);
    cl_mem buffer = status ? NULL
                           : oclc_cl.CreateBuffer((cl_context)device->context, CL_MEM_READ_WRITE,
                                                  sizeof answer, NULL, &status);
    if (!status) status = oclc_cl.SetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (!status)
        status = oclc_cl.EnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL);
    if (!status)
        status
            = oclc_cl.EnqueueReadBuffer(queue, buffer, 1, 0, sizeof answer, &answer, 0, NULL, NULL);
    if (buffer) oclc_cl.ReleaseMemObject(buffer);
    if (kernel) oclc_cl.ReleaseKernel(kernel);
    if (queue) oclc_cl.ReleaseCommandQueue(queue);
    return oclc_status(status)
           || (answer != oclc_probe_answer && oclc_error("a test kernel gave a wrong result"));
}

static int probe(const oclc_device_info *device)
{
    const char *source = oclc_probe_source;
    oclc_path record;
    int status, failed;
    cl_program program;
    find_record(device, record);
    if (!access(record, F_OK)) return 0;
    program
        = oclc_cl.CreateProgramWithSource((cl_context)device->context, 1, &source, NULL, &status);
    if (oclc_status(status)) return 1;
    failed = oclc_build_program(device, program, "") || run_probe(device, program);
    oclc_cl.ReleaseProgram(program);
    if (!failed) create_record(record);
    return failed;
}

/* runtime/backends/intel_cpu.py says why that driver needs an option. */
static int create_context(oclc_device_info *device)
{
    const char *variable = "CL_CONFIG_LLVM_OPTIONS";
    int status, sets_option = device->is_cpu && !strcmp(device->platform, "Intel(R) OpenCL")
                              && atoi(device->driver) == 2026 && !getenv(variable);
    if (sets_option) setenv(variable, "-disable-auto-vec-dir-insert", 1);
    device->context
        = oclc_cl.CreateContext(NULL, 1, (const cl_device_id *)&device->id, NULL, NULL, &status);
    if (sets_option) unsetenv(variable);
    return oclc_status(status);
}

int oclc_open_opencl(oclc_device_info *device, int must_run)
{
    if (create_context(device)) return 1;
    if (!must_run || !probe(device)) return 0;
    oclc_cl.ReleaseContext((cl_context)device->context);
    device->context = NULL;
    return 1;
}
