/* When a kernel is compiled, and when it comes from memory or from disk. */
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpu/rig.h"

/* How many compilations it took to run a kernel that stores `value`, whose result is checked. */
static long compilations_to_fill(int32_t value) {
  long before = standin_count().compilations;
  int32_t stored = 0;
  void *address = rig_upload(&stored, sizeof stored);
  assert_ok(rig_try_fill(address, value));
  rig_download(&stored, address, sizeof stored);
  assert_int_equal(stored, value);
  return standin_count().compilations - before;
}

static const char *only_entry_in(const char *folder) {
  glob_t found;
  assert_int_equal(glob(scratch_text("%s/*", scratch_path(folder)), 0, NULL, &found), 0);
  assert_int_equal(found.gl_pathc, 1);
  const char *name = scratch_text("%s%s", folder, strrchr(found.gl_pathv[0], '/'));
  globfree(&found);
  return name;
}

static void a_loaded_kernel_is_not_compiled_again(void **state) {
  (void)state;
  rig_set("PDRT_CACHE_DIR", scratch_write("not a folder", ""));
  pdrt_backend_matmul product = {
      sizeof product, PDRT_F32, 1, 1, 1, 0, .c = {rig_allocate(PDRT_MEMORY_DEVICE, 4), 1}};
  long before = standin_count().compilations;
  for (int i = 0; i < 3; i++) assert_ok(CALL(matmul, rig.stream, &product));
  assert_ok(CALL(stream_wait, rig.stream));
  assert_int_equal(standin_count().compilations - before, 1);
}

static void the_disk_serves_a_device_that_is_opened_later(void **state) {
  (void)state;
  assert_int_equal(compilations_to_fill(1), 1);
  rig_reopen();
  assert_int_equal(compilations_to_fill(1), 0);
  only_entry_in("cache");
}

static void another_source_or_architecture_is_another_entry(void **state) {
  (void)state;
  assert_int_equal(compilations_to_fill(1), 1);
  assert_int_equal(compilations_to_fill(2), 1);
  setenv("PDRT_STANDIN_ARCHITECTURE", rig_is_cuda() ? "sm_80" : "gfx1030", 1);
  rig_reopen();
  assert_int_equal(compilations_to_fill(1), 1);
}

static void an_updated_compiler_is_another_entry(void **state) {
  (void)state;
  const char *copy = scratch_copy("compiler.so", rig_is_cuda() ? STANDIN_NVRTC : STANDIN_HIPRTC);
  rig_set("compiler", copy);
  assert_int_equal(compilations_to_fill(1), 1);
  assert_int_equal(compilations_to_fill(1), 0);
  const struct timespec times[] = {{1000}, {1000}};
  assert_int_equal(utimensat(AT_FDCWD, copy, times, 0), 0);
  assert_int_equal(compilations_to_fill(1), 1);
}

static void a_damaged_entry_is_compiled_again_and_replaced(void **state) {
  (void)state;
  assert_int_equal(compilations_to_fill(1), 1);
  const char *entry = only_entry_in("cache");
  size_t size = 0;
  char *sound = scratch_read(scratch_path(entry), &size);
  const size_t places[] = {0, 20, size / 2, size - 1};
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    scratch_write_bytes(entry, sound, places[i]);
    assert_int_equal(compilations_to_fill(1), 1);
    sound[places[i]] ^= 1;
    scratch_write_bytes(entry, sound, size);
    sound[places[i]] ^= 1;
    assert_int_equal(compilations_to_fill(1), 1);
  }
  assert_int_equal(compilations_to_fill(1), 0);
  assert_string_equal(only_entry_in("cache"), entry);
}

static void an_entry_under_the_name_of_another_is_not_used(void **state) {
  (void)state;
  assert_int_equal(compilations_to_fill(1), 1);
  rig_set("PDRT_CACHE_DIR", scratch_path("other"));
  assert_int_equal(compilations_to_fill(2), 1);
  scratch_copy(only_entry_in("other"), scratch_path(only_entry_in("cache")));
  assert_int_equal(compilations_to_fill(2), 1);
}

static void an_entry_is_replaced_whole_and_not_rewritten(void **state) {
  (void)state;
  assert_int_equal(compilations_to_fill(1), 1);
  const char *entry = scratch_write(only_entry_in("cache"), "damaged");
  const char *as_a_reader_holds_it = scratch_path("held");
  assert_int_equal(link(entry, as_a_reader_holds_it), 0);
  assert_int_equal(compilations_to_fill(1), 1);
  assert_string_equal(scratch_read(as_a_reader_holds_it, NULL), "damaged");
}

static const char *old_file(const char *name, size_t bytes, time_t modified) {
  const char *path = scratch_write(scratch_text("cache/%s", name), "");
  assert_int_equal(truncate(path, (off_t)bytes), 0);
  assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){{modified}, {modified}}, 0), 0);
  return path;
}

static void the_entries_used_longest_ago_are_evicted_and_no_other_file(void **state) {
  (void)state;
  enum { LARGE = 3 << 20 };
  const char *backend = rig_is_cuda() ? "cuda" : "hip";
  rig_set("cache_mib", "4");
  assert_int_equal(compilations_to_fill(1), 1);
  const char *used = scratch_path(only_entry_in("cache"));
  assert_int_equal(utimensat(AT_FDCWD, used, (struct timespec[]){{1}, {1}}, 0), 0);
  const char *draft = old_file(scratch_text("%032d.%s.a1B2c3", 1, backend), 1, 1000);
  const char *older = old_file(scratch_text("%032d.%s", 2, backend), LARGE, 2000);
  const char *newer = old_file(scratch_text("%032d.%s", 3, backend), LARGE, 3000);
  const char *foreign = old_file(scratch_text("notes.%s", backend), LARGE, 1000);

  assert_int_equal(compilations_to_fill(1), 0);
  assert_int_equal(compilations_to_fill(2), 1);
  assert_true(access(draft, F_OK) != 0 && access(older, F_OK) != 0);
  assert_true(access(newer, F_OK) == 0 && access(foreign, F_OK) == 0);
  assert_int_equal(compilations_to_fill(1) + compilations_to_fill(2), 0);
}

static void an_unwritable_cache_is_fine(void **state) {
  (void)state;
  rig_set("PDRT_CACHE_DIR", scratch_text("%s/below", scratch_write("not a folder", "")));
  assert_int_equal(compilations_to_fill(1), 1);
  assert_int_equal(compilations_to_fill(1), 1);
}

static void the_default_folder_is_the_users_cache(void **state) {
  (void)state;
  rig_set("PDRT_CACHE_DIR", NULL);
  setenv("XDG_CACHE_HOME", scratch_path("chosen"), 1);
  setenv("HOME", scratch_path("home"), 1);
  assert_int_equal(compilations_to_fill(1), 1);
  only_entry_in("chosen/pdrt");
  setenv("XDG_CACHE_HOME", "relative", 1);
  assert_int_equal(compilations_to_fill(1), 1);
  only_entry_in("home/.cache/pdrt");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      rig_test(a_loaded_kernel_is_not_compiled_again),
      rig_test(the_disk_serves_a_device_that_is_opened_later),
      rig_test(another_source_or_architecture_is_another_entry),
      rig_test(an_updated_compiler_is_another_entry),
      rig_test(a_damaged_entry_is_compiled_again_and_replaced),
      rig_test(an_entry_under_the_name_of_another_is_not_used),
      rig_test(an_entry_is_replaced_whole_and_not_rewritten),
      rig_test(the_entries_used_longest_ago_are_evicted_and_no_other_file),
      rig_test(an_unwritable_cache_is_fine),
      rig_test(the_default_folder_is_the_users_cache)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
