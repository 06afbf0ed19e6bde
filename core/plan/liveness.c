#include "base/host_memory.h"
#include "plan/graph.h"

/* Operations are counted from 1 here, so that 0 means none. */
typedef struct future {
  size_t next_read, next_write;
} future;

static void note_first(size_t *first, size_t operation) {
  if (!*first) *first = operation + 1;
}

static void look_ahead(const pdrt_plan_graph *graph, size_t after, future *futures) {
  for (size_t index = after + 1; index < graph->operation_count; index++) {
    const pdrt_plan_operation *operation = &graph->operations[index];
    for (size_t i = 0; i < operation->read_count; i++) {
      note_first(&futures[operation->reads[i]].next_read, index);
    }
    for (size_t i = 0; i < operation->write_count; i++) {
      note_first(&futures[operation->writes[i]].next_write, index);
    }
  }
  for (size_t i = 0; i < graph->variable_count; i++) {
    if (graph->variables[i].flags & (PDRT_PLAN_PERSISTENT | PDRT_PLAN_FETCHED)) {
      note_first(&futures[i].next_read, graph->operation_count);
    }
  }
}

static size_t sooner(size_t a, size_t b) {
  return a && (!b || a < b) ? a : b;
}

static bool is_read_first(const future *next) {
  return next->next_read && sooner(next->next_read, next->next_write) == next->next_read;
}

/* Writing a variable replaces its views; writing a view may leave the rest of the variable. */
static void follow_views(const pdrt_plan_graph *graph, future *futures) {
  for (size_t i = 0; i < graph->variable_count; i++) {
    if (!pdrt_plan_is_view(&graph->variables[i])) continue;
    const future *base = &futures[graph->variables[i].view_of];
    futures[i].next_write = sooner(futures[i].next_write, base->next_write);
  }
  for (size_t i = graph->variable_count; i--;) {
    if (!pdrt_plan_is_view(&graph->variables[i]) || !is_read_first(&futures[i])) continue;
    future *base = &futures[graph->variables[i].view_of];
    base->next_read = sooner(base->next_read, futures[i].next_read);
  }
}

pdrt_status pdrt_plan_live_after(const pdrt_plan_graph *graph, size_t operation, bool *out_live) {
  pdrt_plan_graph checked;
  PDRT_TRY(pdrt_plan_graph_read(graph, &checked));
  PDRT_REQUIRE(out_live);
  if (operation >= checked.operation_count) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "there is no operation %zu among %zu", operation,
                     checked.operation_count);
  }
  future *futures = PDRT_NEW_ARRAY(future, checked.variable_count);
  if (!futures) return PDRT_OUT_OF_HOST_MEMORY;
  look_ahead(&checked, operation, futures);
  follow_views(&checked, futures);
  for (size_t i = 0; i < checked.variable_count; i++) out_live[i] = is_read_first(&futures[i]);
  pdrt_host_free(futures);
  return PDRT_OK;
}
