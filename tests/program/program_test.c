/* Recording and running programs. */
#include <pthread.h>

#include "program/fixture.h"

static void one_text_serves_several_variables(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(all_modes); i++) {
    start_program(all_modes[i]);
    put_counting(scope, "layer.0", pdrt_shape_1d(2), 10);
    put_counting(scope, "layer.1", pdrt_shape_1d(3), 20);
    assert_ok(pdrt_program_persistent(program, "layer.0, layer.1"));
    assert_ok(pdrt_program_scalar(program, "rate"));
    assert_ok(pdrt_program_expr(program, "step = rate * 2; w -= step", "w=layer.0"));
    assert_ok(pdrt_program_expr(program, "step = rate * 2; w -= step", "w = layer.1"));
    for (int rate = 1; rate <= 2; rate++) {
      pdrt_binding binding = pdrt_bind_scalar("rate", pdrt_real(rate));
      assert_ok(pdrt_program_run(program, scope, &binding, 1, stream_a));
    }
    assert_floats(found("layer.0"), 4, 5);
    assert_floats(found("layer.1"), 14, 15, 16);
  }
}

static void symbols_come_from_the_inputs_and_shapes_are_inferred(void **state) {
  (void)state;
  assert_ok(pdrt_program_input(program, "x", PDRT_F32, "2*heads*batch, width"));
  assert_ok(pdrt_program_input(program, "y", PDRT_F32, "[-1]"));
  assert_ok(pdrt_program_expr(program, "n = row_sum(0*x) + 100*heads + 10*batch + width", NULL));
  assert_ok(pdrt_program_fetch(program, "n"));
  put_counting(scope, "x", pdrt_shape_2d(4, 3), 0);
  put_counting(scope, "y", pdrt_shape_1d(1), 0);
  run();
  assert_floats(found("n"), 213, 213, 213, 213);
  assert_int_equal(pdrt_vector_shape(found("n")).dims[1], 1);

  put_counting(scope, "x", pdrt_shape_2d(4, 5), 0);
  put_counting(scope, "y", pdrt_shape_1d(2), 0);
  run();
  assert_floats(found("n"), 125, 125, 125, 125);

  put_counting(scope, "y", pdrt_shape_1d(3), 0);
  assert_fails(pdrt_program_run(program, scope, NULL, 0, NULL), PDRT_SHAPE_MISMATCH,
               "'x' has the shape [4,5], not [2*heads*batch=3,width=5]");
}

static void views_read_and_write_their_source(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(all_modes); i++) {
    start_program(all_modes[i]);
    put_counting(scope, "x", pdrt_shape_1d(8), 0);
    assert_ok(pdrt_program_input(program, "x", PDRT_F32, "2*n"));
    assert_ok(pdrt_program_scalar(program, "start"));
    assert_ok(pdrt_program_reshape(program, "pairs", "x", "n, 2"));
    assert_ok(pdrt_program_slice_rows(program, "tail", "pairs", "start", "2"));
    assert_ok(pdrt_program_slice_rows(program, "last", "tail", "1", "1"));
    assert_ok(pdrt_program_variable(program, "joined", PDRT_F32, "3, 2"));
    assert_ok(pdrt_program_slice_rows(program, "top", "joined", "0", "2"));
    assert_ok(pdrt_program_slice_rows(program, "bottom", "joined", "2", "1"));
    assert_ok(pdrt_program_expr(program, "top = tail", NULL));
    assert_ok(pdrt_program_expr(program, "other = x * 3", NULL));
    assert_ok(pdrt_program_expr(program, "bottom = -last + 0*sum(other)", NULL));
    assert_ok(pdrt_program_expr(program, "out = joined + 0", NULL));
    assert_ok(pdrt_program_fetch(program, "out"));
    pdrt_binding start = pdrt_bind_scalar("start", pdrt_integer(1));
    assert_ok(pdrt_program_run(program, scope, &start, 1, NULL));
    assert_floats(found("out"), 2, 3, 4, 5, -4, -5);
    start.scalar.integer = 3;
    assert_fails(pdrt_program_run(program, scope, &start, 1, NULL), PDRT_OUT_OF_RANGE,
                 "'tail': a range of 2 at 3");
  }
}

static void what_is_fetched_is_never_overwritten(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(all_modes); i++) {
    start_program(all_modes[i]);
    assert_ok(pdrt_program_input(program, "x", PDRT_F32, "3"));
    assert_ok(pdrt_program_expr(program, "a = x + 1", NULL));
    assert_ok(pdrt_program_expr(program, "b = a * 2", NULL));
    assert_ok(pdrt_program_slice_rows(program, "end_of_b", "b", "1", "2"));
    assert_ok(pdrt_program_expr(program, "c = b * 2", NULL));
    assert_ok(pdrt_program_expr(program, "d = c * 2", NULL));
    assert_ok(pdrt_program_fetch(program, "a end_of_b d"));
    put_counting(scope, "x", pdrt_shape_1d(3), 0);
    run();
    pdrt_vector *kept[2];
    assert_ok(pdrt_vector_slice(found("a"), 0, 3, &kept[0]));
    assert_ok(pdrt_scope_find_vector(scope, "end_of_b", &kept[1]));
    put_counting(scope, "x", pdrt_shape_1d(3), 10);
    run();
    run();
    assert_floats(kept[0], 1, 2, 3);
    assert_floats(kept[1], 4, 6);
    assert_floats(found("d"), 88, 96, 104);
    pdrt_vector_release(kept[0]);
    pdrt_vector_release(kept[1]);
  }
}

static void the_generator_advances_as_immediate_calls_do(void **state) {
  (void)state;
  pdrt_generator generator = {42, 7};
  assert_ok(pdrt_program_variable(program, "a b", PDRT_F32, "5"));
  assert_ok(pdrt_program_random(program, "a", pdrt_uniform(0, 1)));
  assert_ok(pdrt_program_random(program, "b", pdrt_uniform(0, 1)));
  assert_ok(pdrt_program_fetch(program, "a b"));
  assert_ok(pdrt_program_set_generator(program, generator));
  put_counting(scope, "expected", pdrt_shape_1d(5), 0);
  for (int i = 0; i < 4; i++) {
    float expected[5];
    float actual[5];
    if (i % 2 == 0) run();
    assert_ok(pdrt_vector_random(found("expected"), &generator, pdrt_uniform(0, 1), NULL));
    assert_ok(pdrt_vector_read(found("expected"), expected, sizeof expected));
    assert_ok(pdrt_vector_read(found(i % 2 ? "b" : "a"), actual, sizeof actual));
    assert_memory_equal(actual, expected, sizeof actual);
  }
  assert_ok(pdrt_program_get_generator(program, &generator));
  assert_int_equal(generator.offset, 7 + 4 * 2);
}

static void a_product_accumulates_into_its_output(void **state) {
  (void)state;
  put_counting(scope, "a", pdrt_shape_2d(2, 2), 1);
  pdrt_matmul_options adding = {sizeof adding, .transpose_a = true, .beta = 2};
  assert_ok(pdrt_program_persistent(program, "a"));
  assert_fails(pdrt_program_matmul(program, "c", "a", "a", &adding), PDRT_NOT_FOUND, "no 'c'");
  assert_ok(pdrt_program_matmul(program, "c", "a", "a", NULL));
  assert_ok(pdrt_program_matmul(program, "c", "a", "a", &adding));
  assert_ok(pdrt_program_matmul(program, "a", "a", "c", NULL));
  run();
  /* c = 2 * [[7, 10], [15, 22]] + [[10, 14], [14, 20]] */
  assert_floats(found("a"), 24 + 2 * 44, 34 + 2 * 64, 3 * 24 + 4 * 44, 3 * 34 + 4 * 64);
}

/* Copies by wrapping the lent addresses, which works on every backend. */
static pdrt_status copy_operand(void *user, void *native_stream, const pdrt_host_operand *reads,
                                const pdrt_host_operand *writes) {
  if (*(int *)user == 0) return pdrt_fail(PDRT_IO_ERROR, "the host has had enough");
  --*(int *)user;
  pdrt_stream *stream = NULL;
  if (native_stream) assert_ok(pdrt_stream_adopt(device, native_stream, &stream));
  pdrt_vector *sides[2];
  for (size_t i = 0; i < 2; i++) {
    const pdrt_host_operand *side = i ? writes : reads;
    assert_ok(pdrt_vector_wrap(device, PDRT_MEMORY_DEVICE, side->address, side->type, side->shape,
                               NULL, NULL, &sides[i]));
  }
  assert_ok(pdrt_vector_copy(sides[1], sides[0], stream));
  pdrt_vector_release(sides[0]);
  pdrt_vector_release(sides[1]);
  pdrt_stream_release(stream);
  return PDRT_OK;
}

static void the_hosts_own_operation_runs_between_the_others(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(all_modes); i++) {
    int allowed_calls = 1;
    start_program(all_modes[i]);
    put_counting(scope, "x", pdrt_shape_1d(3), 1);
    assert_ok(pdrt_program_input(program, "x", PDRT_F32, "n"));
    assert_ok(pdrt_program_variable(program, "copy", PDRT_F32, "n"));
    assert_ok(pdrt_program_expr(program, "a = x * 2", NULL));
    assert_ok(pdrt_program_host(program, copy_operand, &allowed_calls, "a", "copy"));
    assert_ok(pdrt_program_expr(program, "y = copy + 1", NULL));
    assert_ok(pdrt_program_fetch(program, "y"));
    assert_ok(pdrt_program_run(program, scope, NULL, 0, stream_a));
    assert_fails(pdrt_program_run(program, scope, NULL, 0, stream_a), PDRT_IO_ERROR,
                 "operation 2 (on a, copy): the host has had enough");
    assert_floats(found("y"), 3, 5, 7);
  }
}

static void a_refused_recording_leaves_the_program_as_it_was(void **state) {
  (void)state;
  assert_ok(pdrt_program_input(program, "x", PDRT_F32, "n"));
  assert_ok(pdrt_program_variable(program, "blank", PDRT_F32, "n"));
  assert_ok(pdrt_program_expr(program, "y = x + 1", NULL));

  assert_fails(pdrt_program_expr(program, "y = x; z = typo", NULL), PDRT_NOT_FOUND, "no 'typo'");
  assert_fails(pdrt_program_expr(program, "z = (x", NULL), PDRT_SYNTAX_ERROR, "column 7");
  assert_fails(pdrt_program_expr(program, "x = y", NULL), PDRT_INVALID_ARGUMENT, "'x' is an input");
  assert_fails(pdrt_program_expr(program, "n = y", NULL), PDRT_TYPE_MISMATCH, "'n' is a scalar");
  assert_fails(pdrt_program_expr(program, "z = blank", NULL), PDRT_NOT_FOUND,
               "before anything writes");
  assert_fails(pdrt_program_expr(program, "z = y", "q=y"), PDRT_NOT_FOUND, "'q' is renamed");
  assert_fails(pdrt_program_expr(program, "z = y", "y=x y=x"), PDRT_ALREADY_EXISTS, "twice");
  assert_fails(pdrt_program_expr(program, "z = y", "y x"), PDRT_SYNTAX_ERROR, "name=variable");
  assert_fails(pdrt_program_expr(program, "a = y; b = y", "a=z b=z"), PDRT_INVALID_ARGUMENT,
               "writes 'z' twice");
  assert_fails(pdrt_program_persistent(program, "z x"), PDRT_ALREADY_EXISTS, "'x'");
  assert_fails(pdrt_program_persistent(program, " "), PDRT_INVALID_ARGUMENT, "empty");
  assert_fails(pdrt_program_input(program, "z", PDRT_F32, "m, 2.5"), PDRT_SYNTAX_ERROR, "column 4");
  assert_fails(pdrt_program_input(program, "z", PDRT_F32, "m*"), PDRT_SYNTAX_ERROR, "column 3");
  assert_fails(pdrt_program_input(program, "z", PDRT_F32, "1,1,1,1,1,1,1,1,1"), PDRT_LIMIT_EXCEEDED,
               "8 dimensions");
  assert_fails(pdrt_program_input(program, "z", PDRT_TYPE_COUNT, "1"), PDRT_INVALID_ARGUMENT,
               "element type");
  assert_fails(pdrt_program_gather(program, "z", "y x", "y"), PDRT_INVALID_ARGUMENT, "one name");
  assert_fails(pdrt_program_slice_rows(program, "z", "y", "0, 1", "m"), PDRT_SYNTAX_ERROR,
               "one dimension");
  assert_fails(pdrt_program_fetch(program, "x z"), PDRT_NOT_FOUND, "no 'z'");
  assert_fails(pdrt_program_fetch(program, "blank"), PDRT_INVALID_ARGUMENT,
               "before anything writes");

  assert_ok(pdrt_program_fetch(program, "y"));
  put_counting(scope, "x", pdrt_shape_1d(2), 0);
  run();
  assert_floats(found("y"), 1, 2);
}

static void a_refused_run_changes_nothing(void **state) {
  (void)state;
  assert_ok(pdrt_program_persistent(program, "w other"));
  assert_ok(pdrt_program_input(program, "x", PDRT_F32, "2"));
  assert_ok(pdrt_program_scalar(program, "k"));
  assert_ok(pdrt_program_expr(program, "w += x", NULL));
  assert_ok(pdrt_program_expr(program, "other = w + (u8(x) + k)", NULL));
  put_counting(scope, "w", pdrt_shape_1d(2), 1);
  put_counting(scope, "other", pdrt_shape_1d(3), 0);
  pdrt_binding k[] = {pdrt_bind_scalar("k", pdrt_integer(300)),
                      pdrt_bind_scalar("j", pdrt_integer(0))};

  assert_fails(pdrt_program_run(program, scope, k, 1, NULL), PDRT_NOT_FOUND, "'x'");
  put_counting(scope, "x", pdrt_shape_1d(2), 5);
  assert_fails(pdrt_program_run(program, scope, NULL, 0, NULL), PDRT_NOT_FOUND, "scalar 'k'");
  assert_fails(pdrt_program_run(program, scope, k, 2, NULL), PDRT_NOT_FOUND, "no scalar 'j'");
  assert_fails(pdrt_program_run(program, scope, k, 1, NULL), PDRT_SHAPE_MISMATCH,
               "operation 2 (on other, w, x): line 1, column 1");
  put_counting(scope, "other", pdrt_shape_1d(2), 0);
  assert_fails(pdrt_program_run(program, scope, k, 1, NULL), PDRT_OUT_OF_RANGE,
               "300 does not fit in u8");
  assert_floats(found("w"), 1, 2);

  assert_ok(pdrt_program_expr(program, "ww = w - 1", NULL));
  assert_fails(pdrt_program_run(program, scope, k, 1, NULL), PDRT_NOT_FOUND, "'ww' is assigned");
  assert_floats(found("w"), 1, 2);
}

typedef struct runner {
  pthread_t thread;
  pdrt_scope *scope;
  pdrt_stream *stream;
  pdrt_status status;
} runner;

static void *run_many_times(void *argument) {
  runner *self = argument;
  for (int i = 0; i < 40 && self->status == PDRT_OK; i++) {
    self->status = pdrt_program_run(program, self->scope, NULL, 0, self->stream);
  }
  return NULL;
}

static void concurrent_runs_have_arenas_of_their_own(void **state) {
  (void)state;
  assert_ok(pdrt_program_persistent(program, "x"));
  assert_ok(pdrt_program_expr(program, "a = x * 2", NULL));
  assert_ok(pdrt_program_expr(program, "b = a + 2", NULL));
  assert_ok(pdrt_program_expr(program, "x = b / 2", NULL));
  runner runners[4] = {{.stream = stream_a}, {.stream = stream_a}, {.stream = stream_b}};
  for (size_t i = 0; i < COUNT_OF(runners); i++) {
    assert_ok(pdrt_scope_create_child(scope, &runners[i].scope));
    put_counting(runners[i].scope, "x", pdrt_shape_1d(100 * (i + 1)), 1000.0f * (float)i);
    assert_int_equal(pthread_create(&runners[i].thread, NULL, run_many_times, &runners[i]), 0);
  }
  for (size_t i = 0; i < COUNT_OF(runners); i++) pthread_join(runners[i].thread, NULL);
  for (size_t i = 0; i < COUNT_OF(runners); i++) {
    pdrt_vector *x;
    pdrt_scalar value;
    assert_ok(runners[i].status);
    assert_ok(pdrt_scope_find_vector(runners[i].scope, "x", &x));
    assert_ok(pdrt_vector_get(x, 99, &value));
    assert_true(value.real == 1000.0 * (double)i + 99 + 40);
    pdrt_vector_release(x);
    pdrt_scope_release(runners[i].scope);
  }
}

static void a_fetched_view_of_a_scopes_vector_is_a_copy(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(all_modes); i++) {
    start_program(all_modes[i]);
    assert_ok(pdrt_program_persistent(program, "w"));
    assert_ok(pdrt_program_slice_rows(program, "tail", "w", "1", "2"));
    assert_ok(pdrt_program_expr(program, "w = w + 10", NULL));
    assert_ok(pdrt_program_fetch(program, "tail"));
    put_counting(scope, "w", pdrt_shape_1d(3), 0);
    run();
    pdrt_vector *first = found("tail");
    pdrt_vector_retain(first);
    run();
    assert_floats(first, 11, 12);
    assert_floats(found("tail"), 21, 22);
    pdrt_vector_release(first);
  }
}

static void outputs_that_overlap_fail_before_any_work(void **state) {
  (void)state;
  assert_ok(pdrt_program_persistent(program, "count a b"));
  assert_ok(pdrt_program_expr(program, "count += 1", NULL));
  assert_ok(pdrt_program_expr(program, "a += 1; b += 2", NULL));
  put_counting(scope, "count", pdrt_shape_1d(1), 0);
  put_counting(scope, "a", pdrt_shape_1d(2), 0);
  assert_ok(pdrt_scope_set_vector(scope, "b", found("a")));
  assert_fails(pdrt_program_run(program, scope, NULL, 0, NULL), PDRT_INVALID_ARGUMENT,
               "the outputs 'a' and 'b' overlap");
  assert_fails(pdrt_program_measure(program, scope, NULL, 0,
                                    &(pdrt_program_memory){sizeof(pdrt_program_memory)}),
               PDRT_INVALID_ARGUMENT, "the outputs 'a' and 'b' overlap");
  pdrt_binding both[] = {pdrt_bind("y", found("a")), pdrt_bind("z", found("b"))};
  assert_fails(pdrt_evaluate("y = 1; z = 2", both, 2, NULL), PDRT_INVALID_ARGUMENT,
               "the outputs 'y' and 'z' overlap");
  assert_floats(found("count"), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      program_test(one_text_serves_several_variables),
      program_test(symbols_come_from_the_inputs_and_shapes_are_inferred),
      program_test(views_read_and_write_their_source),
      program_test(what_is_fetched_is_never_overwritten),
      program_test(a_fetched_view_of_a_scopes_vector_is_a_copy),
      program_test(outputs_that_overlap_fail_before_any_work),
      program_test(the_generator_advances_as_immediate_calls_do),
      program_test(a_product_accumulates_into_its_output),
      program_test(the_hosts_own_operation_runs_between_the_others),
      program_test(a_refused_recording_leaves_the_program_as_it_was),
      program_test(a_refused_run_changes_nothing),
      program_test(concurrent_runs_have_arenas_of_their_own),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
