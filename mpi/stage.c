#include "stage.h"

#include <pdrt/device.h>
#include <pdrt/stream.h>

static bool is_on_host(const pdrt_vector *vector) {
  return pdrt_buffer_kind(pdrt_vector_buffer(vector)) != PDRT_MEMORY_DEVICE ||
         pdrt_device_describe(pdrt_vector_device(vector))->host_accessible;
}

static pdrt_status create_pinned(pdrt_type type, size_t count, pdrt_stream *stream,
                                 pdrt_mpi_stage *stage) {
  pdrt_buffer_options options = {sizeof options, PDRT_MEMORY_PINNED, stream, "MPI staging"};
  return pdrt_vector_create_with(pdrt_stream_device(stream), type, pdrt_shape_1d(count), &options,
                                 &stage->pinned);
}

static pdrt_status reach(pdrt_vector *vector, pdrt_access access, pdrt_mpi_stage *stage) {
  PDRT_TRY(pdrt_buffer_wait(pdrt_vector_buffer(vector), access));
  return pdrt_vector_address(vector, 0, &stage->address);
}

pdrt_status pdrt_mpi_stage_vector(pdrt_vector *vector, pdrt_access access, pdrt_stream *stream,
                                  pdrt_mpi_stage *stage) {
  if (is_on_host(vector)) {
    /* The vector may be only a part of its buffer, so the buffer is never overwritten. */
    return reach(vector, access == PDRT_READ ? PDRT_READ : PDRT_WRITE, stage);
  }
  PDRT_TRY(create_pinned(pdrt_vector_type(vector), pdrt_vector_size(vector), stream, stage));
  if (access != PDRT_OVERWRITE) PDRT_TRY(pdrt_vector_copy(stage->pinned, vector, stream));
  if (access != PDRT_READ) stage->destination = vector;
  return reach(stage->pinned, access, stage);
}

pdrt_status pdrt_mpi_stage_scratch(size_t bytes, pdrt_stream *stream, pdrt_mpi_stage *stage) {
  PDRT_TRY(create_pinned(PDRT_U8, bytes, stream, stage));
  return reach(stage->pinned, PDRT_OVERWRITE, stage);
}

pdrt_status pdrt_mpi_stage_publish(const pdrt_mpi_stage *stage, pdrt_stream *stream) {
  return stage->destination ? pdrt_vector_copy(stage->destination, stage->pinned, stream) : PDRT_OK;
}

void pdrt_mpi_stage_release(pdrt_mpi_stage *stage) {
  pdrt_vector_release(stage->pinned);
}
