#include "queue.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "clock.h"

#define LEAST_ARGUMENT_BYTES 384
#define MOST_SPARE_NODES 256
#define IDLE_NANOSECONDS 50000000

typedef struct node {
  struct node *next;
  uint64_t ticket;
  size_t capacity;
  pdrt_cpu_command *command;
  pdrt_cpu_context context;
  max_align_t arguments[];
} node;

struct pdrt_cpu_queue {
  const pdrt_backend_host *host;
  atomic_size_t references;
  /* The rest is guarded by `lock`. */
  node *first, *last; /* the first stays here while it runs */
  node *spares;
  size_t spare_count;
  bool started; /* it is in the list, and has a thread to join */
  bool serving; /* that thread will run what is pushed */
  bool stopping;
  pthread_t thread;
  pthread_cond_t pushed, finished;
  pdrt_cpu_queue *_Atomic next_started;
};

/* One lock serves all queues, and is held only to move pointers. It is not held across fork, where
 * it could deadlock with the host's own handlers: the child makes a new one, and relies only on the
 * list of started queues, which changes by single stores. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pdrt_cpu_queue *_Atomic started_queues;
static uint64_t last_ticket;

static void free_nodes(const pdrt_backend_host *host, node *list) {
  while (list) {
    node *next = list->next;
    host->free(list);
    list = next;
  }
}

static void release(pdrt_cpu_queue *queue) {
  if (atomic_fetch_sub(&queue->references, 1) != 1) return;
  pthread_cond_destroy(&queue->pushed);
  pthread_cond_destroy(&queue->finished);
  queue->host->free(queue);
}

/* ---- Marks. The first two functions need the lock. ---- */

static bool passed(pdrt_cpu_mark mark) {
  return !mark.queue || !mark.queue->first || mark.queue->first->ticket > mark.ticket;
}

static pdrt_cpu_mark retain_unless_passed(pdrt_cpu_mark mark) {
  if (passed(mark)) return (pdrt_cpu_mark){0};
  atomic_fetch_add(&mark.queue->references, 1);
  return mark;
}

pdrt_cpu_mark pdrt_cpu_queue_mark(pdrt_cpu_queue *queue) {
  pthread_mutex_lock(&lock);
  pdrt_cpu_mark mark = retain_unless_passed((pdrt_cpu_mark){queue, last_ticket});
  pthread_mutex_unlock(&lock);
  return mark;
}

pdrt_cpu_mark pdrt_cpu_mark_copy(const pdrt_cpu_mark *mark) {
  pthread_mutex_lock(&lock);
  pdrt_cpu_mark copy = retain_unless_passed(*mark);
  pthread_mutex_unlock(&lock);
  return copy;
}

void pdrt_cpu_mark_replace(pdrt_cpu_mark *mark, pdrt_cpu_mark value) {
  pthread_mutex_lock(&lock);
  pdrt_cpu_mark old = *mark;
  *mark = value;
  pthread_mutex_unlock(&lock);
  pdrt_cpu_mark_release(old);
}

bool pdrt_cpu_mark_passed(const pdrt_cpu_mark *mark) {
  pthread_mutex_lock(&lock);
  bool result = passed(*mark);
  pthread_mutex_unlock(&lock);
  return result;
}

void pdrt_cpu_mark_await(pdrt_cpu_mark mark) {
  if (!mark.queue) return;
  pthread_mutex_lock(&lock);
  while (!passed(mark)) pthread_cond_wait(&mark.queue->finished, &lock);
  pthread_mutex_unlock(&lock);
  release(mark.queue);
}

void pdrt_cpu_mark_release(pdrt_cpu_mark mark) {
  if (mark.queue) release(mark.queue);
}

/* ---- fork ---- */

static pdrt_cpu_mark find_unfinished(uint64_t ticket) {
  pdrt_cpu_mark mark = {0};
  pthread_mutex_lock(&lock);
  for (pdrt_cpu_queue *queue = started_queues; queue && !mark.queue; queue = queue->next_started) {
    mark = retain_unless_passed((pdrt_cpu_mark){queue, ticket});
  }
  pthread_mutex_unlock(&lock);
  return mark;
}

static void finish_before_fork(void) {
  pthread_mutex_lock(&lock);
  uint64_t ticket = last_ticket;
  pthread_mutex_unlock(&lock);
  for (pdrt_cpu_mark mark; (mark = find_unfinished(ticket)).queue;) pdrt_cpu_mark_await(mark);
}

static void make_idle(pdrt_cpu_queue *queue) {
  queue->started = queue->serving = false;
  queue->first = queue->last = queue->spares = NULL;
  queue->spare_count = 0;
  pthread_cond_init(&queue->pushed, NULL);
  pthread_cond_init(&queue->finished, NULL);
}

/* Nodes are abandoned, since another thread may have been relinking them. */
static void reset_in_child(void) {
  pthread_mutex_init(&lock, NULL);
  for (pdrt_cpu_queue *queue = started_queues; queue; queue = queue->next_started) make_idle(queue);
  started_queues = NULL;
}

/* Threads that race here may each add the handlers, which is harmless. */
static bool watch_forks(void) {
  static atomic_bool watching;
  if (!watching && pthread_atfork(finish_before_fork, NULL, reset_in_child) == 0) watching = true;
  return watching;
}

/* ---- The thread ---- */

/* Needs the lock. Returns the node if the queue has no use for it. */
static node *retire_first(pdrt_cpu_queue *queue) {
  node *done = queue->first;
  queue->first = done->next;
  if (!queue->first) queue->last = NULL;
  pthread_cond_broadcast(&queue->finished);
  done->next = NULL;
  if (queue->spare_count == MOST_SPARE_NODES) return done;
  done->next = queue->spares;
  queue->spares = done;
  queue->spare_count++;
  return NULL;
}

/* Needs the lock. Returns NULL when the thread is to end. */
static node *await_command(pdrt_cpu_queue *queue) {
  if (queue->first) return queue->first;
  int64_t end = pdrt_cpu_nanoseconds() + IDLE_NANOSECONDS;
  struct timespec deadline = {end / 1000000000, end % 1000000000};
  while (!queue->first && !queue->stopping &&
         pthread_cond_clockwait(&queue->pushed, &lock, CLOCK_MONOTONIC, &deadline) == 0) {
  }
  queue->serving = queue->first != NULL;
  return queue->first;
}

static void *serve(void *user) {
  pdrt_cpu_queue *queue = user;
  pthread_setname_np(pthread_self(), "pdrt-stream");
  for (;;) {
    pthread_mutex_lock(&lock);
    node *current = await_command(queue);
    pthread_mutex_unlock(&lock);
    if (!current) return NULL;

    current->command(&current->context, current->arguments);

    pthread_mutex_lock(&lock);
    node *surplus = retire_first(queue);
    pthread_mutex_unlock(&lock);
    free_nodes(queue->host, surplus);
  }
}

/* Needs the lock. Returns an error number. */
static int start(pdrt_cpu_queue *queue) {
  sigset_t all, host_mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &host_mask);
  pthread_t thread;
  int error = pthread_create(&thread, NULL, serve, queue);
  pthread_sigmask(SIG_SETMASK, &host_mask, NULL);
  if (error) return error;
  if (queue->started) {
    pthread_detach(queue->thread); /* it has left the queue and is ending */
  } else {
    queue->next_started = started_queues;
    started_queues = queue;
  }
  queue->thread = thread;
  queue->started = queue->serving = true;
  return 0;
}

static void stop(pdrt_cpu_queue *queue) {
  pthread_mutex_lock(&lock);
  bool started = queue->started;
  queue->stopping = true;
  pthread_cond_signal(&queue->pushed);
  pthread_mutex_unlock(&lock);
  if (!started) return;

  pthread_join(queue->thread, NULL);
  pthread_mutex_lock(&lock);
  pdrt_cpu_queue *_Atomic *link = &started_queues;
  while (*link != queue) link = &(*link)->next_started;
  *link = queue->next_started;
  pthread_mutex_unlock(&lock);
}

/* ---- Queues ---- */

pdrt_status pdrt_cpu_queue_create(const pdrt_backend_host *host, pdrt_cpu_queue **out_queue) {
  if (!watch_forks()) {
    return host->fail(PDRT_OUT_OF_HOST_MEMORY, "no room to register a stream's handlers for fork");
  }
  pdrt_cpu_queue *queue = host->allocate(sizeof *queue);
  if (!queue) return PDRT_OUT_OF_HOST_MEMORY;
  queue->host = host;
  atomic_init(&queue->references, 1);
  make_idle(queue);
  *out_queue = queue;
  return PDRT_OK;
}

void pdrt_cpu_queue_destroy(pdrt_cpu_queue *queue) {
  stop(queue);
  free_nodes(queue->host, queue->spares);
  release(queue);
}

/* A spare that is too small is replaced, so a repeating load soon stops allocating. */
static node *obtain_node(pdrt_cpu_queue *queue, size_t bytes) {
  pthread_mutex_lock(&lock);
  node *spare = queue->spares;
  if (spare) {
    queue->spares = spare->next;
    queue->spare_count--;
    spare->next = NULL;
  }
  pthread_mutex_unlock(&lock);
  if (spare && spare->capacity >= bytes) return spare;

  free_nodes(queue->host, spare);
  size_t capacity = bytes > LEAST_ARGUMENT_BYTES ? bytes : LEAST_ARGUMENT_BYTES;
  node *fresh = queue->host->allocate(sizeof *fresh + capacity);
  if (fresh) fresh->capacity = capacity;
  return fresh;
}

pdrt_status pdrt_cpu_queue_push(pdrt_cpu_queue *queue, const pdrt_cpu_context *context,
                                pdrt_cpu_command *command, const void *arguments, size_t bytes) {
  node *added = obtain_node(queue, bytes);
  if (!added) return PDRT_OUT_OF_HOST_MEMORY;
  added->command = command;
  added->context = *context;
  memcpy(added->arguments, arguments, bytes);

  pthread_mutex_lock(&lock);
  int error = queue->serving ? 0 : start(queue);
  if (!error) {
    added->ticket = ++last_ticket;
    *(queue->last ? &queue->last->next : &queue->first) = added;
    queue->last = added;
    pthread_cond_signal(&queue->pushed);
  }
  pthread_mutex_unlock(&lock);
  if (!error) return PDRT_OK;

  free_nodes(queue->host, added);
  char reason[64];
  return queue->host->fail(PDRT_OUT_OF_HOST_MEMORY, "cannot start a thread for a stream: %s",
                           strerror_r(error, reason, sizeof reason));
}
