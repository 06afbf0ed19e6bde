#include "vector/vector.h"

static void destroy(pdrt_ref *ref) {
  pdrt_vector *vector = PDRT_CONTAINER_OF(ref, pdrt_vector, ref);
  pdrt_buffer *buffer = vector->span.buffer;
  pdrt_lod_release(vector->lod);
  pdrt_host_free(vector);
  pdrt_buffer_release(buffer);
}

/* A vector that has no storage yet. */
static pdrt_status start(pdrt_type type, const pdrt_shape *shape, pdrt_vector **out_vector) {
  size_t bytes;
  PDRT_TRY(pdrt_shape_bytes(type, shape, &bytes));
  pdrt_vector *vector = PDRT_NEW(pdrt_vector);
  if (!vector) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_ref_init(&vector->ref, destroy);
  vector->capacity = bytes;
  vector->type = type;
  vector->shape = *shape;
  *out_vector = vector;
  return PDRT_OK;
}

/* Publishes a started vector, if getting its buffer succeeded. */
static pdrt_status finish(pdrt_vector *vector, pdrt_status status, pdrt_vector **out_vector) {
  if (status != PDRT_OK) {
    pdrt_host_free(vector);
    return status;
  }
  vector->span = pdrt_span_of(vector->span.buffer);
  *out_vector = vector;
  return PDRT_OK;
}

pdrt_status pdrt_vector_from_span(pdrt_span span, pdrt_type type, const pdrt_shape *shape,
                                  pdrt_vector **out_vector) {
  PDRT_TRY(start(type, shape, out_vector));
  pdrt_buffer_retain(span.buffer);
  (*out_vector)->span = span;
  return PDRT_OK;
}

pdrt_status pdrt_vector_allocate(pdrt_stream *stream, pdrt_type type, const pdrt_shape *shape,
                                 const char *owner, pdrt_vector **out_vector) {
  pdrt_vector *vector;
  PDRT_TRY(start(type, shape, &vector));
  pdrt_status status =
      pdrt_buffer_allocate(pdrt_context_device(stream->context)->memory, PDRT_MEMORY_DEVICE,
                           vector->capacity, stream->track, owner, &vector->span.buffer);
  return finish(vector, status, out_vector);
}

pdrt_status pdrt_vector_create(pdrt_device *device, pdrt_type type, pdrt_shape shape,
                               pdrt_vector **out_vector) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(out_vector);
  return pdrt_vector_allocate(&device->stream, type, &shape, NULL, out_vector);
}

pdrt_status pdrt_vector_create_with(pdrt_device *device, pdrt_type type, pdrt_shape shape,
                                    const pdrt_buffer_options *options, pdrt_vector **out_vector) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(out_vector);
  pdrt_vector *vector;
  PDRT_TRY(start(type, &shape, &vector));
  pdrt_status status = pdrt_buffer_create(device, vector->capacity, options, &vector->span.buffer);
  return finish(vector, status, out_vector);
}

pdrt_status pdrt_check_alignment(uintptr_t address, pdrt_type type) {
  size_t size = pdrt_type_size(type);
  if (!size || address % size == 0) return PDRT_OK;
  return pdrt_fail(PDRT_INVALID_ARGUMENT, "the address %#zx is not aligned to the %zu bytes of %s",
                   (size_t)address, size, pdrt_type_name(type));
}

pdrt_status pdrt_vector_wrap(pdrt_device *device, pdrt_memory_kind kind, void *address,
                             pdrt_type type, pdrt_shape shape, pdrt_deleter deleter, void *user,
                             pdrt_vector **out_vector) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(out_vector);
  PDRT_TRY(pdrt_check_alignment((uintptr_t)address, type));
  pdrt_vector *vector;
  PDRT_TRY(start(type, &shape, &vector));
  pdrt_status status = pdrt_buffer_wrap(device, kind, address, vector->capacity, deleter, user,
                                        &vector->span.buffer);
  return finish(vector, status, out_vector);
}

pdrt_status pdrt_check_range(size_t start, size_t count, size_t size, const char *what) {
  if (start <= size && count <= size - start) return PDRT_OK;
  return pdrt_fail(PDRT_OUT_OF_RANGE, "a range of %zu at %zu passes the end of %zu %s", count,
                   start, size, what);
}

pdrt_status pdrt_vector_view(pdrt_buffer *buffer, size_t offset, pdrt_type type, pdrt_shape shape,
                             pdrt_vector **out_view) {
  PDRT_REQUIRE(buffer);
  PDRT_REQUIRE(out_view);
  size_t bytes;
  PDRT_TRY(pdrt_shape_bytes(type, &shape, &bytes));
  PDRT_TRY(pdrt_check_range(offset, bytes, buffer->bytes, "bytes"));
  PDRT_TRY(pdrt_check_alignment((uintptr_t)buffer->address + offset, type));
  return pdrt_vector_from_span(pdrt_span_part(pdrt_span_of(buffer), offset, bytes), type, &shape,
                               out_view);
}

/* A view of the shape's elements from element `start` on. */
static pdrt_status make_view(pdrt_vector *vector, size_t start, const pdrt_shape *shape,
                             pdrt_vector **out_view) {
  size_t element = pdrt_type_size(vector->type);
  pdrt_span span = pdrt_span_part(vector->span, start * element, pdrt_shape_size(shape) * element);
  return pdrt_vector_from_span(span, vector->type, shape, out_view);
}

pdrt_status pdrt_vector_slice(pdrt_vector *vector, size_t start, size_t count,
                              pdrt_vector **out_slice) {
  PDRT_REQUIRE(vector);
  PDRT_REQUIRE(out_slice);
  PDRT_TRY(pdrt_check_range(start, count, pdrt_vector_size(vector), "elements"));
  pdrt_shape shape = pdrt_shape_1d(count);
  return make_view(vector, start, &shape, out_slice);
}

pdrt_status pdrt_vector_slice_rows(pdrt_vector *vector, size_t start, size_t count,
                                   pdrt_vector **out_slice) {
  PDRT_REQUIRE(vector);
  PDRT_REQUIRE(out_slice);
  pdrt_shape shape = vector->shape;
  if (!shape.rank) return pdrt_fail(PDRT_SHAPE_MISMATCH, "a vector of shape [] has no rows");
  PDRT_TRY(pdrt_check_range(start, count, shape.dims[0], "rows"));
  shape.dims[0] = count;
  return make_view(vector, start * pdrt_shape_entry_size(&shape), &shape, out_slice);
}

pdrt_status pdrt_vector_reshape(pdrt_vector *vector, pdrt_shape shape, pdrt_vector **out_view) {
  PDRT_REQUIRE(vector);
  PDRT_REQUIRE(out_view);
  size_t bytes;
  PDRT_TRY(pdrt_shape_bytes(vector->type, &shape, &bytes));
  if (bytes != vector->span.bytes) {
    return pdrt_fail(PDRT_SHAPE_MISMATCH, "cannot reshape %s to %s",
                     pdrt_shape_format(&vector->shape).text, pdrt_shape_format(&shape).text);
  }
  return make_view(vector, 0, &shape, out_view);
}

pdrt_status pdrt_vector_resize(pdrt_vector *vector, pdrt_shape shape) {
  PDRT_REQUIRE(vector);
  size_t bytes;
  PDRT_TRY(pdrt_shape_bytes(vector->type, &shape, &bytes));
  pdrt_buffer *old = NULL;
  if (bytes > vector->capacity) {
    old = vector->span.buffer;
    pdrt_device *device = pdrt_vector_device(vector);
    pdrt_memory_kind kind = old->kind == PDRT_MEMORY_DEVICE ? old->kind : PDRT_MEMORY_PINNED;
    pdrt_buffer *buffer;
    PDRT_TRY(
        pdrt_buffer_allocate(device->memory, kind, bytes, device->stream.track, NULL, &buffer));
    vector->span = pdrt_span_of(buffer);
    vector->capacity = bytes;
  }
  if (!shape.rank || shape.dims[0] != pdrt_lod_rows(vector->lod)) {
    pdrt_lod_release(vector->lod);
    vector->lod = NULL;
  }
  vector->span.bytes = bytes;
  vector->shape = shape;
  pdrt_buffer_release(old);
  return PDRT_OK;
}

pdrt_status pdrt_vector_resize_or_create(pdrt_device *device, pdrt_type type, pdrt_shape shape,
                                         pdrt_vector **vector) {
  PDRT_REQUIRE(device);
  PDRT_REQUIRE(vector);
  if (!*vector) return pdrt_vector_create(device, type, shape, vector);
  if (pdrt_vector_device(*vector) != device) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s: the vector belongs to another device", __func__);
  }
  if ((*vector)->type != type) {
    return pdrt_fail(PDRT_TYPE_MISMATCH, "%s: the vector is %s, not %s", __func__,
                     pdrt_type_name((*vector)->type), pdrt_type_name(type));
  }
  return pdrt_vector_resize(*vector, shape);
}

void pdrt_vector_retain(pdrt_vector *vector) {
  if (vector) pdrt_ref_retain(&vector->ref);
}

void pdrt_vector_release(pdrt_vector *vector) {
  if (vector) pdrt_ref_release(&vector->ref);
}

pdrt_type pdrt_vector_type(const pdrt_vector *vector) {
  return vector ? vector->type : (pdrt_type)0;
}

pdrt_shape pdrt_vector_shape(const pdrt_vector *vector) {
  return vector ? vector->shape : (pdrt_shape){0};
}

size_t pdrt_vector_size(const pdrt_vector *vector) {
  return vector ? pdrt_shape_size(&vector->shape) : 0;
}

size_t pdrt_vector_bytes(const pdrt_vector *vector) {
  return vector ? vector->span.bytes : 0;
}

pdrt_device *pdrt_vector_device(const pdrt_vector *vector) {
  return vector ? pdrt_context_device(vector->span.buffer->context) : NULL;
}

pdrt_buffer *pdrt_vector_buffer(const pdrt_vector *vector) {
  return vector ? vector->span.buffer : NULL;
}

size_t pdrt_vector_offset(const pdrt_vector *vector) {
  return vector ? (uintptr_t)vector->span.address - (uintptr_t)vector->span.buffer->address : 0;
}

pdrt_status pdrt_vector_address(pdrt_vector *vector, size_t index, void **out_address) {
  PDRT_REQUIRE(vector);
  PDRT_REQUIRE(out_address);
  PDRT_TRY(pdrt_check_range(index, 0, pdrt_vector_size(vector), "elements"));
  void *base;
  PDRT_TRY(pdrt_buffer_address(vector->span.buffer, &base));
  *out_address = pdrt_span_part(vector->span, index * pdrt_type_size(vector->type), 0).address;
  return PDRT_OK;
}
