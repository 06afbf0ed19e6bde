/* Arithmetic on f32 and f64. */
#include "kernel/isa/handler.h"

OUTLINE_BINARY(floor_divide_f32, simd_f32)
OUTLINE_BINARY(floor_divide_f64, simd_f64)
OUTLINE_BINARY(modulo_f32, simd_f32)
OUTLINE_BINARY(modulo_f64, simd_f64)

#define ADDITION(X, ...)                     \
  FREQUENT_BINARY(X, __VA_ARGS__)            \
  X(__VA_ARGS__, ACCUMULATOR, PRODUCT, NONE) \
  X(__VA_ARGS__, MEMORY, PRODUCT, NONE)

#define SUBTRACTION(X, ...) \
  ADDITION(X, __VA_ARGS__)  \
  REVERSED(X, __VA_ARGS__)

#define MULTIPLICATION(X, ...) \
  ADDITION(X, __VA_ARGS__)     \
  X(__VA_ARGS__, ACCUMULATOR, ACCUMULATOR, NONE)

#define DIVISION(X, ...)         \
  ORDERED_BINARY(X, __VA_ARGS__) \
  X(__VA_ARGS__, PRODUCT, ACCUMULATOR, NONE)

#define FUSED(X, ...)                         \
  X(__VA_ARGS__, ACCUMULATOR, MEMORY, MEMORY) \
  X(__VA_ARGS__, ACCUMULATOR, MEMORY, SCALAR) \
  X(__VA_ARGS__, ACCUMULATOR, SCALAR, MEMORY) \
  X(__VA_ARGS__, ACCUMULATOR, SCALAR, SCALAR) \
  X(__VA_ARGS__, MEMORY, MEMORY, ACCUMULATOR) \
  X(__VA_ARGS__, MEMORY, SCALAR, ACCUMULATOR)

#define HANDLERS_OF(X, TYPE, type)                                                       \
  ADDITION(X, PDRT_IR_ADD, TYPE, simd_##type, (a + b))                                   \
  SUBTRACTION(X, PDRT_IR_SUBTRACT, TYPE, simd_##type, (a - b))                           \
  MULTIPLICATION(X, PDRT_IR_MULTIPLY, TYPE, simd_##type, (a * b))                        \
  DIVISION(X, PDRT_IR_DIVIDE, TYPE, simd_##type, (a / b))                                \
  FUSED(X, PDRT_IR_FMA, TYPE, simd_##type, simd_fma_##type(a, b, c))                     \
  FREQUENT_BINARY(X, PDRT_IR_MINIMUM, TYPE, simd_##type, simd_minimum_##type(a, b))      \
  FREQUENT_BINARY(X, PDRT_IR_MAXIMUM, TYPE, simd_##type, simd_maximum_##type(a, b))      \
  BINARY(X, PDRT_IR_FLOOR_DIVIDE, TYPE, simd_##type, outlined_floor_divide_##type(a, b)) \
  BINARY(X, PDRT_IR_MODULO, TYPE, simd_##type, outlined_modulo_##type(a, b))             \
  FREQUENT_UNARY(X, PDRT_IR_NEGATE, TYPE, simd_##type, -a)                               \
  FREQUENT_UNARY(X, PDRT_IR_ABS, TYPE, simd_##type, simd_abs_##type(a))                  \
  UNARY(X, PDRT_IR_SQRT, TYPE, simd_##type, simd_sqrt_##type(a))                         \
  UNARY(X, PDRT_IR_FLOOR, TYPE, simd_##type, simd_floor_##type(a))                       \
  UNARY(X, PDRT_IR_CEIL, TYPE, simd_##type, simd_ceil_##type(a))                         \
  UNARY(X, PDRT_IR_ROUND, TYPE, simd_##type, simd_round_##type(a))                       \
  UNARY(X, PDRT_IR_TRUNC, TYPE, simd_##type, simd_trunc_##type(a))

#define HANDLERS(X) HANDLERS_OF(X, F32, f32) HANDLERS_OF(X, F64, f64)

HANDLERS(DEFINE_HANDLER)
const machine_handler PART(float_handlers)[] = {HANDLERS(LIST_HANDLER){0}};
