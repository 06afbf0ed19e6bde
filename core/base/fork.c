#include "base/fork.h"

/* Guards the lists, and comes before every mutex in them. */
static pthread_mutex_t guards_mutex = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t newest[PDRT_LOCK_RANK_COUNT];

/* The lists hold negated addresses. Plain ones would make every handle look reachable, and hide its
 * leak from LeakSanitizer and Valgrind. */
static uintptr_t link_to(const pdrt_fork_guard *guard) {
  return -(uintptr_t)guard;
}

static pdrt_fork_guard *follow(uintptr_t link) {
  return (pdrt_fork_guard *)-link;
}

static void before_fork(void) {
  pthread_mutex_lock(&guards_mutex);
  for (int rank = 0; rank < PDRT_LOCK_RANK_COUNT; rank++) {
    for (pdrt_fork_guard *guard = follow(newest[rank]); guard; guard = follow(guard->older)) {
      pthread_mutex_lock(guard->mutex);
      if (guard->hook) guard->hook(guard, PDRT_BEFORE_FORK);
    }
  }
}

static void after_fork(pdrt_fork_stage stage) {
  for (int rank = 0; rank < PDRT_LOCK_RANK_COUNT; rank++) {
    for (pdrt_fork_guard *guard = follow(newest[rank]); guard; guard = follow(guard->older)) {
      if (guard->hook) guard->hook(guard, stage);
      pthread_mutex_unlock(guard->mutex);
    }
  }
  pthread_mutex_unlock(&guards_mutex);
}

static void in_parent(void) {
  after_fork(PDRT_FORKED_PARENT);
}

static void in_child(void) {
  after_fork(PDRT_FORKED_CHILD);
}

static void watch_forks(void) {
  pthread_atfork(before_fork, in_parent, in_child);
}

void pdrt_fork_guard_init(pdrt_fork_guard *guard, pthread_mutex_t *mutex, pdrt_lock_rank rank,
                          pdrt_fork_hook hook) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  pthread_mutex_init(mutex, NULL);
  *guard = (pdrt_fork_guard){mutex, rank, hook};
  pthread_mutex_lock(&guards_mutex);
  guard->older = newest[rank];
  if (guard->older) follow(guard->older)->newer = link_to(guard);
  newest[rank] = link_to(guard);
  pthread_mutex_unlock(&guards_mutex);
}

void pdrt_fork_guard_destroy(pdrt_fork_guard *guard) {
  pthread_mutex_lock(&guards_mutex);
  if (guard->older) follow(guard->older)->newer = guard->newer;
  if (guard->newer) {
    follow(guard->newer)->older = guard->older;
  } else {
    newest[guard->rank] = guard->older;
  }
  pthread_mutex_unlock(&guards_mutex);
  pthread_mutex_destroy(guard->mutex);
}
