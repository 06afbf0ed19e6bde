/* Linear probing, with the hashes in the slots. Unlike uthash's chains, a lookup touches no
 * variable but the one that it finds, so it hardly slows as the table grows. */
#include "scope/table.h"

#include <string.h>
#include <utlist.h>

typedef struct pdrt_table_slot {
  uint64_t hash;
  pdrt_scope_variable *variable; /* NULL in a free slot */
} slot;

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
  return hash ^ hash >> 32;
}

static uint64_t word_at(const char *text) {
  uint64_t word;
  memcpy(&word, text, sizeof word);
  return word;
}

pdrt_key pdrt_key_of(const char *name) {
  size_t length = strlen(name);
  uint64_t hash = length;
  uint64_t last = 0;
  if (length < sizeof last) {
    for (size_t i = 0; i < length; i++) last = last << 8 | (uint8_t)name[i];
  } else {
    for (size_t i = 0; i + sizeof last < length; i += sizeof last) {
      hash = mix(hash, word_at(name + i));
    }
    last = word_at(name + length - sizeof last);
  }
  return (pdrt_key){name, length, mix(mix(hash, last), 0)};
}

static bool has_key(const slot *entry, const pdrt_key *key) {
  return entry->hash == key->hash && entry->variable->name_length == key->length &&
         memcmp(entry->variable->name, key->name, key->length) == 0;
}

/* The slot that holds the key, or else the free one that ends its search. */
static size_t probe(const pdrt_table *table, const pdrt_key *key) {
  size_t mask = table->slot_count - 1;
  size_t index = key->hash & mask;
  while (table->slots[index].variable && !has_key(&table->slots[index], key)) {
    index = (index + 1) & mask;
  }
  return index;
}

pdrt_scope_variable *pdrt_table_find(const pdrt_table *table, const pdrt_key *key) {
  return table->count ? table->slots[probe(table, key)].variable : NULL;
}

static void insert(slot *slots, size_t slot_count, slot entry) {
  size_t index = entry.hash & (slot_count - 1);
  while (slots[index].variable) index = (index + 1) & (slot_count - 1);
  slots[index] = entry;
}

static pdrt_status make_room(pdrt_table *table) {
  if (2 * (table->count + 1) <= table->slot_count) return PDRT_OK;
  size_t slot_count = table->slot_count ? 2 * table->slot_count : 16;
  slot *slots = PDRT_NEW_ARRAY(slot, slot_count);
  if (!slots) return PDRT_OUT_OF_HOST_MEMORY;
  for (size_t i = 0; i < table->slot_count; i++) {
    if (table->slots[i].variable) insert(slots, slot_count, table->slots[i]);
  }
  pdrt_host_free(table->slots);
  table->slots = slots;
  table->slot_count = slot_count;
  return PDRT_OK;
}

pdrt_status pdrt_table_add(pdrt_table *table, const pdrt_key *key,
                           pdrt_scope_variable **out_variable) {
  if (!key->length) return pdrt_fail(PDRT_INVALID_ARGUMENT, "a variable's name cannot be empty");
  PDRT_TRY(make_room(table));
  pdrt_scope_variable *variable = pdrt_host_allocate(sizeof *variable + key->length + 1);
  if (!variable) return PDRT_OUT_OF_HOST_MEMORY;
  memcpy(variable->name, key->name, key->length);
  variable->name_length = key->length;
  insert(table->slots, table->slot_count, (slot){key->hash, variable});
  DL_APPEND(table->first, variable);
  table->count++;
  *out_variable = variable;
  return PDRT_OK;
}

/* Moves back each later entry whose search passes through the hole. */
static void close_hole(pdrt_table *table, size_t hole) {
  size_t mask = table->slot_count - 1;
  for (size_t i = (hole + 1) & mask; table->slots[i].variable; i = (i + 1) & mask) {
    if (((i - table->slots[i].hash) & mask) < ((i - hole) & mask)) continue;
    table->slots[hole] = table->slots[i];
    hole = i;
  }
  table->slots[hole] = (slot){0};
}

pdrt_scope_value pdrt_table_remove(pdrt_table *table, pdrt_scope_variable *variable) {
  pdrt_key key = pdrt_key_of(variable->name);
  close_hole(table, probe(table, &key));
  DL_DELETE(table->first, variable);
  table->count--;
  pdrt_scope_value value = variable->value;
  pdrt_host_free(variable);
  return value;
}

void pdrt_table_destroy(pdrt_table table) {
  pdrt_host_free(table.slots);
  pdrt_scope_variable *variable, *next;
  DL_FOREACH_SAFE(table.first, variable, next) {
    pdrt_scope_value_release(variable->value);
    pdrt_host_free(variable);
  }
}
