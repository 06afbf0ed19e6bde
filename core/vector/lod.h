/* The LoD handle. */
#ifndef PDRT_VECTOR_LOD_H
#define PDRT_VECTOR_LOD_H

#include <pdrt/lod.h>

#include "base/ref.h"

/* Constant. The offsets follow the levels, in the same block. */
struct pdrt_lod {
  pdrt_ref ref;
  size_t offset_bytes;
  size_t level_count;
  pdrt_lod_level levels[];
};

/* Fails for a NULL LoD, and for a level that it lacks. */
pdrt_status pdrt_lod_check_level(const pdrt_lod *lod, size_t level);

/* The row at which a sequence of a level starts. `sequence` may be their count. */
static inline size_t pdrt_lod_first_row(const pdrt_lod *lod, size_t level, size_t sequence) {
  for (; level < lod->level_count; level++) sequence = (size_t)lod->levels[level].offsets[sequence];
  return sequence;
}

#endif
