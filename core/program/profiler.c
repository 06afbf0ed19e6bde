/* The profiler handle: a tally that is attached to its device's monitor while it runs. */
#include <inttypes.h>
#include <pdrt/profiler.h>

#include "base/clock.h"
#include "base/fork.h"
#include "base/text.h"
#include "device/device.h"

#define MEBIBYTE (1024.0 * 1024.0)

struct pdrt_profiler {
  pdrt_ref ref;
  pdrt_device *device; /* held */
  pdrt_fork_guard fork_guard;

  /* Guards the rest, and comes before the monitor's. It is not held while the device is awaited. */
  pthread_mutex_t mutex;
  atomic_bool is_running; /* read without it to decide whether to wait */
  bool has_started;
  int64_t started_at;
  pdrt_tally tally; /* also guarded by the monitor's `tallies_mutex` */
};

/* The mutex is held for the next three. */
static void resume(pdrt_profiler *profiler) {
  pdrt_monitor *monitor = &profiler->device->monitor;
  if (profiler->is_running) return;
  size_t live = pdrt_monitor_attach(monitor, &profiler->tally);
  if (!profiler->has_started) profiler->tally.cost.initial_live = live;
  profiler->started_at = pdrt_clock_nanoseconds();
  profiler->has_started = true;
  profiler->is_running = true;
}

static double milliseconds_since_start(const pdrt_profiler *profiler) {
  if (!profiler->is_running) return 0;
  return (double)(pdrt_clock_nanoseconds() - profiler->started_at) /
         PDRT_NANOSECONDS_PER_MILLISECOND;
}

static void suspend(pdrt_profiler *profiler) {
  if (!profiler->is_running) return;
  profiler->tally.cost.milliseconds += milliseconds_since_start(profiler);
  pdrt_monitor_detach(&profiler->device->monitor, &profiler->tally);
  profiler->is_running = false;
}

static void destroy(pdrt_ref *ref) {
  pdrt_profiler *profiler = PDRT_CONTAINER_OF(ref, pdrt_profiler, ref);
  suspend(profiler);
  pdrt_tally_clear(&profiler->tally);
  pdrt_fork_guard_destroy(&profiler->fork_guard);
  pdrt_device_release(profiler->device);
  pdrt_host_free(profiler);
}

pdrt_status pdrt_profiler_create(pdrt_device *device, const pdrt_profiler_options *options,
                                 pdrt_profiler **out_profiler) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(out_profiler);
  pdrt_profiler_options chosen;
  PDRT_TRY(pdrt_options_read("pdrt_profiler_options", options, &chosen, sizeof chosen));
  if (!chosen.totals_only) PDRT_TRY(pdrt_monitor_check_timing(&device->context));
  pdrt_profiler *profiler = PDRT_NEW(pdrt_profiler);
  if (!profiler) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_ref_init(&profiler->ref, destroy);
  pdrt_device_retain(device);
  profiler->device = device;
  pdrt_fork_guard_init(&profiler->fork_guard, &profiler->mutex, PDRT_LOCK_VALUE, NULL);
  profiler->tally.counts_operations = !chosen.totals_only;
  *out_profiler = profiler;
  return PDRT_OK;
}

void pdrt_profiler_retain(pdrt_profiler *profiler) {
  if (profiler) pdrt_ref_retain(&profiler->ref);
}

void pdrt_profiler_release(pdrt_profiler *profiler) {
  if (profiler) pdrt_ref_release(&profiler->ref);
}

/* Locks the profiler, having waited for the device if whether it runs is `if_running`. */
static pdrt_status wait_and_lock(pdrt_profiler *profiler, bool if_running) {
  if (profiler->is_running == if_running) PDRT_TRY(pdrt_device_wait(profiler->device));
  pthread_mutex_lock(&profiler->mutex);
  return PDRT_OK;
}

pdrt_status pdrt_profiler_start(pdrt_profiler *profiler) {
  PDRT_REQUIRE(profiler);
  PDRT_TRY(wait_and_lock(profiler, false));
  resume(profiler);
  pthread_mutex_unlock(&profiler->mutex);
  return PDRT_OK;
}

pdrt_status pdrt_profiler_pause(pdrt_profiler *profiler) {
  PDRT_REQUIRE(profiler);
  PDRT_TRY(wait_and_lock(profiler, true));
  suspend(profiler);
  pthread_mutex_unlock(&profiler->mutex);
  return PDRT_OK;
}

pdrt_status pdrt_profiler_reset(pdrt_profiler *profiler) {
  PDRT_REQUIRE(profiler);
  PDRT_TRY(wait_and_lock(profiler, true));
  bool was_running = profiler->is_running;
  suspend(profiler);
  pdrt_tally_clear(&profiler->tally);
  profiler->has_started = false;
  if (was_running) resume(profiler);
  pthread_mutex_unlock(&profiler->mutex);
  return PDRT_OK;
}

/* ---- Reading ---- */

typedef struct snapshot {
  pdrt_cost cost;
  pdrt_operation_cost *operations; /* for pdrt_host_free */
  size_t count;
} snapshot;

static pdrt_status take_snapshot(pdrt_profiler *profiler, bool with_operations, snapshot *taken) {
  pthread_mutex_t *tallies_mutex = &profiler->device->monitor.tallies_mutex;
  pdrt_status status = PDRT_OK;
  PDRT_TRY(wait_and_lock(profiler, true));
  pthread_mutex_lock(tallies_mutex);
  *taken = (snapshot){profiler->tally.cost};
  taken->cost.milliseconds += milliseconds_since_start(profiler);
  if (with_operations) {
    status = pdrt_tally_list(&profiler->tally, &taken->operations, &taken->count);
  }
  pthread_mutex_unlock(tallies_mutex);
  pthread_mutex_unlock(&profiler->mutex);
  return status;
}

pdrt_status pdrt_profiler_read(pdrt_profiler *profiler, pdrt_cost *out_cost) {
  PDRT_REQUIRE(profiler);
  PDRT_REQUIRE(out_cost);
  snapshot taken;
  PDRT_TRY(take_snapshot(profiler, false, &taken));
  return pdrt_options_write("pdrt_cost", &taken.cost, sizeof taken.cost, out_cost);
}

pdrt_status pdrt_profiler_operations(pdrt_profiler *profiler, pdrt_operation_cost *out_operations,
                                     size_t capacity, size_t *out_count) {
  PDRT_REQUIRE(profiler);
  PDRT_REQUIRE(out_count);
  if (capacity) PDRT_REQUIRE(out_operations);
  snapshot taken;
  PDRT_TRY(take_snapshot(profiler, true, &taken));
  for (size_t i = 0; i < taken.count && i < capacity; i++) out_operations[i] = taken.operations[i];
  pdrt_host_free(taken.operations);
  *out_count = taken.count;
  return PDRT_OK;
}

static double ratio(double part, double whole) {
  return whole > 0 ? part / whole : 0;
}

static void print_table(pdrt_text *text, const snapshot *taken) {
  double total = 0;
  for (size_t i = 0; i < taken->count; i++) total += taken->operations[i].milliseconds;
  pdrt_text_print(text, "%10s %6s %8s %10s %10s %8s  %s\n", "ms", "share", "calls", "us/call",
                  "MiB", "GB/s", "operation");
  for (const pdrt_operation_cost *row = taken->operations; row < taken->operations + taken->count;
       row++) {
    pdrt_text_print(text, "%10.3f %5.1f%% %8" PRIu64 " %10.2f %10.2f %8.2f  %s\n",
                    row->milliseconds, 100 * ratio(row->milliseconds, total), row->calls,
                    1e3 * row->milliseconds / (double)row->calls, (double)row->bytes / MEBIBYTE,
                    ratio((double)row->bytes, 1e6 * row->milliseconds),
                    pdrt_operation_name_of(row).text);
  }
  pdrt_text_print(text, "%10.3f ms in operations\n", total);
}

pdrt_status pdrt_profiler_format(pdrt_profiler *profiler, char *text, size_t capacity,
                                 size_t *out_length) {
  PDRT_REQUIRE(profiler);
  if (capacity) PDRT_REQUIRE(text);
  snapshot taken;
  PDRT_TRY(take_snapshot(profiler, true, &taken));
  const pdrt_cost *cost = &taken.cost;
  pdrt_text result = pdrt_text_start(text, capacity);
  if (taken.count) print_table(&result, &taken);
  pdrt_text_print(&result, "%10.3f ms elapsed\n", cost->milliseconds);
  pdrt_text_print(&result, "%10.2f MiB live (%.2f at the start, %.2f at peak)\n",
                  (double)cost->live / MEBIBYTE, (double)cost->initial_live / MEBIBYTE,
                  (double)cost->peak_live / MEBIBYTE);
  pdrt_text_print(&result, "%10.2f MiB reserved (%.2f at peak)\n",
                  (double)cost->reserved / MEBIBYTE, (double)cost->peak_reserved / MEBIBYTE);
  pdrt_host_free(taken.operations);
  if (out_length) *out_length = result.length;
  return PDRT_OK;
}
