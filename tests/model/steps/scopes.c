/* Each thread's chain of scopes, under the root that all share. A variable holds a vector, alone or
 * in an array, and each scope has an object whose destructor must run. */
#include "model/steps.h"

static const char *const names[SCOPE_NAMES] = {"a", "b", "c", "d"};

static pdrt_scope *parent_of(worker *self, size_t level) {
  return level ? self->scopes[level - 1] : self->world->root;
}

/* The scope holds the handle, and the model only the storage. */
static void forget(model_view *variable) {
  storage_release(variable->storage);
  *variable = (model_view){0};
}

static void destroy_object(void *data) {
  (void)data;
  promise_kept();
}

pdrt_status step_enter_scope(worker *self) {
  if (self->depth == SCOPE_DEPTH) return PDRT_OK;
  PDRT_TRY(pdrt_scope_create_child(parent_of(self, self->depth), &self->scopes[self->depth]));
  pdrt_scope *scope = self->scopes[self->depth++];
  pdrt_object **object = HOLD(self, object);
  promise_made();
  require_ok(pdrt_object_create(NULL, 100, destroy_object, object));
  return pdrt_scope_set(scope, "object", (pdrt_scope_value){PDRT_VALUE_OBJECT, {*object}});
}

/* The handles go in any order. */
static void leave_from(worker *self, size_t level) {
  while (self->depth > level) {
    *HOLD(self, scope) = self->scopes[--self->depth];
    for (size_t i = 0; i < SCOPE_NAMES; i++) forget(&self->variables[self->depth][i]);
  }
}

pdrt_status step_leave_scope(worker *self) {
  if (!self->depth) return PDRT_OK;
  size_t level = one_in(self, 3) ? below(self, self->depth) : self->depth - 1;
  pdrt_scope *parent = parent_of(self, level), *child = self->scopes[level];
  require(pdrt_scope_has_child(parent, child));
  if (!one_in(self, 4)) {
    PDRT_TRY(pdrt_scope_delete_child(parent, child, (pdrt_deletion)below(self, 3)));
    require(!pdrt_scope_has_child(parent, child));
  }
  leave_from(self, level);
  return one_in(self, 8) ? pdrt_scope_wait(parent) : PDRT_OK;
}

void leave_all_scopes(worker *self) {
  leave_from(self, 0);
  step_end(self);
}

pdrt_status step_set_variable(worker *self) {
  if (!self->depth) return step_enter_scope(self);
  size_t level = below(self, self->depth), name = below(self, SCOPE_NAMES);
  model_view part;
  PDRT_TRY(take_view(self, (model_wish){self->type, any_count(self), PLAIN, PDRT_READ}, &part));
  pdrt_scope_value value = {PDRT_VALUE_VECTOR, {part.handle.pointer}};
  if (one_in(self, 3)) {
    pdrt_vector_array **array = HOLD(self, vector_array);
    PDRT_TRY(pdrt_vector_array_create(1, array));
    PDRT_TRY(pdrt_vector_array_append(*array, part.handle.pointer));
    value = (pdrt_scope_value){PDRT_VALUE_VECTOR_ARRAY, {*array}};
  }
  PDRT_TRY(pdrt_scope_set(self->scopes[level], names[name], value));
  forget(&self->variables[level][name]);
  part.storage->references++;
  self->variables[level][name] = part;
  return PDRT_OK;
}

/* What is found goes back among the world's views, where later steps check it. */
pdrt_status step_find_variable(worker *self) {
  size_t name = below(self, SCOPE_NAMES), level = self->depth;
  while (level && !self->variables[level - 1][name].storage) level--;
  pdrt_scope_value value;
  pdrt_status status = pdrt_scope_find(parent_of(self, self->depth), names[name], &value);
  require(status == (level ? PDRT_OK : PDRT_NOT_FOUND));
  if (!level) return PDRT_OK;
  model_view found = self->variables[level - 1][name];
  pdrt_vector **vector = HOLD(self, vector);
  if (value.kind == PDRT_VALUE_VECTOR_ARRAY) {
    *HOLD(self, vector_array) = value.vector_array;
    PDRT_TRY(pdrt_vector_array_get(value.vector_array, 1, vector));
  } else {
    *vector = value.vector;
  }
  require(*vector == found.handle.pointer);
  step_publish(self, found);
  return PDRT_OK;
}

pdrt_status step_drop_variable(worker *self) {
  if (!self->depth) return PDRT_OK;
  size_t level = below(self, self->depth), name = below(self, SCOPE_NAMES);
  pdrt_scope *scope = self->scopes[level];
  model_view *variable = &self->variables[level][name], *next = &self->variables[level][name ^ 1];
  if (!variable->storage) return PDRT_OK;
  if (!next->storage) {
    PDRT_TRY(pdrt_scope_rename(scope, names[name], names[name ^ 1]));
    *next = *variable;
    *variable = (model_view){0};
    return PDRT_OK;
  }
  pdrt_collector *collector = step_shared(self, KIND_collector, below(self, SHARED_SLOTS));
  if (collector) PDRT_TRY(pdrt_scope_collect(scope, &names[name], 1, collector, NULL, NULL));
  forget(variable);
  return pdrt_scope_erase(scope, &names[name], 1);
}
