/* Writes a kernel instruction by instruction, exactly as told: nothing is folded, shared or
 * checked. Result types and levels follow <pdrt/ir.h>. Sinks may be added at any time and are kept
 * at the end. */
#ifndef PDRT_REFERENCE_WRITER_H
#define PDRT_REFERENCE_WRITER_H

#include <pdrt/ir.h>

/* Starts zeroed. At about 100 kB, it is too large for a small stack. */
typedef struct kernel_writer {
  pdrt_ir_instruction instructions[PDRT_IR_MAX_INSTRUCTIONS];
  uint8_t operand_types[PDRT_IR_MAX_OPERANDS];
  uint32_t value_count;
  uint32_t sink_count;
  uint32_t operand_count;
  uint32_t scalar_count;
  bool overflowed;
} kernel_writer;

/* The number of the instruction that defines a value. */
typedef uint16_t writer_value;

/* Declares the next operand and returns its slot. */
uint16_t writer_operand(kernel_writer *writer, pdrt_type stored);

writer_value writer_constant(kernel_writer *writer, pdrt_type type, uint64_t bits);
/* Declares the next scalar and reads it. */
writer_value writer_scalar(kernel_writer *writer, pdrt_type type);
writer_value writer_row(kernel_writer *writer, pdrt_type type);
writer_value writer_column(kernel_writer *writer, pdrt_type type);
writer_value writer_load(kernel_writer *writer, uint16_t slot, pdrt_ir_level level);
writer_value writer_load_at(kernel_writer *writer, uint16_t slot, pdrt_ir_level level,
                            writer_value index);
writer_value writer_random(kernel_writer *writer, pdrt_type type, writer_value key,
                           writer_value counter);

/* Any arithmetic, conversion or row reduction but CAST. Arguments past its arity are ignored. */
writer_value writer_apply(kernel_writer *writer, pdrt_ir_opcode opcode, writer_value a,
                          writer_value b, writer_value c);
writer_value writer_unary(kernel_writer *writer, pdrt_ir_opcode opcode, writer_value a);
writer_value writer_binary(kernel_writer *writer, pdrt_ir_opcode opcode, writer_value a,
                           writer_value b);
writer_value writer_cast(kernel_writer *writer, pdrt_type type, writer_value a);

void writer_store(kernel_writer *writer, uint16_t slot, pdrt_ir_level level, writer_value a);
void writer_store_at(kernel_writer *writer, uint16_t slot, writer_value a, writer_value index);
void writer_count(kernel_writer *writer, uint16_t slot, writer_value index);
void writer_segment(kernel_writer *writer, pdrt_ir_opcode opcode, uint16_t slot, writer_value a,
                    uint32_t flags);

/* The kernel so far, which points into the writer. If a limit was passed, so does its instruction
 * count, and pdrt_ir_verify refuses it. */
pdrt_ir_kernel writer_kernel(const kernel_writer *writer);

static inline bool instruction_is_sink(const pdrt_ir_instruction *instruction) {
  pdrt_ir_form form = pdrt_ir_describe(instruction->opcode)->form;
  return form == PDRT_IR_FORM_SINK || form == PDRT_IR_FORM_SEGMENT;
}

#endif
