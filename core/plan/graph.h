/* Checks on a host's description of its program. */
#ifndef PDRT_PLAN_GRAPH_H
#define PDRT_PLAN_GRAPH_H

#include <pdrt/plan.h>

/* Copies the size-tagged struct, having checked every variable and index in it. */
pdrt_status pdrt_plan_graph_read(const pdrt_plan_graph *given, pdrt_plan_graph *out_graph);

static inline bool pdrt_plan_is_view(const pdrt_plan_variable *variable) {
  return variable->flags & PDRT_PLAN_VIEW;
}

#endif
