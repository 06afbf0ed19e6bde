/* Part of simd.h: the conversions that take more than one primitive. */
#ifndef PDRT_CPU_SIMD_CONVERT_H
#define PDRT_CPU_SIMD_CONVERT_H

#include <stdbool.h>

#include "simd/primitives.h"

SIMD_FUNCTION simd_i32 simd_i32_from_f32(simd_f32 x) {
  simd_mask32 fits = simd_less_f32(simd_abs_f32(x), simd_spread_f32(0x1p31f));
  simd_i32 whole = __builtin_convertvector(simd_select_f32(fits, x, (simd_f32){0}), simd_i32);
  simd_mask32 beyond = simd_less_equal_f32(simd_spread_f32(0x1p31f), simd_abs_f32(x));
  return simd_select_i32(beyond, ((simd_i32)x >> 31) ^ INT32_MAX, whole);
}

/* Adding this to a whole number of magnitude under 2^51 leaves it in the low bits. That is the
 * quick way between f64 and i64 where no instruction converts. */
#define SIMD_SHIFTER 0x1.8p52
#define SIMD_CONVERTS_I64 (SIMD_BYTES == 64)

SIMD_DEFINE(simd_i64, short_i64_from_f64, (simd_f64 x),
            (simd_u64)(x + SIMD_SHIFTER) - (simd_u64)simd_spread_f64(SIMD_SHIFTER))
SIMD_DEFINE(simd_f64, f64_from_short_i64, (simd_i64 x),
            (simd_f64)((simd_u64)x + (simd_u64)simd_spread_f64(SIMD_SHIFTER)) - SIMD_SHIFTER)

/* Whether every lane of both is from -2^48 to under 2^48. */
SIMD_FUNCTION bool simd_are_short(simd_i64 a, simd_i64 b) {
  const uint64_t half = UINT64_C(1) << 48;
  simd_i64 excess = (simd_i64)((((simd_u64)a + half) | ((simd_u64)b + half)) >> 49);
  return !simd_any_mask64(simd_less_i64((simd_i64){0}, excess));
}

SIMD_FUNCTION simd_i64 simd_i64_from_f64(simd_f64 x) {
  if (!SIMD_CONVERTS_I64) {
    simd_mask64 is_short = simd_less_f64(simd_abs_f64(x), simd_spread_f64(0x1p51));
    if (!simd_any_mask64(simd_not_mask64(is_short))) {
      return simd_short_i64_from_f64(simd_trunc_f64(x));
    }
  }
  simd_mask64 fits = simd_less_f64(simd_abs_f64(x), simd_spread_f64(0x1p63));
  simd_i64 whole = __builtin_convertvector(simd_select_f64(fits, x, (simd_f64){0}), simd_i64);
  simd_mask64 beyond = simd_less_equal_f64(simd_spread_f64(0x1p63), simd_abs_f64(x));
  return simd_select_i64(beyond, ((simd_i64)x >> 63) ^ INT64_MAX, whole);
}

SIMD_FUNCTION simd_f64 simd_clamp_to_i32(simd_f64 x) {
  x = simd_select_f64(simd_equal_f64(x, x), x, (simd_f64){0});
  return simd_greater_f64(simd_spread_f64(INT32_MIN),
                          simd_lesser_f64(simd_spread_f64(INT32_MAX), x));
}

SIMD_FUNCTION simd_i32 simd_i32_from_f64(simd_f64 low, simd_f64 high) {
  return simd_truncate_to_i32(simd_clamp_to_i32(low), simd_clamp_to_i32(high));
}

SIMD_FUNCTION simd_i64 simd_i64_from_f32(simd_f32 x, int half) {
  return simd_i64_from_f64(simd_f64_from_f32(x, half));
}

SIMD_FUNCTION simd_f32 simd_f32_from_i64(simd_i64 low, simd_i64 high) {
  if (!SIMD_CONVERTS_I64 && simd_are_short(low, high)) {
    return simd_f32_from_f64(simd_f64_from_short_i64(low), simd_f64_from_short_i64(high));
  }
  return simd_f32_from_f64(simd_sticky_f64_i64(low), simd_sticky_f64_i64(high));
}

SIMD_FUNCTION simd_f32 simd_f32_from_bf16(simd_u16 x) {
  return (simd_f32)(simd_u32_from_u16(x) << 16);
}

SIMD_FUNCTION simd_u16 simd_bf16_from_f32(simd_f32 x) {
  return simd_upper_halves((simd_u32)simd_round_bf16_f32(x));
}

SIMD_FUNCTION simd_f32 simd_round_f16_f32(simd_f32 x) {
  return simd_f32_from_f16(simd_f16_from_f32(x));
}

SIMD_FUNCTION simd_f32 simd_round_f16_f64(simd_f64 low, simd_f64 high) {
  return simd_f32_from_f64(simd_nearest_f16_f64(low), simd_nearest_f16_f64(high));
}

SIMD_FUNCTION simd_f32 simd_round_bf16_f64(simd_f64 low, simd_f64 high) {
  return simd_f32_from_f64(simd_nearest_bf16_f64(low), simd_nearest_bf16_f64(high));
}

SIMD_FUNCTION simd_f32 simd_round_f16_i32(simd_i32 x) {
  return simd_round_f16_f32(simd_f32_from_i32(x));
}

SIMD_FUNCTION simd_f32 simd_round_f16_i64(simd_i64 low, simd_i64 high) {
  return simd_round_f16_f32(simd_f32_from_i64(low, high));
}

SIMD_FUNCTION simd_f32 simd_round_bf16_i32(simd_i32 x) {
  return simd_round_bf16_f64(simd_f64_from_i32(x, 0), simd_f64_from_i32(x, 1));
}

SIMD_FUNCTION simd_f32 simd_round_bf16_i64(simd_i64 low, simd_i64 high) {
  return simd_round_bf16_f64(simd_sticky_f64_i64(low), simd_sticky_f64_i64(high));
}

#endif
