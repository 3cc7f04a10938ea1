/* OPENCLC_PROFILE=file: a Chrome trace with one event for each launch, lasting its device time. */
#include "internal.h"

#include <errno.h>

#include "system.h"

enum { MOST_PENDING = 4096 };

typedef struct {
    const char *name, *variant, *form; /* A copy has its direction, and no variant. */
    oclc_device_info *device;
    oclc_span span;
    uintptr_t stream;
    size_t size[3], block[3];
} pending_event;

static const char TRACE_END[] = "\n]}\n";
static FILE *trace;
static int has_copies;
static pending_event *pending;
static size_t pending_count, written_count;
static uint64_t trace_start;

int oclc_is_profiling(void) { return trace != NULL; }

int oclc_is_profiling_copies(void) { return has_copies; }

int oclc_start_profile(void)
{
    const char *path = getenv("OPENCLC_PROFILE"), *copies = getenv("OPENCLC_PROFILE_COPIES");
    if (trace || !path || !*path) return 0;
    char own[4096];
    const char *mark = strstr(path, "%p");
    if (mark)
        snprintf(own, sizeof own, "%.*s%d%s", (int)(mark - path), path, (int)getpid(), mark + 2);
    if (!(trace = fopen(mark ? own : path, "wb")))
        return oclc_error("cannot write OPENCLC_PROFILE=%s: %s", path, strerror(errno));
    has_copies = copies && *copies;
    pending = (pending_event *)oclc_grow(NULL, 0, MOST_PENDING * sizeof *pending);
    fputs("{\"traceEvents\": [", trace);
    oclc_write_profile();
    return 0;
}

static void write_event(const pending_event *event)
{
    uint64_t start = 0, end = 0;
    oclc_device = event->device;
    event->device->backend->read_span(event->span, &start, &end);
    if (!written_count) trace_start = start;
    /* Whole nanoseconds with an exponent, since the locale may write a decimal comma. */
    fprintf(trace, "%s\n{\"ph\": \"X\", \"ts\": %llde-3, \"dur\": %llde-3, \"pid\": %d, \"tid\": %u, ",
            written_count++ ? "," : "", (long long)(start - trace_start), (long long)(end - start),
            (int)getpid(), (unsigned)(event->stream & INT32_MAX));
    if (!event->variant) {
        fprintf(trace, "\"name\": \"copy %s device\", \"cat\": \"copy\", \"args\": {\"bytes\": %zu}}",
                event->name, event->size[0]);
        return;
    }
    fprintf(trace,
            "\"name\": \"%s\", \"cat\": \"kernel\", \"args\": {\"variant\": \"%s\", "
            "\"form\": \"%s\", \"size\": [%zu, %zu, %zu], \"block\": [%zu, %zu, %zu]}}",
            event->name, event->variant, event->form, event->size[0], event->size[1],
            event->size[2], event->block[0], event->block[1], event->block[2]);
}

/* Leaves a whole document in the file, and the position where the next event overwrites its end. */
void oclc_write_profile(void)
{
    if (!trace) return;
    for (size_t i = 0; i < pending_count; i++) write_event(&pending[i]);
    pending_count = 0;
    fputs(TRACE_END, trace);
    fflush(trace);
    fseek(trace, -(long)strlen(TRACE_END), SEEK_CUR);
}

static void add_event(const pending_event *event)
{
    pending[pending_count++] = *event;
    if (pending_count == MOST_PENDING) oclc_write_profile();
    oclc_device = event->device;
}

void oclc_profile_launch(const oclc_call *call, const char *variant, oclc_span span,
                         oclcStream stream)
{
    pending_event launch = { call->kernel->name, variant,    call->built->program->form,
                              oclc_device,        span,       (uintptr_t)stream,
                              { 0, 0, 0 },        { 1, 1, 1 } };
    memcpy(launch.size, call->size, sizeof launch.size);
    if (call->block) memcpy(launch.block, call->block, sizeof launch.block);
    add_event(&launch);
}

void oclc_profile_copy(const char *direction, size_t bytes, oclc_span span, oclcStream stream)
{
    pending_event copy
        = { direction, NULL, NULL, oclc_device, span, (uintptr_t)stream, { bytes }, { 0 } };
    add_event(&copy);
}
