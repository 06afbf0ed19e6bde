/* simd_<name>_f64 for each "math" opcode of ir.h, within 4 ulp. Link SLEEF.
 *
 * SLEEF's "cinz" functions use no fma, and give the same bits on every instruction set. This header
 * is apart from simd.h because sleef.h is long. */
#ifndef PDRT_CPU_SIMD_MATH_F64_H
#define PDRT_CPU_SIMD_MATH_F64_H

#include <sleef.h>

#include "simd/primitives.h"

#if SIMD_BYTES == 64
#define SIMD_SLEEF(name, ...) Sleef_cinz_##name##d8_u10avx512fnofma(__VA_ARGS__)
#elif SIMD_BYTES == 32
#define SIMD_SLEEF(name, ...) Sleef_cinz_##name##d4_u10avx(__VA_ARGS__)
#elif defined(__SSE2__)
#define SIMD_SLEEF(name, ...) Sleef_cinz_##name##d2_u10sse2(__VA_ARGS__)
#endif

#ifdef SIMD_SLEEF
#define SIMD_UNARY_F64(name) SIMD_DEFINE(simd_f64, name##_f64, (simd_f64 x), SIMD_SLEEF(name, x))
#define SIMD_BINARY_F64(name) \
  SIMD_DEFINE(simd_f64, name##_f64, (simd_f64 a, simd_f64 b), SIMD_SLEEF(name, a, b))
#else
#define SIMD_UNARY_F64(name) \
  SIMD_EACH_LANE(simd_f64, name##_f64, (simd_f64 x), Sleef_cinz_##name##d1_u10purec(x[i]))
#define SIMD_BINARY_F64(name)                                    \
  SIMD_EACH_LANE(simd_f64, name##_f64, (simd_f64 a, simd_f64 b), \
                 Sleef_cinz_##name##d1_u10purec(a[i], b[i]))
#endif

SIMD_UNARY_F64(exp)
SIMD_UNARY_F64(expm1)
SIMD_UNARY_F64(log)
SIMD_UNARY_F64(log1p)
SIMD_UNARY_F64(log2)
SIMD_UNARY_F64(log10)
SIMD_UNARY_F64(sin)
SIMD_UNARY_F64(cos)
SIMD_UNARY_F64(tan)
SIMD_UNARY_F64(tanh)
SIMD_UNARY_F64(erf)
SIMD_BINARY_F64(atan2)
SIMD_BINARY_F64(pow)

SIMD_FUNCTION simd_f64 simd_sigmoid_f64(simd_f64 x) {
  simd_f64 small = simd_exp_f64(-simd_abs_f64(x));
  simd_mask64 negative = simd_less_f64(x, (simd_f64){0});
  return simd_select_f64(negative, small, simd_spread_f64(1)) / (small + 1);
}

#endif
