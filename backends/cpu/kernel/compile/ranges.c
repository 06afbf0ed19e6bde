#include "kernel/compile/ranges.h"

#include "sizes.h"

static uint64_t all_bits(unsigned type) {
  return is_wide(type) ? UINT64_MAX : UINT32_MAX;
}

static uint64_t largest_shifted(const pdrt_ir_kernel *code, const pdrt_ir_instruction *shift,
                                uint64_t largest) {
  const pdrt_ir_instruction *count = &code->instructions[shift->arguments[1]];
  if (count->opcode != PDRT_IR_CONSTANT) return largest;
  return smaller(largest, all_bits(shift->type)) >> count->bits % (is_wide(shift->type) ? 64 : 32);
}

/* As an unsigned number. */
static uint64_t largest_of(const pdrt_ir_kernel *code, const schedule_entry *entries,
                           const pdrt_ir_instruction *instruction) {
  uint64_t a = entries[instruction->arguments[0]].largest;
  uint64_t b = entries[instruction->arguments[1]].largest;
  switch (instruction->opcode) {
    case PDRT_IR_CONSTANT:
      return instruction->bits & all_bits(instruction->type);
    case PDRT_IR_LOAD:
    case PDRT_IR_LOAD_AT:
      return code->operand_types[instruction->slot] == PDRT_U8 ? UINT8_MAX : RANGE_UNKNOWN;
    case PDRT_IR_ABS:
    case PDRT_IR_CAST:
    case PDRT_IR_ROW_MIN:
    case PDRT_IR_ROW_MAX:
      return a;
    case PDRT_IR_AND:
      return smaller(a, b);
    case PDRT_IR_OR:
    case PDRT_IR_XOR:
      return UINT64_MAX >> __builtin_clzll(a | b | 1);
    case PDRT_IR_MINIMUM:
    case PDRT_IR_MAXIMUM:
    case PDRT_IR_FLOOR_DIVIDE:
    case PDRT_IR_MODULO:
      return larger(a, b);
    case PDRT_IR_SHIFT_RIGHT:
      return largest_shifted(code, instruction, a);
    case PDRT_IR_SELECT:
      return larger(b, entries[instruction->arguments[2]].largest);
    default:
      return RANGE_UNKNOWN;
  }
}

void pdrt_cpu_find_ranges(const pdrt_ir_kernel *code, schedule_entry *entries) {
  for (uint32_t i = 0; i < code->instruction_count; i++) {
    const pdrt_ir_instruction *instruction = &code->instructions[i];
    uint64_t largest = instruction->type == PDRT_BOOL ? 1 : largest_of(code, entries, instruction);
    bool is_known =
        !pdrt_type_is_float(instruction->type) && largest <= all_bits(instruction->type) / 2;
    entries[i].largest = is_known ? largest : RANGE_UNKNOWN;
  }
}

static bool takes_bytes(const schedule_entry *entries, const pdrt_ir_instruction *instruction) {
  for (unsigned k = 0; k < arity_of(instruction); k++) {
    if (entries[instruction->arguments[k]].largest > UINT8_MAX) return false;
  }
  return true;
}

static bool works_on_low_bytes(const pdrt_ir_kernel *code, const schedule_entry *entries,
                               const pdrt_ir_instruction *instruction) {
  switch (instruction->opcode) {
    case PDRT_IR_LOAD:
    case PDRT_IR_STORE:
      return pdrt_type_size(code->operand_types[instruction->slot]) == 1;
    case PDRT_IR_NEGATE:
    case PDRT_IR_NOT:
    case PDRT_IR_ADD:
    case PDRT_IR_SUBTRACT:
    case PDRT_IR_MULTIPLY:
    case PDRT_IR_AND:
    case PDRT_IR_OR:
    case PDRT_IR_XOR:
    case PDRT_IR_SELECT:
      return true;
    case PDRT_IR_CAST:
      return instruction->type != PDRT_BOOL || takes_bytes(entries, instruction);
    case PDRT_IR_ABS:
    case PDRT_IR_MINIMUM:
    case PDRT_IR_MAXIMUM:
    case PDRT_IR_FLOOR_DIVIDE:
    case PDRT_IR_MODULO:
      return takes_bytes(entries, instruction);
    case PDRT_IR_ROW_MIN:
    case PDRT_IR_ROW_MAX:
      return instruction->type == PDRT_I32 && takes_bytes(entries, instruction) &&
             code->instructions[instruction->arguments[0]].level == PDRT_IR_PER_ELEMENT;
    default:
      return form_of(instruction) == PDRT_IR_FORM_COMPARE && takes_bytes(entries, instruction);
  }
}

bool pdrt_cpu_is_bytewise(const pdrt_ir_kernel *code, const schedule_entry *entries,
                          bool has_rows) {
  for (uint32_t i = 0; i < code->instruction_count; i++) {
    const pdrt_ir_instruction *instruction = &code->instructions[i];
    if (!entries[i].live || instruction->level == PDRT_IR_PER_LAUNCH) continue;
    if (instruction->level == PDRT_IR_PER_ROW && !has_rows) return false;
    if (instruction->level == PDRT_IR_PER_ROW && form_of(instruction) != PDRT_IR_FORM_ROW) continue;
    if (pdrt_type_is_float(instruction->type) || !works_on_low_bytes(code, entries, instruction)) {
      return false;
    }
  }
  return true;
}
