/* Named operations on vectors. vector.h says what `stream` means; docs/vectors.md defines the
 * results. An input that overlaps an output is read first. */
#ifndef PDRT_OPERATIONS_H
#define PDRT_OPERATIONS_H

#include <pdrt/vector.h>

PDRT_BEGIN_DECLARATIONS

PDRT_API pdrt_status pdrt_vector_zero(pdrt_vector *vector, pdrt_stream *stream);

/* A real value needs a float vector, and an integer must fit an integer vector. */
PDRT_API pdrt_status pdrt_vector_fill(pdrt_vector *vector, pdrt_scalar value, pdrt_stream *stream);

/* 0, 1, 2, ..., rounded or wrapped to the vector's type, which is not bool. */
PDRT_API pdrt_status pdrt_vector_sequence(pdrt_vector *vector, pdrt_stream *stream);

/* target = (source == value), as 1 or 0 in any type. The two have one shape. */
PDRT_API pdrt_status pdrt_vector_equal(pdrt_vector *target, pdrt_vector *source, pdrt_scalar value,
                                       pdrt_stream *stream);

typedef enum pdrt_reduction {
  PDRT_SUM,
  PDRT_ABS_SUM,
  PDRT_MIN,
  PDRT_MAX,
  PDRT_ABS_MAX,
  PDRT_ARGMIN,
  PDRT_ARGMAX
} pdrt_reduction;

/* Reduces all elements on `stream`, and waits for the result. Float sums come unrounded from their
 * f64 accumulator, and integer sums wrap at 64 bits. Only sums accept an empty vector. */
PDRT_API pdrt_status pdrt_vector_reduce(pdrt_vector *vector, pdrt_reduction reduction,
                                        pdrt_stream *stream, pdrt_scalar *out_result);

/* target[i] = source[ids[i]], along the source's first dimension: elements of a plain vector, rows
 * of a matrix. The target's shape is that of the ids, followed by the source's other dimensions.
 * An id out of range gives zeros, and fails the next wait or read of anything computed from it. */
PDRT_API pdrt_status pdrt_vector_gather(pdrt_vector *target, pdrt_vector *source, pdrt_vector *ids,
                                        pdrt_stream *stream);

typedef enum pdrt_scatter_mode {
  PDRT_SCATTER_ASSIGN, /* of rows with one id, the last wins */
  PDRT_SCATTER_ADD     /* they are summed in order of position, and the total is added */
} pdrt_scatter_mode;

/* Puts row i of `source` into row ids[i] of `target`, along their first dimension. The ids are on
 * the host, and are checked and consumed before this returns. The cost does not depend on the
 * target's height. */
PDRT_API pdrt_status pdrt_vector_scatter(pdrt_vector *target, pdrt_vector *source,
                                         const int64_t *ids, size_t id_count,
                                         pdrt_scatter_mode mode, pdrt_stream *stream);

/* The one-hot matrix of `ids`, with `range` columns, in CSR form without values: two new i64
 * vectors, the row offsets 0 to n and the n columns. An id out of range is treated as in a gather.
 */
PDRT_API pdrt_status pdrt_vector_one_hot(pdrt_vector *ids, size_t range, pdrt_stream *stream,
                                         pdrt_vector **out_row_offsets, pdrt_vector **out_columns);

PDRT_END_DECLARATIONS

#endif
