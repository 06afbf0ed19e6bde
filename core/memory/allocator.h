/* A device's heaps, and what is done when one has no hole: settle, grow, reclaim, explain.
 *
 * Call these with no lock and no ticket held. Those that mirror <pdrt/allocator.h> expect checked
 * arguments. */
#ifndef PDRT_MEMORY_ALLOCATOR_H
#define PDRT_MEMORY_ALLOCATOR_H

#include "base/fork.h"
#include "memory/heap.h"

/* Something that holds memory which it can let go when there is no other room. */
typedef struct pdrt_reclaimer {
  /* Set by the owner. `ref` is held across each call, which may come just after the removal.
   * `reclaim` says whether it released anything; it runs with no lock held. */
  pdrt_ref *ref;
  bool (*reclaim)(struct pdrt_reclaimer *reclaimer);

  uint64_t serial;
  struct pdrt_reclaimer *prev, *next;
} pdrt_reclaimer;

struct pdrt_memory {
  pdrt_heap device;
  pdrt_heap pinned; /* stays empty where the host can address device memory */
  pdrt_fork_guard fork_guard;

  /* Guards the rest. No other lock is taken under it. */
  pthread_mutex_t reclaimers_mutex;
  pdrt_reclaimer *reclaimers; /* by serial */
  uint64_t last_serial;
};

static inline pdrt_heap *pdrt_memory_heap(pdrt_memory *memory, pdrt_memory_kind kind) {
  bool is_apart = kind == PDRT_MEMORY_PINNED && !memory->device.context->info.host_accessible;
  return is_apart ? &memory->pinned : &memory->device;
}

void pdrt_memory_add_reclaimer(pdrt_memory *memory, pdrt_reclaimer *reclaimer);
void pdrt_memory_remove_reclaimer(pdrt_memory *memory, pdrt_reclaimer *reclaimer);

pdrt_status pdrt_memory_take_slowly(pdrt_memory *memory, pdrt_heap *heap,
                                    const pdrt_request *request, pdrt_block **out_block);

/* Makes a live block for a request of at least 1 byte. */
static inline pdrt_status pdrt_memory_take(pdrt_memory *memory, pdrt_heap *heap,
                                           const pdrt_request *request, pdrt_block **out_block) {
  pdrt_status status = PDRT_OK;
  *out_block = NULL;
  pdrt_latch_lock(&heap->latch);
  if (heap->pending_count < heap->pending_allowance) {
    status = pdrt_heap_take(heap, request, out_block);
  }
  pdrt_latch_unlock(&heap->latch);
  return *out_block || status != PDRT_OK
             ? status
             : pdrt_memory_take_slowly(memory, heap, request, out_block);
}

pdrt_status pdrt_memory_allocate(pdrt_memory *memory, pdrt_memory_kind kind, size_t bytes,
                                 pdrt_track *track, const char *owner, void **out_address);
pdrt_status pdrt_memory_free(pdrt_memory *memory, void *address, pdrt_track *track);
pdrt_status pdrt_memory_set_limit(pdrt_memory *memory, size_t limit);
pdrt_status pdrt_memory_trim(pdrt_memory *memory);

#endif
