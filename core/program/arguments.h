/* What one run is given: the vectors that it finds in its scope, and the values of its scalars. */
#ifndef PDRT_PROGRAM_ARGUMENTS_H
#define PDRT_PROGRAM_ARGUMENTS_H

#include "program/program.h"
#include "vector/vector.h"

typedef struct pdrt_arguments {
  pdrt_vector **vectors; /* by variable; NULL for one that is not in the scope */
  bool holds_vectors;
  pdrt_scalar *scalars; /* symbols included */
  /* All that shapes and types follow from. Runs with equal signatures share an instance. */
  uint64_t *signature;
  size_t signature_length;
} pdrt_arguments;

/* Free the result even if this fails. */
pdrt_status pdrt_arguments_gather(const pdrt_program *program, pdrt_scope *scope,
                                  const pdrt_binding *scalars, size_t scalar_count,
                                  pdrt_arguments *out_arguments);

/* The same for a body, whose vectors are given in order and not held. */
pdrt_status pdrt_arguments_lend(const pdrt_program *program, pdrt_vector *vectors,
                                pdrt_arguments *out_arguments);
void pdrt_arguments_free(const pdrt_program *program, pdrt_arguments *arguments);

/* The shape with its symbols' values. */
pdrt_status pdrt_arguments_resolve(const pdrt_arguments *arguments,
                                   const pdrt_symbolic_shape *shape, pdrt_shape *out_shape);

#endif
