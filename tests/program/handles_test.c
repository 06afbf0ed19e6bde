/* Every kind of handle lasts until its last release, and no longer. */
#include "program/fixture.h"

/* The first release must free nothing. The teardown finds what the second leaves. */
#define assert_counted(noun, handle)           \
  do {                                         \
    size_t live_ = host_counts.live;           \
    pdrt_##noun##_retain(handle);              \
    pdrt_##noun##_release(handle);             \
    assert_int_equal(host_counts.live, live_); \
    pdrt_##noun##_release(handle);             \
  } while (0)

static void runtimes_devices_and_their_streams_are_counted(void **state) {
  (void)state;
  pdrt_runtime *runtime;
  assert_ok(pdrt_runtime_create(NULL, &runtime));
  assert_counted(runtime, runtime);
  pdrt_device *own;
  assert_ok(pdrt_device_open(NULL, NULL, &own));
  assert_int_equal(pdrt_device_index(own), 0);
  assert_counted(device, own);
  pdrt_stream *stream;
  assert_ok(pdrt_stream_create(device, &stream));
  assert_counted(stream, stream);
  pdrt_event *event;
  assert_ok(pdrt_event_record(stream_a, 0, &event));
  assert_counted(event, event);
}

static void values_are_counted(void **state) {
  (void)state;
  pdrt_lod *lod;
  assert_ok(pdrt_lod_create(&(pdrt_lod_level){(int64_t[]){0, 1, 4}, 2}, 1, &lod));
  assert_int_equal(pdrt_lod_rows(lod), 4);
  assert_counted(lod, lod);
  pdrt_mirror *mirror;
  assert_ok(pdrt_mirror_create(device, PDRT_I64, pdrt_shape_1d(3), &mirror));
  assert_true(pdrt_mirror_device(mirror) == device && pdrt_mirror_type(mirror) == PDRT_I64);
  assert_counted(mirror, mirror);
  pdrt_vector *values;
  pdrt_selected_rows *rows;
  assert_ok(pdrt_vector_create(device, PDRT_F32, pdrt_shape_1d(1), &values));
  assert_ok(pdrt_selected_rows_create((int64_t[]){2}, 1, values, 3, &rows));
  assert_counted(selected_rows, rows);
  assert_counted(vector, values);
  pdrt_vector_array *array;
  assert_ok(pdrt_vector_array_create(2, &array));
  assert_counted(vector_array, array);
  pdrt_scope_value value = {PDRT_VALUE_OBJECT};
  assert_ok(pdrt_object_create(NULL, 9, NULL, &value.object));
  assert_int_equal(pdrt_object_bytes(value.object), 9);
  assert_counted(object, value.object);
  assert_ok(pdrt_object_create(NULL, 9, NULL, &value.object));
  assert_counted(scope_value, value);
}

static void programs_and_their_tools_are_counted(void **state) {
  (void)state;
  assert_counted(program, program);
  program = NULL;
  assert_counted(scope, scope);
  scope = NULL;
  pdrt_expr *expr;
  assert_ok(pdrt_expr_compile("y = x", NULL, &expr));
  assert_counted(expr, expr);
  pdrt_reuse_pool *pool;
  assert_ok(pdrt_reuse_pool_create(&pool));
  assert_counted(reuse_pool, pool);
  pdrt_profiler *profiler;
  assert_ok(pdrt_profiler_create(device, NULL, &profiler));
  assert_counted(profiler, profiler);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      program_test(runtimes_devices_and_their_streams_are_counted),
      program_test(values_are_counted),
      program_test(programs_and_their_tools_are_counted),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
