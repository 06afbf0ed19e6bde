/* Surviving fork. The child has only the thread that forked, so a mutex that another thread held
 * would stay locked there for ever. Each mutex of the core therefore has a guard, and fork takes
 * them all. Locking and unlocking cost nothing extra. */
#ifndef PDRT_BASE_FORK_H
#define PDRT_BASE_FORK_H

#include <pthread.h>
#include <stdint.h>

/* The core's lock order. Of two mutexes of one rank, the newer is taken first. */
typedef enum pdrt_lock_rank {
  PDRT_LOCK_SCOPE_TREE,
  PDRT_LOCK_SCOPE,
  PDRT_LOCK_VALUE,
  PDRT_LOCK_MONITOR,
  PDRT_LOCK_CACHE,
  PDRT_LOCK_TRACK,
  PDRT_LOCK_TIMELINE,
  PDRT_LOCK_TALLIES,
  PDRT_LOCK_LEAF, /* no other is taken under it */
  PDRT_LOCK_RANK_COUNT
} pdrt_lock_rank;

typedef enum pdrt_fork_stage {
  PDRT_BEFORE_FORK,
  PDRT_FORKED_PARENT,
  PDRT_FORKED_CHILD
} pdrt_fork_stage;

typedef struct pdrt_fork_guard pdrt_fork_guard;

/* Runs with the guard's mutex held. In the child it forgets what other threads were doing. */
typedef void (*pdrt_fork_hook)(pdrt_fork_guard *guard, pdrt_fork_stage stage);

struct pdrt_fork_guard {
  pthread_mutex_t *mutex;
  pdrt_lock_rank rank;
  pdrt_fork_hook hook;
  uintptr_t newer, older; /* addresses of its neighbours, in disguise */
};

/* These make and destroy the mutex too. Call them with no lock held. `hook` may be NULL. */
void pdrt_fork_guard_init(pdrt_fork_guard *guard, pthread_mutex_t *mutex, pdrt_lock_rank rank,
                          pdrt_fork_hook hook);
void pdrt_fork_guard_destroy(pdrt_fork_guard *guard);

#endif
