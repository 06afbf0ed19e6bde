/* Moving elements between vectors, devices and the host. */
#include "model/steps.h"

static pdrt_status take_anywhere(worker *self, pdrt_access access, operand *out_operand) {
  self->side = (pdrt_side)below(self, 2);
  return take(self, (model_wish){self->type, 0, ANYWHERE, access}, pdrt_shape_1d(any_count(self)),
              out_operand);
}

pdrt_status step_copy(worker *self) {
  operand target, source;
  PDRT_TRY(take_anywhere(self, PDRT_WRITE, &target));
  bool crosses = target.view.storage->place == ON_DEVICE && one_in(self, 4);
  PDRT_TRY(take(self, (model_wish){self->type, 0, crosses ? PLAIN : ANYWHERE, PDRT_READ, crosses},
                pdrt_shape_1d(target.count), &source));
  PDRT_TRY(pdrt_vector_copy(target.vector, source.vector, self->stream));
  memmove(target.values, source.values, target.count * sizeof(int));
  return PDRT_OK;
}

pdrt_status step_write(worker *self) {
  operand target;
  PDRT_TRY(take_anywhere(self, PDRT_WRITE, &target));
  int *values = random_values(self, target.count);
  if (one_in(self, 8)) {
    size_t index = below(self, target.count);
    PDRT_TRY(pdrt_vector_set(target.vector, index, pdrt_integer(values[0])));
    target.values[index] = values[0];
    return PDRT_OK;
  }
  void *elements = encoded(self, target.type, values, target.count);
  size_t bytes = pdrt_vector_bytes(target.vector);
  PDRT_TRY(one_in(self, 6) ? pdrt_vector_write(target.vector, elements, bytes)
                           : pdrt_vector_write_async(target.vector, elements, bytes, self->stream));
  memset(elements, 0xee, bytes);
  memcpy(target.values, values, target.count * sizeof(int));
  return PDRT_OK;
}

pdrt_status step_read(worker *self) {
  operand source;
  PDRT_TRY(take_anywhere(self, PDRT_READ, &source));
  if (one_in(self, 2)) return check_vector(self, source.vector, source.values);
  if (one_in(self, 3)) {
    size_t index = below(self, source.count);
    pdrt_scalar element;
    PDRT_TRY(pdrt_vector_get(source.vector, index, &element));
    check_scalar(element, source.values[index], "pdrt_vector_get");
    return PDRT_OK;
  }
  pdrt_vector **readable = HOLD(self, vector);
  void *address;
  PDRT_TRY(pdrt_vector_to_host(source.vector, readable));
  PDRT_TRY(pdrt_vector_address(*readable, 0, &address));
  check_elements(source.type, address, source.values, source.count, "pdrt_vector_to_host");
  return PDRT_OK;
}

static bool has_native_streams(worker *self) {
  const pdrt_backend *table;
  const pdrt_backend_host *host;
  require_ok(pdrt_runtime_backend_table(self->world->runtime, pdrt_device_backend(self->device),
                                        &table, &host));
  return table->stream_export != NULL;
}

/* By address: after a mirror's access, after a wait for the buffer, or within a bracket. */
pdrt_status step_touch_on_host(worker *self) {
  pdrt_access access = one_in(self, 2) ? PDRT_READ : PDRT_WRITE;
  operand part;
  self->side = PDRT_SIDE_HOST;
  PDRT_TRY(take(self, (model_wish){self->type, 0, 1u << ON_HOST | 1u << MIRRORED, access},
                pdrt_shape_1d(any_count(self)), &part));
  pdrt_buffer *buffer = pdrt_vector_buffer(part.vector);
  pdrt_bracket *bracket = NULL;
  void *address;
  PDRT_TRY(pdrt_vector_address(part.vector, 0, &address));
  if (part.view.storage->place == ON_HOST) {
    bool writes = access == PDRT_WRITE;
    PDRT_TRY(one_in(self, 2) || has_native_streams(self)
                 ? pdrt_buffer_wait(buffer, access)
                 : pdrt_stream_begin(self->stream, &buffer, !writes, &buffer, writes, &bracket));
  }
  check_elements(part.type, address, part.values, part.count, "the host, by address,");
  if (access == PDRT_WRITE) {
    memcpy(part.values, random_values(self, part.count), part.count * sizeof(int));
    encode(part.type, part.values, part.count, address);
  }
  return bracket ? pdrt_stream_end(bracket) : PDRT_OK;
}

/* The last release of such a wrap waits for the work on it. */
pdrt_status step_lend_without_deleter(worker *self) {
  operand source;
  PDRT_TRY(take_source(self, pdrt_shape_1d(any_count(self)), &source));
  void *elements = step_memory(self, pdrt_vector_bytes(source.vector));
  pdrt_vector *wrap;
  PDRT_TRY(pdrt_vector_wrap(self->device, PDRT_MEMORY_HOST, elements, source.type,
                            pdrt_shape_1d(source.count), NULL, NULL, &wrap));
  pdrt_status status = pdrt_vector_copy(wrap, source.vector, self->stream);
  pdrt_vector_release(wrap);
  PDRT_TRY(status);
  check_elements(source.type, elements, source.values, source.count, "the owner of a wrap");
  return PDRT_OK;
}
