/* Part of kernel_math.h: the types and primitives that lanes.h builds on, for a single lane. A
 * vector form of a primitive gives the same result in each of its lanes. */
#ifndef PDRT_MATH_SCALAR_PRIMITIVES_H
#define PDRT_MATH_SCALAR_PRIMITIVES_H

typedef float pdrt_math_f32;
typedef double pdrt_math_f64;
typedef int32_t pdrt_math_i32;
typedef int64_t pdrt_math_i64;
typedef uint32_t pdrt_math_u32;
typedef uint64_t pdrt_math_u64;
typedef int pdrt_math_mask32;
typedef int pdrt_math_mask64;

#define PDRT_MATH_PRIMITIVE(result, name, parameters, value) \
  PDRT_MATH_FUNCTION result pdrt_math_##name parameters {    \
    return value;                                            \
  }

#define PDRT_MATH_BIT_CAST(name, to, from)         \
  PDRT_MATH_FUNCTION to pdrt_math_##name(from x) { \
    union {                                        \
      from given;                                  \
      to wanted;                                   \
    } cast = {x};                                  \
    return cast.wanted;                            \
  }

#define PDRT_MATH_COMPARISONS(suffix, type)                              \
  PDRT_MATH_PRIMITIVE(int, less_##suffix, (type a, type b), a < b)       \
  PDRT_MATH_PRIMITIVE(int, equal_##suffix, (type a, type b), a == b)     \
  PDRT_MATH_PRIMITIVE(int, not_equal_##suffix, (type a, type b), a != b) \
  PDRT_MATH_PRIMITIVE(type, select_##suffix, (int mask, type a, type b), mask ? a : b)

PDRT_MATH_COMPARISONS(f32, float)
PDRT_MATH_COMPARISONS(f64, double)
PDRT_MATH_COMPARISONS(i32, int32_t)
PDRT_MATH_COMPARISONS(i64, int64_t)

PDRT_MATH_BIT_CAST(bits_f32, uint32_t, float)
PDRT_MATH_BIT_CAST(bits_f64, uint64_t, double)
PDRT_MATH_BIT_CAST(f32_from_bits, float, uint32_t)
PDRT_MATH_BIT_CAST(f64_from_bits, double, uint64_t)

/* Whether any lane is set. */
PDRT_MATH_PRIMITIVE(int, any_mask32, (int mask), mask)
PDRT_MATH_PRIMITIVE(int, any_mask64, (int mask), mask)

PDRT_MATH_PRIMITIVE(float, fma_f32, (float a, float b, float c), fmaf(a, b, c))
PDRT_MATH_PRIMITIVE(double, fma_f64, (double a, double b, double c), fma(a, b, c))
PDRT_MATH_PRIMITIVE(float, sqrt_f32, (float x), PDRT_MATH_SQRT_F32(x))
PDRT_MATH_PRIMITIVE(double, sqrt_f64, (double x), sqrt(x))
PDRT_MATH_PRIMITIVE(float, floor_f32, (float x), floorf(x))
PDRT_MATH_PRIMITIVE(double, floor_f64, (double x), floor(x))
PDRT_MATH_PRIMITIVE(float, ceil_f32, (float x), ceilf(x))
PDRT_MATH_PRIMITIVE(double, ceil_f64, (double x), ceil(x))
PDRT_MATH_PRIMITIVE(float, round_f32, (float x), rintf(x))
PDRT_MATH_PRIMITIVE(double, round_f64, (double x), rint(x))
PDRT_MATH_PRIMITIVE(float, trunc_f32, (float x), truncf(x))
PDRT_MATH_PRIMITIVE(double, trunc_f64, (double x), trunc(x))
PDRT_MATH_PRIMITIVE(float, fmod_f32, (float a, float b), fmodf(a, b))
PDRT_MATH_PRIMITIVE(double, fmod_f64, (double a, double b), fmod(a, b))
PDRT_MATH_PRIMITIVE(float, f32_from_i32, (int32_t x), (float)x)
PDRT_MATH_PRIMITIVE(double, f64_from_i64, (int64_t x), (double)x)

/* These give b when the two are equal or either is NaN. */
PDRT_MATH_PRIMITIVE(float, lesser_f32, (float a, float b), a < b ? a : b)
PDRT_MATH_PRIMITIVE(double, lesser_f64, (double a, double b), a < b ? a : b)
PDRT_MATH_PRIMITIVE(float, greater_f32, (float a, float b), a > b ? a : b)
PDRT_MATH_PRIMITIVE(double, greater_f64, (double a, double b), a > b ? a : b)

/* C's division. b is neither 0 nor -1. */
PDRT_MATH_PRIMITIVE(int32_t, quotient_i32, (int32_t a, int32_t b), a / b)
PDRT_MATH_PRIMITIVE(int64_t, quotient_i64, (int64_t a, int64_t b), a / b)

/* The full product of the low 32 bits of each. */
PDRT_MATH_PRIMITIVE(uint64_t, multiply_halves, (uint64_t a, uint64_t b),
                    (a & 0xffffffffu) * (b & 0xffffffffu))

PDRT_MATH_PRIMITIVE(int32_t, multiply_high_i32, (int32_t a, int32_t b),
                    (int32_t)(pdrt_math_multiply_halves((uint32_t)a, (uint32_t)b) >> 32))

#undef PDRT_MATH_PRIMITIVE
#undef PDRT_MATH_BIT_CAST
#undef PDRT_MATH_COMPARISONS

#endif
