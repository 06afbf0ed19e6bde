/* Runs a kernel one position at a time, as <pdrt/ir.h> defines it, with no regard for speed. The
 * kernel has passed pdrt_ir_verify, every address is the host's, and the calling thread is in the
 * default floating-point mode. The functions that return bool fail only for lack of memory. */
#ifndef PDRT_REFERENCE_EVALUATE_H
#define PDRT_REFERENCE_EVALUATE_H

#include <pdrt/ir.h>

bool reference_launch(const pdrt_ir_kernel *kernel, const pdrt_ir_launch *launch);

/* Gives every instruction's value at one position, as value.h holds values, and runs no sink. */
bool reference_inspect(const pdrt_ir_kernel *kernel, const pdrt_ir_launch *launch, uint64_t row,
                       uint64_t column, uint64_t *out_values);

#endif
