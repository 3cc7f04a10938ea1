/* What the library asks of a driver. Each function acts on oclc_device, and gives 0 on success.
   `prefetch` and `flush` are null where there is nothing to do. */
#ifndef OCLC_BACKEND_H
#define OCLC_BACKEND_H

#include "openclc_rt.h"

typedef struct oclc_device_info oclc_device_info;

typedef enum {
    OCLC_PLAIN_MEMORY,
    OCLC_ADDRESSED_MEMORY, /* A kernel can follow its address. */
    OCLC_MANAGED_MEMORY,   /* So can the host. */
    OCLC_PINNED_MEMORY     /* The host's, and the device's too where that can be. */
} oclc_memory_kind;

typedef struct {
    void *handle;  /* What a kernel gets; null if none can use this memory. */
    void *address; /* Null for plain memory. */
    void *pinning; /* The driver's own. */
    void *backing; /* The memory that it lies in, if the back end has to free that. */
} oclc_buffer;

typedef struct {
    void *handle;
    uint64_t serial;  /* Of the allocation, and never given twice; 0 if there is none. */
    uint64_t version; /* Changes whenever the contents may have. */
    size_t offset, size;
    oclc_memory_kind kind;
    oclc_device_info *device;
} oclc_place;

/* With no handle, `offset` is a host address. */
typedef struct {
    void *handle;
    size_t offset, pitch;
} oclc_rows;

struct oclc_built_program {
    void *handle;
    const char *form;
    /* CUDA's copy of the `__constant__` variables, and what it was last made of. */
    uint64_t constants_version;
    void *constants, *constants_queue;
    int can_overlap; /* Its kernels wait by themselves for the one before them. */
};

struct oclc_built_variant {
    void *kernel; /* Null if the variant does not build on this device. */
    struct oclc_built_program *program;
    uint64_t static_local_bytes, allowed_local_bytes, known_addresses;
    size_t max_block;
    int remembers_arguments;
    uint64_t arguments[]; /* What each was last set to. */
};

typedef struct {
    const oclc_kernel *kernel;
    struct oclc_built_variant *built;
    const void **arguments; /* One for each parameter, as is `places`. */
    const oclc_place *places;
    uint64_t *hidden;
    unsigned hidden_count, dimensions;
    const size_t *size, *block; /* `block` is null if the driver is to choose. */
} oclc_call;

/* The events before and after a launch, which can be one. */
typedef struct {
    void *start, *end;
} oclc_span;

typedef struct {
    const char *name;
    int times_any_queue, copies_uploads_aside;
    /* Adds to a list that has room for `room` more. */
    size_t (*list)(oclc_device_info *devices, size_t room);
    int (*open)(oclc_device_info *device, int must_run);

    int (*allocate)(size_t size, oclc_memory_kind kind, oclc_buffer *buffer);
    void (*release)(const oclc_buffer *buffer, oclc_memory_kind kind);
    int (*copy)(void *queue, oclc_rows to, oclc_rows from, size_t width, size_t height);
    int (*fill)(void *queue, const oclc_place *place, int byte, size_t size);
    int (*prefetch)(void *queue, const oclc_place *place, size_t size, int to_host);

    int (*create_queue)(void **queue, int is_timed);
    void (*release_queue)(void *queue);
    int (*flush)(void *queue);
    int (*mark)(void *queue, void **event, int is_timed);
    int (*wait_on)(void *queue, void *event);
    int (*is_done)(void *event, int *is_done);
    int (*elapsed)(void *from, void *to, float *milliseconds);
    void (*release_event)(void *event);
    /* These two run without the lock, and so know nothing of oclc_device. */
    int (*finish)(void *queue);
    int (*wait)(void *event);

    int (*build)(const oclc_program *program, const char *entry, struct oclc_built_program *built);
    int (*create_kernel)(const char *entry, struct oclc_built_variant *built);
    int (*launch)(void *queue, const oclc_call *call, oclc_span *span);
    /* In nanoseconds. Waits for the launch, and releases the span. */
    void (*read_span)(oclc_span span, uint64_t *start, uint64_t *end);
} oclc_backend;

#endif
