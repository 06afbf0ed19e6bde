#include "reference/arithmetic.h"

#include <math.h>
#include <pdrt/kernel_math.h>

#include "reference/value.h"

static long double sigmoidl(long double x) {
  return 1 / (1 + expl(-x));
}

/* The f64 forms are computed wider, which leaves all of the allowed error to the backend. */
static const struct {
  float (*narrow)(float);
  long double (*wide)(long double);
} unary_math[PDRT_IR_OPCODE_COUNT] = {
    [PDRT_IR_EXP] = {pdrt_math_exp_f32, expl},
    [PDRT_IR_EXPM1] = {pdrt_math_expm1_f32, expm1l},
    [PDRT_IR_LOG] = {pdrt_math_log_f32, logl},
    [PDRT_IR_LOG1P] = {pdrt_math_log1p_f32, log1pl},
    [PDRT_IR_LOG2] = {pdrt_math_log2_f32, log2l},
    [PDRT_IR_LOG10] = {pdrt_math_log10_f32, log10l},
    [PDRT_IR_SIN] = {pdrt_math_sin_f32, sinl},
    [PDRT_IR_COS] = {pdrt_math_cos_f32, cosl},
    [PDRT_IR_TAN] = {pdrt_math_tan_f32, tanl},
    [PDRT_IR_TANH] = {pdrt_math_tanh_f32, tanhl},
    [PDRT_IR_SIGMOID] = {pdrt_math_sigmoid_f32, sigmoidl},
    [PDRT_IR_ERF] = {pdrt_math_erf_f32, erfl},
};

static double apply_math(unsigned opcode, bool narrow, double a, double b) {
  if (opcode == PDRT_IR_ATAN2) {
    return narrow ? pdrt_math_atan2_f32((float)a, (float)b) : (double)atan2l(a, b);
  }
  /* Not powl: glibc's gives infinity for minus infinity to the power -2^63. */
  if (opcode == PDRT_IR_POW) return narrow ? pdrt_math_pow_f32((float)a, (float)b) : pow(a, b);
  return narrow ? unary_math[opcode].narrow((float)a) : (double)unary_math[opcode].wide(a);
}

static double real_minimum(double a, double b) {
  if (isnan(a) || isnan(b)) return NAN;
  return a < b || (a == b && signbit(a)) ? a : b;
}

/* An f32 sum, product, quotient or root is the same whether or not it was first rounded to f64. */
static double apply_real(unsigned opcode, bool narrow, double a, double b, double c) {
  switch (opcode) {
    case PDRT_IR_NEGATE:
      return -a;
    case PDRT_IR_ABS:
      return fabs(a);
    case PDRT_IR_SQRT:
      return sqrt(a);
    case PDRT_IR_FLOOR:
      return floor(a);
    case PDRT_IR_CEIL:
      return ceil(a);
    case PDRT_IR_ROUND:
      return nearbyint(a);
    case PDRT_IR_TRUNC:
      return trunc(a);
    case PDRT_IR_ADD:
      return a + b;
    case PDRT_IR_SUBTRACT:
      return a - b;
    case PDRT_IR_MULTIPLY:
      return a * b;
    case PDRT_IR_DIVIDE:
      return a / b;
    case PDRT_IR_FLOOR_DIVIDE:
      return narrow ? pdrt_math_floor_divide_f32((float)a, (float)b)
                    : pdrt_math_floor_divide_f64(a, b);
    case PDRT_IR_MODULO:
      return narrow ? pdrt_math_modulo_f32((float)a, (float)b) : pdrt_math_modulo_f64(a, b);
    case PDRT_IR_MINIMUM:
      return real_minimum(a, b);
    case PDRT_IR_MAXIMUM:
      return -real_minimum(-a, -b);
    case PDRT_IR_FMA:
      return narrow ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    default:
      return apply_math(opcode, narrow, a, b);
  }
}

static uint64_t floor_divide(int64_t a, int64_t b) {
  if (b == 0) return 0;
  if (b == -1) return -(uint64_t)a;
  return (uint64_t)(a / b - (a % b != 0 && (a < 0) != (b < 0)));
}

static uint64_t integer_pow(int64_t a, int64_t b) {
  if (b < 0 && a != 1 && a != -1) return 0;
  uint64_t result = 1;
  uint64_t square = (uint64_t)a;
  for (uint64_t rest = (uint64_t)b; rest; rest >>= 1) {
    if (rest & 1) result *= square;
    square *= square;
  }
  return result;
}

/* The result may have bits past the type's width. */
static uint64_t apply_integer(unsigned opcode, pdrt_type type, uint64_t a, uint64_t b) {
  unsigned width = type == PDRT_I64 ? 64 : 32;
  int64_t x = value_to_integer(type, a);
  int64_t y = value_to_integer(type, b);
  switch (opcode) {
    case PDRT_IR_NEGATE:
      return -a;
    case PDRT_IR_ABS:
      return x < 0 ? -a : a;
    case PDRT_IR_NOT:
      return ~a;
    case PDRT_IR_ADD:
      return a + b;
    case PDRT_IR_SUBTRACT:
      return a - b;
    case PDRT_IR_MULTIPLY:
      return a * b;
    case PDRT_IR_FLOOR_DIVIDE:
      return floor_divide(x, y);
    case PDRT_IR_MODULO:
      return b ? a - floor_divide(x, y) * b : 0;
    case PDRT_IR_INTEGER_POW:
      return integer_pow(x, y);
    case PDRT_IR_MULTIPLY_HIGH:
      return (uint64_t)((__uint128_t)a * b >> width);
    case PDRT_IR_MINIMUM:
      return x < y ? a : b;
    case PDRT_IR_MAXIMUM:
      return x > y ? a : b;
    case PDRT_IR_AND:
      return a & b;
    case PDRT_IR_OR:
      return a | b;
    case PDRT_IR_XOR:
      return a ^ b;
    case PDRT_IR_SHIFT_LEFT:
      return a << b % width;
    default:
      return a >> b % width;
  }
}

static uint64_t apply_plain(unsigned opcode, pdrt_type type, uint64_t a, uint64_t b, uint64_t c) {
  if (!pdrt_type_is_float(type)) return value_wrap(type, apply_integer(opcode, type, a, b));
  return value_from_real(type, apply_real(opcode, type == PDRT_F32, value_to_real(type, a),
                                          value_to_real(type, b), value_to_real(type, c)));
}

static bool compare(unsigned opcode, pdrt_type type, uint64_t a, uint64_t b) {
  bool real = pdrt_type_is_float(type);
  bool equal = real ? value_to_real(type, a) == value_to_real(type, b) : a == b;
  bool less = real ? value_to_real(type, a) < value_to_real(type, b)
                   : value_to_integer(type, a) < value_to_integer(type, b);
  if (opcode == PDRT_IR_EQUAL) return equal;
  if (opcode == PDRT_IR_NOT_EQUAL) return !equal;
  return less || (opcode == PDRT_IR_LESS_EQUAL && equal);
}

static uint64_t cast_real(pdrt_type type, double a) {
  if (pdrt_type_is_float(type)) return value_from_real(type, a);
  if (type == PDRT_BOOL) return a != 0;
  uint64_t least = (uint64_t)1 << (type == PDRT_I64 ? 63 : 31);
  if (isnan(a)) return 0;
  if (a >= (double)least) return least - 1;
  return a <= -(double)least ? least : value_wrap(type, (uint64_t)(int64_t)a);
}

static uint64_t cast_integer(pdrt_type type, int64_t a) {
  if (type == PDRT_F32) return value_from_real(type, (float)a);
  if (type == PDRT_F64) return value_from_real(type, (double)a);
  return type == PDRT_BOOL ? a != 0 : value_wrap(type, (uint64_t)a);
}

/* The nearest number of `digits` binary digits in the format whose finite numbers lie below
 * 2^limit. A long double holds every i64 and f64 exactly, so this is the only rounding. */
static uint64_t round_to_format(pdrt_type given, uint64_t a, int digits, int limit) {
  long double exact = pdrt_type_is_float(given) ? (long double)value_to_real(given, a)
                                                : (long double)value_to_integer(given, a);
  if (!isfinite(exact)) return value_from_real(PDRT_F32, (double)exact);
  int exponent = 0;
  frexpl(exact, &exponent);
  if (exponent < 3 - limit) exponent = 3 - limit;
  double rounded = ldexp((double)rintl(ldexpl(exact, digits - exponent)), exponent - digits);
  if (fabs(rounded) >= ldexp(1, limit)) rounded = copysign(INFINITY, rounded);
  return value_from_real(PDRT_F32, rounded);
}

static uint64_t convert(const pdrt_ir_instruction *instruction, pdrt_type given, uint64_t a) {
  switch (instruction->opcode) {
    case PDRT_IR_CAST:
      return pdrt_type_is_float(given)
                 ? cast_real(instruction->type, value_to_real(given, a))
                 : cast_integer(instruction->type, value_to_integer(given, a));
    case PDRT_IR_ROUND_F16:
      return round_to_format(given, a, 11, 16);
    case PDRT_IR_ROUND_BF16:
      return round_to_format(given, a, 8, 128);
    case PDRT_IR_NORMAL:
      return value_from_real(instruction->type, given == PDRT_I32
                                                    ? pdrt_math_normal_i32((int32_t)a)
                                                    : pdrt_math_normal_i64((int64_t)a));
    default:
      return a;
  }
}

uint64_t reference_apply(const pdrt_ir_instruction *instruction, pdrt_type given,
                         const uint64_t arguments[3]) {
  switch (pdrt_ir_describe(instruction->opcode)->form) {
    case PDRT_IR_FORM_COMPARE:
      return compare(instruction->opcode, given, arguments[0], arguments[1]);
    case PDRT_IR_FORM_SELECT:
      return arguments[0] ? arguments[1] : arguments[2];
    case PDRT_IR_FORM_CONVERT:
      return convert(instruction, given, arguments[0]);
    default:
      return apply_plain(instruction->opcode, given, arguments[0], arguments[1], arguments[2]);
  }
}

static double sum_in_lanes(pdrt_type type, const uint64_t *terms, uint64_t count) {
  double lanes[PDRT_IR_SUM_LANES] = {0};
  for (uint64_t i = 0; i < count; i++) {
    lanes[i % PDRT_IR_SUM_LANES] += value_to_real(type, terms[i]);
  }
  for (int width = PDRT_IR_SUM_LANES / 2; width; width /= 2) {
    for (int lane = 0; lane < width; lane++) lanes[lane] += lanes[lane + width];
  }
  return lanes[0];
}

static double sum_reals(pdrt_type type, uint64_t *terms, uint64_t count, bool is_chunk) {
  if (count <= PDRT_IR_SUM_LANES && !is_chunk) {
    double sum = 0;
    for (uint64_t i = 0; i < count; i++) sum += value_to_real(type, terms[i]);
    return sum;
  }
  if (count <= PDRT_IR_SUM_CHUNK) return sum_in_lanes(type, terms, count);
  uint64_t chunks = 0;
  for (uint64_t start = 0; start < count; start += PDRT_IR_SUM_CHUNK) {
    uint64_t length = count - start < PDRT_IR_SUM_CHUNK ? count - start : PDRT_IR_SUM_CHUNK;
    terms[chunks++] = value_from_real(PDRT_F64, sum_in_lanes(type, terms + start, length));
  }
  return sum_reals(PDRT_F64, terms, chunks, false);
}

uint64_t reference_reduce(const pdrt_ir_instruction *instruction, pdrt_type given, uint64_t *terms,
                          uint64_t count) {
  unsigned opcode = instruction->opcode;
  uint64_t result = 0;
  if (opcode != PDRT_IR_ROW_SUM && opcode != PDRT_IR_SEGMENT_SUM) {
    bool least = opcode == PDRT_IR_ROW_MIN || opcode == PDRT_IR_SEGMENT_MIN;
    result = terms[0];
    for (uint64_t i = 1; i < count; i++) {
      result = apply_plain(least ? PDRT_IR_MINIMUM : PDRT_IR_MAXIMUM, given, result, terms[i], 0);
    }
  } else if (pdrt_type_is_float(given)) {
    bool is_chunk = instruction->flags & PDRT_IR_CHUNK;
    result = value_from_real(PDRT_F64, sum_reals(given, terms, count, is_chunk));
  } else {
    for (uint64_t i = 0; i < count; i++) result += (uint64_t)value_to_integer(given, terms[i]);
  }
  return result;
}

uint64_t reference_random(pdrt_type type, uint64_t key, uint64_t counter, uint64_t position) {
  if (type == PDRT_I32) return (uint32_t)pdrt_math_random_i32(key, counter, position);
  return (uint64_t)pdrt_math_random_i64(key, counter, position);
}
