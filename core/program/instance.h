/* A program for one set of shapes and types: every variable's form is inferred, and every step is
 * lowered and compiled. Constant, so runs share it. */
#ifndef PDRT_PROGRAM_INSTANCE_H
#define PDRT_PROGRAM_INSTANCE_H

#include "device/lowering_cache.h"
#include "program/arguments.h"
#include "vector/random.h"

typedef struct pdrt_instance_variable {
  pdrt_type type;
  pdrt_shape shape;
  ptrdiff_t *strides;   /* of a transposed view */
  size_t offset, bytes; /* within its root */
  bool exists;          /* false for a temporary of an expression */
} pdrt_instance_variable;

typedef struct pdrt_instance_step {
  pdrt_prepared *prepared; /* NULL for the host's, and for a body */
  pdrt_draw *draw;         /* for random numbers */
} pdrt_instance_step;

typedef struct pdrt_instance {
  pdrt_ref ref;
  uint64_t *signature;
  size_t signature_length;
  pdrt_instance_variable *variables;
  pdrt_instance_step *steps;
  size_t variable_count, step_count;
  uint64_t counters; /* that a run takes from the generator */
} pdrt_instance;

/* Finds or makes the instance for these arguments. */
pdrt_status pdrt_instance_get(pdrt_program *program, const pdrt_arguments *arguments,
                              pdrt_instance **out_instance);

static inline void pdrt_instance_release(pdrt_instance *instance) {
  if (instance) pdrt_ref_release(&instance->ref);
}

static inline size_t pdrt_instance_scratch(const pdrt_instance *instance, size_t step) {
  const pdrt_prepared *prepared = instance->steps[step].prepared;
  return prepared ? prepared->lowering.scratch_bytes : 0;
}

/* Says in the calling thread's error message which step failed, and returns `status`. */
pdrt_status pdrt_step_blame(const pdrt_program *program, size_t step, pdrt_status status);

#endif
