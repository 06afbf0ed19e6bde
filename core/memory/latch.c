#include "memory/latch.h"

#include <sched.h>
#include <time.h>

enum { SPINS = 8, YIELDS = 32, FIRST_SPIN_LENGTH = 64, NAP_NANOSECONDS = 20000 };

/* Each spin is twice as long, and stays off the latch's cache line so that the holder keeps it. A
 * nap lets a holder of lower priority run, which yielding does not. */
static void back_off(unsigned round) {
  if (round < SPINS) {
    for (volatile unsigned left = FIRST_SPIN_LENGTH << round; left; left--) continue;
  } else if (round < SPINS + YIELDS) {
    sched_yield();
  } else {
    nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
  }
}

void pdrt_latch_contend(pdrt_latch *latch) {
  for (unsigned round = 0;; round++) {
    back_off(round);
    bool looks_open = !atomic_load_explicit(&latch->is_locked, memory_order_relaxed);
    if (looks_open && pdrt_latch_try(latch)) return;
  }
}
