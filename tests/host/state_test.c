/* The host's locale, floating-point mode and processors. */
#include <locale.h>
#include <pdrt/pdrt.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "host/threads.h"
#include "support/comma_locale.h"
#include "support/process.h"
#include "support/scratch.h"

static pdrt_vector *new_floats(size_t size) {
  pdrt_device *device;
  pdrt_vector *vector;
  assert_ok(pdrt_device_open(NULL, "cpu", &device));
  assert_ok(pdrt_vector_create(device, PDRT_F32, pdrt_shape_1d(size), &vector));
  pdrt_device_release(device);
  return vector;
}

static void a_decimal_comma_changes_no_text(void **state) {
  (void)state;
  test_use_comma_locale();
  char text[64];
  pdrt_vector *x = new_floats(1);
  assert_ok(pdrt_evaluate("x = 0.5", (pdrt_binding[]){pdrt_bind("x", x)}, 1, NULL));
  assert_ok(pdrt_vector_format(x, 0, 1, text, sizeof text, NULL));
  assert_mentions(text, "0.5");
  assert_fails(pdrt_vector_random(x, &(pdrt_generator){0}, pdrt_normal(0, -0.5), NULL),
               PDRT_INVALID_ARGUMENT, "-0.5");
  pdrt_vector_release(x);

  snprintf(text, sizeof text, "%g", 0.5);
  assert_string_equal(text, "0,5");
  setlocale(LC_NUMERIC, "C");
}

#ifdef __SSE__
/* Each way for a number to reach a vector gives the subnormal 2^-127. */
static void flush_to_zero_changes_no_result(void **state) {
  (void)state;
  enum { FLUSH_TO_ZERO = 0x8040, CONTROL_BITS = 0xffc0, EXPECTED = 0x00400000, WAYS = 5 };
  const double tiny = 0x1p-127;
  pdrt_vector *x = new_floats(1);
  pdrt_binding bindings[] = {pdrt_bind("x", x), pdrt_bind_scalar("s", pdrt_real(2 * tiny))};
  uint32_t bits[WAYS];
  pdrt_scalar element;
  pdrt_scalar sum;

  unsigned usual = _mm_getcsr();
  _mm_setcsr(usual | FLUSH_TO_ZERO);
  assert_ok(pdrt_vector_fill(x, pdrt_real(tiny), NULL));
  assert_ok(pdrt_vector_read(x, &bits[0], sizeof *bits));
  assert_ok(pdrt_vector_set(x, 0, pdrt_real(tiny)));
  assert_ok(pdrt_vector_read(x, &bits[1], sizeof *bits));
  assert_ok(pdrt_evaluate("x = 5.877471754111438e-39", bindings, 1, NULL));
  assert_ok(pdrt_vector_read(x, &bits[2], sizeof *bits));
  assert_ok(pdrt_evaluate("x = s / 2", bindings, 2, NULL));
  assert_ok(pdrt_vector_read(x, &bits[3], sizeof *bits));
  assert_ok(pdrt_evaluate("x = (x + x) * 0.5", bindings, 1, NULL));
  assert_ok(pdrt_vector_read(x, &bits[4], sizeof *bits));
  assert_ok(pdrt_vector_get(x, 0, &element));
  assert_ok(pdrt_vector_reduce(x, PDRT_SUM, NULL, &sum));
  unsigned kept = _mm_getcsr();
  _mm_setcsr(usual);

  assert_int_equal(kept & CONTROL_BITS, (usual | FLUSH_TO_ZERO) & CONTROL_BITS);
  for (size_t i = 0; i < WAYS; i++) {
    if (bits[i] != EXPECTED) fail_test("way %zu gave %#x", i, bits[i]);
  }
  assert_true(element.real == tiny);
  assert_true(sum.real == tiny);
  pdrt_vector_release(x);
}
#endif

static void one_processor_gets_no_further_thread(void **state) {
  (void)state;
  cpu_set_t usual;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  assert_int_equal(sched_getaffinity(0, sizeof usual, &usual), 0);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  size_t before = count_threads();
  pdrt_vector *x = new_floats(1 << 21);
  assert_ok(pdrt_evaluate("x = sin(index())", (pdrt_binding[]){pdrt_bind("x", x)}, 1, NULL));
  assert_int_equal(count_threads(), before);
  pdrt_vector_release(x);
  assert_int_equal(sched_setaffinity(0, sizeof usual, &usual), 0);
}

static int64_t processor_nanoseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static void do_nothing(void *user, pdrt_status status) {
  (void)user;
  (void)status;
}

/* Threads may spin for a moment after their work, so it looks for one quiet nap among many. */
static void an_idle_runtime_comes_to_rest(void **state) {
  (void)state;
  enum { NAP_NANOSECONDS = 50 * 1000 * 1000, MOST_NAPS = 100 };
  pdrt_vector *x = new_floats(1 << 20);
  pdrt_stream *stream;
  assert_ok(pdrt_stream_create(pdrt_vector_device(x), &stream));
  assert_ok(pdrt_vector_sequence(x, NULL));
  assert_ok(pdrt_vector_sequence(x, stream));
  assert_ok(pdrt_stream_callback(stream, do_nothing, NULL));
  assert_ok(pdrt_stream_wait(stream));
  bool is_quiet = false;
  for (int i = 0; i < MOST_NAPS && !is_quiet; i++) {
    int64_t before = processor_nanoseconds();
    nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    is_quiet = processor_nanoseconds() - before < NAP_NANOSECONDS / 50;
  }
  assert_true(is_quiet);
  pdrt_stream_release(stream);
  pdrt_vector_release(x);
}

int main(void) {
  test_clear_settings();
  unsetenv("OMP_NUM_THREADS");
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(one_processor_gets_no_further_thread),
      cmocka_unit_test(an_idle_runtime_comes_to_rest),
      scratch_test(a_decimal_comma_changes_no_text),
#ifdef __SSE__
      cmocka_unit_test(flush_to_zero_changes_no_result),
#endif
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
