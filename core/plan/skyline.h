/* The greedy packer: fills each valley of the skyline with the best-ranked item that fits in it, or
 * raises the valley to its lower side. It takes near-linear time, and uses neither the room in gaps
 * nor that under pinned items. */
#ifndef PDRT_PLAN_SKYLINE_H
#define PDRT_PLAN_SKYLINE_H

#include "plan/span_index.h"

/* A stretch of one height, stored at its first section. */
typedef struct pdrt_ledge {
  int64_t height;
  int32_t previous, end;
} pdrt_ledge;

typedef struct pdrt_skyline {
  const pdrt_problem *problem;
  pdrt_span_index index;
  pdrt_ledge *ledges;
  int64_t *ground; /* the top of the pinned items in each section; NULL if there are none */
} pdrt_skyline;

/* `scratch` has room for twice the items. */
pdrt_status pdrt_skyline_create(const pdrt_problem *problem, pdrt_keyed *scratch,
                                pdrt_workspace *workspace, pdrt_skyline *out_skyline);

/* Gives up, returning false, as soon as the plan is sure to be higher than `ceiling`. */
bool pdrt_skyline_pack(pdrt_skyline *skyline, const pdrt_keyed *order, int64_t ceiling,
                       int64_t *out_offsets);

#endif
