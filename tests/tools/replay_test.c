/* pdrt replay, and through it how little the allocator wastes. */
#include <stdio.h>
#include <unistd.h>

#include <pdrt/pdrt.h>

#include "support/scratch.h"
#include "tools/json.h"

#define MIB (INT64_C(1) << 20)
#define HEADER "id,lower,upper,size\n"
#define replay(...) test_run((test_command){TEST_LIST(PDRT_COMMAND, "replay", __VA_ARGS__)})

static json_int_t integer_at(test_output output, const char *path) {
  json_t *value = json_at(json_of(output), path);
  assert_true(json_is_integer(value));
  return json_integer_value(value);
}

static void reports_live_reserved_planned_and_time(void **state) {
  (void)state;
  /* The hole that a leaves is too small for c, which a plan would put first. */
  const char *log =
      scratch_write("log.csv", HEADER "a,0,2,4194304\nb,1,4,2097152\nc,2,4,6291456\n");
  test_output output = replay(log, "--json");
  assert_exits(output, 0);
  assert_int_equal(integer_at(output, "peak_live"), 8 * MIB);
  assert_int_equal(integer_at(output, "peak_reserved"), 12 * MIB);
  assert_int_equal(integer_at(output, "planned"), 8 * MIB);
  assert_true(json_number_value(json_at(json_of(output), "ns_per_pair")) > 0);
  assert_mentions(replay(log).out, "1.500 x live");

  output = replay(log, "--json", "--limit", "8MiB");
  assert_exits(output, 0);
  assert_int_equal(integer_at(output, "peak_reserved"), 8 * MIB);
}

static void tells_fragmentation_from_not_fitting(void **state) {
  (void)state;
  const char *log = scratch_write("log.csv", HEADER
                                  "a,0,1,524288\nb,0,3,524288\nc,0,1,524288\n"
                                  "d,0,3,524288\nlate,2,3,1048576\n");
  test_output output = replay(log, "--limit=2MiB", "--json");
  assert_exits(output, 1);
  assert_string_equal(json_text_at(json_of(output), "refusal/cause"), "fragmentation");
  assert_string_equal(json_text_at(json_of(output), "refusal/id"), "late");
  assert_int_equal(integer_at(output, "refusal/line"), 6);
  assert_mentions(replay(log, "--limit=2MiB").out, "and so is a static plan");

  output = replay(log, "--limit=1MiB");
  assert_exits(output, 1);
  assert_mentions(output.out, "really does not fit");
  assert_exits(replay(log, "--limit=0"), 1);
}

static void a_log_larger_than_the_machine_runs(void **state) {
  (void)state;
  const char *log = scratch_write("log.csv", HEADER "a,0,2,1099511627776\nb,1,2,1099511627776\n");
  assert_int_equal(integer_at(replay(log, "--json"), "peak_reserved"), INT64_C(1) << 41);
  log = scratch_write("vast.csv", HEADER "a,0,2,2305843009213693952\n");
  assert_exits(replay(log), 1);
}

static void lifetimes_are_half_open_and_may_be_empty(void **state) {
  (void)state;
  const char *log =
      scratch_write("log.csv", HEADER "b,5,9,1000\na,-3,5,1000\nnever,4,4,9999\nnothing,0,9,0\n");
  assert_int_equal(integer_at(replay(log, "--json"), "peak_live"), 1000);
  assert_int_equal(integer_at(replay(log, "--json", "--page-size=256"), "peak_reserved"), 1024);
  log = scratch_write("empty.csv", HEADER);
  test_output output = replay(log, "--json", "--svg", scratch_path("empty.svg"));
  assert_exits(output, 0);
  assert_int_equal(integer_at(output, "peak_reserved"), 0);
}

static void the_environment_does_not_change_the_answer(void **state) {
  (void)state;
  const char *log = scratch_write("log.csv", HEADER "a,0,1,8388608\n");
  assert_exits(test_run((test_command){TEST_LIST(PDRT_COMMAND, "replay", log),
                                       TEST_LIST("PDRT_MEMORY_LIMIT=1MiB", "PDRT_BACKEND=absent")}),
               0);
}

/* Training steps whose sizes follow a random length. */
static const char *write_training_log(void) {
  enum { STEPS = 40, LAYERS = 30 };
  const char *path = scratch_path("training.csv");
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs(HEADER, file);
  uint64_t seed = 5;
  for (int step = 0; step < STEPS; step++) {
    int length = 100 + (int)test_random_below(&seed, 400), start = step * 4 * LAYERS;
    for (int layer = 0; layer < LAYERS; layer++) {
      int bytes = length * 40000 * (1 + layer % 4), time = start + 2 * layer;
      fprintf(file, "t%d,%d,%d,%d\n", time, time, time + 2, bytes);
      fprintf(file, "s%d,%d,%d,%d\n", time, time + 1, start + 4 * LAYERS - 2 * layer, bytes);
    }
  }
  assert_int_equal(fclose(file), 0);
  return path;
}

static void changing_shapes_waste_little(void **state) {
  (void)state;
  const char *log = write_training_log();
  test_output output = replay(log, "--json");
  json_int_t live = integer_at(output, "peak_live");
  assert_in_range(integer_at(output, "peak_reserved"), live, live + live / 5);
  assert_in_range(integer_at(replay(log, "--json", "--segments"), "peak_reserved"), live,
                  live + live / 4);
  assert_exits(replay(log, scratch_text("--limit=%lld", live + live / 20 + 8 * MIB)), 0);
}

static void reads_what_the_recorder_writes(void **state) {
  (void)state;
  pdrt_device *device;
  pdrt_buffer *buffers[3];
  assert_ok(pdrt_device_open(NULL, "cpu", &device));
  assert_ok(pdrt_allocator_start_recording(device));
  for (size_t i = 0; i < 3; i++) {
    assert_ok(pdrt_buffer_create(device, (i + 1) * 3 * MIB, NULL, &buffers[i]));
    if (i) pdrt_buffer_release(buffers[i - 1]);
  }
  const char *log = scratch_path("recorded.csv");
  assert_ok(pdrt_allocator_stop_recording(device, log));
  pdrt_memory_statistics real = {sizeof real};
  assert_ok(pdrt_allocator_statistics(device, PDRT_MEMORY_DEVICE, &real));
  pdrt_buffer_release(buffers[2]);
  pdrt_device_release(device);
  test_output output = replay(log, "--json");
  assert_int_equal(integer_at(output, "peak_live"), 15 * MIB);
  assert_int_equal(integer_at(output, "peak_reserved"), real.peak_reserved);
}

static void draws_live_reserved_and_where_it_ran_out(void **state) {
  (void)state;
  const char *log = scratch_write("<a&b>.csv", HEADER "a,0,9,3000000\nb,4,6,3000000\n");
  const char *path = scratch_path("memory.svg");
  assert_exits(replay(log, "--svg", path, "--limit=5MB"), 1);
  const char *svg = scratch_read(path, NULL);
  assert_mentions(svg, "&#60;a&#38;b&#62;.csv");
  assert_mentions(svg, "<path class=\"live\" d=\"M100 840.0H100V");
  assert_mentions(svg, "<path class=\"reserved\" d=\"M100 840.0H100V");
  assert_mentions(svg, "<path class=\"refusal\" d=\"M722.2 "); /* 4 / 9 of the way */
  assert_mentions(svg, "</svg>\n");
}

static void a_bad_log_or_flag_is_named_and_writes_nothing(void **state) {
  (void)state;
  const char *const logs[][2] = {{HEADER "a,0,1,8\nb,0,1,-8\n", "line 3"},
                                 {HEADER "a,2,1,8\n", "line 2"},
                                 {HEADER "a,0,1,lots\n", "lots"},
                                 {"id,lower,upper\na,0,1\n", "size"}};
  const char *svg = scratch_path("memory.svg");
  for (size_t i = 0; i < COUNT_OF(logs); i++) {
    test_output output = replay(scratch_write("bad.csv", logs[i][0]), "--svg", svg);
    assert_exits(output, 2);
    assert_mentions(output.err, logs[i][1]);
    assert_int_not_equal(access(svg, F_OK), 0);
  }
  const char *log = scratch_write("log.csv", HEADER);
  const char *const flags[][2] = {{"--limit=plenty", "plenty"},
                                  {"--page-size=3MiB", "power of two"},
                                  {"second.csv", "two logs"}};
  for (size_t i = 0; i < COUNT_OF(flags); i++) {
    test_output output = replay(log, flags[i][0]);
    assert_exits(output, 2);
    assert_mentions(output.err, flags[i][1]);
  }
  assert_exits(replay(log, "--segments", "--page-size=2MiB"), 2);
  assert_exits(replay("--json"), 2);
}

int main(void) {
  test_clear_settings();
  const struct CMUnitTest tests[] = {
      scratch_test(reports_live_reserved_planned_and_time),
      scratch_test(tells_fragmentation_from_not_fitting),
      scratch_test(a_log_larger_than_the_machine_runs),
      scratch_test(lifetimes_are_half_open_and_may_be_empty),
      scratch_test(the_environment_does_not_change_the_answer),
      scratch_test(changing_shapes_waste_little),
      scratch_test(reads_what_the_recorder_writes),
      scratch_test(draws_live_reserved_and_where_it_ran_out),
      scratch_test(a_bad_log_or_flag_is_named_and_writes_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
