#include "gpu/disk_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "gpu/eviction.h"

/* Far above any kernel, so that a stray file is not read into memory. */
enum { MAX_ENTRY_BYTES = 256 << 20 };

/* A file is this, then the image. */
typedef struct entry_header {
  gpu_cache_key key, checksum;
} entry_header;

static gpu_cache_key hash(const void *bytes, size_t size) {
  XXH128_hash_t value = XXH3_128bits(bytes, size);
  return (gpu_cache_key){value.high64, value.low64};
}

static gpu_cache_key extend(gpu_cache_key key, const void *bytes, size_t size) {
  gpu_cache_key pair[] = {key, hash(bytes, size)};
  return hash(pair, sizeof pair);
}

gpu_cache_key gpu_cache_key_of(const gpu_compiler *compiler, const char *source) {
  gpu_cache_key key = hash(source, strlen(source));
  for (const char *const *option = compiler->options; *option; option++) {
    key = extend(key, *option, strlen(*option));
  }
  /* The version alone would not do: it omits the patch level, and hipRTC's never changes. */
  int major = 0, minor = 0;
  compiler->version(&major, &minor);
  struct stat file = {0};
  stat(gpu_compiler_path(compiler), &file);
  int64_t identity[] = {major, minor, file.st_size, file.st_mtime};
  return extend(key, identity, sizeof identity);
}

/* Leaves room for GPU_CACHE_DRAFT_SUFFIX. */
static bool entry_path(const pdrt_backend_host *host, gpu_cache_key key, char path[PATH_MAX]) {
  const char *folder = host->setting(host, "PDRT_CACHE_DIR");
  const char *below = "";
  if (!folder) {
    folder = secure_getenv("XDG_CACHE_HOME");
    below = "/pdrt";
    if (!folder || folder[0] != '/') {
      folder = secure_getenv("HOME");
      below = "/.cache/pdrt";
    }
    if (!folder || folder[0] != '/') return false;
  }
  int length = snprintf(path, PATH_MAX, "%s%s/%016" PRIx64 "%016" PRIx64 ".%s", folder, below,
                        key.high, key.low, vendor_backend_name);
  return length > 0 && (size_t)length + sizeof GPU_CACHE_DRAFT_SUFFIX <= PATH_MAX;
}

static bool read_entry(const pdrt_backend_host *host, int file, gpu_cache_key key,
                       gpu_image *out_image) {
  struct stat status;
  entry_header header;
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > MAX_ENTRY_BYTES ||
      (size_t)status.st_size <= sizeof header ||
      read(file, &header, sizeof header) != sizeof header) {
    return false;
  }
  gpu_image image = {.size = (size_t)status.st_size - sizeof header};
  image.bytes = host->allocate(image.size);
  if (!image.bytes) return false;
  if (read(file, image.bytes, image.size) == (ssize_t)image.size) {
    entry_header expected = {key, hash(image.bytes, image.size)};
    if (memcmp(&header, &expected, sizeof header) == 0) {
      *out_image = image;
      return true;
    }
  }
  host->free(image.bytes);
  return false;
}

bool gpu_cache_read(const pdrt_backend_host *host, gpu_cache_key key, gpu_image *out_image) {
  char path[PATH_MAX];
  if (!entry_path(host, key, path)) return false;
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return false;
  bool found = read_entry(host, file, key, out_image);
  if (found) futimens(file, NULL); /* so that eviction sees it as used */
  close(file);
  if (!found) host->log(host, PDRT_LOG_INFO, "%s is unreadable, and will be compiled again", path);
  return found;
}

static void make_folders_above(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
}

static bool write_entry(const char *path, gpu_cache_key key, const gpu_image *image) {
  char temporary[PATH_MAX];
  memcpy(stpcpy(temporary, path), GPU_CACHE_DRAFT_SUFFIX, sizeof GPU_CACHE_DRAFT_SUFFIX);
  make_folders_above(temporary);
  int file = mkostemp(temporary, O_CLOEXEC);
  if (file < 0) return false;
  entry_header header = {key, hash(image->bytes, image->size)};
  bool whole = write(file, &header, sizeof header) == sizeof header &&
               write(file, image->bytes, image->size) == (ssize_t)image->size;
  if (close(file) == 0 && whole && rename(temporary, path) == 0) return true;
  int cause = errno;
  unlink(temporary);
  errno = cause;
  return false;
}

void gpu_cache_write(const pdrt_backend_host *host, gpu_cache_key key, const gpu_image *image) {
  char path[PATH_MAX];
  if (!entry_path(host, key, path)) return;
  if (!write_entry(path, key, image)) {
    host->log(host, PDRT_LOG_INFO, "could not write %s: %s", path, strerror(errno));
  }
  gpu_cache_evict(host, dirname(path));
}
