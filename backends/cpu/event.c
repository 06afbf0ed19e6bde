#include "event.h"

#include "clock.h"
#include "device.h"
#include "stream.h"

struct pdrt_backend_event {
  const pdrt_backend_host *host;
  bool timed;
  pdrt_cpu_mark mark;
  atomic_size_t references; /* the caller's, and one for each queued stamp */
  _Atomic uint64_t recordings;
  _Atomic int64_t nanoseconds;
};

typedef struct stamp {
  pdrt_backend_event *event;
  uint64_t recording;
} stamp;

static void release(pdrt_backend_event *event) {
  if (atomic_fetch_sub(&event->references, 1) == 1) event->host->free(event);
}

/* The event may have been recorded again since, on another stream. The exchange fails if that
 * recording's time arrives between the check and the write. */
static void run_stamp(const pdrt_cpu_context *context, const void *arguments) {
  (void)context;
  const stamp *queued = arguments;
  pdrt_backend_event *event = queued->event;
  int64_t seen = event->nanoseconds;
  while (event->recordings == queued->recording &&
         !atomic_compare_exchange_weak(&event->nanoseconds, &seen, pdrt_cpu_nanoseconds())) {
  }
  release(event);
}

static pdrt_status queue_stamp(pdrt_backend_event *event, pdrt_backend_stream *stream) {
  stamp queued = {event, ++event->recordings};
  event->references++;
  pdrt_status status = pdrt_cpu_stream_submit(stream, run_stamp, &queued, sizeof queued);
  if (status != PDRT_OK) {
    event->recordings--;
    event->references--;
  }
  return status;
}

pdrt_status pdrt_cpu_event_create(pdrt_backend_device *device, uint32_t flags,
                                  pdrt_backend_event **out_event) {
  pdrt_backend_event *event = device->host->allocate(sizeof *event);
  if (!event) return PDRT_OUT_OF_HOST_MEMORY;
  event->host = device->host;
  event->timed = flags & PDRT_BACKEND_EVENT_TIMED;
  atomic_init(&event->references, 1);
  *out_event = event;
  return PDRT_OK;
}

void pdrt_cpu_event_destroy(pdrt_backend_device *device, pdrt_backend_event *event) {
  (void)device;
  pdrt_cpu_mark_release(event->mark);
  release(event);
}

pdrt_status pdrt_cpu_event_record(pdrt_backend_device *device, pdrt_backend_event *event,
                                  pdrt_backend_stream *stream) {
  (void)device;
  if (event->timed) PDRT_TRY(queue_stamp(event, stream));
  pdrt_cpu_mark_replace(&event->mark, pdrt_cpu_queue_mark(stream->queue));
  return PDRT_OK;
}

pdrt_status pdrt_cpu_event_query(pdrt_backend_device *device, pdrt_backend_event *event,
                                 bool *out_complete) {
  (void)device;
  *out_complete = pdrt_cpu_mark_passed(&event->mark);
  return PDRT_OK;
}

pdrt_status pdrt_cpu_event_wait(pdrt_backend_device *device, pdrt_backend_event *event) {
  (void)device;
  pdrt_cpu_mark_await(pdrt_cpu_mark_copy(&event->mark));
  return PDRT_OK;
}

pdrt_status pdrt_cpu_event_elapsed(pdrt_backend_device *device, pdrt_backend_event *start,
                                   pdrt_backend_event *end, double *out_milliseconds) {
  (void)device;
  *out_milliseconds = (double)(end->nanoseconds - start->nanoseconds) / 1e6;
  return PDRT_OK;
}

static void run_wait(const pdrt_cpu_context *context, const void *arguments) {
  (void)context;
  pdrt_cpu_mark_await(*(const pdrt_cpu_mark *)arguments);
}

pdrt_status pdrt_cpu_stream_wait_event(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                       pdrt_backend_event *event) {
  (void)device;
  pdrt_cpu_mark mark = pdrt_cpu_mark_copy(&event->mark);
  if (!mark.queue) return PDRT_OK;
  pdrt_status status = pdrt_cpu_stream_submit(stream, run_wait, &mark, sizeof mark);
  if (status != PDRT_OK) pdrt_cpu_mark_release(mark);
  return status;
}
