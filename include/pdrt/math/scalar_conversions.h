/* Part of kernel_math.h: conversions that change the width of a value, or that SIMD instruction
 * sets have their own way to do. */
#ifndef PDRT_MATH_SCALAR_CONVERSIONS_H
#define PDRT_MATH_SCALAR_CONVERSIONS_H

PDRT_MATH_FUNCTION int32_t pdrt_math_i32_from_f64(double x) {
  if (x >= 2147483647.0) return 0x7fffffff;
  if (x > -2147483648.0) return (int32_t)x;
  return x < 0 ? -0x7fffffff - 1 : 0;
}

PDRT_MATH_FUNCTION int64_t pdrt_math_i64_from_f64(double x) {
  const int64_t largest = (int64_t)(~(uint64_t)0 >> 1);
  if (x >= 9223372036854775808.0) return largest;
  if (x > -9223372036854775808.0) return (int64_t)x;
  return x < 0 ? -largest - 1 : 0;
}

PDRT_MATH_FUNCTION int32_t pdrt_math_i32_from_f32(float x) {
  return pdrt_math_i32_from_f64(x);
}

PDRT_MATH_FUNCTION int64_t pdrt_math_i64_from_f32(float x) {
  return pdrt_math_i64_from_f64(x);
}

PDRT_MATH_FUNCTION float pdrt_math_f32_from_bf16(uint16_t bits) {
  return pdrt_math_f32_from_bits((uint32_t)bits << 16);
}

PDRT_MATH_FUNCTION uint16_t pdrt_math_bf16_from_f32(float x) {
  return (uint16_t)(pdrt_math_bits_f32(pdrt_math_round_bf16_f32(x)) >> 16);
}

PDRT_MATH_FUNCTION float pdrt_math_f32_from_f16(uint16_t bits) {
  uint32_t magnitude = bits & 0x7fffu;
  uint32_t wide = (magnitude << 13) + ((127u - 15u) << 23);
  if (magnitude >= 0x7c00u) wide |= 0x7f800000u;
  if (magnitude < 0x0400u) wide = pdrt_math_bits_f32((float)magnitude * 5.9604645e-08f);
  return pdrt_math_f32_from_bits(wide | (uint32_t)(bits & 0x8000u) << 16);
}

PDRT_MATH_FUNCTION uint16_t pdrt_math_f16_from_f32(float x) {
  uint32_t magnitude = pdrt_math_bits_f32(x) & 0x7fffffffu;
  uint32_t narrow;
  if (magnitude > 0x7f800000u) {
    narrow = 0x7e00u | (magnitude >> 13 & 0x3ffu);
  } else if (magnitude >= 0x47800000u) {
    narrow = 0x7c00u;
  } else if (magnitude < 0x38800000u) {
    /* The last place of 1/2 is that of a subnormal f16. */
    narrow = pdrt_math_bits_f32(pdrt_math_f32_from_bits(magnitude) + 0.5f) - 0x3f000000u;
  } else {
    narrow = (magnitude - ((127u - 15u) << 23) + 0xfffu + (magnitude >> 13 & 1)) >> 13;
  }
  return (uint16_t)(narrow | (pdrt_math_bits_f32(x) >> 16 & 0x8000u));
}

PDRT_MATH_FUNCTION float pdrt_math_round_f16_f32(float x) {
  return pdrt_math_f32_from_f16(pdrt_math_f16_from_f32(x));
}

PDRT_MATH_FUNCTION float pdrt_math_round_f16_f64(double x) {
  return (float)pdrt_math_nearest_f16_f64(x);
}

PDRT_MATH_FUNCTION float pdrt_math_round_bf16_f64(double x) {
  return (float)pdrt_math_nearest_bf16_f64(x);
}

/* An integer that f32 would round is far past the largest f16. */
PDRT_MATH_FUNCTION float pdrt_math_round_f16_i32(int32_t x) {
  return pdrt_math_round_f16_f32((float)x);
}

PDRT_MATH_FUNCTION float pdrt_math_round_f16_i64(int64_t x) {
  return pdrt_math_round_f16_f32((float)x);
}

PDRT_MATH_FUNCTION float pdrt_math_round_bf16_i32(int32_t x) {
  return pdrt_math_round_bf16_f64((double)x);
}

PDRT_MATH_FUNCTION float pdrt_math_round_bf16_i64(int64_t x) {
  return pdrt_math_round_bf16_f64(pdrt_math_sticky_f64_i64(x));
}

#endif
