/* What every rank of a test program has. */
#ifndef PDRT_TESTS_MPI_WORLD_H
#define PDRT_TESTS_MPI_WORLD_H

#include <pdrt/mpi.h>
#include <pdrt/pdrt.h>

#include "support/test.h"

#define WORLD MPI_COMM_WORLD
#define world_test(function) cmocka_unit_test_setup_teardown(function, open_device, close_device)

static int rank, ranks;
static pdrt_device *device;
static pdrt_vector *kept[16];
static size_t kept_count;

static inline void join_world(void) {
  int thread_support;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &thread_support);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &ranks);
}

static inline int leave_world(int failures) {
  MPI_Finalize();
  return failures;
}

/* Releases the vector at the end of the test, or at release_kept. */
static inline pdrt_vector *keep(pdrt_vector *vector) {
  assert_true(kept_count < COUNT_OF(kept));
  return kept[kept_count++] = vector;
}

static inline void release_kept(void) {
  while (kept_count) pdrt_vector_release(kept[--kept_count]);
}

/* `contents` may be NULL. */
static inline pdrt_vector *make(pdrt_type type, size_t count, const void *contents) {
  pdrt_vector *vector;
  assert_ok(pdrt_vector_create(device, type, pdrt_shape_1d(count), &vector));
  if (contents) assert_ok(pdrt_vector_write(vector, contents, pdrt_vector_bytes(vector)));
  return keep(vector);
}

static inline pdrt_vector *slice(pdrt_vector *vector, size_t start, size_t count) {
  pdrt_vector *part;
  assert_ok(pdrt_vector_slice(vector, start, count, &part));
  return keep(part);
}

static inline void assert_holds(pdrt_vector *vector, const void *expected) {
  size_t bytes = pdrt_vector_bytes(vector);
  void *found = malloc(bytes + 1);
  assert_ok(pdrt_vector_read(vector, found, bytes));
  assert_memory_equal(found, expected, bytes);
  free(found);
}

static inline int open_device(void **state) {
  (void)state;
  assert_ok(pdrt_device_open(NULL, NULL, &device));
  return 0;
}

/* No staging memory may be left. */
static inline int close_device(void **state) {
  (void)state;
  release_kept();
  for (pdrt_memory_kind kind = PDRT_MEMORY_DEVICE; kind <= PDRT_MEMORY_PINNED; kind++) {
    pdrt_memory_statistics memory = {sizeof memory};
    assert_ok(pdrt_allocator_statistics(device, kind, &memory));
    assert_int_equal(memory.live, 0);
  }
  pdrt_device_release(device);
  return 0;
}

#endif
