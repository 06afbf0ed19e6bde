/* What profiling asks of a backend and of the host's allocator, seen through the lazy backend. */
#include "lazy/control.h"
#include "program/profile_session.h"
#include "support/counting_allocator.h"
#include "support/process.h"
#include "support/scratch.h"

static counting_allocator host_counts;
static const lazy_control *lazy;

static pdrt_profiler *start_profiler(pdrt_device *device, bool totals_only) {
  pdrt_profiler *profiler;
  pdrt_profiler_options options = {sizeof options, totals_only};
  assert_ok(pdrt_profiler_create(device, &options, &profiler));
  assert_ok(pdrt_profiler_start(profiler));
  return profiler;
}

static void watching_waits_for_nothing_until_a_cost_is_read(void **state) {
  (void)state;
  session self;
  assert_ok(session_open(&self, "PDRT_TRACE", scratch_path("trace")));
  pdrt_profiler *profiler = start_profiler(self.device, false);
  lazy->reset();
  assert_ok(session_fill(&self, self.stream, 100));
  lazy_counts counts = lazy->counts();
  assert_int_equal(counts.live.queued, 100);
  assert_int_equal(counts.calls[LAZY_STREAM_WAIT] + counts.calls[LAZY_EVENT_WAIT], 0);

  assert_ok(pdrt_profiler_read(profiler, &(pdrt_cost){sizeof(pdrt_cost)}));
  assert_int_equal(lazy->counts().live.queued, 0);
  assert_ok(session_fill(&self, NULL, 1));
  assert_ok(pdrt_profiler_pause(profiler));
  assert_int_equal(lazy->counts().live.queued, 0);
  assert_true(lazy->counts().calls[LAZY_EVENT_ELAPSED] >= 101);
  pdrt_profiler_release(profiler);
  session_close(&self);
}

static void paused_or_with_totals_only_it_asks_nothing_of_the_backend(void **state) {
  (void)state;
  session self;
  assert_ok(session_open(&self, "PDRT_TRACE", NULL));
  pdrt_profiler *totals = start_profiler(self.device, true);
  pdrt_profiler *paused = start_profiler(self.device, false);
  assert_ok(session_fill(&self, NULL, 1));
  assert_ok(pdrt_profiler_pause(paused));
  lazy->reset();
  assert_ok(session_fill(&self, NULL, 10));
  assert_int_equal(lazy->counts().calls[LAZY_ANY_ENTRY], 10);
  size_t count;
  assert_ok(pdrt_profiler_operations(totals, NULL, 0, &count));
  assert_int_equal(count, 0);
  pdrt_profiler_release(paused);
  pdrt_profiler_release(totals);
  session_close(&self);
}

static void a_long_run_takes_no_more_memory_or_events_than_a_short_one(void **state) {
  (void)state;
  session self;
  assert_ok(session_open(&self, "PDRT_TRACE", scratch_path("trace")));
  pdrt_profiler *profiler = start_profiler(self.device, false);
  size_t allocations[2];
  uint64_t events[2];
  for (size_t length = 0; length < 2; length++) {
    for (size_t i = 0; i < (length ? 500 : 20); i++) {
      assert_ok(session_fill(&self, self.stream, 16));
      assert_ok(pdrt_stream_wait(self.stream));
    }
    allocations[length] = host_counts.live;
    events[length] = lazy->counts().live.events;
  }
  assert_int_equal(allocations[1], allocations[0]);
  assert_int_equal(events[1], events[0]);
  pdrt_profiler_release(profiler);
  session_close(&self);
}

static void the_benchmark_setting_waits_and_logs_after_every_operation(void **state) {
  (void)state;
  session self;
  assert_ok(session_open(&self, "PDRT_BENCHMARK", "1"));
  self.log.text[0] = '\0';
  assert_ok(session_fill(&self, self.stream, 1));
  assert_int_equal(lazy->counts().live.queued, 0);
  assert_mentions(self.log.text, "info: lazy:0 after fill: 64 bytes live, 64 at peak, ");
  session_close(&self);

  assert_ok(session_open(&self, "PDRT_BENCHMARK", "0"));
  assert_ok(session_fill(&self, self.stream, 1));
  assert_int_equal(lazy->counts().live.queued, 1);
  assert_string_equal(self.log.text, "");
  session_close(&self);
}

static void a_backend_without_event_timing_gives_totals_only(void **state) {
  (void)state;
  session self;
  assert_ok(session_open(&self, "PDRT_TRACE", NULL));
  const pdrt_backend *full;
  const pdrt_backend_host *host;
  assert_ok(pdrt_runtime_backend_table(self.runtime, "lazy", &full, &host));
  pdrt_backend untimed = *full;
  untimed.event_elapsed = NULL;
  pdrt_device *device;
  pdrt_profiler *profiler;
  assert_ok(pdrt_runtime_add_backend(self.runtime, "untimed", &untimed, 0));
  assert_ok(pdrt_device_open(self.runtime, "untimed", &device));
  assert_fails(pdrt_profiler_create(device, NULL, &profiler), PDRT_UNSUPPORTED, "event timing");
  pdrt_profiler_release(start_profiler(device, true));
  pdrt_device_release(device);
  session_close(&self);

  assert_ok(session_open(&self, "PDRT_TRACE", scratch_path("trace")));
  assert_ok(pdrt_runtime_add_backend(self.runtime, "untimed", &untimed, 0));
  assert_fails(pdrt_device_open(self.runtime, "untimed", &device), PDRT_UNSUPPORTED,
               "PDRT_TRACE: the backend 'untimed' has no event timing");
  session_close(&self);
}

typedef struct job {
  session session;
  pdrt_scope *scope;
  pdrt_program *program;
  pdrt_profiler *profiler;
} job;

static pdrt_status work(job *self, const char *path) {
  PDRT_TRY(session_open(&self->session, "PDRT_TRACE", path));
  PDRT_TRY(session_fill(&self->session, self->session.stream, 1));
  PDRT_TRY(pdrt_scope_create(NULL, &self->scope));
  PDRT_TRY(pdrt_scope_set_vector(self->scope, "w", self->session.vector));
  PDRT_TRY(pdrt_footprint_of_scope(self->scope, true, &(pdrt_footprint){sizeof(pdrt_footprint)}));
  PDRT_TRY(pdrt_program_create(self->session.device, NULL, &self->program));
  PDRT_TRY(pdrt_program_persistent(self->program, "w x"));
  PDRT_TRY(pdrt_program_expr(self->program, "w = w + x", NULL));
  pdrt_placeholder x = {"x", PDRT_U8, pdrt_shape_1d(SESSION_BYTES)};
  PDRT_TRY(pdrt_program_dry_run(self->program, self->scope, &x, 1, NULL, 0, &self->profiler));
  char table[1024];
  PDRT_TRY(pdrt_profiler_format(self->profiler, table, sizeof table, NULL));
  assert_mentions(table, "1: expression -> w\n");
  return PDRT_OK;
}

/* The work either fails or is right, and leaves nothing behind. */
static bool fails(const char *path) {
  job self = {0};
  pdrt_status status = work(&self, path);
  session_close(&self.session);
  pdrt_scope_release(self.scope);
  pdrt_program_release(self.program);
  pdrt_profiler_release(self.profiler);
  lazy_counts counts = lazy->counts();
  assert_string_equal(counts.first_breach, "");
  assert_int_equal(host_counts.live + counts.live.devices + counts.live.events, 0);
  return status != PDRT_OK;
}

static void any_allocation_or_backend_call_may_fail(void **state) {
  (void)state;
  const char *path = scratch_path("trace");
  size_t attempts = 0;
  size_t failures = 0;
  do {
    host_counts.requests = 0;
    host_counts.refused_request = ++attempts;
    failures += fails(path);
  } while (host_counts.requests >= attempts);
  host_counts.refused_request = 0;
  for (uint64_t nth = 1; nth == 1 || lazy->counts().injected_failures; nth++, attempts++) {
    lazy->reset();
    lazy->fail_call(LAZY_ANY_ENTRY, nth);
    failures += fails(path);
  }
  lazy->reset();
  assert_true(failures > attempts / 2);
  assert_false(fails(path));
}

int main(void) {
  lazy = lazy_control_load();
  if (!lazy || counting_allocator_install(&host_counts) != PDRT_OK) return 1;
  const struct CMUnitTest tests[] = {
      scratch_test(watching_waits_for_nothing_until_a_cost_is_read),
      scratch_test(paused_or_with_totals_only_it_asks_nothing_of_the_backend),
      scratch_test(a_long_run_takes_no_more_memory_or_events_than_a_short_one),
      scratch_test(the_benchmark_setting_waits_and_logs_after_every_operation),
      scratch_test(a_backend_without_event_timing_gives_totals_only),
      scratch_test(any_allocation_or_backend_call_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
