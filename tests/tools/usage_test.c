#include <pdrt/host.h>

#include "tools/json.h"

#define RUN(...) test_run((test_command){TEST_LIST(PDRT_COMMAND, __VA_ARGS__)})

static void help_and_version_go_to_standard_output(void **state) {
  (void)state;
  test_output output = RUN("--help");
  assert_exits(output, 0);
  assert_mentions(output.out, "  info  ");
  assert_mentions(RUN("info", "--help").out, "Usage: pdrt info");
  assert_mentions(RUN("--version").out, pdrt_version());
}

static void expect_bad_usage(test_output output, const char *words) {
  assert_exits(output, 2);
  assert_mentions(output.err, words);
  assert_string_equal(output.out, "");
}

static void bad_usage_exits_with_2(void **state) {
  (void)state;
  expect_bad_usage(test_run((test_command){TEST_LIST(PDRT_COMMAND)}), "a command is needed");
  expect_bad_usage(RUN("inof"), "no command 'inof'");
  expect_bad_usage(RUN("info", "--colour"), "--colour");
  expect_bad_usage(RUN("info", "extra"), "Too many arguments");
}

static void expect_json_error(test_output output, const char *words) {
  assert_exits(output, 2);
  assert_mentions(json_text_at(json_of(output), "error/message"), words);
}

static void under_json_even_usage_is_json(void **state) {
  (void)state;
  expect_json_error(RUN("info", "--colour", "--json"), "--colour");
  expect_json_error(RUN("--json", "info", "--colour"), "--colour");
  expect_json_error(RUN("--json"), "a command is needed");
  assert_mentions(json_text_at(json_of(RUN("--version", "--json")), "text"), pdrt_version());
}

static void any_bytes_become_valid_json_text(void **state) {
  (void)state;
#define LOST "\xef\xbf\xbd"
  expect_json_error(RUN("--json", "\"\\\x01é€😀\xff|\xc0\x80|\xed\xa0\x80|\xe2\x82"),
                    "'\"\\\x01é€😀" LOST "|" LOST LOST "|" LOST LOST LOST "|" LOST LOST "'");
}

static void output_that_cannot_be_written_is_an_error(void **state) {
  (void)state;
  const char *const *lines[] = {TEST_LIST(PDRT_COMMAND, "--help"), TEST_LIST(PDRT_COMMAND, "info"),
                                TEST_LIST(PDRT_COMMAND, "info", "--json")};
  for (size_t i = 0; i < COUNT_OF(lines); i++) {
    test_output output = test_run((test_command){lines[i], .output_path = "/dev/full"});
    assert_exits(output, 2);
    assert_mentions(output.err, "cannot write to standard output");
  }
}

int main(void) {
  test_clear_settings();
  const struct CMUnitTest tests[] = {cmocka_unit_test(help_and_version_go_to_standard_output),
                                     cmocka_unit_test(bad_usage_exits_with_2),
                                     cmocka_unit_test(under_json_even_usage_is_json),
                                     cmocka_unit_test(any_bytes_become_valid_json_text),
                                     cmocka_unit_test(output_that_cannot_be_written_is_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
