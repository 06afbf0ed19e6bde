/* Reduces columns of values that arrive a few rows at a time, in the order that <pdrt/ir.h> gives
 * for sums. The other reductions do not depend on the order, and take the same one. */
#ifndef PDRT_CPU_KERNEL_EXECUTE_ACCUMULATOR_H
#define PDRT_CPU_KERNEL_EXECUTE_ACCUMULATOR_H

#include <stdalign.h>

#include "kernel/plan.h"

/* Values, chunk totals, totals of those, and so on: enough for 2^64 values. */
#define ACCUMULATOR_TIERS 6
#define ACCUMULATOR_TIER_BYTES (PDRT_IR_SUM_LANES * sizeof(uint64_t))
#define ACCUMULATOR_MOST_COLUMN_BYTES (ACCUMULATOR_TIERS * ACCUMULATOR_TIER_BYTES)

typedef struct accumulator_tier {
  uint64_t expected, added;
} accumulator_tier;

typedef struct accumulator {
  const plan_reducer *reducer;
  size_t width;
  bool is_chunk;
  const void *totals; /* `width` of them, once every row has been added */
  accumulator_tier tiers[ACCUMULATOR_TIERS];
  alignas(64) char lanes[];
} accumulator;

/* The room that `lanes` needs for each column. */
size_t pdrt_cpu_accumulator_column_bytes(uint64_t rows, bool is_chunk);

/* `rows` is at least 1. */
void pdrt_cpu_accumulator_start(accumulator *state, const plan_stage *reduction, size_t width,
                                uint64_t rows);
void pdrt_cpu_accumulator_add(accumulator *state, const void *values, size_t rows);
/* Stands for all the rows of the next chunk, where there are several chunks. */
void pdrt_cpu_accumulator_add_chunk(accumulator *state, const void *totals);

#endif
