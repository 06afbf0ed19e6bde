/* Places the values that passes leave for later ones. */
#include "base/shape.h"
#include "ir/pass.h"

enum { SCRATCH_ALIGNMENT = 256 };

static size_t room_for(const pdrt_graph *graph, pdrt_value value) {
  const pdrt_node *node = &graph->nodes[value];
  size_t bytes = pdrt_shape_size(&graph->shapes[node->shape]) * pdrt_type_size(node->code.type);
  return (bytes + SCRATCH_ALIGNMENT - 1) / SCRATCH_ALIGNMENT * SCRATCH_ALIGNMENT;
}

static pdrt_value find_spent(pdrt_schedule *schedule, size_t bytes) {
  if (schedule->lowering->scratch_bytes < bytes) return 0;
  pdrt_mark_remaining(schedule);
  for (pdrt_value i = 1; i < schedule->graph->node_count; i++) {
    const pdrt_node_state *state = &schedule->states[i];
    bool is_in_scratch = state->home.exists && state->home.slot == PDRT_SCRATCH_SLOT;
    if (is_in_scratch && !state->is_needed && room_for(schedule->graph, i) == bytes) return i;
  }
  return 0;
}

pdrt_home pdrt_scratch_offer(pdrt_schedule *schedule, pdrt_value value, pdrt_value *out_spent) {
  pdrt_value spent = *out_spent = find_spent(schedule, room_for(schedule->graph, value));
  size_t offset = spent ? schedule->states[spent].home.offset : schedule->lowering->scratch_bytes;
  return (pdrt_home){true, PDRT_SCRATCH_SLOT, pdrt_graph_type(schedule->graph, value), offset};
}

pdrt_status pdrt_scratch_accept(pdrt_schedule *schedule, pdrt_value value, pdrt_home offer,
                                pdrt_value spent) {
  size_t *total = &schedule->lowering->scratch_bytes;
  if (spent) {
    schedule->states[spent].home.exists = false;
  } else if (__builtin_add_overflow(*total, room_for(schedule->graph, value), total)) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "the size of the expression's scratch overflows");
  }
  schedule->states[value].home = offer;
  return PDRT_OK;
}
