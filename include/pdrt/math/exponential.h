/* Part of lanes.h, for f32: exp and the functions that are built like it.
 *
 * Each writes its argument as k ln 2 + r, with k whole and r small. Adding LANE_ROUNDER rounds a
 * number to a whole one, and leaves k + 127 in the low bits: the exponent field of 2^k.
 * Clamps have the argument last, so that a NaN passes through. */
#define LANE_ROUNDER 12583039.0f /* 1.5 * 2^23 + 127 */
#define LANE_LOG2_E 1.442695f
#define LANE_LN2_HIGH 0.6931472f
#define LANE_LN2_LOW (-1.9046542e-09f)

/* 2^k from k + LANE_ROUNDER, for k from -126 to 127. */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(power_of_two)(lane_float rounded) {
  return lane_from_bits(lane_bits(rounded) << 23);
}

/* x 2^k from k + LANE_ROUNDER, rounded once, for x from 1/2 to 2 and |k| up to 200. An includer
 * that has an instruction for x 2^k names it PDRT_LANES_SCALE_F32(x, k). */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(scale)(lane_float x, lane_float rounded) {
#ifdef PDRT_LANES_SCALE_F32
  return PDRT_LANES_SCALE_F32(x, rounded - LANE_ROUNDER);
#else
  lane_word both_exponents = lane_bits(rounded) + 127;
  lane_word first = both_exponents >> 1;
  return x * lane_from_bits(first << 23) * lane_from_bits((both_exponents - first) << 23);
#endif
}

/* (e^r - 1 - r) / r^2, for |r| up to ln(2) / 2. */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(exp_series)(lane_float r) {
  const float terms[] = {0.49999997f, 0.16666546f, 0.041667435f, 0.008366259f, 0.0013870646f};
  return lane_polynomial(r, terms);
}

/* e^(r + low) - 1 - r, where low is of the size of a rounding error. */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(exp_tail)(lane_float r, lane_float low) {
  lane_float sum = r + low;
  return lane_fma(sum * sum, LANE_FLOAT(exp_series)(sum), low);
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(exp)(lane_float x) {
  x = lane_greater(-110.0f, lane_lesser(90.0f, x));
  lane_float rounded = lane_fma(x, LANE_LOG2_E, LANE_ROUNDER);
  lane_float k = rounded - LANE_ROUNDER;
  lane_float r = lane_fma(k, -LANE_LN2_LOW, lane_fma(k, -LANE_LN2_HIGH, x));
  lane_float exp_r = lane_fma(lane_fma(LANE_FLOAT(exp_series)(r), r, 1.0f), r, 1.0f);
  return LANE_FLOAT(scale)(exp_r, rounded);
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(expm1)(lane_float x) {
  lane_float clamped = lane_greater(-20.0f, lane_lesser(89.0f, x));
  /* Half of the result is computed, because 2^k itself may overflow. */
  lane_float rounded = lane_fma(clamped, LANE_LOG2_E, LANE_ROUNDER - 1.0f);
  lane_float k = rounded - (LANE_ROUNDER - 1.0f);
  lane_float r = lane_fma(k, -LANE_LN2_HIGH, clamped);
  lane_float tail = LANE_FLOAT(exp_tail)(r, k * -LANE_LN2_LOW);
  lane_float scale = LANE_FLOAT(power_of_two)(rounded);
  lane_float half = lane_fma(scale, tail, lane_fma(scale, r, scale - 0.5f));
  return lane_select(lane_less(lane_abs(x), 1e-8f), x, half + half);
}

/* 1 / (1 + 2^k + 2^k (e^r - 1)), where -x = k ln 2 + r. Both sides of the fraction are scaled by
 * 2^-32, so that the denominator is finite wherever the result is not 0. */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(sigmoid)(lane_float x) {
  const float one = 2.3283064e-10f;
  x = lane_greater(-105.0f, lane_lesser(20.0f, x));
  lane_float rounded = lane_fma(x, -LANE_LOG2_E, LANE_ROUNDER - 32.0f);
  lane_float k = rounded - (LANE_ROUNDER - 32.0f);
  lane_float r = lane_fma(k, -LANE_LN2_LOW, lane_fma(k, -LANE_LN2_HIGH, -x));
  lane_float expm1_r = lane_fma(r * r, LANE_FLOAT(exp_series)(r), r);
  lane_float scale = LANE_FLOAT(power_of_two)(rounded);
  lane_float sum = scale + one;
  lane_float lost = (scale - sum) + one;
  return one / (lane_fma(scale, expm1_r, lost) + sum);
}

/* With |x| = k ln(2) / 2 + r, s = 2^k and t = tanh r, the addition formula gives
 * ((s - 1) + (s + 1) t) / ((s + 1) + (s - 1) t). From k = 2 on, it is more accurate as 1 less a
 * fraction with the same denominator. */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(tanh)(lane_float x) {
  const float terms[] = {-0.33333185f, 0.13320993f, -0.051018596f};
  lane_float magnitude = lane_lesser(9.5f, lane_abs(x));
  /* The offset keeps r mostly positive, so that the numerator loses little to cancellation. */
  lane_float rounded = lane_fma(magnitude - 0.09f, 2.0f * LANE_LOG2_E, LANE_ROUNDER);
  lane_float k = rounded - LANE_ROUNDER;
  lane_float r = lane_fma(k, -0.5f * LANE_LN2_HIGH, magnitude);
  lane_float square = r * r;
  lane_float t = lane_fma(square * r, lane_polynomial(square, terms), r);
  lane_float s = LANE_FLOAT(power_of_two)(rounded);
  lane_float below = s - 1.0f;
  lane_float above = s + 1.0f;
  lane_mask large = lane_less(1.5f, k);
  lane_float numerator = lane_select(large, lane_fma(t, 2.0f, -2.0f), lane_fma(above, t, below));
  lane_float fraction = numerator / lane_fma(below, t, above);
  return lane_copy_sign(lane_select(large, fraction + 1.0f, fraction), x);
}

/* An odd polynomial up to 1, and beyond that 1 - 2^p for a polynomial p. */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(erf)(lane_float x) {
  const float small_terms[] = {0.12837917f,  -0.37612626f,   0.11283579f,  -0.026853347f,
                               0.005187162f, -0.0007997853f, 7.806903e-05f};
  const float large_terms[] = {-2.6684167f,  -3.8072214f,    -1.2164017f,   -0.059698768f,
                               0.013946013f, -0.0023766845f, 0.00019546544f};
  const float exp2_terms[] = {0.693147f, 0.24022247f, 0.055507112f, 0.009671294f, 0.0013269406f};
  lane_float magnitude = lane_lesser(4.0f, lane_abs(x));
  lane_float small = lane_polynomial(magnitude * magnitude, small_terms);
  small = lane_fma(small, magnitude, magnitude);

  lane_float exponent = lane_polynomial(magnitude - 1.0f, large_terms);
  lane_float rounded = exponent + LANE_ROUNDER;
  lane_float r = exponent - (rounded - LANE_ROUNDER);
  lane_float exp2_r = lane_fma(lane_polynomial(r, exp2_terms), r, 1.0f);
  lane_float large = lane_fma(-exp2_r, LANE_FLOAT(power_of_two)(rounded), 1.0f);
  return lane_copy_sign(lane_select(lane_less(magnitude, 1.0f), small, large), x);
}
