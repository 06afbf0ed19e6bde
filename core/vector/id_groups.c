#include "vector/id_groups.h"

#include <inttypes.h>
#include <string.h>

#include "base/host_memory.h"

/* A stable radix sort of the positions by their ids, over the bytes in which those differ. */
static void sort_positions(const int64_t *ids, size_t count, int64_t *positions, int64_t *spare) {
  uint64_t differences = 0;
  for (size_t i = 0; i < count; i++) {
    positions[i] = (int64_t)i;
    differences |= (uint64_t)(ids[i] ^ ids[0]);
  }
  for (unsigned shift = 0; shift < 64; shift += 8) {
    if (!(differences >> shift & UINT8_MAX)) continue;
    size_t starts[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++) starts[(ids[i] >> shift & UINT8_MAX) + 1]++;
    for (size_t digit = 1; digit <= UINT8_MAX; digit++) starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++) {
      spare[starts[ids[positions[i]] >> shift & UINT8_MAX]++] = positions[i];
    }
    memcpy(positions, spare, count * sizeof *positions);
  }
}

pdrt_status pdrt_check_host_ids(const int64_t *ids, size_t count, size_t height) {
  for (size_t i = 0; i < count; i++) {
    if (ids[i] >= 0 && (uint64_t)ids[i] < height) continue;
    return pdrt_fail(PDRT_OUT_OF_RANGE, "the id %" PRId64 " at position %zu is outside [0, %zu)",
                     ids[i], i, height);
  }
  return PDRT_OK;
}

pdrt_status pdrt_id_groups_make(const int64_t *ids, size_t count, size_t height,
                                pdrt_id_groups *out_groups) {
  PDRT_TRY(pdrt_check_host_ids(ids, count, height));
  pdrt_id_groups groups = {.positions = PDRT_NEW_ARRAY(int64_t, 3 * count + 1)};
  if (!groups.positions) return PDRT_OUT_OF_HOST_MEMORY;
  groups.offsets = groups.positions + count;
  sort_positions(ids, count, groups.positions, groups.offsets);
  for (size_t i = 0; i < count; i++) {
    if (i && ids[groups.positions[i]] == ids[groups.positions[i - 1]]) continue;
    groups.offsets[groups.count++] = (int64_t)i;
  }
  groups.offsets[groups.count] = (int64_t)count;
  groups.ids = groups.offsets + groups.count + 1;
  for (size_t g = 0; g < groups.count; g++) {
    groups.ids[g] = ids[groups.positions[groups.offsets[g]]];
  }
  *out_groups = groups;
  return PDRT_OK;
}

/* An array of the groups, as a part of the vector that holds them all. */
static pdrt_vector part(const pdrt_vector *whole, size_t start, size_t count) {
  pdrt_span span = pdrt_span_part(whole->span, start * sizeof(int64_t), count * sizeof(int64_t));
  return (pdrt_vector){.span = span, .type = PDRT_I64, .shape = pdrt_shape_1d(count)};
}

pdrt_status pdrt_id_groups_upload(const pdrt_id_groups *groups, pdrt_stream *stream,
                                  pdrt_id_tables *out_tables) {
  size_t id_count = (size_t)groups->offsets[groups->count];
  pdrt_vector *whole;
  PDRT_TRY(pdrt_vector_upload_ids(stream, groups->positions, id_count + 2 * groups->count + 1,
                                  "row ids", &whole));
  *out_tables =
      (pdrt_id_tables){whole, part(whole, 0, id_count), part(whole, id_count, groups->count + 1),
                       part(whole, id_count + groups->count + 1, groups->count)};
  return PDRT_OK;
}
