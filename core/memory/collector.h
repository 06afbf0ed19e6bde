/* Making a collector; the rest is in <pdrt/collector.h>. */
#ifndef PDRT_MEMORY_COLLECTOR_H
#define PDRT_MEMORY_COLLECTOR_H

#include <pdrt/collector.h>

#include "memory/buffer.h"

/* pdrt_collector_create, for a caller that has checked its arguments. `stream` is not NULL. */
pdrt_status pdrt_collector_open(pdrt_memory *memory, pdrt_stream *stream, pdrt_collector_mode mode,
                                int64_t threshold, pdrt_collector **out_collector);

#endif
