/* Part of lanes.h, for f32: logarithms. Each writes its argument as 2^k (1 + f). */

typedef struct LANE_FLOAT(log_parts) {
  lane_float k;
  lane_float f; /* 1 + f is from sqrt(1/2) to sqrt(2) */
} LANE_FLOAT(log_parts);

/* k, in place in the exponent field. */
PDRT_MATH_FUNCTION lane_word LANE_FLOAT(log_exponent)(lane_float x) {
  return (lane_bits(x) - 0x3f3504f3u) & 0xff800000u;
}

/* x is positive, normal and finite. */
PDRT_MATH_FUNCTION LANE_FLOAT(log_parts) LANE_FLOAT(split_normal)(lane_float x) {
  lane_word exponent = LANE_FLOAT(log_exponent)(x);
  LANE_FLOAT(log_parts) parts;
  parts.k = lane_from_int((lane_int)exponent >> 23);
  parts.f = lane_from_bits(lane_bits(x) - exponent) - 1.0f;
  return parts;
}

/* Where x is not positive, normal and finite. The addition moves those that are to the bottom of
 * the signed range. */
PDRT_MATH_FUNCTION lane_mask LANE_FLOAT(is_unusual)(lane_float x) {
  return lane_less_int(-0x01000001, (lane_int)(lane_bits(x) + 0x7f800000u));
}

/* Any x. Where its logarithm is infinite or NaN, k is that and f is finite. */
PDRT_MATH_FUNCTION LANE_FLOAT(log_parts) LANE_FLOAT(split)(lane_float x) {
  if (!lane_any(LANE_FLOAT(is_unusual)(x))) return LANE_FLOAT(split_normal)(x);
  lane_mask subnormal = lane_less(x, 1.1754944e-38f);
  LANE_FLOAT(log_parts) parts = LANE_FLOAT(split_normal)(lane_select(subnormal, x * 8388608.0f, x));
  parts.k = lane_select(subnormal, parts.k - 23.0f, parts.k);
  parts.k = lane_select(lane_less(x, lane_infinity), parts.k, x);
  parts.k = lane_select(lane_equal(x, 0.0f), -lane_infinity, parts.k);
  parts.k = lane_select(lane_less(x, 0.0f), lane_nan, parts.k);
  return parts;
}

/* (log(1 + f) - f) / f^2 */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(log_series)(lane_float f) {
  const float terms[] = {-0.49999988f, 0.33333325f,  -0.25001603f, 0.20002006f, -0.16608663f,
                         0.14180973f,  -0.13245392f, 0.1291075f,   -0.07624004f};
  return lane_polynomial(f, terms);
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(log_of_parts)(LANE_FLOAT(log_parts) parts) {
  lane_float f = parts.f;
  return lane_fma(parts.k, LANE_LN2_HIGH, lane_fma(f * f, LANE_FLOAT(log_series)(f), f));
}

/* log(1 + f) (high + low) */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(scaled_log)(lane_float f, float high, float low) {
  return lane_fma(f, high, f * lane_fma(f * high, LANE_FLOAT(log_series)(f), low));
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(log)(lane_float x) {
  return LANE_FLOAT(log_of_parts)(LANE_FLOAT(split)(x));
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(log2)(lane_float x) {
  LANE_FLOAT(log_parts) parts = LANE_FLOAT(split)(x);
  return parts.k + LANE_FLOAT(scaled_log)(parts.f, LANE_LOG2_E, 1.925963e-08f);
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(log10)(lane_float x) {
  LANE_FLOAT(log_parts) parts = LANE_FLOAT(split)(x);
  lane_float rest = LANE_FLOAT(scaled_log)(parts.f, 0.4342945f, -1.010305e-08f);
  /* Both halves of log10(2) are positive, so that an infinite k gives no NaN. */
  return lane_fma(parts.k, 0.30102998f, lane_fma(parts.k, 1.5481334e-08f, rest));
}

/* k comes from 1 + x. As that sum is rounded, f comes from x itself: x 2^-k + (2^-k - 1). */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(log1p)(lane_float x) {
  lane_float sum = x + 1.0f;
  LANE_FLOAT(log_parts) parts = LANE_FLOAT(split)(sum);
  lane_word exponent = LANE_FLOAT(log_exponent)(sum);
  lane_float four_times_scale = lane_from_bits(0x40800000u - exponent);
  lane_float f = lane_from_bits(lane_bits(x) - exponent) + lane_fma(four_times_scale, 0.25f, -1.0f);
  parts.f = lane_select(LANE_FLOAT(is_unusual)(sum), 0.0f, f);
  return lane_copy_sign(LANE_FLOAT(log_of_parts)(parts), x);
}
