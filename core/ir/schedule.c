/* Cuts a graph into passes. A pass recomputes all the element-wise work that its sinks need, and
 * the row reductions that fit its grid. Any other reduction gets an earlier pass, which leaves it
 * in scratch. Sinks that share a grid share a pass, as far as a kernel's operands go. */
#include "base/host_memory.h"
#include "base/shape.h"
#include "ir/pass.h"
#include "ir/scalar_code.h"
#include "ir/view.h"

static size_t leading_rank(const pdrt_shape *shape) {
  return shape->rank ? shape->rank - 1 : 0;
}

pdrt_layout pdrt_home_view(const pdrt_home *home, const pdrt_shape *shape) {
  return home->form ? pdrt_view_of_form(home->form, shape) : pdrt_view_contiguous(shape);
}

bool pdrt_schedule_view(const pdrt_schedule *schedule, pdrt_value value, pdrt_layout *out_view) {
  const pdrt_ir_instruction *code = &node_at(schedule, value)->code;
  const pdrt_shape *shape = shape_at(schedule, value);
  if (schedule->states[value].home.exists) {
    *out_view = pdrt_home_view(&schedule->states[value].home, shape);
  } else if (code->opcode == PDRT_IR_LOAD) {
    *out_view = pdrt_view_of_form(&schedule->graph->forms[code->slot], shape);
  } else if (code->opcode == PDRT_NODE_COORDINATE) {
    *out_view = pdrt_view_of_coordinate(shape, (pdrt_axis)code->slot);
  } else {
    return false;
  }
  return true;
}

size_t pdrt_schedule_row_length(const pdrt_schedule *schedule, uint16_t shape, pdrt_value index) {
  return pdrt_shape_size(&schedule->graph->shapes[shape]) /
         pdrt_shape_size(shape_at(schedule, index));
}

/* ---- The scalar code ---- */

pdrt_status pdrt_schedule_add_scalar(pdrt_schedule *schedule, pdrt_ir_instruction code,
                                     uint16_t *out_index) {
  pdrt_lowering *lowering = schedule->lowering;
  size_t index = lowering->scalar_code_count;
  if (index == PDRT_MAX_SCALAR_CODE) {
    return pdrt_fail(PDRT_LIMIT_EXCEEDED,
                     "an expression can have at most %d steps on scalars alone",
                     PDRT_MAX_SCALAR_CODE);
  }
  PDRT_TRY(PDRT_RESERVE(lowering->scalar_code, lowering->scalar_code_capacity, index + 1));
  lowering->scalar_code[lowering->scalar_code_count++] = code;
  *out_index = (uint16_t)index;
  return PDRT_OK;
}

/* Plain constants go into kernels, so the scalar code takes only those that it uses itself. */
static pdrt_status add_scalar_code(pdrt_schedule *schedule) {
  pdrt_node_state *states = schedule->states;
  for (pdrt_value i = 1; i < schedule->graph->node_count; i++) {
    pdrt_ir_instruction code = node_at(schedule, i)->code;
    if (!node_at(schedule, i)->is_on_host || (code.opcode == PDRT_IR_CONSTANT && !code.flags)) {
      continue;
    }
    for (unsigned j = 0; j < pdrt_node_arity(node_at(schedule, i)); j++) {
      const pdrt_ir_instruction *argument = &node_at(schedule, code.arguments[j])->code;
      uint16_t *index = &states[code.arguments[j]].scalar_index;
      if (argument->opcode == PDRT_IR_CONSTANT && !argument->flags) {
        PDRT_TRY(pdrt_schedule_add_scalar(schedule, *argument, index));
      }
      code.arguments[j] = *index;
    }
    if (code.flags & PDRT_SCALAR_CHECKED) {
      code.bits = node_at(schedule, i)->place;
      schedule->lowering->checks_scalars = true;
    }
    PDRT_TRY(pdrt_schedule_add_scalar(schedule, code, &states[i].scalar_index));
  }
  return PDRT_OK;
}

/* ---- A pass's grid ---- */

/* Whether all that is marked has one stride through the whole grid. */
static bool can_be_flat(const pdrt_schedule *schedule) {
  const pdrt_pass *pass = &schedule->pass;
  const pdrt_shape *grid = &pass->grid;
  ptrdiff_t stride;
  for (pdrt_value i = 1; i < schedule->graph->node_count; i++) {
    const pdrt_node *node = node_at(schedule, i);
    pdrt_layout view;
    if (!schedule->states[i].is_needed) continue;
    if (pdrt_schedule_view(schedule, i, &view)) {
      if (!pdrt_view_collapses(&view, grid, grid->rank, &stride)) return false;
    } else if (has_form(node, PDRT_IR_FORM_ROW) ||
               (node->code.opcode == PDRT_IR_LOAD_AT &&
                pdrt_schedule_row_length(schedule, node->shape, node->code.arguments[0]) != 1)) {
      return false;
    }
  }
  for (size_t i = 0; i < pass->sink_count; i++) {
    const pdrt_sink *sink = &pass->sinks[i].sink;
    if (sink->opcode == PDRT_IR_STORE) {
      const pdrt_shape *shape = &schedule->graph->shapes[sink->shape];
      pdrt_layout view = pdrt_home_view(&pass->sinks[i].target, shape);
      if (!pdrt_view_collapses(&view, grid, grid->rank, &stride)) return false;
    } else if (sink->index && pdrt_schedule_row_length(schedule, sink->shape, sink->index) != 1) {
      return false;
    }
  }
  return true;
}

/* A store of one column runs over the rows that it reduces, if it reduces any. */
static pdrt_shape grid_of(pdrt_schedule *schedule, const pdrt_pass_sink *sink) {
  pdrt_shape shape = schedule->graph->shapes[sink->sink.shape];
  if (sink->sink.opcode != PDRT_IR_STORE || pdrt_shape_columns(&shape) != 1) return shape;
  pdrt_layout view = pdrt_home_view(&sink->target, &shape);
  ptrdiff_t stride;
  if (!pdrt_view_collapses(&view, &shape, leading_rank(&shape), &stride)) return shape;

  pdrt_mark_pass(schedule, sink, 1, NULL);
  for (pdrt_value i = sink->sink.value; i; i--) {
    const pdrt_node *node = node_at(schedule, i);
    const pdrt_node_state *state = &schedule->states[i];
    if (!state->is_needed || state->home.exists || !has_form(node, PDRT_IR_FORM_ROW)) continue;
    const pdrt_shape *reduced = shape_at(schedule, node->code.arguments[0]);
    if (pdrt_shape_rows(reduced) == pdrt_shape_rows(&shape)) return *reduced;
  }
  return shape;
}

/* ---- Passes. Each `try_` adds its commands, or else names a node that must come first. ---- */

static pdrt_status emit_grid(pdrt_schedule *schedule, bool is_flat) {
  pdrt_pass *pass = &schedule->pass;
  pass->is_flat = is_flat;
  pass->first = 0;
  pass->rows = is_flat ? 1 : pdrt_shape_rows(&pass->grid);
  pass->columns = pdrt_shape_size(&pass->grid) / pass->rows;
  return pdrt_schedule_emit(schedule);
}

/* One launch for the whole chunks, and one for what remains. */
static pdrt_status emit_chunks(pdrt_schedule *schedule) {
  pdrt_pass *pass = &schedule->pass;
  pdrt_pass_sink *sink = &pass->sinks[0];
  size_t size = pdrt_shape_size(&pass->grid);
  if (size > PDRT_IR_SUM_CHUNK && sink->reduction.slot == PDRT_IR_ROW_SUM) {
    sink->reduction.flags = PDRT_IR_CHUNK;
  }
  pass->is_flat = true;
  pass->first = 0;
  pass->rows = size / PDRT_IR_SUM_CHUNK;
  pass->columns = PDRT_IR_SUM_CHUNK;
  if (pass->rows) PDRT_TRY(pdrt_schedule_emit(schedule));

  sink->target.offset += pass->rows * pdrt_type_size(sink->target.type);
  pass->first = pass->rows * PDRT_IR_SUM_CHUNK;
  pass->rows = 1;
  pass->columns = size - pass->first;
  return pass->columns ? pdrt_schedule_emit(schedule) : PDRT_OK;
}

static pdrt_status try_reduction(pdrt_schedule *schedule, pdrt_value reduction, pdrt_home target,
                                 pdrt_value *out_missing) {
  pdrt_pass *pass = &schedule->pass;
  pdrt_ir_instruction code = node_at(schedule, reduction)->code;
  pdrt_value value = code.arguments[0];
  pass->grid = *shape_at(schedule, value);
  pass->sinks[0] = (pdrt_pass_sink){{code.opcode, .value = value}, target, code};
  pass->sink_count = 1;
  *out_missing = pdrt_mark_pass(schedule, pass->sinks, 1, NULL);
  if (*out_missing) return PDRT_OK;
  if (code.opcode != PDRT_NODE_CHUNKS) return emit_grid(schedule, false);
  if (can_be_flat(schedule)) return emit_chunks(schedule);
  *out_missing = value;
  return PDRT_OK;
}

static pdrt_value start_pass(pdrt_schedule *schedule, pdrt_pass_sink sink) {
  pdrt_pass *pass = &schedule->pass;
  pass->grid = grid_of(schedule, &sink);
  pass->sinks[0] = sink;
  pass->sink_count = 1;
  return pdrt_mark_pass(schedule, pass->sinks, 1, &pass->grid);
}

static pdrt_status try_scratch(pdrt_schedule *schedule, pdrt_value value, pdrt_value *out_missing) {
  const pdrt_node *node = node_at(schedule, value);
  pdrt_value spent;
  pdrt_home home = pdrt_scratch_offer(schedule, value, &spent);
  if (is_sink_node(node)) {
    PDRT_TRY(try_reduction(schedule, value, home, out_missing));
  } else {
    pdrt_value stored = node->code.opcode == PDRT_NODE_BARRIER ? node->code.arguments[0] : value;
    pdrt_sink sink = {PDRT_IR_STORE, .type = home.type, .value = stored, .shape = node->shape};
    *out_missing = start_pass(schedule, (pdrt_pass_sink){sink, home});
    if (!*out_missing) PDRT_TRY(emit_grid(schedule, can_be_flat(schedule)));
  }
  return *out_missing ? PDRT_OK : pdrt_scratch_accept(schedule, value, home, spent);
}

static pdrt_pass_sink output_sink(const pdrt_schedule *schedule, size_t index) {
  const pdrt_graph *graph = schedule->graph;
  pdrt_sink sink = graph->sinks[index];
  pdrt_home target = {true, pdrt_output_slot(sink.parameter), sink.type, 0,
                      &graph->forms[sink.parameter]};
  /* A store rounds by itself. */
  const pdrt_ir_instruction *code = &node_at(schedule, sink.value)->code;
  bool rounds = code->opcode == (sink.type == PDRT_F16 ? PDRT_IR_ROUND_F16 : PDRT_IR_ROUND_BF16);
  if (rounds && pdrt_type_size(sink.type) == 2 && !schedule->states[sink.value].home.exists &&
      pdrt_graph_type(graph, code->arguments[0]) == PDRT_F32) {
    sink.value = code->arguments[0];
  }
  return (pdrt_pass_sink){sink, target};
}

/* The reduction whose own sink can write this output, or 0. */
static pdrt_value direct_reduction(const pdrt_schedule *schedule, const pdrt_pass_sink *output) {
  pdrt_value value = output->sink.value;
  const pdrt_node *node = node_at(schedule, value);
  if (output->sink.opcode != PDRT_IR_STORE || output->target.form->strides ||
      output->target.type != node->code.type || schedule->states[value].home.exists) {
    return 0;
  }
  if (node->code.opcode == PDRT_IR_CAST && node->code.type == PDRT_F32 &&
      node_at(schedule, node->code.arguments[0])->code.opcode == PDRT_IR_SEGMENT_SUM &&
      pdrt_graph_type(schedule->graph, node->code.arguments[0]) == PDRT_F64) {
    value = node->code.arguments[0];
  }
  return is_sink_node(node_at(schedule, value)) && !schedule->states[value].home.exists ? value : 0;
}

static bool same_grid(const pdrt_shape *a, const pdrt_shape *b) {
  pdrt_shape both;
  return pdrt_shape_broadcast(a, b, &both) && pdrt_shape_size(a) == pdrt_shape_size(&both) &&
         pdrt_shape_size(b) == pdrt_shape_size(&both);
}

static void finish_output(pdrt_schedule *schedule, size_t index) {
  const pdrt_sink *sink = &schedule->graph->sinks[index];
  schedule->is_done[index] = true;
  if (sink->opcode == PDRT_IR_STORE && !node_at(schedule, sink->value)->is_on_host) {
    schedule->states[sink->value].home = output_sink(schedule, index).target;
  } else if (sink->opcode != PDRT_IR_STORE) {
    schedule->lowering->effects[sink->parameter].is_read |= sink->opcode == PDRT_IR_STORE_AT;
  }
}

static pdrt_status try_output(pdrt_schedule *schedule, size_t first, pdrt_value *out_missing) {
  pdrt_pass *pass = &schedule->pass;
  pdrt_pass_sink output = output_sink(schedule, first);
  pdrt_value reduction = direct_reduction(schedule, &output);
  if (reduction) {
    PDRT_TRY(try_reduction(schedule, reduction, output.target, out_missing));
    if (!*out_missing) finish_output(schedule, first);
    return PDRT_OK;
  }
  *out_missing = start_pass(schedule, output);
  if (*out_missing) return PDRT_OK;

  size_t members[PDRT_COUNT_OF(pass->sinks)] = {first};
  for (size_t i = first + 1; i < schedule->graph->sink_count; i++) {
    if (schedule->is_done[i] || pass->sink_count == PDRT_COUNT_OF(members)) continue;
    pdrt_pass_sink other = output_sink(schedule, i);
    pdrt_shape grid = grid_of(schedule, &other);
    if (!same_grid(&grid, &pass->grid) || pdrt_mark_pass(schedule, &other, 1, &grid)) continue;
    members[pass->sink_count] = i;
    pass->sinks[pass->sink_count++] = other;
    if (pdrt_mark_pass(schedule, pass->sinks, pass->sink_count, &pass->grid)) pass->sink_count--;
  }
  pdrt_mark_pass(schedule, pass->sinks, pass->sink_count, &pass->grid);
  PDRT_TRY(emit_grid(schedule, can_be_flat(schedule)));
  for (size_t i = 0; i < pass->sink_count; i++) finish_output(schedule, members[i]);
  return PDRT_OK;
}

/* `waiting` is a stack of the nodes that must come first. Each needs only earlier nodes, so it
 * never holds more than the graph has. */
static pdrt_status add_passes(pdrt_schedule *schedule, pdrt_value *waiting) {
  const pdrt_graph *graph = schedule->graph;
  for (size_t i = 0; i < graph->sink_count; i++) {
    schedule->is_done[i] = !pdrt_shape_size(&graph->shapes[graph->sinks[i].shape]);
  }
  size_t depth = 0;
  if (graph->required) waiting[depth++] = graph->required;
  for (size_t i = 0; depth || i < graph->sink_count;) {
    pdrt_value missing = 0;
    if (depth) {
      PDRT_TRY(try_scratch(schedule, waiting[depth - 1], &missing));
      depth -= !missing;
    } else if (schedule->is_done[i]) {
      i++;
    } else {
      PDRT_TRY(try_output(schedule, i, &missing));
    }
    if (missing) waiting[depth++] = missing;
  }
  return PDRT_OK;
}

pdrt_status pdrt_graph_lower(pdrt_graph *graph, pdrt_lowering *lowering) {
  pdrt_status status = graph->status;
  pdrt_schedule schedule = {.graph = graph, .lowering = lowering};
  pdrt_value *waiting = NULL;
  if (status == PDRT_OK) {
    schedule.states = PDRT_NEW_ARRAY(pdrt_node_state, graph->node_count);
    waiting = PDRT_NEW_ARRAY(pdrt_value, graph->node_count);
    status = schedule.states && waiting ? add_scalar_code(&schedule) : PDRT_OUT_OF_HOST_MEMORY;
  }
  if (status == PDRT_OK) status = add_passes(&schedule, waiting);
  pdrt_host_free(waiting);
  pdrt_host_free(schedule.states);
  pdrt_graph_free(graph);
  return status;
}
