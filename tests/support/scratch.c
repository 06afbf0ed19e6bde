#include "support/scratch.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct block {
  struct block *next;
  char bytes[];
} block;

static char folder[PATH_MAX];
static block *blocks;

static char *allocate(size_t size) {
  block *added = calloc(1, sizeof *added + size + 1);
  if (!added) fail_test("no room for %zu bytes", size);
  added->next = blocks;
  blocks = added;
  return added->bytes;
}

int scratch_setup(void **state) {
  (void)state;
  const char *parent = getenv("TMPDIR");
  char pattern[PATH_MAX];
  snprintf(pattern, sizeof pattern, "%s/pdrt-test-XXXXXX", parent && *parent ? parent : "/tmp");
  return mkdtemp(pattern) && realpath(pattern, folder) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts, (void)kind, (void)place;
  return remove(path);
}

int scratch_teardown(void **state) {
  (void)state;
  while (blocks) {
    block *next = blocks->next;
    free(blocks);
    blocks = next;
  }
  return nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_text(const char *format, ...) {
  char *printed;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&printed, format, arguments);
  va_end(arguments);
  if (length < 0) fail_test("cannot print %s", format);
  char *text = memcpy(allocate((size_t)length), printed, (size_t)length);
  free(printed);
  return text;
}

const char *scratch_path(const char *name) {
  for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
    mkdir(scratch_text("%s/%.*s", folder, (int)(slash - name), name), 0755);
  }
  return scratch_text("%s/%s", folder, name);
}

const char *scratch_write_bytes(const char *name, const void *bytes, size_t size) {
  const char *path = scratch_path(name);
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0) {
    fail_test("cannot write %s", path);
  }
  return path;
}

const char *scratch_write(const char *name, const char *text) {
  return scratch_write_bytes(name, text, strlen(text));
}

const char *scratch_copy(const char *name, const char *source_path) {
  size_t size;
  const char *bytes = scratch_read(source_path, &size);
  const char *path = scratch_write_bytes(name, bytes, size);
  if (chmod(path, 0755) != 0) fail_test("cannot make %s executable", path);
  return path;
}

const char *scratch_link(const char *name, const char *target) {
  const char *path = scratch_path(name);
  if (symlink(target, path) != 0) fail_test("cannot link %s to %s", path, target);
  return path;
}

char *scratch_read(const char *path, size_t *out_size) {
  FILE *file = fopen(path, "rb");
  struct stat facts;
  if (!file || fstat(fileno(file), &facts) != 0) fail_test("cannot open %s", path);
  size_t size = (size_t)facts.st_size;
  char *bytes = allocate(size);
  if (fread(bytes, 1, size, file) != size) fail_test("cannot read %s", path);
  fclose(file);
  if (out_size) *out_size = size;
  return bytes;
}
