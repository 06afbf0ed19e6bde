/* A device's recent lowerings, with their kernels compiled, by operation and argument forms. It has
 * a fixed size, and makes a repeated call cost one lookup. Thread-safe. */
#ifndef PDRT_DEVICE_LOWERING_CACHE_H
#define PDRT_DEVICE_LOWERING_CACHE_H

#include "device/kernel_cache.h"

typedef struct pdrt_lowering_cache pdrt_lowering_cache;

/* A lowering that is ready to submit on one device, which must outlive it. Constant. */
typedef struct pdrt_prepared {
  pdrt_ref ref;
  const char *name; /* of its operation; static */
  pdrt_lowering lowering;
} pdrt_prepared;

pdrt_status pdrt_lowering_cache_create(pdrt_kernel_cache *kernels, pdrt_lowering_cache **out_cache);
/* Accepts NULL. */
void pdrt_lowering_cache_destroy(pdrt_lowering_cache *cache);

pdrt_status pdrt_prepare(pdrt_lowering_cache *cache, const pdrt_op *op, const pdrt_form *forms,
                         pdrt_prepared **out_prepared);

static inline void pdrt_prepared_release(pdrt_prepared *prepared) {
  if (prepared) pdrt_ref_release(&prepared->ref);
}

#endif
