/* Sweeps over time with the live rectangles in order of address. They are disjoint until the first
 * overlap, so a new one need only be compared with its two neighbours. */
#include "plan/check.h"

#include <inttypes.h>

#include "plan/buffer.h"
#include "plan/sort.h"
#include "plan/workspace.h"

typedef struct rectangle {
  pdrt_packing_extent extent; /* in addresses of the arena */
  size_t buffer;
} rectangle;

/* A set of numbers below 2^30: a bit for each, and above those a bit for each word that has any. */
enum { WORD_SHIFT = 6, WORD_MASK = 63, SET_LEVELS = 5 };
typedef struct ordered_set {
  uint64_t *levels[SET_LEVELS];
} ordered_set;

static void set_insert(ordered_set *set, size_t member) {
  for (int level = 0; level < SET_LEVELS; level++, member >>= WORD_SHIFT) {
    set->levels[level][member >> WORD_SHIFT] |= (uint64_t)1 << (member & WORD_MASK);
  }
}

static void set_remove(ordered_set *set, size_t member) {
  for (int level = 0; level < SET_LEVELS; level++, member >>= WORD_SHIFT) {
    uint64_t *word = &set->levels[level][member >> WORD_SHIFT];
    *word &= ~((uint64_t)1 << (member & WORD_MASK));
    if (*word) return;
  }
}

static size_t nearest_bit(uint64_t word, bool above) {
  return (size_t)(above ? __builtin_ctzll(word) : WORD_MASK - __builtin_clzll(word));
}

static size_t set_neighbour(const ordered_set *set, size_t member, bool above) {
  for (int level = 0; level < SET_LEVELS; level++, member >>= WORD_SHIFT) {
    uint64_t bit = (uint64_t)1 << (member & WORD_MASK);
    uint64_t side = above ? ~(bit | (bit - 1)) : bit - 1;
    uint64_t word = set->levels[level][member >> WORD_SHIFT] & side;
    if (!word) continue;
    size_t found = (member & ~(size_t)WORD_MASK) | nearest_bit(word, above);
    while (level--) found = found << WORD_SHIFT | nearest_bit(set->levels[level][found], above);
    return found;
  }
  return PDRT_NO_INDEX;
}

static size_t list_rectangles(const pdrt_packing_buffer *buffers, size_t count,
                              const uint64_t *offsets, rectangle *rectangles) {
  size_t listed = 0;
  for (size_t i = 0; i < count; i++) {
    if (!offsets && !buffers[i].pinned) continue;
    uint64_t offset = offsets ? offsets[i] : buffers[i].offset;
    pdrt_packing_extent extent;
    for (size_t cursor = 0; pdrt_packing_buffer_next_extent(&buffers[i], &cursor, &extent);) {
      extent.from += offset;
      extent.to += offset;
      rectangles[listed++] = (rectangle){extent, i};
    }
  }
  return listed;
}

/* `orders` has room for four times `count`: three lists, each sorted with the room after it. */
static pdrt_overlap sweep(const rectangle *rectangles, size_t count, pdrt_keyed *orders,
                          ordered_set *live) {
  pdrt_keyed *by_address = orders, *starts = orders + count, *ends = orders + 2 * count;
  for (uint32_t i = 0; i < count; i++) by_address[i] = (pdrt_keyed){rectangles[i].extent.from, i};
  pdrt_sort_keyed(by_address, count);
  for (uint32_t i = 0; i < count; i++) {
    starts[i] =
        (pdrt_keyed){pdrt_sort_key_of_time(rectangles[by_address[i].index].extent.lower), i};
  }
  pdrt_sort_keyed(starts, count);
  for (uint32_t i = 0; i < count; i++) {
    ends[i] = (pdrt_keyed){pdrt_sort_key_of_time(rectangles[by_address[i].index].extent.upper), i};
  }
  pdrt_sort_keyed(ends, count);

  for (size_t i = 0, ended = 0; i < count; i++) {
    while (ends[ended].key <= starts[i].key) set_remove(live, ends[ended++].index);
    const rectangle *added = &rectangles[by_address[starts[i].index].index];
    for (int above = 0; above < 2; above++) {
      size_t neighbour = set_neighbour(live, starts[i].index, above);
      if (neighbour == PDRT_NO_INDEX) continue;
      const rectangle *other = &rectangles[by_address[neighbour].index];
      if (added->extent.from >= other->extent.to || other->extent.from >= added->extent.to) {
        continue;
      }
      size_t a = added->buffer, b = other->buffer;
      return (pdrt_overlap){{a < b ? a : b, a < b ? b : a}, added->extent.lower};
    }
    set_insert(live, starts[i].index);
  }
  return (pdrt_overlap){{PDRT_NO_INDEX, PDRT_NO_INDEX}, 0};
}

pdrt_status pdrt_packing_find_overlap(const pdrt_packing_buffer *buffers, size_t count,
                                      size_t most_extents, const uint64_t *offsets,
                                      pdrt_overlap *out_overlap) {
  pdrt_workspace workspace = {0};
  rectangle *rectangles = PDRT_WORK_ARRAY(&workspace, rectangle, most_extents);
  pdrt_keyed *orders = PDRT_WORK_ARRAY(&workspace, pdrt_keyed, 4 * most_extents);
  ordered_set live;
  for (int level = 0; level < SET_LEVELS; level++) {
    size_t words = (most_extents >> (WORD_SHIFT * (level + 1))) + 1;
    live.levels[level] = PDRT_WORK_ARRAY(&workspace, uint64_t, words);
  }
  if (!workspace.failed) {
    size_t listed = list_rectangles(buffers, count, offsets, rectangles);
    *out_overlap = sweep(rectangles, listed, orders, &live);
  }
  pdrt_workspace_free(&workspace);
  return workspace.failed ? PDRT_OUT_OF_HOST_MEMORY : PDRT_OK;
}

static pdrt_status check_offset(const pdrt_packing_buffer *buffer, size_t index, uint64_t offset,
                                uint64_t capacity) {
  if (offset > capacity || buffer->size > capacity - offset) {
    return pdrt_fail(PDRT_OUT_OF_RANGE,
                     "buffer %zu, of %" PRIu64 " bytes at %" PRIu64
                     ", passes the capacity %" PRIu64,
                     index, buffer->size, offset, capacity);
  }
  if (buffer->alignment > 1 && offset % buffer->alignment) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "buffer %zu at %" PRIu64 " is not aligned to %" PRIu64,
                     index, offset, buffer->alignment);
  }
  if (buffer->pinned && offset != buffer->offset) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "buffer %zu is at %" PRIu64 " but pinned to %" PRIu64,
                     index, offset, buffer->offset);
  }
  return PDRT_OK;
}

pdrt_status pdrt_packing_check(const pdrt_packing_buffer *buffers, size_t count,
                               const uint64_t *offsets, uint64_t capacity) {
  size_t most_extents;
  PDRT_TRY(pdrt_packing_validate(buffers, count, &most_extents));
  if (!count) return PDRT_OK;
  PDRT_REQUIRE(offsets);
  for (size_t i = 0; i < count; i++) {
    PDRT_TRY(check_offset(&buffers[i], i, offsets[i], capacity ? capacity : UINT64_MAX));
  }
  pdrt_overlap overlap;
  PDRT_TRY(pdrt_packing_find_overlap(buffers, count, most_extents, offsets, &overlap));
  if (overlap.buffers[0] == PDRT_NO_INDEX) return PDRT_OK;
  return pdrt_fail(PDRT_OUT_OF_RANGE,
                   "buffer %zu at %" PRIu64 " and buffer %zu at %" PRIu64
                   " overlap at time %" PRId64,
                   overlap.buffers[0], offsets[overlap.buffers[0]], overlap.buffers[1],
                   offsets[overlap.buffers[1]], overlap.time);
}
