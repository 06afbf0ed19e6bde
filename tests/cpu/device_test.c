/* What the device says of itself, and its memory. */
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup.h"
#include "fixture.h"

#define PAGE ((size_t)2 << 20)

static fixture opened;

static pdrt_device_info describe(const char *setting, const char *value) {
  test_host host = test_host_make();
  host.pairs[0] = setting, host.pairs[1] = value;
  pdrt_device_info info = {sizeof info};
  assert_ok(cpu->device_describe(&host.base, 0, &info));
  return info;
}

static void the_setting_beats_openmps_variable(void **state) {
  (void)state;
  setenv("OMP_NUM_THREADS", "5,2", 1);
  assert_int_equal(describe("PDRT_THREADS", "3").threads, 3);
  assert_int_equal(describe(NULL, NULL).threads, 5);
  unsetenv("OMP_NUM_THREADS");
  uint32_t usual = describe(NULL, NULL).threads;
  assert_in_range(usual, 1, sysconf(_SC_NPROCESSORS_ONLN));
  setenv("OMP_NUM_THREADS", "-4", 1);
  assert_int_equal(describe(NULL, NULL).threads, usual);
}

static void the_instruction_set_is_only_ever_lowered(void **state) {
  (void)state;
  pdrt_device_info best = describe(NULL, NULL), baseline = describe("PDRT_CPU_ISA", "baseline"),
                   avx2 = describe("PDRT_CPU_ISA", "avx2"),
                   avx512 = describe("PDRT_CPU_ISA", "avx512");
  assert_string_equal(baseline.architecture, "baseline");
  assert_string_equal(avx2.architecture,
                      strcmp(best.architecture, "baseline") ? "avx2" : "baseline");
  assert_string_equal(avx512.architecture, best.architecture);
}

static void a_shorter_description_is_not_overrun(void **state) {
  (void)state;
  pdrt_device_info info = {offsetof(pdrt_device_info, alignment)};
  assert_ok(cpu->device_describe(&opened.host.base, 0, &info));
  assert_true(info.memory_bytes > 0);
  assert_int_equal(info.alignment, 0);
}

static void there_is_no_second_device(void **state) {
  (void)state;
  pdrt_backend_device *device;
  long live = test_host_live_allocations;
  assert_fails(cpu->device_open(&opened.host.base, 1, &device), PDRT_NO_DEVICE, "device 1");
  assert_int_equal(test_host_live_allocations, live);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

/* Each file is a path and its text. The one named "self" stands for /proc/self/cgroup. */
static pdrt_cpu_cgroup_limits read_tree(const char *const files[][2], size_t count) {
  char root[] = "cgroup-XXXXXX", path[128];
  assert_non_null(mkdtemp(root));
  for (size_t i = 0; i < count; i++) {
    for (const char *slash = files[i][0]; (slash = strchr(slash + 1, '/'));) {
      snprintf(path, sizeof path, "%s/%.*s", root, (int)(slash - files[i][0]), files[i][0]);
      mkdir(path, 0700);
    }
    snprintf(path, sizeof path, "%s/%s", root, files[i][0]);
    FILE *file = fopen(path, "w");
    if (!file) fail_test("cannot write %s", path);
    fputs(files[i][1], file);
    fclose(file);
  }
  snprintf(path, sizeof path, "%s/self", root);
  pdrt_cpu_cgroup_limits limits = pdrt_cpu_cgroup_read(path, root);
  nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  return limits;
}

static void the_tightest_ancestor_sets_the_quota(void **state) {
  (void)state;
  const char *const files[][2] = {
      {"self", "0::/pod/job\n"},          {"pod/job/cpu.max", "max 100000\n"},
      {"pod/cpu.max", "250000 100000\n"}, {"cpu.max", "800000 100000\n"},
      {"pod/memory.max", "max\n"},        {"pod/job/memory.max", "1073741824\n"},
  };
  pdrt_cpu_cgroup_limits limits = read_tree(files, COUNT_OF(files));
  assert_int_equal(limits.processors, 3);
  assert_int_equal(limits.memory_bytes, 1 << 30);
}

static void a_container_finds_its_first_version_limits_at_the_mount(void **state) {
  (void)state;
  const char *const files[][2] = {
      {"self", "5:memory:/docker/abc\n4:cpuset:/\n3:cpuacct,cpu:/docker/abc\n"},
      {"cpu/cpu.cfs_quota_us", "50000\n"},
      {"cpu/cpu.cfs_period_us", "100000\n"},
      {"memory/memory.limit_in_bytes", "4096\n"},
  };
  pdrt_cpu_cgroup_limits limits = read_tree(files, COUNT_OF(files));
  assert_int_equal(limits.processors, 1);
  assert_int_equal(limits.memory_bytes, 4096);
}

static void an_unset_or_missing_quota_is_no_limit(void **state) {
  (void)state;
  const char *const files[][2] = {{"self", "nonsense\n1:cpu:/\n"},
                                  {"cpu/cpu.cfs_quota_us", "-1\n"},
                                  {"cpu/cpu.cfs_period_us", "100000\n"}};
  assert_true(read_tree(files, COUNT_OF(files)).processors == UINT64_MAX);
  assert_true(read_tree(files, 0).processors == UINT64_MAX);
}

static void too_large_a_request_is_out_of_memory(void **state) {
  (void)state;
  void *address;
  assert_fails(cpu->allocate(opened.device, PDRT_MEMORY_DEVICE, SIZE_MAX, &address),
               PDRT_OUT_OF_MEMORY, "18446744073709551615 bytes");
  assert_fails(cpu->range_reserve(opened.device, -PAGE, &address), PDRT_OUT_OF_MEMORY, "addresses");
}

static void copies_reach_the_last_byte_and_no_further(void **state) {
  (void)state;
  uint64_t seed = 1;
  static const size_t sizes[] = {1, 4097, 300001, PAGE + 3};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    size_t bytes = sizes[i];
    unsigned char *source, *target;
    assert_ok(cpu->allocate(opened.device, PDRT_MEMORY_PINNED, bytes, (void **)&source));
    assert_ok(cpu->allocate(opened.device, PDRT_MEMORY_DEVICE, bytes + 2, (void **)&target));
    for (size_t at = 0; at < bytes; at++) source[at] = (unsigned char)test_random(&seed);
    memset(target, 0x5a, bytes + 2);
    assert_ok(cpu->copy(opened.device, opened.stream, PDRT_COPY_HOST_TO_DEVICE, target + 1, source,
                        bytes));
    assert_true(memcmp(target + 1, source, bytes) == 0);
    assert_true(target[0] == 0x5a && target[bytes + 1] == 0x5a);
    cpu->free(opened.device, PDRT_MEMORY_PINNED, source, bytes);
    cpu->free(opened.device, PDRT_MEMORY_DEVICE, target, bytes + 2);
  }
}

static void unmapping_drops_only_those_pages(void **state) {
  (void)state;
  char *range;
  assert_ok(cpu->range_reserve(opened.device, 1000 * PAGE, (void **)&range));
  assert_int_equal((uintptr_t)range % PAGE, 0);
  assert_ok(cpu->range_map(opened.device, range, 2 * PAGE));
  assert_ok(cpu->range_map(opened.device, range + 2 * PAGE, 2 * PAGE));
  memset(range, 1, 4 * PAGE);
  cpu->range_unmap(opened.device, range + PAGE, 2 * PAGE);
  assert_ok(cpu->range_map(opened.device, range + PAGE, 2 * PAGE));
  assert_true(range[PAGE - 1] == 1 && range[PAGE] == 0);
  assert_true(range[3 * PAGE - 1] == 0 && range[3 * PAGE] == 1);
  cpu->range_unmap(opened.device, range, 4 * PAGE);
  cpu->range_release(opened.device, range, 1000 * PAGE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_setting_beats_openmps_variable),
      cmocka_unit_test(the_instruction_set_is_only_ever_lowered),
      cmocka_unit_test(a_shorter_description_is_not_overrun),
      cmocka_unit_test(there_is_no_second_device),
      cmocka_unit_test(the_tightest_ancestor_sets_the_quota),
      cmocka_unit_test(a_container_finds_its_first_version_limits_at_the_mount),
      cmocka_unit_test(an_unset_or_missing_quota_is_no_limit),
      cmocka_unit_test(too_large_a_request_is_out_of_memory),
      cmocka_unit_test(copies_reach_the_last_byte_and_no_further),
      cmocka_unit_test(unmapping_drops_only_those_pages),
  };
  fixture_open(&opened, NULL, "7");
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  fixture_close(&opened);
  return failures;
}
