#include "memory/address_table.h"

#include "base/host_memory.h"

enum { FIRST_CAPACITY = 256 };

pdrt_status pdrt_address_table_grow(pdrt_address_table *table) {
  pdrt_address_table grown = {.capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY};
  grown.chains = PDRT_NEW_ARRAY(pdrt_block *, grown.capacity);
  if (!grown.chains) return PDRT_OUT_OF_HOST_MEMORY;
  for (size_t i = 0; i < table->capacity; i++) {
    for (pdrt_block *block = table->chains[i], *next; block; block = next) {
      next = block->next;
      pdrt_address_table_add(&grown, block);
    }
  }
  pdrt_address_table_destroy(table);
  *table = grown;
  return PDRT_OK;
}

void pdrt_address_table_destroy(pdrt_address_table *table) {
  pdrt_host_free(table->chains);
}
