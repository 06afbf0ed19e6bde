/* What belongs to the process rather than to one runtime. */
#ifndef PDRT_HOST_H
#define PDRT_HOST_H

#include <pdrt/status.h>

PDRT_BEGIN_DECLARATIONS

/* The library's version, such as "0.1.0". */
PDRT_API const char *pdrt_version(void);

/* The source of memory for pdrt's bookkeeping, though not for vectors' contents. Both functions
 * must be thread-safe and must not call pdrt. `allocate` aligns as malloc does, and returns NULL
 * when it has no room. */
typedef struct pdrt_host_allocator {
  size_t struct_size;
  void *(*allocate)(void *user, size_t bytes);
  void (*free)(void *user, void *address);
  void *user;
} pdrt_host_allocator;

/* Replaces malloc and free. It serves the whole process, because expressions, scopes and plans
 * belong to no runtime. Not thread-safe: call it before anything else in pdrt, or it fails with
 * PDRT_INVALID_ARGUMENT. */
PDRT_API pdrt_status pdrt_host_set_allocator(const pdrt_host_allocator *allocator);

PDRT_END_DECLARATIONS

#endif
