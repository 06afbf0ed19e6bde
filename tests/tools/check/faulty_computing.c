/* Faults of kernels and the matrix product, made by changing what the sound plugin is asked. */
#include <fenv.h>
#include <string.h>

#include "faulty.h"

/* The rules that these faults are for launch the kernel that they compiled last. */
static _Thread_local uint32_t operand_count;

static void spoil_instruction(pdrt_ir_instruction *each, const pdrt_ir_instruction *all) {
  const pdrt_ir_instruction *first = &all[each->arguments[0]];
  if (has_fault("contracts") && each->opcode == PDRT_IR_ADD && first->opcode == PDRT_IR_MULTIPLY) {
    *each = (pdrt_ir_instruction){PDRT_IR_FMA,
                                  each->type,
                                  each->level,
                                  {first->arguments[0], first->arguments[1], each->arguments[1]}};
  }
  if (has_fault("ignores_chunk_flag")) each->flags = 0;
  if (has_fault("floors_for_trunc") && each->opcode == PDRT_IR_TRUNC) each->opcode = PDRT_IR_FLOOR;
  if (has_fault("log2_for_log") && each->opcode == PDRT_IR_LOG) each->opcode = PDRT_IR_LOG2;
  if (has_fault("swaps_key") && each->opcode == PDRT_IR_RANDOM) {
    each->arguments[0] = each->arguments[1];
  }
  if (has_fault("guesses_opcodes") && !pdrt_ir_describe(each->opcode)) each->opcode = PDRT_IR_ADD;
}

static pdrt_status kernel_compile(pdrt_backend_device *device, const pdrt_ir_kernel *code,
                                  pdrt_backend_kernel **out_kernel) {
  static _Thread_local pdrt_ir_instruction instructions[PDRT_IR_MAX_INSTRUCTIONS];
  for (uint32_t i = 0; i < code->instruction_count; i++) {
    instructions[i] = code->instructions[i];
    spoil_instruction(&instructions[i], instructions);
    if (has_fault("lacks_erf") && instructions[i].opcode == PDRT_IR_ERF) {
      return faulty_host->fail(PDRT_UNSUPPORTED, "there is no erf");
    }
  }
  pdrt_ir_kernel spoiled = *code;
  spoiled.instructions = instructions;
  operand_count = code->operand_count;
  return sound->kernel_compile(device, &spoiled, out_kernel);
}

static void spoil_operand(pdrt_ir_operand *operand) {
  if (has_fault("takes_one_index_more")) operand->height++;
  if (has_fault("assumes_dense_columns") && operand->column_stride == 2) operand->column_stride = 1;
  if (has_fault("strides_of_32_bits")) operand->row_stride = (int32_t)operand->row_stride;
}

static pdrt_status kernel_launch(pdrt_backend_device *device, pdrt_backend_stream *stream,
                                 pdrt_backend_kernel *kernel, const pdrt_ir_launch *launch) {
  pdrt_ir_operand operands[PDRT_IR_MAX_OPERANDS] = {0};
  pdrt_ir_launch spoiled = *launch;
  spoiled.operands = memcpy(operands, launch->operands, operand_count * sizeof *operands);
  for (uint32_t i = 0; i < operand_count; i++) spoil_operand(&operands[i]);
  if (has_fault("sums_backwards")) {
    /* The first operand holds dense f32 terms. */
    operands[0].address = (float *)operands[0].address + (launch->columns - 1);
    operands[0].column_stride = -1;
  }
  if (has_fault("writes_past_the_end") && launch->rows == 1) spoiled.columns++;
  if (has_fault("ignores_fault_word")) spoiled.fault = NULL;
  if (has_fault("resets_float_mode")) fesetenv(FE_DFL_ENV);
  return sound->kernel_launch(device, stream, kernel, &spoiled);
}

static pdrt_status matmul(pdrt_backend_device *device, pdrt_backend_stream *stream,
                          const pdrt_backend_matmul *product) {
  pdrt_backend_matmul spoiled = *product;
  if (has_fault("splits_the_chain") && product->k > 256) {
    size_t size = pdrt_type_size(product->type);
    spoiled.k = 256;
    PDRT_TRY(sound->matmul(device, stream, &spoiled));
    spoiled.k = product->k - 256;
    spoiled.beta = 1;
    spoiled.a.address = (char *)product->a.address + 256 * size;
    spoiled.b.address = (char *)product->b.address + 256 * size * product->b.row_stride;
  }
  if (has_fault("reads_c") && product->beta == 0) spoiled.beta = 0x1p-149;
  if (has_fault("ignores_batch_stride")) spoiled.b.batch_stride = 0;
  return sound->matmul(device, stream, &spoiled);
}

void spoil_computing(pdrt_backend *table) {
  table->kernel_compile = kernel_compile;
  table->kernel_launch = kernel_launch;
  table->matmul = matmul;
}
