/* Part of simd.h: the vector types, and what is the same on every instruction set. */
#ifndef PDRT_CPU_SIMD_TYPES_H
#define PDRT_CPU_SIMD_TYPES_H

#include <pdrt/kernel_math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__) && defined(__AVX512DQ__) && defined(__AVX512BW__) && defined(__AVX512VL__)
#define SIMD_BYTES 64
#elif defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)
#define SIMD_BYTES 32
#else
#define SIMD_BYTES 16
#endif

#define SIMD_LANES32 (SIMD_BYTES / 4)
#define SIMD_LANES64 (SIMD_BYTES / 8)

#define SIMD_FUNCTION static inline __attribute__((always_inline, unused))
/* For what is long and seldom runs. */
#define SIMD_OUTLINED static __attribute__((noinline, unused))

typedef float simd_f32 __attribute__((vector_size(SIMD_BYTES)));
typedef double simd_f64 __attribute__((vector_size(SIMD_BYTES)));
typedef int32_t simd_i32 __attribute__((vector_size(SIMD_BYTES)));
typedef int64_t simd_i64 __attribute__((vector_size(SIMD_BYTES)));
typedef uint32_t simd_u32 __attribute__((vector_size(SIMD_BYTES)));
typedef uint64_t simd_u64 __attribute__((vector_size(SIMD_BYTES)));
typedef uint8_t simd_bytes __attribute__((vector_size(SIMD_BYTES)));

/* Narrow elements, SIMD_LANES32 of them. */
typedef uint16_t simd_u16 __attribute__((vector_size(SIMD_BYTES / 2)));
typedef uint8_t simd_u8 __attribute__((vector_size(SIMD_BYTES / 4)));

/* x in every lane, or x itself if it is a vector. Subtracting zero keeps even -0, and is free. */
#define SIMD_SPREAD(type, x) ((x) - (type){0})

/* Defines simd_<name> as one expression. */
#define SIMD_DEFINE(result, name, parameters, value) \
  SIMD_FUNCTION result simd_##name parameters {      \
    return (result)(value);                          \
  }

SIMD_DEFINE(simd_f32, spread_f32, (float x), SIMD_SPREAD(simd_f32, x))
SIMD_DEFINE(simd_f64, spread_f64, (double x), SIMD_SPREAD(simd_f64, x))
SIMD_DEFINE(simd_i32, spread_i32, (int32_t x), SIMD_SPREAD(simd_i32, x))
SIMD_DEFINE(simd_i64, spread_i64, (int64_t x), SIMD_SPREAD(simd_i64, x))

SIMD_DEFINE(simd_u32, bits_f32, (simd_f32 x), x)
SIMD_DEFINE(simd_u64, bits_f64, (simd_f64 x), x)
SIMD_DEFINE(simd_f32, f32_from_bits, (simd_u32 x), x)
SIMD_DEFINE(simd_f64, f64_from_bits, (simd_u64 x), x)
SIMD_DEFINE(simd_f32, f32_from_i32, (simd_i32 x), __builtin_convertvector(x, simd_f32))

/* 0, 1, 2, ... */
SIMD_FUNCTION simd_i32 simd_iota_i32(void) {
  static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  simd_i32 iota;
  memcpy(&iota, numbers, sizeof iota);
  return iota;
}

SIMD_FUNCTION simd_i64 simd_iota_i64(void) {
  static const int64_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
  simd_i64 iota;
  memcpy(&iota, numbers, sizeof iota);
  return iota;
}

#endif
