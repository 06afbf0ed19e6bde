/* Making, viewing and giving back memory. */
#include "model/steps.h"

pdrt_status step_make_storage(worker *self) {
  model_view made;
  model_place place = one_in(self, 2) ? ON_DEVICE : one_in(self, 2) ? ON_HOST : MIRRORED;
  return make_view(self, place, self->type, any_count(self) + any_count(self), &made);
}

pdrt_status step_publish_slice(worker *self) {
  model_view part;
  PDRT_TRY(take_view(self, (model_wish){self->type, any_count(self), ANYWHERE, PDRT_READ}, &part));
  step_publish(self, part);
  return PDRT_OK;
}

static void release_owner(void *vector, void *address) {
  (void)address;
  pdrt_vector_release(vector);
  promise_kept();
}

/* A second buffer over the same addresses. */
pdrt_status step_wrap_again(worker *self) {
  model_view part;
  PDRT_TRY(take_view(self, (model_wish){self->type, any_count(self), PLAIN, PDRT_READ}, &part));
  pdrt_vector *owner = part.handle.pointer, **alias = HOLD(self, vector);
  void *address;
  PDRT_TRY(pdrt_vector_address(owner, 0, &address));
  pdrt_vector_retain(owner);
  promise_made();
  require_ok(pdrt_vector_wrap(self->device, pdrt_buffer_kind(pdrt_vector_buffer(owner)), address,
                              self->type, pdrt_shape_1d(part.count), release_owner, owner, alias));
  part.handle.pointer = *alias;
  step_publish(self, part);
  return PDRT_OK;
}

/* A slice that shrinks keeps its elements; one that outgrows its range leaves them alone. */
pdrt_status step_resize(worker *self) {
  model_view part;
  PDRT_TRY(take_view(self, (model_wish){self->type, any_count(self), 1u << ON_DEVICE}, &part));
  size_t count = 1 + below(self, 2 * part.count);
  PDRT_TRY(pdrt_vector_resize(part.handle.pointer, pdrt_shape_1d(count)));
  if (count > part.count) {
    part.storage = step_storage(self, ON_DEVICE, self->type, count);
    part.start = 0;
    PDRT_TRY(pdrt_vector_zero(part.handle.pointer, self->stream));
  }
  part.count = count;
  step_publish(self, part);
  return PDRT_OK;
}

/* The slot is the mode. One with a side stream serves the default stream. */
static pdrt_status find_collector(worker *self, size_t mode, pdrt_collector **out_collector) {
  *out_collector = step_shared(self, KIND_collector, mode);
  if (*out_collector && !one_in(self, 40)) return PDRT_OK;
  static const int64_t thresholds[] = {0, 3000, 100000, -1};
  pdrt_collector_options options = {sizeof options, (pdrt_collector_mode)mode,
                                    .threshold = thresholds[below(self, COUNT_OF(thresholds))]};
  if (mode == PDRT_COLLECTOR_STREAM) options.stream = self->stream;
  pdrt_collector **made = HOLD(self, collector);
  PDRT_TRY(pdrt_collector_create(self->device, &options, made));
  step_share(self, (model_handle){KIND_collector, *made}, mode);
  *out_collector = *made;
  return PDRT_OK;
}

pdrt_status step_collect_buffer(worker *self) {
  pdrt_collector *collector;
  model_view part;
  PDRT_TRY(find_collector(self, below(self, SHARED_SLOTS), &collector));
  PDRT_TRY(take_view(self, (model_wish){self->type, 1, PLAIN, PDRT_READ}, &part));
  pdrt_buffer *buffer = pdrt_vector_buffer(part.handle.pointer);
  pdrt_buffer_retain(buffer);
  require_ok(pdrt_collector_add_buffers(collector, &buffer, 1, NULL, NULL));
  return PDRT_OK;
}

/* An object of the host's that queued work still writes. */
pdrt_status step_collect_probe(worker *self) {
  pdrt_collector *collector;
  probe *queued;
  bool is_aside = one_in(self, 2);
  PDRT_TRY(find_collector(self, is_aside ? PDRT_COLLECTOR_SIDE_STREAM : PDRT_COLLECTOR_STREAM,
                          &collector));
  pdrt_stream *stream =
      is_aside ? pdrt_device_stream(self->device) : pdrt_collector_stream(collector);
  PDRT_TRY(probe_start(self, stream, "a collector's release", &queued));
  pdrt_garbage garbage = {queued, probe_finish, below(self, 2000)};
  require_ok(pdrt_collector_add(collector, &garbage, 1, NULL, NULL));
  return PDRT_OK;
}

pdrt_status step_tend_collector(worker *self) {
  pdrt_collector *collector;
  PDRT_TRY(find_collector(self, below(self, SHARED_SLOTS), &collector));
  if (one_in(self, 2)) return pdrt_collector_flush(collector);
  return one_in(self, 2) ? pdrt_collector_wait(collector) : pdrt_collector_reset(collector);
}

pdrt_status step_trim(worker *self) {
  return pdrt_allocator_trim(self->device);
}

pdrt_status step_set_limit(worker *self) {
  if (!self->world->has_limits) return PDRT_OK;
  return pdrt_allocator_set_limit(self->device, one_in(self, 3) ? SIZE_MAX : below(self, 9) << 20);
}

/* Takes nearly all the room that a limit leaves, until this thread's next such step. The steps in
 * between must reclaim memory, or fail cleanly. */
pdrt_status step_squeeze(worker *self) {
  pdrt_vector_array *old = *HOLD(self, vector_array) = self->hoard;
  self->hoard = NULL;
  if (old || !self->world->has_limits) return PDRT_OK;
  pdrt_memory_statistics now = {sizeof now};
  PDRT_TRY(pdrt_allocator_statistics(self->device, PDRT_MEMORY_DEVICE, &now));
  PDRT_TRY(pdrt_allocator_set_limit(self->device, now.reserved));
  PDRT_TRY(pdrt_vector_array_create(0, &self->hoard));
  for (size_t left = below(self, 100); left && now.largest_hole; left--) {
    pdrt_vector *filler;
    PDRT_TRY(pdrt_vector_create(self->device, PDRT_U8, pdrt_shape_1d(now.largest_hole), &filler));
    require_ok(pdrt_vector_array_append(self->hoard, filler));
    pdrt_vector_release(filler);
    PDRT_TRY(pdrt_allocator_statistics(self->device, PDRT_MEMORY_DEVICE, &now));
  }
  return PDRT_OK;
}

pdrt_status step_check_accounts(worker *self) {
  pdrt_memory_statistics now = {sizeof now};
  PDRT_TRY(pdrt_allocator_statistics(self->device, (pdrt_memory_kind)below(self, 2), &now));
  require(now.live + now.pending + now.cached + now.padding == now.reserved);
  require(now.reserved <= now.limit && now.reserved <= now.peak_reserved);
  require(now.live <= now.peak_live && now.largest_hole <= now.cached);
  return one_in(self, 10) ? pdrt_allocator_reset_peaks(self->device) : PDRT_OK;
}
