/* The timeline: the one mechanism that orders all work of a runtime.
 *
 * Each stream counts its submissions on a track (track.h). Each buffer has a record of the counts
 * at which tracks last used it (record.h). A submission takes a ticket (ticket.h), which reads the
 * records to find what it must wait for.
 *
 * Lock order: a track's mutex, then the timeline's, then the completion queue's. None is held
 * across a wait or across user code. */
#ifndef PDRT_TIMELINE_TIMELINE_H
#define PDRT_TIMELINE_TIMELINE_H

#include <pthread.h>

#include "base/fork.h"
#include "plugin/context.h"
#include "timeline/fault.h"

typedef struct pdrt_timeline {
  pdrt_fork_guard fork_guard;

  /* Guards every record, `regions`, `faults`, the taking of tickets and the tracks' states. */
  pthread_mutex_t mutex;
  /* Signalled, if anyone sleeps, when a ticket ends. */
  pthread_cond_t ticket_ended;
  atomic_uint sleepers;

  /* Only grows, at its head, so it can be walked without the mutex. */
  _Atomic(struct pdrt_track *) tracks;
  struct pdrt_region *regions;
  pdrt_faults faults;
  struct pdrt_completion *completion;
} pdrt_timeline;

pdrt_status pdrt_timeline_create(pdrt_timeline **out_timeline);

/* Runs the callbacks that remain. Every context must have been closed. */
void pdrt_timeline_destroy(pdrt_timeline *timeline);

/* Gives a free track to a backend's stream, which it then owns. On failure the caller still does.
 */
pdrt_status pdrt_timeline_open_track(pdrt_timeline *timeline, const pdrt_context *context,
                                     pdrt_backend_stream *handle, bool is_inline,
                                     struct pdrt_track **out_track);

/* Takes a track back. Its stream is destroyed later, once its work has finished, or if `wait`,
 * before this returns. */
void pdrt_timeline_close_track(struct pdrt_track *track, bool wait);

/* Waits for the work and callbacks of all tracks of a context, and reports their faults. */
pdrt_status pdrt_timeline_wait_context(pdrt_timeline *timeline, const pdrt_context *context);

/* Finishes the work of a context whose tracks have all been closed, and releases what the timeline
 * has made from it. Records that mention those tracks stay valid, and show finished work. Gives the
 * earliest fault that has not been reported, or zeros. */
pdrt_fault pdrt_timeline_close_context(pdrt_timeline *timeline, const pdrt_context *context);

#endif
