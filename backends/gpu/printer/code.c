#include "gpu/printer/code.h"

#include <string.h>

#include "gpu/vendor.h"

static pdrt_status check_type(const pdrt_backend_host *host, unsigned type) {
  if (type < PDRT_TYPE_COUNT) return PDRT_OK;
  return host->fail(PDRT_UNSUPPORTED, "%s lacks type %u", vendor_backend_name, type);
}

static pdrt_status check_supported(const pdrt_backend_host *host, const pdrt_ir_kernel *kernel) {
  for (uint32_t i = 0; i < kernel->instruction_count; i++) {
    const pdrt_ir_instruction *ir = &kernel->instructions[i];
    if (!pdrt_ir_describe(ir->opcode)) {
      return host->fail(PDRT_UNSUPPORTED, "%s lacks opcode %u", vendor_backend_name, ir->opcode);
    }
    PDRT_TRY(check_type(host, ir->type));
  }
  for (uint32_t i = 0; i < kernel->operand_count; i++) {
    PDRT_TRY(check_type(host, kernel->operand_types[i]));
  }
  return PDRT_OK;
}

int gpu_index_of(const gpu_instruction *instruction) {
  switch (instruction->ir.opcode) {
    case PDRT_IR_LOAD_AT:
    case PDRT_IR_COUNT:
      return instruction->ir.arguments[0];
    case PDRT_IR_STORE_AT:
      return instruction->ir.arguments[1];
    default:
      return -1;
  }
}

static uint32_t cost_of(const gpu_instruction *instruction) {
  switch (instruction->ir.opcode) {
    case PDRT_IR_POW:
    case PDRT_IR_ATAN2:
    case PDRT_IR_SIN:
    case PDRT_IR_COS:
    case PDRT_IR_TAN:
    case PDRT_IR_FLOOR_DIVIDE:
    case PDRT_IR_MODULO:
      return 100;
    case PDRT_IR_RANDOM:
    case PDRT_IR_NORMAL:
    case PDRT_IR_INTEGER_POW:
      return 40;
    case PDRT_IR_LOAD:
    case PDRT_IR_LOAD_AT:
    case PDRT_IR_DIVIDE:
    case PDRT_IR_SQRT:
      return 8;
    default:
      if (instruction->form == PDRT_IR_FORM_MATH) return 30;
      return gpu_is_sink(instruction) || gpu_is_reduction(instruction) ? 8 : 1;
  }
}

static bool is_batched(const gpu_code *code, const gpu_instruction *instruction) {
  switch (instruction->ir.opcode) {
    case PDRT_IR_LOAD:
    case PDRT_IR_STORE:
    case PDRT_IR_RANDOM:
      return true;
    case PDRT_IR_LOAD_AT:
    case PDRT_IR_STORE_AT:
      return !code->instructions[gpu_index_of(instruction)].inner;
    default:
      return false;
  }
}

static void place(const gpu_code *code, gpu_instruction *instruction) {
  pdrt_ir_level inner_level = code->has_segments ? PDRT_IR_PER_ROW : PDRT_IR_PER_ELEMENT;
  instruction->inner = instruction->ir.level >= inner_level && !gpu_is_reduction(instruction);
  instruction->batched = instruction->inner && is_batched(code, instruction);
  for (unsigned i = 0; i < instruction->arity; i++) {
    uint16_t stage = code->instructions[instruction->ir.arguments[i]].stage;
    if (stage > instruction->stage) instruction->stage = stage;
  }
  instruction->stage += gpu_is_reduction(instruction);
}

static void summarise(gpu_code *code, const gpu_instruction *instruction) {
  const pdrt_ir_instruction *ir = &instruction->ir;
  if (instruction->stage > code->passes) code->passes = instruction->stage;
  if (instruction->inner || gpu_is_reduction(instruction)) code->cost += cost_of(instruction);
  code->has_inner |= instruction->inner;
  code->has_inner_sinks |= instruction->inner && gpu_is_sink(instruction);
  code->has_random |= ir->opcode == PDRT_IR_RANDOM;
  code->has_chunk_sum |= (ir->flags & PDRT_IR_CHUNK) != 0;
  if (instruction->batched && ir->opcode != PDRT_IR_RANDOM) {
    code->batched_slots |= (uint64_t)1 << ir->slot;
    if (gpu_index_of(instruction) >= 0) code->indexed_slots |= (uint64_t)1 << ir->slot;
  }
  if (ir->opcode == PDRT_IR_COUNT && code->first_count < 0) {
    code->first_count = (int)(instruction - code->instructions);
  }
}

static bool has_per_row(const gpu_code *code, pdrt_ir_opcode opcode) {
  for (uint32_t i = 0; i < code->instruction_count; i++) {
    const pdrt_ir_instruction *ir = &code->instructions[i].ir;
    if (ir->opcode == opcode && ir->level == PDRT_IR_PER_ROW) return true;
  }
  return false;
}

pdrt_status gpu_code_create(const pdrt_backend_host *host, const pdrt_ir_kernel *kernel,
                            gpu_code *out_code) {
  PDRT_TRY(check_supported(host, kernel));
  gpu_code code = {.instruction_count = kernel->instruction_count,
                   .operand_count = kernel->operand_count,
                   .scalar_count = kernel->scalar_count,
                   .first_count = -1};
  code.instructions = host->allocate(code.instruction_count * sizeof(gpu_instruction));
  if (!code.instructions) return PDRT_OUT_OF_HOST_MEMORY;
  if (code.operand_count) memcpy(code.operand_types, kernel->operand_types, code.operand_count);
  for (uint32_t i = 0; i < code.instruction_count; i++) {
    const pdrt_ir_opcode_info *info = pdrt_ir_describe(kernel->instructions[i].opcode);
    code.instructions[i] = (gpu_instruction){kernel->instructions[i], info->form, info->arity};
    code.has_segments |= info->form == PDRT_IR_FORM_SEGMENT;
  }
  for (uint32_t i = 0; i < code.instruction_count; i++) {
    place(&code, &code.instructions[i]);
    summarise(&code, &code.instructions[i]);
  }
  /* A store per row may overwrite what all of the row's threads have to load first. */
  bool may_update_rows = has_per_row(&code, PDRT_IR_LOAD) && has_per_row(&code, PDRT_IR_STORE);
  code.shares_rows = !code.has_segments && (code.passes || (code.has_inner && may_update_rows));
  *out_code = code;
  return PDRT_OK;
}

void gpu_code_destroy(const pdrt_backend_host *host, gpu_code *code) {
  host->free(code->instructions);
}
