/* Sequences. */
#ifndef PDRT_PYTHON_LOD_H
#define PDRT_PYTHON_LOD_H

#include "native.h"

extern PyMethodDef py_lod_functions[];

/* A converter for "O&", from 'sum', 'mean' or 'max'. */
int py_to_pooling(PyObject *object, void *out_pooling);

/* A property and methods of Vector. */
PyObject *py_vector_lod(PyObject *self, void *closure);
PyObject *py_vector_with_lod(PyObject *self, PyObject *lod_object);
PyObject *py_vector_slice_sequences(PyObject *self, PyObject *args, PyObject *kwargs);

#endif
