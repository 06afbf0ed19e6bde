/* pdrt-train-mpi: pdrt-train with each batch divided among the ranks of `mpirun -n N`. All ranks
 * start from one seed, add up their gradients and take the same step, so their weights stay equal.
 * The rest is the code of examples/train. */
#include <inttypes.h>
#include <pdrt/mpi.h>
#include <stdio.h>

#include "report.h"

typedef struct replica {
  session session; /* first, for take_step to find the rest; `training` only finds gradients */
  int rank, ranks;
  pdrt_vector *gradients; /* of all parameters, end to end, so that one collective adds them */
  pdrt_expr *weigh;
  pdrt_program *update;
} replica;

/* Puts the gradient of `p`, from element `start` on, in the scope and in both programs. */
static pdrt_status add_gradient(replica *self, const struct parameter *p, size_t start) {
  char name[8];
  snprintf(name, sizeof name, "d%s", p->name);
  pdrt_vector *view;
  PDRT_TRY(pdrt_vector_view(pdrt_vector_buffer(self->gradients), start * sizeof(float), PDRT_F32,
                            pdrt_shape_2d(p->rows, p->columns), &view));
  pdrt_status status = pdrt_scope_set_vector(self->session.scope, name, view);
  pdrt_vector_release(view);
  PDRT_TRY(status);
  PDRT_TRY(pdrt_program_persistent(self->session.training, name));
  PDRT_TRY(pdrt_program_persistent(self->update, name));
  PDRT_TRY(pdrt_program_persistent(self->update, p->name));
  return network_record_adam(self->update, p->name);
}

static pdrt_status record_no_update(pdrt_program *p, const char *name) {
  (void)p;
  (void)name;
  return PDRT_OK;
}

static pdrt_status record(replica *self) {
  size_t starts[PARAMETER_COUNT + 1] = {0};
  for (size_t i = 0; i < PARAMETER_COUNT; i++) {
    starts[i + 1] = starts[i] + parameters[i].rows * parameters[i].columns;
  }
  pdrt_device *device = self->session.device;
  PDRT_TRY(pdrt_vector_create(device, PDRT_F32, pdrt_shape_1d(starts[PARAMETER_COUNT]),
                              &self->gradients));
  PDRT_TRY(pdrt_expr_compile("g *= share", NULL, &self->weigh));
  PDRT_TRY(pdrt_program_create(device, NULL, &self->update));
  PDRT_TRY(pdrt_program_scalar(self->update, "t"));
  for (size_t i = 0; i < PARAMETER_COUNT; i++) {
    PDRT_TRY(add_gradient(self, &parameters[i], starts[i]));
  }
  return network_record_training(self->session.training, record_no_update);
}

/* This rank's term of the batch's mean gradient. A short batch may leave it no examples. */
static pdrt_status find_gradients(replica *self, size_t start, size_t count, pdrt_binding t) {
  size_t first = (count * self->rank + self->ranks - 1) / self->ranks;
  size_t end = (count * (self->rank + 1) + self->ranks - 1) / self->ranks;
  PDRT_TRY(session_use_batch(&self->session, start + first, end - first));
  if (first == end) return pdrt_vector_zero(self->gradients, NULL);
  PDRT_TRY(pdrt_program_run(self->session.training, self->session.scope, &t, 1, NULL));
  pdrt_scalar share = pdrt_real((double)(end - first) / (double)count);
  pdrt_binding bindings[] = {pdrt_bind("g", self->gradients), pdrt_bind_scalar("share", share)};
  return pdrt_expr_run(self->weigh, bindings, 2, NULL);
}

static pdrt_status take_step(session *shared, size_t start, size_t count, uint64_t step) {
  replica *self = (replica *)shared;
  pdrt_binding t = pdrt_bind_scalar("t", pdrt_integer((int64_t)step));
  PDRT_TRY(find_gradients(self, start, count, t));
  PDRT_TRY(pdrt_mpi_all_reduce(MPI_COMM_WORLD, self->gradients, PDRT_MPI_SUM, NULL));
  return pdrt_program_run(self->update, shared->scope, &t, 1, NULL);
}

static pdrt_status compare_with_rank_0(const replica *self, uint64_t hash) {
  uint64_t first = hash;
  pdrt_vector *vector;
  PDRT_TRY(pdrt_vector_wrap(self->session.device, PDRT_MEMORY_HOST, &first, PDRT_I64,
                            pdrt_shape_1d(1), NULL, NULL, &vector));
  pdrt_status status = pdrt_mpi_broadcast(MPI_COMM_WORLD, vector, 0, NULL);
  pdrt_vector_release(vector);
  if (status != PDRT_OK || hash == first) return status;
  return pdrt_fail(PDRT_INVALID_ARGUMENT,
                   "the weights' hash is %016" PRIx64 ", but %016" PRIx64
                   " on rank 0. Give every rank the same options",
                   hash, first);
}

static pdrt_status run(replica *self) {
  result outcome;
  PDRT_TRY(session_open(&self->session));
  PDRT_TRY(record(self));
  PDRT_TRY(session_run(&self->session, take_step, &outcome));
  PDRT_TRY(compare_with_rank_0(self, outcome.hash));
  MPI_Barrier(MPI_COMM_WORLD); /* only ranks that agree get here */
  return self->rank == 0 ? report_result(&self->session, &outcome) : PDRT_OK;
}

int main(int argc, char **argv) {
  replica self = {{options_parse(argc, argv)}};
  int thread_support;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &thread_support);
  MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &self.ranks);
  self.session.is_quiet = self.rank != 0;

  pdrt_status status = run(&self);
  if (status != PDRT_OK) {
    /* The others may be waiting for this rank in a collective. */
    fprintf(stderr, "pdrt-train-mpi on rank %d: %s\n", self.rank, pdrt_last_error());
    MPI_Abort(MPI_COMM_WORLD, exit_status(status));
  }
  pdrt_program_release(self.update);
  pdrt_expr_release(self.weigh);
  pdrt_vector_release(self.gradients);
  session_close(&self.session);
  MPI_Finalize();
  return 0;
}
