/* Handing the values of variables to a collector. */
#include "scope/holdings.h"
#include "scope/scope.h"

/* The values that were taken, by the position of their names, and what the collector gets. */
typedef struct batch {
  pdrt_scope_value *values;
  pdrt_garbage *garbage;
  size_t count, capacity;
} batch;

static void release_handle(void *handle) {
  pdrt_ref_release(handle);
}

static pdrt_status add_garbage(batch *self, pdrt_garbage garbage) {
  PDRT_TRY(PDRT_RESERVE(self->garbage, self->capacity, self->count + 1));
  self->garbage[self->count++] = garbage;
  return PDRT_OK;
}

/* An array may change before it is released, so each of its buffers is garbage of its own. */
static pdrt_status add_buffer(void *user, pdrt_holding holding) {
  if (!holding.buffer) return PDRT_OK;
  PDRT_TRY(add_garbage(user, pdrt_buffer_as_garbage(holding.buffer)));
  pdrt_buffer_retain(holding.buffer);
  return PDRT_OK;
}

/* Any other value counts as its first holding: its buffer, or the object. */
static pdrt_status keep_first(void *user, pdrt_holding holding) {
  pdrt_holding *first = user;
  if (!first->identity) *first = holding;
  return PDRT_OK;
}

static pdrt_status add_value(batch *self, pdrt_scope_value value) {
  if (value.kind == PDRT_VALUE_EMPTY) return PDRT_OK;
  pdrt_holding first = {0};
  PDRT_TRY(pdrt_value_visit(value, value.kind == PDRT_VALUE_VECTOR_ARRAY
                                       ? (pdrt_holding_visitor){add_buffer, self}
                                       : (pdrt_holding_visitor){keep_first, &first}));
  return add_garbage(self,
                     (pdrt_garbage){value.handle, release_handle, first.bytes, first.identity});
}

static pdrt_status take_all(pdrt_scope *scope, const char *const *names, size_t count,
                            batch *self) {
  for (size_t i = 0; i < count; i++) {
    PDRT_TRY(pdrt_scope_take(scope, names[i], &self->values[i]));
    PDRT_TRY(add_value(self, self->values[i]));
  }
  return PDRT_OK;
}

/* Undoes a take, unless the variable has been erased or given another value since. */
static void put_back(pdrt_scope *scope, const char *name, pdrt_scope_value value) {
  pdrt_scope_variable *variable = pdrt_scope_lock_variable(&scope, name, true);
  bool is_wanted = variable && variable->value.kind == PDRT_VALUE_EMPTY;
  if (is_wanted) variable->value = value;
  if (variable) pthread_mutex_unlock(&scope->mutex);
  if (!is_wanted) pdrt_scope_value_release(value);
}

static void undo(pdrt_scope *scope, const char *const *names, size_t count, const batch *self) {
  for (size_t i = 0; i < self->count; i++) {
    const pdrt_garbage *garbage = &self->garbage[i];
    if (garbage->release != release_handle) garbage->release(garbage->object);
  }
  for (size_t i = 0; i < count; i++) put_back(scope, names[i], self->values[i]);
}

pdrt_status pdrt_scope_collect(pdrt_scope *scope, const char *const *names, size_t count,
                               pdrt_collector *collector, pdrt_collector_callback callback,
                               void *user) {
  PDRT_REQUIRE(scope);
  PDRT_REQUIRE(collector);
  PDRT_TRY(pdrt_scope_check_names(names, count));
  batch self = {.values = PDRT_NEW_ARRAY(pdrt_scope_value, count)};
  if (!self.values) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_status status = PDRT_RESERVE(self.garbage, self.capacity, count);
  if (status == PDRT_OK) status = take_all(scope, names, count, &self);
  if (status == PDRT_OK) {
    status = pdrt_collector_add(collector, self.garbage, self.count, callback, user);
  }
  if (status != PDRT_OK) undo(scope, names, count, &self);
  pdrt_host_free(self.garbage);
  pdrt_host_free(self.values);
  return status;
}
