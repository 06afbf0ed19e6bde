/* The "math" opcodes, and normal variates. */
#include "kernel/isa/handler.h"
#include "simd/math_f64.h"

OUTLINE_UNARY(sin_f32, simd_f32)
OUTLINE_UNARY(cos_f32, simd_f32)
OUTLINE_UNARY(tan_f32, simd_f32)
OUTLINE_BINARY(atan2_f32, simd_f32)
OUTLINE_BINARY(pow_f32, simd_f32)
OUTLINE_UNARY(sigmoid_f64, simd_f64)

SIMD_OUTLINED simd_f64 outlined_normal_i64(simd_i64 a) {
  return simd_normal_i64(a);
}

#define SHORT_FUNCTIONS(X, TYPE, type)                             \
  UNARY(X, PDRT_IR_EXP, TYPE, simd_##type, simd_exp_##type(a))     \
  UNARY(X, PDRT_IR_EXPM1, TYPE, simd_##type, simd_expm1_##type(a)) \
  UNARY(X, PDRT_IR_LOG, TYPE, simd_##type, simd_log_##type(a))     \
  UNARY(X, PDRT_IR_LOG1P, TYPE, simd_##type, simd_log1p_##type(a)) \
  UNARY(X, PDRT_IR_LOG2, TYPE, simd_##type, simd_log2_##type(a))   \
  UNARY(X, PDRT_IR_LOG10, TYPE, simd_##type, simd_log10_##type(a)) \
  UNARY(X, PDRT_IR_TANH, TYPE, simd_##type, simd_tanh_##type(a))   \
  UNARY(X, PDRT_IR_ERF, TYPE, simd_##type, simd_erf_##type(a))

#define LONG_FUNCTIONS(X, TYPE, type, prefix)                             \
  UNARY(X, PDRT_IR_SIN, TYPE, simd_##type, prefix##sin_##type(a))         \
  UNARY(X, PDRT_IR_COS, TYPE, simd_##type, prefix##cos_##type(a))         \
  UNARY(X, PDRT_IR_TAN, TYPE, simd_##type, prefix##tan_##type(a))         \
  BINARY(X, PDRT_IR_ATAN2, TYPE, simd_##type, prefix##atan2_##type(a, b)) \
  BINARY(X, PDRT_IR_POW, TYPE, simd_##type, prefix##pow_##type(a, b))

#define HANDLERS(X)                                                 \
  SHORT_FUNCTIONS(X, F32, f32)                                      \
  SHORT_FUNCTIONS(X, F64, f64)                                      \
  LONG_FUNCTIONS(X, F32, f32, outlined_)                            \
  LONG_FUNCTIONS(X, F64, f64, simd_)                                \
  UNARY(X, PDRT_IR_SIGMOID, F32, simd_f32, simd_sigmoid_f32(a))     \
  UNARY(X, PDRT_IR_SIGMOID, F64, simd_f64, outlined_sigmoid_f64(a)) \
  UNARY(X, PDRT_IR_NORMAL, I32, simd_i32, simd_normal_i32(a))       \
  UNARY(X, PDRT_IR_NORMAL, I64, simd_i64, outlined_normal_i64(a))

HANDLERS(DEFINE_HANDLER)
const machine_handler PART(math_handlers)[] = {HANDLERS(LIST_HANDLER){0}};
