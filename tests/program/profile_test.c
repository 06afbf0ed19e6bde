/* Costs, operations and the bytes that variables hold. */
#include <pthread.h>
#include <time.h>

#include "program/profile_fixture.h"
#include "support/process.h"

static double now_in_milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* ---- Bytes held ---- */

static void put(pdrt_scope *target, const char *name, pdrt_scope_value value) {
  assert_ok(pdrt_scope_set(target, name, value));
  pdrt_scope_value_release(value);
}

static void put_bytes(pdrt_scope *target, const char *name, pdrt_memory_kind kind, size_t bytes) {
  pdrt_buffer_options options = {.struct_size = sizeof options, .kind = kind};
  pdrt_scope_value value = {PDRT_VALUE_VECTOR};
  assert_ok(
      pdrt_vector_create_with(device, PDRT_U8, pdrt_shape_1d(bytes), &options, &value.vector));
  put(target, name, value);
}

static void assert_footprint(pdrt_footprint footprint, size_t device_bytes, size_t host_bytes) {
  assert_int_equal(footprint.device_bytes, device_bytes);
  assert_int_equal(footprint.host_bytes, host_bytes);
}

static pdrt_footprint held_by(pdrt_scope *target, const char *const *names) {
  size_t count = 0;
  while (names[count]) count++;
  pdrt_footprint footprint = {sizeof footprint};
  assert_ok(pdrt_footprint_of_variables(target, names, count, &footprint));
  return footprint;
}

static pdrt_footprint held_in(pdrt_scope *target, bool with_descendants) {
  pdrt_footprint footprint = {sizeof footprint};
  assert_ok(pdrt_footprint_of_scope(target, with_descendants, &footprint));
  return footprint;
}

static void a_buffer_counts_once_however_many_views_share_it(void **state) {
  (void)state;
  put_bytes(scope, "whole", PDRT_MEMORY_DEVICE, 1000);
  put_bytes(scope, "other", PDRT_MEMORY_DEVICE, 24);
  pdrt_scope_value part = {PDRT_VALUE_VECTOR};
  assert_ok(pdrt_vector_slice(found("whole"), 100, 10, &part.vector));
  put(scope, "part", part);
  pdrt_scope_value array = {PDRT_VALUE_VECTOR_ARRAY};
  assert_ok(pdrt_vector_array_create(2, &array.vector_array));
  assert_ok(pdrt_vector_array_append(array.vector_array, found("part")));
  assert_ok(pdrt_vector_array_append(array.vector_array, found("other")));
  put(scope, "array", array);

  assert_footprint(held_by(scope, TEST_LIST("part")), 1000, 0);
  assert_footprint(held_by(scope, TEST_LIST("whole", "part", "whole")), 1000, 0);
  assert_footprint(held_by(scope, TEST_LIST("array")), 1024, 0);
  assert_footprint(held_in(scope, false), 1024, 0);
}

static void pinned_memory_row_ids_offsets_and_objects_are_the_hosts(void **state) {
  (void)state;
  put_bytes(scope, "pinned", PDRT_MEMORY_PINNED, 500);
  put_bytes(scope, "values", PDRT_MEMORY_DEVICE, 3);
  pdrt_scope_value rows = {PDRT_VALUE_SELECTED_ROWS};
  assert_ok(pdrt_selected_rows_create((int64_t[]){7, 2, 7}, 3, found("values"), 1000000,
                                      &rows.selected_rows));
  put(scope, "rows", rows);
  pdrt_lod *lod;
  assert_ok(pdrt_lod_create(&(pdrt_lod_level){(int64_t[]){0, 3}, 1}, 1, &lod));
  pdrt_scope_value sequences = {PDRT_VALUE_VECTOR};
  assert_ok(pdrt_vector_with_lod(found("values"), lod, &sequences.vector));
  pdrt_lod_release(lod);
  put(scope, "sequences", sequences);
  pdrt_scope_value object = {PDRT_VALUE_OBJECT};
  assert_ok(pdrt_object_create(NULL, 77, NULL, &object.object));
  put(scope, "object", object);
  assert_ok(pdrt_scope_declare(scope, "empty"));

  assert_footprint(held_by(scope, TEST_LIST("pinned", "empty")), 0, 500);
  assert_footprint(held_by(scope, TEST_LIST("rows")), 3, 24);
  assert_footprint(held_by(scope, TEST_LIST("sequences")), 3, 16);
  assert_footprint(held_in(scope, false), 3, 500 + 24 + 16 + 77);
}

static void a_scope_counts_its_descendants_if_asked_and_never_its_parent(void **state) {
  (void)state;
  pdrt_scope *child;
  assert_ok(pdrt_scope_create_child(scope, &child));
  put_bytes(scope, "shared", PDRT_MEMORY_DEVICE, 1000);
  for (int i = 0; i < 100; i++) {
    pdrt_generated_name name;
    assert_ok(pdrt_scope_declare_generated(child, &name));
    put_bytes(child, name.text, PDRT_MEMORY_DEVICE, 2);
  }
  assert_footprint(held_in(scope, false), 1000, 0);
  assert_footprint(held_in(child, true), 200, 0);
  assert_footprint(held_by(child, TEST_LIST("shared")), 1000, 0);
  assert_ok(pdrt_scope_set_vector(child, "alias", found("shared")));
  assert_footprint(held_in(scope, true), 1200, 0);

  pdrt_footprint footprint = {sizeof footprint, 5, 6};
  assert_fails(pdrt_footprint_of_variables(scope, TEST_LIST("shared", "alias"), 2, &footprint),
               PDRT_NOT_FOUND, "alias");
  assert_footprint(footprint, 5, 6);
  pdrt_scope_release(child);
}

/* ---- Costs ---- */

static void a_second_pause_counts_nothing_again(void **state) {
  (void)state;
  assert_ok(pdrt_profiler_pause(profiler));
  assert_true(cost().milliseconds == 0);
  double before = now_in_milliseconds();
  assert_ok(pdrt_profiler_start(profiler));
  double started = now_in_milliseconds();
  nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
  assert_ok(pdrt_profiler_start(profiler));
  double inside = now_in_milliseconds() - started;
  assert_ok(pdrt_profiler_pause(profiler));
  double first = cost().milliseconds;
  assert_true(inside <= first && first <= now_in_milliseconds() - before);

  assert_ok(pdrt_profiler_pause(profiler));
  assert_true(cost().milliseconds == first);

  before = now_in_milliseconds();
  assert_ok(pdrt_profiler_start(profiler));
  double second = cost().milliseconds - first;
  assert_true(0 < second && second <= now_in_milliseconds() - before);
}

static void a_cost_has_the_memory_of_the_time_that_it_ran(void **state) {
  (void)state;
  pdrt_buffer_release(new_buffer(NULL, 16 * MIB, NULL));
  assert_ok(pdrt_allocator_trim(device));
  put_bytes(scope, "before", PDRT_MEMORY_DEVICE, 1000);
  assert_ok(pdrt_profiler_start(profiler));
  put_bytes(scope, "during", PDRT_MEMORY_DEVICE, 200);
  pdrt_buffer *large = new_buffer(NULL, 4 * MIB, NULL);
  size_t most_reserved = statistics().reserved;
  pdrt_buffer_release(large);
  assert_ok(pdrt_allocator_trim(device));
  size_t reserved = statistics().reserved;
  assert_ok(pdrt_profiler_pause(profiler));
  put_bytes(scope, "after", PDRT_MEMORY_DEVICE, 8 * MIB);

  pdrt_cost paused = cost();
  assert_int_equal(paused.initial_live, 1000);
  assert_int_equal(paused.live, 1200);
  assert_int_equal(paused.peak_live, 1200 + 4 * MIB);
  assert_int_equal(paused.reserved, reserved);
  assert_int_equal(paused.peak_reserved, most_reserved);
  assert_int_equal(statistics().peak_live, 16 * MIB);

  assert_ok(pdrt_profiler_start(profiler));
  assert_int_equal(cost().initial_live, 1000);
  assert_int_equal(cost().peak_live, 1200 + 8 * MIB);
}

static void a_reset_forgets_and_a_running_profiler_goes_on(void **state) {
  (void)state;
  put_bytes(scope, "x", PDRT_MEMORY_DEVICE, 64);
  assert_ok(pdrt_profiler_start(profiler));
  pdrt_buffer_release(new_buffer(NULL, MIB, NULL));
  assert_ok(pdrt_vector_zero(found("x"), stream_a));
  double before = now_in_milliseconds();
  assert_ok(pdrt_profiler_reset(profiler));
  assert_int_equal(cost().peak_live, 64);
  double milliseconds = cost().milliseconds;
  assert_true(milliseconds <= now_in_milliseconds() - before);
  assert_ok(pdrt_vector_zero(found("x"), stream_a));
  assert_operation(0, "fill", "", 1, 64);

  assert_ok(pdrt_profiler_pause(profiler));
  assert_ok(pdrt_profiler_reset(profiler));
  assert_ok(pdrt_vector_zero(found("x"), stream_a));
  pdrt_cost cleared = cost();
  assert_true(cleared.milliseconds == 0 && cleared.peak_live == 0 && cleared.reserved == 0);
  assert_int_equal(operation_count(), 0);
}

/* ---- Operations ---- */

static void immediate_calls_are_counted_by_kind_while_it_runs(void **state) {
  (void)state;
  put_bytes(scope, "x", PDRT_MEMORY_DEVICE, 64);
  put_bytes(scope, "y", PDRT_MEMORY_DEVICE, 64);
  assert_ok(pdrt_vector_zero(found("x"), stream_a));
  assert_ok(pdrt_profiler_start(profiler));
  pdrt_stream *streams[] = {NULL, stream_a, stream_b};
  for (size_t i = 0; i < 300; i++) assert_ok(pdrt_vector_zero(found("x"), streams[i % 3]));
  assert_ok(pdrt_vector_copy(found("y"), found("x"), stream_b));
  assert_ok(pdrt_profiler_pause(profiler));
  assert_ok(pdrt_vector_zero(found("x"), NULL));

  assert_int_equal(operation_count(), 2);
  assert_true(assert_operation(0, "fill", "", 300, 19200).milliseconds > 0);
  assert_operation(0, "copy", "", 1, 128);
}

static void steps_are_told_apart_by_position_kind_and_outputs(void **state) {
  (void)state;
  put_counting(scope, "table", pdrt_shape_2d(1000, 4), 0);
  put_bytes(scope, "ids", PDRT_MEMORY_DEVICE, 4);
  assert_ok(pdrt_vector_zero(found("ids"), NULL));
  assert_ok(pdrt_program_persistent(program, "table ids"));
  assert_ok(pdrt_program_gather(program, "rows", "table", "ids"));
  assert_ok(pdrt_program_matmul(program, "square", "rows", "rows", NULL));
  assert_ok(pdrt_program_expr(program, "t = square + 1; a = t * 2; b = t * 3", NULL));
  assert_ok(pdrt_program_host(program, do_nothing, NULL, "a", "b"));
  assert_ok(pdrt_program_host(program, do_nothing, NULL, "b", NULL));
  assert_ok(pdrt_profiler_start(profiler));
  run();
  assert_ok(pdrt_program_run(program, scope, NULL, 0, stream_a));

  assert_int_equal(operation_count(), 5);
  assert_operation(1, "gather", "rows", 2, 264); /* 4 ids and 4 rows in, 4 rows out, twice */
  assert_operation(2, "matmul", "square", 2, 384);
  assert_operation(3, "expression", "a, b", 2, 384);
  assert_operation(4, "host", "b", 2, 256);
  assert_operation(5, "host", "", 2, 128);

  pdrt_operation_cost all[5];
  pdrt_operation_cost slowest[2] = {[1].step = 99};
  size_t count;
  assert_ok(pdrt_profiler_operations(profiler, all, 5, &count));
  for (size_t i = 1; i < 5; i++) assert_true(all[i - 1].milliseconds >= all[i].milliseconds);
  assert_ok(pdrt_profiler_operations(profiler, slowest, 1, &count));
  assert_true(count == 5 && slowest[0].step == all[0].step && slowest[1].step == 99);

  char table[2048];
  size_t length;
  assert_ok(pdrt_profiler_format(profiler, table, sizeof table, &length));
  assert_int_equal(length, strlen(table));
  assert_mentions(table, "  3: expression -> a, b\n");
  assert_mentions(table, "  5: host\n");
  assert_mentions(table, " ms elapsed\n");
}

static pdrt_status sleep_and_note(void *user, void *native_stream, const pdrt_host_operand *reads,
                                  const pdrt_host_operand *writes) {
  double start = now_in_milliseconds();
  nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
  *(double *)user = native_stream ? 0 : now_in_milliseconds() - start;
  return do_nothing(user, native_stream, reads, writes);
}

static void the_operations_of_a_stream_lie_within_the_elapsed_time(void **state) {
  (void)state;
  double on_the_host = 0;
  put_bytes(scope, "x", PDRT_MEMORY_DEVICE, 64);
  assert_ok(pdrt_program_host(program, sleep_and_note, &on_the_host, NULL, NULL));
  assert_ok(pdrt_profiler_start(profiler));
  assert_ok(pdrt_program_run(program, scope, NULL, 0, stream_a));
  for (int i = 0; i < 100; i++) assert_ok(pdrt_vector_zero(found("x"), stream_a));
  assert_ok(pdrt_profiler_pause(profiler));
  double host = assert_operation(1, "host", "", 1, 0).milliseconds;
  double fills = assert_operation(0, "fill", "", 100, 6400).milliseconds;
  assert_true(host >= on_the_host && host + fills <= cost().milliseconds);
}

static void a_long_list_of_outputs_is_cut_between_characters(void **state) {
  (void)state;
  char name[202] = "x";
  for (size_t i = 1; i < sizeof name - 1; i += 2) memcpy(name + i, "\xc3\xa9", 3);
  assert_ok(pdrt_program_variable(program, name, PDRT_U8, "8"));
  assert_ok(pdrt_program_host(program, do_nothing, NULL, NULL, name));
  assert_ok(pdrt_profiler_start(profiler));
  run();
  memcpy(name + 91, "...", 4);
  assert_operation(1, "host", name, 1, 8);
}

enum { THREADS = 3, CALLS = 200 };

static void *fill_often(void *stream) {
  pdrt_vector *vector;
  pdrt_profiler *own;
  if (pdrt_vector_create(device, PDRT_U8, pdrt_shape_1d(10), &vector) != PDRT_OK) return NULL;
  if (pdrt_profiler_create(device, NULL, &own) != PDRT_OK) return NULL;
  for (int i = 0; i < CALLS && pdrt_vector_zero(vector, stream) == PDRT_OK; i++) {
    if (i % 20 == 0 && (i % 40 ? pdrt_profiler_pause : pdrt_profiler_start)(own) != PDRT_OK) break;
  }
  pdrt_profiler_release(own);
  pdrt_vector_release(vector);
  return NULL;
}

static void a_profiler_misses_nothing_while_other_threads_start_theirs(void **state) {
  (void)state;
  pdrt_stream *streams[THREADS] = {NULL, stream_a, stream_a};
  pthread_t threads[THREADS];
  assert_ok(pdrt_profiler_start(profiler));
  for (int i = 0; i < THREADS; i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, fill_often, streams[i]), 0);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  assert_operation(0, "fill", "", (uint64_t)THREADS * CALLS, (uint64_t)THREADS * CALLS * 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      profile_test(a_buffer_counts_once_however_many_views_share_it),
      profile_test(pinned_memory_row_ids_offsets_and_objects_are_the_hosts),
      profile_test(a_scope_counts_its_descendants_if_asked_and_never_its_parent),
      profile_test(a_second_pause_counts_nothing_again),
      profile_test(a_cost_has_the_memory_of_the_time_that_it_ran),
      profile_test(a_reset_forgets_and_a_running_profiler_goes_on),
      profile_test(immediate_calls_are_counted_by_kind_while_it_runs),
      profile_test(steps_are_told_apart_by_position_kind_and_outputs),
      profile_test(the_operations_of_a_stream_lie_within_the_elapsed_time),
      profile_test(a_long_list_of_outputs_is_cut_between_characters),
      profile_test(a_profiler_misses_nothing_while_other_threads_start_theirs),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
