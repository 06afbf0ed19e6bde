/* Results that could depend on the instruction set, the threads or the host's state. */
#include <fenv.h>
#include <locale.h>
#include <math.h>
#include <pdrt/float_mode.h>
#include <stdio.h>

#include "support/comma_locale.h"
#include "support/scratch.h"
#include "vector/harness.h"

/* Odd, and enough for several threads. */
static size_t long_size(void) {
  return harness_is_slow() ? 4201 : 150001;
}

static void check_shifted_views(void) {
  size_t size = long_size();
  number *expected = new_numbers(size);
  pdrt_vector *x = new_vector(PDRT_I32, pdrt_shape_1d(size), NULL);
  assert_ok(pdrt_vector_sequence(x, NULL));
  pdrt_layout backward = {pdrt_shape_1d(size), {-1}, size - 1};
  assert_ok(pdrt_evaluate("y = x", BINDINGS(pdrt_bind("y", x), {"x", x, &backward}), NULL));
  assert_ok(pdrt_evaluate("tail = head + 1",
                          BINDINGS(pdrt_bind("tail", slice_of(x, 1, size - 1)),
                                   pdrt_bind("head", slice_of(x, 0, size - 1))),
                          NULL));
  for (size_t i = 0; i < size; i++) {
    expected[i] = pdrt_integer((int64_t)(i ? size - i + 1 : size - 1));
  }
  check_holds(x, expected, "x = x[::-1]; x[1:] = x[:-1] + 1");
}

static void overlapping_views_are_read_first(void **state) {
  (void)state;
  for_each_processor(check_shifted_views);
}

static void check_divisions(void) {
  for (pdrt_type type = PDRT_I32; type <= (harness_is_slow() ? PDRT_I32 : PDRT_I64); type++) {
    double lowest = type == PDRT_I32 ? -0x1p31 : -0x1p63;
    pdrt_binding pair[] = {pdrt_bind("a", vector_of(type, 7, -7, 7, -7, 7, 0, lowest, lowest)),
                           pdrt_bind("b", vector_of(type, 2, 2, -2, -2, 0, 0, -1, 0))};
    assert_holds(evaluated("a // b", pair, 2), 3, -4, -4, 3, 0, 0, lowest, 0);
    assert_holds(evaluated("a % b", pair, 2), 1, 1, -1, -1, 0, 0, 0, 0);
    pair[1] = pdrt_bind_scalar("b", pdrt_integer(-1));
    assert_holds(evaluated("a // b + a % 0", pair, 2), -7, 7, -7, 7, -7, 0, lowest, lowest);
  }
  pdrt_binding weak[] = {pdrt_bind_scalar("a", pdrt_integer(INT64_MIN))};
  assert_holds(evaluated("a // -1 + a % -1 + a // 0 + 5 % 0", weak, 1), -0x1p63);
}

static void integer_division_is_defined_everywhere(void **state) {
  (void)state;
  for_each_processor(check_divisions);
}

static void check_extremes_at(pdrt_vector *x, size_t position) {
  number where = pdrt_integer((int64_t)position);
  assert_ok(pdrt_vector_fill(x, pdrt_real(-0.0), NULL));
  assert_ok(pdrt_vector_set(x, position, pdrt_real(0)));
  check_number(reduced(x, PDRT_MAX), pdrt_real(0), "max of zeros");
  check_number(reduced(x, PDRT_ARGMAX), where, "argmax of zeros");
  check_number(reduced(x, PDRT_MIN), pdrt_real(-0.0), "min of zeros");

  assert_ok(pdrt_vector_set(x, position, pdrt_real(NAN)));
  check_number(reduced(x, PDRT_MIN), pdrt_real(NAN), "min");
  check_number(reduced(x, PDRT_MAX), pdrt_real(NAN), "max");
  assert_ok(pdrt_vector_set(x, pdrt_vector_size(x) - 1, pdrt_real(-NAN)));
  check_number(reduced(x, PDRT_ARGMAX), where, "argmax");
}

static void check_extremes(void) {
  const size_t sizes[] = {long_size(), 131};
  for (pdrt_type type = PDRT_F32; type <= (harness_is_slow() ? PDRT_F32 : PDRT_BF16); type++) {
    for (size_t i = type != PDRT_F32; i < COUNT_OF(sizes); i++) {
      pdrt_vector *x = new_vector(type, pdrt_shape_1d(sizes[i]), NULL);
      const size_t positions[] = {0, sizes[i] / 2, sizes[i] - 2, sizes[i] - 1};
      for (size_t j = 0; j < COUNT_OF(positions); j++) check_extremes_at(x, positions[j]);
    }
  }
}

static void nan_and_zero_signs_decide_extremes_from_any_position(void **state) {
  (void)state;
  for_each_processor(check_extremes);
}

/* Peaks at `first` and after it, in a vector, a matrix, a computed value and the output itself. */
static void check_first_peak(pdrt_type type, size_t size, size_t first) {
  pdrt_vector *x = new_vector(type, pdrt_shape_1d(size), NULL);
  assert_ok(pdrt_vector_zero(x, NULL));
  assert_ok(pdrt_vector_set(x, first, pdrt_boolean(true)));
  assert_ok(pdrt_vector_set(x, (first + size) / 2, pdrt_boolean(true)));
  pdrt_binding whole = pdrt_bind("x", x),
               pairs = pdrt_bind("x", reshaped(x, pdrt_shape_2d(size / 2, 2)));
  check_number(reduced(x, PDRT_ARGMAX), pdrt_integer((int64_t)first), "argmax");
  assert_holds(evaluated("argmax(x)", &pairs, 1), (double)first);
  assert_holds(evaluated("argmin(1 - x)", &whole, 1), (double)first);
  if (type == PDRT_I64) {
    assert_ok(pdrt_evaluate("x = argmax(x)", &whole, 1, NULL));
    check_number(reduced(x, PDRT_MIN), pdrt_integer((int64_t)first), "argmax in place");
  }
  end_case();
}

static void the_first_peak_wins_in_any_chunk(void **state) {
  (void)state;
  const size_t size = 9 * 4096 + 10, firsts[] = {size - 12, size - 1, 0, 4095, 4096};
  const pdrt_type types[] = {PDRT_I64, PDRT_F32, PDRT_F16, PDRT_U8, PDRT_BOOL};
  for (size_t i = 0; i < (harness_is_slow() ? 1 : COUNT_OF(types) * COUNT_OF(firsts)); i++) {
    check_first_peak(types[i / COUNT_OF(firsts)], size, firsts[i % COUNT_OF(firsts)]);
  }
}

static void narrow_integers_compare_with_a_scalar_of_any_size(void **state) {
  (void)state;
  const int64_t scalars[] = {INT64_MIN, -1, 0, 255, 256, 257, INT32_MAX, (INT64_C(1) << 32) + 1};
  pdrt_vector *vectors[] = {vector_of(PDRT_U8, 0, 1, 255), vector_of(PDRT_BOOL, 0, 1, 1),
                            vector_of(PDRT_I32, INT32_MIN, 1, INT32_MAX)};
  for (size_t i = 0; i < COUNT_OF(vectors) * COUNT_OF(scalars); i++) {
    pdrt_vector *x = vectors[i / COUNT_OF(scalars)];
    int64_t s = scalars[i % COUNT_OF(scalars)];
    number *expected = numbers_in(x);
    for (size_t j = 0; j < 3; j++) {
      int64_t value = expected[j].integer;
      expected[j] =
          pdrt_integer((value == s) + 2 * (value != s) + 4 * (value < s) + 8 * (s <= value));
    }
    pdrt_binding bindings[] = {pdrt_bind("x", x), pdrt_bind_scalar("s", pdrt_integer(s))};
    check_holds(evaluated("(x == s) + 2 * (x != s) + 4 * (x < s) + 8 * (s <= x)", bindings, 2),
                expected, "comparisons");
  }
}

static void check_sum_tree(void) {
  const size_t sizes[][2] = {{3, 4116}, {4116, 3},  {33, 32},
                             {32, 33},  {19, 8200}, {33 * 4096 + 5, 2}};
  uint64_t seed = 1;
  for (size_t i = 0; i < (harness_is_slow() ? 2 : COUNT_OF(sizes)); i++) {
    size_t rows = sizes[i][0];
    size_t columns = sizes[i][1];
    number *values = sample_numbers(PDRT_F64, rows * columns, false, &seed);
    pdrt_binding x = pdrt_bind("x", new_vector(PDRT_F64, pdrt_shape_2d(rows, columns), values));
    number *sums = new_numbers(rows + columns);
    check_number(reduced(x.vector, PDRT_SUM), number_sum(PDRT_F64, values, rows * columns, 1),
                 "sum");
    for (size_t j = 0; j < rows; j++) {
      sums[j] = number_sum(PDRT_F64, values + j * columns, columns, 1);
    }
    check_holds(evaluated("row_sum(x)", &x, 1), sums, "row_sum");
    for (size_t j = 0; j < columns; j++) sums[j] = number_sum(PDRT_F64, values + j, rows, columns);
    check_holds(evaluated("col_sum(x)", &x, 1), sums, "col_sum");
  }
}

static void rows_columns_and_wholes_sum_along_one_tree(void **state) {
  (void)state;
  for_each_processor(check_sum_tree);
}

/* Added from first to last these give 0, and in lanes 1. */
static void check_short_chunk(void) {
  static const double tail[] = {0x1p53, 1, -0x1p53};
  for (size_t zeros = 0; zeros <= 4096; zeros += 4096) {
    size_t count = zeros + COUNT_OF(tail);
    double sum = zeros ? 1 : 0;
    number *values = new_numbers(count);
    for (size_t i = 0; i < count; i++) values[i] = pdrt_real(i < zeros ? 0 : tail[i - zeros]);
    pdrt_vector *x = new_vector(PDRT_F64, pdrt_shape_1d(count), values);
    pdrt_layout rows = {pdrt_shape_2d(2, count), {0, 1}};
    pdrt_layout columns = {pdrt_shape_2d(count, 2), {1, 0}};
    check_number(reduced(x, PDRT_SUM), pdrt_real(sum), "sum");
    assert_holds(evaluated("row_sum(x)", BINDINGS({"x", x, &rows})), sum, sum);
    assert_holds(evaluated("col_sum(x)", BINDINGS({"x", x, &columns})), sum, sum);
  }
}

static void short_last_chunk_still_sums_in_lanes(void **state) {
  (void)state;
  for_each_processor(check_short_chunk);
}

static void check_narrowing(void) {
  /* Rounding to f32 first would make ties of the first two. */
  pdrt_binding x = pdrt_bind("x", vector_of(PDRT_F64, 1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-8 + 0x1p-40,
                                            1 + 0x1p-11, 0x1.8p-24, 65520, -1e30, NAN));
  assert_holds(evaluated("f16(x)", &x, 1), 1 + 0x1p-10, 1 + 0x1p-8, 1, 0x1p-23, INFINITY, -INFINITY,
               NAN);
  if (harness_is_slow()) return;
  assert_holds(evaluated("bf16(x)", &x, 1), 1, 1 + 0x1p-7, 1, 0x1.8p-24, 65536, -1e30, NAN);
  x.vector = vector_of(PDRT_F32, -1.9, 255.9, 256, 0x1p31, -1e30, INFINITY, NAN);
  assert_holds(evaluated("u8(x)", &x, 1), 0, 255, 255, 255, 0, 255, 0);
  assert_holds(evaluated("i32(x)", &x, 1), -1, 255, 256, INT32_MAX, INT32_MIN, INT32_MAX, 0);
  x.vector = vector_of(PDRT_F32, 0.5, 1.5, 2.5, -0.5, -3.5);
  assert_holds(evaluated("round(x)", &x, 1), 0, 2, 2, -0.0, -4);
}

static void narrowing_rounds_once_and_saturates(void **state) {
  (void)state;
  for_each_processor(check_narrowing);
}

static void check_contraction(void) {
  pdrt_binding x = pdrt_bind("x", vector_of(PDRT_F32, 1 + 0x1p-12));
  assert_holds(evaluated("x * x - 1", &x, 1), 0x1p-11);
  assert_holds(evaluated("fma(x, x, -1)", &x, 1), 0x1p-11 + 0x1p-24);
}

static void only_fma_is_fused(void **state) {
  (void)state;
  for_each_processor(check_contraction);
}

/* Rounds upward and, where the processor can, flushes subnormals to zero. */
static void enter_odd_float_mode(void) {
  fesetround(FE_UPWARD);
  pdrt_float_mode mode = pdrt_float_mode_get();
#if defined(__x86_64__)
  mode.sse |= 0x8040;
#elif defined(__aarch64__)
  mode.control |= 1U << 24;
#endif
  pdrt_float_mode_set(mode);
}

static void check_in_odd_host(void) {
  size_t size = long_size();
  pdrt_vector *y = new_vector(PDRT_F32, pdrt_shape_1d(size), NULL);
  pdrt_vector *z = vector_of(PDRT_F64, 0, 0);
  pdrt_vector *powers = vector_of(PDRT_F32, 1, 1, 2);
  pdrt_histogram *histogram = case_memory(sizeof *histogram);
  pdrt_binding bindings[] = {pdrt_bind("y", y), pdrt_bind("z", z),
                             pdrt_bind_scalar("s", pdrt_real(1e-310))};
  char text[3][64];
  number element;

  enter_odd_float_mode();
  pdrt_status statuses[7];
  size_t count = 0;
  statuses[count++] = pdrt_vector_fill(y, pdrt_real(0x1p-140), NULL);
  statuses[count++] =
      pdrt_evaluate("y = y * 0.5; z = where(col() == 0, 0.3, s / 3)", bindings, 3, NULL);
  statuses[count++] = pdrt_vector_get(y, size - 1, &element);
  statuses[count++] = pdrt_vector_format(y, 0, 1, text[0], sizeof text[0], NULL);
  statuses[count++] = pdrt_vector_format(z, 0, 1, text[1], sizeof text[1], NULL);
  statuses[count++] = pdrt_vector_histogram(powers, NULL, histogram);
  statuses[count++] = pdrt_histogram_format(histogram, text[2], sizeof text[2], NULL);
  bool has_kept_mode =
      fegetround() == FE_UPWARD && !pdrt_float_mode_is_default(pdrt_float_mode_get());
  pdrt_float_mode_set(pdrt_float_mode_default());

  for (size_t i = 0; i < COUNT_OF(statuses); i++) assert_ok(statuses[i]);
  assert_true(has_kept_mode);
  check_number(element, pdrt_real(0x1p-141), "get");
  check_number(reduced(y, PDRT_SUM), pdrt_real(0x1p-141 * (double)size), "sum");
  assert_holds(z, 0.3, 1e-310 / 3);
  assert_string_equal(text[0], "[3.59e-43, ...]");
  assert_string_equal(text[1], "[0.3, ...]");
  assert_true(histogram->mean_exponent == 1.0 / 3);
  assert_string_equal(text[2], "zeros: 0\n2^0: 66.6667%\n2^1: 33.3333%\nmean exponent: 0.333333\n");
}

static void hosts_locale_and_float_mode_change_nothing(void **state) {
  assert_int_equal(scratch_setup(state), 0);
  test_use_comma_locale();
  for_each_processor(check_in_odd_host);
  char text[8];
  snprintf(text, sizeof text, "%.1f", 0.5);
  setlocale(LC_ALL, "C");
  assert_int_equal(scratch_teardown(state), 0);
  assert_string_equal(text, "0,5");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      harness_test(overlapping_views_are_read_first),
      harness_test(integer_division_is_defined_everywhere),
      harness_test(nan_and_zero_signs_decide_extremes_from_any_position),
      harness_test(the_first_peak_wins_in_any_chunk),
      harness_test(narrow_integers_compare_with_a_scalar_of_any_size),
      harness_test(rows_columns_and_wholes_sum_along_one_tree),
      harness_test(short_last_chunk_still_sums_in_lanes),
      harness_test(narrowing_rounds_once_and_saturates),
      harness_test(only_fma_is_fused),
      harness_test(hosts_locale_and_float_mode_change_nothing),
  };
  return harness_run(tests);
}
