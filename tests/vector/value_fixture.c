#include "vector/value_fixture.h"

#include <stdio.h>

pdrt_device *device;
pdrt_stream *side_stream;
counting_allocator host_counts;

static pdrt_vector *kept[1024];
static size_t kept_count;

pdrt_vector *keep(pdrt_vector *vector) {
  if (kept_count == COUNT_OF(kept)) fail_test("a test keeps too many vectors");
  return kept[kept_count++] = vector;
}

void release_kept(void) {
  while (kept_count) pdrt_vector_release(kept[--kept_count]);
}

pdrt_vector *vector_of(pdrt_type type, pdrt_shape shape, const void *data) {
  pdrt_vector *vector;
  assert_ok(pdrt_vector_create(device, type, shape, &vector));
  if (data) assert_ok(pdrt_vector_write(vector, data, pdrt_vector_bytes(vector)));
  return keep(vector);
}

pdrt_vector *side_of(pdrt_mirror *mirror, pdrt_side side, pdrt_access access) {
  pdrt_vector *vector;
  assert_ok(pdrt_mirror_access(mirror, side, access, NULL, &vector));
  return keep(vector);
}

pdrt_memory_statistics memory_statistics(pdrt_memory_kind kind) {
  pdrt_memory_statistics statistics = {sizeof statistics};
  assert_ok(pdrt_allocator_statistics(device, kind, &statistics));
  return statistics;
}

void assert_bytes_at(pdrt_vector *vector, const void *expected, size_t bytes, const char *file,
                     int line) {
  _assert_int_equal(pdrt_vector_bytes(vector), bytes, file, line);
  void *contents = test_malloc(bytes + 1);
  assert_ok(pdrt_vector_read(vector, contents, bytes));
  _assert_memory_equal(contents, expected, bytes, file, line);
  test_free(contents);
}

int value_teardown(void **state) {
  (void)state;
  release_kept();
  assert_ok(pdrt_device_wait(device));
  assert_int_equal(memory_statistics(PDRT_MEMORY_DEVICE).live, 0);
  assert_int_equal(memory_statistics(PDRT_MEMORY_PINNED).live, 0);
  return 0;
}

static pdrt_status open_device(void) {
  PDRT_TRY(counting_allocator_install(&host_counts));
  PDRT_TRY(pdrt_device_open(NULL, NULL, &device));
  return pdrt_stream_create(device, &side_stream);
}

int run_value_tests(const struct CMUnitTest *tests, size_t count) {
  if (open_device() != PDRT_OK) {
    fprintf(stderr, "%s\n", pdrt_last_error());
    return 1;
  }
  int failures = _cmocka_run_group_tests("values", tests, count, NULL, NULL);
  pdrt_stream_release(side_stream);
  pdrt_device_release(device);
  if (host_counts.live) fprintf(stderr, "%zu host blocks have leaked\n", (size_t)host_counts.live);
  return failures || host_counts.live;
}
