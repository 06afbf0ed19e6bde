/* Vector arrays, collecting values, and visiting what they hold. */
#include "scope/holdings.h"
#include "scope/scopes.h"

static pdrt_vector *new_bytes(size_t count) {
  return vector_of(PDRT_U8, pdrt_shape_1d(count), NULL);
}

static pdrt_collector *new_collector(pdrt_collector_mode mode, int64_t threshold) {
  pdrt_collector_options options = {sizeof options, mode, side_stream, threshold, true};
  pdrt_collector *collector;
  assert_ok(pdrt_collector_create(device, &options, &collector));
  return collector;
}

static size_t live_bytes(void) {
  return memory_statistics(PDRT_MEMORY_DEVICE).live;
}

static void an_array_grows_and_releases_what_it_drops(void **state) {
  (void)state;
  pdrt_vector_array *array;
  pdrt_vector *entry = NULL;
  assert_ok(pdrt_vector_array_create(2, &array));
  for (size_t i = 1; i <= 10; i++) assert_ok(pdrt_vector_array_append(array, new_bytes(i)));
  assert_ok(pdrt_vector_array_set(array, 0, new_bytes(100)));
  release_kept();
  assert_int_equal(pdrt_vector_array_size(array), 12);
  assert_int_equal(live_bytes(), 155);
  assert_fails(pdrt_vector_array_get(array, 1, &entry), PDRT_NOT_FOUND, "entry 1");
  assert_fails(pdrt_vector_array_get(array, 12, &entry), PDRT_OUT_OF_RANGE,
               "12 among the array's 12");
  assert_fails(pdrt_vector_array_set(array, 12, NULL), PDRT_OUT_OF_RANGE, "12");
  assert_fails(pdrt_vector_array_resize(array, SIZE_MAX), PDRT_OUT_OF_HOST_MEMORY, "no room");
  assert_ok(pdrt_vector_array_get(array, 11, &entry));
  assert_int_equal(pdrt_vector_size(keep(entry)), 10);

  assert_ok(pdrt_vector_array_set(array, 0, NULL));
  assert_ok(pdrt_vector_array_resize(array, 4));
  assert_int_equal(live_bytes(), 1 + 2 + 10);
  assert_ok(pdrt_vector_array_resize(array, 6));
  assert_fails(pdrt_vector_array_get(array, 4, &entry), PDRT_NOT_FOUND, "empty");
  pdrt_vector_array_release(array);
}

static const char *const names[] = {"whole", "view", "rows", "array", "object", "empty"};

/* Buffers of 100, 3 and 20 bytes, of which the first is shared three ways; and on the host, three
 * offsets, three row ids and an object. */
static void fill_scope(pdrt_scope *scope, atomic_int *destructions) {
  pdrt_vector *whole = new_bytes(100), *slice, *view;
  pdrt_lod *lod;
  pdrt_scope_value rows = {PDRT_VALUE_SELECTED_ROWS}, array = {PDRT_VALUE_VECTOR_ARRAY};
  assert_ok(pdrt_vector_slice(whole, 10, 5, &slice));
  assert_ok(pdrt_lod_create(&(pdrt_lod_level){(int64_t[]){0, 1, 5}, 2}, 1, &lod));
  assert_ok(pdrt_vector_with_lod(keep(slice), lod, &view));
  assert_ok(
      pdrt_selected_rows_create((int64_t[]){1, 1, 4}, 3, new_bytes(3), 9, &rows.selected_rows));
  assert_ok(pdrt_vector_array_create(1, &array.vector_array));
  assert_ok(pdrt_vector_array_append(array.vector_array, slice));
  assert_ok(pdrt_vector_array_append(array.vector_array, new_bytes(20)));

  assert_ok(pdrt_scope_set_vector(scope, "whole", whole));
  assert_ok(pdrt_scope_set_vector(scope, "view", keep(view)));
  assert_ok(pdrt_scope_set(scope, "rows", rows));
  assert_ok(pdrt_scope_set(scope, "array", array));
  set_counted(scope, "object", destructions);
  assert_ok(pdrt_scope_declare(scope, "empty"));
  pdrt_lod_release(lod);
  pdrt_scope_value_release(rows);
  pdrt_scope_value_release(array);
  release_kept();
}

static void collecting_counts_each_buffer_once(void **state) {
  (void)state;
  for (pdrt_collector_mode mode = 0; mode <= PDRT_COLLECTOR_SIDE_STREAM; mode++) {
    pdrt_scope *scope = new_root(NULL);
    pdrt_collector *collector = new_collector(mode, -1);
    pdrt_collector_counts counts = {sizeof counts};
    atomic_int destructions = 0;
    fill_scope(scope, &destructions);
    assert_ok(pdrt_scope_collect(scope, names, COUNT_OF(names), collector, NULL, NULL));
    for (size_t i = 0; i < COUNT_OF(names); i++) assert_null(found_data(scope, names[i]));
    pdrt_scope_release(scope);
    assert_ok(pdrt_collector_statistics(collector, &counts));
    assert_int_equal(counts.gathered_bytes, 123 + 10);
    assert_int_equal(live_bytes(), 123);
    assert_int_equal(destructions, 0);
    assert_ok(pdrt_collector_reset(collector));
    assert_int_equal(live_bytes(), 0);
    assert_int_equal(destructions, 1);
    pdrt_collector_release(collector);
  }
}

static void a_collector_never_clears_a_newer_value(void **state) {
  (void)state;
  for (pdrt_collector_mode mode = 0; mode <= PDRT_COLLECTOR_SIDE_STREAM; mode++) {
    pdrt_scope *scope = new_root(NULL);
    pdrt_collector *collector = new_collector(mode, 15);
    atomic_int older = 0, newer = 0, callbacks = 0;
    const char *both[] = {"x", "y"};
    set_counted(scope, "x", &older);
    set_counted(scope, "y", &older);
    assert_ok(pdrt_scope_collect(scope, &both[0], 1, collector, count_destruction, &callbacks));
    set_counted(scope, "x", &newer);
    assert_int_equal(callbacks, 0);
    assert_ok(pdrt_scope_collect(scope, &both[1], 1, collector, count_destruction, &callbacks));
    assert_int_equal(callbacks, 1);
    assert_ok(pdrt_collector_wait(collector));
    assert_int_equal(older, 2);
    assert_int_equal(newer, 0);
    assert_ptr_equal(found_data(scope, "x"), &newer);
    pdrt_collector_release(collector);
    pdrt_scope_release(scope);
  }
}

typedef struct tally {
  const void *seen[64];
  size_t seen_count;
  size_t buffer_bytes, host_bytes;
} tally;

static pdrt_status add_once(void *user, pdrt_holding holding) {
  tally *self = user;
  for (size_t i = 0; i < self->seen_count; i++) {
    if (self->seen[i] == holding.identity) return PDRT_OK;
  }
  self->seen[self->seen_count++] = holding.identity;
  *(holding.buffer ? &self->buffer_bytes : &self->host_bytes) += holding.bytes;
  return PDRT_OK;
}

static void assert_fills(pdrt_scope *scope, bool with_descendants, size_t fills) {
  tally total = {0};
  assert_ok(pdrt_scope_visit(scope, with_descendants, (pdrt_holding_visitor){add_once, &total}));
  assert_int_equal(total.buffer_bytes, fills * 123);
  assert_int_equal(total.host_bytes, fills * (24 + 24 + 10));
}

static void a_visit_reaches_every_byte_below_a_scope(void **state) {
  (void)state;
  pdrt_scope *root = new_root(NULL), *left = new_child(root), *right = new_child(root);
  pdrt_scope *all[] = {root, left, right, new_child(left)};
  atomic_int destructions = 0;
  for (size_t i = 0; i < COUNT_OF(all); i++) fill_scope(all[i], &destructions);
  assert_fills(root, false, 1);
  assert_fills(root, true, 4);
  assert_fills(left, true, 2);
  assert_fills(right, true, 1);
  for (size_t i = 0; i < COUNT_OF(all); i++) pdrt_scope_release(all[i]);
}

static void collecting_an_unknown_name_changes_nothing(void **state) {
  (void)state;
  pdrt_scope *scope = new_root(NULL);
  pdrt_collector *collector = new_collector(PDRT_COLLECTOR_IMMEDIATE, 0);
  atomic_int destructions = 0;
  fill_scope(scope, &destructions);
  const char *wanted[] = {"array", "object", "object", "typo", "rows"};
  assert_fails(pdrt_scope_collect(scope, wanted, 5, collector, NULL, NULL), PDRT_NOT_FOUND, "typo");
  assert_fills(scope, false, 1);
  pdrt_collector_release(collector);
  pdrt_scope_release(scope);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      value_test(an_array_grows_and_releases_what_it_drops),
      value_test(collecting_counts_each_buffer_once),
      value_test(a_collector_never_clears_a_newer_value),
      value_test(a_visit_reaches_every_byte_below_a_scope),
      value_test(collecting_an_unknown_name_changes_nothing),
  };
  return run_value_tests(tests, COUNT_OF(tests));
}
