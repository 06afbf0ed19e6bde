/* The rules for the input of packing. */
#ifndef PDRT_PLAN_BUFFER_H
#define PDRT_PLAN_BUFFER_H

#include <pdrt/packing.h>

/* Checks each buffer and the limits on all together. Gives a bound on the count of extents. */
pdrt_status pdrt_packing_validate(const pdrt_packing_buffer *buffers, size_t count,
                                  size_t *out_most_extents);

#endif
