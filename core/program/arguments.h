/* What one run is given: the vectors that it finds in its scope, and the values of its scalars. */
#ifndef PDRT_PROGRAM_ARGUMENTS_H
#define PDRT_PROGRAM_ARGUMENTS_H

#include "program/program.h"
#include "vector/vector.h"

typedef struct pdrt_arguments {
  pdrt_vector **vectors; /* by variable; NULL for one that is not in the scope */
  /* What `vectors` point to, unless those are lent: uncounted copies of the scope's handles, which
   * a host's operation may resize during the run. Each holds its buffer and its LoD. */
  pdrt_vector *copies;
  size_t copy_count;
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
void pdrt_arguments_free(pdrt_arguments *arguments);

/* Sets the entries of `scalars`, which is by link, that the step's scalar links stand for. */
static inline void pdrt_arguments_bind_scalars(const pdrt_arguments *arguments,
                                               const pdrt_step *step, pdrt_scalar *scalars) {
  for (size_t i = 0; i < step->link_count; i++) {
    const pdrt_link *link = &step->links[i];
    if (link->kind == PDRT_LINK_SCALAR) scalars[i] = arguments->scalars[link->index];
  }
}

/* The shape with its symbols' values. */
pdrt_status pdrt_arguments_resolve(const pdrt_arguments *arguments,
                                   const pdrt_symbolic_shape *shape, pdrt_shape *out_shape);

#endif
