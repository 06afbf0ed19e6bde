/* The least kernel that has both an operand and a scalar. */
#ifndef PDRT_TESTS_CPU_SCALAR_KERNEL_H
#define PDRT_TESTS_CPU_SCALAR_KERNEL_H

#include <pdrt/ir.h>

/* Stores scalar 0 in operand 0, as i64. */
static inline const pdrt_ir_kernel *scalar_kernel(void) {
  static const pdrt_ir_instruction instructions[] = {
      {PDRT_IR_SCALAR, PDRT_I64, PDRT_IR_PER_LAUNCH},
      {PDRT_IR_STORE, PDRT_I64, PDRT_IR_PER_ELEMENT},
  };
  static const uint8_t types[] = {PDRT_I64};
  static const pdrt_ir_kernel code = {sizeof code, instructions, types, 2, 1, 1};
  return &code;
}

#endif
