/* Streams, with CUDA's rule for the default one, and events. */
#include "internal.h"

struct oclc_stream {
    cl_command_queue queue;
    struct oclc_stream *next;
    cl_command_queue untimed_queue; /* The one it had before. Releasing it could wait. */
    int has_new_work;               /* Since the default stream last waited for this one. */
    int is_behind; /* The default stream has work that this one has not waited for. */
};

struct oclc_event {
    cl_event marker; /* Null until it is recorded. */
};

static struct oclc_stream default_stream; /* Also the head of the list of streams. */

static int create_queue(cl_command_queue *queue, int is_timed)
{
    int status;
    *queue = oclc_cl.CreateCommandQueue(oclc_device.context, oclc_device.id,
                                        is_timed ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    return oclc_status(status);
}

static int mark(cl_command_queue queue, cl_event *marker)
{
    return oclc_status(oclc_cl.EnqueueMarkerWithWaitList(queue, 0, NULL, marker))
           || oclc_status(oclc_cl.Flush(queue));
}

static int order_after(cl_command_queue queue, cl_command_queue earlier)
{
    cl_event marker;
    int status;
    if (mark(earlier, &marker)) return 1;
    status = oclc_cl.EnqueueBarrierWithWaitList(queue, 1, &marker, NULL);
    oclc_cl.ReleaseEvent(marker);
    return oclc_status(status);
}

static int check_stream(oclcStream stream)
{
    oclcStream known = default_stream.next;
    while (known && known != stream) known = known->next;
    return known != stream && oclc_error("the stream was destroyed, or never created");
}

int oclc_queue_of(oclcStream stream, cl_command_queue *queue)
{
    if (stream) {
        if (check_stream(stream)) return 1;
        if (stream->is_behind && order_after(stream->queue, default_stream.queue)) return 1;
        stream->is_behind = 0;
        stream->has_new_work = 1;
        *queue = stream->queue;
        return 0;
    }
    for (oclcStream other = default_stream.next; other; other = other->next) {
        if (other->has_new_work && order_after(default_stream.queue, other->queue)) return 1;
        other->has_new_work = 0;
        other->is_behind = 1;
    }
    *queue = default_stream.queue;
    return 0;
}

/* Keeping times slows every launch, so a stream moves to such a queue only once it must. */
static int timed_queue_of(oclcStream stream, cl_command_queue *queue)
{
    oclcStream self = stream ? stream : &default_stream;
    if (oclc_queue_of(stream, queue)) return 1;
    if (self->untimed_queue || oclc_is_profiling()) return 0;
    if (create_queue(queue, 1) || order_after(*queue, self->queue)) return 1;
    self->untimed_queue = self->queue;
    self->queue = *queue;
    return 0;
}

int oclc_wait(cl_event event)
{
    int status;
    oclc_unlock();
    status = oclc_cl.WaitForEvents(1, &event);
    oclc_cl.ReleaseEvent(event);
    oclc_lock();
    return oclc_status(status);
}

static int finish(cl_command_queue queue)
{
    int status;
    oclc_cl.RetainCommandQueue(queue);
    oclc_unlock();
    status = oclc_cl.Finish(queue);
    oclc_cl.ReleaseCommandQueue(queue);
    oclc_lock();
    return oclc_status(status);
}

int oclc_finish_all(void)
{
    cl_command_queue queue;
    return oclc_queue_of(NULL, &queue) || finish(queue);
}

/* Kernels still in flight have output to print, and would crash a driver that is shutting down. */
static void at_exit(void)
{
    oclc_lock();
    oclc_finish_all();
    oclc_write_profile();
    oclc_unlock();
}

void oclc_finish_at_exit(void) { atexit(at_exit); }

int oclc_start_streams(void)
{
    if (create_queue(&default_stream.queue, oclc_is_profiling())) return 1;
    oclc_finish_at_exit();
    return 0;
}

int oclcDeviceSynchronize(void)
{
    return oclc_leave("oclcDeviceSynchronize", oclc_enter() || oclc_finish_all());
}

cl_command_queue oclcQueue(void)
{
    cl_command_queue queue = NULL;
    oclc_leave("oclcQueue", oclc_enter() || timed_queue_of(NULL, &queue));
    return queue;
}

static int create_stream(oclcStream *stream)
{
    cl_command_queue queue;
    if (!stream) return oclc_error("the pointer for the result is null");
    if (create_queue(&queue, oclc_is_profiling())) return 1;
    *stream = (oclcStream)oclc_grow(NULL, 0, sizeof **stream);
    (*stream)->queue = queue;
    (*stream)->is_behind = 1;
    (*stream)->next = default_stream.next;
    default_stream.next = *stream;
    return 0;
}

static int destroy_stream(oclcStream stream)
{
    oclcStream before = &default_stream;
    if (!stream) return 0;
    /* Its work goes on, and the default stream must still wait for that. */
    if (check_stream(stream) || order_after(default_stream.queue, stream->queue)) return 1;
    while (before->next != stream) before = before->next;
    before->next = stream->next;
    oclc_cl.ReleaseCommandQueue(stream->queue);
    if (stream->untimed_queue) oclc_cl.ReleaseCommandQueue(stream->untimed_queue);
    free(stream);
    return 0;
}

static int synchronize_stream(oclcStream stream)
{
    return stream ? check_stream(stream) || finish(stream->queue) : oclc_finish_all();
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
    return oclc_leave("oclcStreamSynchronize", oclc_enter() || synchronize_stream(stream));
}

static int check_event(const void *event) { return !event && oclc_error("the event is null"); }

static int record_event(oclcEvent event, oclcStream stream)
{
    cl_command_queue queue;
    cl_event marker;
    if (check_event(event) || timed_queue_of(stream, &queue) || mark(queue, &marker)) return 1;
    if (event->marker) oclc_cl.ReleaseEvent(event->marker);
    event->marker = marker;
    return 0;
}

static int wait_on_stream(oclcStream stream, oclcEvent event)
{
    cl_command_queue queue;
    if (check_event(event) || oclc_queue_of(stream, &queue)) return 1;
    return event->marker
           && oclc_status(oclc_cl.EnqueueBarrierWithWaitList(queue, 1, &event->marker, NULL));
}

static int wait_on_host(oclcEvent event)
{
    if (check_event(event)) return 1;
    return event->marker
           && (oclc_status(oclc_cl.RetainEvent(event->marker)) || oclc_wait(event->marker));
}

static int time_of(oclcEvent event, uint64_t *nanoseconds)
{
    if (wait_on_host(event)) return 1;
    if (!event->marker) return oclc_error("the event was never recorded");
    return oclc_status(oclc_cl.GetEventProfilingInfo(event->marker, CL_PROFILING_COMMAND_END,
                                                     sizeof *nanoseconds, nanoseconds, NULL));
}

int oclcEventCreate(oclcEvent *event)
{
    int failed = oclc_enter() || check_event(event);
    if (!failed) *event = (oclcEvent)oclc_grow(NULL, 0, sizeof **event);
    return oclc_leave("oclcEventCreate", failed);
}

int oclcEventDestroy(oclcEvent event)
{
    if (event && event->marker) oclc_cl.ReleaseEvent(event->marker);
    free(event);
    return 0;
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

int oclcEventElapsedTime(float *milliseconds, oclcEvent start, oclcEvent stop)
{
    uint64_t from = 0, to = 0;
    int failed = oclc_enter() || time_of(start, &from) || time_of(stop, &to);
    if (!failed) *milliseconds = (float)((double)(int64_t)(to - from) / 1e6);
    return oclc_leave("oclcEventElapsedTime", failed);
}
