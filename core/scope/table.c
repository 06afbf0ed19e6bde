#include "scope/table.h"

#include <limits.h>

pdrt_key pdrt_key_of(const char *name) {
  pdrt_key key = {name, strlen(name)};
  HASH_VALUE(name, key.length, key.hash);
  return key;
}

pdrt_variable *pdrt_table_find(const pdrt_table *table, const pdrt_key *key) {
  pdrt_variable *variable;
  HASH_FIND_BYHASHVALUE(hh, table->first, key->name, key->length, key->hash, variable);
  return variable;
}

pdrt_status pdrt_table_add(pdrt_table *table, const pdrt_key *key, pdrt_variable **out_variable) {
  if (!key->length || key->length > UINT_MAX) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "a variable's name cannot have %zu bytes", key->length);
  }
  pdrt_variable *variable = pdrt_host_allocate(sizeof *variable + key->length + 1);
  if (!variable) return PDRT_OUT_OF_HOST_MEMORY;
  memcpy(variable->name, key->name, key->length);
  HASH_ADD_KEYPTR_BYHASHVALUE(hh, table->first, variable->name, key->length, key->hash, variable);
  if (!PDRT_HASH_ADDED(variable)) {
    pdrt_host_free(variable);
    return PDRT_OUT_OF_HOST_MEMORY;
  }
  *out_variable = variable;
  return PDRT_OK;
}

pdrt_scope_value pdrt_table_remove(pdrt_table *table, pdrt_variable *variable) {
  pdrt_scope_value value = variable->value;
  HASH_DELETE(hh, table->first, variable);
  pdrt_host_free(variable);
  return value;
}

void pdrt_table_destroy(pdrt_table table) {
  pdrt_variable *variable = table.first;
  HASH_CLEAR(hh, table.first);
  while (variable) {
    pdrt_variable *next = variable->hh.next;
    pdrt_scope_value_release(variable->value);
    pdrt_host_free(variable);
    variable = next;
  }
}
