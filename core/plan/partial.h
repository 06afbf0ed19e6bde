/* A plan that is built from the bottom up, and whose changes can be undone.
 *
 * Every unplaced item will lie above the placed ones that it meets in time, so it has a floor. In a
 * plan that cannot be pushed down, it lies either on its floor or on an item that is still
 * unplaced. An item is blocked once the first has been ruled out, and stays so until its floor
 * rises. */
#ifndef PDRT_PLAN_PARTIAL_H
#define PDRT_PLAN_PARTIAL_H

#include "plan/problem.h"

/* The sections [begin, end). */
typedef struct pdrt_sections {
  int32_t begin, end;
} pdrt_sections;

/* An item, with what the inner loops need of it. */
typedef struct pdrt_partial_slot {
  pdrt_sections span;
  int32_t item;
  bool blocked;
  int64_t size;
  int64_t floor;
  int64_t bound; /* no lower offset is left to it: its floor, or more if it is blocked */
} pdrt_partial_slot;

/* Unplaced items that are linked through time to each other and to no others. They are the `count`
 * slots after the placed ones, in order of `begin`. */
typedef struct pdrt_group {
  pdrt_sections span;
  int32_t count;
} pdrt_group;

typedef struct pdrt_partial {
  const pdrt_problem *problem;
  pdrt_partial_slot *slots; /* the placed items, then the others, group by group */
  int32_t placed;
  int64_t *unplaced_bytes; /* of each section */
  bool is_plain;           /* no pins, gaps or alignments that matter */
  struct pdrt_change *changes;
  size_t change_count, change_capacity;
  uint64_t steps; /* taken since the caller last cleared this */
} pdrt_partial;

/* `scratch` has room for twice the items. The caller frees `changes`. */
pdrt_status pdrt_partial_create(const pdrt_problem *problem, pdrt_keyed *scratch,
                                pdrt_workspace *workspace, pdrt_partial *out_partial);

/* Makes room for all the changes of one step of the search, which cannot fail after that. */
pdrt_status pdrt_partial_reserve(pdrt_partial *partial);

/* Goes back to when there were `change_count` changes. */
void pdrt_partial_undo(pdrt_partial *partial, size_t change_count);

/* The group that starts at a slot. */
pdrt_group pdrt_partial_group_at(const pdrt_partial *partial, int32_t first);

/* Moves `count` slots, from `first` on, to just after the placed ones. */
void pdrt_partial_bring_forward(pdrt_partial *partial, int32_t first, int32_t count);

/* Puts an item of the first group on its floor. */
void pdrt_partial_place(pdrt_partial *partial, pdrt_group group, int32_t slot);

/* Blocks an item of the first group, and any that it could be swapped with. */
void pdrt_partial_block(pdrt_partial *partial, pdrt_group group, int32_t slot);

/* Raises the bounds of the blocked items among the first `count` unplaced. Returns the slot of an
 * item that has no offset left within `capacity`, or -1. */
int32_t pdrt_partial_tighten(pdrt_partial *partial, int32_t count, int64_t capacity);

static inline bool pdrt_sections_equal(pdrt_sections a, pdrt_sections b) {
  return a.begin == b.begin && a.end == b.end;
}

static inline bool pdrt_sections_meet(pdrt_sections a, pdrt_sections b) {
  return a.begin < b.end && b.begin < a.end;
}

#endif
