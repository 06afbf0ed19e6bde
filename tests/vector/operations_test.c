#include <math.h>

#include "vector/harness.h"

static void check_fills(pdrt_type type, size_t size, uint64_t *seed) {
  pdrt_vector *vector = new_vector(type, pdrt_shape_1d(size), NULL);
  number *expected = new_numbers(size);
  number value = number_sample(pdrt_type_is_float(type) ? PDRT_F64 : type, true, seed);
  for (size_t i = 0; i < size; i++) expected[i] = number_cast(value, type);
  assert_ok(pdrt_vector_fill(vector, value, NULL));
  check_holds(vector, expected, "fill");

  for (size_t i = 0; i < size; i++) expected[i] = number_cast(pdrt_integer(0), type);
  assert_ok(pdrt_vector_zero(vector, NULL));
  check_holds(vector, expected, "zero");
  if (type == PDRT_BOOL) return;

  for (size_t i = 0; i < size; i++) expected[i] = number_cast(pdrt_integer((int64_t)i), type);
  assert_ok(pdrt_vector_sequence(vector, NULL));
  check_holds(vector, expected, "sequence");
}

static void fill_zero_and_sequence_write_every_element(void **state) {
  (void)state;
  for_each_type_and_size(check_fills);
}

static void values_that_the_type_cannot_hold_are_refused(void **state) {
  (void)state;
  pdrt_vector *bytes = vector_of(PDRT_U8, 1, 2);
  pdrt_vector *flags = vector_of(PDRT_BOOL, 0, 1);
  assert_fails(pdrt_vector_fill(bytes, pdrt_integer(256), NULL), PDRT_OUT_OF_RANGE, "256");
  assert_fails(pdrt_vector_set(bytes, 0, pdrt_integer(-1)), PDRT_OUT_OF_RANGE, "-1");
  assert_fails(pdrt_vector_fill(bytes, pdrt_real(1), NULL), PDRT_TYPE_MISMATCH,
               "float vector, not u8");
  assert_fails(pdrt_vector_fill(bytes, (pdrt_scalar){PDRT_F32}, NULL), PDRT_TYPE_MISMATCH,
               "pdrt_real");
  assert_fails(pdrt_vector_fill(flags, pdrt_integer(2), NULL), PDRT_OUT_OF_RANGE, "2 does not fit");
  assert_fails(pdrt_vector_sequence(flags, NULL), PDRT_TYPE_MISMATCH, "bool");
  assert_fails(pdrt_vector_equal(flags, slice_of(bytes, 0, 1), pdrt_integer(1), NULL),
               PDRT_SHAPE_MISMATCH, "[2], but the source [1]");
  assert_holds(bytes, 1, 2);
  assert_holds(flags, 0, 1);
}

static void check_equal(pdrt_type type, size_t size, uint64_t *seed) {
  number *values = sample_numbers(type, size, true, seed);
  number wanted = size ? values[size / 2] : number_sample(type, false, seed);
  pdrt_type target_type = (pdrt_type)test_random_below(seed, PDRT_TYPE_COUNT);
  number *expected = new_numbers(size);
  for (size_t i = 0; i < size; i++) {
    expected[i] =
        number_cast(pdrt_integer(number_value(values[i]) == number_value(wanted)), target_type);
  }
  pdrt_shape shape = pdrt_shape_1d(size);
  pdrt_vector *target = new_vector(target_type, shape, NULL);
  assert_ok(pdrt_vector_equal(target, new_vector(type, shape, values), wanted, NULL));
  check_holds(target, expected, "equal");
}

static void equal_marks_matches_in_any_type(void **state) {
  (void)state;
  for_each_type_and_size(check_equal);
}

static void equal_tells_large_integers_apart(void **state) {
  (void)state;
  pdrt_vector *source = vector_of(PDRT_I32, 16777216, 16777217, 1);
  pdrt_vector *target = vector_of(PDRT_F32, 9, 9, 9);
  assert_ok(pdrt_vector_equal(target, source, pdrt_real(16777217), NULL));
  assert_holds(target, 0, 1, 0);
  assert_ok(pdrt_vector_equal(target, source, pdrt_integer((INT64_C(1) << 32) + 1), NULL));
  assert_holds(target, 0, 0, 0);
}

static number *magnitudes(const number *values, size_t size) {
  number *result = new_numbers(size);
  for (size_t i = 0; i < size; i++) {
    number x = values[i];
    uint64_t bits = (uint64_t)x.integer;
    result[i] = x.type == PDRT_F64 ? pdrt_real(fabs(x.real))
                                   : pdrt_integer((int64_t)(x.integer < 0 ? -bits : bits));
  }
  return result;
}

static void check_reductions_of(pdrt_type type, size_t size, const number *values) {
  const number *absolute = magnitudes(values, size);
  pdrt_vector *x =
      new_vector(type, size % 7 ? pdrt_shape_1d(size) : pdrt_shape_2d(7, size / 7), values);
  check_number(reduced(x, PDRT_SUM), number_sum(type, values, size, 1), "sum");
  check_number(reduced(x, PDRT_ABS_SUM), number_sum(type, absolute, size, 1), "absolute sum");
  if (!size) return;
  size_t least = number_find_extreme(values, size, 1, false);
  size_t greatest = number_find_extreme(values, size, 1, true);
  check_number(reduced(x, PDRT_MAX), values[greatest], "max");
  check_number(reduced(x, PDRT_ARGMAX), pdrt_integer((int64_t)greatest), "argmax");
  if (harness_is_slow()) return;
  check_number(reduced(x, PDRT_MIN), values[least], "min");
  check_number(reduced(x, PDRT_ARGMIN), pdrt_integer((int64_t)least), "argmin");
  check_number(reduced(x, PDRT_ABS_MAX), absolute[number_find_extreme(absolute, size, 1, true)],
               "absolute max");
}

static void check_reductions(pdrt_type type, size_t size, uint64_t *seed) {
  check_reductions_of(type, size, sample_numbers(type, size, false, seed));
  check_reductions_of(type, size, sample_numbers(type, size, true, seed));
}

static void reductions_match_scalar_loops(void **state) {
  (void)state;
  for_each_type_and_size(check_reductions);
}

static void only_sums_take_an_empty_vector(void **state) {
  (void)state;
  pdrt_vector *empty = new_vector(PDRT_F32, pdrt_shape_2d(3, 0), NULL);
  number result = pdrt_integer(5);
  for (pdrt_reduction reduction = PDRT_MIN; reduction <= PDRT_ARGMAX; reduction++) {
    assert_fails(pdrt_vector_reduce(empty, reduction, NULL, &result), PDRT_SHAPE_MISMATCH, "empty");
  }
  assert_fails(pdrt_vector_reduce(empty, PDRT_ARGMAX + 1, NULL, &result), PDRT_INVALID_ARGUMENT,
               "not a reduction");
  assert_int_equal(result.integer, 5);
}

static void any_nonzero_byte_is_true(void **state) {
  (void)state;
  pdrt_vector *flags = vector_of(PDRT_BOOL, 0, 0, 0, 0);
  assert_ok(pdrt_vector_write(flags, (uint8_t[]){2, 0, 255, 128}, 4));
  number value;
  assert_ok(pdrt_vector_get(flags, 0, &value));
  assert_int_equal(value.integer, 1);
  assert_int_equal(reduced(flags, PDRT_SUM).integer, 3);
  assert_holds(evaluated("~x", BINDINGS(pdrt_bind("x", flags))), 0, 1, 0, 0);
}

static void count_by_hand(pdrt_type type, long double x, pdrt_histogram *counts) {
  int lowest = type == PDRT_F16 ? -14 : type == PDRT_F64 ? -1022 : -126;
  if (x == 0 || !isfinite(x)) {
    ++*(x == 0 ? &counts->zeros : isnan(x) ? &counts->nans : &counts->infinities);
  } else if (ilogbl(x) < lowest) {
    counts->subnormals++;
  } else {
    (x < 0 ? counts->negative : counts->positive)[ilogbl(x) - PDRT_HISTOGRAM_LOWEST_EXPONENT]++;
    counts->normals++;
    counts->mean_exponent += ilogbl(x);
  }
}

static void check_histogram(pdrt_type type, size_t size, uint64_t *seed) {
  number *values = sample_numbers(type, size, true, seed);
  pdrt_histogram *expected = case_memory(sizeof *expected);
  pdrt_histogram *actual = memset(case_memory(sizeof *actual), 1, sizeof *actual);
  for (size_t i = 0; i < size; i++) count_by_hand(type, number_value(values[i]), expected);
  if (expected->normals) expected->mean_exponent /= (double)expected->normals;
  assert_ok(pdrt_vector_histogram(new_vector(type, pdrt_shape_1d(size), values), NULL, actual));
  assert_memory_equal(actual, expected, sizeof *actual);
}

static void histogram_counts_each_power_of_two(void **state) {
  (void)state;
  for_each_type_and_size(check_histogram);
}

static void assert_histogram_text(pdrt_vector *vector, const char *expected) {
  pdrt_histogram *histogram = case_memory(sizeof *histogram);
  char text[256];
  size_t length;
  assert_ok(pdrt_vector_histogram(vector, NULL, histogram));
  assert_ok(pdrt_histogram_format(histogram, text, sizeof text, &length));
  assert_string_equal(text, expected);
  assert_int_equal(length, strlen(expected));
}

static void histogram_text_gives_shares_by_sign(void **state) {
  (void)state;
  assert_histogram_text(vector_of(PDRT_F32, 0, 1, 1.5, -4),
                        "zeros: 1\n-2^2: 33.3333%\n2^0: 66.6667%\nmean exponent: 0.666667\n");
  assert_histogram_text(vector_of(PDRT_F32, 1e-40, -INFINITY, NAN, NAN),
                        "zeros: 0\nsubnormals: 1\ninfinities: 1\nNaNs: 2\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      harness_test(fill_zero_and_sequence_write_every_element),
      harness_test(values_that_the_type_cannot_hold_are_refused),
      harness_test(equal_marks_matches_in_any_type),
      harness_test(equal_tells_large_integers_apart),
      harness_test(reductions_match_scalar_loops),
      harness_test(only_sums_take_an_empty_vector),
      harness_test(any_nonzero_byte_is_true),
      harness_test(histogram_counts_each_power_of_two),
      harness_test(histogram_text_gives_shares_by_sign),
  };
  return harness_run(tests);
}
