/* Seeded arguments for the math tests. The first SPECIAL_COUNT of a sequence are its edge cases. */
#ifndef PDRT_TESTS_MATH_SAMPLES_H
#define PDRT_TESTS_MATH_SAMPLES_H

#include <float.h>
#include <math.h>

#include "support/test.h"

#define UNARY_FUNCTIONS(X) \
  X(exp) X(expm1) X(log) X(log1p) X(log2) X(log10) X(sin) X(cos) X(tan) X(tanh) X(sigmoid) X(erf)

// clang-format off
static const double special_magnitudes[] = {
    0, 1, 2, 3, 0.5, 10, 0.1, INFINITY, NAN, 1 - 0x1p-24, 1 + 0x1p-23,
    FLT_MIN, FLT_TRUE_MIN, FLT_MAX, DBL_MIN, DBL_TRUE_MIN, DBL_MAX,
    88.72283, 88.72284, 103.972, 709.782712, 745.1, 17, /* where exp and sigmoid leave a range */
    M_PI_2, M_PI, 252.898208618, 0x1.47d0fep34, 0x1.f37c8ap95, /* close to multiples of pi/2 */
    65504, 65520, 65536, 0x1p-25, 0x1p24 - 1, 0x1p24, 0x1p31, 0x1p63};

static const uint64_t special_integers[] = {
    0, 1, 2, 3, 7, 65520, INT32_MAX, 1ull << 31, 1ull << 53, INT64_MAX, 1ull << 63,
    (1ull << 62) + (1ull << 54) + 1, (1ull << 62) + (1ull << 38) + 1, /* just over a tie */
    (1u << 30) + (1u << 22) + 1};
// clang-format on

#define SPECIAL_COUNT (2 * COUNT_OF(special_magnitudes))

/* The indices with which a second argument meets the first in every pair of edge cases. */
static inline size_t first_index(size_t index) {
  return index < SPECIAL_COUNT * SPECIAL_COUNT ? index % SPECIAL_COUNT : index;
}

static inline size_t second_index(size_t index) {
  return index / SPECIAL_COUNT;
}

/* A third each: any exponent up to `range`, moderate values, and values close to 1. */
static inline double sample_float(size_t index, int range, uint64_t *seed) {
  if (index < SPECIAL_COUNT) return (index % 2 ? -1 : 1) * special_magnitudes[index / 2];
  double fraction = (double)(int64_t)test_random(seed) * 0x1p-63;
  switch (test_random_below(seed, 3)) {
    case 0:
      return ldexp(fraction, (int)test_random_below(seed, 2 * range) - range);
    case 1:
      return ldexp(fraction, (int)test_random_below(seed, 9) - 1);
    default:
      return 1 + ldexp(fraction, -(int)test_random_below(seed, 20));
  }
}

static inline float sample_f32(size_t index, uint64_t *seed) {
  return (float)sample_float(index, 150, seed);
}

static inline double sample_f64(size_t index, uint64_t *seed) {
  return sample_float(index, index % 2 ? 1075 : 150, seed);
}

/* Of any length. */
static inline int64_t sample_i64(size_t index, uint64_t *seed) {
  if (index >= 2 * COUNT_OF(special_integers)) {
    int64_t bits = (int64_t)test_random(seed);
    return bits >> test_random_below(seed, 64);
  }
  uint64_t magnitude = special_integers[index / 2];
  return (int64_t)(index % 2 ? -magnitude : magnitude);
}

static inline int32_t sample_i32(size_t index, uint64_t *seed) {
  return (int32_t)sample_i64(index, seed);
}

/* Equal with the same sign, or both NaN. */
static inline int same_float(double a, double b) {
  return (a == b && !signbit(a) == !signbit(b)) || (isnan(a) && isnan(b));
}

#endif
