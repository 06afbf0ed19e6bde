#include "plan/problem.h"

#include <string.h>

static int64_t common_divisor(int64_t a, int64_t b) {
  while (a != 1 && b) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

/* Adds the buffer's pieces, and their times to `starts` and `ends`. */
static void add_buffer(pdrt_problem *problem, const pdrt_packing_buffer *buffer, size_t index,
                       pdrt_keyed *starts, pdrt_keyed *ends) {
  pdrt_item item = {.first_piece = problem->piece_count,
                    .size = (int64_t)buffer->size,
                    .alignment = buffer->alignment ? (int64_t)buffer->alignment : 1,
                    .pin = buffer->pinned ? (int64_t)buffer->offset : PDRT_NOT_PINNED,
                    .buffer = (uint32_t)index};
  int64_t base = buffer->pinned ? item.pin : 0;
  problem->least_height = pdrt_larger(problem->least_height, base + item.size);
  problem->unit = common_divisor(common_divisor(item.size, problem->unit), base);

  pdrt_packing_extent extent;
  for (size_t cursor = 0; pdrt_packing_buffer_next_extent(buffer, &cursor, &extent);) {
    uint32_t piece = (uint32_t)problem->piece_count++;
    problem->pieces[piece] = (pdrt_piece){.from = (int64_t)extent.from, .to = (int64_t)extent.to};
    starts[piece] = (pdrt_keyed){pdrt_sort_key_of_time(extent.lower), piece};
    ends[piece] = (pdrt_keyed){pdrt_sort_key_of_time(extent.upper), piece};
    if (buffer->gap_count) {
      problem->unit = common_divisor(problem->unit, (int64_t)extent.from);
      problem->unit = common_divisor(problem->unit, (int64_t)extent.to);
    }
    problem->can_interlock |= extent.from != 0;
    item.piece_count++;
  }
  if (!item.piece_count) return;
  problem->has_pins |= buffer->pinned;
  problem->has_gaps |= buffer->gap_count != 0;
  problem->items[problem->item_count++] = item;
}

/* A section closes whenever an end follows a start. */
static void cut_sections(pdrt_problem *problem, const pdrt_keyed *starts, const pdrt_keyed *ends) {
  int64_t load = 0;
  int32_t started = 0;
  for (int32_t ended = 0; ended < problem->piece_count; ended++) {
    int32_t started_before = started;
    for (; started < problem->piece_count && starts[started].key < ends[ended].key; started++) {
      pdrt_piece *piece = &problem->pieces[starts[started].index];
      piece->begin = problem->section_count;
      load += piece->to - piece->from;
    }
    if (started > started_before) problem->loads[problem->section_count++] = load;
    if (load > problem->peak_bytes) {
      problem->peak_bytes = load;
      problem->peak_time = (int64_t)(starts[started - 1].key ^ pdrt_sort_key_of_time(0));
    }
    pdrt_piece *piece = &problem->pieces[ends[ended].index];
    piece->end = problem->section_count;
    load -= piece->to - piece->from;
  }
}

static void finish_items(pdrt_problem *problem) {
  if (!problem->unit) problem->unit = 1;
  for (int32_t i = 0; i < problem->item_count; i++) {
    pdrt_item *item = &problem->items[i];
    item->begin = problem->pieces[item->first_piece].begin;
    item->end = problem->pieces[item->first_piece + item->piece_count - 1].end;
  }
  /* An alignment that divides the unit never moves an offset, until another shrinks the unit. */
  for (int64_t before = 0; before != problem->unit;) {
    before = problem->unit;
    for (int32_t i = 0; i < problem->item_count; i++) {
      int64_t alignment = problem->items[i].alignment;
      if (pdrt_align_up(problem->unit, alignment) == problem->unit) continue;
      problem->unit = common_divisor(problem->unit, alignment);
    }
  }
}

/* Where all offsets are multiples of one number, nothing can use the bytes from an item's end to
 * the next multiple. Counting them tightens every bound; only the topmost item does without. */
static void pad_pieces(pdrt_problem *problem) {
  int64_t grain = 0;
  for (int32_t i = 0; i < problem->item_count; i++) {
    grain = common_divisor(problem->items[i].alignment, grain);
  }
  if (grain <= 1 || problem->can_interlock) return;
  int64_t *loads = problem->loads;
  memset(loads, 0, (size_t)problem->section_count * sizeof *loads);
  for (int32_t i = 0; i < problem->piece_count; i++) {
    pdrt_piece *piece = &problem->pieces[i];
    int64_t padded = pdrt_align_up(piece->to, grain);
    problem->padding = pdrt_larger(problem->padding, padded - piece->to);
    piece->to = padded;
    loads[piece->begin] += padded;
    if (piece->end < problem->section_count) loads[piece->end] -= padded;
  }
  for (int32_t section = 0; section < problem->section_count; section++) {
    if (section) loads[section] += loads[section - 1];
    problem->lower_bound = pdrt_larger(problem->lower_bound, loads[section] - problem->padding);
  }
}

pdrt_status pdrt_problem_build(const pdrt_packing_buffer *buffers, size_t count,
                               size_t most_extents, pdrt_workspace *workspace,
                               pdrt_problem *out_problem) {
  pdrt_problem problem = {.items = PDRT_WORK_ARRAY(workspace, pdrt_item, count)};
  problem.pieces = PDRT_WORK_ARRAY(workspace, pdrt_piece, most_extents);
  problem.loads = PDRT_WORK_ARRAY(workspace, int64_t, most_extents);
  if (workspace->failed) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_keyed *starts = PDRT_NEW_ARRAY(pdrt_keyed, 4 * most_extents);
  if (!starts) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_keyed *ends = starts + 2 * most_extents;

  for (size_t i = 0; i < count; i++) add_buffer(&problem, &buffers[i], i, starts, ends);
  pdrt_sort_keyed(starts, (size_t)problem.piece_count);
  pdrt_sort_keyed(ends, (size_t)problem.piece_count);
  cut_sections(&problem, starts, ends);
  finish_items(&problem);
  problem.lower_bound = pdrt_larger(problem.peak_bytes, problem.least_height);
  pad_pieces(&problem);
  pdrt_host_free(starts);
  *out_problem = problem;
  return PDRT_OK;
}

int64_t pdrt_problem_height(const pdrt_problem *problem, const int64_t *offsets) {
  int64_t height = problem->least_height;
  for (int32_t i = 0; i < problem->item_count; i++) {
    height = pdrt_larger(height, offsets[i] + problem->items[i].size);
  }
  return height;
}

/* The leading bits of a positive float, which sort as its value does. */
static uint64_t magnitude(float value) {
  enum { DROPPED_BITS = 9 };
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits >> DROPPED_BITS;
}

static uint64_t rank_key(const pdrt_item *item, pdrt_ranking ranking) {
  enum { MAGNITUDE_BITS = 22 };
  float size = (float)item->size, lifetime = (float)(item->end - item->begin);
  switch (ranking) {
    case PDRT_RANK_BY_AREA:
      return magnitude(size * lifetime);
    case PDRT_RANK_BY_LIFETIME:
      return magnitude(lifetime) << MAGNITUDE_BITS | magnitude(size);
    default:
      return magnitude(size) << MAGNITUDE_BITS | magnitude(lifetime);
  }
}

void pdrt_problem_rank(const pdrt_problem *problem, pdrt_ranking ranking, pdrt_keyed *out_order) {
  for (int32_t i = 0; i < problem->item_count; i++) {
    out_order[i] = (pdrt_keyed){~rank_key(&problem->items[i], ranking), (uint32_t)i};
  }
  pdrt_sort_keyed(out_order, (size_t)problem->item_count);
}
