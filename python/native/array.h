/* Other libraries' arrays. Only array.c uses NumPy's C API. */
#ifndef PDRT_PYTHON_ARRAY_H
#define PDRT_PYTHON_ARRAY_H

#include "native.h"

typedef struct py_array {
  PyObject *owner; /* a reference that keeps the memory alive */
  char *address;   /* of the lowest element */
  pdrt_type type;
  pdrt_layout layout;
  size_t extent;    /* elements from the lowest to the highest */
  pdrt_device *gpu; /* NULL for host memory */
  bool is_read_only;
  bool is_copy; /* writing it would not reach the object */
} py_array;

extern PyMethodDef py_array_functions[];

bool py_arrays_start(void);

/* Sees a NumPy array or scalar, a DLPack tensor, a buffer or nested lists. What pdrt cannot
 * address, such as another byte order, is copied. The caller releases `owner`. `role` is for
 * messages. */
bool py_array_open(PyObject *object, const char *role, py_array *out_array);

/* Sets `address`, `extent` and the layout's start from its shape and strides, and the address of
 * element (0, 0, ...). */
void py_array_locate(py_array *array, char *origin);

bool py_check_rank(size_t rank);

/* Whether pdrt can store into the object as NumPy's `same_kind` rule would. */
bool py_takes_results_directly(PyObject *object);

/* numpy.copyto, with that rule. */
bool py_numpy_copy(PyObject *target, PyObject *source);

bool py_type_from_numpy(PyObject *dtype, pdrt_type *out_type);
bool py_is_numpy_bool(PyObject *object);

/* A NumPy array over a Vector that the host can address, whose work has finished. */
PyObject *py_numpy_view(PyObject *vector_object);

/* A new Vector over the object's memory, or where `may_copy`, perhaps over a copy on the host. A
 * Vector stands for itself. */
PyObject *py_wrap(PyObject *object, pdrt_device *device, bool may_copy);

/* pdrt_vector_copy, without the GIL. A source that wraps a foreign array has been consumed when
 * this returns, and in host memory may be of another runtime. */
pdrt_status py_copy(pdrt_vector *target, pdrt_vector *source, bool is_foreign, pdrt_stream *stream);

#endif
