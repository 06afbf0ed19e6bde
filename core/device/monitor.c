#include "device/monitor.h"

#include <stdio.h>
#include <string.h>
#include <utlist.h>

#include "device/device.h"
#include "device/runtime.h"
#include "memory/allocator.h"
#include "memory/report.h"

/* Asking a device about an event is slow, and in vain if that was only just recorded. */
enum { LAPS_BETWEEN_QUERIES = 64 };

/* ---- Memory ---- */

static void note_memory(void *user, size_t live, size_t reserved) {
  pdrt_monitor *monitor = user;
  pthread_mutex_lock(&monitor->tallies_mutex);
  for (pdrt_tally *tally = monitor->tallies; tally; tally = tally->next) {
    pdrt_tally_note_memory(tally, live, reserved);
  }
  if (monitor->trace && live != monitor->live) {
    pdrt_trace_count_bytes(monitor->trace, monitor->trace_group, "live", live);
  }
  if (monitor->trace && reserved != monitor->reserved) {
    pdrt_trace_count_bytes(monitor->trace, monitor->trace_group, "reserved", reserved);
  }
  monitor->live = live;
  monitor->reserved = reserved;
  pthread_mutex_unlock(&monitor->tallies_mutex);
}

static void observe_if_wanted(pdrt_monitor *monitor) {
  bool is_wanted = monitor->tallies || monitor->trace;
  pdrt_memory_observe(monitor->memory,
                      (pdrt_memory_observer){is_wanted ? note_memory : NULL, monitor});
}

/* ---- Watchers ---- */

pdrt_status pdrt_monitor_check_timing(const pdrt_context *context) {
  return context->table.event_elapsed ? PDRT_OK : pdrt_fail_missing_group(context, "event timing");
}

static pdrt_status start_tracing(pdrt_monitor *monitor, pdrt_trace *trace) {
  const pdrt_context *context = monitor->stopwatch.context;
  pdrt_status status = pdrt_monitor_check_timing(context);
  if (status == PDRT_OK) status = pdrt_stopwatch_calibrate(&monitor->stopwatch);
  if (status != PDRT_OK) return pdrt_fail(status, "PDRT_TRACE: %s", pdrt_last_error());
  monitor->trace = trace;
  monitor->trace_group = pdrt_trace_add_group(trace, context->label);
  observe_if_wanted(monitor);
  return PDRT_OK;
}

pdrt_status pdrt_monitor_start(pdrt_device *device) {
  pdrt_monitor *monitor = &device->monitor;
  const pdrt_runtime *runtime = device->runtime;
  pdrt_fork_guard_init(&monitor->fork_guard, &monitor->mutex, PDRT_LOCK_MONITOR, NULL);
  pdrt_fork_guard_init(&monitor->tallies_fork_guard, &monitor->tallies_mutex, PDRT_LOCK_TALLIES,
                       NULL);
  monitor->memory = device->memory;
  monitor->default_track = device->stream.track;
  monitor->stopwatch.context = &device->context;
  monitor->benchmark_log = runtime->settings.benchmark ? &runtime->log : NULL;
  monitor->watchers = monitor->benchmark_log || runtime->trace;
  return runtime->trace ? start_tracing(monitor, runtime->trace) : PDRT_OK;
}

void pdrt_monitor_stop(pdrt_monitor *monitor) {
  if (!monitor->memory) return;
  (void)pdrt_monitor_catch_up(monitor);
  pdrt_memory_observe(monitor->memory, (pdrt_memory_observer){0});
  pdrt_stopwatch_destroy(&monitor->stopwatch);
  pdrt_fork_guard_destroy(&monitor->tallies_fork_guard);
  pdrt_fork_guard_destroy(&monitor->fork_guard);
}

size_t pdrt_monitor_attach(pdrt_monitor *monitor, pdrt_tally *tally) {
  pthread_mutex_lock(&monitor->mutex);
  /* The observer comes first, so that the tally starts from figures that are up to date. */
  pdrt_memory_observe(monitor->memory, (pdrt_memory_observer){note_memory, monitor});
  pthread_mutex_lock(&monitor->tallies_mutex);
  DL_APPEND(monitor->tallies, tally);
  size_t live = monitor->live;
  pdrt_tally_note_memory(tally, live, monitor->reserved);
  pthread_mutex_unlock(&monitor->tallies_mutex);
  monitor->timing_tallies += tally->counts_operations;
  monitor->watchers += tally->counts_operations;
  pthread_mutex_unlock(&monitor->mutex);
  return live;
}

void pdrt_monitor_detach(pdrt_monitor *monitor, pdrt_tally *tally) {
  pthread_mutex_lock(&monitor->mutex);
  pthread_mutex_lock(&monitor->tallies_mutex);
  DL_DELETE(monitor->tallies, tally);
  pthread_mutex_unlock(&monitor->tallies_mutex);
  monitor->timing_tallies -= tally->counts_operations;
  monitor->watchers -= tally->counts_operations;
  observe_if_wanted(monitor);
  pthread_mutex_unlock(&monitor->mutex);
}

/* ---- Operations ---- */

static void trace_lap(pdrt_monitor *monitor, pdrt_lane *lane, const pdrt_lap *lap) {
  if (!lane->trace_row) {
    char name[32] = "default stream";
    if (lap->track != monitor->default_track) {
      snprintf(name, sizeof name, "stream %zu", lap->track->index);
    }
    lane->trace_row = pdrt_trace_add_row(monitor->trace, monitor->trace_group, name);
  }
  const pdrt_operation_cost *operation = &lap->operation;
  pdrt_operation_name name = pdrt_operation_name_of(operation);
  pdrt_trace_add_slice(monitor->trace, &(pdrt_trace_slice){monitor->trace_group, lane->trace_row,
                                                           name.text, operation->kind, lap->start,
                                                           lap->duration, operation->bytes});
}

/* `mutex` is held. */
static pdrt_status hand_on_finished(pdrt_monitor *monitor, pdrt_lane *lane) {
  for (;;) {
    pdrt_lap *lap;
    PDRT_TRY(pdrt_stopwatch_take(&monitor->stopwatch, lane, &lap));
    if (!lap) return PDRT_OK;
    pthread_mutex_lock(&monitor->tallies_mutex);
    for (pdrt_tally *tally = monitor->tallies; tally; tally = tally->next) {
      if (tally->counts_operations) pdrt_tally_add(tally, &lap->operation);
    }
    pthread_mutex_unlock(&monitor->tallies_mutex);
    if (monitor->trace) trace_lap(monitor, lane, lap);
    pdrt_stopwatch_discard(&monitor->stopwatch, lap);
  }
}

pdrt_status pdrt_monitor_catch_up(pdrt_monitor *monitor) {
  pdrt_status status = PDRT_OK;
  pthread_mutex_lock(&monitor->mutex);
  for (size_t i = 0; i < monitor->stopwatch.lane_capacity && status == PDRT_OK; i++) {
    status = hand_on_finished(monitor, &monitor->stopwatch.lanes[i]);
  }
  pthread_mutex_unlock(&monitor->mutex);
  if (monitor->trace) pdrt_trace_flush(monitor->trace);
  return status;
}

pdrt_operation_cost pdrt_monitor_describe(const char *kind, const pdrt_step_label *label,
                                          uint64_t bytes) {
  pdrt_operation_cost operation = {.step = label ? label->step : 0, .calls = 1, .bytes = bytes};
  memcpy(operation.kind, kind, strnlen(kind, sizeof operation.kind - 1));
  if (label) memcpy(operation.writes, label->writes, sizeof operation.writes);
  return operation;
}

pdrt_status pdrt_monitor_begin(pdrt_monitor *monitor, pdrt_track *track, bool is_on_host,
                               pdrt_lap **out_lap) {
  pdrt_status status = PDRT_OK;
  *out_lap = NULL;
  pthread_mutex_lock(&monitor->mutex);
  if (monitor->trace || monitor->timing_tallies) {
    status = pdrt_stopwatch_begin(&monitor->stopwatch, track, is_on_host, out_lap);
  }
  pthread_mutex_unlock(&monitor->mutex);
  return status;
}

/* `mutex` is held. */
static pdrt_status end_lap(pdrt_monitor *monitor, pdrt_lap *lap) {
  PDRT_TRY(pdrt_stopwatch_end(&monitor->stopwatch, lap));
  pdrt_lane *lane = &monitor->stopwatch.lanes[lap->track->index];
  bool is_due = lap->is_on_host || lane->waiting_count % LAPS_BETWEEN_QUERIES == 0;
  return is_due ? hand_on_finished(monitor, lane) : PDRT_OK;
}

pdrt_status pdrt_monitor_end(pdrt_monitor *monitor, pdrt_lap *lap,
                             const pdrt_operation_cost *operation, pdrt_status status) {
  if (!lap) return status;
  lap->operation = *operation;
  pthread_mutex_lock(&monitor->mutex);
  if (status == PDRT_OK) {
    status = end_lap(monitor, lap);
  } else {
    pdrt_stopwatch_discard(&monitor->stopwatch, lap);
  }
  pthread_mutex_unlock(&monitor->mutex);
  return status;
}

pdrt_status pdrt_monitor_benchmark(pdrt_monitor *monitor, pdrt_track *track,
                                   const pdrt_operation_cost *operation) {
  if (!monitor->benchmark_log) return PDRT_OK;
  PDRT_TRY(pdrt_track_wait(track, track->submitted));
  pdrt_memory_statistics memory = pdrt_report_statistics(&monitor->memory->device);
  pdrt_log_write(monitor->benchmark_log, PDRT_LOG_INFO,
                 "%s after %s: %zu bytes live, %zu at peak, %zu reserved",
                 monitor->stopwatch.context->label, pdrt_operation_name_of(operation).text,
                 memory.live, memory.peak_live, memory.reserved);
  return pdrt_monitor_catch_up(monitor);
}
