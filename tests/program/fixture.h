/* The memory tests' device and streams, with a scope and a program that the teardown releases. */
#ifndef PDRT_TESTS_PROGRAM_FIXTURE_H
#define PDRT_TESTS_PROGRAM_FIXTURE_H

#include "memory/fixture.h"

static pdrt_scope *scope;
static pdrt_program *program;

static const pdrt_memory_mode all_modes[] = {PDRT_MODE_PLAN, PDRT_MODE_COLLECT, PDRT_MODE_KEEP};

/* Replaces the program with an empty one. */
static inline void start_program(pdrt_memory_mode mode) {
  pdrt_program_release(program);
  program = NULL;
  assert_ok(pdrt_program_create(device, &(pdrt_program_options){sizeof(pdrt_program_options), mode},
                                &program));
}

static inline int program_setup(void **state) {
  device_setup(state);
  assert_ok(pdrt_scope_create(NULL, &scope));
  program = NULL;
  start_program(PDRT_MODE_PLAN);
  return 0;
}

static inline int program_teardown(void **state) {
  pdrt_program_release(program);
  pdrt_scope_release(scope);
  return device_teardown(state);
}

#define program_test(function) \
  cmocka_unit_test_setup_teardown(function, program_setup, program_teardown)

/* Puts an f32 vector of first, first + 1, ... in a scope. */
static inline void put_counting(pdrt_scope *target, const char *name, pdrt_shape shape,
                                float first) {
  pdrt_vector *vector;
  assert_ok(pdrt_vector_create(device, PDRT_F32, shape, &vector));
  pdrt_binding bindings[] = {pdrt_bind("x", vector), pdrt_bind_scalar("first", pdrt_real(first))};
  assert_ok(pdrt_evaluate("x = first + index()", bindings, 2, NULL));
  assert_ok(pdrt_scope_set_vector(target, name, vector));
  pdrt_vector_release(vector);
}

/* Borrowed from the scope. */
static inline pdrt_vector *found(const char *name) {
  pdrt_vector *vector;
  assert_ok(pdrt_scope_find_vector(scope, name, &vector));
  pdrt_vector_release(vector);
  return vector;
}

static inline void run(void) {
  assert_ok(pdrt_program_run(program, scope, NULL, 0, NULL));
}

#define assert_floats(vector, ...)                                \
  do {                                                            \
    const float expected_[] = {__VA_ARGS__};                      \
    float actual_[COUNT_OF(expected_)];                           \
    assert_ok(pdrt_vector_read(vector, actual_, sizeof actual_)); \
    assert_memory_equal(actual_, expected_, sizeof actual_);      \
  } while (0)

#endif
