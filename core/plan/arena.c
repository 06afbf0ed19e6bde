/* Turns a graph into a packing problem, in which variables that overwrite one another are one
 * buffer, and the packing back into placements. */
#include <inttypes.h>

#include "plan/usage.h"
#include "plan/variable.h"
#include "plan/workspace.h"

enum { DEFAULT_ALIGNMENT = 64 };

typedef struct layout {
  pdrt_plan_graph graph;
  pdrt_plan_options options;
  pdrt_plan_usage *usages;
  pdrt_plan_placement *placements; /* offsets are from the storage's start until it is packed */
  size_t *buffer_of;               /* for each variable that is planned and no view */
  bool *overwritten;
  pdrt_packing_buffer *buffers;
  size_t buffer_count;
  uint64_t *offsets;
} layout;

static pdrt_status place_view(layout *self, size_t index) {
  const pdrt_plan_variable *view = &self->graph.variables[index];
  const pdrt_plan_placement *base = &self->placements[view->view_of];
  pdrt_plan_placement *placement = &self->placements[index];
  if (view->view_offset > base->bytes || placement->bytes > base->bytes - view->view_offset) {
    return pdrt_fail(PDRT_OUT_OF_RANGE,
                     "the view %s, of %" PRIu64 " bytes at %" PRIu64
                     ", passes the end of the %" PRIu64 " bytes of %s",
                     pdrt_plan_variable_name(view), placement->bytes, view->view_offset,
                     base->bytes, pdrt_plan_variable_name(&self->graph.variables[view->view_of]));
  }
  placement->offset = base->offset + view->view_offset;
  return PDRT_OK;
}

static pdrt_status measure(layout *self, size_t index) {
  const pdrt_plan_variable *variable = &self->graph.variables[index];
  pdrt_plan_usage *usage = &self->usages[index];
  if (usage->reason == PDRT_REASON_NONE &&
      self->graph.variables[usage->storage].device != self->options.device) {
    usage->reason = PDRT_REASON_OTHER_DEVICE;
  }
  self->placements[index] = (pdrt_plan_placement){.usage = *usage, .overwrites = PDRT_NO_INDEX};
  self->buffer_of[index] = PDRT_NO_INDEX;
  if (usage->reason != PDRT_REASON_NONE) return PDRT_OK;
  PDRT_TRY(pdrt_plan_variable_bytes(variable, self->options.symbols, self->options.symbol_count,
                                    &self->placements[index].bytes));
  return pdrt_plan_is_view(variable) ? place_view(self, index) : PDRT_OK;
}

static void try_overwrite(layout *self, size_t operation, pdrt_plan_overwrite pair) {
  if (!pdrt_plan_may_overwrite(&self->graph, self->usages, operation, pair)) return;
  size_t storage = self->usages[pair.input].storage;
  pdrt_plan_placement *output = &self->placements[pair.output];
  if (output->overwrites != PDRT_NO_INDEX || self->overwritten[storage]) return;
  if (output->bytes != self->placements[pair.input].bytes) return;
  if (output->bytes != self->placements[storage].bytes) return;
  output->overwrites = pair.input;
  self->overwritten[storage] = true;
  self->buffer_of[pair.output] = self->buffer_of[storage];
  self->buffers[self->buffer_of[storage]].upper = (int64_t)output->usage.last_use + 1;
}

static void add_buffer(layout *self, size_t storage) {
  const pdrt_plan_placement *placement = &self->placements[storage];
  if (placement->usage.reason != PDRT_REASON_NONE || self->buffer_of[storage] != PDRT_NO_INDEX) {
    return;
  }
  uint64_t alignment = self->options.alignment;
  self->buffer_of[storage] = self->buffer_count;
  self->buffers[self->buffer_count++] =
      (pdrt_packing_buffer){.lower = (int64_t)placement->usage.first_use,
                            .upper = (int64_t)placement->usage.last_use + 1,
                            .size = (placement->bytes + alignment - 1) / alignment * alignment,
                            .alignment = alignment};
}

static pdrt_status lay_out(layout *self, pdrt_packing_result *out_result) {
  pdrt_plan_find_usages(&self->graph, self->usages);
  for (size_t i = 0; i < self->graph.variable_count; i++) PDRT_TRY(measure(self, i));
  for (size_t index = 0; index < self->graph.operation_count; index++) {
    const pdrt_plan_operation *operation = &self->graph.operations[index];
    for (size_t i = 0; i < operation->overwrite_count; i++) {
      try_overwrite(self, index, operation->overwrites[i]);
    }
    for (size_t i = 0; i < operation->write_count; i++) {
      add_buffer(self, self->usages[operation->writes[i]].storage);
    }
  }
  return pdrt_packing_solve(self->buffers, self->buffer_count, self->options.packing, self->offsets,
                            out_result);
}

pdrt_status pdrt_plan_arena(const pdrt_plan_graph *graph, const pdrt_plan_options *options,
                            pdrt_plan_placement *out_placements, pdrt_packing_result *out_result) {
  layout self = {0};
  PDRT_TRY(pdrt_plan_graph_read(graph, &self.graph));
  PDRT_TRY(pdrt_options_read("pdrt_plan_options", options, &self.options, sizeof self.options));
  size_t count = self.graph.variable_count;
  if (count) PDRT_REQUIRE(out_placements);
  if (!self.options.alignment) self.options.alignment = DEFAULT_ALIGNMENT;

  pdrt_workspace workspace = {0};
  self.usages = PDRT_WORK_ARRAY(&workspace, pdrt_plan_usage, count);
  self.placements = PDRT_WORK_ARRAY(&workspace, pdrt_plan_placement, count);
  self.buffer_of = PDRT_WORK_ARRAY(&workspace, size_t, count);
  self.overwritten = PDRT_WORK_ARRAY(&workspace, bool, count);
  self.buffers = PDRT_WORK_ARRAY(&workspace, pdrt_packing_buffer, count);
  self.offsets = PDRT_WORK_ARRAY(&workspace, uint64_t, count);
  pdrt_status status = workspace.failed ? PDRT_OUT_OF_HOST_MEMORY : lay_out(&self, out_result);
  for (size_t i = 0; status == PDRT_OK && i < count; i++) {
    out_placements[i] = self.placements[i];
    if (self.usages[i].reason != PDRT_REASON_NONE) continue;
    out_placements[i].offset += self.offsets[self.buffer_of[self.usages[i].storage]];
  }
  pdrt_workspace_free(&workspace);
  return status;
}

static void print_placement(const pdrt_plan_graph *graph, size_t index,
                            const pdrt_plan_placement *placement, pdrt_text *text) {
  const pdrt_plan_variable *variable = &graph->variables[index];
  const pdrt_plan_usage *usage = &placement->usage;
  pdrt_text_print(text, "%s", pdrt_plan_variable_name(variable));
  pdrt_plan_variable_print_shape(variable, text);
  if (usage->reason != PDRT_REASON_NONE) {
    pdrt_text_print(text, ": left out (%s)", pdrt_plan_reason_text(usage->reason));
  } else {
    pdrt_text_print(text, ": %" PRIu64 " bytes at %" PRIu64, placement->bytes, placement->offset);
    if (usage->first_use != PDRT_NO_INDEX) {
      pdrt_text_print(text, ", operations %zu to %zu", usage->first_use, usage->last_use);
    }
  }
  if (pdrt_plan_is_view(variable)) {
    pdrt_text_print(text, ", a view of %s",
                    pdrt_plan_variable_name(&graph->variables[variable->view_of]));
  }
  if (placement->overwrites < graph->variable_count) {
    pdrt_text_print(text, ", overwrites %s",
                    pdrt_plan_variable_name(&graph->variables[placement->overwrites]));
  }
  pdrt_text_print(text, "\n");
}

pdrt_status pdrt_plan_format(const pdrt_plan_graph *graph, const pdrt_plan_placement *placements,
                             char *text, size_t capacity, size_t *out_length) {
  if (capacity) PDRT_REQUIRE(text);
  pdrt_plan_graph checked;
  PDRT_TRY(pdrt_plan_graph_read(graph, &checked));
  if (checked.variable_count) PDRT_REQUIRE(placements);
  pdrt_text result = pdrt_text_start(text, capacity);
  for (size_t i = 0; i < checked.variable_count; i++) {
    print_placement(&checked, i, &placements[i], &result);
  }
  if (out_length) *out_length = result.length;
  return PDRT_OK;
}
