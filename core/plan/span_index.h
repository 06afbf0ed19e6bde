/* Finds the best-ranked item that lies within a range of sections, as items are taken out.
 *
 * It is a tree over the items in Z order of (begin, end), so that a subtree holds similar spans
 * whether lifetimes are short, nested or staggered. */
#ifndef PDRT_PLAN_SPAN_INDEX_H
#define PDRT_PLAN_SPAN_INDEX_H

#include "plan/problem.h"

enum { PDRT_SPAN_FANOUT = 8, PDRT_SPAN_MAX_LEVELS = 10 };

/* For each child, of the items left under it: the best rank, the latest begin, the earliest end. */
typedef struct pdrt_span_node {
  int32_t rank[PDRT_SPAN_FANOUT], begin[PDRT_SPAN_FANOUT], end[PDRT_SPAN_FANOUT];
} pdrt_span_node;

typedef struct pdrt_ranked_span {
  int32_t begin, end, slot, item;
} pdrt_ranked_span;

typedef struct pdrt_span_index {
  const pdrt_problem *problem;
  int32_t *slots; /* of each item among the leaves */
  pdrt_ranked_span *by_rank;
  pdrt_span_node *levels[PDRT_SPAN_MAX_LEVELS]; /* leaves first */
  int32_t node_counts[PDRT_SPAN_MAX_LEVELS];
  int top;
} pdrt_span_index;

/* `scratch` has room for twice the items. */
pdrt_status pdrt_span_index_create(const pdrt_problem *problem, pdrt_keyed *scratch,
                                   pdrt_workspace *workspace, pdrt_span_index *out_index);

/* Puts in every item that is not pinned, ranked as in `order`, and returns their count. */
int32_t pdrt_span_index_fill(pdrt_span_index *index, const pdrt_keyed *order);

/* Takes out and returns the best item within [begin, end), or returns NULL. */
const pdrt_ranked_span *pdrt_span_index_take(pdrt_span_index *index, int32_t begin, int32_t end);

#endif
