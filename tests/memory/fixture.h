/* A device with two streams, and queued work that fills and checks buffers on any backend. */
#ifndef PDRT_TESTS_MEMORY_FIXTURE_H
#define PDRT_TESTS_MEMORY_FIXTURE_H

#include <pdrt/pdrt.h>

#include "support/counting_allocator.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* The device is the one that PDRT_BACKEND names. The teardown fails if a check found other
 * contents, or if host memory has leaked. A test may release a handle itself and set it to NULL. */
#define device_test(function) \
  cmocka_unit_test_setup_teardown(function, device_setup, device_teardown)

extern pdrt_device *device;
extern pdrt_stream *stream_a, *stream_b;
extern counting_allocator host_counts;

int device_setup(void **state);
int device_teardown(void **state);

pdrt_buffer *new_buffer(pdrt_stream *stream, size_t bytes, const char *owner);
pdrt_buffer *new_pinned_buffer(pdrt_stream *stream, size_t bytes);
pdrt_collector *new_collector(pdrt_collector_mode mode, int64_t threshold); /* on stream_a */

/* Unlike pdrt_buffer_address, it leaves the buffer as it was. */
void *address_of(const pdrt_buffer *buffer);

/* Fails unless the accounts add up. */
pdrt_memory_statistics statistics_of(pdrt_memory_kind kind);
pdrt_memory_statistics statistics(void);

/* Each tag stands for its own random contents, of up to PATTERN_BYTES. */
#define PATTERN_BYTES (4 * MIB)
const unsigned char *pattern(uint16_t tag);

/* These only queue, and are safe in any thread. They cover the first PATTERN_BYTES. */
pdrt_status queue_copy(pdrt_stream *stream, pdrt_buffer *target, pdrt_buffer *source);
pdrt_status queue_fill(pdrt_stream *stream, pdrt_buffer *buffer, uint16_t tag);
pdrt_status queue_check(pdrt_stream *stream, pdrt_buffer *buffer, uint16_t tag);

#endif
