#include <pdrt/packing.h>

#include "plan/reference.h"
#include "support/test.h"

static problem given;
static uint64_t offsets[MAX_BUFFERS];

static pdrt_packing_result solve(const pdrt_packing_buffer *buffers, size_t count,
                                 pdrt_packing_options options) {
  pdrt_packing_result result = {sizeof result};
  options.struct_size = sizeof options;
  assert_ok(pdrt_packing_solve(buffers, count, &options, offsets, &result));
  return result;
}

static void buffers_that_only_touch_share_an_offset(void **state) {
  (void)state;
  pdrt_packing_buffer buffers[] = {{-3, 3, 4}, {3, 9, 4}, {-3, 9, 5}};
  pdrt_packing_result result = solve(buffers, 3, (pdrt_packing_options){0});
  assert_int_equal(result.outcome, PDRT_PACKING_OPTIMAL);
  assert_int_equal(result.height, 9);
  assert_int_equal(offsets[0], offsets[1]);
}

static void nothing_packs_into_nothing(void **state) {
  (void)state;
  pdrt_packing_result result = solve(NULL, 0, (pdrt_packing_options){0});
  assert_int_equal(result.outcome, PDRT_PACKING_OPTIMAL);
  assert_int_equal(result.height, 0);
}

static void a_peak_above_the_capacity_is_named(void **state) {
  (void)state;
  pdrt_packing_buffer buffers[] = {{INT64_MIN, 5, 4}, {4, INT64_MAX, 7}, {5, 9, 3}};
  pdrt_packing_result result = solve(buffers, 3, (pdrt_packing_options){.capacity = 10});
  assert_int_equal(result.outcome, PDRT_PACKING_IMPOSSIBLE);
  assert_int_equal(result.peak_bytes, 11);
  assert_int_equal(result.peak_time, 4);
}

static void room_in_gaps_and_under_pins_is_used(void **state) {
  (void)state;
  pdrt_packing_gap idle = {2, 8, 0, 1};
  pdrt_packing_buffer buffers[] = {
      {0, 10, 4, .gap_count = 1, .gaps = &idle}, {2, 8, 3}, {0, 10, 2, 0, true, 4}};
  assert_int_equal(solve(buffers, 3, (pdrt_packing_options){0}).height, 6);
  assert_int_equal(offsets[0], 0);
  assert_int_equal(offsets[1], 1);
  assert_int_equal(offsets[2], 4);
}

static void pins_that_overlap_are_named(void **state) {
  (void)state;
  pdrt_packing_buffer buffers[] = {{0, 4, 8, 0, true, 0}, {0, 9, 1}, {3, 6, 8, 0, true, 7}};
  pdrt_packing_result result = solve(buffers, 3, (pdrt_packing_options){0});
  assert_int_equal(result.outcome, PDRT_PACKING_IMPOSSIBLE);
  assert_int_equal(result.clash[0], 0);
  assert_int_equal(result.clash[1], 2);
}

static void assert_refused(pdrt_packing_buffer bad, pdrt_status status, const char *words) {
  pdrt_packing_buffer buffers[] = {{0, 1, 1}, bad};
  pdrt_packing_result result = {sizeof result, .height = 77};
  offsets[0] = 77;
  assert_fails(pdrt_packing_solve(buffers, 2, NULL, offsets, &result), status, words);
  assert_non_null(strstr(pdrt_last_error(), "buffer 1"));
  assert_true(offsets[0] == 77 && result.height == 77);
}

static void bad_buffers_are_refused_with_the_cause(void **state) {
  (void)state;
  typedef pdrt_packing_buffer buffer;
  pdrt_packing_gap gaps[] = {{2, 6}, {5, 7, 1, 9}};
  assert_refused((buffer){5, 4, 1}, PDRT_INVALID_ARGUMENT, "lower 5 is above upper 4");
  assert_refused((buffer){0, 1, UINT64_MAX}, PDRT_LIMIT_EXCEEDED, "size 18446744073709551615");
  assert_refused((buffer){0, 1, PDRT_PACKING_MAX_BYTES}, PDRT_LIMIT_EXCEEDED, "add up");
  assert_fails(pdrt_packing_check(&(buffer){0, 1, 1}, PDRT_PACKING_MAX_COUNT + 1, offsets, 0),
               PDRT_LIMIT_EXCEEDED, "268435456 buffers and gaps");
  assert_refused((buffer){0, 1, 1, 4, true, 6}, PDRT_INVALID_ARGUMENT, "not a multiple");
  assert_refused((buffer){3, 9, 8, .gap_count = 1, gaps}, PDRT_INVALID_ARGUMENT, "[2, 6)");
  assert_refused((buffer){0, 9, 9, .gap_count = 2, gaps}, PDRT_INVALID_ARGUMENT, "previous");
  assert_refused((buffer){0, 9, 8, .gap_count = 1, gaps + 1}, PDRT_INVALID_ARGUMENT, "1 to 9");
}

static void random_plans_pass_a_naive_check(void **state) {
  (void)state;
  uint64_t seed = 1;
  int planned = 0;
  for (unsigned round = 0; round < 40 * FEATURE_SETS; round++) {
    size_t count = 1 + test_random_below(&seed, round % 5 ? 40 : MAX_BUFFERS);
    make_random_problem(&seed, count, 60, 100, round % FEATURE_SETS, &given);
    pdrt_packing_result result =
        solve(given.buffers, count, (pdrt_packing_options){.effort = round % 3 ? 500000 : 1});
    if (result.clash[0] != PDRT_NO_INDEX) continue;
    planned++;
    assert_true(plan_is_valid(&given, offsets));
    assert_int_equal(result.height, plan_height(&given, offsets));
    assert_true(result.lower_bound <= result.height);
  }
  assert_true(planned > 500);
}

/* Moves one buffer of a good plan at a time, which may or may not spoil it. */
static void the_checker_agrees_with_a_naive_check(void **state) {
  (void)state;
  uint64_t seed = 2;
  int verdicts[2] = {0};
  for (unsigned round = 0; round < 6 * FEATURE_SETS; round++) {
    make_random_problem(&seed, round % 3 ? 8 : 150, 30, 9, round % FEATURE_SETS, &given);
    pdrt_packing_result result = solve(given.buffers, given.count, (pdrt_packing_options){0});
    for (int move = 0; result.height && move < 40; move++) {
      uint64_t *moved = &offsets[test_random_below(&seed, given.count)], before = *moved;
      *moved = test_random_below(&seed, result.height + 4);
      bool valid = plan_is_valid(&given, offsets);
      assert_int_equal(pdrt_packing_check(given.buffers, given.count, offsets, 0),
                       valid ? PDRT_OK : PDRT_OUT_OF_RANGE);
      verdicts[valid]++;
      *moved = before;
    }
  }
  assert_true(verdicts[0] > 300 && verdicts[1] > 300);
}

static void the_checker_names_what_is_wrong(void **state) {
  (void)state;
  pdrt_packing_buffer buffers[] = {{0, 4, 8}, {3, 6, 8}};
  assert_ok(pdrt_packing_check(buffers, 2, (uint64_t[]){0, 8}, 16));
  assert_fails(pdrt_packing_check(buffers, 2, (uint64_t[]){0, 8}, 15), PDRT_OUT_OF_RANGE,
               "passes the capacity 15");
  assert_fails(pdrt_packing_check(buffers, 2, (uint64_t[]){0, UINT64_MAX}, 0), PDRT_OUT_OF_RANGE,
               "passes the capacity");
  assert_fails(pdrt_packing_check(buffers, 2, (uint64_t[]){0, 7}, 0), PDRT_OUT_OF_RANGE,
               "buffer 0 at 0 and buffer 1 at 7 overlap at time 3");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(buffers_that_only_touch_share_an_offset),
      cmocka_unit_test(nothing_packs_into_nothing),
      cmocka_unit_test(a_peak_above_the_capacity_is_named),
      cmocka_unit_test(room_in_gaps_and_under_pins_is_used),
      cmocka_unit_test(pins_that_overlap_are_named),
      cmocka_unit_test(bad_buffers_are_refused_with_the_cause),
      cmocka_unit_test(random_plans_pass_a_naive_check),
      cmocka_unit_test(the_checker_agrees_with_a_naive_check),
      cmocka_unit_test(the_checker_names_what_is_wrong),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
