/* Streams and events: deciding when work can be put off no longer. */
#include <string.h>
#include <time.h>

#include "lazy.h"

struct pdrt_backend_event {
  pdrt_backend_device *device;
  bool timed;
  lazy_place place; /* of stream 0 until it is recorded */
  uint64_t queries;
  struct timespec time;
};

static pdrt_backend_stream *streams;
static uint64_t last_stream_id, last_ticket;

static pdrt_backend_stream *find_stream(uint64_t id) {
  pdrt_backend_stream *stream = streams;
  while (stream && stream->id != id) stream = stream->next;
  return stream;
}

static lazy_place end_of(const pdrt_backend_stream *stream) {
  return (lazy_place){stream->id, last_ticket};
}

static bool has_reached(const pdrt_backend_stream *stream, uint64_t ticket) {
  return !stream || !stream->first || stream->first->ticket > ticket;
}

static bool only_orders(const lazy_work *work) {
  return work->kind == LAZY_WORK_WAIT || work->kind == LAZY_WORK_STAMP;
}

static void advance_to(lazy_place place);

static void run(pdrt_backend_device *device, const lazy_work *work) {
  bool broken = device->error[0];
  if (work->kind == LAZY_WORK_WAIT) {
    advance_to(work->awaited);
  } else if (work->kind == LAZY_WORK_STAMP) {
    if (work->stamped) clock_gettime(CLOCK_MONOTONIC, &work->stamped->time);
  } else if (work->kind == LAZY_WORK_CALLBACK) {
    work->callback.function(work->callback.user, broken ? PDRT_DEVICE_ERROR : PDRT_OK);
  } else if (!broken) {
    lazy_work_run(device, work);
  }
}

/* A wait is for earlier tickets only, so the recursion enters each stream at most once. */
static void advance_to(lazy_place place) {
  pdrt_backend_stream *stream = find_stream(place.stream_id);
  while (!has_reached(stream, place.ticket)) {
    lazy_work *work = stream->first;
    stream->first = work->next;
    run(stream->device, work);
    lazy_totals.live.queued -= !only_orders(work);
    stream->device->host->free(work);
  }
}

void lazy_streams_finish(void) {
  for (pdrt_backend_stream *stream = streams; stream; stream = stream->next) {
    advance_to(end_of(stream));
  }
}

void lazy_streams_abandon(void) {
  for (pdrt_backend_stream *stream = streams; stream; stream = stream->next) {
    if (stream->device->error[0]) advance_to(end_of(stream));
  }
}

bool lazy_streams_use(const void *start, size_t bytes) {
  for (pdrt_backend_stream *stream = streams; stream; stream = stream->next) {
    for (lazy_work *work = stream->first; work; work = work->next) {
      if (lazy_work_uses(work, start, bytes)) return true;
    }
  }
  return false;
}

pdrt_status lazy_stream_create(pdrt_backend_device *device, uint32_t flags,
                               pdrt_backend_stream **out_stream) {
  if (flags) return lazy_breach(device, "the device has no inline streams");
  pdrt_backend_stream *stream = device->host->allocate(sizeof *stream);
  if (!stream) return PDRT_OUT_OF_HOST_MEMORY;
  *stream = (pdrt_backend_stream){.next = streams, .device = device, .id = ++last_stream_id};
  streams = stream;
  device->objects++;
  lazy_totals.live.streams++;
  *out_stream = stream;
  return PDRT_OK;
}

void lazy_stream_destroy(pdrt_backend_device *device, pdrt_backend_stream *stream) {
  lazy_work *work = stream->first;
  while (work && only_orders(work)) work = work->next;
  if (work) lazy_breach(device, "a stream was destroyed before its work had finished");
  advance_to(end_of(stream));
  pdrt_backend_stream **link = &streams;
  while (*link != stream) link = &(*link)->next;
  *link = stream->next;
  device->objects--;
  lazy_totals.live.streams--;
  device->host->free(stream);
}

static pdrt_status check_stream(pdrt_backend_device *device, const pdrt_backend_stream *stream) {
  return stream->device == device ? PDRT_OK : lazy_breach(device, "a stream is of another device");
}

static pdrt_status check_event(pdrt_backend_device *device, const pdrt_backend_event *event) {
  if (event->device == device && event->place.stream_id) return PDRT_OK;
  return lazy_breach(device, "an event is of another device, or was never recorded");
}

pdrt_status lazy_stream_push(pdrt_backend_device *device, pdrt_backend_stream *stream,
                             const lazy_work *work, size_t bytes) {
  PDRT_TRY(check_stream(device, stream));
  lazy_work *queued = device->host->allocate(bytes);
  if (!queued) return PDRT_OUT_OF_HOST_MEMORY;
  memcpy(queued, work, bytes);
  queued->ticket = ++last_ticket;
  *(stream->first ? &stream->last->next : &stream->first) = queued;
  stream->last = queued;
  lazy_totals.live.queued += !only_orders(work);
  return PDRT_OK;
}

pdrt_status lazy_stream_wait(pdrt_backend_device *device, pdrt_backend_stream *stream) {
  PDRT_TRY(check_stream(device, stream));
  advance_to(end_of(stream));
  return lazy_device_check(device);
}

pdrt_status lazy_stream_wait_event(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                   pdrt_backend_event *event) {
  PDRT_TRY(check_event(device, event));
  lazy_work work = {.kind = LAZY_WORK_WAIT, .awaited = event->place};
  return lazy_stream_push(device, stream, &work, sizeof work);
}

pdrt_status lazy_event_create(pdrt_backend_device *device, uint32_t flags,
                              pdrt_backend_event **out_event) {
  pdrt_backend_event *event = device->host->allocate(sizeof *event);
  if (!event) return PDRT_OUT_OF_HOST_MEMORY;
  event->device = device;
  event->timed = flags & PDRT_BACKEND_EVENT_TIMED;
  device->objects++;
  lazy_totals.live.events++;
  *out_event = event;
  return PDRT_OK;
}

static void cancel_stamp(const pdrt_backend_event *event) {
  pdrt_backend_stream *stream = event->timed ? find_stream(event->place.stream_id) : NULL;
  for (lazy_work *work = stream ? stream->first : NULL; work; work = work->next) {
    if (work->ticket == event->place.ticket) work->stamped = NULL;
  }
}

void lazy_event_destroy(pdrt_backend_device *device, pdrt_backend_event *event) {
  cancel_stamp(event);
  device->objects--;
  lazy_totals.live.events--;
  device->host->free(event);
}

pdrt_status lazy_event_record(pdrt_backend_device *device, pdrt_backend_event *event,
                              pdrt_backend_stream *stream) {
  PDRT_TRY(check_stream(device, stream));
  if (event->timed) {
    lazy_work work = {.kind = LAZY_WORK_STAMP, .stamped = event};
    PDRT_TRY(lazy_stream_push(device, stream, &work, sizeof work));
  }
  cancel_stamp(event);
  event->place = end_of(stream);
  event->queries = 0;
  return check_event(device, event);
}

static bool is_complete(const pdrt_backend_event *event) {
  return has_reached(find_stream(event->place.stream_id), event->place.ticket);
}

pdrt_status lazy_event_query(pdrt_backend_device *device, pdrt_backend_event *event,
                             bool *out_complete) {
  PDRT_TRY(check_event(device, event));
  if (++event->queries > device->queries) PDRT_TRY(lazy_event_wait(device, event));
  *out_complete = is_complete(event);
  return PDRT_OK;
}

pdrt_status lazy_event_wait(pdrt_backend_device *device, pdrt_backend_event *event) {
  PDRT_TRY(check_event(device, event));
  advance_to(event->place);
  return lazy_device_check(device);
}

pdrt_status lazy_event_elapsed(pdrt_backend_device *device, pdrt_backend_event *start,
                               pdrt_backend_event *end, double *out_milliseconds) {
  PDRT_TRY(check_event(device, start));
  PDRT_TRY(check_event(device, end));
  if (!start->timed || !end->timed || !is_complete(start) || !is_complete(end)) {
    return lazy_breach(device, "a time was asked of an event that is untimed or incomplete");
  }
  *out_milliseconds = (double)(end->time.tv_sec - start->time.tv_sec) * 1e3 +
                      (double)(end->time.tv_nsec - start->time.tv_nsec) / 1e6;
  return PDRT_OK;
}
