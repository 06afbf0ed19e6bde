/* A plain scalar evaluator of the expression language, after docs/expressions.md. It shares no code
 * with core/ir; kernel_math.h defines its f32 math functions. */
#ifndef PDRT_TESTS_IR_MODEL_H
#define PDRT_TESTS_IR_MODEL_H

#include "vector/harness.h"

typedef struct tensor {
  pdrt_type type;
  bool is_weak;
  pdrt_shape shape;
  number *values; /* row-major, in the case's memory */
} tensor;

typedef struct model {
  pdrt_type default_float;
  bool has_overflowed; /* a weak integer did not fit the type that it met */
} model;

/* clang-format off */
typedef enum operation {
  ADD, SUBTRACT, MULTIPLY, FLOOR_DIVIDE, MODULO, MINIMUM, MAXIMUM, NEGATE, ABS, SIGN, SQUARE, FMA,
  POWER, DIVIDE, RECIPROCAL, FLOOR, CEIL, ROUND, TRUNC, AND, OR, XOR, NOT, WHERE,
  /* These give bools. */
  EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, ISNAN, ISINF, ISFINITE,
  /* These are in floating point. */
  SQRT, RSQRT, ARCTAN2, EXP, EXPM1, LOG, LOG1P, LOG2, LOG10, SIN, COS, TAN, TANH, SIGMOID, ERF,
  OPERATION_COUNT
} operation;
/* clang-format on */

typedef struct spelling {
  const char *name;
  size_t arity;
} spelling;

extern const spelling spellings[OPERATION_COUNT];

typedef enum fold { SUM, MEAN, MIN, MAX, ARGMIN, ARGMAX, FOLD_COUNT } fold;
typedef enum axis { OVER_ALL, ALONG_ROWS, DOWN_COLUMNS } axis;

tensor tensor_make(pdrt_type type, pdrt_shape shape);

/* The type that an operation works in. The result has no values. */
tensor model_working_type(const model *self, operation which, const tensor *arguments);

/* Not for POWER and the functions from ARCTAN2 on in f64, whose bits are not defined. */
tensor model_apply(model *self, operation which, const tensor *arguments);

tensor model_cast(tensor x, pdrt_type type);
tensor model_reduce(const model *self, fold which, axis along, tensor x);

/* row() for ALONG_ROWS, col() for DOWN_COLUMNS, and index(). */
tensor model_coordinate(axis along, pdrt_shape shape);

/* What a vector holds after `x` is assigned to it. */
tensor model_assign(model *self, tensor x, pdrt_type type, pdrt_shape shape);

/* 0 for bool, 1 for integers and 2 for floats. */
int kind_of(pdrt_type type);

#endif
