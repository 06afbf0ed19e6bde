/* Keeps the disk cache within its size. */
#ifndef PDRT_GPU_EVICTION_H
#define PDRT_GPU_EVICTION_H

#include <pdrt/backend.h>

/* If this backend's entries in the folder pass the limit, deletes those that were modified longest
 * ago, and the drafts that killed writers left among them. It touches no other file. */
void gpu_cache_evict(const pdrt_backend_host *host, const char *folder);

#endif
