/* Depth-first search, with restarts, for a plan within a capacity. */
#ifndef PDRT_PLAN_SEARCH_H
#define PDRT_PLAN_SEARCH_H

#include "plan/effort.h"
#include "plan/problem.h"

typedef struct pdrt_search pdrt_search;

typedef enum pdrt_search_verdict {
  PDRT_SEARCH_FOUND,
  PDRT_SEARCH_REFUTED,   /* no plan is within the capacity */
  PDRT_SEARCH_TOO_LARGE, /* going on would take more than linear memory */
  PDRT_SEARCH_UNDECIDED
} pdrt_search_verdict;

/* About the steps that it takes to place every item once. */
uint64_t pdrt_search_cost(const pdrt_problem *problem);

/* `scratch` has room for twice the items. */
pdrt_status pdrt_search_create(const pdrt_problem *problem, pdrt_keyed *scratch,
                               pdrt_search **out_search);
void pdrt_search_destroy(pdrt_search *search);

/* Searches for about `steps`, or until the effort ends. Each call tries other ways than the last.
 * The offsets mean something only when it has found a plan. `capacity` is at least the lower bound.
 */
pdrt_status pdrt_search_run(pdrt_search *search, int64_t capacity, uint64_t steps,
                            pdrt_effort *effort, int64_t *out_offsets,
                            pdrt_search_verdict *out_verdict);

#endif
