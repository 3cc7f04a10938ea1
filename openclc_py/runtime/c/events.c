/* Events. */
#include "internal.h"

typedef struct {
    void *handle;
    oclc_device_info *device;
    int users; /* Its event, and each thread that waits for it. */
    oclcStream stream;
    uint64_t command_count; /* The device's, when it was recorded. */
} marker;

struct oclc_event {
    marker *latest; /* Null until it is recorded. */
};

static int check_event(const void *event)
{
    return !event && oclc_error_as(OCLC_INVALID_HANDLE, "the event is null");
}

static void drop(marker *dropped)
{
    if (!dropped || --dropped->users) return;
    dropped->device->backend->release_event(dropped->handle);
    free(dropped);
}

static int record_event(oclcEvent event, oclcStream stream)
{
    marker made = { NULL, NULL, 1, stream, 0 };
    void *queue;
    if (check_event(event) || oclc_check_stream(stream) || oclc_timed_queue_of(stream, &queue)
        || oclc_device->backend->mark(queue, &made.handle, 1))
        return 1;
    made.device = oclc_device;
    made.command_count = oclc_device->command_count;
    drop(event->latest);
    event->latest = (marker *)oclc_grow(NULL, 0, sizeof made);
    *event->latest = made;
    return 0;
}

static int wait_on_host(oclcEvent event)
{
    marker *awaited;
    int failed;
    if (check_event(event)) return 1;
    if (!(awaited = event->latest)) return 0;
    awaited->users++;
    oclc_unlock();
    failed = awaited->device->backend->wait(awaited->handle);
    oclc_lock();
    oclc_device = awaited->device;
    /* Later work could still be writing to a mailbox. */
    if (!failed && !oclc_has_work_after(awaited->stream, awaited->command_count))
        failed = oclc_read_mailboxes(awaited->stream);
    drop(awaited);
    return failed;
}

static int wait_on_stream(oclcStream stream, oclcEvent event)
{
    void *queue;
    if (check_event(event) || oclc_check_stream(stream) || oclc_queue_of(stream, &queue)) return 1;
    if (!event->latest) return 0;
    if (event->latest->device != oclc_device) return wait_on_host(event);
    return oclc_device->backend->wait_on(queue, event->latest->handle);
}

static int query_event(oclcEvent event, int *is_done)
{
    if (check_event(event)) return 1;
    *is_done = 1;
    return event->latest && event->latest->device->backend->is_done(event->latest->handle, is_done);
}

static int time_between(oclcEvent start, oclcEvent stop, float *milliseconds)
{
    if (wait_on_host(start) || wait_on_host(stop)) return 1;
    if (!start->latest || !stop->latest)
        return oclc_error_as(OCLC_INVALID_HANDLE, "the event was never recorded");
    if (start->latest->device != stop->latest->device)
        return oclc_error_as(OCLC_INVALID_HANDLE, "the events are on different devices");
    return oclc_device->backend->elapsed(start->latest->handle, stop->latest->handle, milliseconds);
}

int oclcEventCreate(oclcEvent *event)
{
    int failed = oclc_enter() || check_event(event);
    if (!failed) *event = (oclcEvent)oclc_grow(NULL, 0, sizeof **event);
    return oclc_leave("oclcEventCreate", failed);
}

int oclcEventDestroy(oclcEvent event)
{
    oclc_lock();
    if (event) drop(event->latest);
    free(event);
    return oclc_leave("oclcEventDestroy", 0);
}

int oclcEventRecord(oclcEvent event, oclcStream stream)
{
    return oclc_leave("oclcEventRecord", oclc_enter() || record_event(event, stream));
}
int oclcStreamWaitEvent(oclcStream stream, oclcEvent event)
{
    return oclc_leave("oclcStreamWaitEvent", oclc_enter() || wait_on_stream(stream, event));
}
int oclcEventSynchronize(oclcEvent event)
{
    return oclc_leave("oclcEventSynchronize", oclc_enter() || wait_on_host(event));
}
int oclcEventQuery(oclcEvent event, int *is_done)
{
    return oclc_leave("oclcEventQuery", oclc_enter() || query_event(event, is_done));
}
int oclcEventElapsedTime(float *milliseconds, oclcEvent start, oclcEvent stop)
{
    return oclc_leave("oclcEventElapsedTime",
                      oclc_enter() || time_between(start, stop, milliseconds));
}
