/* Collectors. Most tests run once in each mode. */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "memory/fixture.h"

static pdrt_collector_mode mode;
static pdrt_collector *collector;
static atomic_int releases;

static void count_release(void *object) {
  (void)object;
  releases++;
}

static void add(size_t bytes, void (*release)(void *), void *object) {
  assert_ok(pdrt_collector_add(collector, &(pdrt_garbage){object, release, bytes}, 1, NULL, NULL));
}

static void add_buffer(pdrt_buffer *buffer) {
  assert_ok(pdrt_collector_add_buffers(collector, &buffer, 1, NULL, NULL));
}

static pdrt_collector_counts counts(void) {
  pdrt_collector_counts now = {sizeof now};
  assert_ok(pdrt_collector_statistics(collector, &now));
  return now;
}

static void start(int64_t threshold) {
  releases = 0;
  collector = new_collector(mode, threshold);
}

typedef struct call_note {
  int calls, releases_before;
  pthread_t thread;
} call_note;

static void note_call(void *user) {
  call_note *note = user;
  *note = (call_note){note->calls + 1, releases, pthread_self()};
}

static void the_threshold_runs_the_callback_and_then_releases(void **state) {
  (void)state;
  start(100);
  call_note note = {0};
  pdrt_garbage objects[] = {
      {NULL, count_release, 60}, {NULL, count_release, 39}, {NULL, count_release, 1}};
  assert_ok(pdrt_collector_add(collector, objects, 2, note_call, &note));
  assert_ok(pdrt_collector_wait(collector));
  assert_int_equal(note.calls + releases, 0);
  assert_int_equal(counts().gathered_bytes, 99);
  assert_int_equal(counts().gathered_objects, 2);

  assert_ok(pdrt_collector_add(collector, objects + 2, 1, note_call, &note));
  assert_int_equal(note.calls, 1);
  assert_int_equal(note.releases_before, 0);
  assert_true(pthread_equal(note.thread, pthread_self()));
  if (mode != PDRT_COLLECTOR_IMMEDIATE) {
    assert_ok(pdrt_stream_wait(pdrt_collector_stream(collector)));
  }
  assert_int_equal(releases, 3);
  pdrt_collector_counts now = counts();
  assert_int_equal(now.gathered_bytes + now.waiting_bytes + now.waiting_objects, 0);
  assert_int_equal(now.released_bytes, 100);
  assert_int_equal(now.released_objects, 3);
  assert_int_equal(now.released_batches, 1);
  assert_int_equal(pdrt_collector_stream(collector) != stream_a,
                   mode == PDRT_COLLECTOR_SIDE_STREAM);
  pdrt_collector_release(collector);
}

static void no_garbage_is_lost_by_flush_wait_reset_or_release(void **state) {
  (void)state;
  start(-1);
  add(SIZE_MAX / 2, count_release, NULL);
  assert_ok(pdrt_collector_wait(collector));
  assert_int_equal(releases, 0);
  assert_ok(pdrt_collector_flush(collector));
  assert_ok(pdrt_collector_wait(collector));
  assert_int_equal(releases, 1);

  add(1, count_release, NULL);
  assert_ok(pdrt_collector_flush(collector));
  add(1, count_release, NULL);
  assert_ok(pdrt_collector_reset(collector));
  assert_int_equal(releases, 3);
  pdrt_collector_counts now = counts(), zeros = {sizeof zeros};
  assert_memory_equal(&now, &zeros, sizeof now);

  add(1, count_release, NULL);
  assert_ok(pdrt_collector_flush(collector));
  add(0, count_release, NULL);
  pdrt_collector_release(collector);
  assert_int_equal(releases, 5);
}

static void a_buffer_is_counted_once(void **state) {
  (void)state;
  enum { COUNT = 100 };
  start(-1);
  pdrt_buffer *buffers[COUNT];
  for (int i = 0; i < COUNT; i++) {
    buffers[i] = new_buffer(stream_a, 10, NULL);
    for (int extra = 0; extra < 3; extra++) pdrt_buffer_retain(buffers[i]);
    add_buffer(buffers[i]);
  }
  assert_ok(pdrt_collector_add_buffers(collector, buffers, COUNT, NULL, NULL));
  for (int i = 0; i < COUNT; i++) {
    pdrt_garbage value = pdrt_buffer_as_garbage(buffers[i]);
    assert_ok(pdrt_collector_add(collector, &value, 1, NULL, NULL));
  }
  assert_int_equal(counts().gathered_bytes, 10 * COUNT);
  assert_ok(pdrt_collector_reset(collector));
  assert_int_equal(statistics().live, 10 * COUNT);
  assert_ok(pdrt_collector_add_buffers(collector, buffers, COUNT, NULL, NULL));
  assert_int_equal(counts().gathered_bytes, 10 * COUNT);
  pdrt_collector_release(collector);
  assert_int_equal(statistics().live, 0);
}

static void add_one_more(void *user) {
  if (pdrt_collector_add(collector, &(pdrt_garbage){NULL, count_release, 1}, 1, NULL, NULL)) return;
  if (user) (void)pdrt_collector_wait(collector);
}

static void callbacks_and_release_functions_may_add_and_wait(void **state) {
  (void)state;
  start(10);
  pdrt_garbage large = {NULL, count_release, 10};
  assert_ok(pdrt_collector_add(collector, &large, 1, add_one_more, &large));
  assert_ok(pdrt_collector_wait(collector));
  assert_int_equal(releases, 1);
  assert_int_equal(counts().gathered_objects, 1);
  add(10, add_one_more, &large);
  assert_ok(pdrt_collector_wait(collector));
  assert_int_equal(releases, 2);
  add(1, add_one_more, NULL);
  pdrt_collector_release(collector);
  assert_int_equal(releases, 4);
}

static void release_collector(void *object) {
  pdrt_collector_release(object);
  releases++;
}

static void garbage_may_hold_its_own_collector(void **state) {
  (void)state;
  start(0);
  pdrt_collector_retain(collector);
  add(1, release_collector, collector);
  pdrt_collector_release(collector);
  assert_ok(pdrt_device_wait(device));
  assert_int_equal(releases, 1);
}

static void a_variable_keeps_a_value_given_after_its_old_one_was_added(void **state) {
  (void)state;
  start(-1);
  pdrt_buffer *variable = new_buffer(stream_a, 100, NULL);
  assert_ok(pdrt_collector_add_buffers(collector, &variable, 1, NULL, NULL));
  variable = new_buffer(stream_a, 7, NULL);
  pdrt_collector_release(collector);
  assert_int_equal(statistics().live, 7);
  pdrt_buffer_release(variable);
}

static void check_array_is_filled(void *array) {
  releases += memcmp(array, pattern(1), PATTERN_BYTES) == 0;
}

/* Once by the collector's callback, and once by each call that need not wait for that. */
static void stream_modes_release_after_the_work_queued_before(void **state) {
  (void)state;
  static unsigned char array[PATTERN_BYTES];
  if (mode == PDRT_COLLECTOR_IMMEDIATE) return;
  pdrt_buffer *wrapped;
  assert_ok(pdrt_buffer_wrap(device, PDRT_MEMORY_HOST, array, sizeof array, NULL, NULL, &wrapped));
  for (int way = 0; way < 4; way++) {
    start(0);
    memset(array, 0, sizeof array);
    assert_ok(queue_fill(stream_a, wrapped, 1));
    add(1, check_array_is_filled, array);
    if (way == 0) assert_ok(pdrt_stream_wait(pdrt_collector_stream(collector)));
    if (way == 1) assert_ok(pdrt_collector_wait(collector));
    if (way == 2) assert_ok(pdrt_collector_reset(collector));
    if (way < 3) assert_int_equal(releases, 1);
    pdrt_collector_release(collector);
    assert_int_equal(releases, 1);
  }
  pdrt_buffer_release(wrapped);
}

static void block_thread(void *semaphore, pdrt_status status) {
  (void)status;
  sem_wait(semaphore);
}

static void an_allocation_takes_what_collectors_hold_without_the_completion_thread(void **state) {
  (void)state;
  static sem_t gate;
  sem_init(&gate, 0, 0);
  assert_ok(pdrt_stream_callback(stream_a, block_thread, &gate));
  assert_ok(pdrt_allocator_set_limit(device, 8 * MIB));
  pdrt_collector *other = new_collector(mode, -1);
  start(4 * MIB);
  const size_t sizes[] = {4 * MIB, 2 * MIB, 2 * MIB}; /* waiting; gathered here; and there */
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    pdrt_buffer *buffer = new_buffer(stream_a, sizes[i], NULL);
    assert_ok(queue_fill(stream_b, buffer, 1));
    assert_ok(queue_check(stream_b, buffer, 1));
    assert_ok(pdrt_collector_add_buffers(i < 2 ? collector : other, &buffer, 1, NULL, NULL));
  }
  pdrt_buffer *whole = NULL;
  pdrt_status status = pdrt_buffer_create(device, 8 * MIB, NULL, &whole);
  sem_post(&gate);
  assert_ok(status);
  assert_ok(queue_fill(stream_a, whole, 2));
  assert_int_equal(counts().released_bytes, 6 * MIB);
  pdrt_buffer_release(whole);
  pdrt_collector_release(other);
  pdrt_collector_release(collector);
}

static sem_t release_has_begun;

static void release_slowly(void *buffer) {
  sem_post(&release_has_begun);
  usleep(20000);
  pdrt_buffer_release(buffer);
}

static void *flush_and_wait(void *argument) {
  if (pdrt_collector_flush(collector) == PDRT_OK) (void)pdrt_collector_wait(collector);
  return argument;
}

static void waits_and_allocations_await_a_release_in_another_thread(void **state) {
  (void)state;
  sem_init(&release_has_begun, 0, 0);
  assert_ok(pdrt_allocator_set_limit(device, 2 * MIB));
  start(-1);
  for (int way = 0; way < 2; way++) {
    add(2 * MIB, release_slowly, new_buffer(stream_a, 2 * MIB, NULL));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, flush_and_wait, NULL), 0);
    sem_wait(&release_has_begun);
    if (way == 0) assert_ok(pdrt_collector_wait(collector));
    if (way == 1) pdrt_buffer_release(new_buffer(stream_a, 2 * MIB, NULL));
    assert_int_equal(statistics().live, 0);
    pthread_join(thread, NULL);
  }
  pdrt_collector_release(collector);
}

static void allocate_everything(void *out_status) {
  pdrt_buffer *whole = NULL;
  *(pdrt_status *)out_status = pdrt_buffer_create(device, 4 * MIB, NULL, &whole);
  pdrt_buffer_release(whole);
}

static void an_allocation_from_within_a_batch_takes_the_rest_of_it(void **state) {
  (void)state;
  assert_ok(pdrt_allocator_set_limit(device, 4 * MIB));
  start(0);
  pdrt_status in_callback = PDRT_INTERNAL_ERROR, in_release = PDRT_INTERNAL_ERROR;
  pdrt_buffer *buffer = new_buffer(stream_a, 4 * MIB, NULL);
  assert_ok(pdrt_collector_add_buffers(collector, &buffer, 1, allocate_everything, &in_callback));
  pdrt_garbage objects[] = {{&in_release, allocate_everything},
                            pdrt_buffer_as_garbage(new_buffer(stream_a, 4 * MIB, NULL))};
  assert_ok(pdrt_collector_add(collector, objects, COUNT_OF(objects), NULL, NULL));
  assert_ok(pdrt_device_wait(device));
  pdrt_collector_release(collector);
  assert_int_equal(in_callback, PDRT_OK);
  assert_int_equal(in_release, PDRT_OK);
}

static void the_threshold_comes_from_the_settings(void **state) {
  (void)state;
  pdrt_runtime_options settings = {sizeof settings,
                                   &(pdrt_setting){"PDRT_COLLECT_THRESHOLD", "1KiB"}, 1};
  pdrt_runtime *runtime;
  pdrt_device *other;
  assert_ok(pdrt_runtime_create(&settings, &runtime));
  assert_ok(pdrt_device_open(runtime, NULL, &other));
  assert_ok(pdrt_collector_create(
      other, &(pdrt_collector_options){sizeof(pdrt_collector_options), mode}, &collector));
  pdrt_runtime_release(runtime);
  pdrt_device_release(other);
  add(KIB - 1, count_release, NULL);
  assert_int_equal(counts().gathered_objects, 1);
  add(1, count_release, NULL);
  assert_int_equal(counts().gathered_objects, 0);
  pdrt_collector_release(collector);
}

static void a_refused_add_takes_nothing(void **state) {
  (void)state;
  start(-1);
  pdrt_garbage objects[] = {{NULL, count_release, SIZE_MAX}, {NULL, NULL, 1}};
  assert_fails(pdrt_collector_add(collector, objects, 2, NULL, NULL), PDRT_INVALID_ARGUMENT,
               "object 1");
  objects[1].release = count_release;
  assert_fails(pdrt_collector_add(collector, objects, 2, NULL, NULL), PDRT_OUT_OF_RANGE,
               "overflows");
  pdrt_collector_release(collector);
  assert_int_equal(releases, 0);
  pdrt_collector_options options = {sizeof options, 3};
  assert_fails(pdrt_collector_create(device, &options, &collector), PDRT_INVALID_ARGUMENT,
               "3 is not");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(the_threshold_runs_the_callback_and_then_releases),
      device_test(no_garbage_is_lost_by_flush_wait_reset_or_release),
      device_test(a_buffer_is_counted_once),
      device_test(callbacks_and_release_functions_may_add_and_wait),
      device_test(garbage_may_hold_its_own_collector),
      device_test(a_variable_keeps_a_value_given_after_its_old_one_was_added),
      device_test(stream_modes_release_after_the_work_queued_before),
      device_test(an_allocation_takes_what_collectors_hold_without_the_completion_thread),
      device_test(waits_and_allocations_await_a_release_in_another_thread),
      device_test(an_allocation_from_within_a_batch_takes_the_rest_of_it),
      device_test(the_threshold_comes_from_the_settings),
      device_test(a_refused_add_takes_nothing),
  };
  static const char *const names[] = {"immediate", "stream", "side stream"};
  int failures = 0;
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    mode = (pdrt_collector_mode)i;
    print_message("mode: %s\n", names[i]);
    failures += cmocka_run_group_tests(tests, NULL, NULL);
  }
  return failures;
}
