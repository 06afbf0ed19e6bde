/* simd_<name>_f64 for each "math" opcode of ir.h, within 4 ulp. Link SLEEF.
 *
 * All give the same bits on every instruction set. Most are SLEEF's "cinz" functions, which do so
 * by using no fma. Those built on exp and log are written here, as they are faster with it. This
 * header is apart from simd.h because sleef.h is long. */
#ifndef PDRT_CPU_SIMD_MATH_F64_H
#define PDRT_CPU_SIMD_MATH_F64_H

#include <sleef.h>

#include "simd/primitives.h"

#if SIMD_BYTES == 64
#define SIMD_SLEEF(name, ulp, ...) Sleef_cinz_##name##d8_##ulp##avx512fnofma(__VA_ARGS__)
#elif SIMD_BYTES == 32
#define SIMD_SLEEF(name, ulp, ...) Sleef_cinz_##name##d4_##ulp##avx(__VA_ARGS__)
#elif defined(__SSE2__)
#define SIMD_SLEEF(name, ulp, ...) Sleef_cinz_##name##d2_##ulp##sse2(__VA_ARGS__)
#endif

/* These define simd_<name> as SLEEF's `function`, whose error in tenths of an ulp is `ulp`. */
#ifdef SIMD_SLEEF
#define SIMD_UNARY_F64(name, function, ulp) \
  SIMD_DEFINE(simd_f64, name, (simd_f64 x), SIMD_SLEEF(function, ulp, x))
#define SIMD_BINARY_F64(name, function, ulp) \
  SIMD_DEFINE(simd_f64, name, (simd_f64 a, simd_f64 b), SIMD_SLEEF(function, ulp, a, b))
#else
#define SIMD_UNARY_F64(name, function, ulp) \
  SIMD_EACH_LANE(simd_f64, name, (simd_f64 x), Sleef_cinz_##function##d1_##ulp##purec(x[i]))
#define SIMD_BINARY_F64(name, function, ulp)               \
  SIMD_EACH_LANE(simd_f64, name, (simd_f64 a, simd_f64 b), \
                 Sleef_cinz_##function##d1_##ulp##purec(a[i], b[i]))
#endif

SIMD_UNARY_F64(sin_f64, sin, u35)
SIMD_UNARY_F64(cos_f64, cos, u35)
SIMD_UNARY_F64(erf_f64, erf, u10)
SIMD_BINARY_F64(atan2_f64, atan2, u35)

/* SLEEF 3.5 gets these wrong at the ends of the range, which the functions below put right. */
SIMD_UNARY_F64(sleef_tan, tan, u35)
SIMD_BINARY_F64(sleef_pow, pow, u10)

/* `result`, or x where that is so small that only the first term of the series counts. */
SIMD_FUNCTION simd_f64 simd_unless_tiny(simd_f64 x, simd_f64 result) {
  return simd_select_f64(simd_less_f64(simd_abs_f64(x), simd_spread_f64(0x1p-60)), x, result);
}

SIMD_FUNCTION simd_f64 simd_tan_f64(simd_f64 x) {
  return simd_unless_tiny(x, simd_sleef_tan(x));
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

/* log(x) as k log(2) + rest. Where it is infinite or NaN, k is that and `rest` is finite. */
typedef struct simd_log_parts {
  simd_f64 k, rest;
} simd_log_parts;

/* With x = 2^k (1 + f) and s = f / (2 + f), `rest` is 2 atanh(s), and 2 s is f - f s. */
SIMD_FUNCTION simd_log_parts simd_split_log(simd_f64 x) {
  const double taylor[] = {2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11,
                           2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21};
  const simd_f64 zero = {0}, rounder = simd_spread_f64(0x1p52);
  const simd_u64 one = (simd_u64)simd_spread_f64(1);
  const simd_u64 lowest = (simd_u64)simd_spread_f64(0.7071067811865476);
  simd_mask64 subnormal = simd_less_f64(x, simd_spread_f64(0x1p-1022));
  simd_u64 bits = (simd_u64)simd_select_f64(subnormal, x * 0x1p54, x);
  simd_u64 exponent = (bits + (one - lowest)) >> 52;
  simd_f64 f = (simd_f64)(bits + one - (exponent << 52)) - 1;
  simd_f64 s = f / (f + 2);
  simd_f64 series = simd_polynomial_f64(s * s, taylor, sizeof taylor / sizeof taylor[0]);

  simd_f64 bias = simd_select_f64(subnormal, rounder + (1023 + 54), rounder + 1023);
  simd_f64 k = (simd_f64)(exponent | (simd_u64)rounder) - bias;
  k = simd_select_f64(simd_less_f64(x, simd_spread_f64(INFINITY)), k, x);
  k = simd_select_f64(simd_less_f64(x, zero), simd_spread_f64(NAN), k);
  k = simd_select_f64(simd_equal_f64(x, zero), simd_spread_f64(-INFINITY), k);
  return (simd_log_parts){k, simd_fma_f64(s, simd_fma_f64(s * s, series, -f), f)};
}

/* In the base where the logarithm of 2 is `high` + `low`. Both are positive, so that an infinite k
 * gives no NaN. */
SIMD_FUNCTION simd_f64 simd_scaled_log(simd_f64 x, double high, double low, double of_e) {
  simd_log_parts parts = simd_split_log(x);
  simd_f64 small = simd_fma_f64(parts.rest, simd_spread_f64(of_e), parts.k * low);
  return simd_fma_f64(parts.k, simd_spread_f64(high), small);
}

SIMD_FUNCTION simd_f64 simd_log_f64(simd_f64 x) {
  return simd_scaled_log(x, 0.6931471805599453, 2.3190468138462996e-17, 1);
}

SIMD_FUNCTION simd_f64 simd_log10_f64(simd_f64 x) {
  return simd_scaled_log(x, 0.30102999566398114, 5.270742310347266e-17, 0.4342944819032518);
}

SIMD_FUNCTION simd_f64 simd_log2_f64(simd_f64 x) {
  simd_log_parts parts = simd_split_log(x);
  return simd_fma_f64(parts.rest, simd_spread_f64(1.4426950408889634), parts.k);
}

/* What rounding took from 1 + x comes back through the logarithm's slope. */
SIMD_FUNCTION simd_f64 simd_log1p_f64(simd_f64 x) {
  simd_f64 sum = x + 1;
  simd_f64 lost = (x - (sum - 1)) / sum;
  lost = simd_select_f64(simd_equal_f64(lost, lost), lost, (simd_f64){0});
  return simd_unless_tiny(x, simd_log_f64(sum) + lost);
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
