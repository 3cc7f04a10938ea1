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

#include "opencl.h"

#pragma GCC visibility push(hidden)

/* calls.c */
int oclc_enter(void);
int oclc_leave(const char *function, int failed);
int oclc_leave_launch(const oclc_kernel *kernel, const oclc_config *config, int failed);
void oclc_lock(void);
void oclc_unlock(void);
__attribute__((format(printf, 1, 2))) int oclc_error(const char *format, ...);
const char *oclc_cause(void);
/* 0 for OpenCL's success, and else an error that names the status. */
int oclc_status(int status);
/* Like realloc, with what it adds zeroed. Ends the program if the host is out of memory. */
void *oclc_grow(void *memory, size_t old_size, size_t new_size);

/* driver.c */
extern oclc_opencl oclc_cl;
int oclc_load_drivers(void);

/* The ranking, which the compiler generates from runtime/ranking.py. */
typedef struct {
    const char *kind, *platform;
    int own_memory, score;
} oclc_rank;

extern const oclc_rank oclc_ranks[];
extern const char oclc_probe_source[], oclc_installed_loader[], oclc_installed_cpu_driver[];
extern const int oclc_probe_answer;

/* devices.c */
typedef struct {
    cl_device_id id;
    cl_context context;
    const char *kind;
    char name[256], platform[256], version[256], driver[256], spirv_versions[256];
    int score, position, is_cpu, is_gpu, has_double;
    uint32_t units;
    size_t max_block, max_block_sizes[8];
    uint64_t memory, max_allocation, local_memory, constant_memory;
} oclc_device_info;

extern oclc_device_info oclc_device;
int oclc_choose_device(void);

/* probe.c: opens the device's context, and with `must_run` checks that a kernel runs there. */
int oclc_open_device(oclc_device_info *device, int must_run);

/* streams.c */
int oclc_start_streams(void);
/* The stream's queue, ordered after whatever the default stream's rule makes it wait for. */
int oclc_queue_of(oclcStream stream, cl_command_queue *queue);
/* Each waits with the lock released. The first also releases the event. */
int oclc_wait(cl_event event);
int oclc_finish_all(void);
void oclc_finish_at_exit(void);

/* memory.c */
typedef struct {
    cl_mem buffer;
    uint64_t base; /* The allocation's address, which no other ever has; 0 for a null pointer. */
    size_t offset, size;
} oclc_place;

/* `role` names the pointer in a message. */
int oclc_locate(const void *pointer, const char *role, const char *name, oclc_place *place);

/* pinned.c */
int oclc_is_pinned(const void *memory, size_t size);

/* images.c */
int oclc_check_image(const oclc_param *param, oclcImage image);

/* programs.c */
struct oclc_built_variant {
    cl_kernel kernel; /* Null if the variant does not build on this device. */
    const char *form;
    uint64_t static_local_bytes;
    int remembers_arguments;
    uint64_t arguments[]; /* What each was last set to. */
};

int oclc_build_program(const oclc_device_info *device, cl_program program, const char *options);
int oclc_build_variant(const oclc_kernel *kernel, oclc_variant *variant);

/* expressions.c */
typedef struct {
    long long values[OCLC_VALUE_COUNT];
    const oclc_place *places; /* One for each parameter. */
} oclc_launch_facts;

/* Evaluates the expression at `*steps`, and moves on to the next. */
long long oclc_evaluate(const long long **steps, const oclc_launch_facts *facts);

/* profile.c */
int oclc_start_profile(void);
int oclc_is_profiling(void);
/* Takes the event over. */
void oclc_profile_launch(const oclc_kernel *kernel, const oclc_variant *variant, cl_event event,
                         oclcStream stream, const size_t *size, const size_t *block);
void oclc_write_profile(void);

#pragma GCC visibility pop

#endif
