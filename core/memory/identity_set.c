#include "memory/identity_set.h"

#include "base/host_memory.h"

enum { FIRST_CAPACITY = 16 };

pdrt_status pdrt_identity_set_grow(pdrt_identity_set *set, size_t count) {
  pdrt_identity_set grown = {.capacity = FIRST_CAPACITY};
  while (grown.capacity / 2 < count) grown.capacity *= 2;
  grown.slots = PDRT_NEW_ARRAY(pdrt_identity_slot, grown.capacity);
  if (!grown.slots) return PDRT_OUT_OF_HOST_MEMORY;
  for (size_t i = 0; i < set->capacity; i++) {
    const pdrt_identity_slot *slot = &set->slots[i];
    if (slot->generation > set->emptied) pdrt_identity_set_add(&grown, slot->identity);
  }
  pdrt_identity_set_destroy(set);
  *set = grown;
  return PDRT_OK;
}

void pdrt_identity_set_destroy(pdrt_identity_set *set) {
  pdrt_host_free(set->slots);
}
