#include "scratch.h"

PyObject *py_scratch_keep(py_scratch *self, PyObject *object) {
  if (!object) return NULL;
  bool is_kept = (self->kept || (self->kept = PyList_New(0))) && !PyList_Append(self->kept, object);
  Py_DECREF(object);
  return is_kept ? object : NULL;
}

void *py_scratch_array(py_scratch *self, size_t count, size_t item_bytes) {
  Py_ssize_t bytes;
  if (__builtin_mul_overflow(count ? count : 1, item_bytes, &bytes)) return PyErr_NoMemory();
  PyObject *block = py_scratch_keep(self, PyByteArray_FromStringAndSize(NULL, bytes));
  return block ? memset(PyByteArray_AS_STRING(block), 0, (size_t)bytes) : NULL;
}

void *py_scratch_map(py_scratch *self, PyObject *iterable, size_t element_bytes,
                     py_item_reader read, size_t *out_count) {
  PyObject *items = py_scratch_keep(self, PySequence_Tuple(iterable));
  if (!items) return NULL;
  *out_count = (size_t)PyTuple_GET_SIZE(items);
  char *elements = py_scratch_array(self, *out_count, element_bytes);
  for (size_t i = 0; elements && i < *out_count; i++) {
    if (!read(self, PyTuple_GET_ITEM(items, i), elements + i * element_bytes)) return NULL;
  }
  return elements;
}

void *py_scratch_pairs(py_scratch *self, PyObject *mapping, size_t element_bytes,
                       py_item_reader read, size_t *out_count) {
  PyObject *pairs = py_scratch_keep(self, PyMapping_Items(mapping));
  return pairs ? py_scratch_map(self, pairs, element_bytes, read, out_count) : NULL;
}

static bool read_integer(py_scratch *Py_UNUSED(scratch), PyObject *item, void *out_integer) {
  return PyArg_Parse(item, "l", out_integer);
}

int64_t *py_scratch_integers(py_scratch *self, PyObject *iterable, size_t *out_count) {
  return py_scratch_map(self, iterable, sizeof(int64_t), read_integer, out_count);
}
