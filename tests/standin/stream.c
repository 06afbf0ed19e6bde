/* Lazy streams and events. Whichever thread needs a stream's work runs it. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "internal.h"

/* How long work that nobody waits for is put off, and how many queries find it still pending. */
enum { DELAY_MICROSECONDS = 1000, IGNORED_QUERIES = 2 };

typedef struct lazy_stream lazy_stream;

/* A place in a stream: what an event has recorded. */
typedef struct mark {
  long references;
  lazy_stream *stream; /* valid until the mark is reached */
  uint64_t position;
  bool reached;
  double seconds;
  int queries;
} mark;

/* One of the four kinds is set. */
typedef struct step {
  struct step *next;
  job *work;
  mark *reaches, *awaits;
  standin_callback callback;
} step;

struct lazy_stream {
  int device;
  step *first, *last;
  uint64_t queued, finished, wanted; /* counts of steps; a helper thread runs those wanted */
  int users;                         /* threads that are advancing it */
  bool running, has_helper, capturing;
};

typedef struct lazy_event {
  int device;
  bool timed;
  mark *recorded;
} lazy_event;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards streams, events and marks */
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static lazy_stream own_streams[STANDIN_MAX_DEVICES];
static bool is_held;

static mark *retain(mark *shared) {
  shared->references++;
  return shared;
}

static void release(mark *shared) {
  if (shared && --shared->references == 0) free(shared);
}

static void advance(lazy_stream *stream, uint64_t position);

static void reach(mark *wanted) {
  if (!wanted->reached) advance(wanted->stream, wanted->position);
}

static void run_unlocked(lazy_stream *stream, const step *next) {
  int fault = standin_fault(stream->device);
  if (next->work) {
    if (!fault && !next->work->run(next->work)) standin_set_faulted(stream->device, true);
    if (next->work->discard) next->work->discard(next->work);
    free(next->work);
  } else {
    set_in_callback(true);
    next->callback.relay(&next->callback, stream, fault);
    set_in_callback(false);
  }
}

static void run_first_step(lazy_stream *stream) {
  step *next = stream->first;
  stream->running = true;
  if (next->awaits) {
    reach(next->awaits);
  } else if (next->reaches) {
    next->reaches->reached = true;
    next->reaches->seconds = seconds_now();
  } else {
    pthread_mutex_unlock(&lock);
    run_unlocked(stream, next);
    pthread_mutex_lock(&lock);
  }
  stream->first = next->next;
  stream->finished++;
  stream->running = false;
  release(next->awaits);
  release(next->reaches);
  free(next);
  pthread_cond_broadcast(&changed);
}

/* Called with the lock, which it gives up meanwhile. */
static void advance(lazy_stream *stream, uint64_t position) {
  stream->users++;
  while (stream->finished < position) {
    if (stream->running || is_held) {
      pthread_cond_wait(&changed, &lock);
    } else {
      run_first_step(stream);
    }
  }
  stream->users--;
  pthread_cond_broadcast(&changed);
}

static void *help(void *argument) {
  lazy_stream *stream = argument;
  pthread_mutex_lock(&lock);
  double due = seconds_now() + 1e-6 * DELAY_MICROSECONDS;
  struct timespec deadline = {(time_t)due, (long)(1e9 * (due - (double)(time_t)due))};
  while (stream->finished < stream->wanted &&
         pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &deadline) == 0) {
  }
  while (stream->finished < stream->wanted) advance(stream, stream->wanted);
  stream->has_helper = false;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
  return NULL;
}

static void want(lazy_stream *stream, uint64_t position) {
  if (position > stream->wanted) stream->wanted = position;
  if (stream->has_helper) return;
  stream->has_helper = true;
  pthread_t thread;
  if (pthread_create(&thread, NULL, help, stream) != 0) abort();
  pthread_detach(thread);
}

static void append(lazy_stream *stream, step wanted) {
  step *added = must_allocate(sizeof *added);
  *added = wanted;
  *(stream->first ? &stream->last->next : &stream->first) = added;
  stream->last = added;
  stream->queued++;
}

/* Takes the lock if it succeeds. */
static int lock_stream(void *handle, lazy_stream **out_stream) {
  int device = standin_bound_device();
  pthread_mutex_lock(&lock);
  lazy_stream *stream = handle ? handle : &own_streams[device];
  if (!handle) stream->device = device;
  *out_stream = stream;
  if (stream->device == device && !stream->capturing) return STANDIN_OK;
  bool capturing = stream->capturing;
  pthread_mutex_unlock(&lock);
  if (capturing) return standin_misuse(STANDIN_CAPTURING, "a use of a capturing stream");
  return standin_misuse(STANDIN_INVALID_HANDLE, "a use of another device's stream");
}

static int unlock(int result) {
  pthread_mutex_unlock(&lock);
  return result;
}

void standin_hold(bool held) {
  pthread_mutex_lock(&lock);
  is_held = held;
  pthread_cond_broadcast(&changed);
  pthread_mutex_unlock(&lock);
}

void standin_set_capturing(void *stream, bool capturing) {
  pthread_mutex_lock(&lock);
  ((lazy_stream *)stream)->capturing = capturing;
  pthread_mutex_unlock(&lock);
}

int standin_stream_describe(void *handle, int *out_device, bool *out_capturing) {
  STANDIN_TRY(standin_check_bound());
  lazy_stream *stream = handle;
  pthread_mutex_lock(&lock);
  *out_device = stream ? stream->device : standin_bound_device();
  *out_capturing = stream && stream->capturing;
  return unlock(STANDIN_OK);
}

int standin_stream_create(bool blocking, void *out_stream) {
  STANDIN_TRY(standin_check_making());
  if (blocking) return standin_misuse(STANDIN_NOT_SUPPORTED, "a stream that joins stream 0");
  lazy_stream *stream = must_allocate(sizeof *stream);
  stream->device = standin_bound_device();
  standin_add_objects(1);
  *(void **)out_stream = stream;
  return STANDIN_OK;
}

int standin_stream_destroy(void *handle) {
  STANDIN_TRY(standin_check_bound());
  if (!handle) return standin_misuse(STANDIN_INVALID_HANDLE, "destroying stream 0");
  lazy_stream *stream;
  STANDIN_TRY(lock_stream(handle, &stream));
  advance(stream, stream->queued);
  while (stream->has_helper || stream->users) pthread_cond_wait(&changed, &lock);
  free(stream);
  standin_add_objects(-1);
  return unlock(standin_check_well());
}

int standin_stream_wait(void *handle) {
  STANDIN_TRY(standin_check_bound());
  lazy_stream *stream;
  STANDIN_TRY(lock_stream(handle, &stream));
  add_waiters(1);
  advance(stream, stream->queued);
  add_waiters(-1);
  return unlock(standin_check_well());
}

static int lock_to_queue(void *handle, lazy_stream **out_stream) {
  STANDIN_TRY(standin_check_making());
  return lock_stream(handle, out_stream);
}

int queue_job(void *handle, job *work) {
  lazy_stream *stream;
  int result = lock_to_queue(handle, &stream);
  if (result) {
    if (work->discard) work->discard(work);
    free(work);
    return result;
  }
  append(stream, (step){.work = work});
  return unlock(STANDIN_OK);
}

int standin_stream_callback(void *handle, standin_callback callback) {
  lazy_stream *stream;
  STANDIN_TRY(lock_to_queue(handle, &stream));
  append(stream, (step){.callback = callback});
  want(stream, stream->queued);
  return unlock(STANDIN_OK);
}

int standin_stream_wait_event(void *handle, void *event) {
  lazy_stream *stream;
  STANDIN_TRY(lock_to_queue(handle, &stream));
  mark *recorded = ((lazy_event *)event)->recorded;
  if (recorded) append(stream, (step){.awaits = retain(recorded)});
  return unlock(STANDIN_OK);
}

int standin_event_create(bool timed, void *out_event) {
  STANDIN_TRY(standin_check_making());
  lazy_event *event = must_allocate(sizeof *event);
  *event = (lazy_event){standin_bound_device(), timed};
  standin_add_objects(1);
  *(void **)out_event = event;
  return STANDIN_OK;
}

int standin_event_destroy(void *handle) {
  STANDIN_TRY(standin_check_bound());
  pthread_mutex_lock(&lock);
  release(((lazy_event *)handle)->recorded);
  free(handle);
  standin_add_objects(-1);
  return unlock(standin_check_well());
}

int standin_event_record(void *handle, void *stream_handle) {
  lazy_event *event = handle;
  lazy_stream *stream;
  STANDIN_TRY(lock_to_queue(stream_handle, &stream));
  if (event->device != stream->device) {
    return unlock(standin_misuse(STANDIN_INVALID_HANDLE, "recording another device's event"));
  }
  release(event->recorded);
  event->recorded = must_allocate(sizeof(mark));
  *event->recorded = (mark){.references = 1, .stream = stream, .position = stream->queued + 1};
  append(stream, (step){.reaches = retain(event->recorded)});
  return unlock(STANDIN_OK);
}

int standin_event_query(void *handle) {
  STANDIN_TRY(standin_check_well());
  pthread_mutex_lock(&lock);
  mark *recorded = ((lazy_event *)handle)->recorded;
  if (!recorded || recorded->reached) return unlock(standin_check_well());
  if (++recorded->queries > IGNORED_QUERIES) want(recorded->stream, recorded->position);
  return unlock(STANDIN_NOT_READY);
}

int standin_event_wait(void *handle) {
  STANDIN_TRY(standin_check_bound());
  pthread_mutex_lock(&lock);
  mark *recorded = ((lazy_event *)handle)->recorded;
  if (recorded) {
    add_waiters(1);
    reach(retain(recorded));
    release(recorded);
    add_waiters(-1);
  }
  return unlock(standin_check_well());
}

int standin_event_elapsed(void *start_handle, void *end_handle, float *out_milliseconds) {
  STANDIN_TRY(standin_check_well());
  const lazy_event *start = start_handle, *end = end_handle;
  pthread_mutex_lock(&lock);
  if (!start->timed || !end->timed || !start->recorded || !end->recorded) {
    return unlock(standin_misuse(STANDIN_INVALID_HANDLE, "timing an event that has no time"));
  }
  if (!start->recorded->reached || !end->recorded->reached) return unlock(STANDIN_NOT_READY);
  *out_milliseconds = (float)(1e3 * (end->recorded->seconds - start->recorded->seconds));
  return unlock(STANDIN_OK);
}
