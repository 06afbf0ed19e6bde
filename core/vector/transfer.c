/* Moving vectors' contents. A caller's pointer is wrapped for the length of a call, so that it is
 * ordered with any vector that lies at the same address. */
#include <string.h>

#include "vector/vector.h"

static pdrt_status check_bytes(const char *function, const pdrt_vector *vector, const void *data,
                               size_t bytes) {
  if (!vector || (!data && bytes)) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s: %s is NULL", function, vector ? "data" : "vector");
  }
  if (bytes == vector->span.bytes) return PDRT_OK;
  return pdrt_fail(PDRT_SHAPE_MISMATCH, "%s: %s%s has %zu bytes, not %zu", function,
                   pdrt_type_name(vector->type), pdrt_shape_format(&vector->shape).text,
                   vector->span.bytes, bytes);
}

static pdrt_status wait_for_stream(pdrt_stream *stream) {
  return pdrt_track_wait(stream->track, stream->track->submitted);
}

/* Reports a fault before anything has been copied. */
static pdrt_status check_faults(pdrt_buffer *buffer) {
  if (!pdrt_record_is_tainted(buffer->timeline, &buffer->record)) return PDRT_OK;
  return pdrt_buffer_wait(buffer, PDRT_READ);
}

pdrt_status pdrt_span_read(pdrt_span source, void *data, pdrt_stream *stream) {
  if (!source.bytes) return PDRT_OK;
  if (pdrt_buffer_is_on_host(source.buffer)) {
    PDRT_TRY(pdrt_buffer_wait(source.buffer, PDRT_READ));
    memcpy(data, source.address, source.bytes);
    return PDRT_OK;
  }
  if (!stream) stream = &pdrt_context_device(source.buffer->context)->stream;
  PDRT_TRY(check_faults(source.buffer));
  PDRT_TRY(pdrt_span_copy(stream, (pdrt_span){NULL, data, source.bytes}, source));
  return wait_for_stream(stream);
}

static pdrt_status wrap_pointer(pdrt_vector *vector, const void *data, pdrt_deleter deleter,
                                pdrt_buffer **out_buffer) {
  return pdrt_buffer_wrap(pdrt_vector_device(vector), PDRT_MEMORY_HOST, (void *)data,
                          vector->span.bytes, deleter, NULL, out_buffer);
}

static pdrt_status copy_and_wait(pdrt_vector *vector, const void *data, bool is_read) {
  if (!vector->span.bytes) return PDRT_OK;
  pdrt_stream *stream = &pdrt_vector_device(vector)->stream;
  pdrt_buffer *host;
  PDRT_TRY(wrap_pointer(vector, data, NULL, &host));
  pdrt_status status = is_read ? pdrt_span_copy(stream, pdrt_span_of(host), vector->span)
                               : pdrt_span_copy(stream, vector->span, pdrt_span_of(host));
  if (status == PDRT_OK) status = wait_for_stream(stream);
  pdrt_buffer_release(host);
  return status;
}

pdrt_status pdrt_vector_write(pdrt_vector *vector, const void *data, size_t bytes) {
  PDRT_TRY(check_bytes(__func__, vector, data, bytes));
  return copy_and_wait(vector, data, false);
}

pdrt_status pdrt_vector_read(pdrt_vector *vector, void *data, size_t bytes) {
  PDRT_TRY(check_bytes(__func__, vector, data, bytes));
  PDRT_TRY(check_faults(vector->span.buffer));
  return copy_and_wait(vector, data, true);
}

static pdrt_status write_staged(pdrt_vector *vector, pdrt_buffer *host, pdrt_stream *stream) {
  pdrt_buffer *stage;
  PDRT_TRY(pdrt_buffer_allocate(pdrt_vector_device(vector)->memory, PDRT_MEMORY_PINNED, host->bytes,
                                pdrt_vector_device(vector)->stream.track, "staging", &stage));
  pdrt_status status = pdrt_buffer_wait(stage, PDRT_OVERWRITE);
  if (status == PDRT_OK) status = pdrt_span_read(pdrt_span_of(host), stage->address, NULL);
  if (status == PDRT_OK) status = pdrt_span_copy(stream, vector->span, pdrt_span_of(stage));
  pdrt_buffer_release(stage);
  return status;
}

static void leave_alone(void *user, void *address) {
  (void)user;
  (void)address;
}

pdrt_status pdrt_vector_write_async(pdrt_vector *vector, const void *data, size_t bytes,
                                    pdrt_stream *stream) {
  PDRT_TRY(check_bytes(__func__, vector, data, bytes));
  PDRT_TRY(pdrt_device_choose_stream(pdrt_vector_device(vector), stream, &stream));
  if (stream->track->is_inline || !bytes) return copy_and_wait(vector, data, false);
  pdrt_buffer *host;
  PDRT_TRY(wrap_pointer(vector, data, leave_alone, &host));
  pdrt_status status = write_staged(vector, host, stream);
  pdrt_buffer_release(host);
  return status;
}

pdrt_status pdrt_vector_stage_ids(pdrt_stream *stream, size_t count, const char *owner,
                                  pdrt_vector **out_vector) {
  pdrt_device *device = pdrt_context_device(stream->context);
  pdrt_shape shape = pdrt_shape_1d(count);
  size_t bytes;
  PDRT_TRY(pdrt_shape_bytes(PDRT_I64, &shape, &bytes));
  pdrt_memory_kind kind =
      stream->context->info.host_accessible ? PDRT_MEMORY_DEVICE : PDRT_MEMORY_PINNED;
  pdrt_buffer *stage;
  PDRT_TRY(pdrt_buffer_allocate(device->memory, kind, bytes, device->stream.track, owner, &stage));
  pdrt_status status = pdrt_buffer_wait(stage, PDRT_OVERWRITE);
  if (status == PDRT_OK) {
    status = pdrt_vector_from_span(pdrt_span_of(stage), PDRT_I64, &shape, out_vector);
  }
  pdrt_buffer_release(stage);
  return status;
}

pdrt_status pdrt_vector_unstage(pdrt_stream *stream, const char *owner, pdrt_vector **vector) {
  pdrt_vector *stage = *vector, *copy;
  if (pdrt_buffer_is_on_device(stage->span.buffer)) return PDRT_OK;
  PDRT_TRY(pdrt_vector_allocate(stream, stage->type, &stage->shape, owner, &copy));
  *vector = copy;
  pdrt_status status = pdrt_span_copy(stream, copy->span, stage->span);
  pdrt_vector_release(stage);
  return status;
}

pdrt_status pdrt_vector_upload_ids(pdrt_stream *stream, const int64_t *ids, size_t count,
                                   const char *owner, pdrt_vector **out_vector) {
  pdrt_vector *vector;
  PDRT_TRY(pdrt_vector_stage_ids(stream, count, owner, &vector));
  if (count) memcpy(vector->span.address, ids, vector->span.bytes);
  pdrt_status status = pdrt_vector_unstage(stream, owner, &vector);
  if (status != PDRT_OK) {
    pdrt_vector_release(vector);
    return status;
  }
  *out_vector = vector;
  return PDRT_OK;
}

pdrt_status pdrt_vector_read_async(pdrt_vector *vector, void *data, size_t bytes,
                                   pdrt_stream *stream) {
  PDRT_TRY(check_bytes(__func__, vector, data, bytes));
  PDRT_TRY(pdrt_device_choose_stream(pdrt_vector_device(vector), stream, &stream));
  if (!bytes) return PDRT_OK;
  pdrt_buffer *host;
  PDRT_TRY(wrap_pointer(vector, data, leave_alone, &host));
  pdrt_status status = pdrt_span_copy(stream, pdrt_span_of(host), vector->span);
  pdrt_buffer_release(host);
  return status;
}

static pdrt_status download(pdrt_vector *vector, pdrt_buffer **out_buffer) {
  return pdrt_span_duplicate(&pdrt_vector_device(vector)->stream, vector->span, PDRT_MEMORY_PINNED,
                             out_buffer);
}

pdrt_status pdrt_vector_copy(pdrt_vector *target, pdrt_vector *source, pdrt_stream *stream) {
  PDRT_REQUIRE(target);
  PDRT_REQUIRE(source);
  if (target->type != source->type || target->span.bytes != source->span.bytes) {
    return pdrt_fail(target->type != source->type ? PDRT_TYPE_MISMATCH : PDRT_SHAPE_MISMATCH,
                     "cannot copy %s%s to %s%s", pdrt_type_name(source->type),
                     pdrt_shape_format(&source->shape).text, pdrt_type_name(target->type),
                     pdrt_shape_format(&target->shape).text);
  }
  pdrt_buffer *to = target->span.buffer;
  pdrt_buffer *from = source->span.buffer;
  if (to->timeline != from->timeline) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s: the vectors belong to different runtimes",
                     __func__);
  }
  bool source_drives = pdrt_buffer_is_on_host(to) && (!pdrt_buffer_is_on_host(from) ||
                                                      (stream && stream->context == from->context));
  PDRT_TRY(pdrt_device_choose_stream(pdrt_vector_device(source_drives ? source : target), stream,
                                     &stream));
  if (from->context == stream->context || pdrt_buffer_is_on_host(from)) {
    return pdrt_span_copy(stream, target->span, source->span);
  }

  pdrt_buffer *stage;
  PDRT_TRY(download(source, &stage));
  pdrt_status status = pdrt_span_copy(stream, target->span, pdrt_span_of(stage));
  pdrt_buffer_release(stage);
  return status;
}

pdrt_status pdrt_vector_to_host(pdrt_vector *vector, pdrt_vector **out_vector) {
  PDRT_REQUIRE(vector);
  PDRT_REQUIRE(out_vector);
  pdrt_buffer *copy = NULL;
  if (!pdrt_buffer_is_on_host(vector->span.buffer)) PDRT_TRY(download(vector, &copy));
  pdrt_span span = copy ? pdrt_span_of(copy) : vector->span;
  pdrt_status status = pdrt_buffer_wait(span.buffer, PDRT_READ);
  if (status == PDRT_OK) {
    status = pdrt_vector_from_span(span, vector->type, &vector->shape, out_vector);
  }
  if (status == PDRT_OK) {
    pdrt_lod_retain(vector->lod);
    (*out_vector)->lod = vector->lod;
  }
  pdrt_buffer_release(copy);
  return status;
}
