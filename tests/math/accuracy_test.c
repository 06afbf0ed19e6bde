/* The functions that are allowed an error, against MPFR. */
#include <mpfr.h>

#include "math/samples.h"
#include "simd/math_f64.h"

enum { PRECISION = 100, SAMPLES = 8000 };

static mpfr_t exact, first, second;

static int mpfr_sigmoid(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_neg(result, x, rounding);
  mpfr_exp(result, result, rounding);
  mpfr_add_ui(result, result, 1, rounding);
  return mpfr_ui_div(result, 1, result, rounding);
}

/* The distance from `exact`, which it uses up. A zero, infinity or NaN has to match. */
static double error_in_ulp(double result, int digits) {
  int single = digits == FLT_MANT_DIG;
  double nearest = single ? mpfr_get_flt(exact, MPFR_RNDN) : mpfr_get_d(exact, MPFR_RNDN);
  if (same_float(result, nearest)) return 0;
  if (!mpfr_regular_p(exact) || !isfinite(result) || !signbit(result) != !signbit(nearest)) {
    return INFINITY;
  }
  long lowest = single ? FLT_MIN_EXP : DBL_MIN_EXP;
  long exponent = mpfr_get_exp(exact) > lowest ? mpfr_get_exp(exact) : lowest;
  mpfr_sub_d(exact, exact, result, MPFR_RNDN);
  mpfr_mul_2si(exact, exact, digits - exponent, MPFR_RNDN);
  return fabs(mpfr_get_d(exact, MPFR_RNDN));
}

static void assert_within(double limit, int digits, double result, const char *name) {
  double error = error_in_ulp(result, digits);
  if (error <= limit) return;
  fail_test("%s(%a, %a) gave %a, which is %g ulp off", name, mpfr_get_d(first, MPFR_RNDN),
            mpfr_get_d(second, MPFR_RNDN), result, error);
}

static const struct {
  const char *name;
  float (*f32)(float);
  simd_f64 (*f64)(simd_f64);
  int (*reference)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
} unary[] = {
#define ROW(name) {#name, pdrt_math_##name##_f32, simd_##name##_f64, mpfr_##name},
    UNARY_FUNCTIONS(ROW)};

static void unary_functions_are_within_2_ulp_in_f32_and_4_in_f64(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (size_t f = 0; f < COUNT_OF(unary); f++) {
    for (size_t i = 0; i < SAMPLES; i++) {
      float x = sample_f32(i, &seed);
      mpfr_set_d(first, x, MPFR_RNDN);
      unary[f].reference(exact, first, MPFR_RNDN);
      assert_within(2, FLT_MANT_DIG, unary[f].f32(x), unary[f].name);

      double wide = sample_f64(i, &seed);
      mpfr_set_d(first, wide, MPFR_RNDN);
      unary[f].reference(exact, first, MPFR_RNDN);
      assert_within(4, DBL_MANT_DIG, unary[f].f64(simd_spread_f64(wide))[0], unary[f].name);
    }
  }
}

static void f64_logarithms_of_exact_powers_are_whole(void **state) {
  (void)state;
  for (int k = -1074; k <= 1023; k++) {
    assert_true(simd_log2_f64(simd_spread_f64(ldexp(1, k)))[0] == k);
  }
  double power = 1;
  for (int k = 0; k <= 22; k++) {
    assert_true(simd_log10_f64(simd_spread_f64(power))[0] == k);
    power *= 10;
  }
}

static void check_binary(double a, double b) {
  mpfr_set_d(first, (float)a, MPFR_RNDN);
  mpfr_set_d(second, (float)b, MPFR_RNDN);
  mpfr_atan2(exact, first, second, MPFR_RNDN);
  assert_within(2, FLT_MANT_DIG, pdrt_math_atan2_f32((float)a, (float)b), "atan2");
  mpfr_pow(exact, first, second, MPFR_RNDN);
  assert_within(4, FLT_MANT_DIG, pdrt_math_pow_f32((float)a, (float)b), "pow");

  mpfr_set_d(first, a, MPFR_RNDN);
  mpfr_set_d(second, b, MPFR_RNDN);
  mpfr_atan2(exact, first, second, MPFR_RNDN);
  assert_within(4, DBL_MANT_DIG, simd_atan2_f64(simd_spread_f64(a), simd_spread_f64(b))[0],
                "atan2");
  mpfr_pow(exact, first, second, MPFR_RNDN);
  assert_within(4, DBL_MANT_DIG, simd_pow_f64(simd_spread_f64(a), simd_spread_f64(b))[0], "pow");
}

static void atan2_and_pow_are_within_their_bounds(void **state) {
  (void)state;
  uint64_t seed = 2;
  for (size_t i = 0; i < 2 * SAMPLES; i++) {
    double a = sample_f64(first_index(i), &seed);
    check_binary(a, sample_f64(second_index(i), &seed));
    /* A whole exponent that puts the power anywhere in the range of f32. */
    check_binary(a, rint(((double)test_random_below(&seed, 280) - 150) / log2(fabs(a))));
  }
}

static void pow_is_exact_for_small_whole_numbers(void **state) {
  (void)state;
  for (int base = -20; base <= 20; base++) {
    int power = 1;
    for (int exponent = 0; exponent <= 5; exponent++, power *= base) {
      assert_true(pdrt_math_pow_f32((float)base, (float)exponent) == (float)power);
    }
  }
}

/* Sets `exact` to the z with erf(z / sqrt 2) = (rank + 1/2) / 2^bits, by Newton's method. */
static void find_quantile(uint64_t rank, int bits, double guess) {
  mpfr_set_d(exact, guess * M_SQRT1_2, MPFR_RNDN);
  mpfr_set_ui(first, 2 * rank + 1, MPFR_RNDN);
  mpfr_div_2si(first, first, bits + 1, MPFR_RNDN);
  mpfr_ui_sub(first, 1, first, MPFR_RNDN);
  for (int step = 0; step < 2; step++) {
    double root = mpfr_get_d(exact, MPFR_RNDN);
    mpfr_erfc(second, exact, MPFR_RNDN);
    mpfr_sub(second, second, first, MPFR_RNDN);
    mpfr_div_d(second, second, M_2_SQRTPI * exp(-root * root), MPFR_RNDN);
    mpfr_add(exact, exact, second, MPFR_RNDN);
  }
  mpfr_sqrt_ui(second, 2, MPFR_RNDN);
  mpfr_mul(exact, exact, second, MPFR_RNDN);
}

static void normal_is_the_symmetric_quantile_within_8_ulp(void **state) {
  (void)state;
  uint64_t seed = 3;
  for (size_t i = 0; i < SAMPLES / 2; i++) {
    /* Short negative numbers become the farthest tail. */
    int64_t wide = sample_i64(i, &seed) & INT64_MAX;
    double z = pdrt_math_normal_i64(wide);
    find_quantile((uint64_t)wide, 63, z);
    assert_within(8, DBL_MANT_DIG, z, "normal");
    assert_true(z > 0 && z < 9.16 && pdrt_math_normal_i64(wide | INT64_MIN) == -z);

    int32_t rank = sample_i32(i, &seed) & INT32_MAX;
    z = pdrt_math_normal_i32(rank);
    find_quantile((uint64_t)rank, 31, z);
    assert_within(8, FLT_MANT_DIG, z, "normal");
    assert_true(z > 0 && z < 6.34 && pdrt_math_normal_i32(rank | INT32_MIN) == -z);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(unary_functions_are_within_2_ulp_in_f32_and_4_in_f64),
      cmocka_unit_test(f64_logarithms_of_exact_powers_are_whole),
      cmocka_unit_test(atan2_and_pow_are_within_their_bounds),
      cmocka_unit_test(pow_is_exact_for_small_whole_numbers),
      cmocka_unit_test(normal_is_the_symmetric_quantile_within_8_ulp),
  };
  mpfr_inits2(PRECISION, exact, first, second, (mpfr_ptr)NULL);
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  mpfr_clears(exact, first, second, (mpfr_ptr)NULL);
  mpfr_free_cache();
  return failures;
}
