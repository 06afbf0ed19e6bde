/* Named operations on vectors. */
#ifndef PDRT_PYTHON_OPERATIONS_H
#define PDRT_PYTHON_OPERATIONS_H

#include "native.h"

extern PyMethodDef py_operation_functions[];

/* Methods of Vector. */
PyObject *py_vector_zero(PyObject *self, PyObject *args, PyObject *kwargs);
PyObject *py_vector_fill(PyObject *self, PyObject *args, PyObject *kwargs);
PyObject *py_vector_sequence(PyObject *self, PyObject *args, PyObject *kwargs);
PyObject *py_vector_reduce(PyObject *self, PyObject *args, PyObject *kwargs);

/* A converter for "O&", to a vector that may be written. */
int py_to_target(PyObject *object, void *out_vector);

static inline pdrt_matmul_options py_matmul_options(bool transpose_a, bool transpose_b,
                                                    double alpha, double beta) {
  return (pdrt_matmul_options){
      sizeof(pdrt_matmul_options), transpose_a, transpose_b, true, alpha, beta};
}

#endif
