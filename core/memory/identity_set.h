/* A set of addresses that empties in constant time. All zeros is an empty one. Not thread-safe. */
#ifndef PDRT_MEMORY_IDENTITY_SET_H
#define PDRT_MEMORY_IDENTITY_SET_H

#include "memory/address_table.h"

typedef struct pdrt_identity_slot {
  const void *identity;
  uint64_t generation; /* the slot is in use if this is above the set's `emptied` */
} pdrt_identity_slot;

typedef struct pdrt_identity_set {
  pdrt_identity_slot *slots;
  size_t capacity; /* 0 or a power of two */
  uint64_t emptied;
} pdrt_identity_set;

pdrt_status pdrt_identity_set_grow(pdrt_identity_set *set, size_t count);
void pdrt_identity_set_destroy(pdrt_identity_set *set);

/* Makes room for `count` members in all. */
static inline pdrt_status pdrt_identity_set_reserve(pdrt_identity_set *set, size_t count) {
  return count <= set->capacity / 2 ? PDRT_OK : pdrt_identity_set_grow(set, count);
}

/* Says whether it was new. */
static inline bool pdrt_identity_set_add(pdrt_identity_set *set, const void *identity) {
  size_t i = pdrt_hash_address(identity, set->capacity);
  for (; set->slots[i].generation > set->emptied; i = (i + 1) & (set->capacity - 1)) {
    if (set->slots[i].identity == identity) return false;
  }
  set->slots[i] = (pdrt_identity_slot){identity, set->emptied + 1};
  return true;
}

static inline void pdrt_identity_set_empty(pdrt_identity_set *set) {
  set->emptied++;
}

#endif
