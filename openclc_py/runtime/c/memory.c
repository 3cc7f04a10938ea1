/* Device memory. A device pointer is an address that no host mapping can have, and that is never
   given out twice, so a host pointer or a freed one is always recognised. Only memory that the host
   shares, or whose address a kernel may find in memory, has its real address. */
#include "internal.h"

#define FIRST_ADDRESS 0x0880000000000000ULL
#define LAST_ADDRESS 0x7000000000000000ULL
#define SPACING 0x100000ULL

typedef struct {
    uint64_t base, serial, version; /* `serial` is 0 once it is freed. */
    size_t size;
    oclc_memory_kind kind;
    oclc_buffer buffer;
    oclc_device_info *device;
} allocation;

typedef struct symbol {
    const void *host;
    oclc_storage *storage;
    size_t offset, size;
    int is_managed;
    struct symbol *next;
} symbol;

static allocation *allocations; /* In order of address. */
static size_t allocation_count, allocation_room, freed_count;
static uint64_t next_address, change_count;
static oclc_memory_kind usual_kind;
static symbol *symbols;

void oclc_use_real_addresses(void) { usual_kind = OCLC_ADDRESSED_MEMORY; }

/* How many start at or before the address. */
static size_t count_up_to(uint64_t address)
{
    size_t low = 0, high = allocation_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (allocations[middle].base <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static allocation *last_before(const void *pointer)
{
    size_t count = count_up_to((uintptr_t)pointer);
    return count && allocations[count - 1].serial ? &allocations[count - 1] : NULL;
}

static void describe_place(const allocation *found, size_t offset, oclc_place *place)
{
    oclc_place described = { found->buffer.handle, found->serial, found->version, offset,
                             found->size,          found->kind,   found->device };
    *place = described;
}

int oclc_is_allocated(const void *pointer, oclc_place *place)
{
    allocation *found = last_before(pointer);
    if (!found || (uintptr_t)pointer - found->base > found->size) return 0;
    found->version++;
    describe_place(found, (uintptr_t)pointer - found->base, place);
    return 1;
}

int oclc_is_device_pointer(const void *pointer)
{
    return (uintptr_t)pointer >= FIRST_ADDRESS && (uintptr_t)pointer < LAST_ADDRESS;
}

int oclc_locate(const void *pointer, const char *role, const char *name, oclc_place *place)
{
    const allocation *found;
    if (oclc_is_allocated(pointer, place)) return 0;
    if (!pointer) return oclc_error("%s%s is a null pointer", role, name);
    if (!oclc_is_device_pointer(pointer))
        return oclc_error("%s%s is a host pointer%s; device memory comes from %s", role, name,
                          usual_kind ? ", or was freed" : "", oclc_allocator_name());
    found = last_before(pointer);
    if (found && (uintptr_t)pointer - found->base - found->size < SPACING / 2)
        return oclc_error("%s%s points past the end of its allocation of %zu bytes", role, name,
                          found->size);
    return oclc_error("%s%s points to memory that was freed, or outside any allocation", role,
                      name);
}

static void forget_freed(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < allocation_count; i++)
        if (allocations[i].serial) allocations[kept++] = allocations[i];
    allocation_count = kept;
    freed_count = 0;
}

static void remember(const allocation *made)
{
    size_t position;
    /* A real address can come again, and must not be found within what was freed. */
    if (made->kind && freed_count) forget_freed();
    if (allocation_count == allocation_room) {
        allocation_room = 2 * allocation_room + 16;
        allocations = (allocation *)oclc_grow(allocations, allocation_count * sizeof *made,
                                              allocation_room * sizeof *made);
    }
    position = count_up_to(made->base);
    memmove(&allocations[position + 1], &allocations[position],
            (allocation_count++ - position) * sizeof *made);
    allocations[position] = *made;
}

static int check_kind(oclc_memory_kind kind)
{
    if (kind == OCLC_MANAGED_MEMORY && !oclc_device->has_managed)
        return oclc_error_as(
            OCLC_NOT_SUPPORTED, "%s has no memory that the host shares%s", oclc_device->name,
            oclc_device->is_nvidia ? " under OpenCL; build with the [cuda] extra" : "");
    return kind == OCLC_ADDRESSED_MEMORY && !oclc_device->has_addresses
           && oclc_error_as(OCLC_NOT_SUPPORTED,
                            "a kernel reads pointers from memory, which %s does not support",
                            oclc_device->name);
}

static int allocate(size_t size, oclc_memory_kind kind, void **memory)
{
    oclc_device_info *device = oclc_device;
    allocation made = { 0, 0, 0, size, kind, { NULL, NULL, NULL, NULL }, device };
    int is_devices = kind <= OCLC_ADDRESSED_MEMORY;
    if ((ptrdiff_t)size < 0)
        return oclc_error_as(OCLC_OUT_OF_MEMORY, "the size is negative (%td)", (ptrdiff_t)size);
    if (check_kind(kind)) return 1;
    /* With a byte more, the end of one allocation is never the start of another. */
    if ((is_devices && size > device->memory - device->bytes_in_use)
        || device->backend->allocate(size + (kind || !size), kind, &made.buffer))
        return oclc_error_as(
            OCLC_OUT_OF_MEMORY,
            "out of memory: cannot allocate %zu bytes on %s, which has %llu, of which this "
            "program holds %llu, and promises %llu in one allocation",
            size, device->name, (unsigned long long)device->memory,
            (unsigned long long)device->bytes_in_use, (unsigned long long)device->max_allocation);
    /* Two libraries in one process can each have a copy of this code, so each starts elsewhere. */
    if (!next_address)
        next_address
            = FIRST_ADDRESS + ((uintptr_t)&next_address * 0x9E3779B97F4A7C15ULL >> 52 << 42);
    made.base = kind ? (uintptr_t)made.buffer.address : next_address;
    made.serial = ++change_count;
    remember(&made);
    next_address += (size / SPACING + 2) * SPACING;
    device->bytes_in_use += is_devices ? size : 0;
    *memory = (void *)(uintptr_t)made.base;
    return 0;
}

static int release(void *memory, int is_pinned)
{
    oclc_place place;
    allocation freed, *found;
    if (!memory) return 0;
    if (is_pinned && (!oclc_is_allocated(memory, &place) || place.kind != OCLC_PINNED_MEMORY))
        return oclc_error("the argument is not from oclcMallocHost, or was freed");
    if (oclc_locate(memory, "the argument", "", &place)) return 1;
    if (place.kind == OCLC_PINNED_MEMORY && !is_pinned)
        return oclc_error("the argument is host memory, which oclcFreeHost frees");
    if (place.offset)
        return oclc_error("the argument points %zu bytes into its allocation", place.offset);
    found = last_before(memory);
    freed = *found;
    found->serial = 0;
    change_count++;
    if (++freed_count > allocation_count / 2) forget_freed();
    oclc_device = freed.device;
    /* Only OpenCL's own buffers outlive the commands that use them. */
    if (freed.kind || freed.buffer.backing || freed.device->backend != &oclc_opencl_backend)
        oclc_wait(NULL);
    freed.device->backend->release(&freed.buffer, freed.kind);
    freed.device->bytes_in_use -= freed.kind <= OCLC_ADDRESSED_MEMORY ? freed.size : 0;
    return 0;
}

uint64_t oclc_real_addresses(void *const **addresses, size_t *count)
{
    static void **listed;
    static size_t listed_count;
    static uint64_t listed_for;
    uint64_t state = change_count * OCLC_MOST_DEVICES + (uint64_t)oclc_device->number;
    if (listed_for != state) {
        listed = (void **)oclc_grow(listed, 0, (allocation_count + 1) * sizeof *listed);
        listed_count = 0;
        for (const allocation *each = allocations; each < allocations + allocation_count; each++)
            if (each->serial && each->kind && each->buffer.handle && each->device == oclc_device)
                listed[listed_count++] = each->buffer.address;
    }
    *addresses = listed;
    *count = listed_count;
    return listed_for = state;
}

static int holds_managed(const oclc_storage *storage)
{
    const symbol *each = symbols;
    while (each && !(each->storage == storage && each->is_managed)) each = each->next;
    return each != NULL;
}

static int allocate_storage(oclc_storage *storage, void **address)
{
    if (!holds_managed(storage)) return allocate(storage->size, usual_kind, address);
    if (oclc_device->number)
        return oclc_error_as(OCLC_NOT_SUPPORTED, "only device 0 can use __managed__ variables");
    return allocate(storage->size, OCLC_MANAGED_MEMORY, address);
}

int oclc_locate_storage(oclc_storage *storage, oclc_place *place)
{
    void **address = &storage->addresses[oclc_device->number], *queue;
    const oclc_backend *backend = oclc_device->backend;
    int is_new = !*address;
    oclc_rows to = { NULL, 0, 0 }, from = { NULL, (uintptr_t)storage->initial, 0 };
    if (is_new && allocate_storage(storage, address)) return 1;
    describe_place(last_before(*address), 0, place);
    to.handle = place->handle;
    return is_new
           && (oclc_queue_of(NULL, &queue) || backend->fill(queue, place, 0, storage->size)
               || (storage->initial_size
                   && backend->copy(queue, to, from, storage->initial_size, 1)));
}

void oclc_add_symbol(const void *host, oclc_storage *storage, size_t offset, size_t size,
                     int is_managed)
{
    symbol added = { host, storage, offset, size, is_managed, symbols };
    symbols = (symbol *)oclc_grow(NULL, 0, sizeof added);
    *symbols = added;
}

/* The host names a managed variable by its real address, once it has that. */
static int is_named_by(const symbol *each, const void *host)
{
    uintptr_t start = each->is_managed ? (uintptr_t)each->storage->addresses[0] : 0;
    return each->host == host || (start && start + each->offset == (uintptr_t)host);
}

static int find_symbol(const void *host, void **address, size_t *size)
{
    const symbol *found = symbols;
    oclc_place place;
    while (found && !is_named_by(found, host)) found = found->next;
    if (!found) return oclc_error_as(OCLC_INVALID_SYMBOL, "this is no variable of the device");
    if (oclc_locate_storage(found->storage, &place)) return 1;
    *address = (char *)found->storage->addresses[oclc_device->number] + found->offset;
    *size = found->size;
    return 0;
}

int oclc_find_symbol(const void *host, void **address, size_t *size)
{
    return oclc_leave("a symbol", oclc_enter() || find_symbol(host, address, size));
}

int oclc_describe_pointer(const void *pointer, int *type, int *device)
{
    static const int types[] = { [OCLC_PLAIN_MEMORY] = 2,
                                 [OCLC_ADDRESSED_MEMORY] = 2,
                                 [OCLC_MANAGED_MEMORY] = 3,
                                 [OCLC_PINNED_MEMORY] = 1 };
    oclc_place place;
    int failed = oclc_enter(), is_known = !failed && oclc_is_allocated(pointer, &place);
    *type = is_known ? types[place.kind] : 0;
    *device = is_known ? place.device->number : -2;
    return oclc_leave("a pointer", failed);
}

static void *allocated(const char *function, size_t size, oclc_memory_kind kind)
{
    void *memory = MEM_FAILURE;
    oclc_leave(function, oclc_enter() || allocate(size, kind, &memory));
    return memory;
}

void *oclcMalloc(size_t size) { return allocated("oclcMalloc", size, usual_kind); }
void *oclcMallocHost(size_t size) { return allocated("oclcMallocHost", size, OCLC_PINNED_MEMORY); }
void *oclcMallocManaged(size_t size)
{
    return allocated("oclcMallocManaged", size, OCLC_MANAGED_MEMORY);
}

int oclcFree(void *memory) { return oclc_leave("oclcFree", oclc_enter() || release(memory, 0)); }
int oclcFreeHost(void *memory)
{
    return oclc_leave("oclcFreeHost", oclc_enter() || release(memory, 1));
}

cl_mem oclcBuffer(const void *memory, size_t *offset)
{
    oclc_place place;
    memset(&place, 0, sizeof place);
    oclc_leave("oclcBuffer", oclc_enter() || oclc_require_opencl()
                                 || oclc_locate(memory, "the argument", "", &place));
    if (offset) *offset = place.offset;
    return (cl_mem)place.handle;
}
