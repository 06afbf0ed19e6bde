/* Vendors' libraries are opened at run time, so that a plugin loads where they are missing. */
#ifndef PDRT_GPU_LIBRARY_H
#define PDRT_GPU_LIBRARY_H

#include <pdrt/api.h>

#define GPU_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Expands its argument first: vendors' headers rename a function to its current version. */
#define GPU_TEXT_OF(name) GPU_TEXT_AS_WRITTEN(name)
#define GPU_TEXT_AS_WRITTEN(name) #name

typedef struct gpu_symbol {
  const char *name;
  void *pointer; /* the address of a function pointer */
} gpu_symbol;

/* Sets each symbol's pointer. Returns the library, or NULL with the cause in `out_reason`, which
 * lasts until this thread next opens one. A library is never closed, since it may own threads. */
void *gpu_library_open(const char *file, const gpu_symbol *symbols, size_t count,
                       const char **out_reason);

#endif
