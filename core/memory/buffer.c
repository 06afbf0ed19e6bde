/* Buffers from the allocator, and what all buffers do. */
#include "memory/buffer.h"

#include "base/host_memory.h"
#include "memory/allocator.h"

static void destroy(pdrt_ref *ref) {
  pdrt_block *block = PDRT_CONTAINER_OF(ref, pdrt_block, buffer.ref);
  pdrt_heap *heap = block->heap;
  pdrt_ref *owner = heap->context->owner;
  if (block->buffer.record.region) pdrt_record_unshare(heap->timeline, &block->buffer.record);
  uint64_t stamp = pdrt_track_now(block->track);

  pdrt_latch_lock(&heap->latch);
  block->stamp = stamp;
  pdrt_heap_give(heap, block);
  bool was_last = --heap->buffer_count == 0;
  pdrt_latch_unlock(&heap->latch);
  if (was_last) pdrt_ref_release(owner);
}

pdrt_status pdrt_buffer_allocate(pdrt_memory *memory, pdrt_memory_kind kind, size_t bytes,
                                 pdrt_track *track, const char *owner, pdrt_buffer **out_buffer) {
  if (!bytes) return pdrt_buffer_adopt(memory, kind, NULL, 0, NULL, NULL, out_buffer);
  pdrt_request request = {bytes, track, owner, .needs_idle = kind == PDRT_MEMORY_PINNED,
                          .is_buffer = true};
  pdrt_block *block;
  PDRT_TRY(pdrt_memory_take(memory, pdrt_memory_heap(memory, kind), &request, &block));

  pdrt_buffer *buffer = &block->buffer;
  pdrt_ref_init(&buffer->ref, destroy);
  buffer->address = block->address;
  buffer->kind = kind;
  /* Other streams and the host must wait for what the track has yet to do with the memory. A note
   * that is reused has no spill and no region. */
  buffer->record.count = block->stamp != 0;
  buffer->record.own[0] = (pdrt_use){track, block->stamp, block->stamp};
  buffer->record.taint = (pdrt_taint){0};
  *out_buffer = buffer;
  return PDRT_OK;
}

void pdrt_buffer_retain(pdrt_buffer *buffer) {
  if (buffer) pdrt_ref_retain(&buffer->ref);
}

void pdrt_buffer_release(pdrt_buffer *buffer) {
  if (!buffer) return;
  /* Most buffers have one holder, who can do without the atomic subtraction. */
  if (pdrt_ref_is_sole(&buffer->ref)) {
    buffer->ref.destroy(&buffer->ref);
  } else {
    pdrt_ref_release(&buffer->ref);
  }
}

size_t pdrt_buffer_bytes(const pdrt_buffer *buffer) {
  return buffer ? buffer->bytes : 0;
}

pdrt_memory_kind pdrt_buffer_kind(const pdrt_buffer *buffer) {
  return buffer ? buffer->kind : PDRT_MEMORY_DEVICE;
}

pdrt_status pdrt_buffer_address(pdrt_buffer *buffer, void **out_address) {
  PDRT_REQUIRE(buffer);
  PDRT_REQUIRE(out_address);
  PDRT_TRY(pdrt_record_share(buffer->timeline, &buffer->record, buffer->address, buffer->bytes));
  *out_address = buffer->address;
  return PDRT_OK;
}

pdrt_status pdrt_buffer_wait(pdrt_buffer *buffer, pdrt_access access) {
  PDRT_REQUIRE(buffer);
  if ((unsigned)access > PDRT_OVERWRITE) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%d is not a pdrt_access", (int)access);
  }
  return pdrt_record_wait(buffer->timeline, &buffer->record, access);
}
