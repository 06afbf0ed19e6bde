#include "kernel/compile/schedule.h"

/* Computing a value again is worth up to this many steps, which storing and loading it would take.
 */
#define CHEAP_TO_REDO 2

static uint32_t narrow_cost(const pdrt_ir_instruction *instruction, unsigned index_level) {
  switch (instruction->opcode) {
    case PDRT_IR_LOAD_AT:
    case PDRT_IR_STORE_AT:
    case PDRT_IR_COUNT:
      return index_level == instruction->level ? 40 : 4;
    case PDRT_IR_DIVIDE:
    case PDRT_IR_SQRT:
      return 6;
    case PDRT_IR_FLOOR_DIVIDE:
    case PDRT_IR_MODULO:
    case PDRT_IR_INTEGER_POW:
      return 150;
    case PDRT_IR_RANDOM:
    case PDRT_IR_NORMAL:
      return 20;
    default:
      break;
  }
  if (form_of(instruction) == PDRT_IR_FORM_MATH) return is_wide(instruction->type) ? 50 : 20;
  if (form_of(instruction) == PDRT_IR_FORM_ROW) return 3;
  if (form_of(instruction) == PDRT_IR_FORM_SEGMENT) return 6;
  return is_arithmetic(instruction) ? 1 : 2;
}

static uint32_t cost_of(const pdrt_ir_kernel *code, const pdrt_ir_instruction *instruction) {
  uint16_t index = instruction->arguments[instruction->opcode == PDRT_IR_STORE_AT];
  uint32_t cost = narrow_cost(instruction, code->instructions[index].level);
  return is_wide(instruction->type) ? 2 * cost : cost;
}

/* An indexed load counts as live, because it reports bad indices. */
static void mark_live(const pdrt_ir_kernel *code, schedule_entry *entries) {
  for (uint32_t i = code->instruction_count; i-- > 0;) {
    const pdrt_ir_instruction *instruction = &code->instructions[i];
    entries[i].live |= is_sink(instruction) || instruction->opcode == PDRT_IR_LOAD_AT;
    for (unsigned k = 0; entries[i].live && k < arity_of(instruction); k++) {
      entries[instruction->arguments[k]].live = true;
    }
  }
}

/* Returns the last phase that has per-element work. */
static uint32_t assign_earliest_phases(const pdrt_ir_kernel *code, schedule_entry *entries) {
  uint32_t last = 0;
  for (uint32_t i = 0; i < code->instruction_count; i++) {
    const pdrt_ir_instruction *instruction = &code->instructions[i];
    uint32_t phase = 0;
    for (unsigned k = 0; k < arity_of(instruction); k++) {
      uint32_t given = entries[instruction->arguments[k]].phase;
      if (given > phase) phase = given;
    }
    bool reduces = form_of(instruction) == PDRT_IR_FORM_ROW;
    bool per_element = reduces || instruction->level == PDRT_IR_PER_ELEMENT;
    if (entries[i].live && per_element && phase > last) last = phase;
    entries[i].phase = phase + reduces;
  }
  return last;
}

static void mark_exports(const pdrt_ir_kernel *code, schedule_entry *entries) {
  for (uint32_t i = 0; i < code->instruction_count; i++) {
    const pdrt_ir_instruction *user = &code->instructions[i];
    for (unsigned k = 0; entries[i].live && k < arity_of(user); k++) {
      uint16_t used = user->arguments[k];
      entries[used].exported |=
          code->instructions[used].level != user->level || entries[used].phase != entries[i].phase;
    }
  }
}

/* The steps that computing a value from streams takes, counted until they pass `budget`. */
static uint32_t steps_to_redo(const pdrt_ir_kernel *code, const schedule_entry *entries,
                              uint16_t value, uint32_t budget) {
  const pdrt_ir_instruction *instruction = &code->instructions[value];
  if (instruction->level != PDRT_IR_PER_ELEMENT || !is_arithmetic(instruction)) return 0;
  uint32_t steps = entries[value].cost;
  for (unsigned k = 0; k < arity_of(instruction) && steps <= budget; k++) {
    steps += steps_to_redo(code, entries, instruction->arguments[k], budget - steps);
  }
  return steps;
}

uint32_t pdrt_cpu_schedule(const pdrt_ir_kernel *code, schedule_entry *entries) {
  mark_live(code, entries);
  uint32_t last = assign_earliest_phases(code, entries);
  for (uint32_t i = 0; i < code->instruction_count; i++) {
    const pdrt_ir_instruction *instruction = &code->instructions[i];
    entries[i].cost = cost_of(code, instruction);
    entries[i].costly_to_redo = steps_to_redo(code, entries, i, CHEAP_TO_REDO) > CHEAP_TO_REDO;
    /* A store may overwrite what an earlier section loads, so sinks wait until the end. */
    if (is_sink(instruction)) entries[i].phase = last + (instruction->level == PDRT_IR_PER_ROW);
  }
  mark_exports(code, entries);
  return last + 2;
}
