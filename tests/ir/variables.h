/* The names of a random expression. Vectors are random views of stores, which several may share. */
#ifndef PDRT_TESTS_IR_VARIABLES_H
#define PDRT_TESTS_IR_VARIABLES_H

#include "ir/model.h"

typedef struct store {
  pdrt_vector *vector;
  number *values; /* from before the run */
  bool has_output;
} store;

typedef struct variable {
  char name[8];
  tensor value; /* at this point of the text */
  store *store; /* NULL for a scalar or a temporary */
  pdrt_layout layout;
  bool repeats; /* the layout has a stride of 0 */
  bool is_output;
} variable;

typedef struct variables {
  uint64_t seed;
  bool is_wild;
  variable items[PDRT_EXPR_MAX_NAMES];
  size_t count;
  pdrt_binding bindings[PDRT_EXPR_MAX_NAMES];
  size_t binding_count;
} variables;

variable *add_temporary(variables *self, tensor value);
variable *add_scalar(variables *self, tensor value);
variable *add_vector(variables *self, pdrt_type type, pdrt_shape shape, bool is_output);

/* Makes the variable an output, unless it cannot be one. */
bool claim_as_output(variable *item);

/* Checks all of every store: the outputs' elements are new if `has_run`, and all others are old. */
void check_stores(const variables *self, bool has_run, const char *context);

#endif
