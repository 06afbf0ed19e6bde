/* An expression as an operation. Its parameters are its names, in order of first appearance. */
#ifndef PDRT_IR_EXPR_H
#define PDRT_IR_EXPR_H

#include "base/ref.h"
#include "ir/lowering.h"
#include "ir/syntax.h"

/* Constant. */
struct pdrt_expr {
  pdrt_ref ref;
  pdrt_syntax syntax;
  pdrt_op op;
};

/* The operation of a text that is part of pdrt, such as "y = x == value", which has that many
 * names. It parses the text only to lower it, its types are NumPy's, and its errors do not quote
 * it. */
pdrt_status pdrt_lower_formula(const pdrt_op *op, const pdrt_form *forms, pdrt_lowering *lowering);

#define PDRT_FORMULA(name, parameter_count, text) \
  { &(const pdrt_op_class){name, pdrt_lower_formula}, parameter_count, NULL, 0, text }

#endif
