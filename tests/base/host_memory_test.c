#include "base/host_memory.h"

#include "support/counting_allocator.h"

static counting_allocator counts;

static void memory_comes_zeroed_from_the_hosts_allocator(void **state) {
  (void)state;
  static const char zeros[100];
  void *block = pdrt_host_allocate(sizeof zeros);
  void *empty = pdrt_host_allocate(0);
  assert_memory_equal(block, zeros, sizeof zeros);
  assert_non_null(empty);
  assert_int_equal(counts.live, 2);
  pdrt_host_free(block);
  pdrt_host_free(empty);
  pdrt_host_free(NULL);
  assert_int_equal(counts.live, 0);
}

static void a_size_that_overflows_never_reaches_the_allocator(void **state) {
  (void)state;
  size_t requests = counts.requests;
  assert_null(pdrt_host_allocate_array(SIZE_MAX / 2 + 2, 2));
  assert_int_equal(counts.requests, requests);
}

static void an_array_keeps_its_items_whether_or_not_it_can_grow(void **state) {
  (void)state;
  int *items = NULL;
  size_t capacity = 0;
  assert_ok(pdrt_host_grow(&items, &capacity, 3, sizeof *items));
  for (size_t i = 0; i < capacity; i++) items[i] = (int)i;
  size_t full = capacity;
  counts.refused_request = counts.requests + 1;
  assert_fails(PDRT_RESERVE(items, capacity, full + 1), PDRT_OUT_OF_HOST_MEMORY, "no room");
  assert_int_equal(capacity, full);
  assert_ok(PDRT_RESERVE(items, capacity, 10 * full));
  assert_true(capacity >= 10 * full);
  assert_int_equal(items[full - 1], full - 1);
  assert_int_equal(items[full], 0);
  pdrt_host_free(items);
  assert_int_equal(counts.live, 0);
}

static void the_allocator_cannot_change_once_it_was_used(void **state) {
  (void)state;
  pdrt_host_free(pdrt_host_allocate(1));
  assert_fails(counting_allocator_install(&counts), PDRT_INVALID_ARGUMENT, "before any other use");
}

int main(void) {
  if (counting_allocator_install(&counts) != PDRT_OK) return 1;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(memory_comes_zeroed_from_the_hosts_allocator),
      cmocka_unit_test(a_size_that_overflows_never_reaches_the_allocator),
      cmocka_unit_test(an_array_keeps_its_items_whether_or_not_it_can_grow),
      cmocka_unit_test(the_allocator_cannot_change_once_it_was_used)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
