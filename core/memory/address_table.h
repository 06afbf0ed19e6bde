/* Finds the live block of an address that the host was given. The chains run through the blocks'
 * own links, so an entry costs no memory. All zeros is an empty table. */
#ifndef PDRT_MEMORY_ADDRESS_TABLE_H
#define PDRT_MEMORY_ADDRESS_TABLE_H

#include "memory/block.h"

typedef struct pdrt_address_table {
  pdrt_block **chains;
  size_t capacity; /* 0 or a power of two */
  size_t count;
} pdrt_address_table;

/* Spreads addresses over a power of two of slots. */
static inline size_t pdrt_hash_address(const void *address, size_t slots) {
  uint64_t bits = (uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15);
  return (size_t)(bits >> 1 >> __builtin_clzll(slots));
}

pdrt_status pdrt_address_table_grow(pdrt_address_table *table);
void pdrt_address_table_destroy(pdrt_address_table *table);

/* Makes room for one more block. */
static inline pdrt_status pdrt_address_table_reserve(pdrt_address_table *table) {
  return 4 * table->count < table->capacity ? PDRT_OK : pdrt_address_table_grow(table);
}

static inline void pdrt_address_table_add(pdrt_address_table *table, pdrt_block *block) {
  pdrt_block_push(&table->chains[pdrt_hash_address(block->address, table->capacity)], block);
  table->count++;
}

/* Removes and returns the block, or returns NULL. */
static inline pdrt_block *pdrt_address_table_take(pdrt_address_table *table, const void *address) {
  if (!table->count) return NULL;
  pdrt_block *block = table->chains[pdrt_hash_address(address, table->capacity)];
  while (block && block->address != address) block = block->next;
  if (!block) return NULL;
  pdrt_block_unlink(block);
  table->count--;
  return block;
}

#endif
