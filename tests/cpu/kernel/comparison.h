/* Runs a kernel on the interpreter and on the scalar evaluator, and compares all of their memory.
 */
#ifndef PDRT_TESTS_CPU_KERNEL_COMPARISON_H
#define PDRT_TESTS_CPU_KERNEL_COMPARISON_H

#include "kernel/kernel.h"
#include "reference/writer.h"
#include "support/test.h"

typedef enum operand_layout {
  LAYOUT_DENSE,
  LAYOUT_PADDED, /* gaps between the rows */
  LAYOUT_STRIDED,
  LAYOUT_REVERSED,
  LAYOUT_TRANSPOSED,
  LAYOUT_WRITABLE_COUNT,
  LAYOUT_ONE_ROW = LAYOUT_WRITABLE_COUNT,
  LAYOUT_ONE_COLUMN,
  LAYOUT_ONE_ELEMENT,
  LAYOUT_COUNT
} operand_layout;

typedef struct operand_setup {
  operand_layout layout;
  bool has_one_column; /* it is reached only per row, or by COUNT */
  uint64_t height;     /* its rows, where those are not the launch's */
  uint64_t bound;      /* integers are mostly from 0 to this, where it is not 0 */
  bool is_tame;        /* floats are finite and moderate; integers stay under `bound` */
  uint16_t twin;       /* 1 + an earlier operand whose memory this is, or 0 */
} operand_setup;

/* Large, so it lives on the heap. */
typedef struct comparison {
  kernel_writer writer;
  operand_setup operands[PDRT_IR_MAX_OPERANDS];
  uint64_t scalars[PDRT_IR_MAX_SCALARS];
  pdrt_ir_launch launch; /* but for its operands, scalars and fault */
  uint64_t seed;         /* names the case in a failure */
  uint64_t random;
} comparison;

comparison *comparison_create(uint64_t seed, uint64_t rows, uint64_t columns);
uint16_t comparison_operand(comparison *test, pdrt_type stored, operand_setup setup);
/* A new dense operand of tame values, loaded. */
writer_value comparison_input(comparison *test, pdrt_type stored, pdrt_ir_level level);
/* Stores to a new dense operand of the value's type. */
void comparison_output(comparison *test, writer_value value, pdrt_ir_level level);

/* Bits of a value or an element, special ones among them unless `is_tame`. */
uint64_t comparison_sample(comparison *test, pdrt_type stored, operand_setup setup);

/* Compares on every instruction set that runs here, with 1, 2 and 7 threads. Frees `test`. */
void comparison_finish(comparison *test);

/* For tests that launch by themselves. The context stays valid until the program ends. */
const pdrt_cpu_context *comparison_context(uint32_t threads);
pdrt_cpu_kernel *comparison_compile(const kernel_writer *writer, pdrt_cpu_isa isa);

#endif
