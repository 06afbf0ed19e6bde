/* Keeps every offset as low as the orders chosen so far allow. Where two pieces still overlap, it
 * puts first one and then the other on top. */
#include "plan/interlock.h"

/* Each pair is the lower first. */
typedef struct order {
  int32_t items[2], pieces[2];
  bool reversed;
} order;

typedef struct state {
  const pdrt_problem *problem;
  int64_t capacity, *offsets;
  pdrt_effort *effort;
  order *orders;
  size_t order_count, order_capacity;
} state;

static void drop_offsets(state *self) {
  for (int32_t i = 0; i < self->problem->item_count; i++) {
    self->offsets[i] = pdrt_larger(self->problem->items[i].pin, 0);
  }
  pdrt_effort_spend(self->effort, (uint64_t)self->problem->item_count);
}

typedef enum movement { SETTLED, RAISED, STUCK } movement;

static movement enforce_orders(state *self) {
  const pdrt_piece *pieces = self->problem->pieces;
  movement result = SETTLED;
  pdrt_effort_spend(self->effort, 20 + 4 * self->order_count);
  for (size_t i = 0; i < self->order_count; i++) {
    const order *kept = &self->orders[i];
    const pdrt_item *upper = &self->problem->items[kept->items[1]];
    int64_t least =
        self->offsets[kept->items[0]] + pieces[kept->pieces[0]].to - pieces[kept->pieces[1]].from;
    if (least <= self->offsets[kept->items[1]]) continue;
    least = pdrt_align_up(least, upper->alignment);
    if (upper->pin != PDRT_NOT_PINNED || least > self->capacity - upper->size) return STUCK;
    self->offsets[kept->items[1]] = least;
    result = RAISED;
  }
  return result;
}

static bool items_overlap(const state *self, int32_t first, int32_t second, order *out_order) {
  const pdrt_item *a = &self->problem->items[first], *b = &self->problem->items[second];
  int64_t shift = self->offsets[second] - self->offsets[first];
  int32_t i = a->first_piece, j = b->first_piece;
  while (i < a->first_piece + a->piece_count && j < b->first_piece + b->piece_count) {
    const pdrt_piece *p = &self->problem->pieces[i], *q = &self->problem->pieces[j];
    if (pdrt_pieces_meet(p, q) && p->from < q->to + shift && q->from + shift < p->to) {
      *out_order = (order){{first, second}, {i, j}};
      return true;
    }
    if (p->end < q->end) {
      i++;
    } else {
      j++;
    }
  }
  return false;
}

/* Also gives false if the effort ends. */
static bool find_overlap(state *self, order *out_order) {
  for (int32_t second = 1; second < self->problem->item_count; second++) {
    if (!pdrt_effort_spend(self->effort, 10 * (uint64_t)second)) return false;
    for (int32_t first = 0; first < second; first++) {
      if (items_overlap(self, first, second, out_order)) return true;
    }
  }
  return false;
}

/* Returns false if every order has been tried both ways. */
static bool reverse_latest(state *self) {
  while (self->order_count && self->orders[self->order_count - 1].reversed) self->order_count--;
  if (!self->order_count) return false;
  order *last = &self->orders[self->order_count - 1];
  *last = (order){{last->items[1], last->items[0]}, {last->pieces[1], last->pieces[0]}, true};
  drop_offsets(self);
  return true;
}

static pdrt_search_verdict take_step(state *self) {
  movement moved = enforce_orders(self);
  if (moved == STUCK && !reverse_latest(self)) return PDRT_SEARCH_REFUTED;
  if (moved != SETTLED) return PDRT_SEARCH_UNDECIDED;
  if (find_overlap(self, &self->orders[self->order_count])) {
    self->order_count++;
    return PDRT_SEARCH_UNDECIDED;
  }
  return self->effort->stopped ? PDRT_SEARCH_UNDECIDED : PDRT_SEARCH_FOUND;
}

pdrt_status pdrt_interlock_search(const pdrt_problem *problem, int64_t capacity, uint64_t steps,
                                  pdrt_effort *effort, int64_t *out_offsets,
                                  pdrt_search_verdict *out_verdict) {
  state self = {problem, capacity, out_offsets, effort};
  uint64_t start = effort->spent;
  drop_offsets(&self);
  pdrt_status status = PDRT_OK;
  *out_verdict = PDRT_SEARCH_UNDECIDED;
  while (*out_verdict == PDRT_SEARCH_UNDECIDED && !effort->stopped &&
         effort->spent - start < steps) {
    status = PDRT_RESERVE(self.orders, self.order_capacity, self.order_count + 1);
    if (status != PDRT_OK) break;
    *out_verdict = take_step(&self);
  }
  pdrt_host_free(self.orders);
  return status;
}
