/* Watches a device's operations and memory for profilers, PDRT_TRACE and PDRT_BENCHMARK.
 *
 * Lock order: `mutex`, the allocator's, `tallies_mutex`, the trace's. A ticket may be held. */
#ifndef PDRT_DEVICE_MONITOR_H
#define PDRT_DEVICE_MONITOR_H

#include "base/fork.h"
#include "base/trace.h"
#include "device/stopwatch.h"
#include "device/tally.h"
#include "memory/buffer.h"

/* Part of a device. */
typedef struct pdrt_monitor {
  atomic_uint watchers; /* of operations: tallies, the trace and the benchmark setting */

  /* Constant. */
  pdrt_memory *memory; /* NULL until it has been started */
  const pdrt_track *default_track;
  pdrt_trace *trace; /* or NULL */
  uint32_t trace_group;
  const pdrt_log *benchmark_log; /* or NULL */
  pdrt_fork_guard fork_guard, tallies_fork_guard;

  /* Guards the stopwatch, and is held while tallies come and go. */
  pthread_mutex_t mutex;
  pdrt_stopwatch stopwatch;
  size_t timing_tallies; /* those that count operations */

  /* Guards the rest, and the contents of the tallies. */
  pthread_mutex_t tallies_mutex;
  pdrt_tally *tallies;
  size_t live, reserved; /* up to date while there is a tally or a trace */
} pdrt_monitor;

/* Stop the monitor even if this fails. Stopping needs the device's work to have finished, and
 * accepts a monitor that is all zeros. */
pdrt_status pdrt_monitor_start(pdrt_device *device);
void pdrt_monitor_stop(pdrt_monitor *monitor);

/* All that an operation pays while nobody watches. */
static inline bool pdrt_monitor_is_on(pdrt_monitor *monitor) {
  return atomic_load_explicit(&monitor->watchers, memory_order_relaxed) != 0;
}

/* Which step of a program an operation is. Unused bytes are zero. */
typedef struct pdrt_step_label {
  size_t step;
  char writes[sizeof((pdrt_operation_cost){0}.writes)];
} pdrt_step_label;

/* One call of `kind`. `label` is NULL for an immediate one. */
pdrt_operation_cost pdrt_monitor_describe(const char *kind, const pdrt_step_label *label,
                                          uint64_t bytes);

/* These two go around the work, inside its ticket or bracket. The lap is NULL if nobody wants
 * times. Ending takes the status of the work, and returns it or its own failure. */
pdrt_status pdrt_monitor_begin(pdrt_monitor *monitor, pdrt_track *track, bool is_on_host,
                               pdrt_lap **out_lap);
pdrt_status pdrt_monitor_end(pdrt_monitor *monitor, pdrt_lap *lap,
                             const pdrt_operation_cost *operation, pdrt_status status);

/* Follows the work, with no ticket held. Under PDRT_BENCHMARK it waits and logs. */
pdrt_status pdrt_monitor_benchmark(pdrt_monitor *monitor, pdrt_track *track,
                                   const pdrt_operation_cost *operation);

/* Hands all the work that has finished to the tallies and the trace, and flushes that. */
pdrt_status pdrt_monitor_catch_up(pdrt_monitor *monitor);

/* Attaching returns the bytes that are live at that moment. */
size_t pdrt_monitor_attach(pdrt_monitor *monitor, pdrt_tally *tally);
void pdrt_monitor_detach(pdrt_monitor *monitor, pdrt_tally *tally);

/* Operations can be timed only on a backend with event timing. */
pdrt_status pdrt_monitor_check_timing(const pdrt_context *context);

#endif
