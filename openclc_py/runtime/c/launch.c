/* The one launch path: checks a launch against its kernel's table, picks a variant, enqueues it. */
#include "internal.h"

enum { TABLE_FORMAT = 1 };

typedef struct {
    const oclc_kernel *kernel;
    oclc_launch_facts facts;
    long long local_bytes;
    uint32_t dimensions;
    int is_empty;
} launch;

static int check_block(const oclc_kernel *kernel, const long long *block)
{
    const long long *required = kernel->required_block;
    const size_t *most = oclc_device->max_block_sizes;
    double items = (double)block[0] * (double)block[1] * (double)block[2];
    if (required[0] && memcmp(block, required, sizeof kernel->required_block))
        return oclc_error_as(
            OCLC_INVALID_CONFIGURATION,
            "the block is %lld x %lld x %lld, and the kernel requires %lld x %lld x %lld", block[0],
            block[1], block[2], required[0], required[1], required[2]);
    if (items > (double)oclc_device->max_block)
        return oclc_error_as(
            OCLC_INVALID_CONFIGURATION,
            "a block of %lld x %lld x %lld is too large: the limit on %s is %zu work-items",
            block[0], block[1], block[2], oclc_device->name, oclc_device->max_block);
    if (kernel->max_block && items > (double)kernel->max_block)
        return oclc_error_as(
            OCLC_INVALID_CONFIGURATION,
            "a block of %lld x %lld x %lld is too large: the kernel's limit is %lld work-items",
            block[0], block[1], block[2], kernel->max_block);
    for (int axis = 0; axis < 3; axis++)
        if ((size_t)block[axis] > most[axis])
            return oclc_error_as(OCLC_INVALID_CONFIGURATION,
                                 "a block of %lld along %c is too large: the limit on %s is %zu",
                                 block[axis], "xyz"[axis], oclc_device->name, most[axis]);
    return 0;
}

static int read_shape(launch *self, const oclc_config *config)
{
    long long *values = self->facts.values, items = 1;
    int overflows = 0;
    values[OCLC_HAS_BLOCK] = config->block.is_given;
    values[OCLC_GPU] = oclc_device->is_gpu;
    values[OCLC_NVIDIA] = oclc_device->is_nvidia;
    values[OCLC_POCL] = oclc_device->is_pocl;
    values[OCLC_UNITS] = oclc_device->units;
    for (uint32_t axis = 0; axis < 3; axis++) {
        long long grid = config->grid.size[axis], block = config->block.size[axis];
        if (grid < 0 || block < 0)
            return oclc_error_as(OCLC_INVALID_CONFIGURATION,
                                 "the %s's size along %c is negative (%lld)",
                                 grid < 0 ? "grid" : "block", "xyz"[axis], grid < 0 ? grid : block);
        if (config->is_cuda && (!grid || !block))
            return oclc_error_as(OCLC_INVALID_CONFIGURATION, "the %s's size along %c is 0",
                                 grid ? "block" : "grid", "xyz"[axis]);
        if (axis && !grid && !block) grid = block = 1; /* An unused dimension. */
        overflows |= __builtin_mul_overflow(grid, block, &values[OCLC_SIZE_X + axis])
                     || __builtin_mul_overflow(items, values[OCLC_SIZE_X + axis], &items);
        values[OCLC_BLOCK_X + axis] = block;
        if (!axis || values[OCLC_SIZE_X + axis] > 1) self->dimensions = axis + 1;
    }
    if (overflows)
        return oclc_error_as(OCLC_INVALID_CONFIGURATION, "the grid has more than 2^63 work-items");
    if ((self->is_empty = !items)) return 0;
    if (config->block.is_given) return check_block(self->kernel, &values[OCLC_BLOCK_X]);
    return *self->kernel->needs_block
           && oclc_error_as(OCLC_INVALID_CONFIGURATION,
                            "it needs an explicit block, as in <<<grid, block>>>, because it %s",
                            self->kernel->needs_block);
}

static int read_pointer(const oclc_param *param, const void *pointer, int is_cuda,
                        oclc_place *place)
{
    if (!pointer) return 0;
    /* CUDA's structs often hold the host's copy too. The kernel gets such a pointer as it is. */
    if (is_cuda && param->within >= 0 && !oclc_is_allocated(pointer, place)) {
        place->offset = (uintptr_t)pointer;
        return 0;
    }
    if (oclc_locate(pointer, "argument ", param->name, place)) return 1;
    if (!place->handle)
        return oclc_error("argument %s is host memory, which kernels cannot use on %s", param->name,
                          oclc_device->name);
    if (place->device != oclc_device)
        return oclc_error("argument %s is on device %d, and the launch is on device %d",
                          param->name, place->device->number, oclc_device->number);
    if (place->offset % param->alignment)
        return oclc_error(
            "argument %s is %zu bytes into its allocation, and a %s needs a multiple of %u",
            param->name, place->offset, param->type, param->alignment);
    return param->kind == OCLC_CONSTANT_PARAM && !oclc_device->is_cpu
           && place->size > oclc_device->constant_memory
           && oclc_error("argument %s has %zu bytes, and the limit on constant memory is %llu; "
                         "declare it `global const`",
                         param->name, place->size,
                         (unsigned long long)oclc_device->constant_memory);
}

static int locate_mailbox(oclcStream stream, oclc_place *place)
{
    void *queue;
    return oclc_queue_of(stream, &queue) || oclc_locate_mailbox(stream, place);
}

static int read_arguments(launch *self, const oclc_config *config, const void **passed,
                          oclc_place *places)
{
    const oclc_kernel *kernel = self->kernel;
    for (unsigned i = 0; i < kernel->param_count; i++) {
        const oclc_param *param = &kernel->params[i];
        int is_lone_local = param->kind == OCLC_LOCAL_PARAM && kernel->local_count == 1;
        const void *argument
            = is_lone_local       ? &config->local_bytes
              : param->is_implied ? NULL
              : param->within >= 0
                  ? (const char *)self->facts.arguments[param->within] + param->offset
                  : *passed++;
        self->facts.arguments[i] = argument;
        memset(&places[i], 0, sizeof *places);
        if (param->storage) {
            if (oclc_locate_storage(param->storage, &places[i])) return 1;
        } else if (param->kind == OCLC_GLOBAL_PARAM && param->is_implied) {
            if (locate_mailbox(config->stream, &places[i])) return 1;
        } else if (param->kind == OCLC_GLOBAL_PARAM || param->kind == OCLC_CONSTANT_PARAM) {
            const void *pointer;
            memcpy(&pointer, argument, sizeof pointer);
            if (read_pointer(param, pointer, config->is_cuda, &places[i])) return 1;
        } else if (param->kind == OCLC_LOCAL_PARAM) {
            long long bytes = *(const long long *)argument;
            if (bytes < 0)
                return oclc_error("the size of local %s is negative (%lld)", param->name, bytes);
            if (!bytes && is_lone_local && !param->is_implied)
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

static struct oclc_built_variant *build(const oclc_kernel *kernel, oclc_variant *variant)
{
    struct oclc_built_program **program = &variant->program->built[oclc_device->number];
    struct oclc_built_variant **built = &variant->built[oclc_device->number];
    size_t size = sizeof **built + (kernel->param_count + variant->hidden_count) * sizeof(uint64_t);
    if (!*built) *built = (struct oclc_built_variant *)oclc_grow(NULL, 0, size);
    if (!*program) *program = (struct oclc_built_program *)oclc_grow(NULL, 0, sizeof **program);
    (*built)->program = *program;
    oclc_note_sender(kernel);
    if ((*program)->handle
        || !oclc_device->backend->build(variant->program, variant->entry, *program))
        oclc_device->backend->create_kernel(variant->entry, *built);
    return *built;
}

static int enqueue(launch *self, const oclc_variant *variant, struct oclc_built_variant *built,
                   oclcStream stream)
{
    long long *values = self->facts.values;
    const long long *new_block = variant->block, *new_size = variant->size,
                    *steps = variant->hidden;
    int changes_block = *new_block != 0, changes_size = *new_size != 0;
    unsigned long long local_bytes
        = (unsigned long long)self->local_bytes + built->static_local_bytes;
    size_t size[3], block[3];
    uint64_t hidden[variant->hidden_count + 1];
    oclc_call call
        = { self->kernel,       built,  self->facts.arguments,
            self->facts.places, hidden, variant->hidden_count,
            self->dimensions,   size,   changes_block || values[OCLC_HAS_BLOCK] ? block : NULL };
    oclc_span span = { NULL, NULL };
    void *queue;
    if (local_bytes > oclc_device->local_memory)
        return oclc_error("it needs %llu bytes of local memory, and the limit on %s is %llu",
                          local_bytes, oclc_device->name,
                          (unsigned long long)oclc_device->local_memory);
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = (size_t)values[OCLC_SIZE_X + axis];
        block[axis] = (size_t)values[OCLC_BLOCK_X + axis];
        if (changes_size) size[axis] = (size_t)oclc_evaluate(&new_size, &self->facts);
        if (!changes_block) continue;
        block[axis] = (size_t)(values[OCLC_NEW_X + axis] = oclc_evaluate(&new_block, &self->facts));
        size[axis] = (size[axis] + block[axis] - 1) / block[axis] * block[axis];
    }
    if (changes_size) call.dimensions = 3;
    if (oclc_device->is_nvidia
        && (size[0] / block[0] > INT32_MAX || (size[1] | size[2]) > INT32_MAX))
        return oclc_error_as(OCLC_INVALID_CONFIGURATION,
                             "NVIDIA's GPUs take less than 2^31 blocks along x, and less than 2^31 "
                             "work-items along y and z");
    for (unsigned i = 0; i < variant->hidden_count; i++)
        hidden[i] = (uint64_t)oclc_evaluate(&steps, &self->facts);
    if (oclc_queue_of(stream, &queue)) return 1;
    if (oclc_device->backend->launch(queue, &call, oclc_is_profiling() ? &span : NULL))
        return block[0] * block[1] * block[2] <= built->max_block
               || oclc_error_as(OCLC_OUT_OF_RESOURCES,
                                "a block of %zu x %zu x %zu is too large: for this kernel, the "
                                "limit on %s is %zu work-items",
                                block[0], block[1], block[2], oclc_device->name, built->max_block);
    if (oclc_is_profiling()) oclc_profile_launch(&call, variant->name, span, stream);
    return 0;
}

/* PoCL compiles at the first launch, on another thread, and what that sets up is torn down at exit
   before any handler that was registered earlier has run. */
static int settle_driver(void)
{
    static int is_settled;
    if (is_settled || !oclc_device->is_cpu) return 0;
    is_settled = 1;
    if (oclc_wait(NULL)) return 1;
    oclc_finish_at_exit();
    return 0;
}

/* Most launches have the shape of the one before, and what follows from that is kept. */
static int note_shape(const oclc_kernel *kernel, const oclc_launch_facts *facts)
{
    if (!memcmp(kernel->last_shape, facts->values, sizeof facts->values)) return 0;
    memcpy(kernel->last_shape, facts->values, sizeof facts->values);
    for (unsigned i = 0; i < kernel->variant_count; i++) kernel->variants[i].verdict = 0;
    return 1;
}

static int suits(oclc_variant *variant, oclc_launch_facts *facts)
{
    const long long *guard = variant->guard;
    int holds;
    if (variant->verdict) return variant->verdict > 0;
    facts->overflowed = facts->saw_arguments = 0;
    holds = oclc_evaluate(&guard, facts) && !facts->overflowed;
    if (!facts->saw_arguments) variant->verdict = holds ? 1 : -1;
    return holds;
}

static int run(const oclc_kernel *kernel, const oclc_config *config, const void **passed)
{
    oclc_place places[kernel->param_count + 1];
    const void *arguments[kernel->param_count + 1];
    launch self = { kernel, { { 0 }, kernel->params, places, arguments, 0, 0 }, 0, 1, 0 };
    oclc_variant *unbuilt = NULL;
    if (kernel->format != TABLE_FORMAT)
        return oclc_error("another version of openclc compiled it; compile it again");
    if (read_shape(&self, config)) return 1;
    if (self.is_empty) return 0;
    if (kernel->needs_double && !oclc_device->has_double)
        return oclc_error_as(OCLC_NOT_SUPPORTED, "it uses double, which %s does not support",
                             oclc_device->name);
    if (*kernel->needs_nvidia && !oclc_device->is_nvidia)
        return oclc_error_as(OCLC_NOT_SUPPORTED,
                             "it has inline PTX (%s), which only NVIDIA's GPUs run, and this is %s",
                             kernel->needs_nvidia, oclc_device->name);
    if (read_arguments(&self, config, passed, places)
        || oclc_check_demands(kernel, &self.facts, note_shape(kernel, &self.facts)))
        return 1;
    if (kernel->prints) fflush(stdout); /* The driver writes past the host's buffer. */
    for (unsigned i = 0; i < kernel->variant_count; i++) {
        oclc_variant *variant = &kernel->variants[i];
        struct oclc_built_variant *built = variant->built[oclc_device->number];
        if (!suits(variant, &self.facts)) continue;
        unbuilt = built && !built->kernel ? variant : NULL;
        /* Whatever stops an optimized variant, the kernel as written may still run. */
        built = built ? built : build(kernel, variant);
        if (built->kernel && !enqueue(&self, variant, built, config->stream))
            return settle_driver();
    }
    /* An earlier launch found that it does not build, and this one must say why too. */
    if (unbuilt) build(kernel, unbuilt);
    return 1;
}

int oclc_launch(const oclc_kernel *kernel, const oclc_config *config, const void **arguments)
{
    return oclc_leave_launch(kernel, config, oclc_enter() || run(kernel, config, arguments));
}
