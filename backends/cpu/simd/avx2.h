/* Part of simd.h: the primitives on AVX2 with FMA and F16C. */
#ifndef PDRT_CPU_SIMD_AVX2_H
#define PDRT_CPU_SIMD_AVX2_H

#include <immintrin.h>

#include "simd/vector_masks.h"

SIMD_DEFINE(simd_f32, select_f32, (simd_mask32 mask, simd_f32 a, simd_f32 b),
            _mm256_blendv_ps(b, a, (__m256)mask))
SIMD_DEFINE(simd_f64, select_f64, (simd_mask64 mask, simd_f64 a, simd_f64 b),
            _mm256_blendv_pd(b, a, (__m256d)mask))
SIMD_DEFINE(simd_i32, select_i32, (simd_mask32 mask, simd_i32 a, simd_i32 b),
            simd_select_f32(mask, (simd_f32)a, (simd_f32)b))
SIMD_DEFINE(simd_i64, select_i64, (simd_mask64 mask, simd_i64 a, simd_i64 b),
            simd_select_f64(mask, (simd_f64)a, (simd_f64)b))

SIMD_DEFINE(unsigned, bits_mask32, (simd_mask32 mask), _mm256_movemask_ps((__m256)mask))
SIMD_DEFINE(unsigned, bits_mask64, (simd_mask64 mask), _mm256_movemask_pd((__m256d)mask))

SIMD_DEFINE(simd_f32, fma_f32, (simd_f32 a, simd_f32 b, simd_f32 c), _mm256_fmadd_ps(a, b, c))
SIMD_DEFINE(simd_f64, fma_f64, (simd_f64 a, simd_f64 b, simd_f64 c), _mm256_fmadd_pd(a, b, c))
SIMD_DEFINE(simd_f32, sqrt_f32, (simd_f32 x), _mm256_sqrt_ps(x))
SIMD_DEFINE(simd_f64, sqrt_f64, (simd_f64 x), _mm256_sqrt_pd(x))
SIMD_DEFINE(simd_f32, lesser_f32, (simd_f32 a, simd_f32 b), _mm256_min_ps(a, b))
SIMD_DEFINE(simd_f64, lesser_f64, (simd_f64 a, simd_f64 b), _mm256_min_pd(a, b))
SIMD_DEFINE(simd_f32, greater_f32, (simd_f32 a, simd_f32 b), _mm256_max_ps(a, b))
SIMD_DEFINE(simd_f64, greater_f64, (simd_f64 a, simd_f64 b), _mm256_max_pd(a, b))
SIMD_DEFINE(simd_i32, lesser_i32, (simd_i32 a, simd_i32 b),
            _mm256_min_epi32((__m256i)a, (__m256i)b))
SIMD_DEFINE(simd_bytes, lesser_bytes, (simd_bytes a, simd_bytes b),
            _mm256_min_epu8((__m256i)a, (__m256i)b))
SIMD_DEFINE(simd_i32, greater_i32, (simd_i32 a, simd_i32 b),
            _mm256_max_epi32((__m256i)a, (__m256i)b))
SIMD_DEFINE(simd_bytes, greater_bytes, (simd_bytes a, simd_bytes b),
            _mm256_max_epu8((__m256i)a, (__m256i)b))
SIMD_DEFINE(simd_i32, unordered_f32, (simd_f32 a, simd_f32 b), _mm256_cmp_ps(a, b, _CMP_UNORD_Q))
SIMD_DEFINE(simd_i64, unordered_f64, (simd_f64 a, simd_f64 b), _mm256_cmp_pd(a, b, _CMP_UNORD_Q))

#define SIMD_ROUNDING(name, direction)                                           \
  SIMD_DEFINE(simd_f32, name##_f32, (simd_f32 x), _mm256_round_ps(x, direction)) \
  SIMD_DEFINE(simd_f64, name##_f64, (simd_f64 x), _mm256_round_pd(x, direction))

SIMD_ROUNDING(floor, _MM_FROUND_TO_NEG_INF)
SIMD_ROUNDING(ceil, _MM_FROUND_TO_POS_INF)
SIMD_ROUNDING(round, _MM_FROUND_TO_NEAREST_INT)
SIMD_ROUNDING(trunc, _MM_FROUND_TO_ZERO)

SIMD_DEFINE(simd_u64, multiply_halves, (simd_u64 a, simd_u64 b),
            _mm256_mul_epu32((__m256i)a, (__m256i)b))

SIMD_DEFINE(__m128i, half_of, (simd_i32 x, int half),
            half ? _mm256_extracti128_si256((__m256i)x, 1) : _mm256_castsi256_si128((__m256i)x))

SIMD_DEFINE(simd_f64, f64_from_f32, (simd_f32 x, int half),
            _mm256_cvtps_pd((__m128)simd_half_of((simd_i32)x, half)))
SIMD_DEFINE(simd_f64, f64_from_i32, (simd_i32 x, int half),
            _mm256_cvtepi32_pd(simd_half_of(x, half)))
SIMD_DEFINE(simd_i64, i64_from_i32, (simd_i32 x, int half),
            _mm256_cvtepi32_epi64(simd_half_of(x, half)))
SIMD_DEFINE(simd_f32, f32_from_f64, (simd_f64 low, simd_f64 high),
            _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low)))
SIMD_DEFINE(simd_i32, truncate_to_i32, (simd_f64 low, simd_f64 high),
            _mm256_set_m128i(_mm256_cvttpd_epi32(high), _mm256_cvttpd_epi32(low)))

SIMD_FUNCTION simd_i32 simd_i32_from_i64(simd_i64 low, simd_i64 high) {
  __m256 pairs = _mm256_shuffle_ps((__m256)low, (__m256)high, _MM_SHUFFLE(2, 0, 2, 0));
  return (simd_i32)_mm256_permute4x64_pd((__m256d)pairs, _MM_SHUFFLE(3, 1, 2, 0));
}

SIMD_DEFINE(simd_mask64, mask64_from_mask32, (simd_mask32 mask, int half),
            simd_i64_from_i32(mask, half))
SIMD_DEFINE(simd_mask32, mask32_from_mask64, (simd_mask64 low, simd_mask64 high),
            simd_i32_from_i64(low, high))

/* Each half of x goes into the low bits of a power of two, so that only the last sum rounds. */
SIMD_FUNCTION simd_f64 simd_f64_from_i64(simd_i64 x) {
  simd_f64 low = (simd_f64)(((simd_u64)x & 0xffffffffu) | 0x4330000000000000u);
  simd_f64 high = (simd_f64)(((simd_u64)x >> 32) ^ 0x4530000080000000u);
  return (high - (0x1p84 + 0x1p63 + 0x1p52)) + low;
}

SIMD_DEFINE(simd_f32, f32_from_f16, (simd_u16 x), _mm256_cvtph_ps((__m128i)x))
SIMD_DEFINE(simd_u16, f16_from_f32, (simd_f32 x), _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT))
SIMD_DEFINE(simd_u32, u32_from_u16, (simd_u16 x), _mm256_cvtepu16_epi32((__m128i)x))
SIMD_DEFINE(simd_i32, i32_from_u8, (simd_u8 x),
            _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)x)))

/* Every lane is under 2^16. */
SIMD_DEFINE(__m128i, pack, (simd_i32 x), _mm_packus_epi32(simd_half_of(x, 0), simd_half_of(x, 1)))

SIMD_DEFINE(simd_u16, upper_halves, (simd_u32 x), simd_pack((simd_i32)(x >> 16)))

SIMD_FUNCTION simd_bytes simd_bytes_from_i32(const simd_i32 *x) {
  __m256i first = _mm256_packus_epi32((__m256i)(x[0] & 0xff), (__m256i)(x[1] & 0xff));
  __m256i second = _mm256_packus_epi32((__m256i)(x[2] & 0xff), (__m256i)(x[3] & 0xff));
  return (simd_bytes)_mm256_permutevar8x32_epi32(_mm256_packus_epi16(first, second),
                                                 _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

SIMD_DEFINE(simd_u64, even_lanes_of_both, (simd_u64 a, simd_u64 b),
            _mm256_unpacklo_epi64((__m256i)a, (__m256i)b))
SIMD_DEFINE(simd_u64, odd_lanes_of_both, (simd_u64 a, simd_u64 b),
            _mm256_unpackhi_epi64((__m256i)a, (__m256i)b))

SIMD_DEFINE(__m256i, first_words, (size_t count), simd_iota_i32() < (int32_t)count)

SIMD_FUNCTION simd_u32 simd_load_bytes(const void *address, size_t count) {
  if (count % 4 == 0) return (simd_u32)_mm256_maskload_epi32(address, simd_first_words(count / 4));
  simd_u32 x = {0};
  memcpy(&x, address, count);
  return x;
}

SIMD_FUNCTION void simd_store_bytes(void *address, simd_u32 x, size_t count) {
  if (count % 4 == 0) {
    _mm256_maskstore_epi32(address, simd_first_words(count / 4), (__m256i)x);
  } else {
    memcpy(address, &x, count);
  }
}

SIMD_FUNCTION void simd_stream(void *address, simd_u32 x) {
  _mm256_stream_si256(address, (__m256i)x);
}

SIMD_FUNCTION void simd_stream_fence(void) {
  _mm_sfence();
}

#endif
