/* An open CPU device with an inline stream, reached through its table. */
#ifndef PDRT_TESTS_CPU_FIXTURE_H
#define PDRT_TESTS_CPU_FIXTURE_H

#include "host.h"
#include "support/test.h"
#include "table.h"

static const pdrt_backend *const cpu = &pdrt_cpu_backend;

typedef struct fixture {
  test_host host;
  pdrt_backend_device *device;
  pdrt_backend_stream *stream;
} fixture;

static inline void fixture_open(fixture *opened, const char *isa, const char *threads) {
  opened->host = test_host_make();
  const char *pairs[] = {"PDRT_CPU_ISA", isa, "PDRT_THREADS", threads};
  memcpy(opened->host.pairs, pairs, sizeof pairs);
  assert_ok(cpu->device_open(&opened->host.base, 0, &opened->device));
  assert_ok(cpu->stream_create(opened->device, PDRT_BACKEND_STREAM_INLINE, &opened->stream));
}

static inline void fixture_close(fixture *opened) {
  cpu->stream_destroy(opened->device, opened->stream);
  cpu->device_close(opened->device);
}

#endif
