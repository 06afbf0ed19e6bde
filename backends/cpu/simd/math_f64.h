/* simd_<name>_f64 for each "math" opcode of ir.h, within 4 ulp. Link SLEEF.
 *
 * All give the same bits on every instruction set. Most are SLEEF's "cinz" functions, which do so
 * by using no fma. Those built on exp are written here, as they are faster with it. This header is
 * apart from simd.h because sleef.h is long. */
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

/* These define simd_<name> as SLEEF's `function`. */
#ifdef SIMD_SLEEF
#define SIMD_UNARY_F64(name, function) \
  SIMD_DEFINE(simd_f64, name, (simd_f64 x), SIMD_SLEEF(function, x))
#define SIMD_BINARY_F64(name, function) \
  SIMD_DEFINE(simd_f64, name, (simd_f64 a, simd_f64 b), SIMD_SLEEF(function, a, b))
#else
#define SIMD_UNARY_F64(name, function) \
  SIMD_EACH_LANE(simd_f64, name, (simd_f64 x), Sleef_cinz_##function##d1_u10purec(x[i]))
#define SIMD_BINARY_F64(name, function)                    \
  SIMD_EACH_LANE(simd_f64, name, (simd_f64 a, simd_f64 b), \
                 Sleef_cinz_##function##d1_u10purec(a[i], b[i]))
#endif

SIMD_UNARY_F64(log_f64, log)
SIMD_UNARY_F64(log2_f64, log2)
SIMD_UNARY_F64(log10_f64, log10)
SIMD_UNARY_F64(sin_f64, sin)
SIMD_UNARY_F64(cos_f64, cos)
SIMD_UNARY_F64(erf_f64, erf)
SIMD_BINARY_F64(atan2_f64, atan2)

/* SLEEF 3.5 gets these wrong at the ends of the range, which the functions below put right. */
SIMD_UNARY_F64(sleef_log1p, log1p)
SIMD_UNARY_F64(sleef_tan, tan)
SIMD_BINARY_F64(sleef_pow, pow)

/* `result`, or x where that is so small that only the first term of the series counts. */
SIMD_FUNCTION simd_f64 simd_unless_tiny(simd_f64 x, simd_f64 result) {
  return simd_select_f64(simd_less_f64(simd_abs_f64(x), simd_spread_f64(0x1p-60)), x, result);
}

SIMD_FUNCTION simd_f64 simd_tan_f64(simd_f64 x) {
  return simd_unless_tiny(x, simd_sleef_tan(x));
}

SIMD_FUNCTION simd_f64 simd_log1p_f64(simd_f64 x) {
  simd_f64 result = simd_unless_tiny(x, simd_sleef_log1p(x));
  simd_mask64 huge = simd_less_f64(simd_spread_f64(1e300), x);
  return simd_any_mask64(huge) ? simd_select_f64(huge, simd_log_f64(x), result) : result;
}

/* A power that overflows too early is the square of one that does not. */
SIMD_FUNCTION simd_f64 simd_pow_f64(simd_f64 x, simd_f64 y) {
  simd_f64 power = simd_sleef_pow(x, y);
  simd_mask64 infinite = simd_equal_f64(simd_abs_f64(power), simd_spread_f64(INFINITY));
  if (!simd_any_mask64(infinite)) return power;
  simd_f64 root = simd_sleef_pow(simd_abs_f64(x), y * 0.5);
  infinite &= simd_less_f64(simd_spread_f64(1), root);
  power = simd_select_f64(infinite, simd_copy_sign_f64(root * root, power), power);
  return simd_select_f64(simd_equal_f64(y, simd_spread_f64(1)), x, power);
}

/* e^x as 2^k (1 + excess). */
typedef struct simd_exp_parts {
  simd_u64 exponent; /* k + 1023 in its low bits */
  simd_f64 excess;
} simd_exp_parts;

/* x is raised to `lowest`, and lowered to where e^x has just overflowed. */
SIMD_FUNCTION simd_exp_parts simd_split_exp(simd_f64 x, double lowest) {
  const double taylor[] = {1.0 / 2,       1.0 / 6,        1.0 / 24,        1.0 / 120,
                           1.0 / 720,     1.0 / 5040,     1.0 / 40320,     1.0 / 362880,
                           1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800};
  const simd_f64 rounder = simd_spread_f64(0x1.8p52 + 1023);
  x = simd_greater_f64(simd_spread_f64(lowest), simd_lesser_f64(simd_spread_f64(710), x));
  simd_f64 rounded = simd_fma_f64(x, simd_spread_f64(1.4426950408889634), rounder);
  simd_f64 k = rounded - rounder;
  simd_f64 r = simd_fma_f64(k, simd_spread_f64(-0.6931471805599453), x);
  r = simd_fma_f64(k, simd_spread_f64(-2.3190468138462996e-17), r);
  simd_f64 series = simd_polynomial_f64(r, taylor, sizeof taylor / sizeof taylor[0]);
  return (simd_exp_parts){(simd_u64)rounded, simd_fma_f64(r * r, series, r)};
}

/* 2^k is applied in two halves, since it may itself be out of range. */
SIMD_FUNCTION simd_f64 simd_exp_f64(simd_f64 x) {
  simd_exp_parts parts = simd_split_exp(x, -750);
  simd_u64 both = parts.exponent + 1023;
  simd_u64 first = both >> 1;
  return (parts.excess + 1) * (simd_f64)(first << 52) * (simd_f64)((both - first) << 52);
}

SIMD_FUNCTION simd_f64 simd_expm1_f64(simd_f64 x) {
  simd_exp_parts parts = simd_split_exp(x, -40);
  simd_f64 half_scale = (simd_f64)((parts.exponent - 1) << 52);
  return simd_unless_tiny(x, 2 * simd_fma_f64(half_scale, parts.excess, half_scale - 0.5));
}

SIMD_FUNCTION simd_f64 simd_tanh_f64(simd_f64 x) {
  simd_f64 grown = simd_expm1_f64(2 * simd_lesser_f64(simd_spread_f64(20), simd_abs_f64(x)));
  return simd_copy_sign_f64(grown / (grown + 2), x);
}

SIMD_FUNCTION simd_f64 simd_sigmoid_f64(simd_f64 x) {
  simd_f64 small = simd_exp_f64(-simd_abs_f64(x));
  simd_mask64 negative = simd_less_f64(x, (simd_f64){0});
  return simd_select_f64(negative, small, simd_spread_f64(1)) / (small + 1);
}

#endif
