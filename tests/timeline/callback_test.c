/* Callbacks, the completion thread and the lifetimes of handles. */
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

#include "timeline/fixture.h"

typedef struct observation {
  int32_t values[SIZE];
  int32_t seen[8];
  size_t count;
  pdrt_status status;
  pthread_t thread;
} observation;

static void observe(void *user, pdrt_status status) {
  observation *self = user;
  self->seen[self->count++] = self->values[SIZE - 1];
  self->status = status;
  self->thread = pthread_self();
}

static void a_callback_runs_once_after_earlier_work_and_on_another_thread(void **state) {
  (void)state;
  pdrt_stream *streams[] = {stream_a, pdrt_device_stream(device)};
  for (size_t i = 0; i < COUNT_OF(streams); i++) {
    observation seen = {.status = PDRT_INTERNAL_ERROR};
    pdrt_vector *source = filled(5, stream_b);
    assert_ok(pdrt_vector_read_async(source, seen.values, sizeof seen.values, streams[i]));
    assert_ok(pdrt_stream_callback(streams[i], observe, &seen));
    assert_ok(pdrt_stream_wait(streams[i]));
    assert_int_equal(seen.count, 1);
    assert_int_equal(seen.seen[0], 5);
    assert_int_equal(seen.status, PDRT_OK);
    assert_false(pthread_equal(seen.thread, pthread_self()));
    pdrt_vector_release(source);
  }
}

static size_t turn;
static bool was_in_turn;

static void take_turn(void *user, pdrt_status status) {
  was_in_turn &= status == PDRT_OK && (size_t)user == turn++;
}

static void the_callbacks_of_a_released_stream_run_in_order(void **state) {
  (void)state;
  turn = 0;
  was_in_turn = true;
  for (size_t i = 0; i < 100; i++) assert_ok(pdrt_stream_callback(stream_a, take_turn, (void *)i));
  pdrt_stream_release(stream_a);
  stream_a = NULL;
  assert_ok(pdrt_device_wait(device));
  assert_int_equal(turn, 100);
  assert_true(was_in_turn);
}

typedef struct attempts {
  pdrt_vector *vector;
  pdrt_scalar value;
  pdrt_status read, own_wait, other_wait, device_wait;
} attempts;

static void call_back_into_pdrt(void *user, pdrt_status status) {
  attempts *self = user;
  self->read = status == PDRT_OK ? pdrt_vector_get(self->vector, 0, &self->value) : status;
  self->other_wait = pdrt_stream_wait(stream_b);
  self->device_wait = pdrt_device_wait(device);
  self->own_wait = pdrt_stream_wait(stream_a);
}

static void a_callback_may_use_pdrt_but_not_wait_for_itself(void **state) {
  (void)state;
  attempts tried = {filled(9, stream_b)};
  assert_ok(pdrt_stream_callback(stream_a, call_back_into_pdrt, &tried));
  assert_ok(pdrt_stream_wait(stream_a));
  assert_int_equal(tried.read, PDRT_OK);
  assert_int_equal(tried.value.integer, 9);
  assert_int_equal(tried.other_wait, PDRT_OK);
  assert_int_equal(tried.own_wait, PDRT_DEADLOCK);
  assert_int_equal(tried.device_wait, PDRT_DEADLOCK);
  pdrt_vector_release(tried.vector);
}

static void block(void *user, pdrt_status status) {
  (void)status;
  sem_wait(user);
}

static void a_blocked_callback_holds_up_neither_work_nor_memory(void **state) {
  (void)state;
  sem_t gate;
  sem_init(&gate, 0, 0);
  assert_ok(pdrt_stream_callback(stream_a, block, &gate));
  assert_holds(filled(1, stream_a), 1);
  assert_holds(filled(2, stream_b), 2);
  assert_ok(pdrt_stream_wait(stream_b));
  assert_ok(pdrt_allocator_trim(device));
  assert_int_equal(statistics().reserved, 0);
  sem_post(&gate);
  assert_ok(pdrt_stream_wait(stream_a));
  sem_destroy(&gate);
}

/* ---- Lifetimes. These open devices of their own, beside the fixture's. ---- */

enum { RUNTIME, DEVICE, STREAM, EVENT, VECTOR, SCOPE, PROGRAM, COLLECTOR, HANDLE_COUNT };

static void make_handles(void *handles[HANDLE_COUNT], observation *seen) {
  pdrt_runtime *runtime;
  pdrt_device *own;
  pdrt_stream *stream;
  pdrt_event *event;
  pdrt_scope *scope;
  pdrt_program *program;
  pdrt_collector *collector;
  assert_ok(pdrt_runtime_create(NULL, &runtime));
  assert_ok(pdrt_device_open(runtime, NULL, &own));
  assert_ok(pdrt_stream_create(own, &stream));
  pdrt_vector *vector = filled_on(own, 1, stream);
  assert_ok(pdrt_scope_create(runtime, &scope));
  assert_ok(pdrt_scope_set_vector(scope, "x", vector));
  assert_ok(pdrt_program_create(own, NULL, &program));
  assert_ok(pdrt_program_persistent(program, "x"));
  assert_ok(pdrt_program_expr(program, "x += 1", NULL));
  assert_ok(pdrt_program_run(program, scope, NULL, 0, stream));
  assert_ok(pdrt_vector_read_async(vector, seen->values, sizeof seen->values, stream));
  assert_ok(pdrt_stream_callback(stream, observe, seen));
  assert_ok(pdrt_event_record(stream, 0, &event));
  assert_ok(pdrt_collector_create(own, NULL, &collector));
  void *made[] = {runtime, own, stream, event, vector, scope, program, collector};
  memcpy(handles, made, sizeof made);
}

static void release_handle(int kind, void *handle) {
  if (kind == RUNTIME) pdrt_runtime_release(handle);
  if (kind == DEVICE) pdrt_device_release(handle);
  if (kind == STREAM) pdrt_stream_release(handle);
  if (kind == EVENT) pdrt_event_release(handle);
  if (kind == VECTOR) pdrt_vector_release(handle);
  if (kind == SCOPE) pdrt_scope_release(handle);
  if (kind == PROGRAM) pdrt_program_release(handle);
  if (kind == COLLECTOR) pdrt_collector_release(handle);
}

static void handles_go_in_any_order_and_the_last_frees_all(void **state) {
  (void)state;
  uint64_t seed = 5;
  for (int round = 0; round < 3 * HANDLE_COUNT; round++) {
    size_t live_before = host_counts.live;
    observation seen = {0};
    void *handles[HANDLE_COUNT];
    make_handles(handles, &seen);
    int last = round % HANDLE_COUNT;
    for (int left = HANDLE_COUNT - 1; left;) {
      int kind = (int)test_random_below(&seed, HANDLE_COUNT);
      if (kind == last || !handles[kind]) continue;
      release_handle(kind, handles[kind]);
      handles[kind] = NULL;
      left--;
    }
    release_handle(last, handles[last]);
    assert_int_equal(seen.count, 1);
    assert_int_equal(seen.seen[0], 2);
    assert_int_equal(host_counts.live, live_before);
  }
}

typedef struct last_holder {
  pdrt_device *device;
  sem_t may_release;
} last_holder;

static void release_the_last_handle(void *user, pdrt_status status) {
  last_holder *self = user;
  block(&self->may_release, status);
  pdrt_device_release(self->device);
}

static void a_callback_may_release_the_last_handle(void **state) {
  (void)state;
  size_t live_before = host_counts.live;
  last_holder holder;
  observation seen = {0};
  sem_init(&holder.may_release, 0, 0);
  assert_ok(pdrt_device_open(NULL, NULL, &holder.device));
  pdrt_stream *stream = pdrt_device_stream(holder.device);
  assert_ok(pdrt_stream_callback(stream, release_the_last_handle, &holder));
  assert_holds(filled_on(holder.device, 1, stream), 1);
  assert_ok(pdrt_stream_callback(stream, observe, &seen));
  sem_post(&holder.may_release);
  while (host_counts.live != live_before) usleep(100);
  assert_int_equal(seen.count, 1);
  sem_destroy(&holder.may_release);
}

static void opening_a_device_twice_gives_one_handle(void **state) {
  (void)state;
  pdrt_device *again;
  assert_ok(pdrt_device_open(pdrt_device_runtime(device), pdrt_device_backend(device), &again));
  assert_ptr_equal(again, device);
  assert_ptr_equal(pdrt_stream_device(stream_a), device);
  pdrt_device_release(again);
  assert_fails(pdrt_device_open(NULL, "abacus", &again), PDRT_NOT_FOUND, "abacus");
}

static size_t live_when_idle(void) {
  assert_ok(pdrt_device_wait(device));
  assert_ok(pdrt_allocator_trim(device));
  return host_counts.live;
}

static void streams_that_come_and_go_leave_memory_flat(void **state) {
  (void)state;
  size_t live_early = 0;
  for (int i = 0; i < 20000; i++) {
    pdrt_stream *stream;
    assert_ok(pdrt_stream_create(device, &stream));
    if (i % 100 == 0) pdrt_vector_release(filled(1, stream));
    pdrt_stream_release(stream);
    /* Each stream with work left takes memory, so the busy ones must not depend on timing. */
    if (i % 1000 == 0) assert_ok(pdrt_device_wait(device));
    if (i == 1000) live_early = live_when_idle();
  }
  assert_true(live_when_idle() <= live_early + 150);
}

static void count_thread(void *user, uint32_t index, uint32_t count) {
  atomic_uint *visits = user;
  visits[index] += count;
}

static void a_function_runs_on_each_of_the_streams_threads(void **state) {
  (void)state;
  atomic_uint visits[6] = {0};
  if (!pdrt_device_describe(device)->threads) {
    assert_fails(pdrt_stream_run_threads(stream_a, count_thread, visits), PDRT_UNSUPPORTED,
                 "host threads");
    assert_fails(pdrt_stream_set_threads(stream_a, 2), PDRT_UNSUPPORTED, "host threads");
    return;
  }
  assert_ok(pdrt_stream_set_threads(stream_a, 5));
  assert_ok(pdrt_stream_run_threads(stream_a, count_thread, visits));
  for (size_t i = 0; i < COUNT_OF(visits); i++) assert_int_equal(visits[i], i < 5 ? 5 : 0);
}

/* Gives the child's exit status: whether it found what its backend promises. */
static int work_in_a_child(pdrt_vector *vector) {
  alarm(60);
  observation seen = {0};
  pdrt_status status = pdrt_vector_fill(vector, pdrt_integer(2), stream_a);
  if (!pdrt_device_describe(device)->host_accessible) {
    return status == PDRT_OK || !strstr(pdrt_last_error(), "fork");
  }
  if (status == PDRT_OK) {
    status = pdrt_vector_read_async(vector, seen.values, sizeof seen.values, stream_b);
  }
  if (status == PDRT_OK) status = pdrt_stream_callback(stream_b, observe, &seen);
  if (status == PDRT_OK) status = pdrt_device_wait(device);
  return status != PDRT_OK || seen.seen[0] != 2;
}

static void a_forked_child_works_on_the_cpu_and_is_refused_on_a_gpu(void **state) {
  (void)state;
  if (strncmp(pdrt_device_backend(device), "lazy", 4) == 0) return;
  observation seen = {0};
  pdrt_vector *vector = filled(1, stream_a);
  assert_ok(pdrt_stream_callback(stream_a, observe, &seen));
  assert_ok(pdrt_stream_wait(stream_a));
  pid_t child = fork();
  if (child == 0) _exit(work_in_a_child(vector));
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  assert_holds(vector, 1);
}

static void copy_last_value(void *user, uint32_t index, uint32_t count) {
  observation *self = user;
  if (index + 1 == count) self->seen[0] = self->values[SIZE - 1];
}

static void a_function_on_the_threads_follows_the_streams_work(void **state) {
  (void)state;
  if (!pdrt_device_describe(device)->threads) return;
  observation seen = {0};
  pdrt_vector *vector = filled(0, stream_a);
  pdrt_binding binding = pdrt_bind("x", vector);
  pdrt_vector *slow;
  assert_ok(pdrt_vector_create(device, PDRT_F64, pdrt_shape_1d(1 << 20), &slow));
  for (int i = 0; i < 30; i++) {
    assert_ok(pdrt_vector_random(slow, &(pdrt_generator){0}, pdrt_normal(0, 1), stream_a));
  }
  assert_ok(pdrt_evaluate("x = 4", &binding, 1, stream_a));
  assert_ok(pdrt_vector_read_async(vector, seen.values, sizeof seen.values, stream_a));
  assert_ok(pdrt_stream_run_threads(stream_a, copy_last_value, &seen));
  int32_t found = seen.seen[0];
  assert_holds(vector, 4);
  pdrt_vector_release(slow);
  assert_int_equal(found, 4);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      device_test(a_callback_runs_once_after_earlier_work_and_on_another_thread),
      device_test(the_callbacks_of_a_released_stream_run_in_order),
      device_test(a_callback_may_use_pdrt_but_not_wait_for_itself),
      device_test(a_blocked_callback_holds_up_neither_work_nor_memory),
      device_test(handles_go_in_any_order_and_the_last_frees_all),
      device_test(a_callback_may_release_the_last_handle),
      device_test(opening_a_device_twice_gives_one_handle),
      device_test(streams_that_come_and_go_leave_memory_flat),
      device_test(a_function_runs_on_each_of_the_streams_threads),
      device_test(a_forked_child_works_on_the_cpu_and_is_refused_on_a_gpu),
      device_test(a_function_on_the_threads_follows_the_streams_work),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
