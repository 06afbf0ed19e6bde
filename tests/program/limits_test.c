/* Shapes and scalars that a program refuses, when it is recorded or when it runs. */
#include "program/fixture.h"

static pdrt_status run_with(pdrt_binding binding) {
  return pdrt_program_run(program, scope, &binding, 1, NULL);
}

static void a_shape_past_a_limit_is_refused(void **state) {
  (void)state;
  assert_fails(pdrt_program_input(program, "x", PDRT_F32, "a*b*c*d*e"), PDRT_LIMIT_EXCEEDED,
               "at most 4 symbols");
  assert_fails(pdrt_program_input(program, "x", PDRT_F32, "4294967296*4294967296"),
               PDRT_OUT_OF_RANGE, "overflows");
  assert_fails(pdrt_program_input(program, "x", PDRT_F32, "a + 1"), PDRT_SYNTAX_ERROR,
               "expected ',' or '*'");
  assert_ok(pdrt_program_input(program, "x", PDRT_F32, "a*b*c*d"));
}

static void a_scalar_in_a_shape_is_one_count_that_fits(void **state) {
  (void)state;
  assert_ok(pdrt_program_scalar(program, "n"));
  assert_ok(pdrt_program_variable(program, "y", PDRT_F32, "n*n"));
  assert_ok(pdrt_program_expr(program, "y = index()", NULL));
  assert_ok(pdrt_program_fetch(program, "y"));

  assert_fails(run_with(pdrt_bind_scalar("n", pdrt_real(2))), PDRT_TYPE_MISMATCH, "'n'");
  assert_fails(run_with(pdrt_bind_scalar("n", pdrt_integer(-2))), PDRT_TYPE_MISMATCH, "'n'");
  assert_fails(run_with(pdrt_bind_scalar("n", pdrt_integer(INT64_C(1) << 32))), PDRT_OUT_OF_RANGE,
               "overflows");
  put_counting(scope, "x", pdrt_shape_1d(1), 0);
  assert_fails(run_with(pdrt_bind("n", found("x"))), PDRT_INVALID_ARGUMENT, "only named scalars");
  pdrt_binding two = pdrt_bind_scalar("n", pdrt_integer(2));
  assert_fails(pdrt_program_run(program, scope, (pdrt_binding[]){two, two}, 2, NULL),
               PDRT_ALREADY_EXISTS, "'n' is bound twice");

  assert_ok(run_with(two));
  assert_floats(found("y"), 0, 1, 2, 3);
}

static void a_reshape_must_keep_the_size(void **state) {
  (void)state;
  assert_ok(pdrt_program_persistent(program, "x"));
  assert_ok(pdrt_program_reshape(program, "square", "x", "2, 2"));
  assert_ok(pdrt_program_expr(program, "square += 1", NULL));
  put_counting(scope, "x", pdrt_shape_1d(3), 0);
  assert_fails(pdrt_program_run(program, scope, NULL, 0, NULL), PDRT_SHAPE_MISMATCH,
               "cannot reshape");
  assert_floats(found("x"), 0, 1, 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      program_test(a_shape_past_a_limit_is_refused),
      program_test(a_scalar_in_a_shape_is_one_count_that_fits),
      program_test(a_reshape_must_keep_the_size),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
