/* Part of lanes.h, for f64: the nearest f16 or bf16. The result stays a double, and its conversion
 * to f32 rounds no further. */

/* x in a format that has `digits` significant bits, these smallest normal and largest finite
 * numbers, and subnormals. */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(nearest_in_format)(lane_float x, int digits,
                                                            double smallest, double largest) {
  lane_float magnitude = lane_abs(x);
  lane_float clamped = lane_greater(smallest, lane_lesser(largest, magnitude));
  lane_word exponent = lane_bits(clamped) & lane_bits(lane_infinity);
  /* A power of two whose last place is that of the narrow format at this magnitude. */
  lane_float rounder = lane_from_bits(exponent + ((uint64_t)(53 - digits) << 52));
  lane_float nearest = (magnitude + rounder) - rounder;
  return lane_copy_sign(lane_select(lane_less(largest, nearest), lane_infinity, nearest), x);
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(nearest_f16)(lane_float x) {
  return LANE_FLOAT(nearest_in_format)(x, 11, 6.103515625e-05, 65504.0);
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(nearest_bf16)(lane_float x) {
  return LANE_FLOAT(nearest_in_format)(x, 8, 1.1754943508222875e-38, 3.3895313892515355e+38);
}

/* A double that any narrower format rounds as it would round x. Where x is too long to be exact,
 * its last 11 bits are folded into the one above them. */
PDRT_MATH_FUNCTION lane_float LANE_INT(sticky_f64)(lane_int x) {
  const int64_t exact = (int64_t)1 << 53;
  lane_int folded = (x | ((x & 0x7ff) + 0x7ff)) & ~(int64_t)0x7ff;
  lane_mask too_long = lane_less_int(exact, x) | lane_less_int(x, -exact);
  return lane_from_int(lane_select_int(too_long, folded, x));
}
