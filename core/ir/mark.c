/* Finds the nodes that a pass needs, and those that need an earlier one. */
#include "base/shape.h"
#include "ir/pass.h"

/* A backend with no room to keep a row computes it again for each reduction in a chain. */
enum { DEEPEST_CHAIN = 8 };

static bool fits_grid(const pdrt_schedule *schedule, const pdrt_node *reduction,
                      const pdrt_shape *grid) {
  const pdrt_shape *reduced = shape_at(schedule, reduction->code.arguments[0]);
  return grid && pdrt_shape_rows(reduced) == pdrt_shape_rows(grid) &&
         pdrt_shape_columns(reduced) == pdrt_shape_columns(grid);
}

static bool must_come_first(const pdrt_schedule *schedule, pdrt_value value,
                            const pdrt_shape *row_grid) {
  const pdrt_node *node = node_at(schedule, value);
  if (has_form(node, PDRT_IR_FORM_ROW)) return !fits_grid(schedule, node, row_grid);
  return is_sink_node(node) || node->code.opcode == PDRT_NODE_BARRIER;
}

/* If what is marked reads more memory than a kernel can, gives the node to cut it at, else 0. That
 * is the first one computed after half the operands, so its own pass fits. */
static pdrt_value find_wide_cut(const pdrt_schedule *schedule, size_t sink_count) {
  size_t operand_count = 0;
  pdrt_value cut = 0;
  for (pdrt_value i = 1; i < schedule->graph->node_count; i++) {
    const pdrt_node *node = node_at(schedule, i);
    unsigned opcode = node->code.opcode;
    if (!schedule->states[i].is_needed || node->is_on_host) continue;
    if (schedule->states[i].home.exists || opcode == PDRT_IR_LOAD || opcode == PDRT_IR_LOAD_AT) {
      operand_count++;
    } else if (!cut && pdrt_node_arity(node) && operand_count >= PDRT_IR_MAX_OPERANDS / 2) {
      cut = i;
    }
  }
  return operand_count + sink_count > PDRT_IR_MAX_OPERANDS ? cut : 0;
}

/* If what is marked has too long a chain of row reductions, gives the node to cut it at, else 0.
 * That is the first one at the limit that a node past the limit reads. */
static pdrt_value find_deep_cut(pdrt_schedule *schedule) {
  pdrt_node_state *states = schedule->states;
  pdrt_value cut = 0;
  for (pdrt_value i = 1; i < schedule->graph->node_count; i++) {
    const pdrt_node *node = node_at(schedule, i);
    const pdrt_value *arguments = node->code.arguments;
    uint16_t depth = states[i].depth = 0;
    if (!states[i].is_needed || states[i].home.exists) continue;
    for (unsigned j = 0; j < pdrt_node_arity(node); j++) {
      if (states[arguments[j]].depth > depth) depth = states[arguments[j]].depth;
    }
    states[i].depth = depth + has_form(node, PDRT_IR_FORM_ROW);
    for (unsigned j = 0; states[i].depth > DEEPEST_CHAIN && j < pdrt_node_arity(node); j++) {
      bool is_at_limit = states[arguments[j]].depth == DEEPEST_CHAIN;
      if (is_at_limit && (!cut || arguments[j] < cut)) cut = arguments[j];
    }
  }
  return cut;
}

static void clear_marks(pdrt_schedule *schedule) {
  for (size_t i = 0; i < schedule->graph->node_count; i++) schedule->states[i].is_needed = false;
}

static void mark_sink(pdrt_schedule *schedule, const pdrt_sink *sink) {
  schedule->states[sink->value].is_needed = schedule->states[sink->index].is_needed = true;
}

/* Marks what the marked nodes are computed from, as far as values that have a home. Within one pass
 * it also stops at nodes that must come first, and gives the earliest, or 0. */
static pdrt_value spread_marks(pdrt_schedule *schedule, bool is_one_pass,
                               const pdrt_shape *row_grid) {
  pdrt_node_state *states = schedule->states;
  pdrt_value missing = 0;
  for (pdrt_value i = (pdrt_value)(schedule->graph->node_count - 1); i; i--) {
    const pdrt_node *node = node_at(schedule, i);
    if (!states[i].is_needed || states[i].home.exists || node->is_on_host) continue;
    if (is_one_pass && must_come_first(schedule, i, row_grid)) {
      missing = i;
      continue;
    }
    for (unsigned j = 0; j < pdrt_node_arity(node); j++) {
      states[node->code.arguments[j]].is_needed = true;
    }
  }
  return missing;
}

pdrt_value pdrt_mark_pass(pdrt_schedule *schedule, const pdrt_pass_sink *sinks, size_t sink_count,
                          const pdrt_shape *row_grid) {
  clear_marks(schedule);
  for (size_t i = 0; i < sink_count; i++) mark_sink(schedule, &sinks[i].sink);
  pdrt_value missing = spread_marks(schedule, true, row_grid);
  if (!missing) missing = find_deep_cut(schedule);
  return missing ? missing : find_wide_cut(schedule, sink_count);
}

void pdrt_mark_remaining(pdrt_schedule *schedule) {
  const pdrt_graph *graph = schedule->graph;
  clear_marks(schedule);
  schedule->states[graph->required].is_needed = true;
  for (size_t i = 0; i < graph->sink_count; i++) {
    if (!schedule->is_done[i]) mark_sink(schedule, &graph->sinks[i]);
  }
  spread_marks(schedule, false, NULL);
}
