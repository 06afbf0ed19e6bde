/* Beside another library that uses OpenMP, whichever is loaded first. Each order needs a process
 * that has loaded neither, so it runs in a child. */
#include <pdrt/pdrt.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu/openmp_guest.h"
#include "support/test.h"

enum { GUEST_THREADS = 3, SIZE = 1 << 20 };

static void check_sum(pdrt_device *device) {
  pdrt_vector *vector;
  pdrt_scalar sum;
  assert_ok(pdrt_vector_create(device, PDRT_I64, pdrt_shape_1d(SIZE), &vector));
  assert_ok(pdrt_vector_sequence(vector, NULL));
  assert_ok(pdrt_vector_reduce(vector, PDRT_SUM, NULL, &sum));
  assert_int_equal(sum.integer, (int64_t)SIZE * (SIZE - 1) / 2);
  pdrt_vector_release(vector);
}

static void take_turns(bool is_guest_first) {
  guest_region region = is_guest_first ? load_openmp_guest(GUEST_THREADS) : NULL;
  if (region) assert_int_equal(region(), GUEST_THREADS);
  pdrt_device *device;
  assert_ok(pdrt_device_open(NULL, "cpu", &device));
  check_sum(device);
  if (!region) region = load_openmp_guest(GUEST_THREADS);
  for (int turn = 0; turn < 3; turn++) {
    assert_int_equal(region(), GUEST_THREADS);
    check_sum(device);
    assert_int_equal(pdrt_device_describe(device)->threads, 2);
  }
  pdrt_device_release(device);
  assert_int_equal(region(), GUEST_THREADS);
}

static void each_keeps_its_thread_count_in_either_order(void **state) {
  (void)state;
  for (int is_guest_first = 0; is_guest_first < 2; is_guest_first++) {
    pid_t child = fork();
    if (child == 0) {
      setenv("CMOCKA_TEST_ABORT", "1", 1);
      setenv("PDRT_THREADS", "2", 1);
      alarm(120);
      take_turns(is_guest_first);
      _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_keeps_its_thread_count_in_either_order)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
