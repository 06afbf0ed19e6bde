/* A track counts the submissions to one stream, and knows how many have finished.
 *
 * Tracks last as long as their timeline. One whose stream is gone serves a later stream, with its
 * count running on, so a (track, count) pair never dangles and never comes to mean other work.
 * While a device is open, its tracks serve no other. */
#ifndef PDRT_TIMELINE_TRACK_H
#define PDRT_TIMELINE_TRACK_H

#include "base/fork.h"
#include "timeline/timeline.h"

typedef enum pdrt_track_state {
  PDRT_TRACK_FREE,
  PDRT_TRACK_OPEN,
  PDRT_TRACK_DRAINING, /* its stream was released, but may have work left */
  PDRT_TRACK_RETIRING  /* a thread is destroying its stream */
} pdrt_track_state;

/* A backend event that is recorded only when someone asks about the track. */
typedef struct pdrt_marker {
  pdrt_backend_event *event;
  uint64_t count; /* that it covers */
} pdrt_marker;

typedef struct pdrt_track {
  /* Constant. */
  pdrt_timeline *timeline;
  struct pdrt_track *next;
  size_t index; /* dense, from 0 */

  /* None of these ever falls. */
  _Atomic uint64_t submitted; /* tickets taken */
  _Atomic uint64_t issued;    /* tickets ended: their work is with the backend */
  _Atomic uint64_t completed; /* known to have finished */

  /* Written under the timeline's mutex. */
  pdrt_track_state state;
  _Atomic(const pdrt_context *) context; /* NULL once that has closed */
  atomic_bool is_inline;                 /* work has finished when it is issued */
  atomic_bool is_shared;                 /* the host may queue work that pdrt does not see */
  /* Work after the first count and up to the second was dropped by a device that failed. */
  uint64_t lost_after, lost_until;

  /* Belongs to the holder of the current ticket: by track index, how far this one has waited. */
  uint64_t *waited;
  size_t waited_capacity;
  pdrt_fork_guard fork_guard;

  /* Guards the fields below. Tickets use `handle` without it, since their stream is open. */
  pthread_mutex_t mutex;
  pdrt_backend_stream *handle;
  unsigned handle_users; /* threads that wait on the handle */
  pdrt_marker fence;     /* for other streams to wait on */
  pdrt_marker probe;     /* for the host to query */
  pdrt_checks checks;

  /* Guarded by the completion queue's mutex. */
  uint64_t last_job;
  size_t open_callbacks;
} pdrt_track;

/* Whether the work up to `count` is known to have finished. Asks the backend nothing. */
static inline bool pdrt_track_reached(pdrt_track *track, uint64_t count) {
  return atomic_load_explicit(&track->completed, memory_order_acquire) >= count;
}

/* Whether the work at `count` only passes for finished. The timeline's mutex is held. */
static inline bool pdrt_track_has_lost(const pdrt_track *track, uint64_t count) {
  return track->lost_after < count && count <= track->lost_until;
}

/* As pdrt_track_reached, but asks the backend, without blocking. Repeated calls make progress. */
bool pdrt_track_poll(pdrt_track *track, uint64_t count);

/* Blocks until the work up to `count` has finished, and perhaps later work too. Does not depend on
 * the completion thread. After a device error the work counts as finished, since it will never run,
 * and the error is returned. */
pdrt_status pdrt_track_wait(pdrt_track *track, uint64_t count);

/* A count that covers all that has been queued on the track's stream, seen by pdrt or not; 0 for an
 * inline track. Call it with no lock and no ticket held. */
uint64_t pdrt_track_now(pdrt_track *track);

/* ---- For the timeline's own files ---- */

void pdrt_track_advance(pdrt_track *track, uint64_t count);
void pdrt_track_await_issued(pdrt_track *track, uint64_t count);

/* Waits on the backend's stream even if no work is known to be pending: for its callbacks, and for
 * work of the host's. */
pdrt_status pdrt_track_drain(pdrt_track *track);

/* For the holder of `track`'s ticket: orders its later work after `other` reaches `count`. */
pdrt_status pdrt_track_follow(pdrt_track *track, pdrt_track *other, uint64_t count);
bool pdrt_track_has_followed(const pdrt_track *track, pdrt_track *other, uint64_t count);
void pdrt_track_note_followed(pdrt_track *track, const pdrt_track *other, uint64_t count);

/* For a forked child: ends the tickets and the waits of the threads that it does not have. */
void pdrt_track_forget_threads(pdrt_track *track);

/* Waits for the track's work and destroys its stream. */
void pdrt_track_retire(pdrt_track *track);

#endif
