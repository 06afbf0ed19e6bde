/* Expressions: pdrt.Expr and pdrt.evaluate. */
#ifndef PDRT_PYTHON_EVALUATE_H
#define PDRT_PYTHON_EVALUATE_H

#include "native.h"

extern PyMethodDef py_evaluate_functions[];

/* A new Expr. */
PyObject *py_expr_compile(const char *text, bool numpy_types);

/* Expr.inputs: a tuple of interned names, in the order of pdrt_expr_name_at. */
PyObject *py_expr_inputs(PyObject *expr, void *closure);

#endif
