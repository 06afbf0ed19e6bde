/* The programs' fixture, with a paused profiler that the teardown releases. */
#ifndef PDRT_TESTS_PROGRAM_PROFILE_FIXTURE_H
#define PDRT_TESTS_PROGRAM_PROFILE_FIXTURE_H

#include "program/fixture.h"

static pdrt_profiler *profiler;

static inline int profile_setup(void **state) {
  program_setup(state);
  assert_ok(pdrt_profiler_create(device, NULL, &profiler));
  return 0;
}

static inline int profile_teardown(void **state) {
  pdrt_profiler_release(profiler);
  return program_teardown(state);
}

#define profile_test(function) \
  cmocka_unit_test_setup_teardown(function, profile_setup, profile_teardown)

static inline pdrt_status do_nothing(void *user, void *native_stream,
                                     const pdrt_host_operand *reads,
                                     const pdrt_host_operand *writes) {
  (void)user, (void)native_stream, (void)reads, (void)writes;
  return PDRT_OK;
}

static inline pdrt_cost cost(void) {
  pdrt_cost result = {sizeof result};
  assert_ok(pdrt_profiler_read(profiler, &result));
  return result;
}

static inline size_t operation_count(void) {
  size_t count;
  assert_ok(pdrt_profiler_operations(profiler, NULL, 0, &count));
  return count;
}

/* Returns the one with this step and kind. */
static inline pdrt_operation_cost assert_operation(size_t step, const char *kind,
                                                   const char *writes, uint64_t calls,
                                                   uint64_t bytes) {
  pdrt_operation_cost all[16];
  size_t count;
  assert_ok(pdrt_profiler_operations(profiler, all, COUNT_OF(all), &count));
  for (size_t i = 0; i < count && i < COUNT_OF(all); i++) {
    if (all[i].step != step || strcmp(all[i].kind, kind) != 0) continue;
    assert_string_equal(all[i].writes, writes);
    assert_int_equal(all[i].calls, calls);
    assert_int_equal(all[i].bytes, bytes);
    return all[i];
  }
  fail_test("the profiler has no '%s' at step %zu", kind, step);
}

#endif
