/* Buffers around memory that the host owns. */
#include "base/host_memory.h"
#include "memory/allocator.h"
#include "timeline/completion.h"

typedef struct wrap {
  pdrt_buffer buffer;
  pdrt_deleter deleter;
  void *user;
  pdrt_deferral deferral;
} wrap;

/* The deleter comes last, since it may release the last handle of the runtime. */
static void finish(pdrt_deferral *deferral) {
  wrap *self = PDRT_CONTAINER_OF(deferral, wrap, deferral);
  pdrt_record_unshare(self->buffer.timeline, &self->buffer.record);
  pdrt_record_clear(&self->buffer.record);
  if (self->deleter) self->deleter(self->user, self->buffer.address);
  pdrt_host_free(self);
}

/* Gives the deferral a copy of the uses. The buffer's own record stays shared until they have
 * finished, so that a new wrap of the same memory is still ordered after them. */
static bool copy_uses(wrap *self) {
  const pdrt_buffer *buffer = &self->buffer;
  pdrt_record *copy = &self->deferral.record;
  if (pdrt_record_share(buffer->timeline, copy, buffer->address, buffer->bytes) != PDRT_OK) {
    return false;
  }
  pdrt_record_unshare(buffer->timeline, copy);
  return true;
}

static void destroy(pdrt_ref *ref) {
  wrap *self = PDRT_CONTAINER_OF(ref, wrap, buffer.ref);
  pdrt_buffer *buffer = &self->buffer;
  pdrt_ref *owner = buffer->context->owner;
  if (buffer->bytes && !(self->deleter && copy_uses(self))) {
    (void)pdrt_record_wait(buffer->timeline, &buffer->record, PDRT_OVERWRITE);
  }
  pdrt_defer(&self->deferral);
  pdrt_ref_release(owner);
}

pdrt_status pdrt_buffer_adopt(pdrt_memory *memory, pdrt_memory_kind kind, void *address,
                              size_t bytes, pdrt_deleter deleter, void *user,
                              pdrt_buffer **out_buffer) {
  const pdrt_heap *heap = &memory->device;
  wrap *self = PDRT_NEW(wrap);
  if (!self) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_buffer *buffer = &self->buffer;
  pdrt_status status = pdrt_record_share(heap->timeline, &buffer->record, address, bytes);
  if (status != PDRT_OK) {
    pdrt_host_free(self);
    return status;
  }
  pdrt_ref_init(&buffer->ref, destroy);
  buffer->context = heap->context;
  buffer->timeline = heap->timeline;
  buffer->address = address;
  buffer->bytes = bytes;
  buffer->kind = kind;
  self->deleter = deleter;
  self->user = user;
  self->deferral.release = finish;
  pdrt_ref_retain(heap->context->owner);
  *out_buffer = buffer;
  return PDRT_OK;
}
