/* Memory and copies. The functions are the table's entries of the same names. */
#ifndef PDRT_GPU_MEMORY_H
#define PDRT_GPU_MEMORY_H

#include <pdrt/backend.h>

pdrt_status gpu_allocate(pdrt_backend_device *device, pdrt_memory_kind kind, size_t bytes,
                         void **out_address);
void gpu_free(pdrt_backend_device *device, pdrt_memory_kind kind, void *address, size_t bytes);
pdrt_status gpu_copy(pdrt_backend_device *device, pdrt_backend_stream *stream,
                     pdrt_copy_direction direction, void *target, const void *source, size_t bytes);

/* Defined only where PDRT_GPU_HAS_RANGES is. */
pdrt_status gpu_range_reserve(pdrt_backend_device *device, size_t bytes, void **out_address);
void gpu_range_release(pdrt_backend_device *device, void *address, size_t bytes);
pdrt_status gpu_range_map(pdrt_backend_device *device, void *address, size_t bytes);
void gpu_range_unmap(pdrt_backend_device *device, void *address, size_t bytes);

#endif
