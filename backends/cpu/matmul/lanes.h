/* One SIMD register of the element type that ELEMENT_BYTES names, and the transposing of a square
 * of them. A register is a row of 16-byte blocks. */
#ifndef PDRT_CPU_MATMUL_LANES_H
#define PDRT_CPU_MATMUL_LANES_H

#include "simd/primitives.h"

#if ELEMENT_BYTES == 4
#define BY_TYPE(f32, f64) f32
#else
#define BY_TYPE(f32, f64) f64
#endif

typedef BY_TYPE(float, double) element;
typedef BY_TYPE(simd_f32, simd_f64) vector;

#define load BY_TYPE(simd_load_f32, simd_load_f64)
#define store BY_TYPE(simd_store_f32, simd_store_f64)
#define load_part BY_TYPE(simd_load_part_f32, simd_load_part_f64)
#define store_part BY_TYPE(simd_store_part_f32, simd_store_part_f64)
#define broadcast BY_TYPE(simd_spread_f32, simd_spread_f64)
#define multiply_add BY_TYPE(simd_fma_f32, simd_fma_f64)

#define LANES (SIMD_BYTES / ELEMENT_BYTES)
#define BLOCKS (SIMD_BYTES / 16)
#define BLOCK_LANES (16 / ELEMENT_BYTES)

#define UNROLLED _Pragma("GCC unroll 16")

/* Each takes two registers, a and b.
 *   ZIP_LOW, ZIP_HIGH         in each block, one half of a's lanes alternating with the same of b's
 *   EVEN_BLOCKS, ODD_BLOCKS   those of a, then those of b */
#if SIMD_BYTES == 64
#define ZIP_LOW BY_TYPE(_mm512_unpacklo_ps, _mm512_unpacklo_pd)
#define ZIP_HIGH BY_TYPE(_mm512_unpackhi_ps, _mm512_unpackhi_pd)
#define EVEN_BLOCKS(a, b) ((vector)_mm512_shuffle_f32x4((__m512)(a), (__m512)(b), 0x88))
#define ODD_BLOCKS(a, b) ((vector)_mm512_shuffle_f32x4((__m512)(a), (__m512)(b), 0xdd))
#elif SIMD_BYTES == 32
#define ZIP_LOW BY_TYPE(_mm256_unpacklo_ps, _mm256_unpacklo_pd)
#define ZIP_HIGH BY_TYPE(_mm256_unpackhi_ps, _mm256_unpackhi_pd)
#define EVEN_BLOCKS(a, b) ((vector)_mm256_permute2f128_ps((__m256)(a), (__m256)(b), 0x20))
#define ODD_BLOCKS(a, b) ((vector)_mm256_permute2f128_ps((__m256)(a), (__m256)(b), 0x31))
#elif ELEMENT_BYTES == 4
#define ZIP_LOW(a, b) ((vector){(a)[0], (b)[0], (a)[1], (b)[1]})
#define ZIP_HIGH(a, b) ((vector){(a)[2], (b)[2], (a)[3], (b)[3]})
#else
#define ZIP_LOW(a, b) ((vector){(a)[0], (b)[0]})
#define ZIP_HIGH(a, b) ((vector){(a)[1], (b)[1]})
#endif

/* Transposes each square of BLOCK_LANES registers by one block. */
SIMD_FUNCTION void transpose_blocks(vector square[LANES]) {
  vector before[LANES];
  UNROLLED for (int round = 0; round < BY_TYPE(2, 1); round++) {
    UNROLLED for (int i = 0; i < LANES; i++) before[i] = square[i];
    UNROLLED for (int i = 0; i < LANES; i += 2) {
      int source = i - i % BLOCK_LANES / 2;
      square[i] = ZIP_LOW(before[source], before[source + BLOCK_LANES / 2]);
      square[i + 1] = ZIP_HIGH(before[source], before[source + BLOCK_LANES / 2]);
    }
  }
}

/* Turns LANES rows into LANES columns: first the lanes within blocks, then the blocks. */
SIMD_FUNCTION void transpose(vector square[LANES]) {
  transpose_blocks(square);
#if BLOCKS > 1
  vector before[LANES];
  UNROLLED for (int round = 0; round < BLOCKS / 2; round++) {
    UNROLLED for (int i = 0; i < LANES; i++) before[i] = square[i];
    UNROLLED for (int i = 0; i < LANES / 2; i++) {
      int source = 2 * i - i % BLOCK_LANES;
      square[i] = EVEN_BLOCKS(before[source], before[source + BLOCK_LANES]);
      square[i + LANES / 2] = ODD_BLOCKS(before[source], before[source + BLOCK_LANES]);
    }
  }
#endif
}

/* The same from memory. With two blocks, loads put them in place for less than shuffles would. */
SIMD_FUNCTION void load_transposed(vector square[LANES], const char *rows, size_t step) {
#if BLOCKS == 2
  UNROLLED for (size_t i = 0; i < LANES; i++) {
    const char *first = rows + i % BLOCK_LANES * step + i / BLOCK_LANES * 16;
    square[i] = (vector)_mm256_loadu2_m128((const float *)(first + BLOCK_LANES * step),
                                           (const float *)first);
  }
  transpose_blocks(square);
#else
  UNROLLED for (size_t i = 0; i < LANES; i++) square[i] = load(rows + i * step);
  transpose(square);
#endif
}

#endif
