#include "scope/value.h"

#include "base/host_memory.h"
#include "base/ref.h"

/* Constant. */
struct pdrt_object {
  pdrt_ref ref;
  void *data;
  size_t bytes;
  void (*destructor)(void *data);
};

static void destroy_object(pdrt_ref *ref) {
  pdrt_object *object = PDRT_CONTAINER_OF(ref, pdrt_object, ref);
  if (object->destructor) object->destructor(object->data);
  pdrt_host_free(object);
}

pdrt_status pdrt_object_create(void *data, size_t bytes, void (*destructor)(void *data),
                               pdrt_object **out_object) {
  PDRT_REQUIRE(out_object);
  pdrt_object *object = PDRT_NEW(pdrt_object);
  if (!object) return PDRT_OUT_OF_HOST_MEMORY;
  *object = (pdrt_object){.data = data, .bytes = bytes, .destructor = destructor};
  pdrt_ref_init(&object->ref, destroy_object);
  *out_object = object;
  return PDRT_OK;
}

void pdrt_object_retain(pdrt_object *object) {
  if (object) pdrt_ref_retain(&object->ref);
}

void pdrt_object_release(pdrt_object *object) {
  if (object) pdrt_ref_release(&object->ref);
}

void *pdrt_object_data(const pdrt_object *object) {
  return object ? object->data : NULL;
}

size_t pdrt_object_bytes(const pdrt_object *object) {
  return object ? object->bytes : 0;
}

static const char *const descriptions[] = {[PDRT_VALUE_EMPTY] = "nothing",
                                           [PDRT_VALUE_VECTOR] = "a vector",
                                           [PDRT_VALUE_SELECTED_ROWS] = "selected rows",
                                           [PDRT_VALUE_VECTOR_ARRAY] = "a vector array",
                                           [PDRT_VALUE_OBJECT] = "an object of the host's"};

const char *pdrt_value_describe(pdrt_value_kind kind) {
  return descriptions[kind];
}

pdrt_status pdrt_value_check(pdrt_scope_value value) {
  if ((unsigned)value.kind >= PDRT_COUNT_OF(descriptions)) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT, "%d is not a kind of value", (int)value.kind);
  }
  if ((value.kind == PDRT_VALUE_EMPTY) == !value.handle) return PDRT_OK;
  return pdrt_fail(PDRT_INVALID_ARGUMENT, "the value is said to be %s, but its handle is %s",
                   descriptions[value.kind], value.handle ? "set" : "NULL");
}

void pdrt_scope_value_retain(pdrt_scope_value value) {
  if (value.handle) pdrt_ref_retain(value.handle);
}

void pdrt_scope_value_release(pdrt_scope_value value) {
  if (value.handle) pdrt_ref_release(value.handle);
}
