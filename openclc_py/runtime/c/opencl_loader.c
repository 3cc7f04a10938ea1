/* Loads OpenCL when it is first needed, so that an executable starts on a machine without it. */
#include "internal.h"

#include "system.h"

oclc_opencl oclc_cl;
int oclc_cl_is_preloaded;

/* The loader reads its variables at its first call. */
static void start_with_cpu_driver(void)
{
    const char *chosen = getenv("OPENCLC_CPU_DRIVER"), *listed = getenv("OCL_ICD_FILENAMES");
    const char *driver = chosen ? chosen : oclc_installed_cpu_driver;
    char before[4096], after[8200];
    uint32_t count;
    if (access(driver, R_OK)) return;
    snprintf(before, sizeof before, "%s", listed ? listed : "");
    snprintf(after, sizeof after, "%s%s%s", driver, *before ? ":" : "", before);
    setenv("OCL_ICD_FILENAMES", after, 1);
    oclc_cl.GetPlatformIDs(0, NULL, &count);
    if (*before)
        setenv("OCL_ICD_FILENAMES", before, 1);
    else
        unsetenv("OCL_ICD_FILENAMES");
}

int oclc_load_opencl(void)
{
    /* The first is the one that Python uses, so both see the same devices. */
    const char *loaders[] = { oclc_installed_loader, OCLC_OPENCL_LIBRARY };
    void *library = NULL;
    if (oclc_cl.GetPlatformIDs) return 0;
    /* A tool such as Oclgrind stands in for the loader. */
    if (getenv("LD_PRELOAD") && (library = dlopen(NULL, RTLD_NOW))
        && !dlsym(library, "clGetPlatformIDs"))
        library = NULL;
    oclc_cl_is_preloaded = library != NULL;
    for (size_t i = 0; i < sizeof loaders / sizeof *loaders && !library; i++)
        library = *loaders[i] ? dlopen(loaders[i], RTLD_NOW) : NULL;
    if (!library)
        return oclc_error_as(OCLC_NO_DEVICE,
                             "no device: %s was not found; install an OpenCL driver",
                             OCLC_OPENCL_LIBRARY);
#define OCLC_FIND(result, name, ...) *(void **)&oclc_cl.name = dlsym(library, "cl" #name);
    OCLC_OPENCL_FUNCTIONS(OCLC_FIND)
    /* PoCL 7 would repeat a load after a barrier, in place of keeping its value. */
    setenv("POCL_PREGION_VALUE_REMAT", "0", 0);
    start_with_cpu_driver();
    return 0;
}

int oclc_status(int status)
{
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY)
        return oclc_error_as(OCLC_OUT_OF_MEMORY, "out of memory (%s)", opencl_errstr(status));
    return status
           && oclc_error_as(OCLC_DRIVER_FAILURE, "the driver reports %s (%d)",
                            opencl_errstr(status), status);
}

const char *opencl_errstr(int status)
{
    static const char *const failures[] = { "CL_SUCCESS",
                                            "CL_DEVICE_NOT_FOUND",
                                            "CL_DEVICE_NOT_AVAILABLE",
                                            "CL_COMPILER_NOT_AVAILABLE",
                                            "CL_MEM_OBJECT_ALLOCATION_FAILURE",
                                            "CL_OUT_OF_RESOURCES",
                                            "CL_OUT_OF_HOST_MEMORY",
                                            "CL_PROFILING_INFO_NOT_AVAILABLE",
                                            "CL_MEM_COPY_OVERLAP",
                                            "CL_IMAGE_FORMAT_MISMATCH",
                                            "CL_IMAGE_FORMAT_NOT_SUPPORTED",
                                            "CL_BUILD_PROGRAM_FAILURE",
                                            "CL_MAP_FAILURE",
                                            "CL_MISALIGNED_SUB_BUFFER_OFFSET",
                                            "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST" };
    static const char *const misuses[]
        = { "CL_INVALID_VALUE",           "CL_INVALID_DEVICE_TYPE",
            "CL_INVALID_PLATFORM",        "CL_INVALID_DEVICE",
            "CL_INVALID_CONTEXT",         "CL_INVALID_QUEUE_PROPERTIES",
            "CL_INVALID_COMMAND_QUEUE",   "CL_INVALID_HOST_PTR",
            "CL_INVALID_MEM_OBJECT",      "CL_INVALID_IMAGE_FORMAT_DESCRIPTOR",
            "CL_INVALID_IMAGE_SIZE",      "CL_INVALID_SAMPLER",
            "CL_INVALID_BINARY",          "CL_INVALID_BUILD_OPTIONS",
            "CL_INVALID_PROGRAM",         "CL_INVALID_PROGRAM_EXECUTABLE",
            "CL_INVALID_KERNEL_NAME",     "CL_INVALID_KERNEL_DEFINITION",
            "CL_INVALID_KERNEL",          "CL_INVALID_ARG_INDEX",
            "CL_INVALID_ARG_VALUE",       "CL_INVALID_ARG_SIZE",
            "CL_INVALID_KERNEL_ARGS",     "CL_INVALID_WORK_DIMENSION",
            "CL_INVALID_WORK_GROUP_SIZE", "CL_INVALID_WORK_ITEM_SIZE",
            "CL_INVALID_GLOBAL_OFFSET",   "CL_INVALID_EVENT_WAIT_LIST",
            "CL_INVALID_EVENT",           "CL_INVALID_OPERATION",
            "CL_INVALID_GL_OBJECT",       "CL_INVALID_BUFFER_SIZE",
            "CL_INVALID_MIP_LEVEL",       "CL_INVALID_GLOBAL_WORK_SIZE",
            "CL_INVALID_PROPERTY",        "CL_INVALID_IMAGE_DESCRIPTOR" };
    size_t code = 0 - (size_t)status;
    if (code < sizeof failures / sizeof *failures) return failures[code];
    if (code - 30 < sizeof misuses / sizeof *misuses) return misuses[code - 30];
    return "a status of its own";
}
