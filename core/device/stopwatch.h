/* Times a device's operations without waiting for them.
 *
 * A lap lies between two events on the operation's stream, or between two readings of the host's
 * clock. It waits in its track's lane until the events have completed, and is then reused, so no
 * more are kept than the device has work queued, and a few. Not thread-safe. */
#ifndef PDRT_DEVICE_STOPWATCH_H
#define PDRT_DEVICE_STOPWATCH_H

#include <pdrt/profiler.h>

#include "timeline/track.h"

typedef struct pdrt_lap {
  pdrt_operation_cost operation;
  pdrt_track *track;
  bool is_on_host;
  int64_t start, duration; /* in nanoseconds of the host's clock */
  pdrt_backend_event *events[2];
  struct pdrt_lap *prev, *next;
} pdrt_lap;

/* An event that has completed, and when it did by the host's clock. */
typedef struct pdrt_anchor {
  pdrt_backend_event *event;
  int64_t time;
} pdrt_anchor;

typedef struct pdrt_lane {
  pdrt_lap *waiting; /* oldest first */
  size_t waiting_count;
  pdrt_anchor last;
  uint32_t trace_row; /* the monitor's */
} pdrt_lane;

/* It starts as zeros and its context. */
typedef struct pdrt_stopwatch {
  const pdrt_context *context;
  pdrt_anchor origin;
  pdrt_lane *lanes; /* by track index */
  size_t lane_capacity;
  pdrt_lap *spare;
} pdrt_stopwatch;

void pdrt_stopwatch_destroy(pdrt_stopwatch *stopwatch);

/* Relates the device's clock to the host's, which waits for a stream of its own. Without this, a
 * lap's start is when it was queued. */
pdrt_status pdrt_stopwatch_calibrate(pdrt_stopwatch *stopwatch);

/* `is_on_host` says that the work has finished by the time that the lap is ended. */
pdrt_status pdrt_stopwatch_begin(pdrt_stopwatch *stopwatch, pdrt_track *track, bool is_on_host,
                                 pdrt_lap **out_lap);

/* Puts the lap in its lane, or on failure discards it. */
pdrt_status pdrt_stopwatch_end(pdrt_stopwatch *stopwatch, pdrt_lap *lap);
void pdrt_stopwatch_discard(pdrt_stopwatch *stopwatch, pdrt_lap *lap);

/* Takes the lane's oldest lap, with its times, for the caller to discard. Gives NULL if that has
 * not finished. One that the device cannot time is dropped, and the error returned. */
pdrt_status pdrt_stopwatch_take(pdrt_stopwatch *stopwatch, pdrt_lane *lane, pdrt_lap **out_lap);

#endif
