#include "vector/harness.h"

static pdrt_vector *counting_vector(pdrt_shape shape) {
  pdrt_vector *vector;
  assert_ok(pdrt_vector_create(harness_device, PDRT_I32, shape, &vector));
  assert_ok(pdrt_vector_sequence(vector, NULL));
  return vector;
}

static void vector_describes_itself(void **state) {
  (void)state;
  pdrt_vector *vector = case_vector(counting_vector(pdrt_shape_3d(2, 3, 4)));
  assert_int_equal(pdrt_vector_type(vector), PDRT_I32);
  assert_int_equal(pdrt_vector_shape(vector).rank, 3);
  assert_int_equal(pdrt_vector_shape(vector).dims[1], 3);
  assert_int_equal(pdrt_vector_size(vector), 24);
  assert_int_equal(pdrt_vector_bytes(vector), 96);
  assert_ptr_equal(pdrt_vector_device(vector), harness_device);

  void *base;
  void *address;
  assert_ok(pdrt_buffer_address(pdrt_vector_buffer(vector), &base));
  assert_ok(pdrt_vector_address(slice_of(vector, 5, 3), 3, &address));
  assert_int_equal((uintptr_t)address - (uintptr_t)base, 32);
  assert_fails(pdrt_vector_address(vector, 25, &address), PDRT_OUT_OF_RANGE, "at 25");
}

static void shapes_that_cannot_exist_are_refused(void **state) {
  (void)state;
  pdrt_device *device = harness_device;
  pdrt_vector *vector = NULL;
  assert_fails(pdrt_vector_create(device, PDRT_F32, pdrt_shape_2d(1UL << 32, 1UL << 32), &vector),
               PDRT_OUT_OF_RANGE, "f32[4294967296,4294967296] overflows");
  assert_fails(pdrt_vector_create(device, PDRT_F32, (pdrt_shape){9}, &vector), PDRT_LIMIT_EXCEEDED,
               "9 dimensions");
  assert_fails(pdrt_vector_create(device, PDRT_TYPE_COUNT, pdrt_shape_1d(1), &vector),
               PDRT_INVALID_ARGUMENT, "not an element type");
  assert_null(vector);
}

static void views_share_the_storage_and_outlive_their_parent(void **state) {
  (void)state;
  pdrt_vector *parent = counting_vector(pdrt_shape_2d(4, 3));
  pdrt_vector *rows;
  pdrt_vector *view;
  assert_ok(pdrt_vector_slice_rows(parent, 1, 2, &rows));
  assert_ok(pdrt_vector_view(pdrt_vector_buffer(parent), 16, PDRT_I32, pdrt_shape_1d(2), &view));
  pdrt_vector *inner = slice_of(reshaped(case_vector(rows), pdrt_shape_2d(3, 2)), 2, 3);
  pdrt_vector_release(parent);
  assert_ok(pdrt_vector_zero(case_vector(counting_vector(pdrt_shape_2d(4, 3))), NULL));

  assert_int_equal(pdrt_vector_shape(rows).dims[1], 3);
  assert_int_equal(pdrt_vector_offset(inner), 20);
  assert_ok(pdrt_vector_fill(inner, pdrt_integer(-1), NULL));
  assert_holds(rows, 3, 4, -1, -1, -1, 8);
  assert_holds(case_vector(view), 4, -1);
}

static void views_never_pass_the_end_or_wrap(void **state) {
  (void)state;
  pdrt_vector *vector = case_vector(counting_vector(pdrt_shape_2d(4, 3)));
  pdrt_buffer *buffer = pdrt_vector_buffer(vector);
  pdrt_shape two = pdrt_shape_1d(2);
  pdrt_vector *view = NULL;
  assert_fails(pdrt_vector_slice(vector, 10, 3, &view), PDRT_OUT_OF_RANGE, "3 at 10");
  assert_fails(pdrt_vector_slice(vector, 2, SIZE_MAX, &view), PDRT_OUT_OF_RANGE, "12 elements");
  assert_fails(pdrt_vector_slice(vector, SIZE_MAX, 2, &view), PDRT_OUT_OF_RANGE, "12 elements");
  assert_fails(pdrt_vector_slice_rows(vector, 3, 2, &view), PDRT_OUT_OF_RANGE, "4 rows");
  assert_fails(pdrt_vector_slice_rows(vector, 1, SIZE_MAX, &view), PDRT_OUT_OF_RANGE, "4 rows");
  assert_fails(pdrt_vector_view(buffer, 44, PDRT_I32, two, &view), PDRT_OUT_OF_RANGE, "48 bytes");
  assert_fails(pdrt_vector_view(buffer, SIZE_MAX - 3, PDRT_I32, two, &view), PDRT_OUT_OF_RANGE,
               "48");
  assert_fails(pdrt_vector_view(buffer, 2, PDRT_I32, two, &view), PDRT_INVALID_ARGUMENT, "aligned");
  assert_fails(pdrt_vector_reshape(vector, two, &view), PDRT_SHAPE_MISMATCH, "[4,3] to [2]");
  assert_fails(pdrt_vector_slice_rows(new_vector(PDRT_U8, (pdrt_shape){0}, NULL), 0, 0, &view),
               PDRT_SHAPE_MISMATCH, "no rows");
  assert_null(view);
  assert_int_equal(pdrt_vector_size(slice_of(vector, 12, 0)), 0);
}

static void resize_keeps_offset_and_contents_while_it_fits(void **state) {
  (void)state;
  pdrt_vector *parent = case_vector(counting_vector(pdrt_shape_1d(8)));
  pdrt_vector *view = slice_of(parent, 3, 4);
  assert_ok(pdrt_vector_resize(view, pdrt_shape_1d(2)));
  assert_holds(view, 3, 4);
  assert_ok(pdrt_vector_resize(view, pdrt_shape_2d(2, 2)));
  assert_fails(pdrt_vector_resize(view, pdrt_shape_1d(SIZE_MAX)), PDRT_OUT_OF_RANGE, "overflows");
  assert_holds(view, 3, 4, 5, 6);

  assert_ok(pdrt_vector_resize(view, pdrt_shape_1d(5)));
  assert_ok(pdrt_vector_zero(view, NULL));
  assert_holds(view, 0, 0, 0, 0, 0);
  assert_holds(parent, 0, 1, 2, 3, 4, 5, 6, 7);
}

static void resize_or_create_keeps_the_handle(void **state) {
  (void)state;
  pdrt_vector *vector = NULL;
  assert_ok(pdrt_vector_resize_or_create(harness_device, PDRT_U8, pdrt_shape_1d(3), &vector));
  pdrt_vector *first = case_vector(vector);
  assert_ok(pdrt_vector_resize_or_create(harness_device, PDRT_U8, pdrt_shape_1d(900), &vector));
  assert_fails(pdrt_vector_resize_or_create(harness_device, PDRT_F32, pdrt_shape_1d(1), &vector),
               PDRT_TYPE_MISMATCH, "u8, not f32");
  assert_ptr_equal(vector, first);
  assert_int_equal(pdrt_vector_size(vector), 900);
}

static void wraps_use_the_callers_memory(void **state) {
  (void)state;
  pdrt_vector *owner = case_vector(counting_vector(pdrt_shape_1d(4)));
  void *address;
  pdrt_vector *on_device;
  assert_ok(pdrt_vector_address(owner, 1, &address));
  assert_ok(pdrt_vector_wrap(harness_device, PDRT_MEMORY_DEVICE, address, PDRT_I32,
                             pdrt_shape_1d(2), NULL, NULL, &on_device));
  assert_ok(pdrt_vector_fill(case_vector(on_device), pdrt_integer(9), NULL));

  int32_t memory[4] = {0};
  pdrt_vector *on_host;
  assert_fails(pdrt_vector_wrap(harness_device, PDRT_MEMORY_HOST, (char *)memory + 1, PDRT_I32,
                                pdrt_shape_1d(1), NULL, NULL, &on_host),
               PDRT_INVALID_ARGUMENT, "aligned");
  assert_ok(pdrt_vector_wrap(harness_device, PDRT_MEMORY_HOST, memory, PDRT_I32, pdrt_shape_1d(4),
                             NULL, NULL, &on_host));
  assert_ok(pdrt_vector_copy(on_host, owner, NULL));
  pdrt_vector_release(on_host);
  assert_memory_equal(memory, ((int32_t[]){0, 9, 9, 3}), sizeof memory);
}

#define assert_refuses_null(call, name) assert_fails(call, PDRT_INVALID_ARGUMENT, name " is NULL")

static void null_arguments_are_named(void **state) {
  (void)state;
  pdrt_vector *x = vector_of(PDRT_F32, 1);
  pdrt_shape shape = pdrt_shape_1d(1);
  pdrt_scalar value = pdrt_real(2);
  pdrt_vector *out;
  assert_refuses_null(pdrt_vector_create(NULL, PDRT_F32, shape, &out), "device");
  assert_refuses_null(pdrt_vector_create(harness_device, PDRT_F32, shape, NULL), "out_vector");
  assert_refuses_null(pdrt_vector_create_with(NULL, PDRT_F32, shape, NULL, &out), "device");
  assert_refuses_null(pdrt_vector_view(NULL, 0, PDRT_F32, shape, &out), "buffer");
  assert_refuses_null(pdrt_vector_slice(x, 0, 1, NULL), "out_slice");
  assert_refuses_null(pdrt_vector_slice_rows(NULL, 0, 1, &out), "vector");
  assert_refuses_null(pdrt_vector_reshape(NULL, shape, &out), "vector");
  assert_refuses_null(pdrt_vector_resize(NULL, shape), "vector");
  assert_refuses_null(pdrt_vector_resize_or_create(harness_device, PDRT_F32, shape, NULL),
                      "vector");
  assert_refuses_null(pdrt_vector_address(x, 0, NULL), "out_address");
  assert_refuses_null(pdrt_vector_get(x, 0, NULL), "out_value");
  assert_refuses_null(pdrt_vector_set(NULL, 0, value), "vector");
  assert_refuses_null(pdrt_vector_write(x, NULL, 4), "data");
  assert_refuses_null(pdrt_vector_read(NULL, &value, 4), "vector");
  assert_refuses_null(pdrt_vector_write_async(x, NULL, 4, NULL), "data");
  assert_refuses_null(pdrt_vector_read_async(x, NULL, 4, NULL), "data");
  assert_refuses_null(pdrt_vector_copy(x, NULL, NULL), "source");
  assert_refuses_null(pdrt_vector_to_host(x, NULL), "out_vector");
  assert_refuses_null(pdrt_vector_format(x, 0, 1, NULL, 8, NULL), "text");
  assert_refuses_null(pdrt_vector_zero(NULL, NULL), "vector");
  assert_refuses_null(pdrt_vector_fill(NULL, value, NULL), "vector");
  assert_refuses_null(pdrt_vector_sequence(NULL, NULL), "vector");
  assert_refuses_null(pdrt_vector_equal(x, NULL, value, NULL), "source");
  assert_refuses_null(pdrt_vector_reduce(x, PDRT_SUM, NULL, NULL), "out_result");
  assert_refuses_null(pdrt_vector_gather(x, x, NULL, NULL), "ids");
  assert_refuses_null(pdrt_vector_scatter(x, x, NULL, 1, PDRT_SCATTER_ADD, NULL), "ids");
  assert_refuses_null(pdrt_vector_one_hot(x, 1, NULL, &out, NULL), "out_columns");
  assert_refuses_null(pdrt_vector_random(x, NULL, pdrt_normal(0, 1), NULL), "generator");
  assert_refuses_null(pdrt_vector_histogram(x, NULL, NULL), "out_histogram");
  assert_refuses_null(pdrt_histogram_format(NULL, NULL, 0, NULL), "histogram");
  assert_refuses_null(pdrt_vector_matmul(x, x, NULL, NULL, NULL), "b");
  assert_refuses_null(pdrt_evaluate(NULL, NULL, 0, NULL), "text");
  assert_refuses_null(pdrt_evaluate("x = 2", NULL, 1, NULL), "bindings");
  assert_refuses_null(pdrt_expr_compile("x", NULL, NULL), "out_expr");
  assert_refuses_null(pdrt_expr_run(NULL, NULL, 0, NULL), "expr");
  assert_refuses_null(pdrt_expr_evaluate(NULL, NULL, 0, NULL, &out), "expr");
  assert_holds(x, 1);
  assert_int_equal(pdrt_vector_size(NULL) + pdrt_vector_bytes(NULL) + pdrt_vector_offset(NULL), 0);
  assert_null(pdrt_vector_device(NULL));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      harness_test(vector_describes_itself),
      harness_test(shapes_that_cannot_exist_are_refused),
      harness_test(views_share_the_storage_and_outlive_their_parent),
      harness_test(views_never_pass_the_end_or_wrap),
      harness_test(resize_keeps_offset_and_contents_while_it_fits),
      harness_test(resize_or_create_keeps_the_handle),
      harness_test(wraps_use_the_callers_memory),
      harness_test(null_arguments_are_named),
  };
  return harness_run(tests);
}
