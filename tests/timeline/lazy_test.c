/* What only the lazy backend can show: the calls that ordering costs, several devices, and errors.
 */
#include <stdio.h>

#include "lazy/control.h"
#include "support/log_record.h"
#include "support/scratch.h"
#include "timeline/fixture.h"

static const lazy_control *lazy;

static uint64_t calls(lazy_entry entry) {
  return lazy->counts().calls[entry];
}

static void work_on_one_stream_records_no_event(void **state) {
  (void)state;
  pdrt_vector *vector = filled(0, stream_a);
  lazy->reset();
  for (int i = 0; i < 100; i++) assert_ok(pdrt_vector_fill(vector, pdrt_integer(i), stream_a));
  assert_int_equal(calls(LAZY_ANY_ENTRY), 100);
  assert_holds(vector, 99);
}

static void readers_do_not_wait_for_each_other_or_twice_for_one_write(void **state) {
  (void)state;
  pdrt_vector *source = filled(1, NULL);
  pdrt_vector *copies[] = {filled(0, stream_a), filled(0, stream_b)};
  lazy->reset();
  for (int i = 0; i < 10; i++) {
    assert_ok(pdrt_vector_copy(copies[i % 2], source, i % 2 ? stream_b : stream_a));
  }
  assert_int_equal(calls(LAZY_STREAM_WAIT_EVENT), 2);
  assert_int_equal(calls(LAZY_EVENT_RECORD), 1);
  assert_int_equal(calls(LAZY_STREAM_WAIT), 0);
  assert_holds(copies[0], 1);
  assert_holds(copies[1], 1);
  pdrt_vector_release(source);
}

static void an_explicit_event_makes_the_implicit_wait_free(void **state) {
  (void)state;
  pdrt_vector *copy = filled(0, stream_b);
  pdrt_vector *source = filled(1, stream_a);
  pdrt_event *event;
  assert_ok(pdrt_event_record(stream_a, 0, &event));
  assert_ok(pdrt_stream_wait_event(stream_b, event));
  lazy->reset();
  assert_ok(pdrt_vector_copy(copy, source, stream_b));
  assert_int_equal(calls(LAZY_ANY_ENTRY), 1);
  assert_holds(copy, 1);
  pdrt_event_release(event);
  pdrt_vector_release(source);
}

static void copies_between_devices_are_ordered(void **state) {
  (void)state;
  const char *const others[] = {"lazy:1", "cpu"};
  for (size_t i = 0; i < COUNT_OF(others); i++) {
    pdrt_device *other;
    assert_ok(pdrt_device_open(pdrt_device_runtime(device), others[i], &other));
    pdrt_vector *here = filled(3, stream_a);
    pdrt_vector *there = filled_on(other, 0, NULL);
    pdrt_vector *back = filled(0, stream_b);
    assert_ok(pdrt_vector_copy(there, here, NULL));
    assert_ok(pdrt_vector_fill(here, pdrt_integer(4), stream_a));
    assert_ok(pdrt_vector_copy(back, there, stream_b));
    assert_ok(pdrt_vector_fill(there, pdrt_integer(5), NULL));
    assert_fails(pdrt_vector_fill(there, pdrt_integer(6), stream_a), PDRT_INVALID_ARGUMENT,
                 "another device");
    pdrt_device_release(other);
    assert_holds(there, 5);
    assert_holds(back, 3);
    assert_holds(here, 4);
  }
}

static void an_event_of_another_device_is_waited_for(void **state) {
  (void)state;
  int32_t values[SIZE] = {0};
  pdrt_device *other;
  pdrt_event *event;
  assert_ok(pdrt_device_open(pdrt_device_runtime(device), "lazy:1", &other));
  pdrt_vector *source = filled(2, stream_a);
  assert_ok(pdrt_vector_read_async(source, values, sizeof values, stream_a));
  assert_ok(pdrt_event_record(stream_a, 0, &event));
  assert_ok(pdrt_stream_wait_event(pdrt_device_stream(other), event));
  assert_ok(pdrt_device_wait(other));
  assert_all_equal(values, SIZE, 2);
  pdrt_event_release(event);
  pdrt_vector_release(source);
  pdrt_device_release(other);
}

static void a_wait_that_cannot_be_queued_still_keeps_the_order(void **state) {
  (void)state;
  const lazy_entry entries[] = {LAZY_EVENT_CREATE, LAZY_EVENT_RECORD, LAZY_STREAM_WAIT_EVENT};
  for (size_t i = 0; i < COUNT_OF(entries); i++) {
    pdrt_vector *vector = filled(1, stream_a);
    lazy->fail_call(entries[i], 1);
    assert_int_equal(pdrt_vector_fill(vector, pdrt_integer(2), stream_b), PDRT_DEVICE_ERROR);
    assert_ok(pdrt_vector_fill(vector, pdrt_integer(3), stream_b));
    assert_ok(pdrt_stream_wait(stream_b));
    assert_ok(pdrt_stream_wait(stream_a));
    assert_holds(vector, 3);
    assert_ok(pdrt_device_wait(device));
  }
}

static void count_error(void *user, pdrt_status status) {
  *(int *)user += status == PDRT_DEVICE_ERROR ? 1 : 1000;
}

static void a_device_error_reaches_each_callback_once_and_each_waiter(void **state) {
  (void)state;
  int errors = 0;
  pdrt_event *event;
  pdrt_vector *vector = filled(1, stream_a);
  assert_ok(pdrt_vector_fill(vector, pdrt_integer(2), stream_b));
  for (int i = 0; i < 6; i++) {
    assert_ok(pdrt_stream_callback(i % 2 ? stream_a : stream_b, count_error, &errors));
  }
  assert_ok(pdrt_event_record(stream_b, 0, &event));
  lazy->break_devices();

  pdrt_scalar value;
  assert_int_equal(pdrt_event_wait(event), PDRT_DEVICE_ERROR);
  assert_int_equal(pdrt_stream_wait(stream_a), PDRT_DEVICE_ERROR);
  assert_int_equal(pdrt_device_wait(device), PDRT_DEVICE_ERROR);
  assert_int_equal(pdrt_vector_get(vector, 0, &value), PDRT_DEVICE_ERROR);
  assert_int_equal(errors, 6);
  pdrt_event_release(event);
  pdrt_vector_release(vector);
  pdrt_device_release(device);
  device = NULL;
}

static void work_that_a_device_error_dropped_never_passes_for_done(void **state) {
  (void)state;
  pdrt_buffer *copied = new_pinned_buffer(stream_a, KIB);
  pdrt_buffer *dropped = new_pinned_buffer(stream_a, KIB);
  assert_ok(queue_fill(stream_a, copied, 1));
  assert_ok(pdrt_stream_wait(stream_a));
  assert_ok(queue_fill(stream_a, dropped, 2));
  lazy->break_devices();

  assert_int_equal(pdrt_stream_wait(stream_a), PDRT_DEVICE_ERROR);
  assert_fails(pdrt_buffer_wait(dropped, PDRT_READ), PDRT_DEVICE_ERROR, "never written");
  assert_ok(pdrt_buffer_wait(dropped, PDRT_OVERWRITE));
  assert_ok(pdrt_buffer_wait(copied, PDRT_READ));
  pdrt_buffer_release(copied);
  pdrt_buffer_release(dropped);
  pdrt_device_release(device);
  device = NULL;
}

/* Closes a device after a bad gather there, whose result `copy` receives unless it is NULL. */
static void gather_badly_and_close(pdrt_runtime *runtime, pdrt_vector *copy) {
  pdrt_device *other;
  assert_ok(pdrt_device_open(runtime, "lazy:1", &other));
  pdrt_vector *ids = filled_on(other, SIZE, NULL);
  pdrt_vector *target = filled_on(other, 1, NULL);
  assert_ok(pdrt_vector_gather(target, ids, ids, NULL));
  if (copy) assert_ok(pdrt_vector_copy(copy, target, NULL));
  pdrt_vector_release(ids);
  pdrt_vector_release(target);
  pdrt_device_release(other);
}

static void a_bad_id_outlives_its_device_in_what_was_copied(void **state) {
  (void)state;
  pdrt_vector *copy = filled(1, NULL);
  gather_badly_and_close(pdrt_device_runtime(device), copy);
  assert_ok(pdrt_device_wait(device));
  assert_holds(filled(2, NULL), 2);
  pdrt_scalar value;
  assert_fails(pdrt_vector_get(copy, 0, &value), PDRT_OUT_OF_RANGE, "position 0");
  assert_holds(copy, 0);
}

static void closing_a_device_logs_a_bad_id_that_no_call_reported(void **state) {
  (void)state;
  log_record log = {""};
  pdrt_runtime_options options = {sizeof options, .log = log_record_append, .log_user = &log};
  pdrt_runtime *runtime;
  assert_ok(pdrt_runtime_create(&options, &runtime));
  gather_badly_and_close(runtime, NULL);
  pdrt_runtime_release(runtime);
  assert_string_equal(log.text,
                      "warning: lazy:1 closed with an error that no call reported: gather: the id "
                      "at position 0 is outside [0, 257)\n");
}

static void a_reopened_device_inherits_no_error(void **state) {
  (void)state;
  pdrt_runtime *runtime = pdrt_device_runtime(device);
  pdrt_device *other;
  assert_ok(pdrt_device_open(runtime, "lazy:1", &other));
  pdrt_vector_release(filled_on(other, 1, NULL));
  lazy->break_devices();
  pdrt_device_release(other);

  assert_ok(pdrt_device_open(runtime, "lazy:1", &other));
  for (int i = 0; i < 2; i++) {
    pdrt_buffer *buffer;
    assert_ok(pdrt_buffer_create(other, KIB, NULL, &buffer));
    assert_ok(pdrt_buffer_wait(buffer, PDRT_WRITE));
    pdrt_buffer_release(buffer);
  }
  pdrt_device_release(other);
  pdrt_device_release(device);
  device = NULL;
}

static void many_bad_ids_on_one_stream_hide_none_on_another(void **state) {
  (void)state;
  pdrt_vector *source = filled(1, NULL);
  pdrt_vector *ids = filled(SIZE, NULL);
  pdrt_vector *targets[] = {filled(0, stream_a), filled(0, stream_b)};
  for (int i = 0; i < 40; i++) assert_ok(pdrt_vector_gather(targets[0], source, ids, stream_a));
  assert_ok(pdrt_vector_gather(targets[1], source, ids, stream_b));
  /* Releasing a stream whose work is done reads its checks, and reports nothing. */
  assert_ok(pdrt_buffer_wait(pdrt_vector_buffer(targets[0]), PDRT_OVERWRITE));
  pdrt_stream_release(stream_a);
  stream_a = NULL;
  assert_ok(pdrt_buffer_wait(pdrt_vector_buffer(targets[1]), PDRT_OVERWRITE));
  for (size_t i = 0; i < COUNT_OF(targets); i++) {
    assert_fails(pdrt_buffer_wait(pdrt_vector_buffer(targets[i]), PDRT_READ), PDRT_OUT_OF_RANGE,
                 "position 0");
    pdrt_vector_release(targets[i]);
  }
  pdrt_vector_release(source);
  pdrt_vector_release(ids);
  (void)pdrt_device_wait(device);
}

static void kernels_outlast_the_work_that_uses_them(void **state) {
  (void)state;
  enum { KERNELS = 1500 };
  pdrt_vector *vector = filled(0, stream_a);
  pdrt_binding binding = pdrt_bind("x", vector);
  for (int i = 1; i <= KERNELS; i++) {
    char text[32];
    snprintf(text, sizeof text, "x += %d", i);
    assert_ok(pdrt_evaluate(text, &binding, 1, stream_a));
  }
  assert_true(lazy->counts().live.kernels < KERNELS);
  assert_holds(vector, KERNELS * (KERNELS + 1) / 2);
}

static void more_checks_than_the_ring_holds_keep_their_faults(void **state) {
  (void)state;
  pdrt_vector *table = filled(7, stream_a);
  pdrt_vector *good = filled(0, stream_a);
  pdrt_vector *bad = filled(SIZE, stream_a);
  pdrt_vector *clean = filled(0, stream_a);
  pdrt_vector *spoiled = filled(0, stream_a);
  assert_ok(pdrt_vector_gather(spoiled, table, bad, stream_a));
  for (int i = 0; i < 3000; i++) assert_ok(pdrt_vector_gather(clean, table, good, stream_a));
  assert_holds(clean, 7);
  assert_ok(pdrt_stream_wait(stream_b));
  assert_fails(pdrt_stream_wait(stream_a), PDRT_OUT_OF_RANGE, "position 0 is outside [0, 257)");
  assert_holds(spoiled, 0);
  pdrt_vector *rest[] = {table, good, bad};
  for (size_t i = 0; i < COUNT_OF(rest); i++) pdrt_vector_release(rest[i]);
}

static void a_full_ring_of_checks_waits_for_the_oldest(void **state) {
  (void)state;
  pdrt_setting conf = {
      "PDRT_PLUGINS_CONF",
      scratch_write("plugins.conf", "[slow]\nlibrary = " LAZY_LIBRARY "\nqueries = 1000000\n")};
  pdrt_runtime *runtime;
  pdrt_device *slow;
  assert_ok(pdrt_runtime_create(&(pdrt_runtime_options){sizeof(pdrt_runtime_options), &conf, 1},
                                &runtime));
  assert_ok(pdrt_device_open(runtime, "slow", &slow));
  pdrt_vector *good = filled_on(slow, 0, NULL);
  pdrt_vector *bad = filled_on(slow, SIZE, NULL);
  pdrt_vector *target = filled_on(slow, 0, NULL);
  for (int i = 0; i < 3000; i++) assert_ok(pdrt_vector_gather(target, good, i ? good : bad, NULL));
  assert_in_range(lazy->counts().live.queued, 1, 1024);
  assert_fails(pdrt_device_wait(slow), PDRT_OUT_OF_RANGE, "position 0 is outside [0, 257)");
  pdrt_vector *vectors[] = {good, bad, target};
  for (size_t i = 0; i < COUNT_OF(vectors); i++) pdrt_vector_release(vectors[i]);
  pdrt_device_release(slow);
  pdrt_runtime_release(runtime);
}

static void spoil_values(void *deletions, void *address) {
  memset(address, 0, SIZE * sizeof(int32_t));
  ++*(atomic_int *)deletions;
}

/* Releases wrapped memory that three streams have yet to read, while one thing fails. */
static void release_a_wrap_in_use(size_t refused_allocation, uint64_t refused_callback) {
  int32_t values[SIZE];
  for (size_t i = 0; i < SIZE; i++) values[i] = 7;
  atomic_int deletions = 0;
  pdrt_vector *source;
  assert_ok(pdrt_vector_wrap(device, PDRT_MEMORY_HOST, values, PDRT_I32, pdrt_shape_1d(SIZE),
                             spoil_values, &deletions, &source));
  pdrt_stream *streams[] = {NULL, stream_a, stream_b};
  pdrt_vector *copies[COUNT_OF(streams)];
  for (size_t i = 0; i < COUNT_OF(streams); i++) {
    copies[i] = filled(0, streams[i]);
    assert_ok(pdrt_vector_copy(copies[i], source, streams[i]));
  }
  if (refused_allocation) host_counts.refused_request = host_counts.requests + refused_allocation;
  if (refused_callback) lazy->fail_call(LAZY_STREAM_CALLBACK, refused_callback);
  pdrt_vector_release(source);
  host_counts.refused_request = 0;
  if (refused_callback) assert_int_equal(calls(LAZY_STREAM_WAIT) + calls(LAZY_EVENT_WAIT), 1);
  for (size_t i = 0; i < COUNT_OF(streams); i++) assert_holds(copies[i], 7);
  assert_ok(pdrt_device_wait(device));
  assert_int_equal(deletions, 1);
}

static void a_release_with_no_host_memory_waits_for_the_uses(void **state) {
  (void)state;
  for (size_t nth = 1; nth <= 3; nth++) release_a_wrap_in_use(nth, 0);
}

static void a_release_that_gets_no_callback_waits_instead(void **state) {
  (void)state;
  release_a_wrap_in_use(0, 1);
}

static void releasing_a_stream_does_not_wait(void **state) {
  (void)state;
  pdrt_vector *vector = filled(1, stream_a);
  pdrt_stream_release(stream_a);
  stream_a = NULL;
  assert_int_equal(lazy->counts().live.queued, 1);
  assert_holds(vector, 1);
}

static int setup(void **state) {
  lazy = lazy_control_load();
  lazy->reset();
  return device_setup(state);
}

static int teardown(void **state) {
  device_teardown(state);
  lazy_counts counts = lazy->counts();
  assert_string_equal(counts.first_breach, "");
  assert_int_equal(counts.live.devices + counts.live.streams + counts.live.events +
                       counts.live.kernels + counts.live.allocations,
                   0);
  return 0;
}

#define lazy_test(function) cmocka_unit_test_setup_teardown(function, setup, teardown)

int main(void) {
  const struct CMUnitTest tests[] = {
      lazy_test(work_on_one_stream_records_no_event),
      lazy_test(readers_do_not_wait_for_each_other_or_twice_for_one_write),
      lazy_test(an_explicit_event_makes_the_implicit_wait_free),
      lazy_test(copies_between_devices_are_ordered),
      lazy_test(an_event_of_another_device_is_waited_for),
      lazy_test(a_wait_that_cannot_be_queued_still_keeps_the_order),
      lazy_test(a_device_error_reaches_each_callback_once_and_each_waiter),
      lazy_test(work_that_a_device_error_dropped_never_passes_for_done),
      lazy_test(a_bad_id_outlives_its_device_in_what_was_copied),
      lazy_test(closing_a_device_logs_a_bad_id_that_no_call_reported),
      lazy_test(a_reopened_device_inherits_no_error),
      lazy_test(many_bad_ids_on_one_stream_hide_none_on_another),
      lazy_test(kernels_outlast_the_work_that_uses_them),
      lazy_test(more_checks_than_the_ring_holds_keep_their_faults),
      lazy_test(a_full_ring_of_checks_waits_for_the_oldest),
      lazy_test(a_release_with_no_host_memory_waits_for_the_uses),
      lazy_test(a_release_that_gets_no_callback_waits_instead),
      lazy_test(releasing_a_stream_does_not_wait),
  };
  return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
