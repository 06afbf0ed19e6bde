/* The memory tests' device and streams, with small i32 vectors whose elements are all equal. */
#ifndef PDRT_TESTS_TIMELINE_FIXTURE_H
#define PDRT_TESTS_TIMELINE_FIXTURE_H

#include "memory/fixture.h"

enum { SIZE = 257 };

static inline pdrt_vector *filled_on(pdrt_device *owner, int64_t value, pdrt_stream *stream) {
  pdrt_vector *vector;
  assert_ok(pdrt_vector_create(owner, PDRT_I32, pdrt_shape_1d(SIZE), &vector));
  assert_ok(pdrt_vector_fill(vector, pdrt_integer(value), stream));
  return vector;
}

static inline pdrt_vector *filled(int64_t value, pdrt_stream *stream) {
  return filled_on(device, value, stream);
}

static inline void assert_all_equal(const int32_t *values, size_t count, int32_t expected) {
  for (size_t i = 0; i < count; i++) assert_int_equal(values[i], expected);
}

/* Checks the contents, and releases the vector. */
static inline void assert_holds(pdrt_vector *vector, int32_t expected) {
  int32_t values[SIZE];
  assert_ok(pdrt_vector_read(vector, values, pdrt_vector_bytes(vector)));
  assert_all_equal(values, pdrt_vector_size(vector), expected);
  pdrt_vector_release(vector);
}

static inline pdrt_vector *wrapped(int32_t *values, size_t count) {
  pdrt_vector *vector;
  assert_ok(pdrt_vector_wrap(device, PDRT_MEMORY_HOST, values, PDRT_I32, pdrt_shape_1d(count), NULL,
                             NULL, &vector));
  return vector;
}

#endif
