/* A stable sort by integer keys in linear time. qsort is several times slower, is not stable, and
 * may allocate behind the host's allocator. */
#ifndef PDRT_PLAN_SORT_H
#define PDRT_PLAN_SORT_H

#include <pdrt/api.h>

typedef struct pdrt_keyed {
  uint64_t key;
  uint32_t index;
} pdrt_keyed;

/* `items` has room for twice `count`; the second half is scratch space. */
void pdrt_sort_keyed(pdrt_keyed *items, size_t count);

static inline uint64_t pdrt_sort_key_of_time(int64_t time) {
  return (uint64_t)time ^ ((uint64_t)1 << 63);
}

#endif
