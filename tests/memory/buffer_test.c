/* Buffers and wraps. */
#include "memory/fixture.h"

static void count_deletion(void *user, void *address) {
  (void)address;
  ++*(atomic_int *)user;
}

static void scribble(void *user, void *address) {
  memset(address, 0, *(size_t *)user);
}

static pdrt_buffer *wrap(void *address, size_t bytes, pdrt_deleter deleter, void *user) {
  pdrt_buffer *buffer;
  assert_ok(pdrt_buffer_wrap(device, PDRT_MEMORY_HOST, address, bytes, deleter, user, &buffer));
  return buffer;
}

static void buffers_are_aligned_and_know_what_they_are(void **state) {
  (void)state;
  pdrt_buffer *buffers[] = {new_buffer(NULL, 1, NULL), new_buffer(stream_a, 1001, NULL),
                            new_pinned_buffer(NULL, 77), new_pinned_buffer(NULL, 3)};
  const size_t sizes[] = {1, 1001, 77, 3};
  for (size_t i = 0; i < COUNT_OF(buffers); i++) {
    void *address;
    assert_ok(pdrt_buffer_address(buffers[i], &address));
    assert_int_equal((uintptr_t)address % pdrt_device_describe(device)->alignment, 0);
    assert_int_equal(pdrt_buffer_bytes(buffers[i]), sizes[i]);
    assert_int_equal(pdrt_buffer_kind(buffers[i]), i < 2 ? PDRT_MEMORY_DEVICE : PDRT_MEMORY_PINNED);
    assert_ptr_equal(pdrt_buffer_device(buffers[i]), device);
  }
  for (size_t i = 0; i < COUNT_OF(buffers); i++) pdrt_buffer_release(buffers[i]);
}

static void an_empty_buffer_reserves_nothing(void **state) {
  (void)state;
  pdrt_buffer *buffer = new_buffer(stream_a, 0, NULL);
  assert_int_equal(pdrt_buffer_bytes(buffer), 0);
  assert_int_equal(statistics().reserved, 0);
  assert_ok(pdrt_buffer_wait(buffer, PDRT_WRITE));
  pdrt_buffer_release(buffer);
}

static void memory_lasts_until_the_last_release(void **state) {
  (void)state;
  pdrt_buffer *buffer = new_buffer(NULL, 100, NULL);
  pdrt_buffer_retain(buffer);
  pdrt_buffer_release(buffer);
  assert_int_equal(statistics().live, 100);
  pdrt_buffer_release(buffer);
  assert_int_equal(statistics().live, 0);
}

static void a_buffer_keeps_its_device_open(void **state) {
  (void)state;
  pdrt_buffer *first = new_buffer(stream_a, 100, NULL), *last = new_pinned_buffer(stream_a, 100);
  assert_ok(queue_fill(stream_b, first, 1));
  assert_ok(queue_copy(stream_a, last, first));
  pdrt_stream_release(stream_a);
  pdrt_stream_release(stream_b);
  pdrt_device_release(device);
  device = NULL;
  stream_a = stream_b = NULL;
  pdrt_buffer_release(first);
  assert_ok(pdrt_buffer_wait(last, PDRT_READ));
  assert_memory_equal(address_of(last), pattern(1), 100);
  pdrt_buffer_release(last);
}

static void a_deleter_runs_after_queued_work(void **state) {
  (void)state;
  static unsigned char source[64 * KIB];
  size_t bytes = sizeof source;
  memcpy(source, pattern(2), bytes);
  pdrt_buffer *wrapped = wrap(source, bytes, scribble, &bytes);
  pdrt_buffer *target = new_buffer(stream_a, bytes, NULL);
  assert_ok(queue_copy(stream_a, target, wrapped));
  pdrt_buffer_release(wrapped);
  assert_ok(queue_check(stream_a, target, 2));
  pdrt_buffer_release(target);
  assert_ok(pdrt_device_wait(device));
  assert_true(source[0] == 0 && memcmp(source, source + 1, bytes - 1) == 0);
}

static void releasing_a_wrap_without_a_deleter_waits(void **state) {
  (void)state;
  static unsigned char target[64 * KIB];
  pdrt_buffer *wrapped = wrap(target, sizeof target, NULL, NULL);
  assert_ok(queue_fill(stream_a, wrapped, 3));
  pdrt_buffer_release(wrapped);
  assert_memory_equal(target, pattern(3), sizeof target);
}

static void a_new_wrap_follows_the_work_of_a_released_one(void **state) {
  (void)state;
  static unsigned char array[64 * KIB];
  atomic_int deletions = 0;
  pdrt_buffer *first = wrap(array, sizeof array, count_deletion, &deletions);
  assert_ok(queue_fill(stream_a, first, 4));
  pdrt_buffer_release(first);
  pdrt_buffer *second = wrap(array + 100, 1000, count_deletion, &deletions);
  assert_ok(pdrt_buffer_wait(second, PDRT_READ));
  assert_memory_equal(array + 100, pattern(4) + 100, 1000);
  pdrt_buffer_release(second);
  assert_ok(pdrt_device_wait(device));
  assert_int_equal(deletions, 2);
}

static void work_on_a_wrap_of_a_buffer_delays_its_reuse(void **state) {
  (void)state;
  atomic_int deletions = 0;
  pdrt_buffer *buffer = new_buffer(stream_a, 2 * MIB, NULL), *alias;
  void *address;
  assert_ok(queue_fill(stream_a, buffer, 5));
  assert_ok(pdrt_stream_wait(stream_a));
  assert_ok(pdrt_buffer_address(buffer, &address));
  assert_ok(pdrt_buffer_wrap(device, PDRT_MEMORY_DEVICE, address, 2 * MIB, count_deletion,
                             &deletions, &alias));
  assert_ok(queue_check(stream_b, alias, 5));
  pdrt_buffer_release(alias);
  pdrt_buffer_release(buffer);
  buffer = new_buffer(stream_a, 2 * MIB, NULL);
  assert_ok(queue_fill(stream_a, buffer, 6));
  assert_ok(pdrt_stream_wait(stream_a));
  pdrt_buffer_release(buffer);
  assert_ok(pdrt_device_wait(device));
}

static void a_waiting_deleter_does_not_keep_the_device_open(void **state) {
  (void)state;
  static unsigned char array[KIB];
  atomic_int deletions = 0;
  pdrt_device *other;
  pdrt_stream *stream;
  pdrt_buffer *wrapped;
  assert_ok(pdrt_device_open(NULL, NULL, &other));
  assert_ok(pdrt_stream_create(other, &stream));
  assert_ok(
      pdrt_buffer_wrap(other, PDRT_MEMORY_HOST, array, KIB, count_deletion, &deletions, &wrapped));
  assert_ok(queue_fill(stream, wrapped, 7));
  pdrt_buffer_release(wrapped);
  pdrt_stream_release(stream);
  pdrt_device_release(other);
  assert_int_equal(deletions, 1);
  assert_memory_equal(array, pattern(7), KIB);
}

static void bad_arguments_are_refused_by_name(void **state) {
  (void)state;
  pdrt_device *other;
  assert_ok(pdrt_device_open(NULL, NULL, &other));
  pdrt_buffer *buffer = NULL;
  pdrt_buffer_options options = {sizeof options, .stream = stream_a};
  assert_fails(pdrt_buffer_create(other, 1, &options, &buffer), PDRT_INVALID_ARGUMENT,
               "another device");
  pdrt_device_release(other);
  options.kind = PDRT_MEMORY_HOST;
  assert_fails(pdrt_buffer_create(device, 1, &options, &buffer), PDRT_INVALID_ARGUMENT, "kind 2");
  options.struct_size = 0;
  assert_fails(pdrt_buffer_create(device, 1, &options, &buffer), PDRT_INVALID_ARGUMENT,
               "struct_size");
  assert_fails(pdrt_buffer_create(NULL, 1, NULL, &buffer), PDRT_INVALID_ARGUMENT, "device");

  atomic_int deletions = 0;
  assert_fails(
      pdrt_buffer_wrap(device, PDRT_MEMORY_HOST, NULL, 1, count_deletion, &deletions, &buffer),
      PDRT_INVALID_ARGUMENT, "address");
  assert_fails(pdrt_buffer_wrap(device, PDRT_MEMORY_HOST, &options, SIZE_MAX, count_deletion,
                                &deletions, &buffer),
               PDRT_OUT_OF_RANGE, "address space");
  assert_fails(pdrt_buffer_wrap(device, 9, &options, 1, count_deletion, &deletions, &buffer),
               PDRT_INVALID_ARGUMENT, "9 is not");
  assert_int_equal(deletions, 0);
  assert_null(buffer);
  buffer = new_buffer(NULL, 1, NULL);
  assert_fails(pdrt_buffer_wait(buffer, 7), PDRT_INVALID_ARGUMENT, "7 is not");
  pdrt_buffer_release(buffer);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(buffers_are_aligned_and_know_what_they_are),
      device_test(an_empty_buffer_reserves_nothing),
      device_test(memory_lasts_until_the_last_release),
      device_test(a_buffer_keeps_its_device_open),
      device_test(a_deleter_runs_after_queued_work),
      device_test(releasing_a_wrap_without_a_deleter_waits),
      device_test(a_new_wrap_follows_the_work_of_a_released_one),
      device_test(work_on_a_wrap_of_a_buffer_delays_its_reuse),
      device_test(a_waiting_deleter_does_not_keep_the_device_open),
      device_test(bad_arguments_are_refused_by_name),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
