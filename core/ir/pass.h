/* A pass: the part of a graph that one kernel computes. schedule.c chooses passes, mark.c finds
 * what they need, scratch.c places what they hand on, and emit.c turns each into a command. */
#ifndef PDRT_IR_PASS_H
#define PDRT_IR_PASS_H

#include "ir/graph.h"

/* Memory that holds, or is about to hold, all of a value. */
typedef struct pdrt_home {
  bool exists;
  pdrt_slot slot;
  pdrt_type type;
  size_t offset;
  const pdrt_form *form; /* NULL in scratch */
} pdrt_home;

/* What is known of a node while its graph is scheduled. */
typedef struct pdrt_node_state {
  pdrt_home home;        /* where later passes load it from */
  uint16_t scalar_index; /* in the scalar code, for a node on the host */
  bool is_needed;        /* by the current pass */
  uint16_t depth;        /* the longest chain of that pass's row reductions that leads to it */
  uint16_t instruction;  /* that has its value in the current kernel */
} pdrt_node_state;

typedef struct pdrt_pass_sink {
  pdrt_sink sink; /* its opcode may also be a SEGMENT_ one, or PDRT_NODE_CHUNKS */
  pdrt_home target;
  pdrt_ir_instruction reduction; /* for those two */
} pdrt_pass_sink;

typedef struct pdrt_pass {
  pdrt_shape grid;
  pdrt_pass_sink sinks[PDRT_IR_MAX_OPERANDS / 2];
  size_t sink_count;

  /* A flat pass sees the grid as one run of elements, cut into `rows` of `columns` from element
   * `first` on. In any other, those two are the grid's own. */
  bool is_flat;
  size_t first, rows, columns;
} pdrt_pass;

typedef struct pdrt_schedule {
  const pdrt_graph *graph;
  pdrt_lowering *lowering;
  pdrt_node_state *states;
  pdrt_pass pass;
  bool is_done[PDRT_MAX_PARAMETERS]; /* for each of the graph's sinks */
} pdrt_schedule;

static inline const pdrt_node *node_at(const pdrt_schedule *schedule, pdrt_value value) {
  return &schedule->graph->nodes[value];
}

static inline const pdrt_shape *shape_at(const pdrt_schedule *schedule, pdrt_value value) {
  return &schedule->graph->shapes[node_at(schedule, value)->shape];
}

static inline bool has_form(const pdrt_node *node, pdrt_ir_form form) {
  const pdrt_ir_opcode_info *info = pdrt_ir_describe(node->code.opcode);
  return info && info->form == form;
}

/* A reduction that is itself the sink of a pass. */
static inline bool is_sink_node(const pdrt_node *node) {
  return node->code.opcode == PDRT_NODE_CHUNKS || has_form(node, PDRT_IR_FORM_SEGMENT);
}

/* Marks the nodes that the sinks need, with the row reductions over `row_grid`, which may be NULL.
 * Gives a node that needs an earlier pass, or 0. */
pdrt_value pdrt_mark_pass(pdrt_schedule *schedule, const pdrt_pass_sink *sinks, size_t sink_count,
                          const pdrt_shape *row_grid);

/* Marks all that any pass from now on may read. None looks behind a value that has a home. */
void pdrt_mark_remaining(pdrt_schedule *schedule);

/* Whether a pass reads the node from memory or computes it from its position, and if so, the layout
 * in which it does. */
bool pdrt_schedule_view(const pdrt_schedule *schedule, pdrt_value value, pdrt_layout *out_view);
pdrt_layout pdrt_home_view(const pdrt_home *home, const pdrt_shape *shape);

/* How many elements each index picks, where `value` is looked up or stored by `index`. */
size_t pdrt_schedule_row_length(const pdrt_schedule *schedule, uint16_t shape, pdrt_value index);

/* Adds an instruction to the scalar code, and gives its index. */
pdrt_status pdrt_schedule_add_scalar(pdrt_schedule *schedule, pdrt_ir_instruction code,
                                     uint16_t *out_index);

/* Where in scratch a value could go: in place of one of its size that nothing will read again,
 * which `out_spent` names, or else at the end. It changes which nodes are marked as needed. */
pdrt_home pdrt_scratch_offer(pdrt_schedule *schedule, pdrt_value value, pdrt_value *out_spent);

/* Makes the offer the value's home, once its pass has been added. */
pdrt_status pdrt_scratch_accept(pdrt_schedule *schedule, pdrt_value value, pdrt_home offer,
                                pdrt_value spent);

/* Adds the command that computes the needed nodes and feeds the pass's sinks. */
pdrt_status pdrt_schedule_emit(pdrt_schedule *schedule);

#endif
