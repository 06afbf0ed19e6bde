/* Memory is never reused early. A backend that runs work late shows each mistake for certain: the
 * stream that overwrites is always waited for first. */
#include "device/device.h"
#include "memory/allocator.h"
#include "memory/fixture.h"

enum { OLD = 1, NEW = 2 };

/* It waits, or a late fill would hide an early overwrite. */
static void fill_now(pdrt_stream *stream, pdrt_buffer *buffer, uint16_t tag) {
  assert_ok(queue_fill(stream, buffer, tag));
  assert_ok(pdrt_stream_wait(stream));
}

/* Allocates on the stream, and overwrites at once. */
static void overwrite_new_buffer(pdrt_stream *stream, size_t bytes) {
  pdrt_buffer *buffer = new_buffer(stream, bytes, NULL);
  fill_now(stream, buffer, NEW);
  pdrt_buffer_release(buffer);
}

/* Releases a buffer of `home` whose contents `reader` has yet to read. */
static void *release_while_read(pdrt_stream *home, pdrt_stream *reader, size_t bytes) {
  pdrt_buffer *buffer = new_buffer(home, bytes, NULL);
  void *address = address_of(buffer);
  fill_now(home ? home : pdrt_device_stream(device), buffer, OLD);
  assert_ok(queue_check(reader, buffer, OLD));
  pdrt_buffer_release(buffer);
  return address;
}

static void a_block_in_use_on_another_stream_is_not_reused(void **state) {
  (void)state;
  release_while_read(stream_a, stream_b, 2 * MIB);
  overwrite_new_buffer(stream_a, 2 * MIB);
}

static void a_block_of_the_default_stream_waits_for_other_streams(void **state) {
  (void)state;
  release_while_read(NULL, stream_b, 2 * MIB);
  overwrite_new_buffer(pdrt_device_stream(device), 2 * MIB);
}

static void a_block_waits_for_each_of_many_readers(void **state) {
  (void)state;
  pdrt_stream *readers[5];
  pdrt_buffer *buffer = new_buffer(stream_a, 2 * MIB, NULL);
  fill_now(stream_a, buffer, OLD);
  for (size_t i = 0; i < COUNT_OF(readers); i++) {
    assert_ok(pdrt_stream_create(device, &readers[i]));
    assert_ok(queue_check(readers[i], buffer, OLD));
  }
  pdrt_buffer_release(buffer);
  for (size_t i = 0; i + 1 < COUNT_OF(readers); i++) assert_ok(pdrt_stream_wait(readers[i]));
  overwrite_new_buffer(stream_a, 2 * MIB);
  for (size_t i = 0; i < COUNT_OF(readers); i++) pdrt_stream_release(readers[i]);
}

static void a_block_is_reused_at_once_on_its_own_stream(void **state) {
  (void)state;
  void *address = release_while_read(stream_a, stream_a, 2 * MIB);
  pdrt_buffer *buffer = new_buffer(stream_a, 2 * MIB, NULL);
  assert_ptr_equal(address_of(buffer), address);
  assert_ok(queue_fill(stream_a, buffer, NEW));
  pdrt_buffer_release(buffer);
  assert_int_equal(statistics().backend_allocations, 1);
}

static void a_block_in_use_on_its_own_stream_is_kept_from_others(void **state) {
  (void)state;
  release_while_read(stream_a, stream_a, 2 * MIB);
  overwrite_new_buffer(stream_b, 2 * MIB);
}

/* Allocates on stream_a, and overwrites at once from stream_b. */
static pdrt_buffer *overwrite_from_afar(size_t bytes) {
  pdrt_buffer *buffer = new_buffer(stream_a, bytes, NULL);
  fill_now(stream_b, buffer, NEW);
  return buffer;
}

static void a_reused_block_makes_other_streams_follow_its_past(void **state) {
  (void)state;
  release_while_read(stream_a, stream_a, 2 * MIB);
  pdrt_buffer_release(overwrite_from_afar(2 * MIB));
}

static void the_rest_of_a_busy_block_is_busy(void **state) {
  (void)state;
  release_while_read(stream_a, stream_a, 2 * MIB);
  pdrt_buffer *first = new_buffer(stream_a, MIB, NULL);
  pdrt_buffer_release(overwrite_from_afar(MIB));
  pdrt_buffer_release(first);
}

static void a_finished_block_that_merges_with_a_busy_one_is_busy(void **state) {
  (void)state;
  for (int way = 0; way < 4; way++) {
    bool busy = way & 1, other_is_pooled = way & 2;
    pdrt_buffer *halves[2];
    for (int i = 0; i < 2; i++) halves[i] = new_buffer(stream_a, MIB, NULL);
    fill_now(stream_a, halves[busy], OLD);
    /* The other half is pending, and so joins the shelf before or after the busy one as we like. */
    assert_ok(queue_fill(stream_b, halves[!busy], OLD));
    pdrt_buffer_release(halves[!busy]);
    assert_ok(pdrt_stream_wait(stream_b));
    if (other_is_pooled) assert_ok(pdrt_allocator_trim(device));
    assert_ok(queue_check(stream_a, halves[busy], OLD));
    pdrt_buffer_release(halves[busy]);
    pdrt_buffer_release(overwrite_from_afar(2 * MIB));
    assert_int_equal(statistics().reserved, 2 * MIB);
    assert_ok(pdrt_allocator_trim(device));
  }
}

static void a_busy_block_is_not_given_back_to_the_backend(void **state) {
  (void)state;
  assert_ok(pdrt_allocator_set_limit(device, 6 * MIB));
  pdrt_buffer *busy = new_buffer(stream_a, 2 * MIB, NULL),
              *fence = new_buffer(stream_a, 2 * MIB, NULL);
  fill_now(stream_a, busy, OLD);
  assert_ok(queue_check(stream_a, busy, OLD));
  pdrt_buffer_release(busy);
  overwrite_new_buffer(stream_a, 4 * MIB);
  pdrt_buffer_release(fence);
}

/* Otherwise a thread that keeps freeing could starve one that waits for room. */
static void while_a_thread_waits_for_room_a_release_leaves_its_neighbours_free(void **state) {
  (void)state;
  pdrt_buffer *busy = new_buffer(stream_a, MIB, NULL);
  assert_ok(queue_fill(stream_a, busy, OLD));
  device->memory->device.pressure++;
  pdrt_buffer_release(busy);
  overwrite_new_buffer(stream_b, MIB);
  device->memory->device.pressure--;
  assert_int_equal(statistics().reserved, 2 * MIB);
}

static void finished_blocks_serve_any_stream(void **state) {
  (void)state;
  release_while_read(stream_a, stream_a, 2 * MIB);
  release_while_read(stream_b, stream_a, 2 * MIB);
  assert_ok(pdrt_device_wait(device));
  size_t reserved = statistics().reserved;
  overwrite_new_buffer(pdrt_device_stream(device), 2 * MIB);
  assert_int_equal(statistics().reserved, reserved);
  assert_int_equal(statistics().pending, 0);
}

static void a_busy_stream_does_not_gather_the_memory_of_others(void **state) {
  (void)state;
  for (int round = 0; round < 30; round++) {
    pdrt_buffer *buffer = new_buffer(stream_a, 2 * MIB, NULL);
    assert_ok(queue_fill(stream_a, buffer, OLD));
    pdrt_buffer_release(buffer);
    pdrt_buffer_release(new_buffer(NULL, 2 * MIB, NULL));
  }
  assert_in_range(statistics().peak_reserved, 2 * MIB, 4 * MIB);
}

static void pinned_memory_is_reused_only_when_idle(void **state) {
  (void)state;
  pdrt_buffer *buffer = new_pinned_buffer(stream_a, 2 * MIB);
  memcpy(address_of(buffer), pattern(OLD), 2 * MIB);
  assert_ok(queue_check(stream_a, buffer, OLD));
  pdrt_buffer_release(buffer);
  buffer = new_pinned_buffer(stream_a, 2 * MIB);
  memcpy(address_of(buffer), pattern(NEW), 2 * MIB);
  assert_ok(queue_check(stream_a, buffer, NEW));
  pdrt_buffer_release(buffer);
}

static void a_released_stream_neither_frees_early_nor_strands_blocks(void **state) {
  (void)state;
  for (int round = 0; round < 20; round++) {
    pdrt_stream *gone, *next;
    assert_ok(pdrt_stream_create(device, &gone));
    release_while_read(gone, gone, 2 * MIB);
    release_while_read(stream_a, gone, 2 * MIB);
    pdrt_stream_release(gone);
    assert_ok(pdrt_stream_create(device, &next));
    overwrite_new_buffer(next, 2 * MIB);
    overwrite_new_buffer(stream_a, 2 * MIB);
    pdrt_stream_release(next);
    assert_ok(pdrt_device_wait(device));
  }
  assert_in_range(statistics().peak_reserved, 2 * MIB, 8 * MIB);
  assert_ok(pdrt_allocator_trim(device));
  assert_int_equal(statistics().reserved, 0);
}

static void a_buffer_may_outlive_its_stream(void **state) {
  (void)state;
  pdrt_buffer *buffer = new_buffer(stream_a, 2 * MIB, NULL);
  fill_now(stream_a, buffer, OLD);
  assert_ok(queue_check(stream_a, buffer, OLD));
  pdrt_stream_release(stream_a);
  assert_ok(pdrt_stream_create(device, &stream_a));
  pdrt_buffer_release(buffer);
  overwrite_new_buffer(stream_a, 2 * MIB);
}

static void forget(void *user, void *address) {
  (void)user;
  (void)address;
}

/* The allocator does not see this work: it is on a wrap that it knows nothing of. */
static void *allocate_and_read_unseen(pdrt_stream *home, pdrt_stream *reader) {
  pdrt_buffer_options options = {sizeof options, .stream = home};
  void *address;
  pdrt_buffer *wrapped;
  assert_ok(pdrt_allocator_allocate(device, 2 * MIB, &options, &address));
  assert_ok(pdrt_buffer_wrap(device, PDRT_MEMORY_DEVICE, address, 2 * MIB, forget, NULL, &wrapped));
  fill_now(home, wrapped, OLD);
  assert_ok(queue_check(reader, wrapped, OLD));
  pdrt_buffer_release(wrapped);
  return address;
}

static void freeing_by_address_follows_the_freeing_stream(void **state) {
  (void)state;
  assert_ok(pdrt_allocator_free(device, allocate_and_read_unseen(stream_a, stream_b), stream_b));
  overwrite_new_buffer(stream_a, 2 * MIB);
}

static void freeing_by_address_follows_the_allocating_stream(void **state) {
  (void)state;
  pdrt_stream *freeing[] = {stream_a, stream_b};
  for (size_t i = 0; i < COUNT_OF(freeing); i++) {
    void *address = allocate_and_read_unseen(stream_a, stream_a);
    assert_ok(pdrt_allocator_free(device, address, freeing[i]));
    overwrite_new_buffer(stream_b, 2 * MIB);
    assert_ok(pdrt_allocator_trim(device));
  }
}

static void pinned_memory_by_address_is_reused_only_when_idle(void **state) {
  (void)state;
  pdrt_buffer_options options = {sizeof options, PDRT_MEMORY_PINNED, stream_a};
  for (int tag = OLD; tag <= NEW; tag++) {
    void *address;
    pdrt_buffer *wrapped;
    assert_ok(pdrt_allocator_allocate(device, 2 * MIB, &options, &address));
    memcpy(address, pattern(tag), 2 * MIB);
    assert_ok(
        pdrt_buffer_wrap(device, PDRT_MEMORY_PINNED, address, 2 * MIB, forget, NULL, &wrapped));
    assert_ok(queue_check(stream_a, wrapped, tag));
    pdrt_buffer_release(wrapped);
    assert_ok(pdrt_allocator_free(device, address, stream_a));
  }
}

static void trimming_waits_for_pending_frees(void **state) {
  (void)state;
  release_while_read(stream_a, stream_b, 2 * MIB);
  release_while_read(stream_a, stream_a, 3 * MIB);
  assert_ok(pdrt_allocator_trim(device));
  assert_int_equal(statistics().reserved, 0);
}

static void at_the_limit_an_allocation_waits_for_pending_frees(void **state) {
  (void)state;
  assert_ok(pdrt_allocator_set_limit(device, 4 * MIB));
  release_while_read(stream_a, stream_b, 2 * MIB);
  release_while_read(stream_b, stream_b, 2 * MIB);
  overwrite_new_buffer(stream_a, 4 * MIB);
  assert_int_equal(statistics().peak_reserved, 4 * MIB);
}

static void pending_blocks_do_not_pile_up_beside_a_large_cache(void **state) {
  (void)state;
  enum { BYTES = 256, COUNT = 4000 };
  for (int i = 0; i < COUNT; i++) {
    pdrt_buffer *buffer = new_buffer(stream_a, BYTES, NULL);
    assert_ok(queue_fill(stream_b, buffer, OLD));
    pdrt_buffer_release(buffer);
    if (i % 100 == 0) assert_ok(pdrt_stream_wait(stream_b));
  }
  assert_in_range(statistics().peak_pending, 0, BYTES * COUNT / 4);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(a_block_in_use_on_another_stream_is_not_reused),
      device_test(a_block_of_the_default_stream_waits_for_other_streams),
      device_test(a_block_waits_for_each_of_many_readers),
      device_test(a_block_is_reused_at_once_on_its_own_stream),
      device_test(a_block_in_use_on_its_own_stream_is_kept_from_others),
      device_test(a_reused_block_makes_other_streams_follow_its_past),
      device_test(the_rest_of_a_busy_block_is_busy),
      device_test(a_finished_block_that_merges_with_a_busy_one_is_busy),
      device_test(a_busy_block_is_not_given_back_to_the_backend),
      device_test(while_a_thread_waits_for_room_a_release_leaves_its_neighbours_free),
      device_test(finished_blocks_serve_any_stream),
      device_test(a_busy_stream_does_not_gather_the_memory_of_others),
      device_test(pinned_memory_is_reused_only_when_idle),
      device_test(a_released_stream_neither_frees_early_nor_strands_blocks),
      device_test(a_buffer_may_outlive_its_stream),
      device_test(freeing_by_address_follows_the_freeing_stream),
      device_test(freeing_by_address_follows_the_allocating_stream),
      device_test(pinned_memory_by_address_is_reused_only_when_idle),
      device_test(trimming_waits_for_pending_frees),
      device_test(at_the_limit_an_allocation_waits_for_pending_frees),
      device_test(pending_blocks_do_not_pile_up_beside_a_large_cache),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
