/* Commits the fault that its argument names, for a sanitizer to find. */
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <pdrt/pdrt.h>

static volatile int largest = INT_MAX, one = 1, shared;
static atomic_bool written;

/* On a thread of its own, so that no stale copy of the handle stays on a live stack. */
static void *drop_a_handle(void *unused) {
  pdrt_runtime *runtime;
  pdrt_runtime_create(NULL, &runtime);
  return unused;
}

static void *write_shared(void *unused) {
  shared = 1;
  atomic_store_explicit(&written, true, memory_order_relaxed);
  return unused;
}

int main(int count, char **arguments) {
  const char *fault = count == 2 ? arguments[1] : "";
  pthread_t thread;
  if (strcmp(fault, "leak") == 0) {
    pthread_create(&thread, NULL, drop_a_handle, NULL);
    pthread_join(thread, NULL);
  } else if (strcmp(fault, "overflow") == 0) {
    char *volatile bytes = calloc(1, 1);
    shared = (unsigned char)bytes[one];
    free(bytes);
  } else if (strcmp(fault, "wraparound") == 0) {
    shared = largest + one;
  } else if (strcmp(fault, "race") == 0) {
    pthread_create(&thread, NULL, write_shared, NULL);
    while (!atomic_load_explicit(&written, memory_order_relaxed)) continue;
    shared = 2;
    pthread_join(thread, NULL);
  }
  return 0;
}
