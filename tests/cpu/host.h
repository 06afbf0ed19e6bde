/* A pdrt_backend_host for tests that call a plugin's table directly. */
#ifndef PDRT_TESTS_CPU_HOST_H
#define PDRT_TESTS_CPU_HOST_H

#include <stdatomic.h>

#include <pdrt/backend.h>

typedef struct test_host {
  pdrt_backend_host base;
  const char *pairs[8]; /* names and values of settings and options, up to a NULL */
} test_host;

test_host test_host_make(void);

extern atomic_long test_host_allocations; /* ever made */
extern atomic_long test_host_live_allocations;
extern atomic_long test_host_failing_allocation; /* 1 fails the next; 0 fails none */

#endif
