#include <math.h>

#include "vector/value_fixture.h"

#define LEVEL(...) \
  { (int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})) - 1 }

/* Three documents, of two, no and three sentences, over seven words. */
static const pdrt_lod_level documents[] = {LEVEL(0, 2, 2, 5), LEVEL(0, 2, 3, 3, 6, 7)};
static const float words[7][2] = {{1, -1}, {3, -5}, {4, 0}, {6, -3}, {2, -9}, {1, -6}, {8, 7}};

static pdrt_vector *with_levels(pdrt_vector *vector, const pdrt_lod_level *levels, size_t count) {
  pdrt_lod *lod;
  pdrt_vector *view;
  assert_ok(pdrt_lod_create(levels, count, &lod));
  assert_ok(pdrt_vector_with_lod(vector, lod, &view));
  pdrt_lod_release(lod);
  return keep(view);
}

static pdrt_vector *new_text(void) {
  return with_levels(vector_of(PDRT_F32, pdrt_shape_2d(7, 2), words), documents, 2);
}

static void assert_levels(pdrt_vector *vector, const pdrt_lod_level *expected, size_t count) {
  const pdrt_lod *lod = pdrt_vector_lod(vector);
  assert_int_equal(pdrt_lod_level_count(lod), count);
  for (size_t i = 0; i < count; i++) {
    pdrt_lod_level level = pdrt_lod_levels(lod)[i];
    assert_int_equal(level.sequence_count, expected[i].sequence_count);
    assert_memory_equal(level.offsets, expected[i].offsets,
                        (level.sequence_count + 1) * sizeof(int64_t));
  }
}

static pdrt_vector *pooled(pdrt_vector *source, size_t level, pdrt_pooling pooling,
                           pdrt_type type) {
  pdrt_shape shape = pdrt_vector_shape(source);
  shape.dims[0] = pdrt_lod_levels(pdrt_vector_lod(source))[level].sequence_count;
  pdrt_vector *target = vector_of(type, shape, NULL);
  assert_ok(pdrt_vector_pool(target, source, level, pooling, side_stream));
  return target;
}

static void malformed_levels_are_refused_with_the_place(void **state) {
  (void)state;
  pdrt_lod *lod = NULL;
  pdrt_lod_level late[] = {LEVEL(0, 1), LEVEL(1, 3)};
  assert_fails(pdrt_lod_create(late, 2, &lod), PDRT_INVALID_ARGUMENT, "level 1 starts at 1");
  pdrt_lod_level falling[] = {LEVEL(0, 4, -3, 5)};
  assert_fails(pdrt_lod_create(falling, 1, &lod), PDRT_INVALID_ARGUMENT,
               "level 0 decreases from 4 to -3 at position 2");
  pdrt_lod_level uneven[] = {LEVEL(0, 1, 3), LEVEL(0, 2, 4)};
  assert_fails(pdrt_lod_create(uneven, 2, &lod), PDRT_INVALID_ARGUMENT,
               "level 0 ends at 3, but level 1 has 2 sequences");
  assert_fails(pdrt_lod_create(&(pdrt_lod_level){NULL, 1}, 1, &lod), PDRT_INVALID_ARGUMENT,
               "no offsets");
  assert_fails(pdrt_lod_create(&(pdrt_lod_level){late[0].offsets, SIZE_MAX}, 1, &lod),
               PDRT_LIMIT_EXCEEDED, "sequences");
  assert_fails(pdrt_lod_create(late, 0, &lod), PDRT_INVALID_ARGUMENT, "not 0");
  assert_fails(pdrt_lod_create(late, 65, &lod), PDRT_LIMIT_EXCEEDED, "not 65");
  assert_null(lod);
}

static void a_lod_must_end_at_the_rows(void **state) {
  (void)state;
  pdrt_lod *lod = pdrt_vector_lod(new_text());
  pdrt_vector *view = NULL;
  assert_fails(pdrt_vector_with_lod(vector_of(PDRT_F32, pdrt_shape_2d(8, 7), NULL), lod, &view),
               PDRT_SHAPE_MISMATCH, "ends at row 7, but the vector is [8,7]");
  assert_fails(pdrt_vector_with_lod(vector_of(PDRT_F32, (pdrt_shape){0, {7}}, NULL), lod, &view),
               PDRT_SHAPE_MISMATCH, "[]");
  assert_null(view);
}

static void a_lod_stays_only_while_the_rows_do(void **state) {
  (void)state;
  pdrt_vector *text = new_text();
  pdrt_vector *other;
  assert_ok(pdrt_vector_to_host(text, &other));
  assert_levels(keep(other), documents, 2);
  assert_ok(pdrt_vector_slice_rows(text, 1, 3, &other));
  assert_null(pdrt_vector_lod(keep(other)));
  assert_ok(pdrt_vector_with_lod(text, NULL, &other));
  assert_null(pdrt_vector_lod(keep(other)));
  assert_ok(pdrt_vector_resize(text, pdrt_shape_2d(7, 1)));
  assert_levels(text, documents, 2);
  assert_ok(pdrt_vector_resize(text, pdrt_shape_2d(6, 2)));
  assert_null(pdrt_vector_lod(text));
}

static void a_slice_shares_the_storage_and_rebases_the_offsets(void **state) {
  (void)state;
  pdrt_vector *text = new_text();
  pdrt_vector *tail, *sentences, *nothing;
  assert_ok(pdrt_vector_slice_sequences(text, 0, 1, 2, &tail));
  assert_levels(keep(tail), (pdrt_lod_level[]){LEVEL(0, 0, 3), LEVEL(0, 0, 3, 4)}, 2);
  assert_ptr_equal(pdrt_vector_buffer(tail), pdrt_vector_buffer(text));
  assert_bytes(tail, words[3], 4 * sizeof *words);

  assert_ok(pdrt_vector_slice_sequences(tail, 1, 2, 1, &sentences));
  assert_levels(keep(sentences), (pdrt_lod_level[]){LEVEL(0, 1)}, 1);
  assert_holds(sentences, float, 8, 7);

  assert_ok(pdrt_vector_slice_sequences(text, 0, 3, 0, &nothing));
  assert_levels(keep(nothing), (pdrt_lod_level[]){LEVEL(0), LEVEL(0)}, 2);
  assert_int_equal(pdrt_vector_size(pooled(nothing, 0, PDRT_POOL_MEAN, PDRT_F32)), 0);

  assert_fails(pdrt_vector_slice_sequences(text, 0, 2, 2, &tail), PDRT_OUT_OF_RANGE, "3 sequences");
  assert_fails(pdrt_vector_slice_sequences(text, 1, 2, SIZE_MAX, &tail), PDRT_OUT_OF_RANGE,
               "5 seq");
  assert_fails(pdrt_vector_slice_sequences(text, 2, 0, 0, &tail), PDRT_OUT_OF_RANGE, "no level 2");
}

static void pooling_gives_zero_for_an_empty_sequence(void **state) {
  (void)state;
  pdrt_vector *text = new_text();
  assert_holds(pooled(text, 1, PDRT_POOL_SUM, PDRT_F32), float, 4, -6, 4, 0, 0, 0, 9, -18, 8, 7);
  assert_holds(pooled(text, 1, PDRT_POOL_MEAN, PDRT_F32), float, 2, -3, 4, 0, 0, 0, 3, -6, 8, 7);
  assert_holds(pooled(text, 1, PDRT_POOL_MAX, PDRT_F32), float, 3, -1, 4, 0, 0, 0, 6, -3, 8, 7);
  assert_holds(pooled(text, 0, PDRT_POOL_MEAN, PDRT_F32), float, 8.0f / 3, -2, 0, 0, 4.25f, -2.75f);

  pdrt_vector *rowless =
      with_levels(vector_of(PDRT_F32, pdrt_shape_1d(0), NULL), &(pdrt_lod_level)LEVEL(0, 0, 0), 1);
  assert_holds(pooled(rowless, 0, PDRT_POOL_MAX, PDRT_F32), float, 0, 0);
}

static void pooling_defines_the_results_of_other_types(void **state) {
  (void)state;
  pdrt_lod_level pairs = LEVEL(0, 2, 2, 4);
  pdrt_shape shape = pdrt_shape_1d(4);
  pdrt_vector *bytes =
      with_levels(vector_of(PDRT_U8, shape, (uint8_t[]){255, 254, 0, 3}), &pairs, 1);
  assert_holds(pooled(bytes, 0, PDRT_POOL_SUM, PDRT_I64), int64_t, 509, 0, 3);
  assert_holds(pooled(bytes, 0, PDRT_POOL_MEAN, PDRT_F64), double, 254.5, 0, 1.5);
  pdrt_vector *flags = with_levels(vector_of(PDRT_BOOL, shape, (uint8_t[]){0, 1, 0, 0}), &pairs, 1);
  assert_holds(pooled(flags, 0, PDRT_POOL_MAX, PDRT_BOOL), uint8_t, 1, 0, 0);

  /* 65504 twice, whose sum overflows f16 but whose mean does not; then 1 and 2. */
  uint16_t halves[] = {0x7bff, 0x7bff, 0x3c00, 0x4000};
  pdrt_vector *narrow = with_levels(vector_of(PDRT_F16, shape, halves), &pairs, 1);
  assert_holds(pooled(narrow, 0, PDRT_POOL_MEAN, PDRT_F16), uint16_t, 0x7bff, 0, 0x3e00);

  pdrt_vector *odd =
      with_levels(vector_of(PDRT_F32, shape, (float[]){1, NAN, -0.0f, 0}), &pairs, 1);
  float largest[3];
  assert_ok(pdrt_vector_read(pooled(odd, 0, PDRT_POOL_MAX, PDRT_F32), largest, sizeof largest));
  assert_true(isnan(largest[0]));
  assert_false(signbit(largest[2]));
}

/* Whole numbers add exactly in double, in any order, but these would not in float. */
static void long_sequences_are_summed_in_double(void **state) {
  (void)state;
  enum { ROWS = 4300, WIDTH = 3 };
  pdrt_lod_level level = LEVEL(0, 33, 4233, ROWS);
  static float values[ROWS][WIDTH];
  float expected[3][WIDTH];
  uint64_t seed = 1;
  for (size_t sequence = 0; sequence < 3; sequence++) {
    for (size_t column = 0; column < WIDTH; column++) {
      double sum = 0;
      for (int64_t row = level.offsets[sequence]; row < level.offsets[sequence + 1]; row++) {
        sum += values[row][column] = (float)test_random_below(&seed, 1 << 24);
      }
      expected[sequence][column] = (float)sum;
    }
  }
  pdrt_vector *source = vector_of(PDRT_F32, pdrt_shape_3d(ROWS, WIDTH, 1), values);
  assert_bytes(pooled(with_levels(source, &level, 1), 0, PDRT_POOL_SUM, PDRT_F32), expected,
               sizeof expected);
}

static void pooling_over_its_own_source_reads_first(void **state) {
  (void)state;
  pdrt_vector *text = new_text();
  pdrt_vector *tail;
  assert_ok(pdrt_vector_slice_rows(text, 2, 5, &tail));
  assert_ok(pdrt_vector_pool(keep(tail), text, 1, PDRT_POOL_SUM, NULL));
  assert_holds(tail, float, 4, -6, 4, 0, 0, 0, 9, -18, 8, 7);
}

static void bad_pooling_leaves_the_target_alone(void **state) {
  (void)state;
  pdrt_vector *text = new_text();
  pdrt_vector *target = vector_of(PDRT_F32, pdrt_shape_2d(3, 2), words);
  assert_fails(pdrt_vector_pool(target, text, 1, PDRT_POOL_SUM, NULL), PDRT_SHAPE_MISMATCH,
               "[5,2]");
  assert_fails(pdrt_vector_pool(target, text, 2, PDRT_POOL_SUM, NULL), PDRT_OUT_OF_RANGE,
               "level 2");
  assert_fails(pdrt_vector_pool(target, text, 0, (pdrt_pooling)3, NULL), PDRT_INVALID_ARGUMENT,
               "3 is not a pooling");
  assert_fails(pdrt_vector_pool(target, target, 0, PDRT_POOL_SUM, NULL), PDRT_INVALID_ARGUMENT,
               "no LoD");
  assert_bytes(target, words, 3 * sizeof *words);
  target = vector_of(PDRT_F64, pdrt_shape_2d(3, 2), NULL);
  assert_fails(pdrt_vector_pool(target, text, 0, PDRT_POOL_SUM, NULL), PDRT_TYPE_MISMATCH, "f32");
}

static void rows_know_their_sequence_and_position(void **state) {
  (void)state;
  const pdrt_lod *lod = pdrt_vector_lod(new_text());
  pdrt_vector *ids = vector_of(PDRT_I64, pdrt_shape_1d(7), NULL);
  assert_ok(pdrt_lod_positions(lod, 1, ids, side_stream));
  assert_holds(ids, int64_t, 0, 1, 0, 0, 1, 2, 0);
  assert_ok(pdrt_lod_positions(lod, 0, ids, NULL));
  assert_holds(ids, int64_t, 0, 1, 2, 0, 1, 2, 3);
  assert_ok(pdrt_lod_sequence_ids(lod, 1, ids, NULL));
  assert_holds(ids, int64_t, 0, 0, 1, 3, 3, 3, 4);

  assert_fails(pdrt_lod_positions(lod, 1, vector_of(PDRT_I64, pdrt_shape_1d(6), NULL), NULL),
               PDRT_SHAPE_MISMATCH, "7 rows, but the target is [6]");
  assert_fails(pdrt_lod_positions(lod, 1, vector_of(PDRT_I32, pdrt_shape_1d(7), NULL), NULL),
               PDRT_TYPE_MISMATCH, "i32");
}

static void unpadding_undoes_padding(void **state) {
  (void)state;
  const pdrt_lod *lod = pdrt_vector_lod(new_text());
  size_t length;
  assert_ok(pdrt_lod_longest(lod, 0, &length));
  assert_int_equal(length, 4);
  pdrt_vector *rows = vector_of(PDRT_F32, pdrt_shape_1d(8), (float[]){1, 2, 3, 4, 5, 6, 7, -1});
  pdrt_vector *ids = vector_of(PDRT_I64, pdrt_shape_2d(3, length), NULL);
  pdrt_vector *padded = vector_of(PDRT_F32, pdrt_shape_2d(3, length), NULL);
  assert_ok(pdrt_lod_pad_ids(lod, 0, 7, ids, side_stream));
  assert_ok(pdrt_vector_gather(padded, rows, ids, NULL));
  assert_holds(padded, float, 1, 2, 3, -1, -1, -1, -1, -1, 4, 5, 6, 7);

  assert_ok(pdrt_vector_resize(padded, pdrt_shape_1d(3 * length)));
  assert_ok(pdrt_vector_resize(ids, pdrt_shape_1d(7)));
  pdrt_vector *unpadded = vector_of(PDRT_F32, pdrt_shape_1d(7), NULL);
  assert_ok(pdrt_lod_unpad_ids(lod, 0, length, ids, NULL));
  assert_ok(pdrt_vector_gather(unpadded, padded, ids, NULL));
  assert_holds(unpadded, float, 1, 2, 3, 4, 5, 6, 7);

  assert_fails(pdrt_lod_unpad_ids(lod, 0, 3, ids, NULL), PDRT_OUT_OF_RANGE, "4 rows does not fit");
  assert_fails(pdrt_lod_unpad_ids(lod, 0, SIZE_MAX / 2, ids, NULL), PDRT_OUT_OF_RANGE, "too many");
  assert_fails(pdrt_lod_pad_ids(lod, 0, 7, ids, NULL), PDRT_SHAPE_MISMATCH, "[3,length], not [7]");
  assert_ok(pdrt_vector_resize(ids, pdrt_shape_2d(3, 3)));
  assert_fails(pdrt_lod_pad_ids(lod, 0, 7, ids, NULL), PDRT_OUT_OF_RANGE, "the length 3");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      value_test(malformed_levels_are_refused_with_the_place),
      value_test(a_lod_must_end_at_the_rows),
      value_test(a_lod_stays_only_while_the_rows_do),
      value_test(a_slice_shares_the_storage_and_rebases_the_offsets),
      value_test(pooling_gives_zero_for_an_empty_sequence),
      value_test(pooling_defines_the_results_of_other_types),
      value_test(long_sequences_are_summed_in_double),
      value_test(pooling_over_its_own_source_reads_first),
      value_test(bad_pooling_leaves_the_target_alone),
      value_test(rows_know_their_sequence_and_position),
      value_test(unpadding_undoes_padding),
  };
  return run_value_tests(tests, COUNT_OF(tests));
}
