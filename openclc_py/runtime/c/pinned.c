/* Host memory that the device can copy to and from directly. */
#include "internal.h"

typedef struct pinned {
    char *memory;
    size_t size;
    cl_mem buffer;
    struct pinned *next;
} pinned;

static pinned *pinned_blocks;

int oclc_is_pinned(const void *memory, size_t size)
{
    for (const pinned *block = pinned_blocks; block; block = block->next)
        if (size <= block->size
            && (uintptr_t)memory - (uintptr_t)block->memory <= block->size - size)
            return 1;
    return 0;
}

static int pin(size_t size, void **memory)
{
    cl_command_queue queue;
    pinned made = { NULL, size ? size : 1, NULL, pinned_blocks };
    int status;
    if (oclc_queue_of(NULL, &queue)) return 1;
    made.buffer = oclc_cl.CreateBuffer(
        oclc_device.context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, made.size, NULL, &status);
    if (!status) {
        made.memory = (char *)oclc_cl.EnqueueMapBuffer(queue, made.buffer, 1, CL_MAP_READ_WRITE, 0,
                                                       made.size, 0, NULL, NULL, &status);
        if (status) oclc_cl.ReleaseMemObject(made.buffer);
    }
    if (status)
        return oclc_error("out of memory: cannot pin %zu bytes (%s)", size, opencl_errstr(status));
    pinned_blocks = (pinned *)oclc_grow(NULL, 0, sizeof made);
    *pinned_blocks = made;
    *memory = made.memory;
    return 0;
}

static int unpin(void *memory)
{
    cl_command_queue queue;
    pinned **link = &pinned_blocks, *block;
    int status;
    if (!memory) return 0;
    while (*link && (*link)->memory != memory) link = &(*link)->next;
    if (!(block = *link))
        return oclc_error("the argument is not from oclcMallocHost, or was freed");
    /* The default stream waits for any copy that still uses the memory. */
    if (oclc_queue_of(NULL, &queue)) return 1;
    status = oclc_cl.EnqueueUnmapMemObject(queue, block->buffer, memory, 0, NULL, NULL);
    oclc_cl.ReleaseMemObject(block->buffer);
    *link = block->next;
    free(block);
    return oclc_status(status);
}

void *oclcMallocHost(size_t size)
{
    void *memory = MEM_FAILURE;
    oclc_leave("oclcMallocHost", oclc_enter() || pin(size, &memory));
    return memory;
}

int oclcFreeHost(void *memory) { return oclc_leave("oclcFreeHost", oclc_enter() || unpin(memory)); }
