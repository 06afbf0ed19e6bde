#include "ir/typing.h"

#include <math.h>
#include <string.h>

#include "base/shape.h"
#include "ir/scalar_code.h"

/* ---- Promotion ---- */

typedef enum kind { KIND_BOOL, KIND_INTEGER, KIND_FLOAT } kind;

static kind kind_of(pdrt_type type) {
  if (pdrt_type_is_float(type)) return KIND_FLOAT;
  return type == PDRT_BOOL ? KIND_BOOL : KIND_INTEGER;
}

pdrt_type pdrt_typing_settle(const pdrt_typing *typing, pdrt_typed value) {
  return value.is_weak && value.type == PDRT_F64 ? typing->default_float : value.type;
}

static pdrt_type promote_strong(const pdrt_typing *typing, pdrt_type a, pdrt_type b) {
  if (a == b || b == PDRT_BOOL) return a;
  if (a == PDRT_BOOL || a == PDRT_U8) return b;
  if (b == PDRT_U8) return a;
  if (a == PDRT_F64 || b == PDRT_F64) return PDRT_F64;
  if (kind_of(a) != kind_of(b)) return typing->default_float;
  return kind_of(a) == KIND_FLOAT ? PDRT_F32 : PDRT_I64;
}

/* The type that two values meet in. The result has no value. */
static pdrt_typed promote(const pdrt_typing *typing, pdrt_typed a, pdrt_typed b) {
  if (!a.is_weak && !b.is_weak) return (pdrt_typed){.type = promote_strong(typing, a.type, b.type)};
  if (a.is_weak && b.is_weak) {
    return (pdrt_typed){.type = kind_of(a.type) > kind_of(b.type) ? a.type : b.type,
                        .is_weak = true};
  }
  pdrt_typed weak = a.is_weak ? a : b;
  pdrt_type strong = a.is_weak ? b.type : a.type;
  bool outranks = kind_of(weak.type) > kind_of(strong);
  return (pdrt_typed){.type = outranks ? pdrt_typing_settle(typing, weak) : strong};
}

static pdrt_typed promote_all(const pdrt_typing *typing, const pdrt_typed *values, unsigned count) {
  pdrt_typed common = values[0];
  for (unsigned i = 1; i < count; i++) common = promote(typing, common, values[i]);
  return common;
}

/* The float type that division uses. */
static pdrt_type quotient_type(const pdrt_typing *typing, pdrt_typed value) {
  if (pdrt_type_is_float(value.type)) return value.type;
  return value.is_weak ? PDRT_F64 : typing->default_float;
}

/* The float type that math functions use: NumPy's smallest that holds the value. */
static pdrt_type math_type(const pdrt_typing *typing, pdrt_typed value) {
  return !value.is_weak && pdrt_type_size(value.type) == 1 ? PDRT_F16
                                                           : quotient_type(typing, value);
}

static bool is_rounded(const pdrt_typing *typing, pdrt_type type) {
  return typing->follows_numpy && (type == PDRT_F16 || type == PDRT_BF16);
}

/* Converts to a promoted type. A weak integer must fit. */
static pdrt_value coerce(const pdrt_typing *typing, pdrt_typed source, pdrt_type type) {
  if (source.is_weak && source.type == PDRT_I64 && (type == PDRT_I32 || type == PDRT_U8)) {
    pdrt_ir_instruction cast = {PDRT_IR_CAST, PDRT_I32, .arguments = {source.value},
                                .slot = (uint16_t)type, .flags = PDRT_SCALAR_CHECKED};
    return pdrt_graph_compute(typing->graph, cast);
  }
  if (!source.is_weak || !is_rounded(typing, type)) type = pdrt_ir_value_type(type);
  return pdrt_graph_convert(typing->graph, source.value, type);
}

/* The value that memory of `type` would hold. */
static pdrt_value cast(const pdrt_typing *typing, pdrt_typed source, pdrt_type type) {
  if (source.type == PDRT_U8 && type == PDRT_U8) return source.value;
  return pdrt_graph_convert(typing->graph, source.value, type);
}

pdrt_value pdrt_typing_assign(const pdrt_typing *typing, pdrt_typed source, pdrt_type type,
                              bool is_result) {
  bool loses_sign = type == PDRT_U8 && !source.is_weak && pdrt_type_size(source.type) > 1;
  if (kind_of(source.type) > kind_of(type) || (loses_sign && is_result && typing->follows_numpy)) {
    const char *name = pdrt_type_name(type);
    return pdrt_graph_fail(
        typing->graph,
        pdrt_fail(PDRT_TYPE_MISMATCH, "cannot store %s in %s without a cast, such as %s(...)",
                  pdrt_type_name(source.type), name, name));
  }
  if (source.is_weak && kind_of(type) == KIND_INTEGER) return coerce(typing, source, type);
  return cast(typing, source, type);
}

/* ---- Functions. Each gives a result that is weak only if all its arguments are. ---- */

static pdrt_typed refuse(const pdrt_typing *typing, const pdrt_function *function, pdrt_type type,
                         const char *hint) {
  pdrt_graph_fail(typing->graph, pdrt_fail(PDRT_TYPE_MISMATCH, "'%s' does not take %s%s",
                                           function->name, pdrt_type_name(type), hint));
  return (pdrt_typed){0};
}

/* Applies an opcode in the type of `result`. */
static pdrt_typed apply(const pdrt_typing *typing, unsigned opcode, pdrt_typed result,
                        const pdrt_typed *arguments) {
  pdrt_value values[3] = {0};
  for (unsigned i = 0; i < pdrt_ir_describe(opcode)->arity && i < 3; i++) {
    values[i] = coerce(typing, arguments[i], result.type);
  }
  result.value = pdrt_graph_apply(typing->graph, opcode, values[0], values[1], values[2]);
  bool can_wrap = opcode == PDRT_IR_ADD || opcode == PDRT_IR_SUBTRACT ||
                  opcode == PDRT_IR_MULTIPLY || opcode == PDRT_IR_NEGATE || opcode == PDRT_IR_NOT ||
                  opcode == PDRT_IR_INTEGER_POW;
  if (result.type == PDRT_U8 && can_wrap) {
    result.value = pdrt_graph_convert(typing->graph, result.value, PDRT_U8);
  }
  return result;
}

static pdrt_typed apply_two(const pdrt_typing *typing, unsigned opcode, pdrt_typed result,
                            pdrt_typed a, pdrt_typed b) {
  return apply(typing, opcode, result, (pdrt_typed[3]){a, b});
}

static pdrt_typed literal(const pdrt_typing *typing, pdrt_scalar value) {
  return (pdrt_typed){pdrt_graph_constant(typing->graph, value.type, value), value.type, true};
}

/* Where bools count as numbers: Python's become integers, and NumPy's its smallest integer type. */
static pdrt_typed as_number(pdrt_typed common) {
  if (common.type == PDRT_BOOL) common.type = common.is_weak ? PDRT_I64 : PDRT_U8;
  return common;
}

static pdrt_typed arithmetic(const pdrt_typing *typing, const pdrt_function *function,
                             pdrt_typed common, const pdrt_typed *arguments) {
  unsigned opcode = function->code;
  if (common.type != PDRT_BOOL || common.is_weak) {
    return apply(typing, opcode, as_number(common), arguments);
  }
  switch (opcode) {
    case PDRT_IR_ADD:
    case PDRT_IR_MAXIMUM:
      return apply(typing, PDRT_IR_OR, common, arguments);
    case PDRT_IR_MULTIPLY:
    case PDRT_IR_MINIMUM:
      return apply(typing, PDRT_IR_AND, common, arguments);
    case PDRT_IR_ABS:
      return arguments[0];
    case PDRT_IR_SUBTRACT:
    case PDRT_IR_NEGATE:
      return refuse(typing, function, PDRT_BOOL, "; use ^ or ~, or a cast");
    default:
      return apply(typing, opcode, as_number(common), arguments);
  }
}

/* A vector of narrow integers and the i64 `sides[weak]`, which may have any size. The host finds
 * whether that is in the vector's range, and if not, the result, which 0 has as well. */
static pdrt_typed compare_narrow(const pdrt_typing *typing, unsigned opcode,
                                 const pdrt_typed *sides, unsigned weak) {
  pdrt_graph *graph = typing->graph;
  bool is_byte = pdrt_type_size(sides[1 - weak].type) == 1;
  pdrt_value wide[2], narrow[2];
  wide[weak] = sides[weak].value;
  wide[1 - weak] = literal(typing, pdrt_integer(0)).value;
  narrow[weak] = pdrt_graph_convert(graph, wide[weak], is_byte ? PDRT_U8 : PDRT_I32);
  narrow[1 - weak] = pdrt_graph_convert(graph, sides[1 - weak].value, PDRT_I32);
  pdrt_value lowest = literal(typing, pdrt_integer(is_byte ? 0 : INT32_MIN)).value;
  pdrt_value highest = literal(typing, pdrt_integer(is_byte ? UINT8_MAX : INT32_MAX)).value;
  pdrt_value is_inside = pdrt_graph_apply(
      graph, PDRT_IR_AND, pdrt_graph_apply(graph, PDRT_IR_LESS_EQUAL, lowest, wide[weak], 0),
      pdrt_graph_apply(graph, PDRT_IR_LESS_EQUAL, wide[weak], highest, 0), 0);
  pdrt_value result = pdrt_graph_apply(graph, opcode, narrow[0], narrow[1], 0);
  result = pdrt_graph_apply(graph, PDRT_IR_AND, result, is_inside, 0);
  if (opcode == PDRT_IR_EQUAL) return (pdrt_typed){result, PDRT_BOOL};
  pdrt_value otherwise =
      pdrt_graph_apply(graph, PDRT_IR_AND, pdrt_graph_apply(graph, PDRT_IR_NOT, is_inside, 0, 0),
                       pdrt_graph_apply(graph, opcode, wide[0], wide[1], 0), 0);
  return (pdrt_typed){pdrt_graph_apply(graph, PDRT_IR_OR, result, otherwise, 0), PDRT_BOOL};
}

static pdrt_typed compare(const pdrt_typing *typing, unsigned opcode, pdrt_typed a, pdrt_typed b) {
  pdrt_typed common = promote(typing, a, b);
  pdrt_typed sides[3] = {a, b};
  for (unsigned i = 0; i < 2; i++) {
    if (!sides[i].is_weak || common.is_weak) continue;
    const pdrt_ir_instruction *code = &pdrt_graph_node(typing->graph, sides[i].value)->code;
    if (pdrt_type_is_float(common.type)) {
      /* So that an f16 equals the literal that it was made from. */
      sides[i] =
          (pdrt_typed){pdrt_graph_convert(typing->graph, sides[i].value, common.type), common.type};
    } else if (sides[i].type == PDRT_I64) {
      bool is_small =
          code->opcode == PDRT_IR_CONSTANT && (int64_t)code->bits == (int32_t)code->bits;
      if (!is_small && sides[1 - i].type != PDRT_I64) {
        return compare_narrow(typing, opcode, sides, i);
      }
      common.type = sides[1 - i].type == PDRT_I64 ? PDRT_I64 : PDRT_I32;
    }
  }
  if (common.type == PDRT_BOOL) common.type = common.is_weak ? PDRT_I64 : PDRT_I32;
  pdrt_typed result = apply(typing, opcode, common, sides);
  result.type = PDRT_BOOL;
  return result;
}

/* Whether the value is a literal, and if so which. */
static bool is_literal(const pdrt_typing *typing, pdrt_typed value, double *out_number) {
  const pdrt_ir_instruction *code = &pdrt_graph_node(typing->graph, value.value)->code;
  if (!value.is_weak || code->opcode != PDRT_IR_CONSTANT) return false;
  *out_number = (double)(int64_t)code->bits;
  if (value.type == PDRT_F64) memcpy(out_number, &code->bits, sizeof *out_number);
  return true;
}

static pdrt_typed power(const pdrt_typing *typing, pdrt_typed common, const pdrt_typed *arguments) {
  pdrt_typed base = arguments[0];
  double exponent = NAN;
  bool is_known = is_literal(typing, arguments[1], &exponent);
  common = as_number(common);
  if (common.is_weak && is_known && exponent < 0) common.type = PDRT_F64;

  if (!common.is_weak && (exponent == 2 || exponent == 3 || exponent == 4)) {
    pdrt_typed square = apply_two(typing, PDRT_IR_MULTIPLY, common, base, base);
    if (exponent == 2) return square;
    return apply_two(typing, PDRT_IR_MULTIPLY, common, square, exponent == 3 ? base : square);
  }
  if (pdrt_type_is_float(common.type)) {
    if (!common.is_weak && exponent == 0.5) return apply(typing, PDRT_IR_SQRT, common, arguments);
    if (exponent != -1) return apply(typing, PDRT_IR_POW, common, arguments);
    return apply_two(typing, PDRT_IR_DIVIDE, common, literal(typing, pdrt_integer(1)), base);
  }
  if (!common.is_weak) return apply(typing, PDRT_IR_INTEGER_POW, common, arguments);
  pdrt_ir_instruction code = {PDRT_IR_INTEGER_POW, PDRT_I64, .flags = PDRT_SCALAR_CHECKED};
  for (unsigned i = 0; i < 2; i++) code.arguments[i] = coerce(typing, arguments[i], PDRT_I64);
  common.value = pdrt_graph_compute(typing->graph, code);
  return common;
}

static pdrt_typed where(const pdrt_typing *typing, pdrt_typed condition, pdrt_typed a,
                        pdrt_typed b) {
  pdrt_typed result = promote(typing, a, b);
  if (result.is_weak && !condition.is_weak) {
    result = (pdrt_typed){.type = pdrt_typing_settle(typing, result)};
  }
  pdrt_value test = pdrt_graph_convert(typing->graph, condition.value, PDRT_BOOL);
  pdrt_value yes = coerce(typing, a, result.type);
  pdrt_value no = coerce(typing, b, result.type);
  result.value = pdrt_graph_apply(typing->graph, PDRT_IR_SELECT, test, yes, no);
  return result;
}

/* Both zeros give +0, and NaN gives NaN. */
static pdrt_typed sign(const pdrt_typing *typing, pdrt_typed x) {
  pdrt_typed zero = literal(typing, pdrt_integer(0));
  pdrt_typed one = literal(typing, pdrt_integer(1)), minus_one = literal(typing, pdrt_integer(-1));
  if (!pdrt_type_is_float(x.type)) {
    pdrt_typed result = apply_two(typing, PDRT_IR_MINIMUM, as_number(x), x, one);
    return result.type == PDRT_U8 ? result
                                  : apply_two(typing, PDRT_IR_MAXIMUM, result, result, minus_one);
  }
  pdrt_typed result = apply(typing, PDRT_IR_ABS, x, &x);
  result = where(typing, compare(typing, PDRT_IR_LESS, x, zero), minus_one, result);
  return where(typing, compare(typing, PDRT_IR_LESS, zero, x), one, result);
}

static pdrt_typed reciprocal(const pdrt_typing *typing, pdrt_typed x) {
  pdrt_typed one = literal(typing, pdrt_integer(1));
  if (x.is_weak) return apply_two(typing, PDRT_IR_DIVIDE, (pdrt_typed){0, PDRT_F64, true}, one, x);
  if (pdrt_type_is_float(x.type)) return apply_two(typing, PDRT_IR_DIVIDE, x, one, x);
  pdrt_typed minus_one = {pdrt_graph_constant(typing->graph, PDRT_I32, pdrt_integer(-1)), PDRT_I32};
  return apply_two(typing, PDRT_IR_INTEGER_POW, as_number(x), x, minus_one);
}

static pdrt_typed math(const pdrt_typing *typing, unsigned opcode, pdrt_typed common,
                       const pdrt_typed *arguments) {
  common.type = math_type(typing, common);
  return apply(typing, opcode, common, arguments);
}

/* Integers stay as they are. So do bools, except in NumPy's round. */
static pdrt_typed rounding(const pdrt_typing *typing, unsigned opcode, pdrt_typed x) {
  bool turns_float = opcode == PDRT_IR_ROUND && x.type == PDRT_BOOL && !x.is_weak;
  return pdrt_type_is_float(x.type) || turns_float ? math(typing, opcode, x, &x) : x;
}

static pdrt_typed compare_magnitude(const pdrt_typing *typing, unsigned opcode, pdrt_typed x) {
  return compare(typing, opcode, math(typing, PDRT_IR_ABS, x, &x),
                 literal(typing, pdrt_real(INFINITY)));
}

static pdrt_typed fused(const pdrt_typing *typing, pdrt_typed common, const pdrt_typed *arguments) {
  if (pdrt_type_is_float(common.type)) return apply(typing, PDRT_IR_FMA, common, arguments);
  common = as_number(common);
  pdrt_typed product = apply(typing, PDRT_IR_MULTIPLY, common, arguments);
  return apply_two(typing, PDRT_IR_ADD, common, product, arguments[2]);
}

static pdrt_typed reduce(const pdrt_typing *typing, const pdrt_function *function, pdrt_typed x) {
  pdrt_graph *graph = typing->graph;
  pdrt_type type = pdrt_typing_settle(typing, x);
  if (function->rule == PDRT_RULE_MEAN) type = quotient_type(typing, (pdrt_typed){.type = type});
  pdrt_value value = pdrt_graph_settle(graph, x.value);
  if (x.type == PDRT_BOOL) value = pdrt_graph_convert(graph, value, PDRT_I32);
  if (function->rule == PDRT_RULE_POSITION) {
    return (pdrt_typed){pdrt_graph_position(graph, function->code, function->axis, value),
                        PDRT_I64};
  }

  if (function->rule == PDRT_RULE_MEAN) value = pdrt_graph_convert(graph, value, PDRT_F64);
  pdrt_value result = pdrt_graph_reduce(graph, function->code, function->axis, value);
  if (function->rule == PDRT_RULE_MEAN) {
    pdrt_shape shape = pdrt_graph_shape(graph, value);
    size_t count =
        function->axis == PDRT_AXIS_ROW ? pdrt_shape_columns(&shape) : pdrt_shape_size(&shape);
    pdrt_value divisor = pdrt_graph_convert(graph, pdrt_graph_size(graph, count), PDRT_F64);
    result = pdrt_graph_apply(graph, PDRT_IR_DIVIDE, result, divisor, 0);
  }
  if (function->code != PDRT_IR_ROW_SUM) {
    return (pdrt_typed){pdrt_graph_convert(graph, result, pdrt_ir_value_type(type)), type};
  }
  if (!pdrt_type_is_float(type)) type = PDRT_I64;
  return (pdrt_typed){pdrt_graph_convert(graph, result, type), type};
}

static pdrt_typed call(const pdrt_typing *typing, const pdrt_function *function,
                       const pdrt_typed *arguments) {
  pdrt_typed x = arguments[0];
  pdrt_typed common = promote_all(typing, arguments, function->arity);
  switch (function->rule) {
    case PDRT_RULE_ARITHMETIC:
      return arithmetic(typing, function, common, arguments);
    case PDRT_RULE_DIVIDE:
      common.type = quotient_type(typing, common);
      return apply(typing, PDRT_IR_DIVIDE, common, arguments);
    case PDRT_RULE_POWER:
      return power(typing, common, arguments);
    case PDRT_RULE_BITWISE:
      if (!pdrt_type_is_float(common.type)) return apply(typing, function->code, common, arguments);
      return refuse(typing, function, common.type, "; comparisons beside it need parentheses");
    case PDRT_RULE_COMPARE:
      return compare(typing, function->code, x, arguments[1]);
    case PDRT_RULE_COMPARE_SWAPPED:
      return compare(typing, function->code, arguments[1], x);
    case PDRT_RULE_MATH:
      return math(typing, function->code, common, arguments);
    case PDRT_RULE_ROUNDING:
      return rounding(typing, function->code, x);
    case PDRT_RULE_IDENTITY:
      return x;
    case PDRT_RULE_SIGN:
      return sign(typing, x);
    case PDRT_RULE_SQUARE:
      return apply_two(typing, PDRT_IR_MULTIPLY, as_number(x), x, x);
    case PDRT_RULE_RECIPROCAL:
      return reciprocal(typing, x);
    case PDRT_RULE_RSQRT:
      return reciprocal(typing, math(typing, PDRT_IR_SQRT, x, arguments));
    case PDRT_RULE_ISNAN:
      return compare(typing, PDRT_IR_NOT_EQUAL, x, x);
    case PDRT_RULE_MAGNITUDE:
      return compare_magnitude(typing, function->code, x);
    case PDRT_RULE_FMA:
      return fused(typing, common, arguments);
    case PDRT_RULE_WHERE:
      return where(typing, x, arguments[1], arguments[2]);
    case PDRT_RULE_CAST:
      return (pdrt_typed){cast(typing, x, function->code), function->code};
    case PDRT_RULE_COORDINATE:
      return (pdrt_typed){pdrt_graph_coordinate(typing->graph, function->code), PDRT_I64};
    default:
      return reduce(typing, function, x);
  }
}

pdrt_typed pdrt_typing_call(const pdrt_typing *typing, const pdrt_function *function,
                            const pdrt_typed *arguments) {
  pdrt_typed result = call(typing, function, arguments);
  if (is_rounded(typing, result.type)) {
    result.value = pdrt_graph_convert(typing->graph, result.value, result.type);
  }
  return result;
}
