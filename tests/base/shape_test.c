#include "base/shape.h"

#include "support/test.h"

static void bytes_are_counted_in_64_bits(void **state) {
  (void)state;
  size_t bytes;
  assert_ok(pdrt_shape_bytes(PDRT_F32, &(pdrt_shape){2, {65536, 65536}}, &bytes));
  assert_int_equal(bytes, 17179869184);
  assert_ok(pdrt_shape_bytes(PDRT_F64, &(pdrt_shape){0}, &bytes));
  assert_int_equal(bytes, 8);
  assert_ok(pdrt_shape_bytes(PDRT_F16, &(pdrt_shape){3, {5, 0, 7}}, &bytes));
  assert_int_equal(bytes, 0);
}

static void impossible_shapes_are_refused(void **state) {
  (void)state;
  static const pdrt_shape shapes[] = {{2, {1ul << 32, 1ul << 32}},
                                      {1, {1ul << 61}},
                                      {3, {0, 1ul << 40, 1ul << 40}},
                                      {PDRT_MAX_RANK + 1, {1}}};
  size_t bytes = 99;
  for (size_t i = 0; i < COUNT_OF(shapes); i++) {
    assert_int_not_equal(pdrt_shape_bytes(PDRT_F32, &shapes[i], &bytes), PDRT_OK);
  }
  assert_int_not_equal(pdrt_shape_bytes(PDRT_TYPE_COUNT, &(pdrt_shape){0}, &bytes), PDRT_OK);
  assert_int_equal(bytes, 99);
}

static void the_last_dimension_is_the_columns(void **state) {
  (void)state;
  pdrt_shape shape = pdrt_shape_3d(2, 3, 5);
  assert_int_equal(pdrt_shape_rows(&shape), 6);
  assert_int_equal(pdrt_shape_columns(&shape), 5);
  assert_int_equal(pdrt_shape_size(&(pdrt_shape){0}), 1);
  assert_true(pdrt_shape_equal(&shape, &(pdrt_shape){3, {2, 3, 5, 99}}));
  assert_false(pdrt_shape_equal(&shape, &(pdrt_shape){3, {2, 5, 3}}));
}

static void shapes_broadcast_as_in_numpy(void **state) {
  (void)state;
  static const struct {
    pdrt_shape a, b;
    const char *result;
  } cases[] = {{{2, {4, 1}}, {1, {3}}, "[4,3]"},
               {{4, {8, 1, 6, 1}}, {3, {7, 1, 5}}, "[8,7,6,5]"},
               {{0}, {0}, "[]"},
               {{1, {0}}, {2, {2, 1}}, "[2,0]"},
               {{1, {0}}, {1, {2}}, NULL},
               {{2, {4, 3}}, {1, {4}}, NULL}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    pdrt_shape forward, backward;
    bool fits = cases[i].result != NULL;
    assert_int_equal(pdrt_shape_broadcast(&cases[i].a, &cases[i].b, &forward), fits);
    assert_int_equal(pdrt_shape_broadcast(&cases[i].b, &cases[i].a, &backward), fits);
    if (!fits) continue;
    assert_string_equal(pdrt_shape_format(&forward).text, cases[i].result);
    assert_string_equal(pdrt_shape_format(&backward).text, cases[i].result);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(bytes_are_counted_in_64_bits),
                                     cmocka_unit_test(impossible_shapes_are_refused),
                                     cmocka_unit_test(the_last_dimension_is_the_columns),
                                     cmocka_unit_test(shapes_broadcast_as_in_numpy)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
