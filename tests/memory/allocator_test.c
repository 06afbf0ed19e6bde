/* The cache, its limit and its accounts. */
#include <stdio.h>

#include "device/device.h"
#include "memory/fixture.h"
#include "support/process.h"
#include "support/scratch.h"

static void release_all(pdrt_buffer **buffers, size_t count) {
  for (size_t i = 0; i < count; i++) pdrt_buffer_release(buffers[i]);
}

static pdrt_status try_to_allocate(size_t bytes, const char *owner) {
  pdrt_buffer_options options = {sizeof options, .owner = owner};
  pdrt_buffer *buffer = NULL;
  pdrt_status status = pdrt_buffer_create(device, bytes, &options, &buffer);
  pdrt_buffer_release(buffer);
  return status;
}

static void statistics_account_for_every_byte(void **state) {
  (void)state;
  size_t alignment = pdrt_device_describe(device)->alignment;
  pdrt_buffer *odd = new_buffer(NULL, alignment + 1, NULL), *even = new_buffer(NULL, KIB, NULL);
  pdrt_memory_statistics now = statistics();
  assert_int_equal(now.live, alignment + 1 + KIB);
  assert_int_equal(now.padding, alignment - 1);
  assert_int_equal(now.live_blocks, 2);
  assert_int_equal(now.largest_hole, now.reserved - 2 * alignment - KIB);
  assert_int_equal(now.limit, SIZE_MAX);

  pdrt_buffer_release(odd);
  now = statistics();
  assert_int_equal(now.live, KIB);
  assert_int_equal(now.cached, now.reserved - KIB);
  assert_int_equal(now.peak_live, alignment + 1 + KIB);
  assert_int_equal(now.peak_padding, alignment - 1);
  assert_int_equal(now.peak_cached, now.reserved - 2 * alignment);
  assert_int_equal(now.allocations, 2);
  assert_int_equal(now.backend_allocations, 1);

  assert_ok(pdrt_allocator_reset_peaks(device));
  now = statistics();
  assert_int_equal(now.peak_live, KIB);
  assert_int_equal(now.peak_padding, 0);
  assert_int_equal(now.peak_cached, now.cached);
  pdrt_buffer_release(even);
  assert_int_equal(statistics().largest_hole, now.reserved);
}

static void pinned_memory_is_counted_apart_unless_it_is_device_memory(void **state) {
  (void)state;
  pdrt_buffer *pinned = new_pinned_buffer(NULL, 1000);
  assert_int_equal(statistics_of(PDRT_MEMORY_PINNED).live, 1000);
  assert_int_equal(statistics().live, pdrt_device_describe(device)->host_accessible ? 1000 : 0);
  pdrt_buffer_release(pinned);
  assert_ok(pdrt_allocator_trim(device));
  assert_int_equal(statistics_of(PDRT_MEMORY_PINNED).reserved, 0);
}

/* Test backends write to all the memory that they give, so they get a quarter of the size. */
static void small_blocks_do_not_strand_a_large_one_under_a_limit(void **state) {
  (void)state;
  size_t unit = pdrt_device_describe(device)->host_accessible ? MIB : MIB / 4;
  assert_ok(pdrt_allocator_set_limit(device, 1024 * unit));
  assert_ok(try_to_allocate(800 * unit, NULL));
  pdrt_buffer *kept[9] = {new_buffer(NULL, 100, NULL)};
  for (size_t i = 1; i < COUNT_OF(kept); i++) kept[i] = new_buffer(NULL, 16 * unit, NULL);
  assert_ok(try_to_allocate(800 * unit, NULL));
  assert_in_range(statistics().peak_reserved, 928 * unit, 1024 * unit);
  release_all(kept, COUNT_OF(kept));
}

static void scattered_holes_make_room_for_a_larger_block(void **state) {
  (void)state;
  assert_ok(pdrt_allocator_set_limit(device, 32 * MIB));
  pdrt_buffer *buffers[8];
  for (uint16_t i = 0; i < 8; i++) {
    buffers[i] = new_buffer(stream_a, 4 * MIB, NULL);
    assert_ok(queue_fill(stream_a, buffers[i], i));
  }
  for (size_t i = 0; i < 8; i += 2) pdrt_buffer_release(buffers[i]);
  assert_ok(try_to_allocate(16 * MIB, NULL));
  for (uint16_t i = 1; i < 8; i += 2) {
    assert_ok(queue_check(stream_a, buffers[i], i));
    pdrt_buffer_release(buffers[i]);
  }
  assert_ok(try_to_allocate(32 * MIB, NULL));
  assert_int_equal(statistics().peak_reserved, 32 * MIB);
}

static void run_step(pdrt_stream *stream) {
  uint64_t seed = 7;
  pdrt_buffer *buffers[12] = {0};
  for (int i = 0; i < 40; i++) {
    pdrt_buffer **slot = &buffers[test_random_below(&seed, COUNT_OF(buffers))];
    pdrt_buffer_release(*slot);
    size_t most = (size_t)1 << test_random_below(&seed, 24);
    *slot = new_buffer(stream, 1 + test_random_below(&seed, most), NULL);
    if (most < KIB) assert_ok(queue_fill(stream, *slot, 1));
  }
  release_all(buffers, COUNT_OF(buffers));
}

static void a_repeated_step_stops_calling_the_backend(void **state) {
  (void)state;
  pdrt_stream *streams[] = {pdrt_device_stream(device), stream_a};
  for (size_t i = 0; i < COUNT_OF(streams); i++) {
    for (int step = 0; step < 5; step++) run_step(streams[i]);
    uint64_t backend_allocations = statistics().backend_allocations;
    for (int step = 0; step < 1000; step++) run_step(streams[i]);
    assert_int_equal(statistics().backend_allocations, backend_allocations);
  }
}

static void running_out_explains_itself(void **state) {
  (void)state;
  assert_ok(pdrt_allocator_set_limit(device, 16 * MIB));
  pdrt_buffer *buffers[] = {new_buffer(NULL, 2 * MIB, "moments"),
                            new_buffer(NULL, 6 * MIB, "weights"),
                            new_buffer(NULL, 2 * MIB, "moments"), new_buffer(NULL, MIB - 1, NULL)};
  assert_ok(try_to_allocate(4 * MIB, NULL));
  assert_fails(try_to_allocate(8 * MIB, "activations"), PDRT_OUT_OF_MEMORY,
               "8388608 bytes (8 MiB) for 'activations'");
  assert_mentions(pdrt_last_error(), "limit of 16 MiB;");
  assert_mentions(pdrt_last_error(),
                  "live 11534335 + pending 0 + cached 1048576 + padding 1 = reserved 12582912");
  assert_mentions(pdrt_last_error(), "largest hole 1 MiB");
  assert_mentions(pdrt_last_error(),
                  "'weights' 6 MiB, 'moments' 4 MiB in 2 blocks, unnamed 1024 KiB");
  assert_ok(try_to_allocate(4 * MIB, NULL));
  release_all(buffers, COUNT_OF(buffers));
}

static void fragmentation_is_named_as_the_cause(void **state) {
  (void)state;
  assert_ok(pdrt_allocator_set_limit(device, 2 * MIB));
  pdrt_buffer *quarters[4];
  for (size_t i = 0; i < 4; i++) quarters[i] = new_buffer(NULL, MIB / 2, NULL);
  for (size_t i = 0; i < 4; i += 2) pdrt_buffer_release(quarters[i]);
  assert_fails(try_to_allocate(MIB, NULL), PDRT_OUT_OF_MEMORY, "fragmentation");
  for (size_t i = 1; i < 4; i += 2) pdrt_buffer_release(quarters[i]);
}

static void impossible_sizes_are_refused_and_leave_nothing_behind(void **state) {
  (void)state;
  const size_t sizes[] = {SIZE_MAX, SIZE_MAX - 63, PTRDIFF_MAX, (size_t)1 << 60, (size_t)1 << 50};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    assert_ok(try_to_allocate(MIB, NULL));
    assert_fails(try_to_allocate(sizes[i], NULL), PDRT_OUT_OF_MEMORY, "backend has no room");
    assert_int_equal(statistics().reserved, 0);
  }
}

static void a_limit_below_one_page_is_usable_to_the_last_byte(void **state) {
  (void)state;
  assert_ok(pdrt_allocator_set_limit(device, 64 * KIB));
  pdrt_buffer *buffers[] = {new_buffer(NULL, 48 * KIB, NULL), new_buffer(NULL, 16 * KIB, NULL)};
  assert_fails(try_to_allocate(1, NULL), PDRT_OUT_OF_MEMORY, "64 KiB");
  release_all(buffers, COUNT_OF(buffers));
}

static void lowering_the_limit_gives_back_the_cache_or_changes_nothing(void **state) {
  (void)state;
  pdrt_buffer *kept = new_buffer(NULL, 4 * MIB, "kept");
  assert_ok(try_to_allocate(20 * MIB, NULL));
  assert_ok(pdrt_allocator_set_limit(device, 8 * MIB));
  assert_in_range(statistics().reserved, 4 * MIB, 8 * MIB);
  assert_fails(pdrt_allocator_set_limit(device, 2 * MIB), PDRT_OUT_OF_MEMORY, "'kept' 4 MiB");
  assert_int_equal(statistics().limit, 8 * MIB);
  pdrt_buffer_release(kept);
}

static void the_limit_comes_from_the_settings(void **state) {
  (void)state;
  pdrt_runtime_options options = {sizeof options, &(pdrt_setting){"PDRT_MEMORY_LIMIT", "6MiB"}, 1};
  pdrt_runtime *runtime;
  pdrt_device *limited;
  void *address;
  assert_ok(pdrt_runtime_create(&options, &runtime));
  assert_ok(pdrt_device_open(runtime, NULL, &limited));
  assert_ok(pdrt_allocator_allocate(limited, 6 * MIB, NULL, &address));
  assert_fails(pdrt_allocator_allocate(limited, 1, NULL, &address), PDRT_OUT_OF_MEMORY,
               "limit of 6 MiB");
  pdrt_runtime_release(runtime);
  pdrt_device_release(limited); /* frees the address */
}

static void only_an_allocated_address_can_be_freed(void **state) {
  (void)state;
  enum { COUNT = 1000 };
  void *addresses[COUNT];
  for (size_t i = 0; i < COUNT; i++) {
    pdrt_buffer_options options = {sizeof options, i % 3 ? PDRT_MEMORY_DEVICE : PDRT_MEMORY_PINNED};
    assert_ok(pdrt_allocator_allocate(device, i, &options, &addresses[i]));
  }
  assert_null(addresses[0]);
  pdrt_buffer *buffer = new_buffer(NULL, 1, NULL);
  void *strangers[] = {(char *)addresses[500] + 64, address_of(buffer), addresses};
  for (size_t i = 0; i < COUNT_OF(strangers); i++) {
    assert_fails(pdrt_allocator_free(device, strangers[i], NULL), PDRT_INVALID_ARGUMENT,
                 "not allocated by address");
  }
  pdrt_buffer_release(buffer);
  for (size_t i = 0; i < COUNT; i++) assert_ok(pdrt_allocator_free(device, addresses[i], NULL));
  assert_fails(pdrt_allocator_free(device, addresses[1], NULL), PDRT_INVALID_ARGUMENT,
               "freed already");
  assert_int_equal(statistics().live + statistics_of(PDRT_MEMORY_PINNED).live, 0);
}

static void owners_are_added_up_by_name(void **state) {
  (void)state;
  char name[100] = "b";
  pdrt_buffer *buffers[5] = {new_buffer(NULL, 30, name), new_buffer(NULL, 50, "a"),
                             new_buffer(NULL, 40, "b"), new_buffer(NULL, 1, NULL)};
  memset(name, 'x', PDRT_OWNER_CAPACITY - 2);
  memcpy(name + PDRT_OWNER_CAPACITY - 2, "\xc3\xa9z", 4);
  buffers[4] = new_buffer(NULL, 10, name);
  pdrt_memory_owner owners[4] = {[3] = {.bytes = 99}};
  size_t count;
  assert_ok(pdrt_allocator_owners(device, PDRT_MEMORY_DEVICE, owners, 3, &count));
  assert_int_equal(count, 4);
  assert_string_equal(owners[0].name, "b");
  assert_int_equal(owners[0].bytes, 70);
  assert_int_equal(owners[0].blocks, 2);
  assert_string_equal(owners[1].name, "a");
  assert_int_equal(strlen(owners[2].name), PDRT_OWNER_CAPACITY - 2);
  assert_int_equal(owners[3].bytes, 99);
  release_all(buffers, COUNT_OF(buffers));
}

static void the_log_holds_every_lifetime(void **state) {
  scratch_setup(state);
  assert_fails(pdrt_allocator_stop_recording(device, NULL), PDRT_INVALID_ARGUMENT, "not recording");
  assert_ok(pdrt_allocator_set_limit(device, 2 * MIB));
  pdrt_buffer *earlier = new_buffer(NULL, 10, NULL);
  assert_ok(pdrt_allocator_start_recording(device));
  assert_fails(pdrt_allocator_start_recording(device), PDRT_ALREADY_EXISTS, "already");
  pdrt_buffer *later = new_buffer(NULL, 20, NULL);
  pdrt_buffer_release(earlier);
  assert_fails(pdrt_allocator_stop_recording(device, scratch_text("%s/x", scratch_path("absent"))),
               PDRT_IO_ERROR, "absent/x");
  assert_ok(try_to_allocate(30, NULL));
  assert_int_equal(try_to_allocate(4000000, NULL), PDRT_OUT_OF_MEMORY);
  const char *path = scratch_write("log.csv", "old");
  assert_ok(pdrt_allocator_stop_recording(device, path));
  pdrt_buffer_release(later);
  assert_string_equal(scratch_read(path, NULL),
                      "id,lower,upper,size\n0,0,2,10\n1,1,7,20\n2,3,4,30\n3,5,6,4000000\n");
  assert_ok(pdrt_allocator_start_recording(device));
  scratch_teardown(state);
}

static void note_change(void *user, size_t live, size_t reserved) {
  char *text = user;
  size_t length = strlen(text);
  snprintf(text + length, 100 - length, "%zu/%zu ", live / MIB, reserved / MIB);
}

static void an_observer_hears_of_each_change(void **state) {
  (void)state;
  char changes[100] = "";
  pdrt_memory_observe(device->memory, (pdrt_memory_observer){note_change, changes});
  assert_ok(try_to_allocate(4 * MIB, NULL));
  assert_ok(pdrt_allocator_trim(device));
  pdrt_memory_observe(device->memory, (pdrt_memory_observer){0});
  assert_ok(try_to_allocate(MIB, NULL));
  assert_string_equal(changes, "0/0 0/4 4/4 0/4 0/0 ");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(statistics_account_for_every_byte),
      device_test(pinned_memory_is_counted_apart_unless_it_is_device_memory),
      device_test(small_blocks_do_not_strand_a_large_one_under_a_limit),
      device_test(scattered_holes_make_room_for_a_larger_block),
      device_test(a_repeated_step_stops_calling_the_backend),
      device_test(running_out_explains_itself),
      device_test(fragmentation_is_named_as_the_cause),
      device_test(impossible_sizes_are_refused_and_leave_nothing_behind),
      device_test(a_limit_below_one_page_is_usable_to_the_last_byte),
      device_test(lowering_the_limit_gives_back_the_cache_or_changes_nothing),
      device_test(the_limit_comes_from_the_settings),
      device_test(only_an_allocated_address_can_be_freed),
      device_test(owners_are_added_up_by_name),
      device_test(the_log_holds_every_lifetime),
      device_test(an_observer_hears_of_each_change),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
