#include "plan/first_fit.h"

/* What is placed, in addresses of the arena and in order of `from`. */
typedef struct arena {
  pdrt_piece *pieces;
  size_t count;
} arena;

uint64_t pdrt_first_fit_cost(const pdrt_problem *problem) {
  return (uint64_t)problem->piece_count * (uint64_t)problem->piece_count / 2;
}

/* The lowest aligned offset from `offset` up at which one piece is free. */
static int64_t clear_piece(const arena *placed, const pdrt_piece *piece, int64_t alignment,
                           int64_t offset, pdrt_effort *effort) {
  size_t i = 0;
  for (; i < placed->count && placed->pieces[i].from < offset + piece->to; i++) {
    const pdrt_piece *other = &placed->pieces[i];
    if (pdrt_pieces_meet(piece, other) && other->to > offset + piece->from) {
      offset = pdrt_align_up(other->to - piece->from, alignment);
    }
  }
  pdrt_effort_spend(effort, i + 1);
  return offset;
}

/* Goes round the item's pieces until all are free at once. */
static int64_t lowest_offset(const arena *placed, const pdrt_piece *pieces, const pdrt_item *item,
                             pdrt_effort *effort) {
  int64_t offset = 0;
  for (int32_t i = 0, clear = 0; clear < item->piece_count && !effort->stopped;) {
    int64_t raised = clear_piece(placed, &pieces[i], item->alignment, offset, effort);
    clear = raised == offset ? clear + 1 : 1;
    offset = raised;
    i = (i + 1) % item->piece_count;
  }
  return offset;
}

static void occupy(arena *placed, pdrt_piece piece, int64_t offset, pdrt_effort *effort) {
  piece.from += offset;
  piece.to += offset;
  size_t place = placed->count++;
  for (; place && placed->pieces[place - 1].from > piece.from; place--) {
    placed->pieces[place] = placed->pieces[place - 1];
  }
  placed->pieces[place] = piece;
  pdrt_effort_spend(effort, (placed->count - place) / 2);
}

bool pdrt_first_fit_pack(const pdrt_problem *problem, const pdrt_keyed *order, int64_t ceiling,
                         pdrt_effort *effort, pdrt_piece *scratch, int64_t *out_offsets) {
  arena placed = {scratch, 0};
  for (int pinned = 1; pinned >= 0; pinned--) {
    for (int32_t i = 0; i < problem->item_count; i++) {
      const pdrt_item *item = &problem->items[order[i].index];
      if ((item->pin != PDRT_NOT_PINNED) != pinned) continue;
      const pdrt_piece *pieces = &problem->pieces[item->first_piece];
      int64_t offset = pinned ? item->pin : lowest_offset(&placed, pieces, item, effort);
      if (effort->stopped || offset + item->size > ceiling) return false;
      for (int32_t j = 0; j < item->piece_count; j++) occupy(&placed, pieces[j], offset, effort);
      out_offsets[order[i].index] = offset;
    }
  }
  return true;
}
