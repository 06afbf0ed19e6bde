#include "device/stopwatch.h"

#include <utlist.h>

#include "base/clock.h"
#include "base/host_memory.h"

enum { START, END };

static void destroy_event(const pdrt_context *context, pdrt_backend_event *event) {
  if (event) context->table.event_destroy(context->handle, event);
}

static void free_laps(const pdrt_context *context, pdrt_lap *lap) {
  while (lap) {
    pdrt_lap *next = lap->next;
    destroy_event(context, lap->events[START]);
    destroy_event(context, lap->events[END]);
    pdrt_host_free(lap);
    lap = next;
  }
}

void pdrt_stopwatch_destroy(pdrt_stopwatch *stopwatch) {
  const pdrt_context *context = stopwatch->context;
  for (size_t i = 0; i < stopwatch->lane_capacity; i++) {
    free_laps(context, stopwatch->lanes[i].waiting);
    destroy_event(context, stopwatch->lanes[i].last.event);
  }
  pdrt_host_free(stopwatch->lanes);
  free_laps(context, stopwatch->spare);
  destroy_event(context, stopwatch->origin.event);
}

static pdrt_status record(const pdrt_context *context, pdrt_backend_stream *stream,
                          pdrt_backend_event **event) {
  if (!*event) {
    PDRT_TRY(context->table.event_create(context->handle, PDRT_BACKEND_EVENT_TIMED, event));
  }
  return context->table.event_record(context->handle, *event, stream);
}

static pdrt_status stamp_origin(pdrt_stopwatch *stopwatch, pdrt_backend_stream *stream) {
  const pdrt_context *context = stopwatch->context;
  PDRT_TRY(record(context, stream, &stopwatch->origin.event));
  stopwatch->origin.time = pdrt_clock_nanoseconds();
  return context->table.stream_wait(context->handle, stream);
}

pdrt_status pdrt_stopwatch_calibrate(pdrt_stopwatch *stopwatch) {
  const pdrt_context *context = stopwatch->context;
  pdrt_backend_stream *stream;
  PDRT_TRY(context->table.stream_create(context->handle, 0, &stream));
  /* A stream's first work is slow to start. */
  pdrt_status status = stamp_origin(stopwatch, stream);
  if (status == PDRT_OK) status = stamp_origin(stopwatch, stream);
  if (status != PDRT_OK) (void)context->table.stream_wait(context->handle, stream);
  context->table.stream_destroy(context->handle, stream);
  return status;
}

void pdrt_stopwatch_discard(pdrt_stopwatch *stopwatch, pdrt_lap *lap) {
  LL_PREPEND(stopwatch->spare, lap);
}

static pdrt_status record_or_discard(pdrt_stopwatch *stopwatch, pdrt_lap *lap, int which) {
  if (lap->is_on_host) return PDRT_OK;
  pdrt_status status = record(stopwatch->context, lap->track->handle, &lap->events[which]);
  if (status != PDRT_OK) pdrt_stopwatch_discard(stopwatch, lap);
  return status;
}

pdrt_status pdrt_stopwatch_begin(pdrt_stopwatch *stopwatch, pdrt_track *track, bool is_on_host,
                                 pdrt_lap **out_lap) {
  PDRT_TRY(PDRT_RESERVE(stopwatch->lanes, stopwatch->lane_capacity, track->index + 1));
  pdrt_lap *lap = stopwatch->spare ? stopwatch->spare : PDRT_NEW(pdrt_lap);
  if (!lap) return PDRT_OUT_OF_HOST_MEMORY;
  stopwatch->spare = lap->next;
  lap->track = track;
  lap->is_on_host = is_on_host;
  lap->start = pdrt_clock_nanoseconds();
  PDRT_TRY(record_or_discard(stopwatch, lap, START));
  *out_lap = lap;
  return PDRT_OK;
}

pdrt_status pdrt_stopwatch_end(pdrt_stopwatch *stopwatch, pdrt_lap *lap) {
  if (lap->is_on_host) lap->duration = pdrt_clock_nanoseconds() - lap->start;
  PDRT_TRY(record_or_discard(stopwatch, lap, END));
  pdrt_lane *lane = &stopwatch->lanes[lap->track->index];
  DL_APPEND(lane->waiting, lap);
  lane->waiting_count++;
  return PDRT_OK;
}

static pdrt_status time_between(const pdrt_context *context, pdrt_backend_event *start,
                                pdrt_backend_event *end, int64_t *out_nanoseconds) {
  double milliseconds;
  PDRT_TRY(context->table.event_elapsed(context->handle, start, end, &milliseconds));
  *out_nanoseconds = (int64_t)(milliseconds * PDRT_NANOSECONDS_PER_MILLISECOND);
  return PDRT_OK;
}

/* Vendors give an interval as a float, too coarse for a long one, so each lap is placed from the
 * end of the one before. No work starts before it is queued, which corrects a clock that lags. */
static pdrt_status read_events(pdrt_stopwatch *stopwatch, pdrt_lane *lane, pdrt_lap *lap) {
  const pdrt_context *context = stopwatch->context;
  PDRT_TRY(time_between(context, lap->events[START], lap->events[END], &lap->duration));
  if (lap->duration < 0) lap->duration = 0;
  if (!stopwatch->origin.event) return PDRT_OK;

  pdrt_anchor anchor = lane->last.event ? lane->last : stopwatch->origin;
  int64_t gap;
  PDRT_TRY(time_between(context, anchor.event, lap->events[START], &gap));
  if (anchor.time + gap > lap->start) lap->start = anchor.time + gap;
  pdrt_backend_event *unused = lane->last.event;
  lane->last = (pdrt_anchor){lap->events[END], lap->start + lap->duration};
  lap->events[END] = unused;
  return PDRT_OK;
}

pdrt_status pdrt_stopwatch_take(pdrt_stopwatch *stopwatch, pdrt_lane *lane, pdrt_lap **out_lap) {
  const pdrt_context *context = stopwatch->context;
  pdrt_lap *lap = lane->waiting;
  *out_lap = NULL;
  if (!lap) return PDRT_OK;
  pdrt_status status = PDRT_OK;
  if (!lap->is_on_host) {
    bool is_complete = false;
    status = context->table.event_query(context->handle, lap->events[END], &is_complete);
    if (status == PDRT_OK && !is_complete) return PDRT_OK;
    if (status == PDRT_OK) status = read_events(stopwatch, lane, lap);
  }
  DL_DELETE(lane->waiting, lap);
  lane->waiting_count--;
  if (status != PDRT_OK) {
    pdrt_stopwatch_discard(stopwatch, lap);
    return status;
  }
  lap->operation.milliseconds = (double)lap->duration / PDRT_NANOSECONDS_PER_MILLISECOND;
  *out_lap = lap;
  return PDRT_OK;
}
