/* Copies and fills. */
#include "internal.h"

typedef struct {
    oclc_rows rows;
    oclc_place place; /* Its serial is 0 for ordinary host memory. */
} side;

typedef enum { ON_HOST, ON_DEVICE, ON_EITHER } claim;

static int check_size(size_t size)
{
    return (ptrdiff_t)size < 0 && oclc_error("the size is negative (%td)", (ptrdiff_t)size);
}

static int check_range(const oclc_place *place, size_t size, const char *role)
{
    return size > place->size - place->offset
           && oclc_error(
               "%zu bytes at offset %zu go past the end of %s, an allocation of %zu bytes", size,
               place->offset, role, place->size);
}

static int read_side(const void *pointer, size_t pitch, size_t width, size_t height, claim where,
                     const char *role, side *read)
{
    size_t reach;
    int is_known;
    memset(read, 0, sizeof *read);
    if (height > 1 && pitch < width)
        return oclc_error_as(OCLC_INVALID_PITCH, "the pitch of %s is less than the width", role);
    if (__builtin_mul_overflow(pitch, height - 1, &reach) || check_size(reach | width))
        return oclc_error("the size is negative, or too large");
    if (!pointer) return oclc_error("%s is a null pointer", role);
    is_known = oclc_is_allocated(pointer, &read->place);
    if (where == ON_HOST
        && (is_known ? read->place.kind <= OCLC_ADDRESSED_MEMORY : oclc_is_device_pointer(pointer)))
        return oclc_error("%s is a device pointer, but the direction says host", role);
    if (!is_known && (where == ON_DEVICE || oclc_is_device_pointer(pointer)))
        return oclc_locate(pointer, role, "", &read->place);
    read->rows.pitch = pitch;
    read->rows.offset = (uintptr_t)pointer;
    if (is_known && read->place.kind != OCLC_PINNED_MEMORY) {
        read->rows.handle = read->place.handle;
        read->rows.offset = read->place.offset;
    }
    return is_known && check_range(&read->place, reach + width, role);
}

static int copy_on_host(side to, side from, size_t width, size_t height, oclcStream stream)
{
    if (oclc_finish(stream)) return 1;
    for (size_t row = 0; row < height; row++)
        memmove((char *)to.rows.offset + row * to.rows.pitch,
                (char *)from.rows.offset + row * from.rows.pitch, width);
    return 0;
}

static int copy_timed(void *queue, oclc_rows to, oclc_rows from, size_t width, size_t height,
                      oclcStream stream)
{
    const oclc_backend *backend = oclc_device->backend;
    const char *direction = !to.handle ? "from" : from.handle ? "within" : "to";
    oclc_span span;
    if (backend->mark(queue, &span.start, 1)) return 1;
    if (backend->copy(queue, to, from, width, height) || backend->mark(queue, &span.end, 1)) {
        backend->release_event(span.start);
        return 1;
    }
    oclc_profile_copy(direction, width * height, span, stream);
    return 0;
}

static int copy_rows(side to, side from, size_t width, size_t height, oclcStream stream,
                     int may_return_early)
{
    oclc_device_info *device = to.rows.handle ? to.place.device : from.place.device;
    int is_on_device = to.rows.handle && from.rows.handle;
    int is_shared = to.place.kind >= OCLC_MANAGED_MEMORY || from.place.kind >= OCLC_MANAGED_MEMORY;
    void *queue;
    oclc_device = device;
    if (oclc_queue_of(stream, &queue)
        || (oclc_is_profiling_copies()
                ? copy_timed(queue, to.rows, from.rows, width, height, stream)
                : device->backend->copy(queue, to.rows, from.rows, width, height)))
        return 1;
    if (to.place.serial && from.place.serial && (may_return_early || (is_on_device && !is_shared)))
        return device->backend->flush && device->backend->flush(queue);
    if (!from.place.serial && !is_shared && device->backend->copies_uploads_aside) return 0;
    return oclc_finish(stream);
}

static int copy_across(side to, side from, size_t width, size_t height, oclcStream stream)
{
    side between;
    int failed;
    memset(&between, 0, sizeof between);
    between.rows.offset = (uintptr_t)oclc_grow(NULL, 0, width * height);
    between.rows.pitch = width;
    failed = oclc_finish(stream) || copy_rows(between, from, width, height, NULL, 0)
             || copy_rows(to, between, width, height, NULL, 0);
    free((void *)between.rows.offset);
    return failed;
}

static int copy(void *dst, size_t dst_pitch, const void *src, size_t src_pitch, size_t width,
                size_t height, OclcMemcpyDirection direction, oclcStream stream,
                int may_return_early)
{
    static const claim claims[][2] = { { ON_HOST, ON_DEVICE },
                                       { ON_DEVICE, ON_HOST },
                                       { ON_DEVICE, ON_DEVICE },
                                       { ON_HOST, ON_HOST },
                                       { ON_EITHER, ON_EITHER } };
    side to, from;
    if ((unsigned)direction >= sizeof claims / sizeof *claims)
        return oclc_error_as(OCLC_INVALID_DIRECTION, "%d is not a direction", (int)direction);
    if (!width || !height) return 0;
    if (check_size(width) || oclc_check_stream(stream)
        || read_side(dst, dst_pitch, width, height, claims[direction][0], "the destination", &to)
        || read_side(src, src_pitch, width, height, claims[direction][1], "the source", &from))
        return 1;
    if (!to.rows.handle && !from.rows.handle) return copy_on_host(to, from, width, height, stream);
    if (dst == src && dst_pitch == src_pitch) return 0;
    if (to.rows.handle == from.rows.handle && height == 1
        && to.rows.offset < from.rows.offset + width && from.rows.offset < to.rows.offset + width)
        return oclc_error("the source and the destination overlap");
    /* OpenCL copies rows within one buffer only if they have one pitch. */
    if (to.rows.handle && from.rows.handle
        && (to.place.device != from.place.device
            || (to.rows.handle == from.rows.handle && dst_pitch != src_pitch)))
        return copy_across(to, from, width, height, stream);
    return copy_rows(to, from, width, height, stream, may_return_early);
}

static int fill(void *dst, int byte, size_t size, oclcStream stream, int may_return_early)
{
    oclc_place place;
    void *queue;
    if (!size) return 0;
    if (check_size(size) || oclc_locate(dst, "the destination", "", &place)
        || check_range(&place, size, "the destination"))
        return 1;
    if (place.kind == OCLC_PINNED_MEMORY) return oclc_finish(stream) || !memset(dst, byte, size);
    oclc_device = place.device;
    if (oclc_queue_of(stream, &queue) || oclc_device->backend->fill(queue, &place, byte, size))
        return 1;
    return place.kind == OCLC_MANAGED_MEMORY && !may_return_early && oclc_finish(stream);
}

static int prefetch(const void *memory, size_t size, int to_host, oclcStream stream)
{
    oclc_place place;
    void *queue;
    if (oclc_locate(memory, "the memory", "", &place) || check_range(&place, size, "the memory")
        || oclc_queue_of(stream, &queue))
        return 1;
    return size && place.kind == OCLC_MANAGED_MEMORY && oclc_device->backend->prefetch
           && oclc_device->backend->prefetch(queue, &place, size, to_host);
}

int oclcMemcpy(void *dst, const void *src, size_t size, OclcMemcpyDirection direction)
{
    return oclc_leave("oclcMemcpy",
                      oclc_enter() || copy(dst, 0, src, 0, size, 1, direction, NULL, 0));
}

int oclcMemcpyAsync(void *dst, const void *src, size_t size, OclcMemcpyDirection direction,
                    oclcStream stream)
{
    return oclc_leave("oclcMemcpyAsync",
                      oclc_enter() || copy(dst, 0, src, 0, size, 1, direction, stream, 1));
}

int oclcMemcpy2D(void *dst, size_t dst_pitch, const void *src, size_t src_pitch, size_t width,
                 size_t height, OclcMemcpyDirection direction)
{
    return oclc_leave(
        "oclcMemcpy2D",
        oclc_enter() || copy(dst, dst_pitch, src, src_pitch, width, height, direction, NULL, 0));
}

int oclcMemcpy2DAsync(void *dst, size_t dst_pitch, const void *src, size_t src_pitch, size_t width,
                      size_t height, OclcMemcpyDirection direction, oclcStream stream)
{
    return oclc_leave(
        "oclcMemcpy2DAsync",
        oclc_enter() || copy(dst, dst_pitch, src, src_pitch, width, height, direction, stream, 1));
}

int oclcMemset(void *dst, int byte, size_t size)
{
    return oclc_leave("oclcMemset", oclc_enter() || fill(dst, byte, size, NULL, 0));
}

int oclcMemsetAsync(void *dst, int byte, size_t size, oclcStream stream)
{
    return oclc_leave("oclcMemsetAsync", oclc_enter() || fill(dst, byte, size, stream, 1));
}

int oclcPrefetch(const void *memory, size_t size, int to_host, oclcStream stream)
{
    return oclc_leave("oclcPrefetch", oclc_enter() || prefetch(memory, size, to_host, stream));
}
