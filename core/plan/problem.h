/* The packers' model of their input.
 *
 * Time is cut into sections, one for each largest set of extents that are live together, so two
 * extents overlap in time exactly when they share a section. Buffers that never hold a byte are
 * left out; the others are items. */
#ifndef PDRT_PLAN_PROBLEM_H
#define PDRT_PLAN_PROBLEM_H

#include <pdrt/packing.h>

#include "plan/sort.h"
#include "plan/workspace.h"

/* An item's bytes [from, to) over the sections [begin, end). */
typedef struct pdrt_piece {
  int32_t begin, end;
  int64_t from, to;
} pdrt_piece;

#define PDRT_NOT_PINNED (-1)

typedef struct pdrt_item {
  int32_t begin, end; /* the sections from its first piece to its last */
  int32_t first_piece, piece_count;
  int64_t size, alignment, pin;
  uint32_t buffer;
} pdrt_item;

typedef struct pdrt_problem {
  pdrt_item *items;
  pdrt_piece *pieces;
  int64_t *loads; /* the bytes of the pieces in each section */
  int32_t item_count, piece_count, section_count;
  int64_t peak_bytes, peak_time;
  int64_t lower_bound;
  int64_t least_height; /* what single buffers need, items or not */
  int64_t unit;         /* divides the height of every plan that cannot be pushed down */
  /* The most by which a piece has been padded to the alignment that all items share. */
  int64_t padding;
  bool has_pins, has_gaps;
  bool can_interlock; /* some piece starts above its item's offset */
} pdrt_problem;

/* The buffers must be valid. The problem's arrays belong to `workspace`. */
pdrt_status pdrt_problem_build(const pdrt_packing_buffer *buffers, size_t count,
                               size_t most_extents, pdrt_workspace *workspace,
                               pdrt_problem *out_problem);

/* The height of the plan that has these offsets for the items. */
int64_t pdrt_problem_height(const pdrt_problem *problem, const int64_t *offsets);

typedef enum pdrt_ranking {
  PDRT_RANK_BY_AREA,
  PDRT_RANK_BY_LIFETIME,
  PDRT_RANK_BY_SIZE,
  PDRT_RANKING_COUNT
} pdrt_ranking;

/* Lists the items, largest first, with lifetimes counted in sections. `out_order` has room for
 * twice their count. */
void pdrt_problem_rank(const pdrt_problem *problem, pdrt_ranking ranking, pdrt_keyed *out_order);

static inline int64_t pdrt_align_up(int64_t offset, int64_t alignment) {
  if (!(alignment & (alignment - 1))) return (offset + alignment - 1) & -alignment;
  return (offset + alignment - 1) / alignment * alignment;
}

static inline int64_t pdrt_larger(int64_t a, int64_t b) {
  return a > b ? a : b;
}

static inline int64_t pdrt_smaller(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline bool pdrt_pieces_meet(const pdrt_piece *a, const pdrt_piece *b) {
  return a->begin < b->end && b->begin < a->end;
}

#endif
