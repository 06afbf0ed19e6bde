#include "fuzz/expr_run.h"

#include "base/shape.h"
#include "fuzz/fuzz.h"
#include "ir/scalar_code.h"
#include "reference/evaluate.h"
#include "reference/value.h"

__extension__ typedef __int128 wide;

/* A vector's form, with what the lowering says of a new one. */
static pdrt_form form_of(const expr_run *run, size_t parameter) {
  const pdrt_effect *effect = &run->lowering.effects[parameter];
  pdrt_form form = run->forms[parameter];
  if (form.kind != PDRT_ARGUMENT_NEW) return form;
  return (pdrt_form){PDRT_ARGUMENT_VECTOR, effect->type, &effect->shape};
}

/* In bytes from the lowest element. */
static size_t offset_of(pdrt_form form, size_t position) {
  size_t offset = form.strides ? 0 : position;
  for (size_t i = form.shape->rank; form.strides && i--; position /= form.shape->dims[i]) {
    size_t step = position % form.shape->dims[i];
    if (form.strides[i] < 0) step = form.shape->dims[i] - 1 - step;
    offset += step * (size_t)labs(form.strides[i]);
  }
  return offset * pdrt_type_size(form.type);
}

static size_t bytes_of(pdrt_form form) {
  size_t span = pdrt_shape_size(form.shape);
  if (span && form.strides) {
    span = 1;
    for (size_t i = 0; i < form.shape->rank; i++) {
      span += (form.shape->dims[i] - 1) * (size_t)labs(form.strides[i]);
    }
  }
  return span * pdrt_type_size(form.type);
}

static size_t slot_bytes(const expr_run *run, pdrt_slot slot) {
  if (slot == PDRT_SCRATCH_SLOT) return run->lowering.scratch_bytes;
  expect(slot < PDRT_SLOT_COUNT(run->lowering.parameter_count));
  pdrt_form form = form_of(run, (slot - 1) / 2);
  expect(form.kind == PDRT_ARGUMENT_VECTOR);
  return bytes_of(form);
}

static pdrt_ir_kernel kernel_of(const pdrt_command *command, uint8_t *types) {
  const pdrt_kernel_command *kernel = &command->kernel;
  expect(command->kind == PDRT_COMMAND_KERNEL && command->operand_count <= PDRT_IR_MAX_OPERANDS);
  for (uint32_t i = 0; i < command->operand_count; i++) types[i] = command->operands[i].type;
  return (pdrt_ir_kernel){sizeof(pdrt_ir_kernel),    kernel->instructions,   types,
                          kernel->instruction_count, command->operand_count, kernel->scalar_count};
}

/* Where an index leads is known only by running, when a sanitizer checks it. */
static void check_reach(const expr_run *run, const pdrt_ir_launch *launch,
                        const pdrt_operand *operand) {
  size_t bytes = slot_bytes(run, operand->slot), size = pdrt_type_size(operand->type);
  expect(size && operand->offset % size == 0);
  if (operand->height) return;
  uint64_t rows = operand->is_plain ? launch->rows : launch->segment_count;
  wide reaches[] = {
      operand->level >= PDRT_IR_PER_ROW && rows ? (wide)(rows - 1) * operand->row_stride : 0,
      operand->level == PDRT_IR_PER_ELEMENT ? (wide)(launch->columns - 1) * operand->column_stride
                                            : 0};
  wide ends[] = {operand->offset / size, operand->offset / size};
  for (size_t i = 0; i < 2; i++) ends[reaches[i] > 0] += reaches[i];
  expect(ends[0] >= 0 && ends[1] < (wide)(bytes / size));
}

void expr_run_check(const expr_run *run) {
  for (size_t i = 0; i < run->lowering.command_count; i++) {
    const pdrt_command *command = &run->lowering.commands[i];
    uint8_t types[PDRT_IR_MAX_OPERANDS];
    pdrt_ir_kernel kernel = kernel_of(command, types);
    assert_ok(pdrt_ir_verify(&kernel));
    expect(command->kernel.launch.rows && command->kernel.launch.columns);
    for (uint32_t j = 0; j < command->operand_count; j++) {
      check_reach(run, &command->kernel.launch, &command->operands[j]);
    }
    for (uint32_t j = 0; j < kernel.scalar_count; j++) {
      expect(command->kernel.scalars[j] < run->lowering.scalar_code_count);
    }
  }
}

double expr_run_cost(const expr_run *run) {
  double cost = (double)run->lowering.scratch_bytes / 8;
  for (size_t i = 0; i < run->lowering.parameter_count; i++) {
    pdrt_form form = form_of(run, i);
    if (form.kind == PDRT_ARGUMENT_VECTOR) cost += (double)pdrt_shape_size(form.shape);
  }
  for (size_t i = 0; i < run->lowering.command_count; i++) {
    const pdrt_kernel_command *kernel = &run->lowering.commands[i].kernel;
    cost +=
        (double)kernel->launch.rows * (double)kernel->launch.columns * kernel->instruction_count;
  }
  return cost;
}

static char *allocate(size_t bytes, int poison) {
  char *memory = malloc(bytes ? bytes : 1);
  expect(memory);
  return memset(memory, poison, bytes);
}

static char *make_vector(const expr_run *run, size_t parameter, int poison) {
  pdrt_form form = form_of(run, parameter);
  char *memory = allocate(bytes_of(form), poison);
  pdrt_type type = pdrt_ir_value_type(form.type);
  uint64_t seed = parameter;
  size_t count = run->lowering.effects[parameter].is_read ? pdrt_shape_size(form.shape) : 0;
  for (size_t i = 0; i < count; i++) {
    int64_t number = (int64_t)test_random_below(&seed, 19) - 6;
    uint64_t bits = pdrt_type_is_float(type) ? value_from_real(type, (double)number / 3)
                                             : value_wrap(type, (uint64_t)number);
    value_store(form.type, memory + offset_of(form, i), bits);
  }
  return memory;
}

static void launch(const pdrt_command *command, char *const *slots, const uint64_t *values) {
  uint8_t types[PDRT_IR_MAX_OPERANDS];
  pdrt_ir_operand operands[PDRT_IR_MAX_OPERANDS];
  uint64_t scalars[PDRT_IR_MAX_SCALARS], fault = PDRT_IR_NO_FAULT;
  pdrt_ir_kernel kernel = kernel_of(command, types);
  for (uint32_t i = 0; i < kernel.operand_count; i++) {
    const pdrt_operand *operand = &command->operands[i];
    operands[i] = (pdrt_ir_operand){slots[operand->slot] + operand->offset, operand->row_stride,
                                    operand->column_stride, operand->height};
  }
  for (uint32_t i = 0; i < kernel.scalar_count; i++) {
    scalars[i] = values[command->kernel.scalars[i]];
  }
  pdrt_ir_launch bound = command->kernel.launch;
  bound.operands = operands;
  bound.scalars = scalars;
  bound.fault = &fault;
  expect(reference_launch(&kernel, &bound) && fault == PDRT_IR_NO_FAULT);
}

pdrt_status expr_run_execute(expr_run *run, int poison) {
  const pdrt_lowering *lowering = &run->lowering;
  uint64_t values[PDRT_MAX_SCALAR_CODE];
  PDRT_TRY(pdrt_scalar_code_run(lowering, run->scalars, values));
  char *slots[PDRT_SLOT_COUNT(PDRT_MAX_PARAMETERS)] = {allocate(lowering->scratch_bytes, poison)};
  for (size_t i = 0; i < lowering->parameter_count; i++) {
    if (form_of(run, i).kind != PDRT_ARGUMENT_VECTOR) continue;
    slots[pdrt_output_slot(i)] = run->memory[i] = make_vector(run, i, poison);
    slots[pdrt_input_slot(i)] =
        lowering->effects[i].is_read_late ? make_vector(run, i, poison) : run->memory[i];
  }
  for (size_t i = 0; i < lowering->command_count; i++) {
    launch(&lowering->commands[i], slots, values);
  }
  for (size_t i = 0; i < lowering->parameter_count; i++) {
    if (slots[pdrt_input_slot(i)] != run->memory[i]) free(slots[pdrt_input_slot(i)]);
  }
  free(slots[PDRT_SCRATCH_SLOT]);
  return PDRT_OK;
}

void expr_run_compare(const expr_run *first, const expr_run *second) {
  expect(first->lowering.output_count == second->lowering.output_count);
  for (size_t i = 0; i < first->lowering.output_count; i++) {
    size_t output = first->lowering.outputs[i];
    pdrt_form a = form_of(first, output), b = form_of(second, output);
    expect(a.type == b.type && pdrt_shape_equal(a.shape, b.shape));
    for (size_t j = 0; j < pdrt_shape_size(a.shape); j++) {
      if (!elements_agree(a.type, first->memory[output] + offset_of(a, j),
                          second->memory[output] + offset_of(b, j), 0)) {
        fail_test("element %zu of name %zu depends on the layout or on stale memory", j, output);
      }
    }
  }
}

void expr_run_free(expr_run *run) {
  for (size_t i = 0; i < run->lowering.parameter_count; i++) free(run->memory[i]);
  pdrt_lowering_free(&run->lowering);
}
