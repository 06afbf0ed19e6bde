/* Dry runs. */
#include "program/profile_fixture.h"

static pdrt_status try_dry_run(pdrt_scope *source, const pdrt_placeholder *placeholders,
                               size_t count) {
  pdrt_profiler *result = NULL;
  pdrt_status status = pdrt_program_dry_run(program, source, placeholders, count, NULL, 0, &result);
  assert_int_equal(result != NULL, status == PDRT_OK);
  if (!result) return status;
  pdrt_profiler_release(profiler);
  profiler = result;
  return status;
}

static void record_noisy_update(pdrt_program *target) {
  assert_ok(pdrt_program_input(target, "x", PDRT_F32, "batch, 2"));
  assert_ok(pdrt_program_persistent(target, "w"));
  assert_ok(pdrt_program_variable(target, "noise", PDRT_F32, "batch, 2"));
  assert_ok(pdrt_program_random(target, "noise", pdrt_uniform(0, 1)));
  assert_ok(pdrt_program_expr(target, "w = w + 1 + floor(noise); y = x * 2", NULL));
}

static uint64_t offset_of(pdrt_program *target) {
  pdrt_generator generator;
  assert_ok(pdrt_program_get_generator(target, &generator));
  return generator.offset;
}

static void the_scope_its_vectors_and_the_generator_stay_as_they_were(void **state) {
  (void)state;
  put_counting(scope, "x", pdrt_shape_2d(2, 2), 0);
  put_counting(scope, "w", pdrt_shape_2d(2, 2), 10);
  for (size_t i = 0; i < COUNT_OF(all_modes); i++) {
    start_program(all_modes[i]);
    record_noisy_update(program);
    assert_ok(pdrt_program_fetch(program, "y"));
    assert_ok(try_dry_run(scope, NULL, 0));

    assert_int_equal(operation_count(), 2);
    assert_operation(1, "random", "noise", 1, 16);
    assert_operation(2, "expression", "w, y", 1, 80);
    assert_int_equal(cost().initial_live, 3 * 16); /* x, w and a copy of w alone */
    assert_floats(found("w"), 10, 11, 12, 13);
    assert_int_equal(offset_of(program), 0);
    assert_int_equal(statistics().live, 32);
    pdrt_vector *fetched;
    assert_fails(pdrt_scope_find_vector(scope, "y", &fetched), PDRT_NOT_FOUND, "'y'");
  }
  run();
  assert_floats(found("w"), 11, 12, 13, 14);
  assert_int_not_equal(offset_of(program), 0);
}

static void placeholders_give_the_cost_of_other_shapes_and_leave_the_plan_alone(void **state) {
  (void)state;
  record_noisy_update(program);
  assert_ok(pdrt_program_fetch(program, "y"));
  const pdrt_placeholder large[] = {{"x", PDRT_F32, pdrt_shape_2d(1024, 2)},
                                    {"w", PDRT_F32, pdrt_shape_2d(1024, 2)}};
  assert_ok(try_dry_run(NULL, large, 2));
  assert_operation(1, "random", "noise", 1, 8 * KIB);
  assert_int_equal(cost().initial_live, 16 * KIB);
  assert_in_range(cost().peak_live - cost().initial_live, 16 * KIB, 17 * KIB); /* noise and y */

  put_counting(scope, "x", pdrt_shape_2d(2, 2), 0);
  put_counting(scope, "w", pdrt_shape_2d(2, 2), 0);
  pdrt_program_memory memory = {sizeof memory};
  assert_ok(pdrt_program_measure(program, scope, NULL, 0, &memory));
  assert_in_range(memory.arena_bytes, 16, 256);
  assert_ok(try_dry_run(scope, large, 2));
  assert_operation(1, "random", "noise", 1, 8 * KIB);
}

static void a_body_keeps_its_generator_too(void **state) {
  (void)state;
  pdrt_program *body;
  assert_ok(pdrt_program_create(device, NULL, &body));
  assert_ok(pdrt_program_persistent(body, "w"));
  assert_ok(pdrt_program_random(body, "w", pdrt_uniform(0, 1)));
  assert_ok(pdrt_program_persistent(program, "w"));
  assert_ok(pdrt_program_for_each_sequence(program, body, NULL, "w", 0));
  pdrt_lod *lod;
  assert_ok(pdrt_lod_create(&(pdrt_lod_level){(int64_t[]){0, 1, 4}, 2}, 1, &lod));
  assert_ok(try_dry_run(NULL, &(pdrt_placeholder){"w", PDRT_F32, pdrt_shape_1d(4), lod}, 1));
  assert_operation(1, "random", "w", 2, 16);

  put_counting(scope, "plain", pdrt_shape_1d(4), 0);
  pdrt_vector *sequences;
  assert_ok(pdrt_vector_with_lod(found("plain"), lod, &sequences));
  assert_ok(pdrt_scope_set_vector(scope, "w", sequences));
  assert_ok(try_dry_run(scope, NULL, 0));
  assert_floats(sequences, 0, 1, 2, 3);
  assert_int_equal(offset_of(body), 0);
  pdrt_vector_release(sequences);
  pdrt_lod_release(lod);
  pdrt_program_release(body);
}

static void wrong_placeholders_are_refused_by_name(void **state) {
  (void)state;
  record_noisy_update(program);
  assert_ok(pdrt_program_fetch(program, "y"));
  pdrt_placeholder given[] = {{"x", PDRT_F32, pdrt_shape_2d(2, 3)},
                              {"w", PDRT_F32, pdrt_shape_2d(2, 2)}};
  assert_fails(try_dry_run(NULL, given, 1), PDRT_NOT_FOUND, "'w' has no placeholder");
  assert_fails(try_dry_run(scope, given, 1), PDRT_NOT_FOUND, "'w'");
  assert_fails(try_dry_run(NULL, given, 2), PDRT_SHAPE_MISMATCH, "'x' has the shape [2,3]");
  given[1].name = "x";
  assert_fails(try_dry_run(NULL, given, 2), PDRT_ALREADY_EXISTS, "'x' has two");
  given[1].name = "noise";
  assert_fails(try_dry_run(NULL, given, 2), PDRT_NOT_FOUND,
               "no input or persistent variable 'noise'");
  given[1].name = NULL;
  assert_fails(try_dry_run(NULL, given, 2), PDRT_INVALID_ARGUMENT, "no name");
  assert_ok(pdrt_allocator_set_limit(device, 8 * MIB));
  given[0].shape.dims[0] = 100 * MIB;
  assert_fails(try_dry_run(NULL, given, 1), PDRT_OUT_OF_MEMORY, "limit");
  assert_int_equal(statistics().live, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      profile_test(the_scope_its_vectors_and_the_generator_stay_as_they_were),
      profile_test(placeholders_give_the_cost_of_other_shapes_and_leave_the_plan_alone),
      profile_test(a_body_keeps_its_generator_too),
      profile_test(wrong_placeholders_are_refused_by_name),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
