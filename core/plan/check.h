/* The checker's sweep for overlaps. It works on the caller's buffers, not on the packers' model. */
#ifndef PDRT_PLAN_CHECK_H
#define PDRT_PLAN_CHECK_H

#include <pdrt/packing.h>

typedef struct pdrt_overlap {
  size_t buffers[2]; /* in order of index; PDRT_NO_INDEX if nothing overlaps */
  int64_t time;
} pdrt_overlap;

/* With NULL for `offsets`, looks at the pinned buffers alone. The buffers must be valid. */
pdrt_status pdrt_packing_find_overlap(const pdrt_packing_buffer *buffers, size_t count,
                                      size_t most_extents, const uint64_t *offsets,
                                      pdrt_overlap *out_overlap);

#endif
