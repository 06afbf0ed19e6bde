/* Unloading the library, ending the process, and an old processor. This program links no pdrt. */
#include <dlfcn.h>
#include <malloc.h>
#include <pdrt/pdrt.h>

#include "host/threads.h"
#include "support/process.h"

static void *library;

static void *find(const char *name) {
  void *symbol = dlsym(library, name);
  if (!symbol) fail_test("%s", dlerror());
  return symbol;
}

#define LOADED(function) ((__typeof__(function) *)find(#function))

static void count_call(void *count, pdrt_status status) {
  *(int *)count += status == PDRT_OK;
}

/* Uses a stream's thread, the team and the thread for callbacks, and waits for none of them. */
static void load_use_and_unload(int *callbacks) {
  pdrt_device *device;
  pdrt_stream *stream;
  pdrt_vector *x;
  library = dlopen(CORE_LIBRARY, RTLD_NOW);
  if (!library) fail_test("%s", dlerror());
  assert_int_equal(LOADED(pdrt_device_open)(NULL, "cpu", &device), PDRT_OK);
  assert_int_equal(LOADED(pdrt_stream_create)(device, &stream), PDRT_OK);
  assert_int_equal(LOADED(pdrt_vector_create)(device, PDRT_F32, pdrt_shape_1d(1 << 17), &x),
                   PDRT_OK);
  pdrt_binding binding = pdrt_bind("x", x);
  assert_int_equal(LOADED(pdrt_evaluate)("x = sin(index())", &binding, 1, NULL), PDRT_OK);
  assert_int_equal(LOADED(pdrt_evaluate)("x = exp(x)", &binding, 1, stream), PDRT_OK);
  assert_int_equal(LOADED(pdrt_stream_callback)(stream, count_call, callbacks), PDRT_OK);
  LOADED(pdrt_vector_release)(x);
  LOADED(pdrt_stream_release)(stream);
  LOADED(pdrt_device_release)(device);
  assert_int_equal(dlclose(library), 0);
}

static void loading_a_hundred_times_leaves_no_threads_or_memory(void **state) {
  (void)state;
  /* A thread is still listed for a moment after it has ended, and malloc caches a little. */
  enum { ROUNDS = 100, ENDING_THREADS = 8, CACHED_BYTES = 32 * 1024 };
  int callbacks = 0;
  for (int i = 0; i < 10; i++) load_use_and_unload(&callbacks);
  size_t threads = count_threads();
  size_t bytes = mallinfo2().uordblks;
  for (int i = 0; i < ROUNDS; i++) load_use_and_unload(&callbacks);
  assert_int_equal(callbacks, 10 + ROUNDS);
  assert_in_range(count_threads(), 1, threads + ENDING_THREADS);
  assert_in_range(mallinfo2().uordblks, 0, bytes + CACHED_BYTES);
}

static void a_process_ends_quietly_with_work_in_flight(void **state) {
  (void)state;
  for (int i = 0; i < 5; i++) {
    test_output output = test_run((test_command){TEST_LIST(GUEST, "exit")});
    assert_exits(output, 0);
    assert_string_equal(output.err, "");
  }
}

static void a_processor_without_avx_gives_the_same_bits(void **state) {
  (void)state;
#ifdef QEMU
  static char native[4096];
  test_output output = test_run((test_command){TEST_LIST(GUEST, "bits")});
  assert_exits(output, 0);
  assert_in_range(strlen(output.out), 1000, sizeof native - 1);
  memcpy(native, output.out, strlen(output.out));
  output = test_run((test_command){TEST_LIST(QEMU, "-cpu", "Nehalem", GUEST, "bits")});
  assert_exits(output, 0);
  assert_string_equal(output.out, native);
#else
  skip();
#endif
}

int main(void) {
  test_clear_settings();
  test_let_programs_leave_threads();
  setenv("PDRT_THREADS", "2", 1);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_process_ends_quietly_with_work_in_flight),
      cmocka_unit_test(a_processor_without_avx_gives_the_same_bits),
      cmocka_unit_test(loading_a_hundred_times_leaves_no_threads_or_memory),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
