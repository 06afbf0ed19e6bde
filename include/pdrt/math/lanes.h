/* Defines the functions of kernel_math.h on "lanes": one value, or a SIMD vector of them. It has no
 * include guard, because it is included once for each kind. The includer defines two macros, which
 * this file takes away again:
 *
 *   PDRT_LANES(name)            `name` with the includer's prefix
 *   PDRT_LANES_SPREAD(type, x)  x in every lane; x itself if it has that type already
 *
 * and, under that prefix, the types and primitives of scalar_primitives.h. C's arithmetic, bitwise
 * and shift operators must work on the types, and a cast must turn signed lanes into unsigned ones.
 * Masks combine with &, | and ^.
 *
 * The parts reach the primitives through the lane_ names below, which follow the width in force and
 * accept plain numbers as arguments. */

#define lane_fma(a, b, c) LANE_FLOAT(fma)(lane_all(a), lane_all(b), lane_all(c))
#define lane_sqrt LANE_FLOAT(sqrt)
#define lane_floor LANE_FLOAT(floor)
#define lane_round LANE_FLOAT(round)
#define lane_trunc LANE_FLOAT(trunc)
#define lane_abs LANE_FLOAT(abs)
#define lane_copy_sign(a, b) LANE_FLOAT(copy_sign)(lane_all(a), b)
#define lane_lesser(a, b) LANE_FLOAT(lesser)(lane_all(a), lane_all(b))
#define lane_greater(a, b) LANE_FLOAT(greater)(lane_all(a), lane_all(b))
#define lane_less(a, b) LANE_FLOAT(less)(lane_all(a), lane_all(b))
#define lane_equal(a, b) LANE_FLOAT(equal)(lane_all(a), lane_all(b))
#define lane_not_equal(a, b) LANE_FLOAT(not_equal)(lane_all(a), lane_all(b))
#define lane_select(mask, a, b) LANE_FLOAT(select)(mask, lane_all(a), lane_all(b))
#define lane_less_int(a, b) LANE_INT(less)(lane_all_int(a), lane_all_int(b))
#define lane_equal_int(a, b) LANE_INT(equal)(lane_all_int(a), lane_all_int(b))
#define lane_not_equal_int(a, b) LANE_INT(not_equal)(lane_all_int(a), lane_all_int(b))
#define lane_select_int(mask, a, b) LANE_INT(select)(mask, lane_all_int(a), lane_all_int(b))
#define lane_select_word(mask, a, b) \
  ((lane_word)LANE_INT(select)(mask, (lane_int)lane_all_word(a), (lane_int)lane_all_word(b)))
#define lane_bits LANE_FLOAT(bits)
#define lane_polynomial(x, terms) LANE_FLOAT(polynomial)(x, terms, sizeof(terms) / sizeof(*(terms)))
#define lane_all(x) PDRT_LANES_SPREAD(lane_float, x)
#define lane_all_int(x) PDRT_LANES_SPREAD(lane_int, x)
#define lane_all_word(x) PDRT_LANES_SPREAD(lane_word, x)

#define LANE_BITS 32
#define LANE_FLOAT(name) PDRT_LANES(name##_f32)
#define LANE_INT(name) PDRT_LANES(name##_i32)
#define LANE_SIGN 0x80000000u
#define lane_element float
#define lane_float PDRT_LANES(f32)
#define lane_int PDRT_LANES(i32)
#define lane_word PDRT_LANES(u32)
#define lane_mask PDRT_LANES(mask32)
#define lane_any PDRT_LANES(any_mask32)
#define lane_from_bits(x) PDRT_LANES(f32_from_bits)(lane_all_word(x))
#define lane_from_int PDRT_LANES(f32_from_i32)
#define lane_infinity lane_from_bits(0x7f800000u)
#define lane_nan lane_from_bits(0x7fc00000u)

/* Each part uses only those before it. */
// clang-format off
#include <pdrt/math/arithmetic.h>
#include <pdrt/math/exponential.h>
#include <pdrt/math/logarithm.h>
#include <pdrt/math/power.h>
#include <pdrt/math/trigonometry.h>
#include <pdrt/math/normal_f32.h>
#include <pdrt/math/bfloat16.h>
// clang-format on

#undef LANE_BITS
#undef LANE_FLOAT
#undef LANE_INT
#undef LANE_SIGN
#undef lane_element
#undef lane_float
#undef lane_int
#undef lane_word
#undef lane_mask
#undef lane_any
#undef lane_from_bits
#undef lane_from_int
#undef lane_infinity
#undef lane_nan
#undef LANE_ROUNDER
#undef LANE_LOG2_E
#undef LANE_LN2_HIGH
#undef LANE_LN2_LOW
#undef LANE_HALF_PI_HIGH
#undef LANE_HALF_PI_LOW

#define LANE_BITS 64
#define LANE_FLOAT(name) PDRT_LANES(name##_f64)
#define LANE_INT(name) PDRT_LANES(name##_i64)
#define LANE_SIGN ((uint64_t)1 << 63)
#define lane_element double
#define lane_float PDRT_LANES(f64)
#define lane_int PDRT_LANES(i64)
#define lane_word PDRT_LANES(u64)
#define lane_mask PDRT_LANES(mask64)
#define lane_any PDRT_LANES(any_mask64)
#define lane_from_bits(x) PDRT_LANES(f64_from_bits)(lane_all_word(x))
#define lane_from_int PDRT_LANES(f64_from_i64)
#define lane_infinity lane_from_bits((uint64_t)0x7ff << 52)

// clang-format off
#include <pdrt/math/arithmetic.h>  // NOLINT(readability-duplicate-include)
#include <pdrt/math/narrowing.h>
#include <pdrt/math/normal_f64.h>
#include <pdrt/math/philox.h>
// clang-format on

#undef LANE_BITS
#undef LANE_FLOAT
#undef LANE_INT
#undef LANE_SIGN
#undef lane_element
#undef lane_float
#undef lane_int
#undef lane_word
#undef lane_mask
#undef lane_any
#undef lane_from_bits
#undef lane_from_int
#undef lane_infinity
#undef lane_fma
#undef lane_sqrt
#undef lane_floor
#undef lane_round
#undef lane_trunc
#undef lane_abs
#undef lane_copy_sign
#undef lane_lesser
#undef lane_greater
#undef lane_less
#undef lane_equal
#undef lane_not_equal
#undef lane_select
#undef lane_less_int
#undef lane_equal_int
#undef lane_not_equal_int
#undef lane_select_int
#undef lane_select_word
#undef lane_bits
#undef lane_polynomial
#undef lane_all
#undef lane_all_int
#undef lane_all_word
#undef PDRT_LANES
#undef PDRT_LANES_SPREAD
