/* A device's compiled kernels, by their code. Those that nothing holds are kept up to a bound, and
 * then released once the work that may use them has finished. Thread-safe. */
#ifndef PDRT_DEVICE_KERNEL_CACHE_H
#define PDRT_DEVICE_KERNEL_CACHE_H

#include "ir/lowering.h"
#include "timeline/timeline.h"

typedef struct pdrt_kernel_cache pdrt_kernel_cache;

typedef struct pdrt_kernel {
  pdrt_backend_kernel *handle;
} pdrt_kernel;

pdrt_status pdrt_kernel_cache_create(pdrt_timeline *timeline, const pdrt_context *context,
                                     pdrt_kernel_cache **out_cache);

/* The device's work has finished, and no kernel is held. Accepts NULL. */
void pdrt_kernel_cache_destroy(pdrt_kernel_cache *cache);

/* Sets `compiled` in each of the lowering's kernel commands, and checks that the device can run its
 * other commands. Unload it afterwards even if this fails. */
pdrt_status pdrt_kernel_cache_load(pdrt_kernel_cache *cache, pdrt_lowering *lowering);
void pdrt_kernel_cache_unload(pdrt_kernel_cache *cache, pdrt_lowering *lowering);

#endif
