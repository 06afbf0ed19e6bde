/* Vector arrays: growing lists of vectors, such as the states of a loop's steps. An entry holds a
 * reference to a vector of any type, shape and device, or is empty. */
#ifndef PDRT_VECTOR_ARRAY_H
#define PDRT_VECTOR_ARRAY_H

#include <pdrt/handles.h>
#include <pdrt/status.h>

PDRT_BEGIN_DECLARATIONS

/* Makes an array of `size` empty entries. */
PDRT_API pdrt_status pdrt_vector_array_create(size_t size, pdrt_vector_array **out_array);
PDRT_API void pdrt_vector_array_retain(pdrt_vector_array *array);
PDRT_API void pdrt_vector_array_release(pdrt_vector_array *array);

/* 0 for NULL. */
PDRT_API size_t pdrt_vector_array_size(pdrt_vector_array *array);

/* Adds empty entries at the end, or releases those past `size`. */
PDRT_API pdrt_status pdrt_vector_array_resize(pdrt_vector_array *array, size_t size);

/* Both retain `vector`; NULL makes the entry empty. An index past the end is PDRT_OUT_OF_RANGE. */
PDRT_API pdrt_status pdrt_vector_array_append(pdrt_vector_array *array, pdrt_vector *vector);
PDRT_API pdrt_status pdrt_vector_array_set(pdrt_vector_array *array, size_t index,
                                           pdrt_vector *vector);

/* Gives a new reference. An empty entry is PDRT_NOT_FOUND. */
PDRT_API pdrt_status pdrt_vector_array_get(pdrt_vector_array *array, size_t index,
                                           pdrt_vector **out_vector);

PDRT_END_DECLARATIONS

#endif
