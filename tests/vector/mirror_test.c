/* What mirrors hold. mirror_traffic_test.c counts what they copy. */
#include <pthread.h>

#include "vector/value_fixture.h"

static const pdrt_side sides[] = {PDRT_SIDE_HOST, PDRT_SIDE_DEVICE};

static pdrt_mirror *new_sequence(size_t size, pdrt_side side) {
  pdrt_mirror *mirror;
  assert_ok(pdrt_mirror_create(device, PDRT_I32, pdrt_shape_1d(size), &mirror));
  assert_ok(pdrt_mirror_sequence(mirror, side, side_stream));
  return mirror;
}

static pdrt_mirror *view_of(pdrt_mirror *mirror, size_t start, size_t count) {
  pdrt_mirror *view;
  assert_ok(pdrt_mirror_slice(mirror, start, count, &view));
  return view;
}

static int32_t *host_address(pdrt_mirror *mirror, pdrt_access access) {
  void *address;
  assert_ok(pdrt_vector_address(side_of(mirror, PDRT_SIDE_HOST, access), 0, &address));
  return address;
}

static int64_t element(pdrt_mirror *mirror, size_t index) {
  pdrt_scalar value;
  assert_ok(pdrt_mirror_get(mirror, index, &value));
  return value.integer;
}

#define assert_state(mirror, state) assert_int_equal(pdrt_mirror_get_state(mirror), state)
#define assert_mirrors(mirror, ...)                                                   \
  do {                                                                                \
    assert_holds(side_of(mirror, PDRT_SIDE_HOST, PDRT_READ), int32_t, __VA_ARGS__);   \
    assert_holds(side_of(mirror, PDRT_SIDE_DEVICE, PDRT_READ), int32_t, __VA_ARGS__); \
  } while (0)

static void write_access_never_gives_stale_data(void **state) {
  (void)state;
  pdrt_mirror *mirror = new_sequence(4, PDRT_SIDE_DEVICE);
  assert_state(mirror, PDRT_MIRROR_AT_DEVICE);
  host_address(mirror, PDRT_WRITE)[2] += 10;
  assert_state(mirror, PDRT_MIRROR_AT_HOST);
  assert_ok(pdrt_vector_set(side_of(mirror, PDRT_SIDE_DEVICE, PDRT_WRITE), 0, pdrt_integer(-1)));
  assert_state(mirror, PDRT_MIRROR_AT_DEVICE);
  assert_mirrors(mirror, -1, 1, 12, 3);
  assert_state(mirror, PDRT_MIRROR_SYNCED);
  pdrt_mirror_release(mirror);
}

static void each_side_is_allocated_on_first_use(void **state) {
  (void)state;
  pdrt_mirror *mirror;
  assert_ok(pdrt_mirror_create(device, PDRT_I32, pdrt_shape_2d(5, 20), &mirror));
  assert_int_equal(memory_statistics(PDRT_MEMORY_DEVICE).live, 0);
  pdrt_vector *on_device = side_of(mirror, PDRT_SIDE_DEVICE, PDRT_OVERWRITE);
  assert_int_equal(pdrt_vector_shape(on_device).dims[1], 20);
  bool has_one_buffer = pdrt_device_describe(device)->host_accessible;
  if (!has_one_buffer) assert_int_equal(memory_statistics(PDRT_MEMORY_PINNED).live, 0);

  pdrt_buffer *on_host = pdrt_vector_buffer(side_of(mirror, PDRT_SIDE_HOST, PDRT_READ));
  assert_int_equal(on_host == pdrt_vector_buffer(on_device), has_one_buffer);
  if (!has_one_buffer) assert_int_equal(pdrt_buffer_kind(on_host), PDRT_MEMORY_PINNED);
  assert_int_equal(memory_statistics(PDRT_MEMORY_DEVICE).live, 400);
  pdrt_mirror_release(mirror);
}

static void a_view_of_a_view_keeps_its_offset_and_outlives_both(void **state) {
  (void)state;
  pdrt_mirror *parent = new_sequence(1024, PDRT_SIDE_DEVICE);
  pdrt_mirror *view = view_of(parent, 100, 500);
  pdrt_mirror *inner = view_of(view, 20, 3);
  assert_ok(pdrt_mirror_set(inner, PDRT_SIDE_HOST, 1, pdrt_integer(-7)));
  assert_int_equal(element(parent, 121), -7);
  assert_state(parent, PDRT_MIRROR_SPLIT);
  pdrt_mirror_release(parent);
  pdrt_mirror_release(view);
  assert_mirrors(inner, 120, -7, 122);
  assert_ok(pdrt_mirror_resize(inner, pdrt_shape_1d(2)));
  assert_mirrors(inner, 120, -7);
  pdrt_mirror_release(inner);
}

static void a_mirror_of_a_vector_shares_its_storage(void **state) {
  (void)state;
  pdrt_vector *whole = vector_of(PDRT_I32, pdrt_shape_1d(4), (int32_t[]){5, 6, 7, 8});
  pdrt_vector *middle;
  pdrt_mirror *mirror;
  assert_ok(pdrt_vector_slice(whole, 1, 2, &middle));
  assert_ok(pdrt_mirror_from_vector(keep(middle), &mirror));
  assert_state(mirror, PDRT_MIRROR_AT_DEVICE);
  host_address(mirror, PDRT_WRITE)[1] *= 10;
  assert_ok(pdrt_mirror_prefetch(mirror, PDRT_SIDE_DEVICE, side_stream));
  pdrt_mirror_release(mirror);
  assert_holds(whole, int32_t, 5, 6, 70, 8);
}

static void count_deletion(void *user, void *address) {
  (void)address;
  ++*(atomic_int *)user;
}

static void wrapped_memory_is_the_host_side(void **state) {
  (void)state;
  int32_t data[] = {1, 2, 3};
  atomic_int deletions = 0;
  pdrt_mirror *mirror;
  assert_ok(pdrt_mirror_wrap(device, PDRT_MEMORY_HOST, data, PDRT_I32, pdrt_shape_1d(3),
                             count_deletion, &deletions, &mirror));
  assert_state(mirror, PDRT_MIRROR_AT_HOST);
  assert_ok(pdrt_mirror_set(mirror, PDRT_SIDE_DEVICE, 2, pdrt_integer(9)));
  assert_mirrors(mirror, 1, 2, 9);
  assert_ptr_equal(host_address(mirror, PDRT_READ), data);
  assert_int_equal(data[2], 9);
  release_kept();
  assert_int_equal(deletions, 0);
  pdrt_mirror_release(mirror);
  assert_ok(pdrt_device_wait(device));
  assert_int_equal(deletions, 1);
}

static void rewriting_the_host_waits_for_a_queued_upload(void **state) {
  (void)state;
  pdrt_mirror *mirror = new_sequence(3, PDRT_SIDE_HOST);
  pdrt_vector *copy = vector_of(PDRT_I32, pdrt_shape_1d(3), NULL);
  pdrt_vector *uploaded;
  assert_ok(pdrt_mirror_access(mirror, PDRT_SIDE_DEVICE, PDRT_READ, side_stream, &uploaded));
  assert_ok(pdrt_vector_copy(copy, keep(uploaded), side_stream));
  memset(host_address(mirror, PDRT_OVERWRITE), 0, 3 * sizeof(int32_t));
  assert_holds(copy, int32_t, 0, 1, 2);
  assert_mirrors(mirror, 0, 0, 0);
  pdrt_mirror_release(mirror);
}

static void resizing_keeps_the_contents_while_they_fit(void **state) {
  (void)state;
  pdrt_mirror *mirror = NULL;
  assert_ok(pdrt_mirror_resize_or_create(device, PDRT_I32, pdrt_shape_1d(4), &mirror));
  assert_ok(pdrt_mirror_sequence(mirror, PDRT_SIDE_HOST, NULL));
  assert_ok(pdrt_mirror_resize_or_create(device, PDRT_I32, pdrt_shape_1d(2), &mirror));
  assert_mirrors(mirror, 0, 1);
  assert_ok(pdrt_mirror_resize(mirror, pdrt_shape_2d(2, 2)));
  assert_state(mirror, PDRT_MIRROR_AT_HOST);
  assert_mirrors(mirror, 0, 1, 2, 3);

  pdrt_mirror *view = view_of(mirror, 2, 2);
  assert_ok(pdrt_mirror_resize(mirror, pdrt_shape_1d(5)));
  assert_ok(pdrt_mirror_zero(mirror, PDRT_SIDE_DEVICE, NULL));
  assert_mirrors(mirror, 0, 0, 0, 0, 0);
  assert_mirrors(view, 2, 3);
  assert_fails(pdrt_mirror_resize_or_create(device, PDRT_F32, pdrt_shape_1d(1), &mirror),
               PDRT_TYPE_MISMATCH, "i32, not f32");
  pdrt_mirror_release(view);
  pdrt_mirror_release(mirror);
}

static void both_sides_take_the_same_scalars(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(sides); i++) {
    pdrt_mirror *flags;
    pdrt_scalar value;
    assert_ok(pdrt_mirror_create(device, PDRT_BOOL, pdrt_shape_1d(1), &flags));
    assert_ok(pdrt_mirror_set(flags, sides[i], 0, pdrt_integer(1)));
    assert_fails(pdrt_mirror_set(flags, sides[i], 0, pdrt_integer(2)), PDRT_OUT_OF_RANGE, "bool");
    assert_fails(pdrt_mirror_sequence(flags, sides[i], NULL), PDRT_TYPE_MISMATCH, "a sequence");
    assert_ok(pdrt_mirror_get(flags, 0, &value));
    assert_int_equal(value.integer, 1);
    pdrt_mirror_release(flags);
  }
}

static void copying_in_resizes_to_fit(void **state) {
  (void)state;
  pdrt_vector *vector = vector_of(PDRT_I32, pdrt_shape_2d(2, 2), (int32_t[]){4, 3, 2, 1});
  for (size_t i = 0; i < COUNT_OF(sides); i++) {
    pdrt_mirror *mirror = new_sequence(0, sides[i]);
    pdrt_mirror *source = new_sequence(10, sides[1 - i]);
    int32_t data[] = {7, 8, 9};
    assert_ok(pdrt_mirror_write(mirror, sides[i], data, 2 * sizeof *data));
    assert_state(mirror, i ? PDRT_MIRROR_AT_DEVICE : PDRT_MIRROR_AT_HOST);
    assert_mirrors(mirror, 7, 8);
    assert_ok(pdrt_mirror_write_async(mirror, sides[i], data, sizeof data, side_stream));
    data[0] = 0;
    assert_mirrors(mirror, 7, 8, 9);

    assert_ok(pdrt_mirror_copy_vector(mirror, sides[i], vector));
    assert_int_equal(pdrt_mirror_shape(mirror).rank, 2);
    assert_mirrors(mirror, 4, 3, 2, 1);
    assert_ok(pdrt_mirror_copy_range(mirror, sides[i], source, 8, 2));
    assert_mirrors(mirror, 8, 9);
    assert_ok(pdrt_mirror_copy_vector_async(mirror, sides[i], vector, side_stream));
    assert_mirrors(mirror, 4, 3, 2, 1);
    assert_ok(pdrt_mirror_copy_range_async(mirror, sides[i], source, 1, 5, side_stream));
    pdrt_mirror_release(source);
    assert_ok(pdrt_mirror_copy_range_async(mirror, sides[i], mirror, 1, 4, side_stream));
    assert_mirrors(mirror, 2, 3, 4, 5);
    pdrt_mirror_release(mirror);
  }
}

static void bad_requests_change_nothing(void **state) {
  (void)state;
  pdrt_mirror *mirror = new_sequence(3, PDRT_SIDE_DEVICE);
  pdrt_mirror *view = view_of(mirror, 1, 2);
  pdrt_mirror *other = NULL;
  pdrt_vector *floats = vector_of(PDRT_F32, pdrt_shape_1d(8), NULL);
  pdrt_scalar value;
  assert_fails(pdrt_mirror_slice(mirror, 2, 2, &other), PDRT_OUT_OF_RANGE,
               "2 at 2 passes the end of 3");
  assert_fails(pdrt_mirror_slice(view, 1, SIZE_MAX, &other), PDRT_OUT_OF_RANGE, "the end of 2");
  assert_fails(pdrt_mirror_get(view, 2, &value), PDRT_OUT_OF_RANGE, "the end of 2");
  assert_fails(pdrt_mirror_set(mirror, PDRT_SIDE_HOST, 3, pdrt_integer(0)), PDRT_OUT_OF_RANGE, "3");
  assert_fails(pdrt_mirror_copy_range(mirror, PDRT_SIDE_HOST, view, 0, 3), PDRT_OUT_OF_RANGE, "2");
  assert_fails(pdrt_mirror_write(view, PDRT_SIDE_HOST, (int32_t[]){7, 7, 7}, 12), PDRT_OUT_OF_RANGE,
               "a view of 2 mirrored elements cannot grow to [3]");
  assert_fails(pdrt_mirror_write(mirror, PDRT_SIDE_HOST, (int32_t[]){7}, 3), PDRT_SHAPE_MISMATCH,
               "3 bytes are not a whole number of i32");
  assert_fails(pdrt_mirror_copy_vector(mirror, PDRT_SIDE_HOST, floats), PDRT_TYPE_MISMATCH, "f32");
  assert_fails(pdrt_mirror_resize(mirror, pdrt_shape_2d(SIZE_MAX / 2, 4)), PDRT_OUT_OF_RANGE, "");
  assert_fails(pdrt_mirror_zero(mirror, (pdrt_side)2, NULL), PDRT_INVALID_ARGUMENT, "not a side");
  assert_fails(pdrt_mirror_access(mirror, PDRT_SIDE_HOST, (pdrt_access)3, NULL, &floats),
               PDRT_INVALID_ARGUMENT, "3 is not");
  assert_fails(pdrt_mirror_set_state(mirror, PDRT_MIRROR_SPLIT), PDRT_INVALID_ARGUMENT, "not 3");
  for (size_t i = 0; i < COUNT_OF(sides); i++) {
    assert_fails(pdrt_mirror_set(mirror, sides[i], 0, pdrt_real(0.5)), PDRT_TYPE_MISMATCH, "i32");
    assert_fails(pdrt_mirror_set(mirror, sides[i], 0, pdrt_integer(INT64_MAX)), PDRT_OUT_OF_RANGE,
                 "does not fit in i32");
  }
  assert_null(other);
  assert_state(mirror, PDRT_MIRROR_AT_DEVICE);
  assert_mirrors(mirror, 0, 1, 2);
  pdrt_mirror_release(view);
  pdrt_mirror_release(mirror);
}

/* Each round writes a random range in one of the ways there are, and reads another. */
static void exercise(pdrt_mirror *mirror, int32_t *model, uint64_t *seed) {
  size_t size = pdrt_mirror_size(mirror);
  size_t start = test_random_below(seed, size);
  size_t count = 1 + test_random_below(seed, size - start < 9 ? size - start : 9);
  pdrt_mirror *view = view_of(mirror, start, count);
  pdrt_side side = sides[test_random_below(seed, 2)];
  int32_t *part = model + start;
  switch (test_random_below(seed, 6)) {
    case 0:
      for (size_t i = 0; i < count; i++) part[i] = (int32_t)test_random_below(seed, 1000);
      assert_ok(pdrt_mirror_write_async(view, side, part, count * sizeof *part, side_stream));
      break;
    case 1:
      memset(part, 0, count * sizeof *part);
      assert_ok(pdrt_mirror_zero(view, side, side_stream));
      break;
    case 2:
      assert_ok(pdrt_vector_set(side_of(view, side, PDRT_WRITE), 0, pdrt_integer(++part[0])));
      break;
    case 3:
      start = test_random_below(seed, size - count + 1);
      memmove(part, model + start, count * sizeof *part);
      assert_ok(pdrt_mirror_copy_range_async(view, side, mirror, start, count, NULL));
      break;
    case 4:
      assert_int_equal(element(view, count - 1), part[count - 1]);
      break;
    default:
      assert_bytes(side_of(view, side, PDRT_READ), part, count * sizeof *part);
  }
  pdrt_mirror_release(view);
  release_kept();
}

static void random_views_agree_with_a_plain_array(void **state) {
  (void)state;
  int32_t model[40];
  for (size_t i = 0; i < COUNT_OF(model); i++) model[i] = (int32_t)i;
  pdrt_mirror *mirror = new_sequence(COUNT_OF(model), PDRT_SIDE_HOST);
  uint64_t seed = 5;
  for (int round = 0; round < 1500; round++) exercise(mirror, model, &seed);
  assert_bytes(side_of(mirror, PDRT_SIDE_DEVICE, PDRT_READ), model, sizeof model);
  assert_bytes(side_of(mirror, PDRT_SIDE_HOST, PDRT_READ), model, sizeof model);
  pdrt_mirror_release(mirror);
}

static pdrt_status count_up(pdrt_mirror *view) {
  for (int32_t i = 1; i <= 100; i++) {
    pdrt_scalar value;
    PDRT_TRY(pdrt_mirror_write_async(view, sides[i % 2], &i, sizeof i, side_stream));
    PDRT_TRY(pdrt_mirror_prefetch(view, sides[1 - i % 2], NULL));
    PDRT_TRY(pdrt_mirror_get(view, 0, &value));
    if (value.integer != i) return PDRT_INTERNAL_ERROR;
  }
  return PDRT_OK;
}

static void *count_up_in_thread(void *view) {
  return count_up(view) == PDRT_OK ? NULL : view;
}

static void threads_use_views_of_one_mirror(void **state) {
  (void)state;
  pdrt_mirror *mirror, *views[4];
  pthread_t threads[4];
  assert_ok(pdrt_mirror_create(device, PDRT_I32, pdrt_shape_1d(4), &mirror));
  for (size_t i = 0; i < 4; i++) {
    views[i] = view_of(mirror, i, 1);
    assert_int_equal(pthread_create(&threads[i], NULL, count_up_in_thread, views[i]), 0);
  }
  for (size_t i = 0; i < 4; i++) {
    void *failure;
    pthread_join(threads[i], &failure);
    assert_null(failure);
    pdrt_mirror_release(views[i]);
  }
  assert_mirrors(mirror, 100, 100, 100, 100);
  pdrt_mirror_release(mirror);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      value_test(write_access_never_gives_stale_data),
      value_test(each_side_is_allocated_on_first_use),
      value_test(a_view_of_a_view_keeps_its_offset_and_outlives_both),
      value_test(a_mirror_of_a_vector_shares_its_storage),
      value_test(wrapped_memory_is_the_host_side),
      value_test(rewriting_the_host_waits_for_a_queued_upload),
      value_test(resizing_keeps_the_contents_while_they_fit),
      value_test(both_sides_take_the_same_scalars),
      value_test(copying_in_resizes_to_fit),
      value_test(bad_requests_change_nothing),
      value_test(random_views_agree_with_a_plain_array),
      value_test(threads_use_views_of_one_mirror),
  };
  return run_value_tests(tests, COUNT_OF(tests));
}
