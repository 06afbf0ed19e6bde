#include "memory/backing.h"

#include <utlist.h>

#include "base/host_memory.h"

/* Holes that have been unmapped still take up addresses, so a range is larger than the device. */
enum { RANGE_BYTES_PER_DEVICE_BYTE = 2 };

enum { RESERVED_PER_SHARED_BYTE = 16, MOST_SHARED_BYTES = 32 << 20 };

/* Neighbouring free blocks and gaps that together can hold a request. */
typedef struct run {
  uintptr_t begin, end;
  pdrt_block *gap;  /* its first; NULL if there is no such run */
  size_t gap_bytes; /* to map of that gap */
  size_t cost;      /* bytes to map in all */
} run;

/* What to give back. */
typedef struct cull {
  size_t wanted;
  run spared;         /* stays mapped */
  size_t outgrown_by; /* if not 0, only segments that are smaller, and are not for small requests */
} cull;

static size_t lesser(size_t a, size_t b) {
  return a < b ? a : b;
}

static size_t room(const pdrt_heap *heap) {
  return heap->counts.limit - heap->counts.reserved;
}

/* ---- Segments and ranges ---- */

/* Makes a segment with one block, which is in no list, out of memory or addresses. */
static pdrt_status open_segment(pdrt_heap *heap, size_t bytes, bool is_range,
                                pdrt_block **out_block) {
  const pdrt_context *context = heap->context;
  pdrt_segment *segment = PDRT_NEW(pdrt_segment);
  pdrt_block *block = segment ? pdrt_heap_new_block(heap) : NULL;
  pdrt_status status = PDRT_OUT_OF_HOST_MEMORY;
  void *address = NULL;
  if (block) {
    pdrt_latch_unlock(&heap->latch);
    status = is_range ? context->table.range_reserve(context->handle, bytes, &address)
                      : context->table.allocate(context->handle, heap->kind, bytes, &address);
    pdrt_latch_lock(&heap->latch);
  }
  if (status != PDRT_OK) {
    pdrt_host_free(block);
    pdrt_host_free(segment);
    return status;
  }
  *segment = (pdrt_segment){.first = block, .is_range = is_range};
  DL_APPEND(heap->segments, segment);
  block->address = address;
  block->size = bytes;
  block->segment = segment;
  *out_block = block;
  return PDRT_OK;
}

/* Returns a segment that is off the heap's list to the backend, and frees its notes. */
static void close_segment(const pdrt_heap *heap, pdrt_segment *segment) {
  const pdrt_context *context = heap->context;
  char *address = segment->first->address;
  size_t bytes = 0;
  for (pdrt_block *block = segment->first, *above; block; block = above) {
    above = block->above;
    bytes += block->size;
    if (block->state == PDRT_BLOCK_PENDING) pdrt_record_clear(&block->buffer.record);
    pdrt_host_free(block);
  }
  if (segment->is_range) {
    context->table.range_release(context->handle, address, bytes);
  } else {
    context->table.free(context->handle, heap->kind, address, bytes);
  }
  pdrt_host_free(segment);
}

static void drop_segment(pdrt_heap *heap, pdrt_segment *segment) {
  DL_DELETE(heap->segments, segment);
  pdrt_latch_unlock(&heap->latch);
  close_segment(heap, segment);
  pdrt_latch_lock(&heap->latch);
}

static void unmap_all(const pdrt_heap *heap, const pdrt_segment *range) {
  const pdrt_context *context = heap->context;
  size_t mapped = 0;
  for (const pdrt_block *block = range->first; block; block = block->above) {
    if (block->state == PDRT_BLOCK_GAP) continue;
    mapped += block->size;
    if (block->above && block->above->state != PDRT_BLOCK_GAP) continue;
    context->table.range_unmap(context->handle, block->address + block->size - mapped, mapped);
    mapped = 0;
  }
}

void pdrt_backing_destroy(pdrt_heap *heap) {
  for (pdrt_segment *segment = heap->segments, *next; segment; segment = next) {
    next = segment->next;
    if (segment->is_range) unmap_all(heap, segment);
    close_segment(heap, segment);
  }
}

static bool is_gap(const pdrt_block *block) {
  return block && block->state == PDRT_BLOCK_GAP;
}

static void add_gap(pdrt_heap *heap, pdrt_block *block) {
  if (is_gap(block->above)) {
    pdrt_block_unlink(block->above);
    pdrt_heap_join(heap, block);
  }
  if (is_gap(block->below)) {
    pdrt_heap_join(heap, block->below);
  } else {
    block->state = PDRT_BLOCK_GAP;
    pdrt_block_push(&heap->gaps, block);
  }
}

/* ---- Shrinking ---- */

/* Takes up to `wanted` bytes of whole pages off the top of a free block, or a whole segment.
 * Returns NULL if it holds neither. Uses two spares. */
static pdrt_block *cut_out(pdrt_heap *heap, pdrt_block *block, size_t wanted) {
  if (!block->segment->is_range) {
    if (!pdrt_block_fills_segment(block)) return NULL;
    pdrt_shelf_remove(block);
    return block;
  }
  size_t page = heap->page_bytes;
  size_t head = -(uintptr_t)block->address & (page - 1);
  if (block->size < head + page) return NULL;
  size_t whole = (block->size - head) & ~(page - 1);
  size_t bytes = wanted < whole ? pdrt_round_up(wanted, page) : whole;
  head += whole - bytes;

  pdrt_shelf *shelf = block->shelf;
  pdrt_shelf_remove(block);
  if (head) {
    pdrt_block *pages = pdrt_heap_split(heap, block, head);
    pdrt_shelf_insert(shelf, block);
    block = pages;
  }
  if (block->size > bytes) pdrt_shelf_insert(shelf, pdrt_heap_split(heap, block, bytes));
  return block;
}

static void give_back(pdrt_heap *heap, pdrt_block *block) {
  if (!block->segment->is_range) {
    drop_segment(heap, block->segment);
    return;
  }
  const pdrt_context *context = heap->context;
  pdrt_latch_unlock(&heap->latch);
  context->table.range_unmap(context->handle, block->address, block->size);
  pdrt_latch_lock(&heap->latch);
  add_gap(heap, block);
}

static bool is_culled(const cull *order, const pdrt_block *block) {
  uintptr_t address = (uintptr_t)block->address;
  if (order->spared.begin <= address && address < order->spared.end) return false;
  bool is_outgrown = PDRT_HEAP_SMALL_SEGMENT < block->size && block->size < order->outgrown_by;
  return (is_outgrown || !order->outgrown_by) && pdrt_shelf_is_finished(block);
}

/* Small holes go first, since large ones can serve more requests. */
static pdrt_status cut_from_shelf(pdrt_heap *heap, pdrt_shelf *shelf, cull *order,
                                  pdrt_block **leaving) {
  pdrt_block *block = pdrt_shelf_first_from(shelf, 0);
  for (pdrt_block *next; block && order->wanted; block = next) {
    next = pdrt_shelf_next(block);
    if (!is_culled(order, block)) continue;
    PDRT_TRY(pdrt_heap_stock(heap, 2));
    pdrt_block *cut = cut_out(heap, block, order->wanted);
    if (!cut) continue;
    cut->state = PDRT_BLOCK_MOVING;
    pdrt_block_push(leaving, cut);
    pdrt_heap_subtract_memory(heap, cut->size);
    order->wanted -= lesser(order->wanted, cut->size);
  }
  return PDRT_OK;
}

static pdrt_status shrink(pdrt_heap *heap, pdrt_shelf *shelf, cull order) {
  pdrt_block *leaving = NULL;
  pdrt_status status = cut_from_shelf(heap, &heap->idle, &order, &leaving);
  if (status == PDRT_OK && shelf != &heap->idle) {
    status = cut_from_shelf(heap, shelf, &order, &leaving);
  }
  for (pdrt_block *next; leaving; leaving = next) {
    next = leaving->next;
    give_back(heap, leaving);
  }
  return status;
}

pdrt_status pdrt_backing_shrink(pdrt_heap *heap, pdrt_shelf *shelf, size_t bytes) {
  pdrt_status status = shrink(heap, shelf, (cull){bytes});
  for (pdrt_block *gap = heap->gaps, *next; gap; gap = next) {
    next = gap->next;
    if (!pdrt_block_fills_segment(gap)) continue;
    pdrt_block_unlink(gap);
    drop_segment(heap, gap->segment);
  }
  return status;
}

/* ---- Growing by pages ---- */

static run run_through(const pdrt_heap *heap, pdrt_block *gap, size_t size,
                       const pdrt_shelf *shelf) {
  const pdrt_block *block = gap;
  while (pdrt_heap_can_use(heap, block->below, shelf)) block = block->below;
  run found = {.begin = (uintptr_t)block->address};
  for (size_t length = 0; length < size; length += block->size, block = block->above) {
    if (is_gap(block)) {
      size_t bytes = lesser(block->size, pdrt_round_up(size - length, heap->page_bytes));
      if (block == gap) found.gap_bytes = bytes;
      found.cost += bytes;
    } else if (!pdrt_heap_can_use(heap, block, shelf)) {
      return (run){0};
    }
  }
  found.end = found.begin + size;
  found.gap = found.gap_bytes ? gap : NULL;
  return found;
}

/* The run that needs the fewest new pages, and of those the lowest. */
static run cheapest_run(const pdrt_heap *heap, size_t size, const pdrt_shelf *shelf) {
  run best = {.cost = pdrt_round_up(size, heap->page_bytes)};
  for (pdrt_block *gap = heap->gaps; gap; gap = gap->next) {
    run found = run_through(heap, gap, size, shelf);
    if (!found.gap) continue;
    bool wins_tie = found.cost == best.cost && found.begin < best.begin;
    if (!best.gap || found.cost < best.cost || wins_tie) best = found;
  }
  return best;
}

static pdrt_status add_range(pdrt_heap *heap, size_t size) {
  size_t device_bytes = lesser(heap->context->info.memory_bytes, PDRT_HEAP_MAX_BYTES / 4);
  size_t bytes = RANGE_BYTES_PER_DEVICE_BYTE * device_bytes;
  if (bytes < size) bytes = size;
  pdrt_block *block;
  PDRT_TRY(open_segment(heap, pdrt_round_up(bytes, heap->page_bytes), true, &block));
  add_gap(heap, block);
  return PDRT_OK;
}

static pdrt_status map_start_of_gap(pdrt_heap *heap, pdrt_block *gap, size_t bytes,
                                    pdrt_shelf *shelf) {
  const pdrt_context *context = heap->context;
  PDRT_TRY(pdrt_heap_stock(heap, 1));
  pdrt_block_unlink(gap);
  gap->state = PDRT_BLOCK_MOVING;
  if (bytes < gap->size) add_gap(heap, pdrt_heap_split(heap, gap, bytes));
  pdrt_latch_unlock(&heap->latch);
  pdrt_status status = context->table.range_map(context->handle, gap->address, bytes);
  pdrt_latch_lock(&heap->latch);
  if (status == PDRT_OK) {
    pdrt_heap_add_memory(heap, gap, shelf);
  } else {
    add_gap(heap, gap);
  }
  return status;
}

static pdrt_status grow_by_pages(pdrt_heap *heap, size_t size, pdrt_shelf *shelf) {
  run best = cheapest_run(heap, size, shelf);
  size_t shortfall = best.cost - lesser(best.cost, room(heap));
  if (!shortfall) {
    if (!best.gap) return add_range(heap, size);
    pdrt_status status = map_start_of_gap(heap, best.gap, best.gap_bytes, shelf);
    if (status != PDRT_OUT_OF_MEMORY) return status;
    shortfall = best.cost;
  }
  size_t reserved = heap->counts.reserved;
  PDRT_TRY(shrink(heap, shelf, (cull){shortfall, best}));
  return heap->counts.reserved < reserved ? PDRT_OK : PDRT_OUT_OF_MEMORY;
}

/* ---- Growing by segments ---- */

static pdrt_status add_segment(pdrt_heap *heap, size_t bytes, pdrt_shelf *shelf) {
  pdrt_block *block;
  PDRT_TRY(open_segment(heap, bytes, false, &block));
  pdrt_heap_add_memory(heap, block, shelf);
  return PDRT_OK;
}

/* Requests that are neither small nor large share segments, because each would waste much of one
 * that was rounded up for it alone. What they share grows with the heap, so a small job stays
 * small. */
static size_t segment_bytes(const pdrt_heap *heap, size_t size) {
  size_t shared = lesser(heap->counts.reserved / RESERVED_PER_SHARED_BYTE, MOST_SHARED_BYTES);
  bool is_middling = size > PDRT_HEAP_SMALL_SEGMENT / 2 && size < shared / 2;
  return pdrt_round_up(is_middling ? shared : size, PDRT_HEAP_SMALL_SEGMENT);
}

/* The new segment takes the place of smaller ones that are free, since it can be cut up to serve
 * their requests. Segments thus only get larger, and a repeated step soon needs no more. */
static pdrt_status grow_by_segment(pdrt_heap *heap, size_t size, pdrt_shelf *shelf) {
  size_t bytes = segment_bytes(heap, size);
  if (!heap->page_bytes && bytes > PDRT_HEAP_SMALL_SEGMENT) {
    PDRT_TRY(shrink(heap, shelf, (cull){bytes, .outgrown_by = bytes}));
  }
  if (bytes > room(heap)) PDRT_TRY(pdrt_backing_shrink(heap, shelf, bytes - room(heap)));
  if (size > room(heap)) return PDRT_OUT_OF_MEMORY;
  pdrt_status status = add_segment(heap, lesser(bytes, room(heap) & ~(heap->alignment - 1)), shelf);
  if (status != PDRT_OUT_OF_MEMORY) return status;
  PDRT_TRY(pdrt_backing_shrink(heap, shelf, SIZE_MAX));
  return add_segment(heap, size, shelf);
}

pdrt_status pdrt_backing_grow(pdrt_heap *heap, const pdrt_request *request) {
  pdrt_shelf *shelf = pdrt_heap_shelf_for(heap, request);
  if (request->bytes > PDRT_HEAP_MAX_BYTES) {
    PDRT_TRY(pdrt_backing_shrink(heap, shelf, SIZE_MAX));
    return PDRT_OUT_OF_MEMORY;
  }
  size_t size = pdrt_round_up(request->bytes, heap->alignment);
  if (heap->page_bytes) {
    pdrt_status status = grow_by_pages(heap, size, shelf);
    if (status != PDRT_OUT_OF_MEMORY) return status;
  }
  return grow_by_segment(heap, size, shelf);
}
