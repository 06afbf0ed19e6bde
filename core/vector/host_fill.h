/* Writing vectors in host memory with the host's own code, since a device's kernels may not reach
 * them. Each waits for the work on the vector, and has the results and errors of its namesake. */
#ifndef PDRT_VECTOR_HOST_FILL_H
#define PDRT_VECTOR_HOST_FILL_H

#include "vector/vector.h"

pdrt_status pdrt_host_vector_zero(pdrt_vector *vector);
pdrt_status pdrt_host_vector_sequence(pdrt_vector *vector);

/* For a vector of one element, and a value that has passed pdrt_element_admit. */
pdrt_status pdrt_host_vector_set(pdrt_vector *vector, pdrt_scalar value);

#endif
