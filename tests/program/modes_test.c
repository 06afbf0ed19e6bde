/* The three memory modes: the same bits, in the memory that each promises. */
#include <stdio.h>

#include "program/fixture.h"

/* ---- Random programs, over values of the shape [batch, WIDTH] ---- */

enum { WIDTH = 8, STEPS = 24, MAX_BATCH = 4200 };

static const char *const texts[] = {
    "y = a + b",
    "y = tanh(a) * b",
    "y = a - row_mean(b)",
    "y = a / (1 + sum(abs(b)))", /* scratch that comes and goes with the batch */
    "t = a * 0.5; y = t + col_sum(t) / batch - b",
    "y = a; a = b * 0.75", /* an update in place */
};

static void add_random_step(uint64_t *seed, size_t count) {
  char y[24];
  char a[24];
  char b[24];
  char renames[96];
  snprintf(y, sizeof y, "v%zu", count);
  snprintf(a, sizeof a, "v%zu", count - 1 - (size_t)test_random_below(seed, count < 3 ? count : 3));
  snprintf(b, sizeof b, "v%zu", (size_t)test_random_below(seed, count));
  snprintf(renames, sizeof renames, "y=%s a=%s b=%s", y, a, b);
  size_t choice = test_random_below(seed, COUNT_OF(texts) + 2);
  if (choice < COUNT_OF(texts)) {
    assert_ok(pdrt_program_expr(program, texts[choice], renames));
  } else if (choice == COUNT_OF(texts)) {
    assert_ok(pdrt_program_matmul(program, y, a, "w", NULL));
  } else {
    assert_ok(pdrt_program_reshape(program, "flat", a, "8*batch"));
    assert_ok(pdrt_program_reshape(program, y, "flat", "batch, 8"));
  }
  /* Every value counts towards the result, some soon and some at the very end. */
  snprintf(renames, sizeof renames, "y=%s", y);
  if (count % 3) assert_ok(pdrt_program_expr(program, "total += y", renames));
}

static void record_random_program(uint64_t seed) {
  assert_ok(pdrt_program_input(program, "x", PDRT_F32, "batch, 8"));
  assert_ok(pdrt_program_input(program, "weights", PDRT_F32, "8, 8"));
  assert_ok(pdrt_program_expr(program, "w = sin(weights) / 3", NULL));
  assert_ok(pdrt_program_expr(program, "v0 = sin(x); total = 0 * x", NULL));
  for (size_t count = 1; count <= STEPS; count++) add_random_step(&seed, count);
  for (size_t count = 0; count <= STEPS; count += 3) {
    char renames[16];
    snprintf(renames, sizeof renames, "y=v%zu", count);
    assert_ok(pdrt_program_expr(program, "total += y", renames));
  }
  assert_ok(pdrt_program_fetch(program, "total v7 w"));
}

/* Fills what the allocator has cached, and so the next arena, with NaNs. */
static void poison_the_cache(void) {
  pdrt_vector *filler;
  assert_ok(pdrt_vector_create(device, PDRT_U8, pdrt_shape_1d(statistics().largest_hole), &filler));
  assert_ok(pdrt_vector_fill(filler, pdrt_integer(0xff), NULL));
  pdrt_vector_release(filler);
}

static uint64_t hash_of_run(size_t batch) {
  static float values[MAX_BATCH * WIDTH];
  put_counting(scope, "x", pdrt_shape_2d(batch, WIDTH), 1);
  if (pdrt_device_describe(device)->host_accessible) poison_the_cache();
  run();
  uint64_t hash = 0;
  for (int i = 0; i < 2; i++) {
    assert_ok(pdrt_vector_read(found(i ? "v7" : "total"), values, batch * WIDTH * sizeof *values));
    for (size_t j = 0; j < batch * WIDTH; j++) {
      uint32_t bits;
      assert_true(values[j] == values[j]);
      memcpy(&bits, &values[j], sizeof bits);
      hash = hash * 1000003 + bits;
    }
  }
  return hash;
}

static void random_programs_give_the_same_bits_in_every_mode(void **state) {
  (void)state;
  const size_t batches[] = {5, 1, 0, 33, 2, MAX_BATCH, 5};
  bool is_quick = pdrt_device_describe(device)->host_accessible;
  put_counting(scope, "weights", pdrt_shape_2d(WIDTH, WIDTH), 0);
  for (uint64_t seed = 0; seed < (is_quick ? 25 : 2); seed++) {
    uint64_t hashes[COUNT_OF(all_modes)][COUNT_OF(batches)] = {0};
    for (size_t mode = 0; mode < COUNT_OF(all_modes); mode++) {
      start_program(all_modes[mode]);
      record_random_program(seed);
      for (size_t i = 0; i < COUNT_OF(batches); i++) {
        if (is_quick || batches[i] < MAX_BATCH) hashes[mode][i] = hash_of_run(batches[i]);
      }
      assert_memory_equal(hashes[mode], hashes[0], sizeof hashes[0]);
    }
    assert_int_equal(hashes[0][0], hashes[0][COUNT_OF(batches) - 1]);
  }
}

/* ---- A chain of ten element-wise steps on n floats ---- */

static void record_chain(void) {
  assert_ok(pdrt_program_input(program, "x", PDRT_F32, "n"));
  assert_ok(pdrt_program_expr(program, "h = x + 1", NULL));
  for (int i = 0; i < 9; i++) assert_ok(pdrt_program_expr(program, "y = x + 1", "y=h x=h"));
  assert_ok(pdrt_program_expr(program, "out = h * 2", NULL));
  assert_ok(pdrt_program_fetch(program, "out"));
}

static pdrt_program_memory measure(size_t size) {
  pdrt_program_memory memory = {sizeof memory};
  put_counting(scope, "x", pdrt_shape_1d(size), 0);
  assert_ok(pdrt_program_measure(program, scope, NULL, 0, &memory));
  return memory;
}

static void each_mode_takes_the_memory_that_was_measured(void **state) {
  (void)state;
  /* In place and the output; two neighbours; and all eleven. */
  const size_t expected[] = {2 * 4096, 2 * 4096, 11 * 4096};
  for (size_t mode = 0; mode < COUNT_OF(all_modes); mode++) {
    start_program(all_modes[mode]);
    record_chain();
    pdrt_program_memory memory = measure(1024);
    const size_t measured[] = {memory.plan_bytes, memory.collect_bytes, memory.keep_bytes};
    assert_memory_equal(measured, expected, sizeof expected);

    assert_ok(pdrt_allocator_reset_peaks(device));
    size_t before = statistics().live;
    run();
    assert_int_equal(statistics().peak_live - before, expected[mode]);
    assert_int_equal(statistics().live - before, 4096);
    assert_ok(pdrt_scope_erase(scope, (const char *[]){"out"}, 1));
  }
}

static void a_plan_serves_smaller_shapes_and_grows_for_larger(void **state) {
  (void)state;
  record_chain();
  assert_int_equal(measure(1024).arena_bytes, 4096);
  assert_int_equal(measure(2).arena_bytes, 4096);
  run();
  assert_floats(found("out"), 20, 22);
  assert_int_equal(measure(4096).arena_bytes, 16384);
  assert_int_equal(measure(1024).arena_bytes, 16384);
}

static void a_repeated_run_asks_the_backend_for_no_memory(void **state) {
  (void)state;
  for (size_t mode = 0; mode < COUNT_OF(all_modes); mode++) {
    start_program(all_modes[mode]);
    record_chain();
    put_counting(scope, "x", pdrt_shape_1d(64), 0);
    uint64_t early = 0;
    for (int step = 0; step < 1000; step++) {
      assert_ok(pdrt_program_run(program, scope, NULL, 0, stream_a));
      if (step == 3) early = statistics().backend_allocations;
    }
    assert_int_equal(statistics().backend_allocations, early);
  }
}

static void the_plan_says_where_each_variable_lives_or_why_not(void **state) {
  (void)state;
  assert_ok(pdrt_program_input(program, "x", PDRT_F32, "n, 64"));
  assert_ok(pdrt_program_expr(program, "a = x + 1", NULL));
  assert_ok(pdrt_program_expr(program, "b = a * 2", NULL));
  assert_ok(pdrt_program_expr(program, "c = b - col_sum(b)", NULL));
  assert_ok(pdrt_program_slice_rows(program, "row", "c", "1", "1"));
  assert_ok(pdrt_program_fetch(program, "row"));
  put_counting(scope, "x", pdrt_shape_2d(4, 64), 0);
  char text[1024];
  size_t length;
  assert_ok(pdrt_program_format_plan(program, scope, NULL, 0, text, sizeof text, &length));
  assert_int_equal(length, strlen(text));
  const char *const lines[] = {
      "arena: 1536 bytes (lower bound 1536)\n",
      "x f32[4,64]: not in the arena: an input\n",
      "a f32[4,64]: 1024 bytes at ",
      ", operations 2 to 3, over a\n",
      "c f32[4,64]: not in the arena: aliased by a view that must be kept\n",
      "row f32[1,64]: a view of c from byte 256\n",
      "scratch: 512 bytes at "};
  for (size_t i = 0; i < COUNT_OF(lines); i++) {
    if (!strstr(text, lines[i])) fail_test("'%s' is not in\n%s", lines[i], text);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      program_test(random_programs_give_the_same_bits_in_every_mode),
      program_test(each_mode_takes_the_memory_that_was_measured),
      program_test(a_plan_serves_smaller_shapes_and_grows_for_larger),
      program_test(a_repeated_run_asks_the_backend_for_no_memory),
      program_test(the_plan_says_where_each_variable_lives_or_why_not),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
