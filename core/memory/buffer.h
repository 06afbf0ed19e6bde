/* The buffer handle: counted bytes with a record of the work that uses them. */
#ifndef PDRT_MEMORY_BUFFER_H
#define PDRT_MEMORY_BUFFER_H

#include <pdrt/buffer.h>

#include "timeline/record.h"

/* The allocators of one device, and all that they need to know. */
typedef struct pdrt_memory pdrt_memory;

/* What all buffers have in common. Constant but for `ref` and `record`. It keeps the context's
 * owner alive. */
struct pdrt_buffer {
  pdrt_ref ref;
  const pdrt_context *context;
  pdrt_timeline *timeline;
  char *address; /* may be NULL where `bytes` is 0 */
  size_t bytes;
  pdrt_memory_kind kind;
  pdrt_record record;
};

/* Whether the host may touch the bytes. */
static inline bool pdrt_buffer_is_on_host(const pdrt_buffer *buffer) {
  return buffer->kind != PDRT_MEMORY_DEVICE || buffer->context->info.host_accessible;
}

/* Whether the kernels of the buffer's device may. */
static inline bool pdrt_buffer_is_on_device(const pdrt_buffer *buffer) {
  return buffer->kind == PDRT_MEMORY_DEVICE || buffer->context->info.host_accessible;
}

/* `limit` caps the device memory that is reserved; SIZE_MAX is none. */
pdrt_status pdrt_memory_create(pdrt_timeline *timeline, const pdrt_context *context, size_t limit,
                               pdrt_memory **out_memory);

/* Called after pdrt_timeline_close_context, when no buffer is left. Accepts NULL. */
void pdrt_memory_destroy(pdrt_memory *memory);

/* pdrt_buffer_create, for a caller that has checked its arguments. `track` is of the memory's
 * device, and `owner` may be NULL. Call it, and release buffers, with no lock and no ticket held.
 */
pdrt_status pdrt_buffer_allocate(pdrt_memory *memory, pdrt_memory_kind kind, size_t bytes,
                                 pdrt_track *track, const char *owner, pdrt_buffer **out_buffer);

/* pdrt_buffer_wrap, for a caller that has checked its arguments. */
pdrt_status pdrt_buffer_adopt(pdrt_memory *memory, pdrt_memory_kind kind, void *address,
                              size_t bytes, pdrt_deleter deleter, void *user,
                              pdrt_buffer **out_buffer);

/* Hears of each change to the device memory that is live or reserved. `changed` runs under the
 * allocator's lock, so it sees the changes in order, and must not use buffers or the allocator. */
typedef struct pdrt_memory_observer {
  void (*changed)(void *user, size_t live, size_t reserved);
  void *user;
} pdrt_memory_observer;

/* Replaces the observer, and tells the new one the present figures; zeros are none. Once this
 * returns, the old one is not running. */
void pdrt_memory_observe(pdrt_memory *memory, pdrt_memory_observer observer);

#endif
