#include "ir/model.h"

#include <pdrt/kernel_math.h>

/* clang-format off */
const spelling spellings[OPERATION_COUNT] = {
    {"+", 2}, {"-", 2}, {"*", 2}, {"//", 2}, {"%", 2}, {"minimum", 2}, {"maximum", 2}, {"-", 1},
    {"abs", 1}, {"sign", 1}, {"square", 1}, {"fma", 3}, {"**", 2}, {"/", 2}, {"reciprocal", 1},
    {"floor", 1}, {"ceil", 1}, {"round", 1}, {"trunc", 1}, {"&", 2}, {"|", 2}, {"^", 2}, {"~", 1},
    {"where", 3}, {"==", 2}, {"!=", 2}, {"<", 2}, {"<=", 2}, {">", 2}, {">=", 2}, {"isnan", 1},
    {"isinf", 1}, {"isfinite", 1}, {"sqrt", 1}, {"rsqrt", 1}, {"arctan2", 2}, {"exp", 1},
    {"expm1", 1}, {"log", 1}, {"log1p", 1}, {"log2", 1}, {"log10", 1}, {"sin", 1}, {"cos", 1},
    {"tan", 1}, {"tanh", 1}, {"sigmoid", 1}, {"erf", 1}};
/* clang-format on */

int kind_of(pdrt_type type) {
  return pdrt_type_is_float(type) ? 2 : type != PDRT_BOOL;
}

tensor tensor_make(pdrt_type type, pdrt_shape shape) {
  return (tensor){type, false, shape, new_numbers(shape_size(shape))};
}

/* ---- Types ---- */

static pdrt_type settled(const model *self, tensor x) {
  return x.is_weak && x.type == PDRT_F64 ? self->default_float : x.type;
}

/* Whether every value of `narrow` is one of `wide`, or as NumPy has it, of i64 one of f64. */
static bool holds(pdrt_type wide, pdrt_type narrow) {
  if (wide == narrow || wide == PDRT_F64) return true;
  if (kind_of(wide) < kind_of(narrow)) return false;
  return pdrt_type_size(wide) > pdrt_type_size(narrow) || narrow == PDRT_BOOL;
}

static tensor meet(const model *self, tensor a, tensor b) {
  if (b.is_weak && kind_of(b.type) <= kind_of(a.type)) return a;
  if (a.is_weak && kind_of(a.type) <= kind_of(b.type)) return b;
  if (a.is_weak || b.is_weak) {
    return a.is_weak && b.is_weak ? a : (tensor){settled(self, a.is_weak ? a : b)};
  }
  if (holds(a.type, b.type)) return a;
  if (holds(b.type, a.type)) return b;
  return (tensor){kind_of(a.type) == kind_of(b.type) ? PDRT_F32 : self->default_float};
}

static bool is_comparison(operation which) {
  return which >= EQUAL && which < SQRT;
}

static bool keeps_bools(operation which, bool is_weak) {
  if (which >= FLOOR) return true;
  return !is_weak && (which == ADD || which == MULTIPLY || which == MINIMUM || which == MAXIMUM ||
                      which == ABS);
}

tensor model_working_type(const model *self, operation which, const tensor *arguments) {
  tensor common = arguments[which == WHERE];
  for (size_t i = 1; i < spellings[which].arity; i++) common = meet(self, common, arguments[i]);
  common = (tensor){common.type, common.is_weak};
  if (which == WHERE && !arguments[0].is_weak) return (tensor){settled(self, common)};
  if (kind_of(common.type) == 2) return common;
  if (which >= SQRT || which == DIVIDE || (which == RECIPROCAL && common.is_weak)) {
    if (common.is_weak) return (tensor){PDRT_F64, true};
    return (tensor){which >= SQRT && pdrt_type_size(common.type) == 1 ? PDRT_F16
                                                                      : self->default_float};
  }
  if (which == ROUND && common.type == PDRT_BOOL && !common.is_weak) return (tensor){PDRT_F16};
  if (common.type == PDRT_BOOL && !keeps_bools(which, common.is_weak)) {
    common.type = common.is_weak ? PDRT_I64 : PDRT_U8;
  }
  return common;
}

static pdrt_type computed_in(pdrt_type type) {
  return type == PDRT_F16 || type == PDRT_BF16 ? PDRT_F32 : type;
}

/* ---- One element ---- */

static double rounded(double x, pdrt_type type) {
  return type == PDRT_F32 ? (float)x : x;
}

static double real_modulo(double a, double b, pdrt_type type) {
  double rest = fmod(a, b);
  if (rest == 0) return copysign(0, b);
  return (rest < 0) != (b < 0) ? rounded(rest + b, type) : rest;
}

/* As Python does it: from the exact remainder, then to the nearest integer. */
static double real_floor_divide(double a, double b, pdrt_type type) {
  if (b == 0) return a / b;
  double rest = fmod(a, b);
  double quotient = rounded(rounded(a - rest, type) / b, type);
  if (rest != 0 && (rest < 0) != (b < 0)) quotient = rounded(quotient - 1, type);
  if (quotient == 0) return copysign(0, a / b);
  return quotient - floor(quotient) > 0.5 ? floor(quotient) + 1 : floor(quotient);
}

static double real_result(operation which, pdrt_type type, double a, double b, double c) {
  static float (*const math[OPERATION_COUNT])(float) = {
      [EXP] = pdrt_math_exp_f32,   [EXPM1] = pdrt_math_expm1_f32,
      [LOG] = pdrt_math_log_f32,   [LOG1P] = pdrt_math_log1p_f32,
      [LOG2] = pdrt_math_log2_f32, [LOG10] = pdrt_math_log10_f32,
      [SIN] = pdrt_math_sin_f32,   [COS] = pdrt_math_cos_f32,
      [TAN] = pdrt_math_tan_f32,   [TANH] = pdrt_math_tanh_f32,
      [ERF] = pdrt_math_erf_f32,   [SIGMOID] = pdrt_math_sigmoid_f32};
  /* clang-format off */
  switch (which) {
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case MULTIPLY: return a * b;
    case DIVIDE: return a / b;
    case FLOOR_DIVIDE: return real_floor_divide(a, b, type);
    case MODULO: return real_modulo(a, b, type);
    case NEGATE: return -a;
    case ABS: return fabs(a);
    case SIGN: return isnan(a) ? a : (a > 0) - (a < 0);
    case SQUARE: return a * a;
    case FMA: return type == PDRT_F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    case RECIPROCAL: return 1 / a;
    case FLOOR: return floor(a);
    case CEIL: return ceil(a);
    case ROUND: return rint(a);
    case TRUNC: return trunc(a);
    case SQRT: return sqrt(a);
    case RSQRT: return 1 / rounded(sqrt(a), type);
    case POWER: return pdrt_math_pow_f32((float)a, (float)b);
    case ARCTAN2: return pdrt_math_atan2_f32((float)a, (float)b);
    default: return math[which]((float)a);
  }
  /* clang-format on */
}

static uint64_t integer_power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t result = 1;
  for (int bit = 63; bit >= 0; bit--) {
    result *= result * ((uint64_t)exponent >> bit & 1 ? (uint64_t)base : 1);
  }
  return result;
}

static uint64_t integer_floor_divide(int64_t a, int64_t b) {
  if (b == 0 || b == -1) return (uint64_t)a * (uint64_t)b;
  return (uint64_t)(a / b - (a % b != 0 && (a < 0) != (b < 0)));
}

static uint64_t integer_result(operation which, pdrt_type type, int64_t a, int64_t b, int64_t c) {
  uint64_t x = (uint64_t)a;
  uint64_t y = (uint64_t)b;
  /* clang-format off */
  switch (which) {
    case ADD: return x + y;
    case SUBTRACT: return x - y;
    case MULTIPLY: return x * y;
    case FLOOR_DIVIDE: return integer_floor_divide(a, b);
    case MODULO: return b ? x - integer_floor_divide(a, b) * y : 0;
    case NEGATE: return -x;
    case ABS: return a < 0 ? -x : x;
    case SIGN: return (uint64_t)(a > 0) - (a < 0);
    case SQUARE: return x * x;
    case FMA: return x * y + (uint64_t)c;
    case POWER: return integer_power(a, b);
    case RECIPROCAL: return integer_power(a, -1);
    case AND: return x & y;
    case OR: return x | y;
    case XOR: return x ^ y;
    case NOT: return type == PDRT_BOOL ? !x : ~x;
    default: return x;
  }
  /* clang-format on */
}

static bool comparison_result(operation which, long double a, long double b) {
  /* clang-format off */
  switch (which) {
    case EQUAL: return a == b;
    case NOT_EQUAL: return a != b;
    case LESS: return a < b;
    case LESS_EQUAL: return a <= b;
    case GREATER: return a > b;
    case GREATER_EQUAL: return a >= b;
    case ISNAN: return isnan(a);
    case ISINF: return isinf(a);
    default: return isfinite(a);
  }
  /* clang-format on */
}

static number result_of(operation which, pdrt_type type, const number x[3]) {
  if (which == WHERE) return x[0].integer ? x[1] : x[2];
  if (which == MINIMUM || which == MAXIMUM) return number_extreme(x[0], x[1], which == MAXIMUM);
  if (is_comparison(which)) {
    return pdrt_integer(comparison_result(which, number_value(x[0]), number_value(x[1])));
  }
  if (kind_of(type) == 2) {
    return pdrt_real(rounded(real_result(which, type, x[0].real, x[1].real, x[2].real), type));
  }
  uint64_t whole = integer_result(which, type, x[0].integer, x[1].integer, x[2].integer);
  return number_cast(pdrt_integer((int64_t)whole), type);
}

/* ---- Tensors ---- */

static pdrt_shape broadcast(pdrt_shape a, pdrt_shape b) {
  if (a.rank < b.rank) return broadcast(b, a);
  for (size_t i = 0; i < b.rank; i++) {
    if (b.dims[i] != 1) a.dims[a.rank - b.rank + i] = b.dims[i];
  }
  return a;
}

/* The element of `x` at a position of a shape that it broadcasts to. */
static number element_at(const tensor *x, const pdrt_shape *shape, size_t position) {
  size_t index = 0;
  size_t step = 1;
  for (size_t back = 1; back <= x->shape.rank; back++) {
    size_t extent = shape->dims[shape->rank - back];
    size_t own = x->shape.dims[x->shape.rank - back];
    if (own != 1) index += position % extent * step;
    position /= extent;
    step *= own;
  }
  return x->values[index];
}

tensor model_cast(tensor x, pdrt_type type) {
  tensor result = tensor_make(type, x.shape);
  for (size_t i = 0; i < shape_size(x.shape); i++) {
    result.values[i] = number_cast(x.values[i], type);
  }
  return result;
}

static tensor adapt(model *self, tensor x, pdrt_type type) {
  tensor result = model_cast(x, type);
  if (x.is_weak && kind_of(type) == 1) {
    self->has_overflowed |= result.values[0].integer != x.values[0].integer;
  }
  return result;
}

/* Integers of any size compare, and a weak number is first rounded as the vector's were. */
static pdrt_type compared_in(pdrt_type working, tensor x) {
  if (kind_of(working) < 2) return PDRT_I64;
  return x.is_weak ? working : computed_in(working);
}

tensor model_apply(model *self, operation which, const tensor *arguments) {
  tensor working = model_working_type(self, which, arguments);
  pdrt_type type = computed_in(working.type);
  pdrt_type kept = self->default_float == PDRT_F64 ? working.type : type; /* `numpy_types` */
  size_t arity = spellings[which].arity;
  tensor adapted[3];
  pdrt_shape shape = {0};
  for (size_t i = 0; i < arity; i++) {
    pdrt_type wanted = arguments[i].is_weak ? kept : type;
    if (is_comparison(which)) wanted = compared_in(working.type, arguments[i]);
    adapted[i] = adapt(self, arguments[i], which == WHERE && i == 0 ? PDRT_BOOL : wanted);
    shape = broadcast(shape, arguments[i].shape);
  }
  tensor result = tensor_make(is_comparison(which) ? PDRT_BOOL : working.type, shape);
  result.is_weak = working.is_weak;
  for (size_t at = 0, size = shape_size(shape); at < size; at++) {
    number elements[3] = {0};
    for (size_t i = 0; i < arity; i++) elements[i] = element_at(&adapted[i], &shape, at);
    result.values[at] = result_of(which, type, elements);
  }
  return kept == type || is_comparison(which) ? result : model_cast(result, kept);
}

tensor model_assign(model *self, tensor x, pdrt_type type, pdrt_shape shape) {
  x = adapt(self, x, type);
  tensor result = tensor_make(type, shape);
  for (size_t i = 0; i < shape_size(shape); i++) result.values[i] = element_at(&x, &shape, i);
  return result;
}

static size_t columns_of(pdrt_shape shape) {
  return shape.rank ? shape.dims[shape.rank - 1] : 1;
}

tensor model_coordinate(axis along, pdrt_shape shape) {
  tensor result = tensor_make(PDRT_I64, shape);
  for (size_t i = 0; i < shape_size(shape); i++) {
    const size_t positions[] = {i, i / columns_of(shape), i % columns_of(shape)};
    result.values[i] = pdrt_integer((int64_t)positions[along]);
  }
  return result;
}

static pdrt_type folded_type(const model *self, fold which, tensor x) {
  if (which == ARGMIN || which == ARGMAX) return PDRT_I64;
  if (kind_of(x.type) == 2 || which == MIN || which == MAX) return settled(self, x);
  return which == MEAN ? self->default_float : PDRT_I64;
}

static number fold_line(fold which, pdrt_type from, pdrt_type to, const number *line, size_t count,
                        size_t step) {
  if (which == SUM) return number_cast(number_sum(from, line, count, step), to);
  if (which == MEAN) {
    return number_cast(pdrt_real(number_sum(from, line, count, step).real / (double)count), to);
  }
  size_t found = number_find_extreme(line, count, step, which == MAX || which == ARGMAX);
  if (which == ARGMIN || which == ARGMAX) return pdrt_integer((int64_t)found);
  return number_cast(line[found * step], computed_in(to));
}

tensor model_reduce(const model *self, fold which, axis along, tensor x) {
  pdrt_type type = folded_type(self, which, x);
  if (which == MEAN) x = model_cast(x, PDRT_F64);
  size_t columns = columns_of(x.shape);
  pdrt_shape rows = x.shape;
  if (rows.rank) rows.dims[rows.rank - 1] = 1;
  const pdrt_shape shapes[] = {{0}, rows, pdrt_shape_1d(columns)};
  const size_t counts[] = {shape_size(x.shape), columns, shape_size(rows)};
  tensor result = tensor_make(type, shapes[along]);
  for (size_t i = 0; i < shape_size(result.shape); i++) {
    const number *line = x.values + (!counts[along] ? 0 : along == ALONG_ROWS ? i * columns : i);
    result.values[i] =
        fold_line(which, x.type, type, line, counts[along], along == DOWN_COLUMNS ? columns : 1);
  }
  return result;
}
