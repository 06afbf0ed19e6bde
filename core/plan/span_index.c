#include "plan/span_index.h"

#define NO_RANK INT32_MAX

/* Moves bit i to bit 2i. */
static uint64_t spread_bits(int32_t value) {
  uint64_t bits = (uint64_t)value;
  bits = (bits | bits << 16) & 0x0000ffff0000ffffu;
  bits = (bits | bits << 8) & 0x00ff00ff00ff00ffu;
  bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0fu;
  bits = (bits | bits << 2) & 0x3333333333333333u;
  return (bits | bits << 1) & 0x5555555555555555u;
}

pdrt_status pdrt_span_index_create(const pdrt_problem *problem, pdrt_keyed *scratch,
                                   pdrt_workspace *workspace, pdrt_span_index *out_index) {
  int32_t count = problem->item_count;
  pdrt_span_index index = {.problem = problem, .top = -1};
  index.slots = PDRT_WORK_ARRAY(workspace, int32_t, count);
  index.by_rank = PDRT_WORK_ARRAY(workspace, pdrt_ranked_span, count);
  int32_t nodes = count;
  do {
    nodes = (nodes + PDRT_SPAN_FANOUT - 1) / PDRT_SPAN_FANOUT;
    index.node_counts[++index.top] = nodes;
    index.levels[index.top] = PDRT_WORK_ARRAY(workspace, pdrt_span_node, nodes);
  } while (nodes > 1);
  if (workspace->failed) return PDRT_OUT_OF_HOST_MEMORY;

  for (int32_t i = 0; i < count; i++) {
    const pdrt_item *item = &problem->items[i];
    scratch[i] = (pdrt_keyed){spread_bits(item->begin) << 1 | spread_bits(item->end), (uint32_t)i};
  }
  pdrt_sort_keyed(scratch, (size_t)count);
  for (int32_t slot = 0; slot < count; slot++) index.slots[scratch[slot].index] = slot;
  *out_index = index;
  return PDRT_OK;
}

static void set_child(pdrt_span_node *level, uint32_t child, int32_t rank, int32_t begin,
                      int32_t end) {
  pdrt_span_node *node = &level[child / PDRT_SPAN_FANOUT];
  node->rank[child % PDRT_SPAN_FANOUT] = rank;
  node->begin[child % PDRT_SPAN_FANOUT] = begin;
  node->end[child % PDRT_SPAN_FANOUT] = end;
}

static void clear_child(pdrt_span_node *level, uint32_t child) {
  set_child(level, child, NO_RANK, -1, INT32_MAX);
}

/* Tells a node's parent what the node holds. Returns whether that is news. */
static bool summarize(pdrt_span_index *index, int level, uint32_t position) {
  const pdrt_span_node *node = &index->levels[level][position];
  int32_t rank = NO_RANK, begin = -1, end = INT32_MAX;
  for (int i = 0; i < PDRT_SPAN_FANOUT; i++) {
    rank = node->rank[i] < rank ? node->rank[i] : rank;
    begin = node->begin[i] > begin ? node->begin[i] : begin;
    end = node->end[i] < end ? node->end[i] : end;
  }
  const pdrt_span_node *parent = &index->levels[level + 1][position / PDRT_SPAN_FANOUT];
  uint32_t child = position % PDRT_SPAN_FANOUT;
  bool changed =
      (parent->rank[child] != rank) | (parent->begin[child] != begin) | (parent->end[child] != end);
  set_child(index->levels[level + 1], position, rank, begin, end);
  return changed;
}

int32_t pdrt_span_index_fill(pdrt_span_index *index, const pdrt_keyed *order) {
  for (int level = 0; level <= index->top; level++) {
    uint32_t children = (uint32_t)index->node_counts[level] * PDRT_SPAN_FANOUT;
    for (uint32_t child = 0; child < children; child++) clear_child(index->levels[level], child);
  }
  int32_t rank = 0;
  for (int32_t i = 0; i < index->problem->item_count; i++) {
    const pdrt_item *item = &index->problem->items[order[i].index];
    if (item->pin != PDRT_NOT_PINNED) continue;
    int32_t slot = index->slots[order[i].index];
    index->by_rank[rank] =
        (pdrt_ranked_span){item->begin, item->end, slot, (int32_t)order[i].index};
    set_child(index->levels[0], (uint32_t)slot, rank++, item->begin, item->end);
  }
  for (int level = 0; level < index->top; level++) {
    for (int32_t i = 0; i < index->node_counts[level]; i++) summarize(index, level, (uint32_t)i);
  }
  return rank;
}

/* The best rank within [begin, end) under a node, if it is better than `best`. */
static int32_t find(const pdrt_span_index *index, int level, uint32_t position, int32_t begin,
                    int32_t end, int32_t best) {
  const pdrt_span_node *node = &index->levels[level][position];
  int32_t ranks[PDRT_SPAN_FANOUT];
  for (int i = 0; i < PDRT_SPAN_FANOUT; i++) {
    int32_t outside = -((node->begin[i] < begin) | (node->end[i] > end));
    ranks[i] = node->rank[i] | (outside & NO_RANK);
  }
  for (;;) {
    int64_t first = INT64_MAX;
    for (int i = 0; i < PDRT_SPAN_FANOUT; i++) {
      first = pdrt_smaller(first, (int64_t)ranks[i] * PDRT_SPAN_FANOUT + i);
    }
    int32_t rank = (int32_t)((uint64_t)first / PDRT_SPAN_FANOUT);
    uint32_t child = (uint64_t)first % PDRT_SPAN_FANOUT;
    if (rank >= best) return best;
    if (!level) return rank;
    const pdrt_ranked_span *span = &index->by_rank[rank];
    if (span->begin >= begin && span->end <= end) return rank;
    best = find(index, level - 1, position * PDRT_SPAN_FANOUT + child, begin, end, best);
    ranks[child] = NO_RANK;
  }
}

const pdrt_ranked_span *pdrt_span_index_take(pdrt_span_index *index, int32_t begin, int32_t end) {
  int32_t rank = find(index, index->top, 0, begin, end, NO_RANK);
  if (rank == NO_RANK) return NULL;
  uint32_t position = (uint32_t)index->by_rank[rank].slot;
  clear_child(index->levels[0], position);
  for (int level = 0; level < index->top; level++) {
    position /= PDRT_SPAN_FANOUT;
    if (!summarize(index, level, position)) break;
  }
  return &index->by_rank[rank];
}
