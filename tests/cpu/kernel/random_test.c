/* Seeded kernels against the scalar evaluator. */
#include "cpu/kernel/random_kernel.h"

/* Widths around the sizes of vectors, blocks, tiles and chunks. */
static comparison *create_shaped(uint64_t seed, uint64_t most_positions) {
  static const uint64_t widths[] = {1,   1,   2,   3,   10,  16,  31,  32,   33,   64,   100,
                                    127, 128, 129, 256, 511, 512, 777, 2049, 4096, 4097, 9001};
  uint64_t random = ~seed;
  uint64_t columns = 0;
  do {
    columns = widths[test_random_below(&random, COUNT_OF(widths))];
  } while (columns > most_positions);
  return comparison_create(seed, 1 + test_random_below(&random, most_positions / columns), columns);
}

static void compare_kernels(uint64_t first_seed, uint64_t kernels, uint64_t most_positions,
                            uint32_t most_values) {
  for (uint64_t seed = first_seed; seed < first_seed + kernels; seed++) {
    comparison *test = create_shaped(seed, most_positions);
    random_kernel_write(test, test_random_below(&test->random, most_values));
    comparison_finish(test);
  }
}

static void small_launches_match_the_evaluator(void **state) {
  (void)state;
  compare_kernels(0, 1200, 300, 40);
}

static void launches_of_many_tiles_match_the_evaluator(void **state) {
  (void)state;
  compare_kernels(100000, 120, 20000, 25);
}

static void long_kernels_match_the_evaluator(void **state) {
  (void)state;
  compare_kernels(200000, 40, 1200, 400);
}

/* Offsets may leave rows out at either end, and repeat. */
static void cut_at_random(comparison *test, int64_t *offsets, uint64_t count) {
  int64_t rows = (int64_t)test->launch.rows;
  int64_t row = 0;
  for (uint64_t i = 0; i <= count; i++) {
    if (test_random_below(&test->random, 4)) {
      row += (int64_t)test_random_below(&test->random, 3 * rows / count + 2);
    }
    offsets[i] = row < rows ? row : rows;
  }
  test->launch.segment_count = count;
  test->launch.segment_offsets = offsets;
}

static void segment_sinks_match_the_evaluator(void **state) {
  (void)state;
  int64_t offsets[41];
  for (uint64_t seed = 300000; seed < 300200; seed++) {
    comparison *test = create_shaped(seed, seed % 2 ? 20000 : 500);
    pdrt_ir_launch *launch = &test->launch;
    if (seed % 3) {
      launch->segment_rows = 1 + test_random_below(&test->random, seed % 5 ? launch->rows : 40);
      launch->segment_count = (launch->rows - 1) / launch->segment_rows + 1;
    } else {
      cut_at_random(test, offsets, 1 + test_random_below(&test->random, COUNT_OF(offsets) - 1));
    }
    random_kernel_write(test, test_random_below(&test->random, 12));
    comparison_finish(test);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(small_launches_match_the_evaluator),
      cmocka_unit_test(launches_of_many_tiles_match_the_evaluator),
      cmocka_unit_test(long_kernels_match_the_evaluator),
      cmocka_unit_test(segment_sinks_match_the_evaluator),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
