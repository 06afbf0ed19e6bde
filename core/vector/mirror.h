/* The mirror handle, for the files that share its work. */
#ifndef PDRT_VECTOR_MIRROR_H
#define PDRT_VECTOR_MIRROR_H

#include "base/fork.h"
#include "vector/state_map.h"
#include "vector/vector.h"

/* What a mirror and its views share. It holds its device and its sides' buffers. */
typedef struct pdrt_mirror_store {
  pdrt_ref ref;
  pdrt_device *device;
  pdrt_type type;
  size_t size;
  pdrt_fork_guard fork_guard;

  /* Guards the rest. Copies between the sides are queued under it, so it comes before the
   * timeline's locks; buffers are allocated, waited for and released without it. */
  pthread_mutex_t mutex;
  pdrt_span sides[2];    /* by pdrt_side; no buffer until first used, and constant from then on */
  pdrt_state_map states; /* a side has its buffer before any element is current there alone */
} pdrt_mirror_store;

/* Some elements of a store. */
typedef struct pdrt_mirror_range {
  pdrt_mirror_store *store;
  size_t start;
  pdrt_shape shape;
} pdrt_mirror_range;

/* Constant, but for a resize, which has it to itself. It holds its range's store. */
struct pdrt_mirror {
  pdrt_ref ref;
  pdrt_mirror_range range;
  size_t capacity; /* the elements that it may grow to in place */
  bool is_view;
};

/* Checks the side, and gives `stream` or the default one. */
pdrt_status pdrt_mirror_choose(const pdrt_mirror *mirror, pdrt_side side, pdrt_stream *stream,
                               pdrt_stream **out_stream);

/* Fails for elements that pass the mirror's end. */
pdrt_status pdrt_mirror_part(const pdrt_mirror *mirror, size_t start, size_t count,
                             pdrt_mirror_range *out_range);

/* Gives one side of a range as an uncounted vector, allocating that side for `stream` if need be.
 * A pdrt_mirror_mark that follows has the room that it needs. */
pdrt_status pdrt_mirror_open(const pdrt_mirror_range *range, pdrt_side side, pdrt_stream *stream,
                             pdrt_vector *out_vector);

/* The same, and queues the copies that bring that side up to date. */
pdrt_status pdrt_mirror_refresh(const pdrt_mirror_range *range, pdrt_side side, pdrt_stream *stream,
                                pdrt_vector *out_vector);

pdrt_status pdrt_mirror_mark(const pdrt_mirror_range *range, pdrt_mirror_state state);

/* A resize in two steps, so that the mirror can stay as it was if filling the new range fails. End
 * takes the range if `status` is PDRT_OK, and gives `status`. */
pdrt_status pdrt_mirror_begin_resize(const pdrt_mirror *mirror, const pdrt_shape *shape,
                                     pdrt_mirror_range *out_range);
pdrt_status pdrt_mirror_end_resize(pdrt_mirror *mirror, const pdrt_mirror_range *range,
                                   pdrt_status status);

#endif
