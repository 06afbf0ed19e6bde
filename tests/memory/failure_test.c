/* The allocator and collectors when the host's allocator or the backend fails. */
#include <stdio.h>

#include "lazy/control.h"
#include "memory/fixture.h"

static const lazy_control *lazy;

typedef struct holdings {
  pdrt_collector *collector;
  pdrt_buffer *buffers[6];
  void *address;
} holdings;

static pdrt_status fill_slots(holdings *held) {
  for (size_t i = 0; i < COUNT_OF(held->buffers); i++) {
    pdrt_buffer_options options = {sizeof options, i ? PDRT_MEMORY_DEVICE : PDRT_MEMORY_PINNED,
                                   stream_a, "slot"};
    PDRT_TRY(pdrt_buffer_create(device, i % 2 ? 3 * MIB : KIB, &options, &held->buffers[i]));
    if (i % 2 == 0) PDRT_TRY(queue_fill(stream_b, held->buffers[i], 1));
  }
  return PDRT_OK;
}

/* Grows, collects, reclaims, gives back and records. */
static pdrt_status use_everything(holdings *held) {
  pdrt_collector_options options = {sizeof options, PDRT_COLLECTOR_SIDE_STREAM, stream_a, 3 * MIB};
  PDRT_TRY(pdrt_collector_create(device, &options, &held->collector));
  PDRT_TRY(pdrt_allocator_set_limit(device, 16 * MIB));
  PDRT_TRY(fill_slots(held));
  PDRT_TRY(pdrt_allocator_start_recording(device));
  for (size_t i = 0; i < 4; i++) {
    PDRT_TRY(pdrt_collector_add_buffers(held->collector, &held->buffers[i], 1, NULL, NULL));
    held->buffers[i] = NULL;
  }
  PDRT_TRY(pdrt_allocator_allocate(device, 8 * MIB, NULL, &held->address));
  size_t owner_count;
  PDRT_TRY(pdrt_allocator_owners(device, PDRT_MEMORY_DEVICE, NULL, 0, &owner_count));
  return pdrt_allocator_trim(device);
}

static pdrt_status run_and_clean_up(void) {
  holdings held = {0};
  pdrt_status status = use_everything(&held);
  pdrt_collector_release(held.collector);
  for (size_t i = 0; i < COUNT_OF(held.buffers); i++) pdrt_buffer_release(held.buffers[i]);
  assert_ok(pdrt_allocator_free(device, held.address, NULL));
  assert_int_equal(statistics().live + statistics_of(PDRT_MEMORY_PINNED).live, 0);
  return status;
}

static void close_and_reopen(void **state) {
  pdrt_device_release(device);
  device = NULL; /* it may have failed, so the teardown must not wait for it */
  device_teardown(state);
  lazy_counts counts = lazy->counts();
  assert_string_equal(counts.first_breach, "");
  assert_int_equal(counts.live.allocations + counts.live.ranges + counts.live.device_bytes, 0);
  lazy->reset();
  device_setup(state);
}

static void each_host_allocation_may_fail(void **state) {
  size_t errors = 0;
  for (size_t nth = 1;; nth++) {
    host_counts.refused_request = host_counts.requests + nth;
    pdrt_status status = run_and_clean_up();
    bool was_reached = host_counts.requests >= host_counts.refused_request;
    host_counts.refused_request = 0;
    if (status != PDRT_OK) assert_int_equal(status, PDRT_OUT_OF_HOST_MEMORY);
    errors += status != PDRT_OK;
    close_and_reopen(state);
    if (!was_reached) break;
  }
  assert_true(errors >= 20);
}

static void each_backend_call_may_fail(void **state) {
  size_t errors = 0;
  for (uint64_t nth = 1;; nth++) {
    lazy->fail_call(LAZY_ANY_ENTRY, nth);
    pdrt_status status = run_and_clean_up();
    bool was_reached = lazy->counts().injected_failures;
    if (status != PDRT_OK) assert_int_equal(status, PDRT_DEVICE_ERROR);
    errors += status != PDRT_OK;
    close_and_reopen(state);
    if (!was_reached) break;
  }
  assert_true(errors >= 3);
}

static void releasing_needs_no_host_memory(void **state) {
  (void)state;
  holdings held = {0};
  assert_ok(fill_slots(&held));
  assert_ok(pdrt_allocator_allocate(device, MIB, NULL, &held.address));
  assert_ok(pdrt_allocator_start_recording(device));
  size_t requests = host_counts.requests;
  for (size_t i = 0; i < COUNT_OF(held.buffers); i++) pdrt_buffer_release(held.buffers[i]);
  assert_ok(pdrt_allocator_free(device, held.address, stream_b));
  assert_int_equal(host_counts.requests, requests);
}

static void a_full_backend_is_given_the_cache_back(void **state) {
  (void)state;
  pdrt_buffer *cached = new_buffer(NULL, 8 * MIB, NULL), *fence = new_buffer(NULL, 2 * MIB, NULL);
  pdrt_buffer_release(cached);
  lazy->fail_call(pdrt_device_describe(device)->page_bytes ? LAZY_RANGE_MAP : LAZY_ALLOCATE, 1);
  pdrt_buffer *large = new_buffer(NULL, 10 * MIB, NULL);
  assert_int_equal(lazy->counts().live.device_bytes, 12 * MIB);
  assert_int_equal(statistics().reserved, 12 * MIB);
  pdrt_buffer_release(large);
  pdrt_buffer_release(fence);
}

static void a_block_is_pending_until_the_backend_says_it_is_done(void **state) {
  (void)state;
  pdrt_buffer *buffer = new_buffer(stream_a, MIB, NULL);
  assert_ok(queue_fill(stream_b, buffer, 1));
  pdrt_buffer_release(buffer);
  assert_int_equal(statistics().pending, MIB);
  for (int polls = 0; statistics().pending; polls++) assert_true(polls < 100);
  assert_int_equal(statistics().peak_pending, MIB);
}

static void note_queued_work(void *out_count) {
  *(uint64_t *)out_count = lazy->counts().live.queued;
}

static void a_batch_that_gets_no_callback_still_follows_the_work(void **state) {
  (void)state;
  pdrt_collector *collector = new_collector(PDRT_COLLECTOR_STREAM, 0);
  pdrt_buffer *buffer = new_buffer(stream_a, KIB, NULL);
  assert_ok(queue_fill(stream_a, buffer, 1));
  lazy->fail_call(LAZY_STREAM_CALLBACK, 1);
  uint64_t queued = UINT64_MAX;
  assert_ok(
      pdrt_collector_add(collector, &(pdrt_garbage){&queued, note_queued_work}, 1, NULL, NULL));
  assert_int_equal(queued, 0);
  pdrt_buffer_release(buffer);
  pdrt_collector_release(collector);
}

static void a_device_error_is_reported_and_everything_still_released(void **state) {
  pdrt_collector *collector = new_collector(PDRT_COLLECTOR_STREAM, -1);
  pdrt_buffer *buffer = new_buffer(stream_a, MIB, NULL);
  assert_ok(queue_fill(stream_a, buffer, 1));
  assert_ok(pdrt_collector_add_buffers(collector, &buffer, 1, NULL, NULL));
  lazy->break_devices();
  assert_int_equal(pdrt_collector_reset(collector), PDRT_DEVICE_ERROR);
  assert_int_equal(statistics().live, 0);
  pdrt_collector_release(collector);
  close_and_reopen(state);
}

static void closing_a_device_waits_for_another_that_uses_its_memory(void **state) {
  (void)state;
  char selector[32];
  snprintf(selector, sizeof selector, "%s:1", pdrt_device_backend(device));
  pdrt_device *other;
  pdrt_buffer *pinned;
  pdrt_buffer_options options = {sizeof options, PDRT_MEMORY_PINNED};
  assert_ok(pdrt_device_open(pdrt_device_runtime(device), selector, &other));
  assert_ok(pdrt_buffer_create(other, KIB, &options, &pinned));
  memcpy(address_of(pinned), pattern(3), KIB);
  assert_ok(queue_check(stream_a, pinned, 3));
  pdrt_buffer_release(pinned);
  pdrt_device_release(other);
}

int main(void) {
  lazy = lazy_control_load();
  if (!lazy) return 1;
  const struct CMUnitTest tests[] = {
      device_test(each_host_allocation_may_fail),
      device_test(each_backend_call_may_fail),
      device_test(releasing_needs_no_host_memory),
      device_test(a_full_backend_is_given_the_cache_back),
      device_test(a_block_is_pending_until_the_backend_says_it_is_done),
      device_test(a_batch_that_gets_no_callback_still_follows_the_work),
      device_test(a_device_error_is_reported_and_everything_still_released),
      device_test(closing_a_device_waits_for_another_that_uses_its_memory),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
