/* The functions that have one right answer, against Random123, MPFR and wider arithmetic. */
#include <Random123/philox.h>
#include <mpfr.h>
#include <pdrt/kernel_math.h>

#include "math/samples.h"

enum { SAMPLES = 50000 };

#define assert_same(a, b) \
  if (!same_float(a, b)) fail_test("%s is %a, not %a", #a, (double)(a), (double)(b))

static void random_words_are_those_of_random123(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (size_t i = 0; i < SAMPLES; i++) {
    uint64_t key = test_random(&seed);
    uint64_t start = (uint64_t)sample_i64(i, &seed);
    uint64_t position = test_random(&seed) >> test_random_below(&seed, 64);
    uint64_t counter = start + position / 4;
    philox4x32_ctr_t counter_words = {{counter, counter >> 32, 0, 0}};
    philox4x32_key_t key_words = {{key, key >> 32}};
    philox4x32_ctr_t words = philox4x32(counter_words, key_words);
    assert_int_equal((uint32_t)pdrt_math_random_i32(key, start, position), words.v[position % 4]);
    assert_int_equal(pdrt_math_random_i64(key, start, position / 2),
                     words.v[position & 2] | (uint64_t)words.v[(position & 2) + 1] << 32);
  }
}

/* The nearest number with `digits` significant bits and exponents up to `highest`. */
static double nearest(long double x, int digits, int highest) {
  if (!isfinite(x) || x == 0) return (double)x;
  int last_place = (ilogbl(x) > 1 - highest ? ilogbl(x) : 1 - highest) - digits + 1;
  long double rounded = ldexpl(rintl(ldexpl(x, -last_place)), last_place);
  return fabsl(rounded) < ldexpl(2, highest) ? (double)rounded : (double)(x * INFINITY);
}

static void check_narrowing(double x) {
  float single = (float)x;
  assert_same(pdrt_math_round_f16_f64(x), nearest(x, 11, 15));
  assert_same(pdrt_math_round_bf16_f64(x), nearest(x, 8, 127));
  assert_same(pdrt_math_round_f16_f32(single), nearest(single, 11, 15));
  assert_same(pdrt_math_f32_from_bf16(pdrt_math_bf16_from_f32(single)), nearest(single, 8, 127));
}

static void check_around_tie(double value, double next) {
  double tie = (value + next) / 2;
  const double cases[] = {value,
                          tie,
                          nextafter(tie, 0),
                          nextafter(tie, 2 * tie),
                          nextafterf((float)tie, 0),
                          nextafterf((float)tie, (float)(2 * tie))};
  for (size_t i = 0; i < COUNT_OF(cases); i++) check_narrowing(cases[i]);
}

static void every_half_widens_exactly_and_its_ties_go_to_even(void **state) {
  (void)state;
  for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
    int exponent = (int)(bits >> 10 & 31);
    uint32_t fraction = bits & 1023;
    double value = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31) value = fraction ? NAN : INFINITY;
    if (bits >> 15) value = -value;
    assert_same(pdrt_math_f32_from_f16(bits), value);
    if (!isnan(value)) assert_int_equal(pdrt_math_f16_from_f32((float)value), bits);
    check_around_tie(value, pdrt_math_f32_from_f16(bits + 1));
    check_around_tie(pdrt_math_f32_from_bf16(bits), pdrt_math_f32_from_bf16(bits + 1));
  }
}

static void narrowing_rounds_once_from_every_type(void **state) {
  (void)state;
  uint64_t seed = 2;
  for (size_t i = 0; i < SAMPLES; i++) {
    check_narrowing(sample_f64(i, &seed));
    int64_t x = sample_i64(i, &seed);
    assert_same(pdrt_math_round_f16_i64(x), nearest(x, 11, 15));
    assert_same(pdrt_math_round_bf16_i64(x), nearest(x, 8, 127));
    assert_same(pdrt_math_round_f16_i32((int32_t)x), nearest((int32_t)x, 11, 15));
    assert_same(pdrt_math_round_bf16_i32((int32_t)x), nearest((int32_t)x, 8, 127));
  }
  assert_true(isnan(pdrt_math_round_bf16_f32(pdrt_math_f32_from_bits(0x7f800001))));
  assert_true(isnan(pdrt_math_round_f16_f32(pdrt_math_f32_from_bits(0x7f800001))));
}

static void casts_saturate_and_extremes_keep_nan_and_signed_zero(void **state) {
  (void)state;
  uint64_t seed = 3;
  MPFR_DECL_INIT(exact, 53);
  for (size_t i = 0; i < SAMPLES; i++) {
    double a = sample_f64(first_index(i), &seed);
    double b = sample_f64(second_index(i), &seed);
    mpfr_set_d(exact, a, MPFR_RNDN);
    int64_t whole = mpfr_get_si(exact, MPFR_RNDZ);
    assert_int_equal(pdrt_math_i64_from_f64(a), whole);
    assert_int_equal(pdrt_math_i32_from_f64(a), (int32_t)fmax(INT32_MIN, fmin(INT32_MAX, whole)));

    int ordered = a < b || (a == b && signbit(a));
    assert_same(pdrt_math_minimum_f64(a, b), isunordered(a, b) ? NAN : ordered ? a : b);
    assert_same(pdrt_math_maximum_f64(a, b), isunordered(a, b) ? NAN : ordered ? b : a);
  }
}

static void float_division_floors_as_in_numpy(void **state) {
  (void)state;
  /* a, b, a // b, a % b */
  static const double cases[][4] = {
      {7, 2, 3, 1},        {-7, 2, -4, 1},          {7, -2, -4, -1},
      {-7, -2, 3, -1},     {6, -3, -2, -0.0},       {-6, 3, -2, 0},
      {-0.0, 5, -0.0, 0},  {-1, -5, 0, -1},         {1, 0, INFINITY, NAN},
      {0, 0, NAN, NAN},    {INFINITY, 2, NAN, NAN}, {-1, INFINITY, -1, INFINITY},
      {1, INFINITY, 0, 1}, {-0x1p-80, 1, -1, 1},    {0x1p100, 3, 0x1p100 / 3, 1}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    const double *row = cases[i];
    assert_same(pdrt_math_floor_divide_f64(row[0], row[1]), row[2]);
    assert_same(pdrt_math_modulo_f64(row[0], row[1]), row[3]);
    assert_same(pdrt_math_floor_divide_f32((float)row[0], (float)row[1]), (float)row[2]);
    assert_same(pdrt_math_modulo_f32((float)row[0], (float)row[1]), (float)row[3]);
  }
  assert_same(pdrt_math_floor_divide_f64(1, 0.1), 9);
}

static __int128 floored(__int128 a, __int128 b) {
  return b == 0 ? 0 : (a - (a % b + b) % b) / b;
}

static void integer_arithmetic_matches_128_bits(void **state) {
  (void)state;
  uint64_t seed = 4;
  for (size_t i = 0; i < SAMPLES; i++) {
    int64_t a = sample_i64(first_index(i), &seed);
    int64_t b = sample_i64(second_index(i), &seed);
    int32_t c = (int32_t)a;
    int32_t d = (int32_t)b;
    assert_int_equal(pdrt_math_floor_divide_i64(a, b), (int64_t)floored(a, b));
    assert_int_equal(pdrt_math_floor_divide_i32(c, d), (int32_t)floored(c, d));
    assert_int_equal(pdrt_math_modulo_i64(a, b), b ? (int64_t)(a - floored(a, b) * b) : 0);
    assert_int_equal(pdrt_math_modulo_i32(c, d), d ? (int32_t)(c - floored(c, d) * d) : 0);
    assert_int_equal(pdrt_math_multiply_high_i64(a, b),
                     (uint64_t)((unsigned __int128)(uint64_t)a * (uint64_t)b >> 64));

    int exponent = (int)(i % 41) - 5;
    uint64_t power = exponent >= 0 || a == 1 || a == -1;
    for (int step = 0; step < abs(exponent); step++) power *= (uint64_t)a;
    assert_int_equal(pdrt_math_integer_pow_i64(a, exponent), power);
    if (a == c) assert_int_equal(pdrt_math_integer_pow_i32(c, exponent), (int32_t)power);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_words_are_those_of_random123),
      cmocka_unit_test(every_half_widens_exactly_and_its_ties_go_to_even),
      cmocka_unit_test(narrowing_rounds_once_from_every_type),
      cmocka_unit_test(casts_saturate_and_extremes_keep_nan_and_signed_zero),
      cmocka_unit_test(float_division_floors_as_in_numpy),
      cmocka_unit_test(integer_arithmetic_matches_128_bits),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
