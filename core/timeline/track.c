#include "timeline/track.h"

#include <sched.h>

#include "base/host_memory.h"

/* A ticket on an asynchronous stream lasts about as long as this many reads. */
enum { SPINS_BEFORE_SLEEP = 2000 };

void pdrt_track_advance(pdrt_track *track, uint64_t count) {
  uint64_t known = atomic_load(&track->completed);
  while (known < count && !atomic_compare_exchange_weak(&track->completed, &known, count)) continue;
}

void pdrt_track_await_issued(pdrt_track *track, uint64_t count) {
  for (int spin = 0; spin < SPINS_BEFORE_SLEEP; spin++) {
    if (atomic_load_explicit(&track->issued, memory_order_acquire) >= count) return;
  }
  pdrt_timeline *timeline = track->timeline;
  pthread_mutex_lock(&timeline->mutex);
  atomic_fetch_add(&timeline->sleepers, 1);
  while (atomic_load(&track->issued) < count) {
    pthread_cond_wait(&timeline->ticket_ended, &timeline->mutex);
  }
  atomic_fetch_sub(&timeline->sleepers, 1);
  pthread_mutex_unlock(&timeline->mutex);
}

/* Makes the marker cover all that has been issued. The track's mutex is held. */
static pdrt_status record_marker(pdrt_track *track, pdrt_marker *marker) {
  const pdrt_context *context = track->context;
  if (!marker->event) PDRT_TRY(context->table.event_create(context->handle, 0, &marker->event));
  uint64_t count = atomic_load(&track->issued);
  PDRT_TRY(context->table.event_record(context->handle, marker->event, track->handle));
  marker->count = count;
  return PDRT_OK;
}

static void query_probe(pdrt_track *track) {
  if (pdrt_track_reached(track, track->probe.count)) return;
  const pdrt_context *context = track->context;
  bool complete = false;
  pdrt_status status = context->table.event_query(context->handle, track->probe.event, &complete);
  if (status == PDRT_OK && complete) pdrt_track_advance(track, track->probe.count);
}

bool pdrt_track_poll(pdrt_track *track, uint64_t count) {
  if (pdrt_track_reached(track, count)) return true;
  pthread_mutex_lock(&track->mutex);
  query_probe(track);
  /* A probe in flight is left alone: moving it forward each time, it might never complete. */
  bool probe_is_free = pdrt_track_reached(track, track->probe.count);
  if (probe_is_free && atomic_load(&track->issued) >= count && !pdrt_track_reached(track, count) &&
      record_marker(track, &track->probe) == PDRT_OK) {
    query_probe(track);
  }
  pthread_mutex_unlock(&track->mutex);
  return pdrt_track_reached(track, count);
}

/* A wait that fails says nothing of the work, unless the device has failed for good. That error is
 * sticky, so a second wait tells the two apart: after it, the work has finished or never will. */
static pdrt_status wait_on_handle(const pdrt_context *context, pdrt_backend_stream *handle,
                                  bool *out_is_lost) {
  pdrt_status status = context->table.stream_wait(context->handle, handle);
  *out_is_lost =
      status != PDRT_OK && context->table.stream_wait(context->handle, handle) != PDRT_OK;
  return status;
}

/* Call it before the track advances over the work, which will then pass for finished. */
static void note_lost(pdrt_track *track, uint64_t count) {
  pthread_mutex_lock(&track->timeline->mutex);
  uint64_t completed = atomic_load(&track->completed);
  if (count > completed && count > track->lost_until) {
    if (completed > track->lost_until) track->lost_after = completed;
    track->lost_until = count;
  }
  pthread_mutex_unlock(&track->timeline->mutex);
}

/* Waits for all that has been issued. It must not wait for later tickets: the caller may hold one
 * that they wait for. */
static pdrt_status wait_for_issued(pdrt_track *track) {
  pthread_mutex_lock(&track->mutex);
  pdrt_backend_stream *handle = track->is_inline ? NULL : track->handle;
  uint64_t count = atomic_load(&track->issued);
  if (handle) track->handle_users++;
  pthread_mutex_unlock(&track->mutex);
  if (!handle) return PDRT_OK;

  bool is_lost;
  pdrt_status status = wait_on_handle(track->context, handle, &is_lost);
  if (is_lost) note_lost(track, count);
  pdrt_track_advance(track, count);
  pthread_mutex_lock(&track->mutex);
  track->handle_users--;
  pthread_mutex_unlock(&track->mutex);
  return status;
}

pdrt_status pdrt_track_wait(pdrt_track *track, uint64_t count) {
  if (pdrt_track_reached(track, count)) return PDRT_OK;
  pdrt_track_await_issued(track, count);
  return pdrt_track_reached(track, count) ? PDRT_OK : wait_for_issued(track);
}

pdrt_status pdrt_track_drain(pdrt_track *track) {
  pdrt_track_await_issued(track, atomic_load(&track->submitted));
  return wait_for_issued(track);
}

bool pdrt_track_has_followed(const pdrt_track *track, pdrt_track *other, uint64_t count) {
  return other == track || pdrt_track_reached(other, count) ||
         (other->index < track->waited_capacity && track->waited[other->index] >= count);
}

/* Without room for the note, the next conflict merely waits again. */
void pdrt_track_note_followed(pdrt_track *track, const pdrt_track *other, uint64_t count) {
  if (PDRT_RESERVE(track->waited, track->waited_capacity, other->index + 1) == PDRT_OK) {
    track->waited[other->index] = count;
  }
}

/* The mutex of `other` is held. */
static pdrt_status wait_on_fence(pdrt_track *track, pdrt_track *other, uint64_t count) {
  if (pdrt_track_reached(other, count)) return PDRT_OK;
  if (other->fence.count < count) PDRT_TRY(record_marker(other, &other->fence));
  const pdrt_context *context = track->context;
  PDRT_TRY(context->table.stream_wait_event(context->handle, track->handle, other->fence.event));
  pdrt_track_note_followed(track, other, other->fence.count);
  return PDRT_OK;
}

pdrt_status pdrt_track_follow(pdrt_track *track, pdrt_track *other, uint64_t count) {
  if (pdrt_track_has_followed(track, other, count)) return PDRT_OK;
  if (track->is_inline || track->context != other->context) return pdrt_track_wait(other, count);

  pdrt_track_await_issued(other, count);
  pthread_mutex_lock(&other->mutex);
  pdrt_status status = wait_on_fence(track, other, count);
  pthread_mutex_unlock(&other->mutex);
  /* The records already say that this track comes second, so make it true even on failure. */
  if (status != PDRT_OK) (void)pdrt_track_wait(other, count);
  return status;
}

void pdrt_track_forget_threads(pdrt_track *track) {
  track->handle_users = 0;
  if (track->issued == track->submitted) return;
  track->issued = track->submitted;
  if (track->is_inline) track->completed = track->submitted;
  /* The ticket's holder may have been replacing these notes, so they cannot even be freed. */
  track->waited = NULL;
  track->waited_capacity = 0;
}

void pdrt_track_retire(pdrt_track *track) {
  const pdrt_context *context = track->context;
  (void)pdrt_track_drain(track);

  pthread_mutex_lock(&track->mutex);
  pdrt_backend_stream *handle = track->handle;
  track->handle = NULL;
  while (track->handle_users) {
    pthread_mutex_unlock(&track->mutex);
    sched_yield();
    pthread_mutex_lock(&track->mutex);
  }
  pthread_mutex_unlock(&track->mutex);

  /* A callback may have been queued during the first wait. None can be now. */
  bool is_lost;
  if (!track->is_inline) (void)wait_on_handle(context, handle, &is_lost);
  context->table.stream_destroy(context->handle, handle);
}
