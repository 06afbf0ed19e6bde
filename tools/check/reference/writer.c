#include "reference/writer.h"

#include <string.h>

uint16_t writer_operand(kernel_writer *writer, pdrt_type stored) {
  if (writer->operand_count == PDRT_IR_MAX_OPERANDS) {
    writer->overflowed = true;
    return 0;
  }
  writer->operand_types[writer->operand_count] = stored;
  return writer->operand_count++;
}

/* For a sink, the result means nothing. */
static writer_value add(kernel_writer *writer, pdrt_ir_instruction instruction) {
  if (writer->value_count + writer->sink_count == PDRT_IR_MAX_INSTRUCTIONS) {
    writer->overflowed = true;
    return 0;
  }
  pdrt_ir_instruction *sinks = &writer->instructions[writer->value_count];
  if (instruction_is_sink(&instruction)) {
    sinks[writer->sink_count++] = instruction;
    return 0;
  }
  memmove(sinks + 1, sinks, writer->sink_count * sizeof *sinks);
  *sinks = instruction;
  return writer->value_count++;
}

writer_value writer_constant(kernel_writer *writer, pdrt_type type, uint64_t bits) {
  return add(writer,
             (pdrt_ir_instruction){PDRT_IR_CONSTANT, type, PDRT_IR_PER_LAUNCH, .bits = bits});
}

writer_value writer_scalar(kernel_writer *writer, pdrt_type type) {
  uint16_t slot = writer->scalar_count++;
  return add(writer, (pdrt_ir_instruction){PDRT_IR_SCALAR, type, PDRT_IR_PER_LAUNCH, .slot = slot});
}

writer_value writer_row(kernel_writer *writer, pdrt_type type) {
  return add(writer, (pdrt_ir_instruction){PDRT_IR_ROW, type, PDRT_IR_PER_ROW});
}

writer_value writer_column(kernel_writer *writer, pdrt_type type) {
  return add(writer, (pdrt_ir_instruction){PDRT_IR_COLUMN, type, PDRT_IR_PER_ELEMENT});
}

writer_value writer_load(kernel_writer *writer, uint16_t slot, pdrt_ir_level level) {
  pdrt_type type = pdrt_ir_value_type(writer->operand_types[slot]);
  return add(writer, (pdrt_ir_instruction){PDRT_IR_LOAD, type, level, .slot = slot});
}

writer_value writer_load_at(kernel_writer *writer, uint16_t slot, pdrt_ir_level level,
                            writer_value index) {
  pdrt_type type = pdrt_ir_value_type(writer->operand_types[slot]);
  return add(writer, (pdrt_ir_instruction){PDRT_IR_LOAD_AT, type, level, {index}, slot});
}

writer_value writer_random(kernel_writer *writer, pdrt_type type, writer_value key,
                           writer_value counter) {
  return add(writer,
             (pdrt_ir_instruction){PDRT_IR_RANDOM, type, PDRT_IR_PER_ELEMENT, {key, counter}});
}

static pdrt_type result_type(pdrt_ir_opcode opcode, pdrt_type a, pdrt_type b) {
  if (pdrt_ir_describe(opcode)->form == PDRT_IR_FORM_COMPARE) return PDRT_BOOL;
  bool wide = pdrt_type_size(a) == 8;
  switch (opcode) {
    case PDRT_IR_SELECT:
      return b;
    case PDRT_IR_ROUND_F16:
    case PDRT_IR_ROUND_BF16:
      return PDRT_F32;
    case PDRT_IR_BIT_CAST:
    case PDRT_IR_NORMAL:
      if (pdrt_type_is_float(a)) return wide ? PDRT_I64 : PDRT_I32;
      return wide ? PDRT_F64 : PDRT_F32;
    case PDRT_IR_ROW_FIND:
      return PDRT_I64;
    case PDRT_IR_ROW_SUM:
      return pdrt_type_is_float(a) ? PDRT_F64 : PDRT_I64;
    default:
      return a;
  }
}

writer_value writer_apply(kernel_writer *writer, pdrt_ir_opcode opcode, writer_value a,
                          writer_value b, writer_value c) {
  const pdrt_ir_opcode_info *info = pdrt_ir_describe(opcode);
  const pdrt_ir_instruction *values = writer->instructions;
  pdrt_ir_instruction instruction = {.opcode = opcode, .arguments = {a, b, c}};
  for (unsigned i = 0; i < 3; i++) {
    if (i >= info->arity) {
      instruction.arguments[i] = 0;
    } else if (values[instruction.arguments[i]].level > instruction.level) {
      instruction.level = values[instruction.arguments[i]].level;
    }
  }
  if (info->form == PDRT_IR_FORM_ROW) instruction.level = PDRT_IR_PER_ROW;
  instruction.type = result_type(opcode, values[a].type, values[instruction.arguments[1]].type);
  return add(writer, instruction);
}

writer_value writer_unary(kernel_writer *writer, pdrt_ir_opcode opcode, writer_value a) {
  return writer_apply(writer, opcode, a, 0, 0);
}

writer_value writer_binary(kernel_writer *writer, pdrt_ir_opcode opcode, writer_value a,
                           writer_value b) {
  return writer_apply(writer, opcode, a, b, 0);
}

writer_value writer_cast(kernel_writer *writer, pdrt_type type, writer_value a) {
  return add(writer, (pdrt_ir_instruction){PDRT_IR_CAST, type, writer->instructions[a].level, {a}});
}

void writer_store(kernel_writer *writer, uint16_t slot, pdrt_ir_level level, writer_value a) {
  pdrt_type type = writer->instructions[a].type;
  add(writer, (pdrt_ir_instruction){PDRT_IR_STORE, type, level, {a}, slot});
}

void writer_store_at(kernel_writer *writer, uint16_t slot, writer_value a, writer_value index) {
  pdrt_type type = writer->instructions[a].type;
  add(writer, (pdrt_ir_instruction){PDRT_IR_STORE_AT, type, PDRT_IR_PER_ELEMENT, {a, index}, slot});
}

void writer_count(kernel_writer *writer, uint16_t slot, writer_value index) {
  pdrt_type type = writer->instructions[index].type;
  add(writer, (pdrt_ir_instruction){PDRT_IR_COUNT, type, PDRT_IR_PER_ELEMENT, {index}, slot});
}

void writer_segment(kernel_writer *writer, pdrt_ir_opcode opcode, uint16_t slot, writer_value a,
                    uint32_t flags) {
  pdrt_type type = writer->instructions[a].type;
  add(writer, (pdrt_ir_instruction){opcode, type, PDRT_IR_PER_ELEMENT, {a}, slot, flags});
}

pdrt_ir_kernel writer_kernel(const kernel_writer *writer) {
  uint32_t count = writer->value_count + writer->sink_count;
  return (pdrt_ir_kernel){
      .struct_size = sizeof(pdrt_ir_kernel),
      .instructions = writer->instructions,
      .operand_types = writer->operand_types,
      .instruction_count = writer->overflowed ? PDRT_IR_MAX_INSTRUCTIONS + 1 : count,
      .operand_count = writer->operand_count,
      .scalar_count = writer->scalar_count,
  };
}
