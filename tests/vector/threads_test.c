/* When an operation on the CPU uses threads. The process must start with none but its own. */
#include <dirent.h>
#include <pdrt/pdrt.h>

#include "support/test.h"

static size_t thread_count(void) {
  DIR *threads = opendir("/proc/self/task");
  if (!threads) fail_test("cannot list the process's threads");
  size_t count = 0;
  for (const struct dirent *entry; (entry = readdir(threads));) count += entry->d_name[0] != '.';
  closedir(threads);
  return count;
}

static void fill(pdrt_device *device, size_t size) {
  pdrt_vector *vector;
  assert_ok(pdrt_vector_create(device, PDRT_F32, pdrt_shape_1d(size), &vector));
  assert_ok(pdrt_vector_fill(vector, pdrt_real(1), NULL));
  pdrt_vector_release(vector);
}

static void only_large_operations_use_threads_and_only_if_their_stream_may(void **state) {
  (void)state;
  enum { SMALL = 256, LARGE = 4 << 20 };
  unsetenv("PDRT_THREADS");
  unsetenv("OMP_NUM_THREADS");
  pdrt_device *device;
  assert_ok(pdrt_device_open(NULL, "cpu", &device));
  size_t alone = thread_count();
  fill(device, SMALL);
  assert_int_equal(thread_count(), alone);
  assert_ok(pdrt_stream_set_threads(pdrt_device_stream(device), 1));
  fill(device, LARGE);
  assert_int_equal(thread_count(), alone);
  assert_ok(pdrt_stream_set_threads(pdrt_device_stream(device), 0));
  fill(device, LARGE);
  assert_int_equal(thread_count() > alone, pdrt_device_describe(device)->threads > 1);
  pdrt_device_release(device);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_large_operations_use_threads_and_only_if_their_stream_may)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
