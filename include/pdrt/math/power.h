/* Part of lanes.h, for f32: pow, as e^(y log x) with the exponent carried in two floats. */

/* The number high + low. */
typedef struct LANE_FLOAT(pair) {
  lane_float high;
  lane_float low;
} LANE_FLOAT(pair);

/* Exact if a is a multiple of the last place of b, as it is when it is the larger. */
PDRT_MATH_FUNCTION LANE_FLOAT(pair) LANE_FLOAT(exact_sum)(lane_float a, lane_float b) {
  LANE_FLOAT(pair) sum;
  sum.high = a + b;
  sum.low = (a - sum.high) + b;
  return sum;
}

PDRT_MATH_FUNCTION LANE_FLOAT(pair) LANE_FLOAT(exact_product)(lane_float a, lane_float b) {
  LANE_FLOAT(pair) product;
  product.high = a * b;
  product.low = lane_fma(a, b, -product.high);
  return product;
}

/* k ln 2 + 2 s + 2/3 s^3 + ..., where s = f / (2 + f), to about 33 bits. */
PDRT_MATH_FUNCTION LANE_FLOAT(pair) LANE_FLOAT(precise_log)(LANE_FLOAT(log_parts) parts) {
  const float terms[] = {0.40000153f, 0.28547075f, 0.23420255f};
  lane_float f = parts.f;
  lane_float inverse = 1.0f / (f + 2.0f);
  lane_float s = f * inverse;
  lane_float s_low = lane_fma(-s, f, lane_fma(s, -2.0f, f)) * inverse;

  LANE_FLOAT(pair) square = LANE_FLOAT(exact_product)(s, s);
  LANE_FLOAT(pair) cube = LANE_FLOAT(exact_product)(square.high, s);
  LANE_FLOAT(pair) third = LANE_FLOAT(exact_product)(cube.high, lane_all(0.6666667f));
  lane_float series = lane_fma(square.high, lane_polynomial(square.high, terms), -1.9868216e-08f);
  lane_float low = lane_fma(lane_fma(square.low, s, cube.low), 0.6666667f, third.low);
  low = lane_fma(s_low, lane_fma(square.high, 2.0f, 2.0f), low);

  /* This ln 2 has few enough bits for its product with k to be exact. */
  LANE_FLOAT(pair) first = LANE_FLOAT(exact_sum)(parts.k * 0.69314575f, s + s);
  LANE_FLOAT(pair) second = LANE_FLOAT(exact_sum)(first.high, third.high);
  low = lane_fma(parts.k, 1.4286068e-06f, low + (first.low + second.low));
  return LANE_FLOAT(exact_sum)(second.high, lane_fma(cube.high, series, low));
}

/* Right where both k and y are finite. */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(positive_pow)(LANE_FLOAT(log_parts) x, lane_float y) {
  LANE_FLOAT(pair) logarithm = LANE_FLOAT(precise_log)(x);
  LANE_FLOAT(pair) exponent = LANE_FLOAT(exact_product)(logarithm.high, y);
  lane_float high = lane_greater(-110.0f, lane_lesser(90.0f, exponent.high));
  lane_float low = lane_fma(logarithm.low, y, exponent.low);
  low = lane_select(lane_equal(high, exponent.high), low, 0.0f);

  lane_float rounded = lane_fma(high, LANE_LOG2_E, LANE_ROUNDER);
  lane_float k = rounded - LANE_ROUNDER;
  lane_float r = lane_fma(k, -LANE_LN2_HIGH, high);
  lane_float tail = LANE_FLOAT(exp_tail)(r, lane_fma(k, -LANE_LN2_LOW, low));
  return LANE_FLOAT(scale)((r + tail) + 1.0f, rounded);
}

/* Turns the positive_pow of |x| into pow(x, y). */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(pow_special_cases)(lane_float x, lane_float y,
                                                            lane_float power) {
  lane_float magnitude = lane_abs(x);
  lane_mask extreme = lane_equal(x, 0.0f) | lane_equal(magnitude, lane_infinity) |
                      lane_equal(lane_abs(y), lane_infinity);
  lane_mask grows = lane_less(magnitude, 1.0f) ^ lane_less(0.0f, y);
  lane_float limit = lane_select(grows, lane_infinity, 0.0f);
  power = lane_select(extreme, lane_select(lane_equal(magnitude, 1.0f), 1.0f, limit), power);

  lane_float half = y * 0.5f;
  lane_mask odd = lane_equal(lane_abs(half - lane_round(half)), 0.5f);
  power = lane_select(odd, lane_copy_sign(power, x), power);

  lane_mask negative = lane_less(x, 0.0f) & lane_less(-lane_infinity, x);
  lane_mask complex_root = negative & lane_not_equal(lane_round(y), y);
  power = lane_select(complex_root | lane_not_equal(x, x) | lane_not_equal(y, y), lane_nan, power);
  return lane_select(lane_equal(x, 1.0f) | lane_equal(y, 0.0f), 1.0f, power);
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(pow)(lane_float x, lane_float y) {
  lane_float power = LANE_FLOAT(positive_pow)(LANE_FLOAT(split)(lane_abs(x)), y);
  lane_mask y_not_finite = lane_not_equal(y - y, 0.0f);
  if (!lane_any(LANE_FLOAT(is_unusual)(x) | y_not_finite)) return power;
  return LANE_FLOAT(pow_special_cases)(x, y, power);
}
