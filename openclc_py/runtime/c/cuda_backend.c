/* NVIDIA's own driver API, which launches in half the time of its OpenCL. It runs the PTX. */
#include "internal.h"

#include "cuda_driver.h"
#include "system.h"

static oclc_cuda cu;
static void *first_events[OCLC_MOST_DEVICES]; /* A profile's times count from these. */

static int cu_status(int status)
{
    const char *text = "an unknown error";
    if (!status) return 0;
    cu.GetErrorString(status, &text);
    return oclc_error_as(status, "the driver reports: %s (%d)", text, status);
}

static int cu_attribute(int which, void *id)
{
    int value = 0;
    cu.DeviceGetAttribute(&value, which, (int)(intptr_t)id);
    return value;
}

static void cu_describe(oclc_device_info *device, int id)
{
    int version = 0;
    size_t memory = 0;
    memset(device, 0, sizeof *device);
    device->id = (void *)(intptr_t)id;
    cu.DeviceGetName(device->name, sizeof device->name, id);
    cu.DriverGetVersion(&version);
    cu.DeviceTotalMem_v2(&memory, id);
    snprintf(device->platform, sizeof device->platform, "%s", oclc_cuda_platform);
    snprintf(device->version, sizeof device->version, "CUDA %d.%d", version / 1000,
             version % 1000 / 10);
    device->is_gpu = device->is_nvidia = device->has_double = device->has_addresses = 1;
    device->has_own_memory = !cu_attribute(CU_DEVICE_INTEGRATED, device->id);
    device->has_managed = cu_attribute(CU_DEVICE_MANAGED_MEMORY, device->id);
    device->capability = 10 * cu_attribute(CU_DEVICE_MAJOR, device->id)
                         + cu_attribute(CU_DEVICE_MINOR, device->id);
    device->units = (uint32_t)cu_attribute(CU_DEVICE_MULTIPROCESSORS, device->id);
    device->megahertz = (uint32_t)cu_attribute(CU_DEVICE_KILOHERTZ, device->id) / 1000;
    device->max_block = (size_t)cu_attribute(CU_DEVICE_MAX_THREADS, device->id);
    for (int axis = 0; axis < 3; axis++)
        device->max_block_sizes[axis]
            = (size_t)cu_attribute(CU_DEVICE_MAX_BLOCK_X + axis, device->id);
    device->memory = device->max_allocation = memory;
    device->local_memory = (uint64_t)cu_attribute(CU_DEVICE_MAX_SHARED_MEMORY, device->id);
    device->constant_memory = (uint64_t)cu_attribute(CU_DEVICE_CONSTANT_MEMORY, device->id);
}

static size_t cu_list(oclc_device_info *devices, size_t room)
{
    void *library = dlopen(OCLC_CUDA_LIBRARY, RTLD_NOW);
    int present = 0, id, is_whole = 1;
    size_t count = 0;
    if (!library) return 0;
#define OCLC_FIND_CUDA(name, ...) is_whole &= !!(*(void **)&cu.name = dlsym(library, "cu" #name));
    OCLC_CUDA_FUNCTIONS(OCLC_FIND_CUDA)
    if (!is_whole || cu.Init(0) || cu.DeviceGetCount(&present)) return 0;
    for (int i = 0; i < present && count < room && !cu.DeviceGet(&id, i); i++) {
        cu_describe(&devices[count], id);
        count += devices[count].capability >= oclc_oldest_cuda;
    }
    return count;
}

static int cu_open(oclc_device_info *device, int must_run)
{
    (void)must_run;
    if (oclc_needs_opencl)
        return oclc_error("the program has a kernel without PTX, or uses images or OpenCL itself");
    return cu_status(cu.DevicePrimaryCtxRetain(&device->context, (int)(intptr_t)device->id));
}

/* A stream knows its context, so a launch and a wait need none. */
static void cu_enter(void) { cu.CtxSetCurrent(oclc_device->context); }

static int cu_allocate(size_t size, oclc_memory_kind kind, oclc_buffer *buffer)
{
    cu_enter();
    int status = kind == OCLC_PINNED_MEMORY
                     ? cu.MemHostAlloc(&buffer->handle, size, CU_PORTABLE_AND_MAPPED)
                 : kind == OCLC_MANAGED_MEMORY
                     ? cu.MemAllocManaged(&buffer->handle, size, CU_ATTACH_GLOBAL)
                     : cu.MemAlloc_v2(&buffer->handle, size);
    buffer->address = buffer->handle;
    return status;
}

static void cu_release(const oclc_buffer *buffer, oclc_memory_kind kind)
{
    cu_enter();
    (kind == OCLC_PINNED_MEMORY ? cu.MemFreeHost : cu.MemFree_v2)(buffer->handle);
}

static cu_rows cu_rows_of(oclc_rows rows)
{
    void *address = (void *)((uintptr_t)rows.handle + rows.offset);
    cu_rows described
        = { 0,    0,         rows.handle ? CU_MEMORY_UNIFIED : CU_MEMORY_HOST, address, address,
            NULL, rows.pitch };
    return described;
}

static int cu_copy(void *queue, oclc_rows to, oclc_rows from, size_t width, size_t height)
{
    cu_enter();
    cu_rectangle rows = { cu_rows_of(from), cu_rows_of(to), width, height };
    return cu_status(height > 1 ? cu.Memcpy2DAsync_v2(&rows, queue)
                                : cu.MemcpyAsync(rows.to.device, rows.from.device, width, queue));
}

static int cu_fill(void *queue, const oclc_place *place, int byte, size_t size)
{
    cu_enter();
    return cu_status(
        cu.MemsetD8Async((char *)place->handle + place->offset, (unsigned char)byte, size, queue));
}

static int cu_prefetch(void *queue, const oclc_place *place, size_t size, int to_host)
{
    cu_enter();
    return cu_attribute(CU_DEVICE_CONCURRENT_MANAGED_ACCESS, oclc_device->id)
           && cu_status(cu.MemPrefetchAsync((char *)place->handle + place->offset, size,
                                            to_host ? -1 : (int)(intptr_t)oclc_device->id, queue));
}

static int cu_create_queue(void **queue, int is_timed)
{
    cu_enter();
    (void)is_timed;
    return cu_status(cu.StreamCreate(queue, CU_STREAM_NON_BLOCKING));
}

static void cu_release_queue(void *queue) { cu.StreamDestroy_v2(queue); }
static int cu_finish(void *queue) { return cu_status(cu.StreamSynchronize(queue)); }
static int cu_wait(void *event) { return cu_status(cu.EventSynchronize(event)); }
static int cu_wait_on(void *queue, void *event)
{
    return cu_status(cu.StreamWaitEvent(queue, event, 0));
}
static void cu_release_event(void *event) { cu.EventDestroy_v2(event); }

static int cu_mark(void *queue, void **event, int is_timed)
{
    cu_enter();
    return cu_status(cu.EventCreate(event, is_timed ? 0 : CU_EVENT_UNTIMED))
           || cu_status(cu.EventRecord(*event, queue));
}

static int cu_is_done(void *event, int *is_done)
{
    int status = cu.EventQuery(event);
    *is_done = !status;
    return status != CU_NOT_READY && cu_status(status);
}

static int cu_elapsed(void *from, void *to, float *milliseconds)
{
    cu_enter();
    return cu_status(cu.EventElapsedTime(milliseconds, from, to));
}

/* Makes code of the comments that start with `mark`, and tells whether there were any. */
static int cu_uncomment(char *ptx, const char *mark)
{
    char *found = strstr(ptx, mark);
    for (char *each = found; each; each = strstr(each, mark)) memset(each, ' ', strlen(mark));
    return found != NULL;
}

static int cu_build(const oclc_program *program, const char *entry,
                    struct oclc_built_program *built)
{
    cu_enter();
    char log[2048] = "",
         *ptx = strcpy((char *)oclc_grow(NULL, 0, strlen(program->ptx) + 1), program->ptx);
    int options[] = { CU_JIT_ERROR_LOG, CU_JIT_ERROR_LOG_SIZE }, status;
    void *values[] = { log, (void *)sizeof log };
    (void)entry;
    cu_uncomment(ptx, "//cuda:");
    built->can_overlap = oclc_device->capability >= oclc_oldest_overlap && cu_uncomment(ptx, "//overlap:");
    status = cu.ModuleLoadDataEx(&built->handle, ptx, 2, options, values);
    if (!status && strstr(ptx, " oclc_constants["))
        status = cu.ModuleGetGlobal_v2(&built->constants, NULL, built->handle, "oclc_constants");
    free(ptx);
    built->form = "ptx";
    if (status) built->handle = NULL;
    return status
           && oclc_error_as(OCLC_DRIVER_FAILURE, "%s cannot build it (%d)\n%s", oclc_device->name,
                            status, log);
}

static int cu_create_kernel(const char *entry, struct oclc_built_variant *built)
{
    cu_enter();
    int threads = 0, shared = 0;
    if (cu_status(cu.ModuleGetFunction(&built->kernel, built->program->handle, entry))) return 1;
    cu.FuncGetAttribute(&threads, CU_FUNCTION_MAX_THREADS, built->kernel);
    cu.FuncGetAttribute(&shared, CU_FUNCTION_SHARED_BYTES, built->kernel);
    built->max_block = (size_t)threads;
    built->static_local_bytes = (uint64_t)shared;
    return 0;
}

/* Each program has its own copy of the `__constant__` variables. */
static int cu_update_constants(void *queue, struct oclc_built_program *program,
                               const oclc_place *place)
{
    if (program->constants_queue == queue && program->constants_version == place->version) return 0;
    cu_enter();
    program->constants_queue = queue;
    program->constants_version = place->version;
    return cu_status(cu.MemcpyAsync(program->constants, place->handle, place->size, queue));
}

/* A grid that is too tall or deep runs in parts. emit/libraries/ptx.cl.in describes `grid`. */
static int cu_launch_parts(cu_launch_config *config, const oclc_call *call, const void **params,
                           uint32_t *grid)
{
    unsigned *block = config->block, *blocks = grid + 6;
    for (unsigned axis = 0, room = 256; axis < 3; axis++) {
        block[axis] = call->block ? (unsigned)call->block[axis] : axis < 2 || room < 64 ? room : 64;
        while (call->size[axis] % block[axis]) block[axis]--;
        room /= block[axis];
        blocks[axis] = (unsigned)(call->size[axis] / block[axis]);
    }
    for (grid[2] = 0; grid[2] < blocks[2]; grid[2] += CU_MOST_BLOCKS)
        for (grid[1] = 0; grid[1] < blocks[1]; grid[1] += CU_MOST_BLOCKS) {
            config->grid[0] = blocks[0];
            for (unsigned axis = 1; axis < 3; axis++) {
                unsigned left = blocks[axis] - grid[axis];
                config->grid[axis] = left < CU_MOST_BLOCKS ? left : CU_MOST_BLOCKS;
                grid[3 + axis] = grid[axis] * block[axis];
            }
            if (cu_status(cu.LaunchKernelEx(config, call->built->kernel, params, NULL))) return 1;
        }
    return 0;
}

static int cu_launch(void *queue, const oclc_call *call, oclc_span *span)
{
    static _Alignas(8) const cu_launch_attribute overlap = { CU_LAUNCH_MAY_OVERLAP, 0, { 1 } };
    struct oclc_built_variant *built = call->built;
    cu_launch_config config = { .stream = queue, .attributes = &overlap };
    unsigned count = call->kernel->param_count;
    const void *params[count + 2];
    uint32_t grid[10] = { [9] = call->dimensions };
    uint64_t local_bytes = 0, *offsets = call->hidden;
    void **first_event = &first_events[oclc_device->number];
    for (unsigned i = 0; i < count; i++) {
        const oclc_param *param = &call->kernel->params[i];
        params[i] = param->kind == OCLC_VALUE_PARAM ? call->arguments[i] : &built->arguments[i];
        built->arguments[i] = (uintptr_t)call->places[i].handle + call->places[i].offset;
        /* The pointer has its offset now, and those come first among the hidden values. */
        if ((param->kind == OCLC_GLOBAL_PARAM || param->kind == OCLC_CONSTANT_PARAM)
            && !param->is_implied)
            *offsets++ = 0;
        if (param->kind == OCLC_LOCAL_PARAM) {
            built->arguments[i] = (local_bytes + 127) / 128 * 128;
            local_bytes = built->arguments[i] + *(const uint64_t *)call->arguments[i];
        } else if (param->kind == OCLC_CONSTANT_PARAM && built->program->constants
                   && cu_update_constants(queue, built->program, &call->places[i])) {
            return 1;
        }
    }
    if (call->hidden_count) params[count++] = call->hidden;
    params[count] = grid;
    /* Beyond 48 KiB, a kernel must ask. */
    if (local_bytes > built->allowed_local_bytes
        && local_bytes + built->static_local_bytes > 48 << 10) {
        cu_enter();
        if (cu_status(cu.FuncSetAttribute(built->kernel, CU_FUNCTION_MAX_DYNAMIC_SHARED_BYTES,
                                          (int)local_bytes)))
            return 1;
        built->allowed_local_bytes = local_bytes;
    }
    if (span
        && ((!*first_event && cu_mark(queue, first_event, 1)) || cu_mark(queue, &span->start, 1)))
        return 1;
    config.local_bytes = (unsigned)local_bytes;
    config.attribute_count = (unsigned)built->program->can_overlap;
    return cu_launch_parts(&config, call, params, grid)
           || (span && cu_mark(queue, &span->end, 1));
}

static void cu_read_span(oclc_span span, uint64_t *start, uint64_t *end)
{
    float since_first = 0, duration = 0;
    cu_wait(span.end);
    cu_elapsed(first_events[oclc_device->number], span.start, &since_first);
    cu_elapsed(span.start, span.end, &duration);
    *start = (uint64_t)(int64_t)((double)since_first * 1e6);
    *end = *start + (uint64_t)((double)duration * 1e6);
    cu_release_event(span.start);
    cu_release_event(span.end);
}

const oclc_backend oclc_cuda_backend = {
    .name = "cuda",
    .times_any_queue = 1,
    .copies_uploads_aside = 1,
    .list = cu_list,
    .open = cu_open,
    .allocate = cu_allocate,
    .release = cu_release,
    .copy = cu_copy,
    .fill = cu_fill,
    .prefetch = cu_prefetch,
    .create_queue = cu_create_queue,
    .release_queue = cu_release_queue,
    .mark = cu_mark,
    .wait_on = cu_wait_on,
    .is_done = cu_is_done,
    .elapsed = cu_elapsed,
    .release_event = cu_release_event,
    .finish = cu_finish,
    .wait = cu_wait,
    .build = cu_build,
    .create_kernel = cu_create_kernel,
    .launch = cu_launch,
    .read_span = cu_read_span,
};
