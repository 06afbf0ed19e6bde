/* Reading and changing the values of variables. */
#include "scope/scope.h"

/* A scope stays locked until its parent is, since only its link keeps the parent alive. The owner
 * cannot be freed while locked: destroying a scope takes its mutex first. */
pdrt_scope_variable *pdrt_scope_lock_variable(pdrt_scope **scope, const char *name, bool is_local) {
  pdrt_key key = pdrt_key_of(name);
  pthread_mutex_lock(&(*scope)->mutex);
  for (;;) {
    pdrt_scope_variable *variable = pdrt_table_find(&(*scope)->variables, &key);
    if (variable) return variable;
    pdrt_scope *parent = is_local ? NULL : (*scope)->parent;
    if (parent) pthread_mutex_lock(&parent->mutex);
    pthread_mutex_unlock(&(*scope)->mutex);
    if (!parent) return NULL;
    *scope = parent;
  }
}

pdrt_status pdrt_scope_fail_missing(const char *name, bool is_local) {
  return pdrt_fail(PDRT_NOT_FOUND, "there is no variable '%s' in the scope%s", name,
                   is_local ? "" : " or its ancestors");
}

pdrt_status pdrt_scope_find_or_add(pdrt_scope *scope, const char *name,
                                   pdrt_scope_variable **out_variable) {
  PDRT_TRY(pdrt_scope_check_alive(scope));
  pdrt_key key = pdrt_key_of(name);
  *out_variable = pdrt_table_find(&scope->variables, &key);
  return *out_variable ? PDRT_OK : pdrt_table_add(&scope->variables, &key, out_variable);
}

pdrt_status pdrt_scope_set(pdrt_scope *scope, const char *name, pdrt_scope_value value) {
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(name);
  PDRT_TRY(pdrt_value_check(value));
  pdrt_scope_value old = {0};
  pdrt_scope_variable *variable;
  pthread_mutex_lock(&scope->mutex);
  pdrt_status status = pdrt_scope_find_or_add(scope, name, &variable);
  if (status == PDRT_OK) {
    pdrt_scope_value_retain(value);
    old = variable->value;
    variable->value = value;
  }
  pthread_mutex_unlock(&scope->mutex);
  pdrt_scope_value_release(old);
  return status;
}

static pdrt_status read_value(pdrt_scope *scope, const char *name, bool is_local,
                              pdrt_scope_value *out_value) {
  pdrt_scope_variable *variable = pdrt_scope_lock_variable(&scope, name, is_local);
  if (!variable) return pdrt_scope_fail_missing(name, is_local);
  *out_value = variable->value;
  pdrt_scope_value_retain(variable->value);
  pthread_mutex_unlock(&scope->mutex);
  return PDRT_OK;
}

pdrt_status pdrt_scope_get(pdrt_scope *scope, const char *name, pdrt_scope_value *out_value) {
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(name);
  PDRT_REQUIRE(out_value);
  return read_value(scope, name, true, out_value);
}

pdrt_status pdrt_scope_find(pdrt_scope *scope, const char *name, pdrt_scope_value *out_value) {
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(name);
  PDRT_REQUIRE(out_value);
  return read_value(scope, name, false, out_value);
}

pdrt_status pdrt_scope_take(pdrt_scope *scope, const char *name, pdrt_scope_value *out_value) {
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(name);
  PDRT_REQUIRE(out_value);
  pdrt_scope_variable *variable = pdrt_scope_lock_variable(&scope, name, true);
  if (!variable) return pdrt_scope_fail_missing(name, true);
  *out_value = variable->value;
  variable->value = (pdrt_scope_value){0};
  pthread_mutex_unlock(&scope->mutex);
  return PDRT_OK;
}

pdrt_status pdrt_scope_find_owner(pdrt_scope *scope, const char *name, pdrt_scope **out_owner) {
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(name);
  PDRT_REQUIRE(out_owner);
  if (!pdrt_scope_lock_variable(&scope, name, false)) return pdrt_scope_fail_missing(name, false);
  /* Another thread may just have cut the path to the owner, and released it. */
  bool is_alive = pdrt_ref_try_retain(&scope->ref);
  pthread_mutex_unlock(&scope->mutex);
  if (!is_alive) return pdrt_scope_fail_missing(name, false);
  *out_owner = scope;
  return PDRT_OK;
}

pdrt_status pdrt_scope_set_vector(pdrt_scope *scope, const char *name, pdrt_vector *vector) {
  PDRT_REQUIRE(vector);
  return pdrt_scope_set(scope, name, (pdrt_scope_value){PDRT_VALUE_VECTOR, .vector = vector});
}

static pdrt_status read_vector(pdrt_scope *scope, const char *name, bool is_local,
                               pdrt_vector **out_vector) {
  pdrt_scope_value value = {0};
  PDRT_TRY(read_value(scope, name, is_local, &value));
  if (value.kind == PDRT_VALUE_VECTOR) {
    *out_vector = value.vector;
    return PDRT_OK;
  }
  pdrt_scope_value_release(value);
  return pdrt_fail(value.kind == PDRT_VALUE_EMPTY ? PDRT_NOT_FOUND : PDRT_TYPE_MISMATCH,
                   "the variable '%s' holds %s, where a vector is needed", name,
                   pdrt_value_describe(value.kind));
}

pdrt_status pdrt_scope_find_vector(pdrt_scope *scope, const char *name, pdrt_vector **out_vector) {
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(name);
  PDRT_REQUIRE(out_vector);
  return read_vector(scope, name, false, out_vector);
}

pdrt_status pdrt_scope_get_vector(pdrt_scope *scope, const char *name, pdrt_vector **out_vector) {
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(name);
  PDRT_REQUIRE(out_vector);
  return read_vector(scope, name, true, out_vector);
}
