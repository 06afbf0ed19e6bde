/* Lifetimes, and the rules on what may be reused. The graph must have been checked. */
#ifndef PDRT_PLAN_USAGE_H
#define PDRT_PLAN_USAGE_H

#include "plan/graph.h"

void pdrt_plan_find_usages(const pdrt_plan_graph *graph, pdrt_plan_usage *out_usages);

/* Whether the lifetimes and names allow this pair of an operation. Its caller compares sizes and
 * devices, and sees that each storage is overwritten once. */
bool pdrt_plan_may_overwrite(const pdrt_plan_graph *graph, const pdrt_plan_usage *usages,
                             size_t operation, pdrt_plan_overwrite pair);

#endif
