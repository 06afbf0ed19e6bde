/* A kernel of the IR, with what printing and launching need to know about it. */
#ifndef PDRT_GPU_PRINTER_CODE_H
#define PDRT_GPU_PRINTER_CODE_H

#include <pdrt/backend.h>

typedef struct gpu_instruction {
  pdrt_ir_instruction ir;
  pdrt_ir_form form;
  uint8_t arity;
  /* It is evaluated in the innermost loop: along a row, or in a segment kernel, down the rows. */
  bool inner;
  /* It is inner, and an access without an inner index or random bits: a batch moves at once. */
  bool batched;
  /* How many passes over the row come before its value is known. */
  uint16_t stage;
} gpu_instruction;

typedef struct gpu_code {
  gpu_instruction *instructions;
  uint32_t instruction_count, operand_count, scalar_count;
  uint8_t operand_types[PDRT_IR_MAX_OPERANDS];

  uint32_t passes;        /* that reduce */
  uint32_t cost;          /* roughly, machine instructions for one element */
  uint64_t batched_slots; /* a bit for each operand with a batched access */
  uint64_t indexed_slots; /* those of them whose row is an index */
  int first_count;        /* the first COUNT instruction, or -1 */
  bool has_inner;         /* any instruction is */
  bool has_inner_sinks;   /* any sink is, other than a segment's */
  bool shares_rows;       /* the threads of one row must work as a team */
  bool has_segments, has_random, has_chunk_sum;
} gpu_code;

/* Copies `kernel`. Fails with PDRT_UNSUPPORTED for what is newer than this plugin. */
pdrt_status gpu_code_create(const pdrt_backend_host *host, const pdrt_ir_kernel *kernel,
                            gpu_code *out_code);
void gpu_code_destroy(const pdrt_backend_host *host, gpu_code *code);

static inline bool gpu_is_reduction(const gpu_instruction *instruction) {
  return instruction->form == PDRT_IR_FORM_ROW || instruction->form == PDRT_IR_FORM_SEGMENT;
}

/* Other than a segment's. */
static inline bool gpu_is_sink(const gpu_instruction *instruction) {
  return instruction->form == PDRT_IR_FORM_SINK;
}

/* The value that indexes an instruction's operand, or -1. */
int gpu_index_of(const gpu_instruction *instruction);

#endif
