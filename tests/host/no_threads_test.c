/* A process that can start no more threads, for a while. */
#include <pthread.h>
#include <stdatomic.h>

#include "vector/harness.h"

static pthread_attr_t usual;

/* No address space has room for such a stack. */
static void forbid_threads(void) {
  pthread_attr_t huge;
  assert_int_equal(pthread_attr_init(&huge), 0);
  assert_int_equal(pthread_attr_setstacksize(&huge, (size_t)1 << 60), 0);
  assert_int_equal(pthread_getattr_default_np(&usual), 0);
  assert_int_equal(pthread_setattr_default_np(&huge), 0);
  pthread_attr_destroy(&huge);
}

static void allow_threads(void) {
  assert_int_equal(pthread_setattr_default_np(&usual), 0);
  pthread_attr_destroy(&usual);
}

static void a_stream_refuses_work_and_takes_it_later(void **state) {
  (void)state;
  pdrt_vector *x = vector_of(PDRT_F32, 1, 2);
  pdrt_stream *stream;
  assert_ok(pdrt_stream_create(harness_device, &stream));
  forbid_threads();
  assert_fails(pdrt_evaluate("x += 10", BINDINGS(pdrt_bind("x", x)), stream),
               PDRT_OUT_OF_HOST_MEMORY, "cannot start a thread");
  allow_threads();
  assert_holds(x, 1, 2);
  assert_ok(pdrt_evaluate("x += 10", BINDINGS(pdrt_bind("x", x)), stream));
  assert_holds(x, 11, 12);
  pdrt_stream_release(stream);
}

static void count_call(void *calls, pdrt_status status) {
  if (status == PDRT_OK) atomic_fetch_add((atomic_int *)calls, 1);
}

static void a_refused_callback_never_runs(void **state) {
  (void)state;
  atomic_int refused_calls = 0, later_calls = 0;
  pdrt_stream *stream;
  assert_ok(pdrt_stream_create(harness_device, &stream));
  forbid_threads();
  assert_fails(pdrt_stream_callback(stream, count_call, &refused_calls), PDRT_OUT_OF_HOST_MEMORY,
               "cannot start the thread for callbacks");
  allow_threads();
  assert_ok(pdrt_stream_callback(stream, count_call, &later_calls));
  assert_ok(pdrt_stream_wait(stream));
  assert_int_equal(refused_calls, 0);
  assert_int_equal(later_calls, 1);
  pdrt_stream_release(stream);
}

int main(void) {
  setenv("PDRT_BACKEND", "cpu", 1);
  const struct CMUnitTest tests[] = {
      harness_test(a_refused_callback_never_runs),
      harness_test(a_stream_refuses_work_and_takes_it_later),
  };
  return harness_run(tests);
}
