#include "host.h"

#include <stdlib.h>
#include <string.h>

atomic_long test_host_allocations, test_host_live_allocations, test_host_failing_allocation;

static void ignore_log(const pdrt_backend_host *host, pdrt_log_level level, const char *format,
                       ...) {
  (void)host, (void)level, (void)format;
}

static const char *look_up(const pdrt_backend_host *host, const char *name) {
  for (const char *const *pair = ((const test_host *)host)->pairs; *pair; pair += 2) {
    if (strcmp(pair[0], name) == 0) return pair[1];
  }
  return NULL;
}

static void *allocate(size_t bytes) {
  if (test_host_failing_allocation > 0 && --test_host_failing_allocation == 0) {
    pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "the test refused %zu bytes", bytes);
    return NULL;
  }
  test_host_allocations++;
  test_host_live_allocations++;
  return calloc(1, bytes);
}

static void release(void *address) {
  if (address) test_host_live_allocations--;
  free(address);
}

test_host test_host_make(void) {
  return (test_host){
      .base = {sizeof(pdrt_backend_host), pdrt_fail, ignore_log, look_up, look_up, allocate,
               release},
  };
}
