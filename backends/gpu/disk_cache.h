/* Compiled kernels on disk, one file each. The cache only saves time, so nothing here fails: a
 * missing or damaged entry is not found, and one that cannot be written is left out. */
#ifndef PDRT_GPU_DISK_CACHE_H
#define PDRT_GPU_DISK_CACHE_H

#include "gpu/compiler.h"

/* An entry is named by its key in hexadecimal, a dot and the backend. Until it is whole, by this
 * too. */
#define GPU_CACHE_DRAFT_SUFFIX ".XXXXXX"

typedef struct gpu_cache_key {
  uint64_t high, low;
} gpu_cache_key;

/* Covers the source, the options with the architecture, and the compiler's version and file. */
gpu_cache_key gpu_cache_key_of(const gpu_compiler *compiler, const char *source);

bool gpu_cache_read(const pdrt_backend_host *host, gpu_cache_key key, gpu_image *out_image);

/* A reader, in any process, sees the whole entry or none. Makes room by evicting others. */
void gpu_cache_write(const pdrt_backend_host *host, gpu_cache_key key, const gpu_image *image);

#endif
