/* The vendors' rules: faults, fork, contexts, the host's streams, and calls that fail. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu/rig.h"
#include "support/process.h"

typedef struct outcome {
  atomic_int calls;
  _Atomic pdrt_status status;
} outcome;

static void note_outcome(void *user, pdrt_status status) {
  ((outcome *)user)->status = status;
  ((outcome *)user)->calls++;
}

typedef struct waiter {
  pthread_t thread;
  pdrt_backend_event *event; /* or NULL, to wait for the stream */
  pdrt_status status;
} waiter;

static void *wait_in_thread(void *argument) {
  waiter *self = argument;
  self->status = self->event ? CALL(event_wait, self->event) : CALL(stream_wait, rig.stream);
  return NULL;
}

static void a_fault_reaches_each_pending_callback_and_waiter(void **state) {
  (void)state;
  pdrt_backend_event *event = NULL;
  assert_ok(CALL(event_create, 0, &event));
  outcome outcomes[3] = {0};
  char from = 1, to = 0;
  standin_hold(true);
  for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
    assert_ok(CALL(stream_callback, rig.stream, note_outcome, &outcomes[i]));
  }
  assert_ok(CALL(copy, rig.stream, PDRT_COPY_HOST_TO_HOST, &to, &from, 1));
  assert_ok(CALL(event_record, event, rig.stream));
  waiter waiters[] = {{.event = event}, {.event = event}, {0}, {0}};
  for (size_t i = 0; i < COUNT_OF(waiters); i++) {
    pthread_create(&waiters[i].thread, NULL, wait_in_thread, &waiters[i]);
  }
  while (standin_count().waiters < (long)COUNT_OF(waiters)) usleep(100);

  standin_set_faulted(0, true);
  /* HIP's callbacks learn of a fault only from another call that has met it. */
  bool complete = false;
  if (!rig_is_cuda()) assert_int_equal(CALL(event_query, event, &complete), PDRT_DEVICE_ERROR);
  standin_hold(false);

  for (size_t i = 0; i < COUNT_OF(waiters); i++) {
    pthread_join(waiters[i].thread, NULL);
    assert_int_equal(waiters[i].status, PDRT_DEVICE_ERROR);
  }
  for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
    assert_int_equal(outcomes[i].calls, 1);
    assert_int_equal(outcomes[i].status, PDRT_DEVICE_ERROR);
  }
  assert_int_equal(to, 0);
  CALL(event_destroy, event);
}

static void a_fault_is_sticky_and_everything_is_still_released(void **state) {
  (void)state;
  void *address = rig_allocate(PDRT_MEMORY_DEVICE, 4);
  pdrt_backend_event *event = NULL;
  assert_ok(CALL(event_create, 0, &event));
  assert_ok(CALL(event_record, event, rig.stream));
  pdrt_backend_matmul product = {sizeof product, PDRT_F32, 1, 1, 1, 0, .c = {address, 1}};
  assert_ok(CALL(matmul, rig.stream, &product));
  standin_set_faulted(0, true);
  assert_fails(CALL(stream_wait, rig.stream), PDRT_DEVICE_ERROR, "illegal address");

  /* The plugin remembers, whatever the driver says from now on. */
  standin_set_faulted(0, false);
  bool complete = false;
  void *more = NULL;
  outcome never = {0};
  assert_fails(CALL(event_query, event, &complete), PDRT_DEVICE_ERROR, "illegal address");
  assert_fails(CALL(event_wait, event), PDRT_DEVICE_ERROR, "illegal address");
  assert_fails(CALL(stream_wait, rig.stream), PDRT_DEVICE_ERROR, "illegal address");
  assert_fails(CALL(allocate, PDRT_MEMORY_DEVICE, 1, &more), PDRT_DEVICE_ERROR, "illegal address");
  assert_fails(CALL(stream_callback, rig.stream, note_outcome, &never), PDRT_DEVICE_ERROR,
               "failed");
  assert_fails(CALL(matmul, rig.stream, &product), PDRT_DEVICE_ERROR, "illegal address");
  assert_fails(rig_try_fill(address, 1), PDRT_DEVICE_ERROR, "illegal address");
  assert_int_equal(never.calls, 0);
  standin_set_faulted(0, true);
  CALL(event_destroy, event);
}

static bool refuses_for_fork(pdrt_status status) {
  return status == PDRT_DEVICE_ERROR && strstr(pdrt_last_error(), "forked");
}

static bool child_is_refused_without_a_vendor_call(void *address) {
  uint32_t count = 0;
  pdrt_backend_device *device = NULL;
  void *more = NULL;
  bool refused = refuses_for_fork(rig.table->device_count(&rig.host.base, &count)) &&
                 refuses_for_fork(rig.table->device_open(&rig.host.base, 0, &device)) &&
                 refuses_for_fork(CALL(allocate, PDRT_MEMORY_DEVICE, 1, &more)) &&
                 refuses_for_fork(CALL(stream_wait, rig.stream)) &&
                 refuses_for_fork(rig_try_fill(address, 2));
  CALL(free, PDRT_MEMORY_DEVICE, address, 4);
  CALL(stream_destroy, rig.stream);
  rig.table->device_close(rig.device);
  return refused && standin_count().misuses == rig.expected_misuses;
}

static void a_forked_child_gets_a_clear_error_and_the_parent_goes_on(void **state) {
  (void)state;
  void *address = rig_allocate(PDRT_MEMORY_DEVICE, 4);
  assert_ok(rig_try_fill(address, 1));
  pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(!child_is_refused_without_a_vendor_call(address));
  }
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  assert_ok(rig_try_fill(address, 2));
}

static void the_hosts_own_device_stays_bound(void **state) {
  (void)state;
  int before = standin_bound_device();
  standin_bind_device(1);
  assert_ok(rig_try_fill(rig_allocate(PDRT_MEMORY_DEVICE, 4), 1));
  assert_int_equal(standin_bound_device(), 1);
  standin_bind_device(before);
}

static void a_capturing_stream_is_refused_by_name(void **state) {
  (void)state;
  void *address = rig_allocate(PDRT_MEMORY_DEVICE, 4);
  void *native = CALL(stream_export, rig.stream);
  pdrt_backend_stream *adopted = NULL;
  standin_set_capturing(native, true);
  assert_fails(CALL(stream_adopt, native, &adopted), PDRT_UNSUPPORTED, "capturing a graph");
  assert_fails(rig_try_fill(address, 1), PDRT_UNSUPPORTED, "capturing a graph");
  assert_fails(CALL(stream_wait, rig.stream), PDRT_UNSUPPORTED, "capturing a graph");
  standin_set_capturing(native, false);
  assert_ok(rig_try_fill(address, 1));
}

static void a_stream_of_another_device_or_of_each_thread_is_not_adopted(void **state) {
  (void)state;
  pdrt_backend_device *other = NULL;
  pdrt_backend_stream *adopted = NULL;
  assert_ok(rig.table->device_open(&rig.host.base, 1, &other));
  assert_fails(rig.table->stream_adopt(other, CALL(stream_export, rig.stream), &adopted),
               PDRT_INVALID_ARGUMENT, "device 1");
  rig.table->device_close(other);
  assert_fails(CALL(stream_adopt, (void *)2, &adopted), PDRT_UNSUPPORTED, "per-thread");
}

static pdrt_status use_a_range(void) {
  const size_t bytes = (size_t)6 << 20;
  void *range = NULL;
  PDRT_TRY(CALL(range_reserve, bytes, &range));
  pdrt_status status = CALL(range_map, range, bytes);
  if (status == PDRT_OK) CALL(range_unmap, range, bytes);
  CALL(range_release, range, bytes);
  return status;
}

static pdrt_status use_a_stream(void *address) {
  pdrt_backend_stream *stream = NULL;
  PDRT_TRY(CALL(stream_create, 0, &stream));
  outcome called = {0};
  pdrt_status status = CALL(copy, stream, PDRT_COPY_HOST_TO_DEVICE, address, "abc", 4);
  if (status == PDRT_OK) status = CALL(stream_callback, stream, note_outcome, &called);
  assert_ok(CALL(stream_wait, stream));
  assert_int_equal(called.calls, status == PDRT_OK);
  CALL(stream_destroy, stream);
  return status;
}

static pdrt_status use_everything(void *address) {
  PDRT_TRY(use_a_stream(address));
  PDRT_TRY(rig_try_fill(address, 1));
  return rig.table->range_reserve ? use_a_range() : PDRT_OK;
}

static void any_vendor_call_may_fail_and_leaves_nothing_behind(void **state) {
  (void)state;
  void *address = rig_allocate(PDRT_MEMORY_DEVICE, 4);
  long objects = standin_count().objects;
  for (long nth = 1;; nth++) {
    standin_fail_call(nth);
    pdrt_status status = use_everything(address);
    bool ran_through = standin_fail_call(0);
    assert_int_equal(status, ran_through ? PDRT_OK : PDRT_OUT_OF_MEMORY);
    assert_int_equal(standin_count().objects, objects);
    if (ran_through) {
      assert_true(nth > 6);
      break;
    }
  }
}

static void a_missing_compiler_stops_only_kernels(void **state) {
  (void)state;
  rig_set("compiler", "/no/such/compiler.so");
  void *address = rig_allocate(PDRT_MEMORY_DEVICE, 4);
  assert_ok(use_a_stream(address));
  assert_fails(rig_try_fill(address, 1), PDRT_NO_DRIVER, "/no/such/compiler.so");
  assert_mentions(pdrt_last_error(), "plugins.conf");
}

static void an_architecture_that_the_compiler_lacks_is_named(void **state) {
  (void)state;
  if (!rig_is_cuda() && !HIP_ABORTS_ON_NEW_TARGETS) skip();
  const char *architecture = rig_is_cuda() ? "sm_11" : "gfx1100";
  setenv("PDRT_STANDIN_ARCHITECTURE", architecture, 1);
  rig_reopen();
  assert_fails(rig_try_fill(rig_allocate(PDRT_MEMORY_DEVICE, 4), 1),
               rig_is_cuda() ? PDRT_NO_DRIVER : PDRT_UNSUPPORTED, architecture);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      rig_test(a_fault_reaches_each_pending_callback_and_waiter),
      rig_test(a_fault_is_sticky_and_everything_is_still_released),
      rig_test(a_forked_child_gets_a_clear_error_and_the_parent_goes_on),
      rig_test(the_hosts_own_device_stays_bound),
      rig_test(a_capturing_stream_is_refused_by_name),
      rig_test(a_stream_of_another_device_or_of_each_thread_is_not_adopted),
      rig_test(any_vendor_call_may_fail_and_leaves_nothing_behind),
      rig_test(a_missing_compiler_stops_only_kernels),
      rig_test(an_architecture_that_the_compiler_lacks_is_named)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
