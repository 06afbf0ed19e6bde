/* The completion thread, which runs users' callbacks and deferred releases. A backend's callback
 * only moves a job to its queue, so neither the device nor the allocator depends on the thread. It
 * starts on first need. */
#ifndef PDRT_TIMELINE_COMPLETION_H
#define PDRT_TIMELINE_COMPLETION_H

#include "timeline/record.h"

typedef struct pdrt_completion pdrt_completion;

typedef struct pdrt_job {
  /* Set by the job's owner. It may free the job, and call anything. */
  void (*run)(struct pdrt_job *job, pdrt_status status);
  struct pdrt_job *next;
  pdrt_track *track;
  pdrt_status status;
  bool is_callback;
} pdrt_job;

pdrt_status pdrt_completion_create(pdrt_completion **out_completion);

/* Runs the jobs that are ready and stops the thread, which may be the calling one. */
void pdrt_completion_destroy(pdrt_completion *queue);

/* Runs the job once, after the work queued so far on an open track. */
pdrt_status pdrt_job_after_track(pdrt_job *job, pdrt_track *track);

/* Runs the job once, as soon as the thread is free. */
pdrt_status pdrt_job_post(pdrt_job *job, pdrt_timeline *timeline);

/* Blocks until the jobs that the track has made ready have run. On the completion thread itself it
 * cannot, and fails with PDRT_DEADLOCK if a callback of the track has yet to finish. */
pdrt_status pdrt_completion_flush(pdrt_track *track);

bool pdrt_completion_is_caller(const pdrt_timeline *timeline);

/* A release that must follow all uses of some memory. It keeps nothing alive, and need not: closing
 * a device finishes its work, and destroying the timeline runs what is left. */
typedef struct pdrt_deferral {
  pdrt_job job;
  pdrt_record record;                              /* set by the owner, and not shared */
  void (*release)(struct pdrt_deferral *deferral); /* set by the owner; may free the deferral */
} pdrt_deferral;

/* Clears the record and calls `release`: now if the uses have finished, or else on the completion
 * thread once they have. If that cannot be arranged it waits for them. */
void pdrt_defer(pdrt_deferral *deferral);

#endif
