#include "base/settings.h"

#include <limits.h>
#include <locale.h>

#include "support/comma_locale.h"
#include "support/process.h"
#include "support/scratch.h"

/* The result lasts until the next call. */
static const pdrt_settings *read_with(const char *name, const char *value) {
  static pdrt_settings settings;
  pdrt_settings read;
  assert_ok(pdrt_settings_read(&(pdrt_setting){name, value}, name ? 1 : 0, &read));
  pdrt_settings_destroy(&settings);
  settings = read;
  return &settings;
}

static uint64_t limit_of_1000_bytes(const char *value) {
  return pdrt_settings_memory_limit(read_with("PDRT_MEMORY_LIMIT", value), 1000);
}

static int64_t threshold(const char *value) {
  return read_with("PDRT_COLLECT_THRESHOLD", value)->collect_threshold;
}

static void nothing_set_gives_the_defaults(void **state) {
  (void)state;
  const pdrt_settings *settings = read_with(NULL, NULL);
  assert_true(settings->backend.automatic);
  assert_null(settings->plugins_conf);
  assert_int_equal(pdrt_settings_memory_limit(settings, 1000), UINT64_MAX);
  assert_int_equal(settings->collect_threshold, 0);
  assert_true(settings->eager_delete_scope);
  assert_false(settings->benchmark);
  assert_null(settings->trace);
  assert_int_equal(settings->log_level, 0);
  for (size_t i = 0; i < pdrt_setting_count(); i++) {
    pdrt_setting_info info = pdrt_settings_describe(settings, i);
    assert_int_equal(info.source, PDRT_SETTING_DEFAULT);
    assert_null(pdrt_settings_given(settings, info.name));
  }
  assert_null(pdrt_settings_given(settings, "HOME"));
}

static void expect_backend(const pdrt_settings *settings, const char *value,
                           pdrt_setting_source source) {
  pdrt_setting_info info = pdrt_settings_describe(settings, 0);
  assert_string_equal(info.name, "PDRT_BACKEND");
  assert_string_equal(info.value, value);
  assert_string_equal(settings->backend.name.text, value);
  assert_int_equal(info.source, source);
}

static void the_host_beats_the_environment(void **state) {
  (void)state;
  setenv("PDRT_BACKEND", "outer", 1);
  expect_backend(read_with(NULL, NULL), "outer", PDRT_SETTING_ENVIRONMENT);
  setenv("PDRT_BACKEND", "not even valid", 1);
  expect_backend(read_with("PDRT_BACKEND", "inner"), "inner", PDRT_SETTING_HOST);
  expect_backend(read_with("PDRT_BACKEND", NULL), "auto", PDRT_SETTING_DEFAULT);
  setenv("PDRT_BACKEND", "", 1);
  expect_backend(read_with(NULL, NULL), "auto", PDRT_SETTING_DEFAULT);
  test_clear_settings();
}

static void values_are_read_as_people_type_them(void **state) {
  (void)state;
  assert_int_equal(limit_of_1000_bytes("512MiB"), 536870912);
  assert_int_equal(limit_of_1000_bytes("80%"), 800);
  assert_int_equal(limit_of_1000_bytes(" 12.5 % "), 125);
  assert_int_equal(limit_of_1000_bytes("100%"), 1000);
  assert_int_equal(limit_of_1000_bytes("OFF"), UINT64_MAX);
  assert_int_equal(threshold("2kB"), 2000);
  assert_int_equal(threshold("off"), -1);
  assert_int_equal(threshold("-7"), -1);
  assert_int_equal(threshold("-0"), 0);
  assert_int_equal(threshold("18446744073709551615"), INT64_MAX);
  assert_true(read_with("PDRT_BENCHMARK", "True")->benchmark);
  assert_false(read_with("PDRT_EAGER_DELETE_SCOPE", "0\r")->eager_delete_scope);
  assert_int_equal(read_with("PDRT_LOG", "DEBUG")->log_level, PDRT_LOG_DEBUG);
  assert_string_equal(pdrt_settings_given(read_with("PDRT_CPU_ISA", " AVX2 "), "PDRT_CPU_ISA"),
                      "avx2");
  assert_string_equal(read_with("PDRT_TRACE", " My Trace.json")->trace, " My Trace.json");
}

static void a_bad_value_names_its_setting_and_source(void **state) {
  (void)state;
  static const pdrt_setting cases[] = {{"PDRT_BACKEND", "a b"},
                                       {"PDRT_MEMORY_LIMIT", "lots"},
                                       {"PDRT_MEMORY_LIMIT", "0"},
                                       {"PDRT_MEMORY_LIMIT", "0%"},
                                       {"PDRT_MEMORY_LIMIT", "101%"},
                                       {"PDRT_MEMORY_LIMIT", "nan%"},
                                       {"PDRT_MEMORY_LIMIT", "0x10%"},
                                       {"PDRT_MEMORY_LIMIT", "12,5%"},
                                       {"PDRT_MEMORY_LIMIT", "5%%"},
                                       {"PDRT_MEMORY_LIMIT", "0.8"},
                                       {"PDRT_THREADS", "0"},
                                       {"PDRT_THREADS", "1025"},
                                       {"PDRT_THREADS", "2.5"},
                                       {"PDRT_CPU_ISA", "sse9"},
                                       {"PDRT_COLLECT_THRESHOLD", "never"},
                                       {"PDRT_EAGER_DELETE_SCOPE", "2"},
                                       {"PDRT_BENCHMARK", "maybe"},
                                       {"PDRT_LOG", "loud"}};
  pdrt_settings settings;
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    const char *name = cases[i].name, *value = cases[i].value;
    assert_fails(pdrt_settings_read(&cases[i], 1, &settings), PDRT_INVALID_ARGUMENT,
                 scratch_text("%s, from the host's options: '%s'", name, value));
    setenv(name, value, 1);
    assert_fails(pdrt_settings_read(NULL, 0, &settings), PDRT_INVALID_ARGUMENT,
                 scratch_text("%s, from the environment: '%s'", name, value));
    unsetenv(name);
  }
}

static void unknown_nameless_and_overlong_settings_are_refused(void **state) {
  (void)state;
  pdrt_settings settings;
  pdrt_setting unknown = {"PDRT_THREAD", "2"};
  assert_fails(pdrt_settings_read(&unknown, 1, &settings), PDRT_INVALID_ARGUMENT, "'PDRT_THREAD'");
  assert_fails(pdrt_settings_read(NULL, 1, &settings), PDRT_INVALID_ARGUMENT, "no name");
  pdrt_setting overlong = {"PDRT_TRACE", scratch_text("%*s", PATH_MAX, "x")};
  assert_fails(pdrt_settings_read(&overlong, 1, &settings), PDRT_LIMIT_EXCEEDED, "PDRT_TRACE");
}

static void a_decimal_comma_locale_changes_nothing(void **state) {
  (void)state;
  test_use_comma_locale();
  assert_int_equal(limit_of_1000_bytes("12.5%"), 125);
  assert_int_equal(limit_of_1000_bytes("1.5kB"), 1500);
  setlocale(LC_NUMERIC, "C");
}

static void the_manual_has_the_same_table(void **state) {
  (void)state;
  const pdrt_settings *settings = read_with(NULL, NULL);
  const char *table = "|---|---|---|\n";
  for (size_t i = 0; i < pdrt_setting_count(); i++) {
    pdrt_setting_info info = pdrt_settings_describe(settings, i);
    const char *shown = info.default_value ? scratch_text("`%s`", info.default_value) : "unset";
    table = scratch_text("%s| `%s` | %s | %s |\n", table, info.name, shown, info.description);
  }
  assert_mentions(scratch_read(DOCS_DIR "/settings.md", NULL), scratch_text("%s\n", table));
}

int main(void) {
  test_clear_settings();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(nothing_set_gives_the_defaults),
      cmocka_unit_test(the_host_beats_the_environment),
      cmocka_unit_test(values_are_read_as_people_type_them),
      cmocka_unit_test(a_bad_value_names_its_setting_and_source),
      cmocka_unit_test(unknown_nameless_and_overlong_settings_are_refused),
      cmocka_unit_test(a_decimal_comma_locale_changes_nothing),
      cmocka_unit_test(the_manual_has_the_same_table)};
  return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
