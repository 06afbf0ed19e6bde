/* Part of lanes.h, for f32: rounding to bf16, which is the upper half of an f32. */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(round_bf16)(lane_float x) {
  lane_word bits = lane_bits(x);
  lane_word nearest = bits + 0x7fffu + (bits >> 16 & 1);
  lane_word quiet_nan = bits | 0x00400000u;
  return lane_from_bits(lane_select_word(lane_not_equal(x, x), quiet_nan, nearest) & 0xffff0000u);
}
