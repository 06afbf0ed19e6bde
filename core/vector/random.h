/* The operation that fills a vector with random numbers. */
#ifndef PDRT_VECTOR_RANDOM_H
#define PDRT_VECTOR_RANDOM_H

#include <pdrt/random.h>

#include "ir/lowering.h"

/* The parameters: the target, then scalars. */
enum {
  PDRT_RANDOM_TARGET,
  PDRT_RANDOM_SEED,
  PDRT_RANDOM_COUNTER,
  PDRT_RANDOM_SCALE,
  PDRT_RANDOM_SHIFT,
  PDRT_RANDOM_LARGEST,
  PDRT_RANDOM_PARAMETER_COUNT
};

/* A distribution, checked and fitted to an element type. */
typedef struct pdrt_draw {
  const pdrt_op *op;
  pdrt_scalar scalars[PDRT_RANDOM_PARAMETER_COUNT];
  size_t words_per_element;
} pdrt_draw;

pdrt_status pdrt_distribution_check_kind(pdrt_distribution distribution);

pdrt_status pdrt_draw_make(pdrt_distribution distribution, pdrt_type type, pdrt_draw *out_draw);

/* Sets the scalars that come from the generator, and gives its state after `count` elements. */
pdrt_generator pdrt_draw_take(pdrt_draw *draw, pdrt_generator generator, size_t count);

#endif
