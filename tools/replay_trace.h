/* A log of lifetimes as a list of allocations and frees, and running it through an allocator. */
#ifndef PDRT_TOOLS_REPLAY_TRACE_H
#define PDRT_TOOLS_REPLAY_TRACE_H

#include "plan_table.h"
#include "replay_device.h"

typedef struct replay_event {
  int64_t time;
  uint64_t size;
  uint32_t row; /* of the table */
  bool is_free;
} replay_event;

typedef struct replay_trace {
  plan_table table; /* lifetimes and sizes only */
  /* By time; at one time frees come first, and then the rows keep their order. A row that has no
   * bytes or no duration has no events. */
  replay_event *events;
  size_t event_count;
  uint64_t peak_live;
  void **handles; /* by row, for whoever is running the trace */
} replay_trace;

/* Fills a zeroed trace, which is to be freed whether or not this fails. */
pdrt_status replay_trace_read(const char *path, replay_trace *trace);
void replay_trace_free(replay_trace *trace);

typedef struct replay_sample {
  uint64_t live, reserved;
} replay_sample;

typedef struct replay_outcome {
  size_t events_done; /* fewer than all if the next one ran out of memory */
  char refusal[2048]; /* the allocator's message for that one */
  pdrt_memory_statistics statistics;
} replay_outcome;

/* Runs the trace on a new device. `samples` is NULL, or gets the state after each event. Running
 * out of memory is an outcome, not a failure. */
pdrt_status replay_trace_run(const replay_trace *trace, replay_model model, replay_sample *samples,
                             replay_outcome *out_outcome);

/* Allocates and frees the whole trace by address, on the default stream. */
pdrt_status replay_trace_pass(const replay_trace *trace, pdrt_device *device);

/* On a monotonic clock. */
double replay_nanoseconds(void);

#endif
