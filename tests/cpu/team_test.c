/* The thread team as a guest in the host's process. */
#include <fenv.h>
#include <float.h>
#include <omp.h>
#include <pthread.h>
#if defined(__x86_64__)
#include <xmmintrin.h>
#define FLUSH_TO_ZERO 0x8040u /* of results and of inputs */
#endif

#include "fixture.h"
#include "pages.h"
#include "team.h"

#define THREADS 7

static fixture opened;

typedef struct roll {
  atomic_int calls[THREADS];
  pthread_t threads[THREADS];
  uint32_t counts[THREADS];
} roll;

static void answer(void *user, uint32_t index, uint32_t count) {
  roll *seen = user;
  seen->calls[index]++;
  seen->threads[index] = pthread_self();
  seen->counts[index] = count;
}

static void call_roll(roll *seen) {
  cpu->host_run(opened.device, opened.stream, answer, seen);
}

/* Returns how many indices ran on the thread of index 0. */
static int check_roll(const roll *seen, uint32_t count) {
  int together = 0;
  for (uint32_t i = 0; i < THREADS; i++) {
    assert_int_equal(seen->calls[i], i < count);
    if (i >= count) continue;
    assert_int_equal(seen->counts[i], count);
    together += pthread_equal(seen->threads[i], seen->threads[0]) != 0;
  }
  return together;
}

static void each_index_gets_a_thread(void **state) {
  (void)state;
  omp_set_num_threads(3);
  roll seen = {0};
  call_roll(&seen);
  assert_int_equal(check_roll(&seen, THREADS), 1);
  assert_int_equal(omp_get_max_threads(), 3);
}

static void a_stream_sets_its_own_count(void **state) {
  (void)state;
  roll fewer = {0}, usual = {0};
  assert_ok(cpu->stream_set_threads(opened.device, opened.stream, 3));
  assert_fails(cpu->stream_set_threads(opened.device, opened.stream, 1025), PDRT_LIMIT_EXCEEDED,
               "1025");
  call_roll(&fewer);
  check_roll(&fewer, 3);
  assert_ok(cpu->stream_set_threads(opened.device, opened.stream, 0));
  call_roll(&usual);
  check_roll(&usual, THREADS);
}

static void work_is_serial_in_the_hosts_region(void **state) {
  (void)state;
  roll seen[2] = {0};
  omp_set_max_active_levels(2);
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < 2; i++) call_roll(&seen[i]);
  for (int i = 0; i < 2; i++) assert_int_equal(check_roll(&seen[i], THREADS), THREADS);
}

static void *call_roll_in_thread(void *user) {
  call_roll(user);
  return NULL;
}

static void call_roll_meanwhile(void *user, uint32_t index, uint32_t count) {
  (void)count;
  pthread_t other;
  if (index == 0 && pthread_create(&other, NULL, call_roll_in_thread, user) == 0) {
    pthread_join(other, NULL);
  }
}

static void whoever_finds_the_team_busy_works_alone(void **state) {
  (void)state;
  roll seen = {0};
  assert_ok(cpu->host_run(opened.device, opened.stream, call_roll_meanwhile, &seen));
  assert_int_equal(check_roll(&seen, THREADS), THREADS);
}

static void check_float_mode(void *user, uint32_t index, uint32_t count) {
  (void)count;
  volatile float one = 1, least = FLT_MIN, zero = 0;
  volatile float sum = one + least, subnormal = least / 2, infinity = one / zero;
  ((bool *)user)[index] =
      sum == 1 && subnormal * 2 == FLT_MIN && infinity > FLT_MAX && fegetround() == FE_TONEAREST;
}

static void set_unusual_mode(void) {
  fesetround(FE_UPWARD);
  feenableexcept(FE_DIVBYZERO);
#if defined(__x86_64__)
  _mm_setcsr(_mm_getcsr() | FLUSH_TO_ZERO);
#endif
}

static void every_thread_computes_in_the_default_float_mode(void **state) {
  (void)state;
#pragma omp parallel num_threads(THREADS)
  set_unusual_mode();
  set_unusual_mode(); /* LLVM's OpenMP undoes in the caller what a region set */
  bool right[THREADS] = {0};
  assert_ok(cpu->host_run(opened.device, opened.stream, check_float_mode, right));
  int kept = 0;
#pragma omp parallel num_threads(THREADS) reduction(+ : kept)
  {
    kept = fegetround() == FE_UPWARD;
#if defined(__x86_64__)
    kept = kept && (_mm_getcsr() & FLUSH_TO_ZERO) == FLUSH_TO_ZERO && fegetexcept() == FE_DIVBYZERO;
#endif
    fesetenv(FE_DFL_ENV);
  }
  fesetenv(FE_DFL_ENV);
  for (int i = 0; i < THREADS; i++) assert_true(right[i]);
  assert_int_equal(kept, THREADS);
}

static void note_scratch(void *user, uint32_t index, uint32_t count, void *scratch) {
  (void)count;
  ((char *)scratch)[PDRT_CPU_SCRATCH_BYTES - 1] = 1;
  ((char **)user)[index] = scratch;
}

static void tasks_past_the_processors_share_threads_and_their_scratch(void **state) {
  (void)state;
  pdrt_cpu_team team = {.processors = 3};
  pdrt_cpu_context context = {&team, PDRT_CPU_BASELINE, 2,
                              pdrt_cpu_pages_allocate(PDRT_CPU_SCRATCH_BYTES)};
  char *areas[THREADS] = {0};
  pdrt_cpu_run(&context, 2, note_scratch, areas);
  context.threads = THREADS;
  pdrt_cpu_run(&context, THREADS, note_scratch, areas);
  assert_ptr_equal(areas[0], context.scratch);
  for (int i = 0; i < THREADS; i++) {
    for (int j = 0; j < i; j++) assert_int_equal(areas[i] == areas[j], i % 3 == j % 3);
  }
  pdrt_cpu_team_release(&team);
  pdrt_cpu_pages_free(context.scratch, PDRT_CPU_SCRATCH_BYTES);
}

static void a_resting_team_leaves_every_task_to_the_caller(void **state) {
  (void)state;
  pdrt_cpu_team team = {.processors = 2, .resume_at = INT64_MAX};
  pdrt_cpu_context context = {&team, PDRT_CPU_BASELINE, 2,
                              pdrt_cpu_pages_allocate(PDRT_CPU_SCRATCH_BYTES)};
  char *areas[2] = {0};
  pdrt_cpu_run(&context, 2, note_scratch, areas);
  assert_true(areas[0] == context.scratch && areas[1] == context.scratch);
  pdrt_cpu_team_release(&team);
  pdrt_cpu_pages_free(context.scratch, PDRT_CPU_SCRATCH_BYTES);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_index_gets_a_thread),
      cmocka_unit_test(a_stream_sets_its_own_count),
      cmocka_unit_test(work_is_serial_in_the_hosts_region),
      cmocka_unit_test(whoever_finds_the_team_busy_works_alone),
      cmocka_unit_test(every_thread_computes_in_the_default_float_mode),
      cmocka_unit_test(tasks_past_the_processors_share_threads_and_their_scratch),
      cmocka_unit_test(a_resting_team_leaves_every_task_to_the_caller),
  };
  fixture_open(&opened, NULL, "7");
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  fixture_close(&opened);
  return failures;
}
