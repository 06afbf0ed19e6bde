/* Memory for the core's bookkeeping, from the host's allocator. A function that returns NULL has
 * set the error message, so its caller only returns PDRT_OUT_OF_HOST_MEMORY. */
#ifndef PDRT_BASE_HOST_MEMORY_H
#define PDRT_BASE_HOST_MEMORY_H

#include "base/error.h"

/* Zeroed. A size of 0 still gives an address. */
void *pdrt_host_allocate(size_t bytes);
void *pdrt_host_allocate_array(size_t count, size_t item_bytes);
void pdrt_host_free(void *address);
char *pdrt_host_copy_text(const char *text);

#define PDRT_NEW(type) ((type *)pdrt_host_allocate(sizeof(type)))
#define PDRT_NEW_ARRAY(type, count) ((type *)pdrt_host_allocate_array(count, sizeof(type)))

pdrt_status pdrt_host_grow(void *items_address, size_t *capacity, size_t needed, size_t item_bytes);

/* Makes the array `items`, of size_t `capacity`, hold at least `needed`, doubling as it grows.
 * New items are zero. */
#define PDRT_RESERVE(items, capacity, needed) \
  ((needed) <= (capacity) ? PDRT_OK           \
                          : pdrt_host_grow(&(items), &(capacity), needed, sizeof *(items)))

#define PDRT_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PDRT_CONTAINER_OF(pointer, type, member) \
  ((type *)((char *)(pointer)-offsetof(type, member)))

#endif
