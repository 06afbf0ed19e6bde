/* Where a program's variables and scratch lie in the arena of a run. A plan serves every instance
 * that fits its places; one that does not gets a new plan, which has room for both. Constant. */
#ifndef PDRT_PROGRAM_ARENA_PLAN_H
#define PDRT_PROGRAM_ARENA_PLAN_H

#include <pdrt/plan.h>

#include "program/instance.h"

typedef struct pdrt_arena_plan {
  pdrt_ref ref;
  size_t bytes;
  size_t lower_bound;
  pdrt_plan_placement places[]; /* for each variable, then for each step's scratch */
} pdrt_arena_plan;

/* Gives the program's plan, after replacing it if the instance does not fit. */
pdrt_status pdrt_arena_plan_get(pdrt_program *program, const pdrt_instance *instance,
                                pdrt_arena_plan **out_plan);

static inline void pdrt_arena_plan_release(pdrt_arena_plan *plan) {
  if (plan) pdrt_ref_release(&plan->ref);
}

#endif
