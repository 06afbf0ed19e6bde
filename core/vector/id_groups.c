#include "vector/id_groups.h"

#include <inttypes.h>
#include <string.h>

#include "base/host_memory.h"

enum { MOST_DIGIT_BITS = 11, FEWEST_DIGIT_BITS = 4 };

typedef struct id_list {
  int64_t *ids, *positions;
} id_list;

static unsigned bit_length(uint64_t x) {
  return x ? 64 - (unsigned)__builtin_clzll(x) : 0;
}

/* NULL `positions` count from 0. */
static void sort_by_digit(const int64_t *ids, const int64_t *positions, size_t count,
                          unsigned shift, unsigned bits, id_list sorted) {
  const int64_t mask = (INT64_C(1) << bits) - 1;
  size_t starts[(1 << MOST_DIGIT_BITS) + 1];
  memset(starts, 0, (size_t)(mask + 2) * sizeof *starts);
  for (size_t i = 0; i < count; i++) starts[(ids[i] >> shift & mask) + 1]++;
  for (int64_t digit = 1; digit <= mask; digit++) starts[digit] += starts[digit - 1];
  for (size_t i = 0; i < count; i++) {
    size_t place = starts[ids[i] >> shift & mask]++;
    sorted.ids[place] = ids[i];
    sorted.positions[place] = positions ? positions[i] : (int64_t)i;
  }
}

/* A stable radix sort over the bits in which the ids differ. It ends in the first list. */
static void sort_ids(const int64_t *ids, size_t count, const id_list lists[2]) {
  uint64_t differences = 1;
  for (size_t i = 0; i < count; i++) differences |= (uint64_t)(ids[i] ^ ids[0]);
  unsigned widest = bit_length(count | 1u << (FEWEST_DIGIT_BITS - 1));
  if (widest > MOST_DIGIT_BITS) widest = MOST_DIGIT_BITS;
  unsigned passes = (bit_length(differences) - 1) / widest + 1;
  unsigned bits = (bit_length(differences) + passes - 1) / passes;
  const int64_t *positions = NULL;
  for (unsigned pass = 0; pass < passes; pass++) {
    id_list sorted = lists[(passes - 1 - pass) % 2];
    sort_by_digit(ids, positions, count, pass * bits, bits, sorted);
    ids = sorted.ids;
    positions = sorted.positions;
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
  pdrt_id_groups groups = {.positions = PDRT_NEW_ARRAY(int64_t, 4 * count + 1)};
  if (!groups.positions) return PDRT_OUT_OF_HOST_MEMORY;
  groups.offsets = groups.positions + count;
  int64_t *sorted = groups.positions + 3 * count + 1;
  sort_ids(ids, count,
           (id_list[]){{sorted, groups.positions}, {groups.offsets + count, groups.offsets}});
  int64_t previous = -1;
  for (size_t i = 0; i < count; i++) {
    int64_t id = sorted[i];
    groups.offsets[groups.count] = (int64_t)i;
    sorted[groups.count] = id;
    groups.count += id != previous;
    previous = id;
  }
  groups.offsets[groups.count] = (int64_t)count;
  groups.ids = memmove(groups.offsets + groups.count + 1, sorted, groups.count * sizeof *sorted);
  *out_groups = groups;
  return PDRT_OK;
}

static pdrt_status keep_last_of_groups(const int64_t *ids, size_t count, size_t height,
                                       int64_t *kept) {
  pdrt_id_groups groups;
  PDRT_TRY(pdrt_id_groups_make(ids, count, height, &groups));
  for (size_t i = 0; i < count; i++) kept[i] = -1;
  for (size_t g = 0; g < groups.count; g++) {
    kept[groups.positions[groups.offsets[g + 1] - 1]] = groups.ids[g];
  }
  pdrt_host_free(groups.positions);
  return PDRT_OK;
}

pdrt_status pdrt_ids_keep_last(const int64_t *ids, size_t count, size_t height, int64_t *kept) {
  /* A bit for each row is faster than sorting, while clearing them costs about as much. */
  if (height / 1024 > count) return keep_last_of_groups(ids, count, height, kept);
  uint64_t *seen = PDRT_NEW_ARRAY(uint64_t, height / 64 + 1);
  if (!seen) return PDRT_OUT_OF_HOST_MEMORY;
  size_t left = count;
  for (; left && (uint64_t)ids[left - 1] < height; left--) {
    uint64_t id = (uint64_t)ids[left - 1], word = seen[id / 64];
    kept[left - 1] = (int64_t)(id | -(word >> id % 64 & 1));
    seen[id / 64] = word | UINT64_C(1) << id % 64;
  }
  pdrt_host_free(seen);
  return pdrt_check_host_ids(ids, left, height);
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
