/* Immediate calls: lower an operation for these vectors, make its new outputs, and submit it. */
#ifndef PDRT_VECTOR_CALL_H
#define PDRT_VECTOR_CALL_H

#include "ir/lowering.h"
#include "vector/vector.h"

typedef struct pdrt_argument {
  pdrt_argument_kind kind;
  bool is_output;            /* needed only with a layout */
  const char *role;          /* for messages */
  pdrt_vector *vector;       /* or NULL for the host's memory, which has a layout */
  const pdrt_layout *layout; /* or NULL */
  union {
    pdrt_scalar scalar;
    pdrt_vector **out_new;
    struct {
      void *address;
      pdrt_type type;
    } host;
  };
} pdrt_argument;

#define PDRT_VECTOR_ARGUMENT(name) \
  { PDRT_ARGUMENT_VECTOR, .role = #name, name }
#define PDRT_SCALAR_ARGUMENT(value) \
  { PDRT_ARGUMENT_SCALAR, .role = #value, .scalar = (value) }
#define PDRT_NEW_ARGUMENT(out) \
  { PDRT_ARGUMENT_NEW, .role = #out, .out_new = (out) }

/* There is an argument for each of the operation's parameters. A NULL stream is the default one of
 * the vectors' device. */
pdrt_status pdrt_call(const pdrt_op *op, const pdrt_argument *arguments, pdrt_stream *stream);

/* Checks that kernels of `context` can use the vector. */
pdrt_status pdrt_check_operand(const pdrt_vector *vector, const char *role,
                               const pdrt_context *context);

pdrt_status pdrt_check_scalar(pdrt_scalar scalar, const char *role);

#endif
