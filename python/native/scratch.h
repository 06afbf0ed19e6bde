/* C arrays that are made from Python's for one call, and freed together. */
#ifndef PDRT_PYTHON_SCRATCH_H
#define PDRT_PYTHON_SCRATCH_H

#include "native.h"

/* All zeros is an empty one. What it gives lasts until py_scratch_end. */
typedef struct py_scratch {
  PyObject *kept; /* a list */
} py_scratch;

/* Takes the reference to `object`, which may be NULL after a failure, and gives it back borrowed.
 */
PyObject *py_scratch_keep(py_scratch *self, PyObject *object);

/* Zeroed. */
void *py_scratch_array(py_scratch *self, size_t count, size_t item_bytes);

/* Converts each item into an element of a new array. The items are kept too. */
typedef bool (*py_item_reader)(py_scratch *scratch, PyObject *item, void *out_element);
void *py_scratch_map(py_scratch *self, PyObject *iterable, size_t element_bytes,
                     py_item_reader read, size_t *out_count);

/* The same for a mapping, whose items are tuples of a key and a value. */
void *py_scratch_pairs(py_scratch *self, PyObject *mapping, size_t element_bytes,
                       py_item_reader read, size_t *out_count);

int64_t *py_scratch_integers(py_scratch *self, PyObject *iterable, size_t *out_count);

static inline void py_scratch_end(py_scratch *self) {
  Py_CLEAR(self->kept);
}

#endif
