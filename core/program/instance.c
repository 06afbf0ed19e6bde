#include "program/instance.h"

#include <string.h>

#include "base/text.h"
#include "ir/expr.h"
#include "ir/view.h"
#include "program/sequences.h"
#include "vector/gather.h"

pdrt_status pdrt_step_blame(const pdrt_program *program, size_t step, pdrt_status status) {
  char names[256];
  pdrt_text text = pdrt_text_start(names, sizeof names);
  const pdrt_step *failed = &program->steps[step];
  for (size_t i = 0; i < failed->link_count; i++) {
    if (failed->links[i].kind == PDRT_LINK_SCALAR) continue;
    pdrt_text_print(&text, "%s%s", text.length ? ", " : "",
                    program->variables[failed->links[i].index].name);
  }
  return pdrt_fail(status, "operation %zu (on %s): %s", step + 1, names, pdrt_last_error());
}

static pdrt_status set_form(pdrt_instance_variable *variable, pdrt_type type,
                            const pdrt_shape *shape) {
  *variable = (pdrt_instance_variable){type, *shape, .exists = true};
  return pdrt_shape_bytes(type, shape, &variable->bytes);
}

static pdrt_status infer_transpose(const pdrt_shape *axes, const pdrt_instance_variable *source,
                                   pdrt_instance_variable *result) {
  if (axes->rank != source->shape.rank) {
    return pdrt_fail(PDRT_SHAPE_MISMATCH, "cannot transpose %s by the axes %s",
                     pdrt_shape_format(&source->shape).text, pdrt_shape_format(axes).text);
  }
  *result = *source;
  result->strides = PDRT_NEW_ARRAY(ptrdiff_t, axes->rank);
  if (!result->strides) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_layout plain = pdrt_view_contiguous(&source->shape);
  for (size_t i = 0; i < axes->rank; i++) {
    result->shape.dims[i] = plain.shape.dims[axes->dims[i]];
    result->strides[i] = plain.strides[axes->dims[i]];
  }
  return PDRT_OK;
}

static pdrt_status infer_view(const pdrt_variable *view, const pdrt_shape *given,
                              const pdrt_instance_variable *source,
                              pdrt_instance_variable *result) {
  if (view->kind == PDRT_VARIABLE_TRANSPOSE) return infer_transpose(given, source, result);
  size_t skipped = 0;
  if (view->kind == PDRT_VARIABLE_RESHAPE) {
    PDRT_TRY(set_form(result, source->type, given));
    if (result->bytes != source->bytes) {
      return pdrt_fail(PDRT_SHAPE_MISMATCH, "cannot reshape %s to %s",
                       pdrt_shape_format(&source->shape).text, pdrt_shape_format(given).text);
    }
  } else {
    pdrt_shape shape = source->shape;
    if (!shape.rank) return pdrt_fail(PDRT_SHAPE_MISMATCH, "a vector of shape [] has no rows");
    PDRT_TRY(pdrt_check_range(given->dims[0], given->dims[1], shape.dims[0], "rows"));
    shape.dims[0] = given->dims[1];
    PDRT_TRY(set_form(result, source->type, &shape));
    skipped = given->dims[0] * pdrt_shape_entry_size(&shape) * pdrt_type_size(source->type);
  }
  result->offset = source->offset + skipped;
  return PDRT_OK;
}

/* A result is left to its step. */
static pdrt_status infer_variable(const pdrt_program *program, const pdrt_arguments *arguments,
                                  size_t index, pdrt_instance_variable *forms) {
  const pdrt_variable *variable = &program->variables[index];
  const pdrt_vector *vector = arguments->vectors[index];
  if (vector) return set_form(&forms[index], vector->type, &vector->shape);
  if (variable->kind == PDRT_VARIABLE_RESULT) return PDRT_OK;
  pdrt_shape shape;
  PDRT_TRY(pdrt_arguments_resolve(arguments, variable->shape, &shape));
  if (variable->kind == PDRT_VARIABLE_DECLARED) {
    return set_form(&forms[index], variable->type, &shape);
  }
  return infer_view(variable, &shape, &forms[variable->source], &forms[index]);
}

static pdrt_form form_of(const pdrt_program *program, const pdrt_arguments *arguments,
                         const pdrt_instance *instance, const pdrt_step *step, pdrt_link link) {
  if (link.kind == PDRT_LINK_SCALAR) {
    return (pdrt_form){PDRT_ARGUMENT_SCALAR, arguments->scalars[link.index].type};
  }
  if (link.kind != PDRT_LINK_MAKE) {
    const pdrt_instance_variable *form = &instance->variables[link.index];
    return (pdrt_form){PDRT_ARGUMENT_VECTOR, form->type, &form->shape, form->strides};
  }
  const pdrt_variable *variable = &program->variables[link.index];
  bool is_temporary =
      step->kind == PDRT_STEP_EXPR && !variable->is_used_later && !variable->outlives_run;
  return (pdrt_form){is_temporary ? PDRT_ARGUMENT_NONE : PDRT_ARGUMENT_NEW};
}

static pdrt_status prepare_draw(const pdrt_step *step, pdrt_instance *instance,
                                pdrt_instance_step *result, pdrt_form *forms) {
  const pdrt_form *target = &forms[PDRT_RANDOM_TARGET];
  result->draw = PDRT_NEW(pdrt_draw);
  if (!result->draw) return PDRT_OUT_OF_HOST_MEMORY;
  PDRT_TRY(pdrt_draw_make(step->distribution, target->type, result->draw));
  pdrt_generator start = {.offset = instance->counters};
  instance->counters = pdrt_draw_take(result->draw, start, pdrt_shape_size(target->shape)).offset;
  for (size_t i = 1; i < PDRT_RANDOM_PARAMETER_COUNT; i++) {
    forms[i] = (pdrt_form){PDRT_ARGUMENT_SCALAR, result->draw->scalars[i].type};
  }
  return PDRT_OK;
}

static pdrt_op op_of(const pdrt_step *step, const pdrt_draw *draw) {
  if (draw) return *draw->op;
  if (step->kind == PDRT_STEP_EXPR) return step->expr->op;
  if (step->kind == PDRT_STEP_POOL) return *step->sequences.pool;
  return step->kind == PDRT_STEP_MATMUL ? pdrt_matmul_op(&step->matmul) : pdrt_gather_op;
}

static pdrt_status prepare_step(const pdrt_program *program, const pdrt_arguments *arguments,
                                pdrt_instance *instance, size_t index) {
  const pdrt_step *step = &program->steps[index];
  pdrt_instance_step *result = &instance->steps[index];
  size_t sequence_count = 0;
  if (pdrt_step_follows_sequences(step)) {
    PDRT_TRY(pdrt_sequences_check(program, arguments, instance, step, &sequence_count));
  }
  if (step->kind == PDRT_STEP_HOST || step->kind == PDRT_STEP_BODY) return PDRT_OK;
  pdrt_form forms[PDRT_MAX_PARAMETERS];
  size_t count = step->link_count;
  forms[0] = form_of(program, arguments, instance, step, step->links[0]);
  for (size_t i = 1; i < count; i++) {
    forms[i] = form_of(program, arguments, instance, step, step->links[i]);
  }
  if (step->kind == PDRT_STEP_RANDOM) PDRT_TRY(prepare_draw(step, instance, result, forms));
  pdrt_shape offsets = pdrt_shape_1d(sequence_count + 1);
  if (step->kind == PDRT_STEP_POOL) {
    forms[PDRT_POOL_SEQUENCES] = (pdrt_form){PDRT_ARGUMENT_VECTOR, PDRT_I64, &offsets};
  }
  pdrt_op op = op_of(step, result->draw);
  PDRT_TRY(pdrt_prepare(program->device->lowerings, &op, forms, &result->prepared));

  const pdrt_lowering *lowering = &result->prepared->lowering;
  for (size_t i = 0; i < count; i++) {
    const pdrt_effect *effect = &lowering->effects[i];
    if (forms[i].kind != PDRT_ARGUMENT_NEW) continue;
    PDRT_TRY(set_form(&instance->variables[step->links[i].index], effect->type, &effect->shape));
  }
  return PDRT_OK;
}

/* Goes through variables and steps in the order in which they were recorded. */
static pdrt_status infer(const pdrt_program *program, const pdrt_arguments *arguments,
                         pdrt_instance *instance) {
  const pdrt_variable *variables = program->variables;
  for (size_t step = 0, next = 0; step <= program->step_count; step++) {
    for (; next < program->variable_count && variables[next].first_step <= step; next++) {
      pdrt_status status = infer_variable(program, arguments, next, instance->variables);
      if (status != PDRT_OK) {
        return pdrt_fail(status, "'%s': %s", variables[next].name, pdrt_last_error());
      }
    }
    pdrt_status status =
        step < program->step_count ? prepare_step(program, arguments, instance, step) : PDRT_OK;
    if (status != PDRT_OK) return pdrt_step_blame(program, step, status);
  }
  return PDRT_OK;
}

static void destroy(pdrt_ref *ref) {
  pdrt_instance *instance = PDRT_CONTAINER_OF(ref, pdrt_instance, ref);
  for (size_t i = 0; instance->steps && i < instance->step_count; i++) {
    pdrt_prepared_release(instance->steps[i].prepared);
    pdrt_host_free(instance->steps[i].draw);
  }
  for (size_t i = 0; instance->variables && i < instance->variable_count; i++) {
    pdrt_host_free(instance->variables[i].strides);
  }
  pdrt_host_free(instance->steps);
  pdrt_host_free(instance->variables);
  pdrt_host_free(instance->signature);
  pdrt_host_free(instance);
}

static pdrt_status make(const pdrt_program *program, const pdrt_arguments *arguments,
                        pdrt_instance **out_instance) {
  pdrt_instance *instance = PDRT_NEW(pdrt_instance);
  if (!instance) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_ref_init(&instance->ref, destroy);
  instance->signature_length = arguments->signature_length;
  instance->signature = PDRT_NEW_ARRAY(uint64_t, arguments->signature_length);
  instance->variables = PDRT_NEW_ARRAY(pdrt_instance_variable, program->variable_count);
  instance->steps = PDRT_NEW_ARRAY(pdrt_instance_step, program->step_count);
  instance->variable_count = program->variable_count;
  instance->step_count = program->step_count;
  pdrt_status status = PDRT_OUT_OF_HOST_MEMORY;
  if (instance->signature && instance->variables && instance->steps) {
    memcpy(instance->signature, arguments->signature,
           arguments->signature_length * sizeof(uint64_t));
    status = infer(program, arguments, instance);
  }
  if (status != PDRT_OK) {
    destroy(&instance->ref);
    return status;
  }
  *out_instance = instance;
  return PDRT_OK;
}

static bool serves(const pdrt_instance *instance, const pdrt_arguments *arguments) {
  return instance->signature_length == arguments->signature_length &&
         memcmp(instance->signature, arguments->signature,
                arguments->signature_length * sizeof(uint64_t)) == 0;
}

/* Puts `instance` first and holds it for the caller. Gives what stood at `position`. */
static pdrt_instance *move_to_front(pdrt_program *program, size_t position,
                                    pdrt_instance *instance) {
  pdrt_instance *displaced = program->instances[position];
  memmove(program->instances + 1, program->instances, position * sizeof *program->instances);
  program->instances[0] = instance;
  pdrt_ref_retain(&instance->ref);
  return displaced;
}

/* A small program, such as a body, may meet many shapes and can afford to remember them. */
static size_t instances_to_keep(const pdrt_program *program) {
  enum { FEWEST = 8, BUDGET = 8192 };
  size_t count = BUDGET / (program->step_count + program->variable_count + 1);
  if (count < FEWEST) return FEWEST;
  return count < PDRT_MAX_INSTANCES ? count : PDRT_MAX_INSTANCES;
}

pdrt_status pdrt_instance_get(pdrt_program *program, const pdrt_arguments *arguments,
                              pdrt_instance **out_instance) {
  pdrt_instance *instance = NULL;
  pthread_mutex_lock(&program->mutex);
  for (size_t i = 0; i < program->instance_count && !instance; i++) {
    if (serves(program->instances[i], arguments)) {
      instance = move_to_front(program, i, program->instances[i]);
    }
  }
  pthread_mutex_unlock(&program->mutex);
  if (!instance) {
    PDRT_TRY(make(program, arguments, &instance));
    pthread_mutex_lock(&program->mutex);
    if (program->instance_count < instances_to_keep(program)) {
      program->instances[program->instance_count++] = NULL;
    }
    pdrt_instance *oldest = move_to_front(program, program->instance_count - 1, instance);
    pthread_mutex_unlock(&program->mutex);
    pdrt_instance_release(oldest);
  }
  *out_instance = instance;
  return PDRT_OK;
}
