#include "replay_trace.h"

#include <stdlib.h>

#include "clock.h"

static int compare_events(const void *left, const void *right) {
  const replay_event *a = left, *b = right;
  if (a->time != b->time) return a->time < b->time ? -1 : 1;
  if (a->is_free != b->is_free) return a->is_free ? -1 : 1;
  return (a->row > b->row) - (a->row < b->row);
}

/* An allocator can honour neither a fixed offset nor a gap, so the plan must not either. */
static void keep_only_lifetime(pdrt_packing_buffer *buffer) {
  buffer->alignment = 1;
  buffer->pinned = false;
  buffer->gap_count = 0;
}

pdrt_status replay_trace_read(const char *path, replay_trace *trace) {
  PDRT_TRY(plan_table_read(path, &trace->table));
  size_t rows = trace->table.count;
  trace->events = calloc(2 * rows + 1, sizeof *trace->events);
  trace->handles = calloc(rows + 1, sizeof *trace->handles);
  if (!trace->events || !trace->handles) return pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "out of memory");

  for (uint32_t row = 0; row < rows; row++) {
    pdrt_packing_buffer *buffer = &trace->table.buffers[row];
    keep_only_lifetime(buffer);
    if (!buffer->size || buffer->lower == buffer->upper) continue;
    trace->events[trace->event_count++] = (replay_event){buffer->lower, buffer->size, row, false};
    trace->events[trace->event_count++] = (replay_event){buffer->upper, buffer->size, row, true};
  }
  qsort(trace->events, trace->event_count, sizeof *trace->events, compare_events);
  uint64_t live = 0;
  for (size_t i = 0; i < trace->event_count; i++) {
    const replay_event *event = &trace->events[i];
    live = event->is_free ? live - event->size : live + event->size;
    if (live > trace->peak_live) trace->peak_live = live;
  }
  return PDRT_OK;
}

void replay_trace_free(replay_trace *trace) {
  plan_table_free(&trace->table);
  free(trace->events);
  free(trace->handles);
}

static inline pdrt_status apply(const replay_trace *trace, const replay_event *event,
                                pdrt_device *device, const pdrt_buffer_options *options) {
  void **address = &trace->handles[event->row];
  return event->is_free ? pdrt_allocator_free(device, *address, NULL)
                        : pdrt_allocator_allocate(device, event->size, options, address);
}

static pdrt_status run_on(const replay_trace *trace, pdrt_device *device, replay_sample *samples,
                          replay_outcome *outcome) {
  pdrt_memory_statistics *now = &outcome->statistics;
  for (size_t i = 0; i < trace->event_count; outcome->events_done = ++i) {
    const replay_event *event = &trace->events[i];
    pdrt_buffer_options options = {sizeof options, .owner = trace->table.labels[event->row].id};
    pdrt_status status = apply(trace, event, device, &options);
    if (status == PDRT_OUT_OF_MEMORY) {
      snprintf(outcome->refusal, sizeof outcome->refusal, "%s", pdrt_last_error());
      break;
    }
    PDRT_TRY(status);
    if (!samples) continue;
    PDRT_TRY(pdrt_allocator_statistics(device, PDRT_MEMORY_DEVICE, now));
    samples[i] = (replay_sample){now->live, now->reserved};
  }
  return pdrt_allocator_statistics(device, PDRT_MEMORY_DEVICE, now);
}

pdrt_status replay_trace_run(const replay_trace *trace, replay_model model, replay_sample *samples,
                             replay_outcome *out_outcome) {
  pdrt_device *device;
  PDRT_TRY(replay_device_open(model, &device));
  *out_outcome = (replay_outcome){.statistics = {sizeof out_outcome->statistics}};
  pdrt_status status = run_on(trace, device, samples, out_outcome);
  pdrt_device_release(device);
  return status;
}

pdrt_status replay_trace_pass(const replay_trace *trace, pdrt_device *device) {
  for (size_t i = 0; i < trace->event_count; i++) {
    PDRT_TRY(apply(trace, &trace->events[i], device, NULL));
  }
  return PDRT_OK;
}

double replay_nanoseconds(void) {
  return 1e9 * seconds_now();
}
