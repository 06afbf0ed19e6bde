/* The stand-in itself: a test over it is worth only what it would notice. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gpu/rig.h"

static void work_runs_no_sooner_than_a_wait_needs_it(void **state) {
  (void)state;
  int32_t *pinned = rig_allocate(PDRT_MEMORY_PINNED, sizeof *pinned);
  void *address = rig_upload(&(int32_t){7}, sizeof *pinned);
  pdrt_backend_stream *other = NULL;
  assert_ok(CALL(stream_create, 0, &other));
  *pinned = 0;
  assert_ok(CALL(copy, other, PDRT_COPY_DEVICE_TO_HOST, pinned, address, sizeof *pinned));
  assert_ok(rig_try_fill(address, 2));
  assert_int_equal(*pinned, 0);
  assert_ok(CALL(stream_wait, other));
  assert_int_equal(*pinned, 2);
  CALL(stream_destroy, other);
}

static void the_host_cannot_touch_device_memory(void **state) {
  (void)state;
  void *address = rig_allocate(PDRT_MEMORY_DEVICE, 4);
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  assert_int_equal(syscall(SYS_write, ends[1], address, 4), -1);
  assert_int_equal(errno, EFAULT);
  close(ends[0]);
  close(ends[1]);
}

static void memory_that_is_freed_early_faults_the_device(void **state) {
  (void)state;
  void *address = NULL;
  assert_ok(CALL(allocate, PDRT_MEMORY_DEVICE, 4, &address));
  assert_ok(CALL(copy, rig.stream, PDRT_COPY_HOST_TO_DEVICE, address, "abc", 4));
  CALL(free, PDRT_MEMORY_DEVICE, address, 4);
  assert_fails(CALL(stream_wait, rig.stream), PDRT_DEVICE_ERROR, "illegal address");
  rig.expected_misuses++;
}

static void a_kernel_cannot_reach_pageable_memory(void **state) {
  (void)state;
  int32_t on_the_stack = 0;
  assert_fails(rig_try_fill(&on_the_stack, 1), PDRT_DEVICE_ERROR, "illegal address");
  rig.expected_misuses++;
}

static void a_write_past_an_allocation_faults_the_device(void **state) {
  (void)state;
  assert_fails(rig_try_fill(rig_allocate(PDRT_MEMORY_DEVICE, 3), 1), PDRT_DEVICE_ERROR,
               "illegal address");
  rig.expected_misuses += 2; /* once more when it is freed */
}

static void call_the_driver(void *user, pdrt_status status) {
  (void)status;
  void *address = NULL;
  *(pdrt_status *)user = CALL(allocate, PDRT_MEMORY_DEVICE, 1, &address);
}

static void a_callback_cannot_call_the_driver(void **state) {
  (void)state;
  pdrt_status status = PDRT_OK;
  assert_ok(CALL(stream_callback, rig.stream, call_the_driver, &status));
  assert_ok(CALL(stream_wait, rig.stream));
  assert_int_equal(status, PDRT_DEVICE_ERROR);
  assert_true(standin_count().misuses > rig.expected_misuses);
  rig.expected_misuses = standin_count().misuses;
}

int main(void) {
  const struct CMUnitTest tests[] = {rig_test(work_runs_no_sooner_than_a_wait_needs_it),
                                     rig_test(the_host_cannot_touch_device_memory),
                                     rig_test(memory_that_is_freed_early_faults_the_device),
                                     rig_test(a_kernel_cannot_reach_pageable_memory),
                                     rig_test(a_write_past_an_allocation_faults_the_device),
                                     rig_test(a_callback_cannot_call_the_driver)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
