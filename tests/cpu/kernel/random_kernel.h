/* Seeded kernels of every opcode, type and level, on operands of every layout. The f64 forms of the
 * math opcodes are left out, since their bits are not defined. */
#ifndef PDRT_TESTS_CPU_KERNEL_RANDOM_KERNEL_H
#define PDRT_TESTS_CPU_KERNEL_RANDOM_KERNEL_H

#include "cpu/kernel/comparison.h"

/* About `count` values, then sinks: segment sinks if the launch has segments, else the others. */
void random_kernel_write(comparison *test, uint32_t count);

#endif
