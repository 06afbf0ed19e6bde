/* A lock for sections of tens of nanoseconds. Unlike a mutex it is released by a plain store, which
 * halves the atomic instructions that make up most of an allocation's time. Nobody is woken, so a
 * waiter spins briefly and then naps. All zeros is an open one. */
#ifndef PDRT_MEMORY_LATCH_H
#define PDRT_MEMORY_LATCH_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct pdrt_latch {
  atomic_bool is_locked;
} pdrt_latch;

static inline bool pdrt_latch_try(pdrt_latch *latch) {
  return !atomic_exchange_explicit(&latch->is_locked, true, memory_order_acquire);
}

void pdrt_latch_contend(pdrt_latch *latch);

static inline void pdrt_latch_lock(pdrt_latch *latch) {
  if (!pdrt_latch_try(latch)) pdrt_latch_contend(latch);
}

static inline void pdrt_latch_unlock(pdrt_latch *latch) {
  atomic_store_explicit(&latch->is_locked, false, memory_order_release);
}

#endif
