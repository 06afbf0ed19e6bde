/* Reference counts. The destructor is how a lower layer keeps an owner alive without knowing it. */
#ifndef PDRT_BASE_REF_H
#define PDRT_BASE_REF_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct pdrt_ref {
  atomic_size_t count;
  void (*destroy)(struct pdrt_ref *ref);
} pdrt_ref;

static inline void pdrt_ref_init(pdrt_ref *ref, void (*destroy)(pdrt_ref *ref)) {
  atomic_init(&ref->count, 1);
  ref->destroy = destroy;
}

static inline void pdrt_ref_retain(pdrt_ref *ref) {
  atomic_fetch_add_explicit(&ref->count, 1, memory_order_relaxed);
}

/* For an object found in a table that does not own it: fails if it is being destroyed. */
static inline bool pdrt_ref_try_retain(pdrt_ref *ref) {
  size_t count = atomic_load_explicit(&ref->count, memory_order_relaxed);
  while (count && !atomic_compare_exchange_weak(&ref->count, &count, count + 1)) continue;
  return count != 0;
}

static inline void pdrt_ref_release(pdrt_ref *ref) {
  if (atomic_fetch_sub_explicit(&ref->count, 1, memory_order_acq_rel) == 1) ref->destroy(ref);
}

/* Whether the caller's reference is the only one. */
static inline bool pdrt_ref_is_sole(pdrt_ref *ref) {
  return atomic_load_explicit(&ref->count, memory_order_acquire) == 1;
}

#endif
