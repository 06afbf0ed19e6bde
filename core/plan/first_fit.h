/* Puts each item in turn at the lowest offset that is free. It takes quadratic time, but uses the
 * room in gaps and under pinned items. */
#ifndef PDRT_PLAN_FIRST_FIT_H
#define PDRT_PLAN_FIRST_FIT_H

#include "plan/effort.h"
#include "plan/problem.h"

/* About the steps that a pass takes. */
uint64_t pdrt_first_fit_cost(const pdrt_problem *problem);

/* `scratch` has room for the problem's pieces. Gives up, returning false, when the effort ends or
 * the plan passes `ceiling`. */
bool pdrt_first_fit_pack(const pdrt_problem *problem, const pdrt_keyed *order, int64_t ceiling,
                         pdrt_effort *effort, pdrt_piece *scratch, int64_t *out_offsets);

#endif
