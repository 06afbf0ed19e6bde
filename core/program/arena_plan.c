#include "program/arena_plan.h"

/* The program in the planner's terms. */
typedef struct description {
  pdrt_plan_graph graph;
  pdrt_plan_variable *variables;
  pdrt_plan_operation *operations;
  size_t *operands;
  pdrt_plan_overwrite *overwrites;
  size_t overwrite_count, overwrite_capacity;
} description;

static size_t place_count(const pdrt_program *program) {
  return program->variable_count + program->step_count;
}

static size_t bytes_needed(const pdrt_program *program, const pdrt_instance *instance,
                           size_t place) {
  if (place < program->variable_count) return instance->variables[place].bytes;
  return pdrt_instance_scratch(instance, place - program->variable_count);
}

static pdrt_plan_variable describe_variable(const pdrt_program *program,
                                            const pdrt_instance *instance, size_t index) {
  const pdrt_variable *variable = &program->variables[index];
  pdrt_plan_variable result = {variable->name, PDRT_PLAN_KIND_BYTES,
                               .type = instance->variables[index].type};
  if (variable->kind == PDRT_VARIABLE_INPUT) result.flags |= PDRT_PLAN_INPUT;
  if (variable->kind == PDRT_VARIABLE_PERSISTENT) result.flags |= PDRT_PLAN_PERSISTENT;
  if (variable->is_fetched) result.flags |= PDRT_PLAN_FETCHED;
  if (pdrt_variable_is_view(variable)) {
    result.flags |= PDRT_PLAN_VIEW;
    result.view_of = variable->root;
    result.view_offset = instance->variables[index].offset;
  }
  return result;
}

static pdrt_status describe_overwrites(const pdrt_step *step, const pdrt_lowering *lowering,
                                       description *self, pdrt_plan_operation *operation) {
  for (size_t i = 0; i < lowering->output_count; i++) {
    size_t output = lowering->outputs[i];
    for (size_t input = 0; step->links[output].kind == PDRT_LINK_MAKE && input < step->link_count;
         input++) {
      if (step->links[input].kind != PDRT_LINK_READ ||
          !pdrt_lowering_tolerates_overlap(lowering, output, input, true)) {
        continue;
      }
      PDRT_TRY(PDRT_RESERVE(self->overwrites, self->overwrite_capacity, self->overwrite_count + 1));
      self->overwrites[self->overwrite_count++] =
          (pdrt_plan_overwrite){step->links[output].index, step->links[input].index};
      operation->overwrite_count++;
    }
  }
  return PDRT_OK;
}

/* Lists a step's reads and then its writes at `next`, and gives the end. An update also reads,
 * unless it is the first use of that memory. */
static size_t *describe_operands(const pdrt_program *program, const pdrt_instance *instance,
                                 size_t index, size_t *next, pdrt_plan_operation *operation) {
  const pdrt_step *step = &program->steps[index];
  const pdrt_link *end = step->links + step->link_count;
  operation->reads = next;
  for (const pdrt_link *link = step->links; link < end; link++) {
    if (link->kind == PDRT_LINK_SCALAR || link->kind == PDRT_LINK_MAKE) continue;
    const pdrt_variable *root = &program->variables[program->variables[link->index].root];
    if (link->kind == PDRT_LINK_READ || root->first_write < index) {
      next[operation->read_count++] = link->index;
    }
  }
  operation->writes = next += operation->read_count;
  for (const pdrt_link *link = step->links; link < end; link++) {
    bool writes = link->kind == PDRT_LINK_UPDATE || link->kind == PDRT_LINK_MAKE;
    if (writes && instance->variables[link->index].exists) {
      next[operation->write_count++] = link->index;
    }
  }
  return next + operation->write_count;
}

static void free_description(description *self) {
  pdrt_host_free(self->variables);
  pdrt_host_free(self->operations);
  pdrt_host_free(self->operands);
  pdrt_host_free(self->overwrites);
}

/* Each place gets room for the instance, and for all that `old`, if there is one, had room for.
 * Free the description even if this fails. */
static pdrt_status describe(const pdrt_program *program, const pdrt_instance *instance,
                            const pdrt_arena_plan *old, description *self) {
  size_t operand_count = 0;
  for (size_t i = 0; i < program->step_count; i++) {
    operand_count += 2 * program->steps[i].link_count + 1;
  }
  *self = (description){.variables = PDRT_NEW_ARRAY(pdrt_plan_variable, place_count(program)),
                        .operations = PDRT_NEW_ARRAY(pdrt_plan_operation, program->step_count),
                        .operands = PDRT_NEW_ARRAY(size_t, operand_count)};
  if (!self->variables || !self->operations || !self->operands) return PDRT_OUT_OF_HOST_MEMORY;
  self->graph = (pdrt_plan_graph){sizeof self->graph, self->variables, place_count(program),
                                  self->operations, program->step_count};

  for (size_t i = 0; i < place_count(program); i++) {
    pdrt_plan_variable *variable = &self->variables[i];
    *variable = i < program->variable_count ? describe_variable(program, instance, i)
                                            : (pdrt_plan_variable){"scratch", PDRT_PLAN_KIND_BYTES};
    variable->bytes = bytes_needed(program, instance, i);
    bool had_place = old && old->places[i].usage.reason == PDRT_REASON_NONE &&
                     !(variable->flags & PDRT_PLAN_VIEW);
    if (had_place && old->places[i].bytes > variable->bytes) variable->bytes = old->places[i].bytes;
  }

  size_t *next = self->operands;
  for (size_t i = 0; i < program->step_count; i++) {
    pdrt_plan_operation *operation = &self->operations[i];
    next = describe_operands(program, instance, i, next, operation);
    if (self->variables[program->variable_count + i].bytes) {
      *next++ = program->variable_count + i;
      operation->write_count++;
    }
    const pdrt_prepared *prepared = instance->steps[i].prepared;
    if (prepared) {
      PDRT_TRY(describe_overwrites(&program->steps[i], &prepared->lowering, self, operation));
    }
  }
  for (size_t i = 0, first = 0; i < program->step_count;
       first += self->operations[i++].overwrite_count) {
    if (self->operations[i].overwrite_count) {
      self->operations[i].overwrites = self->overwrites + first;
    }
  }
  return PDRT_OK;
}

static void destroy(pdrt_ref *ref) {
  pdrt_host_free(PDRT_CONTAINER_OF(ref, pdrt_arena_plan, ref));
}

static pdrt_status make(const pdrt_program *program, const pdrt_instance *instance,
                        const pdrt_arena_plan *old, pdrt_arena_plan **out_plan) {
  pdrt_arena_plan *plan =
      pdrt_host_allocate(sizeof *plan + place_count(program) * sizeof *plan->places);
  if (!plan) return PDRT_OUT_OF_HOST_MEMORY;
  pdrt_ref_init(&plan->ref, destroy);
  description self;
  pdrt_plan_options options = {sizeof options,
                               .alignment = program->device->context.info.alignment};
  pdrt_packing_result result = {sizeof result};
  pdrt_status status = describe(program, instance, old, &self);
  if (status == PDRT_OK) status = pdrt_plan_arena(&self.graph, &options, plan->places, &result);
  free_description(&self);
  if (status != PDRT_OK) {
    destroy(&plan->ref);
    return status;
  }
  plan->bytes = result.height;
  plan->lower_bound = result.lower_bound;
  *out_plan = plan;
  return PDRT_OK;
}

static bool fits(const pdrt_program *program, const pdrt_instance *instance,
                 const pdrt_arena_plan *plan) {
  for (size_t i = 0; i < place_count(program); i++) {
    const pdrt_plan_placement *place = &plan->places[i];
    bool is_scratch = i >= program->variable_count;
    if (place->usage.storage != i || (!is_scratch && place->usage.reason != PDRT_REASON_NONE)) {
      continue;
    }
    size_t room = place->usage.reason == PDRT_REASON_NONE ? place->bytes : 0;
    if (bytes_needed(program, instance, i) > room) return false;
  }
  return true;
}

pdrt_status pdrt_arena_plan_get(pdrt_program *program, const pdrt_instance *instance,
                                pdrt_arena_plan **out_plan) {
  pthread_mutex_lock(&program->mutex);
  pdrt_arena_plan *current = program->plan;
  if (current) pdrt_ref_retain(&current->ref);
  pthread_mutex_unlock(&program->mutex);
  if (current && fits(program, instance, current)) {
    *out_plan = current;
    return PDRT_OK;
  }

  pdrt_status status = make(program, instance, current, out_plan);
  pdrt_arena_plan_release(current);
  PDRT_TRY(status);
  pdrt_ref_retain(&(*out_plan)->ref);
  pthread_mutex_lock(&program->mutex);
  current = program->plan;
  program->plan = *out_plan;
  pthread_mutex_unlock(&program->mutex);
  pdrt_arena_plan_release(current);
  return PDRT_OK;
}
