/* Mirrors: a vector on the host and one on a device that stand for the same elements. A mirror
 * knows which side is current for each element, and copies only what is stale.
 *
 * Each side is allocated on first use, the host's in pinned memory. Where the host can address the
 * device's memory the two are one buffer and nothing is copied, though the states are the same.
 * A `stream` is of the mirror's device, or NULL for its default one. */
#ifndef PDRT_MIRROR_H
#define PDRT_MIRROR_H

#include <pdrt/vector.h>

PDRT_BEGIN_DECLARATIONS

typedef struct pdrt_mirror pdrt_mirror;

typedef enum pdrt_side { PDRT_SIDE_HOST, PDRT_SIDE_DEVICE } pdrt_side;

typedef enum pdrt_mirror_state {
  PDRT_MIRROR_SYNCED,
  PDRT_MIRROR_AT_HOST,   /* the device lacks some elements */
  PDRT_MIRROR_AT_DEVICE, /* the host lacks some */
  PDRT_MIRROR_SPLIT      /* each lacks some, after writes to different ranges */
} pdrt_mirror_state;

/* ---- Making mirrors ---- */

/* The contents are uninitialised, and count as synced. */
PDRT_API pdrt_status pdrt_mirror_create(pdrt_device *device, pdrt_type type, pdrt_shape shape,
                                        pdrt_mirror **out_mirror);

/* The vector's storage becomes the side that it is on, which is the current one. */
PDRT_API pdrt_status pdrt_mirror_from_vector(pdrt_vector *vector, pdrt_mirror **out_mirror);

/* The same for the caller's memory, with the arguments of pdrt_vector_wrap. */
PDRT_API pdrt_status pdrt_mirror_wrap(pdrt_device *device, pdrt_memory_kind kind, void *address,
                                      pdrt_type type, pdrt_shape shape, pdrt_deleter deleter,
                                      void *user, pdrt_mirror **out_mirror);

/* Makes a view of `count` elements from `start` on, in one dimension. It shares both sides and
 * their states, keeps them alive, and never touches an element outside its range. */
PDRT_API pdrt_status pdrt_mirror_slice(pdrt_mirror *mirror, size_t start, size_t count,
                                       pdrt_mirror **out_slice);

/* Gives this handle another shape. While that fits in the room that it was made with, it keeps its
 * contents and states. Otherwise it starts afresh, and its views and vectors keep the old storage;
 * but a view that would outgrow its range is PDRT_OUT_OF_RANGE. No other thread may be using the
 * handle, here or in the copies below, which resize. */
PDRT_API pdrt_status pdrt_mirror_resize(pdrt_mirror *mirror, pdrt_shape shape);

/* Creates `*mirror` if it is NULL. Otherwise it must be of this device and type, and is resized. */
PDRT_API pdrt_status pdrt_mirror_resize_or_create(pdrt_device *device, pdrt_type type,
                                                  pdrt_shape shape, pdrt_mirror **mirror);

PDRT_API void pdrt_mirror_retain(pdrt_mirror *mirror);
/* Safe while copies are still queued. */
PDRT_API void pdrt_mirror_release(pdrt_mirror *mirror);

/* A NULL mirror gives zeros. The device is borrowed. */
PDRT_API pdrt_type pdrt_mirror_type(const pdrt_mirror *mirror);
PDRT_API pdrt_shape pdrt_mirror_shape(const pdrt_mirror *mirror);
PDRT_API size_t pdrt_mirror_size(const pdrt_mirror *mirror);
PDRT_API pdrt_device *pdrt_mirror_device(const pdrt_mirror *mirror);
PDRT_API pdrt_mirror_state pdrt_mirror_get_state(pdrt_mirror *mirror);

/* Declares the state of every element, without copying. It cannot be PDRT_MIRROR_SPLIT. */
PDRT_API pdrt_status pdrt_mirror_set_state(pdrt_mirror *mirror, pdrt_mirror_state state);

/* ---- Access ---- */

/* Gives one side as a new vector. PDRT_READ brings that side up to date, by copies on `stream`;
 * PDRT_WRITE also makes the other stale; PDRT_OVERWRITE does only the latter. For the host's side
 * it blocks until the host may touch the memory in that way.
 *
 * The mirror cannot see what is done with the vector, so ask again after using the other side. */
PDRT_API pdrt_status pdrt_mirror_access(pdrt_mirror *mirror, pdrt_side side, pdrt_access access,
                                        pdrt_stream *stream, pdrt_vector **out_vector);

/* Queues the copies that bring a side up to date, and does not wait for them. */
PDRT_API pdrt_status pdrt_mirror_prefetch(pdrt_mirror *mirror, pdrt_side side, pdrt_stream *stream);

/* As pdrt_vector_get. It moves at most that element, and changes no state. */
PDRT_API pdrt_status pdrt_mirror_get(pdrt_mirror *mirror, size_t index, pdrt_scalar *out_value);

/* ---- Writing. What these write is then current on `side` alone; they sync nothing first. ---- */

/* As the functions for vectors. The host's side is written before they return. */
PDRT_API pdrt_status pdrt_mirror_zero(pdrt_mirror *mirror, pdrt_side side, pdrt_stream *stream);
PDRT_API pdrt_status pdrt_mirror_sequence(pdrt_mirror *mirror, pdrt_side side, pdrt_stream *stream);
PDRT_API pdrt_status pdrt_mirror_set(pdrt_mirror *mirror, pdrt_side side, size_t index,
                                     pdrt_scalar value);

/* The copies resize the mirror to fit: to the shape of a vector, and otherwise to one dimension
 * unless it has that many elements already. The source has the mirror's type and may overlap it.
 * Those without a stream have finished when they return. */

/* `data` is on the host, holds whole elements, and has been consumed when either returns. */
PDRT_API pdrt_status pdrt_mirror_write(pdrt_mirror *mirror, pdrt_side side, const void *data,
                                       size_t bytes);
PDRT_API pdrt_status pdrt_mirror_write_async(pdrt_mirror *mirror, pdrt_side side, const void *data,
                                             size_t bytes, pdrt_stream *stream);

PDRT_API pdrt_status pdrt_mirror_copy_vector(pdrt_mirror *mirror, pdrt_side side,
                                             pdrt_vector *source);
PDRT_API pdrt_status pdrt_mirror_copy_vector_async(pdrt_mirror *mirror, pdrt_side side,
                                                   pdrt_vector *source, pdrt_stream *stream);

/* Reads that range of `source` on the same side, which brings it up to date there. */
PDRT_API pdrt_status pdrt_mirror_copy_range(pdrt_mirror *mirror, pdrt_side side,
                                            pdrt_mirror *source, size_t start, size_t count);
PDRT_API pdrt_status pdrt_mirror_copy_range_async(pdrt_mirror *mirror, pdrt_side side,
                                                  pdrt_mirror *source, size_t start, size_t count,
                                                  pdrt_stream *stream);

PDRT_END_DECLARATIONS

#endif
