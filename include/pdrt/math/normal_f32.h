/* Part of lanes.h: the inverse of the normal distribution in f32.
 *
 * For x in (0, 1), the magnitude sqrt(2) erfinv(x) is x times a smooth function of
 * w = -log2(1 - x^2), as in Giles's "Approximating the erfinv function". One polynomial in w covers
 * 99.8% of the values, and one in sqrt(w) the rest. */
PDRT_MATH_FUNCTION lane_float LANE_INT(normal)(lane_int bits) {
  const float log2_terms[] = {1.4426998f, -0.72137576f, 0.48046213f, -0.35896394f,
                              0.2972984f, -0.27269405f, 0.1705201f};
  const float centre_terms[] = {2.21792f,       -0.23928294f,    -0.0034697242f,
                                0.00048094743f, 6.81077e-05f,    2.06417e-06f,
                                -4.19434e-07f,  -3.8380062e-08f, 8.860302e-10f};
  const float tail_terms[] = {4.475362f,      1.184533f,      0.0044634105f,
                              -0.0024602832f, 0.0012980087f,  -0.0007840693f,
                              0.00036331563f, -8.029721e-05f, 2.6151235e-06f};
  const float step = 4.656613e-10f; /* 2^-31 */
  lane_int rank = bits & 0x7fffffff;
  lane_float x = lane_fma(lane_from_int(rank), step, 0.5f * step);
  /* 16 (1 - x), taken from the bits because x has lost the last of them. The factor centres t. */
  lane_float rest = lane_fma(lane_from_int(rank ^ 0x7fffffff), 16.0f * step, 8.0f * step);
  LANE_FLOAT(log_parts) parts = LANE_FLOAT(split_normal)(lane_fma(rest, x, rest));
  lane_float t = lane_fma(parts.f, lane_polynomial(parts.f, log2_terms), parts.k); /* 4 - w */

  lane_float ratio = lane_polynomial(t, centre_terms);
  lane_mask in_tail = lane_less(t, -4.0f);
  if (lane_any(in_tail)) {
    lane_float root = lane_sqrt(lane_abs(4.0f - t));
    ratio = lane_select(in_tail, lane_polynomial(root - 4.0f, tail_terms), ratio);
  }
  return LANE_FLOAT(flip_sign)(ratio * x, (lane_word)bits);
}
