/* Device memory. A device pointer is an address that no host mapping can have, and that is never
   given out twice, so a host pointer or a freed one is always recognised. */
#include "internal.h"

#define FIRST_ADDRESS 0x0880000000000000ULL
#define LAST_ADDRESS 0x7000000000000000ULL
#define SPACING 0x100000ULL

typedef struct {
    uint64_t base;
    size_t size;
    cl_mem buffer; /* Null once it is freed. */
} allocation;

static allocation *allocations; /* In order of address. */
static size_t allocation_count, allocation_room, freed_count;
static uint64_t next_address, bytes_in_use;

static int is_device_pointer(const void *pointer)
{
    return (uintptr_t)pointer >= FIRST_ADDRESS && (uintptr_t)pointer < LAST_ADDRESS;
}

/* The last allocation that starts at or before the address. */
static allocation *find_allocation(uint64_t address)
{
    size_t low = 0, high = allocation_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (allocations[middle].base <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &allocations[low - 1] : NULL;
}

int oclc_locate(const void *pointer, const char *role, const char *name, oclc_place *place)
{
    uint64_t address = (uintptr_t)pointer;
    const allocation *found = find_allocation(address);
    uint64_t offset = found ? address - found->base : 0;
    if (found && found->buffer && offset <= found->size) {
        oclc_place located = { found->buffer, found->base, offset, found->size };
        *place = located;
        return 0;
    }
    if (!pointer) return oclc_error("%s%s is a null pointer", role, name);
    if (!is_device_pointer(pointer))
        return oclc_error("%s%s is a host pointer; device memory comes from oclcMalloc", role,
                          name);
    if (found && found->buffer && offset - found->size < SPACING / 2)
        return oclc_error("%s%s points past the end of its allocation of %zu bytes", role, name,
                          found->size);
    return oclc_error("%s%s points to memory that was freed, or outside any allocation", role,
                      name);
}

static int check_size(size_t size)
{
    return (ptrdiff_t)size < 0 && oclc_error("the size is negative (%td)", (ptrdiff_t)size);
}

static int create_buffer(size_t size, cl_mem *buffer)
{
    cl_command_queue queue;
    int status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (size <= oclc_device.memory - bytes_in_use)
        *buffer = oclc_cl.CreateBuffer(oclc_device.context, CL_MEM_READ_WRITE, size ? size : 1,
                                       NULL, &status);
    /* A GPU's driver finds the memory only at its first use, where a failure would mislead. */
    if (!status && oclc_device.is_gpu && size >= SPACING && !oclc_queue_of(NULL, &queue)) {
        status = oclc_cl.EnqueueMigrateMemObjects(
            queue, 1, buffer, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL);
        if (status) oclc_cl.ReleaseMemObject(*buffer);
    }
    return status
           && oclc_error(
               "out of memory: cannot allocate %zu bytes on %s, which has %llu, of which this "
               "program holds %llu, and promises %llu in one allocation",
               size, oclc_device.name, (unsigned long long)oclc_device.memory,
               (unsigned long long)bytes_in_use, (unsigned long long)oclc_device.max_allocation);
}

static int allocate(size_t size, void **memory)
{
    allocation made = { 0, size, NULL };
    if (check_size(size) || create_buffer(size, &made.buffer)) return 1;
    /* Two libraries in one process can each have a copy of this code, so each starts elsewhere. */
    if (!next_address)
        next_address
            = FIRST_ADDRESS + ((uintptr_t)&next_address * 0x9E3779B97F4A7C15ULL >> 52 << 42);
    if (allocation_count == allocation_room) {
        allocation_room = 2 * allocation_room + 16;
        allocations = (allocation *)oclc_grow(allocations, allocation_count * sizeof made,
                                              allocation_room * sizeof made);
    }
    made.base = next_address;
    allocations[allocation_count++] = made;
    next_address += (size / SPACING + 2) * SPACING;
    bytes_in_use += size;
    *memory = (void *)(uintptr_t)made.base;
    return 0;
}

static int release(void *memory)
{
    oclc_place place;
    size_t kept = 0;
    if (!memory) return 0;
    if (oclc_locate(memory, "the argument", "", &place)) return 1;
    if (place.offset)
        return oclc_error("the argument points %zu bytes into its allocation", place.offset);
    oclc_cl.ReleaseMemObject(place.buffer);
    find_allocation(place.base)->buffer = NULL;
    bytes_in_use -= place.size;
    if (++freed_count <= allocation_count / 2) return 0;
    for (size_t i = 0; i < allocation_count; i++)
        if (allocations[i].buffer) allocations[kept++] = allocations[i];
    allocation_count = kept;
    freed_count = 0;
    return 0;
}

static int locate_range(const void *pointer, size_t size, const char *role, oclc_place *place)
{
    if (oclc_locate(pointer, role, "", place)) return 1;
    return size > place->size - place->offset
           && oclc_error(
               "%zu bytes at offset %zu go past the end of %s, an allocation of %zu bytes", size,
               place->offset, role, place->size);
}

static int check_host_side(const void *pointer, const char *role)
{
    if (!pointer) return oclc_error("%s is a null pointer", role);
    return is_device_pointer(pointer)
           && oclc_error("%s is a device pointer, but the direction says host", role);
}

static int copy_on_device(void *dst, const void *src, size_t size, cl_command_queue queue)
{
    oclc_place to, from;
    if (locate_range(dst, size, "the destination", &to)
        || locate_range(src, size, "the source", &from))
        return 1;
    if (dst == src) return 0;
    if (to.base == from.base && to.offset < from.offset + size && from.offset < to.offset + size)
        return oclc_error("the source and the destination overlap");
    return oclc_status(oclc_cl.EnqueueCopyBuffer(queue, from.buffer, to.buffer, from.offset,
                                                 to.offset, size, 0, NULL, NULL));
}

static int copy(void *dst, const void *src, size_t size, OclcMemcpyDirection direction,
                oclcStream stream, int may_return_early)
{
    int is_upload = direction == oclcMemcpyHostToDevice, status;
    const void *host = is_upload ? src : dst;
    cl_command_queue queue;
    cl_event done;
    oclc_place place;
    if (!size) return 0;
    if (check_size(size) || oclc_queue_of(stream, &queue)) return 1;
    if (direction == oclcMemcpyDeviceToDevice) return copy_on_device(dst, src, size, queue);
    if (!is_upload && direction != oclcMemcpyDeviceToHost)
        return oclc_error("%d is not a direction", (int)direction);
    if (locate_range(is_upload ? dst : src, size, is_upload ? "the destination" : "the source",
                     &place)
        || check_host_side(host, is_upload ? "the source" : "the destination"))
        return 1;
    status = is_upload ? oclc_cl.EnqueueWriteBuffer(queue, place.buffer, 0, place.offset, size, src,
                                                    0, NULL, &done)
                       : oclc_cl.EnqueueReadBuffer(queue, place.buffer, 0, place.offset, size, dst,
                                                   0, NULL, &done);
    if (oclc_status(status)) return 1;
    if (!may_return_early || !oclc_is_pinned(host, size)) return oclc_wait(done);
    oclc_cl.ReleaseEvent(done);
    return oclc_status(oclc_cl.Flush(queue));
}

static int fill(void *dst, int byte, size_t size, oclcStream stream)
{
    unsigned char pattern[16];
    size_t width = sizeof pattern; /* Drivers fill much faster with a wide pattern. */
    cl_command_queue queue;
    oclc_place place;
    if (!size) return 0;
    if (check_size(size) || locate_range(dst, size, "the destination", &place)
        || oclc_queue_of(stream, &queue))
        return 1;
    memset(pattern, byte, sizeof pattern);
    while ((place.offset | size) % width) width /= 2;
    return oclc_status(oclc_cl.EnqueueFillBuffer(queue, place.buffer, pattern, width, place.offset,
                                                 size, 0, NULL, NULL));
}

void *oclcMalloc(size_t size)
{
    void *memory = MEM_FAILURE;
    oclc_leave("oclcMalloc", oclc_enter() || allocate(size, &memory));
    return memory;
}

int oclcFree(void *memory) { return oclc_leave("oclcFree", oclc_enter() || release(memory)); }

int oclcMemcpy(void *dst, const void *src, size_t size, OclcMemcpyDirection direction)
{
    return oclc_leave("oclcMemcpy", oclc_enter() || copy(dst, src, size, direction, NULL, 0));
}

int oclcMemcpyAsync(void *dst, const void *src, size_t size, OclcMemcpyDirection direction,
                    oclcStream stream)
{
    return oclc_leave("oclcMemcpyAsync",
                      oclc_enter() || copy(dst, src, size, direction, stream, 1));
}

int oclcMemset(void *dst, int byte, size_t size)
{
    return oclc_leave("oclcMemset", oclc_enter() || fill(dst, byte, size, NULL));
}

int oclcMemsetAsync(void *dst, int byte, size_t size, oclcStream stream)
{
    return oclc_leave("oclcMemsetAsync", oclc_enter() || fill(dst, byte, size, stream));
}

cl_mem oclcBuffer(const void *memory, size_t *offset)
{
    oclc_place place = { NULL, 0, 0, 0 };
    oclc_leave("oclcBuffer", oclc_enter() || oclc_locate(memory, "the argument", "", &place));
    if (offset) *offset = place.offset;
    return place.buffer;
}
