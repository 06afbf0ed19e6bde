/* Running an element-wise expression in the order in which its arrays lie in memory, as for
 * column-major ones. */
#ifndef PDRT_PYTHON_ORDER_H
#define PDRT_PYTHON_ORDER_H

#include "operands.h"

/* Permutes the dimensions of all operands alike, if that makes more of them contiguous, and says
 * whether it did. Dimension i of the result that was asked for is then `out_axes->dims[i]`. */
bool py_operands_reorder(py_operands *operands, const pdrt_expr *expr, pdrt_shape *out_axes);

#endif
