/* When each instruction of a kernel runs, and what it costs. */
#ifndef PDRT_CPU_KERNEL_COMPILE_SCHEDULE_H
#define PDRT_CPU_KERNEL_COMPILE_SCHEDULE_H

#include <pdrt/ir.h>

/* Each phase is a per-row section followed by a per-element one. A row reduction's result is in
 * the phase after its argument's. */
typedef struct schedule_entry {
  uint64_t largest; /* the value is from 0 to this; see ranges.h */
  uint32_t phase;
  uint32_t cost;       /* of the instruction, in plain steps of the machine */
  bool costly_to_redo; /* with all that it is computed from */
  bool live;           /* a sink or a fault depends on it */
  bool exported;       /* read outside its own section */
} schedule_entry;

/* Fills a zeroed entry for each instruction, and returns the number of phases. */
uint32_t pdrt_cpu_schedule(const pdrt_ir_kernel *code, schedule_entry *entries);

static inline pdrt_ir_form form_of(const pdrt_ir_instruction *instruction) {
  return pdrt_ir_describe(instruction->opcode)->form;
}

static inline unsigned arity_of(const pdrt_ir_instruction *instruction) {
  return pdrt_ir_describe(instruction->opcode)->arity;
}

static inline bool is_sink(const pdrt_ir_instruction *instruction) {
  return form_of(instruction) == PDRT_IR_FORM_SINK || form_of(instruction) == PDRT_IR_FORM_SEGMENT;
}

/* Whether the machine computes it, rather than a stage. */
static inline bool is_arithmetic(const pdrt_ir_instruction *instruction) {
  pdrt_ir_form form = form_of(instruction);
  return form != PDRT_IR_FORM_SOURCE && form != PDRT_IR_FORM_ROW && !is_sink(instruction);
}

/* Of the types that exist only in memory. */
static inline bool is_narrow(unsigned type) {
  return pdrt_type_size(type) < sizeof(uint32_t);
}

static inline bool is_wide(unsigned type) {
  return type == PDRT_F64 || type == PDRT_I64;
}

#endif
