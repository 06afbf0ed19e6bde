/* Part of simd.h, for instruction sets whose mask is a vector with all bits set in a true lane. */
#ifndef PDRT_CPU_SIMD_VECTOR_MASKS_H
#define PDRT_CPU_SIMD_VECTOR_MASKS_H

#include "simd/types.h"

typedef simd_i32 simd_mask32;
typedef simd_i64 simd_mask64;

#define SIMD_COMPARISONS(type, mask)                                           \
  SIMD_DEFINE(mask, less_##type, (simd_##type a, simd_##type b), a < b)        \
  SIMD_DEFINE(mask, less_equal_##type, (simd_##type a, simd_##type b), a <= b) \
  SIMD_DEFINE(mask, equal_##type, (simd_##type a, simd_##type b), a == b)      \
  SIMD_DEFINE(mask, not_equal_##type, (simd_##type a, simd_##type b), a != b)

SIMD_COMPARISONS(f32, simd_mask32)
SIMD_COMPARISONS(f64, simd_mask64)
SIMD_COMPARISONS(i32, simd_mask32)
SIMD_COMPARISONS(i64, simd_mask64)

SIMD_DEFINE(simd_i32, ones_mask32, (simd_mask32 mask), mask & 1)
SIMD_DEFINE(simd_i64, ones_mask64, (simd_mask64 mask), mask & 1)

#endif
