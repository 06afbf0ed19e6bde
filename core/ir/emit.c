/* Writes one pass as a kernel. Whatever depends on a shape goes into the launch, so that one kernel
 * serves all sizes. As in a graph, the first failure sticks and later calls do nothing. */
#include <string.h>

#include "base/host_memory.h"
#include "base/shape.h"
#include "ir/pass.h"
#include "ir/view.h"

typedef struct emitter {
  pdrt_status status;
  pdrt_schedule *schedule;
  const pdrt_pass *pass;
  pdrt_ir_instruction *instructions;
  size_t instruction_count, instruction_capacity;
  pdrt_operand operands[PDRT_IR_MAX_OPERANDS + 1]; /* and the segment offsets */
  size_t operand_count;
  uint16_t scalars[PDRT_IR_MAX_SCALARS];
  size_t scalar_count;
} emitter;

static bool has_room(emitter *self, size_t count, int limit, const char *what) {
  if (self->status == PDRT_OK && count == (size_t)limit) {
    self->status =
        pdrt_fail(PDRT_LIMIT_EXCEEDED, "one pass of the expression needs more than %d %s; split it",
                  limit, what);
  }
  return self->status == PDRT_OK;
}

static uint16_t add(emitter *self, pdrt_ir_instruction instruction) {
  if (!has_room(self, self->instruction_count, PDRT_IR_MAX_INSTRUCTIONS, "instructions")) return 0;
  self->status =
      PDRT_RESERVE(self->instructions, self->instruction_capacity, self->instruction_count + 16);
  if (self->status != PDRT_OK) return 0;
  self->instructions[self->instruction_count] = instruction;
  return (uint16_t)self->instruction_count++;
}

/* Adds an instruction whose level follows from its arguments. */
static uint16_t add_arithmetic(emitter *self, pdrt_ir_instruction instruction) {
  if (self->status != PDRT_OK || !self->instructions) return 0;
  for (unsigned i = 0; i < pdrt_ir_describe(instruction.opcode)->arity; i++) {
    uint8_t level = self->instructions[instruction.arguments[i]].level;
    if (level > instruction.level) instruction.level = level;
  }
  return add(self, instruction);
}

static uint16_t add_binary(emitter *self, unsigned opcode, pdrt_type type, uint16_t a, uint16_t b) {
  return add_arithmetic(self, (pdrt_ir_instruction){opcode, type, .arguments = {a, b}});
}

static uint16_t add_operand(emitter *self, pdrt_operand operand) {
  if (!has_room(self, self->operand_count, PDRT_IR_MAX_OPERANDS, "vectors")) return 0;
  self->operands[self->operand_count] = operand;
  return (uint16_t)self->operand_count++;
}

static uint16_t add_scalar(emitter *self, pdrt_type type, uint16_t scalar_index) {
  if (!has_room(self, self->scalar_count, PDRT_IR_MAX_SCALARS, "scalars")) return 0;
  self->scalars[self->scalar_count] = scalar_index;
  return add(self, (pdrt_ir_instruction){PDRT_IR_SCALAR, type, .slot = self->scalar_count++});
}

/* An integer that depends on a shape. */
static uint16_t add_size(emitter *self, pdrt_type type, int64_t size) {
  uint64_t bits = type == PDRT_I32 ? (uint32_t)size : (uint64_t)size;
  uint16_t index = 0;
  if (self->status == PDRT_OK) {
    self->status = pdrt_schedule_add_scalar(
        self->schedule, (pdrt_ir_instruction){PDRT_IR_CONSTANT, type, .bits = bits}, &index);
  }
  return add_scalar(self, type, index);
}

/* ---- Walking views ---- */

/* Element start + row * row_stride + column * column_stride. Where the grid's rows are not evenly
 * spaced in the view, `row_stride` is unset. */
typedef struct walk {
  ptrdiff_t start, row_stride, column_stride;
  bool has_even_rows;
} walk;

static walk walk_view(const pdrt_pass *pass, const pdrt_layout *view) {
  const pdrt_shape *grid = &pass->grid;
  walk result = {(ptrdiff_t)view->start, .has_even_rows = true};
  if (pass->is_flat) {
    pdrt_view_collapses(view, grid, grid->rank, &result.column_stride);
    result.start += (ptrdiff_t)pass->first * result.column_stride;
    if (pass->rows > 1) result.row_stride = (ptrdiff_t)pass->columns * result.column_stride;
  } else if (grid->rank) {
    result.column_stride = pdrt_view_stride(view, grid, grid->rank - 1);
    result.has_even_rows = pdrt_view_collapses(view, grid, grid->rank - 1, &result.row_stride);
  }
  return result;
}

/* The i64 number of the view's element at the start of each row. */
static uint16_t add_row_start(emitter *self, const pdrt_layout *view) {
  const pdrt_shape *grid = &self->pass->grid;
  uint16_t rest = add(self, (pdrt_ir_instruction){PDRT_IR_ROW, PDRT_I64, PDRT_IR_PER_ROW});
  uint16_t total = add_size(self, PDRT_I64, (int64_t)view->start);
  for (size_t i = grid->rank - 1; i--;) {
    if (grid->dims[i] == 1) continue;
    uint16_t size = add_size(self, PDRT_I64, (int64_t)grid->dims[i]);
    ptrdiff_t stride = pdrt_view_stride(view, grid, i);
    if (stride) {
      uint16_t step = i ? add_binary(self, PDRT_IR_MODULO, PDRT_I64, rest, size) : rest;
      step = add_binary(self, PDRT_IR_MULTIPLY, PDRT_I64, step, add_size(self, PDRT_I64, stride));
      total = add_binary(self, PDRT_IR_ADD, PDRT_I64, total, step);
    }
    if (i) rest = add_binary(self, PDRT_IR_FLOOR_DIVIDE, PDRT_I64, rest, size);
  }
  return total;
}

static uint16_t add_coordinate(emitter *self, pdrt_type type, const pdrt_layout *view) {
  walk steps = walk_view(self->pass, view);
  uint16_t terms[3];
  size_t count = 0;
  if (!steps.has_even_rows) {
    terms[count] = add_row_start(self, view);
    if (type != PDRT_I64) terms[count] = add_binary(self, PDRT_IR_CAST, type, terms[count], 0);
    count++;
  } else if (steps.row_stride) {
    uint16_t row = add(self, (pdrt_ir_instruction){PDRT_IR_ROW, type, PDRT_IR_PER_ROW});
    terms[count++] =
        add_binary(self, PDRT_IR_MULTIPLY, type, row, add_size(self, type, steps.row_stride));
  }
  if (steps.start || (!count && !steps.column_stride)) {
    terms[count++] = add_size(self, type, steps.start);
  }
  if (steps.column_stride) {
    /* The innermost dimension that a coordinate varies in always steps it by 1. */
    terms[count++] = add(self, (pdrt_ir_instruction){PDRT_IR_COLUMN, type, PDRT_IR_PER_ELEMENT});
  }
  for (size_t i = 1; i < count; i++) {
    terms[0] = add_binary(self, PDRT_IR_ADD, type, terms[0], terms[i]);
  }
  return terms[0];
}

/* The LOAD or STORE, with its operand, that walks a view of some memory; or where its rows are
 * uneven, the indexed form. A store's value is left to set. */
static pdrt_ir_instruction access_view(emitter *self, const pdrt_home *home,
                                       const pdrt_layout *view, bool is_store) {
  const pdrt_pass *pass = self->pass;
  walk steps = walk_view(pass, view);
  pdrt_operand operand = {home->slot,
                          home->type,
                          PDRT_IR_PER_ELEMENT,
                          is_store,
                          .offset = home->offset,
                          .column_stride = steps.column_stride};
  if (pass->columns == 1 && !pass->first) {
    operand.column_stride = 1;
  } else if (!steps.column_stride) {
    bool is_uniform = steps.has_even_rows && !steps.row_stride && (pass->is_flat || pass->rows > 1);
    operand.level = is_uniform ? PDRT_IR_PER_LAUNCH : PDRT_IR_PER_ROW;
  }

  pdrt_ir_instruction access = {.type = pdrt_ir_value_type(home->type), .level = operand.level};
  if (steps.has_even_rows) {
    access.opcode = is_store ? PDRT_IR_STORE : PDRT_IR_LOAD;
    operand.is_plain = true;
    operand.offset += (size_t)steps.start * pdrt_type_size(home->type);
    operand.row_stride = steps.row_stride;
  } else {
    access.opcode = is_store ? PDRT_IR_STORE_AT : PDRT_IR_LOAD_AT;
    access.arguments[is_store] = add_row_start(self, view);
    operand.row_stride = 1;
    operand.height = INT64_MAX;
  }
  access.slot = add_operand(self, operand);
  return access;
}

/* The operand of a vector whose rows the user's ids pick. */
static uint16_t add_table(emitter *self, pdrt_operand operand, size_t row_length, uint64_t height) {
  operand.level = PDRT_IR_PER_ELEMENT;
  operand.row_stride = (int64_t)row_length;
  operand.column_stride = row_length > 1;
  operand.height = height;
  return add_operand(self, operand);
}

/* ---- Nodes and sinks ---- */

static uint16_t add_node(emitter *self, pdrt_value value) {
  pdrt_schedule *schedule = self->schedule;
  const pdrt_node *node = &schedule->graph->nodes[value];
  const pdrt_node_state *state = &schedule->states[value];
  pdrt_ir_instruction code = node->code;
  if (code.opcode == PDRT_IR_CONSTANT && !code.flags) return add(self, code);
  if (node->is_on_host) return add_scalar(self, code.type, state->scalar_index);

  pdrt_layout view;
  if (pdrt_schedule_view(schedule, value, &view)) {
    pdrt_home home = state->home;
    if (!home.exists && code.opcode == PDRT_NODE_COORDINATE) {
      return add_coordinate(self, code.type, &view);
    }
    if (!home.exists) {
      home = (pdrt_home){true, pdrt_input_slot(code.slot), schedule->graph->forms[code.slot].type};
    }
    return add(self, access_view(self, &home, &view, false));
  }

  for (unsigned i = 0; i < pdrt_node_arity(node); i++) {
    code.arguments[i] = schedule->states[code.arguments[i]].instruction;
  }
  if (code.opcode == PDRT_NODE_BROADCAST) return code.arguments[0];
  if (code.opcode == PDRT_IR_LOAD_AT) {
    pdrt_operand table = {pdrt_input_slot(code.slot), schedule->graph->forms[code.slot].type};
    size_t row_length = pdrt_schedule_row_length(schedule, node->shape, node->code.arguments[0]);
    code.slot = add_table(self, table, code.flags & PDRT_NODE_PROBE ? 0 : row_length, code.bits);
    if (code.flags & PDRT_NODE_WINDOW) self->operands[code.slot].row_stride = 1;
    code.bits = code.flags = 0;
  }
  pdrt_ir_form form = pdrt_ir_describe(code.opcode)->form;
  if (form != PDRT_IR_FORM_SOURCE && form != PDRT_IR_FORM_ROW) return add_arithmetic(self, code);
  code.level = form == PDRT_IR_FORM_ROW ? PDRT_IR_PER_ROW : PDRT_IR_PER_ELEMENT;
  return add(self, code);
}

/* Gives the sink's instruction, and adds what it needs: sinks must come last. */
static pdrt_ir_instruction prepare_sink(emitter *self, const pdrt_pass_sink *target) {
  const pdrt_schedule *schedule = self->schedule;
  const pdrt_sink *sink = &target->sink;
  uint16_t value = schedule->states[sink->value].instruction;
  pdrt_ir_instruction result = {sink->opcode, pdrt_graph_type(schedule->graph, sink->value),
                                PDRT_IR_PER_ELEMENT, .arguments = {value}};
  pdrt_operand operand = {target->target.slot, target->target.type, PDRT_IR_PER_ELEMENT,
                          .is_written = true, .offset = target->target.offset};
  switch ((unsigned)sink->opcode) {
    case PDRT_IR_STORE: {
      pdrt_layout view = pdrt_home_view(&target->target, &schedule->graph->shapes[sink->shape]);
      result = access_view(self, &target->target, &view, true);
      result.arguments[0] = value;
      break;
    }
    case PDRT_IR_STORE_AT:
      result.arguments[1] = schedule->states[sink->index].instruction;
      result.slot =
          add_table(self, operand, pdrt_schedule_row_length(schedule, sink->shape, sink->index),
                    sink->height);
      break;
    case PDRT_IR_COUNT:
      result.slot = add_table(self, operand, 1, sink->height);
      break;
    case PDRT_NODE_CHUNKS: {
      pdrt_ir_instruction reduction = {target->reduction.slot, target->reduction.type,
                                       PDRT_IR_PER_ROW, .arguments = {value},
                                       .flags = target->reduction.flags};
      operand.level = PDRT_IR_PER_ROW;
      operand.row_stride = 1;
      result = (pdrt_ir_instruction){PDRT_IR_STORE, reduction.type, PDRT_IR_PER_ROW,
                                     .arguments = {add(self, reduction)},
                                     .slot = add_operand(self, operand)};
      break;
    }
    default:
      operand.row_stride = (int64_t)self->pass->columns;
      operand.column_stride = 1;
      result.flags = target->reduction.flags;
      result.slot = add_operand(self, operand);
  }
  return result;
}

static void describe_segments(emitter *self, pdrt_kernel_command *kernel) {
  const pdrt_ir_instruction *reduction = &self->pass->sinks[0].reduction;
  const pdrt_ir_opcode_info *info = pdrt_ir_describe(reduction->opcode);
  if (!info || info->form != PDRT_IR_FORM_SEGMENT) return;
  if (reduction->bits) {
    kernel->launch.segment_rows = reduction->bits;
    kernel->launch.segment_count = (self->pass->rows + reduction->bits - 1) / reduction->bits;
    return;
  }
  kernel->launch.segment_count =
      pdrt_shape_size(self->schedule->graph->forms[reduction->slot].shape) - 1;
  kernel->has_offsets = true;
  self->operands[self->operand_count++] =
      (pdrt_operand){pdrt_input_slot(reduction->slot), PDRT_I64};
}

static pdrt_status add_command(emitter *self) {
  PDRT_TRY(self->status);
  pdrt_kernel_command kernel = {
      .instruction_count = (uint32_t)self->instruction_count,
      .scalar_count = (uint32_t)self->scalar_count,
      .launch = {sizeof(pdrt_ir_launch), self->pass->rows, self->pass->columns}};
  describe_segments(self, &kernel);
  pdrt_command *command;
  PDRT_TRY(pdrt_lowering_add(self->schedule->lowering, PDRT_COMMAND_KERNEL, self->operands,
                             self->operand_count, &command));
  kernel.scalars = PDRT_NEW_ARRAY(uint16_t, self->scalar_count);
  if (!kernel.scalars) return PDRT_OUT_OF_HOST_MEMORY;
  memcpy(kernel.scalars, self->scalars, self->scalar_count * sizeof *kernel.scalars);
  kernel.instructions = self->instructions;
  self->instructions = NULL;
  command->kernel = kernel;
  return PDRT_OK;
}

pdrt_status pdrt_schedule_emit(pdrt_schedule *schedule) {
  const pdrt_pass *pass = &schedule->pass;
  emitter self = {.schedule = schedule, .pass = pass};
  for (pdrt_value i = 1; i < schedule->graph->node_count; i++) {
    if (schedule->states[i].is_needed) schedule->states[i].instruction = add_node(&self, i);
  }
  pdrt_ir_instruction sinks[PDRT_COUNT_OF(pass->sinks)];
  size_t sink_count = pass->sink_count;
  for (size_t i = 0; i < sink_count; i++) sinks[i] = prepare_sink(&self, &pass->sinks[i]);
  for (size_t i = 0; i < sink_count; i++) add(&self, sinks[i]);
  pdrt_status status = add_command(&self);
  pdrt_host_free(self.instructions);
  return status;
}
