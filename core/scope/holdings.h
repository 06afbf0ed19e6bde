/* Visiting the memory that values hold. */
#ifndef PDRT_SCOPE_HOLDINGS_H
#define PDRT_SCOPE_HOLDINGS_H

#include <pdrt/scope.h>

/* A whole buffer, or bytes on the host: a LoD's offsets, row ids, or an object. What several values
 * share is visited once for each, under one identity. */
typedef struct pdrt_holding {
  const void *identity;
  pdrt_buffer *buffer; /* borrowed; NULL for bytes on the host */
  size_t bytes;
} pdrt_holding;

/* It runs under the locks of scopes and arrays, so it may allocate host memory and retain, but must
 * not release a handle or use a scope or an array. Its first failure ends the visit. */
typedef struct pdrt_holding_visitor {
  pdrt_status (*visit)(void *user, pdrt_holding holding);
  void *user;
} pdrt_holding_visitor;

pdrt_status pdrt_value_visit(pdrt_scope_value value, pdrt_holding_visitor visitor);

/* Visits the values of the scope's own variables and, if asked, those of all its descendants. */
pdrt_status pdrt_scope_visit(pdrt_scope *scope, bool with_descendants,
                             pdrt_holding_visitor visitor);

#endif
