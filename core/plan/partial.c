#include "plan/partial.h"

#include <string.h>

typedef struct pdrt_change {
  enum { RAISED, MOVED, PLACED } kind;
  int32_t slot;
  int32_t count; /* of slots moved */
  bool blocked;  /* this and the rest are what a raised slot held */
  int64_t floor, bound;
} change;

#define APART INT64_MIN

pdrt_status pdrt_partial_create(const pdrt_problem *problem, pdrt_keyed *scratch,
                                pdrt_workspace *workspace, pdrt_partial *out_partial) {
  pdrt_partial partial = {problem, .is_plain = !problem->has_pins && !problem->has_gaps};
  partial.slots = PDRT_WORK_ARRAY(workspace, pdrt_partial_slot, problem->item_count);
  partial.unplaced_bytes = PDRT_WORK_ARRAY(workspace, int64_t, problem->section_count);
  if (workspace->failed) return PDRT_OUT_OF_HOST_MEMORY;
  memcpy(partial.unplaced_bytes, problem->loads, (size_t)problem->section_count * sizeof(int64_t));
  for (int32_t i = 0; i < problem->item_count; i++) {
    scratch[i] = (pdrt_keyed){(uint64_t)problem->items[i].begin, (uint32_t)i};
  }
  pdrt_sort_keyed(scratch, (size_t)problem->item_count);
  for (int32_t i = 0; i < problem->item_count; i++) {
    const pdrt_item *item = &problem->items[scratch[i].index];
    int64_t floor = pdrt_larger(item->pin, 0);
    partial.slots[i] = (pdrt_partial_slot){
        {item->begin, item->end}, (int32_t)scratch[i].index, false, item->size, floor, floor};
    partial.is_plain &= problem->unit % item->alignment == 0;
  }
  *out_partial = partial;
  return PDRT_OK;
}

pdrt_status pdrt_partial_reserve(pdrt_partial *partial) {
  size_t unplaced = (size_t)(partial->problem->item_count - partial->placed);
  return PDRT_RESERVE(partial->changes, partial->change_capacity,
                      partial->change_count + 2 * unplaced + 4);
}

static void reverse(pdrt_partial_slot *slots, int32_t count) {
  for (int32_t i = 0, j = count - 1; i < j; i++, j--) {
    pdrt_partial_slot kept = slots[i];
    slots[i] = slots[j];
    slots[j] = kept;
  }
}

/* Swaps the first `left` slots with the `right` after them. */
static void rotate(pdrt_partial_slot *slots, int32_t left, int32_t right) {
  pdrt_partial_slot kept = slots[left == 1 ? 0 : left];
  if (left == 1) {
    memmove(slots, slots + 1, (size_t)right * sizeof *slots);
    slots[right] = kept;
  } else if (right == 1) {
    memmove(slots + 1, slots, (size_t)left * sizeof *slots);
    slots[0] = kept;
  } else {
    reverse(slots, left);
    reverse(slots + left, right);
    reverse(slots, left + right);
  }
}

static void count_bytes(pdrt_partial *partial, const pdrt_partial_slot *slot, int64_t sign) {
  const pdrt_item *item = &partial->problem->items[slot->item];
  for (int32_t i = 0; i < item->piece_count; i++) {
    pdrt_piece piece = partial->problem->pieces[item->first_piece + i];
    int64_t bytes = sign * (piece.to - piece.from);
    for (int32_t section = piece.begin; section < piece.end; section++) {
      partial->unplaced_bytes[section] += bytes;
    }
  }
}

void pdrt_partial_undo(pdrt_partial *partial, size_t change_count) {
  partial->steps += 2 * (partial->change_count - change_count);
  while (partial->change_count > change_count) {
    const change *undone = &partial->changes[--partial->change_count];
    pdrt_partial_slot *slot = &partial->slots[undone->slot];
    if (undone->kind == RAISED) {
      slot->blocked = undone->blocked;
      slot->floor = undone->floor;
      slot->bound = undone->bound;
    } else if (undone->kind == MOVED) {
      rotate(&partial->slots[partial->placed], undone->count, undone->slot - partial->placed);
    } else {
      partial->placed--;
      count_bytes(partial, slot, 1);
    }
  }
}

static void remember(pdrt_partial *partial, int32_t index) {
  const pdrt_partial_slot *slot = &partial->slots[index];
  partial->changes[partial->change_count++] =
      (change){RAISED, index, 0, slot->blocked, slot->floor, slot->bound};
}

pdrt_group pdrt_partial_group_at(const pdrt_partial *partial, int32_t first) {
  const pdrt_partial_slot *slots = &partial->slots[first];
  int32_t most = partial->problem->item_count - first;
  pdrt_group group = {slots[0].span, 1};
  for (; group.count < most; group.count++) {
    const pdrt_partial_slot *next = &slots[group.count];
    if (next->span.begin >= group.span.end || next->span.begin < group.span.begin) break;
    if (next->span.end > group.span.end) group.span.end = next->span.end;
  }
  return group;
}

void pdrt_partial_bring_forward(pdrt_partial *partial, int32_t first, int32_t count) {
  if (first == partial->placed) return;
  rotate(&partial->slots[partial->placed], first - partial->placed, count);
  partial->changes[partial->change_count++] = (change){MOVED, first, count};
}

/* The least by which the offset of `upper` must pass that of `lower`, or APART. */
static int64_t clearance_of_pieces(pdrt_partial *partial, const pdrt_partial_slot *lower,
                                   const pdrt_partial_slot *upper) {
  const pdrt_problem *problem = partial->problem;
  const pdrt_item *below = &problem->items[lower->item], *above = &problem->items[upper->item];
  const pdrt_piece *a = &problem->pieces[below->first_piece], *a_end = a + below->piece_count;
  const pdrt_piece *b = &problem->pieces[above->first_piece], *b_end = b + above->piece_count;
  partial->steps += 2 * (uint64_t)(below->piece_count + above->piece_count);
  int64_t clearance = APART;
  while (a < a_end && b < b_end) {
    if (pdrt_pieces_meet(a, b)) clearance = pdrt_larger(clearance, a->to - b->from);
    if (a->end < b->end) {
      a++;
    } else {
      b++;
    }
  }
  return clearance;
}

/* The offset of `upper` if it lay on `lower` at that one's bound, or APART. */
static inline int64_t offset_on(pdrt_partial *partial, const pdrt_partial_slot *lower,
                                const pdrt_partial_slot *upper) {
  if (partial->is_plain) return lower->bound + lower->size;
  int64_t clearance = clearance_of_pieces(partial, lower, upper);
  if (clearance == APART) return APART;
  return pdrt_align_up(pdrt_larger(lower->bound + clearance, 0),
                       partial->problem->items[upper->item].alignment);
}

void pdrt_partial_place(pdrt_partial *partial, pdrt_group group, int32_t slot) {
  int32_t end = partial->placed + group.count;
  pdrt_partial_bring_forward(partial, slot, 1);
  const pdrt_partial_slot placed = partial->slots[partial->placed];
  count_bytes(partial, &placed, -1);
  partial->changes[partial->change_count++] = (change){PLACED, partial->placed++};
  for (int32_t i = partial->placed; i < end && partial->slots[i].span.begin < placed.span.end;
       i++) {
    pdrt_partial_slot *other = &partial->slots[i];
    if (other->span.end <= placed.span.begin) continue;
    int64_t floor = offset_on(partial, &placed, other);
    if (floor <= other->floor) continue;
    remember(partial, i);
    other->floor = other->bound = floor;
    other->blocked = false;
  }
  partial->steps += (uint64_t)group.count;
}

static bool are_twins(const pdrt_problem *problem, const pdrt_partial_slot *a,
                      const pdrt_partial_slot *b) {
  if (a->size != b->size || !pdrt_sections_equal(a->span, b->span) || problem->has_gaps) {
    return false;
  }
  const pdrt_item *first = &problem->items[a->item], *second = &problem->items[b->item];
  return first->alignment == second->alignment && first->pin == second->pin;
}

void pdrt_partial_block(pdrt_partial *partial, pdrt_group group, int32_t slot) {
  for (int32_t i = partial->placed; i < partial->placed + group.count; i++) {
    pdrt_partial_slot *other = &partial->slots[i];
    if (i != slot &&
        (other->blocked || !are_twins(partial->problem, other, &partial->slots[slot]))) {
      continue;
    }
    remember(partial, i);
    other->blocked = true;
    other->bound = other->floor + partial->problem->unit;
  }
  partial->steps += (uint64_t)group.count;
}

/* The lowest offset at which the item could lie on another, or INT64_MAX if it need not: if there
 * is none, or all are so high that it could drop to its floor beneath them. */
static int64_t lowest_support(pdrt_partial *partial, const pdrt_partial_slot *slot, int32_t end) {
  int64_t support = INT64_MAX, lowest = INT64_MAX;
  const pdrt_partial_slot *first = &partial->slots[partial->placed], *other = first;
  for (; other < partial->slots + end && other->span.begin < slot->span.end; other++) {
    if (other->span.end <= slot->span.begin || other == slot) continue;
    int64_t offset = offset_on(partial, other, slot);
    if (offset == APART) continue;
    support = pdrt_smaller(support, offset);
    lowest = pdrt_smaller(lowest, other->bound);
    if (support <= slot->bound && lowest < slot->floor + slot->size) break;
  }
  partial->steps += (uint64_t)(other - first);
  return lowest < slot->floor + slot->size ? support : INT64_MAX;
}

static bool has_room(const pdrt_partial *partial, const pdrt_partial_slot *slot, int64_t capacity) {
  if (slot->bound > capacity - slot->size) return false;
  if (!partial->problem->has_pins) return true;
  int64_t pin = partial->problem->items[slot->item].pin;
  return pin == PDRT_NOT_PINNED || pin == slot->bound;
}

int32_t pdrt_partial_tighten(pdrt_partial *partial, int32_t count, int64_t capacity) {
  int32_t end = partial->placed + count;
  int64_t lowest_free = INT64_MAX;
  for (int32_t i = partial->placed; i < end; i++) {
    const pdrt_partial_slot *slot = &partial->slots[i];
    if (!has_room(partial, slot, capacity)) return i;
    lowest_free = pdrt_smaller(lowest_free, slot->blocked ? INT64_MAX : slot->floor);
  }
  for (int32_t i = partial->placed; i < end; i++) {
    pdrt_partial_slot *slot = &partial->slots[i];
    if (!slot->blocked) continue;
    int64_t bound = pdrt_larger(lowest_support(partial, slot, end), lowest_free);
    if (bound > capacity - slot->size) return i;
    if (bound <= slot->bound) continue;
    remember(partial, i);
    slot->bound = bound;
  }
  partial->steps += (uint64_t)count;
  return -1;
}
