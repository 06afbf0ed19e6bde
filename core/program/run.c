/* The memory modes differ only in where a variable's span comes from, and when it goes back. */
#include "program/run.h"

#include <pdrt/scope.h>
#include <string.h>

#include "device/bracket.h"
#include "device/execute.h"
#include "program/arena_plan.h"
#include "program/check.h"
#include "program/label.h"
#include "program/sequences.h"
#include "vector/pool.h"

typedef struct storage {
  pdrt_span span;
  bool is_owned; /* the run holds the span's buffer for this variable */
} storage;

typedef struct run {
  pdrt_program *program;
  pdrt_stream *stream;
  const pdrt_arguments *arguments;
  pdrt_instance *instance;
  pdrt_arena_plan *plan; /* these two in plan mode */
  pdrt_buffer *arena;
  storage *roots; /* by variable */
  pdrt_generator generator;
} run;

static pdrt_status allocate(run *self, size_t bytes, const char *owner, pdrt_buffer **out_buffer) {
  return pdrt_buffer_allocate(self->program->device->memory, PDRT_MEMORY_DEVICE, bytes,
                              self->stream->track, owner, out_buffer);
}

static pdrt_status allocate_root(run *self, size_t index) {
  pdrt_buffer *buffer;
  PDRT_TRY(allocate(self, self->instance->variables[index].bytes,
                    self->program->variables[index].name, &buffer));
  self->roots[index] = (storage){pdrt_span_of(buffer), true};
  return PDRT_OK;
}

static pdrt_span arena_span(const run *self, size_t place, size_t bytes) {
  return pdrt_span_part(pdrt_span_of(self->arena), self->plan->places[place].offset, bytes);
}

/* Binds all that can be bound before the first step, so that running out of memory changes nothing.
 */
static pdrt_status bind_roots(run *self) {
  const pdrt_program *program = self->program;
  self->roots = PDRT_NEW_ARRAY(storage, program->variable_count);
  if (!self->roots) return PDRT_OUT_OF_HOST_MEMORY;
  if (program->mode == PDRT_MODE_PLAN) {
    PDRT_TRY(pdrt_arena_plan_get(self->program, self->instance, &self->plan));
    PDRT_TRY(allocate(self, self->plan->bytes, "program arena", &self->arena));
  }
  for (size_t i = 0; i < program->variable_count; i++) {
    const pdrt_instance_variable *form = &self->instance->variables[i];
    if (self->arguments->vectors[i]) {
      self->roots[i].span = self->arguments->vectors[i]->span;
    } else if (pdrt_variable_is_copied_out(program, i)) {
      PDRT_TRY(allocate_root(self, i));
    } else if (!form->exists || !pdrt_variable_needs_memory(program, i)) {
      continue;
    } else if (self->plan && self->plan->places[i].usage.reason == PDRT_REASON_NONE) {
      self->roots[i].span = arena_span(self, i, form->bytes);
    } else if (program->mode != PDRT_MODE_COLLECT) {
      PDRT_TRY(allocate_root(self, i));
    }
  }
  return PDRT_OK;
}

static pdrt_span span_of(const run *self, size_t index) {
  const pdrt_instance_variable *form = &self->instance->variables[index];
  return pdrt_span_part(self->roots[self->program->variables[index].root].span, form->offset,
                        form->bytes);
}

static void bind_scalars(const run *self, size_t index, pdrt_scalar *scalars) {
  pdrt_arguments_bind_scalars(self->arguments, &self->program->steps[index], scalars);
  const pdrt_draw *draw = self->instance->steps[index].draw;
  if (!draw) return;
  /* The instance counted from offset 0. */
  memcpy(scalars, draw->scalars, sizeof draw->scalars);
  scalars[PDRT_RANDOM_SEED].integer = (int64_t)self->generator.seed;
  scalars[PDRT_RANDOM_COUNTER].integer =
      (int64_t)(self->generator.offset + (uint64_t)scalars[PDRT_RANDOM_COUNTER].integer);
}

static pdrt_status execute(const run *self, size_t index, const pdrt_span *spans,
                           const pdrt_step_label *label) {
  pdrt_scalar scalars[PDRT_MAX_PARAMETERS];
  bind_scalars(self, index, scalars);
  size_t scratch_bytes = self->plan ? pdrt_instance_scratch(self->instance, index) : 0;
  pdrt_span scratch = {0};
  if (scratch_bytes) {
    scratch = arena_span(self, self->program->variable_count + index, scratch_bytes);
  }
  return pdrt_execute(self->stream, self->instance->steps[index].prepared, spans, scalars,
                      scratch_bytes ? &scratch : NULL, label);
}

static pdrt_status pool(const run *self, size_t index, pdrt_span *spans,
                        const pdrt_step_label *label) {
  const pdrt_step *step = &self->program->steps[index];
  const pdrt_vector *sequences = self->arguments->vectors[step->links[PDRT_POOL_SEQUENCES].index];
  pdrt_vector *offsets;
  PDRT_TRY(pdrt_pool_offsets(sequences, step->sequences.level, self->stream, &offsets));
  spans[PDRT_POOL_SEQUENCES] = offsets->span;
  pdrt_status status = execute(self, index, spans, label);
  pdrt_vector_release(offsets);
  return status;
}

static pdrt_status call_host(const run *self, const pdrt_step *step, const pdrt_span *spans,
                             const pdrt_step_label *label) {
  uint64_t bytes = 0;
  pdrt_host_operand operands[PDRT_MAX_PARAMETERS];
  pdrt_claim claims[PDRT_MAX_PARAMETERS];
  for (size_t i = 0; i < step->link_count; i++) {
    const pdrt_instance_variable *form = &self->instance->variables[step->links[i].index];
    operands[i] = (pdrt_host_operand){spans[i].address, form->type, form->shape};
    claims[i] = pdrt_span_claim(&spans[i], true, i >= step->host.read_count);
    bytes += form->bytes;
  }
  void *native = NULL;
  if (self->stream->context->table.stream_export) {
    PDRT_TRY(pdrt_stream_export(self->stream, &native));
  }
  pdrt_monitor *monitor = &self->program->device->monitor;
  pdrt_track *track = self->stream->track;
  pdrt_operation_cost operation = pdrt_monitor_describe("host", label, bytes);
  pdrt_lap *lap = NULL;
  bool is_on_host = track->is_inline || !self->stream->context->table.stream_export;

  PDRT_TRY(pdrt_bracket_enter(self->stream, claims, step->link_count));
  pdrt_status status = label ? pdrt_monitor_begin(monitor, track, is_on_host, &lap) : PDRT_OK;
  if (status == PDRT_OK) {
    status =
        step->host.function(step->host.user, native, operands, operands + step->host.read_count);
  }
  status = pdrt_monitor_end(monitor, lap, &operation, status);
  pdrt_status left = pdrt_bracket_leave(self->stream, claims, step->link_count);
  PDRT_TRY(status);
  PDRT_TRY(left);
  return pdrt_monitor_benchmark(monitor, track, &operation);
}

static pdrt_status collect_dead(run *self, size_t index) {
  const pdrt_program *program = self->program;
  const pdrt_step *step = &program->steps[index];
  for (const pdrt_link *link = step->links; link < step->links + step->link_count; link++) {
    if (link->kind == PDRT_LINK_SCALAR) continue;
    size_t root = program->variables[link->index].root;
    const pdrt_variable *variable = &program->variables[root];
    if (!self->roots[root].is_owned || variable->last_step != index || variable->outlives_run) {
      continue;
    }
    PDRT_TRY(pdrt_collector_add_buffers(program->collector, &self->roots[root].span.buffer, 1, NULL,
                                        NULL));
    self->roots[root].is_owned = false;
  }
  return PDRT_OK;
}

static pdrt_status run_step(run *self, size_t index) {
  const pdrt_program *program = self->program;
  const pdrt_step *step = &program->steps[index];
  pdrt_span spans[PDRT_MAX_PARAMETERS];
  for (size_t i = 0; i < step->link_count; i++) {
    pdrt_link link = step->links[i];
    if (link.kind == PDRT_LINK_SCALAR || !self->instance->variables[link.index].exists) continue;
    size_t root = program->variables[link.index].root;
    if (!self->roots[root].span.buffer) PDRT_TRY(allocate_root(self, root));
    spans[i] = span_of(self, link.index);
  }

  pdrt_step_label text;
  const pdrt_step_label *label = pdrt_monitor_is_on(&program->device->monitor)
                                     ? pdrt_step_label_write(program, self->instance, index, &text)
                                     : NULL;
  if (step->kind == PDRT_STEP_HOST) {
    PDRT_TRY(call_host(self, step, spans, label));
  } else if (step->kind == PDRT_STEP_BODY) {
    PDRT_TRY(pdrt_body_run(self->arguments, self->instance, step, spans, self->stream));
  } else {
    PDRT_TRY(step->kind == PDRT_STEP_POOL ? pool(self, index, spans, label)
                                          : execute(self, index, spans, label));
  }
  return program->collector ? collect_dead(self, index) : PDRT_OK;
}

static pdrt_status publish(const run *self, pdrt_scope *scope) {
  const pdrt_program *program = self->program;
  for (size_t i = 0; i < program->variable_count; i++) {
    if (!program->variables[i].is_fetched) continue;
    const pdrt_instance_variable *form = &self->instance->variables[i];
    pdrt_span span = span_of(self, i);
    if (pdrt_variable_is_copied_out(program, i)) {
      PDRT_TRY(pdrt_span_copy(self->stream, self->roots[i].span, span));
      span = self->roots[i].span;
    }
    pdrt_vector *vector;
    PDRT_TRY(pdrt_vector_from_span(span, form->type, &form->shape, &vector));
    pdrt_status status = pdrt_scope_set_vector(scope, program->variables[i].name, vector);
    pdrt_vector_release(vector);
    PDRT_TRY(status);
  }
  return PDRT_OK;
}

static pdrt_status perform(run *self, pdrt_scope *scope) {
  pdrt_program *program = self->program;
  PDRT_TRY(pdrt_instance_get(program, self->arguments, &self->instance));
  PDRT_TRY(pdrt_check_run(program, self->arguments, self->instance));
  PDRT_TRY(bind_roots(self));
  if (self->instance->counters) {
    pthread_mutex_lock(&program->mutex);
    self->generator = program->generator;
    program->generator.offset += self->instance->counters;
    pthread_mutex_unlock(&program->mutex);
  }
  for (size_t i = 0; i < program->step_count; i++) {
    pdrt_status status = run_step(self, i);
    if (status != PDRT_OK) return pdrt_step_blame(program, i, status);
  }
  return publish(self, scope);
}

pdrt_status pdrt_run(pdrt_program *program, const pdrt_arguments *arguments, pdrt_scope *scope,
                     pdrt_stream *stream) {
  run self = {program, stream, arguments};
  pdrt_status status = perform(&self, scope);
  for (size_t i = 0; self.roots && i < program->variable_count; i++) {
    if (self.roots[i].is_owned) pdrt_buffer_release(self.roots[i].span.buffer);
  }
  pdrt_host_free(self.roots);
  pdrt_buffer_release(self.arena);
  pdrt_arena_plan_release(self.plan);
  pdrt_instance_release(self.instance);
  return status;
}

pdrt_status pdrt_program_run(pdrt_program *program, pdrt_scope *scope, const pdrt_binding *scalars,
                             size_t scalar_count, pdrt_stream *stream) {
  PDRT_REQUIRE(program);
  PDRT_REQUIRE(scope);
  if (scalar_count) PDRT_REQUIRE(scalars);
  PDRT_TRY(pdrt_device_choose_stream(program->device, stream, &stream));
  pdrt_arguments arguments;
  pdrt_status status = pdrt_arguments_gather(program, scope, scalars, scalar_count, &arguments);
  if (status == PDRT_OK) status = pdrt_run(program, &arguments, scope, stream);
  pdrt_arguments_free(&arguments);
  return status;
}
