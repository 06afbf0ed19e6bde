/* pdrt check on sound backends, and its command line. */
#include "support/scratch.h"
#include "tools/check/report.h"

#define CHECK(...) test_run((test_command){TEST_LIST(PDRT_COMMAND, "check", __VA_ARGS__)})

/* Passes, and skips no rule but those whose names start with one of `lacking`. */
static void assert_conforms(test_output output, const char *const *lacking) {
  json_t *report = json_of(output);
  json_t *rules = json_at(report, "rules");
  for (size_t i = 0; i < json_array_size(rules); i++) {
    const char *name = json_text_at(json_array_get(rules, i), "name");
    bool is_lacking = false;
    for (const char *const *prefix = lacking; *prefix; prefix++) {
      is_lacking |= strncmp(name, *prefix, strlen(*prefix)) == 0;
    }
    if (strcmp(outcome_of(report, name), is_lacking ? "skipped" : "passed") != 0) {
      const char *detail = json_string_value(json_at(verdict_of(report, name), "detail"));
      fail_test("%s: %s: %s\n%s", name, outcome_of(report, name), detail ? detail : "", output.err);
    }
  }
  assert_exits(output, 0);
  assert_true(json_is_true(json_at(report, "conforms")));
}

static void the_cpu_conforms_on_every_instruction_set(void **state) {
  (void)state;
  for (const char *const *isa = TEST_LIST("baseline", "avx2", "avx512"); *isa; isa++) {
    test_command command = {TEST_LIST(PDRT_COMMAND, "check", "--json"),
                            TEST_LIST("PDRT_BACKEND=cpu", scratch_text("PDRT_CPU_ISA=%s", *isa))};
    assert_conforms(test_run(command), TEST_LIST("native."));
  }
}

static void the_lazy_backend_conforms(void **state) {
  (void)state;
  test_output output = CHECK("--json", "--plugin", LAZY_LIBRARY, "--device", "1");
  assert_conforms(output, TEST_LIST("native.", "threads.", "kernel.threads", "stream.inline",
                                    "memory.host_access"));
  assert_int_equal(json_integer_value(json_at(json_of(output), "device")), 1);
}

static void run_cmake(const char *const *arguments) {
  assert_exits(test_run((test_command){arguments}), 0);
}

static void the_example_builds_from_the_headers_alone_and_conforms(void **state) {
  (void)state;
  const char *source = scratch_path("example");
  const char *build = scratch_path("build");
  const char *headers = SOURCE_DIR "/include";
  const char *example = SOURCE_DIR "/examples/plugin";
  run_cmake(
      TEST_LIST(CMAKE_COMMAND, "-E", "copy_directory", headers, scratch_path("prefix/include")));
  run_cmake(TEST_LIST(CMAKE_COMMAND, "-E", "copy_directory", example, source));
  run_cmake(TEST_LIST(CMAKE_COMMAND, "-S", source, "-B", build, "-G", CMAKE_GENERATOR,
                      "-DCMAKE_C_FLAGS=-Wall -Wextra -Werror",
                      scratch_text("-DCMAKE_C_COMPILER=%s", C_COMPILER),
                      scratch_text("-DCMAKE_PREFIX_PATH=%s", scratch_path("prefix"))));
  run_cmake(TEST_LIST(CMAKE_COMMAND, "--build", build));

  test_command command = {
      TEST_LIST(PDRT_COMMAND, "check", "--json", "--plugin", "libpdrt_example.so"),
      .directory = build};
  assert_conforms(
      test_run(command),
      TEST_LIST("stream.inline", "concurrent.kernels", "host_memory.kernels", "host_memory.matmul",
                "range.", "native.", "threads.", "kernel.", "source.", "storage.", "opcode.",
                "row.", "segment.", "index.", "matmul."));
}

static void rules_are_picked_by_name_and_topic(void **state) {
  (void)state;
  test_output output = CHECK("--backend", "cpu", "native", "stream.order");
  assert_exits(output, 0);
  assert_mentions(output.out, "Checking cpu:0");
  assert_mentions(output.out, "passed   stream.order ");
  assert_mentions(output.out, "the device has no native streams");
  assert_mentions(output.out, "3 passed, 0 failed, 2 skipped\n");
}

static void listing_loads_no_backend(void **state) {
  (void)state;
  test_output output = CHECK("--backend", "none", "--list", "--json", "copy");
  assert_exits(output, 0);
  json_t *rules = json_at(json_of(output), "rules");
  assert_int_equal(json_array_size(rules), 4);
  assert_string_equal(json_text_at(rules, "0/name"), "copy.host_to_device");
  assert_mentions(CHECK("--list").out, "callback.once ");
}

static void bad_usage_exits_with_2(void **state) {
  (void)state;
  static const char *const cases[][3] = {
      {"stream.", NULL, "no rule or topic 'stream.'"},
      {"--timeout=0", NULL, "above 0"},
      {"--timeout=soon", NULL, "'soon'"},
      {"--device=1", NULL, "goes with --plugin"},
      {"--plugin=a.so", "--device=-1", "'-1'"},
      {"--plugin=a.so", "--backend=cpu", "not both"},
      {"--plugin=missing.so", NULL, "missing.so"},
      {"--backend=cpu:first", NULL, "'first'"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    test_output output = CHECK("--json", cases[i][0], cases[i][1]);
    assert_exits(output, 2);
    assert_mentions(json_text_at(json_of(output), "error/message"), cases[i][2]);
  }
}

static void a_missing_device_exits_with_1(void **state) {
  (void)state;
  test_output output = CHECK("--backend", "cpu:7");
  assert_exits(output, 1);
  assert_string_equal(output.out, "");
  assert_mentions(output.err, "7");
}

static void a_file_that_is_no_plugin_fails_the_first_rule(void **state) {
  (void)state;
  test_output output = CHECK("--plugin", scratch_write("notes.so", "not a library"), "copy");
  assert_exits(output, 1);
  assert_mentions(output.out, "FAILED   plugin.load");
  assert_mentions(output.out, "0 passed, 1 failed, 0 skipped, 5 not run\n");
}

int main(void) {
  test_clear_settings();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_cpu_conforms_on_every_instruction_set),
      cmocka_unit_test(the_lazy_backend_conforms),
      cmocka_unit_test(the_example_builds_from_the_headers_alone_and_conforms),
      cmocka_unit_test(rules_are_picked_by_name_and_topic),
      cmocka_unit_test(listing_loads_no_backend),
      cmocka_unit_test(bad_usage_exits_with_2),
      cmocka_unit_test(a_missing_device_exits_with_1),
      cmocka_unit_test(a_file_that_is_no_plugin_fails_the_first_rule),
  };
  return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
