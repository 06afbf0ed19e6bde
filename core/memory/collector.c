/* A batch's objects are claimed one at a time, by whoever comes once the stream's work is done: the
 * batch's job, a wait, or an allocation that needs the room. So nobody depends on the completion
 * thread, and a slow release function holds up only its own object. */
#include "memory/collector.h"

#include <time.h>
#include <utlist.h>

#include "base/fork.h"
#include "base/host_memory.h"
#include "memory/allocator.h"
#include "memory/identity_set.h"
#include "timeline/completion.h"
#include "timeline/stream.h"
#include "timeline/ticket.h"

/* How long to wait for another thread's release function, where that may be waiting for us. */
enum { PATIENCE_SECONDS = 1 };

typedef struct item {
  void *object;
  void (*release)(void *object);
} item;

/* Constant while it waits, but for `claimed` and what the collector's mutex guards. */
typedef struct batch {
  pdrt_collector *collector;
  item *items;
  size_t count, capacity;
  size_t bytes;
  uint64_t serial;
  pdrt_job job;
  atomic_size_t claimed;

  size_t released;
  unsigned holders; /* threads and jobs that will yet drain it */
  struct batch *prev, *next;
} batch;

struct pdrt_collector {
  pdrt_ref ref;
  /* Keeps this struct, though not the device, for jobs and reclaiming that outlast the handle. */
  pdrt_ref struct_ref;
  pdrt_reclaimer reclaimer;

  /* Constant. The streams are held until the handle's last release. */
  pdrt_memory *memory;
  pdrt_stream *stream, *side_stream;
  pdrt_track *track; /* of `stream` */
  pdrt_collector_mode mode;
  int64_t threshold;
  pdrt_fork_guard fork_guard;

  /* Guards the rest. No other lock is taken under it. */
  pthread_mutex_t mutex;
  pthread_cond_t batch_released;
  unsigned sleepers;
  batch *gathering; /* NULL, or empty, if nothing is gathered */
  pdrt_identity_set identities;
  batch *waiting; /* by serial */
  uint64_t last_serial;
  pdrt_collector_counts counts;
};

static _Thread_local unsigned open_releases;

/* ---- Batches ---- */

static void free_batch(batch *unused) {
  if (unused) pdrt_host_free(unused->items);
  pdrt_host_free(unused);
}

/* Makes what is gathered a waiting batch, which the caller then holds. The mutex is held. */
static batch *close_batch(pdrt_collector *collector) {
  batch *closed = collector->gathering;
  if (!closed || !closed->count) return NULL;
  collector->gathering = NULL;
  pdrt_identity_set_empty(&collector->identities);
  closed->serial = ++collector->last_serial;
  closed->holders = 1;
  DL_APPEND(collector->waiting, closed);
  collector->counts.waiting_objects += closed->count;
  collector->counts.waiting_bytes += closed->bytes;
  return closed;
}

static void count_as_released(pdrt_collector *collector, batch *done) {
  pdrt_collector_counts *counts = &collector->counts;
  counts->waiting_objects -= done->count;
  counts->waiting_bytes -= done->bytes;
  counts->released_objects += done->count;
  counts->released_bytes += done->bytes;
  counts->released_batches++;
  DL_DELETE(collector->waiting, done);
  if (collector->sleepers) pthread_cond_broadcast(&collector->batch_released);
}

static void recycle(pdrt_collector *collector, batch *done) {
  if (collector->gathering) {
    free_batch(done);
    return;
  }
  done->count = done->bytes = done->released = 0;
  atomic_store_explicit(&done->claimed, 0, memory_order_relaxed);
  collector->gathering = done;
}

/* Releases the objects that nobody has claimed, and gives up the caller's hold. */
static size_t drain(batch *held) {
  size_t released = 0;
  open_releases++;
  for (size_t next = 0; next < held->count; released++) {
    next = atomic_fetch_add_explicit(&held->claimed, 1, memory_order_relaxed);
    if (next >= held->count) break;
    const item *claimed = &held->items[next++];
    claimed->release(claimed->object);
  }
  open_releases--;

  pdrt_collector *collector = held->collector;
  pthread_mutex_lock(&collector->mutex);
  held->released += released;
  if (released && held->released == held->count) count_as_released(collector, held);
  if (--held->holders == 0) recycle(collector, held);
  pthread_mutex_unlock(&collector->mutex);
  return released;
}

/* ---- Releasing as the mode says ---- */

/* Covers, too, what another thread is running on an inline track. */
static uint64_t queued_so_far(pdrt_track *track) {
  uint64_t now = pdrt_track_now(track);
  return now ? now : track->submitted;
}

static pdrt_status wait_for_work(pdrt_collector *collector) {
  if (collector->mode == PDRT_COLLECTOR_IMMEDIATE) return PDRT_OK;
  return pdrt_track_wait(collector->track, queued_so_far(collector->track));
}

static void run_job(pdrt_job *job, pdrt_status status) {
  (void)status; /* after a device error, the work will never run */
  batch *held = PDRT_CONTAINER_OF(job, batch, job);
  pdrt_ref *struct_ref = &held->collector->struct_ref;
  drain(held);
  pdrt_ref_release(struct_ref);
}

static pdrt_status order_side_stream(pdrt_collector *collector) {
  pdrt_record work = pdrt_record_after(collector->track, queued_so_far(collector->track));
  pdrt_claim claim = {&work, PDRT_WRITE};
  pdrt_ticket ticket;
  PDRT_TRY(pdrt_ticket_begin(collector->side_stream->track, &claim, 1, NULL, &ticket));
  pdrt_ticket_end(&ticket);
  return PDRT_OK;
}

static pdrt_status hand_to_job(pdrt_collector *collector, batch *held) {
  if (collector->side_stream) PDRT_TRY(order_side_stream(collector));
  held->job = (pdrt_job){.run = run_job};
  pdrt_ref_retain(&collector->struct_ref);
  pdrt_status status = pdrt_job_after_track(&held->job, pdrt_collector_stream(collector)->track);
  if (status != PDRT_OK) pdrt_ref_release(&collector->struct_ref);
  return status;
}

/* If no callback can be arranged, waiting keeps the same promise. */
static void dispatch(pdrt_collector *collector, batch *held) {
  if (collector->mode != PDRT_COLLECTOR_IMMEDIATE) {
    if (hand_to_job(collector, held) == PDRT_OK) return;
    (void)wait_for_work(collector);
  }
  drain(held);
}

/* ---- Releasing now ---- */

typedef struct sweep {
  bool takes_gathered;
  bool may_give_up; /* on other threads' release functions */
  bool has_progressed;
} sweep;

static batch *hold_unclaimed(pdrt_collector *collector, uint64_t last_serial) {
  pthread_mutex_lock(&collector->mutex);
  batch *found = collector->waiting;
  while (found && found->claimed >= found->count) found = found->next;
  if (found && found->serial > last_serial) found = NULL;
  if (found) found->holders++;
  pthread_mutex_unlock(&collector->mutex);
  return found;
}

static bool await_other_threads(pdrt_collector *collector, uint64_t last_serial, bool may_give_up) {
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  deadline.tv_sec += PATIENCE_SECONDS;
  int error = 0;
  pthread_mutex_lock(&collector->mutex);
  collector->sleepers++;
  while (!error && collector->waiting && collector->waiting->serial <= last_serial) {
    error = may_give_up ? pthread_cond_clockwait(&collector->batch_released, &collector->mutex,
                                                 CLOCK_MONOTONIC, &deadline)
                        : pthread_cond_wait(&collector->batch_released, &collector->mutex);
  }
  collector->sleepers--;
  pthread_mutex_unlock(&collector->mutex);
  return !error;
}

static pdrt_status release_now(pdrt_collector *collector, sweep *how) {
  pthread_mutex_lock(&collector->mutex);
  batch *closed = how->takes_gathered ? close_batch(collector) : NULL;
  bool is_empty = !collector->waiting;
  uint64_t last_serial = collector->last_serial;
  pthread_mutex_unlock(&collector->mutex);
  how->has_progressed = false;
  if (is_empty) return PDRT_OK;

  pdrt_status status = wait_for_work(collector);
  size_t released = 0;
  for (batch *held; (held = hold_unclaimed(collector, last_serial));) released += drain(held);
  if (closed) drain(closed);
  /* From within a release function, the wait could be for this very thread. */
  bool may_give_up = how->may_give_up || pdrt_completion_is_caller(collector->track->timeline);
  bool is_done = !open_releases && await_other_threads(collector, last_serial, may_give_up);
  how->has_progressed = released || is_done;
  return status;
}

static bool reclaim(pdrt_reclaimer *reclaimer) {
  sweep how = {.takes_gathered = true, .may_give_up = true};
  (void)release_now(PDRT_CONTAINER_OF(reclaimer, pdrt_collector, reclaimer), &how);
  return how.has_progressed;
}

/* ---- The handle ---- */

/* What other threads were releasing counts as released in the child, where they never finish. */
static void survive_fork(pdrt_fork_guard *guard, pdrt_fork_stage stage) {
  if (stage != PDRT_FORKED_CHILD) return;
  pdrt_collector *collector = PDRT_CONTAINER_OF(guard, pdrt_collector, fork_guard);
  pthread_cond_init(&collector->batch_released, NULL);
  collector->sleepers = 0;
  if (open_releases) return; /* this thread has claims of its own, and will count them */
  for (batch *held = collector->waiting, *next; collector->waiting && held; held = next) {
    next = held->next;
    held->released = held->claimed;
    if (held->released >= held->count) count_as_released(collector, held);
  }
}

static void free_struct(pdrt_ref *ref) {
  pdrt_collector *collector = PDRT_CONTAINER_OF(ref, pdrt_collector, struct_ref);
  free_batch(collector->gathering);
  pdrt_identity_set_destroy(&collector->identities);
  pthread_cond_destroy(&collector->batch_released);
  pdrt_fork_guard_destroy(&collector->fork_guard);
  pdrt_host_free(collector);
}

static void destroy(pdrt_ref *ref) {
  pdrt_collector *collector = PDRT_CONTAINER_OF(ref, pdrt_collector, ref);
  /* Release functions may add more. */
  sweep how = {.takes_gathered = true, .has_progressed = true};
  while (how.has_progressed) (void)release_now(collector, &how);
  pdrt_memory_remove_reclaimer(collector->memory, &collector->reclaimer);
  pdrt_stream_release(collector->side_stream);
  pdrt_stream_release(collector->stream);
  pdrt_ref_release(&collector->struct_ref);
}

pdrt_status pdrt_collector_open(pdrt_memory *memory, pdrt_stream *stream, pdrt_collector_mode mode,
                                int64_t threshold, pdrt_collector **out_collector) {
  pdrt_stream *side_stream = NULL;
  if (mode == PDRT_COLLECTOR_SIDE_STREAM) {
    PDRT_TRY(pdrt_stream_open(stream->track->timeline, stream->context, NULL, &side_stream));
  }
  pdrt_collector *collector = PDRT_NEW(pdrt_collector);
  if (!collector) {
    pdrt_stream_release(side_stream);
    return PDRT_OUT_OF_HOST_MEMORY;
  }
  pdrt_ref_init(&collector->ref, destroy);
  pdrt_ref_init(&collector->struct_ref, free_struct);
  collector->reclaimer = (pdrt_reclaimer){&collector->struct_ref, reclaim};
  collector->memory = memory;
  collector->stream = stream;
  collector->side_stream = side_stream;
  collector->track = stream->track;
  collector->mode = mode;
  collector->threshold = threshold;
  pdrt_fork_guard_init(&collector->fork_guard, &collector->mutex, PDRT_LOCK_LEAF, survive_fork);
  pthread_cond_init(&collector->batch_released, NULL);
  pdrt_stream_retain(stream);
  pdrt_memory_add_reclaimer(memory, &collector->reclaimer);
  *out_collector = collector;
  return PDRT_OK;
}

void pdrt_collector_retain(pdrt_collector *collector) {
  if (collector) pdrt_ref_retain(&collector->ref);
}

void pdrt_collector_release(pdrt_collector *collector) {
  if (collector) pdrt_ref_release(&collector->ref);
}

pdrt_stream *pdrt_collector_stream(const pdrt_collector *collector) {
  if (!collector) return NULL;
  return collector->side_stream ? collector->side_stream : collector->stream;
}

/* ---- Gathering ---- */

static void release_buffer(void *buffer) {
  pdrt_buffer_release(buffer);
}

pdrt_garbage pdrt_buffer_as_garbage(pdrt_buffer *buffer) {
  return (pdrt_garbage){buffer, release_buffer, buffer ? buffer->bytes : 0, buffer};
}

/* What is being added: `objects`, or if that is NULL, `buffers`. */
typedef struct offer {
  const pdrt_garbage *objects;
  pdrt_buffer *const *buffers;
  size_t count;
} offer;

static inline pdrt_garbage offered(const offer *given, size_t i) {
  return given->objects ? given->objects[i] : pdrt_buffer_as_garbage(given->buffers[i]);
}

static inline pdrt_status check_offer(const offer *given, size_t bytes_held) {
  for (size_t i = 0; i < given->count; i++) {
    pdrt_garbage garbage = offered(given, i);
    if (!garbage.release) {
      return pdrt_fail(PDRT_INVALID_ARGUMENT, "object %zu of the garbage has no release function",
                       i);
    }
    if (__builtin_add_overflow(bytes_held, garbage.bytes, &bytes_held)) {
      return pdrt_fail(PDRT_OUT_OF_RANGE,
                       "with the %zu bytes of object %zu, the garbage's size overflows",
                       garbage.bytes, i);
    }
  }
  return PDRT_OK;
}

/* The mutex is held. */
static inline pdrt_status gather(pdrt_collector *collector, const offer *given) {
  if (!collector->gathering) {
    collector->gathering = PDRT_NEW(batch);
    if (!collector->gathering) return PDRT_OUT_OF_HOST_MEMORY;
    collector->gathering->collector = collector;
  }
  batch *open = collector->gathering;
  PDRT_TRY(check_offer(given, open->bytes + collector->counts.waiting_bytes));
  PDRT_TRY(PDRT_RESERVE(open->items, open->capacity, open->count + given->count));
  PDRT_TRY(pdrt_identity_set_reserve(&collector->identities, open->count + given->count));
  for (size_t i = 0; i < given->count; i++) {
    pdrt_garbage garbage = offered(given, i);
    open->items[open->count++] = (item){garbage.object, garbage.release};
    if (!garbage.identity || pdrt_identity_set_add(&collector->identities, garbage.identity)) {
      open->bytes += garbage.bytes;
    }
  }
  return PDRT_OK;
}

static pdrt_status add(pdrt_collector *collector, const offer *given,
                       pdrt_collector_callback callback, void *user) {
  pthread_mutex_lock(&collector->mutex);
  pdrt_status status = gather(collector, given);
  bool is_due = status == PDRT_OK && collector->threshold >= 0 &&
                collector->gathering->bytes >= (uint64_t)collector->threshold;
  batch *closed = is_due ? close_batch(collector) : NULL;
  pthread_mutex_unlock(&collector->mutex);
  if (!closed) return status;
  if (callback) callback(user);
  dispatch(collector, closed);
  return PDRT_OK;
}

pdrt_status pdrt_collector_add(pdrt_collector *collector, const pdrt_garbage *objects, size_t count,
                               pdrt_collector_callback callback, void *user) {
  PDRT_REQUIRE(collector);
  if (count) PDRT_REQUIRE(objects);
  return add(collector, &(offer){.objects = objects, .count = count}, callback, user);
}

pdrt_status pdrt_collector_add_buffers(pdrt_collector *collector, pdrt_buffer *const *buffers,
                                       size_t count, pdrt_collector_callback callback, void *user) {
  PDRT_REQUIRE(collector);
  if (count) PDRT_REQUIRE(buffers);
  return add(collector, &(offer){.buffers = buffers, .count = count}, callback, user);
}

pdrt_status pdrt_collector_flush(pdrt_collector *collector) {
  PDRT_REQUIRE(collector);
  pthread_mutex_lock(&collector->mutex);
  batch *closed = close_batch(collector);
  pthread_mutex_unlock(&collector->mutex);
  if (closed) dispatch(collector, closed);
  return PDRT_OK;
}

pdrt_status pdrt_collector_wait(pdrt_collector *collector) {
  PDRT_REQUIRE(collector);
  return release_now(collector, &(sweep){0});
}

pdrt_status pdrt_collector_reset(pdrt_collector *collector) {
  PDRT_REQUIRE(collector);
  pdrt_status status = release_now(collector, &(sweep){.takes_gathered = true});
  pdrt_collector_counts *counts = &collector->counts;
  pthread_mutex_lock(&collector->mutex);
  counts->released_objects = counts->released_bytes = counts->released_batches = 0;
  pthread_mutex_unlock(&collector->mutex);
  return status;
}

pdrt_status pdrt_collector_statistics(pdrt_collector *collector,
                                      pdrt_collector_counts *out_counts) {
  PDRT_REQUIRE(collector);
  PDRT_REQUIRE(out_counts);
  pthread_mutex_lock(&collector->mutex);
  pdrt_collector_counts now = collector->counts;
  if (collector->gathering) {
    now.gathered_objects = collector->gathering->count;
    now.gathered_bytes = collector->gathering->bytes;
  }
  pthread_mutex_unlock(&collector->mutex);
  return pdrt_options_write("pdrt_collector_counts", &now, sizeof now, out_counts);
}
