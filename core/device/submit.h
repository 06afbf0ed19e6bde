/* The one path by which commands reach a stream. */
#ifndef PDRT_DEVICE_SUBMIT_H
#define PDRT_DEVICE_SUBMIT_H

#include "device/span.h"
#include "ir/lowering.h"
#include "timeline/stream.h"
#include "timeline/ticket.h"

/* A lowering, bound to memory. */
typedef struct pdrt_work {
  const char *name; /* static */
  const pdrt_lowering *lowering;
  char *const *addresses;  /* by slot */
  const uint64_t *scalars; /* the values of its scalar code */
  const pdrt_claim *claims;
  size_t claim_count;
  const pdrt_span *spans;       /* by parameter; NULL for a plain copy */
  const pdrt_step_label *label; /* NULL for an immediate call */
} pdrt_work;

/* Orders the work after all that conflicts with its claims, and queues it. */
pdrt_status pdrt_submit(pdrt_stream *stream, const pdrt_work *work);

#endif
