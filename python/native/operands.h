/* Python values as the bindings of one run of an expression. */
#ifndef PDRT_PYTHON_OPERANDS_H
#define PDRT_PYTHON_OPERANDS_H

#include "array.h"

/* A name can be bound once, and the one more leaves room for pdrt to say so. */
enum { PY_MAX_OPERANDS = PDRT_EXPR_MAX_NAMES + 1 };

typedef struct py_operands {
  size_t count;
  pdrt_binding bindings[PY_MAX_OPERANDS]; /* each holds its vector */
  py_array arrays[PY_MAX_OPERANDS];       /* `owner` is NULL for a Vector or a number */
  pdrt_device *device;                    /* of the first Vector or tensor on a GPU, or NULL */
} py_operands;

static inline void py_operands_start(py_operands *self) {
  self->count = 0;
  self->device = NULL;
}

/* Python's own numbers are weak scalars. `name` must outlast the operands. */
bool py_operands_add(py_operands *self, const char *name, PyObject *value, bool is_written);

/* Runs the expression, for its value if `out_result` is given. A NULL stream is the default one of
 * `device`, or else of the CPU. */
bool py_operands_run(py_operands *self, pdrt_expr *expr, pdrt_stream *stream,
                     pdrt_vector **out_result);

void py_operands_end(py_operands *self);

#endif
