/* Checks and arithmetic on shapes. All but pdrt_shape_bytes expect a shape that has passed it. */
#ifndef PDRT_BASE_SHAPE_H
#define PDRT_BASE_SHAPE_H

#include <pdrt/types.h>

#include "base/error.h"

/* Fails for an unknown type, too high a rank, or dimensions whose product, zeros aside, passes
 * PTRDIFF_MAX bytes. */
pdrt_status pdrt_shape_bytes(pdrt_type type, const pdrt_shape *shape, size_t *out_bytes);

static inline size_t pdrt_shape_columns(const pdrt_shape *shape) {
  return shape->rank ? shape->dims[shape->rank - 1] : 1;
}

static inline size_t pdrt_shape_rows(const pdrt_shape *shape) {
  size_t rows = 1;
  for (size_t i = 0; i + 1 < shape->rank; i++) rows *= shape->dims[i];
  return rows;
}

static inline size_t pdrt_shape_size(const pdrt_shape *shape) {
  return pdrt_shape_rows(shape) * pdrt_shape_columns(shape);
}

/* The elements in each entry of the first dimension. */
static inline size_t pdrt_shape_entry_size(const pdrt_shape *shape) {
  size_t size = 1;
  for (size_t i = 1; i < shape->rank; i++) size *= shape->dims[i];
  return size;
}

static inline bool pdrt_shape_equal(const pdrt_shape *a, const pdrt_shape *b) {
  if (a->rank != b->rank) return false;
  for (size_t i = 0; i < a->rank; i++) {
    if (a->dims[i] != b->dims[i]) return false;
  }
  return true;
}

/* NumPy's rule. Returns false, and sets no message, where the shapes do not fit together. */
bool pdrt_shape_broadcast(const pdrt_shape *a, const pdrt_shape *b, pdrt_shape *out_shape);

typedef struct pdrt_shape_text {
  char text[PDRT_MAX_RANK * 21 + 3];
} pdrt_shape_text;

/* Such as "[64,784]". The result's `text` lasts to the end of the calling statement. */
pdrt_shape_text pdrt_shape_format(const pdrt_shape *shape);

#endif
