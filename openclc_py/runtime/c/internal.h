/* What the library's files share.

   One lock guards all state. A public function takes it with oclc_enter and gives it back with
   oclc_leave, which also reports a failure. Every other function needs the lock held, and fails by
   returning oclc_error(...), which is 1. */
#ifndef OCLC_INTERNAL_H
#define OCLC_INTERNAL_H

#define _POSIX_C_SOURCE 200809L
#define OCLC_LIBRARY

#include <stdio.h>
#include <string.h>

#include "backend.h"
#include "opencl.h"

#pragma GCC visibility push(hidden)

/* calls.c */
int oclc_enter(void);
int oclc_leave(const char *function, int failed);
int oclc_leave_launch(const oclc_kernel *kernel, const oclc_config *config, int failed);
void oclc_lock(void);
void oclc_unlock(void);
/* The failure that CUDA's API would report; without `_as`, an invalid value. */
__attribute__((format(printf, 2, 3))) int oclc_error_as(int failure, const char *format, ...);
#define oclc_error(...) oclc_error_as(OCLC_INVALID_VALUE, __VA_ARGS__)
/* The failure that follows is a kernel's, at this line. */
void oclc_blame(const char *file, int line, const char *kernel);
/* For a failure that no call can return. Gives whether it was a kernel's. */
int oclc_print_fault(void);
const char *oclc_cause(void);
int oclc_is_cuda_call(void);
/* In the API that the caller uses. */
const char *oclc_allocator_name(void);
/* Like realloc, with what it adds zeroed. Ends the program if the host is out of memory. */
void *oclc_grow(void *memory, size_t old_size, size_t new_size);

/* cache.c */
typedef char oclc_path[4352];
uint64_t oclc_hash(uint64_t hash, const void *data, size_t size);
void oclc_cache_path(const char *shelf, const char *name, oclc_path path);
/* Those that lead to a file. */
void oclc_make_folders(char *path);
/* The caller frees it. */
char *oclc_cache_read(uint64_t key, size_t *size);
void oclc_cache_write(uint64_t key, const char *data, size_t size);

/* The ranking, which the compiler generates from runtime/ranking.py. */
typedef struct {
    const char *kind, *platform;
    int own_memory, score;
} oclc_rank;

extern const oclc_rank oclc_ranks[];
extern const char oclc_probe_source[], oclc_installed_loader[], oclc_installed_cpu_driver[];
extern const char oclc_cuda_platform[], *const oclc_local_rank_variables[];
extern const int oclc_probe_answer, oclc_lists_cuda, oclc_needs_opencl;
extern const int oclc_oldest_cuda, oclc_oldest_overlap;

/* devices.c */
struct oclc_device_info {
    const oclc_backend *backend;
    void *id, *context;
    const char *kind;
    char name[256], platform[256], version[256], driver[256], spirv_versions[256];
    int score, position, is_cpu, is_gpu, is_nvidia, has_double, has_own_memory, capability;
    int is_pocl, has_addresses, has_managed;
    uint32_t units, megahertz;
    size_t max_block, max_block_sizes[8];
    uint64_t memory, max_allocation, local_memory, constant_memory;
    int number; /* Among those that the program can use. */
    uint64_t bytes_in_use, command_count;
    struct oclc_stream *default_stream; /* Also the head of its list of streams. */
};

/* The one that the call in progress acts on: its thread's, or that of a stream or of memory. */
extern oclc_device_info *oclc_device;
int oclc_start_device(void);
oclc_device_info *oclc_started_device(int number);

/* streams.c */
int oclc_start_streams(void);
/* The stream's queue, ordered after whatever the default stream's rule makes it wait for. */
int oclc_queue_of(oclcStream stream, void **queue);
/* Without the lock: waits if this thread's last command put it too far ahead of the device. */
void oclc_keep_pace(void);
int oclc_timed_queue_of(oclcStream stream, void **queue);
/* Also switches to the stream's device. */
int oclc_check_stream(oclcStream stream);
/* With no ordering, and no note of new work. */
void *oclc_own_queue(oclcStream stream);
/* Also if it has been destroyed. */
int oclc_has_work_after(oclcStream stream, uint64_t command);
/* Waits with the lock released. */
int oclc_wait(oclcStream stream);
/* Also fails if a kernel has. */
int oclc_finish(oclcStream stream);
void oclc_finish_at_exit(void);

/* memory.c. `role` names the pointer in a message. */
int oclc_locate(const void *pointer, const char *role, const char *name, oclc_place *place);
int oclc_is_allocated(const void *pointer, oclc_place *place);
int oclc_is_device_pointer(const void *pointer);
int oclc_locate_storage(oclc_storage *storage, oclc_place *place);
/* Those that kernels can follow. The result changes whenever the list does. */
uint64_t oclc_real_addresses(void *const **addresses, size_t *count);

/* images.c */
int oclc_check_image(const oclc_param *param, oclcImage image);

/* expressions.c */
typedef struct {
    long long values[OCLC_VALUE_COUNT];
    const oclc_param *params;
    const oclc_place *places; /* One for each parameter, */
    const void **arguments;   /* as are these. */
    int overflowed;           /* No guard holds once a number has left 64 bits. */
    int saw_arguments;
} oclc_launch_facts;

/* Evaluates the expression at `*steps`, and moves on to the next. */
long long oclc_evaluate(const long long **steps, oclc_launch_facts *facts);
/* Takes a step that reads an integer argument, or an integer in a struct argument. */
long long oclc_argument(const long long step[3], oclc_launch_facts *facts);
/* From a pointer argument to the end of its allocation, or those of a `local` one. */
long long oclc_bytes_after(long long position, oclc_launch_facts *facts);

/* faults.c */
int oclc_check_demands(const oclc_kernel *kernel, oclc_launch_facts *facts, int has_new_shape);
void oclc_note_sender(const oclc_kernel *kernel);
int oclc_locate_mailbox(oclcStream stream, oclc_place *place);
void oclc_release_mailbox(oclcStream stream);
/* The default stream covers all the others. */
int oclc_read_mailboxes(oclcStream stream);

/* profile.c */
int oclc_start_profile(void);
int oclc_is_profiling(void);
/* Takes the span over. */
void oclc_profile_launch(const oclc_call *call, const char *variant, oclc_span span,
                         oclcStream stream);
int oclc_is_profiling_copies(void);
/* `direction` is "to", "from" or "within". */
void oclc_profile_copy(const char *direction, size_t bytes, oclc_span span, oclcStream stream);
void oclc_write_profile(void);

/* The back ends, and what the files of OpenCL's share. */
extern const oclc_backend oclc_cuda_backend, oclc_opencl_backend;
extern oclc_opencl oclc_cl;
extern int oclc_cl_is_preloaded;
int oclc_load_opencl(void);
/* 0 for OpenCL's success, and else an error that names the status. */
int oclc_status(int status);
int oclc_require_opencl(void);
size_t oclc_list_opencl(oclc_device_info *devices, size_t room);
int oclc_open_opencl(oclc_device_info *device, int must_run);
int oclc_build_program(const oclc_device_info *device, cl_program program, const char *options);
int oclc_build_opencl(const oclc_program *program, const char *entry,
                      struct oclc_built_program *built);
int oclc_create_opencl_kernel(const char *entry, struct oclc_built_variant *built);
int oclc_launch_opencl(void *queue, const oclc_call *call, oclc_span *span);

#pragma GCC visibility pop

#endif
