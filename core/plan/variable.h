/* Sizes and text of variables. All but pdrt_plan_variable_validate expect one that has passed it.
 */
#ifndef PDRT_PLAN_CORE_VARIABLE_H
#define PDRT_PLAN_CORE_VARIABLE_H

#include <pdrt/plan_variable.h>

#include "base/text.h"

pdrt_status pdrt_plan_variable_validate(const pdrt_plan_variable *variable);

/* For messages: the name, or "(unnamed)". */
const char *pdrt_plan_variable_name(const pdrt_plan_variable *variable);

/* Prints what follows the name, such as "[-1,256]". */
void pdrt_plan_variable_print_shape(const pdrt_plan_variable *variable, pdrt_text *text);

/* A size as bytes times symbols, which are in order of name and point into the variable. */
typedef struct pdrt_symbolic_size {
  uint64_t bytes;
  size_t symbol_count;
  const char *symbols[PDRT_MAX_RANK * (PDRT_PLAN_MAX_SYMBOLS + 1)];
} pdrt_symbolic_size;

/* Validates the variable too. */
pdrt_status pdrt_plan_variable_size(const pdrt_plan_variable *variable,
                                    pdrt_symbolic_size *out_size);

bool pdrt_symbolic_size_equal(const pdrt_symbolic_size *a, const pdrt_symbolic_size *b);

#endif
