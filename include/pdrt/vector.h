/* Vectors: typed, contiguous, shaped views of a buffer. This header makes them and moves their
 * contents; operations.h, random.h, matmul.h and expr.h compute with them.
 *
 * A function with a `stream` queues its work there and returns; NULL is the default stream of the
 * vectors' device. One without a stream that touches the contents has finished when it returns.
 * Either way it is ordered after all earlier work that conflicts with it. */
#ifndef PDRT_VECTOR_H
#define PDRT_VECTOR_H

#include <pdrt/buffer.h>

PDRT_BEGIN_DECLARATIONS

/* ---- Making vectors ---- */

/* Makes an uninitialised vector in device memory. */
PDRT_API pdrt_status pdrt_vector_create(pdrt_device *device, pdrt_type type, pdrt_shape shape,
                                        pdrt_vector **out_vector);

/* The same, in pinned memory, for another stream or under an owner's name. */
PDRT_API pdrt_status pdrt_vector_create_with(pdrt_device *device, pdrt_type type, pdrt_shape shape,
                                             const pdrt_buffer_options *options,
                                             pdrt_vector **out_vector);

/* Wraps memory that the caller owns, as pdrt_buffer_wrap does. It is aligned to its elements. */
PDRT_API pdrt_status pdrt_vector_wrap(pdrt_device *device, pdrt_memory_kind kind, void *address,
                                      pdrt_type type, pdrt_shape shape, pdrt_deleter deleter,
                                      void *user, pdrt_vector **out_vector);

/* The next four make views. A view shares the storage and keeps it alive, so its parent may be
 * released first. One that passes the end is PDRT_OUT_OF_RANGE. */

/* `offset` is in bytes. */
PDRT_API pdrt_status pdrt_vector_view(pdrt_buffer *buffer, size_t offset, pdrt_type type,
                                      pdrt_shape shape, pdrt_vector **out_view);

/* `count` elements from element `start` on, in one dimension. */
PDRT_API pdrt_status pdrt_vector_slice(pdrt_vector *vector, size_t start, size_t count,
                                       pdrt_vector **out_slice);

/* `count` entries of the first dimension, with the other dimensions kept. */
PDRT_API pdrt_status pdrt_vector_slice_rows(pdrt_vector *vector, size_t start, size_t count,
                                            pdrt_vector **out_slice);

/* `shape` has as many elements as the vector. */
PDRT_API pdrt_status pdrt_vector_reshape(pdrt_vector *vector, pdrt_shape shape,
                                         pdrt_vector **out_view);

/* Gives this handle another shape. While that fits in the room that the vector was made with or
 * last grew to, it keeps its place and contents. Otherwise it gets new, uninitialised storage, and
 * its views keep the old. No other thread may be using the handle. */
PDRT_API pdrt_status pdrt_vector_resize(pdrt_vector *vector, pdrt_shape shape);

/* Creates `*vector` if it is NULL. Otherwise it must be of this device and type, and is resized. */
PDRT_API pdrt_status pdrt_vector_resize_or_create(pdrt_device *device, pdrt_type type,
                                                  pdrt_shape shape, pdrt_vector **vector);

PDRT_API void pdrt_vector_retain(pdrt_vector *vector);
/* Safe while work on the vector is still queued. */
PDRT_API void pdrt_vector_release(pdrt_vector *vector);

/* ---- Properties. Handles are borrowed, and a NULL vector gives zeros. ---- */

PDRT_API pdrt_type pdrt_vector_type(const pdrt_vector *vector);
PDRT_API pdrt_shape pdrt_vector_shape(const pdrt_vector *vector);
PDRT_API size_t pdrt_vector_size(const pdrt_vector *vector);
PDRT_API size_t pdrt_vector_bytes(const pdrt_vector *vector);
PDRT_API pdrt_device *pdrt_vector_device(const pdrt_vector *vector);
PDRT_API pdrt_buffer *pdrt_vector_buffer(const pdrt_vector *vector);
/* In bytes, from the start of the buffer. */
PDRT_API size_t pdrt_vector_offset(const pdrt_vector *vector);

/* The address of element `index`, which may be the size. See pdrt_buffer_address. */
PDRT_API pdrt_status pdrt_vector_address(pdrt_vector *vector, size_t index, void **out_address);

/* ---- Moving contents ---- */

/* One element. A float comes as PDRT_F64 and an integer as PDRT_I64. Setting converts as
 * pdrt_vector_fill does. */
PDRT_API pdrt_status pdrt_vector_get(pdrt_vector *vector, size_t index, pdrt_scalar *out_value);
PDRT_API pdrt_status pdrt_vector_set(pdrt_vector *vector, size_t index, pdrt_scalar value);

/* From or to host memory. `bytes` must be the vector's own. A read fails, and leaves `data` alone,
 * if the contents were computed from an id out of range that has not been reported yet. */
PDRT_API pdrt_status pdrt_vector_write(pdrt_vector *vector, const void *data, size_t bytes);
PDRT_API pdrt_status pdrt_vector_read(pdrt_vector *vector, void *data, size_t bytes);

/* `data` has been consumed when this returns, so the caller may change or free it at once. */
PDRT_API pdrt_status pdrt_vector_write_async(pdrt_vector *vector, const void *data, size_t bytes,
                                             pdrt_stream *stream);

/* `data` must stay valid, and holds the result only once the stream has been waited for. */
PDRT_API pdrt_status pdrt_vector_read_async(pdrt_vector *vector, void *data, size_t bytes,
                                            pdrt_stream *stream);

/* Between vectors of one type and size, anywhere in one runtime; they may overlap. The stream is of
 * the side that is not in host memory, or of the target if neither is. */
PDRT_API pdrt_status pdrt_vector_copy(pdrt_vector *target, pdrt_vector *source,
                                      pdrt_stream *stream);

/* Gives the contents where the host can read them: a view of the same storage if that is on the
 * host already, or else a copy in pinned memory. They are ready when this returns. */
PDRT_API pdrt_status pdrt_vector_to_host(pdrt_vector *vector, pdrt_vector **out_vector);

/* Writes up to `count` elements from `start` on as text, such as "[1, 2.5, ...]", with the fewest
 * digits that identify each. */
PDRT_API pdrt_status pdrt_vector_format(pdrt_vector *vector, size_t start, size_t count, char *text,
                                        size_t capacity, size_t *out_length);

PDRT_END_DECLARATIONS

#endif
