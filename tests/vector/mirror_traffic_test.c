/* The bytes that mirrors move, as the lazy backend counts them. */
#include "lazy/control.h"
#include "vector/value_fixture.h"

static const lazy_control *lazy;

/* Since the last check, in elements of four bytes. */
#define assert_moved(to_device, to_host)                                              \
  do {                                                                                \
    lazy_counts counts = lazy->counts();                                              \
    assert_int_equal(counts.breaches, 0);                                             \
    assert_int_equal(counts.copied_bytes[PDRT_COPY_HOST_TO_DEVICE], 4 * (to_device)); \
    assert_int_equal(counts.copied_bytes[PDRT_COPY_DEVICE_TO_HOST], 4 * (to_host));   \
    lazy->reset();                                                                    \
  } while (0)

static pdrt_mirror *start_at(pdrt_side side) {
  lazy = lazy_control_load();
  if (!lazy) fail_test("the lazy backend does not load");
  lazy->reset();
  pdrt_mirror *mirror;
  assert_ok(pdrt_mirror_create(device, PDRT_F32, pdrt_shape_1d(1024), &mirror));
  assert_ok(pdrt_mirror_sequence(mirror, side, NULL));
  assert_moved(0, 0);
  return mirror;
}

static double element(pdrt_mirror *mirror, size_t index) {
  pdrt_scalar value;
  assert_ok(pdrt_mirror_get(mirror, index, &value));
  return value.real;
}

static void only_a_stale_side_is_copied(void **state) {
  (void)state;
  pdrt_mirror *mirror = start_at(PDRT_SIDE_HOST);
  side_of(mirror, PDRT_SIDE_HOST, PDRT_READ);
  assert_moved(0, 0);
  assert_int_equal(memory_statistics(PDRT_MEMORY_DEVICE).live, 0);
  side_of(mirror, PDRT_SIDE_DEVICE, PDRT_READ);
  assert_moved(1024, 0);
  side_of(mirror, PDRT_SIDE_HOST, PDRT_READ);
  side_of(mirror, PDRT_SIDE_DEVICE, PDRT_WRITE);
  assert_moved(0, 0);
  side_of(mirror, PDRT_SIDE_HOST, PDRT_WRITE);
  assert_moved(0, 1024);
  side_of(mirror, PDRT_SIDE_DEVICE, PDRT_OVERWRITE);
  side_of(mirror, PDRT_SIDE_HOST, PDRT_OVERWRITE);
  assert_ok(pdrt_mirror_zero(mirror, PDRT_SIDE_DEVICE, NULL));
  assert_ok(pdrt_mirror_zero(mirror, PDRT_SIDE_HOST, NULL));
  assert_moved(0, 0);
  pdrt_mirror_release(mirror);
}

static void a_sync_through_a_view_leaves_the_rest_stale(void **state) {
  (void)state;
  pdrt_mirror *mirror = start_at(PDRT_SIDE_DEVICE);
  pdrt_mirror *view;
  assert_ok(pdrt_mirror_slice(mirror, 100, 500, &view));
  side_of(view, PDRT_SIDE_HOST, PDRT_READ);
  assert_moved(0, 500);
  assert_int_equal(pdrt_mirror_get_state(view), PDRT_MIRROR_SYNCED);
  assert_int_equal(pdrt_mirror_get_state(mirror), PDRT_MIRROR_AT_DEVICE);
  side_of(mirror, PDRT_SIDE_HOST, PDRT_READ);
  assert_moved(0, 524);
  for (size_t i = 0; i < 1024; i++) assert_true(element(mirror, i) == (double)i);
  assert_moved(0, 0);
  pdrt_mirror_release(view);
  pdrt_mirror_release(mirror);
}

static void one_element_moves_alone(void **state) {
  (void)state;
  pdrt_mirror *mirror = start_at(PDRT_SIDE_DEVICE);
  assert_true(element(mirror, 700) == 700);
  assert_moved(0, 1);
  assert_int_equal(pdrt_mirror_get_state(mirror), PDRT_MIRROR_AT_DEVICE);
  assert_int_equal(memory_statistics(PDRT_MEMORY_PINNED).live, 0);
  assert_ok(pdrt_mirror_set(mirror, PDRT_SIDE_HOST, 700, pdrt_real(0.5)));
  assert_true(element(mirror, 700) == 0.5);
  assert_moved(0, 0);
  side_of(mirror, PDRT_SIDE_DEVICE, PDRT_READ);
  assert_moved(1, 0);
  pdrt_mirror_release(mirror);
}

static void neighbouring_writes_travel_as_one_copy(void **state) {
  (void)state;
  pdrt_mirror *mirror = start_at(PDRT_SIDE_DEVICE);
  for (size_t i = 0; i < 50; i++) {
    assert_ok(pdrt_mirror_set(mirror, PDRT_SIDE_HOST, 10 + i * 7 % 50, pdrt_real(1)));
  }
  assert_ok(pdrt_mirror_prefetch(mirror, PDRT_SIDE_DEVICE, side_stream));
  assert_int_equal(lazy->counts().calls[LAZY_COPY], 1);
  assert_true(lazy->counts().live.queued > 0);
  assert_moved(50, 0);
  pdrt_mirror_release(mirror);
}

static void a_declared_state_decides_what_is_copied(void **state) {
  (void)state;
  pdrt_mirror *mirror = start_at(PDRT_SIDE_HOST);
  assert_ok(pdrt_mirror_zero(mirror, PDRT_SIDE_DEVICE, NULL));
  assert_ok(pdrt_mirror_set_state(mirror, PDRT_MIRROR_SYNCED));
  side_of(mirror, PDRT_SIDE_HOST, PDRT_READ);
  assert_moved(0, 0);
  assert_ok(pdrt_mirror_set_state(mirror, PDRT_MIRROR_AT_HOST));
  side_of(mirror, PDRT_SIDE_DEVICE, PDRT_READ);
  assert_moved(1024, 0);
  assert_ok(pdrt_mirror_set_state(mirror, PDRT_MIRROR_AT_DEVICE));
  assert_true(element(mirror, 9) == 9);
  assert_moved(0, 1);
  pdrt_mirror_release(mirror);
}

static void a_copy_moves_only_its_range_and_blocks_only_if_asked(void **state) {
  (void)state;
  pdrt_mirror *source = start_at(PDRT_SIDE_HOST);
  pdrt_mirror *target = start_at(PDRT_SIDE_HOST);
  assert_ok(pdrt_mirror_copy_range(target, PDRT_SIDE_DEVICE, source, 100, 30));
  assert_int_equal(lazy->counts().live.queued, 0);
  assert_moved(30, 0);
  assert_ok(pdrt_mirror_copy_range_async(target, PDRT_SIDE_DEVICE, source, 110, 30, side_stream));
  assert_true(lazy->counts().live.queued > 0);
  assert_moved(10, 0);
  assert_true(element(target, 29) == 139);
  pdrt_mirror_release(source);
  pdrt_mirror_release(target);
}

static void a_failed_copy_leaves_the_side_stale(void **state) {
  (void)state;
  pdrt_mirror *mirror = start_at(PDRT_SIDE_DEVICE);
  pdrt_vector *vector;
  lazy->fail_call(LAZY_COPY, 1);
  assert_fails(pdrt_mirror_access(mirror, PDRT_SIDE_HOST, PDRT_WRITE, NULL, &vector),
               PDRT_DEVICE_ERROR, "");
  lazy->fail_call(LAZY_COPY, 1);
  assert_fails(pdrt_mirror_write(mirror, PDRT_SIDE_DEVICE, (float[2000]){0}, 8000),
               PDRT_DEVICE_ERROR, "");
  assert_int_equal(pdrt_mirror_get_state(mirror), PDRT_MIRROR_AT_DEVICE);
  assert_int_equal(pdrt_mirror_size(mirror), 1024);
  side_of(mirror, PDRT_SIDE_HOST, PDRT_READ);
  assert_true(element(mirror, 1023) == 1023);
  pdrt_mirror_release(mirror);
}

static void mirrors_copy_between_devices(void **state) {
  (void)state;
  pdrt_device *second;
  assert_ok(pdrt_device_open(pdrt_device_runtime(device), "lazy:1", &second));
  for (pdrt_side side = PDRT_SIDE_HOST; side <= PDRT_SIDE_DEVICE; side++) {
    pdrt_mirror *source = start_at(PDRT_SIDE_DEVICE);
    pdrt_mirror *target;
    assert_ok(pdrt_mirror_create(second, PDRT_F32, pdrt_shape_1d(0), &target));
    assert_fails(pdrt_mirror_prefetch(target, side, side_stream), PDRT_INVALID_ARGUMENT, "another");
    assert_ok(pdrt_mirror_copy_range(target, side, source, 5, 2));
    assert_holds(side_of(target, PDRT_SIDE_DEVICE, PDRT_READ), float, 5, 6);
    assert_ok(pdrt_mirror_copy_vector(target, side, side_of(source, PDRT_SIDE_DEVICE, PDRT_READ)));
    assert_true(element(target, 1000) == 1000);
    pdrt_mirror_release(source);
    pdrt_mirror_release(target);
  }
  pdrt_device_release(second);
}

static pdrt_vector *filled_on(pdrt_side side, pdrt_type type) {
  const pdrt_scalar values[] = {pdrt_real(1.00048828125 + 1e-12),
                                pdrt_real(-1e-40),
                                pdrt_integer(0x4040000000000001),
                                pdrt_integer(-3),
                                pdrt_integer(255),
                                pdrt_boolean(true)};
  pdrt_mirror *mirror;
  assert_ok(pdrt_mirror_create(device, type, pdrt_shape_1d(2100), &mirror));
  assert_ok(pdrt_mirror_zero(mirror, side, NULL));
  assert_int_equal(pdrt_mirror_sequence(mirror, side, NULL),
                   type == PDRT_BOOL ? PDRT_TYPE_MISMATCH : PDRT_OK);
  /* A value that one side refuses and the other takes shows as a difference. */
  for (size_t i = 0; i < COUNT_OF(values); i++) {
    (void)pdrt_mirror_set(mirror, side, i + 9, values[i]);
  }
  pdrt_vector *vector = side_of(mirror, side, PDRT_READ);
  pdrt_mirror_release(mirror);
  return vector;
}

static void the_host_writes_the_bits_that_a_kernel_does(void **state) {
  (void)state;
  for (pdrt_type type = 0; type < PDRT_TYPE_COUNT; type++) {
    pdrt_vector *on_host = filled_on(PDRT_SIDE_HOST, type);
    void *bits;
    assert_ok(pdrt_vector_address(on_host, 0, &bits));
    assert_bytes(filled_on(PDRT_SIDE_DEVICE, type), bits, pdrt_vector_bytes(on_host));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      value_test(only_a_stale_side_is_copied),
      value_test(a_sync_through_a_view_leaves_the_rest_stale),
      value_test(one_element_moves_alone),
      value_test(neighbouring_writes_travel_as_one_copy),
      value_test(a_declared_state_decides_what_is_copied),
      value_test(a_copy_moves_only_its_range_and_blocks_only_if_asked),
      value_test(a_failed_copy_leaves_the_side_stale),
      value_test(mirrors_copy_between_devices),
      value_test(the_host_writes_the_bits_that_a_kernel_does),
  };
  return run_value_tests(tests, COUNT_OF(tests));
}
