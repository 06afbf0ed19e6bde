/* Transposed views, and the operations that follow a LoD. */
#include "program/fixture.h"

/* Puts rows of two floats, 1, 2, 3, ..., in the scope as `x`. */
static void put_sequences(const int64_t *offsets, size_t count) {
  pdrt_lod *lod;
  pdrt_vector *cut;
  put_counting(scope, "x", pdrt_shape_2d((size_t)offsets[count], 2), 1);
  assert_ok(pdrt_lod_create(&(pdrt_lod_level){offsets, count}, 1, &lod));
  assert_ok(pdrt_vector_with_lod(found("x"), lod, &cut));
  assert_ok(pdrt_scope_set_vector(scope, "x", cut));
  pdrt_vector_release(cut);
  pdrt_lod_release(lod);
}

/* out = x @ x.T @ x, for each sequence. */
static pdrt_program *make_body(const char *shape) {
  pdrt_program *body;
  assert_ok(pdrt_program_create(device, NULL, &body));
  assert_ok(pdrt_program_input(body, "x", PDRT_F32, shape));
  assert_ok(pdrt_program_persistent(body, "out"));
  assert_ok(pdrt_program_transpose(body, "flipped", "x", (size_t[]){1, 0}, 2));
  assert_ok(pdrt_program_matmul(body, "scores", "x", "flipped", NULL));
  assert_ok(pdrt_program_matmul(body, "out", "scores", "x", NULL));
  return body;
}

static void a_transposed_view_is_read_and_written(void **state) {
  (void)state;
  put_counting(scope, "x", pdrt_shape_3d(2, 1, 3), 0);
  assert_ok(pdrt_program_persistent(program, "x"));
  assert_ok(pdrt_program_transpose(program, "t", "x", (size_t[]){2, 0, 1}, 3));
  assert_ok(pdrt_program_expr(program, "copy = t", NULL));
  assert_ok(pdrt_program_expr(program, "t = 10 * index()", NULL));
  assert_ok(pdrt_program_fetch(program, "copy"));
  run();
  assert_floats(found("copy"), 0, 3, 1, 4, 2, 5);
  assert_floats(found("x"), 0, 20, 40, 10, 30, 50);

  assert_fails(pdrt_program_fetch(program, "t"), PDRT_UNSUPPORTED, "'t' is transposed");
  assert_fails(pdrt_program_reshape(program, "r", "t", "6"), PDRT_UNSUPPORTED, "'t' is transposed");
  assert_fails(pdrt_program_gather(program, "g", "t", "x"), PDRT_UNSUPPORTED, "'t' is transposed");
  assert_fails(pdrt_program_transpose(program, "u", "x", (size_t[]){1, 1}, 2),
               PDRT_INVALID_ARGUMENT, "not an order");
  assert_ok(pdrt_program_transpose(program, "u", "x", (size_t[]){1, 0}, 2));
  assert_fails(pdrt_program_run(program, scope, NULL, 0, NULL), PDRT_SHAPE_MISMATCH,
               "cannot transpose [2,1,3]");
}

static void a_body_and_a_pooling_see_each_sequence_alone(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(all_modes); i++) {
    start_program(all_modes[i]);
    pdrt_program *body = make_body("length, 2");
    assert_ok(pdrt_program_input(program, "x", PDRT_F32, "rows, 2"));
    assert_ok(pdrt_program_expr(program, "less = x - 1", NULL));
    assert_ok(pdrt_program_variable(program, "y", PDRT_F32, "rows, 2"));
    assert_ok(pdrt_program_for_each_sequence(program, body, "x=less out=y", "x", 0));
    pdrt_program_release(body);
    assert_ok(pdrt_program_pool(program, "sums", "y", "x", 0, PDRT_POOL_SUM));
    assert_ok(pdrt_program_fetch(program, "y sums"));

    /* [[0, 1], [2, 3]] has the scores [[1, 3], [3, 13]], and [4, 5] the score 41. */
    put_sequences((int64_t[]){0, 2, 2, 3}, 3);
    assert_ok(pdrt_program_run(program, scope, NULL, 0, stream_a));
    assert_floats(found("y"), 6, 10, 26, 42, 164, 205);
    assert_floats(found("sums"), 32, 52, 0, 0, 164, 205);

    put_sequences((int64_t[]){0, 1, 2, 3}, 3);
    run();
    assert_floats(found("sums"), 0, 1, 26, 39, 164, 205);
    put_sequences((int64_t[]){0, 0}, 1);
    run();
    assert_floats(found("sums"), 0, 0);
  }
}

static void sequences_that_do_not_fit_fail_before_any_work(void **state) {
  (void)state;
  pdrt_program *body = make_body("length, 3");
  assert_ok(pdrt_program_persistent(program, "x y count"));
  assert_ok(pdrt_program_expr(program, "count += 1; z = x", NULL));
  assert_fails(pdrt_program_pool(program, "p", "x", "z", 0, PDRT_POOL_MAX), PDRT_INVALID_ARGUMENT,
               "'z' has no sequences");
  assert_fails(pdrt_program_for_each_sequence(program, program, NULL, "x", 0),
               PDRT_INVALID_ARGUMENT, "itself");
  assert_fails(pdrt_program_for_each_sequence(program, body, NULL, "x", 0), PDRT_NOT_FOUND,
               "no 'out'");
  assert_ok(pdrt_program_for_each_sequence(program, body, "x=z out=y", "x", 0));
  assert_fails(pdrt_program_for_each_sequence(body, program, NULL, "x", 0), PDRT_INVALID_ARGUMENT,
               "follows sequences");

  put_counting(scope, "count", pdrt_shape_1d(1), 0);
  put_counting(scope, "x", pdrt_shape_2d(3, 2), 0);
  put_counting(scope, "y", pdrt_shape_2d(4, 2), 0);
  assert_fails(pdrt_program_run(program, scope, NULL, 0, NULL), PDRT_INVALID_ARGUMENT, "LoD");
  put_sequences((int64_t[]){0, 1, 3}, 2);
  assert_fails(pdrt_program_run(program, scope, NULL, 0, NULL), PDRT_SHAPE_MISMATCH,
               "'y' has the shape [4,2], but the sequences have 3 rows");
  put_counting(scope, "y", pdrt_shape_2d(3, 2), 0);
  assert_fails(pdrt_program_run(program, scope, NULL, 0, NULL), PDRT_SHAPE_MISMATCH,
               "[2,2], not [length=2,3]");
  assert_ok(pdrt_program_persistent(body, "more"));
  assert_fails(pdrt_program_run(program, scope, NULL, 0, NULL), PDRT_INVALID_ARGUMENT,
               "body has changed");
  assert_floats(found("count"), 0);
  pdrt_program_release(body);
}

static void a_short_sequence_that_does_not_fit_fails_before_any_work(void **state) {
  (void)state;
  pdrt_program *body = make_body("2*pairs, 2");
  assert_ok(pdrt_program_input(program, "x", PDRT_F32, "rows, 2"));
  assert_ok(pdrt_program_persistent(program, "out"));
  assert_ok(pdrt_program_for_each_sequence(program, body, NULL, "x", 0));
  put_sequences((int64_t[]){0, 2, 3}, 2);
  put_counting(scope, "out", pdrt_shape_2d(3, 2), 0);
  assert_fails(pdrt_program_run(program, scope, NULL, 0, NULL), PDRT_SHAPE_MISMATCH, "sequence 1");
  assert_floats(found("out"), 0, 1, 2, 3, 4, 5);
  pdrt_program_release(body);
}

/* A run of `count += 1` and then the body, which takes the persistent vectors `a` and `b`. */
static void assert_body_is_refused_first(const char *text, pdrt_status status, const char *words) {
  pdrt_program *body;
  assert_ok(pdrt_program_create(device, NULL, &body));
  assert_ok(pdrt_program_input(body, "x", PDRT_F32, "length, 2"));
  assert_ok(pdrt_program_persistent(body, "a b"));
  assert_ok(pdrt_program_slice_rows(body, "head", "a", "0", "1"));
  assert_ok(pdrt_program_expr(body, text, NULL));
  start_program(PDRT_MODE_PLAN);
  assert_ok(pdrt_program_persistent(program, "count x a b"));
  assert_ok(pdrt_program_expr(program, "count += 1", NULL));
  assert_ok(pdrt_program_for_each_sequence(program, body, NULL, "x", 0));
  pdrt_program_release(body);
  assert_fails(pdrt_program_run(program, scope, NULL, 0, NULL), status, words);
  assert_floats(found("count"), 0);
}

static void a_bodys_outputs_and_scalars_fail_before_any_work(void **state) {
  (void)state;
  put_sequences((int64_t[]){0, 2, 3}, 2);
  put_counting(scope, "count", pdrt_shape_1d(1), 0);
  put_counting(scope, "a", pdrt_shape_1d(3), 0);
  put_counting(scope, "b", pdrt_shape_1d(3), 0);
  assert_body_is_refused_first("a = 1; head = 2", PDRT_INVALID_ARGUMENT, "'a' and 'head' overlap");
  assert_body_is_refused_first("a = u8(b) + (length - 2)", PDRT_OUT_OF_RANGE, "sequence 1");
  assert_ok(pdrt_scope_set_vector(scope, "b", found("a")));
  assert_body_is_refused_first("a = 1; b = 2", PDRT_INVALID_ARGUMENT, "'a' and 'b' overlap");
}

/* Gives `x` new storage and no LoD, and puts other contents where its old storage would be. */
static pdrt_status regrow_x(void *user, void *native_stream, const pdrt_host_operand *reads,
                            const pdrt_host_operand *writes) {
  (void)user, (void)native_stream, (void)reads, (void)writes;
  PDRT_TRY(pdrt_vector_resize(found("x"), pdrt_shape_2d(1000, 2)));
  put_counting(scope, "squatter", pdrt_shape_2d(3, 2), 100);
  return PDRT_OK;
}

static void a_run_keeps_the_storage_and_sequences_that_it_started_with(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(all_modes); i++) {
    start_program(all_modes[i]);
    put_sequences((int64_t[]){0, 2, 3}, 2);
    assert_ok(pdrt_program_input(program, "x", PDRT_F32, "rows, 2"));
    assert_ok(pdrt_program_host(program, regrow_x, NULL, NULL, NULL));
    assert_ok(pdrt_program_pool(program, "sums", "x", "x", 0, PDRT_POOL_SUM));
    assert_ok(pdrt_program_fetch(program, "sums"));
    run();
    assert_floats(found("sums"), 4, 6, 5, 6);
    assert_int_equal(pdrt_vector_size(found("x")), 2000);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      program_test(a_bodys_outputs_and_scalars_fail_before_any_work),
      program_test(a_run_keeps_the_storage_and_sequences_that_it_started_with),
      program_test(a_transposed_view_is_read_and_written),
      program_test(a_body_and_a_pooling_see_each_sequence_alone),
      program_test(sequences_that_do_not_fit_fail_before_any_work),
      program_test(a_short_sequence_that_does_not_fit_fails_before_any_work),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
