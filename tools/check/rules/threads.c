#include "relay.h"
#include "rule.h"

typedef struct roll_call {
  uint32_t count;
  atomic_int *answers;
} roll_call;

static void answer(void *user, uint32_t index, uint32_t count) {
  const roll_call *roll = user;
  REQUIRE(count == roll->count && index < count,
          "the function was given index %u of %u on a stream with %u threads", index, count,
          roll->count);
  if (index == count - 1) sleep_seconds(DELAY_SECONDS / 10);
  roll->answers[index]++;
}

static void expect_threads(check_probe *probe, pdrt_backend_stream *stream, uint32_t count) {
  roll_call roll = {count, probe_allocate(probe, PDRT_MEMORY_HOST, count * sizeof(atomic_int))};
  MUST(probe, host_run, stream, answer, &roll);
  for (uint32_t i = 0; i < count; i++) {
    int answers = roll.answers[i];
    REQUIRE(answers == 1, "index %u of %u had run %d times when host_run returned", i, count,
            answers);
  }
}

static void each_index_runs_once(check_probe *probe) {
  expect_threads(probe, probe_stream(probe, 0), probe->info.threads);
}

static void count_is_set_per_stream(check_probe *probe) {
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  const uint32_t counts[] = {1, 7, 2};
  for (size_t i = 0; i < COUNT_OF(counts); i++) {
    MUST(probe, stream_set_threads, stream, counts[i]);
    expect_threads(probe, stream, counts[i]);
    expect_threads(probe, probe_stream(probe, 0), probe->info.threads);
  }
  MUST(probe, stream_set_threads, stream, 0);
  expect_threads(probe, stream, probe->info.threads);
}

static void use_device(void *user, uint32_t index, uint32_t count) {
  (void)count;
  check_probe probe = ((check_probe *)user)[index % 2];
  pdrt_backend_stream *stream = probe_stream(&probe, 0);
  expect_usable(&probe, stream, "a copy from inside host_run");
  expect_threads(&probe, stream, probe.info.threads);
  probe_release_all(&probe);
}

static void function_calls_entries(check_probe *probe) {
  pdrt_backend_stream *stream = probe_stream(probe, 0);
  MUST(probe, stream_set_threads, stream, 2);
  check_probe borrowed[] = {probe_borrow(probe), probe_borrow(probe)};
  MUST(probe, host_run, stream, use_device, borrowed);
}

const check_rule thread_rules[] = {
    {"threads.run", "host_run calls each index once and waits for all", each_index_runs_once,
     NEEDS_HOST_THREADS},
    {"threads.count", "Each stream has its own count, and 0 restores the default",
     count_is_set_per_stream, NEEDS_HOST_THREADS},
    {"threads.reenter", "The function may call other entries, and host_run itself",
     function_calls_entries, NEEDS_HOST_THREADS},
    {NULL},
};
