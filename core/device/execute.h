/* Binds a prepared lowering to memory and submits it. Immediate calls and programs both come here.
 */
#ifndef PDRT_DEVICE_EXECUTE_H
#define PDRT_DEVICE_EXECUTE_H

#include "device/lowering_cache.h"
#include "device/span.h"

static inline pdrt_status pdrt_fail_overlap(const char *first, const char *second) {
  return pdrt_fail(PDRT_INVALID_ARGUMENT, "the outputs '%s' and '%s' overlap", first, second);
}

/* `spans` and `scalars` are indexed by parameter, and only those that the lowering uses are read.
 * The spans are on the stream's device. A NULL `scratch` is allocated for the call.
 * `label` is NULL for an immediate call.
 *
 * An input that an output would spoil is copied first. Outputs that overlap, which only an
 * expression can be given, are an error. */
pdrt_status pdrt_execute(pdrt_stream *stream, const pdrt_prepared *prepared, const pdrt_span *spans,
                         const pdrt_scalar *scalars, const pdrt_span *scratch,
                         const pdrt_step_label *label);

#endif
