/* Sizes of variables, and the reuse pool that is ordered by them. */
#include <pdrt/reuse_pool.h>

#include "support/test.h"

#define SHAPED(label, ...)                                                         \
  (&(pdrt_plan_variable){.name = (label),                                          \
                         .rank = COUNT_OF(((pdrt_plan_dimension[]){__VA_ARGS__})), \
                         .dims = (pdrt_plan_dimension[]){__VA_ARGS__}})

static const pdrt_plan_symbol symbols[] = {{PDRT_PLAN_BATCH, 3}, {"length", 5}, {"heads", 7}};

static uint64_t bytes_of(const pdrt_plan_variable *variable) {
  uint64_t bytes = 0;
  assert_ok(pdrt_plan_variable_bytes(variable, symbols, COUNT_OF(symbols), &bytes));
  return bytes;
}

static void bytes_come_from_type_shape_and_symbols(void **state) {
  (void)state;
  assert_int_equal(bytes_of(SHAPED("x", {-1}, {256})), 4 * 3 * 256);
  assert_int_equal(bytes_of(SHAPED("x", {2}, {-1}, {2, {"length", "heads"}})), 4 * 2 * 3 * 70);
  assert_int_equal(bytes_of(SHAPED("x", {0}, {-1})), 0);
  assert_int_equal(bytes_of(&(pdrt_plan_variable){.type = PDRT_BF16}), 2);
}

static void sizes_are_not_computed_in_32_bits(void **state) {
  (void)state;
  assert_int_equal(bytes_of(SHAPED("x", {65536}, {65536})), (uint64_t)1 << 34);
}

static void bad_shapes_are_refused_with_the_cause(void **state) {
  (void)state;
  uint64_t bytes = 77;
  int64_t huge = (int64_t)1 << 60;
  assert_fails(pdrt_plan_variable_bytes(SHAPED("x", {huge}, {16}), NULL, 0, &bytes),
               PDRT_OUT_OF_RANGE, "x[1152921504606846976,16] overflows");
  assert_fails(pdrt_plan_variable_bytes(SHAPED("x", {huge}, {-1}), symbols, 1, &bytes),
               PDRT_OUT_OF_RANGE, "overflows");
  assert_fails(pdrt_plan_variable_bytes(SHAPED("x", {1, {"width"}}), symbols, 3, &bytes),
               PDRT_NOT_FOUND, "'width'");
  assert_fails(pdrt_plan_variable_bytes(SHAPED("x", {-2}), symbols, 3, &bytes),
               PDRT_INVALID_ARGUMENT, "is -2");
  assert_int_equal(bytes, 77);
}

static void variables_print_with_their_shapes(void **state) {
  (void)state;
  char text[64];
  size_t length;
  assert_ok(pdrt_plan_variable_format(SHAPED("name", {-1}, {256}), text, sizeof text, NULL));
  assert_string_equal(text, "name[-1,256]");
  assert_ok(
      pdrt_plan_variable_format(SHAPED("q", {1, {"n"}}, {2, {"a", "b"}}, {1}), text, 64, NULL));
  assert_string_equal(text, "q[n,2*a*b,1]");
  assert_ok(pdrt_plan_variable_format(SHAPED("name", {-1}, {256}), text, 5, &length));
  assert_string_equal(text, "name");
  assert_int_equal(length, 12);
}

static int make_pool(void **state) {
  pdrt_reuse_pool *pool;
  assert_ok(pdrt_reuse_pool_create(&pool));
  const pdrt_plan_variable *variables[] = {SHAPED("a", {-1}, {10}),     SHAPED("b", {-1}, {20}),
                                           SHAPED("c", {1}, {2}),       SHAPED("d", {5}, {2}),
                                           SHAPED("e", {10}, {20}),     SHAPED("f", {-1}, {2}, {5}),
                                           SHAPED("g", {-1}, {1}, {5}), SHAPED("h", {-1}, {1})};
  for (size_t i = 0; i < COUNT_OF(variables); i++) {
    assert_ok(pdrt_reuse_pool_insert(pool, variables[i], i));
  }
  assert_ok(pdrt_reuse_pool_erase(pool, "a"));
  *state = pool;
  return 0;
}

static int release_pool(void **state) {
  pdrt_reuse_pool_release(*state);
  return 0;
}

static size_t match(const pdrt_reuse_pool *pool, const pdrt_plan_variable *variable) {
  size_t index = 0;
  assert_ok(pdrt_reuse_pool_match(pool, variable, &index));
  return index;
}

static void symbolic_shapes_come_first_then_bytes(void **state) {
  char text[128];
  assert_ok(pdrt_reuse_pool_format(*state, text, sizeof text, NULL));
  assert_string_equal(text, "h[-1,1] g[-1,1,5] f[-1,2,5] b[-1,20] c[1,2] d[5,2] e[10,20]");
  assert_int_equal(pdrt_reuse_pool_index_of(*state, "h"), 0);
  assert_int_equal(pdrt_reuse_pool_index_of(*state, "a"), PDRT_NO_INDEX);
  assert_fails(pdrt_reuse_pool_erase(*state, "a"), PDRT_NOT_FOUND, "'a'");
}

static void a_match_is_the_smallest_large_enough_in_its_class(void **state) {
  assert_int_equal(match(*state, SHAPED("x", {-1}, {2}, {5})), 2);
  assert_int_equal(match(*state, SHAPED("x", {11}, {1, {PDRT_PLAN_BATCH}})), 3);
  assert_int_equal(match(*state, SHAPED("x", {2}, {5})), 5);
  assert_int_equal(match(*state, SHAPED("x", {-1}, {256}, {56}, {56})), PDRT_NO_INDEX);
  assert_int_equal(match(*state, SHAPED("x", {-1}, {21})), PDRT_NO_INDEX);
  assert_int_equal(match(*state, SHAPED("x", {1, {"length"}})), PDRT_NO_INDEX);
  assert_int_equal(match(*state, SHAPED("x", {-1}, {-1})), PDRT_NO_INDEX);
  assert_int_equal(match(*state, SHAPED("x", {65536}, {65536})), PDRT_NO_INDEX);
}

static void nothing_matches_across_devices(void **state) {
  pdrt_plan_variable *elsewhere = SHAPED("z", {6}, {2});
  elsewhere->device = 1;
  assert_int_equal(match(*state, elsewhere), PDRT_NO_INDEX);
  assert_ok(pdrt_reuse_pool_insert(*state, elsewhere, 0));
  assert_int_equal(match(*state, elsewhere), 6);
  assert_int_equal(match(*state, SHAPED("x", {6}, {2})), 7);
}

static void a_second_insert_adds_only_the_operation(void **state) {
  assert_ok(pdrt_reuse_pool_insert(*state, SHAPED("h", {999}), 42));
  pdrt_reuse_entry entry;
  assert_ok(pdrt_reuse_pool_entry(*state, 0, &entry));
  assert_int_equal(pdrt_reuse_pool_count(*state), 7);
  assert_string_equal(entry.name, "h");
  assert_int_equal(entry.operation_count, 2);
  assert_true(entry.operations[0] == 7 && entry.operations[1] == 42);
}

#define POOL_TEST(test) cmocka_unit_test_setup_teardown(test, make_pool, release_pool)

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bytes_come_from_type_shape_and_symbols),
      cmocka_unit_test(sizes_are_not_computed_in_32_bits),
      cmocka_unit_test(bad_shapes_are_refused_with_the_cause),
      cmocka_unit_test(variables_print_with_their_shapes),
      POOL_TEST(symbolic_shapes_come_first_then_bytes),
      POOL_TEST(a_match_is_the_smallest_large_enough_in_its_class),
      POOL_TEST(nothing_matches_across_devices),
      POOL_TEST(a_second_insert_adds_only_the_operation),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
