/* OPENCLC_PROFILE=file: a Chrome trace with one event for each launch, lasting its device time. */
#include "internal.h"

#include <errno.h>
#include <unistd.h>

enum { MOST_PENDING = 4096 };

typedef struct {
    const char *kernel, *variant, *form;
    oclc_device_info *device;
    oclc_span span;
    uintptr_t stream;
    size_t size[3], block[3];
} pending_launch;

static const char TRACE_END[] = "\n]}\n";
static FILE *trace;
static pending_launch *pending;
static size_t pending_count, written_count;
static uint64_t trace_start;

int oclc_is_profiling(void) { return trace != NULL; }

int oclc_start_profile(void)
{
    const char *path = getenv("OPENCLC_PROFILE");
    if (trace || !path || !*path) return 0;
    if (!(trace = fopen(path, "w")))
        return oclc_error("cannot write OPENCLC_PROFILE=%s: %s", path, strerror(errno));
    pending = (pending_launch *)oclc_grow(NULL, 0, MOST_PENDING * sizeof *pending);
    fputs("{\"traceEvents\": [", trace);
    oclc_write_profile();
    return 0;
}

static void write_launch(const pending_launch *launch)
{
    uint64_t start = 0, end = 0;
    oclc_device = launch->device;
    launch->device->backend->read_span(launch->span, &start, &end);
    if (!written_count) trace_start = start;
    /* Whole nanoseconds with an exponent, since the locale may write a decimal comma. */
    fprintf(trace,
            "%s\n{\"name\": \"%s\", \"cat\": \"kernel\", \"ph\": \"X\", \"ts\": %llde-3, \"dur\": "
            "%llde-3, "
            "\"pid\": %d, \"tid\": %u, \"args\": {\"variant\": \"%s\", \"form\": \"%s\", "
            "\"size\": [%zu, %zu, %zu], \"block\": [%zu, %zu, %zu]}}",
            written_count++ ? "," : "", launch->kernel, (long long)(start - trace_start),
            (long long)(end - start), (int)getpid(), (unsigned)(launch->stream & INT32_MAX),
            launch->variant, launch->form, launch->size[0], launch->size[1], launch->size[2],
            launch->block[0], launch->block[1], launch->block[2]);
}

/* Leaves a whole document in the file, and the position where the next event overwrites its end. */
void oclc_write_profile(void)
{
    if (!trace) return;
    for (size_t i = 0; i < pending_count; i++) write_launch(&pending[i]);
    pending_count = 0;
    fputs(TRACE_END, trace);
    fflush(trace);
    fseek(trace, -(long)strlen(TRACE_END), SEEK_CUR);
}

void oclc_profile_launch(const oclc_call *call, const char *variant, oclc_span span,
                         oclcStream stream)
{
    pending_launch launch = { call->kernel->name, variant,    call->built->program->form,
                              oclc_device,        span,       (uintptr_t)stream,
                              { 0, 0, 0 },        { 1, 1, 1 } };
    memcpy(launch.size, call->size, sizeof launch.size);
    if (call->block) memcpy(launch.block, call->block, sizeof launch.block);
    pending[pending_count++] = launch;
    if (pending_count == MOST_PENDING) oclc_write_profile();
    oclc_device = launch.device;
}
