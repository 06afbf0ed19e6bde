/* Part of simd.h: the primitives on AVX-512. */
#ifndef PDRT_CPU_SIMD_AVX512_H
#define PDRT_CPU_SIMD_AVX512_H

#include <immintrin.h>

#include "simd/types.h"

typedef __mmask16 simd_mask32;
typedef __mmask8 simd_mask64;

#define SIMD_COMPARISON(name, float_predicate, integer_predicate)               \
  SIMD_DEFINE(simd_mask32, name##_f32, (simd_f32 a, simd_f32 b),                \
              _mm512_cmp_ps_mask(a, b, float_predicate))                        \
  SIMD_DEFINE(simd_mask64, name##_f64, (simd_f64 a, simd_f64 b),                \
              _mm512_cmp_pd_mask(a, b, float_predicate))                        \
  SIMD_DEFINE(simd_mask32, name##_i32, (simd_i32 a, simd_i32 b),                \
              _mm512_cmp_epi32_mask((__m512i)a, (__m512i)b, integer_predicate)) \
  SIMD_DEFINE(simd_mask64, name##_i64, (simd_i64 a, simd_i64 b),                \
              _mm512_cmp_epi64_mask((__m512i)a, (__m512i)b, integer_predicate))

SIMD_COMPARISON(less, _CMP_LT_OQ, _MM_CMPINT_LT)
SIMD_COMPARISON(less_equal, _CMP_LE_OQ, _MM_CMPINT_LE)
SIMD_COMPARISON(equal, _CMP_EQ_OQ, _MM_CMPINT_EQ)
SIMD_COMPARISON(not_equal, _CMP_NEQ_UQ, _MM_CMPINT_NE)

SIMD_DEFINE(simd_f32, select_f32, (simd_mask32 mask, simd_f32 a, simd_f32 b),
            _mm512_mask_mov_ps(b, mask, a))
SIMD_DEFINE(simd_f64, select_f64, (simd_mask64 mask, simd_f64 a, simd_f64 b),
            _mm512_mask_mov_pd(b, mask, a))
SIMD_DEFINE(simd_i32, select_i32, (simd_mask32 mask, simd_i32 a, simd_i32 b),
            _mm512_mask_mov_epi32((__m512i)b, mask, (__m512i)a))
SIMD_DEFINE(simd_i64, select_i64, (simd_mask64 mask, simd_i64 a, simd_i64 b),
            _mm512_mask_mov_epi64((__m512i)b, mask, (__m512i)a))

SIMD_DEFINE(simd_i32, ones_mask32, (simd_mask32 mask), _mm512_maskz_set1_epi32(mask, 1))
SIMD_DEFINE(simd_i64, ones_mask64, (simd_mask64 mask), _mm512_maskz_set1_epi64(mask, 1))
SIMD_DEFINE(unsigned, bits_mask32, (simd_mask32 mask), mask)
SIMD_DEFINE(unsigned, bits_mask64, (simd_mask64 mask), mask)
SIMD_DEFINE(simd_mask64, mask64_from_mask32, (simd_mask32 mask, int half), mask >> (8 * half))
SIMD_DEFINE(simd_mask32, mask32_from_mask64, (simd_mask64 low, simd_mask64 high),
            _mm512_kunpackb(high, low))

SIMD_DEFINE(simd_f32, fma_f32, (simd_f32 a, simd_f32 b, simd_f32 c), _mm512_fmadd_ps(a, b, c))
SIMD_DEFINE(simd_f64, fma_f64, (simd_f64 a, simd_f64 b, simd_f64 c), _mm512_fmadd_pd(a, b, c))
SIMD_DEFINE(simd_f32, sqrt_f32, (simd_f32 x), _mm512_sqrt_ps(x))
SIMD_DEFINE(simd_f64, sqrt_f64, (simd_f64 x), _mm512_sqrt_pd(x))
SIMD_DEFINE(simd_f32, lesser_f32, (simd_f32 a, simd_f32 b), _mm512_min_ps(a, b))
SIMD_DEFINE(simd_f64, lesser_f64, (simd_f64 a, simd_f64 b), _mm512_min_pd(a, b))
SIMD_DEFINE(simd_f32, greater_f32, (simd_f32 a, simd_f32 b), _mm512_max_ps(a, b))
SIMD_DEFINE(simd_f64, greater_f64, (simd_f64 a, simd_f64 b), _mm512_max_pd(a, b))
SIMD_DEFINE(simd_i32, lesser_i32, (simd_i32 a, simd_i32 b),
            _mm512_min_epi32((__m512i)a, (__m512i)b))
SIMD_DEFINE(simd_bytes, lesser_bytes, (simd_bytes a, simd_bytes b),
            _mm512_min_epu8((__m512i)a, (__m512i)b))
SIMD_DEFINE(simd_i32, greater_i32, (simd_i32 a, simd_i32 b),
            _mm512_max_epi32((__m512i)a, (__m512i)b))
SIMD_DEFINE(simd_bytes, greater_bytes, (simd_bytes a, simd_bytes b),
            _mm512_max_epu8((__m512i)a, (__m512i)b))
SIMD_DEFINE(simd_i32, unordered_f32, (simd_f32 a, simd_f32 b),
            _mm512_movm_epi32(_mm512_cmp_ps_mask(a, b, _CMP_UNORD_Q)))
SIMD_DEFINE(simd_i64, unordered_f64, (simd_f64 a, simd_f64 b),
            _mm512_movm_epi64(_mm512_cmp_pd_mask(a, b, _CMP_UNORD_Q)))

#define SIMD_ROUNDING(name, direction)                                                \
  SIMD_DEFINE(simd_f32, name##_f32, (simd_f32 x), _mm512_roundscale_ps(x, direction)) \
  SIMD_DEFINE(simd_f64, name##_f64, (simd_f64 x), _mm512_roundscale_pd(x, direction))

SIMD_ROUNDING(floor, _MM_FROUND_TO_NEG_INF)
SIMD_ROUNDING(ceil, _MM_FROUND_TO_POS_INF)
SIMD_ROUNDING(round, _MM_FROUND_TO_NEAREST_INT)
SIMD_ROUNDING(trunc, _MM_FROUND_TO_ZERO)

#define PDRT_LANES_SCALE_F32(x, k) _mm512_scalef_ps(x, k)

SIMD_DEFINE(simd_u64, multiply_halves, (simd_u64 a, simd_u64 b),
            _mm512_mul_epu32((__m512i)a, (__m512i)b))

SIMD_DEFINE(__m256i, half_of, (simd_i32 x, int half),
            half ? _mm512_extracti64x4_epi64((__m512i)x, 1) : _mm512_castsi512_si256((__m512i)x))
SIMD_DEFINE(simd_i32, join, (__m256i low, __m256i high),
            _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1))

SIMD_DEFINE(simd_f64, f64_from_f32, (simd_f32 x, int half),
            _mm512_cvtps_pd((__m256)simd_half_of((simd_i32)x, half)))
SIMD_DEFINE(simd_f64, f64_from_i32, (simd_i32 x, int half),
            _mm512_cvtepi32_pd(simd_half_of(x, half)))
SIMD_DEFINE(simd_i64, i64_from_i32, (simd_i32 x, int half),
            _mm512_cvtepi32_epi64(simd_half_of(x, half)))
SIMD_DEFINE(simd_f32, f32_from_f64, (simd_f64 low, simd_f64 high),
            simd_join((__m256i)_mm512_cvtpd_ps(low), (__m256i)_mm512_cvtpd_ps(high)))
SIMD_DEFINE(simd_i32, i32_from_i64, (simd_i64 low, simd_i64 high),
            _mm512_permutex2var_epi32((__m512i)low, (__m512i)(simd_iota_i32() * 2), (__m512i)high))
SIMD_DEFINE(simd_i32, truncate_to_i32, (simd_f64 low, simd_f64 high),
            simd_join(_mm512_cvttpd_epi32(low), _mm512_cvttpd_epi32(high)))
SIMD_DEFINE(simd_f64, f64_from_i64, (simd_i64 x), _mm512_cvtepi64_pd((__m512i)x))

SIMD_DEFINE(simd_f32, f32_from_f16, (simd_u16 x), _mm512_cvtph_ps((__m256i)x))
SIMD_DEFINE(simd_u16, f16_from_f32, (simd_f32 x), _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT))
SIMD_DEFINE(simd_u32, u32_from_u16, (simd_u16 x), _mm512_cvtepu16_epi32((__m256i)x))
SIMD_DEFINE(simd_u16, upper_halves, (simd_u32 x), _mm512_cvtepi32_epi16((__m512i)(x >> 16)))
SIMD_DEFINE(simd_i32, i32_from_u8, (simd_u8 x), _mm512_cvtepu8_epi32((__m128i)x))

SIMD_DEFINE(__m256i, bytes_of_two, (const simd_i32 *x),
            _mm256_set_m128i(_mm512_cvtepi32_epi8((__m512i)x[1]),
                             _mm512_cvtepi32_epi8((__m512i)x[0])))
SIMD_DEFINE(simd_bytes, bytes_from_i32, (const simd_i32 *x),
            simd_join(simd_bytes_of_two(x), simd_bytes_of_two(x + 2)))

SIMD_DEFINE(simd_u64, even_lanes_of_both, (simd_u64 a, simd_u64 b),
            _mm512_unpacklo_epi64((__m512i)a, (__m512i)b))
SIMD_DEFINE(simd_u64, odd_lanes_of_both, (simd_u64 a, simd_u64 b),
            _mm512_unpackhi_epi64((__m512i)a, (__m512i)b))

SIMD_DEFINE(__mmask64, first_bytes, (size_t count),
            count < 64 ? ((uint64_t)1 << count) - 1 : ~(uint64_t)0)

SIMD_DEFINE(simd_u32, load_bytes, (const void *address, size_t count),
            _mm512_maskz_loadu_epi8(simd_first_bytes(count), address))

SIMD_FUNCTION void simd_store_bytes(void *address, simd_u32 x, size_t count) {
  _mm512_mask_storeu_epi8(address, simd_first_bytes(count), (__m512i)x);
}

SIMD_FUNCTION void simd_stream(void *address, simd_u32 x) {
  _mm512_stream_si512(address, (__m512i)x);
}

SIMD_FUNCTION void simd_stream_fence(void) {
  _mm_sfence();
}

#endif
