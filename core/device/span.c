#include "device/span.h"

#include "device/submit.h"

static bool is_device_memory(const pdrt_stream *stream, const pdrt_span *span) {
  return span->buffer && span->buffer->context == stream->context &&
         span->buffer->kind == PDRT_MEMORY_DEVICE;
}

static pdrt_status submit_copy(pdrt_stream *stream, pdrt_span target, pdrt_span source) {
  static const pdrt_copy_direction directions[2][2] = {
      {PDRT_COPY_HOST_TO_HOST, PDRT_COPY_HOST_TO_DEVICE},
      {PDRT_COPY_DEVICE_TO_HOST, PDRT_COPY_DEVICE_TO_DEVICE}};
  if (!source.bytes) return PDRT_OK;
  pdrt_operand operands[] = {{.slot = 0}, {.slot = 1, .is_written = true}};
  pdrt_command command = {
      PDRT_COMMAND_COPY, 2, operands,
      .copy = {directions[is_device_memory(stream, &source)][is_device_memory(stream, &target)],
               source.bytes}};
  pdrt_lowering lowering = {.commands = &command, .command_count = 1};

  pdrt_claim claims[2];
  pdrt_work work = {"copy", &lowering, (char *[]){source.address, target.address}, NULL, claims};
  if (source.buffer) claims[work.claim_count++] = pdrt_span_claim(&source, true, false);
  if (target.buffer) claims[work.claim_count++] = pdrt_span_claim(&target, false, true);
  return pdrt_submit(stream, &work);
}

pdrt_status pdrt_span_duplicate(pdrt_stream *stream, pdrt_span source, pdrt_memory_kind kind,
                                pdrt_buffer **out_copy) {
  pdrt_buffer *copy;
  PDRT_TRY(pdrt_buffer_allocate(pdrt_context_device(stream->context)->memory, kind, source.bytes,
                                stream->track, "copy", &copy));
  pdrt_status status = submit_copy(stream, pdrt_span_of(copy), source);
  if (status != PDRT_OK) {
    pdrt_buffer_release(copy);
    return status;
  }
  *out_copy = copy;
  return PDRT_OK;
}

pdrt_status pdrt_span_copy(pdrt_stream *stream, pdrt_span target, pdrt_span source) {
  bool share_addresses = stream->context->info.host_accessible ||
                         is_device_memory(stream, &source) == is_device_memory(stream, &target);
  if (!share_addresses || !pdrt_spans_overlap(&target, &source)) {
    return submit_copy(stream, target, source);
  }
  if (target.address == source.address) return PDRT_OK;
  pdrt_buffer *old;
  PDRT_TRY(pdrt_span_duplicate(stream, source, PDRT_MEMORY_DEVICE, &old));
  pdrt_status status = submit_copy(stream, target, pdrt_span_of(old));
  pdrt_buffer_release(old);
  return status;
}
