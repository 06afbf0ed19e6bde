#include "ir/functions.h"

#include <string.h>

#include "base/host_memory.h"

static const pdrt_function functions[] = {
    {"==", 2, PDRT_RULE_COMPARE, PDRT_IR_EQUAL, .precedence = PDRT_PRECEDENCE_COMPARISON},
    {"!=", 2, PDRT_RULE_COMPARE, PDRT_IR_NOT_EQUAL, .precedence = PDRT_PRECEDENCE_COMPARISON},
    {"<", 2, PDRT_RULE_COMPARE, PDRT_IR_LESS, .precedence = PDRT_PRECEDENCE_COMPARISON},
    {"<=", 2, PDRT_RULE_COMPARE, PDRT_IR_LESS_EQUAL, .precedence = PDRT_PRECEDENCE_COMPARISON},
    {">", 2, PDRT_RULE_COMPARE_SWAPPED, PDRT_IR_LESS, .precedence = PDRT_PRECEDENCE_COMPARISON},
    {">=", 2, PDRT_RULE_COMPARE_SWAPPED, PDRT_IR_LESS_EQUAL,
     .precedence = PDRT_PRECEDENCE_COMPARISON},
    {"|", 2, PDRT_RULE_BITWISE, PDRT_IR_OR, .precedence = 2},
    {"^", 2, PDRT_RULE_BITWISE, PDRT_IR_XOR, .precedence = 3},
    {"&", 2, PDRT_RULE_BITWISE, PDRT_IR_AND, .precedence = 4},
    {"+", 2, PDRT_RULE_ARITHMETIC, PDRT_IR_ADD, .precedence = 5},
    {"-", 2, PDRT_RULE_ARITHMETIC, PDRT_IR_SUBTRACT, .precedence = 5},
    {"*", 2, PDRT_RULE_ARITHMETIC, PDRT_IR_MULTIPLY, .precedence = 6},
    {"/", 2, PDRT_RULE_DIVIDE, PDRT_IR_DIVIDE, .precedence = 6},
    {"//", 2, PDRT_RULE_ARITHMETIC, PDRT_IR_FLOOR_DIVIDE, .precedence = 6},
    {"%", 2, PDRT_RULE_ARITHMETIC, PDRT_IR_MODULO, .precedence = 6},
    {"**", 2, PDRT_RULE_POWER},
    {"-", 1, PDRT_RULE_ARITHMETIC, PDRT_IR_NEGATE},
    {"+", 1, PDRT_RULE_IDENTITY},
    {"~", 1, PDRT_RULE_BITWISE, PDRT_IR_NOT},

    {"where", 3, PDRT_RULE_WHERE},
    {"minimum", 2, PDRT_RULE_ARITHMETIC, PDRT_IR_MINIMUM},
    {"maximum", 2, PDRT_RULE_ARITHMETIC, PDRT_IR_MAXIMUM},
    {"abs", 1, PDRT_RULE_ARITHMETIC, PDRT_IR_ABS},
    {"sign", 1, PDRT_RULE_SIGN},
    {"square", 1, PDRT_RULE_SQUARE},
    {"reciprocal", 1, PDRT_RULE_RECIPROCAL},
    {"rsqrt", 1, PDRT_RULE_RSQRT},
    {"fma", 3, PDRT_RULE_FMA},
    {"sqrt", 1, PDRT_RULE_MATH, PDRT_IR_SQRT},
    {"exp", 1, PDRT_RULE_MATH, PDRT_IR_EXP},
    {"expm1", 1, PDRT_RULE_MATH, PDRT_IR_EXPM1},
    {"log", 1, PDRT_RULE_MATH, PDRT_IR_LOG},
    {"log1p", 1, PDRT_RULE_MATH, PDRT_IR_LOG1P},
    {"log2", 1, PDRT_RULE_MATH, PDRT_IR_LOG2},
    {"log10", 1, PDRT_RULE_MATH, PDRT_IR_LOG10},
    {"sin", 1, PDRT_RULE_MATH, PDRT_IR_SIN},
    {"cos", 1, PDRT_RULE_MATH, PDRT_IR_COS},
    {"tan", 1, PDRT_RULE_MATH, PDRT_IR_TAN},
    {"arctan2", 2, PDRT_RULE_MATH, PDRT_IR_ATAN2},
    {"tanh", 1, PDRT_RULE_MATH, PDRT_IR_TANH},
    {"sigmoid", 1, PDRT_RULE_MATH, PDRT_IR_SIGMOID},
    {"erf", 1, PDRT_RULE_MATH, PDRT_IR_ERF},
    {"floor", 1, PDRT_RULE_ROUNDING, PDRT_IR_FLOOR},
    {"ceil", 1, PDRT_RULE_ROUNDING, PDRT_IR_CEIL},
    {"round", 1, PDRT_RULE_ROUNDING, PDRT_IR_ROUND},
    {"trunc", 1, PDRT_RULE_ROUNDING, PDRT_IR_TRUNC},
    {"isnan", 1, PDRT_RULE_ISNAN},
    {"isinf", 1, PDRT_RULE_MAGNITUDE, PDRT_IR_EQUAL},
    {"isfinite", 1, PDRT_RULE_MAGNITUDE, PDRT_IR_LESS},

    {"row", 0, PDRT_RULE_COORDINATE, PDRT_AXIS_ROW},
    {"col", 0, PDRT_RULE_COORDINATE, PDRT_AXIS_COLUMN},
    {"index", 0, PDRT_RULE_COORDINATE, PDRT_AXIS_ALL},

    {"sum", 1, PDRT_RULE_REDUCE, PDRT_IR_ROW_SUM, PDRT_AXIS_ALL},
    {"min", 1, PDRT_RULE_REDUCE, PDRT_IR_ROW_MIN, PDRT_AXIS_ALL},
    {"max", 1, PDRT_RULE_REDUCE, PDRT_IR_ROW_MAX, PDRT_AXIS_ALL},
    {"mean", 1, PDRT_RULE_MEAN, PDRT_IR_ROW_SUM, PDRT_AXIS_ALL},
    {"argmin", 1, PDRT_RULE_POSITION, PDRT_IR_ROW_MIN, PDRT_AXIS_ALL},
    {"argmax", 1, PDRT_RULE_POSITION, PDRT_IR_ROW_MAX, PDRT_AXIS_ALL},
    {"row_sum", 1, PDRT_RULE_REDUCE, PDRT_IR_ROW_SUM, PDRT_AXIS_ROW},
    {"row_min", 1, PDRT_RULE_REDUCE, PDRT_IR_ROW_MIN, PDRT_AXIS_ROW},
    {"row_max", 1, PDRT_RULE_REDUCE, PDRT_IR_ROW_MAX, PDRT_AXIS_ROW},
    {"row_mean", 1, PDRT_RULE_MEAN, PDRT_IR_ROW_SUM, PDRT_AXIS_ROW},
    {"row_argmin", 1, PDRT_RULE_POSITION, PDRT_IR_ROW_MIN, PDRT_AXIS_ROW},
    {"row_argmax", 1, PDRT_RULE_POSITION, PDRT_IR_ROW_MAX, PDRT_AXIS_ROW},
    {"col_sum", 1, PDRT_RULE_REDUCE, PDRT_IR_ROW_SUM, PDRT_AXIS_COLUMN},

#define CAST(type, name, bytes) {name, 1, PDRT_RULE_CAST, type},
    PDRT_TYPES(CAST)
#undef CAST
};

const pdrt_function *pdrt_function_find(const char *name, size_t length, unsigned arity) {
  const pdrt_function *found = NULL;
  for (size_t i = 0; i < PDRT_COUNT_OF(functions); i++) {
    const char *candidate = functions[i].name;
    if (candidate[0] != name[0] || strncmp(candidate, name, length) != 0 || candidate[length]) {
      continue;
    }
    found = &functions[i];
    if (found->arity == arity) break;
  }
  return found;
}
