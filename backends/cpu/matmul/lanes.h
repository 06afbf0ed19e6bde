/* One SIMD register of the element type that ELEMENT_BYTES names, for the instruction set that is
 * being compiled. A register is a row of 16-byte blocks. */
#ifndef PDRT_CPU_MATMUL_LANES_H
#define PDRT_CPU_MATMUL_LANES_H

#include <math.h>
#include <stddef.h>
#include <string.h>

#if ELEMENT_BYTES == 4
typedef float element;
#define BY_TYPE(f32, f64) f32
#else
typedef double element;
#define BY_TYPE(f32, f64) f64
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__) && defined(__FMA__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#define LANES (VECTOR_BYTES / ELEMENT_BYTES)
#define BLOCKS (VECTOR_BYTES / 16)
#define BLOCK_LANES (16 / ELEMENT_BYTES)

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

typedef element vector __attribute__((vector_size(VECTOR_BYTES)));

INLINE vector load(const void *address) {
  vector value;
  memcpy(&value, address, sizeof value);
  return value;
}

INLINE void store(void *address, vector value) {
  memcpy(address, &value, sizeof value);
}

/* Subtracting +0 keeps every value, -0 included, so it compiles to the broadcast alone. */
INLINE vector broadcast(element value) {
  return value - (vector){0};
}

/* Each branch defines:
 *   first_lanes             a mask of the first 0 to LANES lanes
 *   load_part, store_part   which touch no memory outside the mask; other lanes load as 0
 *   multiply_add            fused
 *   zip_low, zip_high       in each block, one half of a's lanes alternating with the same of b's
 *   even_blocks, odd_blocks those of a, then those of b; only where there are several blocks */
#if VECTOR_BYTES == 64
#include <immintrin.h>

typedef BY_TYPE(__mmask16, __mmask8) lane_mask;

INLINE lane_mask first_lanes(size_t count) {
  return (lane_mask)((1u << count) - 1);
}

INLINE vector load_part(const void *address, lane_mask mask) {
  return BY_TYPE(_mm512_maskz_loadu_ps, _mm512_maskz_loadu_pd)(mask, address);
}

INLINE void store_part(void *address, lane_mask mask, vector value) {
  BY_TYPE(_mm512_mask_storeu_ps, _mm512_mask_storeu_pd)(address, mask, value);
}

INLINE vector multiply_add(vector a, vector b, vector c) {
  return BY_TYPE(_mm512_fmadd_ps, _mm512_fmadd_pd)(a, b, c);
}

INLINE vector zip_low(vector a, vector b) {
  return BY_TYPE(_mm512_unpacklo_ps, _mm512_unpacklo_pd)(a, b);
}

INLINE vector zip_high(vector a, vector b) {
  return BY_TYPE(_mm512_unpackhi_ps, _mm512_unpackhi_pd)(a, b);
}

INLINE vector even_blocks(vector a, vector b) {
  return (vector)_mm512_shuffle_f32x4((__m512)a, (__m512)b, 0x88);
}

INLINE vector odd_blocks(vector a, vector b) {
  return (vector)_mm512_shuffle_f32x4((__m512)a, (__m512)b, 0xdd);
}

#elif VECTOR_BYTES == 32
#include <immintrin.h>

typedef __m256i lane_mask;

INLINE lane_mask first_lanes(size_t count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count * ELEMENT_BYTES),
                            _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
}

INLINE vector load_part(const void *address, lane_mask mask) {
  return (vector)_mm256_maskload_ps(address, mask);
}

INLINE void store_part(void *address, lane_mask mask, vector value) {
  _mm256_maskstore_ps(address, mask, (__m256)value);
}

INLINE vector multiply_add(vector a, vector b, vector c) {
  return BY_TYPE(_mm256_fmadd_ps, _mm256_fmadd_pd)(a, b, c);
}

INLINE vector zip_low(vector a, vector b) {
  return BY_TYPE(_mm256_unpacklo_ps, _mm256_unpacklo_pd)(a, b);
}

INLINE vector zip_high(vector a, vector b) {
  return BY_TYPE(_mm256_unpackhi_ps, _mm256_unpackhi_pd)(a, b);
}

INLINE vector even_blocks(vector a, vector b) {
  return (vector)_mm256_permute2f128_ps((__m256)a, (__m256)b, 0x20);
}

INLINE vector odd_blocks(vector a, vector b) {
  return (vector)_mm256_permute2f128_ps((__m256)a, (__m256)b, 0x31);
}

#else

typedef size_t lane_mask;

INLINE lane_mask first_lanes(size_t count) {
  return count;
}

static inline vector load_part(const void *address, lane_mask mask) {
  if (mask == LANES) return load(address);
  vector value = {0};
  memcpy(&value, address, mask * ELEMENT_BYTES);
  return value;
}

static inline void store_part(void *address, lane_mask mask, vector value) {
  memcpy(address, &value, mask * ELEMENT_BYTES);
}

static inline vector multiply_add(vector a, vector b, vector c) {
  for (int lane = 0; lane < LANES; lane++) c[lane] = BY_TYPE(fmaf, fma)(a[lane], b[lane], c[lane]);
  return c;
}

INLINE vector zip_low(vector a, vector b) {
  return BY_TYPE(((vector){a[0], b[0], a[1], b[1]}), ((vector){a[0], b[0]}));
}

INLINE vector zip_high(vector a, vector b) {
  return BY_TYPE(((vector){a[2], b[2], a[3], b[3]}), ((vector){a[1], b[1]}));
}

#endif

/* Turns LANES rows into LANES columns: first the lanes within blocks, then the blocks. */
INLINE void transpose(vector square[LANES]) {
  vector before[LANES];
  UNROLLED for (int round = 0; round < BY_TYPE(2, 1); round++) {
    UNROLLED for (int i = 0; i < LANES; i++) before[i] = square[i];
    UNROLLED for (int i = 0; i < LANES; i += 2) {
      int source = i - i % BLOCK_LANES / 2;
      square[i] = zip_low(before[source], before[source + BLOCK_LANES / 2]);
      square[i + 1] = zip_high(before[source], before[source + BLOCK_LANES / 2]);
    }
  }
#if BLOCKS > 1
  UNROLLED for (int round = 0; round < BLOCKS / 2; round++) {
    UNROLLED for (int i = 0; i < LANES; i++) before[i] = square[i];
    UNROLLED for (int i = 0; i < LANES / 2; i++) {
      int source = 2 * i - i % BLOCK_LANES;
      square[i] = even_blocks(before[source], before[source + BLOCK_LANES]);
      square[i + LANES / 2] = odd_blocks(before[source], before[source + BLOCK_LANES]);
    }
  }
#endif
}

#endif
