/* What the search tries first. It learns from failures, and affects speed but never the verdict. */
#ifndef PDRT_PLAN_CHOOSER_H
#define PDRT_PLAN_CHOOSER_H

#include "plan/partial.h"

typedef struct pdrt_chooser {
  const pdrt_problem *problem;
  int32_t *ranks[PDRT_RANKING_COUNT]; /* of each item */
  uint32_t *section_blame, *item_blame;
  int32_t *candidates, *candidate_edges;
  uint64_t restarts;
} pdrt_chooser;

/* `scratch` has room for twice the items. */
pdrt_status pdrt_chooser_create(const pdrt_problem *problem, pdrt_keyed *scratch,
                                pdrt_workspace *workspace, pdrt_chooser *out_chooser);

/* Turns to the next way of ranking, and lets old failures fade. */
void pdrt_chooser_restart(pdrt_chooser *chooser);

/* Notes that the group's items did not fit in these sections. */
void pdrt_chooser_blame(pdrt_chooser *chooser, const pdrt_partial *partial, pdrt_group group,
                        pdrt_sections failed);

/* Among the first `count` unplaced items, brings forward the group that has failed the most. */
pdrt_group pdrt_chooser_focus(const pdrt_chooser *chooser, pdrt_partial *partial, int32_t count);

/* The slot of an item of the first group that is not blocked and has the lowest floor of those, or
 * -1 if all are blocked. */
int32_t pdrt_chooser_pick(pdrt_chooser *chooser, pdrt_partial *partial, pdrt_group group,
                          const int64_t *profile, int64_t capacity);

#endif
