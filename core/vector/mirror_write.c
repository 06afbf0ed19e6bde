/* Writing to one side of a mirror. The state changes only once the write has succeeded. */
#include <pdrt/operations.h>

#include "vector/host_fill.h"
#include "vector/mirror.h"

/* One operation, as a kernel and as the host's own code. */
typedef struct filler {
  pdrt_status (*on_device)(pdrt_vector *vector, pdrt_stream *stream);
  pdrt_status (*on_host)(pdrt_vector *vector);
} filler;

static pdrt_status fill(pdrt_mirror *mirror, pdrt_side side, filler how, pdrt_stream *stream) {
  PDRT_TRY(pdrt_mirror_choose(mirror, side, stream, &stream));
  pdrt_vector target;
  PDRT_TRY(pdrt_mirror_open(&mirror->range, side, stream, &target));
  PDRT_TRY(side == PDRT_SIDE_HOST ? how.on_host(&target) : how.on_device(&target, stream));
  return pdrt_mirror_mark(&mirror->range, pdrt_state_at(side));
}

pdrt_status pdrt_mirror_zero(pdrt_mirror *mirror, pdrt_side side, pdrt_stream *stream) {
  PDRT_REQUIRE(mirror);
  return fill(mirror, side, (filler){pdrt_vector_zero, pdrt_host_vector_zero}, stream);
}

pdrt_status pdrt_mirror_sequence(pdrt_mirror *mirror, pdrt_side side, pdrt_stream *stream) {
  PDRT_REQUIRE(mirror);
  return fill(mirror, side, (filler){pdrt_vector_sequence, pdrt_host_vector_sequence}, stream);
}

pdrt_status pdrt_mirror_set(pdrt_mirror *mirror, pdrt_side side, size_t index, pdrt_scalar value) {
  PDRT_REQUIRE(mirror);
  pdrt_stream *stream;
  PDRT_TRY(pdrt_mirror_choose(mirror, side, NULL, &stream));
  pdrt_mirror_range element;
  PDRT_TRY(pdrt_mirror_part(mirror, index, 1, &element));
  pdrt_vector target;
  PDRT_TRY(pdrt_mirror_open(&element, side, stream, &target));
  PDRT_TRY(pdrt_vector_set(&target, 0, value));
  return pdrt_mirror_mark(&element, pdrt_state_at(side));
}

/* ---- Copying in ---- */

typedef struct copy {
  pdrt_side side;
  pdrt_stream *stream;
  bool is_blocking;
  pdrt_shape shape;
  pdrt_vector *vector; /* the source, or NULL for `data` */
  const void *data;
} copy;

static pdrt_status copy_vector(pdrt_vector *target, const copy *job) {
  /* Only a stream of the source's device can bring its memory to the host. */
  bool is_foreign_download = pdrt_vector_device(job->vector) != pdrt_vector_device(target) &&
                             pdrt_buffer_is_on_host(target->span.buffer);
  PDRT_TRY(pdrt_vector_copy(target, job->vector, is_foreign_download ? NULL : job->stream));
  return job->is_blocking ? pdrt_buffer_wait(target->span.buffer, PDRT_OVERWRITE) : PDRT_OK;
}

static pdrt_status copy_to_range(const pdrt_mirror_range *range, const copy *job) {
  pdrt_vector target;
  PDRT_TRY(pdrt_mirror_open(range, job->side, job->stream, &target));
  if (job->vector) {
    PDRT_TRY(copy_vector(&target, job));
  } else if (job->is_blocking) {
    PDRT_TRY(pdrt_vector_write(&target, job->data, target.span.bytes));
  } else {
    PDRT_TRY(pdrt_vector_write_async(&target, job->data, target.span.bytes, job->stream));
  }
  return pdrt_mirror_mark(range, pdrt_state_at(job->side));
}

static pdrt_status copy_in(pdrt_mirror *mirror, copy job) {
  PDRT_TRY(pdrt_mirror_choose(mirror, job.side, job.stream, &job.stream));
  pdrt_mirror_range range;
  PDRT_TRY(pdrt_mirror_begin_resize(mirror, &job.shape, &range));
  return pdrt_mirror_end_resize(mirror, &range, copy_to_range(&range, &job));
}

static pdrt_shape shape_for(const pdrt_mirror *mirror, size_t count) {
  return count == pdrt_mirror_size(mirror) ? mirror->range.shape : pdrt_shape_1d(count);
}

static pdrt_status copy_bytes(pdrt_mirror *mirror, size_t bytes, copy job) {
  pdrt_type type = pdrt_mirror_type(mirror);
  size_t element_bytes = pdrt_type_size(type);
  if (!element_bytes || bytes % element_bytes) {
    return pdrt_fail(PDRT_SHAPE_MISMATCH, "%zu bytes are not a whole number of %s elements", bytes,
                     pdrt_type_name(type));
  }
  job.shape = shape_for(mirror, bytes / element_bytes);
  return copy_in(mirror, job);
}

pdrt_status pdrt_mirror_write(pdrt_mirror *mirror, pdrt_side side, const void *data, size_t bytes) {
  PDRT_REQUIRE(mirror);
  if (bytes) PDRT_REQUIRE(data);
  return copy_bytes(mirror, bytes, (copy){side, NULL, true, .data = data});
}

pdrt_status pdrt_mirror_write_async(pdrt_mirror *mirror, pdrt_side side, const void *data,
                                    size_t bytes, pdrt_stream *stream) {
  PDRT_REQUIRE(mirror);
  if (bytes) PDRT_REQUIRE(data);
  return copy_bytes(mirror, bytes, (copy){side, stream, false, .data = data});
}

pdrt_status pdrt_mirror_copy_vector(pdrt_mirror *mirror, pdrt_side side, pdrt_vector *source) {
  PDRT_REQUIRE(mirror);
  PDRT_REQUIRE(source);
  return copy_in(mirror, (copy){side, NULL, true, source->shape, source});
}

pdrt_status pdrt_mirror_copy_vector_async(pdrt_mirror *mirror, pdrt_side side, pdrt_vector *source,
                                          pdrt_stream *stream) {
  PDRT_REQUIRE(mirror);
  PDRT_REQUIRE(source);
  return copy_in(mirror, (copy){side, stream, false, source->shape, source});
}

static pdrt_status copy_range(pdrt_mirror *mirror, pdrt_mirror *source, size_t start, size_t count,
                              copy job) {
  PDRT_TRY(pdrt_mirror_choose(mirror, job.side, job.stream, &job.stream));
  pdrt_mirror_range range;
  PDRT_TRY(pdrt_mirror_part(source, start, count, &range));
  pdrt_device *device = range.store->device;
  pdrt_stream *stream = device == pdrt_mirror_device(mirror) ? job.stream : &device->stream;
  pdrt_vector vector;
  PDRT_TRY(pdrt_mirror_refresh(&range, job.side, stream, &vector));
  job.shape = shape_for(mirror, count);
  job.vector = &vector;
  return copy_in(mirror, job);
}

pdrt_status pdrt_mirror_copy_range(pdrt_mirror *mirror, pdrt_side side, pdrt_mirror *source,
                                   size_t start, size_t count) {
  PDRT_REQUIRE(mirror);
  PDRT_REQUIRE(source);
  return copy_range(mirror, source, start, count, (copy){side, NULL, true});
}

pdrt_status pdrt_mirror_copy_range_async(pdrt_mirror *mirror, pdrt_side side, pdrt_mirror *source,
                                         size_t start, size_t count, pdrt_stream *stream) {
  PDRT_REQUIRE(mirror);
  PDRT_REQUIRE(source);
  return copy_range(mirror, source, start, count, (copy){side, stream, false});
}
