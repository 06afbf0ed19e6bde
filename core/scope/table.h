/* A table of variables, in the order in which they were added. Its owner guards it. */
#ifndef PDRT_SCOPE_TABLE_H
#define PDRT_SCOPE_TABLE_H

#include "base/hash_table.h"
#include "scope/value.h"

/* It holds its value. */
typedef struct pdrt_variable {
  UT_hash_handle hh;
  pdrt_scope_value value;
  char name[];
} pdrt_variable;

typedef struct pdrt_table {
  pdrt_variable *first;
} pdrt_table;

/* A name, hashed once for all the tables that it is looked for in. */
typedef struct pdrt_key {
  const char *name;
  size_t length;
  unsigned hash;
} pdrt_key;

pdrt_key pdrt_key_of(const char *name);

/* Gives NULL for a name that the table lacks. */
pdrt_variable *pdrt_table_find(const pdrt_table *table, const pdrt_key *key);

/* Adds an empty variable under a name that the table lacks. */
pdrt_status pdrt_table_add(pdrt_table *table, const pdrt_key *key, pdrt_variable **out_variable);

/* Frees the variable, and hands its value to the caller. */
pdrt_scope_value pdrt_table_remove(pdrt_table *table, pdrt_variable *variable);

/* Releases the values, which may run the host's destructors. */
void pdrt_table_destroy(pdrt_table table);

#endif
