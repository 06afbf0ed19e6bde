/* Part of lanes.h: the inverse of the normal distribution in f64, by the method of normal_f32.h. */

/* x is positive, normal and finite. With x = 2^k (1 + f) and s = f / (2 + f), the natural logarithm
 * of 1 + f is 2 atanh s. */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(log2_of_normal)(lane_float x) {
  const double terms[] = {0.666666666666667,  0.3999999999989819,  0.28571428626570206,
                          0.2222221103781659, 0.18182896183483085, 0.15331487235865734,
                          0.14619343453512615};
  const uint64_t root_half = (uint64_t)0x3fe6a09e << 32;
  const uint64_t one = (uint64_t)1023 << 52;
  lane_word biased = (lane_bits(x) + (one - root_half)) >> 52;
  /* 2^52 with the biased exponent in its low bits, less 2^52 and the bias. */
  lane_float k = lane_from_bits(biased | (uint64_t)1075 << 52) - 4503599627371519.0;
  lane_float f = lane_from_bits(lane_bits(x) + one - (biased << 52)) - 1.0;
  lane_float s = f / (f + 2.0);
  lane_float square = s * s;
  lane_float logarithm = lane_fma(square * s, lane_polynomial(square, terms), s + s);
  return lane_fma(logarithm, 1.4426950408889634, k);
}

PDRT_MATH_FUNCTION lane_float LANE_INT(normal)(lane_int bits) {
  const double centre_terms[] = {
      2.3366377366998123,      0.23548599431364725,    -0.004090817189624769,
      -0.0003509030025949597,  6.109145769944305e-05,  -3.130418554930929e-06,
      -2.168840950026832e-07,  4.618594254341453e-08,  -2.17422776972921e-09,
      -2.1802686019764e-10,    3.818426512797628e-11,  -1.3357476576175926e-12,
      -2.2920845415474707e-13, 3.179402661197299e-14,  -6.489066477225174e-16,
      -2.3531666915222904e-16, 2.6495564038597388e-17, -7.619905018695078e-20,
      -2.542622487642032e-19,  2.073031135653875e-20,  1.1018695465101358e-21,
      -2.2652182213229924e-22, -6.53893434157786e-25,  1.0163587398936378e-24};
  const double tail_terms[] = {
      4.475361754080206,       1.1845369520554958,      0.004466265282020276,
      -0.0024900405178368205,  0.0012909700261983855,   -0.0007220539126869842,
      0.000358323979275216,    -0.00012804286549492798, 1.9827119859064546e-05,
      9.502706105448114e-06,   -8.056304014646721e-06,  2.5547232402677974e-06,
      -5.955003237220775e-08,  -3.1321044312252607e-07, 1.418665527416977e-07,
      -2.1619912929689992e-08, -7.43072898699372e-09,   5.526964125466526e-09,
      -1.5010625055235028e-09, -2.3250106399971702e-11, 1.7951832147448189e-10,
      -4.7803088125572936e-11};
  const double far_terms[] = {
      7.446844959023542,      1.189296733488052,       -0.0003322947302550436,
      -9.6147321209437e-05,   3.0541675181899876e-05,  -6.406648917241684e-06,
      1.1648116637648903e-06, -1.9652446137251437e-07, 3.17896648516001e-08,
      -5.14805519216847e-09,  9.382461004758137e-10,   -2.375860435675441e-10,
      8.762891485247611e-11,  -3.781096275183053e-11,  1.511983695540814e-11,
      -4.974778021530954e-12, 1.5829761530300431e-12,  -5.531003832743806e-13,
      9.353429298524623e-14,  2.7492345133954352e-14,  -1.0153777278559183e-14};
  const double step = 1.0842021724855044e-19; /* 2^-63 */
  lane_word rank = (lane_word)bits & ~LANE_SIGN;
  lane_float x = lane_fma(lane_from_int((lane_int)rank), step, 0.5 * step);
  lane_float rest = lane_fma(lane_from_int((lane_int)(rank ^ ~LANE_SIGN)), step, 0.5 * step);
  lane_float w = -LANE_FLOAT(log2_of_normal)(lane_fma(rest, x, rest));

  lane_float ratio = lane_polynomial(w - 4.5, centre_terms);
  lane_mask in_tail = lane_less(9.0, w);
  if (lane_any(in_tail)) {
    lane_float root = lane_sqrt(lane_abs(w));
    ratio = lane_select(in_tail, lane_polynomial(root - 4.0, tail_terms), ratio);
    ratio = lane_select(lane_less(25.0, w), lane_polynomial(root - 6.5, far_terms), ratio);
  }
  return LANE_FLOAT(flip_sign)(ratio * x, (lane_word)bits);
}
