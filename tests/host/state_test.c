/* The host's locale, floating-point mode and processors. */
#include <dirent.h>
#include <locale.h>
#include <pdrt/pdrt.h>
#include <sched.h>
#include <stdio.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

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

static size_t count_threads(void) {
  DIR *tasks = opendir("/proc/self/task");
  if (!tasks) fail_test("cannot list the threads");
  size_t count = 0;
  for (const struct dirent *entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
  closedir(tasks);
  return count;
}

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

int main(void) {
  test_clear_settings();
  unsetenv("OMP_NUM_THREADS");
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(one_processor_gets_no_further_thread),
      scratch_test(a_decimal_comma_changes_no_text),
#ifdef __SSE__
      cmocka_unit_test(flush_to_zero_changes_no_result),
#endif
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
