#include "vector/call.h"

#include <stdlib.h>

#include "device/execute.h"

pdrt_status pdrt_check_operand(const pdrt_vector *vector, const char *role,
                               const pdrt_context *context) {
  const pdrt_buffer *buffer = vector->span.buffer;
  if (buffer->context != context) {
    return pdrt_fail(
        PDRT_INVALID_ARGUMENT, "'%s' belongs to another device (%s, not %s%s)", role,
        buffer->context->label, context->label,
        buffer->timeline == pdrt_context_device(context)->timeline ? "" : " of another runtime");
  }
  if (pdrt_buffer_is_on_device(buffer)) return PDRT_OK;
  return pdrt_fail(PDRT_INVALID_ARGUMENT,
                   "'%s' is in host memory, which %s cannot compute on; copy it to the device",
                   role, context->label);
}

pdrt_status pdrt_check_scalar(pdrt_scalar scalar, const char *role) {
  if (scalar.type == PDRT_F64 || scalar.type == PDRT_I64 || scalar.type == PDRT_BOOL) {
    return PDRT_OK;
  }
  return pdrt_fail(PDRT_TYPE_MISMATCH,
                   "the scalar '%s' is %s; make it with pdrt_real, pdrt_integer or pdrt_boolean",
                   role, pdrt_type_name(scalar.type));
}

/* Checks a layout over `whole`, and gives the part that it covers. */
static pdrt_status cover(const pdrt_layout *layout, pdrt_type type, pdrt_span whole,
                         const char *role, pdrt_span *out_span) {
  size_t bytes;
  PDRT_TRY(pdrt_shape_bytes(type, &layout->shape, &bytes));
  if (!bytes) {
    *out_span = pdrt_span_part(whole, 0, 0);
    return PDRT_OK;
  }
  size_t element = pdrt_type_size(type);
  size_t size = whole.bytes / element;
  ptrdiff_t ends[2] = {(ptrdiff_t)layout->start, (ptrdiff_t)layout->start};
  bool fits = layout->start < size;
  for (size_t i = 0; i < layout->shape.rank && fits; i++) {
    ptrdiff_t reach;
    ptrdiff_t *end = &ends[layout->strides[i] > 0];
    fits = !__builtin_mul_overflow(layout->strides[i], layout->shape.dims[i] - 1, &reach) &&
           !__builtin_add_overflow(*end, reach, end);
  }
  if (!fits || ends[0] < 0 || (size_t)ends[1] >= size) {
    return pdrt_fail(PDRT_OUT_OF_RANGE, "the layout %s of '%s' reaches outside its %zu elements",
                     pdrt_shape_format(&layout->shape).text, role, size);
  }
  *out_span =
      pdrt_span_part(whole, (size_t)ends[0] * element, (size_t)(ends[1] - ends[0] + 1) * element);
  return PDRT_OK;
}

/* No two positions of an output may be one element: each stride must clear all that the smaller
 * ones reach. */
static pdrt_status check_distinct(const pdrt_layout *layout, const char *role) {
  const pdrt_shape *shape = &layout->shape;
  for (size_t i = 0; i < shape->rank; i++) {
    if (shape->dims[i] == 1) continue;
    ptrdiff_t stride = labs(layout->strides[i]);
    ptrdiff_t reach = 0;
    for (size_t j = 0; j < shape->rank; j++) {
      if (j == i || shape->dims[j] == 1 || labs(layout->strides[j]) > stride) continue;
      reach += labs(layout->strides[j]) * (ptrdiff_t)(shape->dims[j] - 1);
    }
    if (stride <= reach) {
      return pdrt_fail(PDRT_INVALID_ARGUMENT, "the output '%s' has a layout that overlaps itself",
                       role);
    }
  }
  return PDRT_OK;
}

/* What a call binds, by parameter. */
typedef struct call {
  pdrt_stream *stream;
  pdrt_form forms[PDRT_MAX_PARAMETERS];
  pdrt_span spans[PDRT_MAX_PARAMETERS];
  pdrt_scalar scalars[PDRT_MAX_PARAMETERS];
  bool has_new_output;
} call;

static pdrt_status bind_layout(call *self, size_t index, const pdrt_argument *argument,
                               pdrt_type type, pdrt_span whole) {
  const pdrt_layout *layout = argument->layout;
  self->forms[index] = (pdrt_form){PDRT_ARGUMENT_VECTOR, type, &layout->shape, layout->strides};
  PDRT_TRY(cover(layout, type, whole, argument->role, &self->spans[index]));
  if (!argument->is_output || !self->spans[index].bytes) return PDRT_OK;
  return check_distinct(layout, argument->role);
}

static pdrt_status bind_vector(call *self, size_t index, const pdrt_argument *argument) {
  const pdrt_vector *vector = argument->vector;
  if (!self->stream) self->stream = &pdrt_context_device(vector->span.buffer->context)->stream;
  PDRT_TRY(pdrt_check_operand(vector, argument->role, self->stream->context));
  self->forms[index] = (pdrt_form){PDRT_ARGUMENT_VECTOR, vector->type, &vector->shape};
  self->spans[index] = vector->span;
  return argument->layout ? bind_layout(self, index, argument, vector->type, vector->span)
                          : PDRT_OK;
}

static pdrt_status bind_host(call *self, size_t index, const pdrt_argument *argument) {
  pdrt_type type = argument->host.type;
  if (!self->stream || !self->stream->context->info.host_accessible ||
      !atomic_load_explicit(&self->stream->track->is_inline, memory_order_relaxed)) {
    return pdrt_fail(PDRT_INVALID_ARGUMENT,
                     "'%s' is the host's memory, so the stream must be the CPU's default one",
                     argument->role);
  }
  PDRT_TRY(pdrt_check_alignment((uintptr_t)argument->host.address, type));
  pdrt_span onwards = {NULL, argument->host.address, PTRDIFF_MAX};
  return bind_layout(self, index, argument, type, onwards);
}

static pdrt_status bind(call *self, const pdrt_op *op, const pdrt_argument *arguments) {
  for (size_t i = 0; i < op->parameter_count; i++) {
    const pdrt_argument *argument = &arguments[i];
    self->forms[i] = (pdrt_form){argument->kind};
    self->has_new_output |= argument->kind == PDRT_ARGUMENT_NEW;
    if (argument->kind == PDRT_ARGUMENT_VECTOR) {
      PDRT_TRY(argument->vector ? bind_vector(self, i, argument) : bind_host(self, i, argument));
    }
    if (argument->kind != PDRT_ARGUMENT_SCALAR) continue;
    PDRT_TRY(pdrt_check_scalar(argument->scalar, argument->role));
    self->forms[i].type = argument->scalar.type;
    self->scalars[i] = argument->scalar;
  }
  if (self->stream) return PDRT_OK;
  return pdrt_fail(PDRT_INVALID_ARGUMENT, "%s: with no vector bound, a stream must name the device",
                   op->class->name);
}

static pdrt_status execute_with_new_outputs(call *self, const pdrt_prepared *prepared,
                                            const pdrt_argument *arguments) {
  const pdrt_lowering *lowering = &prepared->lowering;
  pdrt_vector *made[PDRT_MAX_PARAMETERS];
  pdrt_status status = PDRT_OK;
  size_t count = 0;
  for (; count < lowering->parameter_count && status == PDRT_OK; count++) {
    const pdrt_argument *argument = &arguments[count];
    const pdrt_effect *effect = &lowering->effects[count];
    made[count] = NULL;
    if (argument->kind == PDRT_ARGUMENT_NEW) {
      status = pdrt_vector_allocate(self->stream, effect->type, &effect->shape, NULL, &made[count]);
      if (status == PDRT_OK) self->spans[count] = made[count]->span;
    }
  }
  if (status == PDRT_OK) {
    status = pdrt_execute(self->stream, prepared, self->spans, self->scalars, NULL, NULL);
  }
  for (size_t i = 0; i < count; i++) {
    if (status != PDRT_OK) {
      pdrt_vector_release(made[i]);
    } else if (made[i]) {
      *arguments[i].out_new = made[i];
    }
  }
  return status;
}

pdrt_status pdrt_call(const pdrt_op *op, const pdrt_argument *arguments, pdrt_stream *stream) {
  call self;
  self.stream = stream;
  self.has_new_output = false;
  PDRT_TRY(bind(&self, op, arguments));
  pdrt_prepared *prepared;
  PDRT_TRY(pdrt_prepare(pdrt_context_device(self.stream->context)->lowerings, op, self.forms,
                        &prepared));
  pdrt_status status = self.has_new_output ? execute_with_new_outputs(&self, prepared, arguments)
                                           : pdrt_execute(self.stream, prepared, self.spans,
                                                          self.scalars, NULL, NULL);
  pdrt_prepared_release(prepared);
  return status;
}
