#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugin/fixture.h"

static void install_core(void) {
  scratch_copy("prefix/lib/libpdrt.so", PDRT_TEST_BUILD_DIR "/lib/libpdrt.so");
  scratch_write("prefix/lib/pdrt/plugins.conf", "[npu]\nlibrary = npu.so\n");
  scratch_write("elsewhere/pdrt/plugins.conf", "[decoy]\nlibrary = decoy.so\n");
}

/* Loads another copy of the core from `directory`, then moves away before using it. */
static void expect_installed_conf(const char *directory, const char *core_path) {
  assert_int_equal(chdir(scratch_path(directory)), 0);
  void *core = dlopen(core_path, RTLD_NOW | RTLD_LOCAL);
  assert_int_equal(chdir("/"), 0);
  if (!core) fail_test("%s", dlerror());
  __typeof__(pdrt_runtime_create) *create = dlsym(core, "pdrt_runtime_create");
  __typeof__(pdrt_runtime_describe_backend) *describe =
      dlsym(core, "pdrt_runtime_describe_backend");
  __typeof__(pdrt_runtime_release) *release = dlsym(core, "pdrt_runtime_release");

  pdrt_runtime *loaded;
  assert_int_equal(create(NULL, &loaded), PDRT_OK);
  pdrt_backend_info info = {.struct_size = sizeof info};
  assert_int_equal(describe(loaded, 0, &info), PDRT_OK);
  assert_string_equal(info.library, scratch_path("prefix/lib/pdrt/npu.so"));
  release(loaded);
}

static void a_core_loaded_by_a_relative_path_finds_its_plugins(void **state) {
  (void)state;
  install_core();
  expect_installed_conf("prefix", "lib/libpdrt.so");
}

static void a_core_loaded_through_a_link_finds_its_plugins(void **state) {
  (void)state;
  install_core();
  scratch_link("elsewhere/link.so", "../prefix/lib/libpdrt.so");
  expect_installed_conf("elsewhere", "./link.so");
}

static void a_static_host_needs_no_file_and_looks_beside_itself(void **state) {
  (void)state;
  scratch_copy("app/host", STATIC_HOST);
  test_command command = {TEST_LIST(scratch_link("link", "app/host"))};
  assert_string_equal(test_run(command).out, "plain auto 0\n");
  scratch_write("app/pdrt/plugins.conf.d/a.conf", "[a]\nlibrary = a.so\n");
  assert_string_equal(test_run(command).out, "plain auto 1\n");
}

/* A program that changes its group is privileged just as one that changes its user is. */
static bool make_privileged(const char *program) {
  gid_t groups[256];
  int count = getgroups(COUNT_OF(groups), groups);
  gid_t other = 65534;
  for (int i = 0; i < count; i++) {
    if (groups[i] != getgid()) other = groups[i];
  }
  return chown(program, (uid_t)-1, other) == 0 && chmod(program, S_ISGID | 0750) == 0;
}

static void a_privileged_host_ignores_the_environment_and_its_own_folder(void **state) {
  (void)state;
  const char *host = scratch_copy("host", STATIC_HOST);
  scratch_write("pdrt/plugins.conf", "[a]\nlibrary = a.so\n");
  const char *conf = scratch_write("other.conf", "[a]\nlibrary = a.so\n[b]\nlibrary = b.so\n");
  test_command command = {TEST_LIST(host),
                          TEST_LIST("PDRT_BACKEND=b", scratch_text("PDRT_PLUGINS_CONF=%s", conf))};
  assert_string_equal(test_run(command).out, "plain b 2\n");
  if (!make_privileged(host)) skip();
  test_output output = test_run(command);
  if (strstr(output.out, "plain")) skip(); /* the system ignores the bit */
  assert_string_equal(output.out, "privileged auto 0\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      fixture_test(a_core_loaded_by_a_relative_path_finds_its_plugins),
      fixture_test(a_core_loaded_through_a_link_finds_its_plugins),
      fixture_test(a_static_host_needs_no_file_and_looks_beside_itself),
      fixture_test(a_privileged_host_ignores_the_environment_and_its_own_folder)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
