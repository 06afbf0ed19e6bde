#include <pdrt/plan.h>

#include "support/test.h"

enum { A, B, C, D, E, F, LETTERS = 26, MAX_OPERATIONS = 40, MAX_OPERANDS = 4, BYTES = 128 };

static pdrt_plan_variable variables[LETTERS];
static pdrt_plan_operation operations[MAX_OPERATIONS];
static pdrt_plan_graph graph = {sizeof graph, variables, 0, operations, 0};
static pdrt_plan_placement placements[LETTERS];
static pdrt_plan_reuse reuses[LETTERS];

static size_t list_operands(const char **text, size_t *operands) {
  size_t count = 0;
  for (; **text >= 'a' && **text <= 'z'; ++*text) {
    operands[count] = (size_t)(**text - 'a');
    if (operands[count] >= graph.variable_count) graph.variable_count = operands[count] + 1;
    count++;
  }
  return count;
}

/* In "b=a cd=ab", letters are variables of BYTES each, written on the left and read on the right.
 * With `<` for `=`, any output may overwrite any input. */
static void describe(const char *text) {
  static char names[LETTERS][2];
  static size_t operands[MAX_OPERATIONS][2][MAX_OPERANDS];
  static pdrt_plan_overwrite pairs[MAX_OPERATIONS][MAX_OPERANDS * MAX_OPERANDS];
  for (int i = 0; i < LETTERS; i++) {
    names[i][0] = (char)('a' + i);
    variables[i] = (pdrt_plan_variable){names[i], PDRT_PLAN_KIND_BYTES, .bytes = BYTES};
  }
  for (graph.variable_count = graph.operation_count = 0; *text; text += *text == ' ') {
    size_t index = graph.operation_count++, *writes = operands[index][0],
           *reads = operands[index][1];
    pdrt_plan_operation *operation = &operations[index];
    *operation =
        (pdrt_plan_operation){.reads = reads, .writes = writes, .overwrites = pairs[index]};
    operation->write_count = list_operands(&text, writes);
    bool in_place = *text++ == '<';
    operation->read_count = list_operands(&text, reads);
    for (size_t i = 0; in_place && i < operation->write_count * operation->read_count; i++) {
      pairs[index][operation->overwrite_count++] = (pdrt_plan_overwrite){
          writes[i / operation->read_count], reads[i % operation->read_count]};
    }
  }
}

static void make_view(size_t view, size_t base, uint64_t offset, uint64_t bytes) {
  variables[view].flags |= PDRT_PLAN_VIEW;
  variables[view].view_of = base;
  variables[view].view_offset = offset;
  variables[view].bytes = bytes;
}

/* Plans both ways, and returns the arena's height. */
static uint64_t plan(void) {
  pdrt_packing_result result = {sizeof result};
  assert_ok(pdrt_plan_arena(&graph, NULL, placements, &result));
  assert_ok(pdrt_plan_reuse_allocations(&graph, reuses));
  return result.height;
}

static void assert_live_after(size_t operation, const char *expected) {
  bool live[LETTERS];
  char names[LETTERS + 1] = "";
  assert_ok(pdrt_plan_live_after(&graph, operation, live));
  for (size_t i = 0, count = 0; i < graph.variable_count; i++) {
    if (live[i]) names[count++] = (char)('a' + i);
  }
  assert_string_equal(names, expected);
}

static void variables_live_until_their_last_read(void **state) {
  (void)state;
  describe("b=a c=a d=bc e=d");
  const char *expected[] = {"ab", "bc", "d", ""};
  for (size_t i = 0; i < COUNT_OF(expected); i++) assert_live_after(i, expected[i]);
  pdrt_plan_usage usages[LETTERS];
  assert_ok(pdrt_plan_analyze(&graph, usages));
  assert_true(usages[B].first_use == 0 && usages[B].last_use == 2);
  variables[C].flags = PDRT_PLAN_FETCHED;
  assert_live_after(0, "ab");
  assert_live_after(3, "c");
}

static void a_value_is_dead_until_it_is_written_again(void **state) {
  (void)state;
  describe("a= b=a a=b c=a");
  assert_live_after(0, "a");
  assert_live_after(1, "b");
  assert_live_after(2, "a");
}

static void a_view_keeps_its_storage_alive(void **state) {
  (void)state;
  describe("a= d=a e=d f=ec");
  make_view(B, A, 64, 64);
  make_view(C, B, 16, 32);
  assert_live_after(2, "abce");
  assert_int_equal(plan(), 3 * BYTES);
  assert_int_equal(placements[A].usage.last_use, 3);
  assert_int_equal(placements[C].offset, placements[A].offset + 80);
  assert_int_equal(reuses[E].takes_over, PDRT_NO_INDEX);
  assert_int_equal(reuses[C].allocation, A);
  variables[C].bytes = 49;
  pdrt_packing_result result = {sizeof result};
  assert_fails(pdrt_plan_arena(&graph, NULL, placements, &result), PDRT_OUT_OF_RANGE,
               "passes the end of the 64 bytes of b");
}

/* Nothing takes the place of b, and b takes no other's. */
static void assert_b_is_left_out(pdrt_plan_reason reason) {
  plan();
  assert_int_equal(placements[B].usage.reason, reason);
  assert_int_equal(reuses[B].usage.reason, reason);
  for (size_t i = 0; i < graph.variable_count; i++) {
    assert_int_equal(reuses[i].allocation == B, reuses[i].usage.storage == B);
    assert_int_not_equal(placements[i].overwrites, B);
  }
}

static void each_rule_leaves_a_variable_out_with_its_reason(void **state) {
  (void)state;
  const struct {
    pdrt_plan_variable b;
    pdrt_plan_reason reason;
  } cases[] = {{{.flags = PDRT_PLAN_PERSISTENT}, PDRT_REASON_PERSISTENT},
               {{.flags = PDRT_PLAN_INPUT}, PDRT_REASON_INPUT},
               {{.flags = PDRT_PLAN_FETCHED}, PDRT_REASON_FETCHED},
               {{.flags = PDRT_PLAN_ON_HOST}, PDRT_REASON_ON_HOST},
               {{.kind = PDRT_PLAN_KIND_OTHER}, PDRT_REASON_NOT_VECTOR},
               {{.kind = PDRT_PLAN_KIND_SHAPELESS}, PDRT_REASON_NO_SHAPE},
               {{.name = "@EMPTY@"}, PDRT_REASON_RESERVED_NAME}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    describe("a= c=a b<c d<b e=d");
    for (size_t j = 0; j < LETTERS; j++) variables[j].bytes = 4;
    variables[B] = cases[i].b;
    assert_b_is_left_out(cases[i].reason);
  }
  describe("a= c=a b<c d<b e=d");
  operations[3].has_sub_block = true;
  assert_b_is_left_out(PDRT_REASON_SUB_BLOCK);
  describe("a= b<b d<b e=d");
  assert_b_is_left_out(PDRT_REASON_INPUT);
  describe("a= c=a");
  assert_b_is_left_out(PDRT_REASON_UNUSED);
  describe("a= b<a d<b f=d");
  make_view(E, B, 0, 8);
  variables[E].flags |= PDRT_PLAN_FETCHED;
  assert_b_is_left_out(PDRT_REASON_ALIASED);
}

static void a_name_that_only_contains_an_at_sign_is_planned(void **state) {
  (void)state;
  describe("ab=");
  variables[A].name = "w@GRAD";
  variables[B].name = "@";
  assert_int_equal(plan(), 2 * BYTES);
}

static void devices_never_share_memory(void **state) {
  (void)state;
  describe("a= b=a c<b");
  variables[C].device = 1;
  plan();
  assert_int_equal(placements[C].usage.reason, PDRT_REASON_OTHER_DEVICE);
  assert_int_equal(reuses[C].allocation, C);
}

static void a_chain_of_overwrites_needs_one_place(void **state) {
  (void)state;
  describe("a= b<a c<bb d<c");
  assert_int_equal(plan(), BYTES);
  assert_int_equal(placements[D].overwrites, C);
  assert_true(reuses[D].allocation == A && reuses[D].takes_over == C);
}

static void assert_c_overwrites(size_t input) {
  plan();
  assert_int_equal(placements[C].overwrites, input);
  assert_int_equal(reuses[C].takes_over, input);
}

static void only_an_input_that_dies_whole_is_overwritten(void **state) {
  (void)state;
  describe("ab= c<ab d=a");
  assert_c_overwrites(B);
  describe("a= bc<a");
  assert_c_overwrites(PDRT_NO_INDEX);
  describe("a= c<a");
  variables[C].bytes = BYTES + 1;
  assert_c_overwrites(PDRT_NO_INDEX);
  describe("a= c<a d=b");
  make_view(B, A, 0, 8);
  assert_c_overwrites(PDRT_NO_INDEX);
  describe("a= c<ab");
  make_view(B, A, 8, 8);
  assert_c_overwrites(PDRT_NO_INDEX);
  describe("a= c<b");
  make_view(B, A, 0, BYTES);
  assert_int_equal(plan(), BYTES);
}

static void scratch_lasts_one_operation(void **state) {
  (void)state;
  describe("ae= fb=a c=b");
  variables[E].bytes = variables[F].bytes = 1000;
  assert_int_equal(plan(), 2 * BYTES + 1024);
  assert_int_equal(reuses[F].takes_over, E);
}

static void a_reused_allocation_keeps_its_size(void **state) {
  (void)state;
  describe("a= b= c=");
  variables[B].bytes = 1;
  plan();
  assert_true(reuses[C].allocation == A && reuses[C].takes_over == B);
}

static void symbols_size_the_arena_and_the_plan_prints(void **state) {
  (void)state;
  describe("b=a c<b e=d");
  pdrt_plan_dimension dims[] = {{-1}, {256}};
  variables[B] = (pdrt_plan_variable){"b", .rank = 2, .dims = dims};
  variables[C] = (pdrt_plan_variable){"c", .rank = 2, .dims = dims};
  variables[E].flags = PDRT_PLAN_FETCHED;
  make_view(D, C, 8, 16);
  pdrt_plan_options options = {sizeof options, &(pdrt_plan_symbol){PDRT_PLAN_BATCH, 3}, 1};
  pdrt_packing_result result = {sizeof result};
  assert_ok(pdrt_plan_arena(&graph, &options, placements, &result));
  char text[512];
  assert_ok(pdrt_plan_format(&graph, placements, text, sizeof text, NULL));
  assert_string_equal(text,
                      "a: left out (an input)\n"
                      "b[-1,256]: 3072 bytes at 0, operations 0 to 1\n"
                      "c[-1,256]: 3072 bytes at 0, operations 1 to 2, overwrites b\n"
                      "d: 16 bytes at 8, operations 2 to 2, a view of c\n"
                      "e: left out (fetched)\n");
}

static void bad_graphs_are_refused_with_the_cause(void **state) {
  (void)state;
  pdrt_plan_usage usages[LETTERS];
  describe("a= c=a");
  graph.variable_count = 2;
  assert_fails(pdrt_plan_analyze(&graph, usages), PDRT_OUT_OF_RANGE,
               "operation 1: it names variable 2 of 2");
  describe("a= b=a");
  make_view(A, A, 0, 1);
  assert_fails(pdrt_plan_analyze(&graph, usages), PDRT_INVALID_ARGUMENT, "not before it");
  describe("a= b<a");
  operations[1].read_count = 0;
  assert_fails(pdrt_plan_analyze(&graph, usages), PDRT_INVALID_ARGUMENT, "must read the one");
}

enum { SLOT = 64, SLOTS = 4 * LETTERS };

/* Runs the graph on memory whose every slot holds the index of the storage that last wrote it, and
 * checks each read. Storage `i` starts at slot `starts[i]`. */
static void simulate(const size_t *starts) {
  size_t memory[SLOTS] = {0};
  bool written[LETTERS] = {0};
  for (size_t index = 0; index < graph.operation_count; index++) {
    const pdrt_plan_operation *operation = &operations[index];
    for (size_t i = 0; i < operation->read_count + operation->write_count; i++) {
      bool writes = i >= operation->read_count;
      size_t variable = writes ? operation->writes[i - operation->read_count] : operation->reads[i];
      size_t storage = placements[variable].usage.storage;
      if (placements[storage].usage.reason != PDRT_REASON_NONE) continue;
      for (size_t slot = 0; slot < variables[storage].bytes / SLOT; slot++) {
        if (writes && !written[storage]) memory[starts[storage] + slot] = storage;
        assert_int_equal(memory[starts[storage] + slot], storage);
      }
      written[storage] = true;
    }
  }
}

static void describe_at_random(uint64_t *seed) {
  char text[MAX_OPERATIONS * 6 + 1], *next = text;
  for (uint64_t i = 0; i < MAX_OPERATIONS; i++) {
    uint64_t newest = 3 + i * (LETTERS - 3) / MAX_OPERATIONS;
    *next++ = (char)('a' + newest);
    *next++ = test_random_below(seed, 3) ? '<' : '=';
    for (uint64_t reads = test_random_below(seed, 4); reads; reads--) {
      *next++ = (char)('a' + newest - 1 - test_random_below(seed, i % 8 ? 3 : newest));
    }
    *next++ = ' ';
  }
  *next = '\0';
  describe(text);
  for (size_t i = 1; i < LETTERS; i++) {
    if (!test_random_below(seed, 4)) variables[i].bytes = SLOT * (1 + test_random_below(seed, 4));
    if (test_random_below(seed, 6)) continue;
    size_t base = test_random_below(seed, i);
    make_view(i, base, 0, test_random_below(seed, 2) ? variables[base].bytes : SLOT);
  }
}

static void random_graphs_never_lose_a_live_value(void **state) {
  (void)state;
  uint64_t seed = 3;
  for (int round = 0; round < 500; round++) {
    describe_at_random(&seed);
    plan();
    size_t in_arena[LETTERS] = {0}, in_allocations[LETTERS] = {0};
    for (size_t i = 0; i < graph.variable_count; i++) {
      in_arena[i] = placements[i].offset / SLOT;
      in_allocations[i] = 4 * reuses[i].allocation;
      assert_true(variables[reuses[i].allocation].bytes >= variables[i].bytes);
    }
    simulate(in_arena);
    simulate(in_allocations);
  }
}

static void a_long_program_is_planned_at_its_lower_bound(void **state) {
  (void)state;
  enum { COUNT = 100000 };
  static pdrt_plan_variable many[COUNT];
  static pdrt_plan_operation steps[COUNT];
  static pdrt_plan_placement places[COUNT];
  static size_t indices[COUNT];
  for (size_t i = 0; i < COUNT; i++) {
    indices[i] = i;
    many[i] = (pdrt_plan_variable){.kind = PDRT_PLAN_KIND_BYTES, .bytes = BYTES};
    steps[i] = (pdrt_plan_operation){&indices[i ? i - 1 : 0], i ? 1 : 0, &indices[i], 1};
  }
  pdrt_plan_graph chain = {sizeof chain, many, COUNT, steps, COUNT};
  pdrt_packing_result result = {sizeof result};
  assert_ok(pdrt_plan_arena(&chain, NULL, places, &result));
  assert_int_equal(result.height, 2 * BYTES);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(variables_live_until_their_last_read),
      cmocka_unit_test(a_value_is_dead_until_it_is_written_again),
      cmocka_unit_test(a_view_keeps_its_storage_alive),
      cmocka_unit_test(each_rule_leaves_a_variable_out_with_its_reason),
      cmocka_unit_test(a_name_that_only_contains_an_at_sign_is_planned),
      cmocka_unit_test(devices_never_share_memory),
      cmocka_unit_test(a_chain_of_overwrites_needs_one_place),
      cmocka_unit_test(only_an_input_that_dies_whole_is_overwritten),
      cmocka_unit_test(scratch_lasts_one_operation),
      cmocka_unit_test(a_reused_allocation_keeps_its_size),
      cmocka_unit_test(symbols_size_the_arena_and_the_plan_prints),
      cmocka_unit_test(bad_graphs_are_refused_with_the_cause),
      cmocka_unit_test(random_graphs_never_lose_a_live_value),
      cmocka_unit_test(a_long_program_is_planned_at_its_lower_bound),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
