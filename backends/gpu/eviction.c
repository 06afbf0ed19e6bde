#include "gpu/eviction.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gpu/disk_cache.h"

enum { KEY_DIGITS = 2 * sizeof(gpu_cache_key), DEFAULT_MEBIBYTES = 256 };

typedef struct entry {
  char name[KEY_DIGITS + 16];
  struct timespec modified;
  uint64_t bytes;
} entry;

static uint64_t limit_of(const pdrt_backend_host *host) {
  const char *text = host->option(host, "cache_mib");
  if (!text) return (uint64_t)DEFAULT_MEBIBYTES << 20;
  size_t digits = strspn(text, "0123456789");
  if (digits && digits <= 9 && !text[digits]) return strtoull(text, NULL, 10) << 20;
  host->log(host, PDRT_LOG_WARNING, "cache_mib of %s is '%s', not a whole number; using %d",
            vendor_backend_name, text, DEFAULT_MEBIBYTES);
  return (uint64_t)DEFAULT_MEBIBYTES << 20;
}

static bool is_entry_name(const char *name) {
  size_t length = strlen(vendor_backend_name);
  if (strspn(name, "0123456789abcdef") != KEY_DIGITS || name[KEY_DIGITS] != '.' ||
      strncmp(name + KEY_DIGITS + 1, vendor_backend_name, length) != 0) {
    return false;
  }
  const char *rest = name + KEY_DIGITS + 1 + length;
  return !*rest || (*rest == '.' && strlen(rest) == strlen(GPU_CACHE_DRAFT_SUFFIX));
}

static bool next_entry(DIR *folder, entry *out_entry) {
  for (const struct dirent *file; (file = readdir(folder));) {
    struct stat status;
    if (!is_entry_name(file->d_name) ||
        fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode)) {
      continue;
    }
    *out_entry = (entry){.modified = status.st_mtim, .bytes = (uint64_t)status.st_size};
    memcpy(out_entry->name, file->d_name, strnlen(file->d_name, sizeof out_entry->name - 1));
    return true;
  }
  return false;
}

static int compare_newest_first(const void *first, const void *second) {
  const struct timespec *a = &((const entry *)first)->modified;
  const struct timespec *b = &((const entry *)second)->modified;
  if (a->tv_sec != b->tv_sec) return a->tv_sec > b->tv_sec ? -1 : 1;
  return (a->tv_nsec < b->tv_nsec) - (a->tv_nsec > b->tv_nsec);
}

static void keep_newest(const pdrt_backend_host *host, DIR *folder, size_t capacity,
                        uint64_t limit) {
  entry *entries = host->allocate(capacity * sizeof *entries);
  if (!entries) return;
  size_t count = 0;
  while (count < capacity && next_entry(folder, &entries[count])) count++;
  qsort(entries, count, sizeof *entries, compare_newest_first);
  uint64_t total = 0;
  for (size_t i = 0; i < count; i++) {
    total += entries[i].bytes;
    if (total > limit) unlinkat(dirfd(folder), entries[i].name, 0);
  }
  host->free(entries);
}

void gpu_cache_evict(const pdrt_backend_host *host, const char *folder) {
  DIR *listing = opendir(folder);
  if (!listing) return;
  size_t count = 0;
  uint64_t total = 0;
  for (entry found; next_entry(listing, &found); count++) total += found.bytes;
  uint64_t limit = limit_of(host);
  if (count && total > limit) {
    rewinddir(listing);
    keep_newest(host, listing, count, limit);
  }
  closedir(listing);
}
