#include <link.h>
#include <unistd.h>

#include "plugin/fake.h"
#include "plugin/fixture.h"

static pdrt_status add_file(const char *path) {
  return pdrt_runtime_add_plugin(runtime, NULL, path, 0, NULL);
}

static pdrt_status add_table(const pdrt_backend *table) {
  return pdrt_runtime_add_backend(runtime, NULL, table, 0);
}

static void a_flawed_plugin_is_refused_with_the_reason(void **state) {
  (void)state;
  assert_ok(start_with(""));
  assert_fails(add_file(FAKE_FILE("entryless")), PDRT_BAD_PLUGIN, "not export pdrt_backend_entry");
  assert_fails(add_file(FAKE_FILE("incomplete")), PDRT_BAD_PLUGIN, "required entry event_query");
  assert_fails(add_file(FAKE_FILE("future")), PDRT_BAD_PLUGIN, "ABI 7.3, and this pdrt has 1.");
  assert_fails(add_file(FAKE_FILE("unresolved")), PDRT_BAD_PLUGIN, "fake_driver_start");
  assert_fails(add_file(scratch_write("text.so", scratch_text("%200s", "text"))), PDRT_BAD_PLUGIN,
               "not a shared library");
  assert_fails(add_file(scratch_path("folder/")), PDRT_BAD_PLUGIN, "not a file");
  assert_fails(add_file(scratch_path("none.so")), PDRT_NOT_INSTALLED, "none.so");
  assert_string_equal(listed_backends(), "");
}

static void expect_truncated(const char *bytes, size_t length) {
  const char *path = scratch_write_bytes(scratch_text("%zu.so", length), bytes, length);
  assert_fails(add_file(path), PDRT_BAD_PLUGIN, "truncated");
}

static void a_plugin_cut_anywhere_is_refused(void **state) {
  (void)state;
  assert_ok(start_with(""));
  size_t size;
  char *bytes = scratch_read(FAKE_FILE("sound"), &size);
  for (size_t length = 0; length < size; length += 1 + length / 4) expect_truncated(bytes, length);
  expect_truncated(bytes, size - 1);

  /* Some tools strip the table of sections, which leaves only the segments to go by. */
  ElfW(Ehdr) header;
  memcpy(&header, bytes, sizeof header);
  header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
  memcpy(bytes, &header, sizeof header);
  expect_truncated(bytes, 100);
  expect_truncated(bytes, 4096);
  assert_ok(add_file(scratch_write_bytes("stripped.so", bytes, size)));
}

static void only_the_named_library_counts_as_the_driver(void **state) {
  (void)state;
  assert_ok(
      start_with(FAKE_SECTION("a", "driverless", 1) "driver = libfake_driver.so\n" FAKE_SECTION(
          "b", "driverless", 1) "driver = libother.so\n"));
  assert_fails(try_selecting("a"), PDRT_NO_DRIVER, "libfake_driver.so");
  assert_fails(try_selecting("b"), PDRT_BAD_PLUGIN, "libfake_driver.so");
}

static void a_plugin_loads_by_a_relative_path_under_its_own_name(void **state) {
  (void)state;
  assert_ok(start_with(""));
  const char *path = scratch_copy("here/npu.so", FAKE_FILE("sound"));
  assert_int_equal(chdir(scratch_path("here")), 0);
  const char *name;
  assert_ok(pdrt_runtime_add_plugin(runtime, NULL, "npu.so", 5, &name));
  assert_int_equal(chdir("/"), 0);
  assert_string_equal(name, "fake");
  assert_string_equal(backend_at(0).library, path);
  assert_string_equal(selected(NULL), "fake:0");
}

static void a_plugin_installed_later_is_found(void **state) {
  (void)state;
  assert_ok(start_with("[npu]\nlibrary = npu.so\n"));
  assert_fails(try_selecting("npu"), PDRT_NOT_INSTALLED, "npu.so");
  scratch_copy("npu.so", FAKE_FILE("sound"));
  assert_string_equal(selected("npu"), "npu:0");
}

static const pdrt_backend *accepted(const char *name, const pdrt_backend *given) {
  assert_ok(pdrt_runtime_add_backend(runtime, name, given, 0));
  const pdrt_backend *table;
  const pdrt_backend_host *host;
  assert_ok(pdrt_runtime_backend_table(runtime, name, &table, &host));
  assert_int_equal(table->struct_size, sizeof *table);
  assert_string_equal(selected(name), scratch_text("%s:0", name));
  return table;
}

static void shorter_and_longer_tables_load(void **state) {
  (void)state;
  assert_ok(start_with(""));
  pdrt_backend given[2];
  memset(given, 0xff, sizeof given);
  pdrt_backend whole = fake_table();
  size_t required_size = offsetof(pdrt_backend, kernel_compile);
  memcpy(given, &whole, required_size);
  given->struct_size = required_size;
  const pdrt_backend *table = accepted("shorter", given);
  assert_true(table->event_wait && !table->kernel_compile && !table->host_run);

  given->struct_size = sizeof given;
  given->abi_minor += 5;
  assert_true(accepted("longer", given)->host_run != NULL);

  given->struct_size = offsetof(pdrt_backend, event_wait);
  assert_fails(add_table(given), PDRT_BAD_PLUGIN, "required entry event_wait");
  given->struct_size = required_size + 4;
  assert_fails(add_table(given), PDRT_BAD_PLUGIN, "struct_size");
  given->struct_size = 0;
  assert_fails(add_table(given), PDRT_BAD_PLUGIN, "struct_size is 0");
}

static void only_an_entry_that_is_a_group_by_itself_may_be_missing_alone(void **state) {
  (void)state;
  assert_ok(start_with(""));
  size_t first = offsetof(pdrt_backend, device_count);
  for (size_t offset = first; offset < sizeof(pdrt_backend); offset += sizeof(void *)) {
    pdrt_backend table = fake_table();
    memset((char *)&table + first, 0xff, sizeof table - first);
    memset((char *)&table + offset, 0, sizeof(void *));
    table.name = scratch_text("lacks%zu", offset);
    if (offset == offsetof(pdrt_backend, matmul) ||
        offset == offsetof(pdrt_backend, event_elapsed)) {
      assert_ok(add_table(&table));
    } else {
      assert_fails(add_table(&table), PDRT_BAD_PLUGIN, "lacks");
    }
  }
}

static void the_hosts_table_replaces_a_configured_backend_that_is_not_loaded(void **state) {
  (void)state;
  assert_ok(
      start_with("[fake]\nlibrary = none.so\ndevices = 3\n" FAKE_SECTION("used", "sound", 5)));
  pdrt_backend table = fake_table();
  assert_ok(pdrt_runtime_add_backend(runtime, NULL, &table, 9));
  assert_string_equal(listed_backends(), "fake=9 used=5");
  assert_null(backend_at(0).library);
  assert_string_equal(selected("fake:2"), "fake:2");

  assert_string_equal(selected("used"), "used:0");
  assert_fails(pdrt_runtime_add_backend(runtime, "USED", &table, 1), PDRT_ALREADY_EXISTS, "'used'");
  assert_fails(add_table(&table), PDRT_ALREADY_EXISTS, "'fake'");
  assert_fails(pdrt_runtime_add_backend(runtime, "a:b", &table, 1), PDRT_INVALID_ARGUMENT, "'a:b'");
  assert_string_equal(listed_backends(), "fake=9 used=5");
}

static void a_plugin_is_lent_its_own_keys_and_the_settings(void **state) {
  (void)state;
  setenv("PDRT_THREADS", " 3 ", 1);
  assert_ok(start_with(FAKE_SECTION("a", "sound", 1) "mode = x\n" FAKE_SECTION("b", "sound", 1)));
  assert_string_equal(option_of("a", "mode"), "x");
  assert_null(option_of("b", "mode"));
  const pdrt_backend *table;
  const pdrt_backend_host *host;
  assert_ok(pdrt_runtime_backend_table(runtime, "a", &table, &host));
  assert_string_equal(host->setting(host, "PDRT_THREADS"), "3");
  assert_null(host->setting(host, "PDRT_BACKEND"));
  host->log(host, PDRT_LOG_WARNING, "%d left", 2);
  host->log(host, PDRT_LOG_DEBUG, "hidden");
  assert_string_equal(runtime_log.text, "warning: 2 left\n");
}

static void a_device_with_an_impossible_alignment_is_refused(void **state) {
  (void)state;
  assert_ok(start_with(FAKE_SECTION("a", "sound", 1) "alignment = 96\n"));
  assert_fails(try_selecting("a"), PDRT_BAD_PLUGIN, "alignment, 96");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      fixture_test(a_flawed_plugin_is_refused_with_the_reason),
      fixture_test(a_plugin_cut_anywhere_is_refused),
      fixture_test(only_the_named_library_counts_as_the_driver),
      fixture_test(a_plugin_loads_by_a_relative_path_under_its_own_name),
      fixture_test(a_plugin_installed_later_is_found),
      fixture_test(shorter_and_longer_tables_load),
      fixture_test(only_an_entry_that_is_a_group_by_itself_may_be_missing_alone),
      fixture_test(the_hosts_table_replaces_a_configured_backend_that_is_not_loaded),
      fixture_test(a_plugin_is_lent_its_own_keys_and_the_settings),
      fixture_test(a_device_with_an_impossible_alignment_is_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
