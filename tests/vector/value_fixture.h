/* The device that PDRT_BACKEND names, and small vectors that are released after each test. */
#ifndef PDRT_TESTS_VECTOR_VALUE_FIXTURE_H
#define PDRT_TESTS_VECTOR_VALUE_FIXTURE_H

#include <pdrt/pdrt.h>

#include "support/counting_allocator.h"

extern pdrt_device *device;
extern pdrt_stream *side_stream;
extern counting_allocator host_counts;

/* A test fails if it leaves device memory live, and the run if it leaks host memory. The tests
 * share the device, so that each kernel is compiled once. */
#define value_test(function) cmocka_unit_test_teardown(function, value_teardown)
int value_teardown(void **state);
int run_value_tests(const struct CMUnitTest *tests, size_t count);

/* Hands a reference to the fixture, and gives it back as a borrowed one. */
pdrt_vector *keep(pdrt_vector *vector);
void release_kept(void);

/* A kept vector, left uninitialised if `data` is NULL. */
pdrt_vector *vector_of(pdrt_type type, pdrt_shape shape, const void *data);

pdrt_memory_statistics memory_statistics(pdrt_memory_kind kind);

#define assert_holds(vector, type, ...) \
  assert_bytes(vector, ((type[]){__VA_ARGS__}), sizeof((type[]){__VA_ARGS__}))
#define assert_bytes(vector, expected, bytes) \
  assert_bytes_at(vector, expected, bytes, __FILE__, __LINE__)
void assert_bytes_at(pdrt_vector *vector, const void *expected, size_t bytes, const char *file,
                     int line);

/* A kept vector of one side of a mirror. */
pdrt_vector *side_of(pdrt_mirror *mirror, pdrt_side side, pdrt_access access);

#endif
