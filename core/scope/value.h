/* Values of any kind. Every handle that one can hold begins with its reference count. */
#ifndef PDRT_SCOPE_VALUE_INTERNAL_H
#define PDRT_SCOPE_VALUE_INTERNAL_H

#include <pdrt/scope_value.h>

/* Fails for an unknown kind, and for a handle that is NULL unless the value is empty. */
pdrt_status pdrt_value_check(pdrt_scope_value value);

/* Such as "a vector", for messages. */
const char *pdrt_value_describe(pdrt_value_kind kind);

#endif
