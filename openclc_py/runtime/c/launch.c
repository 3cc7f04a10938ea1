/* The one launch path: checks a launch against its kernel's table, picks a variant, enqueues it. */
#include "internal.h"

enum { TABLE_FORMAT = 1 };

typedef struct {
    const oclc_kernel *kernel;
    oclc_launch_facts facts;
    const void **arguments; /* One for each parameter. */
    long long local_bytes;
    uint32_t dimensions;
    int is_empty;
} launch;

static int check_block(const oclc_kernel *kernel, const long long *block)
{
    const long long *required = kernel->required_block;
    const size_t *most = oclc_device.max_block_sizes;
    if (required[0] && memcmp(block, required, sizeof kernel->required_block))
        return oclc_error(
            "the block is %lld x %lld x %lld, and the kernel requires %lld x %lld x %lld", block[0],
            block[1], block[2], required[0], required[1], required[2]);
    if ((double)block[0] * (double)block[1] * (double)block[2] > (double)oclc_device.max_block)
        return oclc_error(
            "a block of %lld x %lld x %lld is too large: the limit on %s is %zu work-items",
            block[0], block[1], block[2], oclc_device.name, oclc_device.max_block);
    for (int axis = 0; axis < 3; axis++)
        if ((size_t)block[axis] > most[axis])
            return oclc_error("a block of %lld along %c is too large: the limit on %s is %zu",
                              block[axis], "xyz"[axis], oclc_device.name, most[axis]);
    return 0;
}

static int read_shape(launch *self, const oclc_config *config)
{
    long long *values = self->facts.values, items = 1;
    int overflows = 0;
    values[OCLC_HAS_BLOCK] = config->block.is_given;
    values[OCLC_GPU] = oclc_device.is_gpu;
    values[OCLC_UNITS] = oclc_device.units;
    for (uint32_t axis = 0; axis < 3; axis++) {
        long long grid = config->grid.size[axis], block = config->block.size[axis];
        if (grid < 0 || block < 0)
            return oclc_error("the %s's size along %c is negative (%lld)",
                              grid < 0 ? "grid" : "block", "xyz"[axis], grid < 0 ? grid : block);
        if (axis && !grid && !block) grid = block = 1; /* An unused dimension. */
        overflows |= __builtin_mul_overflow(grid, block, &values[OCLC_SIZE_X + axis])
                     || __builtin_mul_overflow(items, values[OCLC_SIZE_X + axis], &items);
        values[OCLC_BLOCK_X + axis] = block;
        if (!axis || values[OCLC_SIZE_X + axis] > 1) self->dimensions = axis + 1;
    }
    if (overflows) return oclc_error("the grid has more than 2^63 work-items");
    if ((self->is_empty = !items)) return 0;
    if (config->block.is_given) return check_block(self->kernel, &values[OCLC_BLOCK_X]);
    return *self->kernel->needs_block
           && oclc_error("it needs an explicit block, as in <<<grid, block>>>, because it %s",
                         self->kernel->needs_block);
}

static int read_pointer(const oclc_param *param, const void *pointer, oclc_place *place)
{
    if (!pointer) return 0;
    if (oclc_locate(pointer, "argument ", param->name, place)) return 1;
    if (place->offset % param->alignment)
        return oclc_error(
            "argument %s is %zu bytes into its allocation, and a %s needs a multiple of %u",
            param->name, place->offset, param->type, param->alignment);
    return param->kind == OCLC_CONSTANT_PARAM && !oclc_device.is_cpu
           && place->size > oclc_device.constant_memory
           && oclc_error("argument %s has %zu bytes, and the limit on constant memory is %llu; "
                         "declare it `global const`",
                         param->name, place->size, (unsigned long long)oclc_device.constant_memory);
}

static int read_arguments(launch *self, const oclc_config *config, const void **passed,
                          oclc_place *places)
{
    const oclc_kernel *kernel = self->kernel;
    for (unsigned i = 0; i < kernel->param_count; i++) {
        const oclc_param *param = &kernel->params[i];
        int is_lone_local = param->kind == OCLC_LOCAL_PARAM && kernel->local_count == 1;
        const void *argument = is_lone_local ? &config->local_bytes
                               : param->within >= 0
                                   ? (const char *)self->arguments[param->within] + param->offset
                                   : *passed++;
        self->arguments[i] = argument;
        memset(&places[i], 0, sizeof *places);
        if (param->kind == OCLC_GLOBAL_PARAM || param->kind == OCLC_CONSTANT_PARAM) {
            const void *pointer;
            memcpy(&pointer, argument, sizeof pointer);
            if (read_pointer(param, pointer, &places[i])) return 1;
        } else if (param->kind == OCLC_LOCAL_PARAM) {
            long long bytes = *(const long long *)argument;
            if (bytes < 0)
                return oclc_error("the size of local %s is negative (%lld)", param->name, bytes);
            if (!bytes && is_lone_local)
                return oclc_error("local %s needs its size, as in <<<grid, block, bytes>>>",
                                  param->name);
            self->local_bytes += bytes < INT32_MAX ? bytes : INT32_MAX;
        } else if (param->kind == OCLC_IMAGE_PARAM) {
            if (oclc_check_image(param, *(const oclcImage *)argument)) return 1;
        } else if (param->kind == OCLC_SAMPLER_PARAM && !*(const oclcSampler *)argument) {
            return oclc_error("argument %s is a null sampler", param->name);
        }
    }
    return 0;
}

/* Most arguments are those of the launch before, and the driver keeps them. */
static int set_if_changed(struct oclc_built_variant *built, unsigned index, uint64_t key,
                          size_t size, const void *value)
{
    if (built->remembers_arguments && built->arguments[index] == key) return 0;
    built->arguments[index] = key;
    return oclc_cl.SetKernelArg(built->kernel, index, size, value);
}

static int set_arguments(const launch *self, const oclc_variant *variant)
{
    struct oclc_built_variant *built = variant->built;
    const long long *hidden = variant->hidden;
    unsigned count = self->kernel->param_count;
    int status = 0, is_hidden_new = !built->remembers_arguments;
    for (unsigned i = 0; i < count && !status; i++) {
        const oclc_param *param = &self->kernel->params[i];
        const oclc_place *place = &self->facts.places[i];
        const void *argument = self->arguments[i];
        uint64_t bits = 0;
        if (param->kind == OCLC_GLOBAL_PARAM || param->kind == OCLC_CONSTANT_PARAM) {
            status = set_if_changed(built, i, place->base, sizeof place->buffer, &place->buffer);
        } else if (param->kind == OCLC_LOCAL_PARAM) {
            memcpy(&bits, argument, sizeof bits);
            status = set_if_changed(built, i, bits, bits ? bits : 1, NULL);
        } else if (param->kind == OCLC_VALUE_PARAM && param->size <= sizeof bits) {
            memcpy(&bits, argument, param->size);
            status = set_if_changed(built, i, bits, param->size, argument);
        } else {
            status = oclc_cl.SetKernelArg(built->kernel, i,
                                          param->size ? param->size : sizeof(void *), argument);
        }
    }
    for (unsigned i = 0; i < variant->hidden_count; i++) {
        uint64_t value = (uint64_t)oclc_evaluate(&hidden, &self->facts);
        is_hidden_new |= built->arguments[count + i] != value;
        built->arguments[count + i] = value;
    }
    if (!status && variant->hidden_count && is_hidden_new)
        status
            = oclc_cl.SetKernelArg(built->kernel, count, variant->hidden_count * sizeof(uint64_t),
                                   &built->arguments[count]);
    built->remembers_arguments = !status;
    return oclc_status(status);
}

static int explain_refusal(int status, const oclc_variant *variant, const size_t *block)
{
    size_t most = 0;
    oclc_cl.GetKernelWorkGroupInfo(variant->built->kernel, oclc_device.id,
                                   CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL);
    if ((status == CL_INVALID_WORK_GROUP_SIZE || status == CL_OUT_OF_RESOURCES)
        && block[0] * block[1] * block[2] > most)
        return oclc_error("a block of %zu x %zu x %zu is too large: for this kernel, the limit on "
                          "%s is %zu work-items",
                          block[0], block[1], block[2], oclc_device.name, most);
    return oclc_status(status);
}

static int enqueue(launch *self, oclc_variant *variant, oclcStream stream)
{
    long long *values = self->facts.values;
    const long long *new_block = variant->block;
    int changes_block = *new_block != OCLC_END, status;
    unsigned long long local_bytes
        = (unsigned long long)self->local_bytes + variant->built->static_local_bytes;
    size_t size[3], block[3];
    cl_command_queue queue;
    cl_event event = NULL;
    if (local_bytes > oclc_device.local_memory)
        return oclc_error("it needs %llu bytes of local memory, and the limit on %s is %llu",
                          local_bytes, oclc_device.name,
                          (unsigned long long)oclc_device.local_memory);
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = (size_t)values[OCLC_SIZE_X + axis];
        block[axis] = (size_t)values[OCLC_BLOCK_X + axis];
        if (!changes_block) continue;
        block[axis] = (size_t)(values[OCLC_NEW_X + axis] = oclc_evaluate(&new_block, &self->facts));
        size[axis] = (size[axis] + block[axis] - 1) / block[axis] * block[axis];
    }
    if (set_arguments(self, variant) || oclc_queue_of(stream, &queue)) return 1;
    status
        = oclc_cl.EnqueueNDRangeKernel(queue, variant->built->kernel, self->dimensions, NULL, size,
                                       changes_block || values[OCLC_HAS_BLOCK] ? block : NULL, 0,
                                       NULL, oclc_is_profiling() ? &event : NULL);
    if (status) return explain_refusal(status, variant, block);
    if (event) oclc_profile_launch(self->kernel, variant, event, stream, size, block);
    return 0;
}

/* PoCL compiles at the first launch, on another thread, and what that sets up is torn down at exit
   before any handler that was registered earlier has run. */
static int settle_driver(void)
{
    static int is_settled;
    if (is_settled || !oclc_device.is_cpu) return 0;
    is_settled = 1;
    if (oclc_finish_all()) return 1;
    oclc_finish_at_exit();
    return 0;
}

static int run(const oclc_kernel *kernel, const oclc_config *config, const void **passed)
{
    oclc_place places[kernel->param_count + 1];
    const void *arguments[kernel->param_count + 1];
    launch self = { kernel, { { 0 }, places }, arguments, 0, 1, 0 };
    if (kernel->format != TABLE_FORMAT)
        return oclc_error("another version of openclc compiled it; compile it again");
    if (read_shape(&self, config)) return 1;
    if (self.is_empty) return 0;
    if (kernel->needs_double && !oclc_device.has_double)
        return oclc_error("it uses double, which %s does not support", oclc_device.name);
    if (read_arguments(&self, config, passed, places)) return 1;
    if (kernel->prints) fflush(stdout); /* The driver writes past the host's buffer. */
    for (unsigned i = 0; i < kernel->variant_count; i++) {
        oclc_variant *variant = &kernel->variants[i];
        const long long *guard = variant->guard;
        int is_last = i + 1 == kernel->variant_count;
        if (!oclc_evaluate(&guard, &self.facts)) continue;
        /* Whatever stops an optimized variant, the kernel as written may still run. */
        if (!variant->built || (is_last && !variant->built->kernel))
            oclc_build_variant(kernel, variant);
        if (variant->built->kernel && !enqueue(&self, variant, config->stream))
            return settle_driver();
    }
    return 1;
}

int oclc_launch(const oclc_kernel *kernel, const oclc_config *config, const void **arguments)
{
    return oclc_leave_launch(kernel, config, oclc_enter() || run(kernel, config, arguments));
}
