#include "model/probe.h"

#include <inttypes.h>

static atomic_uint_fast64_t checked;
static atomic_long promises;

static double element_at(pdrt_type type, const void *elements, size_t index) {
  if (type == PDRT_F32) return ((const float *)elements)[index];
  if (type == PDRT_F64) return ((const double *)elements)[index];
  if (type == PDRT_I32) return ((const int32_t *)elements)[index];
  return (double)((const int64_t *)elements)[index];
}

void check_elements(pdrt_type type, const void *elements, const int *values, size_t count,
                    const char *reader) {
  for (size_t i = 0; i < count; i++) {
    double element = element_at(type, elements, i);
    if (element == values[i]) continue;
    model_fail("%s sees %g, not %d, in element %zu of %zu", reader, element, values[i], i, count);
  }
  checked += count;
}

void check_scalar(pdrt_scalar scalar, int64_t value, const char *reader) {
  double number = scalar.type == PDRT_F64 ? scalar.real : (double)scalar.integer;
  if (number != (double)value) model_fail("%s gives %g, not %" PRId64, reader, number, value);
  checked++;
}

pdrt_status check_vector(worker *self, pdrt_vector *vector, const int *values) {
  void *elements = step_memory(self, pdrt_vector_bytes(vector));
  PDRT_TRY(pdrt_vector_read(vector, elements, pdrt_vector_bytes(vector)));
  check_elements(pdrt_vector_type(vector), elements, values, pdrt_vector_size(vector), "a read");
  return PDRT_OK;
}

uint64_t elements_checked(void) {
  return checked;
}

struct probe {
  const char *reader;
  pdrt_type type;
  size_t count;
  void *elements;
  int values[];
};

pdrt_status probe_start(worker *self, pdrt_stream *stream, const char *reader, probe **out_probe) {
  operand source;
  PDRT_TRY(take_source(self, pdrt_shape_1d(any_count(self)), &source));
  size_t bytes = pdrt_vector_bytes(source.vector);
  probe *made = malloc(sizeof *made + source.count * sizeof(int));
  void *elements = malloc(bytes);
  require(made && elements);
  *made = (probe){reader, source.type, source.count, memset(elements, 0xee, bytes)};
  memcpy(made->values, source.values, source.count * sizeof(int));
  require_ok(pdrt_vector_read_async(source.vector, elements, bytes, stream));
  promise_made();
  *out_probe = made;
  return PDRT_OK;
}

void probe_finish(void *object) {
  probe *self = object;
  check_elements(self->type, self->elements, self->values, self->count, self->reader);
  free(self->elements);
  free(self);
  promise_kept();
}

void promise_made(void) {
  promises++;
}

void promise_kept(void) {
  require(promises-- > 0);
}

long promises_open(void) {
  return promises;
}
