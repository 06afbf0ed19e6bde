/* The vector handle. */
#ifndef PDRT_VECTOR_VECTOR_H
#define PDRT_VECTOR_VECTOR_H

#include <pdrt/lod.h>
#include <pdrt/vector.h>

#include "base/shape.h"
#include "device/span.h"

/* Constant, but for a resize, which has it to itself. It holds its buffer and its LoD. */
struct pdrt_vector {
  pdrt_ref ref;
  pdrt_span span;
  size_t capacity; /* the bytes that it may grow to in place */
  pdrt_type type;
  pdrt_shape shape;
  pdrt_lod *lod; /* or NULL; it has as many rows as the first dimension */
};

/* Makes a vector over a span that has the shape's bytes, and retains the buffer. */
pdrt_status pdrt_vector_from_span(pdrt_span span, pdrt_type type, const pdrt_shape *shape,
                                  pdrt_vector **out_vector);

/* Makes a vector in the device memory of the stream's device. */
pdrt_status pdrt_vector_allocate(pdrt_stream *stream, pdrt_type type, const pdrt_shape *shape,
                                 const char *owner, pdrt_vector **out_vector);

/* Makes an i64 vector that the host may write at once, for ids that the stream is to read. */
pdrt_status pdrt_vector_stage_ids(pdrt_stream *stream, size_t count, const char *owner,
                                  pdrt_vector **out_vector);

/* Where the stream's device cannot read such a vector, replaces it with a copy on the device. */
pdrt_status pdrt_vector_unstage(pdrt_stream *stream, const char *owner, pdrt_vector **vector);

/* Makes an i64 vector on the stream's device, and queues a copy of `ids` to it. */
pdrt_status pdrt_vector_upload_ids(pdrt_stream *stream, const int64_t *ids, size_t count,
                                   const char *owner, pdrt_vector **out_vector);

/* A part of a span. The range has been checked. */
static inline pdrt_span pdrt_span_part(pdrt_span span, size_t offset, size_t bytes) {
  return (pdrt_span){span.buffer, offset ? span.address + offset : span.address, bytes};
}

/* Fails with PDRT_OUT_OF_RANGE unless `count` from `start` lie within `size` of `what`. */
pdrt_status pdrt_check_range(size_t start, size_t count, size_t size, const char *what);

/* Copies a span to host memory that pdrt does not know, and waits. It reports a fault that the
 * contents depend on. `stream` is of the span's device, or NULL. */
pdrt_status pdrt_span_read(pdrt_span source, void *data, pdrt_stream *stream);

pdrt_status pdrt_check_alignment(uintptr_t address, pdrt_type type);

#endif
