/* Each decision takes an item with the lowest floor of its group, and either places it there or
 * blocks it. Groups are solved one at a time, and one that no decision led to stays solved. */
#include "plan/search.h"

#include "plan/chooser.h"
#include "plan/interlock.h"
#include "plan/profile.h"

enum {
  FAILURES_PER_DIVE = 100,
  DIVES_PER_LUBY_TERM = 8,
  DIVES_PER_EXACT_DIVE = 7,
  STEPS_PER_NODE = 60,
  BASE_CHANGES = 1 << 22,
  CHANGES_PER_ITEM = 16
};

typedef struct decision {
  size_t change_count; /* before it */
  pdrt_group group;
  int32_t slot;
  pdrt_sections span;     /* of the item */
  bool blocks;            /* placing the item has failed */
  pdrt_sections conflict; /* where it did */
} decision;

struct pdrt_search {
  pdrt_workspace workspace;
  pdrt_partial partial;
  pdrt_chooser chooser;
  int64_t *profile;
  decision *decisions;
  size_t decision_capacity;
};

/* One call's state. A dive is the search from one restart to the next. */
typedef struct run {
  pdrt_search *search;
  int64_t capacity;
  size_t kept_changes; /* made before any open decision; a restart keeps them */
  uint64_t dives;      /* on the present group */
  pdrt_group group;    /* changed by the latest step; empty if that finished a group */
  size_t depth;
  uint64_t failures_left;
  bool may_jump, has_jumped;
} run;

uint64_t pdrt_search_cost(const pdrt_problem *problem) {
  uint64_t per_node = 8 * (uint64_t)problem->piece_count + STEPS_PER_NODE;
  return (uint64_t)problem->item_count * per_node;
}

pdrt_status pdrt_search_create(const pdrt_problem *problem, pdrt_keyed *scratch,
                               pdrt_search **out_search) {
  pdrt_search *search = PDRT_NEW(pdrt_search);
  if (!search) return PDRT_OUT_OF_HOST_MEMORY;
  search->profile = pdrt_profile_create(problem, &search->workspace);
  if (pdrt_partial_create(problem, scratch, &search->workspace, &search->partial) != PDRT_OK ||
      pdrt_chooser_create(problem, scratch, &search->workspace, &search->chooser) != PDRT_OK) {
    pdrt_search_destroy(search);
    return PDRT_OUT_OF_HOST_MEMORY;
  }
  *out_search = search;
  return PDRT_OK;
}

void pdrt_search_destroy(pdrt_search *search) {
  if (!search) return;
  pdrt_host_free(search->partial.changes);
  pdrt_host_free(search->decisions);
  pdrt_workspace_free(&search->workspace);
  pdrt_host_free(search);
}

/* 1, 1, 2, 1, 1, 2, 4, ... for positions from 1. */
static uint64_t luby(uint64_t position) {
  for (;;) {
    uint64_t length = 1;
    while (length < position) length = 2 * length + 1;
    if (length == position) return (length + 1) / 2;
    position -= length / 2;
  }
}

static void start_dive(run *self, bool must_be_exact) {
  pdrt_partial_undo(&self->search->partial, self->kept_changes);
  pdrt_chooser_restart(&self->search->chooser);
  self->failures_left = FAILURES_PER_DIVE * luby(1 + self->dives++ / DIVES_PER_LUBY_TERM);
  self->may_jump = !must_be_exact && self->dives % DIVES_PER_EXACT_DIVE != 0;
  self->has_jumped = false;
  self->depth = 0;
  self->group.count = 0;
}

/* The slot of an item that spans a group with one floor, or -1. Any plan for the group can be
 * rearranged to have that item at the bottom, so placing it needs no decision. */
static int32_t find_foundation(const pdrt_partial *partial, pdrt_group group) {
  const pdrt_partial_slot *slots = &partial->slots[partial->placed];
  int32_t found = -1;
  for (int32_t i = 0; partial->is_plain && i < group.count; i++) {
    if (slots[i].floor != slots[0].floor) return -1;
    if (!slots[i].blocked && pdrt_sections_equal(slots[i].span, group.span)) {
      found = partial->placed + i;
    }
  }
  return found;
}

/* Gives the sections in which the group cannot fit, or an empty span. */
static pdrt_sections find_conflict(run *self) {
  pdrt_partial *partial = &self->search->partial;
  int32_t stuck = pdrt_partial_tighten(partial, self->group.count, self->capacity);
  if (stuck >= 0) return partial->slots[stuck].span;
  int32_t section =
      pdrt_profile_update(self->search->profile, partial, self->group, self->capacity);
  return section < 0 ? (pdrt_sections){0, 0} : (pdrt_sections){section, section + 1};
}

/* Places one more item, or returns false with the sections that prevent it. */
static bool advance(run *self, pdrt_sections *out_conflict) {
  pdrt_search *search = self->search;
  pdrt_partial *partial = &search->partial;
  *out_conflict = find_conflict(self);
  if (out_conflict->end) return false;
  pdrt_group group = self->group = pdrt_chooser_focus(&search->chooser, partial, self->group.count);
  int32_t slot = find_foundation(partial, group);
  if (slot < 0) {
    slot = pdrt_chooser_pick(&search->chooser, partial, group, search->profile, self->capacity);
    *out_conflict = group.span;
    if (slot < 0) return false;
    search->decisions[self->depth++] =
        (decision){partial->change_count, group, slot, partial->slots[slot].span};
  }
  pdrt_partial_place(partial, group, slot);
  self->group.count--;
  return true;
}

static pdrt_sections hull(pdrt_sections a, pdrt_sections b) {
  return (pdrt_sections){a.begin < b.begin ? a.begin : b.begin, a.end > b.end ? a.end : b.end};
}

/* Blocks the latest placement that may have caused the conflict; returns false if there is none.
 * One in another group cannot have. Jumping over one that is merely elsewhere in time is a guess,
 * after which the dive proves nothing. */
static bool backtrack(run *self, pdrt_sections conflict) {
  for (size_t deepest = self->depth; self->depth; self->depth--) {
    decision *last = &self->search->decisions[self->depth - 1];
    if (!pdrt_sections_meet(last->group.span, conflict)) continue;
    if (self->may_jump && self->depth < deepest && !pdrt_sections_meet(last->span, conflict)) {
      self->has_jumped |= !last->blocks;
    } else if (last->blocks) {
      conflict = hull(conflict, last->conflict);
    } else {
      last->blocks = true;
      last->conflict = conflict;
      self->group = last->group;
      pdrt_partial_undo(&self->search->partial, last->change_count);
      pdrt_partial_block(&self->search->partial, last->group, last->slot);
      return true;
    }
  }
  return false;
}

/* Closes the decisions once the group in which they began is placed, and finds the next group. */
static void move_on(run *self) {
  const pdrt_partial *partial = &self->search->partial;
  if (!self->group.count) {
    self->group = pdrt_partial_group_at(partial, partial->placed);
    if (self->depth &&
        !pdrt_sections_meet(self->search->decisions[0].group.span, self->group.span)) {
      self->depth = self->dives = 0;
      self->has_jumped = false;
    }
  }
  if (!self->depth) self->kept_changes = partial->change_count;
}

static pdrt_search_verdict take_step(run *self) {
  pdrt_partial *partial = &self->search->partial;
  partial->steps += STEPS_PER_NODE;
  move_on(self);
  pdrt_sections conflict;
  if (advance(self, &conflict)) {
    int32_t items = partial->problem->item_count;
    if (partial->placed == items) return PDRT_SEARCH_FOUND;
    size_t most_changes = BASE_CHANGES + CHANGES_PER_ITEM * (size_t)items;
    return partial->change_count > most_changes ? PDRT_SEARCH_TOO_LARGE : PDRT_SEARCH_UNDECIDED;
  }
  pdrt_chooser_blame(&self->search->chooser, partial, self->group, conflict);
  if (!backtrack(self, conflict)) {
    if (!self->has_jumped) return PDRT_SEARCH_REFUTED;
    start_dive(self, true);
  } else if (!--self->failures_left) {
    start_dive(self, false);
  }
  return PDRT_SEARCH_UNDECIDED;
}

pdrt_status pdrt_search_run(pdrt_search *search, int64_t capacity, uint64_t steps,
                            pdrt_effort *effort, int64_t *out_offsets,
                            pdrt_search_verdict *out_verdict) {
  pdrt_partial *partial = &search->partial;
  run self = {search, capacity};
  start_dive(&self, false);
  pdrt_search_verdict verdict = PDRT_SEARCH_UNDECIDED;
  uint64_t start = effort->spent;
  while (verdict == PDRT_SEARCH_UNDECIDED && !effort->stopped && effort->spent - start < steps) {
    PDRT_TRY(pdrt_partial_reserve(partial));
    PDRT_TRY(PDRT_RESERVE(search->decisions, search->decision_capacity, self.depth + 1));
    verdict = take_step(&self);
    pdrt_effort_spend(effort, partial->steps);
    partial->steps = 0;
  }
  if (verdict == PDRT_SEARCH_REFUTED && partial->problem->can_interlock) {
    return pdrt_interlock_search(partial->problem, capacity, steps, effort, out_offsets,
                                 out_verdict);
  }
  for (int32_t i = 0; verdict == PDRT_SEARCH_FOUND && i < partial->placed; i++) {
    out_offsets[partial->slots[i].item] = partial->slots[i].floor;
  }
  *out_verdict = verdict;
  return PDRT_OK;
}
