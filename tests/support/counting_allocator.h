/* A host allocator that counts, and can refuse one chosen request. */
#ifndef PDRT_TESTS_SUPPORT_COUNTING_ALLOCATOR_H
#define PDRT_TESTS_SUPPORT_COUNTING_ALLOCATOR_H

#include <malloc.h>
#include <pdrt/host.h>
#include <stdatomic.h>

#include "support/test.h"

typedef struct counting_allocator {
  atomic_size_t requests;
  atomic_size_t live;
  atomic_size_t refused_request; /* counted from 1; 0 refuses none */
  atomic_size_t live_bytes;
} counting_allocator;

static inline void *counting_allocate(void *user, size_t bytes) {
  counting_allocator *counts = user;
  void *address = ++counts->requests == counts->refused_request ? NULL : malloc(bytes);
  if (!address) return NULL;
  counts->live++;
  counts->live_bytes += malloc_usable_size(address);
  return memset(address, 0xa5, bytes);
}

static inline void counting_free(void *user, void *address) {
  counting_allocator *counts = user;
  counts->live_bytes -= malloc_usable_size(address);
  counts->live--;
  free(address);
}

/* Call it before anything else in pdrt. */
static inline pdrt_status counting_allocator_install(counting_allocator *counts) {
  pdrt_host_allocator allocator = {sizeof allocator, counting_allocate, counting_free, counts};
  return pdrt_host_set_allocator(&allocator);
}

#endif
