/* The plugins on a machine without the vendors' drivers. On one that has them, these are skipped.
 */
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <pdrt/pdrt.h>

#include "support/process.h"

#define PLUGIN(name) PDRT_TEST_BUILD_DIR "/lib/pdrt/libpdrt_" name ".so"

static bool has_nvidia_driver(void) {
  return dlopen("libcuda.so.1", RTLD_LAZY) != NULL;
}

static bool has_amd_driver(void) {
  return access("/dev/kfd", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

static void cuda_fails_with_the_cause_and_the_remedy(void **state) {
  (void)state;
  if (access(PLUGIN("cuda"), R_OK) != 0 || has_nvidia_driver()) skip();
  pdrt_device *device = NULL;
  assert_fails(pdrt_device_open(NULL, "cuda", &device), PDRT_NO_DRIVER, "libcuda.so.1");
  assert_mentions(pdrt_last_error(), "Install");
}

static void hip_fails_with_the_cause_and_the_remedy(void **state) {
  (void)state;
  if (access(PLUGIN("hip"), R_OK) != 0 || has_amd_driver()) skip();
  pdrt_device *device = NULL;
  assert_fails(pdrt_device_open(NULL, "hip", &device), PDRT_NO_DRIVER, "/dev/kfd");
  assert_mentions(pdrt_last_error(), "Install");
}

static int is_a_vendors(struct dl_phdr_info *library, size_t size, void *unused) {
  (void)size, (void)unused;
  const char *name = library->dlpi_name;
  return strstr(name, "/libamdhip") || strstr(name, "/libhiprtc") || strstr(name, "/libnvrtc");
}

static void the_default_is_the_cpu_and_loads_nothing_of_a_vendors(void **state) {
  (void)state;
  if (has_nvidia_driver() || has_amd_driver()) skip();
  pdrt_device *device = NULL;
  assert_ok(pdrt_device_open(NULL, NULL, &device));
  assert_string_equal(pdrt_device_backend(device), "cpu");
  assert_false(dl_iterate_phdr(is_a_vendors, NULL));
  pdrt_device_release(device);
}

int main(void) {
  test_clear_settings();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(cuda_fails_with_the_cause_and_the_remedy),
      cmocka_unit_test(hip_fails_with_the_cause_and_the_remedy),
      cmocka_unit_test(the_default_is_the_cpu_and_loads_nothing_of_a_vendors)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
