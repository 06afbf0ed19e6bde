#include <pdrt/event.h>

#include "base/clock.h"
#include "base/host_memory.h"
#include "timeline/stream.h"
#include "timeline/ticket.h"

/* Constant once made. It holds its context's owner. */
struct pdrt_event {
  pdrt_ref ref;
  const pdrt_context *context;
  pdrt_track *track;
  uint64_t count;
  bool is_timed;
  pdrt_backend_event *handle; /* NULL on an inline stream, where the event is born complete */
  int64_t host_nanoseconds;   /* of such an event */
};

static void destroy(pdrt_ref *ref) {
  pdrt_event *event = PDRT_CONTAINER_OF(ref, pdrt_event, ref);
  const pdrt_context *context = event->context;
  if (event->handle) context->table.event_destroy(context->handle, event->handle);
  pdrt_host_free(event);
  pdrt_ref_release(context->owner);
}

static pdrt_status record(pdrt_event *event) {
  const pdrt_context *context = event->context;
  if (event->track->is_inline) {
    event->host_nanoseconds = pdrt_clock_nanoseconds();
    return PDRT_OK;
  }
  if (event->is_timed && !context->table.event_elapsed) {
    return pdrt_fail_missing_group(context, "event timing");
  }
  uint32_t flags = event->is_timed ? PDRT_BACKEND_EVENT_TIMED : 0;
  PDRT_TRY(context->table.event_create(context->handle, flags, &event->handle));
  return context->table.event_record(context->handle, event->handle, event->track->handle);
}

pdrt_status pdrt_event_record(pdrt_stream *stream, uint32_t flags, pdrt_event **out_event) {
  PDRT_REQUIRE(stream);
  PDRT_REQUIRE(out_event);
  if (flags & ~PDRT_EVENT_TIMED) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s: unknown flags %#x", __func__, flags);
  }
  pdrt_event *event = PDRT_NEW(pdrt_event);
  if (!event) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_ref_init(&event->ref, destroy);
  pdrt_ref_retain(stream->context->owner);
  event->context = stream->context;
  event->track = stream->track;
  event->is_timed = flags & PDRT_EVENT_TIMED;

  pdrt_ticket ticket;
  pdrt_ticket_begin_plain(stream->track, &ticket);
  event->count = ticket.count;
  pdrt_status status = record(event);
  pdrt_ticket_end(&ticket);
  if (status != PDRT_OK) {
    pdrt_event_release(event);
    return status;
  }
  *out_event = event;
  return PDRT_OK;
}

void pdrt_event_retain(pdrt_event *event) {
  if (event) pdrt_ref_retain(&event->ref);
}

void pdrt_event_release(pdrt_event *event) {
  if (event) pdrt_ref_release(&event->ref);
}

pdrt_status pdrt_event_query(pdrt_event *event, bool *out_complete) {
  PDRT_REQUIRE(event);
  PDRT_REQUIRE(out_complete);
  const pdrt_context *context = event->context;
  bool complete = true;
  if (event->handle) {
    PDRT_TRY(context->table.event_query(context->handle, event->handle, &complete));
  }
  if (complete) pdrt_track_advance(event->track, event->count);
  *out_complete = complete;
  return PDRT_OK;
}

static pdrt_status await(pdrt_event *event) {
  const pdrt_context *context = event->context;
  if (event->handle) PDRT_TRY(context->table.event_wait(context->handle, event->handle));
  pdrt_track_advance(event->track, event->count);
  return PDRT_OK;
}

pdrt_status pdrt_event_wait(pdrt_event *event) {
  PDRT_REQUIRE(event);
  PDRT_TRY(await(event));
  return pdrt_faults_report(event->track->timeline, (pdrt_fault_filter){.track = event->track});
}

static pdrt_status follow(pdrt_track *track, pdrt_event *event) {
  if (pdrt_track_has_followed(track, event->track, event->count)) return PDRT_OK;
  const pdrt_context *context = event->context;
  PDRT_TRY(context->table.stream_wait_event(context->handle, track->handle, event->handle));
  pdrt_track_note_followed(track, event->track, event->count);
  return PDRT_OK;
}

pdrt_status pdrt_stream_wait_event(pdrt_stream *stream, pdrt_event *event) {
  PDRT_REQUIRE(stream);
  PDRT_REQUIRE(event);
  if (stream->context != event->context || stream->track->is_inline) return await(event);
  pdrt_ticket ticket;
  pdrt_ticket_begin_plain(stream->track, &ticket);
  pdrt_status status = follow(stream->track, event);
  pdrt_ticket_end(&ticket);
  return status;
}

pdrt_status pdrt_event_elapsed(pdrt_event *start, pdrt_event *end, double *out_milliseconds) {
  PDRT_REQUIRE(start);
  PDRT_REQUIRE(end);
  PDRT_REQUIRE(out_milliseconds);
  if (!start->is_timed || !end->is_timed) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "the %s event was recorded without PDRT_EVENT_TIMED",
                     start->is_timed ? "second" : "first");
  }
  const pdrt_context *context = start->context;
  if (context != end->context || !start->handle != !end->handle) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "the events, of %s and %s, do not share a clock",
                     context->label, end->context->label);
  }
  PDRT_TRY(await(start));
  PDRT_TRY(await(end));
  if (start->handle) {
    return context->table.event_elapsed(context->handle, start->handle, end->handle,
                                        out_milliseconds);
  }
  *out_milliseconds =
      (double)(end->host_nanoseconds - start->host_nanoseconds) / PDRT_NANOSECONDS_PER_MILLISECOND;
  return PDRT_OK;
}
