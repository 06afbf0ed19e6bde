/* Each host allocation fails in turn. The call that met it is repeated, and the results must be
 * those of an undisturbed run, so the failure can have changed nothing. */
#include "vector/value_fixture.h"

#define repeat_if_refused(call)                            \
  do {                                                     \
    if ((call) == PDRT_OK) break;                          \
    assert_true(was_refused());                            \
    assert_non_null(strstr(pdrt_last_error(), "no room")); \
    assert_ok(call);                                       \
  } while (0)

static bool was_refused(void) {
  return host_counts.requests >= host_counts.refused_request;
}

static void refuse_each_allocation(void (*scenario)(void)) {
  size_t nth = 0;
  for (bool goes_on = true; goes_on;) {
    host_counts.refused_request = host_counts.requests + ++nth;
    scenario();
    goes_on = was_refused();
    host_counts.refused_request = 0;
    value_teardown(NULL);
  }
  assert_true(nth > 10);
}

static pdrt_vector *three_floats(void) {
  pdrt_vector *vector;
  repeat_if_refused(pdrt_vector_create(device, PDRT_F32, pdrt_shape_1d(3), &vector));
  repeat_if_refused(pdrt_vector_write(vector, (float[]){1, 2, 4}, 3 * sizeof(float)));
  return keep(vector);
}

static void assert_floats(pdrt_vector *vector, float first, float second, float third) {
  float found[3];
  repeat_if_refused(pdrt_vector_read(vector, found, sizeof found));
  assert_true(found[0] == first && found[1] == second && found[2] == third);
}

static void use_sequences(void) {
  pdrt_lod *lod;
  pdrt_vector *text, *slice, *ids, *means = three_floats(), *rows = three_floats();
  repeat_if_refused(pdrt_lod_create(&(pdrt_lod_level){(int64_t[]){0, 0, 2, 2, 3}, 4}, 1, &lod));
  repeat_if_refused(pdrt_vector_with_lod(rows, lod, &text));
  repeat_if_refused(pdrt_vector_slice_sequences(text, 0, 1, 3, &slice));
  repeat_if_refused(pdrt_vector_pool(means, slice, 0, PDRT_POOL_MEAN, side_stream));
  assert_floats(means, 1.5f, 0, 4);
  repeat_if_refused(pdrt_vector_create(device, PDRT_I64, pdrt_shape_2d(4, 2), &ids));
  repeat_if_refused(pdrt_lod_pad_ids(lod, 0, 0, ids, NULL));
  repeat_if_refused(pdrt_vector_resize(ids, pdrt_shape_1d(3)));
  repeat_if_refused(pdrt_lod_positions(lod, 0, ids, NULL));
  pdrt_vector_release(text);
  pdrt_vector_release(slice);
  pdrt_vector_release(ids);
  pdrt_lod_release(lod);
}

static void use_selected_rows(void) {
  pdrt_selected_rows *rows, *twice, *merged;
  pdrt_vector *values = three_floats(), *dense = three_floats();
  repeat_if_refused(pdrt_selected_rows_create((int64_t[]){2, 0, 2}, 3, values, 3, &rows));
  pdrt_selected_rows *parts[] = {rows, rows};
  repeat_if_refused(pdrt_selected_rows_concatenate(parts, 2, NULL, &twice));
  repeat_if_refused(pdrt_selected_rows_merge(twice, side_stream, &merged));
  repeat_if_refused(pdrt_selected_rows_add_to(merged, dense, NULL));
  assert_floats(dense, 5, 2, 14);
  pdrt_selected_rows_release(rows);
  pdrt_selected_rows_release(twice);
  pdrt_selected_rows_release(merged);
}

static void use_mirrors(void) {
  pdrt_mirror *wrapped, *mirror, *view;
  pdrt_vector *result, *start = three_floats();
  float data[] = {0, 1, 2, 3, 4, 5};
  repeat_if_refused(pdrt_mirror_wrap(device, PDRT_MEMORY_HOST, data, PDRT_F32, pdrt_shape_1d(6),
                                     NULL, NULL, &wrapped));
  repeat_if_refused(pdrt_mirror_from_vector(start, &mirror));
  repeat_if_refused(pdrt_mirror_copy_range_async(mirror, PDRT_SIDE_DEVICE, wrapped, 1, 5, NULL));
  repeat_if_refused(pdrt_mirror_slice(mirror, 1, 3, &view));
  repeat_if_refused(pdrt_mirror_set(view, PDRT_SIDE_HOST, 1, pdrt_real(9)));
  repeat_if_refused(pdrt_mirror_access(view, PDRT_SIDE_HOST, PDRT_WRITE, side_stream, &result));
  assert_floats(keep(result), 2, 9, 4);
  pdrt_mirror_release(wrapped);
  pdrt_mirror_release(mirror);
  pdrt_mirror_release(view);
}

static void use_scopes(void) {
  pdrt_scope *root, *child;
  pdrt_scope_value array = {PDRT_VALUE_VECTOR_ARRAY}, object = {PDRT_VALUE_OBJECT};
  pdrt_vector *vector = three_floats();
  pdrt_collector *collector;
  pdrt_generated_name name;
  pdrt_name_list *list;
  repeat_if_refused(pdrt_scope_create(pdrt_device_runtime(device), &root));
  repeat_if_refused(pdrt_scope_create_child(root, &child));
  repeat_if_refused(pdrt_vector_array_create(1, &array.vector_array));
  for (int i = 0; i < 6; i++) {
    repeat_if_refused(pdrt_vector_array_append(array.vector_array, vector));
  }
  repeat_if_refused(pdrt_object_create(NULL, 1, NULL, &object.object));
  repeat_if_refused(pdrt_scope_set(child, "object", object));
  repeat_if_refused(pdrt_scope_set(child, "first", array));
  repeat_if_refused(pdrt_scope_rename_generated(child, "first", &name));
  repeat_if_refused(pdrt_scope_rename(child, name.text, "array"));
  repeat_if_refused(pdrt_scope_list(child, &list));
  assert_int_equal(list->count, 2);

  pdrt_collector_options options = {sizeof options, .threshold = -1};
  pdrt_collector_counts counts = {sizeof counts};
  repeat_if_refused(pdrt_collector_create(device, &options, &collector));
  repeat_if_refused(pdrt_scope_collect(child, list->names, 2, collector, NULL, NULL));
  assert_ok(pdrt_collector_statistics(collector, &counts));
  assert_int_equal(counts.gathered_bytes, 1 + 3 * sizeof(float));
  assert_ok(pdrt_scope_delete_child(root, child, PDRT_DELETE_IN_BACKGROUND));
  pdrt_name_list_free(list);
  pdrt_collector_release(collector);
  pdrt_scope_value_release(array);
  pdrt_scope_value_release(object);
  pdrt_scope_release(child);
  pdrt_scope_release(root);
}

static void sequences_survive_each_refusal(void **state) {
  (void)state;
  refuse_each_allocation(use_sequences);
}

static void selected_rows_survive_each_refusal(void **state) {
  (void)state;
  refuse_each_allocation(use_selected_rows);
}

static void mirrors_survive_each_refusal(void **state) {
  (void)state;
  refuse_each_allocation(use_mirrors);
}

static void scopes_survive_each_refusal(void **state) {
  (void)state;
  refuse_each_allocation(use_scopes);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      value_test(sequences_survive_each_refusal),
      value_test(selected_rows_survive_each_refusal),
      value_test(mirrors_survive_each_refusal),
      value_test(scopes_survive_each_refusal),
  };
  return run_value_tests(tests, COUNT_OF(tests));
}
