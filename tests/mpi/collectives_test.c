#include <fenv.h>
#include <math.h>

#include "mpi/world.h"

/* Around the number of ranks, the short path's limit, and the size of a round. */
static const size_t sizes[] = {0, 1, 2, 3, 257, 1031, 300007};
enum { MOST = 300007 * 3 };

static uint8_t given[MOST * 8], expected[MOST * 8];

/* Whole numbers from 0 to 7, and often 0, so that sums of a few are exact in every type. */
static int value_of(int owner, size_t index) {
  uint64_t state = index * 64 + owner;
  uint64_t bits = test_random(&state);
  return bits & 8 ? (int)(bits & 7) : 0;
}

/* The upper bits of a float are a bf16, and but for the exponent's width an f16. */
static void store(pdrt_type type, void *elements, size_t index, int value) {
  union {
    float real;
    uint32_t bits;
  } number = {(float)value};
  switch (type) {
    case PDRT_F32:
      ((float *)elements)[index] = number.real;
      break;
    case PDRT_F64:
      ((double *)elements)[index] = value;
      break;
    case PDRT_F16:
      ((uint16_t *)elements)[index] = value ? (number.bits >> 13) - (112 << 10) : 0;
      break;
    case PDRT_BF16:
      ((uint16_t *)elements)[index] = number.bits >> 16;
      break;
    case PDRT_I32:
      ((int32_t *)elements)[index] = value;
      break;
    case PDRT_I64:
      ((int64_t *)elements)[index] = value;
      break;
    default:
      ((uint8_t *)elements)[index] = type == PDRT_BOOL ? value != 0 : value;
  }
}

static pdrt_vector *make_own(pdrt_type type, size_t count) {
  for (size_t i = 0; i < count; i++) store(type, given, i, value_of(rank, i));
  return make(type, count, given);
}

static void for_each_type_and_size(void (*check)(pdrt_type type, size_t count)) {
  for (pdrt_type type = 0; type < PDRT_TYPE_COUNT; type++) {
    size_t size_count = type == PDRT_F64 ? COUNT_OF(sizes) : COUNT_OF(sizes) - 1;
    for (size_t i = 0; i < size_count; i++) {
      check(type, sizes[i]);
      release_kept();
    }
  }
}

static void check_broadcast(pdrt_type type, size_t count) {
  int root = (int)(count % ranks);
  pdrt_vector *vector = make_own(type, count);
  assert_ok(pdrt_mpi_broadcast(WORLD, vector, root, NULL));
  for (size_t i = 0; i < count; i++) store(type, expected, i, value_of(root, i));
  assert_holds(vector, expected);
}

static void check_gather(pdrt_type type, size_t count) {
  pdrt_vector *target = make(type, count * ranks, NULL);
  assert_ok(pdrt_mpi_all_gather(WORLD, target, make_own(type, count), NULL));
  for (size_t i = 0; i < count * ranks; i++) {
    store(type, expected, i, value_of((int)(i / count), i % count));
  }
  assert_holds(target, expected);
}

static void check_reductions(pdrt_type type, size_t count) {
  for (pdrt_mpi_reduction reduction = PDRT_MPI_SUM; reduction <= PDRT_MPI_MAX; reduction++) {
    pdrt_vector *vector = make_own(type, count);
    assert_ok(pdrt_mpi_all_reduce(WORLD, vector, reduction, NULL));
    for (size_t i = 0; i < count; i++) {
      int sum = 0, most = 0;
      for (int owner = 0; owner < ranks; owner++) {
        int value = value_of(owner, i);
        sum += value;
        if (value > most) most = value;
      }
      store(type, expected, i, reduction == PDRT_MPI_SUM ? sum : most);
    }
    assert_holds(vector, expected);
  }
}

static void broadcast_gives_the_roots_elements(void **state) {
  (void)state;
  for_each_type_and_size(check_broadcast);
}

static void all_gather_lays_the_sources_out_in_rank_order(void **state) {
  (void)state;
  for_each_type_and_size(check_gather);
}

static void all_reduce_gives_the_sum_or_the_maximum(void **state) {
  (void)state;
  for_each_type_and_size(check_reductions);
}

static void sums_add_in_rank_order_whatever_the_rounding_mode(void **state) {
  (void)state;
  enum { COUNT = 1000 };
  double own[COUNT], sums[COUNT] = {0};
  for (int owner = 0; owner < ranks; owner++) {
    uint64_t seed = owner;
    for (size_t i = 0; i < COUNT; i++) {
      double value = (double)(int64_t)test_random(&seed) / 3;
      sums[i] += value;
      if (owner == rank) own[i] = value;
    }
  }
  pdrt_vector *vector = make(PDRT_F64, COUNT, own);
  fesetround(FE_UPWARD);
  assert_ok(pdrt_mpi_all_reduce(WORLD, vector, PDRT_MPI_SUM, NULL));
  assert_int_equal(fegetround(), FE_UPWARD);
  fesetround(FE_TONEAREST);
  assert_holds(vector, sums);
}

/* `values` has an element for each of three ranks. */
static pdrt_vector *reduce_one(pdrt_mpi_reduction reduction, pdrt_type type, const void *values) {
  pdrt_vector *vector = make(type, 1, (const char *)values + rank * pdrt_type_size(type));
  assert_ok(pdrt_mpi_all_reduce(WORLD, vector, reduction, NULL));
  return vector;
}

static void floats_round_once_and_integers_wrap(void **state) {
  (void)state;
  if (ranks != 3) return;
  assert_holds(reduce_one(PDRT_MPI_SUM, PDRT_F32, (float[]){0x1p24f, 1, 1}), &(float){0x1p24f + 2});
  /* 2048 + 1 + 1 */
  assert_holds(reduce_one(PDRT_MPI_SUM, PDRT_F16, (uint16_t[]){0x6800, 0x3c00, 0x3c00}),
               &(uint16_t){0x6801});
  assert_holds(reduce_one(PDRT_MPI_SUM, PDRT_I64, (int64_t[]){INT64_MAX, 2, -1}),
               &(int64_t){INT64_MIN});
  assert_holds(reduce_one(PDRT_MPI_SUM, PDRT_I32, (int32_t[]){INT32_MIN, -1, 0}),
               &(int32_t){INT32_MAX});
  assert_holds(reduce_one(PDRT_MPI_SUM, PDRT_U8, (uint8_t[]){200, 50, 10}), &(uint8_t){4});
  assert_holds(reduce_one(PDRT_MPI_SUM, PDRT_BOOL, (uint8_t[]){128, 128, 0}), &(uint8_t){1});
}

static void the_maximum_knows_signs_and_keeps_nan(void **state) {
  (void)state;
  if (ranks != 3) return;
  assert_holds(reduce_one(PDRT_MPI_MAX, PDRT_I32, (int32_t[]){-5, 2, -1}), &(int32_t){2});
  assert_holds(reduce_one(PDRT_MPI_MAX, PDRT_F32, (float[]){-0.0f, 0, -0.0f}), &(float){0});
  for (size_t owner = 0; owner < 3; owner++) {
    float values[] = {1, 2, 3};
    values[owner] = NAN;
    pdrt_scalar most;
    assert_ok(pdrt_vector_get(reduce_one(PDRT_MPI_MAX, PDRT_F32, values), 0, &most));
    assert_true(isnan(most.real));
  }
}

static void a_gather_reads_its_source_first_and_stays_inside_its_target(void **state) {
  (void)state;
  int32_t contents[] = {-1, rank + 10, -2, -3, -4};
  pdrt_vector *whole = make(PDRT_I32, COUNT_OF(contents), contents);
  assert_ok(pdrt_mpi_all_gather(WORLD, slice(whole, 1, ranks), slice(whole, 1, 1), NULL));
  for (int owner = 0; owner < ranks; owner++) contents[1 + owner] = owner + 10;
  assert_holds(whole, contents);
}

static void a_collective_comes_between_earlier_and_later_work_of_any_stream(void **state) {
  (void)state;
  enum { COUNT = 100000 };
  pdrt_stream *streams[2];
  for (size_t i = 0; i < 2; i++) assert_ok(pdrt_stream_create(device, &streams[i]));
  pdrt_vector *vector = make(PDRT_I32, COUNT, NULL);
  pdrt_vector *before = make(PDRT_I32, COUNT, NULL), *after = make(PDRT_I32, COUNT, NULL);
  for (int round = 0; round < 4; round++) {
    pdrt_stream *other = streams[round % 2];
    assert_ok(pdrt_vector_fill(vector, pdrt_integer(round + rank), other));
    assert_ok(pdrt_vector_copy(before, vector, other));
    assert_ok(pdrt_mpi_all_reduce(WORLD, vector, PDRT_MPI_MAX, streams[0]));
    assert_ok(pdrt_vector_copy(after, vector, other));
    for (size_t i = 0; i < COUNT; i++) store(PDRT_I32, expected, i, round + rank);
    assert_holds(before, expected);
    for (size_t i = 0; i < COUNT; i++) store(PDRT_I32, expected, i, round + ranks - 1);
    assert_holds(after, expected);
  }
  for (size_t i = 0; i < 2; i++) pdrt_stream_release(streams[i]);
}

static void only_the_given_communicator_takes_part(void **state) {
  (void)state;
  MPI_Comm half;
  MPI_Comm_split(WORLD, rank % 2, rank, &half);
  pdrt_vector *vector = make(PDRT_I32, 1, &(int32_t){1});
  assert_ok(pdrt_mpi_all_reduce(half, vector, PDRT_MPI_SUM, NULL));
  assert_holds(vector, &(int32_t){rank % 2 ? ranks / 2 : (ranks + 1) / 2});
  MPI_Comm_free(&half);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      world_test(broadcast_gives_the_roots_elements),
      world_test(all_gather_lays_the_sources_out_in_rank_order),
      world_test(all_reduce_gives_the_sum_or_the_maximum),
      world_test(sums_add_in_rank_order_whatever_the_rounding_mode),
      world_test(floats_round_once_and_integers_wrap),
      world_test(the_maximum_knows_signs_and_keeps_nan),
      world_test(a_gather_reads_its_source_first_and_stays_inside_its_target),
      world_test(a_collective_comes_between_earlier_and_later_work_of_any_stream),
      world_test(only_the_given_communicator_takes_part),
  };
  join_world();
  return leave_world(cmocka_run_group_tests(tests, NULL, NULL));
}
