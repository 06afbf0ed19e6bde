/* A child that loads the plugin only after the fork. This program does not link OpenMP. */
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"
#include "openmp_guest.h"
#include "support/test.h"

static void note_thread(void *user, uint32_t index, uint32_t count) {
  (void)count;
  ((pthread_t *)user)[index] = pthread_self();
}

/* Returns how many threads ran a function for two, or 0 on failure. */
static int count_threads(void) {
  const pdrt_backend *(*entry)(void);
  *(void **)&entry = dlsym(dlopen(CPU_LIBRARY, RTLD_NOW), "pdrt_backend_entry");
  const pdrt_backend *cpu = entry();
  test_host host = test_host_make();
  host.pairs[0] = "PDRT_THREADS", host.pairs[1] = "2";
  pdrt_backend_device *device;
  pdrt_backend_stream *stream;
  pthread_t threads[2];
  if (cpu->device_open(&host.base, 0, &device) != PDRT_OK ||
      cpu->stream_create(device, PDRT_BACKEND_STREAM_INLINE, &stream) != PDRT_OK ||
      cpu->host_run(device, stream, note_thread, threads) != PDRT_OK) {
    return 0;
  }
  return pthread_equal(threads[0], threads[1]) ? 1 : 2;
}

static int count_threads_in_child(void) {
  pid_t child = fork();
  if (child == 0) {
    alarm(20);
    _exit(count_threads());
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_true(WIFEXITED(status));
  return WEXITSTATUS(status);
}

static void a_child_has_threads_unless_its_parent_had_openmp(void **state) {
  (void)state;
  assert_int_equal(count_threads_in_child(), 2);
  assert_int_equal(load_openmp_guest(2)(), 2);
  assert_int_equal(count_threads_in_child(), 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_child_has_threads_unless_its_parent_had_openmp),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
