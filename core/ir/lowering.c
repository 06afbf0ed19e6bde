#include "ir/lowering.h"

#include <pdrt/float_mode.h>
#include <string.h>

#include "base/host_memory.h"
#include "base/shape.h"
#include "ir/view.h"

pdrt_status pdrt_lowering_add(pdrt_lowering *lowering, pdrt_command_kind kind,
                              const pdrt_operand *operands, size_t operand_count,
                              pdrt_command **out_command) {
  PDRT_TRY(
      PDRT_RESERVE(lowering->commands, lowering->command_capacity, lowering->command_count + 1));
  pdrt_operand *copy = PDRT_NEW_ARRAY(pdrt_operand, operand_count);
  if (!copy) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_command *command = &lowering->commands[lowering->command_count++];
  command->kind = kind;
  command->operand_count = (uint32_t)operand_count;
  command->operands = memcpy(copy, operands, operand_count * sizeof *copy);
  *out_command = command;
  return PDRT_OK;
}

pdrt_status pdrt_lowering_expect(pdrt_lowering *lowering, const pdrt_form *forms, size_t parameter,
                                 const char *role, pdrt_type type, const pdrt_shape *shape) {
  const pdrt_form *form = &forms[parameter];
  if (form->kind == PDRT_ARGUMENT_NEW) {
    size_t bytes;
    lowering->effects[parameter].type = type;
    lowering->effects[parameter].shape = *shape;
    return pdrt_shape_bytes(type, shape, &bytes);
  }
  if (form->type != type) {
    return pdrt_fail(PDRT_TYPE_MISMATCH, "%s is %s, but must be %s", role,
                     pdrt_type_name(form->type), pdrt_type_name(type));
  }
  if (!pdrt_shape_equal(form->shape, shape)) {
    return pdrt_fail(PDRT_SHAPE_MISMATCH, "%s has the shape %s, but must have %s", role,
                     pdrt_shape_format(form->shape).text, pdrt_shape_format(shape).text);
  }
  return PDRT_OK;
}

static const pdrt_operand *find_write(const pdrt_command *command, pdrt_slot slot) {
  for (uint32_t i = 0; i < command->operand_count; i++) {
    const pdrt_operand *operand = &command->operands[i];
    if (operand->slot == slot && operand->is_written) return operand;
  }
  return NULL;
}

static bool walk_together(const pdrt_operand *a, const pdrt_operand *b) {
  return a->is_plain && b->is_plain && a->level == b->level && a->offset == b->offset &&
         a->row_stride == b->row_stride && a->column_stride == b->column_stride &&
         pdrt_type_size(a->type) == pdrt_type_size(b->type);
}

bool pdrt_lowering_tolerates_overlap(const pdrt_lowering *lowering, size_t written, size_t read,
                                     bool coincide) {
  bool was_written = false;
  for (size_t i = 0; i < lowering->command_count; i++) {
    const pdrt_command *command = &lowering->commands[i];
    const pdrt_operand *write = find_write(command, pdrt_output_slot(written));
    for (uint32_t j = 0; (write || was_written) && j < command->operand_count; j++) {
      const pdrt_operand *operand = &command->operands[j];
      if (operand->slot != pdrt_input_slot(read)) continue;
      if (was_written || !coincide || !walk_together(write, operand)) return false;
    }
    was_written |= write != NULL;
  }
  return true;
}

static void find_effects(pdrt_lowering *lowering, const pdrt_form *forms) {
  for (size_t i = 0; i < lowering->command_count; i++) {
    const pdrt_command *command = &lowering->commands[i];
    for (uint32_t j = 0; j < command->operand_count; j++) {
      pdrt_slot slot = command->operands[j].slot;
      if (slot == PDRT_SCRATCH_SLOT) continue;
      size_t parameter = (slot - 1) / 2;
      pdrt_effect *effect = &lowering->effects[parameter];
      *(slot == pdrt_input_slot(parameter) ? &effect->is_read : &effect->is_written) = true;
    }
  }
  for (size_t i = 0; i < lowering->parameter_count; i++) {
    pdrt_effect *effect = &lowering->effects[i];
    if (effect->is_written) lowering->outputs[lowering->output_count++] = (uint8_t)i;
    effect->is_read |= effect->is_written && pdrt_view_has_gaps(&forms[i]);
    effect->is_read_late = effect->is_read && effect->is_written &&
                           !pdrt_lowering_tolerates_overlap(lowering, i, i, true);
  }
}

pdrt_status pdrt_op_lower(const pdrt_op *op, const pdrt_form *forms, pdrt_lowering *out_lowering) {
  pdrt_lowering lowering = {.parameter_count = op->parameter_count,
                            .effects = PDRT_NEW_ARRAY(pdrt_effect, op->parameter_count)};
  if (!lowering.effects) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_float_mode mode = pdrt_float_mode_enter();
  pdrt_status status = op->class->lower(op, forms, &lowering);
  pdrt_float_mode_leave(mode);
  if (status != PDRT_OK) {
    pdrt_lowering_free(&lowering);
    return status;
  }
  find_effects(&lowering, forms);
  *out_lowering = lowering;
  return PDRT_OK;
}

void pdrt_lowering_free(pdrt_lowering *lowering) {
  for (size_t i = 0; i < lowering->command_count; i++) {
    pdrt_command *command = &lowering->commands[i];
    pdrt_host_free(command->operands);
    if (command->kind != PDRT_COMMAND_KERNEL) continue;
    pdrt_host_free(command->kernel.instructions);
    pdrt_host_free(command->kernel.scalars);
  }
  pdrt_host_free(lowering->commands);
  pdrt_host_free(lowering->effects);
  pdrt_host_free(lowering->scalar_code);
  pdrt_expr_release(lowering->expr);
}
