/* Builds a variant from the first form that OpenCL's driver takes, and enqueues it. */
#include "internal.h"

#include <stdlib.h>

int oclc_build_program(const oclc_device_info *device, cl_program program, const char *options)
{
    cl_device_id id = (cl_device_id)device->id;
    int status = oclc_cl.BuildProgram(program, 1, &id, options, NULL, NULL);
    size_t size = 0;
    char *log;
    if (!status) return 0;
    oclc_cl.GetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    log = (char *)oclc_grow(NULL, 0, size + 1);
    oclc_cl.GetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    oclc_error_as(OCLC_DRIVER_FAILURE, "%s cannot build it (%s)\n%s", device->name,
                  opencl_errstr(status), log);
    free(log);
    return 1;
}

static int takes_spirv(const oclc_program *program)
{
    char version[32];
    if (!program->spirv_size || !oclc_cl.CreateProgramWithIL) return 0;
    snprintf(version, sizeof version, "SPIR-V_%d.%d", program->spirv[6], program->spirv[5]);
    return strstr(oclc_device->spirv_versions, version) != NULL;
}

/* A driver can accept a program and still lack its kernel. */
static int adopt(struct oclc_built_program *built, cl_program handle, const char *form,
                 const char *options, const char *entry)
{
    int status, failed = oclc_build_program(oclc_device, handle, options);
    cl_kernel kernel = failed ? NULL : oclc_cl.CreateKernel(handle, entry, &status);
    if (failed || oclc_status(status)) {
        oclc_cl.ReleaseProgram(handle);
        return 1;
    }
    oclc_cl.ReleaseKernel(kernel);
    built->handle = handle;
    built->form = form;
    return 0;
}

static int adopt_binary(struct oclc_built_program *built, const char *binary, size_t size,
                        const char *form, const char *entry)
{
    cl_device_id id = (cl_device_id)oclc_device->id;
    int status;
    cl_program handle = oclc_cl.CreateProgramWithBinary((cl_context)oclc_device->context, 1, &id,
                                                        &size, &binary, NULL, &status);
    return status || adopt(built, handle, form, "", entry);
}

static int build_anew(const oclc_program *program, const char *entry,
                      struct oclc_built_program *built)
{
    cl_context context = (cl_context)oclc_device->context;
    const char *workaround = oclc_device->is_pocl ? program->pocl_options : "";
    size_t ptx_size = strlen(program->ptx);
    char options[256];
    cl_program handle;
    int status;
    /* As in opencl_programs.py: these versions crash on `asm`. */
    if (*workaround && atoi(oclc_device->driver) >= 4 && atoi(oclc_device->driver) <= 6)
        workaround = "-cl-opt-disable";
    if (ptx_size && oclc_device->is_nvidia
        && !adopt_binary(built, program->ptx, ptx_size, "ptx", entry))
        return 0;
    if (!*workaround && takes_spirv(program)) {
        handle = oclc_cl.CreateProgramWithIL(context, program->spirv, program->spirv_size, &status);
        if (!status && !adopt(built, handle, "spirv", program->options, entry)) return 0;
    }
    snprintf(options, sizeof options, "%s %s", program->options, workaround);
    handle = oclc_cl.CreateProgramWithSource(context, program->source_count, program->sources, NULL,
                                             &status);
    return oclc_status(status) || adopt(built, handle, "source", options, entry);
}

static uint64_t key_of(const oclc_program *program)
{
    const char *texts[] = { oclc_device->name, oclc_device->driver, program->options };
    uint64_t key = oclc_hash(1, program->spirv, program->spirv_size);
    for (unsigned i = 0; i < 3 + program->source_count; i++) {
        const char *text = i < 3 ? texts[i] : program->sources[i - 3];
        key = oclc_hash(key, text, strlen(text) + 1);
    }
    return key;
}

static void cache_binary(cl_program handle, uint64_t key)
{
    size_t size = 0;
    char *binary;
    if (oclc_cl.GetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL) || !size)
        return;
    binary = (char *)oclc_grow(NULL, 0, size);
    if (!oclc_cl.GetProgramInfo(handle, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL))
        oclc_cache_write(key, binary, size);
    free(binary);
}

int oclc_build_opencl(const oclc_program *program, const char *entry,
                      struct oclc_built_program *built)
{
    uint64_t key;
    size_t size;
    char *binary;
    int is_missing;
    /* These drivers have caches of their own. */
    if (oclc_device->is_pocl || oclc_device->is_nvidia) return build_anew(program, entry, built);
    binary = oclc_cache_read(key = key_of(program), &size);
    is_missing = !binary || adopt_binary(built, binary, size, "binary", entry);
    free(binary);
    if (!is_missing) return 0;
    if (build_anew(program, entry, built)) return 1;
    cache_binary((cl_program)built->handle, key);
    return 0;
}

int oclc_create_opencl_kernel(const char *entry, struct oclc_built_variant *built)
{
    cl_device_id id = (cl_device_id)oclc_device->id;
    int status;
    cl_kernel kernel = oclc_cl.CreateKernel((cl_program)built->program->handle, entry, &status);
    if (oclc_status(status)) return 1;
    oclc_cl.GetKernelWorkGroupInfo(kernel, id, CL_KERNEL_LOCAL_MEM_SIZE,
                                   sizeof built->static_local_bytes, &built->static_local_bytes,
                                   NULL);
    oclc_cl.GetKernelWorkGroupInfo(kernel, id, CL_KERNEL_WORK_GROUP_SIZE, sizeof built->max_block,
                                   &built->max_block, NULL);
    built->kernel = kernel;
    return 0;
}

/* Most arguments are those of the launch before, and the driver keeps them. */
static int set_if_changed(struct oclc_built_variant *built, unsigned index, uint64_t key,
                          size_t size, const void *value)
{
    if (built->remembers_arguments && built->arguments[index] == key) return 0;
    built->arguments[index] = key;
    return oclc_cl.SetKernelArg((cl_kernel)built->kernel, index, size, value);
}

static int set_arguments(const oclc_call *call)
{
    struct oclc_built_variant *built = call->built;
    cl_kernel kernel = (cl_kernel)built->kernel;
    unsigned count = call->kernel->param_count;
    size_t hidden_size = call->hidden_count * sizeof *call->hidden;
    int status = 0;
    for (unsigned i = 0; i < count && !status; i++) {
        const oclc_param *param = &call->kernel->params[i];
        const oclc_place *place = &call->places[i];
        const void *argument = call->arguments[i];
        uint64_t bits = 0;
        if (param->kind == OCLC_GLOBAL_PARAM || param->kind == OCLC_CONSTANT_PARAM) {
            status = set_if_changed(built, i, place->serial, sizeof place->handle, &place->handle);
        } else if (param->kind == OCLC_LOCAL_PARAM) {
            memcpy(&bits, argument, sizeof bits);
            status = set_if_changed(built, i, bits, bits ? bits : 1, NULL);
        } else if (param->kind == OCLC_VALUE_PARAM && param->size <= sizeof bits) {
            memcpy(&bits, argument, param->size);
            status = set_if_changed(built, i, bits, param->size, argument);
        } else {
            status = oclc_cl.SetKernelArg(kernel, i, param->size ? param->size : sizeof(void *),
                                          argument);
        }
    }
    if (!status && hidden_size
        && (!built->remembers_arguments
            || memcmp(&built->arguments[count], call->hidden, hidden_size))) {
        memcpy(&built->arguments[count], call->hidden, hidden_size);
        status = oclc_cl.SetKernelArg(kernel, count, hidden_size, call->hidden);
    }
    built->remembers_arguments = !status;
    return oclc_status(status);
}

/* A GPU's driver must hear of the memory that a kernel can reach without an argument. */
static int declare_addresses(struct oclc_built_variant *built)
{
    void *const *addresses;
    size_t count;
    uint64_t state = oclc_real_addresses(&addresses, &count);
    if (!count || state == built->known_addresses) return 0;
    built->known_addresses = state;
    return oclc_status(oclc_cl.SetKernelExecInfo((cl_kernel)built->kernel,
                                                 CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                                 count * sizeof *addresses, addresses));
}

int oclc_launch_opencl(void *queue, const oclc_call *call, oclc_span *span)
{
    if (set_arguments(call)
        || (call->kernel->follows_pointers && !oclc_device->is_cpu
            && declare_addresses(call->built)))
        return 1;
    return oclc_status(oclc_cl.EnqueueNDRangeKernel(
        (cl_command_queue)queue, (cl_kernel)call->built->kernel, call->dimensions, NULL, call->size,
        call->block, 0, NULL, span ? (cl_event *)&span->end : NULL));
}
