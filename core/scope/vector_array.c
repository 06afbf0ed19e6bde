#include "scope/vector_array.h"

#include <pdrt/vector.h>

#include "base/host_memory.h"

static void destroy(pdrt_ref *ref) {
  pdrt_vector_array *array = PDRT_CONTAINER_OF(ref, pdrt_vector_array, ref);
  for (size_t i = 0; i < array->size; i++) pdrt_vector_release(array->entries[i]);
  pdrt_fork_guard_destroy(&array->fork_guard);
  pdrt_host_free(array->entries);
  pdrt_host_free(array);
}

pdrt_status pdrt_vector_array_create(size_t size, pdrt_vector_array **out_array) {
  PDRT_REQUIRE(out_array);
  pdrt_vector_array *array = PDRT_NEW(pdrt_vector_array);
  if (!array || PDRT_RESERVE(array->entries, array->capacity, size) != PDRT_OK) {
    pdrt_host_free(array);
    return PDRT_OUT_OF_HOST_MEMORY;
  }
  pdrt_ref_init(&array->ref, destroy);
  pdrt_fork_guard_init(&array->fork_guard, &array->mutex, PDRT_LOCK_VALUE, NULL);
  array->size = size;
  *out_array = array;
  return PDRT_OK;
}

void pdrt_vector_array_retain(pdrt_vector_array *array) {
  if (array) pdrt_ref_retain(&array->ref);
}

void pdrt_vector_array_release(pdrt_vector_array *array) {
  if (array) pdrt_ref_release(&array->ref);
}

size_t pdrt_vector_array_size(pdrt_vector_array *array) {
  if (!array) return 0;
  pthread_mutex_lock(&array->mutex);
  size_t size = array->size;
  pthread_mutex_unlock(&array->mutex);
  return size;
}

pdrt_status pdrt_vector_array_resize(pdrt_vector_array *array, size_t size) {
  PDRT_REQUIRE(array);
  pthread_mutex_lock(&array->mutex);
  while (array->size > size) {
    pdrt_vector *last = array->entries[--array->size];
    array->entries[array->size] = NULL;
    pthread_mutex_unlock(&array->mutex);
    pdrt_vector_release(last);
    pthread_mutex_lock(&array->mutex);
  }
  pdrt_status status = PDRT_RESERVE(array->entries, array->capacity, size);
  if (status == PDRT_OK) array->size = size;
  pthread_mutex_unlock(&array->mutex);
  return status;
}

pdrt_status pdrt_vector_array_append(pdrt_vector_array *array, pdrt_vector *vector) {
  PDRT_REQUIRE(array);
  pthread_mutex_lock(&array->mutex);
  pdrt_status status = PDRT_RESERVE(array->entries, array->capacity, array->size + 1);
  if (status == PDRT_OK) {
    pdrt_vector_retain(vector);
    array->entries[array->size++] = vector;
  }
  pthread_mutex_unlock(&array->mutex);
  return status;
}

/* The array's mutex is held if this succeeds. */
static pdrt_status lock_entry(pdrt_vector_array *array, size_t index) {
  pthread_mutex_lock(&array->mutex);
  size_t size = array->size;
  if (index < size) return PDRT_OK;
  pthread_mutex_unlock(&array->mutex);
  return pdrt_fail(PDRT_OUT_OF_RANGE, "there is no entry %zu among the array's %zu", index, size);
}

pdrt_status pdrt_vector_array_set(pdrt_vector_array *array, size_t index, pdrt_vector *vector) {
  PDRT_REQUIRE(array);
  PDRT_TRY(lock_entry(array, index));
  pdrt_vector *old = array->entries[index];
  pdrt_vector_retain(vector);
  array->entries[index] = vector;
  pthread_mutex_unlock(&array->mutex);
  pdrt_vector_release(old);
  return PDRT_OK;
}

pdrt_status pdrt_vector_array_get(pdrt_vector_array *array, size_t index,
                                  pdrt_vector **out_vector) {
  PDRT_REQUIRE(array);
  PDRT_REQUIRE(out_vector);
  PDRT_TRY(lock_entry(array, index));
  pdrt_vector *vector = array->entries[index];
  pdrt_vector_retain(vector);
  pthread_mutex_unlock(&array->mutex);
  if (!vector) return pdrt_fail(PDRT_NOT_FOUND, "entry %zu of the array is empty", index);
  *out_vector = vector;
  return PDRT_OK;
}
