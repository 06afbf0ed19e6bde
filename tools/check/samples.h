/* What operands hold before a launch: special values, and seeded ones. */
#ifndef PDRT_CHECK_SAMPLES_H
#define PDRT_CHECK_SAMPLES_H

#include <pdrt/types.h>

/* No type has more special values than this. */
#define SPECIAL_VALUES 56

/* One element of an operand, and the launch that it is for. */
typedef struct sample_place {
  pdrt_type stored;
  uint64_t row, column;
  uint64_t rows, columns; /* of the launch */
  uint64_t height;
  unsigned bad_indices; /* one index in this many is bad; with 0, none is */
  uint64_t *random;
} sample_place;

/* Gives the element's bits in memory. */
typedef uint64_t (*sampler)(const sample_place *place);

/* Special and seeded values at random. */
uint64_t sample_any(const sample_place *place);
/* Each special value along one axis and then seeded ones, so that the two give every pair. */
uint64_t sample_by_row(const sample_place *place);
uint64_t sample_by_column(const sample_place *place);
/* The position in the grid as bits, which goes through every value of a narrow type. */
uint64_t sample_position(const sample_place *place);
/* Finite numbers of a few powers of two. */
uint64_t sample_moderate(const sample_place *place);

/* Terms of reductions along rows, and down columns. Most sum to other bits in any other order. From
 * the second on, some lines hold a NaN at either end, or infinities, zeros or one sign alone. */
uint64_t sample_row_terms(const sample_place *place);
uint64_t sample_column_terms(const sample_place *place);

/* Indices below the height, but for the bad ones. The distinct ones never repeat in a column. */
uint64_t sample_index(const sample_place *place);
uint64_t sample_distinct_index(const sample_place *place);

#endif
