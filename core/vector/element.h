/* Single elements on the host. */
#ifndef PDRT_VECTOR_ELEMENT_H
#define PDRT_VECTOR_ELEMENT_H

#include <pdrt/vector.h>

/* Checks that elements of `type` take this kind of scalar. For bools, makes one of 0 or 1. */
pdrt_status pdrt_element_admit(pdrt_type type, pdrt_scalar *value);

/* Checks that they can count. */
pdrt_status pdrt_element_admit_sequence(pdrt_type type);

/* pdrt_vector_get, copying on `stream`, which is of the vector's device or NULL. */
pdrt_status pdrt_element_read(pdrt_vector *vector, size_t index, pdrt_stream *stream,
                              pdrt_scalar *out_value);

/* For float types, in the default floating-point mode: the nearest value of the type, and the next
 * one after a value of the type. */
double pdrt_element_round(pdrt_type type, double value);
double pdrt_element_step(pdrt_type type, double value, bool upward);

#endif
