#include <math.h>

#include "vector/harness.h"

static pdrt_vector *pinned_vector(pdrt_type type, size_t size) {
  pdrt_buffer_options options = {sizeof options, PDRT_MEMORY_PINNED};
  pdrt_vector *vector;
  assert_ok(pdrt_vector_create_with(harness_device, type, pdrt_shape_1d(size), &options, &vector));
  return case_vector(vector);
}

static void check_copies(pdrt_type type, size_t size, uint64_t *seed) {
  number *values = sample_numbers(type, size, true, seed);
  pdrt_vector *hops[] = {new_vector(type, pdrt_shape_1d(size), values), pinned_vector(type, size),
                         pinned_vector(type, size), new_vector(type, pdrt_shape_2d(size, 1), NULL),
                         new_vector(type, pdrt_shape_1d(size), NULL)};
  pdrt_stream *stream;
  assert_ok(pdrt_stream_create(harness_device, &stream));
  for (size_t i = 1; i < COUNT_OF(hops); i++) {
    assert_ok(pdrt_vector_copy(hops[i], hops[i - 1], i % 2 ? stream : NULL));
  }
  pdrt_stream_release(stream);
  check_holds(hops[4], values, "copy");
}

static void copies_cross_host_device_and_streams(void **state) {
  (void)state;
  for_each_type_and_size(check_copies);
}

static void overlapping_copies_read_first(void **state) {
  (void)state;
  pdrt_vector *x = vector_of(PDRT_I32, 1, 2, 3, 4, 5);
  assert_ok(pdrt_vector_copy(slice_of(x, 1, 4), slice_of(x, 0, 4), NULL));
  assert_holds(x, 1, 1, 2, 3, 4);
  assert_ok(pdrt_vector_copy(slice_of(x, 0, 3), slice_of(x, 2, 3), NULL));
  assert_ok(pdrt_vector_copy(x, x, NULL));
  assert_holds(x, 2, 3, 4, 3, 4);
}

static void asynchronous_write_consumes_its_data_at_once(void **state) {
  (void)state;
  pdrt_vector *x = vector_of(PDRT_I32, 0, 0, 0);
  int32_t data[] = {4, 5, 6};
  pdrt_stream *stream;
  assert_ok(pdrt_stream_create(harness_device, &stream));
  assert_ok(pdrt_vector_write_async(x, data, sizeof data, stream));
  memset(data, 0, sizeof data);
  assert_ok(pdrt_vector_read_async(x, data, sizeof data, stream));
  assert_ok(pdrt_vector_zero(x, NULL));
  assert_ok(pdrt_stream_wait(stream));
  pdrt_stream_release(stream);
  assert_memory_equal(data, ((int32_t[]){4, 5, 6}), sizeof data);
}

static void host_copy_shares_only_what_is_on_the_host(void **state) {
  (void)state;
  pdrt_vector *x = vector_of(PDRT_I32, 7, 8, 9);
  pdrt_vector *host;
  pdrt_vector *again;
  void *address;
  assert_ok(pdrt_vector_to_host(x, &host));
  assert_ok(pdrt_vector_address(case_vector(host), 0, &address));
  assert_memory_equal(address, ((int32_t[]){7, 8, 9}), 12);
  assert_int_equal(pdrt_vector_buffer(host) == pdrt_vector_buffer(x),
                   pdrt_device_describe(harness_device)->host_accessible);
  assert_ok(pdrt_vector_to_host(host, &again));
  assert_ptr_equal(pdrt_vector_buffer(case_vector(again)), pdrt_vector_buffer(host));
}

static void check_elements(pdrt_type type, size_t size, uint64_t *seed) {
  number *values = sample_numbers(type, size, true, seed);
  pdrt_vector *places[] = {new_vector(type, pdrt_shape_1d(size), values),
                           pinned_vector(type, size)};
  assert_ok(pdrt_vector_copy(places[1], places[0], NULL));
  number value = number_sample(type, true, seed);
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    number got;
    assert_fails(pdrt_vector_get(places[i], size, &got), PDRT_OUT_OF_RANGE, "passes the end");
    assert_fails(pdrt_vector_set(places[i], size, value), PDRT_OUT_OF_RANGE, "passes the end");
    if (!size) continue;
    values[size / 2] = value;
    assert_ok(pdrt_vector_set(places[i], size / 2, value));
    assert_ok(pdrt_vector_get(places[i], size - 1, &got));
    check_number(got, values[size - 1], "get");
    check_holds(places[i], values, "set");
  }
}

static void one_element_is_got_and_set(void **state) {
  (void)state;
  for_each_type_and_size(check_elements);
}

static void mismatched_transfers_change_nothing(void **state) {
  (void)state;
  pdrt_vector *x = vector_of(PDRT_F32, 1, 2);
  float data[3] = {9};
  assert_fails(pdrt_vector_write(x, data, 12), PDRT_SHAPE_MISMATCH, "f32[2] has 8 bytes, not 12");
  assert_fails(pdrt_vector_read(x, data, 4), PDRT_SHAPE_MISMATCH, "8 bytes, not 4");
  assert_fails(pdrt_vector_write_async(x, data, 4, NULL), PDRT_SHAPE_MISMATCH, "not 4");
  assert_fails(pdrt_vector_read_async(x, data, 12, NULL), PDRT_SHAPE_MISMATCH, "not 12");
  assert_fails(pdrt_vector_copy(x, vector_of(PDRT_I32, 3, 4), NULL), PDRT_TYPE_MISMATCH,
               "i32[2] to f32[2]");
  assert_fails(pdrt_vector_copy(x, vector_of(PDRT_F32, 3), NULL), PDRT_SHAPE_MISMATCH, "f32[1]");
  assert_true(data[0] == 9);
  assert_holds(x, 1, 2);
}

static void vectors_and_streams_of_another_runtime_are_refused(void **state) {
  (void)state;
  pdrt_vector *x = vector_of(PDRT_F32, 1, 2);
  pdrt_device *other;
  pdrt_vector *foreign;
  assert_ok(pdrt_device_open(NULL, NULL, &other));
  assert_ok(pdrt_vector_create(other, PDRT_F32, pdrt_shape_1d(2), &foreign));
  pdrt_stream *stream = pdrt_device_stream(other);
  assert_fails(pdrt_vector_copy(x, case_vector(foreign), NULL), PDRT_INVALID_ARGUMENT, "runtimes");
  assert_fails(pdrt_vector_zero(x, stream), PDRT_INVALID_ARGUMENT, "another runtime");
  assert_fails(pdrt_vector_write_async(x, (float[2]){0}, 8, stream), PDRT_INVALID_ARGUMENT,
               "stream");
  assert_fails(pdrt_vector_scatter(x, foreign, (int64_t[]){1, 0}, 2, PDRT_SCATTER_ASSIGN, NULL),
               PDRT_INVALID_ARGUMENT, "'source' belongs to another device");
  assert_fails(pdrt_evaluate("x = y", BINDINGS(pdrt_bind("x", x), pdrt_bind("y", foreign)), NULL),
               PDRT_INVALID_ARGUMENT, "'y' belongs to another device");
  assert_fails(pdrt_vector_resize_or_create(other, PDRT_F32, pdrt_shape_1d(1), &x),
               PDRT_INVALID_ARGUMENT, "another device");
  pdrt_device_release(other);
  assert_holds(x, 1, 2);
}

static void devices_of_one_runtime_exchange_copies(void **state) {
  (void)state;
  static const char *const selectors[] = {"lazy:0", "lazy:1", "cpu", "lazy:1"};
  if (strcmp(pdrt_device_backend(harness_device), "lazy") != 0) skip();
  pdrt_vector *first = vector_of(PDRT_I32, 1, 2, 3);
  pdrt_vector *last = first;
  for (size_t i = 0; i < COUNT_OF(selectors); i++) {
    pdrt_device *device;
    pdrt_vector *next;
    assert_ok(pdrt_device_open(pdrt_device_runtime(harness_device), selectors[i], &device));
    assert_ok(pdrt_vector_create(device, PDRT_I32, pdrt_shape_1d(3), &next));
    pdrt_device_release(device);
    assert_ok(pdrt_vector_copy(case_vector(next), last, NULL));
    assert_ok(pdrt_evaluate("x *= 2", BINDINGS(pdrt_bind("x", next)), NULL));
    last = next;
  }
  assert_holds(last, 16, 32, 48);
  assert_fails(pdrt_vector_equal(first, last, pdrt_integer(1), NULL), PDRT_INVALID_ARGUMENT,
               "lazy:1");
  assert_fails(pdrt_vector_zero(pinned_vector(PDRT_U8, 1), NULL), PDRT_INVALID_ARGUMENT,
               "host memory");
}

static void assert_prints(pdrt_vector *vector, size_t start, size_t count, const char *expected) {
  char text[128];
  size_t length;
  assert_ok(pdrt_vector_format(vector, start, count, text, sizeof text, &length));
  assert_string_equal(text, expected);
  assert_int_equal(length, strlen(expected));
}

static void text_has_the_fewest_digits_that_identify_each_element(void **state) {
  (void)state;
  assert_prints(vector_of(PDRT_F32, 0.1, 100, -0.0, 1.0 / 3, 1e30, 1e-45, -INFINITY, -NAN), 0, 99,
                "[0.1, 100, -0, 0.33333334, 1e+30, 1e-45, -inf, nan]");
  assert_prints(vector_of(PDRT_F64, 0.1 + 0.2, 5e-324), 0, 2, "[0.30000000000000004, 5e-324]");
  assert_prints(vector_of(PDRT_F16, 0.1, 1.0 / 3), 0, 2, "[0.1, 0.3333]");
  assert_prints(vector_of(PDRT_BF16, 0.1, 1.0 / 3), 0, 2, "[0.1, 0.334]");
  assert_prints(vector_of(PDRT_I64, -INFINITY), 0, 1, "[-9223372036854775808]");
  assert_prints(vector_of(PDRT_BOOL, 1, 0), 0, SIZE_MAX, "[true, false]");
}

static void text_marks_what_it_leaves_out(void **state) {
  (void)state;
  pdrt_vector *x = vector_of(PDRT_U8, 10, 20, 255);
  assert_prints(x, 0, 2, "[10, 20, ...]");
  assert_prints(x, 1, 1, "[..., 20, ...]");
  assert_prints(x, 2, 5, "[..., 255]");
  assert_prints(x, 0, 0, "[...]");
  assert_prints(slice_of(x, 0, 0), 0, 5, "[]");

  char text[8] = "#######";
  size_t length;
  assert_fails(pdrt_vector_format(x, 4, 1, text, 5, &length), PDRT_OUT_OF_RANGE, "3 elements");
  assert_ok(pdrt_vector_format(x, 0, 3, text, 5, NULL));
  assert_memory_equal(text, "[10,\0##", sizeof text);
  assert_ok(pdrt_vector_format(x, 0, 3, NULL, 0, &length));
  assert_int_equal(length, strlen("[10, 20, 255]"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      harness_test(copies_cross_host_device_and_streams),
      harness_test(overlapping_copies_read_first),
      harness_test(asynchronous_write_consumes_its_data_at_once),
      harness_test(host_copy_shares_only_what_is_on_the_host),
      harness_test(one_element_is_got_and_set),
      harness_test(mismatched_transfers_change_nothing),
      harness_test(vectors_and_streams_of_another_runtime_are_refused),
      harness_test(devices_of_one_runtime_exchange_copies),
      harness_test(text_has_the_fewest_digits_that_identify_each_element),
      harness_test(text_marks_what_it_leaves_out),
  };
  return harness_run(tests);
}
