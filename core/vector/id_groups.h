/* Host-side ids, grouped by value, so that a kernel can treat each distinct id once. */
#ifndef PDRT_VECTOR_ID_GROUPS_H
#define PDRT_VECTOR_ID_GROUPS_H

#include "vector/vector.h"

/* Group g has the id `ids[g]`, which stood at the positions from `positions[offsets[g]]` to just
 * before `positions[offsets[g + 1]]`. Groups and their positions are in rising order. The three
 * arrays follow each other in one block, which `positions` owns. */
typedef struct pdrt_id_groups {
  size_t count;
  int64_t *positions;
  int64_t *offsets;
  int64_t *ids;
} pdrt_id_groups;

/* Fails with the position of an id outside [0, height). */
pdrt_status pdrt_check_host_ids(const int64_t *ids, size_t count, size_t height);

/* Checks the ids likewise. Takes time linear in `count`. */
pdrt_status pdrt_id_groups_make(const int64_t *ids, size_t count, size_t height,
                                pdrt_id_groups *out_groups);

/* Checks the ids likewise, and copies them to `kept` with -1 for each that occurs again later. */
pdrt_status pdrt_ids_keep_last(const int64_t *ids, size_t count, size_t height, int64_t *kept);

/* The groups' arrays on a device. The three are uncounted parts of `whole`, which the caller
 * releases. */
typedef struct pdrt_id_tables {
  pdrt_vector *whole;
  pdrt_vector positions, offsets, ids;
} pdrt_id_tables;

pdrt_status pdrt_id_groups_upload(const pdrt_id_groups *groups, pdrt_stream *stream,
                                  pdrt_id_tables *out_tables);

#endif
