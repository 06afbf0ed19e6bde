/* Streams, events and callbacks. A gate holds a stream back, so that no test depends on timing. */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "fixture.h"
#include "scalar_kernel.h"

static fixture opened;
static pdrt_backend_device *device;
static pdrt_backend_stream *first, *second;
static pdrt_backend_event *event;
static sem_t gate;

static int open_streams(void **state) {
  (void)state;
  fixture_open(&opened, NULL, "2");
  device = opened.device;
  assert_ok(cpu->stream_create(device, 0, &first));
  assert_ok(cpu->stream_create(device, 0, &second));
  assert_ok(cpu->event_create(device, PDRT_BACKEND_EVENT_TIMED, &event));
  return sem_init(&gate, 0, 0);
}

static int close_streams(void **state) {
  (void)state;
  if (event) cpu->event_destroy(device, event);
  if (first) cpu->stream_destroy(device, first);
  cpu->stream_destroy(device, second);
  fixture_close(&opened);
  assert_int_equal(test_host_live_allocations, 0);
  return sem_destroy(&gate);
}

static void pass_gate(void *user, pdrt_status status) {
  (void)user, (void)status;
  sem_wait(&gate);
}

static void hold(pdrt_backend_stream *stream) {
  assert_ok(cpu->stream_callback(device, stream, pass_gate, NULL));
}

static void nap(void *user, pdrt_status status) {
  (void)user, (void)status;
  nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
}

static pdrt_status copy_int(pdrt_backend_stream *stream, int *target, const int *source) {
  return cpu->copy(device, stream, PDRT_COPY_DEVICE_TO_DEVICE, target, source, sizeof *target);
}

static bool is_complete(void) {
  bool complete;
  assert_ok(cpu->event_query(device, event, &complete));
  return complete;
}

static void work_runs_later_and_in_order(void **state) {
  (void)state;
  static int values[1000] = {42};
  hold(first);
  for (size_t i = 1; i < COUNT_OF(values); i++) {
    assert_ok(copy_int(first, values + i, values + i - 1));
  }
  assert_int_equal(values[1], 0);
  sem_post(&gate);
  assert_ok(cpu->stream_wait(device, first));
  assert_int_equal(values[COUNT_OF(values) - 1], 42);
}

static void an_event_covers_only_earlier_work(void **state) {
  (void)state;
  hold(first);
  assert_ok(cpu->event_record(device, event, first));
  hold(first);
  assert_false(is_complete());
  sem_post(&gate);
  assert_ok(cpu->event_wait(device, event));
  assert_true(is_complete());
  sem_post(&gate);
  assert_ok(cpu->stream_wait(device, first));
}

static void a_stream_waits_for_what_the_event_covered_then(void **state) {
  (void)state;
  int source = 7, middle = 0, target = 0;
  hold(first);
  assert_ok(cpu->stream_callback(device, first, nap, NULL));
  assert_ok(copy_int(first, &middle, &source));
  assert_ok(cpu->event_record(device, event, first));
  assert_ok(cpu->stream_wait_event(device, second, event));
  cpu->event_destroy(device, event);
  event = NULL;
  assert_ok(copy_int(second, &target, &middle));
  sem_post(&gate);
  assert_ok(cpu->stream_wait(device, second));
  assert_int_equal(target, 7);
}

static void an_event_outlives_its_stream(void **state) {
  (void)state;
  hold(first);
  assert_ok(cpu->event_record(device, event, first));
  sem_post(&gate);
  assert_ok(cpu->stream_wait(device, first));
  cpu->stream_destroy(device, first);
  first = NULL;
  assert_true(is_complete());
  assert_ok(cpu->event_wait(device, event));
  assert_ok(cpu->stream_wait_event(device, second, event));
}

static void an_event_keeps_the_time_of_its_last_recording(void **state) {
  (void)state;
  pdrt_backend_event *end;
  assert_ok(cpu->event_create(device, PDRT_BACKEND_EVENT_TIMED, &end));
  hold(first);
  assert_ok(cpu->event_record(device, event, first));
  assert_ok(cpu->event_record(device, event, second));
  assert_ok(cpu->stream_callback(device, second, nap, NULL));
  assert_ok(cpu->event_record(device, end, second));
  assert_ok(cpu->event_wait(device, end));
  sem_post(&gate);
  assert_ok(cpu->stream_wait(device, first));
  double milliseconds;
  assert_ok(cpu->event_elapsed(device, event, end, &milliseconds));
  assert_true(milliseconds >= 20); /* a sleep never ends early */
  cpu->event_destroy(device, end);
}

static void a_queued_product_keeps_its_own_arguments(void **state) {
  (void)state;
  double a[] = {1, 2}, b[] = {3, 4}, c = 0;
  pdrt_backend_matmul product = {sizeof product, PDRT_F64, 1,      1, 1, 2, 1, 0,
                                 {a, 2},         {b, 1},   {&c, 1}};
  hold(first);
  assert_ok(cpu->matmul(device, first, &product));
  memset(&product, 0, sizeof product);
  sem_post(&gate);
  assert_ok(cpu->stream_wait(device, first));
  assert_true(c == 11);
}

static void a_queued_launch_keeps_its_own_arguments(void **state) {
  (void)state;
  pdrt_backend_kernel *kernel;
  assert_ok(cpu->kernel_compile(device, scalar_kernel(), &kernel));
  uint64_t results[2] = {0}, scalar = 7;
  pdrt_ir_operand operand = {results, 1, 1};
  pdrt_ir_launch launch = {sizeof launch, 1, 1, &operand, &scalar};
  hold(first);
  assert_ok(cpu->kernel_launch(device, first, kernel, &launch));
  operand.address = results + 1;
  scalar = 8;
  assert_ok(cpu->kernel_launch(device, opened.stream, kernel, &launch));
  assert_true(results[0] == 0 && results[1] == 8);
  sem_post(&gate);
  assert_ok(cpu->stream_wait(device, first));
  assert_true(results[0] == 7 && results[1] == 8);
  cpu->kernel_release(device, kernel);
}

static void read_signal_mask(void *user, pdrt_status status) {
  (void)status;
  pthread_sigmask(SIG_SETMASK, NULL, user);
}

static void only_the_worker_blocks_signals(void **state) {
  (void)state;
  sigset_t before, worker, after;
  read_signal_mask(&before, PDRT_OK);
  assert_ok(cpu->stream_callback(device, first, read_signal_mask, &worker));
  assert_ok(cpu->stream_wait(device, first));
  read_signal_mask(&after, PDRT_OK);
  assert_true(sigismember(&worker, SIGINT) && sigismember(&worker, SIGUSR1));
  assert_int_equal(sigismember(&after, SIGUSR1), sigismember(&before, SIGUSR1));
}

static void note_thread(void *user, pdrt_status status) {
  (void)status;
  *(pid_t *)user = gettid();
}

static void an_idle_stream_gives_up_its_thread_and_works_again(void **state) {
  (void)state;
  for (int round = 0; round < 2; round++) {
    pid_t worker = 0;
    assert_ok(cpu->stream_callback(device, first, note_thread, &worker));
    assert_ok(cpu->stream_wait(device, first));
    assert_true(worker != 0 && worker != gettid());
    for (int naps = 0; tgkill(getpid(), worker, 0) == 0; naps++) {
      assert_true(naps < 1000);
      nap(NULL, PDRT_OK);
    }
  }
}

static void a_repeated_load_stops_allocating(void **state) {
  (void)state;
  int source = 1, target;
  long after_first = 0;
  for (int round = 0; round < 20; round++) {
    hold(first);
    for (int i = 0; i < 50; i++) assert_ok(copy_int(first, &target, &source));
    sem_post(&gate);
    assert_ok(cpu->stream_wait(device, first));
    if (round == 0) after_first = test_host_allocations;
  }
  assert_int_equal(test_host_allocations, after_first);
}

static void a_failed_allocation_queues_nothing(void **state) {
  (void)state;
  int source = 1, target = 0;
  pdrt_backend_stream *stream;
  hold(first);
  assert_ok(cpu->event_record(device, event, first));
  test_host_failing_allocation = 1;
  assert_fails(copy_int(first, &target, &source), PDRT_OUT_OF_HOST_MEMORY, "refused");
  test_host_failing_allocation = 1;
  assert_fails(cpu->event_record(device, event, second), PDRT_OUT_OF_HOST_MEMORY, "refused");
  test_host_failing_allocation = 1;
  assert_fails(cpu->stream_wait_event(device, second, event), PDRT_OUT_OF_HOST_MEMORY, "refused");
  for (long nth = 1; nth <= 2; nth++) {
    test_host_failing_allocation = nth;
    assert_fails(cpu->stream_create(device, 0, &stream), PDRT_OUT_OF_HOST_MEMORY, "refused");
  }
  assert_false(is_complete());
  sem_post(&gate);
  assert_ok(cpu->stream_wait(device, first));
  assert_int_equal(target, 0);
}

static void *take_turns(void *user) {
  int *values = user;
  pdrt_backend_event *own;
  if (cpu->event_create(device, 0, &own) != PDRT_OK) return NULL;
  for (int i = 1; i < 500; i++) {
    pdrt_backend_stream *stream = i % 2 ? first : second;
    if (i > 1) cpu->stream_wait_event(device, stream, own);
    copy_int(stream, values + i, values + i - 1);
    cpu->event_record(device, own, stream);
  }
  cpu->event_wait(device, own);
  cpu->event_destroy(device, own);
  return NULL;
}

static void threads_share_streams(void **state) {
  (void)state;
  static int values[4][500] = {{1}, {2}, {3}, {4}};
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) {
    assert_int_equal(pthread_create(threads + i, NULL, take_turns, values[i]), 0);
  }
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < 4; i++) assert_int_equal(values[i][499], i + 1);
}

static bool copies_in_parallel(pdrt_backend_stream *stream, char value) {
  static char source[1 << 20], target[sizeof source];
  memset(source, value, sizeof source);
  return cpu->copy(device, stream, PDRT_COPY_HOST_TO_HOST, target, source, sizeof source) ==
             PDRT_OK &&
         cpu->stream_wait(device, stream) == PDRT_OK && memcmp(source, target, sizeof source) == 0;
}

static void a_forked_child_goes_on_with_the_same_streams(void **state) {
  (void)state;
  int source = 5, target = 0, status;
  assert_true(copies_in_parallel(opened.stream, 1) && copies_in_parallel(first, 2));
  assert_ok(cpu->stream_callback(device, first, nap, NULL));
  assert_ok(copy_int(first, &target, &source));
  assert_ok(cpu->event_record(device, event, first));
  pid_t child = fork();
  if (child == 0) {
    alarm(20);
    bool right = cpu->event_wait(device, event) == PDRT_OK && target == 5 &&
                 copies_in_parallel(opened.stream, 3) && copies_in_parallel(first, 4);
    cpu->stream_destroy(device, first);
    _exit(!right);
  }
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  assert_true(copies_in_parallel(first, 6));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_streams, close_streams)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(work_runs_later_and_in_order),
      TEST(an_event_covers_only_earlier_work),
      TEST(a_stream_waits_for_what_the_event_covered_then),
      TEST(an_event_outlives_its_stream),
      TEST(an_event_keeps_the_time_of_its_last_recording),
      TEST(a_queued_product_keeps_its_own_arguments),
      TEST(a_queued_launch_keeps_its_own_arguments),
      TEST(only_the_worker_blocks_signals),
      TEST(an_idle_stream_gives_up_its_thread_and_works_again),
      TEST(a_repeated_load_stops_allocating),
      TEST(a_failed_allocation_queues_nothing),
      TEST(threads_share_streams),
      TEST(a_forked_child_goes_on_with_the_same_streams),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
