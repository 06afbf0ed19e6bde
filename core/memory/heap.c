#include "memory/heap.h"

#include <string.h>

#include "base/host_memory.h"

enum { LEAST_PENDING_ALLOWANCE = 256, GOOD_PARTS = 16 };

static void survive_fork(pdrt_fork_guard *guard, pdrt_fork_stage stage) {
  pdrt_heap *heap = PDRT_CONTAINER_OF(guard, pdrt_heap, fork_guard);
  if (stage == PDRT_BEFORE_FORK) {
    pdrt_latch_lock(&heap->latch);
    return;
  }
  if (stage == PDRT_FORKED_CHILD) heap->pressure = 0;
  pdrt_latch_unlock(&heap->latch);
}

void pdrt_heap_init(pdrt_heap *heap, pdrt_timeline *timeline, const pdrt_context *context,
                    pdrt_memory_kind kind, size_t limit) {
  heap->timeline = timeline;
  heap->context = context;
  heap->kind = kind;
  heap->alignment = context->info.alignment;
  bool has_ranges = kind == PDRT_MEMORY_DEVICE && context->table.range_reserve;
  heap->page_bytes = has_ranges ? context->info.page_bytes : 0;
  heap->counts.limit = limit;
  heap->pending_allowance = LEAST_PENDING_ALLOWANCE;
  pdrt_fork_guard_init(&heap->fork_guard, &heap->backing_mutex, PDRT_LOCK_CACHE, survive_fork);
}

void pdrt_heap_destroy(pdrt_heap *heap) {
  pdrt_heap_free_spares(heap);
  for (size_t i = 0; i < heap->shelf_capacity; i++) pdrt_host_free(heap->shelves[i]);
  pdrt_host_free(heap->shelves);
  pdrt_address_table_destroy(&heap->addresses);
  pdrt_recorder_destroy(heap->recorder);
  pdrt_fork_guard_destroy(&heap->fork_guard);
}

/* ---- Notes ---- */

static void add_spare(pdrt_heap *heap, pdrt_block *block) {
  block->next = heap->spares;
  heap->spares = block;
}

pdrt_block *pdrt_heap_new_block(pdrt_heap *heap) {
  pdrt_block *block = PDRT_NEW(pdrt_block);
  if (!block) return NULL;
  block->heap = heap;
  block->buffer.context = heap->context;
  block->buffer.timeline = heap->timeline;
  return block;
}

pdrt_status pdrt_heap_stock(pdrt_heap *heap, size_t count) {
  for (const pdrt_block *spare = heap->spares; spare && count; spare = spare->next) count--;
  for (; count; count--) {
    pdrt_block *block = pdrt_heap_new_block(heap);
    if (!block) return PDRT_OUT_OF_HOST_MEMORY;
    add_spare(heap, block);
  }
  return PDRT_OK;
}

void pdrt_heap_free_spares(pdrt_heap *heap) {
  while (heap->spares) {
    pdrt_block *spare = heap->spares;
    heap->spares = spare->next;
    pdrt_host_free(spare);
  }
}

inline pdrt_block *pdrt_heap_split(pdrt_heap *heap, pdrt_block *block, size_t size) {
  pdrt_block *rest = heap->spares;
  heap->spares = rest->next;
  rest->size = block->size - size;
  rest->below = block;
  rest->above = block->above;
  rest->stamp = block->stamp;
  rest->address = block->address + size;
  rest->segment = block->segment;
  if (rest->above) rest->above->below = rest;
  block->above = rest;
  block->size = size;
  return rest;
}

inline void pdrt_heap_join(pdrt_heap *heap, pdrt_block *block) {
  pdrt_block *upper = block->above;
  block->size += upper->size;
  block->above = upper->above;
  if (block->above) block->above->below = block;
  add_spare(heap, upper);
}

pdrt_block *pdrt_heap_next_block(const pdrt_heap *heap, const pdrt_block *block) {
  if (block && block->above) return block->above;
  const pdrt_segment *segment = block ? block->segment->next : heap->segments;
  return segment ? segment->first : NULL;
}

/* ---- Accounts ---- */

static inline void count_up(size_t *value, size_t *peak, size_t bytes) {
  *value += bytes;
  *peak = *value > *peak ? *value : *peak;
}

static inline void notify(const pdrt_heap *heap) {
  const pdrt_memory_observer *observer = &heap->observer;
  if (observer->changed) {
    observer->changed(observer->user, heap->counts.live, heap->counts.reserved);
  }
}

static void set_owner(pdrt_block *block, const char *owner) {
  size_t length = strnlen(owner, PDRT_OWNER_CAPACITY - 1);
  while (length && (owner[length] & 0xc0) == 0x80) length--;
  memcpy(block->owner, owner, length);
  block->owner[length] = '\0';
}

/* ---- Shelving ---- */

static inline bool can_merge(const pdrt_heap *heap, const pdrt_block *block,
                             const pdrt_shelf *shelf, bool absorbs_idle) {
  if (absorbs_idle) return pdrt_heap_can_use(heap, block, shelf);
  return block && block->state == PDRT_BLOCK_FREE && block->shelf == shelf;
}

/* Merges a block with its neighbours on the shelf. The whole has the latest of their stamps. */
static inline void shelve(pdrt_heap *heap, pdrt_block *block, pdrt_shelf *shelf, uint64_t stamp,
                          bool absorbs_idle) {
  if (stamp > shelf->last_stamp) shelf->last_stamp = stamp;
  while (can_merge(heap, block->above, shelf, absorbs_idle)) {
    pdrt_shelf_remove(block->above);
    if (block->above->stamp > stamp) stamp = block->above->stamp;
    pdrt_heap_join(heap, block);
  }
  while (can_merge(heap, block->below, shelf, absorbs_idle)) {
    block = block->below;
    pdrt_shelf_remove(block);
    if (block->stamp > stamp) stamp = block->stamp;
    pdrt_heap_join(heap, block);
  }
  block->stamp = stamp;
  pdrt_shelf_insert(shelf, block);
}

void pdrt_heap_add_memory(pdrt_heap *heap, pdrt_block *block, pdrt_shelf *shelf) {
  pdrt_memory_statistics *counts = &heap->counts;
  counts->backend_allocations++;
  count_up(&counts->reserved, &counts->peak_reserved, block->size);
  counts->cached += block->size;
  shelve(heap, block, shelf, 0, true);
  notify(heap);
}

void pdrt_heap_subtract_memory(pdrt_heap *heap, size_t bytes) {
  heap->counts.cached -= bytes;
  heap->counts.reserved -= bytes;
  notify(heap);
}

/* Whether all unfinished uses of a released block are covered by its stamp. */
static inline bool stamp_covers_uses(pdrt_block *block) {
  pdrt_record *record = &block->buffer.record;
  const pdrt_use *uses = pdrt_record_uses(record);
  for (uint32_t i = 0; i < record->count; i++) {
    bool is_covered = uses[i].track == block->track && uses[i].last <= block->stamp;
    if (!is_covered && !pdrt_track_reached(uses[i].track, uses[i].last)) return false;
  }
  if (record->spill) pdrt_record_clear(record);
  return true;
}

/* Caches a released block that is in no list, unless it has to be pending. */
static inline bool try_to_cache(pdrt_heap *heap, pdrt_block *block) {
  pdrt_shelf *shelf = heap->pressure ? &heap->idle : block->shelf;
  uint64_t stamp = pdrt_track_reached(block->track, block->stamp) ? 0 : block->stamp;
  if (stamp && shelf == &heap->idle) return false;
  if (!stamp_covers_uses(block)) return false;
  count_up(&heap->counts.cached, &heap->counts.peak_cached, block->size);
  shelve(heap, block, shelf, stamp, false);
  return true;
}

void pdrt_heap_give(pdrt_heap *heap, pdrt_block *block) {
  pdrt_memory_statistics *counts = &heap->counts;
  counts->live -= block->buffer.bytes;
  counts->padding -= block->size - block->buffer.bytes;
  counts->live_blocks--;
  if (heap->recorder) pdrt_recorder_end(heap->recorder, block->log_entry);
  if (!try_to_cache(heap, block)) {
    block->state = PDRT_BLOCK_PENDING;
    pdrt_block_push(&heap->pending, block);
    heap->pending_count++;
    count_up(&counts->pending, &counts->peak_pending, block->size);
  }
  notify(heap);
}

/* ---- Taking ---- */

/* A small block that outlives its neighbours keeps the whole segment from being given back. That
 * matters only for a segment that is a good part of all the room. Refusing to cut up lesser ones
 * too would cost either more memory or calls to the backend in every step. */
static inline bool would_strand_segment(const pdrt_heap *heap, const pdrt_block *block,
                                        size_t size) {
  if (!pdrt_block_fills_segment(block) || block->segment->is_range) return false;
  uint64_t device_bytes = heap->context->info.memory_bytes;
  size_t room =
      device_bytes && device_bytes < heap->counts.limit ? device_bytes : heap->counts.limit;
  return block->size > PDRT_HEAP_SMALL_SEGMENT && block->size > room / GOOD_PARTS &&
         size < block->size / 2;
}

static pdrt_block *search_whole_shelf(const pdrt_heap *heap, const pdrt_shelf *shelf, size_t size) {
  pdrt_block *block = pdrt_shelf_first_from(shelf, pdrt_shelf_bin(size));
  while (block && (block->size < size || would_strand_segment(heap, block, size))) {
    block = pdrt_shelf_next(block);
  }
  return block;
}

static inline pdrt_block *find_hole(const pdrt_heap *heap, const pdrt_shelf *shelf, size_t size) {
  pdrt_block *hole = pdrt_shelf_find(shelf, size);
  if (hole && !would_strand_segment(heap, hole, size)) return hole;
  return search_whole_shelf(heap, shelf, size);
}

static pdrt_status add_shelf(pdrt_heap *heap, pdrt_track *track) {
  PDRT_TRY(PDRT_RESERVE(heap->shelves, heap->shelf_capacity, track->index + 1));
  pdrt_shelf *shelf = PDRT_NEW(pdrt_shelf);
  if (!shelf) return PDRT_OUT_OF_HOST_MEMORY;
  shelf->track = track;
  heap->shelves[track->index] = shelf;
  return PDRT_OK;
}

static inline pdrt_shelf *shelf_of_track(const pdrt_heap *heap, const pdrt_track *track) {
  return track->index < heap->shelf_capacity ? heap->shelves[track->index] : NULL;
}

/* Gets all the host memory that taking the block and giving it back will need. */
static inline pdrt_status prepare(pdrt_heap *heap, const pdrt_request *request) {
  if (!heap->spares) PDRT_TRY(pdrt_heap_stock(heap, 1));
  if (!shelf_of_track(heap, request->track)) PDRT_TRY(add_shelf(heap, request->track));
  if (heap->recorder) PDRT_TRY(pdrt_recorder_reserve(heap->recorder));
  return request->is_buffer ? PDRT_OK : pdrt_address_table_reserve(&heap->addresses);
}

static inline void make_live(pdrt_heap *heap, pdrt_block *block, const pdrt_request *request) {
  block->state = PDRT_BLOCK_LIVE;
  block->track = request->track;
  block->buffer.bytes = request->bytes;
  block->owner[0] = '\0';
  if (request->owner) set_owner(block, request->owner);
  if (!request->is_buffer) {
    pdrt_address_table_add(&heap->addresses, block);
  } else if (heap->buffer_count++ == 0) {
    pdrt_ref_retain(heap->context->owner);
  }

  pdrt_memory_statistics *counts = &heap->counts;
  counts->cached -= block->size;
  count_up(&counts->cached, &counts->peak_cached, 0); /* the heap may just have grown */
  count_up(&counts->live, &counts->peak_live, request->bytes);
  count_up(&counts->padding, &counts->peak_padding, block->size - request->bytes);
  counts->live_blocks++;
  counts->allocations++;
  if (heap->recorder) block->log_entry = pdrt_recorder_begin(heap->recorder, request->bytes);
  notify(heap);
}

pdrt_status pdrt_heap_take(pdrt_heap *heap, const pdrt_request *request, pdrt_block **out_block) {
  *out_block = NULL;
  PDRT_TRY(prepare(heap, request));
  if (request->bytes > PDRT_HEAP_MAX_BYTES) return PDRT_OK;
  size_t size = pdrt_round_up(request->bytes, heap->alignment);
  pdrt_shelf *shelf = pdrt_heap_shelf_for(heap, request);
  pdrt_block *block = find_hole(heap, shelf, size);
  if (!block) block = find_hole(heap, &heap->idle, size);
  if (!block) return PDRT_OK;

  pdrt_shelf_remove(block);
  if (block->size > size) pdrt_shelf_insert(block->shelf, pdrt_heap_split(heap, block, size));
  block->shelf = shelf;
  make_live(heap, block, request);
  *out_block = block;
  return PDRT_OK;
}

/* ---- Settling ---- */

void pdrt_heap_settle(pdrt_heap *heap) {
  pdrt_block *block = heap->pending;
  heap->pending = NULL;
  for (pdrt_block *next; block; block = next) {
    next = block->next;
    size_t size = block->size;
    if (try_to_cache(heap, block)) {
      heap->counts.pending -= size;
      heap->pending_count--;
    } else {
      pdrt_block_push(&heap->pending, block);
    }
  }
  heap->pending_allowance = 2 * heap->pending_count + LEAST_PENDING_ALLOWANCE;
}

static bool is_finished(const pdrt_heap *heap, const pdrt_block *block) {
  (void)heap;
  return pdrt_shelf_is_finished(block);
}

static bool touches_idle(const pdrt_heap *heap, const pdrt_block *block) {
  return pdrt_heap_can_use(heap, block->below, NULL) || pdrt_heap_can_use(heap, block->above, NULL);
}

/* The chosen blocks all leave before any is shelved again, since merging would upset the walk. */
static void move_blocks(pdrt_heap *heap, pdrt_shelf *from, pdrt_shelf *to,
                        bool (*is_chosen)(const pdrt_heap *heap, const pdrt_block *block)) {
  pdrt_block *moving = NULL;
  for (pdrt_block *block = pdrt_shelf_first_from(from, 0), *next; block; block = next) {
    next = pdrt_shelf_next(block);
    if (!is_chosen(heap, block)) continue;
    pdrt_shelf_remove(block);
    block->state = PDRT_BLOCK_MOVING;
    pdrt_block_push(&moving, block);
  }
  for (pdrt_block *block = moving, *next; block; block = next) {
    next = block->next;
    shelve(heap, block, to, to == from ? block->stamp : 0, true);
  }
}

void pdrt_heap_pool(pdrt_heap *heap, const pdrt_shelf *kept) {
  for (size_t i = 0; i < heap->shelf_capacity; i++) {
    pdrt_shelf *shelf = heap->shelves[i];
    if (shelf && shelf != kept) move_blocks(heap, shelf, &heap->idle, is_finished);
  }
}

void pdrt_heap_absorb(pdrt_heap *heap, pdrt_shelf *shelf) {
  if (shelf != &heap->idle && heap->idle.filled_words) {
    move_blocks(heap, shelf, shelf, touches_idle);
  }
}

/* The latest count on the track that any released block waits for. */
static uint64_t last_awaited(pdrt_heap *heap, const pdrt_track *track) {
  const pdrt_shelf *shelf = shelf_of_track(heap, track);
  uint64_t last = shelf && shelf->filled_words ? shelf->last_stamp : 0;
  for (pdrt_block *block = heap->pending; block; block = block->next) {
    if (block->track == track && block->stamp > last) last = block->stamp;
    const pdrt_use *uses = pdrt_record_uses(&block->buffer.record);
    for (uint32_t i = 0; i < block->buffer.record.count; i++) {
      if (uses[i].track == track && uses[i].last > last) last = uses[i].last;
    }
  }
  return last;
}

pdrt_status pdrt_heap_follow_work(pdrt_heap *heap, bool wait) {
  pdrt_status status = PDRT_OK;
  for (pdrt_track *track = heap->timeline->tracks; track; track = track->next) {
    if (pdrt_track_reached(track, track->submitted)) continue;
    pdrt_latch_lock(&heap->latch);
    uint64_t last = last_awaited(heap, track);
    pdrt_latch_unlock(&heap->latch);
    if (wait) {
      pdrt_status waited = pdrt_track_wait(track, last);
      if (status == PDRT_OK) status = waited;
    } else {
      pdrt_track_poll(track, last);
    }
  }
  return status;
}
