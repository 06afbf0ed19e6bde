#include "base/shape.h"

#include <stdio.h>

pdrt_status pdrt_shape_bytes(pdrt_type type, const pdrt_shape *shape, size_t *out_bytes) {
  size_t bytes = pdrt_type_size(type);
  if (!bytes) return pdrt_fail(PDRT_INVALID_ARGUMENT, "%d is not an element type", (int)type);
  if (shape->rank > PDRT_MAX_RANK) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED, "a shape has %zu dimensions; the limit is %d",
                     shape->rank, PDRT_MAX_RANK);
  }
  bool empty = false;
  for (size_t i = 0; i < shape->rank; i++) {
    if (shape->dims[i] == 0) {
      empty = true;
    } else if (__builtin_mul_overflow(bytes, shape->dims[i], &bytes) || bytes > PTRDIFF_MAX) {
      return pdrt_fail(PDRT_OUT_OF_RANGE, "the size of %s%s overflows", pdrt_type_name(type),
                       pdrt_shape_format(shape).text);
    }
  }
  *out_bytes = empty ? 0 : bytes;
  return PDRT_OK;
}

bool pdrt_shape_broadcast(const pdrt_shape *a, const pdrt_shape *b, pdrt_shape *out_shape) {
  pdrt_shape shape = {.rank = a->rank > b->rank ? a->rank : b->rank};
  for (size_t back = 1; back <= shape.rank; back++) {
    size_t from_a = back <= a->rank ? a->dims[a->rank - back] : 1;
    size_t from_b = back <= b->rank ? b->dims[b->rank - back] : 1;
    if (from_a != from_b && from_a != 1 && from_b != 1) return false;
    shape.dims[shape.rank - back] = from_a == 1 ? from_b : from_a;
  }
  *out_shape = shape;
  return true;
}

pdrt_shape_text pdrt_shape_format(const pdrt_shape *shape) {
  pdrt_shape_text result = {"["};
  size_t length = 1;
  for (size_t i = 0; i < shape->rank; i++) {
    length += (size_t)snprintf(result.text + length, sizeof result.text - length, "%s%zu",
                               i ? "," : "", shape->dims[i]);
  }
  result.text[length] = ']';
  return result;
}
