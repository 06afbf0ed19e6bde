#include "memory/allocator.h"

#include <utlist.h>

#include "base/host_memory.h"
#include "memory/backing.h"
#include "memory/report.h"

/* Releasing garbage may make more, and other threads may take what was reclaimed. */
enum { MAX_RECLAIM_ROUNDS = 16 };

pdrt_status pdrt_memory_create(pdrt_timeline *timeline, const pdrt_context *context, size_t limit,
                               pdrt_memory **out_memory) {
  pdrt_memory *memory = PDRT_NEW(pdrt_memory);
  if (!memory) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_heap_init(&memory->device, timeline, context, PDRT_MEMORY_DEVICE, limit);
  pdrt_heap_init(&memory->pinned, timeline, context, PDRT_MEMORY_PINNED, SIZE_MAX);
  pdrt_fork_guard_init(&memory->fork_guard, &memory->reclaimers_mutex, PDRT_LOCK_LEAF, NULL);
  *out_memory = memory;
  return PDRT_OK;
}

/* Another device's streams may still be using a pending block. */
static void close_heap(pdrt_heap *heap) {
  (void)pdrt_heap_follow_work(heap, true);
  pdrt_backing_destroy(heap);
  pdrt_heap_destroy(heap);
}

void pdrt_memory_destroy(pdrt_memory *memory) {
  if (!memory) return;
  close_heap(&memory->device);
  close_heap(&memory->pinned);
  pdrt_fork_guard_destroy(&memory->fork_guard);
  pdrt_host_free(memory);
}

void pdrt_memory_observe(pdrt_memory *memory, pdrt_memory_observer observer) {
  pdrt_latch_lock(&memory->device.latch);
  memory->device.observer = observer;
  const pdrt_memory_statistics *counts = &memory->device.counts;
  if (observer.changed) observer.changed(observer.user, counts->live, counts->reserved);
  pdrt_latch_unlock(&memory->device.latch);
}

/* ---- Reclaimers ---- */

void pdrt_memory_add_reclaimer(pdrt_memory *memory, pdrt_reclaimer *reclaimer) {
  pthread_mutex_lock(&memory->reclaimers_mutex);
  reclaimer->serial = ++memory->last_serial;
  DL_APPEND(memory->reclaimers, reclaimer);
  pthread_mutex_unlock(&memory->reclaimers_mutex);
}

void pdrt_memory_remove_reclaimer(pdrt_memory *memory, pdrt_reclaimer *reclaimer) {
  pthread_mutex_lock(&memory->reclaimers_mutex);
  DL_DELETE(memory->reclaimers, reclaimer);
  pthread_mutex_unlock(&memory->reclaimers_mutex);
}

static pdrt_reclaimer *retain_reclaimer_after(pdrt_memory *memory, uint64_t serial) {
  pthread_mutex_lock(&memory->reclaimers_mutex);
  pdrt_reclaimer *reclaimer = memory->reclaimers;
  while (reclaimer && reclaimer->serial <= serial) reclaimer = reclaimer->next;
  if (reclaimer) pdrt_ref_retain(reclaimer->ref);
  pthread_mutex_unlock(&memory->reclaimers_mutex);
  return reclaimer;
}

static bool run_reclaimers(pdrt_memory *memory) {
  bool has_released = false;
  uint64_t serial = 0;
  for (pdrt_reclaimer *reclaimer; (reclaimer = retain_reclaimer_after(memory, serial));) {
    serial = reclaimer->serial;
    has_released |= reclaimer->reclaim(reclaimer);
    pdrt_ref_release(reclaimer->ref);
  }
  return has_released;
}

/* ---- Finding room ---- */

/* A try at something that needs room, made with both of the heap's locks held. */
typedef pdrt_status (*attempt)(pdrt_heap *heap, void *goal);

static pdrt_status attempt_locked(pdrt_heap *heap, attempt function, void *goal) {
  pthread_mutex_lock(&heap->backing_mutex);
  pdrt_latch_lock(&heap->latch);
  pdrt_status status = function(heap, goal);
  pdrt_latch_unlock(&heap->latch);
  pthread_mutex_unlock(&heap->backing_mutex);
  return status;
}

static void change_pressure(pdrt_heap *heap, int change) {
  pdrt_latch_lock(&heap->latch);
  heap->pressure += change;
  pdrt_latch_unlock(&heap->latch);
}

static pdrt_status attempt_when_idle(pdrt_heap *heap, attempt function, void *goal) {
  change_pressure(heap, +1);
  pdrt_status status = pdrt_heap_follow_work(heap, true);
  if (status == PDRT_OK) status = attempt_locked(heap, function, goal);
  change_pressure(heap, -1);
  return status;
}

static bool has_pending(pdrt_heap *heap) {
  pdrt_latch_lock(&heap->latch);
  bool found = heap->pending != NULL;
  pdrt_latch_unlock(&heap->latch);
  return found;
}

/* Tries without waiting first, and then with all that waiting and reclaiming can set free. */
static pdrt_status insist(pdrt_memory *memory, pdrt_heap *heap, attempt function, void *goal) {
  (void)pdrt_heap_follow_work(heap, false);
  pdrt_status status = attempt_locked(heap, function, goal);
  for (int round = 0; status == PDRT_OUT_OF_MEMORY && round < MAX_RECLAIM_ROUNDS; round++) {
    bool has_released = run_reclaimers(memory);
    status = attempt_when_idle(heap, function, goal);
    if (!has_released && !has_pending(heap)) break;
  }
  return status;
}

typedef struct block_goal {
  const pdrt_request *request;
  pdrt_block *block;
} block_goal;

/* In the order that they are tried: each disturbs other streams, or costs, more than the last. */
typedef enum remedy { SETTLE, ABSORB, POOL, ABSORB_POOLED, GROW, REMEDY_COUNT } remedy;

static pdrt_status attempt_block(pdrt_heap *heap, void *argument) {
  block_goal *goal = argument;
  const pdrt_request *request = goal->request;
  for (remedy next = SETTLE; !goal->block; next = (next + 1) % REMEDY_COUNT) {
    if (next == SETTLE) {
      pdrt_heap_settle(heap);
    } else if (next == POOL) {
      pdrt_heap_pool(heap, pdrt_heap_shelf_for(heap, request));
    } else if (next == GROW) {
      PDRT_TRY(pdrt_backing_grow(heap, request));
    } else {
      pdrt_heap_absorb(heap, pdrt_heap_shelf_for(heap, request));
    }
    PDRT_TRY(pdrt_heap_take(heap, request, &goal->block));
  }
  return PDRT_OK;
}

pdrt_status pdrt_memory_take_slowly(pdrt_memory *memory, pdrt_heap *heap,
                                    const pdrt_request *request, pdrt_block **out_block) {
  block_goal goal = {request};
  pdrt_status status = insist(memory, heap, attempt_block, &goal);
  *out_block = goal.block;
  return status == PDRT_OUT_OF_MEMORY ? pdrt_report_refusal(heap, request) : status;
}

static pdrt_status attempt_limit(pdrt_heap *heap, void *goal) {
  size_t limit = *(size_t *)goal;
  pdrt_heap_settle(heap);
  pdrt_heap_pool(heap, NULL);
  if (heap->counts.reserved > limit) {
    PDRT_TRY(pdrt_backing_shrink(heap, &heap->idle, heap->counts.reserved - limit));
  }
  if (heap->counts.reserved > limit) return PDRT_OUT_OF_MEMORY;
  heap->counts.limit = limit;
  return PDRT_OK;
}

pdrt_status pdrt_memory_set_limit(pdrt_memory *memory, size_t limit) {
  pdrt_status status = insist(memory, &memory->device, attempt_limit, &limit);
  return status == PDRT_OUT_OF_MEMORY ? pdrt_report_low_limit(&memory->device, limit) : status;
}

static pdrt_status attempt_trim(pdrt_heap *heap, void *goal) {
  (void)goal;
  pdrt_heap_settle(heap);
  pdrt_heap_pool(heap, NULL);
  pdrt_status status = pdrt_backing_shrink(heap, &heap->idle, SIZE_MAX);
  pdrt_heap_free_spares(heap);
  return status;
}

pdrt_status pdrt_memory_trim(pdrt_memory *memory) {
  PDRT_TRY(attempt_when_idle(&memory->device, attempt_trim, NULL));
  return attempt_when_idle(&memory->pinned, attempt_trim, NULL);
}

/* ---- By address ---- */

pdrt_status pdrt_memory_allocate(pdrt_memory *memory, pdrt_memory_kind kind, size_t bytes,
                                 pdrt_track *track, const char *owner, void **out_address) {
  pdrt_request request = {bytes, track, owner, .needs_idle = kind == PDRT_MEMORY_PINNED};
  pdrt_block *block = NULL;
  if (bytes) PDRT_TRY(pdrt_memory_take(memory, pdrt_memory_heap(memory, kind), &request, &block));
  *out_address = block ? block->address : NULL;
  return PDRT_OK;
}

/* `now` is that of `track`, which frees. */
static inline bool free_in(pdrt_heap *heap, const void *address, pdrt_track *track, uint64_t now) {
  pdrt_latch_lock(&heap->latch);
  pdrt_block *block = pdrt_address_table_take(&heap->addresses, address);
  if (block) {
    block->stamp = now;
    block->buffer.record.count = 0;
    if (block->track != track) {
      pdrt_latch_unlock(&heap->latch);
      uint64_t stamp = pdrt_track_now(block->track);
      pdrt_latch_lock(&heap->latch);
      block->stamp = stamp;
      block->buffer.record = pdrt_record_after(track, now);
    }
    pdrt_heap_give(heap, block);
  }
  pdrt_latch_unlock(&heap->latch);
  return block != NULL;
}

pdrt_status pdrt_memory_free(pdrt_memory *memory, void *address, pdrt_track *track) {
  if (!address) return PDRT_OK;
  uint64_t now = pdrt_track_now(track);
  if (free_in(&memory->device, address, track, now)) return PDRT_OK;
  if (free_in(&memory->pinned, address, track, now)) return PDRT_OK;
  return pdrt_fail(PDRT_INVALID_ARGUMENT,
                   "cannot free %p: it was not allocated by address on %s, or is freed already",
                   address, memory->device.context->label);
}
