/* Streams, events and callbacks. Only these order a probe's read before its check. */
#include <sched.h>

#include "model/steps.h"

pdrt_status step_replace_stream(worker *self) {
  pdrt_stream **stream = HOLD(self, stream);
  PDRT_TRY(pdrt_stream_create(self->device, stream));
  step_share(self, (model_handle){KIND_stream, *stream}, below(self, SHARED_SLOTS));
  return PDRT_OK;
}

static void finish_probe(void *queued, pdrt_status status) {
  require_ok(status);
  probe_finish(queued);
}

static void release_vector(void *vector, pdrt_status status) {
  require_ok(status);
  pdrt_vector_release(vector);
  promise_kept();
}

pdrt_status step_call_back(worker *self) {
  if (one_in(self, 3)) {
    operand held;
    PDRT_TRY(take_source(self, pdrt_shape_1d(1), &held));
    pdrt_vector_retain(held.vector);
    promise_made();
    require_ok(pdrt_stream_callback(self->stream, release_vector, held.vector));
    return PDRT_OK;
  }
  probe *queued;
  PDRT_TRY(probe_start(self, self->stream, "a callback", &queued));
  require_ok(pdrt_stream_callback(self->stream, finish_probe, queued));
  return PDRT_OK;
}

static pdrt_event *record(worker *self) {
  pdrt_event **event = HOLD(self, event);
  require_ok(pdrt_event_record(self->stream, one_in(self, 4) ? PDRT_EVENT_TIMED : 0, event));
  return *event;
}

pdrt_status step_await_event(worker *self) {
  probe *queued;
  PDRT_TRY(probe_start(self, self->stream, "a waiter for an event", &queued));
  pdrt_event *event = record(self);
  bool is_complete = one_in(self, 2);
  if (is_complete) require_ok(pdrt_event_wait(event));
  for (; !is_complete; sched_yield()) require_ok(pdrt_event_query(event, &is_complete));
  probe_finish(queued);
  return PDRT_OK;
}

/* The second stream may be of another device. */
pdrt_status step_join_streams(worker *self) {
  probe *queued = NULL;
  if (one_in(self, 2)) PDRT_TRY(probe_start(self, self->stream, "a joined stream", &queued));
  pdrt_event *event = record(self);
  step_begin(self);
  require_ok(pdrt_stream_wait_event(self->stream, event));
  if (queued) require_ok(pdrt_stream_callback(self->stream, finish_probe, queued));
  return PDRT_OK;
}

pdrt_status step_wait(worker *self) {
  probe *queued;
  PDRT_TRY(probe_start(self, self->stream, "a waiter for a stream", &queued));
  require_ok(one_in(self, 3) ? pdrt_device_wait(self->device) : pdrt_stream_wait(self->stream));
  probe_finish(queued);
  return PDRT_OK;
}

/* Starts a profiler, or reads and drops the one that is running. */
pdrt_status step_profile(worker *self) {
  pdrt_profiler *running = step_shared(self, KIND_profiler, 0), **made = HOLD(self, profiler);
  if (running) {
    pdrt_cost cost = {sizeof cost};
    PDRT_TRY(pdrt_profiler_read(running, &cost));
    require(cost.live <= cost.reserved && cost.peak_live <= cost.peak_reserved);
  } else if (one_in(self, 4)) {
    PDRT_TRY(pdrt_profiler_create(self->device, NULL, made));
    PDRT_TRY(pdrt_profiler_start(*made));
  }
  step_share(self, (model_handle){KIND_profiler, *made}, 0);
  return PDRT_OK;
}
