/* Streams, with CUDA's rule for the default one. */
#include "internal.h"

#include "system.h"

/* The host stays within two laps of this many commands, since a driver would queue any number. */
enum { LAP = 2048 };

struct oclc_stream {
    void *queue;
    void *untimed_queue; /* The one it had before. Releasing it could wait. */
    struct oclc_stream *next;
    oclc_device_info *device;
    void *marker;          /* From the latest query. */
    void *lap_end;
    unsigned into_lap;
    uint64_t last_command; /* Its number among the device's. */
    int has_unmarked_work;
    int users;        /* Its owner, and each thread that waits for it. */
    int has_new_work; /* Since the default stream last waited for this one. */
    int is_behind;    /* The default stream has work that this one has not waited for. */
};

static _Thread_local void *earlier_lap_end;
static _Thread_local const oclc_backend *lap_backend;

static int count_command(oclcStream stream)
{
    if (++stream->into_lap < LAP || earlier_lap_end) return 0;
    lap_backend = oclc_device->backend;
    earlier_lap_end = stream->lap_end;
    stream->lap_end = NULL;
    stream->into_lap = 0;
    return lap_backend->mark(stream->queue, &stream->lap_end, 0);
}

void oclc_keep_pace(void)
{
    if (!earlier_lap_end) return;
    /* A failure stays with the stream, for the call that next waits. */
    lap_backend->wait(earlier_lap_end);
    lap_backend->release_event(earlier_lap_end);
    earlier_lap_end = NULL;
}

static int order_after(void *queue, void *earlier)
{
    const oclc_backend *backend = oclc_device->backend;
    void *marker;
    int failed;
    if (backend->mark(earlier, &marker, 0)) return 1;
    failed = backend->wait_on(queue, marker);
    backend->release_event(marker);
    return failed;
}

int oclc_check_stream(oclcStream stream)
{
    if (!stream) return 0;
    for (int number = 0; number < OCLC_MOST_DEVICES; number++) {
        oclc_device_info *device = oclc_started_device(number);
        for (oclcStream known = device ? device->default_stream : NULL; known; known = known->next)
            if (known == stream) {
                oclc_device = device;
                return 0;
            }
    }
    return oclc_error_as(OCLC_INVALID_HANDLE, "the stream was destroyed, or never created");
}

int oclc_queue_of(oclcStream stream, void **queue)
{
    oclcStream first = oclc_device->default_stream;
    oclc_device->command_count++;
    if (stream) {
        if (oclc_check_stream(stream)) return 1;
        if (stream->device != first->device)
            return oclc_error_as(OCLC_INVALID_HANDLE, "the stream belongs to another device");
        if (stream->is_behind && order_after(stream->queue, first->queue)) return 1;
        stream->is_behind = 0;
        stream->has_new_work = stream->has_unmarked_work = 1;
        stream->last_command = oclc_device->command_count;
        *queue = stream->queue;
        return count_command(stream);
    }
    for (oclcStream other = first->next; other; other = other->next) {
        if (other->has_new_work && order_after(first->queue, other->queue)) return 1;
        other->has_new_work = 0;
        other->is_behind = 1;
    }
    first->has_unmarked_work = 1;
    *queue = first->queue;
    return count_command(first);
}

/* Under OpenCL, keeping times slows every launch, so a stream moves to such a queue only once it
   must. */
int oclc_timed_queue_of(oclcStream stream, void **queue)
{
    oclcStream self = stream ? stream : oclc_device->default_stream;
    if (oclc_queue_of(stream, queue)) return 1;
    if (self->untimed_queue || oclc_is_profiling() || oclc_device->backend->times_any_queue)
        return 0;
    if (oclc_device->backend->create_queue(queue, 1) || order_after(*queue, self->queue)) return 1;
    self->untimed_queue = self->queue;
    self->queue = *queue;
    return 0;
}

void *oclc_own_queue(oclcStream stream)
{
    return (stream ? stream : oclc_device->default_stream)->queue;
}

int oclc_has_work_after(oclcStream stream, uint64_t command)
{
    oclcStream known = oclc_device->default_stream;
    if (!stream) return oclc_device->command_count > command;
    while (known && known != stream) known = known->next;
    return !known || known->last_command > command;
}

static void stop_using(oclcStream stream)
{
    if (--stream->users) return;
    stream->device->backend->release_queue(stream->queue);
    if (stream->untimed_queue) stream->device->backend->release_queue(stream->untimed_queue);
    if (stream->marker) stream->device->backend->release_event(stream->marker);
    if (stream->lap_end) stream->device->backend->release_event(stream->lap_end);
    free(stream);
}

int oclc_wait(oclcStream stream)
{
    oclc_device_info *device;
    void *queue;
    int failed;
    if (stream ? oclc_check_stream(stream) : oclc_queue_of(NULL, &queue)) return 1;
    device = oclc_device;
    stream = stream ? stream : device->default_stream;
    queue = stream->queue;
    stream->users++;
    /* A query that follows must find all of this done. */
    if (stream->marker) device->backend->release_event(stream->marker);
    stream->marker = NULL;
    stream->has_unmarked_work = 0;
    oclc_unlock();
    failed = device->backend->finish(queue);
    oclc_lock();
    oclc_device = device;
    stop_using(stream);
    return failed;
}

int oclc_finish(oclcStream stream) { return oclc_wait(stream) || oclc_read_mailboxes(stream); }

static void *finish_all(void *has_failed)
{
    oclc_lock();
    for (int number = 0; number < OCLC_MOST_DEVICES; number++)
        if (oclc_started_device(number)) {
            oclc_device = oclc_started_device(number);
            while (oclc_finish(NULL) && oclc_print_fault()) *(int *)has_failed = 1;
        }
    oclc_write_profile();
    oclc_unlock();
    return NULL;
}

/* Kernels still in flight have output to print, and would crash a driver that is shutting down. */
static void at_exit(void)
{
    int has_failed = 0;
    pthread_t thread;
    /* This thread's own variables are gone by now, and Oclgrind would write to one. */
    if (oclc_cl_is_preloaded && !pthread_create(&thread, NULL, finish_all, &has_failed))
        pthread_join(thread, NULL);
    else
        finish_all(&has_failed);
    /* A fault that nothing has waited for still fails the program. The other handlers go on. */
    if (has_failed) exit(1);
}

void oclc_finish_at_exit(void) { atexit(at_exit); }

static int create_stream(oclcStream *stream)
{
    oclcStream first = oclc_device->default_stream;
    void *queue;
    if (!stream) return oclc_error("the pointer for the result is null");
    if (oclc_device->backend->create_queue(&queue, oclc_is_profiling())) return 1;
    *stream = (oclcStream)oclc_grow(NULL, 0, sizeof **stream);
    (*stream)->queue = queue;
    (*stream)->device = oclc_device;
    (*stream)->users = (*stream)->is_behind = 1;
    if (first) {
        (*stream)->next = first->next;
        first->next = *stream;
    }
    return 0;
}

int oclc_start_streams(void)
{
    if (create_stream(&oclc_device->default_stream)) return 1;
    oclc_finish_at_exit();
    return 0;
}

static int destroy_stream(oclcStream stream)
{
    oclcStream before;
    if (!stream) return 0;
    if (oclc_check_stream(stream)) return 1;
    /* Its work goes on, and the default stream must still wait for that. */
    before = oclc_device->default_stream;
    before->into_lap += stream->into_lap;
    if (order_after(before->queue, stream->queue) || count_command(before)) return 1;
    while (before->next != stream) before = before->next;
    before->next = stream->next;
    oclc_release_mailbox(stream);
    stop_using(stream);
    return 0;
}

/* A marker takes a moment to come about, so the answer is that of one which an earlier query left,
   unless there has been more work since. */
static int query_stream(oclcStream stream, int *is_done)
{
    oclcStream self;
    void *queue;
    if (oclc_check_stream(stream)) return 1;
    self = stream ? stream : oclc_device->default_stream;
    for (oclcStream other = self->next; other && !stream; other = other->next)
        if (other->has_new_work && oclc_queue_of(NULL, &queue)) return 1;
    if (self->has_unmarked_work) {
        if (self->marker) oclc_device->backend->release_event(self->marker);
        self->marker = NULL;
        if (oclc_device->backend->mark(self->queue, &self->marker, 0)) return 1;
        self->has_unmarked_work = 0;
    }
    *is_done = 1;
    if (self->marker && oclc_device->backend->is_done(self->marker, is_done)) return 1;
    return *is_done && oclc_read_mailboxes(stream);
}

int oclcDeviceSynchronize(void)
{
    return oclc_leave("oclcDeviceSynchronize", oclc_enter() || oclc_finish(NULL));
}

cl_command_queue oclcQueue(void)
{
    void *queue = NULL;
    oclc_leave("oclcQueue",
               oclc_enter() || oclc_require_opencl() || oclc_timed_queue_of(NULL, &queue));
    return (cl_command_queue)queue;
}

int oclcStreamCreate(oclcStream *stream)
{
    return oclc_leave("oclcStreamCreate", oclc_enter() || create_stream(stream));
}
int oclcStreamDestroy(oclcStream stream)
{
    return oclc_leave("oclcStreamDestroy", oclc_enter() || destroy_stream(stream));
}
int oclcStreamSynchronize(oclcStream stream)
{
    return oclc_leave("oclcStreamSynchronize", oclc_enter() || oclc_finish(stream));
}
int oclcStreamQuery(oclcStream stream, int *is_done)
{
    return oclc_leave("oclcStreamQuery", oclc_enter() || query_stream(stream, is_done));
}
