#include "device/execute.h"

#include "device/submit.h"
#include "ir/scalar_code.h"

typedef struct binding {
  char *addresses[PDRT_SLOT_COUNT(PDRT_MAX_PARAMETERS)];
  pdrt_claim claims[PDRT_SLOT_COUNT(PDRT_MAX_PARAMETERS)];
  size_t claim_count;
  pdrt_buffer *temporaries[PDRT_MAX_PARAMETERS + 1];
  size_t temporary_count;
} binding;

static void bind(binding *bound, pdrt_slot slot, const pdrt_span *span, bool is_read,
                 bool is_written) {
  bound->addresses[slot] = span->address;
  if (span->buffer) {
    bound->claims[bound->claim_count++] = pdrt_span_claim(span, is_read, is_written);
  }
}

static void bind_temporary(binding *bound, pdrt_slot slot, pdrt_buffer *buffer) {
  pdrt_span span = pdrt_span_of(buffer);
  bind(bound, slot, &span, slot != PDRT_SCRATCH_SLOT, slot == PDRT_SCRATCH_SLOT);
  bound->temporaries[bound->temporary_count++] = buffer;
}

static pdrt_status bind_parameter(pdrt_stream *stream, const pdrt_prepared *prepared,
                                  const pdrt_span *spans, size_t index, binding *bound) {
  const pdrt_lowering *lowering = &prepared->lowering;
  const pdrt_effect *effect = &lowering->effects[index];
  const pdrt_span *span = &spans[index];
  bool is_spoiled = effect->is_read_late;
  for (size_t i = 0; i < lowering->output_count; i++) {
    size_t output = lowering->outputs[i];
    if (output == index || !pdrt_spans_overlap(&spans[output], span)) continue;
    if (effect->is_written) {
      return pdrt_fail_overlap(pdrt_expr_name_at(lowering->expr, index).name,
                               pdrt_expr_name_at(lowering->expr, output).name);
    }
    is_spoiled |= !pdrt_lowering_tolerates_overlap(lowering, output, index,
                                                   spans[output].address == span->address);
  }

  bound->addresses[pdrt_input_slot(index)] = span->address;
  bind(bound, pdrt_output_slot(index), span, effect->is_read, effect->is_written);
  if (!is_spoiled) return PDRT_OK;
  pdrt_buffer *old;
  PDRT_TRY(pdrt_span_duplicate(stream, *span, PDRT_MEMORY_DEVICE, &old));
  bind_temporary(bound, pdrt_input_slot(index), old);
  return PDRT_OK;
}

static pdrt_status bind_all(pdrt_stream *stream, const pdrt_prepared *prepared,
                            const pdrt_span *spans, const pdrt_span *scratch, binding *bound) {
  const pdrt_lowering *lowering = &prepared->lowering;
  for (size_t i = 0; i < lowering->parameter_count; i++) {
    if (!lowering->effects[i].is_read && !lowering->effects[i].is_written) continue;
    PDRT_TRY(bind_parameter(stream, prepared, spans, i, bound));
  }
  if (!lowering->scratch_bytes) return PDRT_OK;
  if (scratch) {
    bind(bound, PDRT_SCRATCH_SLOT, scratch, false, true);
    return PDRT_OK;
  }
  pdrt_buffer *buffer;
  PDRT_TRY(pdrt_buffer_allocate(pdrt_context_device(stream->context)->memory, PDRT_MEMORY_DEVICE,
                                lowering->scratch_bytes, stream->track, "scratch", &buffer));
  bind_temporary(bound, PDRT_SCRATCH_SLOT, buffer);
  return PDRT_OK;
}

pdrt_status pdrt_execute(pdrt_stream *stream, const pdrt_prepared *prepared, const pdrt_span *spans,
                         const pdrt_scalar *scalars, const pdrt_span *scratch,
                         const pdrt_step_label *label) {
  const pdrt_lowering *lowering = &prepared->lowering;
  uint64_t values[PDRT_MAX_SCALAR_CODE];
  if (lowering->scalar_code_count) PDRT_TRY(pdrt_scalar_code_run(lowering, scalars, values));
  if (!lowering->command_count) return PDRT_OK;

  binding bound;
  bound.claim_count = bound.temporary_count = 0;
  pdrt_status status = bind_all(stream, prepared, spans, scratch, &bound);
  if (status == PDRT_OK) {
    pdrt_work work = {prepared->name, lowering,          bound.addresses, values,
                      bound.claims,   bound.claim_count, spans,           label};
    status = pdrt_submit(stream, &work);
  }
  for (size_t i = 0; i < bound.temporary_count; i++) pdrt_buffer_release(bound.temporaries[i]);
  return status;
}
