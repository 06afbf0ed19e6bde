#include "timeline/timeline.h"

#include "base/host_memory.h"
#include "timeline/completion.h"

static void survive_fork(pdrt_fork_guard *guard, pdrt_fork_stage stage) {
  if (stage != PDRT_FORKED_CHILD) return;
  pdrt_timeline *timeline = PDRT_CONTAINER_OF(guard, pdrt_timeline, fork_guard);
  pthread_cond_init(&timeline->ticket_ended, NULL);
  timeline->sleepers = 0;
  for (pdrt_track *track = timeline->tracks; track; track = track->next) {
    pdrt_track_forget_threads(track);
  }
}

pdrt_status pdrt_timeline_create(pdrt_timeline **out_timeline) {
  pdrt_timeline *timeline = PDRT_NEW(pdrt_timeline);
  if (!timeline) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_status status = pdrt_completion_create(&timeline->completion);
  if (status != PDRT_OK) {
    pdrt_host_free(timeline);
    return status;
  }
  pdrt_fork_guard_init(&timeline->fork_guard, &timeline->mutex, PDRT_LOCK_TIMELINE, survive_fork);
  pthread_cond_init(&timeline->ticket_ended, NULL);
  *out_timeline = timeline;
  return PDRT_OK;
}

void pdrt_timeline_destroy(pdrt_timeline *timeline) {
  if (!timeline) return;
  pdrt_completion_destroy(timeline->completion);
  for (pdrt_track *track = timeline->tracks, *next; track; track = next) {
    next = track->next;
    pdrt_fork_guard_destroy(&track->fork_guard);
    pdrt_host_free(track->waited);
    pdrt_host_free(track);
  }
  pthread_cond_destroy(&timeline->ticket_ended);
  pdrt_fork_guard_destroy(&timeline->fork_guard);
  pdrt_host_free(timeline);
}

static bool change_state(pdrt_track *track, pdrt_track_state from, pdrt_track_state to) {
  pthread_mutex_lock(&track->timeline->mutex);
  bool changes = track->state == from;
  if (changes) track->state = to;
  pthread_mutex_unlock(&track->timeline->mutex);
  return changes;
}

static void retire(pdrt_track *track) {
  pdrt_track_retire(track);
  pdrt_checks_harvest(track);
  pthread_mutex_lock(&track->timeline->mutex);
  pdrt_checks_disown(&track->checks);
  track->is_shared = false;
  track->state = PDRT_TRACK_FREE;
  pthread_mutex_unlock(&track->timeline->mutex);
}

static void retire_if_finished(pdrt_track *track) {
  if (!change_state(track, PDRT_TRACK_DRAINING, PDRT_TRACK_RETIRING)) return;
  if (pdrt_track_poll(track, track->submitted)) {
    retire(track);
  } else {
    change_state(track, PDRT_TRACK_RETIRING, PDRT_TRACK_DRAINING);
  }
}

static pdrt_status add_free_track(pdrt_timeline *timeline) {
  pdrt_track *track = PDRT_NEW(pdrt_track);
  if (!track) return PDRT_OUT_OF_HOST_MEMORY;
  track->timeline = timeline;
  pdrt_fork_guard_init(&track->fork_guard, &track->mutex, PDRT_LOCK_TRACK, NULL);
  pthread_mutex_lock(&timeline->mutex);
  track->next = timeline->tracks;
  track->index = track->next ? track->next->index + 1 : 0;
  timeline->tracks = track;
  pthread_mutex_unlock(&timeline->mutex);
  return PDRT_OK;
}

/* Gives NULL if no track is free to serve the context. */
static pdrt_track *take_free_track(pdrt_timeline *timeline, const pdrt_context *context,
                                   bool is_inline) {
  pthread_mutex_lock(&timeline->mutex);
  pdrt_track *track = timeline->tracks;
  for (; track; track = track->next) {
    const pdrt_context *served = track->context;
    if (track->state == PDRT_TRACK_FREE && (!served || served == context)) break;
  }
  if (track) {
    track->state = PDRT_TRACK_OPEN;
    track->context = context;
    track->is_inline = is_inline;
  }
  pthread_mutex_unlock(&timeline->mutex);
  return track;
}

pdrt_status pdrt_timeline_open_track(pdrt_timeline *timeline, const pdrt_context *context,
                                     pdrt_backend_stream *handle, bool is_inline,
                                     pdrt_track **out_track) {
  for (pdrt_track *track = timeline->tracks; track; track = track->next) {
    if (track->context == context) retire_if_finished(track);
  }
  pdrt_track *track;
  while (!(track = take_free_track(timeline, context, is_inline))) {
    PDRT_TRY(add_free_track(timeline));
  }

  pthread_mutex_lock(&track->mutex);
  track->handle = handle;
  pthread_mutex_unlock(&track->mutex);
  *out_track = track;
  return PDRT_OK;
}

void pdrt_timeline_close_track(pdrt_track *track, bool wait) {
  /* Counts what the host queued, so that the final event covers it. */
  pdrt_track_now(track);
  change_state(track, PDRT_TRACK_OPEN, wait ? PDRT_TRACK_RETIRING : PDRT_TRACK_DRAINING);
  if (wait) {
    retire(track);
  } else {
    retire_if_finished(track);
  }
}

pdrt_status pdrt_timeline_wait_context(pdrt_timeline *timeline, const pdrt_context *context) {
  pdrt_status status = PDRT_OK;
  /* The second round is for deferred releases that moved from one track to another in the first. */
  for (int round = 0; round < 2; round++) {
    for (pdrt_track *track = timeline->tracks; track; track = track->next) {
      if (track->context != context) continue;
      pdrt_status drained = pdrt_track_drain(track);
      pdrt_status flushed = pdrt_completion_flush(track);
      if (status == PDRT_OK) status = drained != PDRT_OK ? drained : flushed;
      retire_if_finished(track);
    }
  }
  if (status != PDRT_OK) return status;
  return pdrt_faults_report(timeline, (pdrt_fault_filter){.context = context});
}

static void destroy_marker(const pdrt_context *context, pdrt_marker *marker) {
  if (marker->event) context->table.event_destroy(context->handle, marker->event);
  *marker = (pdrt_marker){0};
}

pdrt_fault pdrt_timeline_close_context(pdrt_timeline *timeline, const pdrt_context *context) {
  for (pdrt_track *track = timeline->tracks; track; track = track->next) {
    if (track->context != context) continue;
    if (change_state(track, PDRT_TRACK_DRAINING, PDRT_TRACK_RETIRING)) retire(track);
  }
  pdrt_fault unreported = pdrt_faults_orphan(timeline, context);
  for (pdrt_track *track = timeline->tracks; track; track = track->next) {
    if (track->context != context) continue;
    if (!pdrt_completion_is_caller(timeline)) (void)pdrt_completion_flush(track);
    pdrt_checks_close(track);
    pthread_mutex_lock(&track->mutex);
    destroy_marker(context, &track->fence);
    destroy_marker(context, &track->probe);
    pthread_mutex_unlock(&track->mutex);
    pthread_mutex_lock(&timeline->mutex);
    track->context = NULL;
    pthread_mutex_unlock(&timeline->mutex);
  }
  pdrt_faults_drop_orphan(timeline);
  return unreported;
}
