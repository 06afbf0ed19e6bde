/* One program, in each memory mode, which threads run at once on shapes of their own. */
#include "model/steps.h"

enum { WIDTH = 3 };

#define MOD " % " MODULUS_TEXT

/* `state` is written last, so a run that fails leaves it alone. */
static pdrt_status record(pdrt_program *program, pdrt_program *body) {
  PDRT_TRY(pdrt_program_persistent(body, "t"));
  PDRT_TRY(pdrt_program_expr(body, "t = (t + col_sum(t))" MOD, NULL));

  PDRT_TRY(pdrt_program_input(program, "x", PDRT_F32, "rows, 3"));
  PDRT_TRY(pdrt_program_input(program, "table", PDRT_F32, MODULUS_TEXT ", 3"));
  PDRT_TRY(pdrt_program_persistent(program, "state"));
  PDRT_TRY(pdrt_program_scalar(program, "k"));
  PDRT_TRY(pdrt_program_expr(program, "ids = i32(row_max(x))", NULL));
  PDRT_TRY(pdrt_program_reshape(program, "flat_ids", "ids", "rows"));
  PDRT_TRY(pdrt_program_gather(program, "g", "table", "flat_ids"));
  PDRT_TRY(pdrt_program_slice_rows(program, "head", "table", "0", "3"));
  PDRT_TRY(pdrt_program_transpose(program, "w", "head", (const size_t[]){1, 0}, 2));
  PDRT_TRY(pdrt_program_matmul(program, "h", "x", "w", NULL));
  PDRT_TRY(pdrt_program_expr(program, "t = (h + g + k)" MOD, NULL));
  PDRT_TRY(pdrt_program_for_each_sequence(program, body, NULL, "x", 0));
  PDRT_TRY(pdrt_program_pool(program, "sums", "t", "x", 0, PDRT_POOL_SUM));
  PDRT_TRY(pdrt_program_expr(program, "out = (t + sum(sums))" MOD, NULL));
  PDRT_TRY(pdrt_program_fetch(program, "out"));
  return pdrt_program_expr(program, "state = (state + out)" MOD, NULL);
}

static int *model_out(worker *self, const operand *x, const int *table, int k,
                      const int64_t *offsets, size_t sequences) {
  int *t = new_values(self, x->count), total = 0;
  for (size_t i = 0; i < x->count; i++) {
    const int *row = x->values + i / WIDTH * WIDTH;
    size_t id = 0;
    for (size_t j = 0; j < WIDTH; j++) {
      t[i] += row[j] * table[i % WIDTH * WIDTH + j];
      if ((size_t)row[j] > id) id = (size_t)row[j];
    }
    t[i] = (t[i] + table[id * WIDTH + i % WIDTH] + k) % MODULUS;
  }
  for (size_t sequence = 0; sequence < sequences; sequence++) {
    int sums[WIDTH] = {0};
    int64_t start = offsets[sequence] * WIDTH, end = offsets[sequence + 1] * WIDTH;
    for (int64_t i = start; i < end; i++) sums[i % WIDTH] += t[i];
    for (int64_t i = start; i < end; i++) total += t[i] = (t[i] + sums[i % WIDTH]) % MODULUS;
  }
  for (size_t i = 0; i < x->count; i++) t[i] = (t[i] + total) % MODULUS;
  return t;
}

static pdrt_status replace(worker *self, size_t mode, pdrt_program **out_program) {
  pdrt_program_options options = {sizeof options, (pdrt_memory_mode)mode};
  pdrt_program **program = HOLD(self, program), **body = HOLD(self, program);
  PDRT_TRY(pdrt_program_create(self->device, &options, program));
  PDRT_TRY(pdrt_program_create(self->device, &options, body));
  PDRT_TRY(record(*program, *body));
  step_share(self, (model_handle){KIND_program, *program}, mode);
  *out_program = *program;
  return PDRT_OK;
}

pdrt_status step_replace_program(worker *self) {
  pdrt_program *program;
  return replace(self, below(self, SHARED_SLOTS), &program);
}

pdrt_status step_run_program(worker *self) {
  size_t mode = below(self, SHARED_SLOTS), sequences = 1 + below(self, MOST_SEQUENCES);
  pdrt_program *program = step_shared(self, KIND_program, mode);
  if (!program) PDRT_TRY(replace(self, mode, &program));

  pdrt_shape shape = pdrt_shape_2d(1 + any_count(self) / WIDTH, WIDTH);
  int64_t offsets[MOST_SEQUENCES + 1];
  operand state, x, table;
  self->type = PDRT_F32;
  PDRT_TRY(take_target(self, shape, &state));
  PDRT_TRY(take_source(self, shape, &x));
  PDRT_TRY(take_source(self, pdrt_shape_2d(MODULUS, WIDTH), &table));
  PDRT_TRY(with_sequences(self, &x.vector, sequences, offsets));
  pdrt_scope **scope = HOLD(self, scope);
  PDRT_TRY(pdrt_scope_create_child(self->world->root, scope));
  PDRT_TRY(pdrt_scope_set_vector(*scope, "state", state.vector));
  PDRT_TRY(pdrt_scope_set_vector(*scope, "x", x.vector));
  PDRT_TRY(pdrt_scope_set_vector(*scope, "table", table.vector));
  int k = (int)below(self, MODULUS);
  PDRT_TRY(pdrt_program_run(program, *scope, BINDINGS(pdrt_bind_scalar("k", pdrt_integer(k))),
                            self->stream));

  int *out = model_out(self, &x, table.values, k, offsets, sequences);
  for (size_t i = 0; i < x.count; i++) state.values[i] = (state.values[i] + out[i]) % MODULUS;
  pdrt_vector **fetched = HOLD(self, vector), **flat = HOLD(self, vector);
  PDRT_TRY(pdrt_scope_find_vector(*scope, "out", fetched));
  PDRT_TRY(pdrt_vector_slice(*fetched, 0, x.count, flat));
  model_storage *made = step_storage(self, ON_DEVICE, PDRT_F32, x.count);
  memcpy(made->values, out, x.count * sizeof(int));
  step_publish(self, (model_view){{KIND_vector, *flat}, made, 0, x.count});
  return PDRT_OK;
}
