/* Spans of bytes, and copies between them. */
#ifndef PDRT_DEVICE_SPAN_H
#define PDRT_DEVICE_SPAN_H

#include "device/device.h"
#include "timeline/ticket.h"

/* It does not hold its buffer. Without one, it is host memory that nothing else knows of. */
typedef struct pdrt_span {
  pdrt_buffer *buffer;
  char *address;
  size_t bytes;
} pdrt_span;

static inline pdrt_span pdrt_span_of(pdrt_buffer *buffer) {
  return (pdrt_span){buffer, buffer->address, buffer->bytes};
}

/* For spans in one address space. */
static inline bool pdrt_spans_overlap(const pdrt_span *a, const pdrt_span *b) {
  uintptr_t first = (uintptr_t)a->address;
  uintptr_t second = (uintptr_t)b->address;
  return a->bytes && b->bytes && first < second + b->bytes && second < first + a->bytes;
}

static inline pdrt_claim pdrt_span_claim(const pdrt_span *span, bool is_read, bool is_written) {
  bool overwrites = !is_read && span->bytes == span->buffer->bytes;
  return (pdrt_claim){&span->buffer->record,
                      is_written ? (overwrites ? PDRT_OVERWRITE : PDRT_WRITE) : PDRT_READ};
}

/* Queues a copy between spans of equal size, which may overlap. Each is on the host or on the
 * stream's device. */
pdrt_status pdrt_span_copy(pdrt_stream *stream, pdrt_span target, pdrt_span source);

/* Gives a new buffer, of the stream's device, with a copy of the span. */
pdrt_status pdrt_span_duplicate(pdrt_stream *stream, pdrt_span source, pdrt_memory_kind kind,
                                pdrt_buffer **out_copy);

#endif
