/* Adding, removing, changing and listing the names in a scope. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "scope/scope.h"

pdrt_status pdrt_scope_declare(pdrt_scope *scope, const char *name) {
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(name);
  pdrt_scope_variable *variable;
  pthread_mutex_lock(&scope->mutex);
  pdrt_status status = pdrt_scope_find_or_add(scope, name, &variable);
  pthread_mutex_unlock(&scope->mutex);
  return status;
}

/* The scope's mutex is held. */
static pdrt_status add_new(pdrt_scope *scope, const char *name,
                           pdrt_scope_variable **out_variable) {
  PDRT_TRY(pdrt_scope_check_alive(scope));
  pdrt_key key = pdrt_key_of(name);
  if (pdrt_table_find(&scope->variables, &key)) {
    return pdrt_fail(PDRT_ALREADY_EXISTS, "the scope already has a variable '%s'", name);
  }
  return pdrt_table_add(&scope->variables, &key, out_variable);
}

/* The scope's mutex is held, which keeps its parent alive. */
static bool can_find(pdrt_scope *scope, const char *name) {
  pdrt_key key = pdrt_key_of(name);
  if (pdrt_table_find(&scope->variables, &key)) return true;
  pdrt_scope *owner = scope->parent;
  if (!owner || !pdrt_scope_lock_variable(&owner, name, false)) return false;
  pthread_mutex_unlock(&owner->mutex);
  return true;
}

/* The scope's mutex is held. */
static pdrt_status add_generated(pdrt_scope *scope, pdrt_generated_name *out_name,
                                 pdrt_scope_variable **out_variable) {
  pdrt_generated_name name;
  do {
    uint64_t number = atomic_fetch_add(&scope->tree->generated_names, 1);
    snprintf(name.text, sizeof name.text, "generated.%" PRIu64, number);
  } while (can_find(scope, name.text));
  PDRT_TRY(add_new(scope, name.text, out_variable));
  *out_name = name;
  return PDRT_OK;
}

pdrt_status pdrt_scope_declare_generated(pdrt_scope *scope, pdrt_generated_name *out_name) {
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(out_name);
  pdrt_scope_variable *variable;
  pthread_mutex_lock(&scope->mutex);
  pdrt_status status = add_generated(scope, out_name, &variable);
  pthread_mutex_unlock(&scope->mutex);
  return status;
}

pdrt_status pdrt_scope_check_names(const char *const *names, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (!names || !names[i]) {
      return pdrt_fail(PDRT_INVALID_ARGUMENT, "names[%zu] of %zu is NULL", i, count);
    }
  }
  return PDRT_OK;
}

pdrt_status pdrt_scope_erase(pdrt_scope *scope, const char *const *names, size_t count) {
  PDRT_REQUIRE(scope);
  PDRT_TRY(pdrt_scope_check_names(names, count));
  for (size_t i = 0; i < count; i++) {
    pdrt_scope_variable *variable = pdrt_scope_lock_variable(&scope, names[i], true);
    if (!variable) continue;
    pdrt_scope_value value = pdrt_table_remove(&scope->variables, variable);
    pthread_mutex_unlock(&scope->mutex);
    pdrt_scope_value_release(value);
  }
  return PDRT_OK;
}

/* A NULL `new_name` is generated. */
static pdrt_status rename_variable(pdrt_scope *scope, const char *old_name, const char *new_name,
                                   pdrt_generated_name *out_name) {
  pdrt_scope_variable *old = pdrt_scope_lock_variable(&scope, old_name, true);
  if (!old) return pdrt_scope_fail_missing(old_name, true);
  pdrt_scope_variable *renamed;
  pdrt_status status =
      new_name ? add_new(scope, new_name, &renamed) : add_generated(scope, out_name, &renamed);
  if (status == PDRT_OK) renamed->value = pdrt_table_remove(&scope->variables, old);
  pthread_mutex_unlock(&scope->mutex);
  return status;
}

pdrt_status pdrt_scope_rename(pdrt_scope *scope, const char *old_name, const char *new_name) {
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(old_name);
  PDRT_REQUIRE(new_name);
  return rename_variable(scope, old_name, new_name, NULL);
}

pdrt_status pdrt_scope_rename_generated(pdrt_scope *scope, const char *old_name,
                                        pdrt_generated_name *out_name) {
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(old_name);
  PDRT_REQUIRE(out_name);
  return rename_variable(scope, old_name, NULL, out_name);
}

/* The list, its pointers and their texts are one block. */
static pdrt_name_list *copy_names(const pdrt_table *table) {
  size_t count = table->count;
  size_t bytes = sizeof(pdrt_name_list) + count * sizeof(char *);
  for (const pdrt_scope_variable *variable = table->first; variable; variable = variable->next) {
    bytes += variable->name_length + 1;
  }
  pdrt_name_list *list = pdrt_host_allocate(bytes);
  if (!list) return NULL;
  const char **names = (const char **)(list + 1);
  char *text = (char *)(names + count);
  list->names = names;
  for (const pdrt_scope_variable *variable = table->first; variable; variable = variable->next) {
    names[list->count++] = text;
    text = stpcpy(text, variable->name) + 1;
  }
  return list;
}

pdrt_status pdrt_scope_list(pdrt_scope *scope, pdrt_name_list **out_list) {
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(out_list);
  pthread_mutex_lock(&scope->mutex);
  pdrt_name_list *list = copy_names(&scope->variables);
  pthread_mutex_unlock(&scope->mutex);
  if (!list) return PDRT_OUT_OF_HOST_MEMORY;
  *out_list = list;
  return PDRT_OK;
}

void pdrt_name_list_free(pdrt_name_list *list) {
  pdrt_host_free(list);
}
