/* Allocations, virtual ranges and copies. Device and pinned memory are alike. */
#ifndef PDRT_CPU_MEMORY_H
#define PDRT_CPU_MEMORY_H

#include <pdrt/backend.h>

pdrt_status pdrt_cpu_allocate(pdrt_backend_device *device, pdrt_memory_kind kind, size_t bytes,
                              void **out_address);
void pdrt_cpu_free(pdrt_backend_device *device, pdrt_memory_kind kind, void *address, size_t bytes);
pdrt_status pdrt_cpu_copy(pdrt_backend_device *device, pdrt_backend_stream *stream,
                          pdrt_copy_direction direction, void *target, const void *source,
                          size_t bytes);

pdrt_status pdrt_cpu_range_reserve(pdrt_backend_device *device, size_t bytes, void **out_address);
void pdrt_cpu_range_release(pdrt_backend_device *device, void *address, size_t bytes);
pdrt_status pdrt_cpu_range_map(pdrt_backend_device *device, void *address, size_t bytes);
void pdrt_cpu_range_unmap(pdrt_backend_device *device, void *address, size_t bytes);

#endif
