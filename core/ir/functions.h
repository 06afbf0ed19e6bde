/* The operators and functions of the expression language. */
#ifndef PDRT_IR_FUNCTIONS_H
#define PDRT_IR_FUNCTIONS_H

#include <pdrt/ir.h>

/* How a call is typed and built. `code` is an IR opcode unless the rule says otherwise. */
typedef enum pdrt_rule {
  PDRT_RULE_ARITHMETIC, /* in the promoted type */
  PDRT_RULE_DIVIDE,
  PDRT_RULE_POWER,
  PDRT_RULE_BITWISE,
  PDRT_RULE_COMPARE,
  PDRT_RULE_COMPARE_SWAPPED,
  PDRT_RULE_MATH,     /* in floating point */
  PDRT_RULE_ROUNDING, /* leaves integers alone */
  PDRT_RULE_IDENTITY,
  PDRT_RULE_SIGN,
  PDRT_RULE_SQUARE,
  PDRT_RULE_RECIPROCAL,
  PDRT_RULE_RSQRT,
  PDRT_RULE_ISNAN,
  PDRT_RULE_MAGNITUDE, /* compares the magnitude with infinity */
  PDRT_RULE_FMA,
  PDRT_RULE_WHERE,
  PDRT_RULE_CAST,       /* `code` is a pdrt_type */
  PDRT_RULE_COORDINATE, /* `code` is a pdrt_axis */
  PDRT_RULE_REDUCE,     /* for these three, `code` is a row reduction, to apply along `axis` */
  PDRT_RULE_MEAN,
  PDRT_RULE_POSITION
} pdrt_rule;

typedef enum pdrt_axis {
  PDRT_AXIS_ALL,
  PDRT_AXIS_ROW,   /* a reduction along each row; the coordinate that numbers rows */
  PDRT_AXIS_COLUMN /* a reduction down each column; the coordinate that numbers columns */
} pdrt_axis;

typedef struct pdrt_function {
  const char *name;
  unsigned arity;
  pdrt_rule rule;
  unsigned code;
  pdrt_axis axis;
  unsigned precedence; /* of a binary operator that associates to the left, else 0 */
} pdrt_function;

#define PDRT_PRECEDENCE_COMPARISON 1

/* Finds the function or operator that `length` bytes spell. `arity` tells the two minus and plus
 * signs apart, and is otherwise ignored. */
const pdrt_function *pdrt_function_find(const char *name, size_t length, unsigned arity);

#endif
