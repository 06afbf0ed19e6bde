/* Finds and explains the first wrong result of a launch. */
#ifndef PDRT_CHECK_MISMATCH_H
#define PDRT_CHECK_MISMATCH_H

#include "placement.h"

/* Fails the rule unless every element that the kernel's sinks reach is acceptable. `launch` points
 * into the arena's `before`. */
void expect_results(const pdrt_ir_kernel *code, const pdrt_ir_launch *launch,
                    const placement *places, const check_arena *arena, const char *circumstances);

#endif
