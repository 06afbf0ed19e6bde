/* What is known of a kernel's integers before it runs. */
#ifndef PDRT_CPU_KERNEL_COMPILE_RANGES_H
#define PDRT_CPU_KERNEL_COMPILE_RANGES_H

#include "kernel/compile/schedule.h"

/* The `largest` of a value that may be negative, or is no integer. */
#define RANGE_UNKNOWN UINT64_MAX

/* Sets each entry's `largest`. */
void pdrt_cpu_find_ranges(const pdrt_ir_kernel *code, schedule_entry *entries);

/* Whether the per-element work reads and writes only bytes, and gives the same results on the low
 * byte of each value. It then takes a quarter of the vectors. `has_rows` allows minima and maxima
 * of rows, and values that vary by row. */
bool pdrt_cpu_is_bytewise(const pdrt_ir_kernel *code, const schedule_entry *entries, bool has_rows);

#endif
