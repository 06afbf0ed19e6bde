/* What a variable of a scope can hold, including objects of the host's. */
#ifndef PDRT_SCOPE_VALUE_H
#define PDRT_SCOPE_VALUE_H

#include <pdrt/handles.h>
#include <pdrt/status.h>

PDRT_BEGIN_DECLARATIONS

/* A counted handle around a pointer of the host's. */
typedef struct pdrt_object pdrt_object;

/* `destructor`, which may be NULL, gets `data` at the last release, with no lock of pdrt's held. It
 * does not run if this call fails. `bytes` is what collectors and the profiler count. */
PDRT_API pdrt_status pdrt_object_create(void *data, size_t bytes, void (*destructor)(void *data),
                                        pdrt_object **out_object);
PDRT_API void pdrt_object_retain(pdrt_object *object);
PDRT_API void pdrt_object_release(pdrt_object *object);
PDRT_API void *pdrt_object_data(const pdrt_object *object);
PDRT_API size_t pdrt_object_bytes(const pdrt_object *object);

typedef enum pdrt_value_kind {
  PDRT_VALUE_EMPTY,
  PDRT_VALUE_VECTOR,
  PDRT_VALUE_SELECTED_ROWS,
  PDRT_VALUE_VECTOR_ARRAY,
  PDRT_VALUE_OBJECT
} pdrt_value_kind;

/* Nothing, or the handle that `kind` names. All zeros is the empty value. */
typedef struct pdrt_scope_value {
  pdrt_value_kind kind;
  union {
    void *handle;
    pdrt_vector *vector;
    pdrt_selected_rows *selected_rows;
    pdrt_vector_array *vector_array;
    pdrt_object *object;
  };
} pdrt_scope_value;

/* Retain or release the handle, whichever its kind. */
PDRT_API void pdrt_scope_value_retain(pdrt_scope_value value);
PDRT_API void pdrt_scope_value_release(pdrt_scope_value value);

PDRT_END_DECLARATIONS

#endif
