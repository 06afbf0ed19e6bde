/* A table of variables, in the order in which they were added. Its owner guards it. */
#ifndef PDRT_SCOPE_TABLE_H
#define PDRT_SCOPE_TABLE_H

#include "base/host_memory.h"
#include "scope/value.h"

/* It holds its value. */
typedef struct pdrt_scope_variable {
  struct pdrt_scope_variable *prev, *next;
  pdrt_scope_value value;
  size_t name_length;
  char name[];
} pdrt_scope_variable;

/* All zeros is an empty one. */
typedef struct pdrt_table {
  pdrt_scope_variable *first;
  size_t count;
  struct pdrt_table_slot *slots;
  size_t slot_count; /* 0, or a power of two that is at least twice the count */
} pdrt_table;

/* A name, hashed once for all the tables that it is looked for in. */
typedef struct pdrt_key {
  const char *name;
  size_t length;
  uint64_t hash;
} pdrt_key;

pdrt_key pdrt_key_of(const char *name);

/* Gives NULL for a name that the table lacks. */
pdrt_scope_variable *pdrt_table_find(const pdrt_table *table, const pdrt_key *key);

/* Adds an empty variable under a name that the table lacks. */
pdrt_status pdrt_table_add(pdrt_table *table, const pdrt_key *key,
                           pdrt_scope_variable **out_variable);

/* Frees the variable, and hands its value to the caller. */
pdrt_scope_value pdrt_table_remove(pdrt_table *table, pdrt_scope_variable *variable);

/* Releases the values, which may run the host's destructors. */
void pdrt_table_destroy(pdrt_table table);

#endif
