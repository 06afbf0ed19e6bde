#include "timeline/completion.h"

#include <signal.h>
#include <string.h>

#include "base/fork.h"
#include "base/host_memory.h"

struct pdrt_completion {
  pdrt_fork_guard fork_guard;

  /* Guards the rest, and the job counters of the timeline's tracks. */
  pthread_mutex_t mutex;
  pthread_cond_t changed;
  pdrt_job *first, *last;
  uint64_t pushed, finished;
  pthread_t thread;
  bool has_thread;
  bool is_stopping;
  bool is_orphaned; /* its own thread destroyed the timeline, and frees this as it ends */
};

static _Thread_local pdrt_completion *served_queue;

/* ---- The queue and its thread ---- */

/* The child has no thread yet. The parent runs the jobs that were ready, so it drops its copies. */
static void survive_fork(pdrt_fork_guard *guard, pdrt_fork_stage stage) {
  if (stage != PDRT_FORKED_CHILD) return;
  pdrt_completion *queue = PDRT_CONTAINER_OF(guard, pdrt_completion, fork_guard);
  pthread_cond_init(&queue->changed, NULL);
  queue->has_thread = false;
  queue->first = queue->last = NULL;
  queue->finished = queue->pushed;
}

pdrt_status pdrt_completion_create(pdrt_completion **out_completion) {
  pdrt_completion *queue = PDRT_NEW(pdrt_completion);
  if (!queue) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_fork_guard_init(&queue->fork_guard, &queue->mutex, PDRT_LOCK_LEAF, survive_fork);
  pthread_cond_init(&queue->changed, NULL);
  *out_completion = queue;
  return PDRT_OK;
}

static void free_queue(pdrt_completion *queue) {
  pthread_cond_destroy(&queue->changed);
  pdrt_fork_guard_destroy(&queue->fork_guard);
  pdrt_host_free(queue);
}

/* The mutex is held, except while a job runs. */
static void run_ready_jobs(pdrt_completion *queue) {
  while (queue->first) {
    pdrt_job *job = queue->first;
    queue->first = job->next;
    pdrt_track *counted = job->is_callback ? job->track : NULL;
    pthread_mutex_unlock(&queue->mutex);
    job->run(job, job->status);
    pthread_mutex_lock(&queue->mutex);
    if (counted && !queue->is_orphaned) counted->open_callbacks--;
    queue->finished++;
    pthread_cond_broadcast(&queue->changed);
  }
}

static void *serve(void *argument) {
  pdrt_completion *queue = served_queue = argument;
  pthread_mutex_lock(&queue->mutex);
  for (run_ready_jobs(queue); !queue->is_stopping; run_ready_jobs(queue)) {
    pthread_cond_wait(&queue->changed, &queue->mutex);
  }
  bool is_orphaned = queue->is_orphaned;
  pthread_mutex_unlock(&queue->mutex);
  if (is_orphaned) free_queue(queue);
  return NULL;
}

/* The thread blocks all signals, so that the host's go to threads that expect them. */
static pdrt_status start_thread(pdrt_completion *queue) {
  int error = 0;
  pthread_mutex_lock(&queue->mutex);
  if (!queue->has_thread) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    error = pthread_create(&queue->thread, NULL, serve, queue);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    queue->has_thread = error == 0;
  }
  pthread_mutex_unlock(&queue->mutex);
  if (!error) return PDRT_OK;
  return pdrt_fail(PDRT_OUT_OF_HOST_MEMORY, "cannot start the thread for callbacks: %s",
                   strerror(error));
}

void pdrt_completion_destroy(pdrt_completion *queue) {
  bool is_own_thread = served_queue == queue;
  pthread_mutex_lock(&queue->mutex);
  if (is_own_thread) run_ready_jobs(queue);
  queue->is_stopping = true;
  queue->is_orphaned = is_own_thread;
  pthread_cond_broadcast(&queue->changed);
  pthread_mutex_unlock(&queue->mutex);
  if (is_own_thread) {
    pthread_detach(pthread_self());
    return;
  }
  if (queue->has_thread) pthread_join(queue->thread, NULL);
  free_queue(queue);
}

bool pdrt_completion_is_caller(const pdrt_timeline *timeline) {
  return served_queue == timeline->completion;
}

pdrt_status pdrt_completion_flush(pdrt_track *track) {
  pdrt_completion *queue = track->timeline->completion;
  bool is_own_thread = served_queue == queue;
  pthread_mutex_lock(&queue->mutex);
  bool would_deadlock = is_own_thread && track->open_callbacks;
  for (uint64_t target = track->last_job; !is_own_thread && queue->finished < target;) {
    pthread_cond_wait(&queue->changed, &queue->mutex);
  }
  pthread_mutex_unlock(&queue->mutex);
  if (!would_deadlock) return PDRT_OK;
  return pdrt_fail(PDRT_DEADLOCK,
                   "a callback cannot wait for a stream whose callbacks have not finished, since "
                   "they share a thread; wait for an event instead");
}

/* ---- Jobs ---- */

static void push(pdrt_completion *queue, pdrt_job *job, pdrt_status status) {
  pthread_mutex_lock(&queue->mutex);
  job->status = status;
  job->next = NULL;
  *(queue->first ? &queue->last->next : &queue->first) = job;
  queue->last = job;
  queue->pushed++;
  if (job->track) job->track->last_job = queue->pushed;
  pthread_cond_broadcast(&queue->changed);
  pthread_mutex_unlock(&queue->mutex);
}

pdrt_status pdrt_job_post(pdrt_job *job, pdrt_timeline *timeline) {
  PDRT_TRY(start_thread(timeline->completion));
  *job = (pdrt_job){.run = job->run};
  push(timeline->completion, job, PDRT_OK);
  return PDRT_OK;
}

static void make_ready(void *user, pdrt_status status) {
  pdrt_job *job = user;
  push(job->track->timeline->completion, job, status);
}

/* Makes the job ready after the work on its track up to `count`, and perhaps later work. */
static pdrt_status arm(pdrt_job *job, uint64_t count) {
  pdrt_track *track = job->track;
  PDRT_TRY(start_thread(track->timeline->completion));
  pdrt_track_await_issued(track, count);
  pdrt_status status = PDRT_OK;
  pthread_mutex_lock(&track->mutex);
  if (track->handle && !track->is_inline) {
    const pdrt_context *context = track->context;
    status = context->table.stream_callback(context->handle, track->handle, make_ready, job);
  } else {
    make_ready(job, PDRT_OK);
  }
  pthread_mutex_unlock(&track->mutex);
  return status;
}

static void count_callback(pdrt_track *track, bool is_new) {
  pdrt_completion *queue = track->timeline->completion;
  pthread_mutex_lock(&queue->mutex);
  track->open_callbacks = is_new ? track->open_callbacks + 1 : track->open_callbacks - 1;
  pthread_mutex_unlock(&queue->mutex);
}

pdrt_status pdrt_job_after_track(pdrt_job *job, pdrt_track *track) {
  job->track = track;
  job->is_callback = true;
  count_callback(track, true);
  pdrt_status status = arm(job, track->submitted);
  if (status != PDRT_OK) count_callback(track, false);
  return status;
}

/* A deferral waits for its last use, drops it, and starts over. */
static void resume_deferral(pdrt_job *job, pdrt_status status) {
  (void)status;
  pdrt_deferral *deferral = PDRT_CONTAINER_OF(job, pdrt_deferral, job);
  deferral->record.count--;
  pdrt_defer(deferral);
}

void pdrt_defer(pdrt_deferral *deferral) {
  pdrt_record *record = &deferral->record;
  while (!pdrt_record_prune(record)) {
    pdrt_use use = pdrt_record_uses(record)[record->count - 1];
    deferral->job = (pdrt_job){.run = resume_deferral, .track = use.track};
    if (arm(&deferral->job, use.last) == PDRT_OK) return;
    (void)pdrt_track_wait(use.track, use.last);
  }
  pdrt_record_clear(record);
  deferral->release(deferral);
}
