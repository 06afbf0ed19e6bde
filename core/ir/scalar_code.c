#include "ir/scalar_code.h"

#include <inttypes.h>
#include <pdrt/float_mode.h>
#include <pdrt/kernel_math.h>

#include "ir/expr.h"

static double sigmoid(double x) {
  double small = exp(-fabs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

static double real_arithmetic(unsigned opcode, double a, double b, double c) {
  static double (*const unary[PDRT_IR_OPCODE_COUNT])(double) = {
      [PDRT_IR_ABS] = fabs,        [PDRT_IR_SQRT] = sqrt,   [PDRT_IR_FLOOR] = floor,
      [PDRT_IR_CEIL] = ceil,       [PDRT_IR_ROUND] = rint,  [PDRT_IR_TRUNC] = trunc,
      [PDRT_IR_EXP] = exp,         [PDRT_IR_EXPM1] = expm1, [PDRT_IR_LOG] = log,
      [PDRT_IR_LOG1P] = log1p,     [PDRT_IR_LOG2] = log2,   [PDRT_IR_LOG10] = log10,
      [PDRT_IR_SIN] = sin,         [PDRT_IR_COS] = cos,     [PDRT_IR_TAN] = tan,
      [PDRT_IR_SIGMOID] = sigmoid, [PDRT_IR_TANH] = tanh,   [PDRT_IR_ERF] = erf};
  /* clang-format off */
  switch (opcode) {
    case PDRT_IR_NEGATE: return -a;
    case PDRT_IR_ADD: return a + b;
    case PDRT_IR_SUBTRACT: return a - b;
    case PDRT_IR_MULTIPLY: return a * b;
    case PDRT_IR_DIVIDE: return a / b;
    case PDRT_IR_FLOOR_DIVIDE: return pdrt_math_floor_divide_f64(a, b);
    case PDRT_IR_MODULO: return pdrt_math_modulo_f64(a, b);
    case PDRT_IR_MINIMUM: return pdrt_math_minimum_f64(a, b);
    case PDRT_IR_MAXIMUM: return pdrt_math_maximum_f64(a, b);
    case PDRT_IR_ATAN2: return atan2(a, b);
    case PDRT_IR_POW: return pow(a, b);
    case PDRT_IR_FMA: return fma(a, b, c);
    default: return unary[opcode] ? unary[opcode](a) : NAN;
  }
  /* clang-format on */
}

static uint64_t from_real(const pdrt_ir_instruction *instruction, const uint64_t arguments[3]) {
  double a = pdrt_math_f64_from_bits(arguments[0]);
  double b = pdrt_math_f64_from_bits(arguments[1]);
  double c = pdrt_math_f64_from_bits(arguments[2]);
  /* clang-format off */
  switch (instruction->opcode) {
    case PDRT_IR_EQUAL: return a == b;
    case PDRT_IR_NOT_EQUAL: return a != b;
    case PDRT_IR_LESS: return a < b;
    case PDRT_IR_LESS_EQUAL: return a <= b;
    case PDRT_IR_BIT_CAST: return arguments[0];
    case PDRT_IR_ROUND_F16: return pdrt_math_bits_f32(pdrt_math_round_f16_f64(a));
    case PDRT_IR_ROUND_BF16: return pdrt_math_bits_f32(pdrt_math_round_bf16_f64(a));
    case PDRT_IR_CAST: break;
    default: return pdrt_math_bits_f64(real_arithmetic(instruction->opcode, a, b, c));
  }
  switch (instruction->type) {
    case PDRT_F32: return pdrt_math_bits_f32((float)a);
    case PDRT_I32: return (uint32_t)pdrt_math_i32_from_f64(a);
    case PDRT_I64: return (uint64_t)pdrt_math_i64_from_f64(a);
    default: return a != 0;
  }
  /* clang-format on */
}

/* Also for bools, which are 0 or 1. */
static uint64_t from_integer(const pdrt_ir_instruction *instruction, const uint64_t arguments[3]) {
  uint64_t x = arguments[0];
  uint64_t y = arguments[1];
  int64_t a = (int64_t)x;
  int64_t b = (int64_t)y;
  /* clang-format off */
  switch (instruction->opcode) {
    case PDRT_IR_NEGATE: return -x;
    case PDRT_IR_ABS: return a < 0 ? -x : x;
    case PDRT_IR_NOT: return instruction->type == PDRT_BOOL ? !x : ~x;
    case PDRT_IR_ADD: return x + y;
    case PDRT_IR_SUBTRACT: return x - y;
    case PDRT_IR_MULTIPLY: return x * y;
    case PDRT_IR_FLOOR_DIVIDE: return (uint64_t)pdrt_math_floor_divide_i64(a, b);
    case PDRT_IR_MODULO: return (uint64_t)pdrt_math_modulo_i64(a, b);
    case PDRT_IR_INTEGER_POW: return (uint64_t)pdrt_math_integer_pow_i64(a, b);
    case PDRT_IR_MULTIPLY_HIGH: return (uint64_t)pdrt_math_multiply_high_i64(a, b);
    case PDRT_IR_MINIMUM: return a < b ? x : y;
    case PDRT_IR_MAXIMUM: return a > b ? x : y;
    case PDRT_IR_AND: return x & y;
    case PDRT_IR_OR: return x | y;
    case PDRT_IR_XOR: return x ^ y;
    case PDRT_IR_SHIFT_LEFT: return x << (y & 63);
    case PDRT_IR_SHIFT_RIGHT: return x >> (y & 63);
    case PDRT_IR_EQUAL: return a == b;
    case PDRT_IR_NOT_EQUAL: return a != b;
    case PDRT_IR_LESS: return a < b;
    case PDRT_IR_LESS_EQUAL: return a <= b;
    case PDRT_IR_SELECT: return x ? y : arguments[2];
    case PDRT_IR_BIT_CAST: return x;
    case PDRT_IR_NORMAL: return pdrt_math_bits_f64(pdrt_math_normal_i64(a));
    case PDRT_IR_ROUND_F16: return pdrt_math_bits_f32(pdrt_math_round_f16_i64(a));
    case PDRT_IR_ROUND_BF16: return pdrt_math_bits_f32(pdrt_math_round_bf16_i64(a));
    default: break;
  }
  switch (instruction->type) {
    case PDRT_F32: return pdrt_math_bits_f32((float)a);
    case PDRT_F64: return pdrt_math_bits_f64((double)a);
    case PDRT_I32: return (uint32_t)x;
    case PDRT_I64: return x;
    default: return x != 0;
  }
  /* clang-format on */
}

static pdrt_status check(const pdrt_ir_instruction *instruction, int64_t a, int64_t b) {
  if (instruction->opcode == PDRT_IR_INTEGER_POW) {
    if (b >= 0) return PDRT_OK;
    return pdrt_fail(PDRT_OUT_OF_RANGE,
                     "the integer %" PRId64 " cannot be raised to the negative power %" PRId64
                     "; make one of them a float",
                     a, b);
  }
  bool fits = instruction->slot == PDRT_U8 ? a >= 0 && a <= UINT8_MAX : a == (int32_t)a;
  if (fits) return PDRT_OK;
  return pdrt_fail(PDRT_OUT_OF_RANGE, "the scalar %" PRId64 " does not fit in %s", a,
                   pdrt_type_name(instruction->slot));
}

pdrt_status pdrt_scalar_code_step(const pdrt_ir_instruction *instruction, pdrt_type argument_type,
                                  const uint64_t arguments[3], uint64_t *out_bits) {
  if (instruction->flags & PDRT_SCALAR_CHECKED) {
    PDRT_TRY(check(instruction, (int64_t)arguments[0], (int64_t)arguments[1]));
  }
  *out_bits = argument_type == PDRT_F64 ? from_real(instruction, arguments)
                                        : from_integer(instruction, arguments);
  return PDRT_OK;
}

pdrt_status pdrt_scalar_code_run(const pdrt_lowering *lowering, const pdrt_scalar *scalars,
                                 uint64_t *out_values) {
  const pdrt_ir_instruction *code = lowering->scalar_code;
  pdrt_status status = PDRT_OK;
  pdrt_float_mode mode = pdrt_float_mode_enter();
  for (size_t i = 0; i < lowering->scalar_code_count && status == PDRT_OK; i++) {
    const pdrt_ir_instruction *instruction = &code[i];
    const uint16_t *from = instruction->arguments;
    if (instruction->opcode == PDRT_IR_CONSTANT) {
      out_values[i] = instruction->bits;
    } else if (instruction->opcode == PDRT_IR_SCALAR) {
      out_values[i] = pdrt_scalar_bits(scalars[instruction->slot]);
    } else {
      uint64_t arguments[] = {out_values[from[0]], out_values[from[1]], out_values[from[2]]};
      status = pdrt_scalar_code_step(instruction, code[from[0]].type, arguments, &out_values[i]);
      if (status != PDRT_OK && lowering->expr) {
        status = pdrt_syntax_blame(&lowering->expr->syntax, instruction->bits, status);
      }
    }
  }
  pdrt_float_mode_leave(mode);
  return status;
}
