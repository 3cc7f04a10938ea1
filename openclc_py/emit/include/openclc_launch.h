/* What generated code needs for a launch. It comes before a file's first line, so it includes no
   header of the C library: that would fix the feature macros before the user can set them. */
#ifndef OPENCLC_LAUNCH_H
#define OPENCLC_LAUNCH_H

#if __SIZEOF_POINTER__ != 8
#error "host code needs a 64-bit target, as the device's pointers and size_t have 64 bits"
#endif

/* CUDA has vectors and a dim3 of its own. */
#ifndef OCLC_CUDA
#include "openclc_vectors.h"
#endif

#if defined(OCLC_CUDA)
#elif defined(__cplusplus)
struct dim3 {
    int x, y, z;
    constexpr dim3(long long nx = 1, long long ny = 1, long long nz = 1)
        : x(checked(nx)), y(checked(ny)), z(checked(nz)) {}
    /* Any number, without the narrowing error that braces would give a size_t or a double. */
    template <class X, class Y = int, class Z = int, class = decltype(X() * Y() * Z() + 1)>
    constexpr dim3(X nx, Y ny = 1, Z nz = 1)
        : x(checked((long long)nx)), y(checked((long long)ny)), z(checked((long long)nz)) {}

private:
    /* A launch refuses a negative size, and would not notice one that wrapped to a positive. */
    static constexpr int checked(long long size) { return size == (int)size ? (int)size : -1; }
};
#else
typedef struct dim3 {
    int x, y, z;
} dim3;
#endif

typedef struct oclc_stream *oclcStream;
typedef struct _cl_mem *oclcImage;
typedef struct _cl_sampler *oclcSampler;

/* The argument for one of a kernel's several `local` pointers. */
typedef struct {
    long long bytes;
} oclc_local;

static __inline__ oclc_local oclcLocal(long long bytes)
{
    oclc_local argument = { bytes };
    return argument;
}

/* Pointer parameters that take either spelling of their type. */
#ifdef __cplusplus
#define OCLC_EITHER(name, first, second)                                       \
    struct name {                                                              \
        const void *address;                                                   \
        name(const first *pointer) : address(pointer) {}                       \
        /* As a template, it leaves a null pointer to the other. */            \
        template <class = void> name(const second *pointer) : address(pointer) {} \
    };
#else
#define OCLC_EITHER(name, first, second)                                       \
    typedef union __attribute__((transparent_union)) {                         \
        const first *address;                                                  \
        const second *same;                                                    \
    } name;
#endif
/* Each enumerator tells the compiler of a type that is not the device's on this host. */
#ifdef __CHAR_UNSIGNED__
enum { oclc_unsigned_char };
OCLC_EITHER(oclc_chars, signed char, signed char)
#else
OCLC_EITHER(oclc_chars, char, signed char)
#endif
#if __SIZEOF_LONG__ != 8
enum { oclc_short_long };
OCLC_EITHER(oclc_longs, long long, long long)
OCLC_EITHER(oclc_ulongs, unsigned long long, unsigned long long)
#else
OCLC_EITHER(oclc_longs, long, long long)
OCLC_EITHER(oclc_ulongs, unsigned long, unsigned long long)
#endif
#ifndef __linux__
enum { oclc_short_fast };
#endif
#undef OCLC_EITHER

/* The kernel table. runtime/table.py describes each member. */

typedef enum {
    OCLC_VALUE_PARAM, OCLC_GLOBAL_PARAM, OCLC_CONSTANT_PARAM, OCLC_LOCAL_PARAM, OCLC_IMAGE_PARAM,
    OCLC_SAMPLER_PARAM
} oclc_param_kind;

/* emit/expression_steps.py describes how they make an expression. */
typedef enum {
    OCLC_NUMBER, OCLC_VALUE, OCLC_OFFSET, OCLC_ARGUMENT, OCLC_APART, OCLC_BEFORE, OCLC_AFTER, OCLC_ADD,
    OCLC_SUBTRACT, OCLC_MULTIPLY, OCLC_DIVIDE, OCLC_REMAINDER, OCLC_LESS, OCLC_AT_MOST, OCLC_EQUAL,
    OCLC_AND, OCLC_OR, OCLC_MIN, OCLC_MAX, OCLC_INT_ARGUMENT, OCLC_UINT_ARGUMENT,
    OCLC_LONG_ARGUMENT, OCLC_ULONG_ARGUMENT, OCLC_RESULT,
    OCLC_REQUIRE /* A false operand is the result. */
} oclc_step;

typedef enum {
    OCLC_SIZE_X, OCLC_SIZE_Y, OCLC_SIZE_Z, OCLC_BLOCK_X, OCLC_BLOCK_Y, OCLC_BLOCK_Z, OCLC_NEW_X,
    OCLC_NEW_Y, OCLC_NEW_Z, OCLC_HAS_BLOCK, OCLC_GPU, OCLC_NVIDIA, OCLC_POCL, OCLC_UNITS,
    OCLC_HAS_OFFSET, OCLC_VALUE_COUNT
} oclc_launch_value;

enum { OCLC_MOST_DEVICES = 16 };

typedef struct {
    unsigned long size;
    const char *initial;
    unsigned long initial_size;
    void *addresses[OCLC_MOST_DEVICES];
} oclc_storage;

typedef struct {
    const char *name, *type;
    oclc_param_kind kind;
    unsigned size, alignment;
    int within, offset; /* `within` is -1 unless this is a pointer in a struct argument. */
    int is_implied;
    oclc_storage *storage;
    const long long *reach;
} oclc_param;

typedef struct {
    const char **sources;
    unsigned source_count;
    const char *options, *pocl_options;
    const char *spirv;
    unsigned long spirv_size;
    const char *ptx;
    struct oclc_built_program *built[OCLC_MOST_DEVICES];
} oclc_program;

typedef struct {
    const char *name, *entry;
    oclc_program *program;
    const long long *guard, *block, *size, *hidden;
    unsigned hidden_count;
    struct oclc_built_variant *built[OCLC_MOST_DEVICES];
    int verdict; /* 1 or -1 if the kernel's last shape passes or fails the guard by itself. */
} oclc_variant;

typedef struct {
    int position;
    const long long *byte, *condition; /* Null after the last. */
    const char *file;
    int line;
    int is_ruled_out; /* These two are for the kernel's last shape and inputs. */
    long long last_byte;
} oclc_demand;

typedef struct {
    long long step[3]; /* OCLC_RESULT after the last. */
    long long last_value;
} oclc_input;

typedef struct {
    const char *text, *file;
    int line;
} oclc_site;

typedef struct {
    int format;
    const char *name;
    const oclc_param *params;
    unsigned param_count, local_count;
    oclc_variant *variants;
    unsigned variant_count;
    long long required_block[3];
    const char *needs_block;
    int needs_double, prints;
    long long max_block;
    const char *needs_nvidia;
    int follows_pointers;
    oclc_demand *demands;
    oclc_input *demand_inputs;
    long long *last_shape;
    const oclc_site *sites;
    unsigned site_count, first_site;
    int is_checked;
} oclc_kernel;

/* What stands between <<< and >>>. */

typedef struct oclc_extent {
    long long size[3];
    int is_given;
#ifdef __cplusplus
    oclc_extent() : size{ 1, 1, 1 }, is_given(0) {}
    oclc_extent(dim3 extent) : size{ extent.x, extent.y, extent.z }, is_given(1) {}
    template <class X, class Y = int, class Z = int, class = decltype(X() * Y() * Z() + 1)>
    oclc_extent(X x, Y y = 1, Z z = 1) : size{ (long long)x, (long long)y, (long long)z }, is_given(1) {}
#endif
} oclc_extent;

typedef struct {
    const char *file;
    int line;
    oclc_extent grid, block;
    long long local_bytes;
    oclcStream stream;
    int is_cuda;
} oclc_config;

#ifdef __cplusplus
extern "C"
#endif
int oclc_launch(const oclc_kernel *kernel, const oclc_config *config, const void **arguments);

#ifndef OCLC_CUDA
#ifdef __cplusplus
template <class Bytes = int>
inline oclc_config oclc_configure(const char *file, int line, oclc_extent grid,
                                  oclc_extent block = oclc_extent(), Bytes local_bytes = 0,
                                  oclcStream stream = 0)
#else
static __inline__ oclc_extent oclc_extent_of_number(long long size)
{
    oclc_extent extent = { { size, 1, 1 }, 1 };
    return extent;
}

static __inline__ oclc_extent oclc_extent_of_size(unsigned long size)
{
    return oclc_extent_of_number((long long)size);
}

static __inline__ oclc_extent oclc_extent_of_real(double size)
{
    return oclc_extent_of_number((long long)size);
}

static __inline__ oclc_extent oclc_extent_of_dim3(dim3 size)
{
    oclc_extent extent = { { size.x, size.y, size.z }, 1 };
    return extent;
}

static __inline__ oclc_extent oclc_no_block(void)
{
    oclc_extent extent = { { 1, 1, 1 }, 0 };
    return extent;
}

static __inline__ oclc_config oclc_configure(const char *file, int line, oclc_extent grid,
                                         oclc_extent block, long long local_bytes, oclcStream stream)
#endif
{
    oclc_config config = { file, line, grid, block, (long long)local_bytes, stream, 0 };
    return config;
}
#endif

#endif
