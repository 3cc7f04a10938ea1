/* Builds a variant when it is first launched, from the first form that the driver takes. */
#include "internal.h"

struct oclc_built_program {
    cl_program handle;
    const char *form;
};

int oclc_build_program(const oclc_device_info *device, cl_program program, const char *options)
{
    int status = oclc_cl.BuildProgram(program, 1, &device->id, options, NULL, NULL);
    size_t size = 0;
    char *log;
    if (!status) return 0;
    oclc_cl.GetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    log = (char *)oclc_grow(NULL, 0, size + 1);
    oclc_cl.GetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    oclc_error("%s cannot build it (%s)\n%s", device->name, opencl_errstr(status), log);
    free(log);
    return 1;
}

static int takes_spirv(const oclc_program *program)
{
    char version[32];
    if (!program->spirv_size || !oclc_cl.CreateProgramWithIL) return 0;
    snprintf(version, sizeof version, "SPIR-V_%d.%d", program->spirv[6], program->spirv[5]);
    return strstr(oclc_device.spirv_versions, version) != NULL;
}

/* A driver can accept a program and still lack its kernel. */
static int adopt(oclc_program *program, cl_program handle, const char *form, const char *options,
                 const char *entry)
{
    int status, failed = oclc_build_program(&oclc_device, handle, options);
    cl_kernel kernel = failed ? NULL : oclc_cl.CreateKernel(handle, entry, &status);
    if (failed || oclc_status(status)) {
        oclc_cl.ReleaseProgram(handle);
        return 1;
    }
    oclc_cl.ReleaseKernel(kernel);
    program->built = (struct oclc_built_program *)oclc_grow(NULL, 0, sizeof *program->built);
    program->built->handle = handle;
    program->built->form = form;
    return 0;
}

static int build(oclc_program *program, const char *entry)
{
    int is_pocl = oclc_device.is_cpu && strstr(oclc_device.platform, "Portable Computing Language");
    const char *workaround = is_pocl ? program->pocl_options : "";
    char options[256];
    cl_program handle;
    int status;
    if (!*workaround && takes_spirv(program)) {
        handle = oclc_cl.CreateProgramWithIL(oclc_device.context, program->spirv,
                                             program->spirv_size, &status);
        if (!status && !adopt(program, handle, "spirv", "", entry)) return 0;
    }
    snprintf(options, sizeof options, "%s %s", program->options, workaround);
    handle = oclc_cl.CreateProgramWithSource(oclc_device.context, program->source_count,
                                             program->sources, NULL, &status);
    return oclc_status(status) || adopt(program, handle, "source", options, entry);
}

int oclc_build_variant(const oclc_kernel *kernel, oclc_variant *variant)
{
    size_t size
        = sizeof *variant->built + (kernel->param_count + variant->hidden_count) * sizeof(uint64_t);
    struct oclc_built_variant *built = variant->built;
    int status;
    if (!built) built = variant->built = (struct oclc_built_variant *)oclc_grow(NULL, 0, size);
    if (!variant->program->built && build(variant->program, variant->entry)) return 1;
    built->form = variant->program->built->form;
    built->kernel = oclc_cl.CreateKernel(variant->program->built->handle, variant->entry, &status);
    if (oclc_status(status)) return 1;
    oclc_cl.GetKernelWorkGroupInfo(built->kernel, oclc_device.id, CL_KERNEL_LOCAL_MEM_SIZE,
                                   sizeof built->static_local_bytes, &built->static_local_bytes,
                                   NULL);
    return 0;
}
