/* Three ranks, of which rank 1 is the odd one. Each assertion is made on all three. */
#include "lazy/control.h"
#include "mpi/world.h"

static const int32_t numbers[] = {1, 2, 3, 4, 5, 6}, tripled[] = {3, 6, 9, 12, 15, 18};

#define ODD(odd, usual) (rank == 1 ? (odd) : (usual))

static pdrt_status sum(pdrt_vector *vector) {
  return pdrt_mpi_all_reduce(WORLD, vector, PDRT_MPI_SUM, NULL);
}

static void assert_unchanged_and_usable(pdrt_vector *vector) {
  assert_holds(vector, numbers);
  assert_ok(sum(vector));
  assert_holds(vector, tripled);
}

static void sizes_that_differ_fail_everywhere(void **state) {
  (void)state;
  pdrt_vector *vector = make(PDRT_I32, 6, numbers);
  pdrt_vector *part = slice(vector, 0, ODD(0, 2));
  const char *message = "rank 1 has 0 elements, but rank 0 has 2";
  assert_fails(sum(part), PDRT_SHAPE_MISMATCH, message);
  assert_fails(pdrt_mpi_broadcast(WORLD, part, 0, NULL), PDRT_SHAPE_MISMATCH, message);
  assert_fails(pdrt_mpi_all_gather(WORLD, slice(vector, 0, ODD(0, 6)), part, NULL),
               PDRT_SHAPE_MISMATCH, message);
  assert_fails(pdrt_mpi_all_gather(WORLD, vector, part, NULL), PDRT_SHAPE_MISMATCH,
               "rank 1: cannot gather 0 elements from each of 3 ranks into 6");
  assert_unchanged_and_usable(vector);
}

static void types_roots_and_calls_that_differ_fail_everywhere(void **state) {
  (void)state;
  pdrt_vector *vector = make(PDRT_I32, 6, numbers), *floats = make(PDRT_F32, 6, numbers);
  assert_fails(sum(ODD(floats, vector)), PDRT_TYPE_MISMATCH, "rank 1 has f32, but rank 0 has i32");
  assert_fails(pdrt_mpi_all_gather(WORLD, ODD(floats, vector), slice(vector, 0, 2), NULL),
               PDRT_TYPE_MISMATCH, "rank 1: cannot gather i32 into f32");
  assert_fails(pdrt_mpi_broadcast(WORLD, vector, ODD(2, 0), NULL), PDRT_INVALID_ARGUMENT,
               "rank 0 has root 0, but rank 1 has root 2");
  assert_fails(pdrt_mpi_all_reduce(WORLD, vector, ODD(PDRT_MPI_MAX, PDRT_MPI_SUM), NULL),
               PDRT_INVALID_ARGUMENT, "but rank 1 called all-reduce (max)");
  assert_fails(ODD(pdrt_mpi_broadcast(WORLD, vector, 0, NULL), sum(vector)), PDRT_INVALID_ARGUMENT,
               "rank 1 called broadcast");
  assert_unchanged_and_usable(vector);
}

static void one_ranks_bad_argument_fails_everywhere(void **state) {
  (void)state;
  pdrt_vector *vector = make(PDRT_I32, 6, numbers);
  assert_fails(sum(ODD(NULL, vector)), PDRT_INVALID_ARGUMENT, "rank 1: a vector");
  assert_fails(pdrt_mpi_all_gather(WORLD, ODD(NULL, vector), slice(vector, 0, 2), NULL),
               PDRT_INVALID_ARGUMENT, "rank 1: the target is NULL");
  assert_fails(pdrt_mpi_broadcast(WORLD, vector, ODD(3, 0), NULL), PDRT_OUT_OF_RANGE,
               "rank 1: there is no root 3 among 3 ranks");
  assert_fails(pdrt_mpi_all_reduce(WORLD, vector, ODD(7, PDRT_MPI_SUM), NULL),
               PDRT_INVALID_ARGUMENT, "rank 1: there is no reduction 7");
  pdrt_device *other;
  assert_ok(pdrt_device_open(pdrt_device_runtime(device), "lazy:1", &other));
  assert_fails(pdrt_mpi_broadcast(WORLD, vector, 0, ODD(pdrt_device_stream(other), NULL)),
               PDRT_INVALID_ARGUMENT, "rank 1: the stream is of another device");
  pdrt_device_release(other);
  assert_fails(pdrt_mpi_broadcast(MPI_COMM_NULL, vector, 0, NULL), PDRT_INVALID_ARGUMENT,
               "MPI_COMM_NULL");
  assert_unchanged_and_usable(vector);
}

static void contents_from_a_bad_id_are_not_sent(void **state) {
  (void)state;
  pdrt_vector *vector = make(PDRT_I32, 1, NULL), *ids = make(PDRT_I32, 1, &(int32_t){ODD(6, 0)});
  assert_ok(pdrt_vector_gather(vector, make(PDRT_I32, 6, numbers), ids, NULL));
  assert_fails(sum(vector), PDRT_OUT_OF_RANGE, "rank 1: ");
}

/* Fails the nth backend call of rank 1's all-reduce. Returns whether there was one. */
static bool check_backend_failure(const lazy_control *lazy, uint64_t nth) {
  pdrt_vector *vector = make(PDRT_I32, 6, numbers);
  lazy->reset();
  if (rank == 1) lazy->fail_call(LAZY_ANY_ENTRY, nth);
  pdrt_status status = sum(vector);
  int seen_by_odd[] = {(int)status, (int)lazy->counts().injected_failures};
  lazy->reset();
  MPI_Bcast(seen_by_odd, 2, MPI_INT, 1, WORLD);
  assert_int_equal(status, seen_by_odd[0]);
  if (status == PDRT_OK) assert_holds(vector, tripled);
  if (status != PDRT_OK) assert_non_null(strstr(pdrt_last_error(), "rank 1: "));
  return seen_by_odd[1];
}

static void any_backend_failure_of_one_rank_fails_everywhere(void **state) {
  uint64_t nth = 1;
  for (; check_backend_failure(lazy_control_load(), nth); nth++) {
    close_device(state);
    open_device(state);
  }
  /* At least the allocation, a copy each way and a wait. */
  assert_true(nth > 4);
}

static void a_call_before_mpi_starts_is_refused(void **state) {
  (void)state;
  assert_fails(sum(NULL), PDRT_INVALID_ARGUMENT, "before MPI_Init");
}

int main(void) {
  const struct CMUnitTest early[] = {cmocka_unit_test(a_call_before_mpi_starts_is_refused)};
  const struct CMUnitTest tests[] = {
      world_test(sizes_that_differ_fail_everywhere),
      world_test(types_roots_and_calls_that_differ_fail_everywhere),
      world_test(one_ranks_bad_argument_fails_everywhere),
      world_test(contents_from_a_bad_id_are_not_sent),
      world_test(any_backend_failure_of_one_rank_fails_everywhere),
  };
  int failures = cmocka_run_group_tests(early, NULL, NULL);
  join_world();
  return leave_world(failures + cmocka_run_group_tests(tests, NULL, NULL));
}
