/* OpenCL's memory, queues and events. */
#include "internal.h"

#define OCLC_CONTEXT ((cl_context)oclc_device->context)

enum { MIGRATED_FROM = 1 << 20, WIDEST_ALIGNMENT = 128, CUDA_ALIGNMENT = 512, LEAST_MARGIN = 4096 };

static int cl_pin(size_t size, oclc_buffer *buffer)
{
    void *queue;
    int status;
    cl_mem made;
    if (oclc_queue_of(NULL, &queue)) return 1;
    made = oclc_cl.CreateBuffer(OCLC_CONTEXT, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, NULL,
                                &status);
    if (status) return 1;
    buffer->pinning = made;
    buffer->address = oclc_cl.EnqueueMapBuffer((cl_command_queue)queue, made, 1, CL_MAP_READ_WRITE,
                                               0, size, 0, NULL, NULL, &status);
    if (status) oclc_cl.ReleaseMemObject(made);
    return status;
}

/* NVIDIA's new memory is zeros, within a larger mapping. Many CUDA programs count on that without
   knowing it: they add to what they never set, or go a row past either end. On a CPU that would
   read or break the host's heap, so there it gets zeros and margins too. */
static char *back(size_t size, oclc_memory_kind kind, oclc_buffer *buffer)
{
    uint64_t sharing = kind >= OCLC_MANAGED_MEMORY ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0;
    size_t margin = oclc_device->is_cpu && oclc_is_cuda_call() ? LEAST_MARGIN + size / 16 : 0;
    char *start;
    if (kind)
        buffer->backing = oclc_cl.SVMAlloc(OCLC_CONTEXT, CL_MEM_READ_WRITE | sharing,
                                           size + 2 * margin, WIDEST_ALIGNMENT);
    else if (margin && size <= oclc_device->max_allocation)
        buffer->backing = calloc(size + 2 * margin, 1);
    if (!buffer->backing || !margin) return (char *)buffer->backing;
    start = (char *)buffer->backing + margin;
    start -= (uintptr_t)start % CUDA_ALIGNMENT;
    return kind ? (char *)memset(start, 0, size) : start;
}

static void free_backing(const oclc_buffer *buffer, oclc_memory_kind kind)
{
    if (kind && buffer->backing)
        oclc_cl.SVMFree(OCLC_CONTEXT, buffer->backing);
    else
        free(buffer->backing);
}

static int cl_allocate(size_t size, oclc_memory_kind kind, oclc_buffer *buffer)
{
    void *queue, *start;
    int status;
    if (kind == OCLC_PINNED_MEMORY && !oclc_device->has_managed) return cl_pin(size, buffer);
    start = back(size, kind, buffer);
    if (kind && !(buffer->address = start)) return 1;
    buffer->handle = oclc_cl.CreateBuffer(
        OCLC_CONTEXT, CL_MEM_READ_WRITE | (start ? CL_MEM_USE_HOST_PTR : 0), size, start, &status);
    /* A GPU's driver finds the memory only at its first use, where a failure would mislead. */
    if (!status && !kind && oclc_device->is_gpu && size >= MIGRATED_FROM
        && !oclc_queue_of(NULL, &queue)) {
        status = oclc_cl.EnqueueMigrateMemObjects(
            (cl_command_queue)queue, 1, (cl_mem *)&buffer->handle,
            CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL);
        if (status) oclc_cl.ReleaseMemObject((cl_mem)buffer->handle);
    }
    if (status) free_backing(buffer, kind);
    return status;
}

static void cl_release(const oclc_buffer *buffer, oclc_memory_kind kind)
{
    void *queue;
    if (buffer->pinning && !oclc_queue_of(NULL, &queue))
        oclc_cl.EnqueueUnmapMemObject((cl_command_queue)queue, (cl_mem)buffer->pinning,
                                      buffer->address, 0, NULL, NULL);
    oclc_cl.ReleaseMemObject((cl_mem)(buffer->pinning ? buffer->pinning : buffer->handle));
    free_backing(buffer, kind);
}

static int cl_copy_rows(cl_command_queue queue, oclc_rows to, oclc_rows from, size_t width,
                        size_t height)
{
    const size_t region[3] = { width, height, 1 }, start[3] = { 0, 0, 0 };
    const size_t to_at[3] = { to.offset % to.pitch, to.offset / to.pitch, 0 };
    const size_t from_at[3] = { from.offset % from.pitch, from.offset / from.pitch, 0 };
    if (!to.handle)
        return oclc_cl.EnqueueReadBufferRect(queue, (cl_mem)from.handle, 0, from_at, start, region,
                                             from.pitch, 0, to.pitch, 0, (void *)to.offset, 0, NULL,
                                             NULL);
    if (!from.handle)
        return oclc_cl.EnqueueWriteBufferRect(queue, (cl_mem)to.handle, 0, to_at, start, region,
                                              to.pitch, 0, from.pitch, 0, (void *)from.offset, 0,
                                              NULL, NULL);
    return oclc_cl.EnqueueCopyBufferRect(queue, (cl_mem)from.handle, (cl_mem)to.handle, from_at,
                                         to_at, region, from.pitch, 0, to.pitch, 0, 0, NULL, NULL);
}

static int cl_copy(void *given, oclc_rows to, oclc_rows from, size_t width, size_t height)
{
    cl_command_queue queue = (cl_command_queue)given;
    if (height > 1) return oclc_status(cl_copy_rows(queue, to, from, width, height));
    if (!to.handle)
        return oclc_status(oclc_cl.EnqueueReadBuffer(queue, (cl_mem)from.handle, 0, from.offset,
                                                     width, (void *)to.offset, 0, NULL, NULL));
    if (!from.handle)
        return oclc_status(oclc_cl.EnqueueWriteBuffer(queue, (cl_mem)to.handle, 0, to.offset, width,
                                                      (void *)from.offset, 0, NULL, NULL));
    return oclc_status(oclc_cl.EnqueueCopyBuffer(queue, (cl_mem)from.handle, (cl_mem)to.handle,
                                                 from.offset, to.offset, width, 0, NULL, NULL));
}

static int cl_fill(void *queue, const oclc_place *place, int byte, size_t size)
{
    unsigned char pattern[16];
    size_t width = sizeof pattern; /* Drivers fill much faster with a wide pattern. */
    memset(pattern, byte, sizeof pattern);
    while ((place->offset | size) % width) width /= 2;
    return oclc_status(oclc_cl.EnqueueFillBuffer((cl_command_queue)queue, (cl_mem)place->handle,
                                                 pattern, width, place->offset, size, 0, NULL,
                                                 NULL));
}

static int cl_create_queue(void **queue, int is_timed)
{
    int status;
    *queue = oclc_cl.CreateCommandQueue(OCLC_CONTEXT, (cl_device_id)oclc_device->id,
                                        is_timed ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    return oclc_status(status);
}

static void cl_release_queue(void *queue) { oclc_cl.ReleaseCommandQueue((cl_command_queue)queue); }
static int cl_flush(void *queue) { return oclc_status(oclc_cl.Flush((cl_command_queue)queue)); }
static int cl_finish(void *queue) { return oclc_status(oclc_cl.Finish((cl_command_queue)queue)); }
static void cl_release_event(void *event) { oclc_cl.ReleaseEvent((cl_event)event); }
static int cl_wait(void *event)
{
    return oclc_status(oclc_cl.WaitForEvents(1, (cl_event *)&event));
}

static int cl_mark(void *queue, void **event, int is_timed)
{
    (void)is_timed;
    return oclc_status(oclc_cl.EnqueueMarkerWithWaitList((cl_command_queue)queue, 0, NULL,
                                                         (cl_event *)event))
           || cl_flush(queue);
}

static int cl_wait_on(void *queue, void *event)
{
    return oclc_status(
        oclc_cl.EnqueueBarrierWithWaitList((cl_command_queue)queue, 1, (cl_event *)&event, NULL));
}

static int cl_is_done(void *event, int *is_done)
{
    int state = 0, status = oclc_cl.GetEventInfo((cl_event)event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                 sizeof state, &state, NULL);
    *is_done = state == 0;
    return oclc_status(status ? status : state < 0 ? state : 0);
}

static int cl_time(void *event, uint32_t which, uint64_t *nanoseconds)
{
    return oclc_status(oclc_cl.GetEventProfilingInfo((cl_event)event, which, sizeof *nanoseconds,
                                                     nanoseconds, NULL));
}

static int cl_elapsed(void *from, void *to, float *milliseconds)
{
    uint64_t start, end;
    if (cl_time(from, CL_PROFILING_COMMAND_END, &start)
        || cl_time(to, CL_PROFILING_COMMAND_END, &end))
        return 1;
    *milliseconds = (float)((double)(int64_t)(end - start) / 1e6);
    return 0;
}

static void cl_read_span(oclc_span span, uint64_t *start, uint64_t *end)
{
    cl_wait(span.end);
    cl_time(span.end, CL_PROFILING_COMMAND_START, start);
    cl_time(span.end, CL_PROFILING_COMMAND_END, end);
    if (span.start && span.start != span.end) {
        cl_time(span.start, CL_PROFILING_COMMAND_END, start);
        cl_release_event(span.start);
    }
    cl_release_event(span.end);
}

const oclc_backend oclc_opencl_backend = {
    .name = "opencl",
    .list = oclc_list_opencl,
    .open = oclc_open_opencl,
    .allocate = cl_allocate,
    .release = cl_release,
    .copy = cl_copy,
    .fill = cl_fill,
    .create_queue = cl_create_queue,
    .release_queue = cl_release_queue,
    .flush = cl_flush,
    .mark = cl_mark,
    .wait_on = cl_wait_on,
    .is_done = cl_is_done,
    .elapsed = cl_elapsed,
    .release_event = cl_release_event,
    .finish = cl_finish,
    .wait = cl_wait,
    .build = oclc_build_opencl,
    .create_kernel = oclc_create_opencl_kernel,
    .launch = oclc_launch_opencl,
    .read_span = cl_read_span,
};
