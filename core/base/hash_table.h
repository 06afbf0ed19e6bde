/* uthash, on the host's allocator and in the mode that survives running out of memory. */
#ifndef PDRT_BASE_HASH_TABLE_H
#define PDRT_BASE_HASH_TABLE_H

#include "base/host_memory.h"

#define HASH_NONFATAL_OOM 1
#define uthash_malloc(bytes) pdrt_host_allocate(bytes)
#define uthash_free(address, bytes) pdrt_host_free(address)
#include <uthash.h>

/* After HASH_ADD through the handle `hh`: whether there was room. */
#define PDRT_HASH_ADDED(item) ((item)->hh.tbl != NULL)

#endif
