#include "program/check.h"

#include "device/execute.h"
#include "ir/scalar_code.h"
#include "program/sequences.h"

typedef struct subject {
  const pdrt_variable *variables;
  const pdrt_arguments *arguments;
  const pdrt_instance *instance;
} subject;

/* Views of one variable may overlap, and so may the scope's vectors. */
static bool share_memory(const subject *self, size_t a, size_t b) {
  const pdrt_instance_variable *first = &self->instance->variables[a];
  const pdrt_instance_variable *second = &self->instance->variables[b];
  if (self->variables[a].root == self->variables[b].root) {
    return first->bytes && second->bytes && first->offset < second->offset + second->bytes &&
           second->offset < first->offset + first->bytes;
  }
  const pdrt_vector *a_root = self->arguments->vectors[self->variables[a].root];
  const pdrt_vector *b_root = self->arguments->vectors[self->variables[b].root];
  if (!a_root || !b_root || !a_root->span.buffer) return false;
  pdrt_span a_span = pdrt_span_part(a_root->span, first->offset, first->bytes);
  pdrt_span b_span = pdrt_span_part(b_root->span, second->offset, second->bytes);
  return pdrt_spans_overlap(&a_span, &b_span);
}

/* A variable that the step makes is new, so only updates can overlap. */
static pdrt_status check_outputs(const subject *self, const pdrt_step *step) {
  const pdrt_link *end = step->links + step->link_count;
  for (const pdrt_link *a = step->links; a < end; a++) {
    for (const pdrt_link *b = a + 1; a->kind == PDRT_LINK_UPDATE && b < end; b++) {
      if (b->kind != PDRT_LINK_UPDATE || !share_memory(self, a->index, b->index)) continue;
      return pdrt_fail_overlap(self->variables[a->index].name, self->variables[b->index].name);
    }
  }
  return PDRT_OK;
}

static pdrt_status check_step(const subject *self, const pdrt_step *step,
                              const pdrt_prepared *prepared) {
  PDRT_TRY(check_outputs(self, step));
  if (step->kind == PDRT_STEP_BODY) return pdrt_body_check(self->arguments, self->instance, step);
  if (!prepared || !prepared->lowering.checks_scalars) return PDRT_OK;
  pdrt_scalar scalars[PDRT_MAX_PARAMETERS];
  uint64_t values[PDRT_MAX_SCALAR_CODE];
  pdrt_arguments_bind_scalars(self->arguments, step, scalars);
  return pdrt_scalar_code_run(&prepared->lowering, scalars, values);
}

pdrt_status pdrt_check_run(const pdrt_program *program, const pdrt_arguments *arguments,
                           const pdrt_instance *instance) {
  const subject self = {program->variables, arguments, instance};
  for (size_t i = 0; i < program->step_count; i++) {
    pdrt_status status = check_step(&self, &program->steps[i], instance->steps[i].prepared);
    if (status != PDRT_OK) return pdrt_step_blame(program, i, status);
  }
  return PDRT_OK;
}
