#include "vector/harness.h"

static number *random_ids(size_t count, size_t height, uint64_t *seed) {
  number *ids = new_numbers(count);
  for (size_t i = 0; i < count; i++) {
    ids[i] = pdrt_integer((int64_t)test_random_below(seed, height));
  }
  return ids;
}

static pdrt_type any_id_type(uint64_t *seed) {
  static const pdrt_type types[] = {PDRT_I32, PDRT_I64, PDRT_U8};
  return types[test_random_below(seed, COUNT_OF(types))];
}

/* Rows of one element make a plain vector. */
static pdrt_shape rows_of(size_t count, size_t width) {
  return width == 1 ? pdrt_shape_1d(count) : pdrt_shape_2d(count, width);
}

static void check_gather_rows(pdrt_type type, size_t count, size_t width, uint64_t *seed) {
  size_t height = width > 100 ? 3 : 200;
  number *table = sample_numbers(type, height * width, true, seed);
  number *ids = random_ids(count, height, seed);
  number *expected = new_numbers(count * width);
  for (size_t i = 0; i < count * width; i++) {
    expected[i] = table[(size_t)ids[i / width].integer * width + i % width];
  }
  pdrt_vector *target = new_vector(type, rows_of(count, width), NULL);
  assert_ok(pdrt_vector_gather(target, new_vector(type, rows_of(height, width), table),
                               new_vector(any_id_type(seed), pdrt_shape_1d(count), ids), NULL));
  check_holds(target, expected, "gather");
}

static void check_gather(pdrt_type type, size_t size, uint64_t *seed) {
  check_gather_rows(type, size, 1, seed);
  check_gather_rows(type, size, 3, seed);
  check_gather_rows(type, 1 + size % 3, size, seed);
}

static void gather_picks_elements_and_rows(void **state) {
  (void)state;
  for_each_type_and_size(check_gather);
}

static void gather_takes_shaped_ids_and_reads_first(void **state) {
  (void)state;
  pdrt_vector *table = reshaped(vector_of(PDRT_I32, 1, 2, 3, 4), pdrt_shape_3d(2, 1, 2));
  pdrt_vector *ids = reshaped(vector_of(PDRT_I32, 1, 0, 1), pdrt_shape_2d(3, 1));
  pdrt_vector *target = new_vector(PDRT_I32, (pdrt_shape){4, {3, 1, 1, 2}}, NULL);
  assert_ok(pdrt_vector_gather(target, table, ids, NULL));
  assert_holds(target, 3, 4, 1, 2, 3, 4);

  pdrt_vector *order = vector_of(PDRT_I32, 1, 2, 3, 0);
  assert_ok(pdrt_vector_gather(order, order, order, NULL));
  assert_holds(order, 2, 3, 0, 1);
}

static number scattered(pdrt_type type, number old, const number *news, size_t count,
                        pdrt_scatter_mode mode) {
  if (!count) return old;
  if (mode == PDRT_SCATTER_ASSIGN) return news[count - 1];
  number total = number_sum(type, news, count, 1);
  if (pdrt_type_is_float(type)) return number_cast(pdrt_real(old.real + total.real), type);
  return number_cast(number_sum(type, (number[]){old, total}, 2, 1), type);
}

static void check_scatter_rows(pdrt_type type, size_t count, size_t width, size_t height,
                               pdrt_scatter_mode mode, uint64_t *seed) {
  number *table = sample_numbers(type, height * width, false, seed);
  number *rows = sample_numbers(type, count * width, !pdrt_type_is_float(type), seed);
  int64_t *ids = case_memory(count * sizeof *ids);
  for (size_t i = 0; i < count; i++) ids[i] = (int64_t)test_random_below(seed, height);
  pdrt_vector *target = new_vector(type, rows_of(height, width), table);
  assert_ok(pdrt_vector_scatter(target, new_vector(type, rows_of(count, width), rows), ids, count,
                                mode, NULL));

  number *news = new_numbers(count);
  for (size_t at = 0; at < height * width; at++) {
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
      if ((size_t)ids[i] == at / width) news[found++] = rows[i * width + at % width];
    }
    table[at] = scattered(type, table[at], news, found, mode);
  }
  check_holds(target, table, mode == PDRT_SCATTER_ADD ? "scatter add" : "scatter assign");
}

static void check_scatter(pdrt_type type, size_t size, uint64_t *seed) {
  pdrt_scatter_mode last = type == PDRT_BOOL ? PDRT_SCATTER_ASSIGN : PDRT_SCATTER_ADD;
  for (pdrt_scatter_mode mode = PDRT_SCATTER_ASSIGN; mode <= last; mode++) {
    check_scatter_rows(type, size, 3, 2, mode, seed);
    if (harness_is_slow()) continue;
    check_scatter_rows(type, size % 2000, 1, 700, mode, seed);
    check_scatter_rows(type, 1 + size % 4, size, 3, mode, seed);
  }
}

static void scatter_assigns_the_last_or_adds_in_order(void **state) {
  (void)state;
  for_each_type_and_size(check_scatter);
}

static void scatter_assigns_the_last_of_few_ids_in_a_tall_table(void **state) {
  (void)state;
  pdrt_vector *x = new_vector(PDRT_I32, pdrt_shape_1d(9000), NULL);
  const int64_t ids[] = {8999, 8997, 8999, 8997, 8998};
  assert_ok(pdrt_vector_zero(x, NULL));
  assert_ok(pdrt_vector_scatter(x, vector_of(PDRT_I32, 1, 2, 3, 4, 5), ids, 5, PDRT_SCATTER_ASSIGN,
                                NULL));
  assert_holds(slice_of(x, 8996, 4), 0, 4, 5, 3);
}

static void scatter_reads_an_overlapping_source_first(void **state) {
  (void)state;
  pdrt_vector *x = vector_of(PDRT_F32, 1, 2, 3);
  assert_ok(pdrt_vector_scatter(x, x, (int64_t[]){1, 2, 0}, 3, PDRT_SCATTER_ASSIGN, NULL));
  assert_holds(x, 3, 1, 2);
  assert_ok(pdrt_vector_scatter(x, x, (int64_t[]){1, 1, 0}, 3, PDRT_SCATTER_ADD, NULL));
  assert_holds(x, 5, 5, 2);
}

static void check_one_hot(pdrt_type type, size_t size, uint64_t *seed) {
  if (type != PDRT_I32 && type != PDRT_I64 && type != PDRT_U8) return;
  number *ids = random_ids(size, 256, seed);
  number *positions = new_numbers(size + 1);
  for (size_t i = 0; i <= size; i++) positions[i] = pdrt_integer((int64_t)i);
  pdrt_vector *offsets;
  pdrt_vector *columns;
  assert_ok(pdrt_vector_one_hot(new_vector(type, pdrt_shape_1d(size), ids), 256, NULL, &offsets,
                                &columns));
  assert_int_equal(pdrt_vector_bytes(case_vector(offsets)), 8 * (size + 1));
  assert_int_equal(pdrt_vector_bytes(case_vector(columns)), 8 * size);
  check_holds(offsets, positions, "row offsets");
  check_holds(columns, ids, "columns");
}

static void one_hot_is_csr_without_values(void **state) {
  (void)state;
  for_each_type_and_size(check_one_hot);
}

static void unsuitable_arguments_change_nothing(void **state) {
  (void)state;
  pdrt_vector *x = vector_of(PDRT_F32, 1, 2);
  pdrt_vector *other = vector_of(PDRT_F32, 8, 9);
  pdrt_vector *ids = vector_of(PDRT_I32, 1, 0);
  pdrt_vector *single = new_vector(PDRT_F32, (pdrt_shape){0}, NULL);
  pdrt_vector *flags = vector_of(PDRT_BOOL, 1);
  const int64_t good[] = {0, 1};
  assert_fails(pdrt_vector_gather(x, other, other, NULL), PDRT_TYPE_MISMATCH, "integers, not f32");
  assert_fails(pdrt_vector_gather(x, ids, ids, NULL), PDRT_TYPE_MISMATCH, "f32, but must be i32");
  assert_fails(pdrt_vector_gather(x, other, slice_of(ids, 0, 1), NULL), PDRT_SHAPE_MISMATCH, "[1]");
  assert_fails(pdrt_vector_gather(x, single, ids, NULL), PDRT_SHAPE_MISMATCH, "shape []");
  assert_fails(pdrt_vector_scatter(x, other, (int64_t[]){0, 2}, 2, PDRT_SCATTER_ADD, NULL),
               PDRT_OUT_OF_RANGE, "id 2 at position 1");
  assert_fails(pdrt_vector_scatter(x, other, (int64_t[]){-1, 0}, 2, PDRT_SCATTER_ASSIGN, NULL),
               PDRT_OUT_OF_RANGE, "id -1 at position 0");
  assert_fails(pdrt_vector_scatter(x, other, good, 1, PDRT_SCATTER_ADD, NULL), PDRT_SHAPE_MISMATCH,
               "1 ids");
  assert_fails(pdrt_vector_scatter(x, ids, good, 2, PDRT_SCATTER_ADD, NULL), PDRT_TYPE_MISMATCH,
               "i32");
  assert_fails(pdrt_vector_scatter(x, other, good, 2, 2, NULL), PDRT_INVALID_ARGUMENT, "mode");
  assert_fails(pdrt_vector_scatter(single, single, good, 1, PDRT_SCATTER_ADD, NULL),
               PDRT_SHAPE_MISMATCH, "[]");
  assert_fails(pdrt_vector_scatter(flags, flags, good, 1, PDRT_SCATTER_ADD, NULL),
               PDRT_TYPE_MISMATCH, "bool");
  pdrt_vector *out = NULL;
  assert_fails(pdrt_vector_one_hot(x, 3, NULL, &out, &out), PDRT_TYPE_MISMATCH, "f32");
  assert_fails(pdrt_vector_one_hot(ids, SIZE_MAX, NULL, &out, &out), PDRT_OUT_OF_RANGE, "range");
  assert_null(out);
  assert_holds(x, 1, 2);
}

/* ---- Ids out of range ---- */

#define BAD_ID "position 1 is outside [0, 3)"

/* Gives 30, 0, 10, 0. */
static void gather_bad_ids(pdrt_vector *target, pdrt_stream *stream) {
  pdrt_vector *ids = vector_of(PDRT_I64, 2, 0x1p32, 0, -1);
  assert_ok(pdrt_vector_gather(target, vector_of(PDRT_F32, 10, 20, 30), ids, stream));
}

static pdrt_vector *spoiled_vector(void) {
  pdrt_vector *target = vector_of(PDRT_F32, 1, 1, 1, 1);
  gather_bad_ids(target, NULL);
  return target;
}

static void bad_id_fails_the_next_wait_once(void **state) {
  (void)state;
  pdrt_vector *target = vector_of(PDRT_F32, 1, 1, 1, 1);
  pdrt_stream *stream;
  assert_ok(pdrt_stream_create(harness_device, &stream));
  gather_bad_ids(target, stream);
  assert_fails(pdrt_stream_wait(stream), PDRT_OUT_OF_RANGE, BAD_ID);
  assert_ok(pdrt_stream_wait(stream));
  assert_holds(target, 30, 0, 10, 0);

  gather_bad_ids(target, stream);
  pdrt_stream_release(stream);
  assert_fails(pdrt_device_wait(harness_device), PDRT_OUT_OF_RANGE, BAD_ID);
}

static void bad_id_fails_every_kind_of_read(void **state) {
  (void)state;
  float data[4] = {7};
  number value;
  char text[8];
  pdrt_vector *host;
  assert_fails(pdrt_vector_read(spoiled_vector(), data, sizeof data), PDRT_OUT_OF_RANGE, BAD_ID);
  assert_true(data[0] == 7);
  assert_fails(pdrt_vector_get(spoiled_vector(), 0, &value), PDRT_OUT_OF_RANGE, BAD_ID);
  assert_fails(pdrt_vector_format(spoiled_vector(), 0, 1, text, 8, NULL), PDRT_OUT_OF_RANGE,
               BAD_ID);
  assert_fails(pdrt_vector_to_host(spoiled_vector(), &host), PDRT_OUT_OF_RANGE, BAD_ID);
  assert_fails(pdrt_vector_reduce(spoiled_vector(), PDRT_SUM, NULL, &value), PDRT_OUT_OF_RANGE,
               BAD_ID);
  assert_fails(pdrt_vector_histogram(spoiled_vector(), NULL, case_memory(sizeof(pdrt_histogram))),
               PDRT_OUT_OF_RANGE, BAD_ID);
}

static void bad_id_follows_the_data_and_nothing_else(void **state) {
  (void)state;
  pdrt_vector *unrelated = vector_of(PDRT_F32, 5);
  pdrt_vector *copy = vector_of(PDRT_F32, 0, 0, 0, 0);
  assert_ok(pdrt_vector_copy(copy, spoiled_vector(), NULL));
  pdrt_vector *derived = evaluated("x + 1", BINDINGS(pdrt_bind("x", copy)));
  assert_holds(unrelated, 5);
  number value;
  assert_fails(pdrt_vector_get(derived, 0, &value), PDRT_OUT_OF_RANGE, BAD_ID);
  assert_holds(derived, 31, 1, 11, 1);
}

static void bad_id_survives_a_write_with_gaps(void **state) {
  (void)state;
  pdrt_vector *target;
  assert_ok(pdrt_vector_create(harness_device, PDRT_F32, pdrt_shape_1d(4), &target));
  gather_bad_ids(case_vector(target), NULL);
  pdrt_layout ends = {pdrt_shape_1d(2), {3}};
  assert_ok(pdrt_evaluate("y = 5", BINDINGS({"y", target, &ends}), NULL));
  number value;
  assert_fails(pdrt_vector_get(target, 1, &value), PDRT_OUT_OF_RANGE, BAD_ID);
}

static void check_fault_positions(void) {
  static const size_t cases[][3] = {
      {1, 5, 0}, {9, 5, 6}, {3000, 1, 2998}, {3000, 2, 1500}, {100000, 1, 49000}};
  for (size_t i = 0; i < COUNT_OF(cases) - harness_is_slow(); i++) {
    size_t count = cases[i][0];
    size_t width = cases[i][1];
    number *ids = new_numbers(count);
    for (size_t j = 0; j < count; j++) ids[j] = pdrt_integer(j < cases[i][2] ? 1 : 2);
    assert_ok(pdrt_vector_gather(new_vector(PDRT_F32, rows_of(count, width), NULL),
                                 new_vector(PDRT_F32, rows_of(2, width), NULL),
                                 new_vector(PDRT_I64, pdrt_shape_1d(count), ids), NULL));
    assert_fails(pdrt_device_wait(harness_device), PDRT_OUT_OF_RANGE, "position ");
    assert_int_equal(strtoul(strstr(pdrt_last_error(), "position ") + 9, NULL, 10), cases[i][2]);
  }
}

static void first_bad_id_is_named_whatever_the_rows_and_threads(void **state) {
  (void)state;
  for_each_processor(check_fault_positions);
}

static void ids_are_checked_for_rows_of_no_width(void **state) {
  (void)state;
  pdrt_vector *source = new_vector(PDRT_F32, pdrt_shape_2d(3, 0), NULL);
  pdrt_vector *target = new_vector(PDRT_F32, pdrt_shape_2d(2, 0), NULL);
  assert_ok(pdrt_vector_gather(target, source, vector_of(PDRT_I32, 2, 0), NULL));
  assert_ok(pdrt_device_wait(harness_device));
  assert_ok(pdrt_vector_gather(target, source, vector_of(PDRT_I32, 2, 3), NULL));
  assert_fails(pdrt_device_wait(harness_device), PDRT_OUT_OF_RANGE, "position 1 is outside [0, 3)");
}

static void every_id_is_bad_for_an_empty_table(void **state) {
  (void)state;
  pdrt_vector *empty;
  pdrt_vector *target = vector_of(PDRT_F32, 1);
  assert_ok(pdrt_vector_create(harness_device, PDRT_F32, pdrt_shape_1d(0), &empty));
  assert_ok(pdrt_vector_gather(target, case_vector(empty), vector_of(PDRT_I64, 0), NULL));
  assert_fails(pdrt_device_wait(harness_device), PDRT_OUT_OF_RANGE, "position 0 is outside [0, 0)");
  assert_holds(target, 0);
}

static void one_hot_checks_ids_against_the_range(void **state) {
  (void)state;
  pdrt_vector *offsets;
  pdrt_vector *columns;
  number value;
  assert_ok(pdrt_vector_one_hot(vector_of(PDRT_U8, 2, 3, 1), 3, NULL, &offsets, &columns));
  assert_fails(pdrt_vector_get(case_vector(columns), 0, &value), PDRT_OUT_OF_RANGE, BAD_ID);
  assert_holds(case_vector(offsets), 0, 1, 2, 3);
  assert_holds(columns, 2, 0, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      harness_test(gather_picks_elements_and_rows),
      harness_test(gather_takes_shaped_ids_and_reads_first),
      harness_test(scatter_assigns_the_last_or_adds_in_order),
      harness_test(scatter_assigns_the_last_of_few_ids_in_a_tall_table),
      harness_test(scatter_reads_an_overlapping_source_first),
      harness_test(one_hot_is_csr_without_values),
      harness_test(unsuitable_arguments_change_nothing),
      harness_test(bad_id_fails_the_next_wait_once),
      harness_test(bad_id_fails_every_kind_of_read),
      harness_test(bad_id_follows_the_data_and_nothing_else),
      harness_test(bad_id_survives_a_write_with_gaps),
      harness_test(first_bad_id_is_named_whatever_the_rows_and_threads),
      harness_test(ids_are_checked_for_rows_of_no_width),
      harness_test(every_id_is_bad_for_an_empty_table),
      harness_test(one_hot_checks_ids_against_the_range),
  };
  return harness_run(tests);
}
