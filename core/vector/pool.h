/* Pooling over sequences, as an operation. */
#ifndef PDRT_VECTOR_POOL_H
#define PDRT_VECTOR_POOL_H

#include "ir/lowering.h"
#include "vector/vector.h"

/* Its parameters are the target, the source and the offsets. Kernels trust the offsets, so they
 * must come from pdrt_pool_offsets for that source. The operation is static. */
pdrt_status pdrt_pool_op(pdrt_pooling pooling, const pdrt_op **out_op);

/* Makes an i64 vector, on the stream's device, of the rows at which the sequences of a level of the
 * source's LoD start, and then their end. */
pdrt_status pdrt_pool_offsets(const pdrt_vector *source, size_t level, pdrt_stream *stream,
                              pdrt_vector **out_offsets);

#endif
