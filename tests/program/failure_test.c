/* A whole run, from opening the device to closing it, with one allocation or backend call failing.
 */
#include <pdrt/pdrt.h>

#include "lazy/control.h"
#include "support/counting_allocator.h"

static counting_allocator host_counts;

typedef struct job {
  pdrt_memory_mode mode;
  pdrt_device *device;
  pdrt_stream *stream;
  pdrt_scope *scope;
  pdrt_program *program;
  pdrt_vector *table, *ids, *out;
  int callbacks_queued, callbacks_run;
  pdrt_scalar result;
} job;

static pdrt_status record(pdrt_program *program) {
  PDRT_TRY(pdrt_program_input(program, "ids", PDRT_I32, "batch"));
  PDRT_TRY(pdrt_program_persistent(program, "table"));
  PDRT_TRY(pdrt_program_scalar(program, "scale"));
  PDRT_TRY(pdrt_program_variable(program, "noise", PDRT_F32, "batch, 2"));
  PDRT_TRY(pdrt_program_random(program, "noise", pdrt_uniform(0, 1)));
  PDRT_TRY(pdrt_program_gather(program, "rows", "table", "ids"));
  PDRT_TRY(pdrt_program_matmul(program, "product", "rows", "table", NULL));
  PDRT_TRY(
      pdrt_program_expr(program, "y = scale * (x + floor(noise)) + 0 * col_sum(x)", "x=product"));
  PDRT_TRY(pdrt_program_reshape(program, "out", "y", "2 * batch"));
  return pdrt_program_fetch(program, "out");
}

static void count_callback(void *user, pdrt_status status) {
  (void)status;
  ((job *)user)->callbacks_run++;
}

static pdrt_status work(job *self) {
  const int32_t ids[] = {1, 0, 1};
  PDRT_TRY(pdrt_device_open(NULL, NULL, &self->device));
  PDRT_TRY(pdrt_stream_create(self->device, &self->stream));
  PDRT_TRY(pdrt_scope_create(NULL, &self->scope));
  PDRT_TRY(pdrt_vector_create(self->device, PDRT_F32, pdrt_shape_2d(2, 2), &self->table));
  PDRT_TRY(pdrt_vector_create(self->device, PDRT_I32, pdrt_shape_1d(3), &self->ids));
  PDRT_TRY(pdrt_vector_sequence(self->table, NULL));
  PDRT_TRY(pdrt_vector_write_async(self->ids, ids, sizeof ids, self->stream));
  PDRT_TRY(pdrt_scope_set_vector(self->scope, "table", self->table));
  PDRT_TRY(pdrt_scope_set_vector(self->scope, "ids", self->ids));
  pdrt_program_options options = {sizeof options, self->mode};
  PDRT_TRY(pdrt_program_create(self->device, &options, &self->program));
  PDRT_TRY(record(self->program));
  pdrt_binding scale = pdrt_bind_scalar("scale", pdrt_real(2));
  PDRT_TRY(pdrt_program_run(self->program, self->scope, &scale, 1, self->stream));
  PDRT_TRY(pdrt_stream_callback(self->stream, count_callback, self));
  self->callbacks_queued++;
  PDRT_TRY(pdrt_scope_find_vector(self->scope, "out", &self->out));
  return pdrt_vector_reduce(self->out, PDRT_SUM, NULL, &self->result);
}

/* A run either fails or is right, and leaves nothing behind. */
static pdrt_status attempt(pdrt_memory_mode mode) {
  job self = {mode};
  pdrt_status status = work(&self);
  pdrt_vector_release(self.table);
  pdrt_vector_release(self.ids);
  pdrt_vector_release(self.out);
  pdrt_program_release(self.program);
  pdrt_scope_release(self.scope);
  pdrt_stream_release(self.stream);
  pdrt_device_release(self.device);

  /* The table squared is [[2, 3], [6, 11]]. */
  if (status == PDRT_OK) assert_true(self.result.real == 2 * (17 + 5 + 17));
  assert_int_equal(self.callbacks_run, self.callbacks_queued);
  assert_int_equal(host_counts.live, 0);
  lazy_counts counts = lazy_control_load()->counts();
  assert_string_equal(counts.first_breach, "");
  assert_int_equal(counts.live.devices + counts.live.streams + counts.live.events +
                       counts.live.kernels + counts.live.allocations + counts.live.ranges,
                   0);
  return status;
}

static void each_host_allocation_may_fail(void **state) {
  (void)state;
  for (pdrt_memory_mode mode = PDRT_MODE_PLAN; mode <= PDRT_MODE_COLLECT; mode++) {
    size_t failures = 0;
    size_t nth = 0;
    do {
      host_counts.requests = 0;
      host_counts.refused_request = ++nth;
      failures += attempt(mode) != PDRT_OK;
    } while (host_counts.requests >= nth);
    assert_true(failures > nth / 2);
  }
  host_counts.refused_request = 0;
}

static void each_backend_call_may_fail(void **state) {
  (void)state;
  const lazy_control *lazy = lazy_control_load();
  size_t failures = 0;
  size_t nth = 0;
  do {
    lazy->reset();
    lazy->fail_call(LAZY_ANY_ENTRY, ++nth);
    failures += attempt(PDRT_MODE_PLAN) != PDRT_OK;
  } while (lazy->counts().injected_failures);
  lazy->reset();
  assert_true(failures > nth / 2);
  assert_ok(attempt(PDRT_MODE_PLAN));
}

int main(void) {
  if (counting_allocator_install(&host_counts) != PDRT_OK) return 1;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_host_allocation_may_fail),
      cmocka_unit_test(each_backend_call_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
