#include "vector/value_fixture.h"

static const int64_t ids[] = {7, 2, 7, 0, 2};
static const float values[5][2] = {{1, 10}, {2, 20}, {3, 30}, {4, 40}, {5, 50}};

static pdrt_selected_rows *select_rows(size_t first, size_t count, size_t height) {
  pdrt_selected_rows *rows;
  pdrt_vector *vector = vector_of(PDRT_F32, pdrt_shape_2d(count, 2), values[first]);
  assert_ok(pdrt_selected_rows_create(ids + first, count, vector, height, &rows));
  return rows;
}

static void bad_rows_are_refused(void **state) {
  (void)state;
  pdrt_vector *vector = vector_of(PDRT_F32, pdrt_shape_2d(2, 2), NULL);
  pdrt_selected_rows *rows = NULL;
  assert_fails(pdrt_selected_rows_create((int64_t[]){0, 8}, 2, vector, 8, &rows), PDRT_OUT_OF_RANGE,
               "the id 8 at position 1 is outside [0, 8)");
  assert_fails(pdrt_selected_rows_create((int64_t[]){-1, 0}, 2, vector, SIZE_MAX, &rows),
               PDRT_OUT_OF_RANGE, "the id -1 at position 0");
  assert_fails(pdrt_selected_rows_create(ids, 3, vector, 8, &rows), PDRT_SHAPE_MISMATCH,
               "3 row ids, but the values are [2,2]");
  assert_fails(pdrt_selected_rows_create(NULL, 2, vector, 8, &rows), PDRT_INVALID_ARGUMENT, "ids");
  assert_null(rows);
}

static void rows_copy_their_ids_and_share_their_values(void **state) {
  (void)state;
  int64_t own[] = {3, 1};
  pdrt_vector *vector = vector_of(PDRT_F32, pdrt_shape_1d(2), (float[]){1, 2});
  pdrt_selected_rows *rows;
  assert_ok(pdrt_selected_rows_create(own, 2, vector, 4, &rows));
  own[0] = 99;
  assert_ok(pdrt_vector_write(vector, (float[]){5, 6}, 2 * sizeof(float)));
  assert_ok(pdrt_vector_resize(vector, pdrt_shape_1d(100)));
  assert_int_equal(pdrt_selected_rows_ids(rows)[0], 3);
  assert_int_equal(pdrt_selected_rows_height(rows), 4);
  assert_holds(pdrt_selected_rows_values(rows), float, 5, 6);
  pdrt_selected_rows_release(rows);
}

static void a_lookup_gives_the_first_match(void **state) {
  (void)state;
  static const int64_t lists[2][5] = {{7, 2, 7, 0, 2}, {1, 1, 4, 4, 7}};
  static const int64_t positions[2][10] = {{-1, 3, -1, 1, -1, -1, -1, -1, 0, -1},
                                           {-1, -1, 0, -1, -1, 2, -1, -1, 4, -1}};
  for (size_t i = 0; i < 2; i++) {
    pdrt_selected_rows *rows;
    pdrt_vector *vector = vector_of(PDRT_F32, pdrt_shape_1d(5), NULL);
    assert_ok(pdrt_selected_rows_create(lists[i], 5, vector, 8, &rows));
    for (int64_t id = -1; id <= 8; id++) {
      assert_int_equal(pdrt_selected_rows_find(rows, id), positions[i][id + 1]);
    }
    pdrt_selected_rows_release(rows);
  }
}

static void concatenation_keeps_the_order(void **state) {
  (void)state;
  pdrt_selected_rows *parts[] = {select_rows(0, 1, 8), select_rows(1, 0, 8), select_rows(1, 4, 8),
                                 select_rows(0, 1, 9)};
  pdrt_selected_rows *whole = NULL;
  assert_fails(pdrt_selected_rows_concatenate(parts, 4, NULL, &whole), PDRT_SHAPE_MISMATCH,
               "f32[9,2] cannot be joined to rows of f32[8,2]");
  assert_fails(pdrt_selected_rows_concatenate(parts, 0, NULL, &whole), PDRT_INVALID_ARGUMENT, "no");
  assert_null(whole);
  assert_ok(pdrt_selected_rows_concatenate(parts, 3, side_stream, &whole));
  for (size_t i = 0; i < COUNT_OF(parts); i++) pdrt_selected_rows_release(parts[i]);
  release_kept();
  assert_int_equal(pdrt_selected_rows_count(whole), 5);
  assert_memory_equal(pdrt_selected_rows_ids(whole), ids, sizeof ids);
  assert_bytes(pdrt_selected_rows_values(whole), values, sizeof values);
  assert_int_equal(pdrt_selected_rows_find(whole, 0), 3);
  pdrt_selected_rows_release(whole);
}

/* Anything that took time or memory for each of 2^62 rows would never return. */
static void merging_sums_repeats_whatever_the_height(void **state) {
  (void)state;
  const int64_t far = ((int64_t)1 << 62) - 1;
  pdrt_vector *vector = vector_of(PDRT_F32, pdrt_shape_2d(5, 2), values);
  pdrt_selected_rows *rows, *merged;
  assert_ok(pdrt_selected_rows_create((int64_t[]){far, 256, far, 0, 256}, 5, vector,
                                      (size_t)far + 1, &rows));
  assert_ok(pdrt_selected_rows_merge(rows, side_stream, &merged));
  assert_int_equal(pdrt_selected_rows_count(merged), 3);
  assert_int_equal(pdrt_selected_rows_height(merged), far + 1);
  assert_memory_equal(pdrt_selected_rows_ids(merged), ((int64_t[]){0, 256, far}), 3 * sizeof far);
  assert_holds(pdrt_selected_rows_values(merged), float, 4, 40, 7, 70, 4, 40);
  assert_bytes(vector, values, sizeof values);
  pdrt_selected_rows_release(rows);
  pdrt_selected_rows_release(merged);
}

static void merged_integers_wrap_and_bools_are_refused(void **state) {
  (void)state;
  pdrt_selected_rows *rows, *merged;
  pdrt_vector *bytes = vector_of(PDRT_U8, pdrt_shape_1d(3), (uint8_t[]){200, 5, 100});
  assert_ok(pdrt_selected_rows_create(ids, 3, bytes, 8, &rows));
  assert_ok(pdrt_selected_rows_merge(rows, NULL, &merged));
  assert_holds(pdrt_selected_rows_values(merged), uint8_t, 5, 44);
  pdrt_selected_rows_release(rows);
  pdrt_selected_rows_release(merged);

  assert_ok(
      pdrt_selected_rows_create(ids, 3, vector_of(PDRT_BOOL, pdrt_shape_1d(3), NULL), 8, &rows));
  assert_fails(pdrt_selected_rows_merge(rows, NULL, &merged), PDRT_TYPE_MISMATCH, "bool");
  pdrt_selected_rows_release(rows);
}

static void adding_touches_only_the_selected_rows(void **state) {
  (void)state;
  float before[8][2];
  for (size_t i = 0; i < 8; i++) before[i][0] = before[i][1] = 100;
  pdrt_vector *dense = vector_of(PDRT_F32, pdrt_shape_2d(8, 2), before);
  pdrt_selected_rows *rows = select_rows(0, 5, 8);
  pdrt_selected_rows *taller = select_rows(0, 5, 9);
  assert_fails(pdrt_selected_rows_add_to(taller, dense, NULL), PDRT_SHAPE_MISMATCH,
               "f32[9,2] cannot be added to f32[8,2]");
  assert_fails(
      pdrt_selected_rows_add_to(rows, vector_of(PDRT_F64, pdrt_shape_2d(8, 2), NULL), NULL),
      PDRT_TYPE_MISMATCH, "f64");
  assert_ok(pdrt_selected_rows_add_to(rows, dense, side_stream));
  pdrt_selected_rows_release(rows);
  pdrt_selected_rows_release(taller);
  assert_holds(dense, float, 104, 140, 100, 100, 107, 170, 100, 100, 100, 100, 100, 100, 100, 100,
               104, 140);
}

static void no_rows_are_a_value_too(void **state) {
  (void)state;
  pdrt_selected_rows *rows = select_rows(0, 0, 5);
  pdrt_selected_rows *merged;
  pdrt_vector *dense = vector_of(PDRT_F32, pdrt_shape_2d(5, 2), values);
  assert_int_equal(pdrt_selected_rows_find(rows, 0), -1);
  assert_ok(pdrt_selected_rows_merge(rows, NULL, &merged));
  assert_int_equal(pdrt_selected_rows_count(merged), 0);
  assert_ok(pdrt_selected_rows_add_to(merged, dense, NULL));
  assert_bytes(dense, values, sizeof values);
  pdrt_selected_rows_release(rows);
  pdrt_selected_rows_release(merged);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      value_test(bad_rows_are_refused),
      value_test(rows_copy_their_ids_and_share_their_values),
      value_test(a_lookup_gives_the_first_match),
      value_test(concatenation_keeps_the_order),
      value_test(merging_sums_repeats_whatever_the_height),
      value_test(merged_integers_wrap_and_bools_are_refused),
      value_test(adding_touches_only_the_selected_rows),
      value_test(no_rows_are_a_value_too),
  };
  return run_value_tests(tests, COUNT_OF(tests));
}
