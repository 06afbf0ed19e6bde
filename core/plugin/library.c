#include "plugin/library.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "plugin/table.h"

static bool read_at(int file, uint64_t offset, void *out, size_t bytes) {
  return TEMP_FAILURE_RETRY(pread(file, out, bytes, (off_t)offset)) == (ssize_t)bytes;
}

static pdrt_status check_extent(uint64_t offset, uint64_t bytes, uint64_t file_bytes) {
  if (offset <= file_bytes && bytes <= file_bytes - offset) return PDRT_OK;
  return pdrt_fail(PDRT_BAD_PLUGIN, "it is truncated: it has %" PRIu64 " bytes and needs %" PRIu64,
                   file_bytes, offset + bytes);
}

/* dlopen maps segments without comparing them with the file's size, and dies of SIGBUS on touching
 * a page past the end. */
static pdrt_status check_whole(int file) {
  struct stat facts;
  if (fstat(file, &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return pdrt_fail(PDRT_BAD_PLUGIN, "it is not a file");
  }
  uint64_t size = (uint64_t)facts.st_size;
  ElfW(Ehdr) header;
  PDRT_TRY(check_extent(0, sizeof header, size));
  if (!read_at(file, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_phentsize != sizeof(ElfW(Phdr))) {
    return pdrt_fail(PDRT_BAD_PLUGIN, "it is not a shared library for this machine");
  }
  PDRT_TRY(check_extent(header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize, size));
  for (size_t i = 0; i < header.e_phnum; i++) {
    ElfW(Phdr) segment;
    if (!read_at(file, header.e_phoff + i * sizeof segment, &segment, sizeof segment)) {
      return pdrt_fail(PDRT_BAD_PLUGIN, "it is truncated within its headers");
    }
    if (segment.p_type == PT_LOAD) PDRT_TRY(check_extent(segment.p_offset, segment.p_filesz, size));
  }
  return PDRT_OK;
}

static pdrt_status check_file(const char *path) {
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) {
    if (errno == ENOENT || errno == ENOTDIR) return pdrt_fail(PDRT_NOT_INSTALLED, "no such file");
    return pdrt_fail(PDRT_BAD_PLUGIN, "%s", strerror(errno));
  }
  pdrt_status status = check_whole(file);
  close(file);
  return status;
}

/* dlerror's words follow the locale, but it always starts with the object at fault. */
static pdrt_status explain_dlopen(const char *path, const char *driver) {
  const char *message = dlerror();
  if (!message) message = "dlopen failed";
  size_t length = strlen(path);
  if (strncmp(message, path, length) == 0 && strncmp(message + length, ": ", 2) == 0) {
    return pdrt_fail(PDRT_BAD_PLUGIN, "%s", message + length + 2);
  }
  bool is_driver = !driver || memmem(message, strcspn(message, ":"), driver, strlen(driver));
  return pdrt_fail(is_driver ? PDRT_NO_DRIVER : PDRT_BAD_PLUGIN, "it needs %s", message);
}

static pdrt_status accept_entry(void *library, pdrt_backend *out_table) {
  const pdrt_backend *(*entry)(void);
  *(void **)&entry = dlsym(library, "pdrt_backend_entry");
  if (!entry) return pdrt_fail(PDRT_BAD_PLUGIN, "it does not export pdrt_backend_entry");
  return pdrt_table_accept(entry(), out_table);
}

static pdrt_status load(const char *path, const char *driver, pdrt_backend *out_table) {
  PDRT_TRY(check_file(path));
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) return explain_dlopen(path, driver);
  pdrt_status status = accept_entry(library, out_table);
  if (status != PDRT_OK) dlclose(library);
  return status;
}

pdrt_status pdrt_library_load(const char *path, const char *driver, pdrt_backend *out_table) {
  pdrt_status status = load(path, driver, out_table);
  return status == PDRT_OK ? PDRT_OK : pdrt_fail(status, "%s: %s", path, pdrt_last_error());
}
