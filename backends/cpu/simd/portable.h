/* Part of simd.h: the primitives for any processor, mostly as the scalar ones lane by lane. */
#ifndef PDRT_CPU_SIMD_PORTABLE_H
#define PDRT_CPU_SIMD_PORTABLE_H

#include "simd/vector_masks.h"

SIMD_DEFINE(simd_i32, select_i32, (simd_mask32 mask, simd_i32 a, simd_i32 b),
            (mask & a) | (~mask & b))
SIMD_DEFINE(simd_i64, select_i64, (simd_mask64 mask, simd_i64 a, simd_i64 b),
            (mask & a) | (~mask & b))
SIMD_DEFINE(simd_f32, select_f32, (simd_mask32 mask, simd_f32 a, simd_f32 b),
            simd_select_i32(mask, (simd_i32)a, (simd_i32)b))
SIMD_DEFINE(simd_f64, select_f64, (simd_mask64 mask, simd_f64 a, simd_f64 b),
            simd_select_i64(mask, (simd_i64)a, (simd_i64)b))

SIMD_DEFINE(unsigned, bits_mask32, (simd_mask32 mask),
            (mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8))
SIMD_DEFINE(unsigned, bits_mask64, (simd_mask64 mask), (mask[0] & 1) | (mask[1] & 2))

SIMD_DEFINE(simd_f32, lesser_f32, (simd_f32 a, simd_f32 b), simd_select_f32(a < b, a, b))
SIMD_DEFINE(simd_f64, lesser_f64, (simd_f64 a, simd_f64 b), simd_select_f64(a < b, a, b))
SIMD_DEFINE(simd_f32, greater_f32, (simd_f32 a, simd_f32 b), simd_select_f32(a > b, a, b))
SIMD_DEFINE(simd_f64, greater_f64, (simd_f64 a, simd_f64 b), simd_select_f64(a > b, a, b))
SIMD_DEFINE(simd_i32, lesser_i32, (simd_i32 a, simd_i32 b), simd_select_i32(a < b, a, b))
SIMD_DEFINE(simd_i32, greater_i32, (simd_i32 a, simd_i32 b), simd_select_i32(a > b, a, b))
SIMD_DEFINE(simd_bytes, lesser_bytes, (simd_bytes a, simd_bytes b),
            b ^ ((a ^ b) & (simd_bytes)(a < b)))
SIMD_DEFINE(simd_bytes, greater_bytes, (simd_bytes a, simd_bytes b),
            b ^ ((a ^ b) & (simd_bytes)(a > b)))
SIMD_DEFINE(simd_i32, unordered_f32, (simd_f32 a, simd_f32 b),
            simd_not_equal_f32(a, a) | simd_not_equal_f32(b, b))
SIMD_DEFINE(simd_i64, unordered_f64, (simd_f64 a, simd_f64 b),
            simd_not_equal_f64(a, a) | simd_not_equal_f64(b, b))

/* Without an instruction for it, each lane is a call to libm, and inlining those only adds bulk. */
#if defined(__FP_FAST_FMAF) || defined(__ARM_FEATURE_FMA)
#define SIMD_LIBM_FUNCTION SIMD_FUNCTION
#else
#define SIMD_LIBM_FUNCTION SIMD_OUTLINED
#endif

/* Defines simd_<name>, whose lane i is `value`. */
#define SIMD_EACH_LANE(result, name, parameters, value)                           \
  SIMD_LIBM_FUNCTION result simd_##name parameters {                              \
    result lanes = {0};                                                           \
    PDRT_MATH_UNROLL                                                              \
    for (size_t i = 0; i < sizeof lanes / sizeof lanes[0]; i++) lanes[i] = value; \
    return lanes;                                                                 \
  }

#define SIMD_AS_SCALAR(name)                                                       \
  SIMD_EACH_LANE(simd_f32, name##_f32, (simd_f32 x), pdrt_math_##name##_f32(x[i])) \
  SIMD_EACH_LANE(simd_f64, name##_f64, (simd_f64 x), pdrt_math_##name##_f64(x[i]))

SIMD_AS_SCALAR(sqrt)
SIMD_AS_SCALAR(floor)
SIMD_AS_SCALAR(ceil)
SIMD_AS_SCALAR(round)
SIMD_AS_SCALAR(trunc)
SIMD_EACH_LANE(simd_f32, fma_f32, (simd_f32 a, simd_f32 b, simd_f32 c), fmaf(a[i], b[i], c[i]))
SIMD_EACH_LANE(simd_f64, fma_f64, (simd_f64 a, simd_f64 b, simd_f64 c), fma(a[i], b[i], c[i]))
SIMD_EACH_LANE(simd_f32, f32_from_f16, (simd_u16 x), pdrt_math_f32_from_f16(x[i]))
SIMD_EACH_LANE(simd_u16, f16_from_f32, (simd_f32 x), pdrt_math_f16_from_f32(x[i]))

SIMD_DEFINE(simd_u64, multiply_halves, (simd_u64 a, simd_u64 b),
            ((simd_u64){pdrt_math_multiply_halves(a[0], b[0]),
                        pdrt_math_multiply_halves(a[1], b[1])}))

SIMD_DEFINE(simd_f64, f64_from_f32, (simd_f32 x, int half),
            ((simd_f64){x[2 * half], x[2 * half + 1]}))
SIMD_DEFINE(simd_f64, f64_from_i32, (simd_i32 x, int half),
            ((simd_f64){x[2 * half], x[2 * half + 1]}))
SIMD_DEFINE(simd_i64, i64_from_i32, (simd_i32 x, int half),
            ((simd_i64){x[2 * half], x[2 * half + 1]}))
SIMD_DEFINE(simd_f32, f32_from_f64, (simd_f64 low, simd_f64 high),
            ((simd_f32){low[0], low[1], high[0], high[1]}))
SIMD_DEFINE(simd_i32, i32_from_i64, (simd_i64 low, simd_i64 high),
            ((simd_i32){low[0], low[1], high[0], high[1]}))
SIMD_DEFINE(simd_i32, truncate_to_i32, (simd_f64 low, simd_f64 high),
            ((simd_i32){low[0], low[1], high[0], high[1]}))
SIMD_DEFINE(simd_f64, f64_from_i64, (simd_i64 x), __builtin_convertvector(x, simd_f64))

SIMD_DEFINE(simd_mask64, mask64_from_mask32, (simd_mask32 mask, int half),
            simd_i64_from_i32(mask, half))
SIMD_DEFINE(simd_mask32, mask32_from_mask64, (simd_mask64 low, simd_mask64 high),
            simd_i32_from_i64(low, high))

SIMD_DEFINE(simd_u32, u32_from_u16, (simd_u16 x), __builtin_convertvector(x, simd_u32))
SIMD_DEFINE(simd_u16, upper_halves, (simd_u32 x), __builtin_convertvector(x >> 16, simd_u16))
SIMD_DEFINE(simd_i32, i32_from_u8, (simd_u8 x), __builtin_convertvector(x, simd_i32))

SIMD_DEFINE(int32_t, bytes_of_one, (simd_i32 x), __builtin_convertvector(x, simd_u8))
SIMD_DEFINE(simd_bytes, bytes_from_i32, (const simd_i32 *x),
            ((simd_i32){simd_bytes_of_one(x[0]), simd_bytes_of_one(x[1]), simd_bytes_of_one(x[2]),
                        simd_bytes_of_one(x[3])}))

SIMD_DEFINE(simd_u64, even_lanes_of_both, (simd_u64 a, simd_u64 b), ((simd_u64){a[0], b[0]}))
SIMD_DEFINE(simd_u64, odd_lanes_of_both, (simd_u64 a, simd_u64 b), ((simd_u64){a[1], b[1]}))

SIMD_FUNCTION simd_u32 simd_load_bytes(const void *address, size_t count) {
  simd_u32 x = {0};
  memcpy(&x, address, count);
  return x;
}

SIMD_FUNCTION void simd_store_bytes(void *address, simd_u32 x, size_t count) {
  memcpy(address, &x, count);
}

SIMD_FUNCTION void simd_stream(void *address, simd_u32 x) {
  memcpy(address, &x, sizeof x);
}

SIMD_FUNCTION void simd_stream_fence(void) {}

#endif
