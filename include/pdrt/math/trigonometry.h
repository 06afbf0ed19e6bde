/* Part of lanes.h, for f32: sin, cos, tan and atan2. */
#define LANE_HALF_PI_HIGH 1.5707964f
#define LANE_HALF_PI_LOW (-4.371139e-08f)

/* quadrant * pi/2 + rest, modulo 2 pi, with |rest| under 0.8. */
typedef struct LANE_FLOAT(angle) {
  lane_word quadrant;
  LANE_FLOAT(pair) rest;
} LANE_FLOAT(angle);

/* Subtracts a multiple of pi/2, which is held in three floats. For x from 0 to 2^16. */
PDRT_MATH_FUNCTION LANE_FLOAT(angle) LANE_FLOAT(reduce_moderate)(lane_float x) {
  const float rounder = 12582912.0f; /* 1.5 * 2^23 */
  lane_float rounded = lane_fma(x, 0.63661975f, rounder);
  lane_float k = rounded - rounder;
  LANE_FLOAT(pair) middle = LANE_FLOAT(exact_product)(k, lane_all(-LANE_HALF_PI_LOW));
  LANE_FLOAT(pair) rest = LANE_FLOAT(exact_sum)(lane_fma(k, -LANE_HALF_PI_HIGH, x), middle.high);
  LANE_FLOAT(angle) angle;
  angle.quadrant = lane_bits(rounded);
  angle.rest = LANE_FLOAT(exact_sum)(rest.high, rest.low + lane_fma(k, 1.7151245e-15f, middle.low));
  return angle;
}

/* The 32 bits of 2/pi that start `index` words and `shift` bits after its bit worth 2^31. */
PDRT_MATH_FUNCTION lane_word LANE_FLOAT(bits_of_two_over_pi)(lane_int index, lane_word shift) {
  const uint32_t words[] = {0,           0xa2f9836eu, 0x4e441529u, 0xfc2757d1u,
                            0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu};
  lane_word first = lane_all_word(0);
  lane_word second = first;
  PDRT_MATH_UNROLL
  for (int i = 0; i < 7; i++) {
    lane_mask here = lane_equal_int(index, i);
    first = lane_select_word(here, words[i], first);
    second = lane_select_word(here, words[i + 1], second);
  }
  return first << shift | (second >> 1) >> (31 - shift);
}

/* Payne and Hanek's reduction, for finite x from 2^16. The significand of x is multiplied by just
 * those 96 bits of 2/pi that decide the quadrant and the first 64 bits of the fraction. */
PDRT_MATH_FUNCTION LANE_FLOAT(angle) LANE_FLOAT(reduce_huge)(lane_float x) {
  lane_word significand = (lane_bits(x) & 0x007fffffu) | 0x00800000u;
  lane_word start = (lane_bits(x) >> 23) - 120;
  lane_int index = (lane_int)(start >> 5);
  lane_word first = LANE_FLOAT(bits_of_two_over_pi)(index, start & 31);
  lane_word second = LANE_FLOAT(bits_of_two_over_pi)(index + 1, start & 31);
  lane_word third = LANE_FLOAT(bits_of_two_over_pi)(index + 2, start & 31);

  /* The product in pieces: 2 bits of quadrant and 30 of fraction, then 32 and 32 more. */
  lane_word low = significand * third;
  lane_word carried = (lane_word)LANE_INT(multiply_high)((lane_int)significand, (lane_int)third);
  lane_word middle = significand * second + carried;
  lane_mask carry = lane_less_int((lane_int)(middle ^ LANE_SIGN), (lane_int)(carried ^ LANE_SIGN));
  carried = (lane_word)LANE_INT(multiply_high)((lane_int)significand, (lane_int)second);
  lane_word high = significand * first + carried + lane_select_word(carry, 1, 0);

  /* The signed fraction, as three floats of 24 bits each that are worth 2^-24, 2^-48 and 2^-72. */
  lane_float top = lane_from_int((lane_int)(high << 2) >> 8) * 5.9604645e-08f;
  lane_float next = lane_from_int((lane_int)((high & 63) << 18 | middle >> 14)) * 3.5527137e-15f;
  lane_float last = lane_from_int((lane_int)((middle & 0x3fff) << 10 | low >> 22)) * 2.1175824e-22f;
  LANE_FLOAT(pair) fraction = LANE_FLOAT(exact_sum)(top, next);
  LANE_FLOAT(pair) rest = LANE_FLOAT(exact_product)(fraction.high, lane_all(LANE_HALF_PI_HIGH));
  rest.low = lane_fma(fraction.high, LANE_HALF_PI_LOW, rest.low);
  rest.low = lane_fma(fraction.low + last, LANE_HALF_PI_HIGH, rest.low);

  LANE_FLOAT(angle) angle;
  angle.quadrant = (high + 0x20000000u) >> 30;
  angle.rest = LANE_FLOAT(exact_sum)(rest.high, rest.low);
  return angle;
}

/* Reduces |x|. The rest is NaN where x is not finite. */
PDRT_MATH_FUNCTION LANE_FLOAT(angle) LANE_FLOAT(reduce)(lane_float x) {
  x = lane_abs(x);
  LANE_FLOAT(angle) angle = LANE_FLOAT(reduce_moderate)(x);
  lane_mask huge = lane_less(65536.0f, x);
  if (lane_any(huge)) {
    LANE_FLOAT(angle) other = LANE_FLOAT(reduce_huge)(x);
    huge = huge & lane_less(x, lane_infinity);
    angle.quadrant = lane_select_word(huge, other.quadrant, angle.quadrant);
    angle.rest.high = lane_select(huge, other.rest.high, angle.rest.high);
    angle.rest.low = lane_select(huge, other.rest.low, angle.rest.low);
  }
  return angle;
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(sin_of_angle)(LANE_FLOAT(angle) angle) {
  const float sin_terms[] = {-0.16666654f, 0.008332095f, -0.0001950554f};
  const float cos_terms[] = {0.041666646f, -0.0013887291f, 2.4428646e-05f};
  lane_float r = angle.rest.high;
  lane_float low = angle.rest.low;
  lane_float square = r * r;
  lane_float sine = r + lane_fma(square * r, lane_polynomial(square, sin_terms), low);
  lane_float series = lane_fma(square, lane_polynomial(square, cos_terms), -0.5f);
  lane_float cosine = 1.0f + lane_fma(square, series, -(r * low));
  lane_mask even = lane_equal_int((lane_int)(angle.quadrant & 1), 0);
  return LANE_FLOAT(flip_sign)(lane_select(even, sine, cosine), angle.quadrant << 30);
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(sin)(lane_float x) {
  return LANE_FLOAT(flip_sign)(LANE_FLOAT(sin_of_angle)(LANE_FLOAT(reduce)(x)), lane_bits(x));
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(cos)(lane_float x) {
  LANE_FLOAT(angle) angle = LANE_FLOAT(reduce)(x);
  angle.quadrant = angle.quadrant + 1;
  return LANE_FLOAT(sin_of_angle)(angle);
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(tan)(lane_float x) {
  const float terms[] = {0.33333355f,  0.13332468f,    0.05408268f,  0.021161972f,
                         0.011153055f, -0.0003185465f, 0.0045800116f};
  LANE_FLOAT(angle) angle = LANE_FLOAT(reduce)(x);
  lane_float r = angle.rest.high;
  lane_float square = r * r;
  lane_float low = lane_fma(angle.rest.low, square, angle.rest.low);
  lane_float tail = lane_fma(square * r, lane_polynomial(square, terms), low);
  LANE_FLOAT(pair) tangent = LANE_FLOAT(exact_sum)(r, tail);

  /* An odd quadrant takes -1 / tangent, with one Newton step to bring in the low part. */
  lane_float inverse = -1.0f / tangent.high;
  lane_float error = lane_fma(inverse, tangent.low, lane_fma(inverse, tangent.high, 1.0f));
  lane_mask even = lane_equal_int((lane_int)(angle.quadrant & 1), 0);
  lane_float result = lane_select(even, tangent.high, lane_fma(inverse, error, inverse));
  return LANE_FLOAT(flip_sign)(result, lane_bits(x));
}

/* atan(small / large), for 0 <= small <= large. It takes 0 / 0 as 0, and two infinities as 1. */
PDRT_MATH_FUNCTION LANE_FLOAT(pair) LANE_FLOAT(atan_of_ratio)(lane_float small, lane_float large) {
  const float terms[] = {-0.333333f,   0.19998533f,   -0.14264075f, 0.10951324f,   -0.084009536f,
                         0.057915185f, -0.031135881f, 0.010892212f, -0.0017886419f};
  lane_mask infinite = lane_equal(large, lane_infinity);
  small = lane_select(infinite, lane_select(lane_equal(small, large), 1.0f, 0.0f), small);
  large = lane_select(infinite | lane_equal(large, 0.0f), 1.0f, large);
  /* Tiny arguments are scaled by 2^64, so that the remainder of the division is exact. */
  lane_float scale = lane_select(lane_less(large, 1e-15f), 1.8446744e+19f, 1.0f);
  small = small * scale;
  large = large * scale;

  lane_float ratio = small / large;
  lane_float square = ratio * ratio;
  lane_float low = lane_fma(-ratio, large, small) / lane_fma(large, square, large);
  LANE_FLOAT(pair) angle;
  angle.high = ratio;
  angle.low = lane_fma(square * ratio, lane_polynomial(square, terms), low);
  return angle;
}

/* 0, 1 or 2 right angles, plus or minus an angle of the first octant. */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(atan2)(lane_float y, lane_float x) {
  lane_float rise = lane_abs(y);
  lane_float run = lane_abs(x);
  lane_mask steep = lane_less(run, rise);
  lane_mask left = lane_less_int((lane_int)lane_bits(x), 0);
  LANE_FLOAT(pair)
  angle = LANE_FLOAT(atan_of_ratio)(lane_select(steep, run, rise), lane_select(steep, rise, run));
  lane_float right_angles = lane_select(steep, 1.0f, lane_select(left, 2.0f, 0.0f));
  lane_float direction = lane_select(steep ^ left, -1.0f, 1.0f);
  LANE_FLOAT(pair)
  sum = LANE_FLOAT(exact_sum)(right_angles * LANE_HALF_PI_HIGH, direction * angle.high);
  lane_float low =
      lane_fma(direction, angle.low, lane_fma(right_angles, LANE_HALF_PI_LOW, sum.low));
  lane_mask unordered = lane_not_equal(x, x) | lane_not_equal(y, y);
  return lane_select(unordered, lane_nan, lane_copy_sign(sum.high + low, y));
}
