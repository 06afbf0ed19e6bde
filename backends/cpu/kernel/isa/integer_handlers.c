/* Arithmetic on i32 and i64. What may wrap is done on unsigned lanes. */
#include "kernel/isa/handler.h"

OUTLINE_BINARY(floor_divide_i32, simd_i32)
OUTLINE_BINARY(floor_divide_i64, simd_i64)
OUTLINE_BINARY(modulo_i32, simd_i32)
OUTLINE_BINARY(modulo_i64, simd_i64)
OUTLINE_BINARY(integer_pow_i32, simd_i32)
OUTLINE_BINARY(integer_pow_i64, simd_i64)
OUTLINE_BINARY(multiply_high_i64, simd_i64)

/* Floored division for one divisor, whose inverse is then taken once for the block. Half a step
 * past a short dividend, no quotient is within rounding of a whole number. */
SIMD_FUNCTION simd_i64 short_quotient(simd_f64 a, simd_f64 b) {
  simd_f64 inverse = simd_select_f64(simd_equal_f64(b, (simd_f64){0}), b, 1 / b);
  return simd_short_i64_from_f64(
      simd_floor_f64(simd_fma_f64(a, inverse, 0.5 * simd_abs_f64(inverse))));
}

SIMD_FUNCTION simd_i32 quotient_i32(simd_i32 a, simd_i32 b) {
  simd_f64 divisor = simd_f64_from_i32(b, 0);
  return simd_i32_from_i64(short_quotient(simd_f64_from_i32(a, 0), divisor),
                           short_quotient(simd_f64_from_i32(a, 1), divisor));
}

SIMD_FUNCTION simd_i64 quotient_i64(simd_i64 a, simd_i64 b) {
  simd_i64 quick = short_quotient(simd_f64_from_short_i64(a), simd_f64_from_i64(b));
  return simd_are_short(a, a) ? quick : outlined_floor_divide_i64(a, b);
}

#define HANDLERS_OF(X, TYPE, type, word, width)                                                    \
  FREQUENT_BINARY(X, PDRT_IR_ADD, TYPE, word, (a + b))                                             \
  ORDERED_BINARY(X, PDRT_IR_SUBTRACT, TYPE, word, (a - b))                                         \
  FREQUENT_BINARY(X, PDRT_IR_MULTIPLY, TYPE, word, (a * b))                                        \
  FREQUENT_BINARY(X, PDRT_IR_AND, TYPE, word, (a & b))                                             \
  BINARY_WITH_SCALAR(X, PDRT_IR_OR, TYPE, word, (a | b))                                           \
  BINARY_WITH_SCALAR(X, PDRT_IR_XOR, TYPE, word, (a ^ b))                                          \
  BINARY_WITH_SCALAR(X, PDRT_IR_SHIFT_LEFT, TYPE, word, (a << (b % (width))))                      \
  FREQUENT_BINARY(X, PDRT_IR_SHIFT_RIGHT, TYPE, word, (a >> (b % (width))))                        \
  FREQUENT_BINARY(X, PDRT_IR_MINIMUM, TYPE, simd_##type, simd_lesser_##type(a, b))                 \
  FREQUENT_BINARY(X, PDRT_IR_MAXIMUM, TYPE, simd_##type, simd_greater_##type(a, b))                \
  BINARY(X, PDRT_IR_FLOOR_DIVIDE, TYPE, simd_##type, outlined_floor_divide_##type(a, b))           \
  X(PDRT_IR_FLOOR_DIVIDE, TYPE, simd_##type, quotient_##type(a, b), ACCUMULATOR, SCALAR, NONE)     \
  BINARY(X, PDRT_IR_MODULO, TYPE, simd_##type, outlined_modulo_##type(a, b))                       \
  X(PDRT_IR_MODULO, TYPE, word,                                                                    \
    (a - (word)quotient_##type((simd_##type)a, (simd_##type)b) * b) & (word)(b != 0), ACCUMULATOR, \
    SCALAR, NONE)                                                                                  \
  BINARY(X, PDRT_IR_INTEGER_POW, TYPE, simd_##type, outlined_integer_pow_##type(a, b))             \
  FREQUENT_UNARY(X, PDRT_IR_NEGATE, TYPE, word, -a)                                                \
  FREQUENT_UNARY(X, PDRT_IR_NOT, TYPE, word, ~a)                                                   \
  FREQUENT_UNARY(X, PDRT_IR_ABS, TYPE, simd_##type, simd_greater_##type(a, (simd_##type)(-(word)a)))

#define HANDLERS(X)                                                                         \
  HANDLERS_OF(X, I32, i32, simd_u32, 32)                                                    \
  HANDLERS_OF(X, I64, i64, simd_u64, 64)                                                    \
  BINARY_WITH_SCALAR(X, PDRT_IR_MULTIPLY_HIGH, I32, simd_i32, simd_multiply_high_i32(a, b)) \
  BINARY(X, PDRT_IR_MULTIPLY_HIGH, I64, simd_i64, outlined_multiply_high_i64(a, b))

HANDLERS(DEFINE_HANDLER)
const machine_handler PART(integer_handlers)[] = {HANDLERS(LIST_HANDLER){0}};
