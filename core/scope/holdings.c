#include "scope/holdings.h"

#include <pdrt/selected_rows.h>

#include "scope/scope.h"
#include "scope/vector_array.h"
#include "vector/lod.h"
#include "vector/vector.h"

static pdrt_status visit_host_bytes(const void *identity, size_t bytes,
                                    pdrt_holding_visitor visitor) {
  return visitor.visit(visitor.user, (pdrt_holding){identity, NULL, bytes});
}

static pdrt_status visit_vector(const pdrt_vector *vector, pdrt_holding_visitor visitor) {
  pdrt_buffer *buffer = vector->span.buffer;
  PDRT_TRY(visitor.visit(visitor.user, (pdrt_holding){buffer, buffer, buffer->bytes}));
  return vector->lod ? visit_host_bytes(vector->lod, vector->lod->offset_bytes, visitor) : PDRT_OK;
}

static pdrt_status visit_selected_rows(const pdrt_selected_rows *rows,
                                       pdrt_holding_visitor visitor) {
  PDRT_TRY(visit_vector(pdrt_selected_rows_values(rows), visitor));
  return visit_host_bytes(rows, pdrt_selected_rows_count(rows) * sizeof(int64_t), visitor);
}

static pdrt_status visit_array(pdrt_vector_array *array, pdrt_holding_visitor visitor) {
  pdrt_status status = PDRT_OK;
  pthread_mutex_lock(&array->mutex);
  for (size_t i = 0; i < array->size && status == PDRT_OK; i++) {
    if (array->entries[i]) status = visit_vector(array->entries[i], visitor);
  }
  pthread_mutex_unlock(&array->mutex);
  return status;
}

pdrt_status pdrt_value_visit(pdrt_scope_value value, pdrt_holding_visitor visitor) {
  switch (value.kind) {
    case PDRT_VALUE_VECTOR:
      return visit_vector(value.vector, visitor);
    case PDRT_VALUE_SELECTED_ROWS:
      return visit_selected_rows(value.selected_rows, visitor);
    case PDRT_VALUE_VECTOR_ARRAY:
      return visit_array(value.vector_array, visitor);
    case PDRT_VALUE_OBJECT:
      return visit_host_bytes(value.object, pdrt_object_bytes(value.object), visitor);
    default:
      return PDRT_OK;
  }
}

static pdrt_status visit_variables(pdrt_scope *scope, pdrt_holding_visitor visitor) {
  pdrt_status status = PDRT_OK;
  pthread_mutex_lock(&scope->mutex);
  for (const pdrt_scope_variable *variable = scope->variables.first; variable && status == PDRT_OK;
       variable = variable->next) {
    status = pdrt_value_visit(variable->value, visitor);
  }
  pthread_mutex_unlock(&scope->mutex);
  return status;
}

/* The next of the scopes under `top`, parents first, or NULL. The tree's mutex is held. */
static pdrt_scope *next_descendant(pdrt_scope *scope, const pdrt_scope *top) {
  if (scope->children) return scope->children;
  while (scope != top && !scope->next) scope = scope->parent;
  return scope == top ? NULL : scope->next;
}

pdrt_status pdrt_scope_visit(pdrt_scope *scope, bool with_descendants,
                             pdrt_holding_visitor visitor) {
  if (!with_descendants) return visit_variables(scope, visitor);
  pdrt_status status = PDRT_OK;
  pthread_mutex_lock(&scope->tree->mutex);
  for (pdrt_scope *at = scope; at && status == PDRT_OK; at = next_descendant(at, scope)) {
    status = visit_variables(at, visitor);
  }
  pthread_mutex_unlock(&scope->tree->mutex);
  return status;
}
