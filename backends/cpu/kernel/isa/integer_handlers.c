/* Arithmetic on i32 and i64. What may wrap is done on unsigned lanes. */
#include "kernel/isa/handler.h"

OUTLINE_BINARY(floor_divide_i32, simd_i32)
OUTLINE_BINARY(floor_divide_i64, simd_i64)
OUTLINE_BINARY(modulo_i32, simd_i32)
OUTLINE_BINARY(modulo_i64, simd_i64)
OUTLINE_BINARY(integer_pow_i32, simd_i32)
OUTLINE_BINARY(integer_pow_i64, simd_i64)
OUTLINE_BINARY(multiply_high_i64, simd_i64)

#define HANDLERS_OF(X, TYPE, type, word, width)                                          \
  FREQUENT_BINARY(X, PDRT_IR_ADD, TYPE, word, (a + b))                                   \
  BINARY_WITH_SCALAR(X, PDRT_IR_SUBTRACT, TYPE, word, (a - b))                           \
  REVERSED(X, PDRT_IR_SUBTRACT, TYPE, word, (a - b))                                     \
  BINARY_WITH_SCALAR(X, PDRT_IR_MULTIPLY, TYPE, word, (a * b))                           \
  BINARY_WITH_SCALAR(X, PDRT_IR_AND, TYPE, word, (a & b))                                \
  BINARY_WITH_SCALAR(X, PDRT_IR_OR, TYPE, word, (a | b))                                 \
  BINARY_WITH_SCALAR(X, PDRT_IR_XOR, TYPE, word, (a ^ b))                                \
  BINARY_WITH_SCALAR(X, PDRT_IR_SHIFT_LEFT, TYPE, word, (a << (b % (width))))            \
  FREQUENT_BINARY(X, PDRT_IR_SHIFT_RIGHT, TYPE, word, (a >> (b % (width))))              \
  BINARY_WITH_SCALAR(X, PDRT_IR_MINIMUM, TYPE, simd_##type, simd_minimum_##type(a, b))   \
  BINARY_WITH_SCALAR(X, PDRT_IR_MAXIMUM, TYPE, simd_##type, simd_maximum_##type(a, b))   \
  BINARY(X, PDRT_IR_FLOOR_DIVIDE, TYPE, simd_##type, outlined_floor_divide_##type(a, b)) \
  BINARY(X, PDRT_IR_MODULO, TYPE, simd_##type, outlined_modulo_##type(a, b))             \
  BINARY(X, PDRT_IR_INTEGER_POW, TYPE, simd_##type, outlined_integer_pow_##type(a, b))   \
  UNARY(X, PDRT_IR_NEGATE, TYPE, word, -a)                                               \
  UNARY(X, PDRT_IR_NOT, TYPE, word, ~a)                                                  \
  UNARY(X, PDRT_IR_ABS, TYPE, simd_##type, simd_maximum_##type(a, (simd_##type)(-(word)a)))

#define HANDLERS(X)                                                                         \
  HANDLERS_OF(X, I32, i32, simd_u32, 32)                                                    \
  HANDLERS_OF(X, I64, i64, simd_u64, 64)                                                    \
  BINARY_WITH_SCALAR(X, PDRT_IR_MULTIPLY_HIGH, I32, simd_i32, simd_multiply_high_i32(a, b)) \
  BINARY(X, PDRT_IR_MULTIPLY_HIGH, I64, simd_i64, outlined_multiply_high_i64(a, b))

HANDLERS(DEFINE_HANDLER)
const machine_handler PART(integer_handlers)[] = {HANDLERS(LIST_HANDLER){0}};
