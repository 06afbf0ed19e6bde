/* The allocator on logs of allocations, beside a model of PyTorch's; and a collector's add.
 *
 *   allocator LOG.csv...
 *
 * allocator_traces.py generates logs. Each time is the best of interleaved passes. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "allocator_peer.h"
#include "replay_trace.h"

enum { PASSES = 15, COLLECTED_OBJECTS = 100000 };

static void check(pdrt_status status) {
  if (status == PDRT_OK) return;
  fprintf(stderr, "allocator: %s\n", pdrt_last_error());
  exit(2);
}

static void keep_best(double *best, double start, size_t count) {
  double each = (replay_nanoseconds() - start) / (double)count;
  if (!*best || each < *best) *best = each;
}

/* ---- Logs ---- */

static void pass_with_buffers(const replay_trace *trace, pdrt_device *device) {
  pdrt_buffer_options options = {sizeof options, .owner = "layers.11.attention.scores"};
  for (size_t i = 0; i < trace->event_count; i++) {
    const replay_event *event = &trace->events[i];
    if (event->is_free) {
      pdrt_buffer_release(trace->handles[event->row]);
    } else {
      pdrt_buffer *buffer;
      check(pdrt_buffer_create(device, event->size, &options, &buffer));
      trace->handles[event->row] = buffer;
    }
  }
}

static void pass_with_peer(const replay_trace *trace, peer *allocator) {
  for (size_t i = 0; i < trace->event_count; i++) {
    const replay_event *event = &trace->events[i];
    if (event->is_free) {
      peer_free(allocator, trace->handles[event->row]);
    } else {
      trace->handles[event->row] = peer_allocate(allocator, event->size);
    }
  }
}

static void print_times(const replay_trace *trace, peer *allocator) {
  pdrt_device *device;
  check(replay_device_open((replay_model){REPLAY_USUAL_PAGE, SIZE_MAX}, &device));
  size_t pairs = trace->event_count / 2;
  double by_address = 0, as_buffers = 0, by_peer = 0;
  for (int pass = 0; pass < PASSES; pass++) {
    double start = replay_nanoseconds();
    check(replay_trace_pass(trace, device));
    keep_best(&by_address, start, pairs);
    start = replay_nanoseconds();
    pass_with_buffers(trace, device);
    keep_best(&as_buffers, start, pairs);
    start = replay_nanoseconds();
    pass_with_peer(trace, allocator);
    keep_best(&by_peer, start, pairs);
  }
  pdrt_device_release(device);
  printf(" %8.1f %7.1f %8.1f %6.2f\n", by_address, as_buffers, by_peer, by_peer / by_address);
}

static double overhead(const replay_trace *trace, size_t page_bytes) {
  replay_outcome outcome;
  check(replay_trace_run(trace, (replay_model){page_bytes, SIZE_MAX}, NULL, &outcome));
  return (double)outcome.statistics.peak_reserved / (double)trace->peak_live;
}

static bool fits_tight_limit(const replay_trace *trace) {
  size_t limit = trace->peak_live + trace->peak_live / 20 + (8 << 20);
  replay_outcome outcome;
  check(replay_trace_run(trace, (replay_model){REPLAY_USUAL_PAGE, limit}, NULL, &outcome));
  return outcome.events_done == trace->event_count;
}

static void measure_log(const char *path) {
  replay_trace trace = {0};
  check(replay_trace_read(path, &trace));
  if (!trace.event_count) check(pdrt_fail(PDRT_INVALID_ARGUMENT, "%s allocates nothing", path));
  peer *allocator = peer_create();
  pass_with_peer(&trace, allocator);
  printf("%-28.28s %7.3f %8.3f %8.3f %10s", basename(path), overhead(&trace, REPLAY_USUAL_PAGE),
         overhead(&trace, 0), (double)peer_reserved(allocator) / (double)trace.peak_live,
         fits_tight_limit(&trace) ? "fits" : "RUNS OUT");
  print_times(&trace, allocator);
  peer_destroy(allocator);
  replay_trace_free(&trace);
}

/* ---- Collectors ---- */

static void release_nothing(void *object) {
  (void)object;
}

/* Objects of one byte are added one at a time, and the time includes releasing them all. */
static double time_adds(pdrt_device *device, pdrt_collector_mode mode, int64_t threshold) {
  static char objects[COLLECTED_OBJECTS];
  pdrt_collector_options options = {sizeof options, mode, NULL, threshold, true};
  pdrt_collector *collector;
  check(pdrt_collector_create(device, &options, &collector));
  double best = 0;
  for (int pass = 0; pass < 5; pass++) {
    double start = replay_nanoseconds();
    for (size_t i = 0; i < COLLECTED_OBJECTS; i++) {
      pdrt_garbage garbage = {&objects[i], release_nothing, 1, &objects[i]};
      check(pdrt_collector_add(collector, &garbage, 1, NULL, NULL));
    }
    check(pdrt_collector_reset(collector));
    keep_best(&best, start, COLLECTED_OBJECTS);
  }
  pdrt_collector_release(collector);
  return best;
}

static void measure_collectors(void) {
  static const char *const modes[] = {"immediate", "stream", "side stream"};
  static const int64_t batches[] = {1, 100, 1000, COLLECTED_OBJECTS};
  enum { BATCHES = sizeof batches / sizeof batches[0] };
  pdrt_device *device;
  check(pdrt_device_open(NULL, NULL, &device));
  printf("\nns to add an object to a collector on %s and release it, by objects in a batch\n%-12s",
         pdrt_device_backend(device), "mode");
  for (size_t i = 0; i < BATCHES; i++) printf(" %8lld", (long long)batches[i]);
  for (size_t mode = 0; mode < sizeof modes / sizeof modes[0]; mode++) {
    printf("\n%-12s", modes[mode]);
    for (size_t i = 0; i < BATCHES; i++) {
      printf(" %8.1f", time_adds(device, (pdrt_collector_mode)mode, batches[i]));
    }
  }
  putchar('\n');
  pdrt_device_release(device);
}

static void *return_at_once(void *argument) {
  return argument;
}

int main(int argc, char **argv) {
  /* glibc's locks skip their atomic instructions in a process that has never had a second thread.
   */
  pthread_t thread;
  if (pthread_create(&thread, NULL, return_at_once, NULL) == 0) pthread_join(thread, NULL);

  printf("%-28s %-25s %10s  %s\n", "", " peak reserved / live", "in 1.05 x",
         "ns to allocate and free");
  printf("%-28s %7s %8s %8s %10s %8s %7s %8s %6s\n", "log", "ranges", "segments", "PyTorch",
         "+ 8 MiB", "address", "buffer", "PyTorch", "ratio");
  for (int i = 1; i < argc; i++) measure_log(argv[i]);
  measure_collectors();
  return 0;
}
