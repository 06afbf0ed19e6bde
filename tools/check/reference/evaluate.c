#include "reference/evaluate.h"

#include <math.h>
#include <stdlib.h>

#include "reference/arithmetic.h"
#include "reference/value.h"
#include "reference/writer.h"

/* A value, and the position at which it was computed. */
typedef struct remembered {
  uint64_t bits, row, column;
  bool known;
} remembered;

typedef struct evaluator {
  const pdrt_ir_kernel *kernel;
  const pdrt_ir_launch *launch;
  uint32_t value_count; /* the sinks follow */
  remembered *values;
  uint64_t *terms; /* of the reduction under way */
} evaluator;

static void *element(const evaluator *state, uint16_t slot, uint64_t row, uint64_t column) {
  const pdrt_ir_operand *operand = &state->launch->operands[slot];
  int64_t index = (int64_t)row * operand->row_stride + (int64_t)column * operand->column_stride;
  int64_t bytes = (int64_t)pdrt_type_size(state->kernel->operand_types[slot]);
  return (char *)operand->address + index * bytes;
}

static uint64_t load(const evaluator *state, uint16_t slot, uint64_t row, uint64_t column) {
  return value_load(state->kernel->operand_types[slot], element(state, slot, row, column));
}

static void store(const evaluator *state, uint16_t slot, uint64_t row, uint64_t column,
                  uint64_t bits) {
  value_store(state->kernel->operand_types[slot], element(state, slot, row, column), bits);
}

static uint64_t value_at(evaluator *state, uint16_t number, uint64_t row, uint64_t column);

/* Returns whether value `number` is a good index into operand `slot`, and records it if not. */
static bool index_at(evaluator *state, uint16_t number, uint16_t slot, uint64_t row,
                     uint64_t column, uint64_t *out_index) {
  const pdrt_ir_launch *launch = state->launch;
  const pdrt_ir_instruction *source = &state->kernel->instructions[number];
  int64_t index = value_to_integer(source->type, value_at(state, number, row, column));
  *out_index = (uint64_t)index;
  if (index >= 0 && (uint64_t)index < launch->operands[slot].height) return true;
  uint64_t position = source->level == PDRT_IR_PER_ELEMENT ? row * launch->columns + column : row;
  if (launch->fault && position < *launch->fault) *launch->fault = position;
  return false;
}

static uint64_t compute_source(evaluator *state, const pdrt_ir_instruction *source, uint64_t row,
                               uint64_t column) {
  const uint16_t *arguments = source->arguments;
  uint64_t index = 0;
  switch (source->opcode) {
    case PDRT_IR_CONSTANT:
      return value_wrap(source->type, source->bits);
    case PDRT_IR_SCALAR:
      return value_wrap(source->type, state->launch->scalars[source->slot]);
    case PDRT_IR_ROW:
      return value_wrap(source->type, row);
    case PDRT_IR_COLUMN:
      return value_wrap(source->type, column);
    case PDRT_IR_LOAD:
      return load(state, source->slot, row, column);
    case PDRT_IR_LOAD_AT:
      if (!index_at(state, arguments[0], source->slot, row, column, &index)) return 0;
      return load(state, source->slot, index, column);
    default:
      return reference_random(source->type, value_at(state, arguments[0], row, column),
                              value_at(state, arguments[1], row, column),
                              row * state->launch->columns + column);
  }
}

static uint64_t find(evaluator *state, const pdrt_ir_instruction *instruction, pdrt_type given,
                     uint64_t row) {
  uint64_t wanted = value_at(state, instruction->arguments[1], row, 0);
  bool wants_nan = pdrt_type_is_float(given) && isnan(value_to_real(given, wanted));
  for (uint64_t column = 0; column < state->launch->columns; column++) {
    uint64_t bits = value_at(state, instruction->arguments[0], row, column);
    if (wants_nan ? isnan(value_to_real(given, bits)) : bits == wanted) return column;
  }
  return INT64_MAX;
}

static uint64_t compute(evaluator *state, const pdrt_ir_instruction *instruction, uint64_t row,
                        uint64_t column) {
  const pdrt_ir_opcode_info *info = pdrt_ir_describe(instruction->opcode);
  if (info->form == PDRT_IR_FORM_SOURCE) return compute_source(state, instruction, row, column);

  pdrt_type given = state->kernel->instructions[instruction->arguments[0]].type;
  if (instruction->opcode == PDRT_IR_ROW_FIND) return find(state, instruction, given, row);
  if (info->form == PDRT_IR_FORM_ROW) {
    uint64_t count = state->launch->columns;
    for (uint64_t i = 0; i < count; i++) {
      state->terms[i] = value_at(state, instruction->arguments[0], row, i);
    }
    return reference_reduce(instruction, given, state->terms, count);
  }
  uint64_t arguments[3] = {0};
  for (unsigned i = 0; i < info->arity; i++) {
    arguments[i] = value_at(state, instruction->arguments[i], row, column);
  }
  return reference_apply(instruction, given, arguments);
}

static uint64_t value_at(evaluator *state, uint16_t number, uint64_t row, uint64_t column) {
  const pdrt_ir_instruction *instruction = &state->kernel->instructions[number];
  if (instruction->level < PDRT_IR_PER_ELEMENT) column = 0;
  if (instruction->level < PDRT_IR_PER_ROW) row = 0;
  remembered *value = &state->values[number];
  if (!value->known || value->row != row || value->column != column) {
    *value = (remembered){compute(state, instruction, row, column), row, column, true};
  }
  return value->bits;
}

/* Going in order finishes each reduction before the next one needs `terms`, and makes every load
 * at a position before any store there. */
static void compute_all(evaluator *state, uint64_t row, uint64_t column) {
  for (uint32_t i = 0; i < state->value_count; i++) value_at(state, i, row, column);
}

static void run_sink(evaluator *state, const pdrt_ir_instruction *sink, uint64_t row,
                     uint64_t column) {
  uint64_t a = value_at(state, sink->arguments[0], row, column);
  uint64_t index = 0;
  if (sink->opcode == PDRT_IR_STORE) {
    if (sink->level == PDRT_IR_PER_ELEMENT || column == 0) store(state, sink->slot, row, column, a);
  } else if (sink->opcode == PDRT_IR_STORE_AT) {
    if (index_at(state, sink->arguments[1], sink->slot, row, column, &index)) {
      store(state, sink->slot, index, column, a);
    }
  } else if (index_at(state, sink->arguments[0], sink->slot, row, column, &index)) {
    store(state, sink->slot, index, 0, load(state, sink->slot, index, 0) + 1);
  }
}

static void run_grid(evaluator *state) {
  const pdrt_ir_kernel *kernel = state->kernel;
  for (uint64_t row = 0; row < state->launch->rows; row++) {
    for (uint64_t column = 0; column < state->launch->columns; column++) {
      compute_all(state, row, column);
      /* A row's reductions leave the values at its last column, and a sink may spoil their inputs.
       */
      if (column == 0) compute_all(state, row, column);
      for (uint32_t i = state->value_count; i < kernel->instruction_count; i++) {
        run_sink(state, &kernel->instructions[i], row, column);
      }
    }
  }
}

static uint64_t segment_start(const pdrt_ir_launch *launch, uint64_t segment) {
  if (launch->segment_offsets) return (uint64_t)launch->segment_offsets[segment];
  uint64_t start = segment * launch->segment_rows;
  return segment < launch->segment_count && start < launch->rows ? start : launch->rows;
}

static void run_segments(evaluator *state, const pdrt_ir_instruction *sink) {
  const pdrt_ir_launch *launch = state->launch;
  bool narrows =
      sink->opcode == PDRT_IR_SEGMENT_SUM && state->kernel->operand_types[sink->slot] == PDRT_F32;
  for (uint64_t segment = 0; segment < launch->segment_count; segment++) {
    uint64_t start = segment_start(launch, segment);
    uint64_t count = segment_start(launch, segment + 1) - start;
    for (uint64_t column = 0; column < launch->columns; column++) {
      for (uint64_t i = 0; i < count; i++) {
        state->terms[i] = value_at(state, sink->arguments[0], start + i, column);
      }
      uint64_t result = count ? reference_reduce(sink, sink->type, state->terms, count) : 0;
      if (narrows) result = value_from_real(PDRT_F32, value_to_real(PDRT_F64, result));
      store(state, sink->slot, segment, column, result);
    }
  }
}

static bool has_segments(const pdrt_ir_kernel *kernel) {
  uint16_t last = kernel->instructions[kernel->instruction_count - 1].opcode;
  return pdrt_ir_describe(last)->form == PDRT_IR_FORM_SEGMENT;
}

static void evaluator_end(evaluator *state) {
  free(state->values);
  free(state->terms);
}

static bool evaluator_start(evaluator *state, const pdrt_ir_kernel *kernel,
                            const pdrt_ir_launch *launch) {
  *state = (evaluator){.kernel = kernel, .launch = launch};
  while (state->value_count < kernel->instruction_count &&
         !instruction_is_sink(&kernel->instructions[state->value_count])) {
    state->value_count++;
  }
  state->values = calloc(state->value_count + 1, sizeof *state->values);
  state->terms = calloc(has_segments(kernel) ? launch->rows : launch->columns, sizeof(uint64_t));
  if (state->values && state->terms) return true;
  evaluator_end(state);
  return false;
}

bool reference_launch(const pdrt_ir_kernel *kernel, const pdrt_ir_launch *launch) {
  evaluator state;
  if (!evaluator_start(&state, kernel, launch)) return false;
  if (has_segments(kernel)) {
    for (uint32_t i = state.value_count; i < kernel->instruction_count; i++) {
      run_segments(&state, &kernel->instructions[i]);
    }
  } else {
    run_grid(&state);
  }
  evaluator_end(&state);
  return true;
}

bool reference_inspect(const pdrt_ir_kernel *kernel, const pdrt_ir_launch *launch, uint64_t row,
                       uint64_t column, uint64_t *out_values) {
  evaluator state;
  if (!evaluator_start(&state, kernel, launch)) return false;
  compute_all(&state, row, column);
  for (uint32_t i = 0; i < state.value_count; i++) out_values[i] = state.values[i].bits;
  evaluator_end(&state);
  return true;
}
