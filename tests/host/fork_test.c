/* fork, while other threads are in the middle of pdrt. */
#include <pdrt/pdrt.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"

enum { SIZE = 64, WORKERS = 3, FORKS = 60, SECONDS_UNTIL_HUNG = 20 };

static pdrt_device *device;
static pdrt_stream *stream;
static pdrt_scope *root;
static pdrt_program *program;
static pdrt_collector *collector;
static atomic_bool is_stopping;

/* A sanitizer's allocator may not survive fork, so the host shields it as jemalloc does itself. */
static pthread_mutex_t heap_mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock_heap(void) {
  pthread_mutex_lock(&heap_mutex);
}

static void unlock_heap(void) {
  pthread_mutex_unlock(&heap_mutex);
}

static void *allocate(void *user, size_t bytes) {
  (void)user;
  lock_heap();
  void *address = malloc(bytes);
  unlock_heap();
  return address;
}

static void deallocate(void *user, void *address) {
  (void)user;
  lock_heap();
  free(address);
  unlock_heap();
}

static pdrt_status sum_of_doubles(pdrt_scope *scope, pdrt_vector *x, pdrt_scalar *out_sum) {
  pdrt_vector *y;
  PDRT_TRY(pdrt_vector_sequence(x, NULL));
  PDRT_TRY(pdrt_scope_set_vector(scope, "x", x));
  PDRT_TRY(pdrt_program_run(program, scope, NULL, 0, NULL));
  PDRT_TRY(pdrt_scope_find_vector(scope, "y", &y));
  pdrt_status status = pdrt_vector_reduce(y, PDRT_SUM, NULL, out_sum);
  pdrt_vector_release(y);
  return status;
}

/* Goes through the locks of the registry, the runtime, scopes, the program, the caches, the
 * allocator, a collector and the timeline. */
static bool computes_right(void) {
  pdrt_device *again = NULL;
  pdrt_scope *scope = NULL;
  pdrt_vector *x = NULL;
  pdrt_scalar sum;
  bool is_right =
      pdrt_device_open(pdrt_device_runtime(device), "cpu", &again) == PDRT_OK &&
      pdrt_scope_create_child(root, &scope) == PDRT_OK &&
      pdrt_vector_create(device, PDRT_I32, pdrt_shape_1d(SIZE), &x) == PDRT_OK &&
      sum_of_doubles(scope, x, &sum) == PDRT_OK && sum.integer == (int64_t)SIZE * (SIZE - 1) &&
      pdrt_scope_collect(scope, (const char *[]){"y"}, 1, collector, NULL, NULL) == PDRT_OK &&
      pdrt_collector_wait(collector) == PDRT_OK && pdrt_stream_wait(stream) == PDRT_OK;
  pdrt_vector_release(x);
  pdrt_scope_release(scope);
  pdrt_device_release(again);
  return is_right;
}

static void assert_a_child_computes_right(void) {
  pid_t child = fork();
  if (child == 0) {
    alarm(SECONDS_UNTIL_HUNG);
    _exit(computes_right() ? 0 : 1);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

static void *keep_computing(void *is_right) {
  while (!is_stopping && *(bool *)is_right) *(bool *)is_right = computes_right();
  return NULL;
}

static void a_child_works_whatever_other_threads_were_doing(void **state) {
  (void)state;
  static bool is_right[WORKERS];
  pthread_t workers[WORKERS];
  assert_true(computes_right());
  for (size_t i = 0; i < WORKERS; i++) {
    is_right[i] = true;
    assert_int_equal(pthread_create(&workers[i], NULL, keep_computing, &is_right[i]), 0);
  }
  for (int i = 0; i < FORKS; i++) assert_a_child_computes_right();
  is_stopping = true;
  for (size_t i = 0; i < WORKERS; i++) {
    pthread_join(workers[i], NULL);
    assert_true(is_right[i]);
  }
}

static sem_t has_begun, may_end;

static void release_slowly(void *object) {
  (void)object;
  sem_post(&has_begun);
  sem_wait(&may_end);
}

static void *collect_slowly(void *status) {
  pdrt_garbage garbage = {.object = status, .release = release_slowly, .bytes = 1};
  *(pdrt_status *)status = pdrt_collector_add(collector, &garbage, 1, NULL, NULL);
  return NULL;
}

static void a_child_does_not_wait_for_a_release_in_its_parent(void **state) {
  (void)state;
  static pdrt_status status;
  pthread_t thread;
  sem_init(&has_begun, 0, 0);
  sem_init(&may_end, 0, 0);
  assert_int_equal(pthread_create(&thread, NULL, collect_slowly, &status), 0);
  sem_wait(&has_begun);
  assert_a_child_computes_right();
  sem_post(&may_end);
  pthread_join(thread, NULL);
  assert_ok(status);
}

static int setup(void **state) {
  (void)state;
  assert_int_equal(pthread_atfork(lock_heap, unlock_heap, unlock_heap), 0);
  assert_ok(pdrt_host_set_allocator(
      &(pdrt_host_allocator){sizeof(pdrt_host_allocator), allocate, deallocate}));
  assert_ok(pdrt_device_open(NULL, "cpu", &device));
  assert_ok(pdrt_stream_create(device, &stream));
  assert_ok(pdrt_scope_create(pdrt_device_runtime(device), &root));
  assert_ok(pdrt_collector_create(device, NULL, &collector));
  assert_ok(pdrt_program_create(device, NULL, &program));
  assert_ok(pdrt_program_input(program, "x", PDRT_I32, "n"));
  assert_ok(pdrt_program_expr(program, "y = 2 * x", NULL));
  assert_ok(pdrt_program_fetch(program, "y"));
  return 0;
}

static int teardown(void **state) {
  (void)state;
  pdrt_program_release(program);
  pdrt_collector_release(collector);
  pdrt_scope_release(root);
  pdrt_stream_release(stream);
  pdrt_device_release(device);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_child_works_whatever_other_threads_were_doing),
      cmocka_unit_test(a_child_does_not_wait_for_a_release_in_its_parent),
  };
  return cmocka_run_group_tests(tests, setup, teardown);
}
