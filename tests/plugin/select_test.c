#include <dlfcn.h>
#include <pthread.h>

#include "plugin/fake.h"
#include "plugin/fixture.h"
#include "support/counting_allocator.h"

#define SPARE FAKE_SECTION("spare", "sound", 1)

static counting_allocator counts;

static void a_named_backend_says_why_it_is_unusable_and_never_falls_back(void **state) {
  (void)state;
  assert_ok(start_with(
      SPARE
      "[absent]\nlibrary = none.so\ninstall_hint = Ask for it\n" FAKE_SECTION("bare", "driverless", 0) "driver_hint = Get the driver\n" FAKE_SECTION(
          "dated", "sound",
          0) "fail = driver\n" FAKE_SECTION("empty", "sound",
                                            0) "devices = 0\n" FAKE_SECTION("faulty", "sound",
                                                                            9) "fail = open\n"
                                                                               "[typo]\nlibary = "
                                                                               "x.so\n"));
  static const struct {
    const char *selector;
    pdrt_status status;
    const char *cause, *remedy;
  } cases[] = {{"npu", PDRT_NOT_FOUND, "'npu' is unknown", "Choose one of faulty, spare, absent"},
               {"absent", PDRT_NOT_INSTALLED, "'absent' is not installed", "Ask for it"},
               {"typo", PDRT_NOT_INSTALLED, "names no library", "correct its library"},
               {"bare", PDRT_NO_DRIVER, "'bare' has no driver", "Get the driver"},
               {"dated", PDRT_NO_DRIVER, "too old", "update the driver"},
               {"empty", PDRT_NO_DEVICE, "'empty' has no device", "Check that one is attached"},
               {"spare:1", PDRT_NO_DEVICE, "'spare' has no device 1", "Use spare:0"},
               {"faulty", PDRT_DEVICE_ERROR, "'faulty' failed to start", "cannot open 0"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    assert_fails(try_selecting(cases[i].selector), cases[i].status, cases[i].cause);
    assert_mentions(pdrt_last_error(), cases[i].remedy);
  }
  assert_string_equal(runtime_log.text, "");
}

static void the_setting_selects_and_loads_one_plugin_alone(void **state) {
  (void)state;
  const char *other = scratch_copy("other.so", FAKE_FILE("sound"));
  setenv("PDRT_BACKEND", "spare:1", 1);
  assert_ok(start_with(SPARE "devices = 2\n[other]\nlibrary = other.so\npriority = 9\n"));
  assert_string_equal(listed_backends(), "other=9 spare=1");
  assert_string_equal(selected(NULL), "spare:1");
  assert_null(dlopen(other, RTLD_NOW | RTLD_NOLOAD));
  assert_string_equal(selected("auto"), "other:0");
  assert_non_null(dlopen(other, RTLD_NOW | RTLD_NOLOAD));
}

static void auto_passes_quietly_over_backends_that_are_not_there(void **state) {
  (void)state;
  assert_ok(start_with(SPARE FAKE_SECTION("first", "sound", 2) FAKE_SECTION("tied", "sound", 2)
                           FAKE_SECTION("absent", "none", 9) FAKE_SECTION("bare", "driverless", 8)
                               FAKE_SECTION("empty", "sound", 7) "devices = 0\n"));
  assert_string_equal(selected(NULL), "first:0");
  assert_null(strstr(runtime_log.text, "warning"));
  assert_mentions(runtime_log.text, "info: trying the next backend: backend 'bare'");
}

static void auto_warns_of_a_backend_that_is_there_but_does_not_start(void **state) {
  (void)state;
  static const char *const confs[] = {SPARE FAKE_SECTION("gpu", "sound", 9) "fail = count\n",
                                      SPARE FAKE_SECTION("gpu", "sound", 9) "fail = describe\n",
                                      SPARE FAKE_SECTION("gpu", "sound", 9) "fail = open\n",
                                      SPARE FAKE_SECTION("gpu", "future", 9)};
  for (size_t i = 0; i < COUNT_OF(confs); i++) {
    assert_ok(start_with(confs[i]));
    assert_string_equal(selected(NULL), "spare:0");
    assert_mentions(runtime_log.text, "warning: trying the next backend: backend 'gpu'");
  }
}

static void auto_keeps_to_its_choice(void **state) {
  (void)state;
  assert_ok(start_with(SPARE FAKE_SECTION("gpu", "sound", 9) "fail = open\n"));
  assert_string_equal(selected(NULL), "spare:0");
  pdrt_backend table = fake_table();
  assert_ok(pdrt_runtime_add_backend(runtime, "late", &table, 99));
  runtime_log.text[0] = '\0';
  assert_string_equal(selected(NULL), "spare:0");
  assert_string_equal(runtime_log.text,
                      "info: fake: open\ninfo: opened spare:0 (Fake 0)\ninfo: fake: close\n");
}

static void auto_gives_every_reason_when_nothing_works(void **state) {
  (void)state;
  assert_ok(start_with(FAKE_SECTION("a", "none", 3) FAKE_SECTION(
      "b", "sound", 2) "fail = open\n" FAKE_SECTION("c", "driverless", 1)));
  assert_fails(try_selecting(NULL), PDRT_NO_DEVICE, "'a' is not installed");
  assert_mentions(pdrt_last_error(), "'b' failed to start");
  assert_mentions(pdrt_last_error(), "'c' has no driver");
}

static void devices_are_described_within_their_count(void **state) {
  (void)state;
  assert_ok(start_with(SPARE "devices = 2\n"));
  uint32_t count;
  assert_ok(pdrt_runtime_device_count(runtime, "spare", &count));
  assert_int_equal(count, 2);
  pdrt_device_info device = {.struct_size = sizeof device};
  assert_ok(pdrt_runtime_describe_device(runtime, "spare", 1, &device));
  assert_string_equal(device.name, "Fake 1");
  assert_fails(pdrt_runtime_describe_device(runtime, "spare", 2, &device), PDRT_NO_DEVICE,
               "device 2");
  pdrt_backend_info backend = {.struct_size = sizeof backend};
  assert_fails(pdrt_runtime_describe_backend(runtime, 1, &backend), PDRT_OUT_OF_RANGE, "1 among 1");
}

static pdrt_status use_every_part(const char *conf_path) {
  PDRT_TRY(start_from(conf_path));
  pdrt_backend table = fake_table();
  PDRT_TRY(pdrt_runtime_add_backend(runtime, "linked", &table, 0));
  PDRT_TRY(pdrt_runtime_add_plugin(runtime, NULL, FAKE_FILE("sound"), 0, NULL));
  return try_selecting(NULL);
}

static void each_host_allocation_may_fail(void **state) {
  (void)state;
  scratch_write("plugins.conf.d/a.conf", "[spare]\npriority = 2\n[linked]\nmode = x\n");
  const char *conf =
      scratch_write("plugins.conf", SPARE FAKE_SECTION("gpu", "sound", 9) "fail = open");
  size_t before = counts.requests;
  assert_ok(use_every_part(conf));
  size_t needed = counts.requests - before;
  assert_true(needed > 20);
  for (size_t refused = 1; refused <= needed; refused++) {
    counts.refused_request = counts.requests + refused;
    assert_fails(use_every_part(conf), PDRT_OUT_OF_HOST_MEMORY, "no room");
    if (runtime) assert_string_equal(selected(NULL), "spare:0");
    pdrt_runtime_release(runtime);
    runtime = NULL;
    assert_int_equal(counts.live, 0);
  }
}

enum { THREAD_COUNT = 4, ADDED_BY_EACH = 20 };

static void *add_and_select(void *prefix) {
  pdrt_backend table = fake_table();
  for (int i = 0; i < ADDED_BY_EACH; i++) {
    char name[32];
    snprintf(name, sizeof name, "%s%d", (const char *)prefix, i);
    if (try_selecting(NULL) != PDRT_OK ||
        pdrt_runtime_add_backend(runtime, name, &table, i) != PDRT_OK ||
        try_selecting(name) != PDRT_OK) {
      return NULL;
    }
  }
  return prefix;
}

static void threads_share_a_runtime(void **state) {
  (void)state;
  setenv("PDRT_PLUGINS_CONF", scratch_write("plugins.conf", FAKE_SECTION("top", "sound", 99)), 1);
  assert_ok(pdrt_runtime_create(NULL, &runtime));
  char prefixes[THREAD_COUNT][2] = {"a", "b", "c", "d"};
  pthread_t threads[THREAD_COUNT];
  for (size_t i = 0; i < THREAD_COUNT; i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, add_and_select, prefixes[i]), 0);
  }
  for (size_t i = 0; i < THREAD_COUNT; i++) {
    void *result;
    pthread_join(threads[i], &result);
    assert_non_null(result);
  }
  assert_int_equal(pdrt_runtime_backend_count(runtime), 1 + THREAD_COUNT * ADDED_BY_EACH);
  for (size_t i = 1; i <= THREAD_COUNT * ADDED_BY_EACH; i++) {
    assert_true(backend_at(i - 1).priority >= backend_at(i).priority);
  }
}

int main(void) {
  if (counting_allocator_install(&counts) != PDRT_OK) return 1;
  const struct CMUnitTest tests[] = {
      fixture_test(a_named_backend_says_why_it_is_unusable_and_never_falls_back),
      fixture_test(the_setting_selects_and_loads_one_plugin_alone),
      fixture_test(auto_passes_quietly_over_backends_that_are_not_there),
      fixture_test(auto_warns_of_a_backend_that_is_there_but_does_not_start),
      fixture_test(auto_keeps_to_its_choice),
      fixture_test(auto_gives_every_reason_when_nothing_works),
      fixture_test(devices_are_described_within_their_count),
      fixture_test(each_host_allocation_may_fail),
      fixture_test(threads_share_a_runtime)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
