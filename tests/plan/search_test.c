/* The search, against brute force and against problems whose answer is known by construction. */
#include <pdrt/packing.h>

#include "plan/reference.h"
#include "support/test.h"

enum { ROUNDS = 300 };

static problem given;
static uint64_t offsets[MAX_BUFFERS];

static pdrt_packing_result solve(pdrt_packing_options options) {
  pdrt_packing_result result = {sizeof result};
  options.struct_size = sizeof options;
  if (!options.effort) options.effort = 2000000000;
  assert_ok(pdrt_packing_solve(given.buffers, given.count, &options, offsets, &result));
  if (result.clash[0] == PDRT_NO_INDEX) assert_true(plan_is_valid(&given, offsets));
  return result;
}

/* Adds buffers of one moment, until every moment is as full as the fullest. */
static void fill_up(void) {
  uint64_t peak = peak_of(&given);
  size_t count = given.count;
  for (int64_t time = 0; time < given.duration; time++) {
    uint64_t room = peak;
    for (size_t i = 0; i < count; i++) room -= bytes_in_use(&given.buffers[i], time);
    if (room) given.buffers[given.count++] = (pdrt_packing_buffer){time, time + 1, room, 1};
  }
}

static void optimal_and_impossible_agree_with_brute_force(void **state) {
  (void)state;
  uint64_t seed = 4;
  int above_the_peak = 0, beyond_greedy = 0;
  for (unsigned round = 0; round < ROUNDS * FEATURE_SETS; round++) {
    make_random_problem(&seed, 3 + round / FEATURE_SETS % 4, 5, 4, round % FEATURE_SETS, &given);
    if (test_random_below(&seed, 2)) fill_up();
    pdrt_packing_result best = solve((pdrt_packing_options){0});
    if (best.clash[0] != PDRT_NO_INDEX || best.height < 2) continue;
    assert_int_equal(best.outcome, PDRT_PACKING_OPTIMAL);
    assert_int_equal(best.height, plan_height(&given, offsets));
    /* Nothing can be lower than the peak, and brute force is slow to find that out. */
    if (best.height > peak_of(&given)) {
      above_the_peak++;
      assert_false(fits_by_brute_force(&given, best.height - 1));
    }
    beyond_greedy += solve((pdrt_packing_options){.effort = 1}).height > best.height;
    assert_int_equal(solve((pdrt_packing_options){.capacity = best.height}).height, best.height);
    assert_int_equal(solve((pdrt_packing_options){.capacity = best.height - 1}).outcome,
                     PDRT_PACKING_IMPOSSIBLE);
  }
  assert_true(above_the_peak > 500 && beyond_greedy > 500);
}

/* Buffers start wherever there is room, so every moment holds exactly `load` bytes. */
static void make_full_problem(uint64_t *seed, uint64_t load) {
  enum { DURATION = 7 };
  uint64_t used[DURATION] = {0};
  given.count = 0;
  given.duration = DURATION;
  for (int64_t lower = 0; lower < DURATION; lower++) {
    while (used[lower] < load) {
      uint64_t size = 1 + test_random_below(seed, 3);
      if (size > load - used[lower]) size = load - used[lower];
      int64_t upper = lower + 1 + (int64_t)test_random_below(seed, 4);
      if (upper > DURATION) upper = DURATION;
      for (int64_t time = lower; time < upper; time++) used[time] += size;
      given.buffers[given.count++] = (pdrt_packing_buffer){lower, upper, size, 1};
    }
  }
}

/* Without alignment, pins or gaps it is rare that no plan reaches the peak. */
static void fragmentation_that_cannot_be_avoided_is_proved(void **state) {
  (void)state;
  uint64_t seed = 9;
  int above_the_peak = 0;
  for (uint64_t round = 0; round < 100 * ROUNDS; round++) {
    uint64_t load = 4 + round % 3;
    make_full_problem(&seed, load);
    pdrt_packing_result best = solve((pdrt_packing_options){0});
    assert_int_equal(best.outcome, PDRT_PACKING_OPTIMAL);
    if (best.height == load) continue;
    above_the_peak++;
    assert_false(fits_by_brute_force(&given, best.height - 1));
  }
  assert_true(above_the_peak >= 10);
}

static void a_shared_alignment_raises_the_lower_bound(void **state) {
  (void)state;
  given.count = 100;
  for (size_t i = 0; i < given.count; i++) given.buffers[i] = (pdrt_packing_buffer){0, 1, 65, 64};
  pdrt_packing_result result = solve((pdrt_packing_options){.effort = 1});
  assert_int_equal(result.lower_bound, 99 * 128 + 65);
  assert_int_equal(result.outcome, PDRT_PACKING_OPTIMAL);
}

/* One is below the other at first, and above it later. */
static void buffers_may_interlock_through_their_gaps(void **state) {
  (void)state;
  pdrt_packing_gap first[] = {{0, 1, 0, 1}, {1, 2, 1, 2}}, second[] = {{0, 1, 1, 2}, {1, 2, 0, 1}};
  given.count = 2;
  given.buffers[0] = (pdrt_packing_buffer){0, 2, 2, 1, .gap_count = 2, first};
  given.buffers[1] = (pdrt_packing_buffer){0, 2, 2, 1, .gap_count = 2, second};
  assert_int_equal(solve((pdrt_packing_options){0}).height, 2);
}

static void tilings_are_put_together_again(void **state) {
  (void)state;
  uint64_t seed = 5;
  int beyond_greedy = 0;
  for (size_t count = 10; count <= 120; count++) {
    make_tiling(&seed, count, 1000, &given);
    beyond_greedy += solve((pdrt_packing_options){.effort = 1}).height > 1000;
    pdrt_packing_result result = solve((pdrt_packing_options){.capacity = count % 2 ? 1000 : 0});
    assert_int_equal(result.outcome, PDRT_PACKING_OPTIMAL);
    assert_int_equal(result.height, 1000);
  }
  assert_true(beyond_greedy > 50);
}

static void make_stubborn_problem(void) {
  uint64_t seed = 6;
  make_random_problem(&seed, 200, 50, 1000, WITH_ALIGNMENT, &given);
}

static void the_same_input_gives_the_same_plan(void **state) {
  (void)state;
  make_stubborn_problem();
  uint64_t first[MAX_BUFFERS];
  pdrt_packing_result result = solve((pdrt_packing_options){.effort = 20000000});
  memcpy(first, offsets, sizeof first);
  assert_int_equal(solve((pdrt_packing_options){.effort = 20000000}).steps, result.steps);
  assert_memory_equal(first, offsets, sizeof first);
  assert_in_range(result.steps, 20000000, 20100000);
}

static void running_out_of_effort_proves_nothing(void **state) {
  (void)state;
  uint64_t seed = 7;
  make_tiling(&seed, 100, 1000, &given);
  assert_int_equal(solve((pdrt_packing_options){.capacity = 1000, .effort = 1}).outcome,
                   PDRT_PACKING_NONE_FOUND);
  assert_int_equal(solve((pdrt_packing_options){.effort = 1}).outcome, PDRT_PACKING_FITS);
}

static void a_capacity_ends_the_search_unless_it_minimizes(void **state) {
  (void)state;
  uint64_t seed = 7;
  make_tiling(&seed, 100, 1000, &given);
  pdrt_packing_result result = solve((pdrt_packing_options){.capacity = 5000});
  assert_int_equal(result.outcome, PDRT_PACKING_FITS);
  assert_int_equal(result.steps, 0);
  assert_int_equal(solve((pdrt_packing_options){.capacity = 5000, .minimize = true}).height, 1000);
}

typedef struct watcher {
  int calls_left;
  uint64_t height;
} watcher;

static bool watch(void *user, const pdrt_packing_result *so_far) {
  watcher *self = user;
  assert_true(so_far->lower_bound <= so_far->height && so_far->height <= self->height);
  self->height = so_far->height;
  return --self->calls_left > 0;
}

static void progress_can_stop_the_search_at_any_call(void **state) {
  (void)state;
  make_stubborn_problem();
  for (int calls = 1; calls < 8; calls++) {
    watcher seen = {calls, UINT64_MAX};
    pdrt_packing_result result = solve(
        (pdrt_packing_options){.effort = PDRT_PACKING_UNLIMITED, .progress = watch, .user = &seen});
    assert_int_equal(seen.calls_left, 0);
    assert_int_equal(result.height, seen.height);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(optimal_and_impossible_agree_with_brute_force),
      cmocka_unit_test(fragmentation_that_cannot_be_avoided_is_proved),
      cmocka_unit_test(a_shared_alignment_raises_the_lower_bound),
      cmocka_unit_test(buffers_may_interlock_through_their_gaps),
      cmocka_unit_test(tilings_are_put_together_again),
      cmocka_unit_test(the_same_input_gives_the_same_plan),
      cmocka_unit_test(running_out_of_effort_proves_nothing),
      cmocka_unit_test(a_capacity_ends_the_search_unless_it_minimizes),
      cmocka_unit_test(progress_can_stop_the_search_at_any_call),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
