#include <stdio.h>

#include "plugin/fixture.h"
#include "tools/json.h"

static void use_conf(const char *text) {
  setenv("PDRT_PLUGINS_CONF", scratch_write("plugins.conf", text), 1);
}

static void use_a_backend_in_each_state(void) {
  scratch_write_bytes("cut.so", scratch_read(FAKE_FILE("sound"), NULL), 5000);
  use_conf("[cut]\nlibrary = cut.so\npriority = 9\n"
    FAKE_SECTION("absent", "none", 8) "install_hint = Ask for it\n"
    FAKE_SECTION("bare", "driverless", 7) "driver_hint = Get the driver\n"
    FAKE_SECTION("empty", "sound", 6) "devices = 0\n"
    FAKE_SECTION("faulty", "sound", 5) "fail = open\n"
    FAKE_SECTION("good", "sound", 4) "devices = 2\ndevice_name = \"X\\\xff\"\n");
}

/* Each argument may be NULL. */
static test_output run_info(const char *variable, const char *flag) {
  return test_run((test_command){TEST_LIST(PDRT_COMMAND, "info", flag), TEST_LIST(variable)});
}

static void json_lists_every_backend_with_its_state(void **state) {
  (void)state;
  use_a_backend_in_each_state();
  test_output output = run_info("PDRT_MEMORY_LIMIT=80%", "--json");
  assert_exits(output, 0);
  json_t *report = json_of(output);
  static const char *const unusable[][3] = {{"cut", "refused", "truncated"},
                                            {"absent", "not installed", "libfake_none.so"},
                                            {"bare", "no driver", "libfake_driver.so"},
                                            {"empty", "no device", "finds none"},
                                            {"faulty", "failed", "cannot open"}};
  for (size_t i = 0; i < COUNT_OF(unusable); i++) {
    json_t *backend = json_array_get(json_at(report, "backends"), i);
    assert_string_equal(json_text_at(backend, "name"), unusable[i][0]);
    assert_string_equal(json_text_at(backend, "state"), unusable[i][1]);
    assert_mentions(json_text_at(backend, "reason"), unusable[i][2]);
  }
  assert_string_equal(json_text_at(report, "backends/5/state"), "available");
  assert_string_equal(json_text_at(report, "backends/5/devices/1/name"), "X\\\xef\xbf\xbd 1");
  assert_int_equal(json_integer_value(json_at(report, "backends/5/devices/1/memory_bytes")),
                   6442450944);
  assert_string_equal(json_text_at(report, "selected/backend"), "good");
  assert_string_equal(json_text_at(report, "settings/PDRT_MEMORY_LIMIT/value"), "80%");
  assert_string_equal(json_text_at(report, "settings/PDRT_MEMORY_LIMIT/source"), "environment");
  assert_string_equal(json_text_at(report, "settings/PDRT_BACKEND/source"), "default");
  assert_int_equal(json_object_size(json_at(report, "settings")), pdrt_setting_count());
  assert_mentions(output.err, "warning: trying the next backend: backend 'faulty'");
}

static void text_shows_reasons_devices_and_settings(void **state) {
  (void)state;
  use_a_backend_in_each_state();
  test_output output = run_info("PDRT_BACKEND=good:1", NULL);
  assert_exits(output, 0);
  assert_mentions(output.out, "cut: refused");
  assert_mentions(output.out, "truncated");
  assert_mentions(output.out, " 1, none, 6.00 GiB\n");
  assert_mentions(output.out, "Selected: good:1\n");
  assert_mentions(output.out, "good:1 (environment)\n");
  assert_string_equal(output.err, "");
}

static void an_unusable_backend_gives_the_remedy_and_exits_with_1(void **state) {
  (void)state;
  use_a_backend_in_each_state();
  static const char *const cases[][3] = {
      {"PDRT_BACKEND=npu", "PDRT_NOT_FOUND", "Choose one of"},
      {"PDRT_BACKEND=absent", "PDRT_NOT_INSTALLED", "Ask for it"},
      {"PDRT_BACKEND=bare", "PDRT_NO_DRIVER", "Get the driver"},
      {"PDRT_BACKEND=good:2", "PDRT_NO_DEVICE", "Use good:1 or a lower index"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    test_output output = run_info(cases[i][0], "--json");
    assert_exits(output, 1);
    assert_mentions(output.err, cases[i][2]);
    json_t *report = json_of(output);
    assert_true(json_is_null(json_at(report, "selected")));
    assert_string_equal(json_text_at(report, "error/status"), cases[i][1]);
  }
  test_output output = run_info(cases[0][0], NULL);
  assert_exits(output, 1);
  assert_mentions(output.out, "Selected: none");
}

static void a_bad_setting_or_conf_exits_with_2(void **state) {
  (void)state;
  test_output output = run_info("PDRT_THREADS=many", "--json");
  assert_exits(output, 2);
  assert_mentions(json_text_at(json_of(output), "error/message"), "PDRT_THREADS");
  use_conf("[a]\noops\n");
  output = run_info(NULL, NULL);
  assert_exits(output, 2);
  assert_mentions(output.err, "plugins.conf:2");
  assert_string_equal(output.out, "");
}

static void the_built_cpu_backend_is_found_and_follows_the_settings(void **state) {
  (void)state;
  setenv("PDRT_BACKEND", "CPU", 1);
  setenv("PDRT_CPU_ISA", "Baseline", 1);
  test_output output = run_info("PDRT_THREADS=3", NULL);
  assert_exits(output, 0);
  assert_mentions(output.out, ", baseline, ");
  assert_mentions(output.out, ", 3 threads\n");
  assert_mentions(output.out, "Selected: cpu:0\n");
}

/* With the real plugins.conf, a fake in the place of the CPU's plugin, and no other. */
static void install_at(const char *prefix) {
  scratch_copy("built/bin/pdrt", PDRT_COMMAND);
  scratch_copy("built/lib/libpdrt.so.0", PDRT_TEST_BUILD_DIR "/lib/libpdrt.so");
  scratch_copy("built/lib/pdrt/plugins.conf", PDRT_TEST_BUILD_DIR "/lib/pdrt/plugins.conf");
  scratch_copy("built/lib/pdrt/libpdrt_cpu.so", FAKE_FILE("sound"));
  assert_int_equal(rename(scratch_path("built"), scratch_path(prefix)), 0);
}

static void expect_only_own_plugins(const char *program, const char *directory,
                                    const char *prefix) {
  test_output output =
      test_run((test_command){TEST_LIST(program, "info", "--json"), .directory = directory});
  assert_exits(output, 0);
  json_t *report = json_of(output);
  assert_int_equal(json_array_size(json_at(report, "backends")), 3);
  assert_string_equal(json_text_at(report, "selected/backend"), "cpu");
  assert_string_equal(json_text_at(report, "backends/2/library"),
                      scratch_text("%s/lib/pdrt/libpdrt_cpu.so", scratch_path(prefix)));
  assert_string_equal(output.err, "");
}

static void a_moved_install_finds_its_plugins_from_anywhere(void **state) {
  (void)state;
  const char *prefix = "mes outils/été 100%s";
  install_at(prefix);
  const char *program = scratch_text("%s/bin/pdrt", scratch_path(prefix));
  expect_only_own_plugins(program, "/", prefix);
  expect_only_own_plugins("bin/pdrt", scratch_path(prefix), prefix);
  expect_only_own_plugins(scratch_link("bin/link", program), "/", prefix);
}

static void the_working_directory_is_ignored(void **state) {
  (void)state;
  install_at("prefix");
  static const char *const confs[] = {"work/plugins.conf", "work/pdrt/plugins.conf",
                                      "work/lib/pdrt/plugins.conf", "work/plugins.conf.d/a.conf"};
  for (size_t i = 0; i < COUNT_OF(confs); i++) {
    scratch_write(confs[i], FAKE_SECTION("decoy", "sound", 99));
  }
  scratch_copy("work/libpdrt_cuda.so", FAKE_FILE("sound"));
  expect_only_own_plugins(scratch_path("prefix/bin/pdrt"), scratch_path("work"), "prefix");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      fixture_test(json_lists_every_backend_with_its_state),
      fixture_test(text_shows_reasons_devices_and_settings),
      fixture_test(an_unusable_backend_gives_the_remedy_and_exits_with_1),
      fixture_test(a_bad_setting_or_conf_exits_with_2),
      fixture_test(the_built_cpu_backend_is_found_and_follows_the_settings),
      fixture_test(a_moved_install_finds_its_plugins_from_anywhere),
      fixture_test(the_working_directory_is_ignored)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
