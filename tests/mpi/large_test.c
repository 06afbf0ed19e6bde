/* Two ranks on the CPU, with more bytes than an int counts. */
#include <unistd.h>

#include "mpi/world.h"

enum { SKIPPED = 77 };

static const size_t count = ((size_t)1 << 28) + 1026;

static void assert_progression(const int64_t *elements, size_t length, int64_t first,
                               int64_t step) {
  for (size_t i = 0; i < length; i++) {
    if (elements[i] != first + step * (int64_t)i) fail_test("element %zu is wrong", i);
  }
}

static void collectives_are_right_past_two_gibibytes(void **state) {
  (void)state;
  pdrt_vector *vector = make(PDRT_I64, count, NULL);
  void *elements;
  assert_ok(pdrt_vector_address(vector, 0, &elements));
  assert_ok(rank == 1 ? pdrt_vector_sequence(vector, NULL) : pdrt_vector_zero(vector, NULL));
  assert_ok(pdrt_mpi_broadcast(WORLD, vector, 1, NULL));
  assert_progression(elements, count, 0, 1);

  assert_ok(pdrt_mpi_all_reduce(WORLD, vector, PDRT_MPI_SUM, NULL));
  assert_progression(elements, count, 0, 2);

  /* Each rank gives the half that the other's part replaces. */
  size_t half = count / 2;
  assert_ok(pdrt_mpi_all_gather(WORLD, vector, slice(vector, rank ? 0 : half, half), NULL));
  assert_progression(elements, half, (int64_t)count, 2);
  assert_progression((int64_t *)elements + half, half, 0, 2);
}

int main(void) {
  if (sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < (12L << 30)) return SKIPPED;
  const struct CMUnitTest tests[] = {world_test(collectives_are_right_past_two_gibibytes)};
  join_world();
  return leave_world(cmocka_run_group_tests(tests, NULL, NULL));
}
