/* The results that ir.h leaves to this header, as one text that gives the same bits in C11, C++,
 * CUDA and HIP, on scalars and on SIMD vectors. NaN payloads and signs are not defined.
 *
 * Compile it without contraction (-ffp-contract=off, --fmad=false) or fast math, with correctly
 * rounded division, and run it rounding to nearest with subnormals kept. A host links libm, for
 * exact operations only: fma, sqrt, fmod and rounding to an integer.
 *
 * Every name starts with pdrt_math_ and ends with the type of its argument. Below, F stands for
 * f32 or f64, I for i32 or i64, and N for any of the four.
 *
 *   exp_f32 expm1_f32 log_f32 log1p_f32 log2_f32 log10_f32 sin_f32 cos_f32 tan_f32 tanh_f32
 *   sigmoid_f32 erf_f32 atan2_f32(y, x)
 *       Within 2 ulp for every argument, with the special cases of C's Annex F.
 *   pow_f32(x, y)
 *       Likewise, within 4 ulp.
 *   minimum_N maximum_N floor_divide_N modulo_N integer_pow_I multiply_high_I
 *       The opcodes of those names.
 *   I_from_F, such as i32_from_f64
 *       Truncates and saturates; NaN gives 0.
 *   f32_from_f16 f32_from_bf16 f16_from_f32 bf16_from_f32
 *       A 16-bit float is held in a uint16_t. Narrowing rounds to nearest even.
 *   round_f16_N round_bf16_N
 *       The nearest f16 or bf16, rounded once, as a float.
 *   random_I(key, counter, position)
 *       The RANDOM opcode at one position. philox(key, counter) gives one counter's four words.
 *   normal_i32 normal_i64
 *       A float or double from random bits. The top bit is the sign. The other n bits, as a number
 *       m, pick the magnitude that a share (m + 1/2) / 2^n of all normal variates stays under.
 *       Within 8 ulp, never 0, and at most 6.34 and 9.16 in magnitude.
 *   bits_F F_from_bits
 *       Bit casts to and from the unsigned integer of the same width.
 *
 * To compile the text where there are no system headers, define PDRT_MATH_EMBEDDED and provide:
 *   - uint16_t, int32_t, uint32_t, int64_t and uint64_t, as types or macros;
 *   - fmaf, fmodf, floorf, ceilf, rintf, truncf and their double forms, and sqrt;
 *   - the files of pdrt/math/. Some are included twice, and each include is on a line of its own.
 * The macros that follow may be defined beforehand too. */
#ifndef PDRT_KERNEL_MATH_H
#define PDRT_KERNEL_MATH_H

#ifndef PDRT_MATH_EMBEDDED
#include <math.h>
#include <stdint.h>
#endif

/* What precedes each function. */
#ifndef PDRT_MATH_FUNCTION
#define PDRT_MATH_FUNCTION static inline __attribute__((always_inline, unused))
#endif

/* The correctly rounded square root of a float. */
#ifndef PDRT_MATH_SQRT_F32
#define PDRT_MATH_SQRT_F32(x) sqrtf(x)
#endif

/* What precedes a loop of constant length to unroll it. */
#ifndef PDRT_MATH_UNROLL
#if defined(__clang__) || defined(__CUDACC__)
#define PDRT_MATH_UNROLL _Pragma("unroll")
#else
#define PDRT_MATH_UNROLL _Pragma("GCC unroll 32")
#endif
#endif

#include <pdrt/math/scalar_primitives.h>

#define PDRT_LANES(name) pdrt_math_##name
#define PDRT_LANES_SPREAD(type, x) ((type)(x))
#include <pdrt/math/lanes.h>

#include <pdrt/math/scalar_conversions.h>

/* Word `position` of the stream that starts at `counter`. */
PDRT_MATH_FUNCTION int32_t pdrt_math_random_i32(uint64_t key, uint64_t counter, uint64_t position) {
  pdrt_math_philox_words words = pdrt_math_philox(key, counter + position / 4);
  return (int32_t)((position & 2 ? words.high : words.low) >> (position & 1 ? 32 : 0));
}

/* Words 2 * position (the low half) and 2 * position + 1. */
PDRT_MATH_FUNCTION int64_t pdrt_math_random_i64(uint64_t key, uint64_t counter, uint64_t position) {
  pdrt_math_philox_words words = pdrt_math_philox(key, counter + position / 2);
  return (int64_t)(position & 1 ? words.high : words.low);
}

#endif
