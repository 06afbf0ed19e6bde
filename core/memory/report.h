/* What a heap tells about itself: statistics, owners, its log, and why it has no room.
 * All of these lock the heap. Those that mirror <pdrt/allocator.h> expect checked arguments. */
#ifndef PDRT_MEMORY_REPORT_H
#define PDRT_MEMORY_REPORT_H

#include "memory/heap.h"

pdrt_memory_statistics pdrt_report_statistics(pdrt_heap *heap);
void pdrt_report_reset_peaks(pdrt_heap *heap);
pdrt_status pdrt_report_owners(pdrt_heap *heap, pdrt_memory_owner *owners, size_t capacity,
                               size_t *out_count);

pdrt_status pdrt_report_start_log(pdrt_heap *heap);
pdrt_status pdrt_report_stop_log(pdrt_heap *heap, const char *path);

/* Both fail with PDRT_OUT_OF_MEMORY, and a message that accounts for all that is reserved. */
pdrt_status pdrt_report_refusal(pdrt_heap *heap, const pdrt_request *request);
pdrt_status pdrt_report_low_limit(pdrt_heap *heap, size_t limit);

#endif
