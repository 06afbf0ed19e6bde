/* An exact search for problems in which one item may be under another at one time and over it at
 * the next, which building from the bottom up cannot arrange. It suits only small problems. */
#ifndef PDRT_PLAN_INTERLOCK_H
#define PDRT_PLAN_INTERLOCK_H

#include "plan/search.h"

/* As pdrt_search_run. */
pdrt_status pdrt_interlock_search(const pdrt_problem *problem, int64_t capacity, uint64_t steps,
                                  pdrt_effort *effort, int64_t *out_offsets,
                                  pdrt_search_verdict *out_verdict);

#endif
