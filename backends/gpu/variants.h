/* The compiled forms of one kernel. Each is compiled when a launch first needs it, and stays loaded
 * until the kernel is released. Finding one takes no lock. */
#ifndef PDRT_GPU_VARIANTS_H
#define PDRT_GPU_VARIANTS_H

#include "gpu/text.h"

typedef struct gpu_variant gpu_variant;

/* Zeroed, it is empty. */
typedef struct gpu_variants {
  gpu_variant *_Atomic newest;
} gpu_variants;

/* Prints what follows the prelude: a kernel named pdrt_kernel. */
typedef void (*gpu_variant_printer)(gpu_text *text, const void *subject, uint32_t key);

/* Opens the run-time compiler, unless the device has done so. */
pdrt_status gpu_prepare_compiler(pdrt_backend_device *device);

/* The vendor's function for `key`: from memory, else from the disk cache, else compiled. */
pdrt_status gpu_variants_find(pdrt_backend_device *device, gpu_variants *variants, uint32_t key,
                              gpu_variant_printer print, const void *subject, void **out_function);

void gpu_variants_release(pdrt_backend_device *device, gpu_variants *variants);

#endif
