/* The two halves of work that the host queues or does by itself. No ticket is held between them, so
 * the host may call anything there. */
#ifndef PDRT_DEVICE_BRACKET_H
#define PDRT_DEVICE_BRACKET_H

#include "timeline/stream.h"
#include "timeline/ticket.h"

pdrt_status pdrt_bracket_enter(pdrt_stream *stream, const pdrt_claim *claims, size_t claim_count);
pdrt_status pdrt_bracket_leave(pdrt_stream *stream, const pdrt_claim *claims, size_t claim_count);

#endif
