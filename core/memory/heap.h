/* A heap is the cache of one kind of memory.
 *
 * A released block goes back to the shelf of the track that it was allocated on, where later work
 * is ordered after its uses anyway. It is pending instead while other tracks use it. A request
 * looks at its own track's shelf and then at the idle one, and only a miss moves finished blocks
 * from one shelf to another. So one stream sees one shelf, and a busy stream, whose merged blocks
 * may never be finished, takes on no more memory than it needs.
 *
 * Lock order: `backing_mutex`, then `latch`. The backend is never called under `latch`, and neither
 * is held across a wait for work or a reclaimer. The functions here need `latch` held, unless they
 * say otherwise. */
#ifndef PDRT_MEMORY_HEAP_H
#define PDRT_MEMORY_HEAP_H

#include "base/fork.h"
#include "memory/address_table.h"
#include "memory/latch.h"
#include "memory/recorder.h"
#include "memory/shelf.h"

/* No device has more, and sums of a few such sizes do not overflow. */
#define PDRT_HEAP_MAX_BYTES ((size_t)1 << 60)

/* Segments of this size are shared by small requests. */
#define PDRT_HEAP_SMALL_SEGMENT ((size_t)2 << 20)

typedef struct pdrt_heap {
  /* Constant. */
  pdrt_timeline *timeline;
  const pdrt_context *context;
  pdrt_memory_kind kind;
  size_t alignment;
  size_t page_bytes; /* 0 without virtual ranges */
  pdrt_fork_guard fork_guard;

  /* Held by the one thread that may change gaps, segments, the limit and what is reserved. */
  pthread_mutex_t backing_mutex;

  /* Guards all the rest. */
  pdrt_latch latch;
  pdrt_memory_statistics counts; /* `largest_hole` is not kept up */
  pdrt_block *spares;            /* notes that describe nothing */
  pdrt_shelf **shelves;          /* by track index; NULL until a track allocates */
  size_t shelf_capacity;
  pdrt_block *pending;
  size_t pending_count;
  size_t pending_allowance; /* at this count the next allocation settles the heap first */
  /* Threads that are waiting for the shelves' work to finish. While there are any, a released block
   * does not go to a track's shelf, where it would make its neighbours busy again. */
  unsigned pressure;
  size_t buffer_count; /* the heap holds the context's owner on behalf of all its buffers */
  pdrt_address_table addresses;
  pdrt_recorder *recorder;
  pdrt_memory_observer observer;
  pdrt_block *gaps;
  pdrt_segment *segments;
  pdrt_shelf idle;
} pdrt_heap;

typedef struct pdrt_request {
  size_t bytes;
  pdrt_track *track;
  const char *owner; /* or NULL */
  bool needs_idle;   /* the host may touch it at once, so the track's order is no protection */
  bool is_buffer;    /* rather than an allocation by address */
} pdrt_request;

/* Neither locks. `heap` starts as zeros. */
void pdrt_heap_init(pdrt_heap *heap, pdrt_timeline *timeline, const pdrt_context *context,
                    pdrt_memory_kind kind, size_t limit);
void pdrt_heap_destroy(pdrt_heap *heap);

/* Makes a live block out of the cache, or gives NULL if no hole fits. Its `stamp` says how long the
 * request's track may still be using the memory. Fails only for want of host memory. */
pdrt_status pdrt_heap_take(pdrt_heap *heap, const pdrt_request *request, pdrt_block **out_block);

/* The shelf, besides the idle one, that may serve a request which pdrt_heap_take has seen. */
static inline pdrt_shelf *pdrt_heap_shelf_for(pdrt_heap *heap, const pdrt_request *request) {
  return request->needs_idle ? &heap->idle : heap->shelves[request->track->index];
}

/* Takes back a live block, whose `stamp` and buffer's record say what may still use it. */
void pdrt_heap_give(pdrt_heap *heap, pdrt_block *block);

/* Shelves the pending blocks whose other uses are known to have finished. */
void pdrt_heap_settle(pdrt_heap *heap);

/* Makes idle the blocks that are known to be finished with, on all shelves but `kept` (or NULL). */
void pdrt_heap_pool(pdrt_heap *heap, const pdrt_shelf *kept);

/* Merges a shelf's blocks with their idle neighbours. */
void pdrt_heap_absorb(pdrt_heap *heap, pdrt_shelf *shelf);

/* Learns how far the work that released blocks wait for has got, or if `wait`, waits for it all.
 * Returns a device's error. Call it with no lock held. */
pdrt_status pdrt_heap_follow_work(pdrt_heap *heap, bool wait);

/* Goes through all blocks, starting from NULL. */
pdrt_block *pdrt_heap_next_block(const pdrt_heap *heap, const pdrt_block *block);

/* ---- For backing.c ---- */

/* Whether a block, which may be NULL, is free and either idle or on `shelf`. */
static inline bool pdrt_heap_can_use(const pdrt_heap *heap, const pdrt_block *block,
                                     const pdrt_shelf *shelf) {
  return block && block->state == PDRT_BLOCK_FREE &&
         (block->shelf == &heap->idle || block->shelf == shelf);
}

/* A note that describes nothing yet, or NULL for want of host memory. */
pdrt_block *pdrt_heap_new_block(pdrt_heap *heap);

/* Makes sure of `count` spare notes. */
pdrt_status pdrt_heap_stock(pdrt_heap *heap, size_t count);
void pdrt_heap_free_spares(pdrt_heap *heap);

/* Cuts a block that is in no list after `size` bytes, and returns the rest. Uses a spare. */
pdrt_block *pdrt_heap_split(pdrt_heap *heap, pdrt_block *block, size_t size);

/* Extends a block over the one above. Neither is on a shelf, and the upper is in no list. */
void pdrt_heap_join(pdrt_heap *heap, pdrt_block *block);

/* Counts a block as reserved and cached, and shelves it with the neighbours that `shelf` can use.
 */
void pdrt_heap_add_memory(pdrt_heap *heap, pdrt_block *block, pdrt_shelf *shelf);

/* Counts cached bytes as no longer reserved. */
void pdrt_heap_subtract_memory(pdrt_heap *heap, size_t bytes);

#endif
