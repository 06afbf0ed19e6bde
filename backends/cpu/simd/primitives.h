/* Part of simd.h: this instruction set's primitives, and those that follow from them. Besides what
 * simd.h lists, each set provides:
 *
 *   multiply_halves, lesser_F, greater_F   as in pdrt/math/scalar_primitives.h
 *   truncate_to_i32(low, high)             from doubles that fit
 *   u32_from_u16(x), upper_halves(x)       between the two widths of a lane
 *   even_lanes_of_both(a, b)               a[0], b[0], a[2], b[2], ...
 *   odd_lanes_of_both(a, b)                a[1], b[1], a[3], b[3], ...
 *   load_bytes(address, count), store_bytes(address, x, count) */
#ifndef PDRT_CPU_SIMD_PRIMITIVES_H
#define PDRT_CPU_SIMD_PRIMITIVES_H

#include "simd/types.h"

#if SIMD_BYTES == 64
#include "simd/avx512.h"
#elif SIMD_BYTES == 32
#include "simd/avx2.h"
#else
#include "simd/portable.h"
#endif

SIMD_DEFINE(int, any_mask32, (simd_mask32 mask), __builtin_expect(simd_bits_mask32(mask) != 0, 0))
SIMD_DEFINE(int, any_mask64, (simd_mask64 mask), __builtin_expect(simd_bits_mask64(mask) != 0, 0))
SIMD_DEFINE(simd_mask32, not_mask32, (simd_mask32 mask), ~mask)
SIMD_DEFINE(simd_mask64, not_mask64, (simd_mask64 mask), ~mask)
SIMD_DEFINE(simd_mask32, first_mask32, (size_t count),
            simd_less_i32(simd_iota_i32(), simd_spread_i32((int32_t)count)))
SIMD_DEFINE(simd_mask64, first_mask64, (size_t count),
            simd_less_i64(simd_iota_i64(), simd_spread_i64((int64_t)count)))

SIMD_DEFINE(simd_i64, lesser_i64, (simd_i64 a, simd_i64 b),
            simd_select_i64(simd_less_i64(a, b), a, b))
SIMD_DEFINE(simd_i64, greater_i64, (simd_i64 a, simd_i64 b),
            simd_select_i64(simd_less_i64(b, a), a, b))

#define SIMD_MEMORY_ACCESS(type)                                                          \
  SIMD_FUNCTION simd_##type simd_load_##type(const void *address) {                       \
    simd_##type x;                                                                        \
    memcpy(&x, address, sizeof x);                                                        \
    return x;                                                                             \
  }                                                                                       \
  SIMD_FUNCTION void simd_store_##type(void *address, simd_##type x) {                    \
    memcpy(address, &x, sizeof x);                                                        \
  }                                                                                       \
  SIMD_FUNCTION simd_##type simd_load_part_##type(const void *address, size_t count) {    \
    simd_u32 bytes = simd_load_bytes(address, count * sizeof(simd_##type){0}[0]);         \
    return simd_load_##type(&bytes);                                                      \
  }                                                                                       \
  SIMD_FUNCTION void simd_store_part_##type(void *address, simd_##type x, size_t count) { \
    simd_u32 bytes = {0};                                                                 \
    simd_store_##type(&bytes, x);                                                         \
    simd_store_bytes(address, bytes, count * sizeof x[0]);                                \
  }

SIMD_MEMORY_ACCESS(f32)
SIMD_MEMORY_ACCESS(f64)
SIMD_MEMORY_ACCESS(i32)
SIMD_MEMORY_ACCESS(i64)
SIMD_MEMORY_ACCESS(u16)
SIMD_MEMORY_ACCESS(u8)

SIMD_FUNCTION simd_i32 simd_multiply_high_i32(simd_i32 a, simd_i32 b) {
  simd_u64 lower = simd_multiply_halves((simd_u64)a, (simd_u64)b);
  simd_u64 upper = simd_multiply_halves((simd_u64)a >> 32, (simd_u64)b >> 32);
  return (simd_i32)(lower >> 32 | (upper & 0xffffffff00000000u));
}

/* A quotient of such short numbers never rounds up to the next whole one in f64. */
SIMD_FUNCTION simd_i32 simd_quotient_i32(simd_i32 a, simd_i32 b) {
  return simd_truncate_to_i32(simd_f64_from_i32(a, 0) / simd_f64_from_i32(b, 0),
                              simd_f64_from_i32(a, 1) / simd_f64_from_i32(b, 1));
}

SIMD_FUNCTION simd_i64 simd_quotient_i64(simd_i64 a, simd_i64 b) {
#if SIMD_BYTES == 64
  simd_f64 dividend = simd_f64_from_i64(a);
  if (!simd_any_mask64(simd_less_f64(simd_spread_f64(0x1p104), dividend * dividend))) {
    return __builtin_convertvector(dividend / simd_f64_from_i64(b), simd_i64);
  }
#endif
  return a / b;
}

/* While the quotient is under `exact`, its rounding makes it too large by at most one, and an fma
 * gives the remainder exactly. Anything else goes to libm. */
#define SIMD_FMOD(type, word, width, exact)                                               \
  SIMD_OUTLINED simd_##type simd_slow_fmod_##type(simd_##type a, simd_##type b) {         \
    for (int i = 0; i < SIMD_LANES##width; i++) a[i] = pdrt_math_fmod_##type(a[i], b[i]); \
    return a;                                                                             \
  }                                                                                       \
  SIMD_FUNCTION simd_##type simd_fmod_##type(simd_##type a, simd_##type b) {              \
    const simd_##type zero = {0};                                                         \
    simd_##type dividend = (simd_##type)((word)a & ~(word)-zero);                         \
    simd_##type divisor = (simd_##type)((word)b & ~(word)-zero);                          \
    simd_##type quotient = simd_trunc_##type(dividend / divisor);                         \
    simd_##type rest = simd_fma_##type(-quotient, divisor, dividend);                     \
    simd_mask##width hard =                                                               \
        simd_less_##type(zero + (exact), quotient) | simd_not_equal_##type(rest, rest);   \
    if (simd_any_mask##width(hard)) return simd_slow_fmod_##type(a, b);                   \
    rest = simd_select_##type(simd_less_##type(rest, zero), rest + divisor, rest);        \
    return (simd_##type)((word)rest | ((word)a & (word)-zero));                           \
  }

SIMD_FMOD(f32, simd_u32, 32, 0x1p23f)
SIMD_FMOD(f64, simd_u64, 64, 0x1p52)

#define PDRT_LANES(name) simd_##name
#define PDRT_LANES_SPREAD SIMD_SPREAD
#include <pdrt/math/lanes.h>
#undef PDRT_LANES_SCALE_F32

#endif
