/* Part of lanes.h, for both widths: signs, polynomials, minimum and maximum, floored division and
 * integer powers. */

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(abs)(lane_float x) {
  return lane_from_bits(lane_bits(x) & ~LANE_SIGN);
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(copy_sign)(lane_float magnitude, lane_float sign) {
  return lane_from_bits((lane_bits(magnitude) & ~LANE_SIGN) | (lane_bits(sign) & LANE_SIGN));
}

/* x, negated where the top bit of `sign` is set. */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(flip_sign)(lane_float x, lane_word sign) {
  return lane_from_bits(lane_bits(x) ^ (sign & LANE_SIGN));
}

/* terms[0] + terms[1] x + ..., by Horner's rule. tests/math/fit_polynomials.py derives every list
 * of terms. */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(polynomial)(lane_float x, const lane_element *terms,
                                                     int count) {
  lane_float sum = lane_all(terms[count - 1]);
  PDRT_MATH_UNROLL
  for (int power = count - 2; power >= 0; power--) sum = lane_fma(sum, x, terms[power]);
  return sum;
}

/* The two orders differ only for a NaN or for zeros, and there the union of the bits is NaN or
 * -0. */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(minimum)(lane_float a, lane_float b) {
  return lane_from_bits(lane_bits(lane_lesser(a, b)) | lane_bits(lane_lesser(b, a)));
}

/* Likewise, but negative only if both orders are. */
PDRT_MATH_FUNCTION lane_float LANE_FLOAT(maximum)(lane_float a, lane_float b) {
  lane_word one = lane_bits(lane_greater(a, b));
  lane_word other = lane_bits(lane_greater(b, a));
  return lane_from_bits((one | other) ^ ((one ^ other) & LANE_SIGN));
}

PDRT_MATH_FUNCTION lane_int LANE_INT(minimum)(lane_int a, lane_int b) {
  return lane_select_int(lane_less_int(a, b), a, b);
}

PDRT_MATH_FUNCTION lane_int LANE_INT(maximum)(lane_int a, lane_int b) {
  return lane_select_int(lane_less_int(b, a), a, b);
}

/* Where the remainder of a truncating division by b has to change sides. */
PDRT_MATH_FUNCTION lane_mask LANE_FLOAT(opposes)(lane_float remainder, lane_float b) {
  return lane_not_equal(remainder, 0.0f) & (lane_less(b, 0.0f) ^ lane_less(remainder, 0.0f));
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(modulo)(lane_float a, lane_float b) {
  lane_float remainder = LANE_FLOAT(fmod)(a, b);
  remainder = lane_select(LANE_FLOAT(opposes)(remainder, b), remainder + b, remainder);
  return lane_copy_sign(remainder, b);
}

PDRT_MATH_FUNCTION lane_float LANE_FLOAT(floor_divide)(lane_float a, lane_float b) {
  lane_float remainder = LANE_FLOAT(fmod)(a, b);
  lane_float quotient = (a - remainder) / b;
  quotient = lane_select(LANE_FLOAT(opposes)(remainder, b), quotient - 1.0f, quotient);
  /* The quotient is a whole number but for rounding. */
  lane_float whole = lane_floor(quotient);
  whole = lane_select(lane_less(0.5f, quotient - whole), whole + 1.0f, whole);
  whole = LANE_FLOAT(flip_sign)(lane_abs(whole), lane_bits(a) ^ lane_bits(b));
  return lane_select(lane_equal(b, 0.0f), a / b, whole);
}

PDRT_MATH_FUNCTION lane_int LANE_INT(floor_divide)(lane_int a, lane_int b) {
  /* Dividing by 0 or -1 may trap, and multiplying by them gives the result that is wanted. */
  lane_mask special = lane_equal_int(b, 0) | lane_equal_int(b, -1);
  lane_int divisor = lane_select_int(special, 1, b);
  lane_int quotient = LANE_INT(quotient)(a, divisor);
  lane_mask rounded_up = lane_not_equal_int(quotient * divisor, a) & lane_less_int(a ^ b, 0);
  quotient = quotient - lane_select_int(rounded_up, 1, 0);
  return lane_select_int(special, (lane_int)(-(lane_word)a) & b, quotient);
}

PDRT_MATH_FUNCTION lane_int LANE_INT(modulo)(lane_int a, lane_int b) {
  lane_word multiple = (lane_word)LANE_INT(floor_divide)(a, b) * (lane_word)b;
  return lane_select_int(lane_equal_int(b, 0), 0, (lane_int)((lane_word)a - multiple));
}

PDRT_MATH_FUNCTION lane_int LANE_INT(integer_pow)(lane_int a, lane_int b) {
  lane_mask negative = lane_less_int(b, 0);
  lane_mask vanishes = negative & lane_not_equal_int(a, 1) & lane_not_equal_int(a, -1);
  lane_int exponent = lane_select_int(negative, b & 1, b);
  lane_word square = (lane_word)a;
  lane_word power = lane_select_word(vanishes, 0, 1);
  while (lane_any(lane_not_equal_int(exponent, 0))) {
    power = lane_select_word(lane_equal_int(exponent & 1, 0), power, power * square);
    square = square * square;
    exponent = exponent >> 1;
  }
  return (lane_int)power;
}

#if LANE_BITS == 64
PDRT_MATH_FUNCTION lane_int LANE_INT(multiply_high)(lane_int a, lane_int b) {
  lane_word x = (lane_word)a;
  lane_word y = (lane_word)b;
  lane_word low = PDRT_LANES(multiply_halves)(x, y);
  lane_word middle = PDRT_LANES(multiply_halves)(x >> 32, y) + (low >> 32);
  lane_word other_middle = PDRT_LANES(multiply_halves)(x, y >> 32) + (middle & 0xffffffffu);
  lane_word high = PDRT_LANES(multiply_halves)(x >> 32, y >> 32);
  return (lane_int)(high + (middle >> 32) + (other_middle >> 32));
}
#endif
