/* Scopes for tests, and objects that count their destruction. */
#ifndef PDRT_TESTS_SCOPE_SCOPES_H
#define PDRT_TESTS_SCOPE_SCOPES_H

#include "vector/value_fixture.h"

static inline pdrt_scope *new_root(pdrt_runtime *runtime) {
  pdrt_scope *root;
  assert_ok(pdrt_scope_create(runtime, &root));
  return root;
}

static inline pdrt_scope *new_child(pdrt_scope *parent) {
  pdrt_scope *child;
  assert_ok(pdrt_scope_create_child(parent, &child));
  return child;
}

/* Leaves the variable as the object's only holder. The object counts as 10 bytes. */
static inline pdrt_status set_object(pdrt_scope *scope, const char *name, void *data,
                                     void (*destructor)(void *data)) {
  pdrt_scope_value value = {PDRT_VALUE_OBJECT};
  PDRT_TRY(pdrt_object_create(data, 10, destructor, &value.object));
  pdrt_status status = pdrt_scope_set(scope, name, value);
  pdrt_scope_value_release(value);
  return status;
}

static inline void count_destruction(void *counter) {
  ++*(atomic_int *)counter;
}

static inline void set_counted(pdrt_scope *scope, const char *name, atomic_int *destructions) {
  assert_ok(set_object(scope, name, destructions, count_destruction));
}

/* The data of the object that the scope finds, or NULL for an empty variable. */
static inline void *found_data(pdrt_scope *scope, const char *name) {
  pdrt_scope_value value;
  assert_ok(pdrt_scope_find(scope, name, &value));
  void *data = pdrt_object_data(value.object);
  pdrt_scope_value_release(value);
  return data;
}

#endif
