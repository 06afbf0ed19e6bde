/* For each section of a partial plan, the lowest bound of the unplaced items there. The bytes under
 * it are lost, so what is unplaced must fit above it. */
#ifndef PDRT_PLAN_PROFILE_H
#define PDRT_PLAN_PROFILE_H

#include "plan/partial.h"

/* Room for a profile, whose first entries are those of the sections. */
int64_t *pdrt_profile_create(const pdrt_problem *problem, pdrt_workspace *workspace);

/* Brings the first group's sections up to date. Returns the one that passes `capacity` the most, or
 * -1 if none does. */
int32_t pdrt_profile_update(int64_t *profile, pdrt_partial *partial, pdrt_group group,
                            int64_t capacity);

#endif
