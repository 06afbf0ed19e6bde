/* Which memory a run uses again, and what it lends to the host's operations. */
#include <pthread.h>

#include "program/fixture.h"

enum { SIZE = 1024, BYTES = SIZE * sizeof(float) };

static void a_chain_of_element_wise_steps_runs_in_one_place(void **state) {
  (void)state;
  put_counting(scope, "x", pdrt_shape_1d(SIZE), 0);
  assert_ok(pdrt_program_input(program, "x", PDRT_F32, "n"));
  assert_ok(pdrt_program_expr(program, "a = x + 1", NULL));
  for (int i = 0; i < 3; i++) {
    assert_ok(pdrt_program_expr(program, "b = a + 1", NULL));
    assert_ok(pdrt_program_expr(program, "a = b + 1", NULL));
  }
  assert_ok(pdrt_program_expr(program, "y = a + 1", NULL));
  assert_ok(pdrt_program_fetch(program, "y"));
  run();
  assert_int_equal(statistics().peak_live, 3 * BYTES); /* x, the arena and y */
  pdrt_scalar last;
  assert_ok(pdrt_vector_get(found("y"), SIZE - 1, &last));
  assert_true(last.real == SIZE - 1 + 8);
}

static void a_fetched_buffer_serves_again_once_nobody_holds_it(void **state) {
  (void)state;
  put_counting(scope, "x", pdrt_shape_1d(SIZE), 0);
  for (size_t mode = 0; mode < COUNT_OF(all_modes); mode++) {
    start_program(all_modes[mode]);
    assert_ok(pdrt_program_input(program, "x", PDRT_F32, "n"));
    assert_ok(pdrt_program_expr(program, "y = x + 1", NULL));
    assert_ok(pdrt_program_fetch(program, "y"));
    run();
    pdrt_vector *held = found("y");
    pdrt_vector_retain(held);
    void *previous[2] = {0};
    for (size_t i = 0; i < 8; i++) {
      run();
      void *address = address_of(pdrt_vector_buffer(found("y")));
      assert_ptr_not_equal(address, address_of(pdrt_vector_buffer(held)));
      if (i >= 4) assert_ptr_equal(address, previous[i % 2]);
      previous[i % 2] = address;
    }
    pdrt_vector_release(held);
  }
}

typedef struct visit {
  pthread_t thread;
  void *native_stream;
  pdrt_host_operand read, written;
} visit;

static pdrt_status note_visit(void *user, void *native_stream, const pdrt_host_operand *reads,
                              const pdrt_host_operand *writes) {
  *(visit *)user = (visit){pthread_self(), native_stream, reads[0], writes[0]};
  return PDRT_OK;
}

static void the_hosts_operation_gets_the_callers_thread_the_stream_and_addresses(void **state) {
  (void)state;
  visit seen = {0};
  put_counting(scope, "x", pdrt_shape_2d(4, 2), 0);
  assert_ok(pdrt_program_input(program, "x", PDRT_F32, "n, 2"));
  assert_ok(pdrt_program_slice_rows(program, "tail", "x", "1", "3"));
  assert_ok(pdrt_program_variable(program, "y", PDRT_I64, "2 * n"));
  assert_ok(pdrt_program_host(program, note_visit, &seen, "tail", "y"));
  assert_ok(pdrt_program_fetch(program, "y"));
  assert_ok(pdrt_program_run(program, scope, NULL, 0, stream_a));

  assert_true(pthread_equal(seen.thread, pthread_self()));
  void *native_stream = NULL;
  pdrt_status exported = pdrt_stream_export(stream_a, &native_stream);
  assert_true(exported == PDRT_OK || exported == PDRT_UNSUPPORTED);
  assert_ptr_equal(seen.native_stream, native_stream);
  assert_ptr_equal(seen.read.address, (float *)address_of(pdrt_vector_buffer(found("x"))) + 2);
  assert_true(seen.read.type == PDRT_F32 && seen.read.shape.dims[0] == 3);
  assert_ptr_equal(seen.written.address, address_of(pdrt_vector_buffer(found("y"))));
  assert_true(seen.written.type == PDRT_I64 && seen.written.shape.dims[0] == 8);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      program_test(a_chain_of_element_wise_steps_runs_in_one_place),
      program_test(a_fetched_buffer_serves_again_once_nobody_holds_it),
      program_test(the_hosts_operation_gets_the_callers_thread_the_stream_and_addresses),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
