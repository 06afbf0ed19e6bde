/* Work that conflicts is ordered with no call from the user. On a backend that runs work as late as
 * it may, each of these fails if its wait is missing. */
#include <pthread.h>

#include "timeline/fixture.h"

static void a_read_follows_a_write_on_another_stream(void **state) {
  (void)state;
  pdrt_vector *copy = filled(0, stream_b);
  pdrt_vector *source = filled(7, stream_a);
  assert_ok(pdrt_vector_copy(copy, source, stream_b));
  assert_ok(pdrt_stream_wait(stream_b));
  assert_holds(copy, 7);
  pdrt_vector_release(source);
}

static void a_write_follows_a_write_on_another_stream(void **state) {
  (void)state;
  pdrt_vector *vector = filled(1, stream_a);
  assert_ok(pdrt_vector_fill(vector, pdrt_integer(2), stream_b));
  assert_ok(pdrt_stream_wait(stream_b));
  assert_ok(pdrt_stream_wait(stream_a));
  assert_holds(vector, 2);
}

static void a_write_follows_every_reader(void **state) {
  (void)state;
  enum { READERS = 7 };
  pdrt_vector *source = filled(3, stream_a);
  pdrt_stream *streams[READERS];
  pdrt_vector *copies[READERS];
  for (size_t i = 0; i < READERS; i++) {
    assert_ok(pdrt_stream_create(device, &streams[i]));
    copies[i] = filled(0, streams[i]);
    assert_ok(pdrt_vector_copy(copies[i], source, streams[i]));
  }
  assert_ok(pdrt_vector_fill(source, pdrt_integer(4), stream_a));
  assert_ok(pdrt_stream_wait(stream_a));
  for (size_t i = 0; i < READERS; i++) {
    assert_holds(copies[i], 3);
    pdrt_stream_release(streams[i]);
  }
  assert_holds(source, 4);
}

static void a_second_write_is_waited_for_again(void **state) {
  (void)state;
  pdrt_vector *copy = filled(0, stream_b);
  pdrt_vector *source = filled(1, stream_a);
  assert_ok(pdrt_vector_copy(copy, source, stream_b));
  pdrt_vector *later = filled(2, stream_a);
  assert_ok(pdrt_vector_copy(copy, later, stream_b));
  assert_ok(pdrt_stream_wait(stream_b));
  assert_holds(copy, 2);
  pdrt_vector_release(source);
  pdrt_vector_release(later);
}

static void work_outlives_its_stream(void **state) {
  (void)state;
  for (int32_t round = 0; round < 20; round++) {
    pdrt_stream *brief;
    assert_ok(pdrt_stream_create(device, &brief));
    pdrt_vector *source = filled(round, brief);
    pdrt_stream_release(brief);
    assert_ok(pdrt_stream_create(device, &brief));
    pdrt_vector *copy = filled(-1, brief);
    assert_ok(pdrt_vector_copy(copy, source, brief));
    pdrt_vector_release(source);
    assert_ok(pdrt_stream_wait(brief));
    pdrt_stream_release(brief);
    assert_holds(copy, round);
  }
}

static void the_host_waits_for_writes_before_reading_and_for_reads_before_writing(void **state) {
  (void)state;
  int32_t values[SIZE] = {0};
  pdrt_vector *host = wrapped(values, SIZE);
  pdrt_vector *source = filled(5, stream_a);
  pdrt_vector *copy = filled(0, stream_b);
  assert_ok(pdrt_vector_copy(host, source, stream_a));
  assert_ok(pdrt_buffer_wait(pdrt_vector_buffer(host), PDRT_READ));
  assert_all_equal(values, SIZE, 5);

  assert_ok(pdrt_vector_copy(copy, host, stream_b));
  assert_ok(pdrt_buffer_wait(pdrt_vector_buffer(host), PDRT_WRITE));
  memset(values, 0, sizeof values);
  assert_holds(copy, 5);
  pdrt_vector_release(host);
  pdrt_vector_release(source);
}

static void a_copy_from_the_host_keeps_the_old_data(void **state) {
  (void)state;
  int32_t values[SIZE];
  for (size_t i = 0; i < SIZE; i++) values[i] = 8;
  pdrt_vector *from_pointer = filled(0, stream_a);
  assert_ok(pdrt_vector_write_async(from_pointer, values, sizeof values, stream_a));

  pdrt_buffer_options options = {sizeof options, PDRT_MEMORY_PINNED};
  pdrt_vector *pinned;
  assert_ok(pdrt_vector_create_with(device, PDRT_I32, pdrt_shape_1d(SIZE), &options, &pinned));
  assert_ok(pdrt_vector_write(pinned, values, sizeof values));
  pdrt_vector *before_rewrite = filled(0, stream_a);
  assert_ok(pdrt_vector_copy(before_rewrite, pinned, stream_a));
  for (size_t i = 0; i < SIZE; i++) values[i] = 9;
  assert_ok(pdrt_vector_write(pinned, values, sizeof values));

  pdrt_vector *before_release = filled(0, stream_b);
  assert_ok(pdrt_vector_copy(before_release, pinned, stream_b));
  pdrt_vector_release(pinned);
  memset(values, 0, sizeof values);
  assert_ok(pdrt_vector_create_with(device, PDRT_I32, pdrt_shape_1d(SIZE), &options, &pinned));
  assert_ok(pdrt_vector_write(pinned, values, sizeof values));
  assert_holds(pinned, 0);
  assert_holds(before_release, 9);
  assert_holds(before_rewrite, 8);
  assert_holds(from_pointer, 8);
}

static void a_pointer_follows_work_that_writes_its_address(void **state) {
  (void)state;
  int32_t values[SIZE] = {0};
  pdrt_vector *source = filled(6, stream_a);
  pdrt_vector *blocking = filled(0, stream_b);
  pdrt_vector *queued = filled(0, stream_b);
  assert_ok(pdrt_vector_read_async(source, values, sizeof values, stream_a));
  assert_ok(pdrt_vector_write_async(queued, values, sizeof values, stream_b));
  assert_ok(pdrt_vector_fill(source, pdrt_integer(7), stream_a));
  assert_ok(pdrt_vector_read_async(source, values, sizeof values, stream_a));
  assert_ok(pdrt_vector_write(blocking, values, sizeof values));
  assert_holds(queued, 6);
  assert_holds(blocking, 7);
  pdrt_vector_release(source);
}

static void wraps_that_a_third_joins_keep_their_order(void **state) {
  (void)state;
  int32_t values[3 * SIZE] = {0};
  pdrt_vector *left = wrapped(values, SIZE);
  pdrt_vector *right = wrapped(values + 2 * SIZE, SIZE);
  pdrt_vector *ones[] = {filled(1, stream_a), filled(1, stream_b)};
  assert_ok(pdrt_vector_copy(left, ones[0], stream_a));
  assert_ok(pdrt_vector_copy(right, ones[1], stream_b));

  pdrt_vector *bridge = wrapped(values + SIZE - 1, SIZE + 2);
  assert_ok(pdrt_buffer_wait(pdrt_vector_buffer(bridge), PDRT_READ));
  assert_all_equal(values, SIZE, 1);
  assert_all_equal(values + 2 * SIZE, SIZE, 1);

  assert_ok(pdrt_vector_fill(ones[1], pdrt_integer(2), stream_b));
  assert_ok(pdrt_vector_copy(right, ones[1], stream_b));
  pdrt_vector_release(left);
  assert_ok(pdrt_buffer_wait(pdrt_vector_buffer(bridge), PDRT_READ));
  assert_int_equal(values[2 * SIZE], 2);
  pdrt_vector *rest[] = {bridge, right, ones[0], ones[1]};
  for (size_t i = 0; i < COUNT_OF(rest); i++) pdrt_vector_release(rest[i]);
}

static void an_event_orders_work_after_its_stream_is_gone(void **state) {
  (void)state;
  int32_t values[SIZE] = {0};
  pdrt_vector *source = filled(4, stream_a);
  assert_ok(pdrt_vector_read_async(source, values, sizeof values, stream_a));
  pdrt_event *event;
  assert_ok(pdrt_event_record(stream_a, 0, &event));
  pdrt_stream_release(stream_a);
  stream_a = NULL;
  assert_ok(pdrt_stream_wait_event(stream_b, event));
  assert_ok(pdrt_stream_wait(stream_b));
  assert_all_equal(values, SIZE, 4);
  bool is_complete = false;
  assert_ok(pdrt_event_query(event, &is_complete));
  assert_true(is_complete);
  pdrt_event_release(event);
  pdrt_vector_release(source);
}

static void waiting_for_an_event_or_polling_it_finishes_its_work(void **state) {
  (void)state;
  pdrt_vector *source = filled(0, stream_a);
  for (int32_t way = 1; way <= 3; way++) {
    int32_t values[SIZE] = {0};
    pdrt_event *event;
    assert_ok(pdrt_vector_fill(source, pdrt_integer(way), stream_a));
    assert_ok(pdrt_vector_read_async(source, values, sizeof values, stream_a));
    assert_ok(pdrt_event_record(stream_a, 0, &event));
    if (way == 1) assert_ok(pdrt_event_wait(event));
    for (bool is_complete = way != 2; !is_complete;) {
      assert_ok(pdrt_event_query(event, &is_complete));
    }
    if (way == 3) {
      assert_ok(pdrt_stream_wait_event(pdrt_device_stream(device), event));
      assert_ok(pdrt_stream_wait(pdrt_device_stream(device)));
    }
    assert_all_equal(values, SIZE, way);
    pdrt_event_release(event);
  }
  pdrt_vector_release(source);
}

static void only_timed_events_have_an_elapsed_time(void **state) {
  (void)state;
  pdrt_stream *streams[] = {stream_a, pdrt_device_stream(device)};
  for (size_t i = 0; i < COUNT_OF(streams); i++) {
    pdrt_event *events[3];
    for (size_t j = 0; j < 3; j++) {
      assert_ok(pdrt_event_record(streams[i], j < 2 ? PDRT_EVENT_TIMED : 0, &events[j]));
    }
    double milliseconds = -1;
    assert_ok(pdrt_event_elapsed(events[0], events[1], &milliseconds));
    assert_true(milliseconds >= 0);
    assert_fails(pdrt_event_elapsed(events[0], events[2], &milliseconds), PDRT_INVALID_ARGUMENT,
                 "second event");
    for (size_t j = 0; j < 3; j++) pdrt_event_release(events[j]);
  }
}

static void a_bracket_follows_earlier_work_and_precedes_later(void **state) {
  (void)state;
  int32_t values[SIZE] = {0};
  pdrt_vector *source = filled(2, stream_a);
  pdrt_buffer *buffer = pdrt_vector_buffer(source);
  assert_ok(pdrt_vector_read_async(source, values, sizeof values, stream_a));
  pdrt_bracket *bracket;
  assert_ok(pdrt_stream_begin(stream_b, NULL, 0, &buffer, 1, &bracket));
  void *native;
  /* Without a native stream, the host's own work is done at once. */
  if (pdrt_stream_export(stream_b, &native) == PDRT_OK) assert_ok(pdrt_stream_wait(stream_b));
  assert_all_equal(values, SIZE, 2);

  /* This copy stands for the host's work: as far as pdrt can tell, it has no use for `source`. */
  pdrt_vector *unrelated = filled(3, stream_b);
  assert_ok(pdrt_vector_read_async(unrelated, values, sizeof values, stream_b));
  assert_ok(pdrt_stream_end(bracket));
  assert_ok(pdrt_buffer_wait(buffer, PDRT_READ));
  assert_all_equal(values, SIZE, 3);
  pdrt_vector_release(unrelated);
  pdrt_vector_release(source);
}

enum { THREADS = 4, INCREMENTS = 150 };

typedef struct worker {
  pthread_t thread;
  pdrt_expr *increment;
  pdrt_vector *counter;
  pdrt_stream *stream;
  pdrt_status status;
} worker;

static void *increment_many_times(void *argument) {
  worker *self = argument;
  pdrt_binding binding = pdrt_bind("x", self->counter);
  for (int i = 0; i < INCREMENTS && self->status == PDRT_OK; i++) {
    self->status = pdrt_expr_run(self->increment, &binding, 1, i % 3 ? self->stream : NULL);
  }
  return NULL;
}

static void threads_and_streams_that_share_a_vector_lose_no_update(void **state) {
  (void)state;
  pdrt_expr *increment;
  assert_ok(pdrt_expr_compile("x += 1", NULL, &increment));
  pdrt_vector *counter = filled(0, NULL);
  worker workers[THREADS];
  for (size_t i = 0; i < THREADS; i++) {
    workers[i] =
        (worker){.increment = increment, .counter = counter, .stream = i % 2 ? stream_a : stream_b};
    assert_int_equal(pthread_create(&workers[i].thread, NULL, increment_many_times, &workers[i]),
                     0);
  }
  for (size_t i = 0; i < THREADS; i++) pthread_join(workers[i].thread, NULL);
  for (size_t i = 0; i < THREADS; i++) assert_ok(workers[i].status);
  assert_holds(counter, THREADS * INCREMENTS);
  pdrt_expr_release(increment);
}

static void random_work_on_many_streams_gives_the_sequential_result(void **state) {
  (void)state;
  enum { VECTORS = 6, STREAMS = 5 };
  pdrt_stream *streams[STREAMS] = {NULL};
  for (size_t i = 1; i < STREAMS; i++) assert_ok(pdrt_stream_create(device, &streams[i]));
  pdrt_vector *vectors[VECTORS];
  uint32_t model[VECTORS] = {0};
  for (size_t i = 0; i < VECTORS; i++) vectors[i] = filled(0, NULL);

  uint64_t seed = 11;
  for (uint32_t step = 1; step <= 1500; step++) {
    size_t to = test_random_below(&seed, VECTORS);
    size_t from = test_random_below(&seed, VECTORS);
    size_t chosen = test_random_below(&seed, STREAMS);
    uint64_t action = test_random_below(&seed, 16);
    if (action == 0) {
      pdrt_vector_retain(vectors[to]);
      assert_holds(vectors[to], (int32_t)model[to]);
    } else if (action == 1 && chosen) {
      pdrt_stream_release(streams[chosen]);
      assert_ok(pdrt_stream_create(device, &streams[chosen]));
    } else if (action < 5) {
      pdrt_vector_release(vectors[to]);
      vectors[to] = filled(model[to] = step, streams[chosen]);
    } else if (action < 8) {
      assert_ok(pdrt_vector_copy(vectors[to], vectors[from], streams[chosen]));
      model[to] = model[from];
    } else {
      pdrt_binding bindings[] = {pdrt_bind("y", vectors[to]), pdrt_bind("x", vectors[from])};
      assert_ok(pdrt_evaluate("y = 3*y + x + 1", bindings, 2, streams[chosen]));
      model[to] = 3 * model[to] + model[from] + 1;
    }
  }
  for (size_t i = 0; i < VECTORS; i++) assert_holds(vectors[i], (int32_t)model[i]);
  for (size_t i = 1; i < STREAMS; i++) pdrt_stream_release(streams[i]);
}

static void leave_alone(void *user, void *address) {
  (void)user;
  (void)address;
}

/* Another handle on a vector's memory, which pdrt cannot connect with it. */
static pdrt_vector *secret_alias(pdrt_vector *vector) {
  pdrt_vector *alias;
  assert_ok(pdrt_vector_wrap(device, PDRT_MEMORY_DEVICE, address_of(pdrt_vector_buffer(vector)),
                             PDRT_I32, pdrt_shape_1d(SIZE), leave_alone, NULL, &alias));
  return alias;
}

static void giving_out_an_address_joins_its_work_to_an_existing_wrap(void **state) {
  (void)state;
  pdrt_vector *vector = filled(6, stream_a);
  pdrt_vector *alias = secret_alias(vector);
  void *address;
  assert_ok(pdrt_vector_address(vector, 0, &address));
  assert_holds(alias, 6);
  pdrt_vector_release(vector);
}

static void scribble(void *user, void *address) {
  (void)user;
  memset(address, 0xff, SIZE * sizeof(int32_t));
}

static void a_deleter_follows_the_work_of_every_stream(void **state) {
  (void)state;
  int32_t values[SIZE] = {0};
  pdrt_vector *copies[] = {filled(1, stream_a), filled(1, stream_b)};
  pdrt_vector *host;
  assert_ok(pdrt_vector_wrap(device, PDRT_MEMORY_HOST, values, PDRT_I32, pdrt_shape_1d(SIZE),
                             scribble, NULL, &host));
  assert_ok(pdrt_vector_copy(copies[0], host, stream_a));
  assert_ok(pdrt_vector_copy(copies[1], host, stream_b));
  pdrt_vector_release(host);
  assert_ok(pdrt_stream_wait(stream_b));
  assert_holds(copies[0], 0);
  assert_holds(copies[1], 0);
  assert_ok(pdrt_device_wait(device));
  assert_all_equal(values, SIZE, -1);
}

static void memory_is_not_reused_under_work_that_the_host_queued_natively(void **state) {
  (void)state;
  void *native;
  if (pdrt_stream_export(stream_a, &native) == PDRT_UNSUPPORTED) return;
  pdrt_stream *hosts_view;
  assert_ok(pdrt_stream_adopt(device, native, &hosts_view));
  pdrt_vector *copy = filled(0, NULL);
  pdrt_vector *vector;
  pdrt_buffer_options options = {sizeof options, .stream = stream_a};
  assert_ok(pdrt_vector_create_with(device, PDRT_I32, pdrt_shape_1d(SIZE), &options, &vector));
  assert_ok(pdrt_vector_fill(vector, pdrt_integer(8), stream_a));
  assert_ok(pdrt_device_wait(device));

  /* Leaves the allocator nothing but the vector's own memory. */
  pdrt_buffer *rest = new_buffer(NULL, statistics().largest_hole, NULL);
  assert_ok(pdrt_allocator_set_limit(device, statistics().reserved));

  pdrt_vector *alias = secret_alias(vector);
  assert_ok(pdrt_vector_copy(copy, alias, hosts_view));
  pdrt_vector_release(vector);
  assert_holds(filled(9, stream_b), 9);
  assert_holds(copy, 8);
  pdrt_vector_release(alias);
  pdrt_buffer_release(rest);
  pdrt_stream_release(hosts_view);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(a_read_follows_a_write_on_another_stream),
      device_test(a_write_follows_a_write_on_another_stream),
      device_test(a_write_follows_every_reader),
      device_test(a_second_write_is_waited_for_again),
      device_test(work_outlives_its_stream),
      device_test(the_host_waits_for_writes_before_reading_and_for_reads_before_writing),
      device_test(a_copy_from_the_host_keeps_the_old_data),
      device_test(a_pointer_follows_work_that_writes_its_address),
      device_test(wraps_that_a_third_joins_keep_their_order),
      device_test(an_event_orders_work_after_its_stream_is_gone),
      device_test(waiting_for_an_event_or_polling_it_finishes_its_work),
      device_test(only_timed_events_have_an_elapsed_time),
      device_test(a_bracket_follows_earlier_work_and_precedes_later),
      device_test(threads_and_streams_that_share_a_vector_lose_no_update),
      device_test(random_work_on_many_streams_gives_the_sequential_result),
      device_test(giving_out_an_address_joins_its_work_to_an_existing_wrap),
      device_test(a_deleter_follows_the_work_of_every_stream),
      device_test(memory_is_not_reused_under_work_that_the_host_queued_natively),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
