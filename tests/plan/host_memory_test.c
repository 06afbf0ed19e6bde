/* Refuses each of the planner's allocations in turn. */
#include <pdrt/plan.h>

#include "plan/reference.h"
#include "support/counting_allocator.h"

static counting_allocator counts;
static problem given;

/* Everything that a call may write. */
static struct {
  pdrt_packing_result result;
  uint64_t offsets[MAX_BUFFERS];
  pdrt_plan_placement placements[3];
  pdrt_plan_reuse reuses[3];
  bool live[3];
} outputs;

static void refuse_each_request(pdrt_status (*call)(void)) {
  for (size_t refused = 1;; refused++) {
    unsigned char before[sizeof outputs];
    memset(&outputs, 1, sizeof outputs);
    outputs.result.struct_size = sizeof outputs.result;
    memcpy(before, &outputs, sizeof before);
    counts.requests = 0;
    counts.refused_request = refused;
    pdrt_status status = call();
    assert_int_equal(counts.live, 0);
    if (counts.requests < refused) {
      assert_ok(status);
      assert_true(refused > 1);
      return;
    }
    assert_fails(status, PDRT_OUT_OF_HOST_MEMORY, "no room");
    assert_memory_equal(before, &outputs, sizeof before);
  }
}

static pdrt_status solve(void) {
  pdrt_packing_options options = {sizeof options, .effort = 300000};
  return pdrt_packing_solve(given.buffers, given.count, &options, outputs.offsets, &outputs.result);
}

static void packing_survives_each_refusal(void **state) {
  (void)state;
  uint64_t seed = 8;
  for (unsigned features = 0; features < FEATURE_SETS; features++) {
    make_random_problem(&seed, features & WITH_WINDOWS ? 12 : 40, 20, 50, features, &given);
    refuse_each_request(solve);
  }
}

static const size_t indices[] = {0, 1, 2};
static const pdrt_plan_variable variables[3] = {{"a"}, {"b"}, {"c"}};
static const pdrt_plan_operation operations[] = {
    {NULL, 0, indices, 1}, {indices, 1, indices + 1, 1}, {indices + 1, 1, indices + 2, 1}};
static const pdrt_plan_graph graph = {sizeof graph, variables, 3, operations, 3};

static pdrt_status plan_arena(void) {
  return pdrt_plan_arena(&graph, NULL, outputs.placements, &outputs.result);
}

static pdrt_status plan_reuse(void) {
  return pdrt_plan_reuse_allocations(&graph, outputs.reuses);
}

static pdrt_status find_live(void) {
  return pdrt_plan_live_after(&graph, 0, outputs.live);
}

static void graphs_survive_each_refusal(void **state) {
  (void)state;
  refuse_each_request(plan_arena);
  refuse_each_request(plan_reuse);
  refuse_each_request(find_live);
}

int main(void) {
  if (counting_allocator_install(&counts) != PDRT_OK) return 1;
  const struct CMUnitTest tests[] = {cmocka_unit_test(packing_survives_each_refusal),
                                     cmocka_unit_test(graphs_survive_each_refusal)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
