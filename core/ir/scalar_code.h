/* Scalar code: what depends only on literals and scalars, which the host computes once for each
 * call. It is IR over f64, i64 and bool. SCALAR reads the parameter `slot`, and a conversion to a
 * narrower type is a last step that makes a kernel's argument. */
#ifndef PDRT_IR_SCALAR_CODE_H
#define PDRT_IR_SCALAR_CODE_H

#include "ir/lowering.h"

#define PDRT_MAX_SCALAR_CODE 1024

/* On a CAST from i64: the value must fit the pdrt_type in `slot`. On an INTEGER_POW: the exponent
 * must not be negative. In a lowering, `bits` is then the place in its expression's text. */
#define PDRT_SCALAR_CHECKED 2u

/* Whether the host computes instructions whose arguments have this type. */
static inline bool pdrt_scalar_code_takes(pdrt_type type) {
  return type == PDRT_F64 || type == PDRT_I64 || type == PDRT_BOOL;
}

/* Computes one instruction that is no source. `argument_type` is that of its first argument. */
pdrt_status pdrt_scalar_code_step(const pdrt_ir_instruction *instruction, pdrt_type argument_type,
                                  const uint64_t arguments[3], uint64_t *out_bits);

/* `scalars` are indexed by parameter. Gives the bits of each instruction's value. */
pdrt_status pdrt_scalar_code_run(const pdrt_lowering *lowering, const pdrt_scalar *scalars,
                                 uint64_t *out_values);

static inline uint64_t pdrt_scalar_bits(pdrt_scalar scalar) {
  return scalar.type == PDRT_BOOL ? scalar.integer != 0 : (uint64_t)scalar.integer;
}

#endif
