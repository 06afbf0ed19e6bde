/* The public calls. Whatever can fail on one rank alone happens before the ranks agree, or between
 * the exchange and a second agreement, so no rank is left waiting for one that has returned. */
#include <pdrt/device.h>
#include <pdrt/stream.h>

#include "exchange.h"
#include "stage.h"

typedef struct call {
  pdrt_mpi_group group;
  pdrt_mpi_terms terms;
  pdrt_stream *stream;
  pdrt_mpi_stage main;  /* the vector that takes the result */
  pdrt_mpi_stage extra; /* the source of a gather, or the scratch of a reduction */
} call;

static call describe(pdrt_mpi_collective collective, const pdrt_vector *vector,
                     pdrt_stream *stream) {
  return (call){.terms = {collective, 0, pdrt_vector_type(vector), pdrt_vector_size(vector)},
                .stream = stream};
}

static pdrt_status wait_for_stream(call *self, pdrt_vector *vector) {
  if (!vector) return pdrt_fail(PDRT_INVALID_ARGUMENT, "a vector of the collective is NULL");
  pdrt_device *device = pdrt_vector_device(vector);
  if (!self->stream) self->stream = pdrt_device_stream(device);
  if (pdrt_stream_device(self->stream) != device) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "the stream is of another device than the vector");
  }
  return pdrt_stream_wait(self->stream);
}

/* `status` is that of the first agreement and the exchange. */
static pdrt_status finish(call *self, pdrt_status status) {
  if (status == PDRT_OK) {
    pdrt_status published = pdrt_mpi_stage_publish(&self->main, self->stream);
    status = pdrt_mpi_agree(&self->group, published, self->terms);
  }
  pdrt_mpi_stage_release(&self->main);
  pdrt_mpi_stage_release(&self->extra);
  return status;
}

static pdrt_status prepare_broadcast(call *self, pdrt_vector *vector, int root) {
  if (root < 0 || root >= self->group.size) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "there is no root %d among %d ranks", root,
                     self->group.size);
  }
  PDRT_TRY(wait_for_stream(self, vector));
  pdrt_access access = self->group.rank == root ? PDRT_READ : PDRT_OVERWRITE;
  return pdrt_mpi_stage_vector(vector, access, self->stream, &self->main);
}

pdrt_status pdrt_mpi_broadcast(MPI_Comm communicator, pdrt_vector *vector, int root,
                               pdrt_stream *stream) {
  call self = describe(PDRT_MPI_BROADCAST, vector, stream);
  self.terms.root = root;
  PDRT_TRY(pdrt_mpi_group_find(communicator, &self.group));
  pdrt_status status = prepare_broadcast(&self, vector, root);
  status = pdrt_mpi_agree(&self.group, status, self.terms);
  if (status == PDRT_OK) {
    status = pdrt_mpi_exchange_broadcast(&self.group, self.main.address, pdrt_vector_bytes(vector),
                                         root);
  }
  return finish(&self, status);
}

static pdrt_status prepare_gather(call *self, pdrt_vector *target, pdrt_vector *source) {
  PDRT_TRY(wait_for_stream(self, source));
  if (pdrt_vector_device(target) != pdrt_vector_device(source)) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "the target is %s",
                     target ? "of another device than the source" : "NULL");
  }
  if (pdrt_vector_type(target) != self->terms.type) {
    return pdrt_fail(PDRT_TYPE_MISMATCH, "cannot gather %s into %s",
                     pdrt_type_name(self->terms.type), pdrt_type_name(pdrt_vector_type(target)));
  }
  size_t room = pdrt_vector_size(target);
  if (room % self->group.size || room / self->group.size != self->terms.count) {
    return pdrt_fail(PDRT_SHAPE_MISMATCH,
                     "cannot gather %zu elements from each of %d ranks into %zu", self->terms.count,
                     self->group.size, room);
  }
  PDRT_TRY(pdrt_mpi_stage_vector(source, PDRT_READ, self->stream, &self->extra));
  return pdrt_mpi_stage_vector(target, PDRT_OVERWRITE, self->stream, &self->main);
}

pdrt_status pdrt_mpi_all_gather(MPI_Comm communicator, pdrt_vector *target, pdrt_vector *source,
                                pdrt_stream *stream) {
  call self = describe(PDRT_MPI_ALL_GATHER, source, stream);
  PDRT_TRY(pdrt_mpi_group_find(communicator, &self.group));
  pdrt_status status = prepare_gather(&self, target, source);
  status = pdrt_mpi_agree(&self.group, status, self.terms);
  if (status == PDRT_OK) {
    status = pdrt_mpi_exchange_gather(&self.group, self.main.address, self.extra.address,
                                      pdrt_vector_bytes(source));
  }
  return finish(&self, status);
}

static pdrt_status prepare_reduce(call *self, pdrt_vector *vector, pdrt_mpi_reduction reduction) {
  if (reduction != PDRT_MPI_SUM && reduction != PDRT_MPI_MAX) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "there is no reduction %d", (int)reduction);
  }
  PDRT_TRY(wait_for_stream(self, vector));
  size_t bytes = pdrt_mpi_reduce_scratch_bytes(&self->group, self->terms.type, self->terms.count);
  PDRT_TRY(pdrt_mpi_stage_scratch(bytes, self->stream, &self->extra));
  return pdrt_mpi_stage_vector(vector, PDRT_WRITE, self->stream, &self->main);
}

pdrt_status pdrt_mpi_all_reduce(MPI_Comm communicator, pdrt_vector *vector,
                                pdrt_mpi_reduction reduction, pdrt_stream *stream) {
  call self =
      describe(reduction == PDRT_MPI_SUM ? PDRT_MPI_ALL_SUM : PDRT_MPI_ALL_MAX, vector, stream);
  PDRT_TRY(pdrt_mpi_group_find(communicator, &self.group));
  pdrt_status status = prepare_reduce(&self, vector, reduction);
  status = pdrt_mpi_agree(&self.group, status, self.terms);
  if (status == PDRT_OK) {
    status = pdrt_mpi_exchange_reduce(&self.group, reduction, self.terms.type, self.main.address,
                                      self.terms.count, self.extra.address);
  }
  return finish(&self, status);
}
