/* Where a heap's memory comes from and goes back to: pages mapped into virtual ranges, or whole
 * segments where the backend has no ranges or the limit leaves no room for a page.
 *
 * These need both of the heap's locks held, and release `latch` around calls to the backend. */
#ifndef PDRT_MEMORY_BACKING_H
#define PDRT_MEMORY_BACKING_H

#include "memory/heap.h"

/* Takes one step towards a hole for the request, giving back idle memory if room is short. The
 * caller tries to take again after each. Fails with PDRT_OUT_OF_MEMORY when no step is left. */
pdrt_status pdrt_backing_grow(pdrt_heap *heap, const pdrt_request *request);

/* Gives back finished memory, from the idle shelf and then `shelf`, until at least `bytes` have
 * gone or there is no more. */
pdrt_status pdrt_backing_shrink(pdrt_heap *heap, pdrt_shelf *shelf, size_t bytes);

/* Gives back everything, in use or not. Needs no lock. */
void pdrt_backing_destroy(pdrt_heap *heap);

#endif
